//! Code that is slower than it need be, or than it was.

use crate::kernels::gemm_f16::gemm_f16;
use crate::kernels::saxpy::saxpy;
use crate::listing::code;
use crate::priority::levels;
use crate::tiles::code::{count, main_loop};
use crate::tiles::{on, parameters};
use crate::{Outcome, examples, kernels};
use std::fmt::Write;
use wavesmith::Profiler;
use wavesmith::Target::*;
use wavesmith::prelude::*;

#[kernel]
fn fenced_in(x: &[f32], y: &mut [f32], n: u32) {
    let i = local_id().x;
    let before = x[i].fast_sqrt();
    let inside;
    #[priority(3)]
    {
        inside = x[i + n * 77].fast_exp2();
    }
    y[i] = before.fast_log2() + inside;
}

/// llvm/llvm-project 204850. Scalar instructions may cross a priority boundary, and others may not.
#[test]
fn s_setprio_blocks_scalar_work_from_moving() -> Outcome {
    let crossed = std::cell::Cell::new(false);
    examples::everywhere(&fenced_in::kernel(), |_, compiled| {
        let level_of = |prefix: &str| -> Vec<u8> {
            levels(&code(compiled))
                .into_iter()
                .filter(|(line, _)| line.starts_with(prefix))
                .map(|(_, level)| level)
                .collect()
        };
        assert_eq!([level_of("v_sqrt"), level_of("v_exp"), level_of("v_log")], [[0], [3], [0]]);
        assert_eq!(level_of("buffer_"), [0, 3, 0]);
        crossed.set(crossed.get() || level_of("s_mul_i32") == [0]);
        Ok(())
    })?;
    assert!(crossed.get());
    Ok(())
}

/// llvm/llvm-project 159493. None in the loop of a 256 x 256 tile, and a small tile uses no accumulation registers.
#[test]
fn copies_to_and_from_accumulation_registers_in_the_main_loop() -> Outcome {
    for (side, agprs) in [(128, 0), (256, 256)] {
        on(
            &[Gfx90a, Gfx942, Gfx950],
            &gemm_f16::kernel(),
            &parameters([("BM", side), ("BN", side)]),
            |_, compiled| {
                assert_eq!((compiled.stats().agprs, count(&main_loop(compiled), &["v_accvgpr"])), (agprs, 0));
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[kernel(max_vgprs = 24)]
fn hoarding<const COUNT: u32>(y: &mut [f32]) {
    let mut kept = [0.0; COUNT];
    #[unroll]
    for k in 0..COUNT {
        kept[k] = y[k * 256 + local_id().x];
    }
    barrier();
    #[unroll]
    for k in 0..COUNT {
        y[k * 256 + local_id().x] = kept[COUNT - 1 - k];
    }
}

#[kernel(workgroup = 64, max_vgprs = REGISTERS)]
fn hoarding_tiles<const REGISTERS: u32>(
    #[aligned(16)] a: &Matrix<f16>,
    #[aligned(16)] b: &Matrix<f32>,
    c: &mut Matrix<f32>,
) {
    let factor = a.load::<64, 64>(0, 0);
    let bias = b.load::<64, 64>(0, 0);
    let mut acc = Tile::<f32, 64, 64>::zeros();
    barrier();
    for k in (0..a.cols()).step_by(64) {
        acc = mma(factor, a.load::<64, 64>(64, k).t(), acc) * bias;
    }
    c.store(0, 0, acc);
}

/// vllm-project/vllm 53856. Over budget is an error that names the live values, be they arrays or tiles.
/// A tile that moves to LDS in order to fit gets a remark.
#[test]
fn a_small_edit_silently_caused_spills() -> Outcome {
    assert!(hoarding::kernel().compile_with(Gfx942, &parameters([("COUNT", 20)]))?.stats().vgprs <= 24);
    let tight = hoarding_tiles::kernel().compile_with(Gfx942, &parameters([("REGISTERS", 128)]))?;
    assert!(
        tight.remarks().iter().any(|it| it.text().starts_with("`bias` is kept in LDS")),
        "{:?}",
        tight.remarks()
    );
    let cases: [(_, _, &[_]); 3] = [
        (hoarding::kernel(), parameters([("COUNT", 40)]), &["may have 24,", "`kept` ("]),
        (hoarding_tiles::kernel(), parameters([("REGISTERS", 64)]), &["may have 64,", "`acc` ("]),
        (
            gemm_f16::kernel(),
            parameters([("BM", 512), ("BN", 256), ("BK", 16)]),
            &["`acc` (", "values from line "],
        ),
    ];
    for (kernel, options, parts) in cases {
        let error = kernel.compile_with(Gfx942, &options).unwrap_err();
        let text = error.messages()[0].text();
        assert!(text.starts_with("too many vector registers for gfx942"), "{error}");
        assert!(parts.iter().all(|part| text.contains(part)), "{error}");
    }
    Ok(())
}

/// ROCm/rocm-systems 2865. The same bytes on every run: a hash table's order would differ on another thread.
#[test]
fn other_code_from_the_same_source() {
    let again = || {
        let mut earlier = examples::COMPILED.iter().step_by(7);
        earlier.all(|compiled| {
            let kernel =
                kernels::all().into_iter().find(|kernel| kernel.name() == compiled.symbol()).unwrap();
            kernel.compile(compiled.target()).unwrap().code_object() == compiled.code_object()
        })
    };
    assert!(std::thread::spawn(again).join().unwrap());
}

/// The same report. Any change of these figures is seen in review; `golden::stats` has the registers of every example.
#[test]
fn three_times_slower_after_a_toolchain_upgrade() -> Outcome {
    let mut table = String::new();
    for compiled in examples::COMPILED.iter().filter(|it| ["saxpy", "gemm_f16"].contains(&it.symbol())) {
        let profile = Profiler::new(compiled.target()).profile(|device| {
            if compiled.symbol() == "saxpy" {
                return saxpy::launch_with(
                    device,
                    compiled,
                    16,
                    &device.zeros(4096)?,
                    &mut device.zeros(4096)?,
                    2.0,
                );
            }
            let factor = device.zeros_matrix(128, 256)?;
            gemm_f16::launch_with(device, compiled, 1, &factor, &factor, &mut device.zeros_matrix(128, 128)?)
        })?;
        let (name, stats, cycles) = (compiled.symbol(), compiled.stats(), profile.cycles());
        let registers = stats.vgprs + stats.agprs;
        writeln!(
            table,
            "{name}.{}: {registers} vector registers, {cycles} modelled cycles",
            compiled.target()
        )
        .unwrap();
    }
    insta::assert_snapshot!("modelled_cycles", table);
    Ok(())
}
