//! Lowers what is done with tiles in registers: their types, methods and products.

use super::matrices::Strided;
use crate::lower::place::Place;
use crate::lower::{Lowered, Lowerer};
use crate::spans::Extent;
use crate::syntax::{Generic, ungroup};
use syn::{Expr, GenericArgument, Ident};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Frame, Shape, Term};

#[derive(Clone, Copy)]
enum Method {
    Transpose,
    Exchange,
    Item,
    Reduce(Reduction, Dim),
    Select,
    Cast,
    Broadcast,
    Subtile(Counting),
    SetSubtile(Counting),
    WaveSubtile(Counting),
    /// A split gives both halves.
    Rearrange(Rearrangement),
    OverWaves,
    In(VectorFile),
    ShowLayout,
}

/// Each method of a tile that numbers lack, and how many arguments follow the receiver.
const METHODS: &[(&str, Method, usize)] = {
    use {Method::*, Reduction::*};
    &[
        ("t", Transpose, 0),
        ("exchange", Exchange, 0),
        ("item", Item, 0),
        ("row_sum", Reduce(Sum, Dim::Column), 0),
        ("row_min", Reduce(Min, Dim::Column), 0),
        ("row_max", Reduce(Max, Dim::Column), 0),
        ("col_sum", Reduce(Sum, Dim::Row), 0),
        ("col_min", Reduce(Min, Dim::Row), 0),
        ("col_max", Reduce(Max, Dim::Row), 0),
        ("select", Select, 2),
        ("cast", Cast, 0),
        ("broadcast", Broadcast, 0),
        ("subtile", Subtile(Counting::Pieces), 2),
        ("subtile_at", Subtile(Counting::Elements), 2),
        ("set_subtile", SetSubtile(Counting::Pieces), 3),
        ("set_subtile_at", SetSubtile(Counting::Elements), 3),
        ("wave_subtile", WaveSubtile(Counting::Pieces), 2),
        ("wave_subtile_at", WaveSubtile(Counting::Elements), 2),
        rearranging(Rearrangement::Reshape),
        rearranging(Rearrangement::RepeatEach),
        rearranging(Rearrangement::Repeat),
        rearranging(Rearrangement::Join(Dim::Row, Parts::Adjacent)),
        rearranging(Rearrangement::Split(Dim::Row, Parts::Adjacent, Half::First)),
        rearranging(Rearrangement::Join(Dim::Column, Parts::Adjacent)),
        rearranging(Rearrangement::Split(Dim::Column, Parts::Adjacent, Half::First)),
        rearranging(Rearrangement::Join(Dim::Row, Parts::Alternating)),
        rearranging(Rearrangement::Split(Dim::Row, Parts::Alternating, Half::First)),
        rearranging(Rearrangement::Join(Dim::Column, Parts::Alternating)),
        rearranging(Rearrangement::Split(Dim::Column, Parts::Alternating, Half::First)),
        ("over_waves", OverWaves, 0),
        ("in_vgprs", In(VectorFile::Vgprs), 0),
        ("in_agprs", In(VectorFile::Agprs), 0),
        ("show_layout", ShowLayout, 0),
    ]
};

const fn rearranging(how: Rearrangement) -> (&'static str, Method, usize) {
    (how.name(), Method::Rearrange(how), how.operands() - 1)
}

pub const CONSTRUCTORS: [&str; 4] = ["zeros", "splat", "row_index", "col_index"];

pub fn method_names<'a>() -> impl Iterator<Item = &'a str> {
    METHODS.iter().map(|row| row.0)
}

pub fn operation(operation: TileOp) -> Operation {
    Operation::Tile(Box::new(operation))
}

impl Lowerer<'_> {
    fn generic_setting(&mut self, argument: &GenericArgument) -> Result<Setting, Value> {
        Ok(Setting { value: self.generic_number(argument)?, location: self.locate(Extent::of(argument)) })
    }

    /// A scalar, or `_`.
    pub(in crate::lower) fn generic_element(&mut self, argument: &GenericArgument) -> Result<Term, Value> {
        let ty = if let GenericArgument::Type(ty) = argument { Some(self.ty(ty)) } else { None };
        match ty.map(|ty| (ty, self.shape(ty))) {
            Some((_, Shape::Unknown(TypeClass::Error))) => Err(self.mistake()),
            Some((ty, Shape::Scalar(_) | Shape::Unknown(_))) => Ok(ty),
            _ => Err(self.error(Extent::of(argument), "a tile's elements are numbers or `bool`s")),
        }
    }

    /// The element of a matrix or an LDS tile.
    pub(in crate::lower) fn stored_element(&mut self, ty: Term, extent: Extent) -> Result<Scalar, Value> {
        match self.settled(ty, extent)? {
            Type::Scalar(Scalar::Bool) => Err(self.error(extent, "a mask is stored as numbers; write `u8`")),
            Type::Scalar(scalar) => Ok(scalar),
            ty => Err(self.error(extent, format!("a matrix or an LDS tile cannot hold `{ty}`"))),
        }
    }

    /// A tile of any element, whose sides are `::<R, C>` or else are left to inference.
    pub(super) fn shaped_tile(&mut self, generic: Generic, spread: Spread) -> Result<Term, Value> {
        let sides = match generic.arguments {
            None => [(); 2].map(|()| self.terms().unknown()),
            Some(_) => self.generics(generic, ["ROWS", "COLS"])?.map(|side| self.generic_length(side)),
        };
        let element = self.terms().unknown();
        self.tile_of(element, sides, spread)
    }

    pub(super) fn tile_of(&mut self, element: Term, sides: [Term; 2], spread: Spread) -> Result<Term, Value> {
        if sides.into_iter().any(|side| self.is_error(side)) {
            return Err(self.mistake());
        }
        Ok(self.terms().add(Shape::Tile(element, Frame { sides, spread })))
    }

    pub(in crate::lower) fn tile_type(&mut self, generic: Generic, spread: Spread) -> Result<Term, Value> {
        if generic.arguments.is_none() {
            return self.shaped_tile(generic, spread);
        }
        let [element, rows, columns] = self.generics(generic, ["T", "ROWS", "COLS"])?;
        let (element, sides) =
            (self.generic_element(element), [rows, columns].map(|side| self.generic_length(side)));
        self.tile_of(element?, sides, spread)
    }

    /// `Tile::zeros()` and its kin.
    pub(super) fn tile_function(&mut self, ty: Term, name: &Ident, arguments: &[&Expr]) -> Lowered {
        let (word, location) = (name.to_string(), self.locate(name));
        self.check_arity(name, arguments.len(), usize::from(word == "splat"))?;
        let (operation, operand) = match word.as_str() {
            "zeros" => {
                let element = self.terms().unknown();
                (Operation::Surface(Surface::Splat), Some(self.constant(element, 0, location)))
            }
            "splat" => (Operation::Surface(Surface::Splat), Some(self.operand(arguments[0]))),
            "row_index" => (operation(TileOp::Index(Dim::Row)), None),
            _ => (operation(TileOp::Index(Dim::Column)), None),
        };
        Ok(Some(self.compute_as(operation, operand.as_slice(), ty, location).value))
    }

    pub(super) fn tile_method(&mut self, place: &Place, generic: Generic, arguments: &[&Expr]) -> Lowered {
        let &(_, method, count) =
            METHODS.iter().find(|row| generic.name == row.0).expect("the caller knows the method");
        self.check_arity(generic.name, arguments.len(), count)?;
        let location = self.locate(generic.name);
        let ty = match method {
            Method::OverWaves => self.terms().unknown(),
            // Inference gives the result the spread of the receiver.
            Method::Broadcast
            | Method::Subtile(_)
            | Method::WaveSubtile(_)
            | Method::Rearrange(Rearrangement::Reshape | Rearrangement::RepeatEach | Rearrangement::Repeat) => {
                self.shaped_tile(generic, Spread::Group)?
            }
            Method::Cast if generic.arguments.is_some() => {
                let [element] = self.generics(generic, ["T"])?;
                self.generic_element(element)?
            }
            _ => self.generics(generic, []).map(|[]| self.terms().unknown())?,
        };
        // A receiver that is changed is read last, so that nothing which its arguments do to it is lost.
        let early = (!matches!(method, Method::SetSubtile(_))).then(|| self.load(place));
        let mut operands = self.operands_of(arguments);
        if let Method::Subtile(_) | Method::SetSubtile(_) | Method::WaveSubtile(_) = method {
            operands[..2]
                .iter_mut()
                .for_each(|position| *position = self.narrowed(*position, Surface::Index));
        }
        operands.insert(0, early.unwrap_or_else(|| self.load(place)));
        let operation = match method {
            Method::Transpose => operation(TileOp::Transpose),
            Method::Exchange => operation(TileOp::Exchange),
            Method::Item => operation(TileOp::Item),
            Method::Reduce(reduction, along) => operation(TileOp::Reduce(reduction, along)),
            Method::Select => Operation::Surface(Surface::Select),
            Method::Cast => Operation::Surface(Surface::Cast),
            Method::Broadcast => Operation::Surface(Surface::Broadcast),
            Method::Subtile(counting) => operation(TileOp::Subtile(counting)),
            Method::SetSubtile(counting) => operation(TileOp::WithSubtile(counting)),
            Method::WaveSubtile(counting) => operation(TileOp::WaveSubtile(counting)),
            Method::Rearrange(Rearrangement::Split(dim, parts, _)) => {
                let splits = Half::BOTH.map(|half| TileOp::Rearrange(Rearrangement::Split(dim, parts, half)));
                let halves = splits.map(|split| self.compute(operation(split), &operands, location));
                return Ok(Some(self.tuple_of(&halves, location).value));
            }
            Method::Rearrange(how) => operation(TileOp::Rearrange(how)),
            Method::OverWaves => {
                let [rows, columns] =
                    self.generics(generic, ["DOWN", "ACROSS"])?.map(|parts| self.generic_setting(parts));
                operation(TileOp::Hold(Holding::OverWaves([rows?, columns?])))
            }
            Method::In(file) => operation(TileOp::Hold(Holding::In(file))),
            Method::ShowLayout => {
                self.emit(operation(TileOp::ShowLayout), &operands, location);
                return Ok(None);
            }
        };
        let result = self.compute_as(operation, &operands, ty, location);
        if early.is_none() {
            self.store(place, result);
        }
        Ok(early.map(|_| result.value))
    }

    /// `mma(a, b, acc)` or `mma_scaled(a, a_scale, b, b_scale, acc)`.
    pub(super) fn multiply(&mut self, generic: Generic, arguments: &[&Expr]) -> Lowered {
        self.generics(generic, [])?;
        let mut operands = self.operands_of(arguments);
        if let [a, a_scale, b, b_scale, sum] = operands[..] {
            operands = vec![a, b, sum, a_scale, b_scale];
        }
        let (multiply, location) = (TileOp::Multiply(self.choices.shape.clone()), self.locate(generic.name));
        Ok(Some(self.compute(operation(multiply), &operands, location).value))
    }

    fn pair<'a>(&mut self, expr: &'a Expr, expected: &str) -> Result<[&'a Expr; 2], Value> {
        match ungroup(expr) {
            Expr::Tuple(tuple) if tuple.elems.len() == 2 => Ok([&tuple.elems[0], &tuple.elems[1]]),
            _ => Err(self.error(expr, format!("expected {expected}"))),
        }
    }

    fn dimension(&mut self, expr: &Expr) -> Result<Dim, Value> {
        let number = self.plain_number(expr);
        let dim = number.and_then(|number| Dim::BOTH.get(number as usize).copied());
        dim.ok_or_else(|| self.error(expr, "a dimension is 0, for the rows, or 1, for the columns"))
    }

    /// `contract::<f32, M, N, K>(a, b, (1, 1), (row, col))`.
    pub(super) fn contract(&mut self, generic: Generic, arguments: &[&Expr]) -> Lowered {
        self.choices.contractions += 1;
        let [accumulator, rows, columns, step] =
            self.generics(generic, ["Accumulator", "ROWS", "COLS", "STEP"])?;
        let (element, sides) =
            (self.generic_element(accumulator)?, [rows, columns].map(|side| self.generic_length(side)));
        let ty = self.tile_of(element, sides, Spread::Group)?;
        let depth = self.generic_setting(step)?;
        let [a, b] = [0, 1].map(|factor| self.matrix(arguments[factor]));
        let summed =
            self.pair(arguments[2], "the dimension of each matrix that is summed over, as in `(1, 0)`")?;
        let [first, second] = summed.map(|dim| self.dimension(dim));
        let origin = self.pair(arguments[3], "the place of the result's first element: `(row, col)`")?;
        let matrices = [a?, b?];
        let contraction = Contraction {
            ab: matrices.each_ref().map(Strided::access),
            summed: [first?, second?],
            depth,
            stages: self.choices.stages.clone(),
            shape: self.choices.shape.clone(),
            route: self.choices.route,
        };
        let (operands, location) = (self.origins(&origin), self.locate(generic.name));
        Ok(self.access_matrices(TileOp::Contract(contraction), &matrices, operands, Some(ty), location))
    }
}
