use wavesmith::prelude::*;

#[kernel]
fn names(y: &mut [f32]) {
    y[0] = instruction!(v_rcp_f32(y[0]));
    unsafe {
        instruction!("v_rcp_f32 v0, v1");
        instruction!(v_rpc_f32(y[0]));
        instruction!(v_rcp_f32_e64(y[0]));
        instruction!(s_waitcnt(0));
        instruction!(s_branch(4));
        instruction!(v_cmpx_lt_f32(y[0], y[1]));
        instruction!(s_setreg_b32(1, 0));
        instruction!(s_endpgm());
    }
}

#[kernel]
fn operands(x: &[f32], y: &mut [f32], p: *const f32) {
    let mut s = lds::<[f32; 4]>();
    unsafe {
        instruction!(v_add_f32(y[0], y[1], y[2]));
        instruction!(v_fmac_f32(y[0], y[1]));
        instruction!(v_add_f32(y[0], 1));
        instruction!(v_mov_b32((1, 2)));
        instruction!(ds_read_b32(&x[0]));
        instruction!(ds_write_b32(&s[0], 1.0));
        instruction!(buffer_store_dword(1.0, &mut x[0]));
        instruction!(s_buffer_load_dword(&y[0]));
        instruction!(global_load_dword(&x[0]));
        instruction!(global_store_dword(p, 1.0));
    }
}

#[kernel]
fn modifiers(y: &mut [f32]) {
    unsafe {
        instruction!(v_rcp_f32(y[0]), clmap);
        instruction!(v_rcp_f32(y[0]), clamp, clamp);
        instruction!(v_rcp_f32(y[0]), row_shr);
        instruction!(v_rcp_f32(y[0]), row_shr = 16);
        instruction!(v_rcp_f32(y[0]), quad_perm = [0, 1]);
        instruction!(v_rcp_f32(y[0]), dst_sel = BYTE_4);
        instruction!(v_rcp_f32(y[0]), with_scc);
    }
}

#[kernel]
fn unknown_result(y: &mut [f32]) {
    y[0] = unsafe { instruction!(v_cvt_i32_f32(y[0])) } as f32;
}

#[kernel(targets(gfx942))]
fn absent(y: &mut [f32]) {
    y[0] = unsafe { instruction!(v_tanh_f32(y[0])) };
}

fn main() {}
