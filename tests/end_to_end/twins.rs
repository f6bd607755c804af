//! Abstractions are free: a kernel with options, enums and iterators costs no more than its plain twin, and gives the
//! same results.

use crate::Outcome;
use crate::listing::{code, starting};
use wavesmith::prelude::*;

#[kernels]
mod pairs {
    enum Kind {
        Skip,
        Scaled(f32),
        Pair(f32, f32),
    }

    fn classify(x: &[f32], i: u32) -> Kind {
        if x[i] < 0.0 {
            Kind::Skip
        } else if x[i] < 3.0 {
            Kind::Scaled(x[i + 1])
        } else {
            Kind::Pair(x[i + 2], x[i + 3])
        }
    }

    fn positive_after(x: &[f32], i: u32, n: u32) -> Option<f32> {
        let next = *x.get(i + n)?;
        (next > 0.0).then(|| next * x[i])
    }

    struct Halving(u32);

    impl Iterator for Halving {
        type Item = u32;
        fn next(&mut self) -> Option<u32> {
            if self.0 == 0 {
                return None;
            }
            self.0 /= 2;
            Some(self.0)
        }
    }

    /// `CASE` chooses the pair, and `PLAIN` one of its twins.
    #[kernel(workgroup = 64)]
    pub fn twin<const CASE: u32 = 0, const PLAIN: bool = false>(x: &[f32], w: &[f32], y: &mut [f32], n: u32) {
        let (i, mut sum) = (global_id().x, 0.0f32);
        match (CASE, PLAIN) {
            (0, false) => {
                if let Some(value) = positive_after(x, i, n) {
                    y[i] = value;
                }
                return;
            }
            (0, true) => {
                if i + n < x.len() && x[i + n] > 0.0 {
                    y[i] = x[i + n] * x[i];
                }
                return;
            }
            (1, false) => {
                match classify(x, i) {
                    Kind::Skip => {}
                    Kind::Scaled(a) => y[i] = a * 2.0,
                    Kind::Pair(a, b) => y[i] = a + b,
                }
                return;
            }
            (1, true) => {
                if x[i] < 0.0 {
                } else if x[i] < 3.0 {
                    y[i] = x[i + 1] * 2.0;
                } else {
                    y[i] = x[i + 2] + x[i + 3];
                }
                return;
            }
            (2, false) => sum = (i < n).then(|| x[i]).filter(|&v| v > 1.0).map(|v| v * w[i]).unwrap_or(7.0),
            (2, true) => sum = if i < n && x[i] > 1.0 { x[i] * w[i] } else { 7.0 },
            (3, false) => sum = x.iter().zip(w).fold(0.0, |sum, (a, b)| sum + a * b),
            (3, true) => {
                for k in 0..x.len().min(w.len()) {
                    sum += x[k] * w[k];
                }
            }
            (4, false) => {
                for (k, v) in x.iter().enumerate().rev() {
                    sum += v * k as f32;
                }
            }
            (4, true) => {
                for k in (0..x.len()).rev() {
                    sum += x[k] * k as f32;
                }
            }
            (5, false) => sum = x[i..n].iter().filter(|&&v| v > 0.0).map(|v| v * v).sum(),
            (5, true) => {
                sum = -0.0;
                for k in i..n.min(x.len()) {
                    if x[k] > 0.0 {
                        sum += x[k] * x[k];
                    }
                }
            }
            (6, false) => {
                for pair in x.chunks_exact(2) {
                    sum += pair[0] * pair[1];
                }
            }
            (6, true) => {
                for k in 0..x.len() / 2 {
                    sum += x[2 * k] * x[2 * k + 1];
                }
            }
            (7, false) => {
                for k in Halving(i) {
                    sum += x[k];
                }
            }
            (7, true) => {
                let mut k = i;
                while k != 0 {
                    k /= 2;
                    sum += x[k];
                }
            }
            (8, false) => sum = x.iter().position(|&v| v > w[i]).map_or(-1.0, |k| k as f32),
            (8, true) => {
                sum = -1.0;
                for k in 0..x.len() {
                    if x[k] > w[i] {
                        sum = k as f32;
                        break;
                    }
                }
            }
            (9, false) => {
                let values: [f32; 4] = std::array::from_fn(|k| x[i as usize + k]);
                sum = values.iter().copied().reduce(f32::max).unwrap();
            }
            (9, true) => sum = x[i].max(x[i + 1]).max(x[i + 2]).max(x[i + 3]),
            (10, false) => {
                for k in (i..n).step_by(64).filter(|k| k % 3 != 0) {
                    sum += x[k];
                }
            }
            (10, true) => {
                for k in (i..n).step_by(64) {
                    if k % 3 != 0 {
                        sum += x[k];
                    }
                }
            }
            (11, false) => {
                for piece in x.chunks(n) {
                    sum += piece.iter().fold(0.0, |most, &v| v.max(most));
                }
            }
            (11, true) => {
                assert!(n != 0);
                for start in (0..x.len().div_ceil(n)).map(|piece| piece * n) {
                    let mut most = 0.0;
                    for k in 0..n.min(x.len() - start) {
                        most = x[start + k].max(most);
                    }
                    sum += most;
                }
            }
            (12, false) => sum = if x.iter().any(|&v| v > w[i]) { 1.0 } else { 0.0 },
            (12, true) => {
                for k in 0..x.len() {
                    if x[k] > w[i] {
                        sum = 1.0;
                        break;
                    }
                }
            }
            (13, false) => sum = x.get(i.checked_sub(n).unwrap_or(5)).copied().unwrap_or(1.0),
            _ => {
                let k = if i >= n { i - n } else { 5 };
                sum = if k < x.len() { x[k] } else { 1.0 };
            }
        }
        y[i] = sum;
    }
}

/// For each pair, how many instructions the first twin may have beyond the plain one. An iterator counts its items
/// first and then counts from 0, which takes a few before the loop.
const EXTRA: [usize; 14] = [0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 8, 0, 0, 0];

#[test]
fn they_cost_and_give_the_same() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let numbers = |count: i32, step: i32| Vec::from_iter((0..count).map(|i| (i * step % 13 - 5) as f32));
    let (x, w) = (device.upload(&numbers(71, 5))?, device.upload(&numbers(64, 3))?);
    let is_work = |line: &&str| !["s_nop", "s_wait", ".L"].iter().any(|it| line.starts_with(it));
    let mut wrong = Vec::new();
    for (case, extra) in (0u32..).zip(EXTRA) {
        let mut twins = Vec::new();
        for plain in [false, true] {
            let options = Options::new().param("CASE", case).param("PLAIN", plain);
            let (compiled, mut y) =
                (pairs::twin::kernel().compile_with(device.target(), &options)?, device.zeros(64)?);
            pairs::twin::launch_with(&device, &compiled, 1, &x, &w, &mut y, 40)?;
            twins.push((
                y.download()?,
                code(&compiled).into_iter().filter(is_work).count(),
                code(&compiled).join("\n"),
            ));
        }
        assert_eq!(twins[0].0, twins[1].0, "case {case}");
        if twins[0].1 > twins[1].1 + extra {
            wrong.push(format!(
                "case {case}: {} for {}\n{}\n\n{}",
                twins[0].1, twins[1].1, twins[0].2, twins[1].2
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    Ok(())
}

#[kernels]
mod blocks {
    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct Block {
        pub scale: f16,
        pub codes: [i8; 32],
    }

    #[kernel(workgroup = 64)]
    pub fn sum(blocks: &[Block], y: &mut [f32]) {
        let block = &blocks[global_id().x as usize];
        y[global_id().x] =
            block.scale as f32 * block.codes.iter().map(|&code| code as i32).sum::<i32>() as f32;
    }
}

#[test]
fn the_bytes_of_a_struct_share_wide_loads() -> Outcome {
    let compiled = blocks::sum::kernel().compile(Target::Gfx942)?;
    assert_eq!(starting(&compiled, "buffer_load").len(), 3, "{}", compiled.assembly());
    Ok(())
}

#[kernels]
mod norms {
    trait Activation {
        fn apply(&self, x: f32) -> f32;
    }

    struct Leaky {
        slope: f32,
    }

    impl Activation for Leaky {
        fn apply(&self, x: f32) -> f32 {
            x.max(x * self.slope)
        }
    }

    fn weighted(x: [f32; 4], weights: [f32; 4], f: impl Fn(f32) -> f32) -> f32 {
        x.into_iter().zip(weights).map(|(x, weight)| f(x) * weight).fold(1.0, |sum, term| sum + term)
    }

    #[kernel(workgroup = 64)]
    pub fn layered(x: &[[f32; 4]], w: &[[f32; 4]], slope: f32, y: &mut [f32]) {
        let (i, activation) = (global_id().x as usize, Leaky { slope });
        y[i] = weighted(x[i], w[i], |x| activation.apply(x));
    }

    #[kernel(workgroup = 64)]
    pub fn plain(x: &[[f32; 4]], w: &[[f32; 4]], slope: f32, y: &mut [f32]) {
        let i = global_id().x;
        let (x, weights, mut sum) = (x[i], w[i], 1.0);
        #[unroll]
        for k in 0..4 {
            sum += x[k].max(x[k] * slope) * weights[k];
        }
        y[i] = sum;
    }
}

#[test]
fn traits_closures_and_iterators_leave_the_very_same_instructions() -> Outcome {
    for target in [Target::Gfx90a, Target::Gfx942, Target::Gfx1100, Target::Gfx1201, Target::Gfx1250] {
        let (layered, plain) =
            (norms::layered::kernel().compile(target)?, norms::plain::kernel().compile(target)?);
        assert_eq!(code(&layered), code(&plain), "{target}");
    }
    Ok(())
}
