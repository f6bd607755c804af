//! A plain evaluator of tile programs, for one workgroup. It knows nothing of lanes or layouts.
//!
//! Waves run in lock step, and each has every tile whole, row after row. A copy is complete at once.

mod functions;

use super::matrix::{Cell, Matrix, unsigned_zero};
use super::{Given, Program};
use crate::evaluate::scalar::{self, Answer};
use crate::evaluate::{float_bits, float_value};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::rc::Rc;
use wavesmith_runtime::ir::*;

/// A tile's elements, or one scalar.
type Cells = Rc<[Cell]>;
/// Why a program has no one meaning.
pub type Outcome<T> = Result<T, &'static str>;

pub fn evaluate(program: &Program, waves: u32) -> Outcome<PrimaryMap<Argument, Given>> {
    let graph = &program.graph;
    let undefined = |lds: &LdsData| {
        let (tile, slots) = lds.ty.as_array().expect("LDS tiles are arrays");
        vec![None; (slots * size_of(tile).iter().product::<u32>()) as usize]
    };
    let lds = graph.declarations.lds.values().map(undefined).collect();
    let (arguments, values) = (program.arguments.clone(), vec![SecondaryMap::new(); waves as usize]);
    let mut machine = Machine { graph, arguments, lds, values, departed: SecondaryMap::new() };
    machine.node(graph.root, (0..waves as usize).collect())?;
    Ok(machine.arguments)
}

struct Machine<'a> {
    graph: &'a Graph,
    arguments: PrimaryMap<Argument, Given>,
    /// `None` until it is written.
    lds: PrimaryMap<Lds, Vec<Option<Cell>>>,
    /// By wave.
    values: Vec<SecondaryMap<Value, Option<Cells>>>,
    /// The waves that have broken out of a node, and wait at its end.
    departed: SecondaryMap<Node, Vec<usize>>,
}

fn size_of(ty: &Type) -> [u32; 2] {
    ty.as_tile().map_or([1, 1], TileType::size)
}

fn base(access: &MatrixAccess) -> Argument {
    access.matrix.argument().expect("none is made from a pointer")
}

fn points([rows, columns]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}

/// An element's row or column.
fn wrapped(origin: u64, offset: u32) -> u64 {
    (origin as u32).wrapping_add(offset).into()
}

/// A tile. A side of 1 stands for any row or column.
struct Grid {
    is_tile: bool,
    element: Scalar,
    size: [u32; 2],
    cells: Cells,
}

impl Grid {
    fn at(&self, [row, column]: [u32; 2]) -> Cell {
        self.cells[(row.min(self.size[0] - 1) * self.size[1] + column.min(self.size[1] - 1)) as usize]
    }

    /// An element of the piece that is so many steps down and across. It is zero unless all of the piece is inside.
    fn in_piece(&self, position: [u64; 2], steps: [u32; 2], size: [u32; 2], point: [u32; 2]) -> Cell {
        let start = [0, 1].map(|i| position[i] as u32 * steps[i]);
        let is_inside = (0..2).all(|i| start[i] + size[i] <= self.size[i]);
        if is_inside { self.at([0, 1].map(|i| start[i] + point[i])) } else { Some(0) }
    }

    /// Its elements as numbers, NaN for those in doubt.
    fn numbers(&self) -> Vec<f64> {
        self.cells.iter().map(|&cell| number(self.element, cell)).collect()
    }
}

fn number(element: Scalar, cell: Cell) -> f64 {
    cell.map_or(f64::NAN, |bits| {
        if element.is_integer() || element.is_nibble() {
            element.integer(bits) as f64
        } else {
            float_value(element, bits)
        }
    })
}

fn apply(operator: Operator, from: Scalar, to: Scalar, operands: [Cell; 3]) -> Cell {
    let Answer::Exact(bits) = scalar::apply(operator, from, to, [operands[0]?, operands[1]?, operands[2]?])
    else {
        return None;
    };
    (!(to.is_float() && float_value(to, bits).is_nan())).then(|| unsigned_zero(to, bits))
}

/// A sum of products or elements, if it is the same in every order. Floats of 16 bits are added as `f32`s.
fn sum(ty: Scalar, terms: impl Iterator<Item = f64>) -> Cell {
    const QUANTUM: f64 = 1.0 / 64.0;
    let (mut total, mut magnitude, mut is_whole) = (0.0, 0.0, true);
    for term in terms {
        (total, magnitude, is_whole) =
            (total + term, magnitude + term.abs(), is_whole && (term / QUANTUM).fract() == 0.0);
    }
    match ty {
        _ if !is_whole => None,
        Scalar::I32 => Some(total as i64 as u64 & ty.mask()),
        _ => (magnitude / QUANTUM < 2f64.powi(if ty == Scalar::F64 { 53 } else { 24 }))
            .then(|| float_bits(ty, total)),
    }
}

impl Machine<'_> {
    fn matrix(&self, argument: Argument) -> &Matrix {
        let Given::Matrix(matrix) = &self.arguments[argument] else { panic!("{argument} is no matrix") };
        matrix
    }

    fn get(&self, value: Value, wave: usize) -> Cells {
        let number = match self.graph.values[value].definition {
            Definition::Constant(bits) => bits,
            Definition::Input(Input::WaveId) => wave as u64,
            // An address is counted from its own matrix.
            Definition::Input(Input::GroupId(_) | Input::Address(_)) => 0,
            Definition::Input(Input::Stride(matrix)) => self.matrix(matrix).stride.into(),
            Definition::Input(Input::Extent(matrix, dim)) => self.matrix(matrix).size[dim as usize].into(),
            Definition::Input(Input::Argument(argument))
                if let Given::Number(number) = self.arguments[argument] =>
            {
                number.into()
            }
            _ => return self.values[wave][value].clone().expect("a value is made before it is used"),
        };
        Rc::new([Some(number)])
    }

    fn grid(&self, value: Value, wave: usize) -> Grid {
        let ty = &self.graph.values[value].ty;
        Grid {
            is_tile: ty.as_tile().is_some(),
            element: ty.scalar(),
            size: size_of(ty),
            cells: self.get(value, wave),
        }
    }

    /// A scalar that steers the program.
    fn certain(&self, value: Value, wave: usize) -> u64 {
        self.get(value, wave)[0].expect("only integers steer")
    }

    /// Copies the last values of one list to those of another.
    fn copy(&mut self, from: &[Value], to: &[Value], waves: &[usize]) {
        for &wave in waves {
            let cells: Vec<_> = from.iter().rev().map(|&value| self.get(value, wave)).collect();
            to.iter().rev().zip(cells).for_each(|(&to, cells)| self.values[wave][to] = Some(cells));
        }
    }

    /// Gives the waves that yield, having set the node's results for them.
    fn region(&mut self, node: Node, index: usize, mut waves: Vec<usize>) -> Outcome<Vec<usize>> {
        let graph = self.graph;
        let RegionData { nodes, exit, .. } = &graph.regions[graph.nodes[node].regions[index]];
        for &inner in nodes {
            waves = self.node(inner, waves)?;
        }
        let target = if let ExitKind::Break(target) = exit.kind { target } else { node };
        self.copy(&exit.values, &graph.nodes[target].results, &waves);
        if exit.kind != ExitKind::Yield {
            self.departed[target].append(&mut waves);
        }
        Ok(waves)
    }

    /// Gives the waves that go on after the node.
    fn node(&mut self, node: Node, mut waves: Vec<usize>) -> Outcome<Vec<usize>> {
        let data = &self.graph.nodes[node];
        match &data.operation {
            _ if waves.is_empty() => {}
            Operation::Conditional(_) => {
                let (yes, no) = waves.iter().partition(|&&wave| self.certain(data.operands[0], wave) == 1);
                waves = [self.region(node, 0, yes)?, self.region(node, 1, no)?].concat();
            }
            Operation::ForLoop { inclusive, .. } => {
                let [start, end, step] = [0, 1, 2].map(|index| self.certain(data.operands[index], waves[0]));
                let parameters = &self.graph.regions[data.regions[0]].parameters;
                self.copy(&data.operands[3..], &data.results, &waves);
                for counter in (start..end + u64::from(*inclusive)).step_by(step as usize) {
                    waves
                        .iter()
                        .for_each(|&wave| self.values[wave][parameters[0]] = Some(Rc::new([Some(counter)])));
                    self.copy(&data.results, &parameters[1..], &waves);
                    waves = self.region(node, 0, waves)?;
                }
            }
            operation if let Some(apply) = operation.apply() => {
                let is_shared = self.graph.values[data.operands[0]]
                    .ty
                    .as_tile()
                    .is_some_and(|it| it.spread == Spread::Group);
                for &wave in &waves {
                    if wave == waves[0] || !is_shared {
                        self.apply(data, apply, wave)?;
                    } else {
                        data.results
                            .iter()
                            .for_each(|&it| self.values[wave][it] = self.values[waves[0]][it].clone());
                    }
                }
            }
            _ if !data.regions.is_empty() => waves = self.region(node, 0, waves)?,
            Operation::Assign(_) | Operation::Tile(_) => {
                let is_shared = |value: &Value| {
                    self.graph.values[*value].ty.as_tile().map(|tile| tile.spread == Spread::Group)
                };
                let is_shared = data.results.iter().chain(&data.operands).find_map(is_shared) == Some(true);
                let mut last = None;
                for &wave in &waves {
                    let cells = match last.filter(|_| is_shared) {
                        Some(cells) => cells,
                        None => self.operation(data, wave)?,
                    };
                    data.results
                        .iter()
                        .for_each(|&result| self.values[wave][result] = Some(Rc::clone(&cells)));
                    last = Some(cells);
                }
            }
            _ => {}
        }
        waves.append(&mut self.departed[node]);
        waves.sort_unstable();
        Ok(waves)
    }

    /// Which of the matrix's cells each element of a load's, a store's or a copy's tile is.
    fn cells_of(&self, operation: &TileOp, grids: &[Grid], size: [u32; 2]) -> Vec<Option<usize>> {
        let (matrix, (origin, view)) =
            (self.matrix(base(&operation.matrices()[0])), operation.matrix_operands());
        let number = |operand: usize, row: u32| grids[operand].at([row, 0]).expect("only integers steer");
        let cell = |[down, across]: [u32; 2]| {
            let row = wrapped(number(origin, down), if grids[origin].is_tile { 0 } else { down });
            let column = wrapped(number(origin + 1, 0), across);
            if grids.len() == view {
                return matrix.index(row, column);
            }
            let [address, rows, columns, stride] = [0, 1, 2, 3].map(|i| number(view + i, 0));
            (row < rows && column < columns).then(|| {
                let (place, pitch) = (
                    address * 8 / u64::from(matrix.element.bits()) + row * stride + column,
                    u64::from(matrix.stride),
                );
                matrix.index(place / pitch, place % pitch).expect("a view is part of its matrix")
            })
        };
        points(size).map(cell).collect()
    }

    fn load(&self, operation: &TileOp, grids: &[Grid], size: [u32; 2]) -> Cells {
        let cells = &self.matrix(base(&operation.matrices()[0])).cells;
        self.cells_of(operation, grids, size)
            .into_iter()
            .map(|place| place.map_or(Some(0), |place| cells[place]))
            .collect()
    }

    /// Where each element of a view is in its array; nowhere, if an index is out of range.
    fn places(&self, view: &LdsView, [slot, down, across]: [u64; 3]) -> Vec<usize> {
        let (tile, slots) =
            self.graph.declarations.lds[view.lds].ty.as_array().expect("LDS tiles are arrays");
        let ([rows, columns], [height, width]) = (size_of(tile).map(u64::from), view.size().map(u64::from));
        let steps = view.counting.steps(view.size()).map(u64::from);
        let (top, left) = (down * steps[0], across * steps[1]);
        let is_inside = slot < slots.into() && top + height <= rows && left + width <= columns;
        let place = |[row, column]: [u32; 2]| {
            ((slot * rows + top + u64::from(row)) * columns + left + u64::from(column)) as usize
        };
        points(view.size()).filter(|_| is_inside).map(place).collect()
    }

    /// The result's cells, or none.
    fn operation(&mut self, data: &NodeData, wave: usize) -> Outcome<Cells> {
        let grids: Vec<Grid> = data.operands.iter().map(|&operand| self.grid(operand, wave)).collect();
        let index = |operand: usize| grids[operand].cells[0].expect("only integers steer");
        let Some(&result) = data.results.first() else {
            match data.operation.tile() {
                Some(operation @ TileOp::Store(access)) => {
                    let (tile, places) = (&grids[2], self.cells_of(operation, &grids, grids[2].size));
                    let Given::Matrix(matrix) = &mut self.arguments[base(access)] else {
                        panic!("no matrix")
                    };
                    for (place, &new) in
                        places.into_iter().zip(&*tile.cells).filter_map(|(place, new)| Some((place?, new)))
                    {
                        let combine = |operator| {
                            apply(operator, tile.element, tile.element, [matrix.cells[place], new, Some(0)])
                        };
                        matrix.cells[place] = match access.atomic {
                            None => new,
                            Some(AtomicOp::Max) => combine(Operator::Max),
                            Some(_) => combine(Operator::Add),
                        };
                    }
                }
                Some(TileOp::StoreLds(view)) => self.fill(view, [0, 1, 2].map(index), &grids[3].cells),
                Some(operation @ TileOp::Copy(TileCopy { to, .. })) => {
                    self.fill(to, [0, 1, 2].map(index), &self.load(operation, &grids, to.size()));
                }
                _ => {}
            }
            return Ok(Rc::new([]));
        };
        let (element, size) = (self.graph.scalar(result), size_of(&self.graph.values[result].ty));
        let each = |cell: &dyn Fn([u32; 2]) -> Cell| points(size).map(cell).collect::<Cells>();
        let Some(operation) = data.operation.tile() else {
            let Operation::Assign(operator) = data.operation else {
                panic!("{:?} has no result", data.operation)
            };
            return Ok(each(&|point| match operator {
                Operator::Select => grids[2 - grids[0].at(point)? as usize].at(point),
                _ => apply(
                    operator,
                    grids[0].element,
                    element,
                    [0, 1, 2].map(|i| grids.get(i).map_or(Some(0), |grid| grid.at(point))),
                ),
            }));
        };
        Ok(match operation {
            TileOp::Load(_) => self.load(operation, &grids, size),
            TileOp::LoadLds(view) => match self.places(view, [0, 1, 2].map(index)) {
                places if places.is_empty() => each(&|_| Some(0)),
                places => {
                    let cells = places.into_iter().map(|place| self.lds[view.lds][place]);
                    cells.collect::<Option<_>>().ok_or("LDS is read before it is written")?
                }
            },
            TileOp::Multiply(_) => multiply(&grids),
            TileOp::Contract(contraction) => self.contract(contraction, &grids, element, size),
            TileOp::Repack => each(&|point| repack(&grids[0], element, point)),
            TileOp::Exchange | TileOp::Hold(_) | TileOp::Broadcast | TileOp::Item => {
                each(&|point| grids[0].at(point))
            }
            TileOp::Transpose => each(&|[row, column]| grids[0].at([column, row])),
            TileOp::Index(dim) => each(&|point| Some(point[*dim as usize].into())),
            TileOp::Reduce(reduction, dim) => {
                each(&|point| reduce(&grids[0], *reduction, *dim as usize, point))
            }
            TileOp::Subtile(counting) => each(&|point| {
                grids[0].at([0, 1].map(|i| index(1 + i) as u32 * counting.steps(size)[i] + point[i]))
            }),
            TileOp::Rearrange(how) => each(&|point| rearranged(*how, &grids, size, point)),
            TileOp::WaveSubtile(counting) => {
                each(&|point| grids[0].in_piece([1, 2].map(index), counting.steps(size), size, point))
            }
            TileOp::Element => each(&|point| grids[0].in_piece([1, 2].map(index), size, size, point)),
            TileOp::WithSubtile(counting) => each(&|point| {
                let piece = &grids[3];
                let own = [0, 1]
                    .map(|i| point[i].wrapping_sub(index(1 + i) as u32 * counting.steps(piece.size)[i]));
                if own[0] < piece.size[0] && own[1] < piece.size[1] {
                    piece.at(own)
                } else {
                    grids[0].at(point)
                }
            }),
            other => panic!("{other:?} has no result"),
        })
    }

    fn fill(&mut self, view: &LdsView, indexes: [u64; 3], cells: &[Cell]) {
        for (place, &cell) in self.places(view, indexes).into_iter().zip(cells) {
            self.lds[view.lds][place] = Some(cell);
        }
    }

    /// Both factors are views that start where their matrices do.
    fn contract(&self, contraction: &Contraction, grids: &[Grid], element: Scalar, size: [u32; 2]) -> Cells {
        let Contraction { ab, summed, .. } = contraction;
        let given = |operand: usize| grids[operand].cells[0].expect("only integers steer");
        let [depth, other] = [0, 1].map(|i| given(3 + i * VIEW_OPERANDS + summed[i] as usize) as u32);
        assert_eq!(depth, other, "the generator cuts both to one length");
        let term = |i: usize, outer: u32, k: u32| {
            let (matrix, mut at) = (self.matrix(base(&ab[i])), [wrapped(given(i), outer); 2]);
            at[summed[i] as usize] = k.into();
            matrix.index(at[0], at[1]).map_or(0.0, |index| number(matrix.element, matrix.cells[index]))
        };
        let [a, b] =
            [0, 1].map(|i| points([size[i], depth]).map(|[outer, k]| term(i, outer, k)).collect::<Vec<_>>());
        let line = |all: &[f64], outer: u32| all[(outer * depth) as usize..][..depth as usize].to_vec();
        points(size)
            .map(|[row, column]| sum(element, line(&a, row).iter().zip(line(&b, column)).map(|(a, b)| a * b)))
            .collect()
    }
}

/// One element of a rearrangement's result, which has that size.
fn rearranged(how: Rearrangement, grids: &[Grid], size: [u32; 2], point: [u32; 2]) -> Cell {
    let (first, mut moved) = (&grids[0], point);
    match how {
        Rearrangement::Reshape => first.cells[(point[0] * size[1] + point[1]) as usize],
        Rearrangement::RepeatEach => first.at([0, 1].map(|i| point[i] * first.size[i] / size[i])),
        Rearrangement::Repeat => first.at([0, 1].map(|i| point[i] % first.size[i])),
        Rearrangement::Join(dim, parts) => {
            let (place, length) = (point[dim as usize], first.size[dim as usize]);
            let part;
            (part, moved[dim as usize]) = match parts {
                Parts::Adjacent => place.checked_sub(length).map_or((0, place), |rest| (1, rest)),
                Parts::Alternating => (place as usize % 2, place / 2),
            };
            grids[part].at(moved)
        }
        Rearrangement::Split(dim, parts, half) => {
            moved[dim as usize] += match parts {
                Parts::Adjacent => half as u32 * size[dim as usize],
                Parts::Alternating => half as u32 + point[dim as usize],
            };
            first.at(moved)
        }
    }
}

/// One element of a tile of integers whose rows are cut into elements of another width.
fn repack(tile: &Grid, element: Scalar, [row, column]: [u32; 2]) -> Cell {
    let bit = |i: u32| {
        let place = column * element.bits() + i;
        Some((tile.at([row, place / tile.element.bits()])? >> (place % tile.element.bits()) & 1) << i)
    };
    (0..element.bits()).map(bit).sum()
}

fn reduce(tile: &Grid, reduction: Reduction, dim: usize, mut point: [u32; 2]) -> Cell {
    let terms = (0..tile.size[dim]).map(|along| {
        point[dim] = along;
        tile.at(point)
    });
    if reduction == Reduction::Sum && tile.element.is_float() {
        return sum(tile.element, terms.map(|cell| number(tile.element, cell)));
    }
    let operator = [Operator::Add, Operator::Min, Operator::Max][reduction as usize];
    terms.reduce(|a, b| apply(operator, tile.element, tile.element, [a, b, Some(0)]))?
}

fn multiply(operands: &[Grid]) -> Cells {
    let [a, b, c] = [0, 1, 2].map(|i| &operands[i]);
    let [mut left, mut right] = [a, b].map(Grid::numbers);
    if let [_, _, _, a_scales, b_scales] = operands {
        let scale = |scales: &Grid, point| number(Scalar::E8M0, scales.at(point));
        points(a.size).zip(&mut left).for_each(|([row, k], x)| *x *= scale(a_scales, [row, k / SCALE_BLOCK]));
        points(b.size)
            .zip(&mut right)
            .for_each(|([k, column], x)| *x *= scale(b_scales, [k / SCALE_BLOCK, column]));
    }
    let (depth, columns) = (a.size[1] as usize, b.size[1] as usize);
    let element = |point @ [row, column]: [u32; 2]| {
        let products =
            (0..depth).map(|k| left[row as usize * depth + k] * right[k * columns + column as usize]);
        sum(c.element, products.chain([number(c.element, c.at(point))]))
    };
    points(c.size).map(element).collect()
}
