//! The machine IR: blocks of target instructions, numbered in the order that they are laid out.
//!
//! Selection makes it with virtual registers, and the scheduler, the allocator and the late passes rewrite it
//! in place.
//!
//! # Two control-flow graphs
//!
//! A wave has one program counter, so where its lanes disagree on a condition it runs both arms, with EXEC
//! masking off the lanes that do not belong. A wave and one of its lanes therefore take different paths. As
//! in Mesa's ACO, there are two control-flow graphs over the same blocks:
//!
//! - The *linear* edges are the branches that the wave takes: [`Function::linear`]. Scalar registers, lane
//!   masks, waits, hazards and priorities follow them.
//! - The *logical* edges are the paths of one lane, which skips the code that it is masked off for:
//!   [`BlockData::logical`]. Vector registers follow them.
//!
//! ```text
//! a divergent `if c { A } else { B }`               linear edges    logical edges
//! block0:  EXEC &= c; skip to block2 if empty       1, 2            1, 3
//! block1:  A                                        2               4
//! block2:  EXEC = the others; skip to 4 if empty    3, 4
//! block3:  B                                        4               4
//! block4:  restore EXEC
//! ```
//!
//! No logical path leads from A to B, so the two arms may share vector registers, although the wave runs
//! both. A scalar register that B reads stays live through A.
//!
//! Where a block has two successors in one of the graphs, one of them has no other predecessor in that graph. So the
//! allocator can always put the moves for an edge before the branch, and never splits an edge.
//!
//! # Virtual registers
//!
//! The IR has no phis. A virtual register is written once, unless it is a *variable*: the home of a region's
//! parameter or result, a lane mask that is being accumulated, or a tied operand. A variable is written by
//! copies on each way in, which the allocator then tries to coalesce. This is SSA in which each web of phis already has
//! one name. The scheduler needs that: the dependences on the name are what keep an accumulator in its registers.
//!
//! # Files
//!
//! | File | What it holds |
//! |---|---|
//! | `mod` | Functions, blocks and their edges, and a forward dataflow solver |
//! | `instruction` | Instructions, with what each reads and writes |
//! | `registers` | The numbering of physical and virtual registers |
//! | `liveness` | Liveness analysis |
//! | `loops` | The loops, and how often each block is expected to run |
//! | `dce` | Dead-code elimination |
//! | `wait_tracker` | Which memory operations may be in flight |
//! | `hazard_tracker` | Which hazards are open |
//! | `print` | The text form, for dumps |
//! | `verify` | The verifier |

mod dce;
pub mod hazard_tracker;
mod instruction;
pub mod liveness;
pub mod loops;
mod print;
mod registers;
mod verify;
pub mod wait_tracker;

pub use crate::target::counters::Drain;
pub use dce::{remove_dead_code, remove_dead_code_in};
pub use instruction::{Footprint, Inst, LaneRole, Op, Operand, Trap};
pub use registers::{BANK, Class, PHYSICAL, Regs, Tuple, Virtuals};
pub use verify::{MirStage, verify};

use crate::inline_vec::InlineVec;
use crate::ir::{Issue, Origin};
use crate::isa::Opcode;
use crate::target::Target;
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};

/// A basic block. Its number is its position in the layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

pub type Blocks = InlineVec<Block>;

/// A kernel's machine code.
pub struct Function {
    pub target: Target,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub virtuals: Virtuals,
    /// The interleave pattern of each [`Op::Boundary`].
    pub patterns: Vec<Pattern>,
}

/// An interleave pattern: issue so many instructions of each class in turn, and repeat. An empty one leaves
/// the order to the scheduler.
pub type Pattern = Vec<(Issue, u32)>;

#[derive(Default)]
pub struct BlockData {
    pub insts: Vec<Inst>,
    pub end: Terminator,
    /// Where the terminator comes from in the source.
    pub end_origin: Origin,
    /// The logical successors: where a lane that runs this block may go next.
    pub logical: Blocks,
}

/// How a block ends, which gives its linear successors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// Falls into the next block.
    #[default]
    Next,
    Jump(Block),
    /// Falls into the next block unless the condition holds.
    Branch(Condition, Block),
    /// The kernel's end.
    End,
    /// The end of a wave that has trapped, or of a block that nothing reaches.
    Halt,
}

/// What a branch tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// SCC has this value.
    Scc(bool),
    /// EXEC is zero.
    NoLanes,
    /// EXEC is not zero.
    AnyLanes,
}

impl Condition {
    pub fn opcode(self) -> Opcode {
        match self {
            Self::Scc(false) => Opcode::SCbranchScc0,
            Self::Scc(true) => Opcode::SCbranchScc1,
            Self::NoLanes => Opcode::SCbranchExecz,
            Self::AnyLanes => Opcode::SCbranchExecnz,
        }
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::Scc(set) => Self::Scc(!set),
            Self::NoLanes => Self::AnyLanes,
            Self::AnyLanes => Self::NoLanes,
        }
    }
}

impl Terminator {
    /// The register that a branch tests.
    pub fn reads(self, target: Target) -> Option<Regs> {
        match self {
            Self::Branch(Condition::Scc(_), _) => Some(Regs::SCC),
            Self::Branch(..) => Some(Regs::exec(target)),
            _ => None,
        }
    }

    /// Changes where a jump or branch goes.
    pub fn redirect(&mut self, to: impl FnOnce(Block) -> Block) {
        if let Self::Jump(block) | Self::Branch(_, block) = self {
            *block = to(*block);
        }
    }

    pub fn destination(self) -> Option<Block> {
        match self {
            Self::Jump(block) | Self::Branch(_, block) => Some(block),
            _ => None,
        }
    }
}

impl Block {
    pub const ENTRY: Block = Block(0);

    /// The block that follows in the layout.
    pub fn next(self) -> Block {
        Block::new(self.index() + 1)
    }
}

impl Function {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|data| &data.insts)
    }

    /// Whether it has an `#[interleave]` pattern.
    pub fn has_patterns(&self) -> bool {
        self.patterns.iter().any(|pattern| !pattern.is_empty())
    }

    /// The linear successors: where the wave may go from a block.
    pub fn linear(&self, block: Block) -> Blocks {
        match self.blocks[block].end {
            Terminator::Next => Blocks::one(block.next()),
            Terminator::Jump(to) => Blocks::one(to),
            Terminator::Branch(_, to) => Blocks::from_slice(&[block.next(), to]),
            Terminator::End | Terminator::Halt => Blocks::new(),
        }
    }

    /// The blocks that some jump or branch goes to.
    pub fn branch_targets(&self) -> EntitySet<Block> {
        let mut targets = EntitySet::new();
        targets.extend(self.blocks.values().filter_map(|data| data.end.destination()));
        targets
    }

    /// Lays the blocks out in the given order, renumbers them to match, and updates every branch and logical
    /// edge. `order` lists each block once, the entry first.
    ///
    /// To insert a block, a pass pushes it onto `blocks`, uses that number in its edges, and then calls this.
    /// A fall-through is not updated: it leads to whichever block `order` puts next.
    pub fn reorder_blocks(&mut self, order: &[Block]) {
        let mut old = std::mem::replace(&mut self.blocks, PrimaryMap::with_capacity(order.len()));
        let mut renumbered = SecondaryMap::with_default(Block::ENTRY);
        for &block in order {
            renumbered[block] = self.blocks.push(std::mem::take(&mut old[block]));
        }
        for data in self.blocks.values_mut() {
            data.end.redirect(|block| renumbered[block]);
            data.logical.iter_mut().for_each(|block| *block = renumbered[*block]);
        }
    }

    /// Solves a forward dataflow problem over the edges that `successors` gives. Returns the state at the
    /// start of each block, or `None` if no path leads there. `join` merges its second argument into its
    /// first, and returns whether that changed.
    pub fn flow_forward<S: Clone>(
        &self,
        entry: S,
        successors: impl Fn(Block) -> Blocks,
        mut transfer: impl FnMut(Block, &mut S),
        join: impl Fn(&mut S, &S) -> bool,
    ) -> Vec<Option<S>> {
        let mut states = vec![None; self.blocks.len()];
        states[0] = Some(entry);
        // The worklist gives the earliest block first, so that a loop converges before the code after it is
        // visited.
        let mut stale = std::collections::BTreeSet::from([Block::ENTRY]);
        while let Some(block) = stale.pop_first() {
            let Some(mut state) = states[block.index()].clone() else { continue };
            transfer(block, &mut state);
            for successor in successors(block) {
                let changed = match &mut states[successor.index()] {
                    Some(known) => join(known, &state),
                    unknown => unknown.replace(state.clone()).is_none(),
                };
                if changed {
                    stale.insert(successor);
                }
            }
        }
        states
    }
}
