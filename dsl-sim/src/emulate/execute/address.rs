//! Computes the address space and address of each lane of a vector memory or LDS instruction, including flat apertures
//! and the range checks of buffer descriptors. It does not touch memory.

use wavesmith_runtime::isa::{Action, Flags, Instruction, Operand, Place, Unit};

use super::{Outcome, unsupported};
use crate::emulate::machine::{DescriptorFormat, Machine, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE};
use crate::emulate::wave::each_lane;
use crate::emulate::{Cause, Wave};

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AddressSpace {
    Global,
    Lds,
    Scratch,
}

impl AddressSpace {
    pub const ALL: [Self; 3] = [Self::Global, Self::Lds, Self::Scratch];
}

/// The addresses of an instruction's active lanes. A lane that is in no address space failed a buffer's range check.
pub(super) struct LaneAddresses {
    /// Each lane's address within its own address space.
    pub addresses: [u64; 64],
    /// For each [`AddressSpace`], a mask of the lanes that access it.
    pub lanes: [u64; 3],
    /// For each lane, how many of its leading words are in range. It is `None` if every lane's bytes are consecutive,
    /// and wholly in or out of range.
    pub words_in_range: Option<[u8; 64]>,
    /// The bytes from one of a lane's words to the next, which is more than 4 in a swizzled buffer.
    pub word_pitch: u64,
}

impl LaneAddresses {
    /// Addresses for the lanes of `exec`, all in one address space.
    pub fn within(port: AddressSpace, exec: u64, address: impl Fn(usize) -> u64) -> Self {
        let mut targets = Self { addresses: [0; 64], lanes: [0; 3], words_in_range: None, word_pitch: 4 };
        each_lane(exec).for_each(|lane| targets.addresses[lane] = address(lane));
        targets.lanes[port as usize] = exec;
        targets
    }

    /// The lowest lane of `exec` whose access is not wholly in range.
    pub fn first_out_of_range(&self, exec: u64) -> Option<usize> {
        let placed = self.lanes.iter().fold(0, |all, lanes| all | lanes);
        let is_cut = |lane: usize| self.words_in_range.is_some_and(|words| words[lane] < 4);
        each_lane(exec).find(|&lane| placed >> lane & 1 == 0 || is_cut(lane))
    }
}

/// The instruction's first source whose slot has this `place`; `Off` if there is none.
pub(super) fn source(instruction: &Instruction, place: Place) -> Operand {
    let position = instruction.opcode.info().srcs.iter().position(|slot| slot.place == place);
    position.map_or(Operand::Off, |position| instruction.srcs[position])
}

/// The addresses for an access of `bytes` per lane. `offset` replaces the instruction's own immediate offset, because a
/// two-address LDS instruction has two.
pub(super) fn targets(
    machine: &Machine,
    wave: &Wave,
    instruction: &Instruction,
    offset: i32,
    bytes: u32,
) -> Outcome<LaneAddresses> {
    let (info, exec) = (instruction.opcode.info(), wave.exec());
    let rows = wave.rows(source(instruction, Place::Address));
    let low = |lane: usize| rows.first().map_or(0, |row| row[lane]);
    let scale = if instruction.modifiers.scale_offset { bytes } else { 1 };
    let base = wave.scalar(source(instruction, Place::Base)).wrapping_add_signed(offset.into());
    let narrow = |address: u32| u64::from(address.wrapping_add(base as u32));
    Ok(match info.unit {
        Unit::Buffer => return buffer(machine, wave, instruction, bytes),
        // The `addtid` instructions.
        Unit::Ds if info.has(Flags::READS_M0) => LaneAddresses::within(AddressSpace::Lds, exec, |lane| {
            narrow((wave.m0() & 0xffff) + 4 * lane as u32)
        }),
        Unit::Ds => LaneAddresses::within(AddressSpace::Lds, exec, |lane| narrow(low(lane))),
        Unit::Scratch => {
            LaneAddresses::within(AddressSpace::Scratch, exec, |lane| narrow(low(lane).wrapping_mul(scale)))
        }
        _ => {
            let mut targets = LaneAddresses::within(AddressSpace::Global, exec, |lane| {
                base.wrapping_add(match rows {
                    [low, high] => u64::from(low[lane]) | u64::from(high[lane]) << 32,
                    _ if machine.signed_global_offsets => {
                        (i64::from(low(lane) as i32) * i64::from(scale)) as u64
                    }
                    _ => low(lane).into(),
                })
            });
            if info.unit == Unit::Flat {
                resolve_apertures(&mut targets)?;
            }
            targets
        }
    })
}

/// Moves the lanes whose flat address is in the LDS or scratch aperture to that address space.
fn resolve_apertures(targets: &mut LaneAddresses) -> Outcome {
    for lane in each_lane(targets.lanes[AddressSpace::Global as usize]) {
        let address = &mut targets.addresses[lane];
        let (owner, aperture) = (*address >> 52 & 31, *address & !(31 << 52) & !0xffff_ffff);
        let port = match aperture {
            SHARED_APERTURE if owner == 0 => AddressSpace::Lds,
            PRIVATE_APERTURE if owner == 0 || owner == lane as u64 => AddressSpace::Scratch,
            PRIVATE_APERTURE => return unsupported("access to another lane's scratch"),
            _ => continue,
        };
        *address &= 0xffff_ffff;
        targets.lanes[AddressSpace::Global as usize] &= !(1 << lane);
        targets.lanes[port as usize] |= 1 << lane;
    }
    Ok(())
}

/// A buffer descriptor.
pub(super) struct BufferDescriptor {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    /// If the buffer is swizzled, how many consecutive records have their words interleaved.
    interleaved: Option<u64>,
    /// Each lane's number is added to its index.
    adds_lane: bool,
    has_format: bool,
    /// gfx10's `oob_select`.
    check: Option<u32>,
}

impl BufferDescriptor {
    pub fn read(machine: &Machine, wave: &Wave, instruction: &Instruction) -> Self {
        let first = source(instruction, Place::Resource).register().map_or(0, |register| register.index);
        let bits = (0..4).map(|word| u128::from(wave.sgpr(first + word)) << (32 * word)).sum::<u128>();
        let field = |low: u32, width: u32| (bits >> low) as u64 & ((1 << width) - 1);
        let (base, stride, records) = (field(0, 48), field(48, 14), field(64, 32));
        let (index_stride, adds_lane) = (8 << field(117, 2), field(119, 1) != 0);
        match machine.descriptors {
            DescriptorFormat::Gfx9 => {
                let (interleaved, format) = ((field(63, 1) != 0).then_some(index_stride), field(111, 4));
                // When the lane is added, the format's field holds the high bits of the stride.
                let stride = if adds_lane { stride | format << 14 } else { stride };
                Self {
                    base,
                    stride,
                    records,
                    interleaved,
                    adds_lane,
                    has_format: adds_lane || format != 0,
                    check: None,
                }
            }
            DescriptorFormat::Gfx10 => {
                let (interleaved, check) =
                    ((field(62, 2) != 0).then_some(index_stride), Some(field(124, 2) as u32));
                Self { base, stride, records, interleaved, adds_lane, has_format: field(108, 6) != 0, check }
            }
            DescriptorFormat::Gfx1250 => {
                let (base, records, stride) = (field(0, 57), field(57, 45), field(108, 14));
                let interleaved = (field(124, 1) != 0).then_some(32);
                Self { base, stride, records, interleaved, adds_lane: false, has_format: true, check: None }
            }
        }
    }
}

/// The addresses of a buffer instruction.
///
/// On CDNA the range check counts the scalar offset, and is off when the lane is added to the index. Source:
/// ROCm/rocm-systems 10928, measured on a gfx950. For other targets the sources differ on the scalar offset, so an
/// access whose outcome depends on it is a fault.
fn buffer(machine: &Machine, wave: &Wave, instruction: &Instruction, bytes: u32) -> Outcome<LaneAddresses> {
    let (descriptor, modifiers) =
        (BufferDescriptor::read(machine, wave, instruction), &instruction.modifiers);
    let (exec, rows) = (wave.exec(), wave.rows(source(instruction, Place::Address)));
    let scalar_offset = wave.scalar(source(instruction, Place::Offset));
    let base = descriptor.base + scalar_offset;
    let wrap = if machine.descriptors == DescriptorFormat::Gfx1250 { u64::MAX } else { u32::MAX.into() };
    let cdna = machine.descriptors == DescriptorFormat::Gfx9;
    let index = |lane: usize| {
        let given = if modifiers.idxen { u64::from(rows[0][lane]) } else { 0 };
        given + if descriptor.adds_lane { lane as u64 } else { 0 }
    };
    let offsets = rows.last().filter(|_| modifiers.offen);
    let offset =
        |lane: usize| (offsets.map_or(0, |row| u64::from(row[lane])) + modifiers.offset as u64) & wrap;

    if exec == 0 {
        return Ok(LaneAddresses::within(AddressSpace::Global, 0, |_| 0));
    } else if descriptor.interleaved.is_some() || descriptor.adds_lane {
        // Scratch interleaves the lanes' words, so its base moves by a wave's size for each byte.
        if let Some(frame) = base.checked_sub(SCRATCH_BASE).filter(|_| machine.scratch_by_descriptor) {
            return Ok(LaneAddresses::within(AddressSpace::Scratch, exec, |lane| {
                (frame / wave.lanes as u64 + offset(lane)) & wrap
            }));
        } else if !cdna {
            return unsupported("swizzled buffers other than scratch, except on CDNA");
        }
    }
    if descriptor.interleaved.is_some() {
        let is_wide_atomic = bytes > 4 && matches!(instruction.opcode.info().action, Action::Atomic(..));
        if is_wide_atomic || each_lane(exec).any(|lane| offset(lane) % 4 + u64::from(bytes.min(4)) > 4) {
            return Err(Cause::Undefined("an access to a swizzled buffer straddles two of its words").into());
        }
    }
    if !descriptor.has_format && descriptor.records != 0 {
        return Err(Cause::Undefined(
            "the buffer descriptor has no format, so the hardware ignores the buffer",
        )
        .into());
    }

    let structured = modifiers.idxen && descriptor.stride != 0;
    // The bytes from a lane's address to the end of the range.
    let room = |lane: usize| match descriptor.check {
        Some(0) if index(lane) < descriptor.records => descriptor.stride.saturating_sub(offset(lane)),
        Some(1) if index(lane) < descriptor.records => u64::MAX,
        Some(2) if descriptor.records != 0 => u64::MAX,
        Some(0..=2) => 0,
        None if descriptor.adds_lane => u64::MAX,
        None if cdna && structured => {
            if index(lane) < descriptor.records {
                u64::MAX
            } else {
                0
            }
        }
        None if cdna => descriptor.records.saturating_sub(scalar_offset + offset(lane)),
        _ => descriptor.records.saturating_sub(index(lane) * descriptor.stride + offset(lane)),
    };
    let words_within = |room: u64| if room < bytes.into() { room / 4 } else { 4 };
    let is_disputed =
        |lane| words_within(room(lane)) != words_within(room(lane).saturating_sub(scalar_offset));
    if !cdna && scalar_offset != 0 && each_lane(exec).any(is_disputed) {
        return Err(Cause::Undefined("only its scalar offset takes this buffer access out of range").into());
    }
    let mut targets = LaneAddresses::within(AddressSpace::Global, exec, |lane| {
        let (index, offset) = (index(lane), offset(lane));
        base + match descriptor.interleaved {
            None => index * descriptor.stride + offset,
            Some(count) => {
                (index / count * descriptor.stride + offset / 4 * 4) * count + index % count * 4 + offset % 4
            }
        }
    });
    targets.word_pitch = 4 * descriptor.interleaved.unwrap_or(1);
    let (mut words, mut by_word) = ([4; 64], descriptor.interleaved.is_some() && bytes > 4);
    for lane in each_lane(exec).filter(|&lane| room(lane) < bytes.into()) {
        words[lane] = (room(lane) / 4) as u8;
        by_word |= words[lane] != 0;
        targets.lanes[AddressSpace::Global as usize] &= !(u64::from(words[lane] == 0) << lane);
    }
    targets.words_in_range = by_word.then_some(words);
    Ok(targets)
}
