//! A plain evaluator of a checked graph: what the kernel means, before any pass.
//!
//! A workgroup's items run in lock step, each node for the list of items that reach it, so waves meet at a barrier
//! by construction. Where the language allows several results, the value is marked as in doubt and not compared.
//! A kernel that races, or steers by such a value, has no one meaning and is refused.

mod memory;
mod packed;
pub mod scalar;
mod wave;

pub use scalar::{float_bits, float_value};

use crate::case::{Case, element_of};
use crate::numbers::Generator;
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use memory::{Party, Storage, Touch};
use scalar::Answer;
use wavesmith_runtime::ir::*;

const MAX_ITERATIONS: u32 = 20_000;
/// A pointer's bits are its argument's number above this bit, and a count of scalars below.
const POINTER_SHIFT: u32 = 40;

/// One scalar.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub bits: u64,
    pub doubt: Doubt,
}

/// How far a value is in doubt, and the node where that began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    None,
    Near(Node),
    Unspecified(Node),
}

impl Cell {
    const ZERO: Cell = Cell::exact(0);

    const fn exact(bits: u64) -> Self {
        Cell { bits, doubt: Doubt::None }
    }

    fn new(answer: Answer, node: Node) -> Self {
        match answer {
            Answer::Exact(bits) => Cell::exact(bits),
            Answer::Near(bits) => Cell { bits, doubt: Doubt::Near(node) },
            Answer::Unspecified => Cell { bits: 0, doubt: Doubt::Unspecified(node) },
        }
    }

    /// What anything computed from this is, if this is in doubt.
    fn taint(self) -> Option<Cell> {
        self.certain().err().map(|node| Cell::new(Answer::Unspecified, node))
    }

    fn certain(self) -> Result<u64, Node> {
        match self.doubt {
            Doubt::None => Ok(self.bits),
            Doubt::Near(node) | Doubt::Unspecified(node) => Err(node),
        }
    }
}

/// Why a kernel did not run to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Trap,
    /// A branch or an address depends on this node's result, which is in doubt.
    Unsteady(Node),
    Undefined(&'static str),
}

/// What each buffer holds at the end.
pub type Buffers = PrimaryMap<Argument, Vec<Cell>>;

pub fn evaluate(case: &Case, wave_size: u32) -> Result<Buffers, Stop> {
    let graph = &case.graph;
    let size = graph.declarations.workgroup_size();
    let storage = |bits: &Vec<u64>| Storage::new(bits.iter().map(|&bits| Some(Cell::exact(bits))).collect());
    let mut machine = Machine {
        case,
        graph,
        wave_size,
        size,
        used: used_values(graph),
        counts: graph.values.values().map(|value| value.ty.count() as usize).collect(),
        buffers: case.arguments.values().map(storage).collect(),
        lds: PrimaryMap::new(),
        values: SecondaryMap::new(),
        departed: SecondaryMap::new(),
        group: 0,
        epoch: 0,
        iterations: 0,
    };
    let items: Vec<u32> = (0..size.iter().product()).collect();
    for group in 0..case.groups.iter().product() {
        machine.group = group;
        let undefined = |lds: &LdsData| Storage::new(vec![None; lds.ty.count() as usize]);
        machine.lds = graph.declarations.lds.values().map(undefined).collect();
        machine.node(graph.root, items.clone())?;
    }
    Ok(machine.buffers.values().map(|storage| storage.cells.iter().flatten().copied().collect()).collect())
}

pub fn used_values(graph: &Graph) -> EntitySet<Value> {
    let mut used = EntitySet::new();
    graph.walk(graph.body(), &mut |_, data| {
        let exits = data.regions.iter().flat_map(|&region| &graph.regions[region].exit.values);
        used.extend(data.operands.iter().chain(exits).copied());
    });
    used
}

struct Machine<'a> {
    case: &'a Case,
    graph: &'a Graph,
    wave_size: u32,
    size: [u32; 3],
    used: EntitySet<Value>,
    /// How many scalars each value has.
    counts: PrimaryMap<Value, usize>,
    buffers: PrimaryMap<Argument, Storage>,
    lds: PrimaryMap<Lds, Storage>,
    /// The scalars of each result and parameter, item after item.
    values: SecondaryMap<Value, Vec<Cell>>,
    /// The items that have broken out of a node, and wait at its end.
    departed: SecondaryMap<Node, Vec<u32>>,
    group: u32,
    epoch: u32,
    iterations: u32,
}

/// The coordinate of a number that counts x fastest.
fn coordinate(number: u32, size: [u32; 3], axis: Axis) -> u32 {
    number / size[..axis as usize].iter().product::<u32>() % size[axis as usize]
}

impl Machine<'_> {
    fn input(&self, input: Input, item: u32) -> u64 {
        let declarations = &self.graph.declarations;
        let (local, group) =
            (|axis| coordinate(item, self.size, axis), |axis| coordinate(self.group, self.case.groups, axis));
        u64::from(match input {
            Input::Address(_)
            | Input::Extent(..)
            | Input::GivenStride(..)
            | Input::Stride(_)
            | Input::TensorSize(..)
            | Input::TensorStride(..) => {
                unreachable!("no matrices are generated")
            }
            Input::Argument(argument) if element_of(&declarations.arguments[argument].kind).is_some() => {
                return (argument.index() as u64) << POINTER_SHIFT;
            }
            Input::Argument(argument) => return self.case.arguments[argument][0],
            Input::Parameter(parameter) => {
                declarations.parameters[parameter].default.as_ref().expect("a default").known()
            }
            Input::ArgumentPart(..) => unreachable!("only passes make it"),
            Input::DynamicLdsLength | Input::DynamicLdsBytes => unreachable!("no dynamic LDS is generated"),
            Input::Length(argument) => self.case.length(argument),
            Input::WaveSize => self.wave_size,
            Input::GlobalId(axis) => group(axis) * self.size[axis as usize] + local(axis),
            Input::LocalId(axis) => local(axis),
            Input::GroupId(axis) => group(axis),
            Input::GroupCount(axis) => self.case.groups[axis as usize],
            Input::LaneId => item % self.wave_size,
            Input::WaveId => item / self.wave_size,
        })
    }

    fn count(&self, value: Value) -> usize {
        self.counts[value]
    }

    /// One of the scalars that make up a value.
    fn part(&self, value: Value, item: u32, part: usize) -> Cell {
        match self.graph.values[value].definition {
            Definition::Constant(bits) => Cell::exact(bits),
            Definition::Input(input) => Cell::exact(self.input(input, item)),
            _ => self.values[value][item as usize * self.count(value) + part],
        }
    }

    fn get(&self, value: Value, item: u32) -> Cell {
        self.part(value, item, 0)
    }

    /// A value that steers the kernel.
    fn certain(&self, value: Value, item: u32) -> Result<u64, Stop> {
        self.get(value, item).certain().map_err(Stop::Unsteady)
    }

    fn set(&mut self, value: Value, item: u32, part: usize, cell: Cell) {
        let (count, items) = (self.count(value), self.size.iter().product::<u32>() as usize);
        self.values[value].resize(count * items, Cell::ZERO);
        self.values[value][item as usize * count + part] = cell;
    }

    fn copy(&mut self, from: &[Value], to: &[Value], items: &[u32]) {
        assert_eq!(from.len(), to.len(), "an exit or a loop has as many values as its node has results");
        for (&from, &to) in from.iter().zip(to) {
            for part in 0..self.count(to) {
                items.iter().for_each(|&item| self.set(to, item, part, self.part(from, item, part)));
            }
        }
    }

    fn partition(&self, condition: Value, items: &[u32]) -> Result<[Vec<u32>; 2], Stop> {
        let mut sides = [Vec::new(), Vec::new()];
        for &item in items {
            sides[usize::from(self.certain(condition, item)? == 0)].push(item);
        }
        Ok(sides)
    }

    /// Runs a region of a node. Returns the items that yield, having set the node's results for them.
    fn region(&mut self, node: Node, index: usize, mut items: Vec<u32>) -> Result<Vec<u32>, Stop> {
        let graph = self.graph;
        let data = &graph.nodes[node];
        let RegionData { nodes, exit, .. } = &graph.regions[data.regions[index]];
        for &inner in nodes {
            items = self.node(inner, items)?;
        }
        match exit.kind {
            _ if items.is_empty() => {}
            ExitKind::Yield => {
                self.copy(&exit.values[exit.values.len() - data.results.len()..], &data.results, &items)
            }
            ExitKind::Break(target) => {
                self.copy(&exit.values, &graph.nodes[target].results, &items);
                self.departed[target].append(&mut items);
            }
            ExitKind::Unreachable => return Err(Stop::Undefined("an unreachable end is reached")),
        }
        Ok(items)
    }

    /// Returns the items that go on after the node.
    fn node(&mut self, node: Node, items: Vec<u32>) -> Result<Vec<u32>, Stop> {
        let data = &self.graph.nodes[node];
        let mut survivors = match &data.operation {
            _ if items.is_empty() => return Ok(items),
            _ if data.regions.is_empty() => return self.operation(node, &items).map(|()| items),
            Operation::Conditional(_) => {
                let [yes, no] = self.partition(data.operands[0], &items)?;
                [self.region(node, 0, yes)?, self.region(node, 1, no)?].concat()
            }
            operation if operation.is_loop() => self.repeat(node, items)?,
            _ => self.region(node, 0, items)?,
        };
        survivors.append(&mut self.departed[node]);
        survivors.sort_unstable();
        Ok(survivors)
    }

    /// Returns the items that leave by the loop's own test.
    fn repeat(&mut self, node: Node, mut items: Vec<u32>) -> Result<Vec<u32>, Stop> {
        let data = &self.graph.nodes[node];
        let region = &self.graph.regions[data.regions[0]];
        let carried = data.results.len();
        self.copy(&data.operands[data.operands.len() - carried..], &data.results, &items);
        let (mut finished, mut trip) = (Vec::new(), 0);
        while !items.is_empty() {
            self.iterations += 1;
            if self.iterations > MAX_ITERATIONS {
                return Err(Stop::Undefined("it does not end"));
            }
            if let Operation::ForLoop { inclusive, .. } = data.operation {
                for item in std::mem::take(&mut items) {
                    let number = |index: usize| {
                        let value = data.operands[index];
                        self.certain(value, item).map(|bits| self.graph.scalar(value).integer(bits))
                    };
                    let (start, end, step) = (number(0)?, number(1)?, number(2)?);
                    let (counter, mask) = (start + trip * step, self.graph.scalar(data.operands[0]).mask());
                    if step == 0 {
                        return Err(Stop::Trap);
                    }
                    self.set(region.parameters[0], item, 0, Cell::exact(counter as u64 & mask));
                    if counter < end + i128::from(inclusive) { &mut items } else { &mut finished }.push(item);
                }
            }
            self.copy(&data.results, &region.parameters[region.parameters.len() - carried..], &items);
            items = self.region(node, 0, items)?;
            if let (Operation::DoWhile { .. }, false) = (&data.operation, items.is_empty()) {
                let [again, done] = self.partition(region.exit.values[0], &items)?;
                finished.extend(done);
                items = again;
            }
            trip += 1;
        }
        Ok(finished)
    }

    fn operation(&mut self, node: Node, items: &[u32]) -> Result<(), Stop> {
        let data = &self.graph.nodes[node];
        let wave_size = self.wave_size;
        let mut waves = items.chunk_by(|a, b| a / wave_size == b / wave_size);
        match &data.operation {
            Operation::Assign(operator) => items.iter().for_each(|&item| self.assign(node, *operator, item)),
            Operation::Store(access) if access.once_per_wave => {
                waves.try_for_each(|wave| self.access(node, access, wave[0]))?;
            }
            Operation::Load(access) | Operation::Store(access) | Operation::Atomic(access, _) => {
                items.iter().try_for_each(|&item| self.access(node, access, item))?;
            }
            &Operation::SeedPrng { per_item } => {
                let first = self.group * self.size.iter().product::<u32>();
                for &item in items {
                    let seed = self.get(data.operands[0], item);
                    let state = Generator::new(seed.bits as u32, if per_item { first + item } else { 0 });
                    self.set(data.results[0], item, 0, seed.taint().unwrap_or(Cell::exact(state.0.into())));
                }
            }
            Operation::Wave(op) => waves.for_each(|wave| self.wave(node, *op, wave)),
            Operation::Assert(_) if !self.partition(data.operands[0], items)?[1].is_empty() => {
                return Err(Stop::Trap);
            }
            Operation::Barrier if items.len() as u32 == self.size.iter().product::<u32>() => self.epoch += 1,
            Operation::Barrier => return Err(Stop::Undefined("only some items reach a barrier")),
            Operation::Assert(_)
            | Operation::Unroll(_)
            | Operation::WaitZero
            | Operation::ScheduleBarrier(_)
            | Operation::Sleep(_)
            | Operation::Fence(..) => {}
            other => panic!("a checked graph has no {other:?}"),
        }
        Ok(())
    }

    fn wave(&mut self, node: Node, op: WaveOp, items: &[u32]) {
        let NodeData { operands, results, .. } = &self.graph.nodes[node];
        let lane = |&item: &u32| wave::Lane {
            number: item % self.wave_size,
            value: self.get(operands[0], item),
            source: self.get(operands[operands.len() - 1], item),
        };
        let lanes: Vec<_> = items.iter().map(lane).collect();
        let cells = wave::apply(node, op, self.graph.scalar(operands[0]), &lanes, self.wave_size);
        items.iter().zip(cells).for_each(|(&item, cell)| self.set(results[0], item, 0, cell));
    }

    /// How many scalars into an array some indexes lead; `None` if one is out of range.
    fn offset(&self, mut ty: &Type, indexes: &[Value], item: u32) -> Result<Option<usize>, Node> {
        let mut offset = Some(0);
        for &index in indexes {
            let (index, (element, length)) =
                (self.get(index, item).certain()?, ty.as_array().expect("an array"));
            offset = offset
                .filter(|_| index < length.into())
                .map(|offset| offset + (index * element.count()) as usize);
            ty = element;
        }
        Ok(offset)
    }

    fn assign(&mut self, node: Node, operator: Operator, item: u32) {
        let data = &self.graph.nodes[node];
        for part in 0..self.count(data.results[0]) {
            let cell = self.compute(node, operator, item, part);
            self.set(
                data.results[0],
                item,
                part,
                cell.unwrap_or_else(|cause| Cell::new(Answer::Unspecified, cause)),
            );
        }
    }

    /// One scalar of a result, or the node that puts it in doubt.
    fn compute(&self, node: Node, operator: Operator, item: u32, part: usize) -> Result<Cell, Node> {
        let NodeData { operands, results, .. } = &self.graph.nodes[node];
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let ty = &self.graph.values[first].ty;
        let number = |index: usize| self.get(operands[index], item).certain();
        Ok(match operator {
            Operator::Select => self.part(operands[2 - number(0)? as usize], item, part),
            Operator::Array => self.part(operands[part / self.count(first)], item, part % self.count(first)),
            Operator::Repeat => self.part(first, item, part % self.count(first)),
            Operator::Length => Cell::exact(ty.as_array().expect("an array").1.into()),
            Operator::Extract => self
                .offset(ty, &[last], item)?
                .map_or(Cell::ZERO, |offset| self.part(first, item, offset + part)),
            Operator::Insert => match self.offset(ty, &operands[1..operands.len() - 1], item)? {
                Some(offset) if (offset..offset + self.count(last)).contains(&part) => {
                    self.part(last, item, part - offset)
                }
                _ => self.part(first, item, part),
            },
            Operator::Dot(_)
            | Operator::Permute
            | Operator::Reinterpret
            | Operator::Unpack(_)
            | Operator::Pack(_) => {
                let parts = |&value: &Value| {
                    (0..self.count(value)).map(|part| self.part(value, item, part).certain()).collect()
                };
                let bits = operands.iter().map(parts).collect::<Result<Vec<Vec<u64>>, Node>>()?;
                Cell::new(
                    packed::apply(operator, [ty.scalar(), self.graph.scalar(results[0])], &bits, part),
                    node,
                )
            }
            Operator::Offset => {
                let Type::Pointer { element, .. } = ty else { panic!("{ty} is no pointer") };
                let elements = self.graph.scalar(last).integer(number(1)?) as u64;
                Cell::exact(number(0)?.wrapping_add(elements.wrapping_mul(element.count())))
            }
            _ => {
                let mut bits = [0; 3];
                for (index, bits) in bits.iter_mut().enumerate().take(operands.len()) {
                    *bits = number(index)?;
                }
                Cell::new(scalar::apply(operator, ty.scalar(), self.graph.scalar(results[0]), bits), node)
            }
        })
    }

    /// The memory that an address names, and the scalars before it there; `None` if it is out of range.
    fn locate(&self, access: &Access, address: &[Value], item: u32) -> Result<(Memory, Option<usize>), Stop> {
        let declarations = &self.graph.declarations;
        let (buffer, element, start) = match access.memory {
            Memory::Matrix(_) | Memory::Frozen => unreachable!("no matrices are generated"),
            Memory::Lds(lds) => {
                let offset = self.offset(&declarations.lds[lds].ty, address, item).map_err(Stop::Unsteady)?;
                return Ok((access.memory, offset));
            }
            Memory::Slice(slice) => {
                let element = declarations.element(slice);
                (slice, element, self.certain(address[0], item)? * element.count())
            }
            Memory::Pointer => {
                let Type::Pointer { element, .. } = &self.graph.values[address[0]].ty else {
                    panic!("a pointer")
                };
                let bits = self.certain(address[0], item)?;
                (
                    Argument::new((bits >> POINTER_SHIFT & 0xffff) as usize),
                    &**element,
                    bits % (1 << POINTER_SHIFT),
                )
            }
        };
        let inside = self.case.arguments.get(buffer).is_some_and(|cells| start < cells.len() as u64);
        if !inside && access.memory == Memory::Pointer {
            return Err(Stop::Undefined("a wild pointer"));
        }
        let offset = self.offset(element, &address[1..], item).map_err(Stop::Unsteady)?;
        Ok((Memory::Slice(buffer), offset.filter(|_| inside).map(|offset| start as usize + offset)))
    }

    fn access(&mut self, node: Node, access: &Access, item: u32) -> Result<(), Stop> {
        let NodeData { operation, operands, results, .. } = &self.graph.nodes[node];
        let op = match operation {
            Operation::Atomic(_, atomic) => atomic.op,
            Operation::Load(_) => AtomicOp::Load,
            _ => AtomicOp::Store,
        };
        let (address, data) = operands.split_at(operands.len() - op.data_operands());
        let (memory, start) = self.locate(access, address, item)?;
        if start.is_none() && access.addressing == Addressing::Unchecked {
            return Err(Stop::Undefined("an unchecked index is out of range"));
        }
        let touch = match op {
            AtomicOp::Load => Touch::Read,
            AtomicOp::Store | AtomicOp::Swap | AtomicOp::CompareExchange => Touch::Write,
            _ if self.used.contains(results[0]) || self.graph.scalar(results[0]).is_float() => Touch::Write,
            _ => Touch::Accumulate(op),
        };
        let party = Party { group: self.group, epoch: self.epoch, item };
        let subject = *results.first().or(data.first()).expect("an access moves something");
        for part in 0..self.count(subject) {
            let given =
                [0, 1].map(|index| data.get(index).map_or(Cell::ZERO, |&data| self.part(data, item, part)));
            let mut old = Cell::ZERO;
            if let Some(start) = start {
                let storage = match memory {
                    Memory::Matrix(_) | Memory::Frozen => unreachable!("no matrices are generated"),
                    Memory::Slice(buffer) => &mut self.buffers[buffer],
                    Memory::Lds(lds) => &mut self.lds[lds],
                    Memory::Pointer => unreachable!("a pointer has been traced to its buffer"),
                };
                let cell = storage.touch(start + part, party, touch)?;
                if op != AtomicOp::Store {
                    old = cell.ok_or(Stop::Undefined("LDS is read before it is written"))?;
                }
                *cell = Some(update(node, op, self.graph.scalar(subject), old, given));
            }
            results.iter().for_each(|&result| self.set(result, item, part, old));
        }
        Ok(())
    }
}

/// What memory holds after an access.
fn update(node: Node, op: AtomicOp, scalar: Scalar, old: Cell, [first, second]: [Cell; 2]) -> Cell {
    let operator = match op {
        AtomicOp::Load => return old,
        AtomicOp::Store | AtomicOp::Swap => return first,
        AtomicOp::CompareExchange => {
            return old.taint().or(first.taint()).unwrap_or(if old.bits == first.bits {
                second
            } else {
                old
            });
        }
        AtomicOp::Add => Operator::Add,
        AtomicOp::Sub => Operator::Sub,
        AtomicOp::Min => Operator::Min,
        AtomicOp::Max => Operator::Max,
        AtomicOp::And => Operator::And,
        AtomicOp::Or => Operator::Or,
        AtomicOp::Xor => Operator::Xor,
    };
    // Some memory units flush subnormal floats.
    let is_tiny = |cell: Cell| {
        scalar.is_float() && cell.bits << 33 != 0 && float_value(scalar, cell.bits).abs() < 1e-30
    };
    let answer = match is_tiny(old) || is_tiny(first) {
        true => Answer::Unspecified,
        false => scalar::apply(operator, scalar, scalar, [old.bits, first.bits, 0]),
    };
    old.taint().or(first.taint()).unwrap_or(Cell::new(answer, node))
}
