//! Rules about sequences of instructions, written once and applied in two ways.
//!
//! A [`Tracker`] is what a rule must remember of the path so far. [`solve`] joins trackers over every
//! path of the graph until nothing changes; a run steps one along the path that each wave really takes.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::flow::{Flow, Node};
use super::report::Kind;

/// A broken rule, before it is put into words about addresses and source lines.
#[derive(Clone, Debug)]
pub(super) struct Violation {
    pub kind: Kind,
    pub rule: &'static str,
    pub message: String,
    pub at: Node,
    pub earlier: Option<Node>,
}

pub(super) trait Tracker: Clone {
    /// Executes one instruction, and adds what it breaks to `found`.
    fn step(&mut self, flow: &Flow, node: Node, found: &mut Vec<Violation>);

    /// The last instruction jumped.
    fn jump(&mut self) {}

    /// Takes on whatever is worse in `other`, and says whether anything was. Only finitely many joins may
    /// say so.
    fn join(&mut self, other: &Self) -> bool;
}

/// Everything that is broken on some path from the entry.
pub(super) fn solve<T: Tracker>(flow: &Flow, entry: T) -> Vec<Violation> {
    let mut states: Vec<Option<T>> = vec![None; flow.blocks.len()];
    let mut found = vec![Vec::new(); flow.blocks.len()];
    states[0] = Some(entry);
    let mut queue = BTreeSet::from([0]);
    let mut next = 0;
    // Sweeping on to the end before going back lets one visit to a loop take in many changes.
    while let Some(&index) = queue.range(next..).next().or(queue.first()) {
        queue.remove(&index);
        next = index + 1;
        let Some(mut state) = states[index].clone() else { continue };
        let block = &flow.blocks[index];
        found[index].clear();
        block.nodes().for_each(|node| state.step(flow, node, &mut found[index]));
        for edge in &block.successors {
            let mut state = state.clone();
            if edge.taken {
                state.jump();
            }
            if states[edge.to].as_mut().is_none_or(|known| known.join(&state)) {
                states[edge.to].get_or_insert(state);
                queue.insert(edge.to);
            }
        }
    }
    found.concat()
}

/// Joins two lists of things that have an age, where younger is worse. `key` pairs them up, and
/// `rejuvenate` lowers the first's age to the second's and says whether it fell.
pub(super) fn join_lists<T: Clone, K: Hash + Eq>(
    ours: &mut Vec<T>,
    theirs: &[T],
    key: impl Fn(&T) -> K,
    rejuvenate: impl Fn(&mut T, &T) -> bool,
) -> bool {
    let mut places: FxHashMap<K, usize> = ours.iter().map(&key).zip(0..).collect();
    let mut changed = false;
    for item in theirs {
        let place = *places.entry(key(item)).or_insert(ours.len());
        changed |= match ours.get_mut(place) {
            Some(known) => rejuvenate(known, item),
            None => {
                ours.push(item.clone());
                true
            }
        };
    }
    changed
}

/// Lowers `age` to `other`, and says whether it fell.
pub(super) fn lower(age: &mut u8, other: u8) -> bool {
    std::mem::replace(age, other.min(*age)) > other
}
