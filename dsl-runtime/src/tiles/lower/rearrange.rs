//! Lowers the operations that pick elements of tiles in registers by their positions: reshapes, repeats, joins and splits,
//! a wave's subtile, and a single element.
//!
//! A rearrangement whose layouts agree (see `tiles/rearrange.rs`) only renumbers slots, and an element at a constant position
//! in a wave's own tile is read from its lane. All else is *staged*: the elements go to LDS in row-major order, and each lane
//! computes the numbers of those that it needs.
//!
//! Takes shares without partial sums, and gives the lane's share of the result.

use super::convert::Converter;
use super::staging::{Deposit, Stage, deposits};
use super::threads::{coordinate, is_first_copy};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::tiles::layout::{Point, TileLayout, index_of, positions};
use crate::tiles::matrix::all;
use crate::tiles::rearrange::source;

/// A lane's share of a tile, with its layout.
pub type Share<'a> = (&'a Fragment, &'a TileLayout);

/// A rearrangement in which each lane has its elements already.
pub fn renumbered(b: &mut Builder, how: Rearrangement, operands: &[Share], result: &TileLayout) -> Fragment {
    let (first, layout) = operands[0];
    let slot = |at: Point| {
        let (operand, at) = source(how, [layout.size, result.size], at);
        operand * first.len + index_of(&operands[operand].1.slots, at)
    };
    let slots: Vec<usize> = positions(&result.slots).into_iter().map(slot).collect();
    let both = Fragment::concatenate(b, &operands.iter().map(|share| share.0.clone()).collect::<Vec<_>>());
    // Words that would have to be repacked are left as elements, since arithmetic would only unpack them again.
    let mut runs = slots.chunk_by(|slot, next| slot + 1 == *next);
    let is_whole = |count: usize| (count * first.element.bits() as usize).is_multiple_of(32);
    if runs.all(|run| is_whole(run[0]) && is_whole(run.len())) {
        both.gather(b, &slots)
    } else {
        Fragment::of_elements(first.element, both.elements(b)).gather(b, &slots)
    }
}

/// A rearrangement in any layouts. A join stages its result, and the others their operand.
pub fn staged(
    b: &mut Builder,
    converter: &mut Converter,
    how: Rearrangement,
    operands: &[Share],
    result: &TileLayout,
) -> Fragment {
    let (from, to) = (operands[0].1.size, result.size);
    let Rearrangement::Join(dim, parts) = how else {
        let number = |b: &mut Builder, at: Point<Value>| {
            let at = Point::from_fn(|dim| match how {
                Rearrangement::RepeatEach => b.op_constant(Div, at[dim], (to[dim] / from[dim]).into()),
                Rearrangement::Repeat => b.op_constant(Rem, at[dim], from[dim].into()),
                Rearrangement::Split(along, parts, half) if along == dim => {
                    let (step, start) = placement(parts, half, to[dim]);
                    let scaled = b.op_constant(Mul, at[dim], step.into());
                    b.op_constant(Add, scaled, start.into())
                }
                _ => at[dim],
            });
            row_major(b, at, if how == Rearrangement::Reshape { to } else { from })
        };
        let numbers = numbers(b, result, number);
        return Stage::of(b, operands[0]).fetch(b, converter, &numbers);
    };
    let mut stage = Stage::empty(operands[0], to);
    for (&share, half) in operands.iter().zip(Half::BOTH) {
        let ((step, start), steps) = (placement(parts, half, from[dim]), Point([to[Dim::Column], 1]));
        stage.deposits.extend(deposits(b, share, steps.with(dim, steps[dim] * step), steps[dim] * start));
    }
    let numbers = numbers(b, result, |b, at| row_major(b, at, to));
    stage.fetch(b, converter, &numbers)
}

/// The subtile at a position that each wave gives for itself. It is all zeros unless it is wholly in range.
pub fn wave_subtile(
    b: &mut Builder,
    converter: &mut Converter,
    tile: Share,
    (position, counting): (Point<Value>, Counting),
    result: &TileLayout,
) -> Fragment {
    let (size, steps) = (tile.1.size, Point(counting.steps(result.size.0)));
    let counts = Point::from_fn(|dim| (size[dim] - result.size[dim]) / steps[dim] + 1);
    let origin = Point::from_fn(|dim| b.op_constant(Mul, position[dim], steps[dim].into()));
    let start = row_major(b, origin, size);
    let start = unless_outside(b, start, position, counts, size);
    let numbers = numbers(b, result, |b, at| {
        let offset = row_major(b, at, size);
        b.op(Add, &[start, offset])
    });
    Stage::of(b, tile).fetch(b, converter, &numbers)
}

/// The element at a position that each lane gives for itself, or zero if there is none.
pub fn element(b: &mut Builder, converter: &mut Converter, tile: Share, position: Point<Value>) -> Value {
    let (fragment, layout) = tile;
    let [Some(row), Some(column)] = position.0.map(|it| b.graph.constant(it)) else {
        let number = row_major(b, position, layout.size);
        let number = unless_outside(b, number, position, layout.size, layout.size);
        return Stage::of(b, tile).fetch(b, converter, &[number]).elements(b)[0];
    };
    let at = Point([row as u32, column as u32]);
    if Dim::BOTH.into_iter().any(|dim| at[dim] >= layout.size[dim]) {
        return b.constant(fragment.element, 0);
    }
    let slot = index_of(&layout.slots, at);
    let own = fragment.gather(b, &[slot]);
    if layout.waves.iter().all(Option::is_none) {
        let bits = layout.lanes.iter().map(|owner| index_of(owner.as_slice(), at) as u32);
        let operands = [own.elements(b)[0], b.u32(bits.rev().fold(0, |lane, bit| 2 * lane + bit))];
        return b.operation(Operation::Wave(WaveOp::Shuffle), &operands, &[own.element.into()])[0];
    }
    let offset = positions(&layout.slots)[slot];
    let tests = Dim::BOTH.map(|dim| {
        let first = coordinate(b, layout, dim);
        b.compare_constant(Comparison::Eq, first, (at[dim] - offset[dim]).into())
    });
    let (is_first, number, mut stage) =
        (is_first_copy(b, layout), b.u32(0), Stage::empty(tile, Point([1, 1])));
    stage.deposits.push(Deposit {
        number,
        is_made: all(b, tests.into_iter().chain([is_first])),
        elements: own,
    });
    stage.fetch(b, converter, &[number]).elements(b)[0]
}

/// The distance between a part's rows or columns in its whole, and where the first is. The first part has `length` of them.
fn placement(parts: Parts, half: Half, length: u32) -> (u32, u32) {
    match parts {
        Parts::Adjacent => (1, half as u32 * length),
        Parts::Alternating => (2, half as u32),
    }
}

fn row_major(b: &mut Builder, at: Point<Value>, size: Point) -> Value {
    let start = b.op_constant(Mul, at[Dim::Row], size[Dim::Column].into());
    b.op(Add, &[start, at[Dim::Column]])
}

/// `number` if the position is below `limits`, and otherwise the first number beyond a tile of that size.
fn unless_outside(
    b: &mut Builder,
    number: Value,
    position: Point<Value>,
    limits: Point,
    size: Point,
) -> Value {
    let tests = Dim::BOTH.map(|dim| b.compare_constant(Comparison::Lt, position[dim], limits[dim].into()));
    let (is_inside, beyond) = (all(b, tests), b.u32(size[Dim::Row] * size[Dim::Column]));
    b.select(is_inside, number, beyond)
}

/// What `number` gives for the position of each of the lane's slots.
fn numbers(
    b: &mut Builder,
    layout: &TileLayout,
    number: impl Fn(&mut Builder, Point<Value>) -> Value,
) -> Vec<Value> {
    let first = Point::from_fn(|dim| coordinate(b, layout, dim));
    let of_slot = |at: Point| {
        let at = Point::from_fn(|dim| b.op_constant(Add, first[dim], at[dim].into()));
        number(b, at)
    };
    positions(&layout.slots).into_iter().map(of_slot).collect()
}
