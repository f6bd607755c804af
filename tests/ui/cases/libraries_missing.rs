use wavesmith::prelude::*;

#[kernels]
mod library {
    pub fn twice(n: u32) -> u32 {
        hidden(n) * 2
    }

    fn hidden(n: u32) -> u32 {
        n
    }
}

#[kernel]
fn calls(y: &mut [u32]) {
    y[0] = library::twise(1) + library::hidden(1);
}

#[kernel]
fn imports(y: &mut [u32]) {
    use library::twice;
    {
        type library = u32;
        y[0] = twice(1);
    }
}

fn main() {
    calls::kernel();
    imports::kernel();
}
