//! What `compile` refuses, and what it must survive.

use crate::Outcome;
use crate::listing::starting;
use wavesmith::prelude::*;

#[kernel(max_vgprs = LIMIT)]
fn hoarding<const COUNT: u32 = 8, const LIMIT: u32 = 24, const LDS: u32 = 1>(y: &mut [f32]) {
    let mut shared = lds::<[f32; LDS]>();
    let mut kept = [0.0; COUNT];
    #[unroll]
    for k in 0..COUNT {
        kept[k] = y[k * 256 + local_id().x];
    }
    shared[0] = 0.0;
    barrier();
    #[unroll]
    for k in 0..COUNT {
        y[k * 256 + local_id().x] = kept[COUNT - 1 - k];
    }
}

fn refusal(kernel: &Kernel, options: Options) -> String {
    let error = kernel.compile_with(Target::Gfx942, &options).unwrap_err();
    let [message] = error.messages() else { panic!("{error}") };
    assert!(message.file().ends_with("limits.rs") && message.line() > 0, "{error}");
    message.text().to_owned()
}

#[test]
fn over_budget_is_an_error_that_names_the_live_values() -> Outcome {
    let text = refusal(&hoarding::kernel(), Options::new().param("COUNT", 40));
    assert!(
        text.starts_with("too many vector registers for gfx942: the kernel may have 24")
            && text.contains("`kept` (40)"),
        "{text}"
    );
    assert!(
        hoarding::kernel().compile_with(Target::Gfx942, &Options::new().param("COUNT", 20))?.stats().vgprs
            <= 24
    );
    Ok(())
}

#[test]
fn bad_parameters_and_sizes_are_named() {
    let cases = [
        (
            Options::new().param("LDS", 20_000),
            "with `shared` the kernel needs 80000 bytes of LDS, and gfx942 has 65536",
        ),
        (Options::new().param("count", 1), "`hoarding` has no parameter \"count\"; it has COUNT, LIMIT, LDS"),
        (Options::new().param("COUNT", -1), "`COUNT` is a `u32` and cannot be -1"),
        (Options::new().param("COUNT", 1_000_000_000), "the limit is"),
        (Options::new().param("COUNT", 2000), "the limit is 1024 elements"),
        (Options::new().symbol("two\nlines"), "symbol"),
    ];
    for (options, expected) in cases {
        let text = refusal(&hoarding::kernel(), options);
        assert!(text.contains(expected), "{text}");
    }
}

#[kernel]
fn long<const OUTER: u32 = 1, const INNER: u32 = 1>(y: &mut [u32]) {
    let mut v = local_id().x;
    #[unroll]
    for _ in 0..OUTER {
        #[unroll]
        for k in 0..INNER {
            v = v * v + k;
        }
    }
    y[local_id().x] = v;
}

#[test]
fn nested_unrolling_stops_at_the_limit() {
    let text = refusal(&long::kernel(), Options::new().param("OUTER", 100_000).param("INNER", 100_000));
    assert_eq!(text, "the kernel has more than 200000 operations once it is unrolled");
}

#[kernel(workgroup = 64)]
fn far_apart(y: &mut [u32], rounds: u32) {
    let mut v = local_id().x;
    if v == 1 {
        return;
    }
    for _ in 0..rounds {
        assert!(rounds < 9, "too many rounds");
        #[unroll]
        for k in 0..9000 {
            v = v * v + k;
        }
    }
    y[local_id().x] = v;
}

#[test]
fn branches_reach_past_128_kib_in_both_directions() -> Outcome {
    let (device, compiled) = (Device::emulator(Target::Gfx942), far_apart::kernel().compile(Target::Gfx942)?);
    assert!(compiled.stats().code_bytes > 128 << 10);
    let mut y = device.zeros(3)?;
    for rounds in [0, 2] {
        far_apart::launch_with(&device, &compiled, 1, &mut y, rounds)?;
        let after =
            |v| (0..rounds).flat_map(|_| 0..9000).fold(v, |v: u32, k| v.wrapping_mul(v).wrapping_add(k));
        assert_eq!(y.download()?, [after(0), 0, after(2)]);
    }
    assert!(
        far_apart::launch_with(&device, &compiled, 1, &mut y, 9)
            .unwrap_err()
            .to_string()
            .contains("too many rounds")
    );
    Ok(())
}

#[kernel(workgroup = 64)]
fn many_uniforms(x: &[u32], y: &mut [u32], n: u32) {
    let mut sums = [0; 120];
    for round in 0..n {
        #[unroll]
        for k in 0..120 {
            sums[k] += x[round + k];
        }
    }
    y[local_id().x] = sums[local_id().x * 2];
}

#[test]
fn uniform_values_go_to_vector_registers_when_the_scalar_ones_run_out() -> Outcome {
    for target in [Target::Gfx942, Target::Gfx1201] {
        let device = Device::emulator(target);
        let mut y = device.zeros(60)?;
        many_uniforms::launch(&device, 1, &device.upload(&(0..130).collect::<Vec<_>>())?, &mut y, 3)?;
        assert_eq!(y.download()?, (0..60).map(|i| 6 * i + 3).collect::<Vec<_>>());
    }
    Ok(())
}

#[kernel]
pub fn awkward(null: &mut [u32], größe: u32) {
    #[priority(1, "one\ns_endpgm\r/* two")]
    {
        assert!(größe > 0, "three\n\ts_endpgm\u{2028}.end_amdgpu_metadata \\");
        null[0] = größe;
    }
}

#[test]
fn the_users_text_adds_no_line_to_the_assembly() -> Outcome {
    let compiled = awkward::kernel().compile(Target::Gfx942)?;
    assert!(compiled.assembly().contains(r"; one\ns_endpgm\r/* two"));
    assert_eq!(
        starting(&compiled, "").iter().filter(|line| !line.ends_with(':')).count() as u32,
        compiled.stats().instructions
    );
    Ok(())
}

#[kernel]
fn hollow(x: &[u32], y: &mut [u32]) {
    let mut a = [[0u32; 0]; 4_000_000_000];
    a[x[0]] = [0; 0];
    y[0] = a[x[1]][0];
}

#[kernel]
fn carrying(x: &[u32], y: &mut [f32]) {
    let mut a = [0.0; 1024];
    #[unroll]
    for k in 0..20_000 {
        if x[k] > 0 {
            y[k] = 1.0;
            a[0] += 1.0;
        }
    }
    y[0] = a[0];
}

#[test]
fn arrays_cost_no_more_than_their_limits_allow() -> Outcome {
    assert!(hollow::kernel().compile(Target::Gfx942)?.stats().instructions < 12);
    assert!(refusal(&carrying::kernel(), Options::new()).contains("more than 200000 operations"));
    Ok(())
}
