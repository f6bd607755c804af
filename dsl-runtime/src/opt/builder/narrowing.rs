//! Narrows ranges inside a region: takes a condition that is known to hold there, and tightens the ranges of the values
//! that it tests.
//!
//! Inside `if i < 64`, the range of `i` ends at 63, so a bounds check on `lds[i]` folds away. Each change is logged in
//! the current region, and [`Builder::leave`] undoes it.

use super::Builder;
use crate::analysis::ranges::Range;
use crate::ir::{Comparison, Operator, Value};

impl Builder {
    /// Sets a value's range for the rest of the current region.
    pub(super) fn narrow(&mut self, value: Value, range: Range) {
        let old = std::mem::replace(&mut self.ranges[value], range);
        if range != old {
            self.current().narrowed.push((value, old));
        }
    }

    /// If a value is `x + c` and cannot have wrapped, passes its range on to `x`. Other sums of `x` then gain from it.
    fn narrow_addend(&mut self, sum: Value) {
        if let (Some(x), constant @ 1..) = self.graph.split_constant(sum)
            && let Range { min, max, .. } = self.ranges[sum]
            && min >= constant
        {
            self.narrow(x, self.ranges[x].intersection(Range::new(min - constant, max - constant)));
        }
    }

    /// The greatest value of `start + i` in `for i in 0..end.saturating_sub(start)`, which walks along a subslice. The
    /// terms may come in either order.
    pub(super) fn end_of_walk(&self, a: Value, b: Value) -> Option<u64> {
        [(a, b), (b, a)].into_iter().find_map(|(start, counter)| {
            let length = *self.counter_ends.get(&counter).filter(|_| self.scalar(counter).is_unsigned())?;
            let lengths = match self.graph.expression(length)? {
                (Operator::Min, both) => both,
                _ => &[length],
            };
            lengths.iter().find_map(|&length| match self.graph.expression(length)? {
                (Operator::SaturatingSub, &[end, own]) if own == start => self.ranges[end].max.checked_sub(1),
                _ => None,
            })
        })
    }

    /// Records a condition's value for the rest of the current region, and narrows the ranges of what it compares.
    /// Returns the comparisons of integers that are now known to hold.
    pub fn assume(&mut self, condition: Value, truth: bool) -> Vec<(Comparison, [Value; 2])> {
        let (mut pending, mut holding) = (vec![(condition, truth)], Vec::new());
        while let Some((condition, truth)) = pending.pop() {
            if self.ranges[condition].single().is_some() {
                continue;
            }
            self.narrow(condition, Range::exactly(truth.into()));
            match (self.graph.expression(condition), truth) {
                (Some((Operator::Not, &[a])), _) => pending.push((a, !truth)),
                (Some((Operator::And, &[a, b])), true) | (Some((Operator::Or, &[a, b])), false) => {
                    pending.extend([(a, truth), (b, truth)]);
                }
                (Some((Operator::Compare(op), &[a, b])), _) if self.scalar(a).is_integer() => {
                    let (op, ty) = (if truth { op } else { op.negated() }, self.scalar(a));
                    holding.push((op, [a, b]));
                    for (a, op, b) in [(a, op, b), (b, op.swapped(), a)] {
                        self.narrow(a, self.ranges[a].given(op, self.ranges[b], ty));
                        self.narrow_addend(a);
                    }
                }
                _ => {}
            }
        }
        holding
    }
}
