//! Lowers matrices, tensors and views of them, and the loads and stores of their tiles.
//!
//! Each is only ever behind a reference. A view is worked out here, in scalar operations, as an address with sizes and
//! strides; an operation on it has those among its operands. A view that starts before its matrix is the part that lies
//! inside, and a margin to subtract from the origin of each access.

use super::tiles::operation;
use crate::lower::place::{Intent, Mutability, Place, Root};
use crate::lower::{Lowered, Lowerer, Operand};
use crate::syntax::{Generic, ungroup};
use syn::{Expr, Ident};
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

#[derive(Clone, Copy)]
enum Method {
    Size(Dim),
    AnySize,
    Stride,
    Load(Spread),
    Store(Option<AtomicOp>),
    At,
    View,
    Permute,
}

const METHODS: &[(&str, Method)] = &[
    ("load", Method::Load(Spread::Group)),
    ("load_wave", Method::Load(Spread::Wave)),
    ("load_rows", Method::Load(Spread::Group)),
    ("store", Method::Store(None)),
    ("store_rows", Method::Store(None)),
    ("atomic_add", Method::Store(Some(AtomicOp::Add))),
    ("atomic_sub", Method::Store(Some(AtomicOp::Sub))),
    ("atomic_min", Method::Store(Some(AtomicOp::Min))),
    ("atomic_max", Method::Store(Some(AtomicOp::Max))),
    ("atomic_add_rows", Method::Store(Some(AtomicOp::Add))),
    ("atomic_sub_rows", Method::Store(Some(AtomicOp::Sub))),
    ("atomic_min_rows", Method::Store(Some(AtomicOp::Min))),
    ("atomic_max_rows", Method::Store(Some(AtomicOp::Max))),
    ("rows", Method::Size(Dim::Row)),
    ("cols", Method::Size(Dim::Column)),
    ("size", Method::AnySize),
    ("stride", Method::Stride),
    ("at", Method::At),
    ("view", Method::View),
    ("permute", Method::Permute),
];

pub const CONSTRUCTORS: [&str; 2] = ["from_raw_parts", "from_raw_parts_mut"];

pub fn method_names<'a>() -> impl Iterator<Item = &'a str> {
    METHODS.iter().map(|row| row.0)
}

/// A matrix, a tensor, or a part of either.
#[derive(Clone)]
pub struct Strided {
    base: Base,
    element: Scalar,
    /// A `u64`, or for a raw matrix a pointer.
    address: Operand,
    sizes: Vec<Operand>,
    /// In elements, for all dimensions but the last.
    strides: Vec<Operand>,
    /// For a view: how many of its rows and columns come before the address, and are not counted in `sizes`.
    margins: Option<[Operand; 2]>,
}

/// What is known of a [`Strided`] at compile time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StridedKind {
    base: Base,
    element: Scalar,
    rank: usize,
    has_margins: bool,
}

impl StridedKind {
    /// `part` gives each of the [`Strided::parts`] in turn.
    pub fn with(self, mut part: impl FnMut() -> Operand) -> Strided {
        let (StridedKind { base, element, rank, has_margins }, address) = (self, part());
        let [sizes, strides] = [rank, rank - 1].map(|count| (0..count).map(|_| part()).collect());
        Strided { base, element, address, sizes, strides, margins: has_margins.then(|| [part(), part()]) }
    }
}

impl Strided {
    pub fn kind(&self) -> StridedKind {
        StridedKind {
            base: self.base,
            element: self.element,
            rank: self.sizes.len(),
            has_margins: self.margins.is_some(),
        }
    }

    pub fn rank(&self) -> usize {
        self.sizes.len()
    }

    /// What is known only at run time.
    pub fn parts(&self) -> Vec<Operand> {
        [&[self.address], &self.sizes[..], &self.strides, self.margins.as_slice().as_flattened()].concat()
    }

    /// Its cache policy is filled in last of all.
    pub fn access(&self) -> MatrixAccess {
        MatrixAccess::new(self.base)
    }
}

/// The fewest elements of a type narrower than a byte that fill whole bytes.
fn columns_in_bytes(element: Scalar) -> u32 {
    8 >> element.bits().trailing_zeros()
}

impl Lowerer<'_> {
    pub(in crate::lower) fn whole_argument(&mut self, argument: Argument, location: Location) -> Strided {
        let kind = self.graph.declarations.arguments[argument].kind.clone();
        let element = self.graph.declarations.matrix_element(argument);
        let mut input = |input, ty: Scalar| self.input(input, ty, location);
        let (base, sizes, strides) = match kind {
            ArgumentKind::Tensor { rank, .. } => (
                Base::View(argument),
                (0..rank).map(|dim| input(Input::TensorSize(argument, dim), Scalar::U32)).collect(),
                (0..rank - 1).map(|dim| input(Input::TensorStride(argument, dim), Scalar::U64)).collect(),
            ),
            _ => (
                Base::Whole(argument),
                Dim::BOTH.map(|dim| input(Input::Extent(argument, dim), Scalar::U32)).to_vec(),
                vec![input(Input::Stride(argument), Scalar::U32)],
            ),
        };
        let address = input(Input::Address(argument), Scalar::U64);
        Strided { base, element, address, sizes, strides, margins: None }
    }

    pub(in crate::lower) fn view_place(
        &mut self,
        view: Strided,
        mutability: Mutability,
        location: Location,
    ) -> Place {
        let rank = self.terms().side(Static::Number(view.rank() as u32));
        let ty = self.strided_type(view.element.into(), rank);
        Place::new(Root::Strided(view), ty, mutability, location)
    }

    /// A reference to the view.
    fn view_value(&mut self, view: Strided, mutability: Mutability, location: Location) -> Value {
        let place = self.view_place(view, mutability, location);
        self.load(&place).value
    }

    fn require_matrix(&mut self, view: Strided, location: Location) -> Result<Strided, Value> {
        match view.sizes.len() {
            2 => Ok(view),
            rank => Err(self.error_at(
                location,
                format!("this has {rank} dimensions, and a matrix 2; each `at(i)` takes one off"),
            )),
        }
    }

    /// The matrix that an expression must name.
    pub(super) fn matrix(&mut self, expr: &Expr) -> Result<Strided, Value> {
        let place = self.place(expr, Intent::Read);
        match self.follow_all(place) {
            Place { root: Root::Strided(view), location, .. } => self.require_matrix(view, location),
            place if self.is_error(place.ty) => Err(self.mistake()),
            _ => Err(self.error(expr, "expected a matrix: an argument declared as `&Matrix<T>`, or a view")),
        }
    }

    /// Expressions for the row and the column at which a tile starts, as `u32`s.
    pub(super) fn origins(&mut self, exprs: &[&Expr]) -> Vec<Operand> {
        self.operands_of(exprs).into_iter().map(|operand| self.origin(operand)).collect()
    }

    fn origin(&mut self, operand: Operand) -> Operand {
        let definition = self.graph.values[operand.value].definition;
        if let Definition::Literal(Literal::Integer { negative: true, .. }) = definition
            && let Shape::Unknown(TypeClass::Integer) = self.shape_of(operand.value)
        {
            self.expect(operand, Scalar::I32);
        }
        self.narrowed(operand, Surface::Origin)
    }

    /// An expression for a size or a stride, as a `u32`.
    fn count(&mut self, expr: &Expr) -> Operand {
        let count = self.operand(expr);
        self.narrowed(count, Surface::Count)
    }

    fn widened(&mut self, count: Operand) -> Operand {
        self.cast_to(count, Scalar::U64)
    }

    /// Moves a view's start on by `count` times `stride` elements, or by `count` alone.
    fn advance(&mut self, view: &mut Strided, count: Operand, stride: Option<Operand>) {
        let (location, mut elements) = (count.location, self.widened(count));
        if let Some(stride) = stride {
            let stride = self.widened(stride);
            elements = self.assign(Mul, &[elements, stride], location);
        }
        let Some(argument) = view.base.argument() else {
            return view.address = self.assign(Offset, &[view.address, elements], location);
        };
        let common = view.element.bits().trailing_zeros().min(3);
        let [shift, scale] = [3 - common, view.element.bits() >> common]
            .map(|number| self.constant(Scalar::U64, number.into(), location));
        let groups = self.assign(Shr, &[elements, shift], location);
        let bytes = self.assign(Mul, &[groups, scale], location);
        (view.base, view.address) =
            (Base::View(argument), self.assign(Add, &[view.address, bytes], location));
    }

    /// `t.at(i)`. Out of range, its first dimension is empty.
    pub(in crate::lower) fn subtensor(&mut self, mut view: Strided, index: &Expr) -> Strided {
        let index = self.operand(index);
        let index = self.narrowed(index, Surface::Index);
        let (location, size, stride) = (index.location, view.sizes.remove(0), view.strides.remove(0));
        let (is_inside, zero) =
            (self.assign(Compare(Comparison::Lt), &[index, size], location), self.number(0, location));
        view.sizes[0] = self.assign(Select, &[is_inside, view.sizes[0], zero], location);
        self.advance(&mut view, index, Some(stride));
        view
    }

    /// `t.permute([1, 0, 2])`.
    fn permuted(&mut self, view: Strided, written: &Expr) -> Result<Strided, Value> {
        let last = view.rank() - 1;
        let order: Option<Vec<usize>> = match ungroup(written) {
            Expr::Array(array) => {
                array.elems.iter().map(|dim| Some(self.plain_number(dim)? as usize)).collect()
            }
            _ => None,
        };
        let Some(order) =
            order.filter(|order| order.len() == view.rank() && (0..=last).all(|dim| order.contains(&dim)))
        else {
            return Err(self.error(
                written,
                format!("write an array that has each of the numbers from 0 to {last} once"),
            ));
        };
        if order[last] != last {
            let advice = "to transpose, load a tile and take its `t()`";
            return Err(self.error(
                written,
                format!("dimension {last} must stay last, since it is the contiguous one; {advice}"),
            ));
        }
        let sizes = order.iter().map(|&dim| view.sizes[dim]).collect();
        let strides = order[..last].iter().map(|&dim| view.strides[dim]).collect();
        Ok(Strided { sizes, strides, ..view })
    }

    /// `x.as_matrix(rows, cols)`, cut to the whole rows that the slice has.
    pub(super) fn slice_as_matrix(
        &mut self,
        place: &Place,
        arguments: &[&Expr],
        location: Location,
    ) -> Lowered {
        let (&Root::Memory(Memory::Slice(slice)), []) = (&place.root, &place.path[..]) else {
            return Err(self.error_at(location, "only a slice in global memory can be a matrix"));
        };
        let element = self.element_of(place.ty).expect("it is a slice");
        let element = self.stored_element(element, self.spans.extent(location))?;
        let [rows, columns] = [0, 1].map(|index| self.count(arguments[index]));
        let (length, one) = (self.length(place, location), self.number(1, location));
        let divisor = self.assign(Max, &[columns, one], location);
        let most = self.assign(Div, &[length, divisor], location);
        let sizes = vec![self.assign(Min, &[rows, most], location), columns];
        let address = self.input(Input::Address(slice), Scalar::U64, location);
        let mut view = Strided {
            base: Base::View(slice),
            element,
            address,
            sizes,
            strides: vec![columns],
            margins: None,
        };
        if let Some(bounds) = place.bounds {
            self.advance(&mut view, bounds.start, None);
        }
        Ok(Some(self.view_value(view, place.mutability, location)))
    }

    /// `m.view(row, col, rows, cols)`, cut to what lies inside `m`.
    fn clamped(&mut self, mut view: Strided, name: &Ident, arguments: &[&Expr]) -> Result<Strided, Value> {
        self.check_arity(name, arguments.len(), 4)?;
        let (given, location) = ([0, 1].map(|dim| self.operand(arguments[dim])), self.locate(name));
        let [row, column] = given.map(|start| self.origin(start));
        let [rows, columns] = [(0, row), (1, column)].map(|(dim, start)| {
            let count = self.count(arguments[2 + dim]);
            self.unless_far(count, given[dim], start)
        });
        self.assert_whole_bytes(view.element, column, location);
        let (mut starts, mut wanted, zero) = ([row, column], [rows, columns], self.number(0, location));
        let mut margins = [zero; 2];
        for dim in 0..2 {
            if let Some(outer) = view.margins {
                starts[dim] = self.assign(Sub, &[starts[dim], outer[dim]], location);
            }
            let is_before = self.starts_before(starts[dim], wanted[dim], view.sizes[dim], location);
            let distance = self.assign(Sub, &[zero, starts[dim]], location);
            margins[dim] = self.assign(Select, &[is_before, distance, zero], location);
            starts[dim] = self.assign(Select, &[is_before, zero, starts[dim]], location);
            wanted[dim] = self.assign(Sub, &[wanted[dim], margins[dim]], location);
        }
        // This changes nothing after the assertion, but lets the compiler see that tiles still start on a byte.
        if view.element.bits() < 8 {
            let mask = self.number(!(columns_in_bytes(view.element) - 1), location);
            margins[1] = self.assign(And, &[margins[1], mask], location);
        }
        self.skip(&mut view, starts, location);
        for (size, wanted) in view.sizes.iter_mut().zip(wanted) {
            *size = self.assign(Min, &[*size, wanted], location);
        }
        Ok(Strided { margins: Some(margins), ..view })
    }

    /// A side of a view, or 0 if its start is too far out for 32 bits. Unlike a tile, a view could wrap round from there.
    fn unless_far(&mut self, count: Operand, given: Operand, start: Operand) -> Operand {
        let may_be_far = match self.shape_of(given.value) {
            Shape::Scalar(scalar) => scalar.bits() == 64,
            shape => matches!(shape, Shape::Unknown(TypeClass::Size(SizeUse::Declared))),
        };
        if !may_be_far {
            return count;
        }
        let [far, zero] = [FAR_ORIGIN, 0].map(|number| self.number(number, start.location));
        let is_far = self.assign(Compare(Comparison::Eq), &[start, far], start.location);
        self.assign(Select, &[is_far, zero, count], count.location)
    }

    /// Whether a side of a view starts before its matrix, as one at `0 - 1` does, and is long enough to reach it.
    fn starts_before(
        &mut self,
        start: Operand,
        length: Operand,
        size: Operand,
        location: Location,
    ) -> Operand {
        let [one, greatest_positive] = [1, i32::MAX as u32].map(|number| self.number(number, location));
        let last = self.assign(SaturatingSub, &[length, one], location);
        let furthest = self.assign(Not, &[last], location);
        let limit = self.assign(Max, &[furthest, greatest_positive], location);
        let wraps = self.assign(Compare(Comparison::Gt), &[start, limit], location);
        let is_outside = self.assign(Compare(Comparison::Ge), &[start, size], location);
        self.assign(And, &[wraps, is_outside], location)
    }

    /// Drops a matrix's first rows and columns.
    fn skip(&mut self, view: &mut Strided, counts: [Operand; 2], location: Location) {
        for (size, count) in view.sizes.iter_mut().zip(counts) {
            *size = self.assign(SaturatingSub, &[*size, count], location);
        }
        let stride = view.strides[0];
        self.advance(view, counts[0], Some(stride));
        self.advance(view, counts[1], None);
    }

    fn assert_whole_bytes(&mut self, element: Scalar, column: Operand, location: Location) {
        if element.bits() < 8 {
            let period = columns_in_bytes(element);
            let [mask, zero] = [period - 1, 0].map(|number| self.number(number, location));
            let rest = self.assign(And, &[column, mask], location);
            let is_whole = self.assign(Compare(Comparison::Eq), &[rest, zero], location);
            let text = self.text(format!("a view of `{element}` starts at a multiple of {period} columns"));
            self.emit(Operation::Assert(text), &[is_whole], location);
        }
    }

    /// `Matrix::from_raw_parts(pointer, rows, cols, stride)`, or its `_mut` form.
    pub(super) fn raw_matrix(&mut self, owner: Term, name: &Ident, arguments: &[&Expr]) -> Lowered {
        self.require_unsafe(name, &format!("`{name}`"));
        self.check_arity(name, arguments.len(), 4)?;
        let (address, location) = (self.operand(arguments[0]), self.locate(name));
        let [rows, columns, stride] = [1, 2, 3].map(|index| self.count(arguments[index]));
        let element = self.instance(owner).expect("it is a matrix").arguments[0];
        match self.shape_of(address.value) {
            Shape::Pointer { element: pointee, .. } => _ = self.terms().unify(element, pointee),
            Shape::Unknown(TypeClass::Error) => return Err(address.value),
            _ => {}
        }
        let (element, mutable) = (self.stored_element(element, name.into())?, name == CONSTRUCTORS[1]);
        let base = Base::Raw { element, mutable };
        let view = Strided {
            base,
            element,
            address,
            sizes: vec![rows, columns],
            strides: vec![stride],
            margins: None,
        };
        Ok(Some(self.view_value(
            view,
            if mutable { Mutability::Mutable } else { Mutability::Shared },
            location,
        )))
    }

    /// Cuts the wider of two factors' margins from both, along the dimensions that are summed: it adds only zeros. Gives
    /// the margins of their product.
    fn align_factors(
        &mut self,
        contraction: &mut Contraction,
        ab: &mut [Strided],
        location: Location,
    ) -> Option<[Operand; 2]> {
        ab[0].margins.or(ab[1].margins)?;
        let (zero, summed) = (self.number(0, location), contraction.summed.map(|dim| dim as usize));
        let margins = [0, 1].map(|i| ab[i].margins.unwrap_or([zero; 2]));
        let widest = self.assign(Max, &[margins[0][summed[0]], margins[1][summed[1]]], location);
        for (i, factor) in ab.iter_mut().enumerate() {
            let mut skipped = [zero; 2];
            skipped[summed[i]] = self.assign(Sub, &[widest, margins[i][summed[i]]], location);
            self.assert_whole_bytes(factor.element, skipped[1], location);
            self.skip(factor, skipped, location);
            contraction.ab[i].matrix = factor.base;
        }
        Some([0, 1].map(|i| margins[i][1 - summed[i]]))
    }

    /// Emits an operation on those matrices, given its operands but for their views, and the type of any result.
    pub(super) fn access_matrices(
        &mut self,
        mut own: TileOp,
        matrices: &[Strided],
        mut operands: Vec<Operand>,
        result: Option<Term>,
        location: Location,
    ) -> Option<Value> {
        let mut matrices = matrices.to_vec();
        let origin = &mut operands[own.matrix_operands().0..][..2];
        let margins = match &mut own {
            TileOp::Contract(contraction) => self.align_factors(contraction, &mut matrices, location),
            _ => matrices[0].margins,
        };
        for (start, margin) in origin.iter_mut().zip(margins.into_iter().flatten()) {
            *start = self.assign(Sub, &[*start, margin], start.location);
        }
        for Strided { base, address, sizes, strides, .. } in &matrices {
            if !matches!(base, Base::Whole(_)) {
                operands.extend([*address, sizes[0], sizes[1], strides[0]]);
            }
        }
        let is_atomic = own.matrices()[0].atomic.is_some();
        let node = self.append(operation(own), &operands, location);
        let result = result.map(|ty| self.add_result(node, ty).value);
        self.infer(node);
        if !is_atomic {
            self.note_access(node);
        }
        result
    }

    /// The first of them is a tile of rows if the method's name says so, and else one row.
    pub(super) fn placed_operands(&mut self, method: &Ident, arguments: &[&Expr]) -> Vec<Operand> {
        let mut operands = self.operands_of(arguments);
        if method.to_string().contains("_rows") {
            self.emit(Operation::Surface(Surface::Rows), &operands[..1], operands[0].location);
        } else {
            operands[0] = self.origin(operands[0]);
        }
        operands[1] = self.origin(operands[1]);
        operands
    }

    pub(super) fn strided_method(
        &mut self,
        view: Strided,
        place: &Place,
        generic: Generic,
        arguments: &[&Expr],
    ) -> Lowered {
        let (name, location) = (generic.name, self.locate(generic.name));
        let &(_, method) = METHODS.iter().find(|row| name == row.0).expect("the caller knows the method");
        let names_dimension =
            matches!(method, Method::AnySize) || matches!(method, Method::Stride) && !arguments.is_empty();
        let view = if names_dimension || matches!(method, Method::At | Method::Permute) {
            view
        } else {
            self.require_matrix(view, place.location)?
        };
        if !matches!(method, Method::Load(_)) {
            self.generics(generic, [])?;
        }
        match method {
            Method::At if view.rank() == 2 => Err(self
                .error(name, "a matrix has no dimension to spare; a row of it is `view(row, 0, 1, cols)`")),
            Method::At | Method::Permute => {
                self.check_arity(name, arguments.len(), 1)?;
                let part = match method {
                    Method::At => self.subtensor(view, arguments[0]),
                    _ => self.permuted(view, arguments[0])?,
                };
                Ok(Some(self.view_value(part, place.mutability, location)))
            }
            Method::View => {
                let part = self.clamped(view, name, arguments)?;
                Ok(Some(self.view_value(part, place.mutability, location)))
            }
            Method::Load(spread) => {
                self.check_arity(name, arguments.len(), 2)?;
                let (ty, operands) =
                    (self.shaped_tile(generic, spread)?, self.placed_operands(name, arguments));
                Ok(self.access_matrices(TileOp::Load(view.access()), &[view], operands, Some(ty), location))
            }
            Method::Store(atomic) => {
                self.check_arity(name, arguments.len(), 3)?;
                // Inference has the better words for an argument that is only read.
                if place.mutability != Mutability::Mutable
                    && !self.graph.declarations.is_read_only(view.base.memory())
                {
                    self.error_at(
                        place.location,
                        "cannot store through this, which is lent with `&`; take it as `&mut`",
                    );
                }
                let (access, operands) =
                    (MatrixAccess { atomic, ..view.access() }, self.placed_operands(name, arguments));
                Ok(self.access_matrices(TileOp::Store(access), &[view], operands, None, location))
            }
            _ => {
                self.check_arity(name, arguments.len(), names_dimension.into())?;
                Ok(Some(self.measure(method, &view, arguments.first().copied())?.value))
            }
        }
    }

    /// A size or a stride, perhaps along a dimension that is named.
    fn measure(&mut self, method: Method, view: &Strided, named: Option<&Expr>) -> Result<Operand, Value> {
        let last = view.strides.len();
        let dim = match (method, named) {
            (Method::Size(dim), _) => dim as usize,
            (_, None) => 0,
            (_, Some(named)) => match self.plain_number(named) {
                Some(dim) if dim as usize <= last => dim as usize,
                _ => {
                    return Err(
                        self.error(named, format!("a dimension of this is a number from 0 to {last}"))
                    );
                }
            },
        };
        if !matches!(method, Method::Stride) {
            let size = view.sizes[dim];
            return Ok(view
                .margins
                .map_or(size, |margins| self.assign(Add, &[margins[dim], size], size.location)));
        }
        let mut stride =
            view.strides.get(dim).copied().unwrap_or_else(|| self.number(1, view.address.location));
        let given = match self.graph.values[stride.value].definition {
            Definition::Input(Input::Stride(matrix)) => Some((Input::GivenStride(matrix, 0), Scalar::U32)),
            Definition::Input(Input::TensorStride(tensor, dim)) => {
                Some((Input::GivenStride(tensor, dim), Scalar::U64))
            }
            _ => None,
        };
        if let Some((input, ty)) = given {
            stride = self.input(input, ty, stride.location);
        }
        // With a dimension it is a `u64`, whatever the view is of.
        Ok(if named.is_some() { self.widened(stride) } else { stride })
    }
}
