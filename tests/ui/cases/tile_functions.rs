use wavesmith::prelude::*;

#[kernel]
fn tiles_for_numbers(x: &[f32], y: &mut [f32], a: &Matrix<f32>, c: &mut Matrix<f32>) {
    const LEVELS: [f32; 4] = [1.0, 2.0, 3.0, 4.0];
    fn silu(x: f32) -> f32 {
        x / (1.0 + (-x).exp())
    }
    let (t, i) = (a.load::<16, 16>(0, 0), Tile::<u32, 16, 16>::col_index());
    c.store(0, 0, LEVELS[i]);
    c.store(0, 0, x[i]);
    y[i] = t;
    c.store(0, 0, silu(t));
    c.store(0, 0, unsafe { instruction!(v_exp_f32(t)) });
    c.store(0, 0, dot2([1.0 as f16; 2], [1.0 as f16; 2], t));
    let mut random = Prng::seed(i);
    c.store(0, 0, t + random.next() as f32);
}

#[kernel]
fn wrong_types(x: &[f32], a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let t = a.load::<16, 16>(0, 0);
    c.store(0, 0, x.gather(3u32));
    c.store(0, 0, t.map(|x| x + t));
    c.store(0, 0, t.map(Some));
    c.store(0, 0, t.row_reduce(|a, b| a < b));
    c.store(0, 0, t.row_sort_by(|a, b| a - b));
    c.store(0, 0, t.zip(a.load::<8, 16>(0, 0), |x, y| x + y));
}

#[kernel]
fn not_for_one_lane(y: &mut [f32], a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let t = a.load::<16, 16>(0, 0);
    t.for_each(|_| barrier());
    c.store(0, 0, t.map(|x| wave_sum(x)));
    t.for_each(|_| c.store(0, 0, t));
    let sums = t.row_scan(|a, b| {
        y[0] = a;
        a + b
    });
    c.store(0, 0, sums);
}

#[kernel]
fn counts_its_calls(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let mut calls = 0.0;
    let sums = a.load::<16, 16>(0, 0).row_reduce(|a, b| {
        calls += 1.0;
        a + b
    });
    c.store(0, 0, sums + calls);
}

#[kernel]
fn drops_memory(a: &Matrix<f32>) {
    a.load::<16, 16>(0, 0).for_each(|x| {
        let mut s = lds::<[f32; 4]>();
        s[0] = x;
        drop(s);
    });
}

#[kernel]
fn too_many(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    c.store(0, 0, a.load::<16, 16>(0, 0).row_top_k::<17>().0);
}

#[kernel(targets(gfx942))]
fn lanes_disagree(a: &Matrix<u32>, c: &mut Matrix<u32>) {
    let lane = lane_id();
    c.store(0, 0, a.load::<16, 16>(0, 0).row_reduce(|a, b| a + b + lane));
}

#[kernel(targets(gfx942))]
fn never_ends(a: &Matrix<u32>, c: &mut Matrix<u32>) {
    c.store(0, 0, a.load::<16, 16>(0, 0).map(|_| loop {}));
}

#[kernel(targets(gfx942))]
fn races_with_itself(a: &Matrix<u32>) {
    let mut s = lds_tile::<u32, 16, 16>();
    a.load::<16, 16>(0, 0).for_each_indexed(|row, col, x| s[row][col] = s[col][row] + x);
}

fn main() {}
