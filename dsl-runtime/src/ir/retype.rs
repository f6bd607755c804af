//! Changes the element type that a memory holds, and inserts a cast at each access, so that the rest of the kernel
//! keeps its types.
//!
//! Takes a checked graph, and gives a checked graph.

use super::*;

/// The memories that an operation moves values to or from. That is both ends of a copy, and the A and B operands of
/// a contraction.
fn touched(operation: &Operation) -> InlineVec<Memory> {
    match operation {
        Operation::Tile(tile) if !matches!(**tile, TileOp::Wait(_)) => {
            let matrices = tile.matrices().iter().map(|access| access.matrix.memory());
            matrices.chain(tile.lds().map(Memory::Lds)).collect()
        }
        _ => operation
            .access()
            .map(|access| access.memory)
            .into_iter()
            .chain(operation.landing().map(Memory::Lds))
            .collect(),
    }
}

fn set_scalar(ty: &mut Type, to: Scalar) {
    match ty {
        Type::Array(array) => set_scalar(&mut array.0, to),
        Type::Tile(tile) => tile.element = to.into(),
        _ => *ty = to.into(),
    }
}

impl Graph {
    /// Changes to `to` the element type of the memory that a node accesses or, if the node is a tile exchange, the
    /// type that it moves.
    pub fn retype(&mut self, node: Node, to: Scalar) -> Result<(), String> {
        let mut memories = self.copied_with(touched(&self.nodes[node].operation).into_vec());
        // A slice may also be accessed as a matrix.
        if let [Memory::Slice(slice)] = memories[..] {
            memories.push(Memory::Matrix(slice));
        }
        let mut movers = Vec::new();
        self.walk(self.body(), &mut |inner, data| {
            if inner == node || touched(&data.operation).iter().any(|memory| memories.contains(memory)) {
                movers.push(inner);
            }
        });
        let mut accesses =
            movers.iter().filter_map(|&mover| self.nodes[mover].operation.tile()).flat_map(TileOp::matrices);
        if accesses.any(|access| access.atomic.is_some() || !matches!(access.matrix, Base::Whole(_))) {
            return Err(
                "a matrix that is reached through a view, or by atomics, cannot change its type".into()
            );
        }
        if movers
            .iter()
            .any(|&mover| self.nodes[mover].operation.access().is_some_and(|it| it.path.is_some()))
        {
            return Err("memory that holds structs cannot change its type".into());
        }
        movers.retain(|&mover| !matches!(self.nodes[mover].operation.tile(), Some(TileOp::Copy(_))));
        if to == Scalar::Bool {
            return Err("numbers do not convert to `bool`".into());
        }
        movers.iter().try_for_each(|&mover| self.can_convert(mover, to))?;
        for memory in memories {
            match memory {
                Memory::Lds(lds) => set_scalar(&mut self.declarations.lds[lds].ty, to),
                Memory::Slice(argument) | Memory::Matrix(argument) => {
                    match &mut self.declarations.arguments[argument].kind {
                        ArgumentKind::Matrix { element, .. } | ArgumentKind::Tensor { element, .. } => {
                            *element = to
                        }
                        ArgumentKind::Slice { element: ty, .. } | ArgumentKind::Value(ty) => {
                            set_scalar(ty, to)
                        }
                    }
                }
                Memory::Pointer | Memory::Frozen => {
                    unreachable!("an access through a pointer does not convert")
                }
            }
        }
        for region in self.regions.keys() {
            for node in std::mem::take(&mut self.regions[region].nodes) {
                let (before, after) =
                    if movers.contains(&node) { self.convert(node, to) } else { (None, None) };
                self.regions[region].nodes.extend(before.into_iter().chain([node]).chain(after));
            }
        }
        Ok(())
    }

    /// The given memories, and all that are connected to them by copies. A copy cannot convert, so they must change
    /// type together.
    fn copied_with(&self, mut memories: Vec<Memory>) -> Vec<Memory> {
        let mut next = 0;
        while let Some(&memory) = memories.get(next) {
            self.walk(self.body(), &mut |_, data| {
                let mut ends = touched(&data.operation);
                if matches!(data.operation.tile(), Some(TileOp::Copy(_))) && ends.contains(&memory) {
                    ends.retain(|end| !memories.contains(end));
                    memories.extend(ends);
                }
            });
            next += 1;
        }
        memories
    }

    fn can_convert(&self, node: Node, to: Scalar) -> Result<(), &'static str> {
        let data = &self.nodes[node];
        let moved = data.results.first().or(data.operands.last()).map(|&value| &self.values[value].ty);
        match (&data.operation, moved) {
            (Operation::Tile(tile), _) if matches!(**tile, TileOp::Contract(_)) => {
                Err("a matrix that `contract` reads cannot change its type")
            }
            (_, Some(Type::Tile(tile))) if tile.element == Scalar::Bool.into() => {
                Err("a mask cannot change its type")
            }
            (_, Some(Type::Tile(_))) => Ok(()),
            (Operation::Tile(tile), _)
                if tile.is_single_access() && (tile.only_reads() || to.bits() >= 8) =>
            {
                Ok(())
            }
            _ if to.bits() < 8 => Err("numbers of 4 and 6 bits are only in matrices and LDS tiles"),
            (Operation::Load(access) | Operation::Store(access), Some(Type::Scalar(ty)))
                if access.memory != Memory::Pointer && *ty != Scalar::Bool =>
            {
                Ok(())
            }
            _ => Err(
                "only a slice or LDS array that is loaded and stored one number at a time can change its type",
            ),
        }
    }

    /// Changes the type that a node moves. Returns the casts that go before and after it.
    fn convert(&mut self, node: Node, to: Scalar) -> (Option<Node>, Option<Node>) {
        let NodeData { operation, origin, results, .. } = self.nodes[node].clone();
        let cast =
            |graph: &mut Graph, value| graph.add_node(Operation::Assign(Operator::Cast), &[value], origin);
        let retyped = |graph: &Graph, value: Value| {
            let mut ty = graph.values[value].ty.clone();
            set_scalar(&mut ty, to);
            ty
        };
        let takes_value = results.is_empty() || operation.tile() == Some(&TileOp::Exchange);
        let before = takes_value.then(|| self.nodes[node].operands.pop()).flatten().map(|stored| {
            let before = cast(self, stored);
            let converted = self.add_result(before, retyped(self, stored));
            self.nodes[node].operands.push(converted);
            before
        });
        let after = self.nodes[node].results.pop().map(|result| {
            let loaded = self.add_result(node, retyped(self, result));
            let after = cast(self, loaded);
            self.values[result].definition = Definition::Result(after);
            self.nodes[after].results.push(result);
            after
        });
        (before, after)
    }
}
