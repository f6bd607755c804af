//! A graph as indented text, and as Graphviz's dot. Both describe each node in the same words.
//!
//! Assumes that each node has the operands of its operation. The text is for people: nothing parses it.

use super::View;
use crate::analysis::uniformity::Uniformity;
use crate::ir::OneLine;
use crate::ir::*;
use crate::scalar::float_value;
use cranelift_entity::EntityRef;
use std::fmt::{self, Write};

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        View { graph: self, uniformity: &Uniformity::of(self) }.write_tree(f, self.root, 0)
    }
}

/// A cache policy as ` cache(..)`, or nothing for the default one.
fn cache(policy: &CachePolicy) -> String {
    let CachePolicy { nontemporal, scope, bits, hint, non_volatile, coherent } = policy;
    let words = [
        nontemporal.then(|| "nontemporal".into()),
        scope.map(|scope| format!("scope = {scope:?}").to_lowercase()),
        bits.as_ref().map(|bits| format!("bits = {}", bits.value)),
        hint.map(|hint| format!("hint = {}", hint.word())),
        non_volatile.then(|| "non_volatile".into()),
        coherent.then(|| "coherent".into()),
    ];
    let words: Vec<String> = words.into_iter().flatten().collect();
    if words.is_empty() { String::new() } else { format!(" cache({})", words.join(", ")) }
}

impl View<'_> {
    fn value(self, value: Value) -> String {
        let (data, declarations) = (&self.graph.values[value], &self.graph.declarations);
        let along = |name: &str, axis: Axis| format!("{name}().{}", ["x", "y", "z"][axis as usize]);
        match (data.definition, &data.ty) {
            (Definition::Constant(bits), Type::Scalar(Scalar::Bool)) => (bits != 0).to_string(),
            (Definition::Constant(bits), Type::Scalar(Scalar::F32)) => {
                format!("{:?}", f32::from_bits(bits as u32))
            }
            (Definition::Constant(bits), &Type::Scalar(ty)) if ty.is_float() => {
                format!("{:?}", float_value(ty, bits))
            }
            (Definition::Constant(bits), Type::Scalar(ty)) => ty.integer(bits).to_string(),
            (Definition::Input(input), _) => match input {
                Input::Argument(argument) => declarations.arguments[argument].name.clone(),
                Input::ArgumentPart(argument, byte) => {
                    format!("{}[byte {byte}]", declarations.arguments[argument].name)
                }
                Input::Parameter(parameter) => declarations.parameters[parameter].name.clone(),
                Input::Length(slice) => format!("{}.len()", declarations.arguments[slice].name),
                Input::Address(matrix) => format!("{}.address", declarations.arguments[matrix].name),
                Input::Extent(matrix, dim) => {
                    format!("{}.{}()", declarations.arguments[matrix].name, ["rows", "cols"][dim as usize])
                }
                Input::Stride(matrix) => format!("{}.stride()", declarations.arguments[matrix].name),
                Input::TensorSize(tensor, dim) => {
                    format!("{}.size({dim})", declarations.arguments[tensor].name)
                }
                Input::TensorStride(tensor, dim) | Input::GivenStride(tensor, dim) => {
                    format!("{}.stride({dim})", declarations.arguments[tensor].name)
                }
                Input::DynamicLdsLength => "lds_dynamic().len()".into(),
                Input::DynamicLdsBytes => "lds_dynamic().bytes".into(),
                Input::WaveSize => "WAVE_SIZE".into(),
                Input::GlobalId(axis) => along("global_id", axis),
                Input::LocalId(axis) => along("local_id", axis),
                Input::GroupId(axis) => along("group_id", axis),
                Input::GroupCount(axis) => along("group_count", axis),
                Input::LaneId => "lane_id()".into(),
                Input::WaveId => "wave_id()".into(),
            },
            _ => format!("{}{value}", data.name.map_or("", |name| &declarations.texts[name])),
        }
    }

    fn list(self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn definitions(self, values: &[Value]) -> String {
        let typed = |&value: &Value| format!("{}: {}", self.value(value), self.graph.values[value].ty);
        values.iter().map(typed).collect::<Vec<_>>().join(", ")
    }

    fn signature(self) -> String {
        let declarations = &self.graph.declarations;
        let argument = |ArgumentData { name, kind, optional, .. }: &ArgumentData| {
            let (referent, mutable) = match kind {
                ArgumentKind::Value(ty) => return format!("{name}: {ty}"),
                ArgumentKind::Matrix { element, mutable } => (format!("Matrix<{element}>"), mutable),
                ArgumentKind::Tensor { element, mutable, rank } => {
                    (format!("Tensor<{element}, {rank}>"), mutable)
                }
                ArgumentKind::Slice { element, mutable } => (format!("[{element}]"), mutable),
            };
            let ty = format!("&{}{referent}", if *mutable { "mut " } else { "" });
            if *optional { format!("{name}: Option<{ty}>") } else { format!("{name}: {ty}") }
        };
        format!(
            "{}({})",
            declarations.name,
            declarations.arguments.values().map(argument).collect::<Vec<_>>().join(", ")
        )
    }

    /// An access as `memory[index] <- data cache(..)`. Before scalarising, its last `data_operands` operands are the data.
    fn access(self, data: &NodeData, access: &Access, data_operands: usize) -> String {
        let (mut address, values) = data.operands.split_at(match access.addressing {
            Addressing::Bytes { .. } | Addressing::EnclosingWord => 1,
            Addressing::BufferDescriptor { .. } => 6,
            _ => access.address_length(data.operands.len(), data_operands),
        });
        let mut text = match access.memory {
            Memory::Slice(slice) | Memory::Matrix(slice) => {
                self.graph.declarations.arguments[slice].name.clone()
            }
            Memory::Frozen => "frozen".into(),
            Memory::Lds(lds) => self.graph.declarations.lds[lds].name.clone(),
            Memory::Pointer => format!("*{}", self.list(address.split_off(..1).unwrap_or_default())),
        };
        let unit = if matches!(access.addressing, Addressing::Bytes { .. } | Addressing::EnclosingWord) {
            "byte "
        } else {
            ""
        };
        match (access.addressing, address) {
            (Addressing::BufferDescriptor { .. }, &[lane, ref descriptor @ .., wave]) => {
                let (lane, wave) = (self.value(lane), self.value(wave));
                text += &format!("[byte {lane} + {wave} of buffer({})]", self.list(descriptor));
            }
            _ if let Some(path) = &access.path => text.extend(path.iter().map(|step| match step {
                Step::Index => format!("[{}]", self.list(address.split_off(..1).unwrap_or_default())),
                Step::Field(field) => format!(".{field}"),
            })),
            _ => text.extend(address.iter().map(|&index| format!("[{unit}{}]", self.value(index)))),
        }
        text.extend((!values.is_empty()).then(|| format!(" <- {}", self.list(values))));
        match access.addressing {
            Addressing::Bytes { unit, .. } | Addressing::BufferDescriptor { unit } if unit.bytes() < 4 => {
                text += &format!(" as {unit}")
            }
            Addressing::EnclosingWord => text += " for one half",
            Addressing::Transposed { bits } => text += &format!(" transposing {bits} bits"),
            _ => {}
        }
        text + &cache(&access.cache)
    }

    fn inline_asm(self, data: &NodeData, asm: &inline_asm::InlineAsm) -> String {
        let [address, inputs, values] = asm.split(&data.operands);
        let place = asm.access.as_ref().map(|access| {
            let address = NodeData { operands: address.into(), ..data.clone() };
            format!(" at {}", self.access(&address, access, 0))
        });
        let settings =
            asm.settings(values).map(|(it, values)| format!(" {}({})", it.name(), self.list(values)));
        let inline_asm::Signs { neg, abs, sext } = asm.signs;
        let signs = [("neg", neg), ("abs", abs), ("sext", sext)].into_iter().filter(|&(_, bits)| bits != 0);
        let mut text = format!("{}({})", asm.mnemonic, self.list(inputs));
        text.extend(signs.map(|(name, bits)| format!(" {name}({bits:#b})")).chain(settings).chain(place));
        text
    }

    /// A matrix at the position `place`. If it is a view, its operands are taken from the start of `views`.
    fn matrix(self, access: &MatrixAccess, place: String, views: &mut &[Value]) -> String {
        let view = views.split_off(..VIEW_OPERANDS * usize::from(!matches!(access.matrix, Base::Whole(_))));
        let view = view
            .filter(|view| !view.is_empty())
            .map_or(String::new(), |view| format!("({})", self.list(view)));
        format!(
            "{}{view}[{place}]{}",
            self.graph.declarations.matrix_name(access.matrix),
            cache(&access.cache)
        )
    }

    /// An LDS tile, or a slot of a ring.
    fn slot(self, lds: Lds, slot: Value) -> String {
        let LdsData { name, synchronised, .. } = &self.graph.declarations.lds[lds];
        if *synchronised && self.graph.constant(slot) == Some(0) {
            name.clone()
        } else {
            format!("{name}[{}]", self.value(slot))
        }
    }

    fn lds_view(self, view: &LdsView, operands: &[Value]) -> String {
        let LdsView { lds, shape: [rows, columns], spread, counting } = view;
        let is_whole = matches!(&self.graph.declarations.lds[*lds].ty, Type::Array(ring)
            if ring.0.as_tile().is_some_and(|tile| (&tile.shape, tile.spread) == (&view.shape, *spread)))
            && operands[1..3].iter().all(|&index| self.graph.constant(index) == Some(0));
        let method = if *spread == Spread::Wave { "wave_subtile" } else { "subtile" };
        let at = if *counting == Counting::Elements { "_at" } else { "" };
        let part =
            (!is_whole).then(|| format!(".{method}{at}<{rows}, {columns}>({})", self.list(&operands[1..3])));
        self.slot(*lds, operands[0]) + &part.unwrap_or_default()
    }

    /// What software pipelining has added to an access: the dimensions whose edges it need not test, and an offset.
    fn tested(self, operation: &TileOp, operands: &[Value]) -> String {
        let (Some(inside), Some(&bytes)) =
            (operation.matrices().iter().find_map(|it| it.tested), operands.last())
        else {
            return String::new();
        };
        let dims: Vec<_> =
            ["rows", "cols"].into_iter().zip(inside).filter_map(|(dim, is)| is.then_some(dim)).collect();
        format!(" + {} bytes, inside({})", self.value(bytes), dims.join(", "))
    }

    fn tile(self, operation: &TileOp, operands: &[Value]) -> String {
        let shaped = |shape: &Option<MmaShape>| {
            shape
                .as_ref()
                .map_or(String::new(), |[m, n, k]| format!(" shape({}, {}, {})", m.value, n.value, k.value))
        };
        let (row, first_view) = operation.matrix_operands();
        let (place, views) =
            (|| self.list(&operands[row..row + 2]), &mut operands.get(first_view..).unwrap_or_default());
        match operation {
            TileOp::Load(access) | TileOp::LoadElement(access) => self.matrix(access, place(), views),
            TileOp::Store(access) | TileOp::StoreElement(access) => {
                let atomic = access.atomic.map_or(String::new(), |op| format!("{op:?} "));
                format!("{atomic}{} <- {}", self.matrix(access, place(), views), self.value(operands[2]))
            }
            TileOp::LoadLds(view) => self.lds_view(view, operands),
            TileOp::StoreLds(view) => {
                format!("{} <- {}", self.lds_view(view, operands), self.list(&operands[3..]))
            }
            TileOp::Copy(TileCopy { to, from, route, asynchronous }) => format!(
                "{} <- {}{}{}",
                self.lds_view(to, operands),
                self.matrix(from, place(), views),
                if *route == Some(Route::Registers) { " via registers" } else { "" },
                if *asynchronous { " async" } else { "" }
            ),
            TileOp::LoadLdsElement(view) | TileOp::StoreLdsElement(view) => {
                let stored =
                    operands.get(5).map_or(String::new(), |&value| format!(" <- {}", self.value(value)));
                format!("{}[{}]{stored}", self.lds_view(view, operands), self.list(&operands[3..5]))
            }
            TileOp::Rearrange(how) => format!("{how:?}({})", self.list(operands)),
            TileOp::Wait(lds) => self.slot(*lds, operands[0]),
            TileOp::Multiply(shape) => {
                let ab = |index: usize| match operands.get(3 + index) {
                    Some(&scale) => {
                        format!("({} scaled by {})", self.value(operands[index]), self.value(scale))
                    }
                    None => self.value(operands[index]),
                };
                format!("{} + {} * {}{}", self.value(operands[2]), ab(0), ab(1), shaped(shape))
            }
            TileOp::Contract(Contraction { ab, summed, depth, stages, shape, route }) => {
                let [a, b] = [0, 1].map(|index| {
                    let (kept, access) = (self.value(operands[index]), &ab[index]);
                    let place =
                        if summed[index] == Dim::Row { format!(".., {kept}") } else { format!("{kept}, ..") };
                    self.matrix(access, place, views)
                });
                let stages =
                    stages.as_ref().map_or(String::new(), |stages| format!(" stages {}", stages.value));
                let route = route.map_or(String::new(), |route| format!(" via {route:?}").to_lowercase());
                format!("{a} * {b} step {}{stages}{}{route}", depth.value, shaped(shape))
            }
            TileOp::Exchange => self.list(operands),
            TileOp::Subtile(counting) | TileOp::WithSubtile(counting) => {
                let with = if operands.len() > 3 { "With" } else { "" };
                let at = if *counting == Counting::Elements { "At" } else { "" };
                format!("{with}Subtile{at}({})", self.list(operands))
            }
            TileOp::Hold(Holding::OverWaves([rows, columns])) => {
                format!("{} over {} x {} waves", self.list(operands), rows.value, columns.value)
            }
            TileOp::Hold(Holding::In(file)) => format!("{} in {file:?}", self.list(operands)),
            TileOp::Index(dim) => format!("{dim:?}Index"),
            TileOp::Reduce(reduction, along) => {
                format!("{:?}{reduction:?}({})", along.other(), self.list(operands))
            }
            _ => format!("{operation:?}({})", self.list(operands)),
        }
    }

    /// One line about a node, without what is inside it.
    pub fn describe(self, node: Node) -> String {
        let (data, declarations) = (&self.graph.nodes[node], &self.graph.declarations);
        let (operands, name) =
            (&data.operands[..], self.name(node).map(|text| declarations.texts[text].as_str()));
        let parameters = data.regions.first().map_or(&[][..], |&body| &self.graph.regions[body].parameters);
        let carried = || {
            let pairs = parameters.iter().rev().zip(operands.iter().rev()).take(data.results.len()).rev();
            pairs
                .map(|(&parameter, &initial)| {
                    format!(", {} = {}", self.value(parameter), self.value(initial))
                })
                .collect::<String>()
        };
        let label = name.map_or(String::new(), |name| format!("{name}: "));
        let detail = match &data.operation {
            Operation::Kernel => self.signature(),
            Operation::Assign(Operator::Compare(comparison)) => {
                format!("{} {} {}", self.value(operands[0]), comparison.symbol(), self.value(operands[1]))
            }
            Operation::Assign(operator) => format!("{operator:?}({})", self.list(operands)),
            Operation::Packed(operator) => format!("Packed{operator:?}({})", self.list(operands)),
            Operation::BufferDescriptor => format!("BufferDescriptor({})", self.list(operands)),
            Operation::Wave(op) => format!("Wave{op:?}({})", self.list(operands)),
            Operation::Surface(surface) => format!("{surface:?}({})", self.list(operands)),
            Operation::Priority(priority) => {
                let PriorityData { level, comment } = &declarations.priorities[*priority];
                comment
                    .as_ref()
                    .map_or(level.value.to_string(), |comment| format!("{} {comment:?}", level.value))
            }
            Operation::Conditional(_) => format!("{label}{}", self.list(operands)),
            Operation::Print(format) => format!("{:?}: {}", format.outline(), self.list(operands)),
            Operation::Append(entry) => format!("{}.{}: {}", entry.template, entry.part, self.list(operands)),
            Operation::Assert(_) => format!("{:?}: {}", name.unwrap_or_default(), self.list(operands)),
            Operation::ForLoop { inclusive, .. } => {
                let [counter, start, end, step] =
                    [parameters[0], operands[0], operands[1], operands[2]].map(|value| self.value(value));
                format!(
                    "{label}{counter} in {start}..{}{end} step {step}{}",
                    if *inclusive { "=" } else { "" },
                    carried()
                )
            }
            Operation::DoWhile { .. } => format!("{label}{}", carried().trim_start_matches(", ")),
            Operation::Unroll(count) => {
                count.as_ref().map_or("fully".into(), |count| count.value.to_string())
            }
            Operation::UnrollOverArrays => "if it indexes an array".into(),
            Operation::ReadArgument(argument) => declarations.arguments[*argument].name.clone(),
            Operation::SeedPrng { per_item } => {
                format!("{}{}", self.list(operands), if *per_item { ", per item" } else { "" })
            }
            Operation::Sleep(clocks) => clocks.value.to_string(),
            Operation::Fence(ordering, scope) => format!("{ordering:?} {scope:?}"),
            Operation::Load(access) => self.access(data, access, 0),
            Operation::Store(access) => self.access(data, access, 1),
            Operation::Atomic(access, Atomic { op, ordering, scope }) => {
                format!("{op:?} {ordering:?} {scope:?} {}", self.access(data, access, op.data_operands()))
            }
            Operation::Pipeline(stages) => stages.value.to_string(),
            Operation::SetCoordinate(_) => format!("{label}{}", self.list(operands)),
            Operation::Deallocate(Some(lds)) | Operation::AwaitCopies(lds) => {
                declarations.lds[*lds].name.clone()
            }
            Operation::ScheduleBarrier(pattern) => {
                pattern.iter().map(|(class, count)| format!("{class:?} {} ", count.value)).collect()
            }
            operation if let Some(apply) = operation.apply() => {
                format!("{}({}) |{}|", apply.name(), self.list(operands), self.list(parameters))
            }
            Operation::Tile(operation) => self.tile(operation, operands) + &self.tested(operation, operands),
            Operation::Deallocate(None) => self.list(operands),
            Operation::LdsDma(dma) => {
                format!("{} <- {}{}", declarations.lds[dma.to].name, self.list(operands), cache(&dma.cache))
            }
            Operation::Mma(Mma { m, k, .. }) => format!("{m}x{m}x{k}({})", self.list(operands)),
            Operation::InlineAsm(asm) => self.inline_asm(data, asm),
            Operation::Instruction(instruction) => format!("{:?}({})", instruction.row, self.list(operands)),
            Operation::SwapLanes(bit) => format!("bit {bit} of {}", self.list(operands)),
            Operation::LdsBarrier => "for LDS".into(),
            Operation::BarrierThenLdsWait => "then the wait for LDS".into(),
            Operation::Block | Operation::Barrier | Operation::WaitZero => String::new(),
        };
        let class = self.register_class(node).map_or(String::new(), |class| format!(" {class}"));
        let results = if data.results.is_empty() {
            String::new()
        } else {
            format!(" -> {}", self.definitions(&data.results))
        };
        let head = format!("{}{class} {detail}", self.kind(node));
        OneLine(&format!("{}{results}", head.trim_end_matches([' ', ':']))).to_string()
    }

    fn describe_exit(self, node: Node, exit: &Exit) -> Option<String> {
        let text = match exit.kind {
            ExitKind::Yield if matches!(self.graph.nodes[node].operation, Operation::DoWhile { .. }) => {
                format!("repeat if {}", self.list(&exit.values).replacen(", ", " with ", 1))
            }
            ExitKind::Yield if !exit.values.is_empty() => format!("yield {}", self.list(&exit.values)),
            ExitKind::Break(target) if target == self.graph.root => "return".into(),
            ExitKind::Break(target) => format!("break '{} {}", target.index(), self.list(&exit.values)),
            ExitKind::Yield | ExitKind::Unreachable => return None,
        };
        Some(text.trim_end().into())
    }

    fn write_tree(self, out: &mut impl Write, node: Node, depth: usize) -> fmt::Result {
        let data = &self.graph.nodes[node];
        let indent = "  ".repeat(depth);
        let can_be_left = data.operation.is_loop() || data.operation == Operation::Block;
        let label = if can_be_left { format!("'{}: ", node.index()) } else { String::new() };
        writeln!(out, "{indent}{label}{}", self.describe(node))?;
        for (index, &region) in data.regions.iter().enumerate() {
            let region = &self.graph.regions[region];
            let exit = self.describe_exit(node, &region.exit);
            if index > 0 && (exit.is_some() || !region.nodes.is_empty()) {
                writeln!(out, "{indent}Else")?;
            }
            region.nodes.iter().try_for_each(|&inner| self.write_tree(out, inner, depth + 1))?;
            exit.iter().try_for_each(|exit| writeln!(out, "{indent}  {exit}"))?;
        }
        Ok(())
    }

    /// Solid edges are order; dashed ones lead into a body, or from a break to the node that it leaves.
    pub fn to_dot(self) -> String {
        let mut out = String::from("digraph kernel {\n  node [shape=box, fontname=monospace];\n");
        self.write_dot(&mut out, self.graph.root).expect("a string takes any text");
        out + "}\n"
    }

    fn write_dot(self, out: &mut String, node: Node) -> fmt::Result {
        // In a quoted label, dot reads backslash escapes and HTML entities.
        let quoted = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        writeln!(out, "  {node} [label=\"{}\"];", quoted(&self.describe(node)))?;
        for (&region, role) in self.graph.nodes[node].regions.iter().zip(["Body", "Else"]) {
            let data = &self.graph.regions[region];
            let (mut last, mut style) = (node, format!(" [label={role}, style=dashed]"));
            for &inner in &data.nodes {
                self.write_dot(out, inner)?;
                writeln!(
                    out,
                    "  {} -> {inner}{};",
                    std::mem::replace(&mut last, inner),
                    std::mem::take(&mut style)
                )?;
            }
            if let Some(exit) = self.describe_exit(node, &data.exit) {
                writeln!(
                    out,
                    "  {region} [label=\"{}\", shape=oval];\n  {last} -> {region}{style};",
                    quoted(&exit)
                )?;
            }
            if let ExitKind::Break(target) = data.exit.kind {
                writeln!(out, "  {region} -> {target} [style=dashed, constraint=false];")?;
            }
        }
        Ok(())
    }
}
