//! The mistakes in a named instruction that only a target shows. The rest are in `tests/ui`.

use wavesmith::prelude::*;

#[kernel(workgroup = GROUP)]
fn mistaken<const CASE: u32, const N: i32 = 0, const GROUP: u32 = 64>(x: &[u32], y: &mut [u32]) {
    let (v, s) = (x[local_id().x], lds::<[u32; 64]>());
    y[local_id().x] = unsafe {
        match CASE {
            0 => instruction!(v_prng_b32(v)),
            1 => instruction!(v_and_b32(v, v as u64)),
            2 => instruction!(v_and_b32(v, v), clamp),
            3 => instruction!(v_mov_b32(v), row_shr = N),
            4 => instruction!(v_mov_b32(v), row_shr = x[0]),
            5 => instruction!(v_mov_b32(v), row_xmask = 1),
            6 => instruction!(ds_read_b32(&s[0]), offset = N),
            7 => instruction!(s_and_b32(1, v)),
            8 => (v > 0 && instruction!(v_writelane_b32(v, 1, 2)) > 0) as u32,
            9 => instruction!(v_mfma_i32_16x16x32_i8([v; 2], [v; 2], [v; 4]))[0],
            10 => instruction!(s_movk_i32(N)),
            11 => instruction!(v_mov_b32(v), old = v),
            12 => instruction!(v_mov_b32(v), row_shr = 1, row_mirror),
            13 => instruction!(s_getreg_b32(4, N, 8)),
            14 => instruction!(ds_read_b64(&s[0])),
            15 => instruction!(v_mul_lo_u32(v, v), row_shr = 1),
            16 => instruction!(v_cvt_pk_fp8_f32(v as u16, 1.0, 2.0), op_sel = [0, 0, 1]) as u32,
            17 => instruction!(v_fmaak_f32(1.0, 2.0, v)) as u32,
            18 => instruction!(s_buffer_load_dword(&x[1]), offset = N),
            _ => {
                #[cache(nontemporal)]
                let loaded = instruction!(buffer_load_dword(&x[v]), sc1);
                loaded + 1
            }
        }
    };
}

#[kernel]
fn counting(y: &mut [f32]) {
    y[1] = unsafe { instruction!(buffer_atomic_add_f32(1.0, &mut y[0])) };
}

#[test]
fn an_old_value_that_the_target_does_not_return() {
    let error = counting::kernel().compile(Target::Gfx908).unwrap_err();
    assert_eq!(error.messages()[0].text(), "`buffer_atomic_add_f32` cannot return the old value on gfx908");
}

#[test]
fn each_mistake_is_named_at_its_line() {
    let cases = [
        (0, "gfx942 has no `v_prng_b32`; it is on gfx950, gfx1250"),
        (0, "`v_and_b32` on gfx942: operand 2 has 32 bits, but `u64` has 64"),
        (0, "`v_and_b32` on gfx942: it does not take clamp"),
        (16, "`row_shr` takes 1 to 15, but this is 16"),
        (0, "`row_shr` must be a constant once loops are unrolled"),
        (0, "it does not take that DPP control; as written, it is on gfx1"),
        (65536, "`ds_read_b32` on gfx942: its offset does not fit the encoding"),
        (0, "`s_and_b32` has one value of operand 2 for the whole wave, but this may differ between lanes"),
        (0, "`v_writelane_b32` may write to any lane, so all must be active, but lanes part ways on line"),
        (0, "needs whole waves of 64, but a workgroup has 96 work-items"),
        (40000, "operand 1 takes -32768 to 32767, but this is 40000"),
        (0, "`old` is for a result of which DPP, SDWA or `op_sel` leaves a part unwritten"),
        (0, "it takes one DPP control at most"),
        (30, "then the first and the count of its 32 bits"),
        (0, "its result has 64 bits, but `u32` has 32"),
        (0, "it has no such DPP form"),
        (0, "operand 1 has 32 bits, but `u16` has 16"),
        (0, "operand 3 must be a constant"),
        (-4, "a scalar load takes no negative `offset`"),
        (0, "it has cache bits of its own, and is under `#[cache(..)]` too"),
    ];
    let source: Vec<_> = include_str!("refusals.rs").lines().collect();
    for (case, (number, expected)) in (0..).zip(cases) {
        let options = Options::new().param("CASE", case).param("N", number).param("GROUP", 96);
        let error = mistaken::kernel().compile_with(Target::Gfx942, &options).unwrap_err();
        let [message] = error.messages() else { panic!("{error}") };
        let line = source[message.line() as usize - 1].trim();
        assert!(message.text().contains(expected), "{case}: {error}");
        assert!(line.starts_with(&format!("{case} ")) || line.starts_with("let loaded"), "{case}: {error}");
    }
}
