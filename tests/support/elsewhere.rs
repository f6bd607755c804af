//! A function in another file than its kernel. A test knows its line.

#[wavesmith::kernels]
pub mod rest {
    pub fn doze<const N: u32>() {
        sleep(N);
    }
}
