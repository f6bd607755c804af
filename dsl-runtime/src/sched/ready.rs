//! The ready list: which instructions of a block can be issued next, and when each should be.
//!
//! Takes a block with its dependence graph and deadlines, and is told of each instruction that `list.rs` issues. It
//! keeps the clock, and knows when each operand arrives and each pipe is free.
//!
//! In a paced block there is a queue for each pipe, with the greatest height first, and each instruction has a
//! [`Rank`]. Any other block has one queue, in the source's order.

use super::cost::latency_price;
use super::deadlines::Deadline;
use super::dependences::Adjacency;
use super::pressure::PressureTracker;
use super::timing::{PIPES, Pipe, Role, Timing};
use crate::mir::{Inst, Op};
use crate::regalloc::demand::Pressure;
use std::cmp::Reverse;
use std::collections::VecDeque;

/// Only this many ready instructions are considered at each step, which keeps scheduling linear in a block's length.
const LOOKAHEAD: usize = 40;
/// The same for each queue of a paced block, in the order of [`Pipe`].
const PACED_LOOKAHEAD: [usize; PIPES] = [2, 4, 6, 4, 4, 20];

/// An instruction that is held may go this many slots before its deadline, since it may not get the first slot that it
/// asks for.
const EARLY_SLOTS: u32 = 8;
/// The same for an LDS read, which may also have to queue behind those of other waves.
const EARLY_READ_SLOTS: u32 = 16;

/// What the scheduler needs to know about a block.
pub struct Problem<'a> {
    pub insts: &'a [Inst],
    pub successors: &'a Adjacency,
    pub timing: &'a Timing,
    pub deadlines: &'a [Deadline],
    pub fallback: &'a [u32],
}

/// How good a choice a ready instruction of a paced block is. The fields are compared in order, and the least wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// When it should issue.
    pub time: u32,
    can_wait: bool,
    /// The others fill the slots between the MMAs.
    is_filler: bool,
    height: Reverse<u32>,
}

/// How far a block has got. Times are in clocks from its start.
pub struct Progress<'a> {
    pub problem: &'a Problem<'a>,
    pub pressure: &'a mut PressureTracker,
    limit: Pressure,
    pub slot: u32,
    /// For each instruction, how many of its predecessors are yet to be issued; [`ISSUED`] once it has been itself.
    blockers: Vec<u32>,
    /// For each instruction, when its operands arrive, as far as the instructions issued so far tell.
    arrivals: Vec<u32>,
    /// For each instruction, the count of `slots` before which it is known to need nops.
    pub padded_until: Vec<u32>,
    /// The ready list. Only a paced block uses more than the first queue.
    queues: [VecDeque<usize>; PIPES],
    /// How many ready instructions are free.
    ready_copies: usize,
    /// The first position of the fallback order, and the first MMA of the source's, that is yet to be issued.
    next_fallback: usize,
    next_mma: usize,
    /// The next free slot, and how many have been filled.
    pub now: u32,
    pub slots: u32,
    /// When each pipe should get its next instruction, and when the vector unit's issue port is free.
    pipes_free: [u32; PIPES],
    port_free: u32,
}

const ISSUED: u32 = u32::MAX;

impl<'a> Progress<'a> {
    pub fn new(problem: &'a Problem, pressure: &'a mut PressureTracker, limit: Pressure) -> Self {
        let mut progress = Progress {
            problem,
            pressure,
            limit,
            slot: problem.timing.latencies.clocks.slot,
            blockers: problem.successors.blockers.clone(),
            arrivals: problem.deadlines.iter().map(|own| own.arrival).collect(),
            padded_until: vec![0; problem.insts.len()],
            queues: Default::default(),
            ready_copies: 0,
            next_fallback: 0,
            next_mma: 0,
            now: 0,
            slots: 0,
            pipes_free: [0; PIPES],
            port_free: 0,
        };
        (0..problem.insts.len())
            .filter(|&index| problem.successors.blockers[index] == 0)
            .for_each(|index| progress.admit(index));
        progress.skip_issued();
        progress
    }

    fn queue(&self, index: usize) -> usize {
        if self.problem.timing.is_paced { self.problem.timing.nodes[index].pipe as usize } else { 0 }
    }

    /// An instruction's place in its queue.
    fn place(&self, index: usize) -> usize {
        let (Problem { timing, deadlines, .. }, queue) = (self.problem, &self.queues[self.queue(index)]);
        if !timing.is_paced {
            return queue.partition_point(|&other| other < index);
        }
        let key = |index: usize| (Reverse(deadlines[index].height), index);
        queue.partition_point(|&other| key(other) < key(index))
    }

    fn admit(&mut self, index: usize) {
        let (queue, place) = (self.queue(index), self.place(index));
        self.queues[queue].insert(place, index);
        self.ready_copies += usize::from(self.problem.timing.nodes[index].is_free);
    }

    pub fn first_of_fallback(&self) -> usize {
        self.problem.fallback[self.next_fallback] as usize
    }

    fn skip_issued(&mut self) {
        let Problem { fallback, timing, .. } = self.problem;
        while fallback.get(self.next_fallback).is_some_and(|&index| self.blockers[index as usize] == ISSUED) {
            self.next_fallback += 1;
        }
        while let Some(node) = timing.nodes.get(self.next_mma)
            && (node.pipe != Pipe::Matrix || self.blockers[self.next_mma] == ISSUED)
        {
            self.next_mma += 1;
        }
    }

    fn fits(&mut self, index: usize) -> bool {
        index == self.first_of_fallback() || self.pressure.allows(index, self.limit)
    }

    /// A copy whose source has arrived and dies in it, so that it costs nothing.
    pub fn vanishing_copy(&mut self) -> Option<usize> {
        if self.ready_copies == 0 {
            return None;
        }
        let Problem { insts, timing, .. } = self.problem;
        let queue = if timing.is_paced { Pipe::Other as usize } else { 0 };
        (0..self.queues[queue].len().min(LOOKAHEAD)).find_map(|place| {
            let index = self.queues[queue][place];
            let vanishes = timing.nodes[index].is_free
                && self.arrivals[index] <= self.now
                && match insts[index].op {
                    Op::Undefined => !timing.is_paced && self.fits(index),
                    _ => self.pressure.change(index).is_within(Pressure::default()),
                };
            vanishes.then_some(index)
        })
    }

    /// Lists the candidates, queue by queue.
    pub fn candidates(&mut self, candidates: &mut Vec<usize>) {
        let Problem { timing, deadlines, .. } = self.problem;
        candidates.clear();
        for (queue, paced) in self.queues.iter().zip(PACED_LOOKAHEAD) {
            candidates.extend(queue.iter().take(if timing.is_paced { paced } else { LOOKAHEAD }));
        }
        candidates.retain(|&index| self.fits(index));
        // A copy that is made while its source is still needed cannot be coalesced. So it waits for as long as there
        // is real work, unless something urgent depends on it.
        if self.ready_copies > 0 {
            let is_free = |index: usize| timing.nodes[index].is_free;
            let vanishes = |index: usize| self.pressure.change(index).is_within(Pressure::default());
            if !candidates.iter().copied().all(is_free) {
                candidates.retain(|&index| !is_free(index) || deadlines[index].height > 0);
            } else if candidates.iter().copied().any(vanishes) {
                candidates.retain(|&index| vanishes(index));
            }
        }
    }

    /// The first time at which an instruction has its operands, and the port and the pipe that it needs.
    pub fn start(&self, index: usize) -> u32 {
        let node = &self.problem.timing.nodes[index];
        let mut start = self.now.max(self.arrivals[index]);
        if node.needs_matrix_pipe {
            start = start.max(self.pipes_free[Pipe::Matrix as usize]);
        }
        if node.pipe == Pipe::Transcendental {
            start = start.max(self.pipes_free[node.pipe as usize]);
        }
        if node.port > 0 { start.max(self.port_free) } else { start }
    }

    /// The same, after the nops that it is known to need.
    fn padded_start(&self, index: usize) -> u32 {
        self.start(index).max(self.now + self.padded_until[index].saturating_sub(self.slots) * self.slot)
    }

    /// When the first of the ready MMAs can start.
    pub fn next_mma_start(&self) -> Option<u32> {
        self.queues[Pipe::Matrix as usize].front().map(|&mma| self.start(mma))
    }

    /// When an instruction that should not go early is due, judged by how far the MMAs have got.
    fn held_until(&self, index: usize) -> u32 {
        let Problem { timing, deadlines, .. } = self.problem;
        let Deadline { height, is_held, release, .. } = deadlines[index];
        let beat = self.now.max(self.pipes_free[Pipe::Matrix as usize]);
        let (mma, much_later) = (deadlines[self.next_mma].height, beat + timing.latencies.clocks.memory);
        match timing.nodes[index].role {
            _ if !is_held => match release.saturating_sub(timing.nodes[self.next_mma].mma_clocks_before) {
                0 => 0,
                _ if timing.barriers_drain => much_later,
                clocks => beat + clocks,
            },
            Role::Load => (beat + mma).saturating_sub(height + EARLY_READ_SLOTS * self.slot),
            // It may have to wait for memory, so it passes no MMA or LDS access that is needed sooner.
            role => {
                let access = self.queues[Pipe::Lds as usize].front().map_or(0, |&it| deadlines[it].height);
                let early = height + EARLY_SLOTS * self.slot;
                let is_due = mma <= early && access <= if role == Role::Await { height } else { early };
                if is_due { 0 } else { much_later }
            }
        }
    }

    pub fn rank(&self, index: usize, next_mma: Option<u32>) -> Rank {
        let Problem { timing, deadlines, .. } = self.problem;
        let (node, Deadline { height, is_held, is_urgent, release, .. }) =
            (&timing.nodes[index], deadlines[index]);
        let mut time = self.padded_start(index).max(self.pipes_free[node.pipe as usize]);
        if (is_held || release > 0) && self.next_mma < deadlines.len() {
            time = time.max(self.held_until(index));
        }
        // What would still hold the issue port when the next MMA could start goes after that MMA instead.
        let is_filler = node.pipe != Pipe::Matrix;
        if let Some(start) = next_mma.filter(|&start| is_filler && time + node.port > start) {
            time = time.max(start);
        }
        Rank { time, can_wait: !is_urgent, is_filler, height: Reverse(height) }
    }

    /// In a block that is not paced, the first of the candidates that are cheapest by the default cost.
    pub fn least_delayed(&mut self, critical_path: u32) -> usize {
        let Problem { timing, deadlines, .. } = self.problem;
        // The best so far, with its price, time and height.
        let (mut best, mut least, mut soonest, mut highest) = (None, f64::INFINITY, u32::MAX, 0);
        let (window, mut has_work) = (self.queues[0].len().min(LOOKAHEAD), false);
        for place in 0..window {
            let index = self.queues[0][place];
            let (height, is_free) = (deadlines[index].height, timing.nodes[index].is_free);
            if height <= highest && (soonest == self.now || is_free && height == 0) {
                continue;
            }
            let time = self.padded_start(index);
            if height <= highest && time >= soonest || is_free && height == 0 {
                continue;
            }
            let price =
                latency_price((time - self.now).div_ceil(self.slot), (critical_path - height) / self.slot);
            if price < least && self.fits(index) {
                (best, least, soonest, highest) = (Some(index), price, time, height);
                has_work |= !is_free;
                if price <= 0.0 {
                    break;
                }
            }
        }
        best.filter(|_| has_work).unwrap_or_else(|| {
            let mut candidates = Vec::new();
            self.candidates(&mut candidates);
            let soonest = candidates.iter().copied().min_by_key(|&index| self.start(index));
            best.filter(|best| candidates.contains(best)).or(soonest).unwrap_or(self.first_of_fallback())
        })
    }

    /// In a paced block, the candidate of least rank.
    pub fn least_ranked(&mut self) -> usize {
        let next_mma = self.next_mma_start();
        let mut best = (self.rank(self.first_of_fallback(), next_mma), self.first_of_fallback());
        for (queue, lookahead) in PACED_LOOKAHEAD.into_iter().enumerate() {
            let soonest = self.now.max(self.pipes_free[queue]);
            if soonest > best.0.time {
                continue;
            }
            for place in 0..self.queues[queue].len().min(lookahead) {
                let index = self.queues[queue][place];
                let rank = self.rank(index, next_mma);
                if (rank, index) <= best && self.fits(index) {
                    best = (rank, index);
                }
                // The rest of the queue is lower, and cannot go sooner.
                if rank.time == soonest && best.0 <= rank {
                    break;
                }
            }
        }
        best.1
    }

    /// Advances time past an instruction and the nops before it.
    pub fn issue(&mut self, index: usize, nops: u32) {
        let Problem { timing, deadlines, successors, .. } = self.problem;
        let (node, queue) = (&timing.nodes[index], self.queue(index));
        let place = if self.queues[queue][0] == index { 0 } else { self.place(index) };
        self.queues[queue].remove(place);
        self.blockers[index] = ISSUED;
        self.skip_issued();
        self.pressure.issue(index, &self.problem.insts[index]);

        // A copy that vanishes only hands on the time at which its source arrives.
        let mut time = self.arrivals[index];
        if node.is_free {
            self.ready_copies -= 1;
        } else {
            time = self.start(index).max(self.now + nops * self.slot);
            self.now = time + node.issue;
            self.slots += nops + u32::from(node.issue > 0);
            self.port_free = self.port_free.max(time + node.port);
            self.pipes_free[node.pipe as usize] = time + deadlines[index].spacing.max(node.duration);
        }
        for &edge in successors.of(index) {
            let next = edge.to as usize;
            if edge.carries_value || !node.is_free {
                self.arrivals[next] = self.arrivals[next].max(time + timing.latency(edge));
            }
            self.blockers[next] -= 1;
            if self.blockers[next] == 0 {
                self.admit(next);
            }
        }
    }
}
