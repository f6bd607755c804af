//! Builds kernels of named instructions straight as graphs, since no macro could write one for each row of the table.

use wavesmith::{Compiled, Target};
use wavesmith_runtime::ir::inline_asm::{InlineAsm, Modifier, ModifierArgument, Port, Signs};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::isa::{self, Flags, Immediate, Opcode, Place, Unit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    Vectors,
    /// More than the constant bus carries.
    Scalars,
    Literals,
    /// DPP, SDWA, signs or an offset, as the row has them.
    Modified,
    /// Any modifiers of its kind of instruction, with any values, by this seed.
    Random(u32),
}

pub const MANNERS: [Manner; 4] = [Manner::Vectors, Manner::Scalars, Manner::Literals, Manner::Modified];

pub struct Chain {
    graph: Graph,
    target: Target,
    /// Each lane's `u32`, which depends on all so far.
    last: Value,
    location: Location,
    memories: [Memory; 3],
    pointer: Value,
    /// What is added to `last` for each operand.
    words: [u64; 4],
    /// How many results have been stored.
    stored: u64,
}

impl Chain {
    pub fn new(target: Target) -> Chain {
        let location = Location::default();
        let workgroup = vec![Setting { value: Static::Number(64), location }];
        let mut declarations = Declarations { name: "chain".into(), workgroup, ..Declarations::default() };
        declarations.source.add(Position::default());
        let word = Type::from(Scalar::U32);
        let pointer = Type::Pointer { element: Box::new(word.clone()), mutable: true };
        let [x, y, p] = [
            ("x", ArgumentKind::Slice { element: word.clone(), mutable: false }),
            ("y", ArgumentKind::Slice { element: word.clone(), mutable: true }),
            ("p", ArgumentKind::Value(pointer.clone())),
        ]
        .map(|(name, kind)| {
            let data = ArgumentData {
                name: name.into(),
                kind,
                optional: false,
                aligned: None,
                multiple_of: None,
                location,
            };
            declarations.arguments.push(data)
        });
        let ty = Type::array(word.clone(), Static::Number(1024));
        let lds = declarations.lds.push(LdsData { name: "s".into(), ty, synchronised: false, location });
        let mut graph = Graph::new(declarations);
        let last = graph.add_value(word, Definition::Input(Input::LocalId(Axis::X)), location);
        let pointer = graph.add_value(pointer, Definition::Input(Input::Argument(p)), location);
        let memories = [Memory::Slice(x), Memory::Slice(y), Memory::Lds(lds)];
        Chain {
            graph,
            target,
            last,
            location,
            memories,
            pointer,
            words: [0x1234, 0x1235, 0x1236, 0x1237],
            stored: 0,
        }
    }

    fn node(&mut self, operation: Operation, operands: &[Value]) -> Node {
        let (node, body) =
            (self.graph.add_node(operation, operands, self.location.into()), self.graph.body());
        self.graph.regions[body].nodes.push(node);
        node
    }

    fn op(&mut self, operation: Operation, operands: &[Value], ty: impl Into<Type>) -> Value {
        let node = self.node(operation, operands);
        self.graph.add_result(node, ty.into())
    }

    fn assign(&mut self, operator: Operator, operands: &[Value], ty: impl Into<Type>) -> Value {
        self.op(Operation::Assign(operator), operands, ty)
    }

    fn number(&mut self, bits: u64) -> Value {
        self.graph.add_value(Scalar::U32.into(), Definition::Constant(bits), self.location)
    }

    fn port_type(&self, named: &InlineAsm, row: Opcode, port: Port) -> Type {
        match (named.exact_type(port), port.slot(row)) {
            (Some(scalar), _) => scalar.into(),
            (_, Some(slot))
                if slot.ty.is_16_bit() && named.modifiers.iter().all(|(it, _)| *it == Modifier::RowShr) =>
            {
                Scalar::U16.into()
            }
            (_, slot) => {
                let words =
                    slot.map_or(1, |slot| isa::Instruction::new(row, &[], &[]).width(self.target, slot));
                Type::array(Scalar::U32.into(), Static::Number(words.into()))
            }
        }
    }

    /// A value of that type, made of one word.
    fn spread(&mut self, word: Value, ty: Type) -> Value {
        let bits = match ty.bytes() {
            1 => {
                let three = self.number(3);
                return self.assign(Operator::Compare(Comparison::Gt), &[word, three], Scalar::Bool);
            }
            2 => self.assign(Operator::Cast, &[word], Scalar::U16),
            // The shape of the 64-bit floats that are inline constants.
            8 if self.words[0] >= 1 << 16 => {
                let (zero, pair) = (self.number(0), Type::array(Scalar::U32.into(), Static::Number(2)));
                self.assign(Operator::Array, &[zero, word], pair)
            }
            bytes => {
                let words = Type::array(Scalar::U32.into(), Static::Number(bytes as u32 / 4));
                self.assign(Operator::Repeat, &[word], words)
            }
        };
        self.assign(Operator::Reinterpret, &[bits], ty)
    }

    fn word(&mut self, is_scalar: bool, manner: Manner, position: u64) -> Value {
        let constant = self.number(self.words[position as usize % 4]);
        if manner == Manner::Literals {
            return constant;
        }
        let word = self.assign(Operator::Add, &[self.last, constant], Scalar::U32);
        if is_scalar || manner == Manner::Scalars {
            self.op(Operation::Wave(WaveOp::First), &[word], Scalar::U32)
        } else {
            word
        }
    }

    fn address(&mut self, row: Opcode, manner: Manner) -> (Memory, Value) {
        let info = row.info();
        let index = self.word(Port::Address.is_scalar(row), manner, 0);
        match info.unit {
            Unit::Ds => (self.memories[2], index),
            _ if info.srcs.iter().any(|slot| slot.place == Place::Resource) => {
                (self.memories[usize::from(info.writes_memory())], index)
            }
            _ => {
                let ty = self.graph.values[self.pointer].ty.clone();
                (Memory::Pointer, self.assign(Operator::Offset, &[self.pointer, index], ty))
            }
        }
    }

    /// The instruction is on the line of its row's number.
    pub fn link(&mut self, row: Opcode, manner: Manner) {
        let line = Line { file: 0, number: row as u32 };
        self.location = self.graph.declarations.source.add(Position { line, column: 1 });
        let lands = matches!(row.info().action, isa::Action::LoadToLds(_));
        let (signs, settings) = match manner {
            Manner::Modified if !lands => modifiers(row, self.target),
            Manner::Random(seed) => random_modifiers(row, seed),
            _ => Default::default(),
        };
        // A random link takes its operands in the other manners, by turns.
        let manner = if let Manner::Random(seed) = manner { MANNERS[seed as usize % 3] } else { manner };
        let modifiers = settings
            .iter()
            .map(|(modifier, values)| (*modifier, values.len() as u8))
            .chain(lands.then_some((Modifier::Lds, 1)))
            .collect();
        let landing = self.graph.declarations.lds.keys().next().filter(|_| lands);
        let mut named =
            InlineAsm { mnemonic: row.mnemonic(self.target).into(), access: None, landing, signs, modifiers };
        let (signature, mut operands) = (named.signature(), Vec::new());
        if signature.inputs.contains(&Port::Address) {
            let (memory, address) = self.address(row, manner);
            named.access = Some(Access::unchecked(memory));
            operands.push(address);
        }
        for (port, position) in signature.values().zip(0..) {
            operands.push(match port.slot(row).map(|slot| slot.place) {
                Some(Place::Immediate(Immediate::Message)) => self.number(131),
                Some(Place::Immediate(_)) => self.number(300),
                None if port.is_immediate(row) => self.number(1),
                place => {
                    let manner = if place == Some(Place::Literal) { Manner::Literals } else { manner };
                    let word = self.word(port.is_scalar(row), manner, position);
                    self.spread(word, self.port_type(&named, row, port))
                }
            });
        }
        operands.extend(settings.iter().flat_map(|(_, values)| values).map(|&number| self.number(number)));
        operands.extend(lands.then(|| self.word(Port::Landing.is_scalar(row), manner, 9)));
        let mut node = self.node(Operation::InlineAsm(Box::new(named.clone())), &operands);
        if row.info().unit == Unit::Matrix {
            // Again, adding to the first.
            operands[2] = self.graph.add_result(node, self.port_type(&named, row, Port::Destination(0)));
            node = self.node(Operation::InlineAsm(Box::new(named.clone())), &operands);
        }
        // gfx908 has atomics that cannot return the old value.
        let is_read = !row.info().may_return() || manner != Manner::Scalars && self.target != Target::Gfx908;
        for port in signature.outputs {
            let ty = self.port_type(&named, row, port);
            let result = self.graph.add_result(node, ty.clone());
            if is_read {
                self.absorb(result, &ty);
            }
        }
    }

    fn absorb(&mut self, result: Value, ty: &Type) {
        let word = match ty.bytes() {
            1 => self.assign(Operator::Cast, &[result], Scalar::U32),
            2 => {
                let half = self.assign(Operator::Reinterpret, &[result], Scalar::U16);
                self.assign(Operator::Cast, &[half], Scalar::U32)
            }
            bytes => {
                let words = Type::array(Scalar::U32.into(), Static::Number(bytes as u32 / 4));
                let (words, last) =
                    (self.assign(Operator::Reinterpret, &[result], words), self.number(bytes / 4 - 1));
                self.assign(Operator::Extract, &[words, last], Scalar::U32)
            }
        };
        self.last = self.assign(Operator::Xor, &[self.last, word], Scalar::U32);
    }

    /// A link that depends on no other, with these words for operands if `x` is zeros. It fills the next 64 of `y`.
    pub fn alone(&mut self, row: Opcode, manner: Manner, words: [u64; 4]) {
        let lane = self.graph.add_value(
            Scalar::U32.into(),
            Definition::Input(Input::LocalId(Axis::X)),
            self.location,
        );
        let [load, store] = [0, 1].map(|slice| Box::new(Access::unchecked(self.memories[slice])));
        (self.last, self.words) = (self.op(Operation::Load(load), &[lane], Scalar::U32), words);
        self.link(row, manner);
        let first = self.number(64 * self.stored);
        let index = self.assign(Operator::Add, &[lane, first], Scalar::U32);
        self.node(Operation::Store(store), &[index, self.last]);
        self.stored += 1;
    }

    /// Stores what the links have led to, and compiles.
    pub fn compile(mut self) -> Result<Compiled, wavesmith::Error> {
        let access = Access::unchecked(self.memories[1]);
        self.node(Operation::Store(Box::new(access)), &[self.last, self.last]);
        self.finish()
    }

    pub fn finish(self) -> Result<Compiled, wavesmith::Error> {
        wavesmith::__private::from_graph(self.graph).compile(self.target)
    }
}

type Settings = (Signs, Vec<(Modifier, Vec<u64>)>);

fn random_modifiers(row: Opcode, seed: u32) -> Settings {
    let mut state = u64::from(seed);
    let mut below = |count: u64| {
        state = state.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        state % count
    };
    let at = |first: Modifier| first as usize;
    let kinds = match row.info().unit {
        Unit::Matrix => {
            [at(Modifier::Clamp)..at(Modifier::ByteSel), at(Modifier::Cbsz)..at(Modifier::Offset)]
        }
        unit if unit.is_valu() => {
            [at(Modifier::Clamp)..at(Modifier::QuadPerm), at(Modifier::QuadPerm)..at(Modifier::Cbsz)]
        }
        _ => [at(Modifier::Offset)..at(Modifier::Glc), at(Modifier::Glc)..at(Modifier::Lds)],
    };
    let mut settings = Vec::new();
    for kind in kinds {
        let modifier = Modifier::ALL[kind.start + below(kind.len() as u64) as usize];
        let values = match modifier.argument() {
            ModifierArgument::Number(range) => {
                vec![below(*range.end() as u64 + 2) >> below(range.end().ilog2().into())]
            }
            ModifierArgument::OneOf(numbers) => vec![numbers[below(numbers.len() as u64) as usize] as u64],
            ModifierArgument::List(lengths, most) => (0..*lengths.end() as u64
                - below(lengths.count() as u64))
                .map(|_| below(most as u64 + 1))
                .collect(),
            ModifierArgument::Word(words) => vec![below(words.len() as u64)],
            _ => vec![1],
        };
        settings.extend((below(3) > 0).then_some((modifier, values)));
    }
    let [neg, abs, sext] =
        [3, 4, 9].map(|odds| if below(odds) == 0 { below(1 << row.info().srcs.len()) as u8 } else { 0 });
    (if row.info().unit.is_valu() { Signs { neg, abs, sext } } else { Signs::default() }, settings)
}

fn modifiers(row: Opcode, target: Target) -> Settings {
    let info = row.info();
    let has_sdwa = info.has(Flags::SDWA) && target.wave_size() == 64;
    let settings = match info.action {
        isa::Action::LoadPair(..) | isa::Action::StorePair(..) => vec![(Modifier::Offset1, 3)],
        _ if info.reads_memory() || info.writes_memory() => vec![(Modifier::Offset, 16)],
        _ if info.has(Flags::WRITES_SCC) => vec![(Modifier::WithScc, 1)],
        _ if has_sdwa && row as usize % 8 < 4 && info.dsts.iter().any(|dst| dst.place == Place::Any) => {
            vec![(Modifier::DstSel, 5), (Modifier::DstUnused, 2), (Modifier::Src0Sel, 1)]
        }
        _ if info.has(Flags::DPP) => vec![(Modifier::RowShr, 1)],
        _ if info.has(Flags::CLAMP) => vec![(Modifier::Clamp, 1)],
        _ => Vec::new(),
    };
    let takes_neg = info.takes_neg(0) && info.srcs[0].ty.is_float();
    (
        Signs { neg: takes_neg.into(), ..Signs::default() },
        settings.into_iter().map(|(modifier, value)| (modifier, vec![value])).collect(),
    )
}
