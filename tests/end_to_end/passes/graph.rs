//! The passes over the control graph.

use super::effect_of;
use insta::assert_snapshot;
use wavesmith::Target::Gfx942;
use wavesmith::prelude::*;

/// Parameters and the wave size become constants.
#[test]
fn specialise() {
    #[kernel(workgroup = 64)]
    fn fill<const VALUE: u32 = 7>(y: &mut [u32]) {
        y[WAVE_SIZE] = VALUE;
    }
    assert_snapshot!(effect_of("specialise", fill::kernel(), Gfx942));
}

/// The store joins the arm whose tag leads to it.
#[test]
fn thread_jumps() {
    #[kernel(workgroup = 64)]
    fn tagged(x: &[u32], y: &mut [u32], n: u32) {
        let (tag, value) = if n < 9 { (1, x[n]) } else { (0, 0) };
        if tag == 1 {
            y[0] = value;
        }
    }
    assert_snapshot!(effect_of("thread_jumps", tagged::kernel(), Gfx942));
}

/// The loop counts in 32 bits. The sum may not fit, but is only compared with a number that does, so it saturates.
#[test]
fn narrow() {
    #[kernel(workgroup = 64)]
    fn thirds(y: &mut [u32], a: u32, n: u32) {
        for k in 0..n as u64 {
            y[(k / 3) as u32] = (a as u64 + k < n as u64) as u32;
        }
    }
    assert_snapshot!(effect_of("narrow", thirds::kernel(), Gfx942));
}

/// The body is copied for each value of the counter, and the copies are simplified.
#[test]
fn unroll() {
    #[kernel(workgroup = 64)]
    fn multiples(y: &mut [u32], a: u32) {
        #[unroll]
        for k in 0..3 {
            y[k] = a * k;
        }
    }
    assert_snapshot!(effect_of("unroll", multiples::kernel(), Gfx942));
}

/// An array becomes its elements, and an index becomes a clamped byte offset.
#[test]
fn scalarise() {
    #[kernel(workgroup = 64)]
    fn swap(y: &mut [[u32; 2]], i: u32) {
        let pair = y[i];
        y[i] = [pair[1], pair[0]];
    }
    assert_snapshot!(effect_of("scalarise", swap::kernel(), Gfx942));
}

/// Two halves of one element become one load. The next element may be out of range when this one is not.
#[test]
fn merge_loads() {
    #[kernel(workgroup = 64)]
    fn halves(x: &[[u16; 3]], y: &mut [[u16; 3]]) {
        let i = local_id().x;
        y[i] = [x[i][1], x[i][2], x[i + 1][0]];
    }
    assert_snapshot!(effect_of("merge_loads", halves::kernel(), Gfx942));
}

/// `second` takes the place of `first`, so a barrier replaces the `drop`.
#[test]
fn lds_alloc() {
    #[kernel(workgroup = 128)]
    fn reuse() {
        let mut first = lds::<[u32; 128]>();
        first[local_id().x] = 1;
        drop(first);
        let mut second = lds::<[u32; 128]>();
        second[local_id().x] = 2;
    }
    assert_snapshot!(effect_of("lds_alloc", reuse::kernel(), Gfx942));
}

/// A `for` loop becomes a guarded `DoWhile`, and arithmetic on `u8` is done in `u32`.
#[test]
fn legalise() {
    #[kernel(workgroup = 64)]
    fn powers(y: &mut [u8], n: u32) {
        let mut power = 1u8;
        for _ in 0..n {
            power = power.wrapping_mul(3);
        }
        y[0] = power;
    }
    assert_snapshot!(effect_of("legalise", powers::kernel(), Gfx942));
}

/// `unused` goes, although the loop carries it and it depends on itself.
#[test]
fn dce() {
    #[kernel(workgroup = 64)]
    fn count(y: &mut [u32], n: u32) {
        let mut unused = n;
        for k in 0..100 {
            unused = unused * unused;
            y[0] = k;
        }
    }
    assert_snapshot!(effect_of("dce", count::kernel(), Gfx942));
}

/// Two LDS loads of neighbouring words become one.
#[test]
fn vectorise() {
    #[kernel(workgroup = 64)]
    fn neighbours(y: &mut [u32]) {
        let words = lds::<[u32; 128]>();
        let i = 2 * local_id().x;
        y[0] = words[i] + words[i + 1];
    }
    assert_snapshot!(effect_of("vectorise", neighbours::kernel(), Gfx942));
}

/// `a * b` leaves the loop.
#[test]
fn licm() {
    #[kernel(workgroup = 64)]
    fn invariant(y: &mut [u32], a: u32, b: u32) {
        for k in 0..100 {
            y[0] = k ^ (a * b);
        }
    }
    assert_snapshot!(effect_of("licm", invariant::kernel(), Gfx942));
}

/// Each arm is too long for the builder to convert, and lanes disagree on the condition.
#[test]
fn if_convert() {
    #[kernel(workgroup = 64)]
    fn either(y: &mut [u32]) {
        let x = local_id().x;
        y[0] = if x < 9 { (x ^ 5) * x + (x >> 1) } else { (x | 3) * x - (x >> 2) };
    }
    assert_snapshot!(effect_of("if_convert", either::kernel(), Gfx942));
}

/// The test is made once before the loop, and then at its bottom.
#[test]
fn invert_loops() {
    #[kernel(workgroup = 64)]
    fn halve(y: &mut [u32], n: u32) {
        let mut rest = n;
        while rest > 5 {
            y[0] = rest;
            rest /= 2;
        }
    }
    assert_snapshot!(effect_of("invert_loops", halve::kernel(), Gfx942));
}
