//! `u4` and `i4`, and weights of 4 bits as AutoAWQ and AutoGPTQ store them.

use super::code::{self, main_loop};
use super::{Grid, on};
use crate::Outcome;
use wavesmith::Target::{Gfx942, Gfx1201};
use wavesmith::prelude::*;

#[test]
fn nibbles_convert_as_integers_do() -> Outcome {
    #[kernel(workgroup = 64)]
    fn k(
        u: &Matrix<u4>,
        i: &Matrix<i4>,
        x: &Matrix<f32>,
        halves: &mut Matrix<f16>,
        wide: &mut Matrix<i32>,
        narrow: &mut Matrix<i4>,
    ) {
        let mut s = lds_tile::<i4, 2, 16>();
        s.copy_from(i, 0, 0);
        let (u, i, x) = (u.load::<2, 16>(0, 0), s.load(), x.load::<2, 16>(0, 0));
        halves.store(0, 0, u.cast());
        halves.store(2, 0, i.cast());
        wide.store(0, 0, u.cast());
        wide.store(2, 0, i.cast());
        wide.store(4, 0, x.cast::<u4>().cast());
        narrow.store(0, 0, x.cast());
        narrow.store(2, 0, x.cast::<i32>().cast());
    }
    let codes = Vec::from_iter((0..32).map(|index| 7 * index + index / 16));
    let (u, i): (Vec<_>, Vec<_>) =
        codes.iter().map(|&code| (u4::from_bits(code), i4::from_bits(code))).unzip();
    let x = Vec::from_iter((0..31).map(|index| index as f32 * 1.25 - 19.0).chain([f32::NAN]));
    let values = codes.iter().map(|&code| i32::from(code % 16));
    let values =
        Vec::from_iter(values.clone().chain(values.map(|value| if value < 8 { value } else { value - 16 })));
    on(&[Gfx1201], &k::kernel(), &Options::new(), |device, compiled| {
        let (u, i) = (device.upload_matrix(&u, 2, 16)?, device.upload_matrix(&i, 2, 16)?);
        let (mut halves, mut wide, mut narrow) =
            (device.zeros_matrix(4, 16)?, device.zeros_matrix(6, 16)?, device.zeros_matrix(4, 16)?);
        k::launch_with(
            device,
            compiled,
            1,
            &u,
            &i,
            &device.upload_matrix(&x, 2, 16)?,
            &mut halves,
            &mut wide,
            &mut narrow,
        )?;
        assert_eq!(
            halves.download()?,
            Vec::from_iter(values.iter().map(|&value| f16::from_f32(value as f32)))
        );
        assert_eq!(
            wide.download()?,
            Vec::from_iter(values.iter().copied().chain(x.iter().map(|&x| (x as i32).clamp(0, 15))))
        );
        let (saturated, wrapped) =
            (x.iter().map(|&x| (x as i8).clamp(-8, 7)), x.iter().map(|&x| (x as i8) << 4 >> 4));
        assert_eq!(
            Vec::from_iter(narrow.download()?.into_iter().map(i4::get)),
            Vec::from_iter(saturated.chain(wrapped))
        );
        Ok(())
    })
}

const M: u32 = 16;
const N: u32 = 64;
const K: u32 = 256;
/// How many rows of weights share a scale and a zero point.
const GROUP: u32 = 32;

/// A quantised layer before it is packed.
struct Layer {
    a: Grid,
    scales: Grid,
}

impl Layer {
    fn new() -> Layer {
        Layer { a: Grid::random(M, K, 1), scales: Grid::random(K / GROUP, N, 2) }
    }

    fn weight(k: u32, n: u32) -> u32 {
        let mixed = (k << 16 | n).wrapping_mul(0x9e37_79b9);
        (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 28
    }

    /// From 1 to 15, since GPTQ stores one less.
    fn zero(group: u32, n: u32) -> u32 {
        Layer::weight(K + group, n).max(1)
    }

    fn product(&self) -> Grid {
        let weight = |k: u32, n: u32| {
            (f64::from(Layer::weight(k, n)) - f64::from(Layer::zero(k / GROUP, n)))
                * self.scales.at(k / GROUP, n)
        };
        self.a.times(&Grid::new(N, K, |n, k| weight(k, n)))
    }
}

/// A matrix of words, given nibble `i` of each, the lowest being 0.
fn words(
    device: &Device,
    [rows, cols]: [u32; 2],
    nibble: impl Fn(u32, u32, u32) -> u32,
) -> Result<Matrix<u32>, wavesmith::Error> {
    Grid::new(rows, cols, |row, col| f64::from((0..8).map(|i| nibble(row, col, i) << (4 * i)).sum::<u32>()))
        .upload(device)
}

#[test]
fn awq_weights_need_no_repacking() -> Outcome {
    #[kernel(workgroup = 256)]
    fn awq(
        a: &Matrix<f16>,
        qweight: &Matrix<u32>,
        qzeros: &Matrix<u32>,
        scales: &Matrix<f16>,
        c: &mut Matrix<f32>,
    ) {
        /// The lower half of a word has the even columns, and the upper half the odd ones.
        fn unpack<const R: u32>(words: Tile<u32, R, 8>) -> Tile<f16, R, 64> {
            let (even, odd) = bit_cast::<Tile<u16, R, 16>>(words).deinterleave_cols();
            bit_cast::<Tile<u4, R, 32>>(even).interleave_cols(bit_cast::<Tile<u4, R, 32>>(odd)).cast()
        }
        let mut w = lds_tile::<f16, 64, 64>();
        let mut acc = Tile::<f32, 16, 64>::zeros();
        for k in (0..a.cols()).step_by(64) {
            let (zero, scale) = (unpack(qzeros.load::<2, 8>(k / 32, 0)), scales.load::<2, 64>(k / 32, 0));
            w.store((unpack(qweight.load::<64, 8>(k, 0)) - zero.repeat_each()) * scale.repeat_each());
            acc = mma(a.load::<16, 64>(0, k), w.load(), acc);
        }
        c.store(0, 0, acc);
    }
    let (layer, column) = (Layer::new(), |word: u32, i: u32| 8 * word + [0, 2, 4, 6, 1, 3, 5, 7][i as usize]);
    on(&[Gfx942, Gfx1201], &awq::kernel(), &Options::new(), |device, compiled| {
        let qweight = words(device, [K, N / 8], |k, word, i| Layer::weight(k, column(word, i)))?;
        let qzeros = words(device, [K / GROUP, N / 8], |group, word, i| Layer::zero(group, column(word, i)))?;
        let (a, scales, mut c) =
            (layer.a.upload(device)?, layer.scales.upload(device)?, device.zeros_matrix(M, N)?);
        awq::launch_with(device, compiled, 1, &a, &qweight, &qzeros, &scales, &mut c)?;
        layer.product().assert_is(&c);
        let lines = main_loop(compiled);
        assert_eq!(code::count(&lines, &["v_cvt"]), 0, "{lines:#?}");
        Ok(())
    })
}

#[test]
fn gptq_weights_need_no_repacking() -> Outcome {
    #[kernel(workgroup = 256)]
    fn gptq(
        a: &Matrix<f16>,
        qweight: &Matrix<u32>,
        qzeros: &Matrix<u32>,
        scales: &Matrix<f16>,
        c: &mut Matrix<f32>,
    ) {
        let mut acc = Tile::<f32, 16, 64>::zeros();
        for k in (0..a.cols()).step_by(64) {
            let w = bit_cast::<Tile<u4, 64, 64>>(qweight.load::<8, 64>(k / 8, 0).t()).t().cast::<f16>();
            let zero = bit_cast::<Tile<u4, 2, 64>>(qzeros.load::<2, 8>(k / 32, 0)).cast::<f16>() + 1.0;
            let scale = scales.load::<2, 64>(k / 32, 0);
            acc = mma(a.load::<16, 64>(0, k), (w - zero.repeat_each()) * scale.repeat_each(), acc);
        }
        c.store(0, 0, acc);
    }
    let layer = Layer::new();
    on(&[Gfx942, Gfx1201], &gptq::kernel(), &Options::new(), |device, compiled| {
        let qweight = words(device, [K / 8, N], |word, n, i| Layer::weight(8 * word + i, n))?;
        let qzeros =
            words(device, [K / GROUP, N / 8], |group, word, i| Layer::zero(group, 8 * word + i) - 1)?;
        let (a, scales, mut c) =
            (layer.a.upload(device)?, layer.scales.upload(device)?, device.zeros_matrix(M, N)?);
        gptq::launch_with(device, compiled, 1, &a, &qweight, &qzeros, &scales, &mut c)?;
        layer.product().assert_is(&c);
        // Only the two zero points are converted one at a time.
        let lines = main_loop(compiled);
        assert_eq!(code::count(&lines, &["v_cvt_f16"]), 2, "{lines:#?}");
        Ok(())
    })
}
