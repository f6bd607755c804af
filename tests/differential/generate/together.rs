//! Statements that do the same to each element of a word, or move lanes in a fixed pattern. The compiler selects those
//! as a whole, so most are regular, and some have one element out of line.

use super::packed::array_of;
use super::{Generator, Level};
use crate::evaluate::float_bits;
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::Scalar::*;
use wavesmith_runtime::ir::*;

const CODES: [Scalar; 7] = [F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz, F4E2M1, F8E4M3, F4E2M1];

impl Generator {
    pub(super) fn together(&mut self, level: Level) {
        let level = if self.random.percent(80) { Level::Lane } else { level };
        match self.random.below(10) {
            0..4 => {
                let ty = self.random.pick(&[F16, F16, Bf16]);
                let pair = self.pair(ty, 3, level);
                self.offer_word(&pair);
            }
            4 => self.narrowed(level),
            8 if self.random.percent(50) => self.rounded_stochastically(level),
            // Few trees of `bf16`s end in a conversion, which is all that gfx950 has an instruction for.
            5 | 9 if self.random.percent(35) => {
                let pair: [Value; 2] = self.widened(Bf16, level);
                self.offer_word(&pair);
            }
            5 => self.widened::<2>(F32, level).into_iter().for_each(|single| self.offer(single)),
            6 => {
                let ty = self.random.pick(&[U8, U8, I8]);
                let bytes: [Value; 4] = self.fields(ty, level);
                self.offer_word(&bytes);
            }
            7 => {
                let (ty, length) =
                    (self.random.pick(&[U8, I8, U16, F16, F8E4M3]), self.random.between(3, 13));
                let operands = [self.mixed(ty, length, level), self.index(length, level)];
                let element = self.typed(ty, Extract, &operands);
                self.offer(element);
            }
            _ => self.fixed_shuffle(),
        }
    }

    /// Offers the elements as one word, and at times one of them by itself too.
    fn offer_word(&mut self, elements: &[Value]) {
        let array =
            self.typed(array_of(self.graph.scalar(elements[0]), elements.len() as u32), Array, elements);
        let word = self.typed(U32, Reinterpret, &[array]);
        self.offer(word);
        if self.random.percent(10) && !self.graph.scalar(elements[0]).is_code() {
            self.offer(elements[0]);
        }
    }

    /// `N` elements of one word, which are mostly neighbours.
    fn neighbours<const N: usize>(&mut self, ty: Scalar, level: Level) -> [Value; N] {
        let count = 32 / ty.bits();
        let array = |this: &mut Self| {
            let word =
                if this.random.percent(70) { this.fresh(U32, level) } else { this.operand(U32, level) };
            this.typed(array_of(ty, count), Reinterpret, &[word])
        };
        let (own, first) = (array(self), self.random.below(count / N as u32) * N as u32);
        std::array::from_fn(|offset| {
            let source = if self.random.percent(6) { array(self) } else { own };
            let index =
                if self.random.percent(10) { self.random.below(count) } else { first + offset as u32 };
            let index = self.number(index);
            self.typed(ty, Extract, &[source, index])
        })
    }

    /// Neighbouring integers, perhaps shifted and masked alike.
    fn fields<const N: usize>(&mut self, ty: Scalar, level: Level) -> [Value; N] {
        let (shift, mask) =
            (self.random.pick(&[0, 0, 1, 4]), self.random.pick(&[3, 15, 15, 0x3ff, 0x7ff, u64::MAX]));
        self.neighbours(ty, level).map(|element| {
            let shifted = self.with(Shr, element, shift);
            self.with(And, shifted, mask & ty.mask())
        })
    }

    /// Neighbouring small floats as `to`s, perhaps multiplied or divided by one scale.
    fn widened<const N: usize>(&mut self, to: Scalar, level: Level) -> [Value; N] {
        let (from, work) = (self.random.pick(&CODES), self.random.pick(&[to, F32]));
        let (scale, operator) =
            (self.neighbours::<1>(E8M0, level)[0], self.random.pick(&[Cast, Cast, Mul, Mul, Div]));
        self.neighbours(from, level).map(|code| {
            let mut number = self.convert(code, work);
            if operator != Cast {
                let scale = self.convert(scale, work);
                number = self.op(operator, &[number, scale]);
            }
            self.convert(number, to)
        })
    }

    /// Two 16-bit floats, each made by a tree of the same operators.
    fn pair(&mut self, ty: Scalar, depth: u32, level: Level) -> [Value; 2] {
        if depth == 0 || self.random.percent(25) {
            return match self.random.below(8) {
                0 | 1 => self.neighbours(ty, level),
                2 => [self.operand(ty, level); 2],
                3 => [0; 2].map(|_| self.operand(ty, level)),
                4 | 5 => self.widened(ty, level),
                _ => {
                    let from = self.random.pick(&[U8, U8, I8, U16]);
                    self.fields(from, level).map(|integer| self.convert(integer, ty))
                }
            };
        }
        let operator =
            self.random.pick(&[Add, Sub, Sub, Mul, Mul, MulAdd, Min, Max, FastMax, Neg, Abs, Select]);
        let count = match operator {
            Neg | Abs => 1,
            MulAdd => 3,
            _ => 2,
        };
        let mut operands: Vec<[Value; 2]> = (0..count).map(|_| self.pair(ty, depth - 1, level)).collect();
        if operator == Select {
            let condition = self.operand(Bool, level);
            operands.insert(
                0,
                [condition, if self.random.percent(20) { self.operand(Bool, level) } else { condition }],
            );
        }
        [0, 1]
            .map(|half| self.typed(ty, operator, &operands.iter().map(|pair| pair[half]).collect::<Vec<_>>()))
    }

    /// A word of small floats, from numbers that may have been clamped already.
    fn narrowed(&mut self, level: Level) {
        let (to, from) = (self.random.pick(&CODES), self.random.pick(&[F32, F32, F32, F16, I32]));
        let limit = Some(self.random.pick(&[4.0, 240.0, 448.0, 1e5]))
            .filter(|_| from == F32 && self.random.percent(40));
        let code = |_| {
            let mut number = self.operand(from, level);
            if let Some(limit) = limit {
                let least = self.random.pick(&[-limit, -limit, 0.5]);
                number = self.with(Max, number, float_bits(F32, least));
                number = self.with(Min, number, float_bits(F32, limit));
            }
            self.convert(number, to)
        };
        let codes: Vec<Value> = (0..32 / to.bits()).map(code).collect();
        self.offer_word(&codes);
    }

    fn rounded_stochastically(&mut self, level: Level) {
        let to = self.random.pick(&[F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz, F16, Bf16]);
        let code = |_| {
            let operands = [self.operand(F32, level), self.operand(U32, level)];
            self.typed(to, RoundStochastic, &operands)
        };
        let codes: Vec<Value> = (0..32 / to.bits()).map(code).collect();
        self.offer_word(&codes);
    }

    /// A shuffle whose lanes are known, and perhaps an operation that it could be folded into.
    fn fixed_shuffle(&mut self) {
        let lane =
            if self.random.percent(85) { self.input(Input::LaneId) } else { self.position(Level::Lane) };
        let (any, bit, span) = (
            self.random.below(64).into(),
            1 << self.random.below(6),
            self.random.pick(&[3, 7, 15, 15, 31, 63]),
        );
        let source = match self.random.below(5) {
            0 => self.with(Xor, lane, bit),
            1 => self.with(Xor, lane, any & span),
            // Within each span of lanes: a rotation, a broadcast or a stride.
            choice => {
                let (operator, by) =
                    [(Add, self.random.pick(&[1, u32::MAX.into(), any])), (Or, any), (Mul, any)]
                        [choice as usize - 2];
                let (moved, rest) = (self.with(operator, lane, by), self.with(And, lane, 63 - span));
                let within = self.with(And, moved, span);
                self.op(Or, &[rest, within])
            }
        };
        let (ty, level) = (self.random.pick(&[U32, U32, F32, U64, F16]), self.some_level());
        let value =
            if self.random.percent(70) { self.fresh(ty, Level::Lane) } else { self.operand(ty, level) };
        let node = self.emit(Operation::Wave(WaveOp::Shuffle), &[value, source]);
        let mut result = self.result(node, ty.into(), Level::Lane);
        if self.random.percent(50) {
            let operator = self.random.pick(&[Add, Sub, Max]);
            result = self.op(operator, &[value, result]);
        }
        self.offer(result);
    }
}
