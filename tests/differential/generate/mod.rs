//! Makes a random kernel from a seed: well typed, free of races, and sure to end.
//!
//! Statements draw their operands from a pool of the values in scope, and whatever is still unused at the end of
//! a region is stored, so that little of the kernel is dead. Each kernel keeps to a few types and leans to a few
//! kinds of statement, which reaches deeper into each than an even mixture would.

mod control;
mod echoes;
mod memory;
mod narrow;
mod packed;
mod together;
mod values;
mod wide;

use crate::case::Case;
use crate::random::Random;
use cranelift_entity::PrimaryMap;
use wavesmith_runtime::ir::*;

pub const ASSERT_TEXT: &str = "a generated assertion";

/// Among whom a value is the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// Certainly, so that it may steer a barrier.
    Group,
    /// Probably.
    Wave,
    Lane,
}

#[derive(Clone, Copy)]
enum Statement {
    Arithmetic,
    Idiom,
    Echo,
    Array,
    Narrow,
    Together,
    RandomNumber,
    Wave,
    Load,
    Store,
    Atomic,
    Exchange,
    Branch,
    Loop,
    Block,
    Pressure,
    Other,
}

struct Generator {
    random: Random,
    graph: Graph,
    arguments: PrimaryMap<Argument, Vec<u64>>,
    groups: [u32; 3],
    /// Work-items in a group, and in all.
    items: u32,
    total: u32,
    region: Region,
    outer_regions: Vec<Region>,
    /// The region that defines each result and parameter.
    homes: cranelift_entity::SecondaryMap<Value, Option<Region>>,
    /// Statements left to make.
    budget: u32,
    statements: Vec<Statement>,
    scalars: Vec<Scalar>,
    arrays: Vec<Type>,
    /// The values in scope.
    pool: Vec<Value>,
    levels: PrimaryMap<Value, Level>,
    used: cranelift_entity::EntitySet<Value>,
    frames: Vec<control::Frame>,
    memories: memory::Memories,
}

pub fn generate(seed: u64) -> Case {
    generate_in_style(seed, Generator::choose_style)
}

/// A kernel that is mostly of the work which is selected for several elements or lanes at once.
pub fn generate_together(seed: u64) -> Case {
    generate_in_style(seed, |generator| {
        generator.choose_style();
        generator.statements.retain(|statement| !matches!(statement, Statement::Pressure));
        generator.statements.extend(vec![Statement::Together; 3 * generator.statements.len()]);
        generator.budget = 20;
    })
}

fn generate_in_style(seed: u64, choose_style: impl FnOnce(&mut Generator)) -> Case {
    let mut random = Random::new(seed);
    let workgroup: &[u32] = match random.below(40) {
        0 => random.pick(&[&[256][..], &[512], &[1024], &[16, 16]]),
        1..8 => random.pick(&[&[8, 8][..], &[5, 7], &[64, 2], &[1, 33], &[4, 4, 4], &[3, 5, 7], &[32, 1, 3]]),
        8..16 => random.pick(&[&[1][..], &[7], &[33], &[48], &[65], &[100]]),
        _ => random.pick(&[&[32][..], &[64], &[64], &[96], &[128]]),
    };
    let items: u32 = workgroup.iter().product();
    let shapes = [[1, 1, 1], [2, 1, 1], [2, 1, 1], [3, 1, 1], [1, 2, 1], [2, 1, 2]];
    let groups = random.pick(&shapes[..if items > 128 { 2 } else { shapes.len() }]);
    let workgroup = workgroup.iter().map(|&size| setting(size)).collect();
    let graph = Graph::new(Declarations { name: format!("k{seed}"), workgroup, ..Declarations::default() });
    let mut generator = Generator {
        region: graph.body(),
        outer_regions: Vec::new(),
        homes: Default::default(),
        graph,
        arguments: PrimaryMap::new(),
        groups,
        items,
        total: items * groups.iter().product::<u32>(),
        budget: random.pick(&[4, 10, 20, 30, 50, 80]),
        statements: Vec::new(),
        scalars: vec![Scalar::U32],
        arrays: Vec::new(),
        pool: Vec::new(),
        levels: PrimaryMap::new(),
        used: Default::default(),
        frames: Vec::new(),
        memories: Default::default(),
        random,
    };
    choose_style(&mut generator);
    generator.declare_inputs();
    generator.declare_memories();
    generator.kernel();
    let Generator { graph, arguments, .. } = generator;
    Case { graph, groups, arguments }
}

fn setting(number: u32) -> Setting {
    Setting { value: Static::Number(number), location: Location::default() }
}

impl Generator {
    fn choose_style(&mut self) {
        use Statement::*;
        let weights = [
            (Idiom, 4),
            (Echo, 4),
            (Array, 3),
            (Narrow, 2),
            (Together, 2),
            (RandomNumber, 1),
            (Wave, 2),
            (Load, 4),
            (Store, 3),
            (Atomic, 1),
            (Exchange, 1),
            (Branch, 4),
            (Loop, 2),
            (Block, 2),
            (Other, 1),
        ];
        self.statements = vec![Arithmetic; 12];
        for (statement, weight) in weights {
            self.statements.extend(vec![statement; weight * self.random.pick(&[0, 1, 1, 2])]);
        }
        if self.random.percent(8) {
            self.statements.extend([Pressure; 2]);
        }
        for _ in 0..self.random.between(1, 3) {
            let common = self.random.percent(25);
            self.scalars.push(self.random.pick(if common {
                &[Scalar::F32, Scalar::I32]
            } else {
                &Scalar::ALL[..=Scalar::F64 as usize]
            }));
        }
        for _ in 0..2 {
            let scalar = if self.random.percent(8) { self.some_byte_float() } else { self.some_scalar() };
            let length = self.random.pick(&[1, 2, 2, 3, 4, 4, 5, 8]);
            let mut ty = Type::array(scalar.into(), Static::Number(length));
            if length <= 3 && self.random.percent(30) {
                ty = Type::array(ty, Static::Number(self.random.between(2, 3)));
            }
            self.arrays.push(ty);
        }
    }

    fn add_argument(&mut self, kind: ArgumentKind, bits: Vec<u64>) -> Argument {
        let name = format!("a{}", self.arguments.len());
        let data = ArgumentData {
            name,
            kind,
            optional: false,
            aligned: None,
            multiple_of: None,
            location: Location::default(),
        };
        self.arguments.push(bits);
        self.graph.declarations.arguments.push(data)
    }

    fn declare_inputs(&mut self) {
        for _ in 0..self.random.between(1, 4) {
            let scalar = self.random.pick(&self.scalars);
            let bits = self.random.scalar(scalar);
            let argument = self.add_argument(ArgumentKind::Value(scalar.into()), vec![bits]);
            let factor = self.random.pick(&[2, 3, 4, 16]);
            if scalar.is_integer()
                && scalar.integer(bits) % i128::from(factor) == 0
                && self.random.percent(50)
            {
                self.graph.declarations.arguments[argument].multiple_of = Some(setting(factor));
            }
            let value = self.value(scalar.into(), Definition::Input(Input::Argument(argument)), Level::Group);
            self.offer_input(value);
        }
        if self.random.percent(15) {
            let (default, location) = (Some(Static::Number(self.random.below(40))), Location::default());
            let data =
                ParameterData { name: "P".into(), ty: Scalar::U32, default, given: Given::ByUser, location };
            let parameter = self.graph.declarations.parameters.push(data);
            let value = self.input(Input::Parameter(parameter));
            self.offer_input(value);
        }
    }

    fn ty(&self, value: Value) -> Type {
        self.graph.values[value].ty.clone()
    }

    fn value(&mut self, ty: Type, definition: Definition, level: Level) -> Value {
        self.levels.push(level);
        self.graph.add_value(ty, definition, Location::default())
    }

    fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.value(scalar.into(), Definition::Constant(bits & scalar.mask()), Level::Group)
    }

    fn number(&mut self, number: u32) -> Value {
        self.constant(Scalar::U32, number.into())
    }

    fn input(&mut self, input: Input) -> Value {
        let level = match input {
            Input::GlobalId(_) | Input::LocalId(_) | Input::LaneId => Level::Lane,
            Input::WaveId => Level::Wave,
            _ => Level::Group,
        };
        self.value(Scalar::U32.into(), Definition::Input(input), level)
    }

    fn level_of(&self, values: &[Value]) -> Level {
        values.iter().map(|&value| self.levels[value]).max().unwrap_or(Level::Group)
    }

    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Node {
        self.used.extend(operands.iter().copied());
        let node = self.graph.add_node(operation, operands, Origin::default());
        self.graph.regions[self.region].nodes.push(node);
        node
    }

    fn result(&mut self, node: Node, ty: Type, level: Level) -> Value {
        self.levels.push(level);
        let result = self.graph.add_result(node, ty);
        self.homes[result] = Some(self.region);
        result
    }

    fn typed(&mut self, ty: impl Into<Type>, operator: Operator, operands: &[Value]) -> Value {
        let node = self.emit(Operation::Assign(operator), operands);
        self.result(node, ty.into(), self.level_of(operands))
    }

    /// An operator whose result has its first operand's type.
    fn op(&mut self, operator: Operator, operands: &[Value]) -> Value {
        self.typed(self.ty(operands[0]), operator, operands)
    }

    /// An operator on a value and a constant of its type.
    fn with(&mut self, operator: Operator, value: Value, bits: u64) -> Value {
        let constant = self.constant(self.graph.scalar(value), bits);
        match operator {
            Operator::Compare(_) => self.typed(Scalar::Bool, operator, &[value, constant]),
            _ => self.op(operator, &[value, constant]),
        }
    }

    fn offer(&mut self, value: Value) {
        self.pool.push(value);
    }

    /// Offers a value that need not be stored if nothing uses it.
    fn offer_input(&mut self, value: Value) {
        self.used.insert(value);
        self.offer(value);
    }

    fn some_level(&mut self) -> Level {
        self.random.pick(&[Level::Group, Level::Wave, Level::Lane, Level::Lane, Level::Lane, Level::Lane])
    }

    /// Returns whether any path goes on after it.
    fn statement(&mut self) -> bool {
        self.budget -= 1;
        let (level, may_nest) = (self.some_level(), self.frames.len() < 7);
        match self.random.pick(&self.statements) {
            Statement::Branch if may_nest => return self.branch(level),
            Statement::Loop if may_nest && self.may_loop() => return self.repetition(level),
            Statement::Block if may_nest => return self.block(),
            Statement::Echo => self.echo(),
            Statement::Idiom => self.idiom(level),
            Statement::Array => self.array_operation(level),
            Statement::Narrow if self.random.percent(40) => self.packed(level),
            Statement::Narrow => self.small_float(level),
            Statement::Together => self.together(level),
            Statement::RandomNumber => self.random_number(level),
            Statement::Wave => self.wave_operation(),
            Statement::Load => self.load(level),
            Statement::Store => self.store(),
            Statement::Atomic => self.atomic(),
            Statement::Exchange => self.exchange(),
            Statement::Pressure => self.pressure(level),
            Statement::Other => self.other(level),
            _ => self.arithmetic(level),
        }
        true
    }

    fn other(&mut self, level: Level) {
        let operation = match self.random.below(5) {
            0 => Operation::WaitZero,
            1 => match self.random.below(128) {
                clocks if clocks % 2 == 0 => Operation::Sleep(setting(clocks)),
                bits => {
                    use Issue::*;
                    let classes =
                        [GlobalLoad, Valu, LdsLoad, Salu, GlobalStore, LdsStore].into_iter().zip(1..);
                    let named = classes.filter(|(_, bit)| bits >> bit & 1 == 1);
                    Operation::ScheduleBarrier(
                        named.map(|(class, bit)| (class, setting(1 + bit % 3))).collect(),
                    )
                }
            },
            2 => {
                let ordering = self.random.pick(&[
                    Ordering::Acquire,
                    Ordering::Release,
                    Ordering::AcqRel,
                    Ordering::SeqCst,
                ]);
                Operation::Fence(ordering, self.scope())
            }
            _ => {
                // It fails only for the rare value that the constant happens to be.
                let (value, unlikely) = (self.operand(Scalar::U32, level), self.random.below(400));
                let holds = self.with(Operator::Compare(Comparison::Ne), value, unlikely.into());
                let text = self.graph.declarations.texts.push(ASSERT_TEXT.into());
                self.emit(Operation::Assert(text), &[holds]);
                return;
            }
        };
        self.emit(operation, &[]);
    }

    fn scope(&mut self) -> Scope {
        self.random.pick(&[Scope::Workgroup, Scope::Device, Scope::System])
    }
}
