//! Floats of 8 bits or fewer: every code, and every way in which an `f32` can round, on every target.

use crate::Outcome;
use crate::numbers::{SMALL_FLOATS, narrow, round_stochastically, widen};
use wavesmith::graph::Scalar;
use wavesmith::prelude::*;
use wavesmith_runtime::scalar::small_float::{decode, encode};

macro_rules! kernels {
    ($($ty:ident)*; $($stochastic:ident)*) => {
        #[kernel(workgroup = 256)]
        fn narrow_all(x: &[f32], codes: &mut [[u8; 8]]) {
            let i = global_id().x;
            codes[i] = [$((x[i] as $ty).to_bits()),*];
        }

        #[kernel(workgroup = 256)]
        fn widen_all(values: &mut [[f32; 8]]) {
            let i = global_id().x;
            values[i] = [$($ty::from_bits(i as u8) as f32),*];
        }

        #[kernel(workgroup = 64)]
        fn constants<const BITS: u32>(values: &mut [[f32; 8]]) {
            values[0] = [$(f32::from_bits(BITS) as $ty as f32),*];
        }

        #[kernel(workgroup = 256)]
        fn round_all(x: &[f32], random: &[u32], values: &mut [[f32; 9]]) {
            let i = global_id().x;
            values[i] = [$($stochastic::from_f32_stochastic(x[i], random[i]) as f32),*];
        }
    };
}

kernels!(
    f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f6e2m3 f6e3m2 f4e2m1 e8m0;
    f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f6e2m3 f6e3m2 f4e2m1 f16 bf16
);

/// Any NaN stands for any other.
pub fn bits(value: f32) -> u32 {
    if value.is_nan() { f32::NAN } else { value }.to_bits()
}

/// No format keeps more than 4 bits of an `f32`'s fraction, so these are on and next to every value and every tie.
pub fn every_case() -> Vec<f32> {
    const REST: u32 = (1 << 19) - 1;
    (0..1 << 13)
        .flat_map(|upper: u32| [0, 1, REST / 3, REST].map(|rest| f32::from_bits(upper << 19 | rest)))
        .collect()
}

#[test]
fn every_code_has_its_value() -> Outcome {
    let expected: Vec<_> = (0..=255).map(|code| SMALL_FLOATS.map(|ty| bits(widen(ty, code)))).collect();
    let on_host: Vec<_> = (0..=255).map(|code| SMALL_FLOATS.map(|ty| bits(decode(ty, code)))).collect();
    assert_eq!(on_host, expected);
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut values = device.upload(&[[0.0; 8]; 256])?;
        widen_all::launch(&device, 1, &mut values)?;
        for (code, values) in values.download()?.into_iter().enumerate() {
            assert_eq!(values.map(bits), expected[code], "{code:#x} on {target}");
        }
    }
    Ok(())
}

#[test]
fn every_f32_rounds_to_its_code() -> Outcome {
    let xs = every_case();
    let expected: Vec<_> = xs.iter().map(|&x| SMALL_FLOATS.map(|ty| narrow(ty, x))).collect();
    for (&x, expected) in xs.iter().zip(&expected) {
        assert_eq!(&SMALL_FLOATS.map(|ty| encode(ty, x)), expected, "{x:e} on the host");
    }
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut codes = device.upload(&vec![[0; 8]; xs.len()])?;
        narrow_all::launch(&device, xs.len() as u32 / 256, &device.upload(&xs)?, &mut codes)?;
        for ((x, codes), expected) in xs.iter().zip(codes.download()?).zip(&expected) {
            assert_eq!(&codes, expected, "{x:e} on {target}");
        }
    }
    Ok(())
}

#[test]
fn a_target_uses_its_own_instructions_and_constants_use_none() -> Outcome {
    for &target in Target::ALL {
        let has_them =
            matches!(target, Target::Gfx942 | Target::Gfx950) || target.name().starts_with("gfx12");
        let count = |kernel: Kernel, name| {
            Ok::<_, wavesmith::Error>(kernel.compile(target)?.assembly().matches(name).count())
        };
        assert_eq!(count(narrow_all::kernel(), "8_f32")?, 2 * usize::from(has_them), "{target}");
        assert_eq!(count(widen_all::kernel(), "v_cvt_f32_fp8")?, usize::from(has_them), "{target}");

        for x in [-1e-9, 0.3, -5.0, 1e9_f32] {
            let compiled =
                constants::kernel().compile_with(target, &Options::new().param("BITS", x.to_bits()))?;
            assert!(!compiled.assembly().contains("_f32"), "{}", compiled.assembly());
            let device = Device::emulator(target);
            let mut values = device.upload(&[[0.0; 8]])?;
            constants::launch_with(&device, &compiled, 1, &mut values)?;
            assert_eq!(
                values.download()?[0].map(bits),
                SMALL_FLOATS.map(|ty| bits(widen(ty, narrow(ty, x))))
            );
        }
    }
    Ok(())
}

#[test]
fn stochastic_rounding_turns_exactly_where_it_should() -> Outcome {
    let types: [Scalar; 9] =
        std::array::from_fn(|n| [&SMALL_FLOATS[..7], &[Scalar::F16, Scalar::Bf16]].concat()[n]);
    // Fractions of a few bits meet random numbers of a few bits, or one less: so sums fall on a whole place and just short.
    let (mut xs, mut random) = (Vec::new(), Vec::new());
    for n in 0..4096_u32 {
        let hash = n.wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b);
        let exponent = if n % 8 == 0 { n / 8 % 256 } else { 90 + n / 8 % 56 };
        let fraction = if n % 16 == 7 { 0x7f_ffff } else { hash >> 9 & 0x7f_ffff << (hash % 24) & 0x7f_ffff };
        xs.push(f32::from_bits(hash << 31 | exponent << 23 | fraction));
        random.push(if n % 3 == 0 {
            hash.swap_bytes()
        } else {
            (hash << 24 & 0xe000_0000).wrapping_sub(n % 2)
        });
    }
    let expected =
        xs.iter().zip(&random).map(|(&x, &random)| types.map(|ty| bits(round_stochastically(ty, x, random))));
    let expected: Vec<_> = expected.collect();
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut values = device.upload(&vec![[0.0; 9]; xs.len()])?;
        round_all::launch(&device, 16, &device.upload(&xs)?, &device.upload(&random)?, &mut values)?;
        for (n, values) in values.download()?.into_iter().enumerate() {
            assert_eq!(values.map(bits), expected[n], "{:e} with {:#x} on {target}", xs[n], random[n]);
        }
    }
    Ok(())
}

#[kernel(workgroup = 32)]
fn from_wider(double: f64, long: u64, codes: &mut [u8]) {
    codes[0] = (double as f8e4m3).to_bits();
    codes[1] = (long as e8m0).to_bits();
    codes[2] = (long as f8e5m2 as f4e2m1).to_bits();
}

#[test]
fn wider_numbers_round_once() -> Outcome {
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut codes = device.upload(&[0; 3])?;
        // As `f32`s, both would be ties, and go the other way.
        from_wider::launch(&device, 1, 1.0625 + 1e-12, (3 << 40) - 1, &mut codes)?;
        assert_eq!(codes.download()?, [0x39, 127 + 41, 7], "{target}");
    }
    Ok(())
}
