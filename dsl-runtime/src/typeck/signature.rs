//! The type signature of each scalar operation, as a table for inference. It restates the rules that the comments
//! in `ir/operation.rs` give in words.

use crate::ir::{
    AtomicOp, Counting, Holding, Operation, Operator, Reduction, Scalar, Surface, TileOp, TypeClass,
    VectorFile, WaveOp,
};

/// A set of scalar types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Scalar,
    Ordered,
    Number,
    SignedNumber,
    Logical,
    Integer,
    Signed,
    Unsigned,
    Float,
    AnyFloat,
    NarrowFloat,
    Half,
    Bool,
    Word,
    AtomicInteger,
    AtomicNumber,
}

impl Domain {
    pub fn contains(self, scalar: Scalar) -> bool {
        match self {
            Self::Scalar => true,
            Self::Ordered => !scalar.is_code(),
            Self::Number => scalar.is_integer() || scalar.is_float(),
            Self::SignedNumber => scalar.is_signed() || scalar.is_float(),
            Self::Logical => scalar.is_integer() || scalar == Scalar::Bool,
            Self::Integer => scalar.is_integer(),
            Self::Signed => scalar.is_signed(),
            Self::Unsigned => scalar.is_unsigned(),
            Self::Float => scalar.is_float(),
            Self::AnyFloat => scalar.is_float() || scalar.is_small_float(),
            Self::NarrowFloat => scalar.is_float() && scalar.bits() < 64,
            Self::Half => Self::AnyFloat.contains(scalar) && scalar.bits() <= 16,
            Self::Bool => scalar == Scalar::Bool,
            Self::Word => scalar == Scalar::U32,
            Self::AtomicInteger => scalar.is_integer() && scalar.bits() >= 32,
            Self::AtomicNumber => Self::AtomicInteger.contains(scalar) || scalar.is_float(),
        }
    }

    /// Whether a type of the class could be in the domain.
    pub fn meets(self, class: TypeClass) -> bool {
        let mut members = Scalar::ALL.into_iter().filter(|&scalar| self.contains(scalar));
        match class {
            TypeClass::Integer => members.any(Scalar::is_integer),
            TypeClass::Size(_) => self.contains(Scalar::U32),
            TypeClass::Float => members.any(Scalar::is_float),
            TypeClass::Any | TypeClass::Origin | TypeClass::Error => true,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Scalar | Self::Ordered => "a number or a `bool`",
            Self::Number => "a number",
            Self::SignedNumber => "a signed integer or a float",
            Self::Logical => "an integer or a `bool`",
            Self::Integer => "an integer",
            Self::Signed => "a signed integer",
            Self::Unsigned => "an unsigned integer",
            Self::Float | Self::AnyFloat => "a float",
            Self::NarrowFloat => "`f16`, `bf16` or `f32`",
            Self::Half => "a float of 16 bits or fewer",
            Self::Bool => "a `bool`",
            Self::Word => "a `u32`",
            Self::AtomicInteger => "a 32- or 64-bit integer",
            Self::AtomicNumber => "a 32- or 64-bit integer, or a float of at least 16 bits",
        }
    }
}

/// A type, in terms of the first operand's.
#[derive(Clone, Copy)]
pub enum Relation {
    Same,
    Is(Scalar),
    AnyInteger,
    /// The unsigned integer of the same size.
    Unsigned,
    /// The type that the graph already gives the result, as for a cast.
    Given,
}

#[derive(Clone, Copy)]
pub struct Signature {
    /// The operation's name as the user writes it, for messages.
    pub name: &'static str,
    pub first: Domain,
    /// Every operand but the first.
    pub rest: Relation,
    pub result: Relation,
}

const BOOL: Relation = Relation::Is(Scalar::Bool);
const U32: Relation = Relation::Is(Scalar::U32);

impl Signature {
    fn of(name: &'static str, first: Domain) -> Self {
        Signature { name, first, rest: Relation::Same, result: Relation::Same }
    }

    fn with(self, rest: Relation) -> Self {
        Signature { rest, ..self }
    }

    fn giving(self, result: Relation) -> Self {
        Signature { result, ..self }
    }
}

/// `None` for the operators on arrays and pointers, for `Select`, and for those that only passes make.
pub fn of_operator(operator: Operator) -> Option<Signature> {
    use {Domain::*, Operator::*};
    let of = Signature::of;
    Some(match operator {
        Add => of("+", Number),
        Sub => of("-", Number),
        Mul => of("*", Number),
        Div => of("/", Number),
        Min => of("min", Number),
        Max => of("max", Number),
        Neg => of("-", Number),
        Abs => of("abs", SignedNumber),
        Compare(comparison) => of(comparison.symbol(), Ordered).giving(BOOL),
        Not => of("!", Logical),
        And => of("&", Logical),
        Or => of("|", Logical),
        Xor => of("^", Logical),
        Rem => of("%", Number),
        Shl => of("<<", Integer).with(Relation::AnyInteger),
        Shr => of(">>", Integer).with(Relation::AnyInteger),
        RotateLeft => of("rotate_left", Integer).with(U32),
        RotateRight => of("rotate_right", Integer).with(U32),
        SaturatingAdd => of("saturating_add", Integer),
        SaturatingSub => of("saturating_sub", Integer),
        DivCeil => of("div_ceil", Unsigned),
        AbsDiff => of("abs_diff", Integer).giving(Relation::Unsigned),
        CountOnes => of("count_ones", Integer).giving(U32),
        LeadingZeros => of("leading_zeros", Integer).giving(U32),
        TrailingZeros => of("trailing_zeros", Integer).giving(U32),
        ReverseBits => of("reverse_bits", Integer),
        SwapBytes => of("swap_bytes", Integer),
        MulAdd => of("mul_add", Float),
        Sqrt => of("sqrt", Float),
        Floor => of("floor", Float),
        Ceil => of("ceil", Float),
        Trunc => of("trunc", Float),
        Round => of("round", Float),
        RoundTiesEven => of("round_ties_even", Float),
        CopySign => of("copysign", Float),
        IsNan => of("is_nan", Float).giving(BOOL),
        IsInfinite => of("is_infinite", Float).giving(BOOL),
        IsFinite => of("is_finite", Float).giving(BOOL),
        IsSignNegative => of("is_sign_negative", Float).giving(BOOL),
        Exp => of("exp", Float),
        Exp2 => of("exp2", Float),
        Ln => of("ln", Float),
        Log2 => of("log2", Float),
        ExpM1 => of("exp_m1", Float),
        Powf => of("powf", Float),
        Log10 => of("log10", Float),
        Ln1p => of("ln_1p", Float),
        Sin => of("sin", Float),
        Cos => of("cos", Float),
        Tan => of("tan", Float),
        Asin => of("asin", Float),
        Acos => of("acos", Float),
        Atan => of("atan", Float),
        Atan2 => of("atan2", Float),
        Sinh => of("sinh", Float),
        Cosh => of("cosh", Float),
        Tanh => of("tanh", Float),
        Erf => of("erf", Float),
        Hypot => of("hypot", Float),
        FastMin => of("fast_min", Float),
        FastMax => of("fast_max", Float),
        FastDiv => of("fast_div", Float),
        FastRecip => of("fast_recip", Float),
        FastSqrt => of("fast_sqrt", Float),
        FastRsqrt => of("fast_rsqrt", Float),
        FastExp => of("fast_exp", NarrowFloat),
        FastExp2 => of("fast_exp2", NarrowFloat),
        FastLn => of("fast_ln", NarrowFloat),
        FastLog2 => of("fast_log2", NarrowFloat),
        FastSin => of("fast_sin", NarrowFloat),
        FastCos => of("fast_cos", NarrowFloat),
        FastTanh => of("fast_tanh", NarrowFloat),
        RoundStochastic => of("from_f32_stochastic", Float).with(U32).giving(Relation::Given),
        Permute => of("permute_bytes", Word),
        Cast => of("as", Scalar).giving(Relation::Given),
        Bitcast => of("from_bits", Scalar).giving(Relation::Given),
        _ => return None,
    })
}

/// `None` for those that do not work on one element at a time, and for `Select`.
pub fn of_surface(surface: Surface) -> Option<Signature> {
    use {Domain::*, Surface::*};
    let of = Signature::of;
    Some(match surface {
        SameType | SameElement | SameSize | Record | Field(_) | WithField(_) | Rows | Fits | Splat
        | Broadcast | Select | Zero | Read(_) | Write(_) => return None,
        Index | Count | Origin => of("an index", Integer).giving(U32),
        Size => of("a size", Integer).giving(Relation::Given),
        Cast => of("cast", Scalar).giving(Relation::Given),
        Negate => of("-", SignedNumber),
        From => of("from", Scalar).giving(Relation::Given),
        Widen => of("to_f32` or `to_f64", Half).giving(Relation::Given),
        ToBits => of("to_bits", AnyFloat).giving(Relation::Unsigned),
        Surface::Unsigned => of("a range", Integer).giving(Relation::Unsigned),
        Clamp => of("clamp", Number),
        Signum => of("signum", SignedNumber),
        Recip => of("recip", Float),
        Log => of("log", Float),
        Fract => of("fract", Float),
        IsSignPositive => of("is_sign_positive", Float).giving(BOOL),
        Powi(_) => of("powi", Float),
        Pow(_) => of("pow", Integer),
        WrappingPow(_) => of("wrapping_pow", Integer),
        Before => of("for", Integer),
        WholeSteps => of("for", Integer).with(U32),
        WrappingAdd => of("wrapping_add", Integer),
        WrappingSub => of("wrapping_sub", Integer),
        WrappingMul => of("wrapping_mul", Integer),
        WrappingNeg => of("wrapping_neg", Integer),
        WrappingAbs => of("wrapping_abs", Signed),
        WrappingShl => of("wrapping_shl", Integer).with(U32),
        WrappingShr => of("wrapping_shr", Integer).with(U32),
        DivEuclid => of("div_euclid", Number),
        RemEuclid => of("rem_euclid", Number),
        CountZeros => of("count_zeros", Integer).giving(U32),
        LeadingOnes => of("leading_ones", Integer).giving(U32),
        TrailingOnes => of("trailing_ones", Integer).giving(U32),
        Ilog2 => of("ilog2", Integer).giving(U32),
        UnsignedAbs => of("unsigned_abs", Signed).giving(Relation::Unsigned),
        IsPositive => of("is_positive", Signed).giving(BOOL),
        IsNegative => of("is_negative", Signed).giving(BOOL),
        IsPowerOfTwo => of("is_power_of_two", Domain::Unsigned).giving(BOOL),
        NextPowerOfTwo => of("next_power_of_two", Domain::Unsigned),
        IsMultipleOf => of("is_multiple_of", Domain::Unsigned).giving(BOOL),
        NextMultipleOf => of("next_multiple_of", Domain::Unsigned),
    })
}

/// Whether an operator or a surface operation takes that scalar as its first operand.
pub fn applies_to(operation: &Operation, scalar: Scalar) -> bool {
    let signature = match *operation {
        Operation::Assign(operator) => of_operator(operator),
        Operation::Surface(surface) => of_surface(surface),
        _ => None,
    };
    signature.is_some_and(|signature| signature.first.contains(scalar))
}

pub fn of_wave(op: WaveOp) -> Signature {
    let of = Signature::of;
    match op {
        WaveOp::Reduce(Reduction::Sum) => of("wave_sum", Domain::Number),
        WaveOp::Reduce(Reduction::Min) => of("wave_min", Domain::Number),
        WaveOp::Reduce(Reduction::Max) => of("wave_max", Domain::Number),
        WaveOp::Scan => of("wave_scan", Domain::Number),
        WaveOp::Ballot => of("ballot", Domain::Bool).giving(Relation::Is(Scalar::U64)),
        WaveOp::Any => of("any", Domain::Bool),
        WaveOp::All => of("all", Domain::Bool),
        WaveOp::Shuffle => of("shuffle", Domain::Scalar).with(U32),
        WaveOp::First => of("uniform", Domain::Scalar),
        WaveOp::Elect | WaveOp::Butterfly(_) => unreachable!("only passes make it"),
    }
}

/// The method of a tile that is this operation, as the user writes it.
pub fn name_of_tile_method(operation: &TileOp) -> &'static str {
    match *operation {
        TileOp::Exchange => "exchange",
        TileOp::Transpose => "t",
        TileOp::Subtile(Counting::Pieces) => "subtile",
        TileOp::Subtile(Counting::Elements) => "subtile_at",
        TileOp::WithSubtile(Counting::Pieces) => "set_subtile",
        TileOp::WithSubtile(Counting::Elements) => "set_subtile_at",
        TileOp::Hold(Holding::OverWaves(_)) => "over_waves",
        TileOp::Hold(Holding::In(VectorFile::Vgprs)) => "in_vgprs",
        TileOp::Hold(Holding::In(VectorFile::Agprs)) => "in_agprs",
        TileOp::WaveSubtile(Counting::Pieces) => "wave_subtile",
        TileOp::WaveSubtile(Counting::Elements) => "wave_subtile_at",
        TileOp::ShowLayout => "show_layout",
        TileOp::Item => "item",
        TileOp::Reduce(reduction, along) => {
            [["col_sum", "col_min", "col_max"], ["row_sum", "row_min", "row_max"]][along as usize]
                [reduction as usize]
        }
        _ => unreachable!("{operation:?} does not start from a tile"),
    }
}

/// The signature of an atomic. Its first "operand" is the element in memory.
pub fn of_atomic(op: AtomicOp) -> Signature {
    use {AtomicOp::*, Domain::*};
    let of = Signature::of;
    match op {
        Load => of("atomic_load", AtomicNumber),
        Store => of("atomic_store", AtomicNumber),
        Swap => of("atomic_swap", AtomicNumber),
        Add => of("atomic_add", AtomicNumber),
        CompareExchange => of("atomic_compare_exchange", AtomicInteger),
        Sub => of("atomic_sub", AtomicNumber),
        Min => of("atomic_min", AtomicNumber),
        Max => of("atomic_max", AtomicNumber),
        And => of("atomic_and", AtomicInteger),
        Or => of("atomic_or", AtomicInteger),
        Xor => of("atomic_xor", AtomicInteger),
    }
}

/// Whether `to` implements `From<from>`: it holds every value exactly.
pub fn is_lossless(from: Scalar, to: Scalar) -> bool {
    if from.is_small_float() || to.is_small_float() {
        from == to || matches!(to, Scalar::F32 | Scalar::F64)
    } else if to.is_nibble() || from.is_nibble() && to.bits() == 16 && to.is_float() {
        from == to
    } else if from == to || from == Scalar::Bool {
        true
    } else if to.is_float() {
        from.bits() < to.bits()
    } else {
        (from.is_integer() || from.is_nibble())
            && to.range().contains(from.range().start())
            && to.range().contains(from.range().end())
    }
}
