//! `over_waves`, `in_vgprs`, `in_agprs` and `show_layout`: what is asked for is kept, or is an error at its line.

use super::{Grid, on, parameters, remarks};
use crate::Outcome;
use wavesmith::Target::{Gfx908, Gfx942, Gfx1201};
use wavesmith::prelude::*;

/// FILE is 0 to leave the choice, 1 for VGPRs and 2 for AGPRs.
#[kernel(workgroup = WAVES * WAVE_SIZE)]
fn gemm<
    const WAVES: u32 = 4,
    const M: u32 = 64,
    const DOWN: u32 = 4,
    const ACROSS: u32 = 1,
    const FILE: u32 = 0,
>(
    a: &Matrix<f16>,
    b: &Matrix<f16>,
    c: &mut Matrix<f32>,
) {
    let mut acc = Tile::<f32, M, 64>::zeros().over_waves::<DOWN, ACROSS>();
    if FILE == 1 {
        acc = acc.in_vgprs();
    } else if FILE == 2 {
        acc = acc.in_agprs();
    }
    for k in (0..a.cols()).step_by(16) {
        acc = mma(a.load::<M, 16>(0, k), b.load::<64, 16>(0, k).t(), acc);
    }
    acc.show_layout();
    c.store(0, 0, acc);
}

fn run(device: &Device, compiled: &Compiled) -> Outcome {
    let (a, b, mut c) = (Grid::random(64, 40, 1), Grid::random(64, 40, 2), device.zeros_matrix(64, 64)?);
    gemm::launch_with(device, compiled, 1, &a.upload(device)?, &b.upload(device)?, &mut c)?;
    a.times(&b).assert_is(&c);
    Ok(())
}

#[test]
fn waves_divide_an_accumulator_as_asked() -> Outcome {
    for [waves, down, across] in [[4, 4, 1], [4, 1, 4], [6, 2, 3]] {
        let options = parameters([("WAVES", waves), ("DOWN", down), ("ACROSS", across)]);
        on(&[Gfx942, Gfx1201], &gemm::kernel(), &options, |device, compiled| {
            let remarks = remarks(compiled);
            assert!(remarks.starts_with("`acc` is 64 x 64 of `f32`"), "{remarks}");
            assert!(remarks.contains(&format!("divided {down} x {across} among waves")), "{remarks}");
            assert_eq!(compiled.stats().lds_bytes, 0);
            run(device, compiled)
        })?;
    }
    Ok(())
}

#[test]
fn an_accumulator_is_in_the_file_that_is_asked_for() -> Outcome {
    // Eight waves leave each 256 registers, which would otherwise all be VGPRs.
    for (file, across, letter, name) in [(0, 1, "v[", "VGPRs"), (2, 1, "a[", "AGPRs"), (2, 2, "a[", "AGPRs")]
    {
        let options = parameters([("WAVES", 4 * across), ("ACROSS", across), ("FILE", file)]);
        on(&[Gfx942], &gemm::kernel(), &options, |device, compiled| {
            let mmas = compiled.assembly().lines().filter(|line| line.contains("v_mfma"));
            let results: Vec<_> = mmas.map(|line| &line.split_whitespace().nth(1).unwrap()[..2]).collect();
            assert!(!results.is_empty() && results.iter().all(|&it| it == letter), "{results:?}");
            assert!(remarks(compiled).contains(&format!("is in {name}")), "{}", remarks(compiled));
            run(device, compiled)
        })?;
    }
    Ok(())
}

#[test]
fn an_operand_that_is_divided_along_k_leaves_partial_sums() -> Outcome {
    #[kernel(workgroup = 3 * WAVE_SIZE)]
    fn k(a: &Matrix<f16>, b: &Matrix<f16>, c: &mut Matrix<f32>) {
        let mut acc = c.load::<16, 32>(0, 0);
        for k in (0..a.cols()).step_by(48) {
            acc = mma(a.load::<16, 48>(0, k).over_waves::<1, 3>(), b.load::<32, 48>(0, k).t(), acc);
        }
        acc.show_layout();
        c.store(0, 0, acc);
    }
    let (a, b) = (Grid::random(16, 130, 1), Grid::random(32, 130, 2));
    on(&[Gfx942, Gfx1201], &k::kernel(), &Options::new(), |device, compiled| {
        let remarks = remarks(compiled);
        assert!(
            remarks.contains("3 waves hold partial sums") && !remarks.contains("every iteration"),
            "{remarks}"
        );
        let mut c = Grid::new(16, 32, |_, _| 5.0).upload(device)?;
        k::launch_with(device, compiled, 1, &a.upload(device)?, &b.upload(device)?, &mut c)?;
        a.times(&b).map(|x| x + 5.0).assert_is(&c);
        Ok(())
    })
}

#[test]
fn what_cannot_be_kept_is_an_error_at_its_line() {
    for (target, values, method, expected) in [
        (
            Gfx942,
            [("DOWN", 3), ("M", 64)],
            "over_waves",
            "the workgroup has 4 waves on gfx942, which cannot share 3 x 1",
        ),
        (
            Gfx942,
            [("DOWN", 0), ("M", 64)],
            "over_waves",
            "the workgroup has 4 waves on gfx942, which cannot share 0 x 1",
        ),
        (Gfx942, [("DOWN", 4), ("M", 2)], "over_waves", "2 rows cannot be divided into 4 parts"),
        (
            Gfx942,
            [("DOWN", 4), ("M", 32)],
            "over_waves",
            "waves cannot divide an MMA of shape (32, 64, 16) into (4, 1, 1)",
        ),
        (Gfx1201, [("FILE", 2), ("M", 64)], "in_agprs", "gfx1201 has no AGPRs"),
        (
            Gfx908,
            [("FILE", 1), ("M", 64)],
            "in_vgprs",
            "this tile cannot be in VGPRs, since an MMA on gfx908",
        ),
        (Gfx942, [("FILE", 1), ("M", 1024)], "in_vgprs", "this tile cannot stay in VGPRs"),
    ] {
        let error = gemm::kernel().compile_with(target, &parameters(values)).unwrap_err();
        assert!(
            error.messages()[0].text().starts_with(expected) && error.to_string().contains(method),
            "{error}"
        );
    }
}
