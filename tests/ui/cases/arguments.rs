use wavesmith::prelude::*;

#[kernels]
mod passed {
    pub struct Borrowing<'a> {
        pub x: &'a [f32],
    }

    pub struct Reordered {
        pub a: u8,
        pub b: u32,
    }

    #[repr(C)]
    pub struct Uncopied {
        pub a: u32,
    }

    #[repr(align(8))]
    pub enum Spaced {
        One,
    }

    #[kernel]
    pub fn types(_a: Borrowing, _b: Option<f32>, _c: &[Reordered], _d: *const Reordered, _e: Spaced, _f: Option<&u32>) {}

    #[kernel]
    pub fn sizes(_a: [f32; 257], _b: [u8; 0]) {}

    #[kernel]
    pub fn promises(#[aligned(16)] _a: Reordered, #[multiple_of(2)] _b: [u32; 2]) {}

    #[kernel]
    pub fn two_arrays() {
        let _a = lds_dynamic::<f32>();
        let _b = lds_dynamic::<u32>();
    }

    #[kernel]
    pub fn no_element() {
        let _a = lds_dynamic();
    }

    #[kernel]
    pub fn table(_layers: &[*const f32]) {}
}

fn main() {
    let device = Device::emulator(Target::Gfx942);
    let _ = device.upload(&[passed::Uncopied { a: 1 }]);
}

fn needs_unsafe(device: &Device) {
    let _ = passed::table::launch(device, 1, &device.null());
}
