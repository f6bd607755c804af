//! Makes a kernel stop at an access out of range, or where it makes a NaN, if the options ask for that.
//!
//! Takes a checked, specialised graph, and puts an assertion with a message beside each operation that can go wrong:
//!
//! ```text
//! v = x[i]     =>    assert!(i < x.len(), "index {i} is out of range of `x`, .."); v = x[i]
//! q = a / b    =>    q = a / b; assert!(!q.is_nan() || a.is_nan() || b.is_nan(), "a NaN is made from {a} and {b}")
//! ```
//!
//! It runs before any optimisation, so it tests what the source does. Machine code would mislead: it masks lanes by
//! sending them out of range, runs both arms of short `if`s, and computes `1.0 / 0.0` by way of a NaN.

use crate::ir::Comparison::{Ge, Gt, Lt, Ne};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::object::printing::ROW_SHIFT;
use crate::typeck::all_of_mask;

/// Something that is no error in a kernel, but at which a launch can be made to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// An index outside its slice or array, or a tile that is not wholly inside its matrix or LDS tile.
    OutOfRange,
    /// An operation that gives a NaN although none of its operands is one.
    Nan,
}

pub fn insert_stops(graph: &mut Graph, stops: &[Stop]) {
    let mut pending = Vec::from_iter((!stops.is_empty()).then(|| graph.body()));
    while let Some(region) = pending.pop() {
        let mut nodes = Vec::new();
        for node in std::mem::take(&mut graph.regions[region].nodes) {
            let data = graph.nodes[node].clone();
            // The function of a reduction or a sort also runs on padding, and may have no effects.
            pending.extend(
                data.regions.iter().filter(|_| data.operation.apply().and_then(Apply::along).is_none()),
            );
            let mut inserter = StopInserter { graph, nodes: &mut nodes, origin: data.origin };
            if stops.contains(&Stop::OutOfRange) {
                inserter.test_ranges(&data);
            }
            inserter.nodes.push(node);
            if stops.contains(&Stop::Nan) {
                inserter.test_nans(&data);
            }
        }
        graph.regions[region].nodes = nodes;
    }
}

/// An array or a slice that an operation indexes.
struct Indexed {
    /// For messages.
    name: String,
    ty: Type,
    /// Its length, if that is given at launch and not by its type.
    length: Option<Input>,
    /// Which lanes access it, if not all do.
    takes_part: Option<Value>,
}

impl Indexed {
    fn new(name: Option<&String>, ty: Type) -> Indexed {
        let name = name.map_or("an array".into(), |name| format!("`{name}`"));
        Indexed { name, ty, length: None, takes_part: None }
    }
}

struct StopInserter<'a> {
    graph: &'a mut Graph,
    nodes: &'a mut Vec<Node>,
    origin: Origin,
}

impl StopInserter<'_> {
    fn ty(&self, value: Value) -> &Type {
        &self.graph.values[value].ty
    }

    fn leaf(&mut self, ty: Scalar, definition: Definition) -> Value {
        self.graph.add_value(ty.into(), definition, self.origin.location)
    }

    fn u32(&mut self, number: u32) -> Value {
        self.leaf(Scalar::U32, Definition::Constant(number.into()))
    }

    fn emit(&mut self, operation: Operation, operands: &[Value], ty: Type) -> Value {
        let node = self.graph.add_node(operation, operands, self.origin);
        self.nodes.push(node);
        self.graph.add_result(node, ty)
    }

    /// The result is a tile if an operand is.
    fn assign(&mut self, operator: Operator, element: Scalar, operands: &[Value]) -> Value {
        let tile = operands.iter().find_map(|&operand| self.ty(operand).as_tile());
        let ty = tile.map_or(element.into(), |tile| Type::tile(element, tile.shape.clone(), tile.spread));
        self.emit(Operation::Assign(operator), operands, ty)
    }

    fn test(&mut self, operator: Operator, operands: &[Value]) -> Value {
        self.assign(operator, Scalar::Bool, operands)
    }

    /// Fails where `is_wrong` is true. The message has a `{}` for each value. Under a mask, it also names the element.
    fn stop_if(&mut self, mut is_wrong: Value, message: &str, values: &[Value]) {
        let (mut message, mut values) = (message.to_owned(), values.to_vec());
        if self.ty(is_wrong).as_tile().is_some() {
            let at = self.emit(Operation::Tile(TileOp::FirstTrue.into()), &[is_wrong], Scalar::U32.into());
            let [none, shift, low] =
                [u32::MAX, ROW_SHIFT, (1 << ROW_SHIFT) - 1].map(|number| self.u32(number));
            is_wrong = self.test(Compare(Ne), &[at, none]);
            message += ", in row {} and column {} of a tile";
            values.extend([(Shr, shift), (And, low)].map(|(op, by)| self.assign(op, Scalar::U32, &[at, by])));
        }
        let mut segments = Vec::new();
        for (text, index) in message.split("{}").zip(0u32..) {
            segments.extend(
                index.checked_sub(1).map(|last| Segment::Value(Shown::Operand(last), Style::debug())),
            );
            segments.push(Segment::Text(text.into()));
        }
        let format = Format { stream: Stream::Failure, segments };
        let print = self.graph.add_node(Operation::Print(format.into()), &values, self.origin);
        let branch = self.graph.add_node(Operation::Conditional(None), &[is_wrong], self.origin);
        for nodes in [vec![print], Vec::new()] {
            let region = self.graph.add_region(branch);
            let exit = Exit { kind: ExitKind::Yield, values: Values::new(), origin: self.origin };
            self.graph.regions[region] = RegionData { parameters: Values::new(), nodes, exit };
        }
        self.nodes.push(branch);
        let (is_right, text) = (self.test(Not, &[is_wrong]), self.graph.declarations.texts.push(message));
        self.nodes.push(self.graph.add_node(Operation::Assert(text), &[is_right], self.origin));
    }

    fn test_ranges(&mut self, data: &NodeData) {
        let operands = &data.operands[..];
        match &data.operation {
            Operation::Assign(operator @ (Extract | Insert)) => {
                let name =
                    self.graph.values[operands[0]].name.map(|name| &self.graph.declarations.texts[name]);
                let array = Indexed::new(name, self.ty(operands[0]).clone());
                let indexes = &operands[1..operands.len() - usize::from(*operator == Insert)];
                self.test_path(array, None, indexes);
            }
            Operation::Load(access) => self.test_access(access, operands, 0),
            Operation::Store(access) => self.test_access(access, operands, 1),
            Operation::Atomic(access, atomic) => {
                self.test_access(access, operands, atomic.op.data_operands())
            }
            Operation::Tile(operation) => self.test_tile(operation, data),
            _ => {}
        }
    }

    /// `data` is as for [`Access::address_length`].
    fn test_access(&mut self, access: &Access, operands: &[Value], data: usize) {
        let (address, declarations) =
            (&operands[..access.address_length(operands.len(), data)], &self.graph.declarations);
        let (mut memory, indexes) = match access.memory {
            Memory::Slice(slice) => {
                let ty = Type::array(declarations.element(slice).clone(), Static::Number(0));
                let memory = Indexed::new(Some(&declarations.arguments[slice].name), ty);
                (Indexed { length: Some(Input::Length(slice)), ..memory }, address)
            }
            Memory::Lds(lds) => {
                let LdsData { name, ty, .. } = &declarations.lds[lds];
                let length = (declarations.dynamic_lds == Some(lds)).then_some(Input::DynamicLdsLength);
                (Indexed { length, ..Indexed::new(Some(name), ty.clone()) }, address)
            }
            _ => {
                let Type::Pointer { element, .. } = self.ty(address[0]) else { return };
                (Indexed::new(None, (**element).clone()), &address[1..])
            }
        };
        memory.takes_part =
            access.once_per_wave.then(|| self.emit(Operation::Wave(WaveOp::Elect), &[], Scalar::Bool.into()));
        self.test_path(memory, access.path.as_deref(), indexes);
    }

    /// Without a path, each step is an index.
    fn test_path(&mut self, whole: Indexed, path: Option<&[Step]>, mut indexes: &[Value]) {
        let Indexed { mut name, ty, mut length, takes_part } = whole;
        let (mut ty, inner_name) = (&ty, format!("an array in {name}"));
        for step in path.map_or(vec![Step::Index; indexes.len()], <[Step]>::to_vec) {
            if let (Step::Field(field), Type::Record(record)) = (step, ty) {
                ty = &record.fields[field as usize].1;
            } else {
                let (element, fixed) = ty.as_array().expect("the graph has been checked");
                let index = *indexes.split_off_first().expect("each step has its index");
                match length.take() {
                    Some(given) => {
                        let length = self.leaf(Scalar::U32, Definition::Input(given));
                        self.test_index(&name, index, length, takes_part);
                    }
                    None if self.graph.constant(index).is_some_and(|index| index < fixed.into()) => {}
                    None => {
                        let length = self.u32(fixed);
                        self.test_index(&name, index, length, takes_part);
                    }
                }
                ty = element;
            }
            name.clone_from(&inner_name);
        }
    }

    fn test_index(&mut self, name: &str, index: Value, length: Value, takes_part: Option<Value>) {
        // An index outside `&x[a..b]` has been replaced by one outside all memory. The user knows it by its own value.
        if let Some((Select, &[is_inside, _, beyond])) = self.graph.expression(index)
            && self.graph.constant(beyond) == Some(u32::MAX.into())
            && let Some((Compare(Lt), &[index, length])) = self.graph.expression(is_inside)
            && self.graph.scalar(index) == Scalar::U32
        {
            self.test_index(&format!("a part of {name}"), index, length, takes_part);
        }
        let is_outside = self.test(Compare(Ge), &[index, length]);
        let is_wrong = takes_part.map_or(is_outside, |takes_part| self.test(And, &[is_outside, takes_part]));
        let message = format!("index {{}} is out of range of {name}, whose length is {{}}");
        self.stop_if(is_wrong, &message, &[index, length]);
    }

    fn test_tile(&mut self, operation: &TileOp, data: &NodeData) {
        let size_of = |tile: Value| self.ty(tile).as_tile().expect("it is a tile").size();
        let size = match operation {
            TileOp::Load(_) | TileOp::Contract(_) => size_of(data.results[0]),
            TileOp::Store(_) => size_of(data.operands[2]),
            TileOp::LoadLds(view) | TileOp::StoreLds(view) | TileOp::Copy(TileCopy { to: view, .. }) => {
                self.test_lds_view(view, &data.operands);
                view.size()
            }
            TileOp::LoadElement(_) | TileOp::StoreElement(_) => [1, 1],
            TileOp::LoadLdsElement(view) | TileOp::StoreLdsElement(view) => {
                self.test_lds_view(view, &data.operands);
                let name = format!("`{}`", self.graph.declarations.lds[view.lds].name);
                return self.test_piece(&name, view.size(), [1, 1], Counting::Elements, &data.operands[3..]);
            }
            TileOp::Element => {
                let whole = size_of(data.operands[0]);
                return self.test_piece("a tile", whole, [1, 1], Counting::Elements, &data.operands[1..]);
            }
            &TileOp::WaveSubtile(counting) => {
                let [whole, piece] = [data.operands[0], data.results[0]].map(size_of);
                return self.test_piece("a tile", whole, piece, counting, &data.operands[1..]);
            }
            _ => return,
        };
        let (origin, views) = operation.matrix_operands();
        let mut views = data.operands.get(views..).unwrap_or_default().chunks(VIEW_OPERANDS);
        for (index, access) in operation.matrices().iter().enumerate() {
            let extents = match access.matrix {
                Base::Whole(matrix) => {
                    Dim::BOTH.map(|dim| self.leaf(Scalar::U32, Definition::Input(Input::Extent(matrix, dim))))
                }
                _ => views.next().map(|view| [view[1], view[2]]).expect("a view has its operands"),
            };
            let name = match (access.matrix, self.graph.declarations.matrix_name(access.matrix)) {
                (Base::Whole(_), name) => format!("`{name}`"),
                (Base::View(_), name) => format!("a view of `{name}`"),
                (Base::Raw { .. }, name) => name.into(),
            };
            // Each of a contraction's matrices gives the result one side, and all of its other side is summed.
            let sides = match operation {
                TileOp::Contract(contraction) => vec![(index, contraction.summed[index].other())],
                _ => vec![(0, Dim::Row), (1, Dim::Column)],
            };
            for (side, dim) in sides {
                self.test_side(&name, dim, data.operands[origin + side], size[side], extents[dim as usize]);
            }
        }
    }

    /// `start` is a tile if the access gathers or scatters.
    fn test_side(&mut self, name: &str, dim: Dim, start: Value, side: u32, extent: Value) {
        let sides = dim.plural();
        if self.ty(start).as_tile().is_some() {
            let is_outside = self.test(Compare(Ge), &[start, extent]);
            return self.stop_if(
                is_outside,
                &format!("an index is out of range of the {{}} {sides} of {name}"),
                &[extent],
            );
        }
        let side_value = self.u32(side);
        let room = self.assign(SaturatingSub, Scalar::U32, &[extent, start]);
        let is_outside = self.test(Compare(Gt), &[side_value, room]);
        let message = match side {
            1 => format!("{} {{}} is out of range of {name}, which has {{}}", sides.trim_end_matches('s')),
            _ => format!("{side} {sides} from {{}} on are out of range of {name}, which has {{}}"),
        };
        self.stop_if(is_outside, &message, &[start, extent]);
    }

    fn test_lds_view(&mut self, view: &LdsView, operands: &[Value]) {
        let LdsData { name, ty, .. } = self.graph.declarations.lds[view.lds].clone();
        let whole = ty.as_array().and_then(|(slot, _)| slot.as_tile()).expect("the array is a tile").size();
        self.test_path(Indexed::new(Some(&name), ty), None, &operands[..1]);
        self.test_piece(&format!("`{name}`"), whole, view.size(), view.counting, &operands[1..]);
    }

    /// `at` starts with the piece's position, down and across.
    fn test_piece(&mut self, name: &str, whole: [u32; 2], size: [u32; 2], counting: Counting, at: &[Value]) {
        for (side, dim) in Dim::BOTH.into_iter().enumerate() {
            let step = counting.steps(size)[side];
            let [step, most, extent] = [step, u32::MAX / step, whole[side]].map(|number| self.u32(number));
            let position = self.assign(Min, Scalar::U32, &[at[side], most]);
            let start = self.assign(Mul, Scalar::U32, &[position, step]);
            self.test_side(name, dim, start, size[side], extent);
        }
    }

    fn is_float(&self, value: Value) -> bool {
        self.graph.scalar(value).is_float() || self.graph.scalar(value).is_small_float()
    }

    fn test_nans(&mut self, data: &NodeData) {
        let is_elementwise = match &data.operation {
            Operation::Assign(operator) if can_make_nan(*operator) => true,
            // An overflow is a NaN in the small floats that have no infinity.
            Operation::Assign(Cast | RoundStochastic)
                if self.graph.scalar(data.results[0]).is_small_float() =>
            {
                true
            }
            Operation::Wave(WaveOp::Reduce(Reduction::Sum) | WaveOp::Scan) | Operation::InlineAsm(_) => false,
            Operation::Tile(operation)
                if matches!(**operation, TileOp::Multiply(_) | TileOp::Reduce(Reduction::Sum, _)) =>
            {
                false
            }
            operation if matches!(operation.apply(), Some(Apply::Reduce(_) | Apply::Scan(_))) => false,
            _ => return,
        };
        let floats =
            |values: &[Value]| Vec::from_iter(values.iter().copied().filter(|&it| self.is_float(it)));
        let (operands, results) = (floats(&data.operands), floats(&data.results));
        // What an instruction loads, or makes of an integer's bits, may have been a NaN all along.
        if operands.is_empty() && !is_elementwise || data.operation.access().is_some() {
            return;
        }
        for result in results {
            let mut is_made = self.is_nan(result);
            for &operand in &operands {
                let is_nan = self.is_nan(operand);
                let mut is_number = self.test(Not, &[is_nan]);
                if data.operation.sees_lanes() {
                    is_number = self.emit(Operation::Wave(WaveOp::All), &[is_number], Scalar::Bool.into());
                } else if !is_elementwise {
                    is_number = all_of_mask(self.graph, self.nodes, self.origin, is_number);
                }
                is_made = self.test(And, &[is_made, is_number]);
            }
            let is_shown = is_elementwise && self.ty(result).as_tile().is_none();
            let shown = if is_shown { &data.operands[..] } else { &[] };
            let from = if is_shown {
                format!(" from {}", vec!["{}"; shown.len()].join(" and "))
            } else {
                String::new()
            };
            self.stop_if(is_made, &format!("a NaN is made{from}"), shown);
        }
    }

    /// A mask for a tile. For an array, whether any element is one.
    fn is_nan(&mut self, value: Value) -> Value {
        if let Some((element, length)) =
            self.ty(value).as_array().map(|(element, length)| (element.clone(), length))
        {
            let none = self.leaf(Scalar::Bool, Definition::Constant(0));
            return (0..length).fold(none, |any, index| {
                let index = self.u32(index);
                let element = self.emit(Operation::Assign(Extract), &[value, index], element.clone());
                let is_nan = self.is_nan(element);
                self.test(Or, &[any, is_nan])
            });
        }
        let is_small = self.graph.scalar(value).is_small_float();
        let wide = if is_small { self.assign(Cast, Scalar::F32, &[value]) } else { value };
        self.test(IsNan, &[wide])
    }
}

/// Whether the operator can give a NaN for numbers.
fn can_make_nan(operator: Operator) -> bool {
    matches!(operator, Add | Sub | Mul | Div | Rem | MulAdd | Dot(_))
        || matches!(operator, Sqrt | Ln | Log2 | Log10 | Ln1p | Powf | Sin | Cos | Tan | Asin | Acos)
        || matches!(operator, FastDiv | FastSqrt | FastRsqrt | FastLn | FastLog2 | FastSin | FastCos)
}
