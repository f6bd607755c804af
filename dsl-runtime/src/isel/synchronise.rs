//! Selects barriers, fences, waits and asserts.
//!
//! A release or an acquire is a wait for earlier accesses, with the cache write-back or invalidation that
//! `target/coherence.rs` lists for its scope. The waits are emitted as [`Op::Drain`] requests, and
//! `late/waitcnt.rs` works out their counts.

use super::Selector;
use crate::ir::{Effect, Issue, Ordering, Scope, Setting, Text, Value};
use crate::isa::Opcode::*;
use crate::mir::{BlockData, Condition, Drain, Inst, LaneRole, Op, Terminator, Trap};
use crate::target::coherence::{SHARED, Sequence};

/// The number of the barrier that a whole workgroup shares.
const WORKGROUP_BARRIER: i32 = -1;
/// The trap that HSA reports as an exception.
const ABORT: u32 = 2;

impl Selector<'_> {
    /// Emits an instruction that no memory access may be moved across.
    fn push_fence(&mut self, inst: Inst) {
        self.push(Inst { effect: Effect::Fence, ..inst });
    }

    /// Requests a wait for all earlier operations of these kinds. `purpose` goes into the wait's comment.
    pub(super) fn drain(&mut self, drain: Drain, purpose: &'static str) {
        let request = Inst::new(Op::Drain(drain), &[], &[]).with_comment(purpose);
        self.push_fence(Inst { lane_role: LaneRole::Fence, ..request });
    }

    fn maintain_caches(&mut self, sequence: Sequence, purpose: &'static str) {
        for &(opcode, cache) in sequence {
            let mut inst = Inst::new(opcode, &[], &[]).with_comment(purpose);
            inst.modifiers.cache = cache;
            self.push_fence(inst);
        }
    }

    /// The kinds of operation that must be complete before other waves in this scope can rely on them.
    fn visible_at(&self, scope: Scope) -> Drain {
        if scope == Scope::Workgroup { self.caps.cache.workgroup_drain } else { SHARED }
    }

    pub(super) fn release(&mut self, scope: Scope) {
        let write_back = self.caps.cache.write_back[scope as usize];
        if self.caps.cache.unordered_maintenance && !write_back.is_empty() {
            self.drain(Drain::STORES, "release");
        }
        self.maintain_caches(write_back, "release");
        self.drain(self.visible_at(scope), "release");
    }

    pub(super) fn acquire(&mut self, scope: Scope) {
        let invalidate = self.caps.cache.invalidate[scope as usize];
        self.drain(self.visible_at(scope), "acquire");
        self.maintain_caches(invalidate, "acquire");
        if self.caps.cache.unordered_maintenance && !invalidate.is_empty() {
            self.drain(Drain::MUTABLE_LOADS, "acquire");
        }
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: Scope) {
        if ordering.releases() {
            self.release(scope);
        }
        if ordering.acquires() {
            self.acquire(scope);
        }
    }

    /// Completes the operations in `drain`, and then waits for the rest of the workgroup.
    fn workgroup_barrier(&mut self, drain: Drain, effect: Effect) {
        let target = self.target;
        let work_items: u32 = self.graph.declarations.workgroup_size().iter().product();
        let mut push = |inst: Inst| self.push(Inst { effect, ..inst });
        let request = Inst::new(Op::Drain(drain), &[], &[]).with_comment("the barrier");
        // A lone wave has no other to wait for. What is left is a fence among its lanes.
        if work_items <= target.wave_size() {
            return push(Inst { lane_role: LaneRole::Fence, ..request });
        }
        push(request);
        if SBarrier.exists_on(target) {
            push(Inst::new(SBarrier, &[], &[]));
        } else {
            push(Inst::new(SBarrierSignal, &[], &[(WORKGROUP_BARRIER as u32).into()]));
            push(Inst::new(SBarrierWait, &[], &[u32::from(WORKGROUP_BARRIER as u16).into()]));
        }
    }

    pub(super) fn lds_barrier(&mut self) {
        self.workgroup_barrier(Drain::LDS, Effect::LdsFence);
    }

    pub(super) fn schedule_barrier(&mut self, pattern: &[(Issue, Setting)]) {
        let turns = pattern.iter().map(|(class, count)| (*class, count.value.known()));
        self.push(Inst::new(Op::Boundary(self.patterns.len() as u32), &[], &[]));
        self.patterns.push(turns.filter(|&(_, count)| count > 0).collect());
    }

    /// A barrier of the user's. The operations in `late` are completed after it, and not before.
    pub(super) fn barrier(&mut self, late: Drain) {
        self.workgroup_barrier(self.visible_at(Scope::Workgroup) - late, Effect::Fence);
        if self.usage.writes_global && self.usage.reads_mutable_global {
            self.maintain_caches(
                self.caps.cache.invalidate[Scope::Workgroup as usize],
                "see the group's stores",
            );
        }
        if !late.is_empty() {
            // Arithmetic may pass it, even that of the next `#[priority]` block.
            self.origin.floats = true;
            let request =
                Inst::new(Op::Drain(late), &[], &[]).with_comment("the accesses before the barrier");
            self.push_fence(request);
        }
    }

    pub(super) fn wait_zero(&mut self) {
        self.drain(Drain::all(), "wait_all()");
    }

    pub(super) fn sleep(&mut self, clocks: u32) {
        self.push_fence(Inst::new(SSleep, &[], &[clocks.into()]));
    }

    pub(super) fn assert(&mut self, condition: Value, text: Text) {
        let fails = if self.uniformity.is_uniform(condition) {
            self.test(condition).opposite()
        } else {
            self.active(!self.mask(condition));
            Condition::Scc(true)
        };
        self.trap_if(fails, Trap::Assertion(text));
    }

    /// Branches to a trap if `fails` holds. The trap's block is laid out after the kernel's end.
    pub(super) fn trap_if(&mut self, fails: Condition, cause: Trap) {
        let insts = vec![Inst { origin: self.origin, ..Inst::new(Op::Trap(cause), &[], &[ABORT.into()]) }];
        let trap = self.blocks.push(BlockData {
            insts,
            end: Terminator::Halt,
            end_origin: self.origin,
            ..BlockData::default()
        });
        self.traps.push(trap);
        let next = self.label();
        self.end(Terminator::Branch(fails, trap), &[next], next);
    }
}
