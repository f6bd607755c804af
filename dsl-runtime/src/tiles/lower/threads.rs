//! Builds the values that follow from a work-item's number: where its share of a tile starts, whether it
//! holds a copy of another's, and which of its slots are padding.
//!
//! Takes a layout, and gives shifts and masks of that number. It assumes that the workgroup is whole waves,
//! so that the number's low bits are the lane and its high bits the wave.

use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, is_carried_packed};
use crate::tiles::layout::{Digit, Team, TileLayout, furthest, positions};
use smallvec::SmallVec;

/// Applies a linear map over GF(2): the result is the XOR of `images[i]` for every bit `i` that is set in
/// `value`. Bits that move the same distance share one shift and one mask, so `[8, 16, 1]` gives
/// `(value & 3) << 3 | (value >> 2) & 1`.
pub fn linear(b: &mut Builder, value: Value, images: impl IntoIterator<Item = u32>) -> Value {
    // Each term is a distance to shift left, and the bits of `value` that move by it.
    let mut terms = SmallVec::<[(i32, u32); 4]>::new();
    for (from, image) in images.into_iter().enumerate() {
        for to in (0..u32::BITS - image.leading_zeros()).filter(|to| image >> to & 1 != 0) {
            let shift = to as i32 - from as i32;
            match terms.iter_mut().find(|term| term.0 == shift) {
                Some(term) => term.1 |= 1 << from,
                None => terms.push((shift, 1 << from)),
            }
        }
    }
    let (mut sum, mut set) = (b.u32(0), 0);
    for (shift, mask) in terms {
        let distance = shift.unsigned_abs();
        let (term, image) = if shift >= 0 {
            let bits = b.op_constant(And, value, mask.into());
            (b.op_constant(Shl, bits, distance.into()), mask << distance)
        } else {
            let bits = b.op_constant(Shr, value, distance.into());
            (b.op_constant(And, bits, (mask >> distance).into()), mask >> distance)
        };
        sum = b.op(if set & image == 0 { Or } else { Xor }, &[sum, term]);
        set |= image;
    }
    sum
}

/// The row or column of the element in a work-item's slot 0.
pub fn coordinate(b: &mut Builder, layout: &TileLayout, dim: Dim) -> Value {
    let (bits, rest) = (coordinate_bits(b, layout, dim), coordinate_rest(b, layout, dim));
    b.op(Add, &[bits, rest])
}

/// The part of that which the owners' bits make up.
pub fn coordinate_bits(b: &mut Builder, layout: &TileLayout, dim: Dim) -> Value {
    let number = b.number_in_group();
    let step = |owner: Option<Digit>| owner.filter(|it| it.dim == dim && it.is_bit()).map_or(0, |it| it.step);
    linear(b, number, layout.owners().map(step))
}

/// The part that their other digits make up. Only waves have such digits, so it is uniform.
pub fn coordinate_rest(b: &mut Builder, layout: &TileLayout, dim: Dim) -> Value {
    let mut sum = b.u32(0);
    for (place, owner) in layout.waves.iter().enumerate() {
        if let Some(digit) = owner.filter(|digit| digit.dim == dim && !digit.is_bit()) {
            let value = wave_digit(b, layout, place);
            let distance = b.op_constant(Mul, value, digit.step.into());
            sum = b.op(Add, &[sum, distance]);
        }
    }
    sum
}

/// The waves of a layout that has any.
pub fn team_of(b: &Builder, layout: &TileLayout) -> Team {
    let (work_items, lanes) =
        (b.graph.declarations.workgroup_size().iter().product::<u32>(), 1 << layout.lanes.len());
    Team { lanes, waves: if layout.waves.is_empty() { 1 } else { work_items / lanes } }
}

/// One digit of the wave's number.
pub fn wave_digit(b: &mut Builder, layout: &TileLayout, place: usize) -> Value {
    let team = team_of(b, layout);
    let (wave, weight) = (b.wave_id(team.lanes), team.radices().take(place).product::<u32>());
    let (higher, radix) = (b.op_constant(Div, wave, weight.into()), team.radices().nth(place));
    b.op_constant(Rem, higher, radix.expect("the number has that digit").into())
}

/// Whether that bit of the work-item's number is set.
pub fn has_bit(b: &mut Builder, bit: usize) -> Value {
    let number = b.number_in_group();
    b.any_bit(number, 1 << bit)
}

/// Whether the wave's number is 0 in each digit whose place `is_tested` selects.
pub fn is_first_wave(b: &mut Builder, layout: &TileLayout, is_tested: impl Fn(usize) -> bool) -> Value {
    let team = team_of(b, layout);
    let (wave, bits) = (b.wave_id(team.lanes), (0..team.wave_bits()).filter(|&bit| is_tested(bit)));
    let mut digits = b.op_constant(And, wave, bits.fold(0, |mask, bit| mask | 1 << bit));
    for place in (team.wave_bits()..layout.waves.len()).filter(|&place| is_tested(place)) {
        let digit = wave_digit(b, layout, place);
        digits = b.op(Or, &[digits, digit]);
    }
    b.compare_constant(Comparison::Eq, digits, 0)
}

/// Whether a work-item has the lowest number of those that hold the same elements.
pub fn is_first_copy(b: &mut Builder, layout: &TileLayout) -> Value {
    let wave_bits = team_of(b, layout).wave_bits();
    let bits = layout.owners().take(layout.lanes.len() + wave_bits).enumerate();
    let copies = bits.filter(|(_, owner)| owner.is_none()).fold(0, |mask, (bit, _)| mask | 1 << bit);
    let number = b.number_in_group();
    let copy = b.op_constant(And, number, copies);
    let tests = [
        b.compare_constant(Comparison::Eq, copy, 0),
        is_first_wave(b, layout, |place| place >= wave_bits && layout.waves[place].is_none()),
    ];
    b.op(And, &tests)
}

/// Tests which of a lane's slots hold elements of the tile rather than padding, along one dimension.
#[derive(Clone, Copy)]
pub struct Edge {
    /// The work-item's [`coordinate`], and the greatest that any has.
    own: Value,
    furthest: u32,
    /// What every coordinate is a multiple of.
    unit: u32,
    side: u32,
}

impl Edge {
    /// `None` if there is no padding along `dim`.
    pub fn of(b: &mut Builder, layout: &TileLayout, dim: Dim) -> Option<Edge> {
        layout.is_padded(dim).then(|| Edge::at(b, layout, dim, layout.size[dim]))
    }

    /// An edge before the row or column `side`.
    pub fn at(b: &mut Builder, layout: &TileLayout, dim: Dim, side: u32) -> Edge {
        let digits = layout.owners().flatten().filter(|digit| digit.dim == dim);
        let unit = digits.clone().map(|digit| digit.step).min().unwrap_or(1);
        Edge { own: coordinate(b, layout, dim), furthest: furthest(digits, dim), unit, side }
    }

    /// The work-item's coordinate, or 0 if that would put the slot at `distance` beyond the edge.
    pub fn clamped(self, b: &mut Builder, distance: u32) -> Value {
        let (is_inside, zero) = (self.contains(b, distance), b.u32(0));
        b.select(is_inside, self.own, zero)
    }

    /// Whether the slot that is `distance` from the lane's first lies before the edge. It is a constant unless lanes
    /// differ in that.
    pub fn contains(self, b: &mut Builder, distance: u32) -> Value {
        match self.side.saturating_sub(distance) {
            0 => b.bool(false),
            room if room > self.furthest => b.bool(true),
            // Rounding gives the slots of one vector the same test.
            room => b.compare_constant(Comparison::Lt, self.own, room.next_multiple_of(self.unit).into()),
        }
    }
}

/// Replaces the padding along `dim` by the element whose bits are `fill`.
pub fn fill_padding(b: &mut Builder, tile: &Fragment, layout: &TileLayout, dim: Dim, fill: u64) -> Fragment {
    let Some(edge) = Edge::of(b, layout, dim) else { return tile.clone() };
    let inside: Vec<Value> =
        positions(&layout.slots).into_iter().map(|at| edge.contains(b, at[dim])).collect();
    let filler = Fragment::of_elements(tile.element, vec![b.constant(tile.element, fill); tile.len]);
    blend(b, &inside, tile, &filler)
}

/// For each slot, the element of `yes` if its condition holds, and otherwise that of `no`. Narrow elements are
/// chosen a word at a time if the conditions allow.
pub fn blend(b: &mut Builder, conditions: &[Value], yes: &Fragment, no: &Fragment) -> Fragment {
    let (element, width) = (yes.element, yes.element.bits() as usize);
    // The fewest elements that fill whole words.
    let group = 32 >> width.trailing_zeros().min(5);
    let is_alike = |conditions: &[Value]| conditions.iter().all(|&it| it == conditions[0]);
    let in_words = is_carried_packed(element) && conditions.chunks(group).all(is_alike);
    let [first, second] = [yes, no].map(|tile| if in_words { tile.words(b) } else { tile.elements(b) });
    let choose =
        |(i, (first, second))| b.select(conditions[if in_words { 32 * i / width } else { i }], first, second);
    Fragment { element, len: yes.len, parts: first.into_iter().zip(second).enumerate().map(choose).collect() }
}
