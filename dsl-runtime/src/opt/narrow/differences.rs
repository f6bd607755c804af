//! Bounds a difference by the order of its terms: takes a 64-bit sum or difference and the orderings that hold where it
//! is computed, and gives its range if it cannot have wrapped.
//!
//! Intervals alone cannot tell that `n - 1 - i` is small in `for i in 0..n`, since `n` might be 0. Written as a linear
//! form it is the *gap* of the ordering `i < n`, which is not negative. In general, taking a gap away from a form gives
//! a lower bound on it, and adding one gives an upper bound.

use crate::analysis::ranges::Range;
use crate::ir::Operator::{Add, Bitcast, Sub};
use crate::ir::Value;
use crate::opt::builder::Builder;
use smallvec::SmallVec;

/// A sum is taken apart no deeper than this.
const MAX_DEPTH: u32 = 4;
/// Only this many of the latest orderings are tried.
const MAX_GAPS: usize = 8;

/// A constant plus multiples of values, which are read as unsigned.
#[derive(Clone, Default)]
pub struct Linear {
    terms: SmallVec<[(Value, i128); 4]>,
    constant: i128,
}

impl Linear {
    /// A form that equals the value modulo 2^64.
    fn of(b: &Builder, value: Value, depth: u32) -> Linear {
        let part = |value| Linear::of(b, value, depth - 1);
        match b.graph.expression(value).filter(|_| depth > 0) {
            _ if let Some(bits) = b.graph.constant(value) => {
                Linear { constant: (bits as i64).into(), ..Linear::default() }
            }
            Some((Add, &[x, y])) => part(x).plus(1, &part(y)),
            Some((Sub, &[x, y])) => part(x).plus(-1, &part(y)),
            Some((Bitcast, &[x])) if b.scalar(x).is_integer() => part(x),
            _ => Linear::term(value),
        }
    }

    fn term(value: Value) -> Linear {
        Linear { terms: [(value, 1)].into_iter().collect(), constant: 0 }
    }

    /// The gap of `lesser < greater`, or with `may_equal`, of `lesser <= greater`, as unsigned numbers.
    pub fn gap(b: &Builder, [lesser, greater]: [Value; 2], may_equal: bool) -> Linear {
        let exact = |value| {
            let form = Linear::of(b, value, MAX_DEPTH);
            if as_range(form.bounds(b)).is_some() { form } else { Linear::term(value) }
        };
        let gap = exact(greater).plus(-1, &exact(lesser));
        Linear { constant: gap.constant - i128::from(!may_equal), ..gap }
    }

    fn plus(&self, factor: i128, other: &Linear) -> Linear {
        let mut sum = Linear { terms: self.terms.clone(), constant: self.constant + factor * other.constant };
        for &(value, multiple) in &other.terms {
            match sum.terms.iter_mut().find(|term| term.0 == value) {
                Some(term) => term.1 += factor * multiple,
                None => sum.terms.push((value, factor * multiple)),
            }
        }
        sum
    }

    /// Its least and its greatest value.
    fn bounds(&self, b: &Builder) -> [i128; 2] {
        self.terms.iter().fold([self.constant; 2], |[least, most], &(value, multiple)| {
            let [low, high] =
                [b.ranges[value].min, b.ranges[value].max].map(|end| multiple * i128::from(end));
            [least + low.min(high), most + low.max(high)]
        })
    }
}

fn as_range([least, most]: [i128; 2]) -> Option<Range> {
    (least <= most).then_some(Range::new(least.try_into().ok()?, most.try_into().ok()?))
}

pub fn range(b: &Builder, value: Value, gaps: &[Linear]) -> Option<Range> {
    let form = Linear::of(b, value, MAX_DEPTH);
    as_range(gaps.iter().rev().take(MAX_GAPS).fold(form.bounds(b), |[least, most], gap| {
        [least.max(form.plus(-1, gap).bounds(b)[0]), most.min(form.plus(1, gap).bounds(b)[1])]
    }))
}
