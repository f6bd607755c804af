//! Value numbering: takes a pure operation, and gives the value of an equal one that is in scope, or else of a new node.
//!
//! In a structured graph a value dominates exactly the rest of its region, nested regions included. So a hash table
//! does the whole job: an entry can be reused while its region is open. Entries are not removed when a region ends; a
//! stale one is overwritten when its operation is next built.

use super::{Builder, OpenRegion};
use crate::analysis::ranges::Range;
use crate::ir::*;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

/// The results of each pure operation, with the region in which it was last built.
#[derive(Default)]
pub(super) struct ValueNumbers {
    /// Operators on up to three scalars. They are most of a kernel, so they have a cheaper key.
    operators: FxHashMap<OperatorKey, (Value, DefiningRegion)>,
    operations: FxHashMap<OperationKey, (Values, DefiningRegion)>,
}

impl ValueNumbers {
    pub(super) fn reserve(&mut self, nodes: usize) {
        self.operators.reserve(nodes);
    }
}

/// The key of an operator on scalars. The last operand is repeated to make three, and since some operators take any
/// number of operands, the count is part of the key.
#[derive(PartialEq, Eq)]
struct OperatorKey {
    operands: (Value, Value, Value),
    count: u8,
    operator: Operator,
    ty: Scalar,
}

/// Hashes only the operands, which is quicker, and enough because few operations have the same ones.
impl Hash for OperatorKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (a, b, c) = self.operands;
        state.write_u64(u64::from(a.as_u32()) ^ u64::from(b.as_u32()) << 21 ^ u64::from(c.as_u32()) << 42);
    }
}

/// The key of any other operation whose results depend only on its operands.
#[derive(PartialEq, Eq, Hash)]
struct OperationKey {
    operation: Operation,
    operands: Values,
    ty: Scalar,
    results: usize,
}

/// A region, and its index in the stack of open regions. An entry is in scope while that index still holds that
/// region.
#[derive(Clone, Copy)]
struct DefiningRegion {
    region: Region,
    depth: usize,
}

impl DefiningRegion {
    fn innermost(scopes: &[OpenRegion]) -> DefiningRegion {
        let depth = scopes.len() - 1;
        DefiningRegion { region: scopes[depth].region, depth }
    }

    fn is_open(self, scopes: &[OpenRegion]) -> bool {
        self.depth < scopes.len() && scopes[self.depth].region == self.region
    }
}

impl Builder {
    /// The value of an equal operation in scope, or else of a new node.
    pub(super) fn shared_assign(&mut self, operator: Operator, ty: Scalar, operands: &[Value]) -> Value {
        let key = match *operands {
            [a] => (a, a, a),
            [a, b] => (a, b, b),
            [a, b, c] => (a, b, c),
            _ => return self.shared(Operation::Assign(operator), operands, ty, 1)[0],
        };
        let new = (self.graph.values.next_key(), DefiningRegion::innermost(&self.scopes));
        let key = OperatorKey { operands: key, count: operands.len() as u8, operator, ty };
        match self.numbers.operators.entry(key) {
            Entry::Occupied(old) if old.get().1.is_open(&self.scopes) => return old.get().0,
            Entry::Occupied(old) => *old.into_mut() = new,
            Entry::Vacant(place) => _ = place.insert(new),
        }
        let node = self.graph.add_node(Operation::Assign(operator), operands, self.origin);
        self.graph.regions[new.1.region].nodes.push(node);
        self.ranges[new.0] = Range::up_to(ty.mask());
        self.graph.add_result(node, Type::Scalar(ty))
    }

    pub(super) fn shared(
        &mut self,
        operation: Operation,
        operands: &[Value],
        ty: Scalar,
        results: usize,
    ) -> Values {
        let key = OperationKey { operation, operands: Values::from_slice(operands), ty, results };
        let types = std::iter::repeat_n(Type::Scalar(ty), results);
        self.memoised(key, |b, key| b.append(key.operation.clone(), operands, types))
    }

    /// Calls `build`, unless its values are in scope from an earlier call with this operator and operand. This is
    /// value numbering for a pure computation that contains branches.
    pub fn once(&mut self, operator: Operator, x: Value, build: impl FnOnce(&mut Self) -> Values) -> Values {
        let (operation, ty) = (Operation::Assign(operator), self.scalar(x));
        self.memoised(OperationKey { operation, operands: Values::one(x), ty, results: 0 }, |b, _| build(b))
    }

    fn memoised(
        &mut self,
        key: OperationKey,
        build: impl FnOnce(&mut Self, &OperationKey) -> Values,
    ) -> Values {
        if let Some((values, depth)) = self.numbers.operations.get(&key)
            && depth.is_open(&self.scopes)
        {
            return values.clone();
        }
        let values = build(self, &key);
        self.numbers.operations.insert(key, (values.clone(), DefiningRegion::innermost(&self.scopes)));
        values
    }
}
