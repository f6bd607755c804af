//! Lowers what is done with tiles in registers: their types, methods and products.

use super::matrices::Strided;
use super::{Lowered, Lowerer, MISTAKE, Operand, UNKNOWN, as_ident, ungroup};
use crate::builtins::Owner;
use crate::scope::{Binding, name_of};

use crate::spans::Extent;
use crate::suggest;
use quote::ToTokens;
use syn::{
    AngleBracketedGenericArguments, Expr, ExprMethodCall, GenericArgument, Ident, PathArguments, PathSegment,
};
use wavesmith_runtime::ir::*;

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
        ("over_waves", OverWaves, 0),
        ("in_vgprs", In(VectorFile::Vgprs), 0),
        ("in_agprs", In(VectorFile::Agprs), 0),
        ("show_layout", ShowLayout, 0),
    ]
};

pub const CONSTRUCTORS: [&str; 4] = ["zeros", "splat", "row_index", "col_index"];

const ANY_SHAPE: [Static; 2] = [Static::Unknown(None), Static::Unknown(None)];

pub fn method_names<'a>() -> impl Iterator<Item = &'a str> {
    METHODS.iter().map(|row| row.0)
}

/// `Tile` or `WaveTile`.
pub fn spread_named(name: &Ident) -> Option<Spread> {
    [("Tile", Spread::Group), ("WaveTile", Spread::Wave)]
        .into_iter()
        .find(|row| name == row.0)
        .map(|row| row.1)
}

/// A name, and the generic arguments after it.
#[derive(Clone, Copy)]
pub struct Generic<'a> {
    pub name: &'a Ident,
    pub arguments: Option<&'a AngleBracketedGenericArguments>,
}

impl<'a> From<&'a PathSegment> for Generic<'a> {
    fn from(segment: &'a PathSegment) -> Self {
        let arguments =
            if let PathArguments::AngleBracketed(list) = &segment.arguments { Some(list) } else { None };
        Generic { name: &segment.ident, arguments }
    }
}

impl<'a> From<&'a ExprMethodCall> for Generic<'a> {
    fn from(call: &'a ExprMethodCall) -> Self {
        Generic { name: &call.method, arguments: call.turbofish.as_ref() }
    }
}

pub fn operation(operation: TileOp) -> Operation {
    Operation::Tile(Box::new(operation))
}

impl Lowerer<'_> {
    /// Exactly one generic argument for each of those names.
    pub(super) fn generics<'a, const N: usize>(
        &mut self,
        generic: Generic<'a>,
        names: [&str; N],
    ) -> Result<[&'a GenericArgument; N], Value> {
        let given: Vec<_> = generic.arguments.iter().flat_map(|list| &list.args).collect();
        given.try_into().map_err(|_| match (generic.name, N) {
            (name, 0) => self.error(name, format!("`{name}` takes no generic arguments")),
            (name, _) => self.error(name, format!("write it as `{name}::<{}>`", names.join(", "))),
        })
    }

    /// A generic argument as the expression that it is, which Rust's grammar may have taken for a type.
    pub(super) fn generic_expression(&mut self, argument: &GenericArgument) -> Result<Expr, Value> {
        syn::parse2(argument.to_token_stream())
            .map_err(|_| self.error(Extent::of(argument), "expected a number"))
    }

    pub(super) fn generic_number(&mut self, argument: &GenericArgument) -> Result<Static, Value> {
        let expr = self.generic_expression(argument)?;
        self.fixed(&expr).ok_or_else(|| self.mistake())
    }

    fn generic_setting(&mut self, argument: &GenericArgument) -> Result<Setting, Value> {
        Ok(Setting {
            value: self.generic_number(argument)?,
            location: self.spans.locate(Extent::of(argument)),
        })
    }

    fn side(&mut self, argument: &GenericArgument) -> Result<Static, Value> {
        let expr = self.generic_expression(argument)?;
        self.side_expression(&expr)
    }

    pub(super) fn side_expression(&mut self, expr: &Expr) -> Result<Static, Value> {
        match (ungroup(expr), as_ident(expr).and_then(|name| self.scope.peek(&name_of(name)))) {
            (Expr::Infer(_), _) => Ok(Static::Unknown(None)),
            (_, Some(&Binding::Side(number))) => Ok(Static::Unknown(Some(number))),
            _ => self.fixed(expr).ok_or_else(|| self.mistake()),
        }
    }

    /// A scalar, or `_`.
    fn generic_element(&mut self, argument: &GenericArgument) -> Result<Type, Value> {
        match if let GenericArgument::Type(ty) = argument { Some(self.ty(ty)) } else { None } {
            Some(MISTAKE) => Err(self.mistake()),
            Some(ty @ (Type::Scalar(_) | Type::Unknown(_))) => Ok(ty),
            _ => Err(self.error(Extent::of(argument), "a tile's elements are numbers or `bool`s")),
        }
    }

    /// The element of a matrix or an LDS tile.
    pub(super) fn stored_element(&mut self, argument: &GenericArgument) -> Result<Scalar, Value> {
        match self.generic_element(argument)? {
            Type::Scalar(Scalar::Bool) => {
                Err(self.error(Extent::of(argument), "a mask is stored as numbers; write `u8`"))
            }
            Type::Scalar(scalar) => Ok(scalar),
            _ => Err(self.error(Extent::of(argument), "a type in memory must be written out")),
        }
    }

    /// `::<R, C>`, which may be left to inference.
    pub(super) fn shape(&mut self, generic: Generic) -> Result<[Static; 2], Value> {
        if generic.arguments.is_none() {
            return Ok(ANY_SHAPE);
        }
        let [rows, columns] = self.generics(generic, ["ROWS", "COLS"])?.map(|side| self.side(side));
        Ok([rows?, columns?])
    }

    pub(super) fn tile_type(&mut self, generic: Generic, spread: Spread) -> Result<Type, Value> {
        if generic.arguments.is_none() {
            return Ok(Type::tile(UNKNOWN, ANY_SHAPE, spread));
        }
        let [element, rows, columns] = self.generics(generic, ["T", "ROWS", "COLS"])?;
        let (element, rows, columns) = (self.generic_element(element), self.side(rows), self.side(columns));
        Ok(Type::tile(element?, [rows?, columns?], spread))
    }

    /// `Tile::zeros()` and its kin.
    pub(super) fn tile_function(&mut self, ty: Type, name: &Ident, arguments: &[&Expr]) -> Lowered {
        self.note_member(Owner::Tile, name);
        let word = name.to_string();
        if !CONSTRUCTORS.contains(&word.as_str()) {
            return Err(self.error(name, suggest::unknown("function of tiles", &word, &CONSTRUCTORS)));
        }
        self.check_arity(name, arguments.len(), usize::from(word == "splat"))?;
        let location = self.spans.locate(name);
        let (operation, operand) = match word.as_str() {
            "zeros" => {
                let value = self.graph.add_value(UNKNOWN, Definition::Constant(0), location);
                (Operation::Surface(Surface::Splat), Some(Operand { value, location }))
            }
            "splat" => (Operation::Surface(Surface::Splat), Some(self.operand(arguments[0]))),
            "row_index" => (operation(TileOp::Index(Dim::Row)), None),
            _ => (operation(TileOp::Index(Dim::Column)), None),
        };
        Ok(Some(self.compute(operation, operand.as_slice(), ty, location).value))
    }

    /// `None` if tiles have no method of that name, or share it with numbers.
    pub(super) fn tile_method(&mut self, call: &ExprMethodCall, arguments: &[&Expr]) -> Option<Lowered> {
        let (_, method, count) = METHODS.iter().find(|row| call.method == row.0)?;
        self.note_member(Owner::Tile, &call.method);
        Some(self.own_method(*method, *count, call, arguments))
    }

    fn own_method(
        &mut self,
        method: Method,
        count: usize,
        call: &ExprMethodCall,
        arguments: &[&Expr],
    ) -> Lowered {
        let place = self.place(&call.receiver);
        if self.is_mistaken(&place) {
            return Err(self.mistake());
        }
        self.check_arity(&call.method, arguments.len(), count)?;
        let (generic, location) = (Generic::from(call), self.spans.locate(&call.method));
        // `check` gives a result the spread of the receiver.
        let shaped = |shape| Type::tile(UNKNOWN, shape, Spread::Group);
        let ty = match method {
            Method::OverWaves => UNKNOWN,
            Method::Broadcast | Method::Subtile(_) => shaped(self.shape(generic)?),
            Method::Cast if generic.arguments.is_some() => {
                let [element] = self.generics(generic, ["T"])?;
                self.generic_element(element)?
            }
            _ => self.generics(generic, []).map(|[]| UNKNOWN)?,
        };
        // A receiver that is changed is read last, so that nothing which its arguments do to it is lost.
        let early = (!matches!(method, Method::SetSubtile(_))).then(|| self.load(&place));
        let mut operands = self.operands_of(arguments);
        operands.insert(0, early.unwrap_or_else(|| self.load(&place)));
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
        let result = self.compute(operation, &operands, ty, location);
        if early.is_none() {
            self.store(&place, result);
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
        let (multiply, location) =
            (TileOp::Multiply(self.choices.shape.clone()), self.spans.locate(generic.name));
        Ok(Some(self.compute(operation(multiply), &operands, UNKNOWN, location).value))
    }

    fn pair<'a>(&mut self, expr: &'a Expr, expected: &str) -> Result<[&'a Expr; 2], Value> {
        match ungroup(expr) {
            Expr::Tuple(tuple) if tuple.elems.len() == 2 => Ok([&tuple.elems[0], &tuple.elems[1]]),
            _ => Err(self.error(expr, format!("expected {expected}"))),
        }
    }

    fn dimension(&mut self, expr: &Expr) -> Result<Dim, Value> {
        let number = self.try_fixed(expr).ok().and_then(|number| number.number());
        let dim = number.and_then(|number| Dim::BOTH.get(number as usize).copied());
        dim.ok_or_else(|| self.error(expr, "a dimension is 0, for the rows, or 1, for the columns"))
    }

    /// `contract::<f32, M, N, K>(a, b, (1, 1), (row, col))`.
    pub(super) fn contract(&mut self, generic: Generic, arguments: &[&Expr]) -> Lowered {
        self.contractions += 1;
        let [accumulator, rows, columns, step] =
            self.generics(generic, ["Accumulator", "ROWS", "COLS", "STEP"])?;
        let ty = Type::tile(
            self.generic_element(accumulator)?,
            [self.side(rows)?, self.side(columns)?],
            Spread::Group,
        );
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
        let (operands, location) = (self.operands_of(&origin), self.spans.locate(generic.name));
        let node = self.access_matrices(TileOp::Contract(contraction), &matrices, operands, location);
        Ok(Some(self.graph.add_result(node, ty)))
    }
}
