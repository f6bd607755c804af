//! Surface operations: the part of the language that has no [`Operator`](super::Operator), or needs types to choose
//! one.
//!
//! Only the macro makes these operations, and `typeck` replaces them. The exception is a [`Surface::SameType`],
//! [`Surface::SameSize`] or [`Surface::Fits`] on lengths that depend on parameters, which stays until the check
//! after specialisation.

use super::Variable;
use serde::{Deserialize, Serialize};

/// Unless it says otherwise, each is the Rust method of its name, with the receiver as its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Surface {
    /// A type constraint, with no result. The first operand must have the type of the second, which is a dummy
    /// constant.
    SameType,
    /// As `SameType`, but the first operand may also be a tile whose elements have the type of the second.
    SameElement,
    /// A constraint on two dummy tiles, with no result. The first tile's sides must not exceed the second's.
    Fits,
    /// A constraint, with no result. The operand must be an R x 1 tile of `u32`: the rows of a gather or a scatter.
    Rows,
    /// A constraint that two sizes are equal, with no result. The sizes are the row counts of two dummy tiles.
    SameSize,
    /// A tuple or a struct of the result's type, from its fields in order.
    Record,
    /// The field with that number.
    Field(u32),
    /// Operands: a record, and a new value for that field.
    WithField(u32),
    /// The value of the result's type in which every number is zero.
    Zero,
    /// These two last only until the front end has put the graph in SSA form.
    Read(Variable),
    Write(Variable),
    /// An integer of any type as a `u32` index. One that is negative or too large becomes `u32::MAX`, which is out
    /// of every range.
    Index,
    /// As `Index`, but one that does not fit traps.
    Count,
    /// An integer of any type as the `u32` row or column at which a tile or a view starts, where a negative one wraps. One of
    /// 64 bits is read as signed, and becomes [`FAR_ORIGIN`](super::FAR_ORIGIN) unless an `i32` or a `u32` holds it.
    Origin,
    /// A `u32` or a `usize` as whichever of the two the result is. In a constant, it must fit.
    Size,
    /// A scalar in every element of the result's type.
    Splat,
    /// Broadcasts a tile to the sides of the result's type.
    Broadcast,
    /// A tile's `cast`. Until it is checked, the result's type is that of an element.
    Cast,
    /// A mask's `select`.
    Select,
    /// Unary `-`, which unsigned integers lack.
    Negate,
    /// `T::from` and `into`, to the result's type.
    From,
    /// `to_f32` and `to_f64`, to the result's type.
    Widen,
    ToBits,
    /// An integer as the unsigned one of its width.
    Unsigned,
    Clamp,
    Signum,
    /// An integer less 1, for the end of a reversed range.
    Before,
    /// Operands: a distance, read as unsigned, and a `u32` step. The distance rounded down to a multiple of the
    /// step.
    WholeSteps,

    Recip,
    Log,
    Fract,
    IsSignPositive,
    /// The exponent is written in the source.
    Powi(u8),

    Pow(u8),
    WrappingPow(u8),
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    WrappingNeg,
    WrappingAbs,
    WrappingShl,
    WrappingShr,
    DivEuclid,
    RemEuclid,
    CountZeros,
    LeadingOnes,
    TrailingOnes,
    Ilog2,
    UnsignedAbs,
    IsPositive,
    IsNegative,
    IsPowerOfTwo,
    NextPowerOfTwo,
    IsMultipleOf,
    NextMultipleOf,
}
