//! Statements on words that hold several numbers.

use super::{Generator, Level};
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::Scalar::*;
use wavesmith_runtime::ir::*;

pub(super) fn array_of(element: Scalar, length: u32) -> Type {
    Type::array(element.into(), Static::Number(length))
}

impl Generator {
    pub(super) fn packed(&mut self, level: Level) {
        let word = match self.random.below(6) {
            0 => {
                let [a, b, picks] = [0; 3].map(|_| self.operand(U32, level));
                let picks = self.with(And, picks, 0x0f0f_0f0f);
                self.op(Permute, &[a, b, picks])
            }
            1 => {
                let (element, sum) = self.random.pick(&[(U8, U32), (I8, I32)]);
                let operands =
                    [self.mixed(element, 4, level), self.mixed(element, 4, level), self.operand(sum, level)];
                self.typed(sum, Dot(4), &operands)
            }
            2 => self.exact_dot(level),
            3 => {
                let halves =
                    if self.random.percent(50) { self.unpacked(level) } else { self.mixed(F16, 8, level) };
                let nibble = self.some_nibble();
                self.typed(U32, Pack(nibble), &[halves])
            }
            _ => {
                let element = self.random.pick(&[U8, U8, I8, U16, I16, F16, F16, Bf16, Bf16, F8E4M3, F4E2M1]);
                let (array, to) =
                    (self.mixed(element, 32 / element.bits(), level), self.random.pick(&[U32, U32, I32]));
                self.typed(to, Reinterpret, &[array])
            }
        };
        self.offer(word);
    }

    fn some_nibble(&mut self) -> Nibble {
        self.random.pick(&[Nibble::Unsigned, Nibble::Signed, Nibble::Float])
    }

    fn unpacked(&mut self, level: Level) -> Value {
        let (word, nibble) = (self.operand(U32, level), self.some_nibble());
        self.typed(array_of(F16, 8), Unpack(nibble), &[word])
    }

    fn some_element(&mut self, array: Value, length: u32) -> Value {
        let index = self.random.below(length);
        let index = self.number(index);
        self.typed(self.graph.scalar(array), Extract, &[array, index])
    }

    /// An array whose elements are mostly those of two words.
    pub(super) fn mixed(&mut self, element: Scalar, length: u32, level: Level) -> Value {
        let count = 32 / element.bits();
        let sources = [0; 2].map(|_| {
            let word = self.operand(U32, level);
            self.typed(array_of(element, count), Reinterpret, &[word])
        });
        let fresh = self.random.pick(&[0, 0, 30, 100]);
        let elements: Vec<Value> = (0..length)
            .map(|_| {
                if self.random.percent(fresh) {
                    let from = self.random.pick(&[F32, F32, element]);
                    let number = self.operand(from, level);
                    return self.convert(number, element);
                }
                let source = self.random.pick(&sources);
                self.some_element(source, count)
            })
            .collect();
        self.typed(array_of(element, length), Array, &elements)
    }

    /// Of numbers so small that the sum is exact however it is rounded.
    fn exact_dot(&mut self, level: Level) -> Value {
        let element = self.random.pick(&[F16, Bf16]);
        let [a, b] = [0; 2].map(|_| {
            let nibbles = self.unpacked(level);
            let pair = [0; 2].map(|_| {
                let half = self.some_element(nibbles, 8);
                self.convert(half, element)
            });
            self.typed(array_of(element, 2), Array, &pair)
        });
        let byte = self.operand(I8, level);
        let addend = self.convert(byte, F32);
        self.typed(F32, Dot(2), &[a, b, addend])
    }
}
