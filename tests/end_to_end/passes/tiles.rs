//! The passes that lower tiles.

use super::effect_of;
use insta::assert_snapshot;
use wavesmith::Target::{Gfx942, Gfx950};
use wavesmith::prelude::*;

#[kernel(workgroup = 128)]
fn staged(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let mut s = lds_tile::<f32, 16, 16>();
    s.copy_from(a, 0, 0);
    c.store(0, 0, s.load());
}

/// A copy through registers becomes a load and a store to LDS, and each matrix becomes a view.
#[test]
fn copies() {
    assert_snapshot!(effect_of("copies", staged::kernel(), Gfx942));
}

/// The first loop loads one iteration ahead and tests no edges. The second is the original, for what is left.
#[test]
fn pipelining() {
    #[kernel(workgroup = 64)]
    fn sum(a: &Matrix<f32>, c: &mut Matrix<f32>) {
        let mut total = Tile::<f32, 1, 64>::zeros();
        #[pipeline(stages = 2)]
        for row in 0..a.rows() {
            total = total + a.load::<1, 64>(row, 0);
        }
        c.store(0, 0, total);
    }
    assert_snapshot!(effect_of("pipelining", sum::kernel(), Gfx942));
}

#[kernel(workgroup = 64)]
fn square(a: &Matrix<f16>, c: &mut Matrix<f32>) {
    let t = a.load::<16, 16>(0, 0);
    c.store(0, 0, mma(t, t, Tile::zeros()));
}

/// The MMA chooses the layouts of its operands and its result.
#[test]
fn assign_layouts() {
    assert_snapshot!(effect_of("assign_layouts", square::kernel(), Gfx942));
}

/// `t` is both the A and the B operand, whose layouts differ, so one use gets a converted copy.
#[test]
fn convert_layouts() {
    assert_snapshot!(effect_of("convert_layouts", square::kernel(), Gfx942));
}

/// The load waits for the asynchronous copy.
#[test]
fn async_waits() {
    #[kernel(workgroup = 64)]
    fn direct(#[aligned(16)] a: &Matrix<f32>, c: &mut Matrix<f32>) {
        let mut s = lds_tile::<f32, 16, 16>();
        #[copy(via = direct)]
        s.copy_async(a, 0, 0);
        c.store(0, 0, s.load());
    }
    assert_snapshot!(effect_of("async_waits", direct::kernel(), Gfx950));
}

/// One wave may load what another has stored, so a barrier goes between.
#[test]
fn barriers() {
    assert_snapshot!(effect_of("barriers", staged::kernel(), Gfx942));
}

/// The load, the sum and the store are done for one half of the rows, and then for the other.
#[test]
fn strip_mine() {
    #[kernel(workgroup = 64, max_vgprs = 96)]
    fn bump(c: &mut Matrix<f32>) {
        c.store(0, 0, c.load::<32, 64>(0, 0) + 1.0);
    }
    assert_snapshot!(effect_of("strip_mine", bump::kernel(), Gfx942));
}

#[kernel(workgroup = 64)]
fn double() {
    let s = lds_tile::<f32, 1, 512>();
    let mut d = lds_tile::<f32, 1, 512>();
    let t = s.load();
    d.store(t + t);
}

/// Each of the 64 lanes gets 8 of the 512 elements.
#[test]
fn lower() {
    assert_snapshot!(effect_of("lower", double::kernel(), Gfx942));
}

/// The first four elements are stored before the other four are loaded.
#[test]
fn sink() {
    assert_snapshot!(effect_of("sink", double::kernel(), Gfx942));
}
