//! Every kind of loop is tested at its bottom.

use crate::Outcome;
use crate::listing::code;
use wavesmith::prelude::*;

/// Each form counts up from `start` to the next multiple of 8, or searches `x` from there for a zero.
#[kernel(workgroup = 64)]
pub fn walk<const FORM: u32 = 0, const DIVERGES: bool = true>(table: &[u32], y: &mut [u32], from: u32) {
    // A short loop of global loads is given a second branch on purpose, to be taken while they are in flight.
    let mut x = lds::<[u32; 64]>();
    x[local_id().x] = table[local_id().x];
    barrier();
    let mut i = if DIVERGES { from + local_id().x } else { from };
    let mut sum = 0;
    if FORM == 0 {
        while i % 8 != 0 {
            sum += x[i];
            i += 1;
        }
    } else if FORM == 1 {
        // The body uses what the test has loaded.
        while i < 60 && x[i] != 0 {
            sum += x[i];
            i += 1;
        }
    } else if FORM == 2 {
        loop {
            sum += x[i];
            i += 1;
            if i % 8 == 0 {
                break;
            }
        }
    } else {
        sum = loop {
            let square = x[i] * x[i];
            if square == 0 {
                break sum + i;
            }
            sum += square;
            i += 1;
        };
    }
    y[local_id().x] = sum << 8 | i;
}

fn expected(form: u32, x: &[u32], start: u32) -> u32 {
    let at = |i: u32| x.get(i as usize).copied().unwrap_or(0);
    let stops = |&i: &u32| match form {
        0 => i % 8 == 0,
        1 => i >= 60 || at(i) == 0,
        2 => i > start && i % 8 == 0,
        _ => at(i) == 0,
    };
    let end = (start..).find(stops).unwrap();
    let sum: u32 = (start..end).map(|i| at(i).pow(if form == 3 { 2 } else { 1 })).sum();
    (sum + if form == 3 { end } else { 0 }) << 8 | end
}

/// The branches of the kernel's only loop that go back to its top or leave it.
fn loop_branches(compiled: &Compiled) -> usize {
    let lines = code(compiled);
    let destination = |line: &str| {
        let label = line.strip_prefix("s_").filter(|rest| rest.contains("branch"))?.split(' ').nth(1)?;
        lines.iter().position(|line| line.strip_suffix(':') == Some(label))
    };
    let back_edge =
        |bottom: usize| destination(lines[bottom]).filter(|&top| top < bottom).map(|top| (top, bottom));
    let (top, bottom) = (0..lines.len()).find_map(back_edge).expect("there is a loop");
    lines[top..=bottom]
        .iter()
        .filter_map(|line| destination(line))
        .filter(|&to| to == top || to > bottom)
        .count()
}

#[test]
fn a_loop_leaves_or_repeats_by_one_branch() -> Outcome {
    let x: Vec<u32> = (0..64).map(|i| i * 5 % 11).collect();
    for target in [Target::Gfx942, Target::Gfx1201] {
        let device = Device::emulator(target);
        for (form, diverges) in (0..4).flat_map(|form| [(form, false), (form, true)]) {
            let options = Options::new().param("FORM", form).param("DIVERGES", diverges);
            let compiled = walk::kernel().compile_with(target, &options)?;
            for from in [0, 3] {
                let mut y = device.zeros(64)?;
                walk::launch_with(&device, &compiled, 1, &device.upload(&x)?, &mut y, from)?;
                let wanted = (0..64).map(|lane| expected(form, &x, from + lane * u32::from(diverges)));
                assert_eq!(y.download()?, wanted.collect::<Vec<_>>(), "form {form} on {target}");
            }
            assert_eq!(loop_branches(&compiled), 1, "{}", compiled.assembly());
        }
    }
    Ok(())
}
