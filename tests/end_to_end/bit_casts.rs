//! `bit_cast` of tiles.

use crate::Outcome;
use wavesmith::prelude::*;

/// Defines a test that a matrix of unsigned integers keeps its bits as it goes through tiles of those types. A signed
/// type comes last, and is widened: that shows that the bits are read as the new type.
macro_rules! chain {
    ($test:ident: $unsigned:ty => $($between:ty),* => $signed:ty) => {
        #[test]
        fn $test() -> Outcome {
            #[kernel(workgroup = 64)]
            fn k(a: &Matrix<$unsigned>, c: &mut Matrix<i64>) {
                let t = a.load::<16, 16>(0, 0);
                $(let t = bit_cast::<Tile<$between, _, _>>(t);)*
                c.store(0, 0, bit_cast::<Tile<$signed, 16, 16>>(t).cast());
            }
            // Every byte; and with the top bits all set, NaNs of each wider float.
            let spread = |index: u64| (index << 56 | 0xf5_1234_8765_4321 ^ index) >> (64 - <$unsigned>::BITS);
            let bits: Vec<_> = (0..256).map(|index| spread(index) as $unsigned).collect();
            let expected: Vec<_> = bits.iter().map(|bits| i64::from(bits.cast_signed())).collect();
            for target in crate::targets::kinds() {
                let device = Device::emulator(target);
                let mut c = device.zeros_matrix(16, 16)?;
                k::launch(&device, 1, &device.upload_matrix(&bits, 16, 16)?, &mut c)?;
                assert_eq!(c.download()?, expected, "{target}");
            }
            Ok(())
        }
    };
}

chain!(bytes_keep_their_bits: u8 => f8e4m3, f8e5m2fnuz, i8, e8m0 => i8);
chain!(halves_keep_their_bits: u16 => f16, bf16 => i16);
chain!(words_keep_their_bits: u32 => f32 => i32);
chain!(double_words_keep_their_bits: u64 => f64 => i64);

#[test]
fn the_elements_take_the_values_that_their_bits_stand_for() -> Outcome {
    #[kernel(workgroup = 64)]
    fn k(a: &Matrix<i16>, c: &mut Matrix<f32>) {
        let t = a.load_wave::<1, 4>(0, 0);
        let half = bit_cast::<WaveTile<f16, 1, 4>>(t);
        let brain: WaveTile<bf16, _, _> = bit_cast::<_>(half);
        let six = bit_cast::<WaveTile<f6e3m2, _, _>>(half.cast::<f6e2m3>());
        c.store(0, 0, half.cast());
        c.store(1, 0, brain.cast());
        c.store(2, 0, six.cast());
        c.store(3, 0, bit_cast::<WaveTile<u16, _, _>>(t).cast());
    }
    let bits = [0x3c00u16, 0xc000, 0x4700, 0];
    let halves = bits.map(|bits| f16::from_bits(bits).to_f32());
    let expected = [
        halves,
        bits.map(|bits| bf16::from_bits(bits).to_f32()),
        halves.map(|half| f6e3m2::from_bits(f6e2m3::from_f32(half).to_bits()).to_f32()),
        bits.map(f32::from),
    ];
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut c = device.zeros_matrix(4, 4)?;
        k::launch(&device, 1, &device.upload_matrix(&bits.map(u16::cast_signed), 1, 4)?, &mut c)?;
        assert_eq!(c.download()?, expected.as_flattened(), "{target}");
    }
    Ok(())
}

#[test]
fn a_side_that_waits_for_a_parameter_is_compared_and_not_broadcast() -> Outcome {
    #[kernel(workgroup = 64)]
    fn k<const R: u32 = 1>(a: &Matrix<u16>, c: &mut Matrix<f16>) {
        c.store(0, 0, bit_cast::<Tile<f16, R, 16>>(a.load::<1, 16>(0, 0)));
    }
    k::kernel().compile(Target::Gfx942)?;
    let error =
        k::kernel().compile_with(Target::Gfx942, &Options::new().param("R", 4)).unwrap_err().to_string();
    assert!(error.contains("expected `Tile<f16, 4, 16>`, found `Tile<f16, 1, 16>`"), "{error}");
    Ok(())
}

#[test]
fn rows_are_cut_into_narrower_or_wider_elements() -> Outcome {
    #[kernel(workgroup = 192)]
    fn k<const C: u32 = 8>(w: &Matrix<u32>, halves: &mut Matrix<f16>, words: &mut Matrix<u32>) {
        let t = bit_cast::<Tile<f16, _, _>>(w.load::<40, C>(0, 0));
        halves.store(0, 0, t);
        // Lanes hold the columns of a transpose apart, so they must first be brought together.
        words.store(0, 0, bit_cast::<Tile<u32, _, 20>>(t.t()));
    }
    let half = |row: u32, column: u32| f16::from_f32((16 * row + column) as f32);
    let word = |low: f16, high: f16| u32::from(low.to_bits()) | u32::from(high.to_bits()) << 16;
    let given: Vec<u32> = (0..320).map(|i| word(half(0, 2 * i), half(0, 2 * i + 1))).collect();
    let turned: Vec<u32> =
        (0..320).map(|i| word(half(i % 20 * 2, i / 20), half(i % 20 * 2 + 1, i / 20))).collect();
    for target in [Target::Gfx942, Target::Gfx1201] {
        let device = Device::emulator(target);
        let (mut halves, mut words) = (device.zeros_matrix(40, 16)?, device.zeros_matrix(16, 20)?);
        k::launch(&device, 1, &device.upload_matrix(&given, 40, 8)?, &mut halves, &mut words)?;
        assert!(halves.download()?.into_iter().eq((0..640).map(|i| half(0, i))), "{target}");
        assert_eq!(words.download()?, turned, "{target}");
    }
    Ok(())
}
