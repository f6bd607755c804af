//! The user's own functions on tiles: the operations that apply one, and what a function's body holds.
//!
//! Such a node has one region, the *function*. Its parameters are elements, so it is scalar code that one lane runs,
//! and it holds no tile. It may use any value that is in scope; those are its *captures*. The only break out of it is
//! the `return` that follows a trap.

use super::{Dim, ExitKind, Graph, Node, NodeData, Operation, Region, TileOp, Value, Values};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// How a function is applied. The tile operands have one shape and spread. All but `Map` take nothing else, and work on
/// *items*: the elements that the tiles have at one position. They give one tile for each operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Apply {
    /// Operands: that many tiles, at least one, and then carried values. The function takes an element of each tile and
    /// the carried values, and yields an element of each result and the next carried values. Each lane carries its own
    /// through its elements, in no particular order. The results are the new tiles, and the last carried values.
    Map { tiles: u16, copies: Copies },
    /// The function takes an earlier item and then a later one, and yields their combination. It is associative. The
    /// results have a side of 1 along the dimension.
    Reduce(Dim),
    /// With a function as for `Reduce`: each item combined with all that are before it along the dimension.
    Scan(Dim),
    /// The function takes two items, and yields whether the first belongs before the second. Items that are equal in
    /// that order come in any. A pass may shorten the results, which then hold only the first items.
    Sort(Dim),
}

/// Who runs a mapped function for an element that several lanes hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Copies {
    /// The first of them, which hands its results to the others. That is right for any function.
    #[default]
    First,
    /// All of them. A pass has found that they get the same results, and that nothing shows how often it runs.
    Each,
}

impl Apply {
    /// How many of a node's operands are carried values. They are the last of its operands and results, and of its
    /// function's parameters and yields.
    pub fn carried(self, data: &NodeData) -> usize {
        match self {
            Apply::Map { tiles, .. } => data.operands.len() - usize::from(tiles),
            _ => 0,
        }
    }

    /// The dimension along which it combines items.
    pub fn along(self) -> Option<Dim> {
        match self {
            Apply::Map { .. } => None,
            Apply::Reduce(dim) | Apply::Scan(dim) | Apply::Sort(dim) => Some(dim),
        }
    }

    /// The method that it stands for, for messages.
    pub fn name(self) -> &'static str {
        match self {
            Apply::Map { .. } => "map",
            Apply::Reduce(dim) => ["col_reduce", "row_reduce"][dim as usize],
            Apply::Scan(dim) => ["col_scan", "row_scan"][dim as usize],
            Apply::Sort(dim) => ["col_sort_by", "row_sort_by"][dim as usize],
        }
    }
}

impl Operation {
    /// Whether all the holders of a tile must reach it together, as they need not for a single element in memory.
    pub fn is_on_whole_tile(&self) -> bool {
        self.tile().is_some_and(|operation| !operation.is_single_access())
    }

    pub fn apply(&self) -> Option<Apply> {
        match self.tile() {
            Some(&TileOp::Apply(apply)) => Some(apply),
            _ => None,
        }
    }
}

impl Graph {
    /// The values that a region uses and does not define, in the order of their first use.
    pub fn captures(&self, region: Region) -> Vec<Value> {
        let (mut regions, mut known, mut used) = (vec![region], EntitySet::new(), Vec::new());
        self.walk(region, &mut |_, data| {
            regions.extend(&data.regions);
            known.extend(data.results.iter().copied());
            used.extend(&data.operands);
        });
        for region in regions.into_iter().map(|region| &self.regions[region]) {
            known.extend(region.parameters.iter().copied());
            used.extend(&region.exit.values);
        }
        used.retain(|&value| known.insert(value));
        used
    }

    /// Gives a node a copy of a function, with the same captures.
    pub fn copy_function(&mut self, function: Region, owner: Node) {
        self.copy_region(function, owner, &mut FxHashMap::default(), &mut FxHashMap::default());
    }

    /// `values` and `nodes` have the copies that have been made so far.
    fn copy_region(
        &mut self,
        old: Region,
        owner: Node,
        values: &mut FxHashMap<Value, Value>,
        nodes: &mut FxHashMap<Node, Node>,
    ) {
        let copies = |list: &[Value], values: &FxHashMap<Value, Value>| -> Values {
            list.iter().map(|it| *values.get(it).unwrap_or(it)).collect()
        };
        let (mut old, new) = (self.regions[old].clone(), self.add_region(owner));
        for parameter in old.parameters {
            let like = self.values[parameter].clone();
            values.insert(parameter, self.add_parameter(new, like.ty, like.location));
        }
        for node in old.nodes {
            let data = self.nodes[node].clone();
            let copy = self.add_node(data.operation, &copies(&data.operands, values), data.origin);
            self.regions[new].nodes.push(copy);
            nodes.insert(node, copy);
            data.regions.iter().for_each(|&inner| self.copy_region(inner, copy, values, nodes));
            for result in data.results {
                values.insert(result, self.add_result(copy, self.values[result].ty.clone()));
            }
        }
        old.exit.values = copies(&old.exit.values, values);
        if let ExitKind::Break(target) = &mut old.exit.kind {
            *target = *nodes.get(target).unwrap_or(target);
        }
        self.regions[new].exit = old.exit;
    }

    /// Whether every operation under a region passes a test.
    pub fn all_operations(&self, region: Region, test: impl Fn(&Operation) -> bool) -> bool {
        let mut all = true;
        self.walk(region, &mut |_, data| all = all && test(&data.operation));
        all
    }
}
