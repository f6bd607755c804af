use wavesmith::prelude::*;

#[kernel]
fn pipelines(y: &mut [f32], n: u32) {
    #[pipeline(stages = 9)]
    for i in 0..n {}
    #[pipeline(2)]
    for i in 0..n {}
    #[pipeline(stages = 2)]
    #[unroll(2)]
    for i in 0..n {}
    #[pipeline(stages = 2)]
    while y[0] > 0.0 {}
    #[pipeline(stages = 2)]
    let x = y[0];
}

#[kernel]
fn coordinates(y: &mut [f32]) {
    #[set_coordinate(k = 1.5)]
    {}
    #[set_coordinate(k)]
    {}
    #[set_coordinate(k = 1)]
    y[0] = 0.0;
    #[set_coordinate(step = 1)]
    {
        step = 2;
    }
    y[step] = 0.0;
}

#[kernel]
fn patterns(n: u32) {
    #[interleave(mma = 1, lds_read = 2)]
    {}
    #[interleave(mma = 0, valu = n)]
    {}
    #[interleave(mma = 1)]
    for i in 0..n {}
}

fn main() {}
