//! How to launch each example at any size, on data that are the same every time.

use crate::kernels::*;
use wavesmith::prelude::*;
use wavesmith::{Element, Error, MatrixElement};

/// Downloads a launch's results.
type Results = Box<dyn FnOnce() -> Result<Vec<f64>, Error>>;
/// Takes the side of the matrices.
type Launch = fn(&Device, u32) -> Result<Results, Error>;

/// Whole numbers from -3 to 4 with no pattern, which every type here holds.
fn numbers<T>(count: u32, convert: impl Fn(f32) -> T) -> Vec<T> {
    (0..count).map(|i| convert(((i ^ i >> 7).wrapping_mul(0x9e37_79b9) >> 29) as f32 - 3.0)).collect()
}

fn floats(device: &Device, count: u32) -> Result<Buffer<f32>, Error> {
    device.upload(&numbers(count, f32::from))
}

fn matrix<T: MatrixElement>(
    device: &Device,
    rows: u32,
    cols: u32,
    convert: fn(f32) -> T,
) -> Result<Matrix<T>, Error> {
    device.upload_matrix(&numbers(rows * cols, convert), rows, cols)
}

fn buffer_results<T: Element + Into<f64> + 'static>(buffer: Buffer<T>) -> Result<Results, Error> {
    Ok(Box::new(move || Ok(buffer.download()?.into_iter().map(Into::into).collect())))
}

fn matrix_results<T: MatrixElement + Into<f64> + 'static>(matrix: Matrix<T>) -> Result<Results, Error> {
    Ok(Box::new(move || Ok(matrix.download()?.into_iter().map(Into::into).collect())))
}

/// `c = a * bᵀ`, in tiles with this side.
macro_rules! gemm {
    ($kernel:path, $convert:expr, $side:literal) => {
        |device, n| {
            let (a, mut c) = (matrix(device, n, n, $convert)?, device.zeros_matrix(n, n)?);
            <$kernel>::launch(device, (n.div_ceil($side), n.div_ceil($side)), &a, &a, &mut c)?;
            matrix_results(c)
        }
    };
}

/// `y = w * x`, with one scale for each block of so many weights.
macro_rules! gemv {
    ($kernel:path, $scale:expr, $block:literal) => {
        |device, n| {
            let k = n.next_multiple_of($block);
            let w = device.upload(&numbers(n * k / 32, |x| {
                [1, 3, 5, 7].map(|i| (x as i32 as u32).wrapping_mul(0x1357_9bdf * i))
            }))?;
            let scales = device.upload(&numbers(n * k / $block, $scale))?;
            let x = device.upload(&numbers(k / 32, |x| [[f16::from_f32(x); 8]; 4]))?;
            let mut y = device.zeros(n as usize)?;
            <$kernel>::launch(
                device,
                n.div_ceil(4 * 256 / device.target().wave_size()),
                &w,
                &scales,
                &x,
                &mut y,
            )?;
            buffer_results(y)
        }
    };
}

pub fn of(kernel: &str) -> Option<Launch> {
    Some(match kernel {
        "saxpy" => |device, n| {
            let (x, mut y) = (floats(device, n * n)?, floats(device, n * n)?);
            saxpy::saxpy::launch(device, (n * n).div_ceil(256), &x, &mut y, 1.5)?;
            buffer_results(y)
        },
        "copy_nt" => |device, n| {
            let src = device.upload(&numbers(n * n / 4, |x| [x, 1.0, -x, 2.0 * x]))?;
            let mut dst = device.zeros(src.len())?;
            copy_nt::copy_nt::launch(device, n, &src, &mut dst)?;
            Ok(Box::new(move || Ok(dst.download()?.into_flattened().into_iter().map(f64::from).collect())))
        },
        "reduce_sum" => |device, n| {
            let mut out = device.zeros(1)?;
            reduce_sum::reduce_sum::launch(device, n, &floats(device, n * n)?, &mut out)?;
            buffer_results(out)
        },
        "softmax" => |device, n| {
            let mut y = floats(device, n * n)?;
            softmax::softmax::launch(device, n, &floats(device, n * n)?, &mut y, n)?;
            buffer_results(y)
        },
        "transpose" => |device, n| {
            let (mut dst, groups) = (floats(device, n * n)?, (n.div_ceil(32), n.div_ceil(32)));
            transpose::transpose::launch(device, groups, &floats(device, n * n)?, &mut dst, n, n)?;
            buffer_results(dst)
        },
        "collatz" => |device, n| {
            let (starts, mut steps) =
                (device.upload(&Vec::from_iter(1..=n * n))?, device.zeros((n * n) as usize)?);
            collatz::collatz::launch(device, (n * n).div_ceil(64), &starts, &mut steps, 50)?;
            buffer_results(steps)
        },
        "stochastic_round" => |device, n| {
            let (x, mut y) = (device.upload(&numbers(n * n, |x| x / 7.0))?, device.zeros((n * n) as usize)?);
            stochastic_round::stochastic_round::launch(device, n, &x, &mut y, 1)?;
            buffer_results(y)
        },
        "histogram" => |device, n| {
            let (x, mut counts) =
                (device.upload(&numbers(n * n, |x| (x * 30.0 + 100.0) as u8))?, device.zeros(256)?);
            histogram::histogram::launch(device, n, &x, &mut counts)?;
            buffer_results(counts)
        },
        "scan" => |device, n| {
            let (x, groups) = (device.upload(&numbers(n * n, |x| x as u32))?, (n * n).div_ceil(1024));
            let (mut y, mut states) = (device.zeros(x.len())?, device.zeros(groups as usize + 1)?);
            scan::scan::launch(device, groups, &x, &mut y, &mut states)?;
            buffer_results(y)
        },
        "gemv_int4" => gemv!(gemv_int4::gemv_int4, f16::from_f32, 128),
        "gemv_mxfp4" => gemv!(gemv_mxfp4::gemv_mxfp4, |x| e8m0::from_f32(x.exp2()), 32),
        "rmsnorm" => |device, n| {
            let (x, weight) = (matrix(device, n, n, f16::from_f32)?, matrix(device, 1, n, f16::from_f32)?);
            let mut y = device.zeros_matrix(n, n)?;
            rmsnorm::rmsnorm::launch(device, n.div_ceil(4), &x, &weight, &mut y, 1e-5)?;
            matrix_results(y)
        },
        "gemm_f16" => gemm!(gemm_f16::gemm_f16, f16::from_f32, 128),
        "gemm_bf16" => gemm!(gemm_types::gemm_bf16, bf16::from_f32, 128),
        "gemm_f32" => gemm!(gemm_types::gemm_f32, f32::from, 128),
        "gemm_f64" => gemm!(gemm_types::gemm_f64, f64::from, 64),
        "gemm_i8" => gemm!(gemm_types::gemm_i8, |x| x as i8, 128),
        "gemm_fp8" => gemm!(gemm_types::gemm_fp8, f8e4m3::from_f32, 128),
        "gemm_fp8_fnuz" => gemm!(gemm_types::gemm_fp8_fnuz, f8e4m3fnuz::from_f32, 128),
        "gemm_contract" => gemm!(gemm_contract::gemm_contract, f16::from_f32, 128),
        "gemm_direct_lds" => gemm!(gemm_direct_lds::gemm_direct_lds, f16::from_f32, 128),
        "gemm_tdm" => gemm!(gemm_tdm::gemm_tdm, f16::from_f32, 128),
        "gemm_pingpong" => gemm!(gemm_pingpong::gemm_pingpong, f16::from_f32, 128),
        "gemm_bias_silu" => |device, n| {
            let (a, bias) = (matrix(device, n, n, f16::from_f32)?, matrix(device, 1, n, f32::from)?);
            let (mut c, groups) = (device.zeros_matrix(n, n)?, (n.div_ceil(128), n.div_ceil(128)));
            gemm_bias_silu::gemm_bias_silu::launch(device, groups, &a, &a, &bias, &mut c)?;
            matrix_results(c)
        },
        "gemm_mxfp4" => |device, n| {
            let a = matrix(device, n, n, f4e2m1::from_f32)?;
            let scales = matrix(device, n, n.div_ceil(32), |x| e8m0::from_f32(x.exp2()))?;
            let (mut c, groups) = (device.zeros_matrix(n, n)?, (n.div_ceil(128), n.div_ceil(128)));
            gemm_mxfp4::gemm_mxfp4::launch(device, groups, &a, &scales, &a, &scales, &mut c)?;
            matrix_results(c)
        },
        "gemm_streamk" => |device, n| {
            let (a, mut c, groups) =
                (matrix(device, n, n, f16::from_f32)?, device.zeros_matrix(n, n)?, n.div_ceil(32));
            let (mut partials, mut flags) =
                (device.zeros_matrix(groups * 128, 128)?, device.zeros(groups as usize)?);
            gemm_streamk::gemm_streamk::launch(device, groups, &a, &a, &mut c, &mut partials, &mut flags)?;
            matrix_results(c)
        },
        "moe_gemm" => |device, n| {
            let (tokens, blocks) = (matrix(device, n, n, f16::from_f32)?, n.div_ceil(64));
            let weights = device.upload_tensor(&numbers(2 * n * n, f16::from_f32), [2, n, n])?;
            let order: Vec<u32> = (0..blocks * 64).rev().collect();
            let (order, gates) =
                (device.upload_matrix(&order, 1, order.len())?, matrix(device, 1, blocks * 64, f32::from)?);
            let experts = device.upload(&(0..blocks).map(|block| block % 2).collect::<Vec<_>>())?;
            let (mut out, groups) = (device.zeros_matrix(n, n)?, (n.div_ceil(128), blocks));
            moe_gemm::moe_gemm::launch(
                device, groups, &tokens, &weights, &order, &gates, &experts, &mut out,
            )?;
            matrix_results(out)
        },
        "attention" => |device, n| {
            let shape = [1, 2, n, 128];
            let (q, mut o) = (
                device.upload_tensor(&numbers(2 * n * 128, f16::from_f32), shape)?,
                device.zeros_tensor(shape)?,
            );
            attention::attention::launch(device, (n.div_ceil(128), 2, 1), &q, &q, &q, &mut o, 0.01)?;
            Ok(Box::new(move || Ok(o.download()?.into_iter().map(f64::from).collect())))
        },
        "paged_attention" => |device, n| {
            let (pages, shape) = (n.div_ceil(32), [2, 4, 128]);
            let cache =
                device.upload_tensor(&numbers(pages * 32 * 128, f16::from_f32), [pages, 1, 32, 128])?;
            let (q, mut o) = (
                device.upload_tensor(&numbers(2 * 4 * 128, f16::from_f32), shape)?,
                device.zeros_tensor(shape)?,
            );
            let table = device.upload(&(0..pages).chain((0..pages).rev()).collect::<Vec<_>>())?;
            let lengths = device.upload(&[n, n / 2])?;
            paged_attention::paged_attention::launch(
                device,
                (1, 2),
                &q,
                &cache,
                &cache,
                &table,
                pages,
                &lengths,
                &mut o,
                0.01,
            )?;
            Ok(Box::new(move || Ok(o.download()?.into_iter().map(f64::from).collect())))
        },
        _ => return None,
    })
}
