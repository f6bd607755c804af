//! Arithmetic on 64-bit integers that were `u32`s, as indexes of type `usize` give. Narrowing looks for it.

use super::{Generator, Level};
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::{Scalar, Value};

impl Generator {
    /// A `u64` that takes at most `depth` operations in a row.
    pub(super) fn wide(&mut self, depth: u32, level: Level) -> Value {
        if depth == 0 || self.random.percent(20) {
            let word = match self.random.below(10) {
                0 => return self.operand(Scalar::U64, level),
                1 => self.operand(Scalar::I32, level),
                2..5 => self.position(level),
                5..7 => self.below(40, level),
                _ => self.operand(Scalar::U32, level),
            };
            return self.convert(word, Scalar::U64);
        }
        let x = self.wide(depth - 1, level);
        let operator =
            self.random.pick(&[Add, Add, Add, Sub, Mul, Mul, Shl, Shr, Div, Rem, And, Or, Min, Max]);
        let value = if matches!(operator, Shl | Shr | Div | Rem) || self.random.percent(50) {
            let bits = self.random.pick(&[1, 1, 2, 2, 3, 4, 12, 31, 1 << 30, 0xffff_ffff, 1 << 32]);
            self.with(operator, x, bits)
        } else {
            let y = self.wide(depth - 1, level);
            self.op(operator, &[x, y])
        };
        if self.random.percent(20) {
            self.offer(value);
        }
        value
    }

    /// Such a number as an index, which saturates.
    pub(super) fn wide_index(&mut self, level: Level) -> Value {
        let value = self.wide(3, level);
        let saturated = self.with(Min, value, u32::MAX.into());
        self.convert(saturated, Scalar::U32)
    }
}
