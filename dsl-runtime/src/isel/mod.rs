//! Instruction selection: turns a legalised graph into machine IR with virtual registers.
//!
//! It may assume that tiles and vectors are gone, and that the target has instructions for every operation
//! that is left. It walks the graph once, in program order, and expands each operation where it stands. A
//! uniform integer goes to a scalar register if its operands are in scalar registers, and other numbers
//! mostly go to vector registers. Every `bool` is a lane mask, whose bits are valid for the lanes that were
//! active when it was computed.
//!
//! A pattern that covers several operations is matched at the last of them, which looks back at the
//! operations that made its operands. Their own instructions have been emitted by then, and are left for
//! dead-code elimination:
//!
//! ```text
//! t = a << 2           %v2 = v_lshlrev_b32 2, %v0         dead, and removed later
//! r = t + b      =>    %v3 = v_lshl_add_u32 %v0, 2, %v1
//! ```
//!
//! # Adding a pattern or a peephole
//!
//! | To add | Go to |
//! |---|---|
//! | One instruction for one operator | A row of `table::operator` |
//! | One instruction for `outer(inner(a, b), c)` on integers | A row of `table::fused`. It applies where the target has the opcode, and in either order if `outer` is `Add`, `Or` or `Xor` |
//! | An integer pattern that depends on constants or ranges | `integer_pattern` in `arithmetic.rs` |
//! | Any other pattern of arithmetic | A method that `assign` tries, such as `extreme_of_three` |
//! | A rewrite of several machine instructions | A pass of its own, such as `ds_read2.rs` or, after allocation, `late/vopd.rs` |
//! | An algebraic identity that holds on every target | The graph's simplifier, and not this folder |
//!
//! Emit instructions through `vector` and `scalar` in `operands.rs`, which make their operands legal. Check
//! with `foldable` that an operand's operation is worth folding into its user.
//!
//! # Files
//!
//! | File | What it does |
//! |---|---|
//! | `mod` | Holds the selector's state, and dispatches on each operation |
//! | `usage` | Counts uses and finds tuples, before the walk |
//! | `places` | Tracks where each value is, and copies it between register files |
//! | `operands` | Emits ALU instructions within the constant bus and literal limits |
//! | `table` | Maps operations to opcodes |
//! | `prologue`, `descriptors` | Fetch ids and arguments, and build buffer descriptors |
//! | `control`, `variables` | Lower regions to branches and EXEC masks, and their parameters and results to copies |
//! | `arithmetic`, `conditions` | Select operations on numbers, and on `bool`s |
//! | `narrow` | Selects operations on packed numbers, and conversions of parts of a word |
//! | `memory`, `lds_dma`, `cache_policy` | Select memory accesses, and their cache bits |
//! | `mma`, `waves` | Select MMAs, and operations across lanes |
//! | `shuffles` | Finds the cheapest instruction for a shuffle whose lanes are known |
//! | `synchronise` | Selects barriers, fences and asserts |
//! | `inline_asm` | Selects `instruction!` |
//! | `ds_read2` | Merges pairs of LDS loads, as a pass after selection |

mod arithmetic;
pub mod cache_policy;
mod conditions;
mod control;
mod descriptors;
mod ds_read2;
mod inline_asm;
mod lds_dma;
mod memory;
mod mma;
mod narrow;
mod operands;
mod places;
mod prologue;
mod shuffles;
mod synchronise;
mod table;
mod usage;
mod variables;
mod waves;

pub use ds_read2::form_ds_read2;

use crate::analysis::ranges::Ranges;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::isa::File;
use crate::mir::{
    Block, BlockData, Class, Drain, Function, Inst, Operand, Pattern, Regs, Terminator, Virtuals,
};
use crate::object::EntryNeeds;
use crate::opt::abi::KernelLayout;
use crate::target::{Capabilities, Target};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use places::{Scoped, ValuePlace};
use rustc_hash::FxHashMap;
use usage::Usage;

/// The result of selection.
pub struct Selected {
    pub function: Function,
    /// The registers that the launch must fill before the kernel starts.
    pub needs: EntryNeeds,
    pub remarks: Vec<Diagnostic>,
}

struct Selector<'a> {
    graph: &'a Graph,
    ranges: &'a Ranges,
    uniformity: &'a Uniformity,
    layout: &'a KernelLayout,
    target: Target,
    caps: &'static Capabilities,
    usage: Usage,

    /// The blocks, numbered in the order that they were created.
    blocks: PrimaryMap<Block, BlockData>,
    /// The layout so far. Instructions are appended to its last block.
    order: Vec<Block>,
    virtuals: Virtuals,
    /// The origin of the operation that is being selected, which its instructions inherit.
    origin: Origin,
    /// The minimums and maximums that have been selected as one instruction with three sources.
    extremes_of_three: EntitySet<Value>,
    /// How to shuffle by each lane number that has been looked at, if there is a better way than `ds_bpermute_b32`.
    routes: FxHashMap<Value, Option<shuffles::Route>>,
    /// The `#[priority]` block of the last marker, or `None` if the current basic block has no marker yet.
    priority: Option<Option<Priority>>,
    /// Whether EXEC has been widened to every lane.
    whole_wave: bool,

    /// Where each value that has been selected is.
    places: SecondaryMap<Value, ValuePlace>,
    /// Each slice's buffer descriptor.
    descriptors: SecondaryMap<Argument, Operand>,
    /// The copies of values into another register file or into a tuple.
    copies: Scoped<(ValuePlace, File)>,
    /// The lists of values, such as MMA operands, that have been gathered into tuples.
    fragments: Scoped<(&'a [Value], File)>,
    /// The sums of a register and a constant that addresses have needed.
    sums: Scoped<(Operand, u32)>,
    /// The last scalar offset of a buffer access whose constant did not fit the immediate, if it is still in scope.
    last_offset: Option<Value>,
    /// Four times the lane's number, which is the lane's own address for `ds_bpermute_b32`.
    lane_address: Scoped<()>,
    /// The nodes that enclose the current operation, outermost first.
    frames: Vec<control::Frame>,
    /// The preheader of the innermost loop.
    preheader: Option<Preheader>,
    /// That of the innermost loop that is not cold, and how many descriptors it has begun.
    hot_loop: Option<(Preheader, u32)>,
    /// Result variables that already hold a value during the current arm, so that it can be read from them.
    stand_ins: FxHashMap<variables::Role, Vec<variables::Variable>>,
    /// The blocks that trap, which are laid out after the kernel's end.
    traps: Vec<Block>,
    patterns: Vec<Pattern>,
    remarks: Vec<Diagnostic>,
}

/// The block just before a loop, to which loop-invariant copies are hoisted.
#[derive(Clone, Copy)]
struct Preheader {
    block: Block,
    origin: Origin,
    /// Virtual registers below this number were made before the loop, and keep their values while it runs.
    invariant: u32,
}

/// Selects instructions for a whole kernel.
pub fn select(
    graph: &Graph,
    ranges: &Ranges,
    uniformity: &Uniformity,
    layout: &KernelLayout,
    target: Target,
) -> Selected {
    let mut places = SecondaryMap::new();
    places.resize(graph.values.len());
    let mut selector = Selector {
        graph,
        ranges,
        uniformity,
        layout,
        target,
        caps: target.caps(),
        usage: Usage::of(graph),
        blocks: PrimaryMap::new(),
        order: Vec::new(),
        virtuals: Virtuals::default(),
        origin: graph.nodes[graph.root].origin,
        extremes_of_three: EntitySet::new(),
        routes: FxHashMap::default(),
        priority: None,
        whole_wave: false,
        places,
        descriptors: SecondaryMap::new(),
        copies: Scoped::default(),
        fragments: Scoped::default(),
        sums: Scoped::default(),
        lane_address: Scoped::default(),
        frames: Vec::new(),
        last_offset: None,
        preheader: None,
        hot_loop: None,
        stand_ins: FxHashMap::default(),
        traps: Vec::new(),
        patterns: Vec::new(),
        remarks: Vec::new(),
    };
    let entry = selector.label();
    selector.start(entry);
    let needs = selector.prologue();
    selector.kernel();
    selector.finish(needs)
}

impl<'a> Selector<'a> {
    /// Selects one operation.
    fn node(&mut self, node: Node) {
        let data: &'a NodeData = &self.graph.nodes[node];
        self.origin = data.origin;
        match &data.operation {
            Operation::Assign(operator) => {
                let place = self.assign(*operator, data.results[0], &data.operands);
                self.define(data.results[0], place);
            }
            Operation::Wave(op) => {
                let place = self.wave(node, *op);
                self.define(data.results[0], place);
            }
            Operation::Load(access) => self.load(data, access),
            Operation::Store(access) => self.store(data, access),
            Operation::Atomic(access, atomic) => self.atomic(data, access, *atomic),
            Operation::Instruction(instruction) => self.inline_asm(data, instruction),
            Operation::BufferDescriptor => self.buffer_descriptor(data),
            Operation::Mma(mma) => self.mma(data, mma),
            Operation::LdsDma(dma) => self.dma(data, dma),
            Operation::AwaitCopies(lds) => self.await_copies(data, *lds),
            Operation::Packed(operator) => self.in_pairs(data, *operator),
            Operation::SwapLanes(bit) => self.swap_lanes(data, *bit),
            Operation::ScheduleBarrier(pattern) => self.schedule_barrier(pattern),
            Operation::LdsBarrier => self.lds_barrier(),
            Operation::Barrier => self.barrier(Drain::empty()),
            Operation::BarrierThenLdsWait => self.barrier(Drain::LDS),
            Operation::Fence(ordering, scope) => self.fence(*ordering, *scope),
            Operation::WaitZero => self.wait_zero(),
            Operation::Sleep(clocks) => self.sleep(clocks.value.known()),
            Operation::Assert(text) => self.assert(data.operands[0], *text),
            Operation::Block => self.block(node),
            Operation::Conditional(_) => self.conditional(node),
            Operation::DoWhile { .. } => self.do_while(node),
            operation => unreachable!("the passes leave no {operation:?}"),
        }
    }

    /// Records where a value is. If the user named it, its registers remember that, for messages.
    fn define(&mut self, value: Value, place: ValuePlace) {
        self.places[value] = place;
        if self.graph.values[value].name.is_some() {
            place.iter().filter_map(|word| word.regs()).for_each(|regs| self.virtuals.set_value(regs, value));
        }
        if let Some(request) = self.graph.values[value].file {
            place
                .iter()
                .filter_map(|word| word.regs())
                .for_each(|regs| self.virtuals.request(regs.first, request));
        }
    }

    /// A new tuple of virtual registers.
    fn fresh(&mut self, file: File, count: u8) -> Regs {
        let is_whole_wave = self.whole_wave && file != File::Scalar;
        self.virtuals.add(if is_whole_wave { Class::WholeWave } else { Class::Any(file) }, count)
    }

    fn current(&mut self) -> &mut BlockData {
        &mut self.blocks[self.order[self.order.len() - 1]]
    }

    /// Appends an instruction as it is, after a priority marker if it needs one.
    fn push(&mut self, inst: Inst) {
        let inst = Inst { origin: self.origin, ..inst };
        if inst.heeds_priority() {
            self.mark_priority();
        }
        self.current().insts.push(inst);
    }

    /// Emits a marker for the current operation's priority. `late/setprio.rs` removes the redundant ones.
    fn mark_priority(&mut self) {
        let (priorities, wanted) = (&self.graph.declarations.priorities, self.origin.priority);
        if priorities.is_empty() || self.priority.replace(wanted) == Some(wanted) {
            return;
        }
        self.push(Inst::priority_marker(&self.graph.declarations, self.origin));
    }

    /// Creates a block, which has no place in the layout until it is started.
    fn label(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    fn start(&mut self, block: Block) {
        self.order.push(block);
        self.priority = None;
    }

    /// Ends the current block with this terminator and these logical successors, and starts `next`.
    fn end(&mut self, end: Terminator, logical: &[Block], next: Block) {
        let end_origin = self.origin;
        let data = self.current();
        (data.end, data.end_origin) = (end, end_origin);
        data.logical.extend_from_slice(logical);
        self.start(next);
    }

    /// Appends the trap blocks, and numbers all the blocks in layout order.
    fn finish(mut self, needs: EntryNeeds) -> Selected {
        self.order.append(&mut self.traps);
        let Selector { target, blocks, virtuals, patterns, .. } = self;
        let mut function = Function { target, blocks, virtuals, patterns };
        function.reorder_blocks(&self.order);
        Selected { function, needs, remarks: self.remarks }
    }
}
