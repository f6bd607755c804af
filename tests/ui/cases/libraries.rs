use wavesmith::prelude::*;

const GAIN: f64 = 1.5;

fn host(n: u32) -> u32 {
    n
}

#[kernels]
mod library {
    pub fn twice<T>(x: T) -> T {
        x + x.sqrt()
    }

    pub fn amplify(x: f32) -> f32 {
        x * super::GAIN
    }

    pub fn shuffle(a: u32, b: u32) -> u32 {
        a + b
    }

    pub fn unchecked(x: &[f32]) -> u32 {
        x[0]
    }

    fn uncalled(n: u32) -> u32 {
        lane_idd() + n
    }

    pub fn open<T>(x: T) -> T {
        wave_summ(x).sqr() + y
    }
}

mod user {
    use super::library::{self, shuffle, twice};

    #[wavesmith::kernel]
    fn calls(y: &mut [u32]) {
        y[0] = twice(y[0]);
        y[1] = twice(1, 2);
        y[2] = super::host(1);
        y[3] = shuffle(1, 2);
    }

    #[wavesmith::kernel]
    fn mistyped(y: &mut [f32]) {
        y[0] = library::amplify(1.0);
    }
}

#[kernel]
fn idle() {
    fn uncalled(a: &mut u32) {
        *a = 1.0;
    }
}

fn main() {
    library::twice(1.0);
    barrier();
    instruction!(s_nop());
}
