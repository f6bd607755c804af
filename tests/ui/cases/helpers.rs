use wavesmith::prelude::*;

#[kernels]
mod library {
    fn forever(n: u32) -> u32 {
        forever(n)
    }

    fn peek() -> u32 {
        secret
    }

    fn forgetful(n: u32) -> u32 {
        n + 1;
    }

    fn swap(a: &mut u32, b: &mut u32) {
        (*a, *b) = (*b, *a);
    }

    fn clear(x: &[f32], m: &Matrix<f32>) {
        x[0] = 0.0;
        m.store(0, 0, Tile::<f32, 8, 8>::zeros());
    }

    fn fill(s: &mut LdsTile<f16, 16, 16>) {}

    fn largest<T>(x: T) -> T {
        T::MAX
    }

    fn stray() {
        break;
    }

    unsafe fn trusting() {}

    #[kernel]
    fn calls(x: &mut [f32], counts: &mut [u32], m: &mut Matrix<f32>) {
        let (secret, mut a) = (1, 2);
        let mut s = lds_tile::<f16, 32, 16>();
        let fixed = lds_tile::<f16, 16, 16>();
        forever(1);
        peek();
        forgetful(1.0);
        swap(a, &mut a);
        swap(&mut a, &mut a);
        swap(&mut a, &mut secret);
        clear(x, m);
        clear(counts, x);
        fill(&mut s);
        fill(&mut fixed);
        largest(1u8);
        loop {
            stray();
        }
        trusting();
    }
}

#[kernels]
fn no_module() {}

fn main() {}
