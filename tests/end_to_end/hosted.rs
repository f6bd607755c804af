//! A function of a `#[kernels]` module that needs nothing of the GPU is the host's too, and means the same there.

use crate::Outcome;
use wavesmith::prelude::*;

const BIAS: u8 = 9;

#[kernels]
mod shapes {
    use std::ops::Add;

    #[derive(Clone, Copy)]
    pub struct Pair<T>(pub T, pub T);

    impl<T: Add<Output = T>> Pair<T> {
        pub fn total(self) -> T {
            self.0 + self.1
        }
    }

    const SIDES: u32 = 3;

    #[derive(Clone, Copy)]
    pub struct Triangle {
        pub sides: [u8; SIDES],
    }

    impl Triangle {
        pub fn side(&self, index: i32) -> u8 {
            self.sides[index] * 7 + super::BIAS
        }

        pub fn of_lane(&self) -> u8 {
            self.sides[lane_id()]
        }
    }

    pub trait Area {
        fn area(self) -> u32;

        fn doubled(self) -> u32
        where
            Self: Sized,
        {
            self.area() * 2
        }
    }

    impl Area for Triangle {
        fn area(self) -> u32 {
            self.sides.iter().map(|&side| (side as u32) << 28).sum()
        }
    }

    impl Area for u32 {
        fn area(self) -> u32 {
            self * self
        }
    }

    pub enum Turn {
        Left,
        By(u32),
    }
}

#[kernels]
mod both {
    use super::shapes::{Area, Pair, Triangle, Turn};
    use std::ops::Mul;

    const COUNT: usize = 4;
    const TENTH: f16 = 0.1;

    struct Counter {
        seen: u32,
    }

    fn count(counter: &mut Counter, row: &mut [u32], by: u32) {
        counter.seen -= by;
        row[by] += row.len() + row[by + 1];
    }

    fn twice<T: Copy>(x: T, step: impl Fn(T) -> T) -> T {
        step(step(x))
    }

    fn cube<T: Copy + Mul<Output = T>>(x: T) -> T {
        x * x * x
    }

    fn last<const N: usize>(row: [u32; N]) -> u32 {
        row[N - 1]
    }

    fn both_areas(a: impl Area, b: impl Area) -> u32 {
        a.area() ^ b.area()
    }

    pub fn integers(n: u32) -> u32 {
        let mut hash = n * 0x9e37_79b9 + (n << (n + 20)) - 77;
        hash *= (-(n as i8 * 64)).abs() as u32 + 3;
        hash >>= n as u64 + 30;
        assert_ne!(n - 1, n, "{n} after {}", hash * 3);
        hash + n.pow(11) + COUNT as u32
    }

    pub fn indexes(n: u32) -> u32 {
        let (mut grid, mut counter) = ([[n; COUNT]; 2], Counter { seen: 0 });
        #[unroll]
        for i in 0..COUNT {
            grid[n % 3][i + 1] = grid[0][n as i64 - 2] + i as u32;
        }
        count(&mut counter, &mut grid[n % 4][1..n], n % 5);
        grid[0].swap(0, 3);
        grid[0][1] + grid[1][2] * 100 + last(grid[0]) * 10_000 + counter.seen
    }

    pub fn halves(n: u32) -> u32 {
        let x = n as f16 * TENTH + 1.5;
        // Rounded to `f32` first, this would be a tie.
        let wide = (0x1_0100_0001 + n as u64) as bf16;
        x.sqrt().max(-x).to_bits() as u32
            + ((wide.to_bits() as u32) << 16)
            + (x as f8e4m3 as f32 * f32::consts::PI) as u32
    }

    pub fn types(n: u32) -> u32 {
        use Turn::*;
        let triangle = [Triangle { sides: [n as u8, 200, 9] }; 2][n % 3];
        let turn = if n % 2 == 0 { Left } else { By(n) };
        let turned = match turn {
            Left => triangle.side(n as i32 - 3) as u32,
            By(angle) => twice(angle, |angle| angle << 15),
        };
        turned + Pair(cube(n as f32), 0.5).total() as u32 + both_areas(triangle, n) + n.doubled()
    }

    #[kernel(workgroup = 16)]
    pub fn all(y: &mut [[u32; 4]]) {
        let n = global_id().x;
        y[n] = [integers(n), indexes(n), halves(n), types(n)];
    }
}

#[test]
fn the_host_computes_what_the_kernel_does() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let mut y = device.zeros(16)?;
    both::all::launch(&device, 1, &mut y)?;
    let on_host = |n| [both::integers, both::indexes, both::halves, both::types].map(|function| function(n));
    assert_eq!(y.download()?, Vec::from_iter((0..16).map(on_host)));
    Ok(())
}

/// rustc would refuse each of these functions.
#[kernels]
mod only_in_kernels {
    struct Weight {
        of: u32,
    }

    fn weigh(weight: Weight) -> u32 {
        weight.of
    }

    pub fn moved_twice(n: u32) -> u32 {
        let weight = Weight { of: n };
        weigh(weight) + weigh(weight)
    }

    pub fn printed(n: u32) {
        let weight = Weight { of: n };
        println!("{weight:?}");
    }

    pub fn unbounded<T>(x: T) -> T {
        x + x
    }

    pub fn narrow_length<const N: u32>(row: [u32; N]) -> u32 {
        row[0]
    }

    fn bump(a: &mut u32, by: u32) {
        *a += by;
    }

    pub fn borrowed_twice(mut n: u32) -> u32 {
        bump(&mut n, n);
        n
    }

    pub fn of_the_hardware(n: u32) -> u32 {
        (n as f32).fast_exp2() as u32 + (n as f32 * 100.0).erf() as u32
    }
}

#[kernels]
mod their_caller {
    use super::only_in_kernels::*;
    use super::shapes::Triangle;

    pub fn each(n: u32) -> [u32; 5] {
        [moved_twice(n), unbounded(n), narrow_length([n; 2]), borrowed_twice(n), of_the_hardware(n)]
    }

    #[kernel(workgroup = 1)]
    pub fn all(y: &mut [[u32; 5]]) {
        y[0] = each(Triangle { sides: [3, 4, 5] }.of_lane() as u32);
    }
}

#[test]
fn what_is_not_rust_is_still_for_kernels() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let mut y = device.zeros(1)?;
    their_caller::all::launch(&device, 1, &mut y)?;
    assert_eq!(y.download()?, [[6, 6, 3, 6, 9]]);
    Ok(())
}
