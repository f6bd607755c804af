use wavesmith::prelude::*;

#[kernel]
fn signature(a: &Tensor<f32, 6>, b: Tensor<f32, 3>) {}

#[kernel]
fn views(t: &Tensor<f32, 3>, m: &Matrix<f32>, p: *const f32, i: i32) {
    t.load::<8, 8>(0, 0);
    t.size(3);
    t.at(i).at(0).rows();
    m.view(0, 0, 8).rows();
    m.view(0, 0, 8, 8).store(0, 0, Tile::<f32, 8, 8>::zeros());
    let raw = Matrix::from_raw_parts(p, 8, 8, 8);
    let raw = unsafe { Matrix::from_raw_parts_mut(p, 8, 8, 8) };
    raw.store(0, 0, Tile::<f32, 8, 8>::zeros());
}

#[kernel]
fn rows(m: &mut Matrix<f32>, h: &mut Matrix<u16>) {
    let rows = Tile::<u32, 8, 1>::row_index();
    m.load_rows::<8, 8>(0, 0);
    m.load_rows::<16, 8>(rows, 0);
    m.store_rows(rows, 0, WaveTile::<f32, 8, 8>::zeros());
    h.atomic_add(0, 0, Tile::<u16, 8, 8>::zeros());
    m.load::<8, 8>(rows, 0);
}

#[kernel]
fn subslices(x: &[f32], y: &mut [f32]) {
    let part = &mut x[1..];
    let part = &y[1..];
    part[0] = 0.0;
}

fn main() {}
