//! Lowers structured control flow to scalar branches and EXEC masks.
//!
//! A wave has one program counter. A uniform condition becomes an ordinary branch on SCC. A divergent one is
//! lowered by *predication*: the wave runs both arms, each with only its own lanes in EXEC, and the lanes
//! *reconverge* at the end. Each block gets both its linear and its logical edges (see [`crate::mir`]).
//!
//! ```text
//! if c { A } else { B }    =>            saved = EXEC;  EXEC &= c
//!                                        s_cbranch_execz switch
//!                                        A
//!                              switch:   EXEC = saved & !EXEC
//!                                        s_cbranch_execz join
//!                                        B
//!                              join:     EXEC = saved
//! ```
//!
//! A lane that takes a divergent `break`, or finishes a loop early, is taken out of EXEC until the end of the
//! node that it leaves. That node then restores the mask that it began with. If some lanes may leave for a
//! node further out, that would wake them too soon, so the node instead accumulates a mask of the lanes that
//! are waiting at its own end.
//!
//! Whenever EXEC may have become empty, the wave branches to the next point at which lanes reconverge. So
//! nothing with a side effect runs with no lanes.

use super::conditions::Mask;
use super::table::*;
use super::variables::{Tuples, Variable, VariableKind, Variables};
use super::{Preheader, Selector};
use crate::ir::{ExitKind, Node, Region, Value};
use crate::mir::{Block, Condition, Regs, Terminator};

/// A node whose region is being selected.
pub struct Frame {
    node: Node,
    /// The block after the node, where a lane goes when it leaves.
    end: Block,
    results: Variables,
    /// Where the wave goes when EXEC becomes empty, if lanes may be waiting to reconverge in this node.
    resume: Option<Block>,
    reconvergence: Reconvergence,
}

/// How a block or loop restores EXEC at its end.
#[derive(Clone, Copy)]
enum Reconvergence {
    /// The node leaves EXEC alone.
    Nothing,
    /// It restores this copy of EXEC from its start.
    Saved(Regs),
    /// It adds this mask, of the lanes that have left for its end, to the lanes that are still active.
    Accumulated(Regs),
}

impl Selector<'_> {
    /// Selects the kernel's body, and ends the program.
    pub(super) fn kernel(&mut self) {
        let (root, end) = (self.graph.root, self.label());
        self.frames.push(Frame {
            node: root,
            end,
            results: Variables::new(),
            resume: Some(end),
            reconvergence: Reconvergence::Nothing,
        });
        let falls = self.region(self.graph.body(), |_, _| {});
        self.arrive(end, falls);
        self.origin = self.graph.regions[self.graph.body()].exit.origin;
        self.origin.priority = None;
        self.mark_priority();
        let origin = self.origin;
        (self.current().end, self.current().end_origin) = (Terminator::End, origin);
    }

    /// Selects a region. If it ends by yielding, calls `yields` with the values and returns true.
    fn region(&mut self, region: Region, yields: impl FnOnce(&mut Self, &[Value])) -> bool {
        let data = &self.graph.regions[region];
        // An instruction is large, so growing a block by doubling would copy much. Most nodes make one.
        let straight =
            data.nodes.iter().take_while(|&&node| self.graph.nodes[node].regions.is_empty()).count();
        self.current().insts.reserve(straight);
        self.scoped(|this| {
            data.nodes.iter().for_each(|&node| this.node(node));
            this.origin = data.exit.origin;
            match data.exit.kind {
                ExitKind::Yield => yields(this, &data.exit.values),
                ExitKind::Break(target) => this.leave(target, &data.exit.values),
                ExitKind::Unreachable => {
                    // Falling through would add a path on which the node's scalar results are undefined.
                    let unreached = this.label();
                    this.end(Terminator::Jump(this.resume()), &[], unreached);
                }
            }
        });
        data.exit.kind == ExitKind::Yield
    }

    /// Falls through into `block`. The edge is a logical one too if `with_lanes`.
    fn arrive(&mut self, block: Block, with_lanes: bool) {
        self.end(Terminator::Next, with_lanes.then_some(block).as_slice(), block);
    }

    /// The index in `frames` of an enclosing node.
    fn frame_of(&self, node: Node) -> usize {
        self.frames.iter().rposition(|frame| frame.node == node).expect("an exit names an enclosing node")
    }

    /// The nearest block at which lanes may be waiting.
    fn resume(&self) -> Block {
        self.frames.iter().rev().find_map(|frame| frame.resume).expect("the kernel's frame has one")
    }

    /// Selects a `break`: sends every active lane to the end of an enclosing node. If other lanes are waiting
    /// somewhere in between, the wave goes there first.
    fn leave(&mut self, target: Node, values: &[Value]) {
        let depth = self.frame_of(target);
        let Frame { end, reconvergence, ref results, .. } = self.frames[depth];
        self.update(&results.clone(), values);
        let others_wait = self.frames[depth + 1..].iter().any(|frame| frame.resume.is_some());
        if others_wait {
            if let Reconvergence::Accumulated(waiting) = reconvergence {
                self.mask_op_into(MASK_OR, waiting, &[waiting.into(), self.exec().into()]);
            }
            self.mask_op_into(MASK_MOV, self.exec(), &[0.into()]);
            self.mark_dismissal();
        }
        let unreached = self.label();
        self.end(Terminator::Jump(if others_wait { self.resume() } else { end }), &[end], unreached);
    }

    /// Branches to the next reconvergence point if EXEC is empty. `logical` is where the lanes that have just
    /// left go.
    fn skip_if_empty(&mut self, logical: &[Block]) {
        let next = self.label();
        self.current().logical.push(next);
        self.end(Terminator::Branch(Condition::NoLanes, self.resume()), logical, next);
    }

    /// Takes the lanes in a mask out of EXEC until the end of the frame at `depth`.
    fn dismiss(&mut self, mask: Mask, depth: usize) {
        if let Reconvergence::Accumulated(waiting) = self.frames[depth].reconvergence {
            let leaving = self.active(mask);
            self.mask_op_into(MASK_OR, waiting, &[waiting.into(), leaving.into()]);
        }
        self.restrict(self.exec(), self.exec().into(), !mask);
        self.mark_dismissal();
    }

    /// Records that the last instruction took the lanes that are leaving out of EXEC.
    fn mark_dismissal(&mut self) {
        self.current().insts.last_mut().expect("it was just emitted").dismisses_lanes = true;
    }

    /// Enters a block or loop: pushes its frame, and prepares for reconvergence if its lanes may diverge.
    fn open(&mut self, node: Node, results: Variables) {
        let (splits, end) = (self.uniformity.splits(node), self.label());
        let reconvergence = if splits {
            let (mask, accumulates) = (self.fresh_mask(), self.usage.crossed.contains(node));
            self.mask_op_into(MASK_MOV, mask, &[if accumulates { 0.into() } else { self.exec().into() }]);
            if accumulates { Reconvergence::Accumulated(mask) } else { Reconvergence::Saved(mask) }
        } else {
            Reconvergence::Nothing
        };
        self.frames.push(Frame { node, end, results, resume: splits.then_some(end), reconvergence });
    }

    /// Leaves a block or loop, and restores EXEC. `falls` says whether lanes reach the end of its region.
    fn close(&mut self, falls: bool) {
        let frame = self.frames.pop().expect("it was opened");
        self.arrive(frame.end, falls);
        match frame.reconvergence {
            Reconvergence::Nothing => {}
            Reconvergence::Saved(saved) => self.mask_op_into(MASK_MOV, self.exec(), &[saved.into()]),
            Reconvergence::Accumulated(waiting) => {
                self.mask_op_into(MASK_OR, self.exec(), &[self.exec().into(), waiting.into()]);
                self.skip_if_empty(&[]);
            }
        }
    }

    fn result_variables(&mut self, node: Node) -> Variables {
        let (splits, mut tuples) = (self.uniformity.splits(node), Tuples::default());
        self.graph.nodes[node]
            .results
            .iter()
            .map(|&result| self.result_variable(result, splits, &mut tuples))
            .collect()
    }

    pub(super) fn block(&mut self, node: Node) {
        self.mark_priority();
        let results = self.result_variables(node);
        self.open(node, results.clone());
        let falls =
            self.region(self.graph.nodes[node].regions[0], |this, values| this.update(&results, values));
        self.close(falls);
    }

    /// Selects a loop, which tests its condition at the bottom.
    pub(super) fn do_while(&mut self, node: Node) {
        self.mark_priority();
        let (data, splits) = (&self.graph.nodes[node], self.uniformity.splits(node));
        let parameters = &self.graph.regions[data.regions[0]].parameters;
        let (invariant, mut tuples) = (self.virtuals.end(), Tuples::default());
        let mut carried: Variables =
            parameters.iter().map(|&parameter| Some(self.variable(parameter, splits, &mut tuples))).collect();
        self.initialise(&carried, &data.operands);

        // A result shares its parameter's variable where it can. It cannot if the variable holds one value
        // for the whole wave, but lanes leave in different iterations and each needs its own.
        let mut results = Variables::new();
        let mut separate = Vec::new();
        for (index, &result) in data.results.iter().enumerate() {
            let own = carried[index].filter(|variable| match variable.kind {
                VariableKind::Number => !variable.regs.is_scalar() || self.uniformity.is_uniform(result),
                VariableKind::Mask => !splits,
                VariableKind::SharedMask => true,
            });
            results.push(match own {
                Some(variable) => {
                    self.define(result, variable.place());
                    own.filter(|_| self.usage.uses[result] > 0)
                }
                None => self
                    .result_variable(result, splits, &mut tuples)
                    .inspect(|&variable| separate.push((index, variable))),
            });
        }
        carried.extend(separate.iter().map(|&(_, variable)| Some(variable)));

        self.open(node, results);
        let (top, before) = (self.label(), self.order[self.order.len() - 1]);
        self.arrive(top, true);
        let preheader = Preheader { block: before, origin: data.origin, invariant };
        let outer = self.preheader.replace(preheader);
        let outer_hot = (!data.origin.cold).then(|| self.hot_loop.replace((preheader, 0)));
        let falls = self.region(data.regions[0], |this, values| {
            let next: Vec<Value> = values[1..]
                .iter()
                .copied()
                .chain(separate.iter().map(|&(index, _)| values[1 + index]))
                .collect();
            this.repeat(top, values[0], &carried, &next);
        });
        (self.preheader, self.hot_loop) = (outer, outer_hot.unwrap_or(self.hot_loop));
        self.close(falls);
    }

    /// Selects the end of a loop's body: the test, the update of the carried variables and the back edge. The
    /// test comes first, since it may read what the update overwrites.
    fn repeat(&mut self, top: Block, again: Value, carried: &Variables, next: &[Value]) {
        let (after, is_uniform) = (self.label(), self.uniformity.is_uniform(again));
        if let Some(truth) = self.graph.constant(again) {
            self.update(carried, next);
            let (end, lanes) =
                if truth == 0 { (Terminator::Next, after) } else { (Terminator::Jump(top), top) };
            return self.end(end, &[lanes], after);
        }
        let mut mask = self.mask(again);
        let carries_masks = carried.iter().flatten().any(|variable| variable.kind != VariableKind::Number);
        if carries_masks {
            let saved = self.fresh_mask();
            self.copy(saved, mask.bits);
            mask.bits = saved.into();
        }
        let tested = (is_uniform && !carries_masks).then(|| self.test(again));
        self.update(carried, next);
        let condition = tested.unwrap_or_else(|| {
            if is_uniform {
                self.active(mask);
                return Condition::Scc(true);
            }
            self.dismiss(!mask, self.frames.len() - 1);
            Condition::AnyLanes
        });
        self.end(Terminator::Branch(condition, top), &[top, after], after);
    }

    /// Selects an `if`. An arm that does nothing but yield gets no block.
    pub(super) fn conditional(&mut self, node: Node) {
        self.mark_priority();
        let data = &self.graph.nodes[node];
        let is_idle = |region: Region| {
            let region = &self.graph.regions[region];
            region.nodes.is_empty() && region.exit.kind == ExitKind::Yield
        };
        let swapped = is_idle(data.regions[0]) && !is_idle(data.regions[1]);
        let (first, second) = (data.regions[usize::from(swapped)], data.regions[usize::from(!swapped)]);
        let second = Some(second).filter(|&second| !is_idle(second));
        let results = self.result_variables(node);

        // The values of such an arm are copied to the results before the branch. The other arm then reads
        // them from the results' registers, so that they are not live in two places.
        let mut stand_ins = Vec::new();
        if second.is_none() {
            let defaults = &self.graph.regions[data.regions[usize::from(!swapped)]].exit.values;
            self.initialise(&results, defaults);
            stand_ins.extend(
                defaults.iter().zip(&results).filter_map(|(&value, &variable)| Some((value, variable?))),
            );
        }
        let arms = Arms { node, first, second, results, stand_ins, swapped };
        if self.uniformity.splits(node) { self.divergent_if(arms) } else { self.uniform_if(arms) }
    }

    /// Selects one arm, and returns whether lanes reach its end.
    fn arm(&mut self, arms: &Arms, region: Region, resume: Option<Block>) -> bool {
        let frame = Frame {
            node: arms.node,
            end: Block::ENTRY,
            results: Variables::new(),
            resume,
            reconvergence: Reconvergence::Nothing,
        };
        self.frames.push(frame);
        let mut replaced = Vec::new();
        for &(value, variable) in &arms.stand_ins {
            self.stand_ins.entry(variable.role(value)).or_default().push(variable);
            if variable.kind == VariableKind::Number && !self.uniformity.is_uniform(value) {
                replaced.push((value, std::mem::replace(&mut self.places[value], variable.place())));
            }
        }
        let falls = self.region(region, |this, values| this.update(&arms.results, values));
        for &(value, variable) in &arms.stand_ins {
            self.stand_ins.entry(variable.role(value)).or_default().pop();
        }
        replaced.into_iter().rev().for_each(|(value, place)| self.places[value] = place);
        self.frames.pop();
        falls
    }

    /// Selects a conditional that all lanes take the same way, as scalar branches.
    fn uniform_if(&mut self, arms: Arms) {
        let holds = self.test(self.graph.nodes[arms.node].operands[0]);
        let (first, join) = (self.label(), self.label());
        let second = arms.second.map_or(join, |_| self.label());
        self.end(
            Terminator::Branch(if arms.swapped { holds } else { holds.opposite() }, second),
            &[first, second],
            first,
        );
        let mut falls = self.arm(&arms, arms.first, None);
        if let Some(region) = arms.second {
            self.end(Terminator::Jump(join), falls.then_some(join).as_slice(), second);
            falls = self.arm(&arms, region, None);
        }
        self.arrive(join, falls);
    }

    /// Selects a conditional on which lanes may disagree, with EXEC masks.
    fn divergent_if(&mut self, arms: Arms) {
        let mask = self.mask(self.graph.nodes[arms.node].operands[0]);
        let mask = if arms.swapped { !mask } else { mask };
        let region = &self.graph.regions[arms.first];
        // A bare `if c { break }` only takes those lanes out of EXEC, if its copies can be made in the other lanes too.
        if let (ExitKind::Break(target), [], None) = (region.exit.kind, &region.nodes[..], arms.second) {
            let depth = self.frame_of(target);
            let results = self.frames[depth].results.clone();
            let is_harmless = |(variable, _): &(Variable, _)| {
                variable.kind == VariableKind::Number
                    && !variable.regs.is_scalar()
                    && !variable.is_read_inside
            };
            if self.moves(&results, &region.exit.values).iter().all(is_harmless) {
                self.update(&results, &region.exit.values);
                self.dismiss(mask, depth);
                return self.skip_if_empty(&[self.frames[depth].end]);
            }
        }

        let (exec, loses_lanes) = (self.exec(), self.usage.crossed.contains(arms.node));
        let before = self.mask_op(if mask.negated { SAVE_AND_NOT } else { SAVE_AND }, &[mask.bits]);
        let mut waiting = self.mask_op(MASK_XOR, &[before.into(), exec.into()]);
        let (first, join) = (self.label(), self.label());
        let (switch, second) = arms.second.map_or((join, join), |_| (self.label(), self.label()));
        self.end(Terminator::Branch(Condition::NoLanes, switch), &[first, second], first);
        let mut falls = self.arm(&arms, arms.first, Some(switch));
        if let Some(region) = arms.second {
            self.end(Terminator::Next, falls.then_some(join).as_slice(), switch);
            if loses_lanes {
                let others = std::mem::replace(&mut waiting, self.mask_op(MASK_MOV, &[exec.into()]));
                self.mask_op_into(MASK_MOV, exec, &[others.into()]);
            } else {
                self.mask_op_into(MASK_AND_NOT, exec, &[before.into(), exec.into()]);
            }
            self.end(Terminator::Branch(Condition::NoLanes, join), &[], second);
            falls = self.arm(&arms, region, Some(join));
        }
        self.arrive(join, falls);
        match (loses_lanes, falls) {
            (false, _) => self.mask_op_into(MASK_MOV, exec, &[before.into()]),
            (true, false) => self.mask_op_into(MASK_MOV, exec, &[waiting.into()]),
            (true, true) => self.mask_op_into(MASK_OR, exec, &[exec.into(), waiting.into()]),
        }
        if loses_lanes {
            self.skip_if_empty(&[]);
        }
    }
}

/// A conditional's arms in the order that they are laid out.
struct Arms {
    node: Node,
    first: Region,
    /// `None` if the second arm only yields.
    second: Option<Region>,
    results: Variables,
    /// The values that the result variables already hold when the first arm starts.
    stand_ins: Vec<(Value, Variable)>,
    /// Whether the first arm is the `else` arm.
    swapped: bool,
}
