use wavesmith::prelude::*;

#[kernel]
fn sizes(a: &Matrix<f32>) {
    let (t, odd) = (a.load::<16, 8>(0, 0), a.load::<3, 5>(0, 0));
    let _ = t.reshape::<16, 16>();
    let _ = t.repeat_each::<16, 12>();
    let _ = t.join_cols(odd);
    let _ = odd.split_cols();
    let _: Tile<f32, 16, 16> = t.join_rows(t);
    let _ = t.interleave_cols(t.cast::<f16>());
    let _ = t.join_cols(1.0);
    let _ = t.wave_subtile::<32, 8>(wave_id(), 0);
    let _ = t[16][0];
    let _ = t.broadcast::<16, 64>();
    let _ = unpack_u4(t.cast::<u32>());
}

#[kernel]
fn elements(a: &Matrix<f32>, nibbles: &mut Matrix<u4>) {
    let (mut t, s) = (a.load::<16, 8>(0, 0), lds_tile::<f32, 16, 8>());
    let _ = a[0];
    let _ = s[0];
    t[0][0] = 1.0;
    a[0][0] = 1.0;
    s[0][0] = 1.0;
    nibbles[0][0] = nibbles[1][1];
    let _ = nibbles.load::<2, 8>(0, 0) + 1;
    let _ = a.load::<16, 8>(0.5, 0);
}

#[kernel]
fn views(q: &Tensor<f32, 3>, pairs: &[[f32; 2]], y: &mut [f32]) {
    q.permute([0, 0, 2]);
    q.permute([0, 2, 1]);
    pairs.as_matrix(4, 4);
    [1.0; 16].as_matrix(4, 4);
    y.as_matrix(4, 4)[0][0] = unsafe { *y.as_ptr() };
}

#[kernel(workgroup = 256, targets(gfx942))]
fn barrier_among_some_lanes(y: &mut [f32]) {
    let (mut s, i) = (lds_tile::<f32, 16, 16>(), local_id().x);
    if i < 200 {
        s[i / 16][i % 16] = 1.0;
        y[i] = s[i % 16][i / 16];
    }
}

#[kernel(targets(gfx942))]
fn tile_in_an_instruction(a: &Matrix<u32>, y: &mut [u32]) {
    y[0] = unsafe { instruction!(v_not_b32(a.load::<64, 8>(0, 0))) };
}

fn main() {}
