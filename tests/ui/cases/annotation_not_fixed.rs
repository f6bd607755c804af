use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(n: u32) {
    #[priority(n)]
    {}
    let a = [0.0; 1 - 2];
}

fn main() {}
