use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    #[cache(nontemproal)]
    let a = x[0];
    #[cache(scope = devise, hint = fast)]
    let b = x[1];
}

fn main() {}
