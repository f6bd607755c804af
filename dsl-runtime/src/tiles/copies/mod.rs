//! Expands each `Contract` into a loop, and each copy to LDS into the operations of its route.
//!
//! Takes a validated graph, and gives a new one in which:
//!
//! - there is no `Contract`;
//! - every matrix access is to a view, so the matrix's address, size and stride are operands;
//! - a copy through registers is a `Load` and, later, a `StoreLds`; and
//! - any other copy is an asynchronous `Copy` with a known route. If the user's copy was synchronous, a
//!   `Wait` follows it.
//!
//! It fails if `#[copy(via = ..)]` forces a route that cannot be used. This file has the one rewrite that
//! does all of this, with the help of:
//!
//! | File | Job |
//! |---|---|
//! | `contract.rs` | Builds the loop for a `Contract` |
//! | `route.rs` | Chooses between registers and LDS DMA |
//! | `deferred.rs` | Delays each copy's `StoreLds` or `Wait`, so that neighbouring copies overlap |

mod contract;
mod deferred;
mod route;

pub use route::dma_kind;

use super::Context;
use super::matrix::as_view;
use crate::ir::*;
use crate::opt::rewrite::{Outcome, Pass, Rewriter, rewrite};
use cranelift_entity::EntitySet;
use deferred::DeferredCopy;

pub fn expand_copies(graph: Graph, context: Context) -> Outcome<Graph> {
    let (mut last, mut indexed) = (EntitySet::new(), EntitySet::new());
    graph.walk(graph.body(), &mut |_, data| {
        indexed.extend(
            data.operation
                .tile()
                .and_then(TileOp::lds)
                .filter(|_| graph.constant(data.operands[0]).is_none()),
        );
    });
    last.extend(graph.regions.values().filter_map(|region| region.nodes.last().copied()));
    let mut expander = CopyExpander { context, last, indexed, deferred: Vec::new(), has_one_stage: false };
    Ok(rewrite(graph, &mut expander)?.0)
}

struct CopyExpander {
    context: Context,
    /// The last node of each region.
    last: EntitySet<Node>,
    /// The rings that some access indexes by a value that is not a constant. Waiting for one slot of such a
    /// ring waits for all of them.
    indexed: EntitySet<Lds>,
    /// In program order.
    deferred: Vec<DeferredCopy>,
    /// Whether the current loop, or the one about to start, is pipelined with one stage. It then has no spare
    /// LDS buffer, so what it fetches ahead must go to registers.
    has_one_stage: bool,
}

impl Pass for CopyExpander {
    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        let (mut operation, mut operands) = (data.operation.tile().cloned(), r.flatten(&data.operands));
        let b = &mut r.builder;
        // Make every matrix access one to a view.
        if let Some(operation) = operation.as_mut().filter(|operation| !operation.matrices().is_empty()) {
            let given: Values = operands.drain(operation.matrix_operands().1..).collect();
            let mut given = &given[..];
            operation
                .matrices_mut()
                .iter_mut()
                .for_each(|access| operands.extend(as_view(b, access, &mut given)));
        }
        let operation = operation.as_ref();
        match operation {
            Some(TileOp::Copy(copy)) => self.copy(b, copy.clone(), &operands)?,
            Some(TileOp::Contract(contraction)) => {
                self.finish_all(b);
                let result = self.contract(b, contraction, &operands, &r.old.values[data.results[0]].ty)?;
                r.bind(data.results[0], &[result]);
            }
            _ => {
                self.finish_before(b, data, &operands);
                match operation.filter(|_| data.regions.is_empty()) {
                    Some(operation) => {
                        drop(r.rebuild(data, Operation::Tile(operation.clone().into()), &operands))
                    }
                    None => r.copy(self, node)?,
                }
            }
        }
        match &data.operation {
            Operation::Pipeline(stages) => self.has_one_stage = stages.value.known() == 1,
            operation => {
                self.has_one_stage &= !operation.is_loop()
                    && operation.tile().is_none_or(|tile| !matches!(tile, TileOp::Contract(_)))
            }
        }
        if self.last.contains(node) {
            self.finish_all(&mut r.builder);
        }
        Ok(())
    }
}
