//! Software pipelining with multi-buffering: carries out each `#[pipeline(stages = S)]`.
//!
//! Problem: a loop that loads a tile and then multiplies it waits for global memory in every iteration, and
//! tests the matrix's edges every time too.
//!
//! Method: issue each load some iterations before its data are used, and give each LDS tile S buffers
//! (*slots*), so that one can be filled while another is read. Only reads of read-only memory at addresses
//! that depend on the loop counter alone are moved:
//!
//! | What | Iterations ahead |
//! |---|---|
//! | A *fill*: the one store or copy that writes a whole LDS tile before the body reads it | S - 1 |
//! | A *staged* load, whose result a fill stores | S |
//! | Any other load | 1 |
//!
//! The loop is also split in two. The *main loop* is unrolled S times, so that slots are constants, and tests
//! no edges: it runs only the iterations in which every tile is regular (see `matrix.rs`) and inside the
//! matrix in the direction in which it moves. One trip of it, S iterations, is a *round*. The *remainder
//! loop* is the loop as written, and runs whatever is left: less than a round, a ragged edge, or all the
//! iterations.
//!
//! Example: `for i { s.copy_from(a, i); use(s) }` with S = 2, copying through registers.
//!
//! ```text
//! prologue     s[0] = load(0);  x = load(1)
//! main loop    s[1] = x;  x = load(i + 2);  use(s[0])     iteration i
//!              s[0] = x;  x = load(i + 3);  use(s[1])     iteration i + 1
//! epilogue     s[1] = x;                    use(s[0])     the last round fetches nothing beyond its end
//!                                           use(s[1])
//! remainder    for the other i { s[0] = load(i);  use(s[0]) }
//! ```
//!
//! An innermost loop with an MMA but no `#[pipeline]` is split in the same way, to hoist its edge tests, with
//! nothing fetched ahead.
//!
//! Takes the graph after `expand_copies`. Gives one with no `Pipeline` node, and the ranges of its values.
//! Async waits and barriers are added by later steps. This file has the rewrite that finds the loops, and
//! uses:
//!
//! | File | Job |
//! |---|---|
//! | `analysis.rs` | Finds what a loop can fetch ahead, and how its tiles move |
//! | `split.rs` | Splits the loop into the main loop and the remainder |
//! | `edges.rs` | Tests the edges before the main loop, and marks the accesses that need no more tests |
//! | `stages.rs` | Builds the prologue, the main loop and the epilogue |

mod analysis;
mod edges;
mod split;
mod stages;

use super::Context;
use crate::analysis::ranges::Ranges;
use crate::analysis::uniformity::Uniformity;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::rewrite::{Outcome, Pass, Rewriter, rewrite};
use analysis::LoopAnalysis;
use cranelift_entity::SecondaryMap;
use edges::TestedAccess;
use rustc_hash::FxHashMap;

pub fn pipeline(graph: Graph, context: Context) -> Outcome<(Graph, Ranges)> {
    let uniformity = [Uniformity::of(&graph), Uniformity::across_waves(&graph)];
    let mut pass = Pipeliner {
        context,
        uniformity,
        request: None,
        slots: SecondaryMap::new(),
        replaced: FxHashMap::default(),
        tested: FxHashMap::default(),
    };
    rewrite(graph, &mut pass)
}

struct Pipeliner {
    context: Context,
    /// Uniformity within a wave, and across the workgroup.
    uniformity: [Uniformity; 2],
    /// The stages that the last `Pipeline` node asks of the next loop, and that node's location.
    request: Option<(u32, Location)>,
    /// The slot of each multi-buffered tile that the copy of the body now being built uses.
    slots: SecondaryMap<Lds, Option<u32>>,
    /// The nodes that this copy of the body leaves out because they were issued earlier, with their results.
    replaced: FxHashMap<Node, Values>,
    /// The accesses whose edges were tested before the loop, as they are in the iteration now being built.
    tested: FxHashMap<Node, TestedAccess>,
}

impl Pass for Pipeliner {
    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        if let Some(results) = self.replaced.get(&node) {
            r.bind_all(self, &data.results, results);
        } else if let Operation::Pipeline(stages) = &data.operation {
            self.request = Some((stages.value.known(), data.origin.location));
        } else if let Some((stages, location)) = self.request.take_if(|_| data.operation.is_loop()) {
            let analysis = LoopAnalysis::of(r, &self.uniformity, node, Some(stages))
                .map_err(|message| Diagnostic::new(location, message))?;
            remark_on_late_copies(r, node, &analysis);
            self.split_loop(r, node, &analysis)?;
        } else if is_inner_mma_loop(r.old, data)
            && let Ok(analysis) = LoopAnalysis::of(r, &self.uniformity, node, None)
        {
            self.split_loop(r, node, &analysis)?;
        } else if data.operation.tile().is_some() && data.regions.is_empty() {
            self.build(r, node, data.operation.tile().and_then(TileOp::lds).and_then(|lds| self.slots[lds]));
        } else {
            r.copy(self, node)?;
        }
        Ok(())
    }
}

/// Tells the user which copies from a matrix to an `lds_tile` could not be moved to an earlier iteration.
fn remark_on_late_copies(r: &mut Rewriter, node: Node, analysis: &LoopAnalysis) {
    let (graph, declarations) = (r.old, &mut r.builder.graph.declarations);
    graph.walk(graph.nodes[node].regions[0], &mut |node, data| {
        let is_loaded = |tile: Value| {
            graph.producer(tile).is_some_and(|load| matches!(load.operation.tile(), Some(TileOp::Load(_))))
        };
        let lds = match data.operation.tile() {
            Some(TileOp::Copy(copy)) => copy.to.lds,
            Some(TileOp::StoreLds(view)) if is_loaded(data.operands[3]) => view.lds,
            _ => return,
        };
        if declarations.lds[lds].synchronised && analysis.fills.iter().all(|fill| fill.node != node) {
            let text = format!(
                "`#[pipeline]` does not fill `{}` ahead: that takes one copy of the whole tile from a `&Matrix`, outside \
                 any `if` and before any use, at a place that depends on nothing that the loop changes",
                declarations.lds[lds].name
            );
            declarations.remark(data.origin.location, text);
        }
    });
}

/// Whether a node is an innermost loop that contains an MMA.
fn is_inner_mma_loop(graph: &Graph, data: &NodeData) -> bool {
    let (mut has_mma, mut has_loop) = (false, false);
    for &body in data.regions.iter().filter(|_| data.operation.is_loop()) {
        graph.walk(body, &mut |_, inner| {
            has_mma |= matches!(inner.operation.tile(), Some(TileOp::Multiply(_)));
            has_loop |= inner.operation.is_loop();
        });
    }
    has_mma && !has_loop
}

/// An iteration of the loop as written, relative to a round of the main loop.
#[derive(Clone, Copy)]
struct Iteration {
    /// The main loop's counter at the start of the round, which is a multiple of [`MainLoop::unit`].
    round: Value,
    /// How many iterations after the round's first this one is.
    after: u32,
}

/// The origin for a node that is moved to another iteration, where its priority no longer applies.
fn moved(data: &NodeData) -> Origin {
    Origin { floats: true, ..data.origin }
}

/// What is fixed about the main loop before it is built.
struct MainLoop<'a> {
    analysis: &'a LoopAnalysis,
    /// The start and the step of the counter that the user wrote.
    start: Value,
    step: Value,
    /// What the main loop's own counter adds for each iteration. It is the greatest common divisor of the
    /// bytes by which the tiles move along their rows, so the counter is often exactly the offset to add.
    unit: u32,
    tested: FxHashMap<Node, TestedAccess>,
}

impl Pipeliner {
    /// Builds the part of the body that computes a node's operands, for the given value of the user's
    /// counter.
    fn compute_operands(
        &mut self,
        r: &mut Rewriter,
        analysis: &LoopAnalysis,
        node: Node,
        counter: Value,
    ) -> Outcome {
        r.bind(analysis.counter, &[counter]);
        for &needed in &analysis.needs[&node] {
            r.set_origin(moved(&r.old.nodes[needed]));
            self.node(r, needed)?;
        }
        r.set_origin(moved(&r.old.nodes[node]));
        Ok(())
    }
}

impl MainLoop<'_> {
    /// The value that the user's counter has in an iteration.
    fn counter(&self, b: &mut Builder, at: Iteration) -> Value {
        let first = b.op_constant(Div, at.round, self.unit.into());
        let (travelled, further) =
            (b.op(Mul, &[first, self.step]), b.op_constant(Mul, self.step, at.after.into()));
        let counter = b.op(Add, &[self.start, travelled]);
        b.op(Add, &[counter, further])
    }
}
