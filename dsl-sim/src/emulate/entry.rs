//! Builds what a dispatch sets up before a kernel's first instruction: the kernarg segment, the dispatch packet, and
//! each wave's initial registers.
//!
//! It follows AMDGPUUsage. Whatever that leaves undefined is filled with [`GARBAGE`].

use wavesmith_runtime::isa::Register;
use wavesmith_runtime::object::{ArgumentKind, Denormals, FloatMode, Hidden, Kernel, Rounding, UserSgpr};

use super::launch::Dispatch;
use super::machine::{KERNARG_BASE, PACKET_BASE, SCRATCH_BASE};
use super::memory::Region;
use super::wave::{GARBAGE, Mode, RegisterFile, Wave};
use super::{GroupInfo, Launch};

/// Scratch for a kernel that cannot say how much its calls need, on top of what it declares.
const DYNAMIC_STACK_BYTES: u32 = 4096;
/// With preloaded arguments, execution starts past the code that would load them.
const PRELOAD_SKIP: u64 = 256;

/// The bytes of scratch that each work-item gets.
pub(crate) fn scratch_bytes(kernel: &Kernel) -> u32 {
    let descriptor = &kernel.descriptor;
    let stack = if descriptor.dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
    if descriptor.scratch { descriptor.scratch_bytes.saturating_add(stack) } else { 0 }
}

fn dimensions(launch: &Launch<'_>) -> u64 {
    let used = |&axis: &usize| launch.groups[axis] > 1 || launch.workgroup[axis] > 1;
    (0..3).rfind(used).map_or(1, |axis| axis as u64 + 1)
}

/// The kernarg segment. Compilers load whole aligned blocks of it, so it is padded to one.
pub(crate) fn kernargs(kernel: &Kernel, launch: &Launch<'_>) -> Region {
    let size = u64::from(kernel.metadata.kernarg_bytes).max(launch.arguments.len() as u64);
    let region = Region::new(KERNARG_BASE, size.next_multiple_of(64), false);
    region.write(KERNARG_BASE, launch.arguments);
    for argument in &kernel.metadata.arguments {
        let value = match argument.kind {
            ArgumentKind::Hidden(Hidden::GroupCount(axis)) => launch.groups[usize::from(axis)].into(),
            ArgumentKind::Hidden(Hidden::GroupSize(axis)) => launch.workgroup[usize::from(axis)].into(),
            ArgumentKind::Hidden(Hidden::GridDimensions) => dimensions(launch),
            ArgumentKind::Hidden(Hidden::DynamicLdsSize) => launch.dynamic_lds.into(),
            ArgumentKind::Hidden(_) => 0,
            _ => continue,
        };
        let bytes = &u64::to_le_bytes(value)[..argument.size.min(8) as usize];
        region.write(KERNARG_BASE + u64::from(argument.offset), bytes);
    }
    region
}

/// The HSA dispatch packet.
pub(crate) fn packet(kernel: &Kernel, launch: &Launch<'_>, lds_bytes: u32) -> Region {
    const KERNEL_DISPATCH: u64 = 2;
    let region = Region::new(PACKET_BASE, 64, false);
    let put = |offset: u64, size: usize, value: u64| {
        region.write(PACKET_BASE + offset, &value.to_le_bytes()[..size])
    };
    put(0, 2, KERNEL_DISPATCH);
    put(2, 2, dimensions(launch));
    for (axis, (groups, size)) in (0..).zip(launch.groups.into_iter().zip(launch.workgroup)) {
        put(4 + 2 * axis, 2, size.into());
        put(12 + 4 * axis, 4, u64::from(groups) * u64::from(size));
    }
    put(24, 4, scratch_bytes(kernel).into());
    put(28, 4, lds_bytes.into());
    put(40, 8, KERNARG_BASE);
    region
}

fn mode(float: FloatMode) -> Mode {
    let rounding = |rounding| match rounding {
        Rounding::NearestEven => 0,
        Rounding::Up => 1,
        Rounding::Down => 2,
        Rounding::TowardZero => 3,
    };
    let denormals = |denormals| match denormals {
        Denormals::FlushBoth => 0,
        Denormals::FlushResults => 1,
        Denormals::FlushSources => 2,
        Denormals::Keep => 3,
    };
    let flags = [(float.dx10_clamp, Mode::DX10_CLAMP), (float.ieee, Mode::IEEE)];
    let flags = flags.into_iter().chain([(float.fp16_overflow_clamps, Mode::F16_OVERFLOW_CLAMPS)]);
    let fields = rounding(float.rounding_32)
        | rounding(float.rounding_16_64) << 2
        | denormals(float.denormals_32) << 4
        | denormals(float.denormals_16_64) << 6;
    Mode(flags.filter(|(set, _)| *set).fold(fields, |bits, (_, bit)| bits | bit))
}

/// Wave `index` of a workgroup, at the kernel's entry.
pub(crate) fn wave(dispatch: &Dispatch<'_>, group: &GroupInfo, index: usize) -> Wave {
    let kernel = dispatch.program.kernel();
    let descriptor = &kernel.descriptor;
    let lanes = descriptor.wave_size as usize;
    let (vgprs, agprs) = descriptor.vector_files(dispatch.program.target());
    let mut wave = Wave {
        index,
        lanes,
        pc: kernel.entry
            + if descriptor.preload.length > 0 && dispatch.machine.skips_loader { PRELOAD_SKIP } else { 0 },
        sgprs: [GARBAGE; 256],
        vgprs: RegisterFile::new((vgprs + agprs) as usize),
        accum_offset: vgprs as usize,
        mode: mode(descriptor.float_mode),
        msb: 0,
        indexing: false,
        skipping: false,
        nans: Default::default(),
        scratch: vec![GARBAGE as u8; lanes * scratch_bytes(kernel) as usize],
    };
    for (register, word) in wave.sgprs.iter_mut().zip(user_sgprs(dispatch)) {
        *register = word;
    }
    system_sgprs(dispatch, group, &mut wave);

    let [width, height, depth] = dispatch.workgroup;
    let items = (index * lanes) as u32..(width * height * depth).min(((index + 1) * lanes) as u32);
    wave.set_scalar(Register::EXEC.into(), u64::MAX >> (64 - items.len()));
    let (axes, is_packed) = (descriptor.work_item_dimensions as usize, dispatch.machine.packed_ids);
    let rows = wave.rows_mut(Register::vector(0, if is_packed { 1 } else { axes as u8 }).into());
    for (lane, item) in items.enumerate() {
        let ids = [item % width, item / width % height, item / width / height];
        if is_packed {
            rows[0][lane] = (0..axes).map(|axis| ids[axis] << (10 * axis)).sum();
        } else {
            rows.iter_mut().zip(ids).for_each(|(row, id)| row[lane] = id);
        }
    }
    wave
}

fn user_sgprs(dispatch: &Dispatch<'_>) -> impl Iterator<Item = u32> {
    // Swizzled, with each lane's number as its index, 32-bit elements and no limit.
    const SCRATCH_DESCRIPTOR: u128 = SCRATCH_BASE as u128 | 1 << 63 | 0xffff_ffff << 64 | 0x00e0_0000 << 96;
    let kernel = dispatch.program.kernel();
    let fixed = kernel.descriptor.user_sgprs.iter().flat_map(|&sgpr| {
        let value: u128 = match sgpr {
            UserSgpr::ScratchBuffer => SCRATCH_DESCRIPTOR,
            UserSgpr::DispatchPointer => PACKET_BASE.into(),
            UserSgpr::KernargPointer => KERNARG_BASE.into(),
            UserSgpr::FlatScratchInit => SCRATCH_BASE.into(),
            UserSgpr::ScratchSize => scratch_bytes(kernel).into(),
            UserSgpr::QueuePointer | UserSgpr::DispatchId => 0,
        };
        (0..sgpr.width()).map(move |word| (value >> (32 * word)) as u32)
    });
    let preload = kernel.descriptor.preload;
    fixed.chain((preload.offset..preload.offset + preload.length).map(|word| {
        let (address, mut bytes) = (KERNARG_BASE + 4 * u64::from(word), GARBAGE.to_le_bytes());
        if let Some(region) = dispatch.region(address, 4) {
            region.read(address, &mut bytes);
        }
        u32::from_le_bytes(bytes)
    }))
}

fn system_sgprs(dispatch: &Dispatch<'_>, group: &GroupInfo, wave: &mut Wave) {
    let (descriptor, machine) = (&dispatch.program.kernel().descriptor, dispatch.machine);
    let ([x, y, z], index) = (group.id, wave.index as u32);
    if machine.ids_in_ttmps {
        let z = if descriptor.group_ids[2] { z } else { 0 };
        for (number, value) in [(6, 0), (7, y & 0xffff | z << 16), (8, index << 25), (9, x)] {
            wave.set_scalar(Register::ttmp(number).into(), value.into());
        }
        return;
    }
    let info = u32::from(index == 0) << 31 | index << 20 | group.waves as u32;
    let ids = descriptor.group_ids.into_iter().zip(group.id);
    let values =
        ids.chain([(descriptor.group_info, info), (descriptor.scratch && machine.scratch_by_descriptor, 0)]);
    let registers = wave.sgprs.iter_mut().skip(descriptor.user_sgpr_count as usize);
    for (register, (_, value)) in registers.zip(values.filter(|(enabled, _)| *enabled)) {
        *register = value;
    }
}
