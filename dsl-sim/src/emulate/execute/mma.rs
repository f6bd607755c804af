//! Executes MMA instructions (MFMA and WMMA): `D = A * B + C`, with the operands spread over a wave's lanes.
//!
//! It unpacks A, B and C from the registers to plain matrices, multiplies those, and packs D. Sums are taken in `f64`
//! and rounded once, since the hardware's order and precision are not documented.
//!
//! For an M by M by K MMA, the wave is divided into groups of M lanes. Lane `i` of a group holds elements of row `i` of
//! A, and of column `i` of B, C and D. Along the other dimension the groups take turns, each taking a *run* of
//! consecutive elements. A lane packs its elements upwards from bit 0 of the operand's first register. For example, A
//! of a 16x16x16 `f16` MFMA has four groups and runs of 4:
//!
//! ```text
//! k        0..4     4..8     8..12    12..16
//! row i    lane i   i + 16   i + 32   i + 48
//! ```
//!
//! The runs come from AMD's matrix instruction calculator and its emulator, rocjitsu.

use wavesmith_runtime::isa::{Dialect, Encoding, Instruction, MatrixShape, Number, Operand};

use super::Outcome;
use super::float::{for_narrowing, power_of_two};
use super::lane_loop::vectorised;
use super::mfma::Variant;
use super::narrow::{Half, widen_small};
use crate::emulate::machine::{Machine, MmaFamily};
use crate::emulate::wave::Lanes;
use crate::emulate::{Cause, Wave};

/// Reusable buffers for the unpacked A, B and C. Each is a list of rows of M values: one for each `k` in A and B, and
/// one for each row of C.
#[derive(Default)]
pub(crate) struct Workspace([Vec<f64>; 3]);

/// An MMA instruction, ready to execute.
#[derive(Debug)]
pub(crate) struct Mma {
    shape: MatrixShape,
    variant: Variant,
    m: usize,
    /// Of A, B and C.
    layouts: [OperandLayout; 3],
    mma_family: MmaFamily,
    /// Denormals in A, B, C and D count as zeros.
    flushes: bool,
}

/// How one operand's elements are spread over lanes and registers.
#[derive(Debug)]
struct OperandLayout {
    format: Number,
    /// The length of the dimension that is divided among the groups: K for A and B, and M for C, times the blocks.
    length: usize,
    groups: usize,
    run: usize,
    /// The bit at which a lane's first element starts, and the bits from one element to the next.
    start: usize,
    pitch: usize,
    /// For formats of up to 8 bits, the value of each pattern.
    values: Vec<f64>,
}

impl Mma {
    pub fn new(machine: &Machine, dialect: Dialect, instruction: &Instruction) -> Result<Self, &'static str> {
        let (modifiers, mma_family) = (&instruction.modifiers, machine.mma_family);
        let shape = instruction.matrix_shape().ok_or("that matrix format")?;
        let MatrixShape { m, k, blocks, a, b, c, sparse, .. } = shape;
        let (selected, variant) =
            (instruction.opcode.info().selects_formats(), Variant::new(dialect.target, instruction, shape)?);
        if modifiers.matrix.a_scale_format | modifiers.matrix.b_scale_format != 0 {
            return Err("block scales other than powers of two");
        } else if c != Number::I32 && modifiers.neg | modifiers.neg_hi != 0 {
            return Err("negated matrices in a WMMA");
        } else if mma_family == MmaFamily::Gfx12 && dialect.wave_size == 64 {
            return Err("gfx12's MMAs in waves of 64");
        }
        let [m, k, blocks] = [m, k, blocks].map(usize::from);
        let groups = dialect.wave_size as usize / m;
        let ab_layout = |format: Number, k: usize, signed: bool| {
            let (bits, signed) = (format.bits() as usize, signed || mma_family == MmaFamily::Mfma);
            let (groups, run) = match (mma_family, bits) {
                (MmaFamily::Gfx11, _) => (1, k),
                (MmaFamily::Mfma | MmaFamily::Gfx1250, ..8) => (groups, 32),
                (MmaFamily::Mfma, _) if selected => (groups, 16),
                (MmaFamily::Mfma, _) if sparse => (groups, (k / groups).min(128 / bits)),
                (MmaFamily::Gfx12, 16) => (groups, 4),
                (MmaFamily::Gfx1250, 16) => (groups, 8),
                (MmaFamily::Gfx1250, 8) => (groups, 16),
                _ => (groups, k / groups),
            };
            let value = |pattern: u32| match format {
                Number::I8 | Number::I4 if signed => {
                    f64::from((pattern << (32 - bits)) as i32 >> (32 - bits))
                }
                Number::I8 | Number::I4 => pattern.into(),
                _ => widen_small(format, machine.fnuz, pattern).into(),
            };
            let values = if bits <= 8 { (0..1 << bits).map(value).collect() } else { Vec::new() };
            OperandLayout { format, length: k, groups, run, start: 0, pitch: bits, values }
        };
        let bits = c.bits() as usize;
        let (run, start, pitch) = match mma_family {
            MmaFamily::Mfma => (if c == Number::F64 { 1 } else { 4 }, 0, bits),
            MmaFamily::Gfx11 => (1, if bits == 16 && modifiers.op_sel & 4 != 0 { 16 } else { 0 }, 32),
            MmaFamily::Gfx12 | MmaFamily::Gfx1250 => (8, 0, bits),
        };
        let accumulator =
            OperandLayout { format: c, length: m * blocks, groups, run, start, pitch, values: Vec::new() };
        Ok(Self {
            shape,
            variant,
            m,
            layouts: [
                ab_layout(a, if sparse { k / 2 } else { k * blocks }, modifiers.neg & 1 != 0),
                ab_layout(b, k * blocks, modifiers.neg & 2 != 0),
                accumulator,
            ],
            mma_family,
            flushes: machine.half_mmas_flush && matches!(a, Number::F16 | Number::Bf16),
        })
    }

    /// MFMA ignores EXEC. WMMA needs every lane active, and does nothing if none is.
    pub fn execute(&self, wave: &mut Wave, operands: &mut Workspace, instruction: &Instruction) -> Outcome {
        if self.mma_family != MmaFamily::Mfma && wave.exec() != wave.all_lanes() {
            let partial = Cause::Undefined("an MMA needs every lane active");
            return if wave.exec() == 0 { Ok(()) } else { Err(partial.into()) };
        }
        let mut ab_rows = instruction.srcs[..2].iter().flat_map(|&src| wave.rows(src));
        if self.mma_family == MmaFamily::Gfx11
            && ab_rows.any(|row| row[16..wave.lanes] != row[..wave.lanes - 16])
        {
            return Err(Cause::Undefined("each 16 lanes must hold the same A and B").into());
        }
        let Instruction { dsts, srcs, .. } = instruction;
        let sources = [srcs[0], srcs[1], if self.shape.sparse { dsts[0] } else { srcs[2] }];
        for (index, (layout, values)) in self.layouts.iter().zip(&mut operands.0).enumerate() {
            values.resize(layout.length * self.m, 0.0);
            let rows = wave.rows(sources[index]);
            let rearranged = if index == 1 { self.variant.rearranged_b(rows) } else { None };
            match sources[index] {
                Operand::Constant(bits) => values.fill(layout.value(layout.format, bits)),
                _ => layout.unpack(self.m, rearranged.as_deref().unwrap_or(rows), values),
            }
            if self.variant.negated[index] {
                values.iter_mut().for_each(|value| *value = -*value);
            }
            if self.flushes {
                flush_denormals(layout.format, values);
            }
        }
        let [a, b, c] = &mut operands.0;
        if let [.., a_scales, b_scales] = instruction.srcs[2..] {
            self.scale(wave, instruction, a_scales, instruction.modifiers.matrix.a_scale, a);
            self.scale(wave, instruction, b_scales, instruction.modifiers.matrix.b_scale, b);
        }
        if self.shape.sparse {
            self.variant.multiply_sparse(self.m, self.layouts[0].run, &wave.rows(srcs[2])[0], a, b, c)
        } else if self.shape.blocks > 1 {
            self.variant.multiply_blocks(self.shape, self.layouts[0].run, a, b, c)
        } else if self.m == 16 {
            multiply::<16>(a, b, c)
        } else {
            multiply::<32>(a, b, c)
        }
        if self.flushes {
            flush_denormals(self.layouts[2].format, c);
        }
        self.layouts[2].pack(self.m, c, instruction.modifiers.clamp, wave.rows_mut(instruction.dsts[0]));
        Ok(())
    }

    /// Whether C has a NaN. It must be asked before the instruction is executed.
    pub fn accumulates_nan(&self, wave: &Wave, instruction: &Instruction) -> bool {
        let (layout, operand) =
            (&self.layouts[2], if self.shape.sparse { instruction.dsts[0] } else { instruction.srcs[2] });
        let mut values = vec![0.0; layout.length * self.m];
        match operand {
            Operand::Constant(bits) => values.fill(layout.value(layout.format, bits)),
            _ => layout.unpack(self.m, wave.rows(operand), &mut values),
        }
        values.iter().any(|value| value.is_nan())
    }

    /// Once the instruction has been executed: a lane that holds a NaN of the result, if A and B have none.
    pub fn lane_with_new_nan(&self, Workspace([a, b, d]): &Workspace) -> Option<usize> {
        let index = d.iter().position(|value| value.is_nan())?;
        let (first_lane, ..) = self.layouts[2].places(self.m).nth(index / self.m)?;
        (!a.iter().chain(b).any(|value| value.is_nan())).then_some(first_lane + index % self.m)
    }

    /// Applies block scales: a byte `b` stands for two to the `b - 127`, and 0xff for NaN.
    fn scale(&self, wave: &Wave, instruction: &Instruction, scales: Operand, choice: u8, values: &mut [f64]) {
        let (info, rows, choice) = (instruction.opcode.info(), wave.rows(scales), usize::from(choice));
        // A WMMA takes an inline 0 to mean no scale. Source: ROCm/rocm-systems 9352.
        if info.encoding == Encoding::WmmaScaled && scales == Operand::Constant(0) {
            return;
        }
        let block_length = if info.srcs[3].ty.is_64_bit() { 16 } else { 32 };
        for (index, value) in values.iter_mut().enumerate() {
            let (block, row) = (index / self.m / block_length, index % self.m);
            let (lane, byte) = match info.encoding {
                Encoding::MfmaScaled => (self.m * block + row, choice),
                _ => (row + 16 * choice, block),
            };
            let byte = match rows.get(byte / 4) {
                Some(register) => (register[lane] >> (byte % 4 * 8)) as u8,
                None => (wave.scalar(scales) >> (byte * 8)) as u8,
            };
            *value *= if byte == 0xff { f64::NAN } else { power_of_two(i32::from(byte) - 127) };
        }
    }
}

/// The format is `f16`, or has the exponents of an `f32`.
fn flush_denormals(format: Number, values: &mut [f64]) {
    let least = power_of_two(if format == Number::F16 { -14 } else { -126 });
    for value in values {
        *value = if value.abs() < least { 0f64.copysign(*value) } else { *value };
    }
}

fn multiply<const M: usize>(a: &[f64], b: &[f64], c: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (row, sums) in c.as_chunks_mut::<M>().0.iter_mut().enumerate() {
                let mut running = *sums;
                for (a, b) in a.as_chunks::<M>().0.iter().zip(b.as_chunks::<M>().0) {
                    for column in 0..M {
                        running[column] = a[row].mul_add(b[column], running[column]);
                    }
                }
                *sums = running;
            }
        },
    );
}

impl OperandLayout {
    /// For each index along the divided dimension: the first lane of its group, its register, and its bit in that.
    #[inline(always)]
    fn places(&self, m: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        (0..self.length).map(move |index| {
            let slot = index / (self.run * self.groups) * self.run + index % self.run;
            let bit = self.start + slot * self.pitch;
            (index / self.run % self.groups * m, bit / 32, bit % 32)
        })
    }

    /// The value whose pattern is at the bottom of `bits`.
    #[inline(always)]
    fn value(&self, format: Number, bits: u64) -> f64 {
        match format {
            Number::F64 => f64::from_bits(bits),
            Number::F32 => f32::from_bits(bits as u32).into(),
            Number::Xf32 => f32::from_bits(bits as u32 & !0x1fff).into(),
            Number::F16 => Half::F16.widen(bits as u32).into(),
            Number::Bf16 => Half::Bf16.widen(bits as u32).into(),
            Number::I32 => (bits as i32).into(),
            _ => self.values[bits as usize & (self.values.len() - 1)],
        }
    }

    fn unpack(&self, m: usize, rows: &[Lanes], values: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                for (values, (lane, register, bit)) in values.chunks_exact_mut(m).zip(self.places(m)) {
                    // An element of 6 or 64 bits may go on into the next register.
                    let [low, high] =
                        [register, (register + 1).min(rows.len() - 1)].map(|row| &rows[row][lane..lane + m]);
                    let lanes = values.iter_mut().zip(low.iter().zip(high));
                    match self.format {
                        Number::F16 => lanes.for_each(|(value, (low, _))| {
                            *value = self.value(Number::F16, (low >> bit).into())
                        }),
                        Number::F32 => {
                            lanes.for_each(|(value, (&low, _))| *value = self.value(Number::F32, low.into()))
                        }
                        format => lanes.for_each(|(value, (&low, &high))| {
                            *value = self.value(format, (u64::from(low) | u64::from(high) << 32) >> bit);
                        }),
                    }
                }
            },
        );
    }

    fn pack(&self, m: usize, values: &[f64], saturates: bool, rows: &mut [Lanes]) {
        for (values, (lane, register, bit)) in values.chunks_exact(m).zip(self.places(m)) {
            let lanes = rows[register][lane..lane + m].iter_mut().zip(values);
            match self.format {
                Number::F32 => lanes.for_each(|(word, &value)| *word = (value as f32).to_bits()),
                Number::I32 if saturates => lanes.for_each(|(word, &value)| *word = value as i32 as u32),
                Number::I32 => lanes.for_each(|(word, &value)| *word = value as i64 as u32),
                Number::F64 => {
                    lanes.for_each(|(word, &value)| *word = value.to_bits() as u32);
                    let highs = rows[register + 1][lane..].iter_mut().zip(values);
                    highs.for_each(|(word, &value)| *word = (value.to_bits() >> 32) as u32);
                }
                format => lanes.for_each(|(word, &value)| {
                    let half = if format == Number::F16 { Half::F16 } else { Half::Bf16 };
                    *word = *word & !(0xffff << bit) | half.narrow(for_narrowing(value)) << bit;
                }),
            }
        }
    }
}
