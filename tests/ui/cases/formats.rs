use wavesmith::prelude::*;

#[kernel]
fn strings(x: &[f32], n: u32) {
    println!(n);
    print!();
    println!("{} {}", n);
    println!("{}", n, x[0]);
    println!("{a}", a = n, a = n);
    println!("{a} {}", a = n, n);
    println!("{n");
    println!("n}");
    println!("{x[0]}");
    println!("{n:5 5}");
    println!("{n:d}");
    println!("{n:70000}");
    println!("{_}");
    assert!(n > 0, "{missing}");
}

#[kernel]
fn values<const N: usize = 2>(x: &[f32], a: &Matrix<f32>, n: u32) {
    println!("{:x}", x[0]);
    println!("{}", [n; 2]);
    println!("{}", (n, n));
    println!("{:e}", "text");
    println!("{n:w$}", w = x[0]);
    println!("{n:w$}", w = "wide");
    println!("{x:?}");
    println!("{a:?}");
    println!("{:?}", || n);
    println!("{:?}", [(n, n); N]);
    println!("{:?}", [[(); 100]; 100]);
    assert!(a.load::<4, 4>(0, 0));
}

#[kernel]
fn late(n: u32) {
    let mut last = None;
    println!("{last:?}");
    last = Some((n, n));
    _ = last;
}

#[kernel(targets(gfx942))]
fn long() {
    println!("{:?}", [[0u8; 0]; 2000]);
}

fn main() {}
