use wavesmith::prelude::*;

#[kernel]
fn declarations() {
    let mut s = lds_tile::<f16, 16>();
    let mut s = lds_tile::<bool, 16, 16>();
    let mut s = lds_ring::<f16, 16, 16, 0>();
    let mut s = lds::<[Tile<f16, 16, 16>; 2]>();
    let mut s = lds::<[f6e2m3; 64]>();
    lds_tile::<f16, 16, 16>().load();
}

#[kernel]
fn loads_and_stores() {
    let fixed = lds_tile::<f32, 32, 32>();
    let mut s = lds_tile::<f32, 32, 32>();
    let mut ring = lds_ring::<f32, 32, 32, 2>();
    fixed.store(s.load());
    s.store(Tile::<f32, 32, 16>::zeros());
    s.store(WaveTile::<f32, 32, 32>::zeros());
    s.store(ring.load());
    s.store(s[0].load());
    s.store(s + 1.0);
    s.subtile::<48, 32>(0, 0).load();
    s.subtile::<8, 32>(0, 0).wave_subtile::<16, 32>(0, 0).load();
    s.subtile(0, 0).load();
    s.t();
}

#[kernel]
fn copies(a: &Matrix<f16>, x: &[f16]) {
    let mut s = lds_tile::<f32, 32, 32>();
    let mut ring = lds_ring::<f16, 32, 32, 2>();
    s.copy_from(a, 0, 0);
    ring[0].copy_async(x, 0, 0);
    ring[0].copy_from(a, 0);
    ring[1.0].wait();
    #[copy(via = dma)]
    ring[0].copy_from(a, 0, 0);
    #[copy(direct)]
    ring[0].copy_from(a, 0, 0);
}

fn main() {}
