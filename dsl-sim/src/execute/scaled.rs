//! The conversions between 8-bit floats and wider ones that apply a power of two on the way.

use wavesmith_runtime::isa::{Instruction, Modifiers, Number, Operand};

use super::float::{Float, for_narrowing, power_of_two};
use super::narrow::{Half, narrow_to_8, widen_small};
use super::{Outcome, unsupported};
use crate::Wave;
use crate::wave::{Mode, each_lane};

/// Widening multiplies by the scale, and narrowing divides by it.
#[derive(Debug)]
pub(crate) struct Conversion {
    pub count: usize,
    pub from: Number,
    pub to: Number,
}

impl Conversion {
    pub fn execute(&self, wave: &mut Wave, instruction: &Instruction) -> Outcome {
        let Instruction { opcode, dsts, srcs, modifiers, form } = instruction;
        let Some((&scale, values)) = srcs.split_last() else { return Ok(()) };
        // The scale is an `f32`, of which only the exponent counts, or else bytes that lanes share.
        let shared = !opcode.info().srcs[values.len()].ty.is_float();
        if modifiers.abs | modifiers.neg != 0
            || form.dpp().is_some()
            || self.count > 2 && modifiers.op_sel != 0
        {
            return unsupported("modifiers on a scaling conversion");
        }
        let half = |bit: u8| if modifiers.op_sel & bit == 0 { 0 } else { 2 };
        let [from_size, to_size] = [self.from, self.to].map(|format| format.bits() as usize / 8);
        let from_start = if from_size == 1 { half(1) } else { 0 };
        let to_start = if to_size == 1 { half(Modifiers::RESULT_HIGH) } else { 0 };
        let (saturates, mut results) = (wave.mode.has(Mode::F16_OVERFLOW_CLAMPS), Vec::new());
        for lane in each_lane(wave.exec()) {
            let [own, other] = [lane, lane ^ 16]
                .map(|lane| u32::from_le_bytes(bytes(wave, &[scale], lane).as_chunks().0[0]));
            if shared && own as u8 != other as u8 {
                return unsupported("scales that differ between the halves of a wave");
            }
            let exponent = if shared { i32::from(own as u8) } else { f32::from_bits(own).exponent() };
            let power = if to_size == 1 { 127 - exponent } else { exponent - 127 };
            let factor = if exponent == 0xff { f64::NAN } else { power_of_two(power) };
            let (source, mut result) = (bytes(wave, values, lane), bytes(wave, dsts, lane));
            let pairs = source[from_start..].chunks(from_size).zip(result[to_start..].chunks_mut(to_size));
            for (from, to) in pairs.take(self.count) {
                let bits = from.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
                to.copy_from_slice(&self.convert(bits, factor, saturates).to_le_bytes()[..to_size]);
            }
            results.push((lane, result));
        }
        for (lane, result) in results {
            let words = wave.rows_mut(dsts[0]).iter_mut().zip(result.as_chunks().0);
            words.for_each(|(row, &word)| row[lane] = u32::from_le_bytes(word));
        }
        Ok(())
    }

    fn convert(&self, bits: u32, factor: f64, saturates: bool) -> u32 {
        let value = factor
            * f64::from(match self.from {
                Number::F32 => f32::from_bits(bits),
                Number::F16 => Half::F16.widen(bits),
                Number::Bf16 => Half::Bf16.widen(bits),
                small => widen_small(small, false, bits),
            });
        match self.to {
            Number::F32 => (value as f32).to_bits(),
            Number::F16 => Half::F16.narrow(for_narrowing(value)),
            Number::Bf16 => Half::Bf16.narrow(for_narrowing(value)),
            small => narrow_to_8(small, false, saturates, for_narrowing(value)),
        }
    }
}

/// What a lane has in these operands, one after another.
fn bytes(wave: &Wave, operands: &[Operand], lane: usize) -> [u8; 32] {
    let words = operands.iter().flat_map(|&operand| {
        let rows = wave.rows(operand);
        rows.iter().map(move |row| row[lane]).chain(rows.is_empty().then(|| wave.scalar(operand) as u32))
    });
    let mut bytes = [0; 32];
    bytes.as_chunks_mut().0.iter_mut().zip(words).for_each(|(chunk, word)| *chunk = word.to_le_bytes());
    bytes
}
