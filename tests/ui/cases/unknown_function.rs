use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    y[0] = wave_summ(x[0]);
    y[1] = sqrt(x[0]);
    y[2] = helper(x[0]);
    y[threadIdx.x] = 0.0;
    __syncthreads();
}

fn main() {}
