//! Statements that touch matrices and LDS tiles. A matrix's role, and a ring's barriers, rule out races.

use super::super::matrix::byte_group;
use super::registers::Mma;
use super::{Generator, Kind, setting};
use wavesmith_runtime::Target;
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Number(u32),
    Input,
    /// Each store has rows of its own.
    Output,
    /// The workgroup's tiles are loaded and stored anywhere.
    State,
}

/// An LDS tile or ring, all of which has been written.
#[derive(Clone, Copy)]
pub struct Shared {
    lds: Lds,
    kind: Kind,
    /// `None` for an `lds_tile`.
    slots: Option<u32>,
    /// A ring with a copy in flight, or anything that has been dropped.
    is_closed: bool,
    depth: usize,
}

impl Generator {
    pub(super) fn declare(&mut self, kind: ArgumentKind, role: Role, size: [u32; 2]) -> Argument {
        let is_matrix = !matches!(role, Role::Number(_));
        let aligned =
            (is_matrix && self.random.percent(55)).then(|| setting(self.random.pick(&[4, 8, 16, 16, 16])));
        let multiple_of =
            (is_matrix && self.random.percent(15)).then(|| setting(self.random.pick(&[2, 8, 32])));
        let name = format!("a{}", self.roles.len());
        self.roles.push((role, size));
        let data =
            ArgumentData { name, kind, optional: false, aligned, multiple_of, location: Location::default() };
        self.graph.declarations.arguments.push(data)
    }

    fn matrix(&mut self, element: Scalar, role: Role) -> MatrixAccess {
        let declarations = &self.graph.declarations;
        let known = self
            .roles
            .keys()
            .find(|&it| self.roles[it].0 == role && declarations.matrix_element(it) == element);
        let matrix = known.unwrap_or_else(|| {
            let sides = [0, 1, 5, 33, 64, 64, 100, 128, 128, 160, 160, 192, 201];
            let size = [0, 1].map(|_| if role == Role::Output { 0 } else { self.random.pick(&sides) });
            self.declare(ArgumentKind::Matrix { element, mutable: role != Role::Input }, role, size)
        });
        let cache = CachePolicy { nontemporal: self.random.percent(5), ..CachePolicy::default() };
        MatrixAccess { cache, ..MatrixAccess::new(matrix) }
    }

    /// Now and then narrows the access to a view: from some row and column on, and perhaps of every other row.
    /// Gives the view's operands.
    fn perhaps_view(&mut self, access: &mut MatrixAccess, element: Scalar) -> Vec<Value> {
        let Base::Whole(matrix) = access.matrix else { unreachable!("there are no views of views") };
        if self.random.percent(80) {
            return Vec::new();
        }
        access.matrix = Base::View(matrix);
        let (skipped, apart) =
            ([0, 1].map(|_| self.random.pick(&[0, 0, 1, 4, 16])), self.random.pick(&[1, 1, 2]));
        let skipped = [skipped[0], skipped[1] * byte_group(element)];
        let [rows, columns] = Dim::BOTH.map(|dim| {
            let (extent, most) =
                (self.input(Input::Extent(matrix, dim)), self.random.pick(&[20, 64, 999, 999]));
            let left = self.with(SaturatingSub, extent, skipped[dim as usize]);
            self.with(Min, left, most)
        });
        let (stride, rows) = (self.input(Input::Stride(matrix)), self.with(Div, rows, apart));
        let stride = self.make(Operation::Assign(Cast), &[stride], Scalar::U64);
        let steps = [(Mul, skipped[0]), (Add, skipped[1]), (Mul, element.bits()), (Div, 8)];
        let offset = steps.into_iter().fold(stride, |value, (operator, by)| self.with(operator, value, by));
        let start = self.address(matrix);
        vec![self.add(start, offset), rows, columns, self.with(Mul, stride, apart)]
    }

    fn address(&mut self, matrix: Argument) -> Value {
        self.graph.add_value(
            Scalar::U64.into(),
            Definition::Input(Input::Address(matrix)),
            Location::default(),
        )
    }

    /// Now and then a column of distinct rows, out of order, in place of the first.
    fn perhaps_gathered(&mut self, row: Value, kind: Kind) -> Value {
        if self.random.percent(85) {
            return row;
        }
        let kind = Kind { element: Scalar::U32, size: [kind.size[0], 1], ..kind };
        let mut rows = self.tile_op(TileOp::Index(Dim::Row), &[], kind);
        let apart = self.random.pick(&[1, 3, u32::MAX]);
        for (operator, by) in [(Xor, self.number(5)), (Mul, self.number(apart)), (Add, row)] {
            rows = self.make(Operation::Assign(operator), &[rows, by], kind);
        }
        rows
    }

    /// Loads a tile of that type, or stores this one.
    fn access(
        &mut self,
        mut access: MatrixAccess,
        [row, column]: [Value; 2],
        kind: Kind,
        stored: Option<Value>,
    ) -> Node {
        let mut operands = vec![self.perhaps_gathered(row, kind), column];
        operands.extend(stored);
        operands.extend(self.perhaps_view(&mut access, kind.element));
        let operation = if stored.is_some() { TileOp::Store(access) } else { TileOp::Load(access) };
        self.emit(Operation::Tile(operation.into()), &operands)
    }

    /// The row and column of a tile, which may move with a loop and differ between waves.
    fn origin(&mut self, kind: Kind) -> [Value; 2] {
        let moves =
            self.random.pick(&[[false, true], [false, true], [true, false], [true, true], [false, false]]);
        [0, 1].map(|dim| {
            let start =
                self.random.pick(&[0, 0, 0, 0, 0, 0, 0, 16, 16, 32, 8, 1, 3, 50, 50, 100, -1, -3, -8, -21]);
            let mut origin = self.perhaps_hidden(i32::cast_unsigned(start));
            if moves[dim] && !self.loops.is_empty() {
                let counter = self.random.pick(&self.loops).1;
                let (operator, by) =
                    self.random.pick(&[(Mul, 1), (Mul, 1), (Mul, 1), (Mul, 2), (Div, 4), (Xor, 16)]);
                let moved = self.with(operator, counter, by);
                origin = self.add(origin, moved);
            }
            if kind.spread == Spread::Wave && self.random.percent(50) {
                let (wave, apart) = (self.input(Input::WaveId), self.random.pick(&[1, 8, 16]));
                let own = self.with(Mul, wave, apart);
                origin = self.add(origin, own);
            }
            self.with(Mul, origin, if dim == 1 { byte_group(kind.element) } else { 1 })
        })
    }

    fn load_from(&mut self, kind: Kind, role: Role) -> Value {
        let (access, origin) = (self.matrix(kind.element, role), self.origin(kind));
        let node = self.access(access, origin, kind, None);
        self.graph.add_result(node, kind.into())
    }

    pub(super) fn load(&mut self, kind: Kind) -> Value {
        self.load_from(kind, Role::Input)
    }

    fn some_storable(&mut self, spread: Spread) -> Kind {
        let (element, [rows, columns]) = (self.random.pick(&self.elements), self.some_size(spread));
        Kind { element, size: [rows, columns.next_multiple_of(byte_group(element))], spread }
    }

    /// Loads from a matrix that the kernel changes, or stores to it.
    pub(super) fn update(&mut self) {
        let kind = self
            .find(|kind| kind.spread == Spread::Group && kind.is_storable())
            .map(|tile| self.kind_of(tile));
        let kind = kind.unwrap_or_else(|| self.some_storable(Spread::Group));
        let (access, mut origin) = (self.matrix(kind.element, Role::State), self.origin(kind));
        for _ in 0..self.random.between(1, 3) {
            if self.random.percent(50) {
                let node = self.access(access.clone(), origin, kind, None);
                let tile = self.graph.add_result(node, kind.into());
                self.offer(tile);
            } else {
                let tile = self.tile(kind);
                let atomic = match kind.element {
                    _ if self.random.percent(40) => None,
                    Scalar::F32 => Some(AtomicOp::Add),
                    ty => Some(self.random.pick(&[AtomicOp::Add, AtomicOp::Max]))
                        .filter(|_| ty.is_integer() && ty.bits() >= 32),
                };
                self.access(MatrixAccess { atomic, ..access.clone() }, origin, kind, Some(tile));
            }
            if self.random.percent(40) {
                origin = self.origin(kind);
            }
        }
    }

    /// Stores the tiles in scope, from that one on, that nothing has used.
    pub(super) fn observe_from(&mut self, first: usize) {
        let unused: Vec<_> =
            self.pool[first..].iter().copied().filter(|&tile| !self.used.contains(tile)).collect();
        for tile in unused {
            let kind = self.kind_of(tile);
            let tile = if kind.is_storable() { tile } else { self.cast(tile, Scalar::F16) };
            let (element, [rows, columns]) = (self.graph.scalar(tile), kind.size);
            let access = self.matrix(element, Role::Output);
            let matrix = access.matrix.argument().expect("it is whole");
            let [start, width] = self.roles[matrix].1;
            let mut row = self.perhaps_hidden(start);
            let mut height = rows;
            if kind.spread == Spread::Wave {
                let wave = self.input(Input::WaveId);
                let own = self.with(Mul, wave, rows);
                (row, height) = (self.add(row, own), rows * self.waves);
            }
            // Iterations take turns with a few places, so that more than the last is seen.
            if let Some(&(_, counter, _)) = self.loops.last() {
                let turn = self.with(Rem, counter, 3);
                let own = self.with(Mul, turn, height);
                (row, height) = (self.add(row, own), 3 * height);
            }
            let skipped = self.random.pick(&[0, 0, 0, 1, 8]) * byte_group(element);
            self.roles[matrix].1 = [start + height, width.max(skipped + columns)];
            let column = self.number(skipped);
            self.emit(Operation::Tile(TileOp::Store(access).into()), &[row, column, tile]);
        }
    }

    /// A way that the target has to fill so many whole rows.
    fn some_route(&mut self, kinds: &[Kind]) -> Option<Route> {
        let lanes = self.target.wave_size();
        let suits = |route: Route, &Kind { element, size: [rows, columns], .. }: &Kind| {
            let (bits, has_words) = (element.bits(), (columns * element.bits()).is_multiple_of(32));
            match route {
                Route::Registers => true,
                Route::Tensor => self.target == Target::Gfx1250 && has_words,
                Route::Direct => {
                    let has_it = !self.target.caps().sharing.dma_kinds.is_empty();
                    has_it
                        && has_words
                        && [4, 8, 16, 32].contains(&bits)
                        && (rows * columns * bits / 32).is_multiple_of(lanes)
                }
            }
        };
        let route = self.random.pick(&[
            None,
            Some(Route::Registers),
            Some(Route::Direct),
            Some(Route::Direct),
            Some(Route::Tensor),
        ]);
        route.filter(|&route| kinds.iter().all(|kind| suits(route, kind)))
    }

    /// Declares an LDS tile or a ring, and fills it.
    fn allocate(&mut self, kind: Kind, slots: Option<u32>) -> usize {
        let kind = Kind { spread: Spread::Group, ..kind };
        let (name, ty) = (
            format!("s{}", self.graph.declarations.lds.len()),
            Type::array(kind.into(), Static::Number(slots.unwrap_or(1))),
        );
        let lds = self.graph.declarations.lds.push(LdsData {
            name,
            ty,
            synchronised: slots.is_none(),
            location: Location::default(),
        });
        let index = self.shared.len();
        self.shared.push(Shared { lds, kind, slots, is_closed: false, depth: self.depth });
        for slot in 0..slots.unwrap_or(1) {
            let indexes = [slot, 0, 0].map(|index| self.number(index));
            self.write(index, kind, (Counting::Pieces, indexes));
        }
        index
    }

    fn view(&self, shared: usize, kind: Kind, counting: Counting) -> LdsView {
        LdsView {
            lds: self.shared[shared].lds,
            shape: kind.size.map(Static::Number),
            spread: kind.spread,
            counting,
        }
    }

    fn write(&mut self, shared: usize, piece: Kind, (counting, indexes): (Counting, [Value; 3])) {
        let (Shared { lds, kind, slots, .. }, to) = (self.shared[shared], self.view(shared, piece, counting));
        self.shared[shared].is_closed = true;
        let (mut operands, asynchronous) = (indexes.to_vec(), self.random.percent(40));
        let operation = if self.random.percent(25) && self.fits(piece.size, piece.spread) {
            operands.push(self.tile(piece));
            TileOp::StoreLds(to)
        } else {
            let role = if piece.spread == Spread::Group && self.random.percent(8) {
                Role::State
            } else {
                Role::Input
            };
            let route =
                self.some_route(&[piece]).filter(|_| piece.size[1] == kind.size[1] && role == Role::Input);
            let ([row, column], mut from) = (self.origin(piece), self.matrix(kind.element, role));
            operands.extend([if route.is_none() { self.perhaps_gathered(row, piece) } else { row }, column]);
            operands.extend(self.perhaps_view(&mut from, kind.element));
            TileOp::Copy(TileCopy { to, from, route, asynchronous })
        };
        let barrier =
            |this: &mut Self| slots.into_iter().for_each(|_| _ = this.emit(Operation::Barrier, &[]));
        barrier(self);
        let must_wait = matches!(operation, TileOp::Copy(_)) && asynchronous;
        self.emit(Operation::Tile(operation.into()), &operands);
        if must_wait && self.random.percent(30) {
            self.elementwise();
        }
        if must_wait && (slots.is_some() || self.random.percent(50)) {
            self.emit(Operation::Tile(TileOp::Wait(lds).into()), &indexes[..1]);
        }
        barrier(self);
        self.shared[shared].is_closed = false;
    }

    /// An index below the count, or now and then not.
    fn index(&mut self, count: u32) -> Value {
        let limit = count + u32::from(self.random.percent(8));
        match self.loops.last().map(|it| it.1).filter(|_| self.random.percent(40)) {
            Some(counter) => self.with(Rem, counter, limit),
            None => {
                let index = self.random.below(limit);
                self.perhaps_hidden(index)
            }
        }
    }

    /// A slot, and a piece's place. If waves must have different pieces, they take them in turn down or across.
    fn indexes(&mut self, shared: usize, piece: Kind, apart: bool) -> (Counting, [Value; 3]) {
        let Shared { kind, slots, .. } = self.shared[shared];
        let slot = if let Some(slots) = slots { self.index(slots) } else { self.number(0) };
        let by_wave = piece.spread == Spread::Wave && (apart || self.random.percent(50));
        let counting = if by_wave { Counting::Pieces } else { self.some_counting() };
        let is_whole = kind.size == piece.size && self.random.percent(80);
        let counts = [0, 1].map(|dim| kind.size[dim] / piece.size[dim]);
        let mut place = [0, 1].map(|dim| match counting {
            _ if is_whole => self.number(0),
            Counting::Pieces => self.index(counts[dim]),
            Counting::Elements => {
                let unit =
                    self.random.pick(&[1, 1, 2, 8]) * if dim == 1 { byte_group(kind.element) } else { 1 };
                let index = self.index((kind.size[dim] - piece.size[dim]) / unit + 1);
                self.with(Mul, index, unit)
            }
        });
        if by_wave {
            place[usize::from(counts[1] > counts[0])] = self.input(Input::WaveId);
        }
        (counting, [slot, place[0], place[1]])
    }

    fn read(&mut self, shared: usize, piece: Kind) -> Value {
        let (counting, indexes) = self.indexes(shared, piece, false);
        self.tile_op(TileOp::LoadLds(self.view(shared, piece, counting)), &indexes, piece)
    }

    fn find_shared(&mut self, suits: impl Fn(&Shared) -> bool) -> Option<usize> {
        let found: Vec<usize> = (0..self.shared.len())
            .filter(|&it| !self.shared[it].is_closed && suits(&self.shared[it]))
            .collect();
        (!found.is_empty()).then(|| self.random.pick(&found))
    }

    /// A tile of that type, which is all or part of one in LDS.
    pub(super) fn through_lds(&mut self, kind: Kind) -> Value {
        let holds = |shared: &Shared| {
            shared.kind.element == kind.element && (0..2).all(|dim| shared.kind.size[dim] >= kind.size[dim])
        };
        let shared = self.find_shared(holds).filter(|_| self.random.percent(60)).unwrap_or_else(|| {
            let size = kind.size.map(|side| {
                side * self.random.pick(&[1, 1, 1, 1, 2, 3]) + self.random.pick(&[0, 0, 0, 4, 16])
            });
            let size = if self.fits(size, Spread::Group) { size } else { kind.size };
            self.allocate(Kind { size, ..kind }, None)
        });
        self.read(shared, kind)
    }

    pub(super) fn declare_lds(&mut self) {
        let (kind, slots) =
            (self.some_storable(Spread::Group), self.random.percent(40).then(|| self.random.between(1, 3)));
        self.allocate(kind, slots);
        self.read_lds();
    }

    fn some_piece(&mut self) -> Option<(usize, Kind)> {
        let (shared, spread) = (self.find_shared(|_| true)?, self.some_spread());
        let kind = self.shared[shared].kind;
        let size = kind.size.map(|side| if self.random.percent(40) { side } else { self.some_part(side) });
        Some((shared, Kind { size, spread, ..kind }))
            .filter(|&(_, piece)| piece.is_storable() && self.fits(size, spread))
    }

    pub(super) fn write_lds(&mut self) {
        if let Some((shared, piece)) = self.some_piece() {
            let indexes = self.indexes(shared, piece, true);
            self.write(shared, piece, indexes);
        }
        self.read_lds();
    }

    pub(super) fn read_lds(&mut self) {
        let Some((shared, piece)) = self.some_piece() else { return self.elementwise() };
        let tile = self.read(shared, piece);
        self.offer(tile);
    }

    pub(super) fn drop_something(&mut self) {
        let depth = self.depth;
        if let Some(shared) = self.find_shared(|shared| shared.depth == depth) {
            self.shared[shared].is_closed = true;
            self.emit(Operation::Deallocate(Some(self.shared[shared].lds)), &[]);
        }
        self.declare_lds();
    }

    /// What a pipelined loop can fetch ahead: a load, and perhaps a whole LDS tile from before the loop.
    pub(super) fn fetch(&mut self) {
        let spread = self.some_spread();
        let kind = self.some_storable(spread);
        let tile = self.load(kind);
        self.offer(tile);
        if !self.parted
            && let Some(shared) = self.find_shared(|shared| shared.slots.is_none())
        {
            let (kind, indexes) = (self.shared[shared].kind, [0; 3].map(|index| self.number(index)));
            self.write(shared, kind, (Counting::Pieces, indexes));
            self.read_lds();
        }
    }

    pub(super) fn contract(&mut self) {
        let like = Kind { element: Scalar::F32, size: [1, 1], spread: Spread::Group };
        let has_whole_bytes = |it: &Mma| {
            (0..2).all(|i| {
                [it.size[i], it.depth].iter().all(|side| side.is_multiple_of(byte_group(it.formats.ab[i])))
            })
        };
        let product = std::iter::repeat_with(|| self.some_product(Some(like)))
            .find(|it| !it.formats.scaled && has_whole_bytes(it))
            .expect("it goes on");
        let (elements, summed) = (product.formats.ab, [0, 1].map(|_| self.random.pick(&Dim::BOTH)));
        let tiles = [0, 1].map(|i| {
            let mut size = [product.size[i]; 2];
            size[summed[i] as usize] = product.depth;
            Kind { element: elements[i], size, ..like }
        });
        let matrices =
            elements.map(|element| self.matrix(element, Role::Input).matrix.argument().expect("it is whole"));
        let mut extents = matrices.map(|matrix| Dim::BOTH.map(|dim| self.input(Input::Extent(matrix, dim))));
        let depths = [0, 1].map(|i| extents[i][summed[i] as usize]);
        let depth = self.make(Operation::Assign(Min), &depths, Scalar::U32);
        let contraction = Contraction {
            ab: matrices.map(|matrix| MatrixAccess::new(Base::View(matrix))),
            summed,
            depth: setting(product.depth),
            stages: self.random.percent(50).then(|| setting(self.random.between(1, 3))),
            shape: self.some_shape(product),
            route: self.some_route(&tiles),
        };
        let origin = [0, 1].map(|i| {
            let start = self.random.pick(&[0, 0, 4, 9, -2]);
            let start = self.perhaps_hidden(i32::cast_unsigned(start));
            self.with(Mul, start, byte_group(elements[i]))
        });
        let mut operands = origin.to_vec();
        for (i, matrix) in matrices.into_iter().enumerate() {
            extents[i][summed[i] as usize] = depth;
            operands.extend([
                self.address(matrix),
                extents[i][0],
                extents[i][1],
                self.input(Input::Stride(matrix)),
            ]);
        }
        let result = self.tile_op(TileOp::Contract(contraction), &operands, product.result());
        self.offer(result);
    }
}
