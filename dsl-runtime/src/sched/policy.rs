//! Scheduling policies: how the list scheduler picks one of its candidates.
//!
//! Takes the candidates, all of which are legal to issue, and a way to price them. Gives the one to issue.

use super::splitmix64;

/// How the scheduler picks the next instruction. A *stream* is the instructions of one line of the kernel.
///
/// Every policy gives the same results; they differ in speed and in the registers that they need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// Keeps the order of the source, but for any `#[interleave]`.
    Sequential,
    /// Takes one instruction from each stream in turn.
    RoundRobin,
    /// Takes any instruction, by a generator with this seed. It is for testing, and for searching.
    Random(u64),
    /// Stays with a stream while its [`Cost`](super::Cost) is 0, then moves to the cheapest.
    Cooperative,
    /// Takes the cheapest instruction at every step, and the earliest among equals. It has nothing to do with
    /// `#[priority]`.
    #[default]
    Priority,
}

impl Policy {
    /// Whether it asks what the candidates cost.
    pub(super) fn has_cost(self) -> bool {
        matches!(self, Policy::Cooperative | Policy::Priority)
    }
}

/// Applies a [`Policy`], and remembers what it needs between choices.
pub struct Chooser {
    policy: Policy,
    /// The stream of each instruction of the block: consecutive instructions from one line share a number, and the
    /// numbers rise through the block. It is empty if the policy ignores streams.
    streams: Vec<usize>,
    /// The stream of the last instruction that was chosen in this block.
    stream: Option<usize>,
    /// How many random numbers the function has used so far.
    draws: u64,
}

impl Chooser {
    pub fn new(policy: Policy) -> Self {
        Chooser { policy, streams: Vec::new(), stream: None, draws: 0 }
    }

    /// `lines` has the line of each of the block's instructions.
    pub fn start_block<L: PartialEq + Copy>(&mut self, lines: impl Iterator<Item = L>) {
        self.stream = None;
        self.streams.clear();
        if matches!(self.policy, Policy::RoundRobin | Policy::Cooperative) {
            let (mut stream, mut last) = (0, None);
            for line in lines {
                stream += usize::from(last.replace(line).is_some_and(|last| last != line));
                self.streams.push(stream);
            }
        }
    }

    /// Picks one of `ready`, which holds instructions' indices and is not empty. A policy that has streams needs them
    /// in the source's order.
    ///
    /// `cost` takes an index and the best price so far, and need be exact only if it beats that price.
    pub fn choose(&mut self, ready: &[usize], cost: impl Fn(usize, f64) -> f64) -> usize {
        let streams = &self.streams;
        // The ready instructions from those of `stream` on, wrapping round to the earlier streams.
        let from = |stream: usize| {
            let (before, after) = ready.split_at(ready.partition_point(|&index| streams[index] < stream));
            after.iter().chain(before).copied()
        };
        let chosen = match self.policy {
            Policy::Sequential => ready.first().copied(),
            Policy::RoundRobin => from(self.stream.map_or(0, |last| last + 1)).next(),
            Policy::Random(seed) => {
                self.draws += 1;
                Some(ready[(splitmix64(seed, self.draws) % ready.len() as u64) as usize])
            }
            Policy::Cooperative => cheapest(from(self.stream.unwrap_or(0)), cost),
            Policy::Priority => cheapest(ready.iter().copied(), cost),
        };
        let chosen = chosen.unwrap_or(ready[0]);
        self.stream = streams.get(chosen).copied();
        chosen
    }
}

/// The first of the cheapest candidates. One that costs 0 or less ends the search.
fn cheapest(candidates: impl Iterator<Item = usize>, cost: impl Fn(usize, f64) -> f64) -> Option<usize> {
    let mut best = (None, f64::INFINITY);
    for candidate in candidates {
        let price = cost(candidate, best.1);
        if price <= 0.0 {
            return Some(candidate);
        }
        if price < best.1 {
            best = (Some(candidate), price);
        }
    }
    best.0
}
