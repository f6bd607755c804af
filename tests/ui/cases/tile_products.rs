use wavesmith::prelude::*;

#[kernel]
fn multiply(h: &Matrix<f16>, b: &Matrix<bf16>, ocp: &Matrix<f8e4m3>, fnuz: &Matrix<f8e4m3fnuz>) {
    let (tall, acc) = (h.load::<64, 32>(0, 0), Tile::<f32, 64, 64>::zeros());
    mma(tall, tall, acc);
    mma(tall, h.load_wave::<32, 64>(0, 0), acc);
    mma(tall, tall.t(), Tile::<f32, 64, 32>::zeros());
    mma(tall, tall.t(), 0.0);
    mma(tall, tall.t(), acc.cast::<i32>());
    mma(tall, b.load(0, 0), acc);
    mma(ocp.load::<64, 32>(0, 0), fnuz.load(0, 0), acc);
    #[mma(shape = (32, 32))]
    mma(tall, tall.t(), acc);
    #[mma(shape = (24, 32, 8))]
    mma(tall, tall.t(), acc);
}

#[kernel]
fn scaled(q: &Matrix<f4e2m1>, h: &Matrix<f16>, scales: &Matrix<e8m0>, one: e8m0) {
    let (a, acc) = (q.load::<64, 128>(0, 0), Tile::<f32, 64, 64>::zeros());
    mma_scaled(a, 1.0f32, a.t(), one, acc);
    mma_scaled(a, one, a.t(), scales.load::<64, 4>(0, 0), acc);
    mma_scaled(q.load::<64, 48>(0, 0), one, q.load(0, 0), one, acc);
    mma_scaled(h.load::<64, 128>(0, 0), one, h.load(0, 0), one, acc);
    mma_scaled(a, a.t(), acc);
}

#[kernel]
fn contraction(a: &Matrix<f16>, x: &[f16]) {
    contract(a, a, (1, 1), (0, 0));
    contract::<f32, 64, 64, 32>(a, x, (1, 2), (0, 0));
    contract::<f32, 64, 64, 32>(a, a, 1, (0, 0));
    contract::<f64, 64, 64, 32>(a, a, (1, 1), (0, 0));
    contract::<f32, 64, 64, 0>(a, a, (1, 1), (0, 0));
}

fn main() {}
