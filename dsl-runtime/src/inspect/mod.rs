//! The control graph as users see it, through `Kernel::nodes` and when it is printed.
//!
//! Takes a checked graph, at any later stage too, with its uniformity. Gives each node a kind, named as in AMD's
//! rocRoller, and the register class that uniformity implies. `print` writes a graph as text and as dot.

mod print;

use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use std::fmt;

/// What a node of the control graph does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OperationKind {
    /// The root.
    Kernel,
    /// Computes a value.
    Assign,
    /// A labelled block, or the part of a loop's body that `continue` leaves.
    Block,
    /// A `#[priority]` block.
    Priority,
    /// `if`, `&&` or `||`.
    Conditional,
    /// `for`.
    ForLoop,
    /// `while` or `loop`.
    DoWhile,
    /// `#[unroll]`, for the loop after it.
    Unroll,
    /// `assert!`.
    Assert,
    /// `barrier()`.
    Barrier,
    /// `wait_all()`.
    WaitZero,
    /// `sleep(n)`.
    Sleep,
    /// `fence(..)`.
    Fence,
    /// `instruction!(..)`.
    Instruction,
    /// A load of consecutive elements by consecutive work-items.
    LoadLinear,
    /// A load from each lane's own address.
    LoadVgpr,
    /// A load from one address for the whole wave.
    LoadSgpr,
    /// A store of consecutive elements by consecutive work-items.
    StoreLinear,
    /// A store to each lane's own address.
    StoreVgpr,
    /// `store_uniform`: one store for the whole wave.
    StoreSgpr,
    /// An atomic operation.
    Atomic,
    /// `#[pipeline]`, for the loop after it.
    Pipeline,
    /// `#[set_coordinate]`.
    SetCoordinate,
    /// `drop(x)`.
    Deallocate,
    /// `schedule_barrier()`, or either end of an `#[interleave]` block.
    ScheduleBarrier,
    /// A load of a tile from a matrix.
    LoadTiled,
    /// A store of a tile to a matrix.
    StoreTiled,
    /// A load of a tile from LDS.
    LoadLdsTile,
    /// A store of a tile to LDS.
    StoreLdsTile,
    /// A copy from a matrix to LDS, through registers or by whichever way the target does best.
    CopyTile,
    /// Such a copy under `#[copy(via = direct)]`.
    LoadTileDirect2Lds,
    /// Such a copy under `#[copy(via = tensor)]`.
    LoadTiledTdmToLds,
    /// `wait()`, for the copies into an LDS tile.
    WaitCopy,
    /// `mma` or `mma_scaled`.
    Multiply,
    /// `contract`.
    TensorContraction,
    /// `exchange()`.
    Exchange,
    /// `Prng::seed` or `Prng::seed_per_item`.
    SeedPrng,
    /// `map`, `row_reduce` or another method of tiles that takes a function, which is its body.
    TileFunction,
    /// `println!`, `dbg!`, or the message of an assertion that formats values.
    Print,
}

impl OperationKind {
    /// Whether such a node has others inside it.
    pub fn has_body(self) -> bool {
        matches!(
            self,
            Self::Kernel
                | Self::Block
                | Self::Priority
                | Self::Conditional
                | Self::ForLoop
                | Self::DoWhile
                | Self::SetCoordinate
                | Self::TileFunction
        )
    }

    /// Whether such a node carries a variable type: the type of the elements in memory.
    pub fn has_variable_type(self) -> bool {
        use OperationKind::*;
        matches!(
            self,
            LoadLinear
                | LoadVgpr
                | LoadSgpr
                | StoreSgpr
                | LoadTiled
                | StoreTiled
                | LoadLdsTile
                | StoreLdsTile
                | CopyTile
                | LoadTileDirect2Lds
                | LoadTiledTdmToLds
                | Exchange
        )
    }
}

impl fmt::Display for OperationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// The registers that a value needs. On a target whose scalar unit lacks an operation, a uniform value may still end
/// up in a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegisterClass {
    /// One value for the whole wave.
    Sgpr,
    /// One value for each lane.
    Vgpr,
    /// One bit for each lane.
    LaneMask,
}

impl fmt::Display for RegisterClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["SGPR", "VGPR", "MASK"][*self as usize])
    }
}

/// A graph with its uniformity, on which the kinds of its nodes depend.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub graph: &'a Graph,
    pub uniformity: &'a Uniformity,
}

impl View<'_> {
    pub fn kind(self, node: Node) -> OperationKind {
        use OperationKind as Kind;
        let data = &self.graph.nodes[node];
        let is_linear =
            |access: &Access| access.memory != Memory::Pointer && self.is_linear(data.operands[0]);
        match &data.operation {
            Operation::Kernel => Kind::Kernel,
            Operation::Assign(_) | Operation::Wave(_) | Operation::Surface(_) => Kind::Assign,
            Operation::ReadArgument(_) => Kind::Assign,
            Operation::SeedPrng { .. } => Kind::SeedPrng,
            Operation::Block => Kind::Block,
            Operation::Priority(_) => Kind::Priority,
            Operation::Conditional(_) => Kind::Conditional,
            Operation::ForLoop { .. } => Kind::ForLoop,
            Operation::DoWhile { .. } => Kind::DoWhile,
            Operation::Unroll(_) | Operation::UnrollOverArrays => Kind::Unroll,
            Operation::Assert(_) => Kind::Assert,
            Operation::Print(_) | Operation::Append(_) => Kind::Print,
            Operation::Barrier | Operation::BarrierThenLdsWait => Kind::Barrier,
            Operation::WaitZero => Kind::WaitZero,
            Operation::Sleep(_) => Kind::Sleep,
            Operation::Fence(..) => Kind::Fence,
            Operation::Load(access) if is_linear(access) => Kind::LoadLinear,
            Operation::Load(_) if self.uniformity.is_uniform(data.results[0]) => Kind::LoadSgpr,
            Operation::Load(_) => Kind::LoadVgpr,
            Operation::Store(access) if access.once_per_wave => Kind::StoreSgpr,
            Operation::Store(access) if is_linear(access) => Kind::StoreLinear,
            Operation::Store(_) => Kind::StoreVgpr,
            Operation::Atomic(..) => Kind::Atomic,
            Operation::Pipeline(_) => Kind::Pipeline,
            Operation::SetCoordinate(_) => Kind::SetCoordinate,
            Operation::Deallocate(_) => Kind::Deallocate,
            Operation::ScheduleBarrier(_) => Kind::ScheduleBarrier,
            Operation::Tile(operation) => match &**operation {
                TileOp::Load(_) => Kind::LoadTiled,
                TileOp::Store(_) => Kind::StoreTiled,
                TileOp::LoadLds(_) => Kind::LoadLdsTile,
                TileOp::StoreLds(_) => Kind::StoreLdsTile,
                TileOp::Copy(copy) => match copy.route {
                    None | Some(Route::Registers) => Kind::CopyTile,
                    Some(Route::Direct) => Kind::LoadTileDirect2Lds,
                    Some(Route::Tensor) => Kind::LoadTiledTdmToLds,
                },
                TileOp::LoadElement(_) | TileOp::LoadLdsElement(_) => Kind::LoadVgpr,
                TileOp::StoreElement(_) | TileOp::StoreLdsElement(_) => Kind::StoreVgpr,
                TileOp::Wait(_) => Kind::WaitCopy,
                TileOp::Multiply(_) => Kind::Multiply,
                TileOp::Contract(_) => Kind::TensorContraction,
                TileOp::Append(_) => Kind::Print,
                TileOp::Exchange => Kind::Exchange,
                TileOp::Apply(_) => Kind::TileFunction,
                _ => Kind::Assign,
            },
            Operation::Mma(_) => Kind::Multiply,
            Operation::LdsDma(dma) if dma.kind == DmaKind::Tensor => Kind::LoadTiledTdmToLds,
            Operation::LdsDma(_) => Kind::LoadTileDirect2Lds,
            Operation::AwaitCopies(_) => Kind::WaitCopy,
            Operation::LdsBarrier => Kind::Barrier,
            Operation::BufferDescriptor | Operation::Packed(_) => Kind::Assign,
            Operation::SwapLanes(_) => Kind::Exchange,
            Operation::InlineAsm(_) | Operation::Instruction(_) => Kind::Instruction,
        }
    }

    /// Whether the value is a work-item's x id plus something uniform.
    fn is_linear(self, mut value: Value) -> bool {
        while let Some((Operator::Add, &[a, b])) = self.graph.expression(value) {
            match (self.uniformity.is_uniform(a), self.uniformity.is_uniform(b)) {
                (true, false) => value = b,
                (false, true) => value = a,
                _ => return false,
            }
        }
        matches!(
            self.graph.values[value].definition,
            Definition::Input(Input::GlobalId(Axis::X) | Input::LocalId(Axis::X))
        )
    }

    /// The registers that an `Assign`'s result needs. `None` for any other kind.
    pub fn register_class(self, node: Node) -> Option<RegisterClass> {
        let &result =
            self.graph.nodes[node].results.first().filter(|_| self.kind(node) == OperationKind::Assign)?;
        Some(match self.graph.values[result].ty {
            Type::Tile(_) => RegisterClass::Vgpr,
            _ if self.uniformity.is_uniform(result) => RegisterClass::Sgpr,
            Type::Scalar(Scalar::Bool) => RegisterClass::LaneMask,
            _ => RegisterClass::Vgpr,
        })
    }

    /// The type of the elements that the node moves, if its kind [has one](OperationKind::has_variable_type).
    pub fn variable_type(self, node: Node) -> Option<Scalar> {
        let data = &self.graph.nodes[node];
        if let Some(TileOp::Copy(TileCopy { from: access, .. }) | TileOp::Store(access)) =
            data.operation.tile()
        {
            return Some(self.graph.declarations.matrix_element(access.matrix));
        }
        let moved = data.results.first().or(data.operands.last());
        moved.filter(|_| self.kind(node).has_variable_type()).map(|&value| self.graph.scalar(value))
    }

    /// A loop's name, a condition's text, or an assert's message.
    pub fn name(self, node: Node) -> Option<Text> {
        match self.graph.nodes[node].operation {
            Operation::ForLoop { name, .. } | Operation::DoWhile { name } | Operation::Conditional(name) => {
                name
            }
            Operation::Assert(text) | Operation::SetCoordinate(text) => Some(text),
            _ => None,
        }
    }
}
