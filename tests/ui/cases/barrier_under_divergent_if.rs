use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k() {
    if local_id().x < 16 {
        barrier();
    }
}

fn main() {}
