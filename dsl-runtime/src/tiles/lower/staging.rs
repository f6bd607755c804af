//! Lets any lane fetch any element of a tile, through the scratch array in LDS.
//!
//! Problem: a layout conversion moves digits, so it cannot serve a lane whose element depends on a run-time value, or on a
//! division with a remainder.
//!
//! Method: number the elements. Each is stored at its number, and each lane loads the numbers that it wants. A tile that is
//! larger than the scratch array goes in *rounds*, each for a range of numbers. Range analysis leaves out the accesses that
//! cannot fall in a round, and the tests of those that must.
//!
//! Takes deposits that give every number once. All the work-items that hold the tile must arrive together.

use super::convert::{Converter, round_bytes};
use super::rearrange::Share;
use super::threads::{Edge, coordinate, is_first_copy};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, unit_of, words_for};
use crate::tiles::layout::{MAX_VECTOR, Point, binary_part, index_of, positions};
use crate::tiles::matrix::all;

/// Elements with consecutive numbers, which one access stores. The first's number is a multiple of how many they are.
pub struct Deposit {
    pub number: Value,
    /// Whether this lane stores them.
    pub is_made: Value,
    pub elements: Fragment,
}

pub struct Stage {
    element: Scalar,
    /// How many numbers there are.
    length: u32,
    /// Whether each wave has elements of its own.
    is_per_wave: bool,
    pub deposits: Vec<Deposit>,
}

/// The deposits for a lane's share. An element's number is `start`, plus its row and its column times their `steps`.
pub fn deposits(b: &mut Builder, (tile, layout): Share, steps: Point, start: u32) -> Vec<Deposit> {
    let mut vector = layout.vector(Dim::Column, tile.element);
    let is_dense = steps[Dim::Column] == 1 && tile.element.bits() >= 8;
    vector.truncate(if is_dense { (steps[Dim::Row] | start).trailing_zeros() as usize } else { 0 });
    let terms = Dim::BOTH.map(|dim| {
        let first = coordinate(b, layout, dim);
        b.op_constant(Mul, first, steps[dim].into())
    });
    let (first, is_first) = (b.op(Add, &terms), is_first_copy(b, layout));
    let edges = Point::from_fn(|dim| Edge::of(b, layout, dim));
    let deposit = |points: &[Point]| {
        let (at, slots): (_, Vec<_>) =
            (points[0], points.iter().map(|&at| index_of(&layout.slots, at)).collect());
        let tests = Dim::BOTH.map(|dim| edges[dim].map_or(is_first, |edge| edge.contains(b, at[dim])));
        let offset = start + at[Dim::Row] * steps[Dim::Row] + at[Dim::Column] * steps[Dim::Column];
        Deposit {
            number: b.op_constant(Add, first, offset.into()),
            is_made: all(b, tests.into_iter().chain([is_first])),
            elements: tile.gather(b, &slots),
        }
    };
    positions(&layout.starting_with(vector.iter().copied()).slots)
        .chunks(1 << vector.len())
        .map(deposit)
        .collect()
}

impl Stage {
    /// For a tile of that size, with the elements and the waves of the given one. It has no deposits yet.
    pub fn empty((tile, layout): Share, size: Point) -> Stage {
        let length = size[Dim::Row] * size[Dim::Column];
        Stage { element: tile.element, length, is_per_wave: layout.waves.is_empty(), deposits: Vec::new() }
    }

    /// A tile in row-major order.
    pub fn of(b: &mut Builder, tile: Share) -> Stage {
        let size = tile.1.size;
        Stage { deposits: deposits(b, tile, Point([size[Dim::Column], 1]), 0), ..Stage::empty(tile, size) }
    }

    /// The elements with those numbers, and zero for a number that none has.
    pub fn fetch(&self, b: &mut Builder, converter: &mut Converter, numbers: &[Value]) -> Fragment {
        // A round starts at a multiple of the longest deposit, so that it cuts none.
        let (size, unit) = (self.element.bytes(), u64::from(MAX_VECTOR));
        let wanted =
            numbers.iter().map(|&number| b.ranges[number]).reduce(|a, b| a.union(b)).expect("there is one");
        let (first, end) =
            (wanted.min / unit * unit, (wanted.max + 1).next_multiple_of(unit).min(self.length.into()));
        let copies = if self.is_per_wave { converter.waves() } else { 1 };
        let most = 1 << (round_bytes(converter.room(b, None)) / u64::from(copies * size)).max(unit).ilog2();
        let bytes = (end.saturating_sub(first).min(most) * u64::from(size)).next_multiple_of(unit);
        let bytes_per_wave = self.is_per_wave.then(|| bytes.next_power_of_two());
        let mut words = vec![Values::from_elem(b.u32(0), words_for(self.element, 1)); numbers.len()];
        for start in (first..end).step_by(most as usize) {
            let scratch =
                converter.scratch(b, bytes_per_wave, bytes_per_wave.unwrap_or(bytes) * u64::from(copies));
            let count = most.min(end - start);
            // Whether a number is in this round, and its address if it is.
            let place = |b: &mut Builder, number: Value| {
                let index = b.op_constant(Sub, number, start);
                (b.compare_constant(Comparison::Lt, index, count), index)
            };
            let address = |b: &mut Builder, index: Value| {
                let offset = b.op_constant(Mul, index, size.into());
                b.op(Add, &[scratch.start, offset])
            };
            let access = |bytes: u32| {
                let addressing = Addressing::Bytes { align: binary_part(bytes) as u8, unit: unit_of(bytes) };
                Box::new(Access { addressing, ..Access::unchecked(Memory::Lds(scratch.array)) })
            };
            if scratch.is_in_use {
                scratch.separate(b);
            }
            let mut stores = Vec::new();
            for deposit in &self.deposits {
                let (is_due, index) = place(b, deposit.number);
                stores.push((b.op(And, &[deposit.is_made, is_due]), index, &deposit.elements));
            }
            stores.sort_by_key(|store| store.0);
            for alike in stores.chunk_by(|one, next| one.0 == next.0) {
                b.guarded(alike[0].0, &[], |b| {
                    for &(_, index, elements) in alike {
                        let operands: Values =
                            std::iter::once(address(b, index)).chain(elements.words(b)).collect();
                        b.operation(Operation::Store(access(size * elements.len as u32)), &operands, &[]);
                    }
                    Values::new()
                });
            }
            scratch.separate(b);
            for (&number, words) in numbers.iter().zip(&mut words) {
                let (is_due, index) = place(b, number);
                if b.graph.constant(is_due) == Some(0) {
                    continue;
                }
                let index = b.op_constant(Min, index, count - 1);
                let (address, types) = (address(b, index), vec![Scalar::U32.into(); words.len()]);
                let loaded = b.operation(Operation::Load(access(size)), &[address], &types);
                words
                    .iter_mut()
                    .zip(loaded)
                    .for_each(|(word, loaded)| *word = b.select(is_due, loaded, *word));
            }
        }
        let element = |words: Values| {
            Fragment { element: self.element, len: 1, parts: words.into_vec() }.elements(b)[0]
        };
        Fragment::of_elements(self.element, words.into_iter().map(element).collect())
    }
}
