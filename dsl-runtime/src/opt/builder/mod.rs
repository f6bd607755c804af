//! The IR builder: takes operations in program order, and gives a simplified graph with the range of each value.
//!
//! Every lowering leaves constants to fold, repeated subexpressions and dead branches. Instead of running clean-up
//! passes after each, the compiler optimises during construction. [`Builder::assign`] puts each pure operation
//! through three steps, and makes a node only if none of them finds an existing value:
//!
//! 1. Range analysis (`analysis::ranges`), which may prove that the result is a constant.
//! 2. Constant folding and peephole rules (`opt::simplify`, which is where a new rule goes).
//! 3. Value numbering, which reuses an equal operation that is in scope.
//!
//! ```text
//! requested        built
//! a = x * 4        %1 = x << 2      peephole
//! b = x << 2       b is %1          value numbering
//! c = b & 3        c is 0           ranges: the two low bits of %1 are zero
//! ```
//!
//! The declarations must be specialised.
//!
//! | File | Job |
//! |---|---|
//! | `mod` | Constants, inputs and operations without regions |
//! | `numbering` | Value numbering |
//! | `narrowing` | What conditions imply about ranges inside a region |
//! | `regions` | Blocks, conditionals and loops, and simplifying them |
//! | `idioms` | Short sequences that several passes build |

mod idioms;
mod narrowing;
mod numbering;
mod regions;

use super::simplify;
use crate::analysis::ranges::{self, Range, Ranges};
use crate::ir::*;
use numbering::ValueNumbers;
use rustc_hash::FxHashMap;

pub struct Builder {
    pub graph: Graph,
    pub ranges: Ranges,
    /// The origin that each new node gets.
    pub origin: Origin,
    /// Whether a cheap conditional becomes selects.
    pub converts_ifs: bool,
    /// For the counter of each `for` loop over `start..end`: that end.
    pub(super) counter_ends: FxHashMap<Value, Value>,
    pub(super) wave_id: Option<Value>,
    constants: FxHashMap<(Scalar, u64), Value>,
    /// A cache in front of `constants` for the commonest ones: the `u32`s below 256.
    small_constants: [Option<Value>; 256],
    inputs: FxHashMap<Input, Value>,
    numbers: ValueNumbers,
    /// The open regions, outermost first.
    scopes: Vec<OpenRegion>,
    /// For each open node, the values of each break out of it so far.
    breaks: FxHashMap<Node, Vec<Values>>,
}

/// A region that is being built.
struct OpenRegion {
    region: Region,
    reachable: bool,
    /// Each value whose range was narrowed in this region, with the range to restore when it ends.
    narrowed: Vec<(Value, Range)>,
}

impl Builder {
    pub fn new(declarations: Declarations) -> Self {
        let mut builder = Builder::editing(Graph::new(declarations), Ranges::new());
        builder.push_region(builder.graph.body());
        builder
    }

    /// A builder that adds to a finished graph. It has no open region, so it builds only within
    /// [`Self::appending_to`].
    pub fn editing(graph: Graph, ranges: Ranges) -> Self {
        Builder {
            origin: graph.nodes[graph.root].origin,
            graph,
            ranges,
            converts_ifs: true,
            counter_ends: FxHashMap::default(),
            wave_id: None,
            constants: FxHashMap::default(),
            inputs: FxHashMap::default(),
            small_constants: [None; _],
            numbers: ValueNumbers::default(),
            scopes: Vec::new(),
            breaks: FxHashMap::default(),
        }
    }

    /// Reserves space for about that many nodes and values.
    pub fn reserve(&mut self, nodes: usize, values: usize) {
        self.graph.nodes.reserve(nodes);
        self.graph.values.reserve(values);
        self.ranges.resize(values);
        self.numbers.reserve(nodes);
    }

    pub fn finish(mut self) -> (Graph, Ranges) {
        self.leave(&[]);
        (self.graph, self.ranges)
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self.graph.scalar(value)
    }

    pub fn constant(&mut self, ty: Scalar, bits: u64) -> Value {
        let is_small = matches!(ty, Scalar::U32) && bits < 256;
        if is_small && let Some(value) = self.small_constants[bits as usize] {
            return value;
        }
        let bits = bits & ty.mask();
        let value = *self.constants.entry((ty, bits)).or_insert_with(|| {
            let value = self.graph.add_value(ty.into(), Definition::Constant(bits), self.origin.location);
            self.ranges[value] = Range::exactly(bits);
            value
        });
        if is_small {
            self.small_constants[bits as usize] = Some(value);
        }
        value
    }

    pub fn u32(&mut self, number: u32) -> Value {
        self.constant(Scalar::U32, number.into())
    }

    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Scalar::Bool, truth.into())
    }

    pub fn input(&mut self, input: Input, ty: Type) -> Value {
        let range = ranges::of_input(input, ty.scalar(), &self.graph.declarations);
        if let Some(bits) = range.single() {
            return self.constant(ty.scalar(), bits);
        }
        *self.inputs.entry(input).or_insert_with(|| {
            let value = self.graph.add_value(ty, Definition::Input(input), self.origin.location);
            self.ranges[value] = range;
            value
        })
    }

    /// The value itself, or the constant that it is known to be here.
    pub fn resolve(&mut self, value: Value) -> Value {
        match self.ranges[value].single() {
            Some(bits) if self.graph.constant(value).is_none() => self.constant(self.scalar(value), bits),
            _ => value,
        }
    }

    /// A pure operation on scalars.
    pub fn assign(&mut self, operator: Operator, ty: Scalar, operands: &[Value]) -> Value {
        let (mut few, mut many) = ([Range::up_to(0); 3], Vec::new());
        let known = few.get_mut(..operands.len()).unwrap_or_else(|| {
            many.resize(operands.len(), Range::up_to(0));
            &mut many
        });
        for (range, &operand) in known.iter_mut().zip(operands) {
            *range = self.ranges[operand];
            if range.min == range.max && self.graph.constant(operand).is_none() {
                let constants: Values = operands.iter().map(|&operand| self.resolve(operand)).collect();
                return self.assign(operator, ty, &constants);
            }
        }
        let mut range = ranges::of_operator(operator, ty, self.scalar(operands[0]), known);
        if operator == Operator::Add
            && let Some(max) = self.end_of_walk(operands[0], operands[1])
        {
            range = range.intersection(Range::up_to(max));
        }
        if let Some(bits) = range.single() {
            return self.constant(ty, bits);
        }
        let first_new = self.graph.values.next_key();
        let value = match simplify::simplify(self, operator, ty, operands) {
            Some(value) => value,
            None => self.shared_assign(operator, ty, operands),
        };
        // A new value can only be used where the facts known here hold, so it keeps the range for good. An older
        // value has uses elsewhere, so its range is narrowed only for this region.
        let range = self.ranges[value].intersection(range);
        if value >= first_new {
            self.ranges[value] = range
        } else {
            self.narrow(value, range)
        }
        value
    }

    /// An operation whose result has the type of its first operand.
    pub fn op(&mut self, operator: Operator, operands: &[Value]) -> Value {
        self.assign(operator, self.scalar(operands[0]), operands)
    }

    /// `a op bits`, where the constant gets the type that the operator requires.
    pub fn op_constant(&mut self, operator: Operator, a: Value, bits: u64) -> Value {
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr);
        let b = self.constant(if is_shift { Scalar::U32 } else { self.scalar(a) }, bits);
        self.op(operator, &[a, b])
    }

    pub fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        self.assign(Operator::Compare(comparison), Scalar::Bool, &[a, b])
    }

    pub fn compare_constant(&mut self, comparison: Comparison, a: Value, bits: u64) -> Value {
        let b = self.constant(self.scalar(a), bits);
        self.compare(comparison, a, b)
    }

    /// Whether any of the mask's bits is set.
    pub fn any_bit(&mut self, word: Value, mask: u64) -> Value {
        let masked = self.op_constant(Operator::And, word, mask);
        self.compare_constant(Comparison::Ne, masked, 0)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.assign(Operator::Select, self.scalar(yes), &[condition, yes, no])
    }

    pub fn cast(&mut self, value: Value, ty: Scalar) -> Value {
        self.assign(Operator::Cast, ty, &[value])
    }

    pub fn bitcast(&mut self, value: Value, ty: Scalar) -> Value {
        if self.scalar(value) == ty {
            self.resolve(value)
        } else {
            self.assign(Operator::Bitcast, ty, &[value])
        }
    }

    pub fn are_scalars(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| matches!(self.graph.values[value].ty, Type::Scalar(_)))
    }

    /// Builds any operation without regions, and returns its results.
    pub fn operation(&mut self, operation: Operation, operands: &[Value], results: &[Type]) -> Values {
        let mut operands = Values::from_slice(operands);
        for operand in &mut operands {
            *operand = self.resolve(*operand);
        }
        let on_scalars =
            |b: &Self| results.iter().all(|ty| matches!(ty, Type::Scalar(_))) && b.are_scalars(&operands);
        let first = operands.first().and_then(|&operand| self.graph.constant(operand));
        match operation {
            Operation::Assign(operator) if on_scalars(self) => {
                Values::one(self.assign(operator, results[0].scalar(), &operands))
            }
            Operation::BufferDescriptor => self.shared(operation, &operands, Scalar::U32, results.len()),
            Operation::Assert(_) if first == Some(1) => Values::new(),
            Operation::Wave(WaveOp::First | WaveOp::Any | WaveOp::All | WaveOp::Butterfly(_))
                if first.is_some() =>
            {
                operands
            }
            Operation::Load(_)
                if self.graph.declarations.effect(&operation) == Effect::None && on_scalars(self) =>
            {
                self.shared(operation, &operands, results[0].scalar(), results.len())
            }
            _ => self.append(operation, &operands, results.iter().cloned()),
        }
    }

    /// Adds a node to the current region, with no simplification or value numbering.
    fn append(
        &mut self,
        operation: Operation,
        operands: &[Value],
        results: impl Iterator<Item = Type>,
    ) -> Values {
        let narrow_load = match operation.access().map(|access| access.addressing) {
            Some(Addressing::Bytes { unit, .. } | Addressing::BufferDescriptor { unit })
                if unit.is_unsigned() =>
            {
                Some(Range::up_to(unit.mask()))
            }
            _ => None,
        };
        let known = match operation {
            Operation::Wave(WaveOp::First) => Some(self.ranges[operands[0]]),
            _ => narrow_load,
        };
        let node = self.graph.add_node(operation, operands, self.origin);
        self.place([node]);
        let define = |ty: Type| {
            let range = known.unwrap_or(Range::up_to(ty.scalar().mask()));
            let is_scalar = matches!(ty, Type::Scalar(_));
            let value = self.graph.add_result(node, ty);
            self.ranges[value] = if is_scalar { range } else { Range::default() };
            value
        };
        results.map(define).collect()
    }
}
