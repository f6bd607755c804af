//! What the compiler gives up, or what costs much, gets a remark at its line.

use crate::listing::starting;
use crate::{Outcome, examples};
use std::io::Write;
use std::process::{Command, Stdio};
use wavesmith::Error;
use wavesmith::prelude::*;

/// There must be one remark for each of those beginnings of it, and no other.
#[track_caller]
fn assert_remarks(compiled: &Compiled, expected: &[&str]) {
    let texts: Vec<_> = compiled.remarks().iter().map(|remark| remark.text()).collect();
    let agree = texts.iter().zip(expected).all(|(text, expected)| text.starts_with(expected));
    assert!(agree && texts.len() == expected.len(), "{texts:#?}");
    assert!(compiled.remarks().iter().all(|remark| remark.to_string().contains("remarks.rs:")));
}

fn with<const N: usize>(kernel: Kernel, values: [(&str, u32); N]) -> Result<Compiled, Error> {
    kernel.compile_with(Target::Gfx942, &crate::tiles::parameters(values))
}

#[kernel(workgroup = THREADS)]
fn product<const THREADS: u32 = 256, const M: u32 = 32>(a: &Matrix<f16>, c: &mut Matrix<f32>) {
    let t = a.load::<M, 16>(0, 0);
    c.store(0, 0, mma(t, t.t(), Tile::zeros()));
}

#[test]
fn work_that_is_repeated() -> Outcome {
    assert_remarks(&with(product::kernel(), [])?, &[]);
    assert_remarks(
        &with(product::kernel(), [("M", 16)])?,
        &["this 16 x 16 MMA is divided among only 1 of the 4 waves"],
    );
    assert_remarks(&with(product::kernel(), [("THREADS", 192), ("M", 48)])?, &[]);
    Ok(())
}

#[kernel(workgroup = 256)]
fn staged<const LATE: u32 = 0, const TURN: u32 = 0>(#[aligned(16)] a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let mut s = lds_tile::<f32, 32, 32>();
    let mut sum = Tile::<f32, 32, 32>::zeros();
    #[pipeline(stages = 2)]
    for k in (0..a.cols()).step_by(32) {
        sum += a.load(32, k);
        if LATE == 0 || k % 3 == 0 {
            s.copy_from(a, 0, k);
        }
        sum += s.load();
        if TURN == 1 {
            sum += sum.t();
        }
    }
    c.store(0, 0, sum);
}

#[test]
fn a_copy_that_is_not_pipelined_and_an_exchange_in_a_loop() -> Outcome {
    assert_remarks(&with(staged::kernel(), [])?, &[]);
    assert_remarks(&with(staged::kernel(), [("LATE", 1)])?, &["`#[pipeline]` does not fill `s` ahead"]);
    assert_remarks(&with(staged::kernel(), [("TURN", 1)])?, &["this needs a 32 x 32 tile in another layout"]);
    Ok(())
}

#[kernel(workgroup = 64)]
fn forced<const ALIGN: u32 = 4>(#[aligned(ALIGN)] a: &Matrix<f16>, c: &mut Matrix<f16>) {
    let mut s = lds_tile::<f16, 8, 16>();
    #[copy(via = direct)]
    s.copy_from(a, 0, 0);
    c.store(0, 0, s.load());
}

#[test]
fn a_direct_copy_that_may_not_be() -> Outcome {
    assert_remarks(&with(forced::kernel(), [])?, &[]);
    assert_remarks(&with(forced::kernel(), [("ALIGN", 2)])?, &["this copy goes through registers whenever"]);
    Ok(())
}

#[kernel(workgroup = 64, waves_per_simd = 2)]
fn tables<const REGISTERS: u32 = 8, const WORDS: u32 = 64>(x: &[[u32; REGISTERS]], y: &mut [u32]) {
    let (i, mut shared) = (local_id().x, lds::<[u32; WORDS]>());
    let own = x[i];
    shared[i] = own[y[i]];
    barrier();
    y[i] = shared[i ^ 1];
}

#[test]
fn a_long_search_of_registers_and_waves_that_do_not_fit() -> Outcome {
    assert_remarks(&with(tables::kernel(), [])?, &[]);
    assert_remarks(&with(tables::kernel(), [("REGISTERS", 32)])?, &["this index is not a constant"]);
    assert_remarks(
        &with(tables::kernel(), [("WORDS", 4096)])?,
        &["this kernel's LDS, scalar registers and workgroup leave"],
    );
    Ok(())
}

#[test]
fn remarks_are_rare_among_the_examples() {
    let remarks = examples::COMPILED.iter().flat_map(|compiled| {
        let is_own = |text: &&str| !text.contains(compiled.target().name());
        let texts = compiled.remarks().iter().map(|remark| remark.text()).filter(is_own);
        texts.map(|_| format!("{}.{}", compiled.symbol(), compiled.target())).collect::<Vec<_>>()
    });
    // That one is short of registers. A remark that names its target says what the target lacks.
    assert_eq!(remarks.collect::<Vec<_>>(), ["paged_attention.gfx1100"]);
}

/// For each `OP` of [`at_system_scope`]: LLVM's operation and type.
const ATOMICS: [(&str, &str); 10] = [
    ("fadd", "float"),
    ("add", "i32"),
    ("xchg", "i32"),
    ("sub", "i32"),
    ("umin", "i32"),
    ("xor", "i32"),
    ("add", "i64"),
    ("max", "i64"),
    ("and", "i64"),
    ("or", "i64"),
];

#[kernel(workgroup = 64)]
fn at_system_scope<const OP: u32 = 0>(floats: &mut [f32], words: &mut [u32], longs: &mut [i64]) {
    let (i, long) = (local_id().x, (local_id().x as i64 - 8) << 30);
    match OP {
        0 => _ = floats.atomic_add(0, i as f32, Ordering::Relaxed, Scope::System),
        1 => _ = words.atomic_add(0, i, Ordering::Relaxed, Scope::System),
        2 => _ = words.atomic_swap(0, 7, Ordering::Relaxed, Scope::System),
        3 => _ = words.atomic_sub(0, i, Ordering::Relaxed, Scope::System),
        4 => _ = words.atomic_min(0, i + 3, Ordering::Relaxed, Scope::System),
        5 => _ = words.atomic_xor(0, i * i * i, Ordering::Relaxed, Scope::System),
        6 => _ = longs.atomic_add(0, long, Ordering::Relaxed, Scope::System),
        7 => _ = longs.atomic_max(0, long, Ordering::Relaxed, Scope::System),
        8 => _ = longs.atomic_and(0, long | 6, Ordering::Relaxed, Scope::System),
        _ => _ = longs.atomic_or(0, long, Ordering::Relaxed, Scope::System),
    }
}

fn atomic(op: usize, target: Target) -> Result<(Compiled, bool), Error> {
    let compiled = at_system_scope::kernel().compile_with(target, &Options::new().param("OP", op as u32))?;
    let loops = !starting(&compiled, "buffer_atomic_cmpswap").is_empty();
    Ok((compiled, loops))
}

#[test]
fn atomics_at_system_scope_give_the_same_results_as_loops() -> Outcome {
    let (words, longs) = (|| 0..64u32, || (0..64i64).map(|i| (i - 8) << 30));
    for target in [Target::Gfx942, Target::Gfx1100, Target::Gfx1250] {
        let device = Device::emulator(target);
        for op in 0..ATOMICS.len() {
            let (compiled, loops) = atomic(op, target)?;
            assert_eq!(loops, target != Target::Gfx1250 && ![1, 2, 6].contains(&op), "{op} on {target}");
            assert_remarks(&compiled, &["this atomic is a compare-and-swap loop"][..loops.into()]);
            let mut expected = (0.5f32, 5000u32, -3i64);
            let (mut x, mut y, mut z) =
                (device.upload(&[expected.0])?, device.upload(&[expected.1])?, device.upload(&[expected.2])?);
            at_system_scope::launch_with(&device, &compiled, 1, &mut x, &mut y, &mut z)?;
            match op {
                0 => expected.0 += words().sum::<u32>() as f32,
                1 => expected.1 += words().sum::<u32>(),
                2 => expected.1 = 7,
                3 => expected.1 -= words().sum::<u32>(),
                4 => expected.1 = 3,
                5 => words().for_each(|i| expected.1 ^= i * i * i),
                6 => expected.2 += longs().sum::<i64>(),
                7 => expected.2 = 55 << 30,
                8 => longs().for_each(|long| expected.2 &= long | 6),
                _ => longs().for_each(|long| expected.2 |= long),
            }
            assert_eq!((x.download()?[0], y.download()?[0], z.download()?[0]), expected, "{op} on {target}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn atomics_at_system_scope_are_loops_where_llc_has_them() -> Outcome {
    let function = |(op, (name, ty)): (usize, &(&str, &str))| {
        format!(
            "define void @op{op}(ptr addrspace(1) %p, {ty} %v) {{\n  atomicrmw {name} ptr addrspace(1) %p, {ty} %v monotonic\n  ret void\n}}\n"
        )
    };
    let module: String = ATOMICS.iter().enumerate().map(function).collect();
    for &target in Target::ALL {
        let mut llc = Command::new("llc-22");
        llc.args(["-mtriple=amdgcn-amd-amdhsa", &format!("-mcpu={target}")]);
        let mut llc = llc.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        llc.stdin.take().unwrap().write_all(module.as_bytes()).unwrap();
        let assembly = String::from_utf8(llc.wait_with_output().unwrap().stdout).unwrap();
        let theirs: Vec<bool> =
            assembly.split("-- Begin function").skip(1).map(|code| code.contains("cmpswap")).collect();
        let ours =
            (0..ATOMICS.len()).map(|op| Ok(atomic(op, target)?.1)).collect::<Result<Vec<_>, Error>>()?;
        assert_eq!(ours, theirs, "{target}");
    }
    Ok(())
}
