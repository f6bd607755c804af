//! Kernels that use the library, from a crate that imports nothing by glob but the library's products.

use wavesmith::lang::{global_id, lds_tile, local_id};
use wavesmith::{f16, kernel, Device, Error, Matrix, Target};
use wavesmith_library::products::*;
use wavesmith_library::{group, moments, z_score};

/// The library has a private constant of this name, and means its own.
const EPSILON: f32 = 100.0;

#[kernel(workgroup = group::SIZE)]
fn normalise(y: &mut [f32]) {
    let value = y[global_id().x];
    let all: moments::Moments = moments::of(value);
    y[local_id().x] = z_score(value, moments::Moments { mean: 1.0, ..all }) + EPSILON;
}

#[test]
fn names_in_a_function_mean_what_they_do_where_it_is_written() -> Result<(), Error> {
    for target in [Target::Gfx942, Target::Gfx1201] {
        let device = Device::emulator(target);
        let mut y = device.upload(&[7.0; 128])?;
        normalise::launch(&device, 1, &mut y)?;
        assert_eq!(y.download()?, [112.0; 128]);
    }
    Ok(())
}

#[test]
fn assembly_quotes_each_line_from_its_own_file() -> Result<(), Error> {
    let compiled = normalise::kernel().compile(Target::Gfx942)?;
    let files = [("lib.rs", include_str!("../src/lib.rs")), ("user.rs", include_str!("user.rs"))];
    for (name, source) in files {
        let prefix = format!("\t; {name}:");
        let quotes =
            compiled.assembly().lines().filter_map(|line| line.strip_prefix(&prefix)?.split_once(": "));
        let quotes: Vec<_> = quotes.collect();
        assert!(quotes.len() > 1, "{}", compiled.assembly());
        for (number, text) in quotes {
            assert_eq!(source.lines().nth(number.parse::<usize>().unwrap() - 1).map(str::trim), Some(text));
        }
    }
    Ok(())
}

#[kernel(workgroup = 64, targets(gfx942))]
fn similarity(a: &Matrix<f16>, c: &mut Matrix<f32>) {
    let (mut staging, mut sum) = (lds_tile::<f16, SIDE, 16>(), Sum::zeros());
    gram(a, &mut staging, &mut sum);
    c.store(0, 0, sum);
}

#[test]
fn functions_take_matrices_tiles_and_lds() -> Result<(), Error> {
    let device = Device::emulator(Target::Gfx1100);
    let (a, mut c) = (device.upload_matrix(&[f16::ONE; 80], 2, 40)?, device.zeros_matrix(2, 2)?);
    similarity::launch(&device, 1, &a, &mut c)?;
    assert_eq!(c.download()?, [40.0; 4]);
    Ok(())
}
