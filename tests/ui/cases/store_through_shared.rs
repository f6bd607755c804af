use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    x[0] = y[0];
}

fn user(device: &Device, x: &Buffer<f32>, y: &mut Buffer<f32>, groups: u32) {
    let _ = (k::kernel(), k::launch(device, groups, x, y));
}

fn main() {}
