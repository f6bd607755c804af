//! Subslices, the renumbering of workgroups, and division by a number that is fixed for a launch.

use crate::Outcome;
use crate::listing::code;
use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn shift(x: &[u8], y: &mut [u8], lengths: &mut [u32], start: u32, end: u32) {
    let i = local_id().x;
    let from = &x[start..end];
    let to = &mut y[2..=9];
    let mut s = lds::<[u8; 64]>();
    s[i] = 100;
    barrier();
    let tail = &mut s[60..];
    tail[i] = from[1..][i];
    barrier();
    to[i] = from[i] + s[58..][i];
    (lengths[0], lengths[1]) = (from.len(), tail[..start].len());
}

#[test]
fn a_subslice_has_bounds_of_its_own() -> Outcome {
    let xs: Vec<u8> = (1..=20).collect();
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        for (start, end) in [(0, 20), (3, 6), (17, 99), (5, 2), (u32::MAX, u32::MAX), (1, u32::MAX)] {
            let (mut y, mut lengths) = (device.upload(&[255; 12])?, device.zeros(2)?);
            shift::launch(&device, 1, &device.upload(&xs)?, &mut y, &mut lengths, start, end)?;
            let from = xs.get(start as usize..end.min(20) as usize).unwrap_or_default();
            let at = |i: usize| from.get(i).copied().unwrap_or(0);
            let shared = [100, 100, at(1), at(2), at(3), at(4), 0, 0];
            let expected =
                (0..12).map(|i| if (2..10).contains(&i) { at(i - 2) + shared[i - 2] } else { 255 });
            assert_eq!(y.download()?, expected.collect::<Vec<_>>(), "{start}..{end} on {target}");
            assert_eq!(lengths.download()?, [from.len() as u32, start.min(4)]);
        }
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn renumber(numbers: &mut [u32], places: &mut [[u32; 2]], rows: u32, cols: u32, by: u32) {
    let id = global_id().x;
    numbers[id] = remap_chiplets(id, rows * cols, by);
    places[id] = remap_bands(id, rows, cols, by);
}

#[test]
fn workgroups_are_renumbered_one_to_one() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    for (rows, cols) in [(1, 1), (1, 9), (8, 8), (7, 5), (13, 3)] {
        for by in [0, 1, 3, 8, 50, u32::MAX] {
            let (count, each) = (rows * cols, by.max(1));
            let (mut numbers, mut places) = (device.zeros(count as usize)?, device.zeros(count as usize)?);
            renumber::launch(&device, 1, &mut numbers, &mut places, rows, cols, by)?;

            let (numbers, mut ids) = (numbers.download()?, Vec::from_iter(0..count));
            ids.sort_by_key(|id| id % each);
            assert!(
                ids.iter().map(|&id| numbers[id as usize]).eq(0..count),
                "{count} over {by}: {numbers:?}"
            );

            let mut tiles: Vec<_> = (0..count).map(|id| [id / cols, id % cols]).collect();
            tiles.sort_by_key(|&[row, col]| (row / each, col));
            assert_eq!(places.download()?, tiles, "{rows} x {cols} in bands of {by}");
        }
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn divide(x: &[u32], y: &mut [u32], n: u32, first: u32, second: u32) {
    for i in (local_id().x..n).step_by(64) {
        y[i] = x[i] / first;
        if x[i] > 9 {
            y[i + n] = x[i] % second;
        }
    }
}

#[test]
fn a_divisor_that_a_loop_does_not_change_is_inverted_before_it() -> Outcome {
    for target in crate::targets::kinds() {
        let compiled = divide::kernel().compile(target)?;
        let code = code(&compiled);
        let is_repeated = |at: usize| {
            let jumps_back = |line: &&str| {
                code[..at]
                    .iter()
                    .any(|label| label.strip_suffix(':').is_some_and(|label| line.ends_with(label)))
            };
            code[at..].iter().any(jumps_back)
        };
        let reciprocals: Vec<_> = (0..code.len()).filter(|&at| code[at].contains("_rcp_")).collect();
        assert!(
            reciprocals.len() == 2 && !reciprocals.into_iter().any(is_repeated),
            "{}",
            compiled.assembly()
        );
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn tally(x: &[u32], y: &mut [u32]) {
    let mut counts = [0u32; 120];
    for i in 0..5 {
        counts[x[5 * local_id().x + i]] += i + 1;
    }
    for i in 0..120 {
        y[120 * local_id().x + i] = counts[i];
    }
}

#[test]
fn an_array_may_have_more_elements_than_there_are_registers_for_masks() -> Outcome {
    let indexes = Vec::from_iter((0..5 * 64).map(|i| i * i % 131));
    let mut expected = vec![0; 120 * 64];
    for (i, &index) in (0..).zip(&indexes).filter(|(_, index)| **index < 120) {
        expected[(i / 5 * 120 + index) as usize] += i % 5 + 1;
    }
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut y = device.zeros(expected.len())?;
        tally::launch(&device, 1, &device.upload(&indexes)?, &mut y)?;
        assert_eq!(y.download()?, expected, "{target}");
    }
    Ok(())
}
