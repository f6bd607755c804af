//! Makes a random tile program from a seed, for a target that can run it.
//!
//! A statement asks for tiles of the types that it needs, and gets them from those in scope or has them made. Whatever is
//! unused at the end of a region is stored, each tile in rows of its own.

mod functions;
mod memory;
mod registers;
mod shapes;

use super::matrix::Matrix;
use super::{Given, Program};
use crate::random::Random;
use cranelift_entity::{EntitySet, PrimaryMap};
use memory::{Role, Shared};
use wavesmith_runtime::Target;
use wavesmith_runtime::ir::*;

/// A tile's type.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind {
    element: Scalar,
    size: [u32; 2],
    spread: Spread,
}

impl From<Kind> for Type {
    fn from(Kind { element, size, spread }: Kind) -> Type {
        Type::tile(element, size.map(Static::Number), spread)
    }
}

#[derive(Clone, Copy)]
enum Statement {
    Elementwise,
    Reshape,
    Reduce,
    Function,
    Piece,
    Repack,
    Rearrange,
    Hold,
    Multiply,
    Contract,
    Update,
    DeclareLds,
    WriteLds,
    ReadLds,
    Drop,
    Branch,
    Loop,
}

struct Generator {
    random: Random,
    target: Target,
    waves: u32,
    graph: Graph,
    region: Region,
    /// For each argument, what it is for and, if it is a matrix, how large it is.
    roles: PrimaryMap<Argument, (Role, [u32; 2])>,
    budget: u32,
    statements: Vec<Statement>,
    elements: Vec<Scalar>,
    sides: Vec<u32>,
    /// The most elements of a tile for each lane.
    share: u32,
    wave_percent: u32,
    /// The tiles in scope, and those that have been used.
    pool: Vec<Value>,
    used: EntitySet<Value>,
    shared: Vec<Shared>,
    /// The loops around this point, each with its counter and the types that it carries.
    loops: Vec<(Node, Value, Vec<Kind>)>,
    depth: usize,
    /// Only some waves are here.
    parted: bool,
}

fn setting(number: u32) -> Setting {
    Setting { value: Static::Number(number), location: Location::default() }
}

pub fn generate(seed: u64, target: Target) -> Program {
    use Statement::*;
    let mut random = Random::new(seed);
    let (waves, lanes) = (random.pick(&[1, 2, 2, 3, 3, 4, 4, 4, 5, 6, 6, 8, 9, 12]), target.wave_size());
    let shapes = [vec![lanes * waves], vec![lanes, waves], vec![8, lanes / 16, 2 * waves]];
    let workgroup = shapes[random.below(8).saturating_sub(5) as usize].iter().copied().map(setting).collect();
    let graph = Graph::new(Declarations { name: format!("t{seed}"), workgroup, ..Declarations::default() });
    let weights = [
        (Elementwise, 3),
        (Reshape, 2),
        (Reduce, 2),
        (Function, 2),
        (Piece, 2),
        (Repack, 1),
        (Rearrange, 3),
        (Hold, 1),
        (Multiply, 3),
        (Contract, 1),
        (Update, 2),
        (DeclareLds, 2),
        (WriteLds, 2),
        (ReadLds, 2),
        (Drop, 1),
        (Branch, 1),
        (Loop, 3),
    ];
    let mut statements = vec![Elementwise];
    weights
        .into_iter()
        .for_each(|(kind, weight)| statements.extend(vec![kind; weight * random.pick(&[0, 1, 1, 2])]));
    let sides: &[u32] = if random.percent(50) {
        &[8, 16, 16, 32, 32, 64, 128]
    } else {
        &[1, 2, 3, 4, 7, 8, 12, 16, 20, 24, 32, 33, 48, 64, 72, 96, 100, 192, 360]
    };
    let mut generator = Generator {
        target,
        waves,
        region: graph.body(),
        graph,
        roles: PrimaryMap::new(),
        budget: random.pick(&[1, 2, 3, 5, 8]),
        statements,
        elements: (0..2).map(|_| random.pick(&Scalar::ALL[1..])).collect(),
        sides: (0..3).map(|_| random.pick(sides)).collect(),
        share: random.pick(&[12, 24, 24, 24, 24, 72]),
        wave_percent: random.pick(&[0, 0, 30, 100]),
        pool: Vec::new(),
        used: EntitySet::new(),
        shared: Vec::new(),
        loops: Vec::new(),
        depth: 0,
        parted: false,
        random,
    };
    while generator.budget > 0 {
        generator.statement();
    }
    generator.observe_from(0);
    let Generator { graph, roles, mut random, .. } = generator;
    let given = |(argument, &(role, [rows, columns])): (Argument, &(Role, [u32; 2]))| {
        let mut side = |side: u32| {
            if role == Role::Output && random.percent(40) {
                side.saturating_sub(random.below(4))
            } else {
                side
            }
        };
        let size = [side(rows), side(columns)];
        match role {
            Role::Number(number) => Given::Number(number),
            _ => Given::Matrix(Matrix::new(&mut random, &graph.declarations.arguments[argument], size)),
        }
    };
    let arguments = roles.iter().map(given).collect();
    Program { graph, arguments }
}

impl Generator {
    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Node {
        self.used.extend(operands.iter().copied());
        let node = self.graph.add_node(operation, operands, Origin::default());
        self.graph.regions[self.region].nodes.push(node);
        node
    }

    fn make(&mut self, operation: Operation, operands: &[Value], ty: impl Into<Type>) -> Value {
        let node = self.emit(operation, operands);
        self.graph.add_result(node, ty.into())
    }

    fn tile_op(&mut self, operation: TileOp, operands: &[Value], ty: impl Into<Type>) -> Value {
        self.make(Operation::Tile(operation.into()), operands, ty)
    }

    fn constant(&mut self, ty: Scalar, bits: u64) -> Value {
        self.graph.add_value(ty.into(), Definition::Constant(bits), Location::default())
    }

    fn number(&mut self, number: u32) -> Value {
        self.constant(Scalar::U32, number.into())
    }

    fn input(&mut self, input: Input) -> Value {
        self.graph.add_value(Scalar::U32.into(), Definition::Input(input), Location::default())
    }

    fn with(&mut self, operator: Operator, value: Value, number: u32) -> Value {
        let own = self.graph.scalar(value);
        let ty = if let Operator::Compare(_) = operator { Scalar::Bool } else { own };
        let operands = [value, self.constant(own, number.into())];
        self.make(Operation::Assign(operator), &operands, ty)
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        self.make(Operation::Assign(Operator::Add), &[a, b], self.graph.scalar(a))
    }

    /// The number, which the compiler may or may not know.
    fn perhaps_hidden(&mut self, number: u32) -> Value {
        if self.random.percent(55) {
            return self.number(number);
        }
        let known = self.roles.iter().find_map(|(argument, role)| match role.0 {
            Role::Number(known) => Some((argument, known)),
            _ => None,
        });
        let (argument, known) = known.unwrap_or_else(|| {
            (self.declare(ArgumentKind::Value(Scalar::U32.into()), Role::Number(number), [0; 2]), number)
        });
        let hidden = self.input(Input::Argument(argument));
        self.with(Operator::Add, hidden, number.wrapping_sub(known))
    }

    fn kind_of(&self, tile: Value) -> Kind {
        let tile = self.graph.values[tile].ty.as_tile().expect("it is a tile");
        Kind { element: tile.element.scalar(), size: tile.size(), spread: tile.spread }
    }

    fn some_spread(&mut self) -> Spread {
        if self.parted || self.random.percent(self.wave_percent) { Spread::Wave } else { Spread::Group }
    }

    /// Whether a tile is small enough to leave room for others.
    fn fits(&self, [rows, columns]: [u32; 2], spread: Spread) -> bool {
        let waves = if spread == Spread::Group { self.waves } else { 1 };
        rows * columns / (self.target.wave_size() * waves) <= self.share
    }

    fn some_size(&mut self, spread: Spread) -> [u32; 2] {
        let mut size = [0, 1].map(|_| self.random.pick(&self.sides));
        while !self.fits(size, spread) {
            let side = &mut size[self.random.below(2) as usize];
            *side = side.div_ceil(2);
        }
        size
    }

    fn some_kind(&mut self) -> Kind {
        let spread = self.some_spread();
        Kind { element: self.random.pick(&self.elements), size: self.some_size(spread), spread }
    }

    /// The side of a piece, which mostly divides its tile's.
    fn some_part(&mut self, side: u32) -> u32 {
        if self.random.percent(30) {
            return self.random.between(1, side);
        }
        let parts: Vec<u32> =
            [1, 1, 2, 2, 3, 4, 8, side].into_iter().filter(|&parts| side.is_multiple_of(parts)).collect();
        side / self.random.pick(&parts)
    }

    fn some_counting(&mut self) -> Counting {
        self.random.pick(&[Counting::Pieces, Counting::Elements])
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let (may_nest, together) = (self.depth < 2, !self.parted);
        match self.random.pick(&self.statements) {
            Statement::Reshape => self.reshape(),
            Statement::Reduce => self.reduce(),
            Statement::Function => self.function(),
            Statement::Piece => self.piece(),
            Statement::Rearrange => self.rearrange(),
            Statement::Repack => self.repack(),
            Statement::Hold => self.hold(),
            Statement::Multiply if self.has_mma() => self.multiply(),
            Statement::Contract if together && self.has_mma() => self.contract(),
            Statement::Update if together => self.update(),
            Statement::DeclareLds if together => self.declare_lds(),
            Statement::WriteLds if together => self.write_lds(),
            Statement::ReadLds if together => self.read_lds(),
            Statement::Drop if together => self.drop_something(),
            Statement::Branch if may_nest => self.branch(),
            Statement::Loop if may_nest => self.repetition(),
            _ => self.elementwise(),
        }
    }

    /// Makes the node's next region. `fill` is given the region, and gives its exit.
    fn region(&mut self, node: Node, fill: impl FnOnce(&mut Self, Region) -> (ExitKind, Values)) {
        let region = self.graph.add_region(node);
        let (outer, tiles, shared) =
            (std::mem::replace(&mut self.region, region), self.pool.len(), self.shared.len());
        self.depth += 1;
        let (kind, values) = fill(self, region);
        self.used.extend(values.iter().copied());
        self.observe_from(tiles);
        self.graph.regions[region].exit = Exit { kind, values, origin: Origin::default() };
        self.pool.truncate(tiles);
        self.shared.truncate(shared);
        (self.region, self.depth) = (outer, self.depth - 1);
    }

    fn body(&mut self, kinds: &[Kind]) -> Values {
        (0..self.random.below(4)).for_each(|_| self.statement());
        kinds.iter().map(|&kind| self.tile(kind)).collect()
    }

    /// The types of what a region gives, which are often those of tiles in scope.
    fn some_results(&mut self) -> Vec<Kind> {
        let kind = |this: &mut Self| {
            this.find(|_| true).map(|tile| this.kind_of(tile)).unwrap_or_else(|| this.some_kind())
        };
        (0..self.random.below(3)).map(|_| kind(self)).collect()
    }

    fn finish(&mut self, node: Node, kinds: &[Kind]) {
        let results: Vec<_> = kinds.iter().map(|&kind| self.graph.add_result(node, kind.into())).collect();
        self.pool.extend(results);
    }

    fn branch(&mut self) {
        let (was_parted, parts) = (self.parted, self.wave_percent > 0 && self.random.percent(50));
        let (bound, counter) = (self.random.pick(&[1, 2, 16, 40]), self.loops.last().map(|it| it.1));
        let subject = match counter.filter(|_| self.random.percent(70)) {
            _ if parts => self.input(Input::WaveId),
            Some(counter) => counter,
            None => self.perhaps_hidden(2),
        };
        let comparison = self.random.pick(&[Comparison::Lt, Comparison::Ge]);
        let condition = self.with(Operator::Compare(comparison), subject, bound);
        self.parted |= parts;
        let (kinds, node) = (self.some_results(), self.emit(Operation::Conditional(None), &[condition]));
        let left = self.loops.last().cloned().filter(|_| !self.parted && self.random.percent(50));
        self.region(node, |this, _| match left {
            Some((target, _, carried)) => (ExitKind::Break(target), this.body(&carried)),
            None => (ExitKind::Yield, this.body(&kinds)),
        });
        self.region(node, |this, _| (ExitKind::Yield, this.body(&kinds)));
        self.parted = was_parted;
        self.finish(node, &kinds);
    }

    fn repetition(&mut self) {
        let (step, start): (u32, u32) =
            (self.random.pick(&[1, 4, 16, 16, 32, 32, 24]), self.random.pick(&[0, 0, 0, 16, 3]));
        let trips = self.random.pick(&[0, 1, 2, 3, 4, 5, 9][..if self.loops.is_empty() { 7 } else { 4 }]);
        let end = (start + trips * step).saturating_sub(self.random.below(step));
        let mut operands = vec![self.perhaps_hidden(start), self.perhaps_hidden(end), self.number(step)];
        let product = (self.random.percent(40) && self.has_mma()).then(|| self.some_product(None));
        let mut kinds = self.some_results();
        kinds.extend(product.map(|product| product.result()));
        kinds.iter().for_each(|&kind| operands.push(self.tile(kind)));
        let is_pipelined = self.random.percent(if self.loops.is_empty() { 70 } else { 30 });
        if is_pipelined {
            let stages = setting(self.random.pick(&[1, 2, 2, 3, 4]));
            self.emit(Operation::Pipeline(stages), &[]);
        }
        let inclusive = self.random.percent(12);
        let node = self.emit(Operation::ForLoop { name: None, inclusive }, &operands);
        self.region(node, |this, region| {
            let counter = this.graph.add_parameter(region, Scalar::U32.into(), Location::default());
            let carried =
                kinds.iter().map(|&kind| this.graph.add_parameter(region, kind.into(), Location::default()));
            let carried: Vec<_> = carried.collect();
            this.pool.extend(&carried);
            this.loops.push((node, counter, kinds.clone()));
            if is_pipelined {
                this.fetch();
            }
            let sum = product.map(|product| this.accumulate(product, carried[carried.len() - 1]));
            let mut values = this.body(&kinds[..kinds.len() - sum.iter().len()]);
            values.extend(sum);
            this.loops.pop();
            (ExitKind::Yield, values)
        });
        self.finish(node, &kinds);
    }
}
