//! What a node does: one closed sum type, with each operation's operands, regions and results.

use super::inline_asm::{InlineAsm, Instruction};
use super::{
    Argument, CachePolicy, Entry, Format, Lds, LdsDma, Mma, Priority, Scalar, Scope, Setting, Surface, Text,
    TileOp,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// The root. It has one region, which yields nothing.
    Kernel,
    /// A pure function of the operands, with one result.
    Assign(Operator),
    /// One region, run once. The results are the values that it yields, or those of a break out of it.
    Block,
    /// One region, run once at that wave priority. It yields the results, and is never the target of a break.
    Priority(Priority),
    /// Operands: a `bool`. Two regions, for true and false; the one that runs yields the results. It is never the
    /// target of a break. The text is the condition's source.
    Conditional(Option<Text>),
    /// Rust's `for` over `(start..end).step_by(step)`, which never wraps. Operands: start and end (one integer
    /// type), step (`u32`; 0 traps), then the carried values. One region, whose parameters are the counter and
    /// the carried values, and which yields the next carried values. The results are the last of those.
    ForLoop {
        name: Option<Text>,
        inclusive: bool,
    },
    /// Operands: the carried values. One region, whose parameters are those values, and which yields a `bool`
    /// and then their next values. It repeats while the `bool` is true; the results are the last values.
    DoWhile {
        name: Option<Text>,
    },
    /// Unrolls the loop that is the next node by that factor. With no factor, that loop must be a `for` with
    /// constant bounds, and is unrolled fully.
    Unroll(Option<Setting>),
    /// Unrolls the `for` loop that is the next node fully, if it is short and its counter indexes an array.
    UnrollOverArrays,
    /// Software-pipelines the `for` loop that is the next node, with that many copies of each LDS tile.
    Pipeline(Setting),
    /// Operands: an integer, which must be a constant once loops are unrolled; the text is its name. One region,
    /// run once. It yields the results, and is never the target of a break.
    SetCoordinate(Text),
    /// `drop(x)`: marks the last use of the LDS array or, if there is none, of its operand.
    Deallocate(Option<Lds>),
    /// The scheduler moves no instruction across it. The instructions that follow, up to the next one or a branch,
    /// are interleaved as the pattern says: that many of each class, repeatedly.
    ScheduleBarrier(Box<[(Issue, Setting)]>),
    /// Operands: a `bool`. Traps if it is false in any active lane.
    Assert(Text),
    /// Each active lane says a message to the host. Operands: the values that the format shows.
    Print(Box<Format>),
    Barrier,
    /// `wait_all()`: every earlier memory operation of the wave completes.
    WaitZero,
    /// `sleep(n)`: about 64 n clocks, n being at most 127.
    Sleep(Setting),
    Fence(Ordering, Scope),
    /// No operands. The result is an argument that is a struct, a tuple, an array or an enum; once records are
    /// flattened, the results are its leaves.
    ReadArgument(Argument),
    /// Operands: the address. One result, which may be an array; zero if out of range.
    Load(Box<Access>),
    /// Operands: the address, then the value. Dropped if out of range.
    Store(Box<Access>),
    /// Operands: the address of a scalar, then [`AtomicOp::data_operands`] values. The result is the old value
    /// (zero if out of range); [`AtomicOp::Store`] has none. Any 32- or 64-bit integer; a float too, but for
    /// `CompareExchange` and the bitwise operations. If the address's unit is a 16-bit float and the datum a `u32`, it
    /// works on both floats of an aligned word.
    Atomic(Box<Access>, Atomic),
    /// A function of the operands in all of the wave's active lanes, with one result.
    Wave(WaveOp),
    /// Operands: a `u32` seed. The result is a [`Type::Prng`](super::Type::Prng), which with `per_item` is
    /// different in each work-item.
    SeedPrng {
        per_item: bool,
    },
    Tile(Box<TileOp>),
    /// Inline assembly (`instruction!`). Scalarisation turns it into an [`Operation::Instruction`].
    InlineAsm(Box<InlineAsm>),
    /// Type checking removes these, so no later pass sees one.
    Surface(Surface),

    // Only passes make these.
    Mma(Mma),
    /// Two independent `f32` `Add`s, `Mul`s or `MulAdd`s in one instruction. Each operand, and the result, is two
    /// values: one for each.
    Packed(Operator),
    LdsDma(Box<LdsDma>),
    /// Waits until all of this wave's LDS DMAs into the array have arrived.
    AwaitCopies(Lds),
    /// Operands: any scalars. Each active lane appends a record of them for the host.
    Append(Entry),
    /// A barrier that orders LDS accesses alone. Everything else may cross it.
    LdsBarrier,
    /// Pure. Operands: a `u64` address. The results are the four words of the descriptor of a buffer of
    /// [`BUFFER_BYTES`](super::BUFFER_BYTES) there.
    BufferDescriptor,
    /// Operands and results: two `u32`s. The first, in the lanes whose number has this bit set, is swapped with the
    /// second in the lanes that differ in that bit alone. All lanes are active, and the target has the instruction.
    SwapLanes(u8),

    /// `barrier_then_lds_wait()`: a barrier whose wait for the wave's LDS accesses comes after it. So it orders those
    /// only with what other waves do after the next barrier. The user writes it.
    BarrierThenLdsWait,

    /// An [`Operation::InlineAsm`] that has been resolved for the target.
    #[serde(skip)]
    Instruction(Box<Instruction>),
}

/// A class of instructions in `#[interleave]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Issue {
    Mma,
    Valu,
    Salu,
    LdsLoad,
    LdsStore,
    /// Includes LDS DMA.
    GlobalLoad,
    GlobalStore,
}

/// The memory that an operation touches, and how.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub memory: Memory,
    /// Always the default for LDS and for atomics.
    pub cache: CachePolicy,
    pub addressing: Addressing,
    /// `store_uniform`: only the wave's first active lane takes part.
    pub once_per_wave: bool,
    /// The way to what is accessed, if the memory holds records. The address then has an index for each
    /// [`Step::Index`], and the data are the [leaves](super::Type::leaves) of what is there.
    pub path: Option<Box<[Step]>>,
    /// Whether the address may be less aligned than its type.
    pub is_unaligned: bool,
}

/// One step from a value in memory to a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    Index,
    Field(u32),
}

impl Access {
    /// An access by every lane, with the default cache policy and no bounds checks.
    pub fn unchecked(memory: Memory) -> Access {
        Access {
            memory,
            cache: CachePolicy::default(),
            addressing: Addressing::Unchecked,
            once_per_wave: false,
            path: None,
            is_unaligned: false,
        }
    }

    /// How many of the node's operands are the address, before scalarisation. `data` is how many follow it where
    /// the memory holds no records.
    pub fn address_length(&self, operands: usize, data: usize) -> usize {
        let Some(path) = &self.path else { return operands.saturating_sub(data) };
        usize::from(self.memory == Memory::Pointer) + path.iter().filter(|&&step| step == Step::Index).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Memory {
    Slice(Argument),
    Matrix(Argument),
    /// The memory of all read-only matrices that are made from pointers.
    Frozen,
    Lds(Lds),
    Pointer,
}

/// What the leading operands of an access mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    /// The pointer, for [`Memory::Pointer`]; then `u32` indexes, outermost first: `x[i][j]`. Each is checked
    /// against its own dimension.
    Checked,
    /// As `Checked`, but with the user's promise that every index is in range.
    Unchecked,
    /// After scalarisation: one byte offset (for a pointer, the address), at which memory is aligned to `align`
    /// bytes. Only a slice's offset may be out of range. A load or store moves `u32`s, as separate results or
    /// operands: up to four if `unit` is `u32`, and otherwise one, which a load extends from that narrow integer.
    Bytes { align: u8, unit: Scalar },
    /// For a matrix: each lane's byte offset, the four words of an [`Operation::BufferDescriptor`], and the wave's byte
    /// offset. The data are as for `Bytes`.
    BufferDescriptor { unit: Scalar },
    /// For a load from LDS: one byte offset, for the target's transposing load of elements of that many bits.
    Transposed { bits: u8 },
    /// For the compare-and-swap loop on a 16-bit element: the aligned `u32` that holds it, as a byte offset in LDS and
    /// otherwise as an address. The other half is not the kernel's to change, and may be outside every buffer.
    EnclosingWord,
}

impl Addressing {
    /// The type of each value that is moved. `None` before scalarisation.
    pub fn unit(self) -> Option<Scalar> {
        match self {
            Self::Bytes { unit, .. } | Self::BufferDescriptor { unit } => Some(unit),
            Self::Transposed { .. } | Self::EnclosingWord => Some(Scalar::U32),
            Self::Checked | Self::Unchecked => None,
        }
    }
}

/// As in `std::sync::atomic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Ordering {
    /// No ordering.
    Relaxed,
    /// Later accesses stay after it.
    Acquire,
    /// Earlier accesses stay before it.
    Release,
    /// Both.
    AcqRel,
    /// Both, and one order of all such operations.
    SeqCst,
}

#[doc(hidden)]
impl Ordering {
    pub fn acquires(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Release)
    }

    pub fn releases(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Acquire)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Atomic {
    pub op: AtomicOp,
    pub ordering: Ordering,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    Load,
    Store,
    Swap,
    /// The data are the expected value, then the new one.
    CompareExchange,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl AtomicOp {
    pub fn data_operands(self) -> usize {
        match self {
            Self::Load => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WaveOp {
    /// Of any number type. Floats are added in an unspecified order (16-bit ones in `f32`).
    Reduce(Reduction),
    /// The sum over the active lanes up to and including this one.
    Scan,
    /// `bool` to `u64`.
    Ballot,
    Any,
    All,
    /// Operands: any scalar, and a `u32` lane, taken modulo the wave size. An inactive lane gives zero.
    Shuffle,
    /// `uniform(v)`: any scalar, from the first active lane.
    First,
    /// No operands: true in the first active lane alone. Only passes make it.
    Elect,
    /// A 32-bit scalar, from the lane whose number differs in this bit alone. All lanes are active. Only passes
    /// make it.
    Butterfly(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reduction {
    Sum,
    Min,
    Max,
}

/// A pure operation. Unless it says otherwise, its operands and its result have one scalar type, and it means what
/// the Rust operator or method of its name means in release mode. On `f16` and `bf16` it is computed in `f32`
/// and rounded, as the `half` crate does; but `MulAdd` on `f16` rounds once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    // Numbers. Integer division by zero, and `MIN / -1`, give an unspecified value.
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    /// Wraps on integers of either sign.
    Neg,
    /// Signed integers and floats.
    Abs,
    /// Any scalar type to `bool`.
    Compare(Comparison),

    // Integers and `bool`.
    Not,
    And,
    Or,
    Xor,

    // Integers.
    /// The count has any integer type.
    Shl,
    Shr,
    /// The count is `u32`.
    RotateLeft,
    RotateRight,
    SaturatingAdd,
    SaturatingSub,
    /// Unsigned only.
    DivCeil,
    /// The result is unsigned.
    AbsDiff,
    /// The three counts are `u32`.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    SwapBytes,

    // Floats.
    MulAdd,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    CopySign,
    /// The four tests give `bool`.
    IsNan,
    IsInfinite,
    IsFinite,
    IsSignNegative,
    /// From here on, within a documented error of the true value.
    Exp,
    Exp2,
    Ln,
    Log2,
    ExpM1,
    Powf,
    Log10,
    Ln1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Erf,
    Hypot,

    // The bare hardware forms, on floats. From `FastExp` on, not on `f64`.
    /// As `Min` and `Max`, but a signalling NaN may give NaN.
    FastMin,
    FastMax,
    FastDiv,
    FastRecip,
    FastSqrt,
    FastRsqrt,
    FastExp,
    FastExp2,
    FastLn,
    FastLog2,
    FastSin,
    FastCos,
    FastTanh,

    /// Operands: a `bool`, the value if true, the value if false. Any type.
    Select,
    /// `as`, to the result's type: between any two number types, rounding once, from `bool` to an integer, and
    /// between pointers and integers.
    Cast,
    /// The same bits as another scalar type of that size: `to_bits`, `from_bits`.
    Bitcast,
    /// Operands: an `f32` and a random `u32`. Rounds to the result's type, a narrower float: the `u32`, read as a
    /// fraction of that type's last place, is added to the magnitude, which is then truncated.
    RoundStochastic,

    /// `Advance` gives a `Prng`'s next state, and `Draw` the random `u32` for its current state.
    Advance,
    Draw,

    /// Operands: two arrays of this many elements, each filling a word, and an accumulator. The result is the
    /// accumulator plus their dot product.
    Dot(u8),
    /// Operands: three `u32`s. Each byte of the third picks a byte: from the first (0 to 3), from the second (4 to 7),
    /// the sign of one of their four halves repeated (8 to 11), zero (12), or else all ones.
    Permute,
    /// The bits of a number or an array as the result's type, which has the same size. Elements are packed from bit
    /// 0 up. On a tile, `typeck` turns it into a `Bitcast` of each element.
    Reinterpret,
    /// `Unpack` converts the eight nibbles of a `u32` to an `[f16; 8]`. `Pack` rounds such an array to the nearest
    /// nibbles.
    Unpack(Nibble),
    Pack(Nibble),

    /// An array of the operands.
    Array,
    /// `[x; N]`, with the length in the result's type.
    Repeat,
    /// Operands: an array, and a `u32` index. Zero if out of range.
    Extract,
    /// Operands: an array, `u32` indexes (outermost first), and a value. The array with that element replaced,
    /// or unchanged if an index is out of range.
    Insert,
    /// An array's `len()`, as `u32`.
    Length,
    /// Operands: a pointer, and a count of elements of any integer type, extended by its own sign.
    Offset,

    // Only passes make these.
    /// The upper half of a 32-bit product.
    MulHigh,
    /// Operands: a float, and an `i32` power of two to scale it by.
    Ldexp,
    /// A 64-bit scalar from two `u32`s, the lower first.
    Join,
    /// The `u32` halves of a 64-bit scalar.
    Low,
    High,
    /// Operands: three `u32`s. The second's bits where the first has ones, and else the third's.
    BitSelect,
    /// Operands: two `u32`s and a count. The lower half of the pair (upper first) shifted right, modulo 32.
    FunnelShift,
    /// The leading or trailing zeros of a `u32`, or all ones if it is zero.
    FindHighBit,
    FindLowBit,
    /// The sine and cosine of an `f32` angle that is measured in whole turns.
    SinTurns,
    CosTurns,
    /// `AsHalf` reads the lower 16 bits of a `u32` as an `f16`. `HalfBits` is its inverse, and leaves the upper
    /// bits undefined.
    AsHalf,
    HalfBits,
    /// Operands: `f32`s that are in that small float's range or NaN, and whose codes fit one word. The codes, packed
    /// from bit 0 up. Which NaN a NaN becomes is up to the target, which has the instruction.
    Encode(Scalar),
    /// The `f32` that the 8-bit float in a `u32`'s low byte stands for. The target has the instruction.
    Decode(Scalar),
    /// Operands: an `f32` and a positive constant. The first, with its magnitude limited to the second; a NaN stays a
    /// NaN. The target has the instructions.
    Saturate,
    /// `Dot`, with each array of such elements packed into a `u32`.
    DotWords(Scalar),
    /// Operands and result: `u32`s, each a pair of that 16-bit float. The operation on the lower halves, and on the
    /// upper ones. The target has the instruction.
    Pairwise(PairOp, Scalar),
    /// Converts pair number `pair` of the small floats in a `u32`, to a `u32` of two 16-bit floats or a `u64` of two
    /// `f32`s. If there is a second operand, both are first multiplied by the `e8m0` in its bits 23 to 30.
    DecodePair {
        from: Scalar,
        to: Scalar,
        pair: u8,
    },
    /// Two `f32`s rounded to a pair of that 16-bit float. The target has the instruction.
    RoundPair(Scalar),
    /// Two `f32`s rounded towards zero, to a pair of `f16`s.
    TruncatePair,
    /// As `Encode`, but with a random `u32` after each `f32`, and also to a 16-bit float. It is `RoundStochastic`
    /// wherever the result is not subnormal.
    EncodeStochastic(Scalar),
}

impl Operator {
    /// Whether it takes only a few instructions.
    pub fn is_cheap(self) -> bool {
        use Operator::*;
        !matches!(self, Div | Rem | DivCeil | Sqrt | Extract | Insert)
            && !matches!(self, Exp | Exp2 | ExpM1 | Powf | Ln | Log2 | Log10 | Ln1p | Erf | Hypot)
            && !matches!(self, Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh)
    }
}

/// The operations that there are on pairs of 16-bit floats. Each is as the [`Operator`] of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PairOp {
    Add,
    Mul,
    MulAdd,
    FastMin,
    FastMax,
}

/// What four bits stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Nibble {
    Unsigned,
    Signed,
    /// `f4e2m1`.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        use Comparison::*;
        [Eq, Ne, Gt, Ge, Lt, Le][self as usize]
    }

    /// The opposite test, if no operand is NaN.
    pub fn negated(self) -> Self {
        use Comparison::*;
        [Ne, Eq, Ge, Gt, Le, Lt][self as usize]
    }

    pub fn symbol(self) -> &'static str {
        ["==", "!=", "<", "<=", ">", ">="][self as usize]
    }
}

impl Operation {
    pub fn is_loop(&self) -> bool {
        matches!(self, Self::ForLoop { .. } | Self::DoWhile { .. })
    }

    /// Whether it is one of the barriers that the user can write.
    pub fn is_user_barrier(&self) -> bool {
        matches!(self, Self::Barrier | Self::BarrierThenLdsWait)
    }

    /// Whether it is convergent: its result may depend on which lanes run it together.
    pub fn sees_lanes(&self) -> bool {
        matches!(self, Self::Wave(_) | Self::InlineAsm(_) | Self::Instruction(_))
    }

    pub fn tile(&self) -> Option<&TileOp> {
        match self {
            Self::Tile(operation) => Some(operation),
            _ => None,
        }
    }

    /// The array that it fills, if it is an LDS DMA.
    pub fn landing(&self) -> Option<Lds> {
        match self {
            Self::LdsDma(dma) => Some(dma.to),
            Self::InlineAsm(asm) => asm.landing,
            Self::Instruction(instruction) => instruction.landing,
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(access, _) => Some(access),
            Self::InlineAsm(asm) => asm.access.as_mut(),
            Self::Instruction(instruction) => instruction.access.as_mut(),
            _ => None,
        }
    }

    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(access, _) => Some(access),
            Self::InlineAsm(asm) => asm.access.as_ref(),
            Self::Instruction(instruction) => instruction.access.as_ref(),
            _ => None,
        }
    }
}
