//! Lowers sorts with a user's comparison, by a bitonic network.
//!
//! Stage `k` merges pairs of sorted *runs* of 2ᵏ⁻¹ items, one rising and one falling, by a compare-exchange along each of
//! the bits k - 1 to 0 of the position. Each step first brings its bit into the slots, in trade for the slot bit that is
//! needed last, so every comparison is within a lane and is made once.
//!
//! A side need not be a power of two. The run that holds the edge always rises, so padding acts as items that are greater
//! than any: they are in place from the start, and every exchange with one is skipped.
//!
//! If only the first K items are wanted, runs stop growing at K. A later stage drops the greater half after its first step,
//! so each stage has half the work of the last.
//!
//! Takes a lane's [`Items`], and gives the sorted ones in whatever layout the last step left.

use super::fold::Items;
use super::function::{Function, is_inside};
use super::threads::has_bit;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::rewrite::Outcome;
use crate::tiles::layout::{Digit, Point, TileLayout, positions};

/// Gives the first `kept` items along `dim`, in order.
pub(super) fn sort(function: &mut Function, mut items: Items, dim: Dim, kept: u32) -> Outcome<Items> {
    let (size, wanted) = (items.layout.size, kept.next_power_of_two().ilog2() as usize);
    let stages = size[dim].next_power_of_two().ilog2() as usize;
    let binary = items.layout.in_bits(dim, 1 << stages).holding(size);
    items = items.moved(function, binary);
    for stage in 1..=stages {
        if stage > wanted {
            let Items { slots, layout } = exchange(function, items, Digit::bit(dim, wanted), None)?;
            items =
                Items { slots: slots.into_iter().step_by(2).collect(), layout: layout.without_first_slot() };
        }
        let run = stage.min(wanted);
        for bit in (0..run).rev() {
            items = exchange(function, items, Digit::bit(dim, bit), Some(Digit::bit(dim, run)))?;
        }
    }
    items.layout.size[dim] = kept;
    Ok(items)
}

/// Orders each two items whose positions differ in `digit` alone, which ends as the first of the slots. The bit `turn`
/// tells the rising runs from the falling ones. Without it, all rise.
fn exchange(function: &mut Function, items: Items, digit: Digit, turn: Option<Digit>) -> Outcome<Items> {
    let spares = items.layout.slots.iter().copied().filter(|it| it.is_bit());
    let spare = spares.min_by_key(|it| (it.dim == digit.dim, it.step < digit.step, it.step));
    let layout = items.layout.with_in_slots(digit, spare);
    let Items { mut slots, layout } = items.moved(function, layout);
    for (pair, at) in slots.chunks_mut(2).zip(positions(&layout.slots).into_iter().skip(1).step_by(2)) {
        let b = &mut function.r.builder;
        let (always, never) = (b.bool(true), b.bool(false));
        let is_real = is_inside(b, &layout, at, digit.dim);
        if is_real == never {
            continue;
        }
        let falls = turn.map_or(never, |turn| falls(b, &layout, at, turn));
        let is_falling = function.of_pair([&pair[1], &pair[0]], (&layout, at), always, &[never])?[0];
        let b = &mut function.r.builder;
        let is_wrong = b.op(Operator::Xor, &[is_falling, falls]);
        let swaps = b.op(Operator::And, &[is_wrong, is_real]);
        for field in 0..pair[0].len() {
            let [low, high] = [pair[0][field], pair[1][field]];
            (pair[0][field], pair[1][field]) = (b.select(swaps, high, low), b.select(swaps, low, high));
        }
    }
    Ok(Items { slots, layout })
}

/// Whether the position of the slot `at` differs in the bit `turn` from that of the last item.
fn falls(b: &mut Builder, layout: &TileLayout, at: Point, turn: Digit) -> Value {
    let own = match layout.owners().position(|owner| owner == Some(turn)) {
        Some(bit) => has_bit(b, bit),
        None => b.bool(at[turn.dim] & turn.step != 0),
    };
    if (layout.size[turn.dim] - 1) & turn.step == 0 { own } else { b.op(Operator::Not, &[own]) }
}
