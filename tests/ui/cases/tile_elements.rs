use wavesmith::prelude::*;

#[kernel]
fn arithmetic(a: &Matrix<f32>, q: &Matrix<f8e5m2>, n: u32) {
    let t = a.load::<16, 32>(0, 0);
    t + t.t();
    t + a.load_wave::<16, 32>(0, 0);
    t * n;
    t as f16;
    t.count_ones();
    q.load::<16, 32>(0, 0) * 2.0;
    wave_sum(t);
    t[0];
    if t > 0.0 {}
    let mut row = t.col_sum();
    row += t;
}

#[kernel]
fn reshaping(a: &Matrix<f32>, x: f32) {
    let mut t = a.load::<16, 32>(0, 0);
    x.exchange();
    t.exchange(1);
    x.cast::<f16>();
    t.select(t, t);
    (t > 0.0).row_sum();
    t.item();
    t.broadcast::<32, 32>();
    t.set_subtile(0, 0, Tile::<f16, 8, 8>::zeros());
    t = 0.0;
    Tile::<f32, 4, 4>::row_index();
    Tile::<f32, 4, 4>::ones();
    Tile::<[f32; 2], 4, 4>::zeros();
}

#[kernel]
fn pieces(a: &Matrix<f32>) {
    let t = a.load::<16, 32>(0, 0);
    t.subtile_at::<16, 12>(0, 21);
    t.subtile::<8, 32>(2, 0);
}

fn main() {}
