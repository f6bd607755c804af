//! Lowers reductions and scans with a user's operator, which is associative but need not commute or have an identity.
//!
//! Method: a tree over the digits of the position, from the lowest up, so that only neighbours are ever combined. Each
//! level brings its digit into the slots, combines along it in each lane, and leaves a shorter tile. A lane digit trades
//! places with a higher slot digit if there is one, which keeps all lanes busy. Otherwise the lanes end with copies.
//!
//! ```text
//! slots = [c0, c3]   lanes = [c1, c2]      combine along c0
//! slots = [c3]       lanes = [c1, c2]      swap c1 with c3, and combine along c1
//! slots = []         lanes = [c3, c2]      gather c2, and combine along it; then the same for c3
//! ```
//!
//! A scan goes back down the same tree, as Blelloch's does, and hands each child the combination of all that is before it.
//! With no identity, the operator is skipped for padding, and for the first item, which has nothing before it.
//!
//! Takes a lane's [`Items`], and gives them in a layout that has the owners of the result's.

use super::function::{Function, is_inside};
use super::threads::Edge;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::opt::rewrite::Outcome;
use crate::tiles::layout::{Digit, Owners, TileLayout, positions};

/// A lane's shares of several tiles that have one layout.
#[derive(Clone)]
pub struct Items {
    /// For each slot, the element of each tile.
    pub slots: Vec<Values>,
    pub layout: TileLayout,
}

impl Items {
    pub fn of(b: &mut Builder, tiles: &[Fragment], layout: TileLayout) -> Items {
        let tiles: Vec<Vec<Value>> = tiles.iter().map(|tile| tile.elements(b)).collect();
        let slots = (0..layout.len()).map(|slot| tiles.iter().map(|tile| tile[slot]).collect()).collect();
        Items { slots, layout }
    }

    pub fn tiles(&self, b: &Builder) -> Vec<Fragment> {
        let tile = |(index, &first): (usize, &Value)| {
            Fragment::of_elements(b.scalar(first), self.slots.iter().map(|item| item[index]).collect())
        };
        self.slots[0].iter().enumerate().map(tile).collect()
    }

    /// The same items in another layout.
    pub(super) fn moved(self, function: &mut Function, layout: TileLayout) -> Items {
        let (b, converter) = (&mut function.r.builder, &mut function.lowerer.converter);
        let tiles: Vec<Fragment> =
            self.tiles(b).iter().map(|tile| converter.permute(b, tile, &self.layout, &layout)).collect();
        Items::of(b, &tiles, layout)
    }
}

impl TileLayout {
    /// The layout in which `digit` is the first of the slots. If lanes or waves have it, they get the slot digit `spare`
    /// in its place, or else hold copies.
    pub(super) fn with_in_slots(&self, digit: Digit, spare: Option<Digit>) -> TileLayout {
        let mut layout = self.clone();
        if let Some(owner) = layout.lanes.iter_mut().chain(&mut layout.waves).find(|it| **it == Some(digit)) {
            *owner = spare;
            layout.slots.retain(|it| Some(*it) != spare);
            layout.slots.push(digit);
        }
        layout.starting_with([digit])
    }

    /// The layout that is left if only the first value of the first slot digit is kept, and the gaps are closed.
    pub(super) fn without_first_slot(&self) -> TileLayout {
        let (gone, side) = (self.slots[0], self.size[self.slots[0].dim]);
        let closed = |digit: Digit| match digit.dim == gone.dim && digit.step > gone.step {
            true => Digit { step: digit.step / gone.count, ..digit },
            false => digit,
        };
        let owners = |owners: &Owners| owners.iter().map(|owner| owner.map(closed)).collect();
        TileLayout {
            size: self
                .size
                .with(gone.dim, side / gone.period() * gone.step + (side % gone.period()).min(gone.step)),
            slots: self.slots[1..].iter().copied().map(closed).collect(),
            lanes: owners(&self.lanes),
            waves: owners(&self.waves),
            partial: 0,
        }
    }
}

/// The layout for the next level, in which the lowest digit along `dim` is the first of the slots. `None` at the root.
fn next_level(layout: &TileLayout, dim: Dim) -> Option<TileLayout> {
    let digits = layout.owners().flatten().chain(layout.slots.iter().copied());
    let lowest = digits.filter(|digit| digit.dim == dim).min_by_key(|digit| digit.step)?;
    // A trip through LDS costs the same for one digit of the waves as for all.
    let mut wanted = vec![lowest];
    if layout.waves.contains(&Some(lowest)) {
        wanted = layout.waves.iter().flatten().copied().filter(|digit| digit.dim == dim).collect();
    }
    let bring = |layout: TileLayout, &digit: &Digit| {
        let is_spare = |it: &Digit| {
            it.dim == dim && it.is_bit() && digit.is_bit() && it.step > digit.step && !wanted.contains(it)
        };
        layout.with_in_slots(digit, layout.slots.iter().copied().filter(is_spare).max_by_key(|it| it.step))
    };
    Some(wanted.iter().fold(layout.clone(), bring).starting_with([lowest]))
}

/// Combines the items along their first slot digit.
fn parents(function: &mut Function, Items { slots, layout }: &Items) -> Outcome<Items> {
    let (digit, points, mut parents) = (layout.slots[0], positions(&layout.slots), Vec::new());
    for (children, points) in slots.chunks(digit.count as usize).zip(points.chunks(digit.count as usize)) {
        let mut all = children[0].clone();
        for (child, &at) in children.iter().zip(points).skip(1) {
            let counts = is_inside(&mut function.r.builder, layout, at, digit.dim);
            all = function.of_pair([&all, child], (layout, at), counts, &all)?;
        }
        parents.push(all);
    }
    Ok(Items { slots: parents, layout: layout.without_first_slot() })
}

pub(super) fn reduce(function: &mut Function, mut items: Items, dim: Dim) -> Outcome<Items> {
    while let Some(layout) = next_level(&items.layout, dim) {
        let children = items.moved(function, layout);
        items = parents(function, &children)?;
    }
    Ok(items)
}

/// Whether each position of a scan takes in its own item.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Prefix {
    Inclusive,
    /// The result at the first position is unspecified.
    Exclusive,
}

pub(super) fn scan(function: &mut Function, items: Items, dim: Dim) -> Outcome<Items> {
    prefixes(function, items, dim, Prefix::Inclusive)
}

/// The results have the layout of the items.
fn prefixes(function: &mut Function, items: Items, dim: Dim, prefix: Prefix) -> Outcome<Items> {
    let (Some(layout), original) = (next_level(&items.layout, dim), items.layout.clone()) else {
        return Ok(items);
    };
    let children = items.moved(function, layout.clone());
    let parents = parents(function, &children)?;
    let before = prefixes(function, parents, dim, Prefix::Exclusive)?;
    let (count, mut slots) = (layout.slots[0].count as usize, Vec::new());
    let (second, mut so_far) = (Edge::at(&mut function.r.builder, &layout, dim, 1), Values::new());
    for (slot, (child, at)) in children.slots.iter().zip(positions(&layout.slots)).enumerate() {
        if slot % count == 0 {
            so_far = before.slots[slot / count].clone();
        }
        slots.extend((prefix == Prefix::Exclusive).then(|| so_far.clone()));
        if prefix == Prefix::Inclusive || slot % count + 1 < count {
            let b = &mut function.r.builder;
            let is_first = second.contains(b, at[dim]);
            let follows = b.op(Operator::Not, &[is_first]);
            so_far = function.of_pair([&so_far, child], (&layout, at), follows, child)?;
        }
        slots.extend((prefix == Prefix::Inclusive).then(|| so_far.clone()));
    }
    Ok(Items { slots, layout }.moved(function, original))
}
