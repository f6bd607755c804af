use wavesmith::prelude::*;

#[kernels]
mod library {
    struct Counts {
        seen: u32,
    }

    fn exchange<'a>(mut a: &'a mut [u32; 2], mut b: &'a mut [u32; 2]) {
        (a, b) = (b, a);
        a[0] = 1;
    }

    fn renamed(counts: &mut Counts) {
        let mut other = counts;
        other.seen = 1;
    }

    #[kernel]
    fn calls() {
        let (mut a, mut b) = ([0; 2], [0; 2]);
        exchange(&mut a, &mut b);
        renamed(&mut Counts { seen: 0 });
    }
}

fn main() {}
