//! The ways in which the elements of one or two tiles make a tile of another size, and the sizes that each allows.

use super::Dim;
use serde::{Deserialize, Serialize};

/// The operands and the result have one element type and one spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rearrangement {
    /// The same elements in row-major order.
    Reshape,
    /// Each element several times along each side: `a a b b`.
    RepeatEach,
    /// The whole tile several times along each side: `a b a b`.
    Repeat,
    /// Two operands, which are the two parts of the result along that dimension.
    Join(Dim, Parts),
    /// One of the operand's two equal parts along that dimension.
    Split(Dim, Parts, Half),
}

/// How two parts lie in their whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Parts {
    /// The second follows the first.
    Adjacent,
    /// The first has the even rows or columns, and the second the odd ones.
    Alternating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Half {
    First,
    Second,
}

impl Half {
    pub const BOTH: [Half; 2] = [Half::First, Half::Second];
}

impl Rearrangement {
    /// The method of tiles that it is.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Reshape => "reshape",
            Self::RepeatEach => "repeat_each",
            Self::Repeat => "repeat",
            Self::Join(dim, parts) => [["join_rows", "join_cols"], ["interleave_rows", "interleave_cols"]]
                [parts as usize][dim as usize],
            Self::Split(dim, parts, _) => {
                [["split_rows", "split_cols"], ["deinterleave_rows", "deinterleave_cols"]][parts as usize]
                    [dim as usize]
            }
        }
    }

    pub const fn operands(self) -> usize {
        if matches!(self, Self::Join(..)) { 2 } else { 1 }
    }

    /// Whether the result holds each element of the operand several times.
    pub fn repeats(self) -> bool {
        matches!(self, Self::RepeatEach | Self::Repeat)
    }

    /// Fails, with the message for the user, unless the first and the last operand can make a result of that size. No
    /// side is zero.
    pub fn check(self, [first, last]: [[u32; 2]; 2], result: [u32; 2]) -> Result<(), String> {
        let (name, count) = (self.name(), |size: [u32; 2]| u64::from(size[0]) * u64::from(size[1]));
        let complaint = |dim: Dim| {
            let ([from, other, to], sides) =
                ([first, last, result].map(|size| size[dim as usize]), dim.plural());
            let expected = match self {
                Self::Reshape => to,
                Self::RepeatEach | Self::Repeat if to.is_multiple_of(from) => to,
                Self::RepeatEach | Self::Repeat => {
                    return Some(format!(
                        "{from} {sides} cannot be repeated to make {to}, which is no multiple of that"
                    ));
                }
                Self::Join(along, Parts::Adjacent) if along == dim => from.saturating_add(other),
                Self::Join(..) if from != other => {
                    return Some(format!(
                        "`{name}` needs as many {sides} in both tiles, but they have {from} and {other}"
                    ));
                }
                Self::Join(along, _) if along == dim => from.saturating_mul(2),
                Self::Split(along, ..) if along == dim && from % 2 == 1 => {
                    return Some(format!(
                        "`{name}` needs an even number of {sides}, but the tile has {from}"
                    ));
                }
                Self::Split(along, ..) if along == dim => from / 2,
                Self::Join(..) | Self::Split(..) => from,
            };
            (to != expected).then(|| format!("`{name}` gives {expected} {sides} here, but {to} are expected"))
        };
        if self == Self::Reshape && count(first) != count(result) {
            let ([rows, columns], [new_rows, new_columns]) = (first, result);
            return Err(format!(
                "`reshape` keeps the number of elements, but {rows} x {columns} has {} and {new_rows} x {new_columns} has {}",
                count(first),
                count(result)
            ));
        }
        Dim::BOTH.into_iter().find_map(complaint).map_or(Ok(()), Err)
    }
}
