//! Atomics on floats: the hardware's instructions where it has them, and compare-and-swap loops elsewhere.

use crate::Outcome;
use crate::listing::starting;
use wavesmith::MatrixElement;
use wavesmith::prelude::*;

/// Odd, so that the last 16-bit element has no neighbour.
const BINS: usize = 5;

#[kernel(workgroup = 64, types(f16, bf16, f32, f64))]
fn bins<T>(x: &[T], sums: &mut [T], least: &mut [T], most: *mut T, shared: &mut [T], olds: &mut [T]) {
    let (i, v) = (global_id().x, x[global_id().x]);
    // Bin 5 is out of range.
    let bin = i % 6;
    olds[i] = sums.atomic_add(bin, v);
    sums.atomic_sub(bin, 1.0 as T, Ordering::Relaxed, Scope::System);
    least.atomic_min(bin, v);
    unsafe { most.atomic_max(i % 5, v) };

    let mut s = lds::<[T; 5]>();
    s.atomic_store(local_id().x, 2.0 as T, Ordering::Relaxed, Scope::Workgroup);
    barrier();
    s.atomic_add(bin, v);
    barrier();
    s.atomic_max(bin, v);
    barrier();
    if i < 5 {
        let old = shared.atomic_swap(i, s.atomic_load(i, Ordering::Relaxed, Scope::Workgroup));
        shared.atomic_store(i + 5, old, Ordering::Relaxed, Scope::Device);
    }
}

/// Every sum is a small whole number, and so is exact in any order.
macro_rules! bins_of {
    ($name:ident, $ty:ty, $from:expr) => {
        #[test]
        fn $name() -> Outcome {
            let xs: Vec<f32> = (0..128).map(|i| (i * i % 11 - 4) as f32).collect();
            let of = |bin, count, items| (0..items).filter(move |i| i % count == bin).map(|i| xs[i]);
            let each = |value: &dyn Fn(usize) -> f32| Vec::from_iter((0..BINS).map(value).map($from));
            for target in crate::targets::kinds() {
                let device = Device::emulator(target);
                let filled = |value: f32, len| device.upload(&vec![$from(value); len]);
                let x = device.upload(&Vec::from_iter(xs.iter().copied().map($from)))?;
                let (mut sums, mut least, mut most) =
                    (filled(3.0, BINS)?, filled(f32::NAN, BINS)?, filled(-9.0, BINS)?);
                let (mut shared, mut olds) = (filled(7.0, 2 * BINS)?, filled(1.0, 128)?);
                unsafe {
                    bins::<$ty>::launch(
                        &device,
                        2,
                        &x,
                        &mut sums,
                        &mut least,
                        &mut most,
                        &mut shared,
                        &mut olds,
                    )?
                };

                let expected = each(&|bin| 3.0 + of(bin, 6, 128).map(|v| v - 1.0).sum::<f32>());
                assert_eq!(sums.download()?, expected, "{target}");
                assert_eq!(
                    least.download()?,
                    each(&|bin| of(bin, 6, 128).fold(f32::NAN, f32::min)),
                    "{target}"
                );
                assert_eq!(most.download()?, each(&|bin| of(bin, 5, 128).fold(-9.0, f32::max)), "{target}");
                let in_lds = each(&|bin| of(bin, 6, 64).fold(2.0 + of(bin, 6, 64).sum::<f32>(), f32::max));
                assert_eq!(shared.download()?, [in_lds, each(&|_| 7.0)].concat(), "{target}");
                let olds = olds.download()?;
                let is_first = |bin| olds.iter().skip(bin).step_by(6).any(|&old| old == $from(3.0));
                assert!((0..BINS).all(is_first) && olds[5] == $from(0.0), "{target}: {olds:?}");
            }
            Ok(())
        }
    };
}

bins_of!(on_f16, f16, f16::from_f32);
bins_of!(on_bf16, bf16, bf16::from_f32);
bins_of!(on_f32, f32, f32::from);
bins_of!(on_f64, f64, f64::from);

/// Adds to the even elements, and stores a signalling NaN in the others from another workgroup.
#[kernel(workgroup = 64)]
fn neighbours(y: &mut [f16], stored: u32) {
    let i = 2 * local_id().x;
    if group_id().x == 0 {
        y.atomic_add(i, f16::ONE);
    } else {
        y[i + stored] = f16::from_bits(0x7c01);
    }
}

#[test]
fn an_atomic_on_a_half_races_only_with_that_half() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let mut y = device.zeros(127)?;
    neighbours::launch(&device, 2, &mut y, 1)?;
    neighbours::launch(&device, 1, &mut y, 1)?;
    let bits = y.download()?.into_iter().map(f16::to_bits);
    assert!(bits.eq((0..127).map(|i| if i % 2 == 0 { 0x4000 } else { 0x7c01 })));

    let error = neighbours::launch(&device, 2, &mut device.zeros(127)?, 0).unwrap_err().to_string();
    assert!(error.contains("global-race"), "{error}");
    Ok(())
}

#[kernel(workgroup = 32)]
fn at_index(p: *mut f16, index: u32) {
    unsafe { p.atomic_add(index, f16::ONE) };
}

#[test]
fn the_half_after_a_buffer_is_outside_it() -> Outcome {
    let device = Device::emulator(Target::Gfx1201);
    let mut y = device.zeros(3)?;
    let error = unsafe { at_index::launch(&device, 1, &mut y, 3) }.unwrap_err().to_string();
    assert!(error.contains("wild-address"), "{error}");
    Ok(())
}

#[kernel(workgroup = 64, types(f16, bf16))]
fn tiles<T>(x: &Matrix<T>, sums: &mut Matrix<T>, most: &mut Matrix<T>, column: u32) {
    let tile = x.load::<4, 64>(0, 0);
    sums.atomic_add(0, column, tile * 3.0);
    sums.atomic_sub(0, column, tile * 2.0);
    most.atomic_max(0, column, tile);
}

type TileLaunch<T> = fn(&Device, &Matrix<T>, &mut Matrix<T>, &mut Matrix<T>, u32) -> Outcome;

fn check_tiles<T: MatrixElement + Copy + PartialEq + std::fmt::Debug>(
    launch: TileLaunch<T>,
    from: fn(f32) -> T,
) -> Outcome {
    let xs: Vec<f32> = (0..4 * 64).map(|i| (i % 23) as f32).collect();
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let x = device.upload_matrix(&Vec::from_iter(xs.iter().copied().map(from)), 4, 64)?;
        // Whole words; rows of odd length; an odd column; and a tile that starts before the matrix.
        for (cols, column) in [(40, 2), (41, 0), (40, 1), (70, 2u32.wrapping_neg())] {
            let filled = || device.upload_matrix_strided(&vec![from(9.0); 3 * cols], 3, cols, cols);
            let (mut sums, mut most) = (filled()?, filled()?);
            launch(&device, &x, &mut sums, &mut most, column)?;
            let expected = |combine: fn(f32) -> f32| -> Vec<T> {
                let own = |i: usize| ((i % cols) as u32).wrapping_sub(column) as usize;
                (0..3 * cols)
                    .map(|i| from(if own(i) < 64 { combine(xs[i / cols * 64 + own(i)]) } else { 9.0 }))
                    .collect()
            };
            assert_eq!(sums.download()?, expected(|x| 9.0 + 2.0 * x), "{target}: {cols} from {column}");
            assert_eq!(most.download()?, expected(|x| x.max(9.0)), "{target}: {cols} from {column}");
        }
    }
    Ok(())
}

#[test]
fn tiles_of_halves_keep_to_their_matrix() -> Outcome {
    check_tiles(
        |device, x, sums, most, column| tiles::<f16>::launch(device, 2, x, sums, most, column),
        f16::from_f32,
    )?;
    check_tiles(
        |device, x, sums, most, column| tiles::<bf16>::launch(device, 2, x, sums, most, column),
        bf16::from_f32,
    )
}

#[kernel(workgroup = 64, targets(gfx942, gfx1201))]
fn split_k(
    a: &Matrix<f16>,
    b: &Matrix<f16>,
    #[aligned(4)]
    #[multiple_of(2)]
    c: &mut Matrix<bf16>,
) {
    let product = mma(a.load::<32, 16>(0, 0), b.load::<16, 32>(0, 0), Tile::<f32, 32, 32>::zeros());
    c.atomic_add(0, 0, product.cast());
}

#[test]
fn a_product_is_added_by_packed_instructions() -> Outcome {
    for (target, packed) in
        [(Target::Gfx942, "global_atomic_pk_add_bf16"), (Target::Gfx1201, "buffer_atomic_pk_add_bf16")]
    {
        let compiled = split_k::kernel().compile(target)?;
        assert_eq!(starting(&compiled, packed).len(), 8, "{}", compiled.assembly());
        assert!(!compiled.assembly().contains("cmpswap"), "{}", compiled.assembly());
    }
    Ok(())
}
