use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(p: *const f32) {
    unsafe {
        *p = 1.0;
        let a = p[1];
    }
}

fn main() {}
