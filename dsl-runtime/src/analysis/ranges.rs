//! Range analysis: for each integer and `bool`, bounds on its bits read as an unsigned number.
//!
//! Bounds checks, masks and the slow cases of division can be left out where a value is known to be small, and an
//! access can be wider where its address is known to be aligned. The method is interval analysis, together with a
//! count of known trailing zeros:
//!
//! ```text
//! %0 = local_id.x    0..=63               in a workgroup of 64
//! %1 = %0 << 2       0..=252, 2 zeros
//! %2 = %1 < 256      always true, so the bounds check goes
//! ```
//!
//! This file holds only the transfer functions, which take the ranges of the operands and give that of the result.
//! They assume a specialised graph. There is no iteration to a fixed point: `opt::builder` computes a range once,
//! when it makes the value, and a value that a loop carries gets the full range of its type.
//!
//! The builder also narrows ranges inside regions that a condition guards. A range therefore holds wherever its
//! value is *used*, but not always at a point to which a later pass may hoist it.

use crate::ir::*;
use crate::target::Target;
use cranelift_entity::SecondaryMap;

pub type Ranges = SecondaryMap<Value, Range>;

/// An inclusive interval of unsigned numbers, with a known alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: u64,
    pub max: u64,
    /// This many low bits are zero.
    pub zeros: u32,
}

impl Default for Range {
    fn default() -> Self {
        Range::up_to(u64::MAX)
    }
}

impl Range {
    pub fn new(min: u64, max: u64) -> Range {
        Range { min, max, zeros: 0 }
    }

    pub fn up_to(max: u64) -> Range {
        Range::new(0, max)
    }

    pub fn exactly(bits: u64) -> Range {
        Range { min: bits, max: bits, zeros: bits.trailing_zeros() }
    }

    /// The only number in the range, if there is just one.
    pub fn single(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    /// The range with that many low bits known to be zero. The maximum is rounded down to match.
    pub fn with_zeros(self, zeros: u32) -> Range {
        let max = self.max & u64::MAX.checked_shl(zeros).unwrap_or(0);
        Range { min: self.min, max: max.max(self.min), zeros: zeros.min(64) }
    }

    pub fn union(self, other: Range) -> Range {
        Range {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            zeros: self.zeros.min(other.zeros),
        }
    }

    /// The numbers in both ranges. Disjoint ranges arise only in code that never runs, where any answer is sound.
    pub fn intersection(self, other: Range) -> Range {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        if min > max { self } else { Range { min, max, zeros: self.zeros.max(other.zeros) } }
    }

    /// The bits that may be set.
    pub fn possible_bits(self) -> u64 {
        let below_top = u64::MAX.checked_shr(self.max.leading_zeros()).unwrap_or(0);
        below_top & u64::MAX.checked_shl(self.zeros).unwrap_or(0)
    }

    /// Whether the value, read as `ty`, is never negative.
    pub fn is_natural(self, ty: Scalar) -> bool {
        !ty.is_signed() || self.max < ty.sign_bit()
    }

    /// The result of `self op other` on integers of type `ty`, if the ranges decide it.
    pub fn compare(self, op: Comparison, other: Range, ty: Scalar) -> Option<bool> {
        let ordered = self.is_natural(ty) && other.is_natural(ty);
        match op {
            Comparison::Eq => (self.max < other.min || other.max < self.min).then_some(false),
            Comparison::Lt if ordered && self.max < other.min => Some(true),
            Comparison::Lt => (ordered && self.min >= other.max).then_some(false),
            Comparison::Gt => other.compare(Comparison::Lt, self, ty),
            _ => self.compare(op.negated(), other, ty).map(|known| !known),
        }
    }

    /// `self`, narrowed by the knowledge that `self op other` holds.
    pub fn given(self, op: Comparison, other: Range, ty: Scalar) -> Range {
        if op == Comparison::Eq {
            return self.intersection(other);
        }
        if !other.is_natural(ty) {
            return self;
        }
        let greatest = *ty.range().end() as u64;
        self.intersection(match op {
            Comparison::Lt if self.is_natural(ty) => Range::up_to(other.max.saturating_sub(1)),
            Comparison::Le if self.is_natural(ty) => Range::up_to(other.max),
            Comparison::Gt => Range::new(other.min.saturating_add(1), greatest),
            Comparison::Ge => Range::new(other.min, greatest),
            Comparison::Ne if other.max == 0 => Range::new(1, ty.mask()),
            _ => self,
        })
    }

    /// The numbers from `min` to `max`, wrapped to `ty`.
    fn wrapped(min: i128, max: i128, ty: Scalar) -> Range {
        if min >> ty.bits() == max >> ty.bits() {
            Range::new(min as u64 & ty.mask(), max as u64 & ty.mask())
        } else {
            Range::up_to(ty.mask())
        }
    }

    fn product(self, other: Range, ty: Scalar) -> Range {
        let fits = self.max.checked_mul(other.max).filter(|&max| max <= ty.mask());
        let range = fits.map_or(Range::up_to(ty.mask()), |max| Range::new(self.min * other.min, max));
        range.with_zeros(self.zeros + other.zeros)
    }
}

/// The range of an operator's result, of type `ty`. `from` is the type of its first operand.
pub fn of_operator(operator: Operator, ty: Scalar, from: Scalar, operands: &[Range]) -> Range {
    use Operator::*;
    let any = Range::up_to(ty.mask());
    if let Encode(code) | EncodeStochastic(code) = operator {
        let count = operands.len() / if operator == Encode(code) { 1 } else { 2 };
        return Range::up_to((1 << (count as u32 * code.bits())) - 1);
    } else if ty.is_float() || ty.is_code() || from.is_float() || from.is_code() {
        return any;
    }
    let natural = !from.is_signed() || operands.iter().take(2).all(|range| range.is_natural(from));
    let wide = i128::from;
    let count = |count: Range| count.single().map(|count| count as u32 % ty.bits());
    match (operator, operands) {
        (Add, &[a, b]) => Range::wrapped(wide(a.min) + wide(b.min), wide(a.max) + wide(b.max), ty)
            .with_zeros(a.zeros.min(b.zeros)),
        (Sub, &[a, b]) => Range::wrapped(wide(a.min) - wide(b.max), wide(a.max) - wide(b.min), ty)
            .with_zeros(a.zeros.min(b.zeros)),
        (Mul, &[a, b]) => a.product(b, ty),
        (MulHigh, &[a, b]) if natural => Range::up_to((a.max * b.max) >> 32),
        (Shl, &[a, b]) => count(b).map_or(any.with_zeros(a.zeros), |n| a.product(Range::exactly(1 << n), ty)),
        (Shr, &[a, b]) if a.is_natural(ty) => count(b).map_or(Range::up_to(a.max), |n| {
            Range::new(a.min >> n, a.max >> n).with_zeros(a.zeros.saturating_sub(n))
        }),
        (Div, &[a, b]) if natural && b.min > 0 => Range::new(a.min / b.max, a.max / b.min),
        (Rem, &[a, b]) if natural && b.min > 0 => Range::up_to(a.max.min(b.max - 1)),
        (And, &[a, b]) => Range::up_to(a.max.min(b.max).min(a.possible_bits() & b.possible_bits()))
            .with_zeros(a.zeros.max(b.zeros)),
        (Or | Xor, &[a, b]) => {
            let max = (a.possible_bits() | b.possible_bits()).min(a.max.saturating_add(b.max));
            Range::new(if operator == Or { a.min.max(b.min) } else { 0 }, max)
                .with_zeros(a.zeros.min(b.zeros))
        }
        (Min, &[a, b]) if natural => Range { max: a.max.min(b.max), ..a.union(b) },
        (Max, &[a, b]) if natural => Range { min: a.min.max(b.min), ..a.union(b) },
        (Max, &[a, b]) if a.is_natural(ty) || b.is_natural(ty) => Range::up_to(ty.sign_bit() - 1),
        (Min | Max, &[a, b]) | (Select, &[_, a, b]) => a.union(b),
        (SaturatingSub, &[a, b]) if !ty.is_signed() => {
            Range::new(a.min.saturating_sub(b.max), a.max.saturating_sub(b.min))
                .with_zeros(a.zeros.min(b.zeros))
        }
        (Permute, &[_, _, picks]) if let Some(picks) = picks.single() => {
            let possible = u32::from_le_bytes(
                (picks as u32).to_le_bytes().map(|pick| if pick == 12 { 0 } else { 0xff }),
            );
            Range::up_to(possible.into()).with_zeros(possible.trailing_zeros())
        }
        (CountOnes | LeadingZeros | TrailingZeros, _) => Range::up_to(from.bits().into()),
        (Cast | Bitcast | Low, &[a]) if a.max <= ty.mask() && (natural || ty.bits() <= from.bits()) => a,
        (Cast | Low, &[a]) => any.with_zeros(a.zeros),
        (High, &[a]) => Range::new(a.min >> 32, a.max >> 32),
        (Join, &[low, high]) => {
            Range::new(high.min << 32 | low.min, high.max << 32 | low.max).with_zeros(low.zeros.min(32))
        }
        _ => any,
    }
}

/// The range of an input of type `ty`, given the user's `#[aligned]` and `#[multiple_of]` promises.
pub fn of_input(input: Input, ty: Scalar, declarations: &Declarations) -> Range {
    let zeros = |promise: &Option<Setting>| promise.as_ref().map_or(0, |n| n.value.known().trailing_zeros());
    let size = |axis: Axis| u64::from(declarations.workgroup_size()[axis as usize]);
    match input {
        Input::LocalId(axis) => Range::up_to(size(axis) - 1),
        // A dispatch gives its size along each axis as a `u32` count of work-items.
        Input::GroupCount(axis) => Range::new(1, ty.mask() / size(axis)),
        Input::GroupId(axis) => Range::up_to(ty.mask() / size(axis)),
        Input::GlobalId(axis) => Range::up_to(ty.mask() / size(axis) * size(axis) - 1),
        // A wave has 32 or 64 lanes.
        Input::LaneId => Range::up_to(63),
        Input::WaveId => Range::up_to((Axis::ALL.map(size).iter().product::<u64>() - 1) / 32),
        // The kernel's prologue traps on a longer slice.
        Input::Length(slice) => Range::up_to(max_slice_length(declarations.element(slice).bytes()).into()),
        // No launch succeeds with more LDS than its target has.
        Input::DynamicLdsBytes | Input::DynamicLdsLength => {
            Range::up_to(Target::ALL.iter().map(|target| target.caps().lds_bytes.into()).fold(0, u64::max))
        }
        Input::Extent(matrix, Dim::Column) => {
            Range::up_to(ty.mask()).with_zeros(zeros(&declarations.arguments[matrix].multiple_of))
        }
        Input::TensorSize(tensor, dim) if matches!(declarations.arguments[tensor].kind, ArgumentKind::Tensor { rank, .. } if dim + 1 == rank) => {
            Range::up_to(ty.mask()).with_zeros(zeros(&declarations.arguments[tensor].multiple_of))
        }
        Input::Address(slice) if matches!(declarations.arguments[slice].kind, ArgumentKind::Slice { .. }) => {
            Range::up_to(ty.mask()).with_zeros(zeros(&declarations.arguments[slice].aligned))
        }
        Input::Address(matrix) | Input::Stride(matrix) | Input::TensorStride(matrix, _) => {
            let element = declarations.matrix_element(matrix);
            let bytes = zeros(&declarations.arguments[matrix].aligned).max(element.bytes().ilog2());
            let elements = bytes + 3 - element.bits().trailing_zeros();
            Range::up_to(ty.mask()).with_zeros(if matches!(input, Input::Address(_)) {
                bytes
            } else {
                elements
            })
        }
        Input::Argument(argument) => {
            let argument = &declarations.arguments[argument];
            let is_itself = matches!(&argument.kind, ArgumentKind::Value(own) if own.scalar() == ty);
            let zeros = zeros(&argument.multiple_of).max(zeros(&argument.aligned));
            Range::up_to(ty.mask()).with_zeros(if is_itself { zeros } else { 0 })
        }
        _ => Range::up_to(ty.mask()),
    }
}

/// The range of a `for` loop's counter inside its body.
pub fn of_counter([start, end, step]: [Range; 3], inclusive: bool, ty: Scalar) -> Range {
    let range = match (start.is_natural(ty), end.is_natural(ty)) {
        (true, true) => Range::new(start.min, end.max.saturating_sub(u64::from(!inclusive)).max(start.min)),
        (true, false) => Range::new(start.min, ty.sign_bit() - 1),
        (false, _) => Range::up_to(ty.mask()),
    };
    range.with_zeros(start.zeros.min(step.zeros))
}
