//! The examples that have no tiles, on every target and under every policy, at ragged sizes and at size 0.

use crate::kernels::collatz::collatz;
use crate::kernels::copy_nt::copy_nt;
use crate::kernels::histogram::histogram;
use crate::kernels::reduce_sum::reduce_sum;
use crate::kernels::saxpy::saxpy;
use crate::kernels::scan::scan;
use crate::kernels::softmax::softmax;
use crate::kernels::transpose::transpose;
use crate::{Outcome, kernels};
use std::sync::LazyLock;
use wavesmith::prelude::*;

const SIZES: [u32; 6] = [0, 1, 63, 256, 257, 1001];

/// Whether it is the first of its kind.
pub fn leads(target: Target) -> bool {
    crate::targets::SIBLINGS.iter().all(|family| !family[1..].contains(&target))
}

/// Every example, compiled once for each kind of target that runs it.
pub static COMPILED: LazyLock<Vec<Compiled>> = LazyLock::new(|| {
    let compile = |kernel: Kernel| {
        kernels::targets_of(&kernel)
            .iter()
            .filter(|&&target| leads(target))
            .map(move |&target| kernel.compile(target).unwrap())
    };
    kernels::all().into_iter().flat_map(compile).collect()
});

/// Every policy, with every cost where it matters.
pub fn schedules() -> Vec<Options> {
    let blind = [Policy::Sequential, Policy::RoundRobin, Policy::Random(1), Policy::Random(2)]
        .map(|policy| Options::new().policy(policy));
    let costs = [Cost::Latency, Cost::Uniform, Cost::MinNops, Cost::WaitCntNop];
    let priced = costs.into_iter().flat_map(|cost| {
        [Policy::Cooperative, Policy::Priority].map(|policy| Options::new().policy(policy).cost(cost.clone()))
    });
    blind.into_iter().chain(priced).collect()
}

pub fn everywhere(kernel: &Kernel, run: impl Fn(&Device, &Compiled) -> Outcome) -> Outcome {
    for (turn, options) in schedules().into_iter().enumerate() {
        for target in crate::targets::kinds_among(Target::ALL, turn) {
            println!("{target}, {options:?}");
            run(&Device::emulator(target), &kernel.compile_with(target, &options)?)?;
        }
    }
    Ok(())
}

/// Numbers between -4 and 4 with no pattern.
fn numbers(count: u32, seed: u32) -> Vec<f32> {
    (0..count).map(|i| ((i + seed).wrapping_mul(0x9e37_79b9) >> 8) as f32 / (1 << 21) as f32 - 4.0).collect()
}

/// At least one group, so that size 0 runs the kernel too.
fn groups(count: u32, each: u32) -> u32 {
    count.div_ceil(each).max(1)
}

#[test]
fn saxpy_is_exact() -> Outcome {
    everywhere(&saxpy::kernel(), |device, compiled| {
        for n in SIZES {
            let (xs, ys) = (numbers(n, 1), numbers(n, 7777));
            let mut y = device.upload(&ys)?;
            saxpy::launch_with(device, compiled, groups(n, 256), &device.upload(&xs)?, &mut y, 1.1)?;
            assert_eq!(
                y.download()?,
                xs.iter().zip(&ys).map(|(&x, &y)| 1.1f32.mul_add(x, y)).collect::<Vec<_>>()
            );
        }
        Ok(())
    })
}

#[test]
fn copy_nt_copies_and_stops_at_the_end() -> Outcome {
    everywhere(&copy_nt::kernel(), |device, compiled| {
        for n in SIZES {
            let mut expected = numbers(4 * n, 3).as_chunks::<4>().0.to_vec();
            let (src, mut dst) = (device.upload(&expected)?, device.upload(&vec![[9.0; 4]; n as usize + 2])?);
            copy_nt::launch_with(device, compiled, 2, &src, &mut dst)?;
            expected.extend([[9.0; 4]; 2]);
            assert_eq!(dst.download()?, expected);
        }
        Ok(())
    })
}

#[test]
fn reduce_sum_is_within_its_tolerance() -> Outcome {
    everywhere(&reduce_sum::kernel(), |device, compiled| {
        for n in SIZES {
            let (xs, groups) = (numbers(n, 5), 3);
            let mut out = device.upload(&[10.0])?;
            reduce_sum::launch_with(device, compiled, groups, &device.upload(&xs)?, &mut out)?;
            let sum = |map: fn(f64) -> f64| 10.0 + xs.iter().map(|&x| map(x.into())).sum::<f64>();
            let tolerance =
                f64::from(n.div_ceil(256 * groups) + 16 + groups) * 2f64.powi(-24) * sum(f64::abs);
            assert!((f64::from(out.download()?[0]) - sum(|x| x)).abs() <= tolerance, "{n} elements");
        }
        Ok(())
    })
}

#[test]
fn softmax_is_within_its_tolerance() -> Outcome {
    everywhere(&softmax::kernel(), |device, compiled| {
        for cols in SIZES {
            let xs = numbers(2 * cols, 9);
            let mut y = device.zeros(xs.len())?;
            softmax::launch_with(device, compiled, 2, &device.upload(&xs)?, &mut y, cols)?;
            let width = cols.max(1) as usize;
            for (row, results) in xs.chunks(width).zip(y.download()?.chunks(width)) {
                let sum: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
                for (&x, &result) in row.iter().zip(results) {
                    let expected = f64::from(x).exp() / sum;
                    assert!(
                        (f64::from(result) - expected).abs() <= 1e-5 * expected + 1e-9,
                        "{result} for {expected}"
                    );
                }
            }
        }
        Ok(())
    })
}

#[test]
fn transpose_is_exact() -> Outcome {
    everywhere(&transpose::kernel(), |device, compiled| {
        for (rows, cols) in [(0, 0), (0, 5), (5, 0), (1, 1), (32, 32), (33, 70), (65, 31)] {
            let src = numbers(rows * cols, 11);
            let mut dst = device.zeros(src.len())?;
            transpose::launch_with(
                device,
                compiled,
                (groups(cols, 32), groups(rows, 32)),
                &device.upload(&src)?,
                &mut dst,
                rows,
                cols,
            )?;
            let expected: Vec<f32> = (0..cols)
                .flat_map(|c| (0..rows).map(move |r| r * cols + c))
                .map(|i| src[i as usize])
                .collect();
            assert_eq!(dst.download()?, expected, "{rows} by {cols}");
        }
        Ok(())
    })
}

#[test]
fn collatz_counts_each_lanes_own_steps() -> Outcome {
    const LIMIT: u32 = 120;
    let steps = |start: u32| {
        let orbit = std::iter::successors(Some(u64::from(start)), |n| {
            Some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 })
        });
        orbit.take(LIMIT as usize + 1).position(|n| n == 1).map_or(u32::MAX, |steps| steps as u32)
    };
    everywhere(&collatz::kernel(), |device, compiled| {
        for n in [0, 1, 2, 65, 130] {
            let starts: Vec<u32> = (0..n).map(|i| if i == 99 { u32::MAX } else { i }).collect();
            let mut taken = device.zeros(starts.len())?;
            collatz::launch_with(
                device,
                compiled,
                groups(n, 64),
                &device.upload(&starts)?,
                &mut taken,
                LIMIT,
            )?;
            assert_eq!(taken.download()?, starts.into_iter().map(steps).collect::<Vec<_>>());
        }
        Ok(())
    })
}

#[test]
fn histogram_adds_each_byte_to_its_count() -> Outcome {
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), histogram::kernel().compile(target)?);
        for n in SIZES {
            let bytes: Vec<u8> = numbers(n, 5).iter().map(|x| (x * x * 16.0) as u8).collect();
            let (mut expected, mut counts) = ([7; 256], device.upload(&[7; 256])?);
            bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
            histogram::launch_with(&device, &compiled, 3, &device.upload(&bytes)?, &mut counts)?;
            assert_eq!(counts.download()?, expected, "{n} on {target}");
        }
    }
    Ok(())
}

#[test]
fn scan_carries_its_sum_from_group_to_group() -> Outcome {
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), scan::kernel().compile(target)?);
        for n in [0, 1, 1023, 1025, 9001] {
            let xs: Vec<u32> = numbers(n, 9).into_iter().map(f32::to_bits).collect();
            let (mut y, mut states) =
                (device.upload(&xs)?, device.upload(&vec![0; groups(n, 1024) as usize + 1])?);
            scan::launch_with(
                &device,
                &compiled,
                groups(n, 1024),
                &device.upload(&xs)?,
                &mut y,
                &mut states,
            )?;
            let sums = xs.iter().scan(0u32, |sum, &x| {
                *sum = sum.wrapping_add(x);
                Some(*sum)
            });
            assert!(sums.eq(y.download()?), "{n} on {target}");
        }
    }
    Ok(())
}
