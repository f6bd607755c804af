//! What selection must know about a value's uses before it reaches them, gathered in one walk over the graph.
//!
//! Besides use counts, this finds each value's *tuple slot*. A wide load or an MMA writes consecutive
//! registers. If a loop carries those values, their variables should be consecutive in the same way, so that
//! the copies between them can be coalesced as a whole. So slots are propagated from such instructions to the
//! parameters and results that take their values.

use crate::ir::{
    Argument, ExitKind, Graph, Memory, Node, NodeData, Operation, Operator, Region, RegionData, Value,
};
use cranelift_entity::{EntitySet, SecondaryMap};

/// A value's position among the consecutive registers that one instruction writes or reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TupleSlot {
    /// The tuple's first value, which identifies it.
    pub first: Value,
    /// The index of the value's first word in the tuple.
    pub word: u8,
    /// The tuple's length.
    pub words: u8,
}

/// How the graph uses its values and memory.
#[derive(Default)]
pub struct Usage {
    /// How many times each value is an operand of a node or an exit.
    pub uses: SecondaryMap<Value, u32>,
    /// The region that defines each result of a node.
    pub homes: SecondaryMap<Value, Option<Region>>,
    /// The nodes that some `break` passes through on its way to a node further out.
    pub crossed: EntitySet<Node>,
    /// The slot of each value that is made in a tuple. A parameter or result has the slot of a value that it
    /// takes.
    pub slots: SecondaryMap<Value, Option<TupleSlot>>,
    /// The slices that are accessed, and so need a buffer descriptor.
    pub slices: EntitySet<Argument>,
    /// Whether the kernel writes global memory.
    pub writes_global: bool,
    /// Whether it reads global memory that is not known to be read-only.
    pub reads_mutable_global: bool,
}

impl Usage {
    pub fn of(graph: &Graph) -> Usage {
        let mut usage = Usage::default();
        usage.uses.resize(graph.values.len());
        usage.homes.resize(graph.values.len());
        usage.slots.resize(graph.values.len());
        usage.node(graph, graph.root, &mut Vec::new());
        usage
    }

    /// Visits a node and all that is inside it. `enclosing` holds the nodes around it, outermost first.
    fn node(&mut self, graph: &Graph, node: Node, enclosing: &mut Vec<Node>) {
        let data = &graph.nodes[node];
        data.operands.iter().for_each(|&value| self.uses[value] += 1);
        if let Some(access) =
            data.operation.access().filter(|access| !matches!(access.memory, Memory::Lds(_)))
        {
            if let Memory::Slice(slice) = access.memory {
                self.slices.insert(slice);
            }
            let is_load = match &data.operation {
                Operation::Instruction(instruction) => !instruction.row.info().writes_memory(),
                operation => matches!(operation, Operation::Load(_)),
            };
            self.writes_global |= !is_load;
            self.reads_mutable_global |= is_load && !graph.declarations.is_read_only(access.memory);
        }
        enclosing.push(node);
        for &region in &data.regions {
            let RegionData { nodes, exit, .. } = &graph.regions[region];
            for &inner in nodes {
                let NodeData { operation, operands, results, .. } = &graph.nodes[inner];
                results.iter().for_each(|&result| self.homes[result] = Some(region));
                match *operation {
                    Operation::Assign(operator) => {
                        operands.iter().for_each(|&value| self.uses[value] += 1);
                        if operator == Operator::Bitcast {
                            self.slots[results[0]] = self.slots[operands[0]];
                        }
                    }
                    _ => self.node(graph, inner, enclosing),
                }
            }
            exit.values.iter().for_each(|&value| self.uses[value] += 1);
            if let ExitKind::Break(target) = exit.kind {
                self.crossed.extend(enclosing.iter().rev().copied().take_while(|&outer| outer != target));
            }
        }
        enclosing.pop();
        self.assign_slots(graph, node);
    }

    /// If one loop or conditional yields an MMA's A or B operand in narrower pieces, gives the pieces slots
    /// in one tuple, so that the operand is assembled there. A copy made at the MMA would instead be live
    /// beside the pieces, for as long as another MMA needs those.
    fn slot_ab_operand(&mut self, graph: &Graph, operand: &[Value]) {
        let (definition, words) = (graph.values[operand[0]].definition, operand.len() as u8);
        let is_piece = |&value: &Value| {
            graph.values[value].definition == definition
                && self.slots[value].is_none_or(|slot| slot.words < words)
        };
        if graph.producer(operand[0]).is_some_and(|data| !data.regions.is_empty())
            && operand.iter().all(is_piece)
        {
            (0..).zip(operand).for_each(|(word, &value)| {
                self.slots[value] = Some(TupleSlot { first: operand[0], word, words })
            });
        }
    }

    /// Gives slots to a node's results and parameters, and to an MMA's A and B operands.
    fn assign_slots(&mut self, graph: &Graph, node: Node) {
        let data = &graph.nodes[node];
        if let Operation::Mma(mma) = &data.operation {
            let (a, rest) = data.operands.split_at(mma.words[0].into());
            self.slot_ab_operand(graph, a);
            self.slot_ab_operand(graph, &rest[..mma.words[1].into()]);
        }
        match data.operation {
            Operation::Load(_) | Operation::Mma(_) if data.results.len() > 1 => {
                let width = graph.scalar(data.results[0]).bytes().div_ceil(4) as u8;
                let words = width * data.results.len() as u8;
                for (index, &result) in (0..).zip(&data.results) {
                    self.slots[result] =
                        Some(TupleSlot { first: data.results[0], word: width * index, words });
                }
            }
            Operation::Instruction(ref instruction) => {
                for (_, tuple) in instruction.results(&data.results).filter(|(_, tuple)| tuple.len() > 1) {
                    for (word, &result) in (0..).zip(tuple) {
                        self.slots[result] =
                            Some(TupleSlot { first: tuple[0], word, words: tuple.len() as u8 });
                    }
                }
            }
            _ => {
                let regions = data.regions.iter().map(|&region| &graph.regions[region]);
                for region in regions.filter(|region| region.exit.kind == ExitKind::Yield) {
                    let yielded = &region.exit.values[usize::from(data.operation.is_loop())..];
                    let takers =
                        data.results.iter().zip(yielded).chain(region.parameters.iter().zip(yielded));
                    takers.for_each(|(&taker, &value)| {
                        self.slots[taker] = self.slots[taker].or(self.slots[value])
                    });
                }
            }
        }
    }
}
