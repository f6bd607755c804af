//! Flattens records: replaces each value that is one, or an array of them, by its [leaves](Type::leaves), so that no
//! later pass meets one. This is where references, closures and enums vanish.
//!
//! ```text
//! p = (a, b); p.1            =>   b
//! v: [(f32, u32); 4]; v[i]   =>   v0[i], v1[i]        with v0: [f32; 4] and v1: [u32; 4]
//! ```
//!
//! Works in place on a graph whose reachable values all have types.

use crate::ir::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// `decided` are the type constraints that are known to hold. They are removed, and the others are repeated for
/// each leaf.
pub fn flatten(graph: &mut Graph, decided: &EntitySet<Node>) {
    let body = graph.body();
    Flattener { graph, decided, parts: FxHashMap::default(), nodes: Vec::new() }.region(body);
    for value in graph.values.values_mut().filter(|value| value.ty.has_records()) {
        (value.ty, value.definition) = (Scalar::U32.into(), Definition::Constant(0));
    }
}

fn count_leaves(ty: &Type) -> usize {
    match ty {
        Type::Record(record) => record.fields.iter().map(|(_, field)| count_leaves(field)).sum(),
        Type::Array(array) => count_leaves(&array.0),
        _ => 1,
    }
}

struct Flattener<'a> {
    graph: &'a mut Graph,
    decided: &'a EntitySet<Node>,
    /// The leaves that stand for each record, and for each field that is read from one.
    parts: FxHashMap<Value, Values>,
    /// The new nodes of the region that is being flattened.
    nodes: Vec<Node>,
}

impl Flattener<'_> {
    fn is_replaced(&self, value: Value) -> bool {
        self.graph.values[value].ty.has_records() || self.parts.contains_key(&value)
    }

    /// Replaces each record in the list by its leaves. A record not seen before is a region parameter, a node's
    /// result or the dummy operand of a constraint, and its leaves get the same definition.
    fn expand(&mut self, values: &[Value]) -> Values {
        let mut expanded = Values::new();
        for &value in values {
            if self.graph.values[value].ty.has_records() && !self.parts.contains_key(&value) {
                let data = self.graph.values[value].clone();
                let leaves =
                    data.ty.leaves().into_iter().map(|ty| self.graph.values.push(ValueData { ty, ..data }));
                self.parts.insert(value, leaves.collect());
            }
            expanded.extend_from_slice(self.parts.get(&value).map_or(&[value], |parts| parts));
        }
        expanded
    }

    /// The range of a record's leaves that belongs to that field.
    fn range(&self, record: Value, field: u32) -> Range<usize> {
        let Type::Record(record) = &self.graph.values[record].ty else {
            unreachable!("only records have fields")
        };
        let fields = record.fields[..=field as usize].iter();
        fields.fold(0..0, |before, (_, ty)| before.end..before.end + count_leaves(ty))
    }

    fn region(&mut self, region: Region) {
        let RegionData { parameters, nodes, mut exit } = std::mem::take(&mut self.graph.regions[region]);
        let (parameters, outer) = (self.expand(&parameters), std::mem::take(&mut self.nodes));
        nodes.into_iter().for_each(|node| self.node(node));
        exit.values = self.expand(&exit.values);
        self.graph.regions[region] =
            RegionData { parameters, nodes: std::mem::replace(&mut self.nodes, outer), exit };
    }

    /// Adds one of the nodes that stand for `old`.
    fn add(&mut self, old: Node, operation: Operation, operands: &[Value]) -> Node {
        let node = self.graph.add_node(operation, operands, self.graph.nodes[old].origin);
        let (end, constants) = (self.graph.nodes.next_key(), &mut self.graph.declarations.constants);
        if constants.contains(old) {
            match constants.nodes.last_mut() {
                Some(last) if last.end == node => last.end = end,
                _ => constants.nodes.push(node..end),
            }
        }
        self.nodes.push(node);
        node
    }

    fn compute(&mut self, old: Node, operation: Operation, operands: &[Value], ty: Type) -> Value {
        let node = self.add(old, operation, operands);
        self.graph.add_result(node, ty)
    }

    fn zero(&mut self, old: Node, leaf: Type) -> Value {
        let (operation, element) = match &leaf {
            Type::Array(array) => (Operation::Assign(Operator::Repeat), array.0.clone()),
            Type::Tile(tile) => (Operation::Surface(Surface::Splat), tile.element.clone()),
            _ => {
                return self.graph.add_value(
                    leaf,
                    Definition::Constant(0),
                    self.graph.nodes[old].origin.location,
                );
            }
        };
        let element = self.zero(old, element);
        self.compute(old, operation, &[element], leaf)
    }

    /// The operands of a copy of the node for each leaf. Those in `shared` are no records, and go to every copy.
    fn by_leaf(&mut self, operands: &[Value], shared: Range<usize>, leaves: usize) -> Vec<Values> {
        let operands: Vec<_> = operands.iter().map(|&operand| self.expand(&[operand])).collect();
        let own = |leaf: usize| {
            let each = operands.iter().enumerate();
            each.map(|(index, parts)| parts[if shared.contains(&index) { 0 } else { leaf }]).collect()
        };
        (0..leaves).map(own).collect()
    }

    fn node(&mut self, node: Node) {
        use Operator::*;
        let data = &self.graph.nodes[node];
        if self.decided.contains(node) {
            return;
        }
        let is_untouched = data.regions.is_empty()
            && data.operation != Operation::Surface(Surface::Zero)
            && !data.operands.iter().chain(&data.results).any(|&value| self.is_replaced(value));
        if is_untouched {
            return self.nodes.push(node);
        }
        let NodeData { operation, operands: written, results, regions, .. } = data.clone();
        let type_of = |values: &Values| values.first().map(|&value| self.graph.values[value].ty.clone());
        let (first, result) = (type_of(&written).filter(Type::has_records), type_of(&results));
        let mut operands = self.expand(&written);
        let parts = match (&operation, first, result) {
            (Operation::Surface(Surface::Record), ..) => operands,
            (&Operation::Surface(Surface::Field(field)), ..) => {
                operands[self.range(written[0], field)].into()
            }
            (&Operation::Surface(Surface::WithField(field)), ..) => {
                let range = self.range(written[0], field);
                let (whole, new) = operands.split_at(operands.len() - range.len());
                [&whole[..range.start], new, &whole[range.end..]].concat().into()
            }
            (Operation::Surface(Surface::Zero), _, Some(ty)) => {
                ty.leaves().into_iter().map(|leaf| self.zero(node, leaf)).collect()
            }
            (&Operation::Assign(operator @ (Array | Repeat | Extract | Insert | Select)), _, Some(ty))
                if ty.has_records() =>
            {
                let shared = match operator {
                    Extract => 1..2,
                    Insert => 1..written.len() - 1,
                    Select => 0..1,
                    _ => 0..0,
                };
                let leaves = ty.leaves();
                let copies = self.by_leaf(&written, shared, leaves.len()).into_iter().zip(leaves);
                copies.map(|(own, leaf)| self.compute(node, operation.clone(), &own, leaf)).collect()
            }
            // The record may have no leaves.
            (Operation::Assign(Length), Some(Type::Array(array)), Some(ty)) => {
                let bytes = self.zero(node, Type::array(Scalar::U8.into(), array.1));
                Values::one(self.compute(node, operation, &[bytes], ty))
            }
            (Operation::Surface(Surface::SameType) | Operation::Deallocate(None), Some(ty), _) => {
                for own in self.by_leaf(&written, 0..0, count_leaves(&ty)) {
                    self.add(node, operation.clone(), &own);
                }
                return;
            }
            _ => {
                std::mem::swap(&mut self.graph.nodes[node].operands, &mut operands);
                self.graph.nodes[node].results = self.expand(&results);
                regions.into_iter().for_each(|region| self.region(region));
                return self.nodes.push(node);
            }
        };
        let name = self.graph.values[results[0]].name;
        for &part in &parts {
            let part = &mut self.graph.values[part];
            if let Definition::Result(_) | Definition::Parameter(_) = part.definition {
                part.name = part.name.or(name);
            }
        }
        self.parts.insert(results[0], parts);
    }
}
