//! Decides whether each digit of a wave's number divides an MMA's M, its N or its K.
//!
//! The digits that an operand already has come first, then those that the request asks for. Each of the rest divides
//! the side whose share shrinks most. A digit that would shrink neither is left to hold copies.
//!
//! Example: 96 x 64 in blocks of 32, on six waves. The digit in base 3 divides M, and the bit divides N.
//!
//! Takes an [`MmaRequest`] and an instruction's size. `mma_layout` then finds which digits of the tile these stand for.

use super::layout::{self, Digit, Owners, Point, TileLayout};
use super::mma_layout::{MmaRequest, OUTER, WaveGrid};
use crate::ir::Dim;
use smallvec::SmallVec;
use std::cmp::Reverse;

/// What each digit of the wave's number divides.
pub struct WaveRoles {
    /// M or N, if either.
    pub dims: SmallVec<[Option<Dim>; 6]>,
    /// The digits of those that A or B has decided.
    pub waves: Owners,
    /// A bit for each that divides K.
    pub partial: u8,
}

impl WaveRoles {
    /// Decides what each digit of the wave's number divides. `side` is the instruction's M, and `kept` has
    /// the operands whose lanes stay as they are.
    pub fn choose(request: &MmaRequest, side: u32, kept: [Option<&TileLayout>; 2]) -> WaveRoles {
        let MmaRequest { size, team, undivided, grid, .. } = *request;
        let WaveGrid { outer: asked, mut depth } =
            grid.unwrap_or(WaveGrid { outer: Point([None; 2]), depth: 1 });
        let radices: SmallVec<[u32; 6]> = team.radices().collect();
        let mut roles = WaveRoles {
            waves: team.wave_owners([]),
            dims: radices.iter().map(|_| None).collect(),
            partial: 0,
        };
        let mut parts = Point([1; 2]);
        let is_due =
            |parts: Point, dim: Dim, radix: u32| asked[dim].map(|it| (it / parts[dim]).is_multiple_of(radix));
        // Keep the digits that A and B already have, if the request allows.
        for (dim, operand) in OUTER.into_iter().zip(kept).filter_map(|(dim, operand)| Some((dim, operand?))) {
            let own = |owner: &Option<Digit>| owner.filter(|digit| digit.dim == dim);
            let count = layout::parts(&operand.waves)[dim];
            let others = depth * asked[dim.other()].unwrap_or(parts[dim.other()]);
            let suits = asked[dim].map_or(team.waves.is_multiple_of(count * others), |asked| asked == count);
            if suits
                && operand.waves.iter().zip(&roles.dims).all(|(owner, role)| own(owner).and(*role).is_none())
            {
                for (place, digit) in
                    operand.waves.iter().enumerate().filter_map(|(i, it)| Some((i, own(it)?)))
                {
                    (roles.waves[place], roles.dims[place]) = (Some(digit), Some(dim));
                }
                parts[dim] = count;
            }
        }
        // No more digits go along a side above one of an odd radix.
        let is_closed =
            Point::from_fn(|dim| roles.waves.iter().flatten().any(|it| it.dim == dim && !it.is_bit()));
        // The greatest radix is the hardest to place, so it goes first.
        let mut places: SmallVec<[usize; 6]> =
            (0..radices.len()).filter(|&it| roles.dims[it].is_none()).collect();
        places.sort_by_key(|&place| Reverse(radices[place]));
        for place in places {
            let radix = radices[place];
            let due = Dim::BOTH.into_iter().find(|&dim| is_due(parts, dim, radix) == Some(true));
            if due.is_none() && depth.is_multiple_of(radix) {
                (depth, roles.partial) = (depth / radix, roles.partial | 1 << place);
                continue;
            }
            // An open choice divides the side whose share shrinks most, and of two such the longer: a square share
            // reads the least of A and B for its work.
            let share = |dim: Dim, more: u32| size[dim].div_ceil(side * parts[dim] * more);
            let open = Dim::BOTH
                .into_iter()
                .filter(|&dim| asked[dim].is_none() && !is_closed[dim] && share(dim, radix) < share(dim, 1));
            let gain = |dim: Dim| share(dim, radix) * share(dim.other(), 1);
            roles.dims[place] =
                due.or(open.max_by_key(|&dim| (Reverse(gain(dim)), Some(dim) != undivided, share(dim, 1))));
            roles.dims[place].into_iter().for_each(|dim| parts[dim] *= radix);
        }
        roles
    }
}
