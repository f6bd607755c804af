use wavesmith::prelude::*;

#[kernel(targets(gfx942))]
fn ocp(a: &Matrix<f8e4m3>, c: &mut Matrix<f32>) {
    c.store(0, 0, mma(a.load::<32, 64>(0, 0), a.load::<64, 32>(0, 0), Tile::zeros()));
}

#[kernel(targets(gfx1201))]
fn instruction(a: &Matrix<f16>, c: &mut Matrix<f32>) {
    #[mma(shape = (32, 32, 8))]
    c.store(0, 0, contract::<f32, 64, 64, 32>(a, a, (1, 1), (0, 0)));
}

#[kernel(workgroup = 128, targets(gfx942))]
fn too_small(a: &Matrix<f16>, c: &mut Matrix<f32>) {
    c.store(0, 0, mma(a.load::<8, 16>(0, 0), a.load::<16, 8>(0, 0), Tile::zeros().over_waves::<2, 1>()));
}

#[kernel(targets(gfx1100))]
fn direct(#[aligned(16)] a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let mut s = lds_tile::<f32, 32, 32>();
    #[copy(via = direct)]
    s.copy_from(a, 0, 0);
    c.store(0, 0, s.load());
}

#[kernel(targets(gfx942))]
fn direct_from_mutable(c: &mut Matrix<u8>) {
    let mut s = lds_tile::<u8, 32, 32>();
    #[copy(via = direct)]
    s.copy_from(c, 0, 32);
    c.store(0, 0, s.load());
}

#[kernel(targets(gfx950))]
fn tensor(#[aligned(16)] a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let mut s = lds_tile::<f32, 32, 32>();
    #[copy(via = tensor)]
    s.copy_from(a, 0, 0);
    c.store(0, 0, s.load());
}

#[kernel(targets(gfx942))]
fn some_waves(c: &mut Matrix<f32>) {
    if wave_id() == 0 {
        c.store(0, 0, Tile::<f32, 16, 16>::zeros());
    }
}

#[kernel(targets(gfx942))]
fn place_of_each_lane(c: &mut Matrix<f32>) {
    c.store(lane_id(), 0, WaveTile::<f32, 16, 16>::zeros());
}

#[kernel(workgroup = 96, targets(gfx942))]
fn half_a_wave(c: &mut Matrix<f32>) {
    c.store(0, 0, Tile::<f32, 16, 16>::zeros());
}

#[kernel(targets(gfx942))]
fn huge(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    c.store(0, 0, a.load::<4096, 4096>(0, 0));
}

#[kernel(targets(gfx942))]
fn moving_piece(a: &Matrix<f32>, c: &mut Matrix<f32>, n: u32) {
    c.store(0, 0, a.load::<32, 32>(0, 0).subtile::<16, 32>(n, 0));
}

#[kernel(targets(gfx942))]
fn moving_coordinate(y: &mut [u32], n: u32) {
    #[set_coordinate(k = n)]
    {
        y[0] = k;
    }
}

#[kernel(targets(gfx950))]
fn mid_byte(a: &Matrix<f4e2m1>, c: &mut Matrix<f32>, col: u32) {
    c.store(0, 0, a.load::<32, 32>(0, col).cast());
}

#[kernel(targets(gfx942))]
fn nothing_ahead(y: &mut [f32], n: u32) {
    #[pipeline(stages = 2)]
    for i in 0..n {
        y[i] += 1.0;
    }
}

fn main() {}
