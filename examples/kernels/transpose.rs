use wavesmith::prelude::*;

/// `dst[c][r] = src[r][c]`, a 32 by 32 tile for each group: launch `(cols.div_ceil(32), rows.div_ceil(32))`.
#[kernel(workgroup = 256)]
pub fn transpose(src: &[f32], dst: &mut [f32], rows: u32, cols: u32) {
    // The 33rd column puts each element of a column in another bank.
    let mut tile = lds::<[[f32; 33]; 32]>();
    let tx = local_id().x % 32;
    let ty = local_id().x / 32;
    let col = group_id().x * 32;
    let row = group_id().y * 32;

    // What is loaded from beyond an edge is never stored.
    let first = (row + ty) * cols + col + tx;
    #[unroll]
    for j in (0..32).step_by(8) {
        tile[ty + j][tx] = src[first + j * cols];
    }
    barrier();

    if row + tx >= rows {
        return;
    }
    // Rows past the last are past the end of `dst`.
    let first = (col + ty) * rows + row + tx;
    #[unroll]
    for j in (0..32).step_by(8) {
        dst[first + j * rows] = tile[tx][ty + j];
    }
}
