//! Selects shuffles whose source lanes are known at compile time, such as `shuffle(x, lane_id() ^ 1)`.
//!
//! `ds_bpermute_b32` can do any shuffle, but needs an address and takes an LDS access's time. So if the lane number
//! depends only on the work-item's ids, it is evaluated for every work-item. If all waves then agree, the table of
//! source lanes is compared with those of the cheaper instructions, in the order of [`Route`]. How the user spelled
//! the pattern does not matter.
//!
//! Every route reads zero from an inactive lane, as the language promises.

use super::Selector;
use super::places::one;
use super::table::lane_swap;
use crate::ir::{Definition, Graph, Input, Operator, Value, fold};
use crate::isa::DppControl::{self, *};
use crate::isa::File;
use crate::isa::Opcode::{self, *};
use crate::mir::{Inst, Op, Operand, Regs};
use smallvec::SmallVec;

/// The most values that a lane number may be made of, constants included.
const MAX_VALUES: usize = 48;
/// In `op_sel` of a `v_permlane16`: an inactive lane gives zero.
const ZERO_IF_INACTIVE: u8 = 0b10;

/// A way to do one shuffle, the cheapest first.
#[derive(Clone, Copy)]
pub enum Route {
    /// Each lane reads itself.
    Stay,
    Dpp(DppControl),
    /// `v_permlane16_b32` or `v_permlanex16_b32`, with a nibble for each lane of a row.
    Rows(Opcode, u64),
    /// Each lane reads the one that differs in this bit, by a sequence that needs every lane active. `ds_swizzle_b32`
    /// with the offset does the same otherwise, if there is one.
    Butterfly(u8, Option<i32>),
    /// `ds_swizzle_b32` with this offset.
    Swizzle(i32),
}

/// Lists the values that `value` is made of, and then itself. `None` if any is not known at compile time.
fn ingredients(graph: &Graph, value: Value) -> Option<SmallVec<[Value; MAX_VALUES]>> {
    let (mut found, mut next) = (SmallVec::from_slice(&[value]), 0);
    while let Some(&value) = found.get(next) {
        next += 1;
        if !matches!(
            graph.values[value].definition,
            Definition::Constant(_) | Definition::Input(Input::LocalId(_))
        ) {
            for operand in graph.expression(value).filter(|_| next < MAX_VALUES)?.1 {
                found.extend((!found.contains(operand)).then_some(*operand));
            }
        }
    }
    found.sort_unstable();
    Some(found)
}

/// The lane that each lane reads, if that is known and the same in every wave.
fn source_lanes(graph: &Graph, lane: Value, wave_size: u32) -> Option<Vec<u8>> {
    let (values, sides) = (ingredients(graph, lane)?, graph.declarations.workgroup_size());
    let items = Some(sides.iter().product::<u32>()).filter(|items| items.is_multiple_of(wave_size))?;
    let (mut sources, mut known) = (Vec::new(), vec![0; values.len()]);
    for item in 0..items {
        let ids = [item % sides[0], item / sides[0] % sides[1], item / sides[0] / sides[1]];
        for (index, &value) in values.iter().enumerate() {
            known[index] = match graph.values[value].definition {
                Definition::Constant(bits) => bits,
                Definition::Input(Input::LocalId(axis)) => ids[axis as usize].into(),
                _ => {
                    let ((operator, operands), ty) = (graph.expression(value)?, graph.scalar(value));
                    let bits = |operand: &Value| known[values.partition_point(|other| other < operand)];
                    match (operator, &operands.iter().map(bits).collect::<SmallVec<[u64; 3]>>()[..]) {
                        (Operator::Select, &[condition, yes, no]) => [no, yes][condition as usize],
                        (_, bits) => fold(operator, ty, graph.scalar(operands[0]), bits)? & ty.mask(),
                    }
                }
            };
        }
        let source = (known[values.len() - 1] % u64::from(wave_size)) as u8;
        if item < wave_size {
            sources.push(source);
        } else if sources[(item % wave_size) as usize] != source {
            return None;
        }
    }
    Some(sources)
}

/// The lane that `lane` reads under one of the controls that are tried here.
fn dpp_source(control: DppControl, lane: u8) -> Option<u8> {
    Some(match control {
        QuadPerm(picks) => lane & !3 | picks[usize::from(lane % 4)],
        Dpp8(picks) => lane & !7 | picks[usize::from(lane % 8)],
        RowRor(count @ 1..) => lane & !15 | ((lane + 16 - count) % 16),
        RowMirror => lane ^ 15,
        RowHalfMirror => lane ^ 7,
        RowShare(shared) => lane & !15 | shared,
        RowXmask(mask) => lane ^ mask,
        WaveRol => (lane + 1) % 64,
        WaveRor => (lane + 63) % 64,
        _ => return None,
    })
}

impl Selector<'_> {
    /// The best route for a shuffle by that lane number, if any is better than `ds_bpermute_b32`.
    pub(super) fn route(&mut self, lane: Value) -> Option<Route> {
        if let Some(&route) = self.routes.get(&lane) {
            return route;
        }
        let route =
            source_lanes(self.graph, lane, self.caps.wave_size).and_then(|sources| self.route_for(&sources));
        *self.routes.entry(lane).or_insert(route)
    }

    /// Each candidate takes its parameters from the first lanes, and is then checked against all.
    fn route_for(&self, sources: &[u8]) -> Option<Route> {
        let is = |source: &dyn Fn(u8) -> Option<u8>| {
            (0..).zip(sources).all(|(lane, &read)| source(lane) == Some(read))
        };
        let (first, has_permlanes) = (sources[0], VPermlanex16B32.exists_on(self.target));
        if is(&Some) {
            return Some(Route::Stay);
        }
        let quad = QuadPerm(std::array::from_fn(|lane| sources[lane] % 4));
        // The targets with `v_permlanex16_b32` have the first three, and the others the rotations of a whole wave.
        let own =
            [RowXmask(first % 16), RowShare(first % 16), Dpp8(std::array::from_fn(|lane| sources[lane] % 8))];
        let own: &[DppControl] = if has_permlanes { &own } else { &[WaveRol, WaveRor] };
        let controls = [quad, RowRor(first.wrapping_neg() % 16), RowMirror, RowHalfMirror];
        if let Some(&control) =
            controls.iter().chain(own).find(|&&control| is(&|lane| dpp_source(control, lane)))
        {
            return Some(Route::Dpp(control));
        }
        let other_row = first & 16;
        if has_permlanes
            && is(&|lane| Some((lane & !15 ^ other_row) | (sources[usize::from(lane % 16)] % 16)))
        {
            let nibbles = sources[..16].iter().rev().fold(0, |all, source| all << 4 | u64::from(source % 16));
            return Some(Route::Rows(if other_row == 0 { VPermlane16B32 } else { VPermlanex16B32 }, nibbles));
        }
        // Within each 32 lanes, a swizzle reads `lane & kept ^ flipped`.
        let (kept, flipped) = ((first ^ sources[31]) % 32, first % 32);
        let swizzle = is(&|lane| Some(lane & (kept | 32) ^ flipped))
            .then(|| i32::from(kept) | i32::from(flipped) << 10);
        if first.is_power_of_two() && is(&|lane| Some(lane ^ first)) {
            let bit = first.ilog2() as u8;
            if bit < 4 || swizzle.is_none() || lane_swap(bit).exists_on(self.target) {
                return Some(Route::Butterfly(bit, swizzle));
            }
        }
        swizzle.map(Route::Swizzle)
    }

    /// Shuffles one word by a route, or gives `None` if that needs every lane and `is_full` is false.
    pub(super) fn follow(&mut self, route: Route, word: Operand, is_full: bool) -> Option<Operand> {
        let route = match route {
            Route::Stay => return Some(word),
            Route::Butterfly(bit, _) if is_full => return Some(self.butterfly(word, bit)),
            Route::Butterfly(_, swizzle) => Route::Swizzle(swizzle?),
            route => route,
        };
        let word = self.in_file(one(word), File::Vector).into();
        let moved: Regs = match route {
            Route::Dpp(control) => self.with_dpp(VMovB32, &[word], control),
            Route::Rows(opcode, nibbles) => {
                let moved = self.fresh(File::Vector, 1);
                let [low, high] = [0, 1].map(|half| Operand::Constant(nibbles).word(half));
                let mut permute = Inst::new(opcode, &[moved], &[word, low, high]);
                permute.modifiers.op_sel = ZERO_IF_INACTIVE;
                self.push(Inst::new(Op::Undefined, &[moved], &[]));
                self.vector_into(permute);
                moved
            }
            Route::Swizzle(offset) => {
                let moved = self.fresh(File::Vector, 1);
                let mut swizzle = Inst::new(DsSwizzleB32, &[moved], &[word]);
                swizzle.modifiers.offset = offset;
                self.push(swizzle);
                moved
            }
            Route::Stay | Route::Butterfly(..) => unreachable!("those were dealt with above"),
        };
        Some(moved.into())
    }
}
