//! Rejects uses of tiles that have no meaning or cannot be compiled.
//!
//! Takes a scalarised graph that has passed type checking, and gives the first error in it. Later steps
//! assume what is checked here:
//!
//! - The workgroup is a whole number of waves.
//! - All the work-items that share a tile reach each operation on it together, and give it the same scalars.
//! - A lane's share of a tile could fit in registers.
//! - A subtile of a tile in registers is selected by constants that are in range.
//! - In memory, every row of a tile of 4- or 6-bit elements starts and ends on a byte.
//! - The waves and the register file that the user asks to hold a tile exist.

use super::matrix::byte_group;
use super::{Context, lds_tile, subtile_origin};
use crate::analysis::ranges::Ranges;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::opt::rewrite::Outcome;
use crate::target::{Target, list};

/// The most elements of a tile that a lane may hold, if they have 4 bits: they then fill 1024 registers.
const MAX_SHARE: u32 = 8192;

pub fn check(graph: &Graph, ranges: &Ranges, context: Context) -> Outcome {
    let validator = TileValidator {
        graph,
        ranges,
        context,
        lanes: Uniformity::of(graph),
        waves: Uniformity::across_waves(graph),
    };
    let mut first = Ok(());
    graph.walk(graph.body(), &mut |node, data| {
        if first.is_ok() {
            first =
                validator.node(node, data).map_err(|message| Diagnostic::new(data.origin.location, message));
        }
    });
    first
}

struct TileValidator<'a> {
    graph: &'a Graph,
    ranges: &'a Ranges,
    context: Context,
    /// Which values are the same in all lanes of a wave.
    lanes: Uniformity,
    /// Which values are the same in all waves of the workgroup.
    waves: Uniformity,
}

impl TileValidator<'_> {
    fn node(&self, node: Node, data: &NodeData) -> Result<(), String> {
        let graph = self.graph;
        let tiles = || {
            data.results.iter().chain(&data.operands).filter_map(|&value| graph.values[value].ty.as_tile())
        };
        let spread = match data.operation.tile() {
            Some(operation) if operation.is_single_access() => {
                return operation.lds().map_or(Ok(()), |lds| {
                    let (whole, _) = lds_tile(&graph.declarations, lds);
                    self.check_whole_bytes(whole.element.scalar(), whole.size()[1], None)
                });
            }
            Some(TileOp::Copy(copy)) => Some(copy.to.spread),
            Some(TileOp::Wait(_)) => Some(Spread::Wave),
            _ if tiles().any(|tile| tile.spread == Spread::Group) => Some(Spread::Group),
            _ => tiles().next().map(|tile| tile.spread),
        };
        let Some(spread) = spread else { return Ok(()) };
        let (size, wave_size) =
            (graph.declarations.workgroup_size().iter().product::<u32>(), self.context.target.wave_size());
        if !size.is_multiple_of(wave_size) {
            return Err(format!(
                "tiles need a workgroup of whole waves, and {size} is not a multiple of {wave_size}"
            ));
        }
        // The scalars that the lanes of a wave must agree on, and those that the waves must.
        let [in_wave, in_group]: [&[Value]; 2] = match data.operation.tile() {
            Some(TileOp::Element) => [&[], &[]],
            Some(TileOp::WaveSubtile(_)) => [&data.operands, &[]],
            _ => [&data.operands; 2],
        };
        self.check_uniform(
            node,
            in_wave,
            &self.lanes,
            "lanes of a wave",
            "use `uniform(..)`, or a tile in its place",
        )?;
        if spread == Spread::Group && self.context.team(spread).waves > 1 {
            self.check_uniform(node, in_group, &self.waves, "waves", "a wave's own tile is a `WaveTile`")?;
        }
        tiles().try_for_each(|tile| self.check_size(tile))?;
        data.operation.tile().map_or(Ok(()), |operation| self.operation(operation, data))
    }

    /// Checks that control flow and scalar operands are uniform at a node. For the message, `who` names the
    /// lanes or waves that must agree.
    fn check_uniform(
        &self,
        node: Node,
        operands: &[Value],
        uniformity: &Uniformity,
        who: &str,
        advice: &str,
    ) -> Result<(), String> {
        let declarations = &self.graph.declarations;
        if let Some(cause) = uniformity.parting(node) {
            let line = declarations.source.cite(cause);
            return Err(format!(
                "only some {who} may reach this operation on a tile, because they part ways on {line}"
            ));
        }
        let data = &self.graph.nodes[node];
        let apply = data.operation.apply();
        if !data.regions.is_empty() && apply.is_none() {
            return match uniformity.splits(node) {
                true => Err(format!("the {who} may take different paths here, but a tile comes out of it")),
                false => Ok(()),
            };
        }
        let differs = |&&value: &&Value| {
            self.graph.values[value].ty.as_tile().is_none() && !uniformity.is_uniform(value)
        };
        // A mapped function runs in one lane if it must, but an operator or a comparison runs in any.
        let given = match apply {
            Some(Apply::Map { .. }) => return Ok(()),
            Some(_) => &self.graph.captures(data.regions[0]),
            None => operands,
        };
        given.iter().find(differs).map_or(Ok(()), |&value| {
            let what = self.graph.values[value]
                .name
                .map_or("a number given to it".into(), |name| format!("`{}`", declarations.texts[name]));
            Err(format!("this operation is on a whole tile, but {what} may differ between {who}; {advice}"))
        })
    }

    /// Checks that a lane's share is small enough, when the tile is divided as far as it can be.
    fn check_size(&self, tile: &TileType) -> Result<(), String> {
        let ([rows, columns], team) = (tile.size(), self.context.team(tile.spread));
        let share = (rows * columns).div_ceil(team.lanes * team.waves);
        if share > MAX_SHARE / tile.element.scalar().bits().div_ceil(4) {
            return Err(format!(
                "`{}` is too large for registers: each lane would hold {share} elements",
                Type::Tile(tile.clone().into())
            ));
        }
        Ok(())
    }

    /// Checks the rules that are particular to one operation.
    fn operation(&self, operation: &TileOp, data: &NodeData) -> Result<(), String> {
        let shape = |value: Value| self.graph.values[value].ty.as_tile().expect("it is a tile").size();
        let (element, columns, origin) = match operation {
            TileOp::Subtile(_) | TileOp::WithSubtile(_) => return subtile_origin(self.graph, data).map(drop),
            TileOp::Hold(holding) => return self.check_holding(holding, data.operands[0]),
            TileOp::Contract(Contraction { ab, summed, depth, .. }) => {
                return (0..2).try_for_each(|i| {
                    let element = self.graph.declarations.matrix_element(ab[i].matrix);
                    match summed[i] {
                        Dim::Row => {
                            self.check_whole_bytes(element, shape(data.results[0])[i], Some(data.operands[i]))
                        }
                        Dim::Column => self.check_whole_bytes(element, depth.value.known(), None),
                    }
                });
            }
            TileOp::Load(_) => {
                (self.graph.scalar(data.results[0]), shape(data.results[0])[1], Some(data.operands[1]))
            }
            TileOp::Store(_) => {
                (self.graph.scalar(data.operands[2]), shape(data.operands[2])[1], Some(data.operands[1]))
            }
            TileOp::LoadLds(view) | TileOp::StoreLds(view) | TileOp::Copy(TileCopy { to: view, .. }) => {
                let (whole, _) = lds_tile(&self.graph.declarations, view.lds);
                let column = (view.counting == Counting::Elements).then_some(data.operands[2]);
                self.check_whole_bytes(whole.element.scalar(), whole.size()[1], column)?;
                (whole.element.scalar(), view.size()[1], data.operands.get(4).copied())
            }
            _ => return Ok(()),
        };
        self.check_whole_bytes(element, columns, origin)
    }

    fn check_holding(&self, holding: &Holding, tile: Value) -> Result<(), String> {
        let (ty, target) = (self.graph.values[tile].ty.as_tile().expect("it is a tile"), self.context.target);
        match holding {
            Holding::OverWaves(parts) => {
                let (parts, waves) = (parts.each_ref().map(|it| it.value.known()), self.context.waves);
                if ty.spread == Spread::Wave {
                    return Err("a `WaveTile` belongs to one wave, so waves cannot divide it".into());
                }
                if !waves.is_multiple_of(parts[0].saturating_mul(parts[1])) {
                    let [rows, columns] = parts;
                    return Err(format!(
                        "the workgroup has {waves} waves on {target}, which cannot share {rows} x {columns} parts equally"
                    ));
                }
                let short =
                    Dim::BOTH.into_iter().zip(ty.size()).find(|&(dim, side)| side < parts[dim as usize]);
                short.map_or(Ok(()), |(dim, side)| {
                    Err(format!(
                        "{side} {} cannot be divided into {} parts",
                        dim.plural(),
                        parts[dim as usize]
                    ))
                })
            }
            Holding::In(_) if ty.element.scalar() == Scalar::Bool => {
                Err("a mask is held in scalar registers; cast it to a number first".into())
            }
            Holding::In(VectorFile::Agprs) if target.caps().agprs == 0 => Err(format!(
                "{target} has no AGPRs; these targets have them: {}",
                list(Target::ALL.iter().copied().filter(|it| it.caps().agprs > 0))
            )),
            Holding::In(_) => Ok(()),
        }
    }

    /// Checks that a row of `columns` elements, starting at the column `origin`, starts and ends on a byte.
    fn check_whole_bytes(&self, element: Scalar, columns: u32, origin: Option<Value>) -> Result<(), String> {
        let group = byte_group(element);
        if !columns.is_multiple_of(group) {
            Err(format!(
                "a row of {columns} `{element}` does not fill whole bytes; make it a multiple of {group}"
            ))
        } else if origin.is_some_and(|column| self.ranges[column].zeros < group.ilog2()) {
            Err(format!(
                "a tile of `{element}` must start on a byte, and its column is not known to be a multiple of {group}"
            ))
        } else {
            Ok(())
        }
    }
}
