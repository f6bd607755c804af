//! Runs the [`Steps`] of a vector ALU instruction: gathers sources, calls kernels, writes active lanes.

use wavesmith_runtime::isa::{File, Operand, OutputScale, Select, Type, Unused};

use super::float::Float;
use super::kernel::{Inputs, Results, Settings, for_lanes, vectorised};
use super::matrix::Operands;
use super::narrow::Half;
use super::steps::{FlagsTo, Floats, Input, Output, Step, Steps};
use super::{Outcome, unsupported};
use crate::Wave;
use crate::wave::{Lanes, Mode};

/// Room for an instruction's intermediate values, so that none allocates or clears any.
#[repr(align(64))]
pub(crate) struct Workspace {
    results: [Results; 2],
    /// Sources that cannot be read in place.
    sources: [[Lanes; 2]; 3],
    pub(super) matrices: Operands,
}

impl Workspace {
    pub fn new() -> Self {
        let results = [(); 2].map(|()| Results { planes: [[0; 64]; 2], flags: [0; 64] });
        Self { results, sources: [[[0; 64]; 2]; 3], matrices: Operands::default() }
    }
}

pub(super) fn execute(wave: &mut Wave, workspace: &mut Workspace, steps: &Steps) -> Outcome {
    if wave.mode.has(Mode::ROUNDING) && steps.first.floats != Floats::Not {
        return unsupported("rounding other than to nearest");
    }
    let Workspace { results: [first, second], sources, .. } = workspace;
    let written = compute(wave, sources, &steps.first, first);
    let more = steps.second.as_ref().map(|step| (step, compute(wave, sources, step, second)));
    commit(wave, &steps.first, first, written);
    if let Some((step, written)) = more {
        commit(wave, step, second, written);
    }
    Ok(())
}

/// Gives the lanes that are to be written.
fn compute(wave: &Wave, buffers: &mut [[Lanes; 2]; 3], step: &Step, results: &mut Results) -> u64 {
    vectorised(
        #[inline(always)]
        || {
            let (wave64, mut written) = (wave.lanes == 64, wave.exec());
            let mut planes = [[&[0; 64]; 2]; 3];
            for (index, (input, buffer)) in step.inputs.iter().zip(buffers).enumerate() {
                let Some(input) = input else { break };
                let flush = flushes(step.floats, input.ty, |single| wave.mode.flushes_sources(single));
                let shuffle = step.shuffle.as_ref().filter(|_| index == 0);
                let as_it_is = input.part == Select::Dword
                    && input.abs | input.neg == 0
                    && !input.ty.is_16_bit()
                    && !flush;
                let count = 1 + usize::from(input.ty.is_64_bit());
                match wave.rows(input.operand) {
                    [] => {
                        let value = wave.scalar(input.operand);
                        for (plane, word) in
                            buffer.iter_mut().zip([value as u32, (value >> 32) as u32]).take(count)
                        {
                            for_lanes(wave64, |lane| plane[lane] = word);
                        }
                    }
                    rows if as_it_is && shuffle.is_none() => {
                        planes[index] = [&rows[0], &rows[rows.len() - 1]];
                        continue;
                    }
                    rows => buffer.iter_mut().zip(rows).for_each(|(plane, row)| *plane = *row),
                }
                if let Some(shuffle) = shuffle {
                    buffer
                        .iter_mut()
                        .take(count)
                        .for_each(|plane| written = shuffle.apply(plane, wave.exec()));
                }
                if !as_it_is {
                    modify(input, flush, wave64, buffer);
                }
                planes[index] = [&buffer[0], &buffer[1]];
            }
            let settings = Settings {
                ieee: step.settings.ieee && wave.mode.has(Mode::IEEE),
                saturates: wave.mode.has(Mode::F16_OVERFLOW_CLAMPS),
                ..step.settings
            };
            (step.kernel)(&Inputs { planes, mask: wave.scalar(step.mask), wave64, settings }, results);
            written
        },
    )
}

/// Whether denormals of this type are flushed. `by_mode` says so for `f32`, or for the other widths.
#[inline(always)]
fn flushes(floats: Floats, ty: Type, by_mode: impl Fn(bool) -> bool) -> bool {
    match (floats, ty) {
        (Floats::Not, _) => false,
        (Floats::Flushing, Type::F32) => true,
        (_, Type::F32) => by_mode(true),
        (_, Type::F16 | Type::F64) => by_mode(false),
        _ => false,
    }
}

#[inline(always)]
fn map(wave64: bool, plane: &mut Lanes, change: impl Fn(u32) -> u32) {
    for_lanes(
        wave64,
        #[inline(always)]
        |lane| plane[lane] = change(plane[lane]),
    );
}

/// Turns denormals, as bits of `ty`, into zeros.
#[inline(always)]
fn flush_denormals(ty: Type, wave64: bool, [low, high]: &mut [Lanes; 2]) {
    match ty {
        Type::F16 => map(wave64, low, |bits| if bits & 0x7c00 == 0 { bits & 0x8000 } else { bits }),
        Type::F32 => map(wave64, low, |bits| if bits & 0x7f80_0000 == 0 { bits & 1 << 31 } else { bits }),
        _ => for_lanes(wave64, |lane| {
            if high[lane] & 0x7ff0_0000 == 0 {
                (low[lane], high[lane]) = (0, high[lane] & 1 << 31);
            }
        }),
    }
}

/// Selects a source's part, applies its signs, and widens it.
#[inline(always)]
fn modify(input: &Input, flush: bool, wave64: bool, planes: &mut [Lanes; 2]) {
    let (at, width) = input.part.bits();
    let signed = &mut planes[usize::from(input.ty.is_64_bit())];
    let kept = if input.sign_extends { u32::MAX } else { u32::MAX >> (32 - width) } & !input.abs;
    map(wave64, signed, |word| {
        ((word << (32 - at - width)) as i32 >> (32 - width)) as u32 & kept ^ input.neg
    });
    if flush {
        flush_denormals(input.ty, wave64, planes);
    }
    match input.ty {
        Type::B16 => map(wave64, &mut planes[0], |word| word & 0xffff),
        Type::I16 => map(wave64, &mut planes[0], |word| word as i16 as u32),
        Type::F16 => map(wave64, &mut planes[0], |word| Half::F16.widen(word).to_bits()),
        Type::Bf16 => map(wave64, &mut planes[0], |word| Half::Bf16.widen(word).to_bits()),
        _ => {}
    }
}

fn commit(wave: &mut Wave, step: &Step, results: &mut Results, written: u64) {
    vectorised(
        #[inline(always)]
        || {
            let wave64 = wave.lanes == 64;
            if let Some(output) = &step.output {
                if step.floats != Floats::Not {
                    finish_float(wave.mode, step.floats, output, wave64, &mut results.planes);
                }
                write(wave, output, &mut results.planes, written);
            }
            match step.flags {
                FlagsTo::Nowhere => {}
                FlagsTo::Scc { inverted } => wave.set_scc((results.flags[0] != 0) != inverted),
                FlagsTo::Mask { register, inverted, exec_too } => {
                    let half =
                        |flags: &[u32]| u64::from((0..32).fold(0, |mask, lane| mask | flags[lane] << lane));
                    let mask = half(&results.flags[..32])
                        | if wave64 { half(&results.flags[32..]) << 32 } else { 0 };
                    let mask = if inverted { !mask } else { mask } & written;
                    wave.set_scalar(register, mask);
                    if exec_too {
                        wave.set_exec(mask);
                    }
                }
            }
        },
    );
}

/// Scales, clamps, narrows and flushes a float result.
#[inline(always)]
fn finish_float(mode: Mode, floats: Floats, output: &Output, wave64: bool, planes: &mut [Lanes; 2]) {
    if output.clamp || output.scale != OutputScale::One {
        scale_and_clamp(mode, output, wave64, planes);
    }
    if let Some(half) = Half::of(output.ty) {
        let largest =
            if half == Half::F16 && mode.has(Mode::F16_OVERFLOW_CLAMPS) { 65504.0 } else { f32::MAX };
        let limited = |value: f32| if value.is_finite() { value.clamp(-largest, largest) } else { value };
        map(wave64, &mut planes[0], |bits| half.narrow(limited(f32::from_bits(bits))));
    }
    if flushes(floats, output.ty, |single| mode.flushes_results(single)) {
        flush_denormals(output.ty, wave64, planes);
    }
}

fn scale_and_clamp(mode: Mode, output: &Output, wave64: bool, [low, high]: &mut [Lanes; 2]) {
    // The hardware ignores the scale in IEEE mode, and where it keeps denormal results.
    let factor = match output.scale {
        _ if mode.has(Mode::IEEE) || !mode.flushes_results(output.ty == Type::F32) => 1.0,
        OutputScale::One => 1.0,
        OutputScale::Two => 2.0,
        OutputScale::Four => 4.0,
        OutputScale::Half => 0.5,
    };
    let adjust = |value: f64| match value * factor {
        value if !output.clamp => value,
        value if value.is_nan() && !output.clamps_nan && !mode.has(Mode::DX10_CLAMP) => value,
        value if value > 0.0 => value.min(1.0),
        _ => 0.0,
    };
    match output.ty {
        Type::F64 => for_lanes(wave64, |lane| {
            let bits = adjust(f64::of_bits(u64::from(low[lane]) | u64::from(high[lane]) << 32)).to_bits();
            (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
        }),
        Type::F16 | Type::Bf16 | Type::F32 => {
            map(wave64, low, |bits| (adjust(f32::from_bits(bits).into()) as f32).to_bits());
        }
        _ => {}
    }
}

#[inline(always)]
fn write(wave: &mut Wave, output: &Output, planes: &mut [Lanes; 2], written: u64) {
    let (wave64, all, dst) = (wave.lanes == 64, wave.all_lanes(), Operand::from(output.register));
    let (at, width) = output.part.bits();
    let mask = u32::MAX >> (32 - width) << at;
    if output.register.file == File::Scalar {
        return wave.set_scalar(dst, (planes[0][0] & mask).into());
    }
    let rows = wave.rows_mut(dst);
    if output.part != Select::Dword {
        let (old, new) = (&rows[0], &mut planes[0]);
        match output.unused {
            Unused::Pad => map(wave64, new, |value| value << at & mask),
            Unused::SignExtend => {
                map(wave64, new, |value| ((value << (32 - width)) as i32 >> (32 - width) << at) as u32)
            }
            Unused::Preserve => {
                for_lanes(wave64, |lane| new[lane] = new[lane] << at & mask | old[lane] & !mask)
            }
        }
    }
    for (row, plane) in rows.iter_mut().zip(planes) {
        if written == all {
            for_lanes(wave64, |lane| row[lane] = plane[lane]);
        } else {
            for_lanes(
                wave64,
                #[inline(always)]
                |lane| {
                    let keep = (((written >> (lane & 32)) as u32 >> (lane & 31)) & 1).wrapping_sub(1);
                    row[lane] = row[lane] & keep | plane[lane] & !keep;
                },
            );
        }
    }
}
