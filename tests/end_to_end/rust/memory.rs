//! Structs in memory, iterators over memory, and pointers.

use crate::Outcome;
use wavesmith::prelude::*;

const TARGETS: [Target; 2] = [Target::Gfx942, Target::Gfx1201];

#[kernels]
mod records {
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Inner {
        pub flag: u8,
        pub wide: u64,
    }

    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Outer {
        pub tag: u16,
        pub parts: [Inner; 2],
        pub bytes: [i8; 3],
    }

    #[kernel(workgroup = 64)]
    pub fn reverse(x: &[Outer], y: &mut [Outer], sizes: &mut [u32]) {
        let (mut staged, i) = (lds::<[Outer; 64]>(), local_id().x);
        staged[i] = x[i];
        staged[i].parts[i % 2].wide += x[i].bytes[i % 3] as u64;
        barrier();
        y[i] = staged[63 - i];
        y[i].tag += 1;
        (sizes[0], sizes[1]) = (size_of::<Outer>() as u32, align_of::<Outer>() as u32);
    }
}

#[test]
fn structs_in_slices_and_lds_have_rustcs_layout() -> Outcome {
    use records::*;
    let inner = |i: u8| Inner { flag: i, wide: u64::from(i) << 40 | 7 };
    let outer = |i: u8| Outer { tag: i.into(), parts: [inner(i), inner(i + 64)], bytes: [i as i8, 2, 3] };
    let x = Vec::from_iter((0..64).map(outer));
    let mut expected = x.clone();
    for (i, record) in expected.iter_mut().enumerate() {
        record.parts[i % 2].wide += record.bytes[i % 3] as u64;
        record.tag += 1;
    }
    expected.reverse();
    for device in TARGETS.map(Device::emulator) {
        let (mut y, mut sizes) = (device.zeros(64)?, device.zeros(2)?);
        reverse::launch(&device, 1, &device.upload(&x)?, &mut y, &mut sizes)?;
        assert_eq!(y.download()?, expected);
        assert_eq!(sizes.download()?, [size_of::<Outer>() as u32, align_of::<Outer>() as u32]);
    }
    Ok(())
}

#[test]
fn a_part_of_a_slice_keeps_its_own_bounds() -> Outcome {
    #[kernel(workgroup = 64)]
    fn rows(x: &[u32], width: u32, y: &mut [u32]) {
        let start = global_id().x * width;
        let (row, out) = (&x[start..][..width], &mut y[start..start + width]);
        let sum: u32 = row.iter().sum();
        for (to, from) in out.iter_mut().zip(row.iter().rev()) {
            *to = from + sum + row[width];
        }
        out[width] = 99;
    }
    let x = Vec::from_iter(1..=47u32);
    let row = |row: &[u32]| Vec::from_iter(row.iter().rev().map(|x| x + row.iter().sum::<u32>()));
    for device in TARGETS.map(Device::emulator) {
        let mut y = device.zeros(x.len())?;
        rows::launch(&device, 1, &device.upload(&x)?, 5, &mut y)?;
        assert_eq!(y.download()?, Vec::from_iter(x.chunks(5).flat_map(row)));
    }
    Ok(())
}

#[test]
fn pointers_are_cast_and_read_unaligned() -> Outcome {
    #[kernel(workgroup = 64)]
    unsafe fn words(bytes: &[u8], y: &mut [[u32; 3]]) {
        let (i, start) = (global_id().x, bytes.as_ptr());
        let table = [start as u64, 0, start.add(8) as u64];
        let chosen = table[i % 3] as *const u32;
        let word = if chosen.is_null() { 7 } else { *chosen };
        y[i] = [start.add(i).cast::<u32>().read_unaligned(), *(start as *const u32).add(i / 4), word];
    }
    let bytes: [u8; 68] = std::array::from_fn(|i| (i * 37) as u8);
    let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|i| bytes[at + i]));
    let expected = Vec::from_iter((0..64).map(|i| [word(i), word(i / 4 * 4), [word(0), 7, word(8)][i % 3]]));
    for device in TARGETS.map(Device::emulator) {
        let mut y = device.zeros(64)?;
        unsafe { words::launch(&device, 1, &device.upload(&bytes)?, &mut y)? };
        assert_eq!(y.download()?, expected);
    }
    Ok(())
}

#[test]
fn lanes_exchange_whole_values() -> Outcome {
    #[kernel(workgroup = 64)]
    fn exchange(y: &mut [[u64; 3]]) {
        let i = global_id().x;
        let (pair, rest) = shuffle_xor(([i as u8, 3], (i % 3 == 0).then_some((i as u64) << 40)), 5);
        y[i] = [pair[0] as u64, pair[1] as u64, rest.unwrap_or(1)];
    }
    let of = |i: u64| [i, 3, if i.is_multiple_of(3) { i << 40 } else { 1 }];
    for device in TARGETS.map(Device::emulator) {
        let mut y = device.zeros(64)?;
        exchange::launch(&device, 1, &mut y)?;
        assert_eq!(y.download()?, Vec::from_iter((0..64).map(|i| of(i ^ 5))));
    }
    Ok(())
}
