//! Kernels at the size of programs: modules, helpers, outer constants, generic kernels, tuples, structs and `match`.

use crate::Outcome;
use crate::rust::same_as_rust;
use wavesmith::prelude::*;

same_as_rust! {
    helpers_return_early_and_see_only_their_own_names {
        const LIMIT: u32 = STEP * 7;
        const STEP: u32 = 3;

        fn f(n: u32) -> u32 {
            fn twice(n: u32) -> u32 {
                2 * n + STEP
            }
            let mut i = 0;
            'search: loop {
                if first_factor(n + i) > 5 || i > LIMIT {
                    break 'search;
                }
                i += 1;
            }
            twice(i) * 1000 + first_factor(twice(n))
        }

        fn first_factor(n: u32) -> u32 {
            'search: for i in 2..n {
                if i > LIMIT {
                    break 'search;
                } else if n.is_multiple_of(i) {
                    return i;
                }
            }
            n
        }
    }

    references_carry_changes_out_of_loops {
        fn step(state: &mut u32, by: &u32) {
            if *state % 2 == 1 {
                *state = *state * 3 + *by;
                return;
            }
            *state /= 2;
        }

        fn steps(state: &mut u32, counts: &mut [u32; 2], n: u32) {
            for _ in 0..n {
                step(state, &1);
                counts[0] += *state;
            }
            for _ in 0..2 {
                *state += 1;
            }
        }

        fn f(n: u32) -> u32 {
            let (mut state, mut counts) = (n, [0, 5]);
            for i in 0..3 {
                steps(&mut state, &mut counts, i + n % 3);
                step(&mut counts[1], &n);
            }
            state + 100 * counts[0] + 7 * counts[1]
        }
    }

    generic_parameters_are_given_or_inferred {
        fn larger<T: PartialOrd>(a: T, b: T) -> T {
            if a > b { a } else { b }
        }

        fn scaled<const BY: u32, const NEGATE: bool>(n: u32) -> u32 {
            if NEGATE { !(n * BY) } else { n * BY }
        }

        fn f(n: u32) -> u32 {
            let small = larger(n as u8, 50).wrapping_mul(5);
            small as u32 + larger(n as f32 / 8.0, 2.5) as u32 + (scaled::<3, true>(n) ^ scaled::<{ 2 + 3 }, false>(n)) / 4
        }
    }

    constant_arguments_keep_their_sign_and_width {
        const WIDE: u64 = 5 << 40;
        const BACK: i32 = -12;

        fn top<const BITS: u64>() -> u32 {
            (BITS >> 40) as u32
        }

        fn shifted<const BY: i32>(n: u32) -> u32 {
            (n as i32 + BY) as u32
        }

        fn f(n: u32) -> u32 {
            top::<WIDE>() + shifted::<{ BACK / 4 }>(n + 3) + shifted::<-1>(1)
        }
    }

    arguments_are_evaluated_in_order {
        struct Two {
            left: u32,
            right: u32,
        }

        fn bump(counter: &mut u32) -> u32 {
            *counter += 1;
            *counter
        }

        fn mix(before: u32, into: &mut u32, by: u32, after: u32) {
            for i in 0..by % 4 {
                if i + before == 9 {
                    return;
                }
                *into = *into * 3 + after;
            }
        }

        fn f(n: u32) -> u32 {
            let mut two = Two { right: n, left: n % 5 };
            mix(two.right, &mut two.left, bump(&mut two.right), two.right);
            let mut tries = 0;
            let class = match (bump(&mut two.right) % 3, n) {
                (0, n) if bump(&mut tries) + n > 50 => 1,
                (0 | 1, _) if bump(&mut tries) == 2 => 2,
                (n, _) => 3 + n,
            };
            two.left * 1000 + two.right + 100_000 * (class + 10 * tries)
        }
    }

    tuples_and_structs_are_values {
        type Pair = (u32, f32);

        #[derive(Clone, Copy)]
        struct Running {
            best: Pair,
            sums: [u32; 2],
            count: u8,
        }

        fn add(running: Running, n: u32) -> Running {
            let best = if n % 7 > running.best.0 { (n % 7, n as f32) } else { running.best };
            Running { count: running.count + 1, best, ..running }
        }

        fn split(n: u32) -> (u32, (u32, bool)) {
            (n / 10, (n % 10, n > 42))
        }

        fn f(n: u32) -> u32 {
            let mut running = Running { best: (0, 0.5), sums: [1, 2], count: 0 };
            let (mut tens, (mut ones, is_large)) = split(n);
            while tens > 0 {
                running = add(running, n + tens);
                running.sums[1] += ones;
                running.best.1 += 1.0;
                (tens, (ones, _)) = split(tens * 10 - 3);
            }
            let Running { best: (top, at), count, .. } = running;
            top + 10 * at as u32 + 10_000 * count as u32 + 100_000 * running.sums[1] + running.sums[0] * is_large as u32
        }
    }

    a_match_takes_the_first_arm_that_fits {
        const ANSWER: u32 = 42;

        fn f(n: u32) -> u32 {
            let mut total = match n {
                0 | 7 => 1,
                ANSWER => 2,
                1..5 => 3,
                90.. => return 4,
                odd if odd % 2 == 1 => odd * 100,
                5..=20 => 5,
                other => other,
            };
            for i in 0..4 {
                match (i, n as i32 - 50) {
                    (0, -3..=3) => continue,
                    (2, total) if total > 30 => break,
                    (_, ..0) => total += 10_000,
                    _ => {}
                }
                total += match n > 60 {
                    true => 100_000,
                    false => 0,
                };
            }
            total
        }
    }
}

#[kernels]
mod layers {
    use wavesmith::prelude::*;

    const HALF: usize = 16;
    /// The side of a tile.
    pub const SIDE: usize = 2 * HALF;
    type Sum = Tile<f32, SIDE, SIDE>;

    fn fetch<T, const R: u32, const C: u32>(to: &mut LdsTile<T, R, C>, from: &Matrix<T>, step: u32) {
        to.copy_from(from, 0, step * C);
    }

    fn gram<T>(a: &Matrix<T>, sum: &mut Sum) {
        let mut s = lds_tile::<T, SIDE, 32>();
        #[pipeline(stages = 2)]
        for step in 0..a.cols().div_ceil(32) {
            fetch(&mut s, a, step);
            *sum = mma(s.load(), s.load().t(), *sum);
        }
    }

    fn centred<const R: u32, const C: u32>(t: Tile<f32, R, C>) -> (Tile<f32, R, C>, Tile<f32, R, 1>) {
        (t - t.row_max(), t.row_max())
    }

    fn last(values: &[f32]) -> f32 {
        values[values.len() - 1]
    }

    /// One kernel for two types.
    #[kernel(workgroup = 64, types(f16, bf16), targets(gfx1201))]
    pub fn similarity<T>(batches: &Tensor<T, 3>, weights: &[f32], c: &mut Matrix<f32>) {
        let mut sum = Sum::zeros();
        for batch in 0..batches.size(0) {
            gram(batches.at(batch), &mut sum);
        }
        let (rest, top) = centred(sum);
        c.store(0, 0, rest + top * last(&weights[..2]));
    }

    #[cfg(any())]
    #[kernel]
    pub fn similarity() {}
}

#[test]
fn helpers_take_memory_and_tiles() -> Outcome {
    let values: Vec<f32> = (0..2 * 3 * 40).map(|i| (i * i % 5) as f32 - 2.0).collect();
    let at = |batch: usize, row: usize, k: usize| values[(batch * 3 + row) * 40 + k];
    let gram = |row, col| (0..80).map(|i| at(i / 40, row, i % 40) * at(i / 40, col, i % 40)).sum::<f32>();
    let top = |row| (0..3).map(|col| gram(row, col)).fold(0.0, f32::max);
    let expected: Vec<f32> = (0..9).map(|i| gram(i / 3, i % 3) + 2.0 * top(i / 3)).collect();
    assert_eq!((layers::SIDE, layers::similarity::<bf16>::kernel().name()), (32, "similarity_bf16"));
    for target in [Target::Gfx90a, Target::Gfx1100] {
        let device = Device::emulator(target);
        let (weights, mut c) = (device.upload(&[9.0, 3.0, 9.0])?, device.zeros_matrix(3, 3)?);
        let halves =
            device.upload_tensor(&Vec::from_iter(values.iter().copied().map(f16::from_f32)), [2, 3, 40])?;
        layers::similarity::<f16>::launch(&device, 1, &halves, &weights, &mut c)?;
        assert_eq!(c.download()?, expected);
        let brains =
            device.upload_tensor(&Vec::from_iter(values.iter().copied().map(bf16::from_f32)), [2, 3, 40])?;
        let mut c = device.zeros_matrix(3, 3)?;
        layers::similarity::<bf16>::launch(&device, 1, &brains, &weights, &mut c)?;
        assert_eq!(c.download()?, expected);
    }
    Ok(())
}

#[kernel(workgroup = 64, types((u8, f32), (i16, i64)))]
fn convert<From, To>(x: &[From], y: &mut [To]) {
    y[global_id().x] = To::from(x[global_id().x].min(From::MAX / 2));
}

#[test]
fn a_kernel_may_have_several_type_parameters() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let (mut singles, mut longs) = (device.zeros(2)?, device.zeros(2)?);
    convert::<u8, f32>::launch(&device, 1, &device.upload(&[3, 200])?, &mut singles)?;
    convert::<i16, i64>::launch(&device, 1, &device.upload(&[-3, 20_000])?, &mut longs)?;
    assert_eq!((singles.download()?, longs.download()?), (vec![3.0, 127.0], vec![-3, 16_383]));
    Ok(())
}

mod settings {
    pub const GROUP: usize = 32;
    pub const OFFSET: i16 = -7;
    pub const NEGATIVE: i32 = -1;
}

#[test]
fn outer_constants_are_values_and_sizes() -> Outcome {
    const GAIN: f32 = 1.5;
    const EACH: u8 = 3;

    #[kernel(workgroup = settings::GROUP)]
    fn amplify<const COUNT: u32 = { EACH as u32 - 1 }>(y: &mut [f32]) {
        let terms = [GAIN; EACH];
        let i = global_id().x;
        y[i] = terms[i] * y[i] + settings::OFFSET as f32 + (COUNT * terms.len()) as f32;
    }
    let device = Device::emulator(Target::Gfx1201);
    let mut y = device.upload(&[2.0; 33])?;
    amplify::launch(&device, 1, &mut y)?;
    let y = y.download()?;
    assert_eq!([y[2], y[3], y[31], y[32]], [2.0, -1.0, -1.0, 2.0]);

    let error = amplify::kernel().compile_with(Target::Gfx942, &Options::new().param("GAIN", 2)).unwrap_err();
    assert!(error.messages()[0].text().ends_with("has no parameter \"GAIN\"; it has COUNT"), "{error}");

    #[kernel(workgroup = settings::NEGATIVE)]
    fn nobody() {}
    let error = nobody::kernel().compile(Target::Gfx942).unwrap_err();
    assert!(error.to_string().contains("`settings::NEGATIVE` is negative"), "{error}");
    Ok(())
}

#[kernel(workgroup = 64)]
fn adaptive(a: &Matrix<f64>, c: &mut Matrix<f64>) {
    let t = a.load::<16, 16>(0, 0);
    let square = if target::has(mma_f64) { mma(t, t, Tile::zeros()) } else { t };
    c.store(0, 0, if target::is(gfx90a, gfx1250) { -square } else { square });
}

#[test]
fn code_for_other_targets_is_left_out() -> Outcome {
    use Target::*;
    for (target, expected) in [(Gfx90a, -9.0), (Gfx950, 9.0), (Gfx1100, 3.0), (Gfx1250, -3.0)] {
        let device = Device::emulator(target);
        let mut c = device.zeros_matrix(1, 1)?;
        adaptive::launch(&device, 1, &device.upload_matrix(&[3.0], 1, 1)?, &mut c)?;
        assert_eq!(c.download()?, [expected]);
    }
    Ok(())
}

#[kernel(workgroup = 64, targets(gfx942))]
fn _a_uniform_field_may_guard_a_barrier(n: u32) {
    let pair = (local_id().x, n);
    if pair.1 > 0 {
        barrier();
    }
}
