//! The typed control graph, which is the compiler's main IR: structured SSA over typed indices.
//!
//! A [`Graph`] is a tree of regions. A region has parameters (block parameters, which take the place of phis), a
//! list of nodes that run in order, and one [`Exit`]. A value is visible from its definition to the end of its
//! region, nested regions included, and leaves only as the result of a node. Constants and inputs belong to no
//! region and are visible everywhere.
//!
//! The macro builds a graph whose types are partly [`Type::Unknown`], and `typeck` fills them in; the graph is then
//! *checked*. It is *specialised* once the kernel's parameters and the wave size have their values. Every pass
//! keeps this one representation, and narrows what may appear in it.
//!
//! | File | Holds |
//! |---|---|
//! | `mod` | The graph: values, nodes and regions |
//! | `declarations` | What a kernel declares: parameters, arguments, LDS arrays, limits |
//! | `passed` | The arguments' types as a launcher sees them |
//! | `types`, `record`, `statics` | The types of values, and the compile-time numbers in them |
//! | `operation` | What a node does |
//! | `surface` | The operations that exist only until type checking |
//! | `tile`, `lowered` | Tile operations, and what tile lowering makes of them |
//! | `apply` | The user's own functions on tiles |
//! | `inline_asm` | `instruction!` |
//! | `format` | What `println!` says |
//! | `cache`, `effects` | The cache policy and the memory effect of an operation |
//! | `fold` | Constant folding |
//! | `retype` | Changing the element type of a memory |
//! | `source` | Source locations and diagnostics |
//! | `verify` | The verifier |

mod apply;
mod cache;
mod declarations;
mod effects;
mod fold;
mod format;
pub mod inline_asm;
mod lowered;
mod operation;
mod passed;
mod rearrangement;
mod record;
mod retype;
mod source;
mod statics;
mod surface;
mod tile;
mod types;
mod verify;

pub use crate::object::Repr;
pub use crate::object::parameter::{MAX_RANK, max_slice_length};
pub use crate::scalar::Scalar;
pub use crate::target::matrix::Mma;
pub use crate::target::sharing::DmaKind;
pub use apply::{Apply, Copies};
pub use cache::{CachePolicy, Hint, Scope};
pub use declarations::{
    ArgumentData, ArgumentKind, Declarations, Given, LdsData, ParameterData, PriorityData, Setting,
};
pub use effects::Effect;
pub use fold::{float_bits, fold};
pub use format::{Align, Count, Entry, Format, Notation, Segment, Shown, Stream, Style};
pub use lowered::{BUFFER_BYTES, LdsDma};
pub use operation::*;
pub use rearrangement::{Half, Parts, Rearrangement};
pub use record::{Identity, MAX_FIELDS, Record, RecordKind};
pub use source::{Diagnostic, Line, Location, OneLine, Position, Source, SourceFile, internal};
pub use statics::{Constants, Static, StaticOp, Written};
pub use surface::Surface;
pub use tile::{
    Base, Contraction, Counting, Dim, FAR_ORIGIN, FileRequest, Holding, LdsView, MAX_TILE_SIDE, MatrixAccess,
    MmaShape, Route, SCALE_BLOCK, Spread, TileCopy, TileOp, TileType, VIEW_OPERANDS, VectorFile,
};
pub use types::{SizeUse, Type, TypeClass};
pub use verify::{GraphStage, verify};

use crate::inline_vec::InlineVec;
use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

macro_rules! index {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    };
}

index!(Value, "%");
index!(Node, "node");
index!(Region, "region");
index!(Argument, "arg");
index!(Lds, "lds");
index!(
    /// A local variable that is assigned, before the front end has put the graph in SSA form.
    Variable,
    "var"
);
index!(
    /// A `const` parameter of the kernel.
    Parameter,
    "param"
);
index!(
    /// One `#[priority]` annotation.
    Priority,
    "priority"
);
index!(
    /// A piece of the user's text: a name, a condition, an assert's message.
    Text,
    "text"
);

pub type Values = InlineVec<Value>;

/// Regions nest no deeper than this, so a pass may recurse over them.
pub const MAX_DEPTH: usize = 128;

/// The most scalars in an array that is held in registers.
pub const MAX_ARRAY: u64 = 1024;

/// One kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graph {
    pub declarations: Declarations,
    pub values: PrimaryMap<Value, ValueData>,
    pub nodes: PrimaryMap<Node, NodeData>,
    pub regions: PrimaryMap<Region, RegionData>,
    /// The [`Operation::Kernel`] node.
    pub root: Node,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ValueData {
    pub ty: Type,
    pub definition: Definition,
    /// The variable that holds it, for messages and printing only.
    pub name: Option<Text>,
    pub location: Location,
    /// What the user has asked about its register file. `tiles/` sets it, and rewrites pass it on as they do the name.
    #[serde(skip)]
    pub file: Option<FileRequest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Definition {
    Result(Node),
    Parameter(Region),
    /// A scalar's bits, zero-extended from the width of its type.
    Constant(u64),
    /// A number as written, which `typeck` turns into a constant once it knows the type.
    Literal(Literal),
    Input(Input),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Literal {
    Integer {
        magnitude: u64,
        negative: bool,
    },
    /// The decimal text rounded once to each type, as bits.
    Float {
        as_f32: u32,
        as_f64: u64,
    },
}

/// A value that a work-item has when it starts. All but the first five are `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Input {
    Argument(Argument),
    Parameter(Parameter),
    /// A slice's, a matrix's or a tensor's address, as a `u64`.
    Address(Argument),
    /// The stride in elements of a tensor's dimension other than its last, as a `u64`.
    TensorStride(Argument, u8),
    /// A stride as the kernel's own code reads it, about which nothing is assumed. `Stride` and `TensorStride` are
    /// assumed to honour `#[aligned]`. A launch does not check that for a dimension of size 1, which is harmless to
    /// the compiler's addressing, where such a stride is only multiplied by 0, but the user's code must see the
    /// true value.
    GivenStride(Argument, u8),
    TensorSize(Argument, u8),
    /// A matrix's `rows()` or `cols()`.
    Extent(Argument, Dim),
    /// The stride in elements from one row of a matrix to the next.
    Stride(Argument),
    /// The unsigned integer at that byte of a struct, a tuple, an array or an enum. It has up to 32 bits, and is aligned.
    /// Only scalarisation makes it.
    ArgumentPart(Argument, u32),
    /// A slice's `len()`.
    Length(Argument),
    /// The `len()` of the dynamic LDS array. Scalarisation computes it from `DynamicLdsBytes`.
    DynamicLdsLength,
    /// The bytes of LDS that the launch adds to the kernel's own.
    DynamicLdsBytes,
    WaveSize,
    /// `group_id * workgroup size + local_id`, wrapping.
    GlobalId(Axis),
    LocalId(Axis),
    GroupId(Axis),
    GroupCount(Axis),
    /// The work-item's number in its group (x fastest), modulo the wave size.
    LaneId,
    /// That number divided by the wave size.
    WaveId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeData {
    pub operation: Operation,
    pub operands: Values,
    pub results: Values,
    pub regions: InlineVec<Region>,
    pub origin: Origin,
}

/// Where an operation came from. Whatever a pass makes of an operation inherits this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub location: Location,
    /// The innermost priority block. `None` until a pass dissolves the [`Operation::Priority`] nodes.
    pub priority: Option<Priority>,
    /// Whether it may run at any wave priority. That is so for a load that `#[pipeline]` has moved, and for the
    /// barriers and address arithmetic that the compiler adds for a tile.
    pub floats: bool,
    /// Whether it seldom runs, because it handles the edge of a matrix. Registers and compile time are better spent
    /// elsewhere.
    pub cold: bool,
}

impl From<Location> for Origin {
    fn from(location: Location) -> Self {
        Origin { location, priority: None, floats: false, cold: false }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RegionData {
    pub parameters: Values,
    pub nodes: Vec<Node>,
    pub exit: Exit,
}

/// How a region ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exit {
    pub kind: ExitKind,
    pub values: Values,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExitKind {
    /// Passes the values to the node that owns the region.
    Yield,
    /// Leaves an enclosing block or loop, with the values as its results. `return` leaves the root, and
    /// `continue` leaves a block around the loop's body.
    Break(Node),
    /// Never reached, because control never falls out of the region's last node.
    #[default]
    Unreachable,
}

impl Graph {
    /// A kernel that does nothing.
    pub fn new(declarations: Declarations) -> Self {
        let origin = declarations.location.into();
        let mut graph = Graph {
            declarations,
            values: PrimaryMap::new(),
            nodes: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            root: Node(0),
        };
        graph.root = graph.add_node(Operation::Kernel, &[], origin);
        let body = graph.add_region(graph.root);
        graph.regions[body].exit = Exit { kind: ExitKind::Yield, values: Values::new(), origin };
        graph
    }

    /// The root's region.
    pub fn body(&self) -> Region {
        self.nodes[self.root].regions[0]
    }

    pub fn add_value(&mut self, ty: Type, definition: Definition, location: Location) -> Value {
        self.values.push(ValueData { ty, definition, name: None, location, file: None })
    }

    /// Makes a node that is in no region yet.
    pub fn add_node(&mut self, operation: Operation, operands: &[Value], origin: Origin) -> Node {
        let (operands, results, regions) = (Values::from_slice(operands), Values::new(), InlineVec::new());
        self.nodes.push(NodeData { operation, operands, results, regions, origin })
    }

    pub fn add_result(&mut self, node: Node, ty: Type) -> Value {
        let value = self.add_value(ty, Definition::Result(node), self.nodes[node].origin.location);
        self.nodes[node].results.push(value);
        value
    }

    /// Gives the node one more region, empty and with an unreachable end.
    pub fn add_region(&mut self, node: Node) -> Region {
        let region = self.regions.push(RegionData::default());
        self.nodes[node].regions.push(region);
        region
    }

    pub fn add_parameter(&mut self, region: Region, ty: Type, location: Location) -> Value {
        let value = self.add_value(ty, Definition::Parameter(region), location);
        self.regions[region].parameters.push(value);
        value
    }

    /// The scalar type of a value, or of its elements. The graph must have been checked.
    pub fn scalar(&self, value: Value) -> Scalar {
        self.values[value].ty.scalar()
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.values[value].definition {
            Definition::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The node that has the value as a result.
    pub fn producer(&self, value: Value) -> Option<&NodeData> {
        match self.values[value].definition {
            Definition::Result(node) => Some(&self.nodes[node]),
            _ => None,
        }
    }

    /// The operator and operands of the [`Operation::Assign`] that gives the value.
    pub fn expression(&self, value: Value) -> Option<(Operator, &[Value])> {
        let node = self.producer(value)?;
        match node.operation {
            Operation::Assign(operator) => Some((operator, &node.operands)),
            _ => None,
        }
    }

    /// Splits an integer into `variable + constant`. The variable part is `None` if the whole is a constant.
    pub fn split_constant(&self, value: Value) -> (Option<Value>, u64) {
        match self.expression(value) {
            Some((Operator::Add, &[rest, term])) if let Some(bits) = self.constant(term) => {
                (Some(rest), bits)
            }
            _ => self.constant(value).map_or((Some(value), 0), |bits| (None, bits)),
        }
    }

    /// Visits the nodes under a region in program order, each before its own regions.
    pub fn walk<'a>(&'a self, region: Region, visit: &mut impl FnMut(Node, &'a NodeData)) {
        for &node in &self.regions[region].nodes {
            let data = &self.nodes[node];
            visit(node, data);
            for &inner in &data.regions {
                self.walk(inner, visit);
            }
        }
    }

    /// The values that are an operand of some node or exit.
    pub fn used_values(&self) -> EntitySet<Value> {
        let mut used = EntitySet::new();
        self.walk(self.body(), &mut |_, data| {
            let exits = data.regions.iter().flat_map(|&region| &self.regions[region].exit.values);
            used.extend(data.operands.iter().chain(exits).copied());
        });
        used
    }

    /// The graph as the macro embeds it. The bytes are private to one version of these crates.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a graph has nothing that cannot be serialised")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, postcard::Error> {
        postcard::from_bytes(bytes)
    }
}
