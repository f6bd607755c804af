//! The examples that use tiles, on every target that runs them.

use super::{Framed, Grid, Number, is_long, on, parameters};
use crate::Outcome;
use crate::examples::schedules;
use crate::kernels::gemm_bias_silu::gemm_bias_silu;
use crate::kernels::gemm_contract::gemm_contract;
use crate::kernels::gemm_direct_lds::gemm_direct_lds;
use crate::kernels::gemm_f16::gemm_f16;
use crate::kernels::gemm_mxfp4::gemm_mxfp4;
use crate::kernels::gemm_pingpong::gemm_pingpong;
use crate::kernels::gemm_tdm::gemm_tdm;
use crate::kernels::gemm_types::*;
use crate::kernels::rmsnorm::rmsnorm;
use crate::kernels::targets_of;
use wavesmith::prelude::*;

/// M, N and K, of a problem or of a tile.
type Size = [u32; 3];
type Launch<A, C> = fn(&Device, &Compiled, (u32, u32), &Matrix<A>, &Matrix<A>, &mut Matrix<C>) -> Outcome;

/// Several groups, ragged on every side.
fn ragged([m, n, k]: Size) -> Size {
    [m + 3, n + 17, 2 * k + 5]
}

/// That, a whole tile, no rows at all, and each trip count from 0 to 5.
fn sizes(tile @ [m, n, k]: Size) -> Vec<Size> {
    let trips =
        [[7, 5, 0], [1, 1, 1], [9, 33, 2 * k - 1], [33, 2, 3 * k], [5, 18, 3 * k + 8], [17, 6, 4 * k + 3]];
    [ragged(tile), [m, n, k], [0, 3, k]].into_iter().chain(trips).collect()
}

/// At least one group, so that an empty problem runs the kernel too.
fn groups([m, n, _]: Size, tile: Size) -> (u32, u32) {
    (n.div_ceil(tile[1]).max(1), m.div_ceil(tile[0]).max(1))
}

struct Problem {
    size: Size,
    /// m x k.
    a: Grid,
    /// n x k.
    b: Grid,
    c: Grid,
}

impl Problem {
    fn new(size @ [m, n, k]: Size) -> Self {
        let (a, b) = (Grid::random(m, k, 1), Grid::random(n, k, 2));
        Problem { size, c: a.times(&b), a, b }
    }

    /// A result that is wrong everywhere.
    fn unwritten<C: Number>(&self, device: &Device) -> Result<Framed<C>, wavesmith::Error> {
        println!("{:?}", self.size);
        Framed::odd(device, &self.c.map(|_| 1000.5))
    }

    fn solve<A: Number, C: Number>(
        &self,
        device: &Device,
        compiled: &Compiled,
        tile: Size,
        launch: Launch<A, C>,
    ) -> Outcome {
        let (a, b) = (Framed::aligned(device, &self.a)?, Framed::aligned(device, &self.b)?);
        let mut c = self.unwritten(device)?;
        launch(device, compiled, groups(self.size, tile), &a.view(), &b.view(), &mut c.view_mut())?;
        c.assert_is(&self.c);
        Ok(())
    }
}

fn problems(tile: Size) -> Vec<Problem> {
    sizes(tile).into_iter().map(Problem::new).collect()
}

/// With its default parameters, which give that tile.
fn multiplies<A: Number, C: Number>(kernel: Kernel, tile: Size, launch: Launch<A, C>) -> Outcome {
    let problems = problems(tile);
    on(targets_of(&kernel), &kernel, &Options::new(), |device, compiled| {
        problems.iter().try_for_each(|problem| problem.solve(device, compiled, tile, launch))
    })
}

macro_rules! gemms {
    ($($test:ident: $kernel:ident, $tile:expr;)*) => {$(
        #[test]
        fn $test() -> Outcome {
            multiplies($kernel::kernel(), $tile, $kernel::launch_with)
        }
    )*};
}

gemms! {
    f16_is_exact: gemm_f16, [128, 128, 32];
    bf16_is_exact: gemm_bf16, [128, 128, 32];
    f32_is_exact: gemm_f32, [128, 128, 16];
    f64_is_exact: gemm_f64, [64, 64, 16];
    i8_is_exact: gemm_i8, [128, 128, 64];
    fp8_is_exact: gemm_fp8, [128, 128, 64];
    fp8_fnuz_is_exact: gemm_fp8_fnuz, [128, 128, 64];
    direct_lds_is_exact: gemm_direct_lds, [128, 128, 32];
    tdm_is_exact: gemm_tdm, [128, 128, 32];
    pingpong_is_exact: gemm_pingpong, [128, 128, 32];
}

#[test]
fn f16_is_exact_at_other_tile_sizes() -> Outcome {
    let mut tiles = vec![[192, 128, 32], [96, 192, 32], [64, 64, 64], [16, 32, 96]];
    if is_long() {
        let sides = [16, 32, 48, 64, 96, 128, 160, 192, 256];
        let all = sides.into_iter().flat_map(|m| sides.map(|n| [32, 64].map(|k| [m, n, k]))).flatten();
        tiles = all.filter(|[m, n, k]| m * n <= 192 * 128 && (m + n) * k <= 16384).collect();
    }
    for tile @ [m, n, k] in tiles {
        let (problem, options) = (Problem::new(ragged(tile)), parameters([("BM", m), ("BN", n), ("BK", k)]));
        on(Target::ALL, &gemm_f16::kernel(), &options, |device, compiled| {
            problem.solve(device, compiled, tile, gemm_f16::launch_with)
        })?;
    }
    Ok(())
}

#[test]
fn every_schedule_and_depth_of_pipeline_is_exact() -> Outcome {
    let tile = [64, 64, 32];
    let problems = [[5, 7, 0], [9, 4, 40], [70, 9, 165]].map(Problem::new);
    let run = |kernel: Kernel, turn: usize, options: Options| {
        let targets = targets_of(&kernel);
        let targets = if is_long() { targets } else { &targets[turn % targets.len()..][..1] };
        on(targets, &kernel, &options.param("BM", 64).param("BN", 64), |device, compiled| {
            problems
                .iter()
                .try_for_each(|problem| problem.solve(device, compiled, tile, gemm_f16::launch_with))
        })
    };
    for (turn, options) in schedules().into_iter().enumerate() {
        run(gemm_f16::kernel(), turn, options.clone())?;
        if is_long() {
            [gemm_direct_lds::kernel(), gemm_tdm::kernel(), gemm_pingpong::kernel()]
                .into_iter()
                .try_for_each(|kernel| run(kernel, turn, options.clone()))?;
        }
    }
    for (turn, stages) in [1, 3, 4, 8].into_iter().enumerate() {
        run(gemm_direct_lds::kernel(), turn, parameters([("STAGES", stages)]))?;
        run(gemm_tdm::kernel(), turn, parameters([("STAGES", stages)]))?;
    }
    Ok(())
}

#[test]
fn contract_is_exact() -> Outcome {
    let tile = [128, 128, 32];
    let problems: Vec<_> =
        problems(tile).into_iter().map(|problem| Problem { b: problem.b.t(), ..problem }).collect();
    on(Target::ALL, &gemm_contract::kernel(), &Options::new(), |device, compiled| {
        problems
            .iter()
            .try_for_each(|problem| problem.solve(device, compiled, tile, gemm_contract::launch_with))
    })
}

#[test]
fn bias_and_silu_are_within_a_rounding() -> Outcome {
    let tile = [128, 128, 32];
    let problems = [ragged(tile), [7, 5, 0], [3, 40, 9]].map(Problem::new);
    on(Target::ALL, &gemm_bias_silu::kernel(), &Options::new(), |device, compiled| {
        for problem @ &Problem { size, .. } in &problems {
            let bias = Grid::random(1, size[1], 3).map(|value| value * 0.75);
            let (a, b) = (Framed::aligned(device, &problem.a)?, Framed::aligned(device, &problem.b)?);
            let (added, mut c) = (Framed::odd(device, &bias)?, problem.unwritten(device)?);
            let groups = groups(size, tile);
            gemm_bias_silu::launch_with(
                device,
                compiled,
                groups,
                &a.view(),
                &b.view(),
                &added.view(),
                &mut c.view_mut(),
            )?;
            let sums = Grid::new(size[0], size[1], |row, col| problem.c.at(row, col) + bias.at(0, col));
            c.assert_near(&sums.map(|x| x / (1.0 + (-x).exp())), |expected| expected.abs() / 2000.0 + 1e-7);
        }
        Ok(())
    })
}

#[test]
fn mxfp4_is_exact() -> Outcome {
    let (kernel, tile) = (gemm_mxfp4::kernel(), [128, 128, 256]);
    let scaled = |size @ [m, n, k]: Size| {
        let (a, b) = (Grid::random(m, k, 1).map(|x| x / 2.0), Grid::random(n, k, 2).map(|x| x * 2.0));
        let scales = [(m, 3), (n, 4)]
            .map(|(rows, seed)| Grid::random(rows, k.div_ceil(32), seed).map(|x| (x / 2.0).round().exp2()));
        let [left, right] = [(&a, &scales[0]), (&b, &scales[1])].map(|(factor, scales)| {
            Grid::new(factor.rows, k, |row, col| factor.at(row, col) * scales.at(row, col / 32))
        });
        (Problem { size, a, b, c: left.times(&right) }, scales)
    };
    let problems: Vec<_> = sizes(tile).into_iter().map(scaled).collect();
    let check = |device: &Device, compiled: &Compiled| {
        for (problem, scales) in &problems {
            let (a, b) = (Framed::aligned(device, &problem.a)?, Framed::aligned(device, &problem.b)?);
            let (a_scales, b_scales) =
                (Framed::aligned(device, &scales[0])?, Framed::aligned(device, &scales[1])?);
            let (mut c, groups) = (problem.unwritten(device)?, groups(problem.size, tile));
            gemm_mxfp4::launch_with(
                device,
                compiled,
                groups,
                &a.view(),
                &a_scales.view(),
                &b.view(),
                &b_scales.view(),
                &mut c.view_mut(),
            )?;
            c.assert_is(&problem.c);
        }
        Ok(())
    };
    on(targets_of(&kernel), &kernel, &Options::new(), check)?;
    // At the usual depth, lanes trade the words of scales that they have loaded. At this one, they load bytes.
    on(&[Target::Gfx950], &kernel, &Options::new().param("BK", 128), check)
}

#[test]
fn rmsnorm_is_within_a_rounding() -> Outcome {
    on(Target::ALL, &rmsnorm::kernel(), &Options::new(), |device, compiled| {
        for (rows, cols) in [(0, 8), (3, 0), (1, 1), (4, 512), (9, 77), (5, 1300)] {
            let (x, weight) = (Grid::random(rows, cols, 1), Grid::random(1, cols, 2).map(|w| w / 4.0 + 1.0));
            let (input, gains) = (Framed::aligned(device, &x)?, Framed::aligned(device, &weight)?);
            let mut y = Framed::aligned(device, &x.map(|_| 99.0))?;
            rmsnorm::launch_with(
                device,
                compiled,
                rows / 4 + 1,
                &input.view(),
                &gains.view(),
                &mut y.view_mut(),
                0.01,
            )?;
            let squares = x.times(&x);
            let expected = Grid::new(rows, cols, |row, col| {
                x.at(row, col) * weight.at(0, col) / (squares.at(row, row) / f64::from(cols) + 0.01).sqrt()
            });
            y.assert_near(&expected, |expected| expected.abs() / 2000.0);
        }
        Ok(())
    })
}
