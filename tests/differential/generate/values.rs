//! Statements that compute: every operator on every type that it takes, arrays, and wave operations.

use super::{Generator, Level};
use crate::evaluate::float_bits;
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::*;

pub const COMPARISONS: [Comparison; 6] = {
    use Comparison::*;
    [Eq, Ne, Lt, Le, Gt, Ge]
};

impl Generator {
    pub(super) fn some_scalar(&mut self) -> Scalar {
        self.random.pick(&self.scalars)
    }

    pub(super) fn some_integer(&mut self) -> Scalar {
        Some(self.some_scalar()).filter(|scalar| scalar.is_integer()).unwrap_or(Scalar::U32)
    }

    pub(super) fn some_type(&mut self) -> Type {
        match self.random.below(10) {
            0 => Scalar::Bool.into(),
            1 => self.random.pick(&self.arrays),
            2 if self.random.percent(40) => self.some_byte_float().into(),
            _ => self.some_scalar().into(),
        }
    }

    /// A value in scope, leaning to the latest.
    fn find(&mut self, level: Level, fits: impl Fn(&Type) -> bool) -> Option<Value> {
        let suits = |&value: &Value| self.levels[value] <= level && fits(&self.graph.values[value].ty);
        let found: Vec<Value> = self.pool.iter().copied().filter(suits).collect();
        let window = if self.random.percent(60) { 3 } else { found.len() };
        (!found.is_empty()).then(|| self.random.pick(&found[found.len().saturating_sub(window)..]))
    }

    /// A value of the type that differs among no more work-items than the level allows.
    pub(super) fn operand(&mut self, ty: impl Into<Type>, level: Level) -> Value {
        let ty = ty.into();
        if self.random.percent(70)
            && let Some(value) = self.find(level, |other| *other == ty)
        {
            return value;
        }
        if let Some((element, length)) = ty.as_array() {
            let repeats = self.random.percent(40);
            let elements: Vec<_> =
                (0..if repeats { 1 } else { length }).map(|_| self.operand(element.clone(), level)).collect();
            return self.typed(ty.clone(), if repeats { Repeat } else { Array }, &elements);
        }
        if ty == Type::Prng {
            return self.seeded(level);
        }
        let scalar = ty.scalar();
        let value = match self.random.below(10) {
            0..7 if scalar == Scalar::Bool => self.comparison(level),
            0..2 => {
                let other =
                    self.find(level, |ty| matches!(ty, Type::Scalar(_))).expect("there is an argument");
                self.convert(other, scalar)
            }
            2 => {
                let position = self.position(level);
                self.convert(position, scalar)
            }
            3..6 if scalar.is_code() => {
                let single = self.operand(Scalar::F32, level);
                self.convert(single, scalar)
            }
            3..6 => self.fresh(scalar, level),
            _ => {
                let bits = self.random.scalar(scalar);
                return self.constant(scalar, bits);
            }
        };
        self.offer_input(value);
        value
    }

    pub(super) fn position(&mut self, level: Level) -> Value {
        use Input::*;
        let axis = self.random.pick(&[Axis::X, Axis::X, Axis::X, Axis::Y, Axis::Z]);
        let inputs =
            [GroupId(axis), GroupCount(axis), WaveSize, WaveId, LaneId, LocalId(axis), GlobalId(axis)];
        let input = self.random.pick(&inputs[[0..3, 0..4, 4..7][level as usize].clone()]);
        self.input(input)
    }

    /// Any scalar as any other.
    pub(super) fn convert(&mut self, value: Value, to: Scalar) -> Value {
        match self.graph.scalar(value) {
            from if from == to => value,
            from if from.is_code() && to == Scalar::Bool => {
                let single = self.typed(Scalar::F32, Cast, &[value]);
                self.convert(single, to)
            }
            _ if to == Scalar::Bool => self.with(Compare(Comparison::Gt), value, 0),
            Scalar::Bool if !to.is_integer() => {
                let byte = self.typed(Scalar::U8, Cast, &[value]);
                self.typed(to, Cast, &[byte])
            }
            _ => self.typed(to, Cast, &[value]),
        }
    }

    pub(super) fn comparison(&mut self, level: Level) -> Value {
        let comparison = self.random.pick(&COMPARISONS);
        if self.random.percent(25) {
            let (position, bound) = (self.position(level), self.random.pick(&[0, 1, 5, 16, 31, 32, 40, 64]));
            return self.with(Compare(comparison), position, bound);
        }
        if self.random.percent(12) {
            let operands = [self.wide(2, level), self.wide(1, level)];
            return self.typed(Scalar::Bool, Compare(comparison), &operands);
        }
        let scalar = Some(self.some_scalar()).filter(|&scalar| scalar != Scalar::Bool).unwrap_or(Scalar::U32);
        let operands = [self.operand(scalar, level), self.operand(scalar, level)];
        self.typed(Scalar::Bool, Compare(comparison), &operands)
    }

    /// A `u32` below the limit.
    pub(super) fn below(&mut self, limit: u32, level: Level) -> Value {
        if self.random.percent(30) {
            let number = self.random.below(limit);
            return self.number(number);
        }
        let value = self.operand(Scalar::U32, level);
        let operator = self.random.pick(&[Rem, Rem, And, Min]);
        self.with(operator, value, u64::from(limit) - u64::from(operator != Rem))
    }

    /// An index that is mostly in range, and otherwise just past the end or anywhere.
    pub(super) fn index(&mut self, length: u32, level: Level) -> Value {
        match self.random.below(10) {
            0 => self.operand(Scalar::U32, level),
            2 => self.wide_index(level),
            1 => {
                let near = self.below(length + 1, level);
                self.stray(near, level)
            }
            3 => self.below(length + 2, level),
            _ => self.below(length.max(1), level),
        }
    }

    /// The index, or in some lanes one far out of range whose byte offset may wrap back to the same place.
    pub(super) fn stray(&mut self, index: Value, level: Level) -> Value {
        let (bits, shift) = (self.operand(Scalar::U32, level), self.random.between(26, 31));
        let high = self.with(Shl, bits, shift.into());
        self.op(Add, &[index, high])
    }

    pub(super) fn arithmetic(&mut self, level: Level) {
        let scalar = if self.random.percent(8) { Scalar::Bool } else { self.some_scalar() };
        let x = self.operand(scalar, level);
        let result = match self.random.below(20) {
            0 => {
                let (y, comparison) = (self.operand(scalar, level), self.random.pick(&COMPARISONS));
                self.typed(Scalar::Bool, Compare(comparison), &[x, y])
            }
            1..3 => {
                let operands = [self.operand(Scalar::Bool, level), x, self.operand(scalar, level)];
                self.typed(scalar, Select, &operands)
            }
            3..5 => {
                let to = if self.random.percent(70) {
                    self.some_scalar()
                } else {
                    self.random.pick(&Scalar::ALL[..=Scalar::F64 as usize])
                };
                self.convert(x, to)
            }
            _ if scalar == Scalar::Bool => {
                let operator = self.random.pick(&[Not, And, Or, Xor]);
                self.apply(operator, if operator == Not { 1 } else { 2 }, x, level)
            }
            _ if scalar.is_float() => return self.float_operation(x, level),
            _ => self.integer_operation(x, level),
        };
        self.offer(result);
    }

    /// An operator whose operands and result have one type, with the value at any place among the operands.
    fn apply(&mut self, operator: Operator, count: u32, x: Value, level: Level) -> Value {
        let mut operands: Vec<_> = (1..count).map(|_| self.operand(self.ty(x), level)).collect();
        operands.insert(self.random.below(count) as usize, x);
        self.op(operator, &operands)
    }

    fn integer_operation(&mut self, x: Value, level: Level) -> Value {
        let scalar = self.graph.scalar(x);
        let operators = [
            Add,
            Add,
            Add,
            Sub,
            Sub,
            Mul,
            Mul,
            Div,
            Rem,
            Min,
            Max,
            Neg,
            Not,
            And,
            And,
            Or,
            Xor,
            Xor,
            Shl,
            Shl,
            Shr,
            Shr,
            RotateLeft,
            RotateRight,
            SaturatingAdd,
            SaturatingSub,
            AbsDiff,
            CountOnes,
            LeadingZeros,
            TrailingZeros,
            ReverseBits,
            SwapBytes,
            Bitcast,
            if scalar.is_signed() { Abs } else { DivCeil },
        ];
        match self.random.pick(&operators) {
            operator @ (Neg | Not | Abs | ReverseBits | SwapBytes) => self.op(operator, &[x]),
            operator @ (CountOnes | LeadingZeros | TrailingZeros) => self.typed(Scalar::U32, operator, &[x]),
            operator @ (Shl | Shr | RotateLeft | RotateRight) => {
                let ty = if matches!(operator, Shl | Shr) { self.some_integer() } else { Scalar::U32 };
                let count = match self.random.below(2 * scalar.bits() + 4) {
                    count if count <= scalar.bits() => self.constant(ty, count.into()),
                    _ => self.operand(ty, level),
                };
                self.op(operator, &[x, count])
            }
            operator @ (Div | Rem | DivCeil) => {
                let (any, bits) = (self.operand(scalar, level), self.random.scalar(scalar).max(1));
                let divisor = match self.random.below(5) {
                    0 => any,
                    1..3 => self.with(Or, any, 1),
                    _ => self.constant(scalar, bits),
                };
                self.op(operator, &[x, divisor])
            }
            AbsDiff => {
                let y = self.operand(scalar, level);
                self.typed(scalar.unsigned(), AbsDiff, &[x, y])
            }
            Bitcast => {
                let float = Scalar::ALL.into_iter().filter(|it| it.is_float() && it.bits() == scalar.bits());
                let to = self.random.pick(&float.chain([scalar.unsigned()]).collect::<Vec<_>>());
                self.typed(to, if to.is_float() { Bitcast } else { Cast }, &[x])
            }
            operator => self.apply(operator, 2, x, level),
        }
    }

    fn float_operation(&mut self, x: Value, level: Level) {
        let scalar = self.graph.scalar(x);
        if self.random.percent(12) {
            let operators = [
                Exp, Exp2, ExpM1, Powf, Ln, Log2, Log10, Ln1p, Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh,
                Cosh, Tanh, Erf, Hypot, FastDiv, FastRecip, FastSqrt, FastRsqrt, FastExp, FastExp2, FastLn,
                FastLog2, FastSin, FastCos,
            ];
            let lacking = if scalar == Scalar::F64 { 6 } else { 0 };
            let operator = self.random.pick(&operators[..operators.len() - lacking]);
            let operands = if matches!(operator, FastDiv | Powf | Atan2 | Hypot) { 2 } else { 1 };
            let result = self.apply(operator, operands, x, level);
            // Nothing computed from an approximation can be compared, so it is seldom passed on.
            return if self.random.percent(10) { self.offer(result) } else { self.observe(result) };
        }
        let operators = [
            Add,
            Add,
            Add,
            Sub,
            Sub,
            Mul,
            Mul,
            Mul,
            Div,
            Min,
            Max,
            FastMin,
            FastMax,
            CopySign,
            MulAdd,
            MulAdd,
            MulAdd,
            Neg,
            Neg,
            Abs,
            Abs,
            Sqrt,
            Floor,
            Ceil,
            Trunc,
            Round,
            RoundTiesEven,
            IsNan,
            IsInfinite,
            IsFinite,
            IsSignNegative,
            Bitcast,
        ];
        let result = match self.random.pick(&operators) {
            operator @ (Neg | Abs | Sqrt | Floor | Ceil | Trunc | Round | RoundTiesEven) => {
                self.op(operator, &[x])
            }
            operator @ (IsNan | IsInfinite | IsFinite | IsSignNegative) => {
                self.typed(Scalar::Bool, operator, &[x])
            }
            Bitcast => self.typed(scalar.unsigned(), Bitcast, &[x]),
            operator => self.apply(operator, if operator == MulAdd { 3 } else { 2 }, x, level),
        };
        self.offer(result);
    }

    /// A short chain with no other use of its links: what a compiler folds, and what its ranges must get right.
    pub(super) fn idiom(&mut self, level: Level) {
        let scalar = if self.random.percent(40) { Scalar::U32 } else { self.some_scalar() };
        let mut value = match scalar == Scalar::U32 && self.random.percent(40) {
            true => self.position(level),
            false => self.operand(scalar, level),
        };
        for _ in 0..self.random.between(2, 4) {
            let (operator, bits) = if scalar.is_float() {
                let number = self.random.pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0]);
                (self.random.pick(&[Neg, Abs, Add, Sub, Mul, Div, Min, Max]), float_bits(scalar, number))
            } else if scalar == Scalar::Bool {
                (self.random.pick(&[Not, And, Or, Xor]), self.random.bits())
            } else {
                let bits = self.random.pick(&[
                    1,
                    2,
                    3,
                    4,
                    7,
                    8,
                    16,
                    24,
                    31,
                    32,
                    255,
                    256,
                    0xffff,
                    0xff_ffff,
                    u64::MAX,
                ]);
                (
                    self.random.pick(&[
                        Add, Add, Sub, Mul, Shl, Shl, Shr, And, And, Or, Xor, Not, Min, Max, Div, Rem,
                    ]),
                    bits,
                )
            };
            value = match operator {
                Neg | Abs | Not => self.op(operator, &[value]),
                Div | Rem if scalar.is_integer() => self.with(operator, value, (bits & scalar.mask()).max(1)),
                _ if self.random.percent(35) => self.apply(operator, 2, value, level),
                _ => self.with(operator, value, bits),
            };
        }
        if self.random.percent(25) {
            let (comparison, bound) = (self.random.pick(&COMPARISONS), self.random.scalar(scalar));
            value = self.with(Compare(comparison), value, bound);
        }
        self.offer(value);
    }

    pub(super) fn array_operation(&mut self, level: Level) {
        let ty = self.random.pick(&self.arrays);
        let array = self.operand(ty.clone(), level);
        let (mut element, length) = ty.as_array().expect("an array");
        let mut operands = vec![array, self.index(length, level)];
        let result = match self.random.below(12) {
            0 => self.typed(Scalar::U32, Length, &[array]),
            1 => {
                let operands = [self.operand(Scalar::Bool, level), array, self.operand(ty.clone(), level)];
                self.typed(ty.clone(), Select, &operands)
            }
            2..7 => self.typed(element.clone(), Extract, &operands),
            _ => {
                if let (Some((inner, length)), true) = (element.as_array(), self.random.percent(70)) {
                    operands.push(self.index(length, level));
                    element = inner;
                }
                operands.push(self.operand(element.clone(), level));
                self.op(Insert, &operands)
            }
        };
        self.offer(result);
    }

    pub(super) fn wave_operation(&mut self) {
        use {Reduction as R, WaveOp::*};
        let op = self.random.pick(&[
            Reduce(R::Sum),
            Reduce(R::Min),
            Reduce(R::Max),
            Scan,
            Ballot,
            Any,
            All,
            Shuffle,
            Shuffle,
            First,
        ]);
        let scalar = match (op, self.some_scalar()) {
            (Ballot | Any | All, _) => Scalar::Bool,
            (Reduce(_) | Scan, Scalar::Bool) => Scalar::U32,
            (_, scalar) => scalar,
        };
        let level = self.some_level();
        let mut operands = vec![self.operand(scalar, level)];
        if scalar.is_float() && matches!(op, Reduce(R::Sum) | Scan) {
            let whole = self.convert(operands[0], Scalar::I8);
            operands[0] = self.convert(whole, scalar);
        }
        if op == Shuffle {
            let (lane, level, distance) =
                (self.input(Input::LaneId), self.some_level(), self.random.below(40));
            operands.push(match self.random.pick(&[Xor, Add, Select]) {
                Select => self.operand(Scalar::U32, level),
                operator => self.with(operator, lane, distance.into()),
            });
        }
        let node = self.emit(Operation::Wave(op), &operands);
        let ty = if op == Ballot { Scalar::U64 } else { scalar };
        let result = self.result(
            node,
            ty.into(),
            if matches!(op, Scan | Shuffle) { Level::Lane } else { Level::Wave },
        );
        self.offer(result);
    }

    /// Many values at once, which stay live until the end of the region.
    pub(super) fn pressure(&mut self, level: Level) {
        self.statements.retain(|statement| !matches!(statement, super::Statement::Pressure));
        let scalar = self.some_scalar();
        let registers = self.random.between(16, if self.items > 256 { 48 } else { 150 });
        for _ in 0..registers / scalar.bytes().div_ceil(4) / if level == Level::Lane { 1 } else { 2 } {
            let value = self.fresh(scalar, level);
            self.offer(value);
        }
    }
}
