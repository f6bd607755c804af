//! Tiles: their type, and the operations on them as the user wrote them. The passes in `tiles/` replace all of
//! these.
//!
//! An [`Operation::Assign`](super::Operation::Assign) whose result is a tile works element by element. Each of its
//! operands is a tile of the result's shape and spread, or a scalar that stands for every element.

use super::{
    Apply, Argument, AtomicOp, CachePolicy, Entry, Lds, Location, Memory, Rearrangement, Reduction, Scalar,
    Setting, Static, Type,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TileType {
    /// A scalar, once it is known.
    pub element: Type,
    /// Rows and columns.
    pub shape: [Static; 2],
    pub spread: Spread,
}

/// The set of work-items across which a tile's elements are distributed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Spread {
    /// `Tile`: the workgroup.
    Group,
    /// `WaveTile`: each wave has one of its own.
    Wave,
}

/// An index into a shape or a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dim {
    Row,
    Column,
}

impl Dim {
    pub const BOTH: [Dim; 2] = [Dim::Row, Dim::Column];

    pub fn other(self) -> Dim {
        Dim::BOTH[1 - self as usize]
    }

    /// For messages.
    pub fn plural(self) -> &'static str {
        ["rows", "columns"][self as usize]
    }
}

/// An operation on tiles. Every scalar operand that is not an element is a `u32`. After the operands listed here
/// come the [`VIEW_OPERANDS`] of each matrix that is not [`Base::Whole`].
///
/// A `Load`, `Store` or `Copy` gathers or scatters if its row operand is an R x 1 tile of `u32` with the same
/// spread. That tile gives the matrix row for each row of the tile.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TileOp {
    /// Operands: the row and column of the tile's first element. What lies outside the matrix is zero.
    Load(MatrixAccess),
    /// Operands: a row and a column, then the tile. What lies outside the matrix is not written.
    Store(MatrixAccess),
    /// Operands: the three of the [`LdsView`]. The result has the view's shape and spread.
    LoadLds(LdsView),
    /// Operands: the three of the [`LdsView`], then a tile of its shape and spread.
    StoreLds(LdsView),
    /// From a matrix to LDS. Operands: the three of the [`LdsView`], then a row and a column as for `Load`.
    Copy(TileCopy),
    /// Operands: a slot of the ring. Waits until this wave's part of each asynchronous copy into that slot has
    /// arrived.
    Wait(Lds),
    /// MMA. Operands: `a` (M x K), `b` (K x N) and the accumulator `c` (M x N), of one spread. The result is `c + a
    /// * b`.
    ///
    /// Two more operands scale `a` and `b`. Each is an `e8m0`, or a tile of them with one for each
    /// [`SCALE_BLOCK`] along K: M x K/32 and K/32 x N.
    Multiply(Option<MmaShape>),
    /// Operands: the row and column of the result's first element, within the whole matrix product.
    Contract(Contraction),
    /// The same tile, with a layout conversion allowed: the result need not have its operand's layout.
    Exchange,
    Transpose,
    /// The operand is a scalar, or a tile in which each dimension is the result's or 1.
    Broadcast,
    /// No operands. A tile of `u32`: each element's own row, or column.
    Index(Dim),
    /// Combines the elements along a dimension, which is 1 in the result. `row_sum()` runs along `Column`.
    Reduce(Reduction, Dim),
    /// Applies the user's function, which is the node's one region.
    Apply(Apply),
    /// Operands: a tile, then where the result lies in it, down and across. Those two must be constants once loops
    /// are unrolled.
    Subtile(Counting),
    /// Operands: those of `Subtile`, then a new piece. The result is the whole tile with that piece replaced.
    WithSubtile(Counting),
    /// The scalar in a 1 x 1 tile.
    Item,
    /// Operands: one tile, or two to join. The result has their elements in other places.
    Rearrange(Rearrangement),
    /// Operands: those of `Subtile`, but each wave gives a position of its own, which need not be a constant. The result is
    /// a wave's tile, and all zeros unless it lies wholly inside.
    WaveSubtile(Counting),
    /// Operands: a tile, then a row and a column, which may differ between lanes. The element there, or zero.
    Element,
    /// Operands: a row and a column, which may differ between lanes. The element there, or zero. This and the next three
    /// are each lane's own accesses, which lanes need not reach together.
    LoadElement(MatrixAccess),
    /// Operands: a row and a column, then the element, which has whole bytes. It is dropped if they are out of range.
    StoreElement(MatrixAccess),
    /// Operands: the three of the [`LdsView`], then those of `LoadElement`.
    LoadLdsElement(LdsView),
    /// Operands: the three of the [`LdsView`], then those of `StoreElement`.
    StoreLdsElement(LdsView),
    /// The same tile, held as the user asks.
    Hold(Holding),
    /// Operands: a tile. Makes a remark that says how it is held, and gives nothing.
    ShowLayout,
    /// Operands: a tile. Each work-item appends a record of its share. Only passes make it.
    Append(Entry),
    /// Operands: a mask. Gives each work-item a `u32` with the row and column of the first true element in its own
    /// share, as a record has them, or `u32::MAX`. Only passes make it.
    FirstTrue,
    /// The bits of each row, as elements that are wider or narrower by a power of two.
    Repack,
}

/// The unit in which the position of a subtile is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Counting {
    /// Its own size, as for `subtile`.
    #[default]
    Pieces,
    /// Rows and columns, as for `subtile_at`.
    Elements,
}

impl Counting {
    /// The rows and the columns in one unit, for a subtile of that size.
    pub fn steps(self, size: [u32; 2]) -> [u32; 2] {
        if self == Counting::Pieces { size } else { [1, 1] }
    }

    /// The row or column at which a subtile starts, given its side and its tile's. It fails unless all of it is inside.
    pub fn start(self, position: u64, piece: u32, whole: u32, dim: Dim) -> Result<u32, String> {
        let (start, sides) = (position.saturating_mul(self.steps([piece; 2])[0].into()), dim.plural());
        match self {
            _ if start.saturating_add(piece.into()) <= whole.into() => Ok(start as u32),
            Counting::Pieces => Err(format!(
                "there is no piece {position}: the tile's {whole} {sides} make {} of {piece}",
                whole / piece
            )),
            Counting::Elements => {
                Err(format!("{piece} {sides} from {position} on do not fit in a tile of {whole}"))
            }
        }
    }
}

/// How the user wants a tile held.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holding {
    /// `over_waves::<R, C>()`: into how many parts the waves divide its rows, and its columns.
    OverWaves([Setting; 2]),
    /// `in_vgprs()` or `in_agprs()`.
    In(VectorFile),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VectorFile {
    Vgprs,
    Agprs,
}

/// A call of `in_vgprs()` or `in_agprs()`, or without a file one of `show_layout()`, as it applies to one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileRequest {
    pub file: Option<VectorFile>,
    pub location: Location,
}

impl FileRequest {
    /// The one of two requests for the same registers that counts: this one, unless only the other names a file.
    pub fn or(self, other: Option<FileRequest>) -> FileRequest {
        other.filter(|other| self.file.is_none() && other.file.is_some()).unwrap_or(self)
    }
}

impl VectorFile {
    /// For messages.
    pub fn name(self) -> &'static str {
        ["VGPRs", "AGPRs"][self as usize]
    }
}

/// How many elements along K share a scale.
pub const SCALE_BLOCK: u32 = 32;

/// The most rows or columns of a tile.
pub const MAX_TILE_SIDE: u32 = 1 << 15;

/// The last row or column from which no tile wraps round to 0.
pub const FAR_ORIGIN: u32 = MAX_TILE_SIDE.wrapping_neg();

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MatrixAccess {
    pub matrix: Base,
    pub cache: CachePolicy,
    /// For a store: the atomic operation that combines each with the one in memory,
    /// relaxed and at device scope.
    pub atomic: Option<AtomicOp>,
    /// Set by software pipelining when it has tested the matrix's edges before the loop. The access is then
    /// regular, and wholly in bounds along each dimension marked here. It also takes one more operand: a byte
    /// offset to add to every address.
    pub tested: Option<[bool; 2]>,
}

/// How many operands describe a view: its address (`u64`), its rows and its columns (`u32`), and its stride in
/// elements (`u32` or `u64`).
pub const VIEW_OPERANDS: usize = 4;

/// The memory that a matrix refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Base {
    /// A matrix argument, as it was given.
    Whole(Argument),
    /// A view of an argument: a matrix, a tensor, or a slice of numbers.
    View(Argument),
    /// A view of what a pointer points at. Unless it is mutable, nothing writes that while the kernel runs.
    Raw { element: Scalar, mutable: bool },
}

impl Base {
    pub fn argument(self) -> Option<Argument> {
        match self {
            Base::Whole(argument) | Base::View(argument) => Some(argument),
            Base::Raw { .. } => None,
        }
    }

    pub fn memory(self) -> Memory {
        match self {
            Base::Whole(argument) | Base::View(argument) => Memory::Matrix(argument),
            Base::Raw { mutable: true, .. } => Memory::Pointer,
            Base::Raw { mutable: false, .. } => Memory::Frozen,
        }
    }
}

impl From<Argument> for Base {
    fn from(argument: Argument) -> Base {
        Base::Whole(argument)
    }
}

impl MatrixAccess {
    pub fn new(matrix: impl Into<Base>) -> MatrixAccess {
        MatrixAccess { matrix: matrix.into(), cache: CachePolicy::default(), atomic: None, tested: None }
    }
}

/// A part of an LDS tile. It takes three operands: the slot of a ring, and its position down and across. Unless all
/// of it is in range, a load gives zeros and a store or a copy is dropped.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LdsView {
    pub lds: Lds,
    /// No larger than the LDS tile's shape.
    pub shape: [Static; 2],
    pub spread: Spread,
    pub counting: Counting,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TileCopy {
    pub to: LdsView,
    pub from: MatrixAccess,
    /// `#[copy(via = ..)]`.
    pub route: Option<Route>,
    /// `copy_async`: it is only complete at the next [`TileOp::Wait`] for its slot.
    pub asynchronous: bool,
}

/// How a copy gets from global memory to LDS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Route {
    Registers,
    /// By LDS DMA: each lane's load goes straight to LDS.
    Direct,
    /// By the tensor data mover.
    Tensor,
}

/// `#[mma(shape = (M, N, K))]`.
pub type MmaShape = [Setting; 3];

/// A tile of the product of two matrices, summed over the whole of one dimension of each.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Contraction {
    /// The A operand gives the result its rows, and the B operand its columns.
    pub ab: [MatrixAccess; 2],
    /// The dimension of each that is summed over.
    pub summed: [Dim; 2],
    /// How many elements of the summed dimension each iteration takes.
    pub depth: Setting,
    /// `#[pipeline]`, `#[mma]` and `#[copy]`, for the loop that it becomes.
    pub stages: Option<Setting>,
    pub shape: Option<MmaShape>,
    pub route: Option<Route>,
}

impl TileOp {
    /// The LDS array that it touches. Its first operand is then the slot.
    pub fn lds(&self) -> Option<Lds> {
        match self {
            Self::Wait(lds) => Some(*lds),
            _ => self.lds_view().map(|view| view.lds),
        }
    }

    /// The part of an LDS tile that it loads, stores or fills.
    pub fn lds_view(&self) -> Option<&LdsView> {
        match self {
            Self::LoadLds(view)
            | Self::StoreLds(view)
            | Self::LoadLdsElement(view)
            | Self::StoreLdsElement(view)
            | Self::Copy(TileCopy { to: view, .. }) => Some(view),
            _ => None,
        }
    }

    /// Whether it loads from a matrix or from LDS, and writes neither.
    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Load(_) | Self::LoadLds(_) | Self::LoadElement(_) | Self::LoadLdsElement(_))
    }

    /// Whether it is one lane's access to one element in memory.
    pub fn is_single_access(&self) -> bool {
        matches!(
            self,
            Self::LoadElement(_) | Self::StoreElement(_) | Self::LoadLdsElement(_) | Self::StoreLdsElement(_)
        )
    }

    /// For an operation on matrices: the index of the row operand, and that of the first operand of the first view.
    pub fn matrix_operands(&self) -> (usize, usize) {
        match self {
            Self::Store(_) | Self::StoreElement(_) => (0, 3),
            Self::Copy(_) => (3, 5),
            _ => (0, 2),
        }
    }

    pub fn matrices(&self) -> &[MatrixAccess] {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::LoadElement(access)
            | Self::StoreElement(access)
            | Self::Copy(TileCopy { from: access, .. }) => std::slice::from_ref(access),
            Self::Contract(contraction) => &contraction.ab,
            _ => &[],
        }
    }

    pub fn matrices_mut(&mut self) -> &mut [MatrixAccess] {
        match self {
            Self::Load(access)
            | Self::Store(access)
            | Self::LoadElement(access)
            | Self::StoreElement(access)
            | Self::Copy(TileCopy { from: access, .. }) => std::slice::from_mut(access),
            Self::Contract(contraction) => &mut contraction.ab,
            _ => &mut [],
        }
    }
}

impl TileType {
    /// The graph must have been specialised.
    pub fn size(&self) -> [u32; 2] {
        self.shape.each_ref().map(Static::known)
    }
}

impl LdsView {
    /// All of an LDS tile of that shape, for the whole workgroup.
    pub fn whole(lds: Lds, shape: [Static; 2]) -> LdsView {
        LdsView { lds, shape, spread: Spread::Group, counting: Counting::Pieces }
    }

    /// The graph must have been specialised.
    pub fn size(&self) -> [u32; 2] {
        self.shape.each_ref().map(Static::known)
    }
}
