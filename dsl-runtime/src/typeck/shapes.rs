//! Checks the numeric values of tiles' sides: that they are in range, and that a piece lies inside the tile that
//! it is part of.
//!
//! Takes a graph whose types have been inferred, and gives diagnostics. A side that depends on a parameter passes,
//! and is checked again when the graph has been specialised.

use crate::ir::*;

pub fn check_shapes(graph: &Graph) -> Vec<Diagnostic> {
    let mut shapes = Shapes { graph, errors: Vec::new(), refused: Vec::new() };
    for lds in graph.declarations.lds.values() {
        if let Some((tile, slots)) = ring(&lds.ty) {
            shapes.sides(&tile.shape, lds.location);
            if slots.number() == Some(0) {
                shapes.errors.push(Diagnostic::new(lds.location, "a ring has at least one tile"));
            }
        }
    }
    graph.walk(graph.body(), &mut |_, data| shapes.node(data));
    shapes.errors
}

/// The tile type of an LDS tile or ring, and its number of slots.
fn ring(ty: &Type) -> Option<(&TileType, &Static)> {
    let Type::Array(array) = ty else { return None };
    Some((array.0.as_tile()?, &array.1))
}

struct Shapes<'a> {
    graph: &'a Graph,
    errors: Vec<Diagnostic>,
    /// The out-of-range sides that have been reported, so that each is reported only once.
    refused: Vec<u32>,
}

impl<'a> Shapes<'a> {
    fn shape(&self, value: Value) -> Option<&'a [Static; 2]> {
        self.graph.values[value].ty.as_tile().map(|tile| &tile.shape)
    }

    fn sides(&mut self, shape: &[Static; 2], location: Location) {
        for side in shape.iter().filter_map(Static::number) {
            if !(1..=MAX_TILE_SIDE).contains(&side) && !self.refused.contains(&side) {
                self.refused.push(side);
                let message =
                    format!("a tile has 1 to {MAX_TILE_SIDE} rows and columns, but this has {side}");
                self.errors.push(Diagnostic::new(location, message));
            }
        }
    }

    /// Reports the first side, of those known in both shapes, that breaks a rule.
    fn relate(
        &mut self,
        shapes: [&[Static; 2]; 2],
        location: Location,
        complaint: impl Fn(u32, u32, Dim) -> Option<String>,
    ) {
        let broken = Dim::BOTH.into_iter().find_map(|dim| {
            let [a, b] = shapes.map(|shape| shape[dim as usize].number().filter(|&side| side > 0));
            complaint(a?, b?, dim)
        });
        self.errors.extend(broken.map(|message| Diagnostic::new(location, message)));
    }

    fn fits(&mut self, piece: &[Static; 2], whole: &[Static; 2], location: Location) {
        self.sides(piece, location);
        self.relate([piece, whole], location, |piece, whole, dim| {
            (piece > whole)
                .then(|| format!("a piece of {piece} {} does not fit in a tile of {whole}", dim.plural()))
        });
    }

    /// Checks a piece of a tile in registers, whose position is in the node's second and third operands.
    fn piece(&mut self, data: &NodeData, piece: Value, counting: Counting) {
        let Some((piece, whole)) = self.shape(piece).zip(self.shape(data.operands[0])) else { return };
        self.fits(piece, whole, data.origin.location);
        let graph = self.graph;
        self.relate([piece, whole], data.origin.location, |piece, whole, dim| {
            let position = graph.constant(data.operands[1 + dim as usize]).filter(|_| piece <= whole)?;
            counting.start(position, piece, whole, dim).err()
        });
    }

    /// The tile's size, if both of its sides are numbers that are in range.
    fn size(&self, tile: Value) -> Option<[u32; 2]> {
        let [rows, columns] = self
            .shape(tile)?
            .each_ref()
            .map(|side| side.number().filter(|side| (1..=MAX_TILE_SIDE).contains(side)));
        Some([rows?, columns?])
    }

    fn rearrangement(&mut self, data: &NodeData, how: Rearrangement) {
        let tiles = [data.operands[0], data.operands[how.operands() - 1], data.results[0]];
        if let [Some(first), Some(last), Some(result)] = tiles.map(|tile| self.size(tile))
            && let Err(message) = how.check([first, last], result)
        {
            self.errors.push(Diagnostic::new(data.origin.location, message));
        }
    }

    /// Checks the position of an element of a tile in registers, as far as it is written as numbers.
    fn element(&mut self, data: &NodeData) {
        let Some(size) = self.size(data.operands[0]) else { return };
        let complaint = |dim: Dim| {
            let side = size[dim as usize];
            let position =
                self.graph.constant(data.operands[1 + dim as usize]).filter(|&it| it >= side.into())?;
            Some(format!("the index is {position}, but the tile has {side} {}", dim.plural()))
        };
        let message = Dim::BOTH.into_iter().find_map(complaint);
        self.errors.extend(message.map(|message| Diagnostic::new(data.origin.location, message)));
    }

    fn node(&mut self, data: &NodeData) {
        let location = data.origin.location;
        let result = data.results.first().and_then(|&result| self.shape(result));
        result.into_iter().for_each(|shape| self.sides(shape, location));
        let operand = data.operands.first().and_then(|&operand| self.shape(operand));
        match (&data.operation, data.operation.tile()) {
            (Operation::Surface(Surface::Fits), _) => {
                if let Some((piece, whole)) = operand.zip(self.shape(data.operands[1])) {
                    self.fits(piece, whole, location);
                }
            }
            (Operation::Surface(Surface::Broadcast), _) | (_, Some(TileOp::Broadcast)) => {
                let Some((from, to)) = operand.zip(result) else { return };
                self.relate([from, to], location, |from, to, dim| {
                    let advice = if to.is_multiple_of(from) {
                        ", but `repeat_each` and `repeat` take more"
                    } else {
                        ""
                    };
                    (from != 1 && from != to).then(|| {
                        format!("{from} {} cannot be broadcast to {to}; only 1 can{advice}", dim.plural())
                    })
                });
            }
            (_, Some(&TileOp::Rearrange(how))) => self.rearrangement(data, how),
            (_, Some(&TileOp::Element)) => self.element(data),
            (_, Some(&(TileOp::Subtile(counting) | TileOp::WaveSubtile(counting)))) => {
                self.piece(data, data.results[0], counting)
            }
            (_, Some(&TileOp::WithSubtile(counting))) => self.piece(data, data.operands[3], counting),
            (_, Some(operation)) if let Some(view) = operation.lds_view() => {
                let (tile, _) =
                    ring(&self.graph.declarations.lds[view.lds].ty).expect("a view is of an LDS tile");
                self.fits(&view.shape, &tile.shape, location);
            }
            _ => {}
        }
    }
}
