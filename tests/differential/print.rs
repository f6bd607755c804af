//! Writes a checked graph as the source of a kernel that means the same.
//!
//! A node's results become variables that its exits assign. Where the language has several ways to say something,
//! the node's number chooses, so that the macro meets them all.

use crate::evaluate::float_value;
use cranelift_entity::EntityRef;
use std::fmt::Write;
use wavesmith_runtime::ir::*;

pub fn source(graph: &Graph) -> String {
    let mut printer = Printer { graph, text: String::new(), depth: 0, continues: Vec::new() };
    let declarations = &graph.declarations;
    let sizes = list(declarations.workgroup.iter().map(|size| size.value.to_string()));
    let parameter = |it: &ParameterData| {
        format!("const {}: {} = {}", it.name, it.ty, it.default.as_ref().expect("a default"))
    };
    let (parameters, arguments) = (
        list(declarations.parameters.values().map(parameter)),
        list(declarations.arguments.values().map(argument)),
    );
    printer.line(format!("#[kernel(workgroup = ({sizes}))]"));
    printer.open(format!("unsafe fn {}<{parameters}>({arguments})", declarations.name).replace("<>", ""));
    for lds in declarations.lds.values() {
        printer.line(format!("let mut {} = lds::<{}>();", lds.name, lds.ty));
    }
    printer.region(graph.root, 0);
    printer.close("");
    printer.text
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn argument(data: &ArgumentData) -> String {
    let promise = |word, setting: &Option<Setting>| {
        setting.iter().map(|it| format!("#[{word}({})] ", it.value)).collect::<String>()
    };
    let ty = match &data.kind {
        ArgumentKind::Matrix { .. } | ArgumentKind::Tensor { .. } => {
            unreachable!("no matrices are generated")
        }
        ArgumentKind::Value(ty) => ty.to_string(),
        ArgumentKind::Slice { element, mutable } => {
            format!("&{}[{element}]", if *mutable { "mut " } else { "" })
        }
    };
    format!(
        "{}{}{}: {ty}",
        promise("aligned", &data.aligned),
        promise("multiple_of", &data.multiple_of),
        data.name
    )
}

/// `CountOnes` as `count_ones`.
fn snake_case(variant: impl std::fmt::Debug) -> String {
    let word = |letter: char| [letter.is_uppercase().then_some('_'), Some(letter.to_ascii_lowercase())];
    format!("{variant:?}").chars().flat_map(word).flatten().skip(1).collect()
}

fn constant(scalar: Scalar, bits: u64) -> String {
    let text = match scalar {
        Scalar::Bool => (bits == 1).to_string(),
        _ if scalar.is_integer() => format!("{}{scalar}", scalar.integer(bits)),
        _ if scalar.is_nibble() => format!("({}i32 as {scalar})", scalar.integer(bits)),
        _ if float_value(scalar, bits).is_finite() && scalar.bits() > 16 => {
            format!("{:?}{scalar}", float_value(scalar, bits))
        }
        _ => format!("{scalar}::from_bits({bits:#x})"),
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}

fn cache(policy: &CachePolicy) -> String {
    let words = [
        policy.nontemporal.then(|| "nontemporal".into()),
        policy.scope.map(|scope| format!("scope = {}", snake_case(scope))),
        policy.bits.as_ref().map(|bits| format!("bits = {}", bits.value)),
        policy.hint.map(|hint| format!("hint = {}", hint.word())),
        policy.non_volatile.then(|| "non_volatile".into()),
        policy.coherent.then(|| "coherent".into()),
    ];
    format!("#[cache({})]", list(words.into_iter().flatten()))
}

struct Printer<'a> {
    graph: &'a Graph,
    text: String,
    depth: usize,
    /// The blocks that are a loop's whole body, each with its loop.
    continues: Vec<(Node, Node)>,
}

impl Printer<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{:1$}{2}", "", 4 * self.depth, line.as_ref()).expect("a string takes anything");
    }

    fn open(&mut self, head: String) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
    }

    fn close(&mut self, tail: &str) {
        self.depth -= 1;
        self.line(format!("}}{tail}"));
    }

    fn value(&self, value: Value) -> String {
        let declarations = &self.graph.declarations;
        let input = match self.graph.values[value].definition {
            Definition::Constant(bits) => return constant(self.graph.scalar(value), bits),
            Definition::Input(input) => input,
            _ => return format!("v{}", value.index()),
        };
        let position = |function: &str, axis: Axis| format!("{function}().{}", snake_case(axis));
        match input {
            Input::Address(_)
            | Input::Extent(..)
            | Input::GivenStride(..)
            | Input::Stride(_)
            | Input::TensorSize(..)
            | Input::TensorStride(..) => {
                unreachable!("no matrices are generated")
            }
            Input::Argument(argument) => declarations.arguments[argument].name.clone(),
            Input::Parameter(parameter) => declarations.parameters[parameter].name.clone(),
            Input::ArgumentPart(..) => unreachable!("only passes make it"),
            Input::DynamicLdsLength | Input::DynamicLdsBytes => unreachable!("no dynamic LDS is generated"),
            Input::Length(argument) => format!("{}.len()", declarations.arguments[argument].name),
            Input::WaveSize => "WAVE_SIZE".into(),
            Input::GlobalId(axis) => position("global_id", axis),
            Input::LocalId(axis) => position("local_id", axis),
            Input::GroupId(axis) => position("group_id", axis),
            Input::GroupCount(axis) => position("group_count", axis),
            Input::LaneId | Input::WaveId => format!("{}()", snake_case(input)),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn indexes(&self, indexes: &[Value]) -> String {
        indexes.iter().map(|&index| format!("[{}]", self.value(index))).collect()
    }

    fn expression(&self, operator: Operator, data: &NodeData) -> String {
        use Operator::*;
        let (operands, ty) = (&data.operands, &self.graph.values[data.results[0]].ty);
        let (x, rest) = (self.value(operands[0]), self.values(&operands[1..]));
        let infix = |symbol: &str| format!("{x} {symbol} {rest}");
        match operator {
            Add => infix("+"),
            Sub => infix("-"),
            Mul => infix("*"),
            Div => infix("/"),
            Rem => infix("%"),
            And => infix("&"),
            Or => infix("|"),
            Xor => infix("^"),
            Shl => infix("<<"),
            Shr => infix(">>"),
            Compare(comparison) => infix(comparison.symbol()),
            Not => format!("!{x}"),
            Neg if ty.scalar().is_unsigned()
                || self.graph.constant(operands[0]).is_some() && ty.scalar().is_signed() =>
            {
                format!("{x}.wrapping_neg()")
            }
            Neg => format!("-{x}"),
            CopySign => format!("{x}.copysign({rest})"),
            Ln1p => format!("{x}.ln_1p()"),
            // Not an `if`, since a branch on a value in doubt has no one meaning.
            Select if !matches!(ty, Type::Pointer { .. }) => {
                format!("[{}][{x} as u32]", self.values(&[operands[2], operands[1]]))
            }
            Select => {
                format!("if {x} {{ {} }} else {{ {} }}", self.value(operands[1]), self.value(operands[2]))
            }
            Cast => format!("{x} as {ty}"),
            RoundStochastic => format!("{ty}::from_f32_stochastic({x}, {rest})"),
            Dot(length) => format!("dot{length}({x}, {rest})"),
            Permute => format!("permute_bytes({x}, {rest})"),
            Reinterpret => format!("bit_cast::<{ty}>({x})"),
            Unpack(nibble) => format!("unpack_{}4({x})", ["u", "i", "f"][nibble as usize]),
            Pack(nibble) => format!("pack_{}4({x})", ["u", "i", "f"][nibble as usize]),
            Advance => format!("{{ let mut t = {x}; t.next(); t }}"),
            // The language draws only from a generator that it has just advanced. Shrinking may leave others.
            Draw if let Some((Advance, &[before])) = self.graph.expression(operands[0]) => {
                format!("{{ let mut t = {}; t.next() }}", self.value(before))
            }
            Bitcast if !ty.scalar().is_integer() => {
                format!("{ty}::from_bits({x} as {})", ty.scalar().unsigned())
            }
            Bitcast => format!("{x}.to_bits()"),
            Array => format!("[{}]", self.values(operands)),
            Repeat => format!("[{x}; {}]", ty.as_array().expect("an array").1),
            Extract => format!("{x}[{rest}]"),
            Insert => {
                let (element, indexes) = operands[1..].split_last().expect("an element");
                format!("{{ let mut t = {x}; t{} = {}; t }}", self.indexes(indexes), self.value(*element))
            }
            Length => format!("{x}.len()"),
            Offset => format!("{x}.offset({rest})"),
            _ => format!("{x}.{}({rest})", snake_case(operator)),
        }
    }

    fn access(&self, data: &NodeData, access: &Access) -> String {
        let declarations = &self.graph.declarations;
        let given = match &data.operation {
            Operation::Atomic(_, atomic) => atomic.op.data_operands(),
            operation => usize::from(matches!(operation, Operation::Store(_))),
        };
        let (address, given) = data.operands.split_at(data.operands.len() - given);
        let (base, indexes) = match access.memory {
            Memory::Matrix(_) | Memory::Frozen => unreachable!("no matrices are generated"),
            Memory::Slice(slice) => (declarations.arguments[slice].name.clone(), address),
            Memory::Lds(lds) => (declarations.lds[lds].name.clone(), address),
            Memory::Pointer => (format!("(*{})", self.value(address[0])), &address[1..]),
        };
        let method = |name: &str| match indexes.split_last() {
            Some((&last, outer)) => {
                format!("{base}{}.{name}({}", self.indexes(outer), self.values(&[&[last], given].concat()))
            }
            None => format!("{}.{name}(0, {}", self.value(address[0]), self.values(given))
                .trim_end_matches(", ")
                .into(),
        };
        match (&data.operation, access.addressing) {
            (Operation::Atomic(_, Atomic { op, ordering, scope }), _) => {
                format!(
                    "{}, Ordering::{ordering:?}, Scope::{scope:?})",
                    method(&format!("atomic_{}", snake_case(op)))
                )
            }
            _ if access.once_per_wave => method("store_uniform") + ")",
            (Operation::Load(_), Addressing::Unchecked) => method("get_unchecked") + ")",
            (Operation::Load(_), _) => base.clone() + &self.indexes(indexes),
            (_, Addressing::Unchecked) => method("set_unchecked") + ")",
            _ => format!("{base}{} = {}", self.indexes(indexes), self.values(given)),
        }
    }

    fn node(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        let operands = self.values(&data.operands);
        if let Some(access) = data.operation.access().filter(|access| !access.cache.is_default()) {
            self.line(cache(&access.cache));
        }
        let expression = match &data.operation {
            Operation::Assign(operator) => self.expression(*operator, data),
            Operation::Load(access) | Operation::Store(access) | Operation::Atomic(access, _) => {
                self.access(data, access)
            }
            Operation::Wave(WaveOp::Reduce(reduction)) => {
                format!("wave_{}({operands})", snake_case(reduction))
            }
            Operation::Wave(WaveOp::Scan) => format!("wave_scan({operands})"),
            Operation::Wave(WaveOp::First) => format!("uniform({operands})"),
            Operation::Wave(op) => format!("{}({operands})", snake_case(op)),
            Operation::Assert(text) => {
                format!("assert!({operands}, {:?})", self.graph.declarations.texts[*text])
            }
            Operation::SeedPrng { per_item: true } => format!("Prng::seed_per_item({operands})"),
            Operation::SeedPrng { per_item: false } => format!("Prng::seed({operands})"),
            Operation::Barrier => "barrier()".into(),
            Operation::ScheduleBarrier(_) => "schedule_barrier()".into(),
            Operation::WaitZero => "wait_all()".into(),
            Operation::Sleep(time) => format!("sleep({})", time.value),
            Operation::Fence(ordering, scope) => format!("fence(Ordering::{ordering:?}, Scope::{scope:?})"),
            _ => unreachable!("the region prints what has regions"),
        };
        match data.results[..] {
            [result] => self.line(format!(
                "let {}: {} = {expression};",
                self.value(result),
                self.graph.values[result].ty
            )),
            _ => self.line(expression + ";"),
        }
    }

    fn assign(&mut self, variables: &[Value], values: &[Value]) {
        for (&variable, &value) in variables.iter().zip(values) {
            self.line(format!("{} = {};", self.value(variable), self.value(value)));
        }
    }

    /// Whether the node is written as an expression whose value is its one result.
    fn has_value(&self, node: Node) -> bool {
        let data = &self.graph.nodes[node];
        let is_body = self.continues.iter().any(|&(block, _)| block == node);
        data.results.len() == 1
            && matches!(data.operation, Operation::Block | Operation::Conditional(_))
            && !is_body
    }

    fn region(&mut self, node: Node, index: usize) {
        let graph = self.graph;
        let data = &graph.nodes[node];
        let RegionData { nodes, exit, .. } = &graph.regions[data.regions[index]];
        let mut unroll = None;
        for &inner in nodes {
            match &graph.nodes[inner].operation {
                Operation::Unroll(factor) => {
                    unroll = Some(factor.iter().map(|it| format!("({})", it.value)).collect())
                }
                _ if graph.nodes[inner].regions.is_empty() => self.node(inner),
                _ => self.control(inner, unroll.take()),
            }
        }
        let target = match exit.kind {
            ExitKind::Unreachable => return,
            ExitKind::Break(target) if target == graph.root => return self.line("return;"),
            ExitKind::Break(target) => target,
            ExitKind::Yield => node,
        };
        let jumps = exit.kind != ExitKind::Yield;
        if self.has_value(target) {
            let value = self.value(exit.values[0]);
            return self.line(if jumps { format!("break 'n{} {value};", target.index()) } else { value });
        }
        let repeated =
            self.continues.iter().find(|&&(block, _)| block == target).map(|&(_, repeated)| repeated);
        let results = &graph.nodes[repeated.unwrap_or(target)].results;
        self.assign(results, &exit.values[exit.values.len() - results.len()..]);
        match (jumps, repeated, &data.operation) {
            (true, Some(repeated), _) => self.line(format!("continue 'n{};", repeated.index())),
            (true, None, _) => self.line(format!("break 'n{};", target.index())),
            (false, _, Operation::DoWhile { .. }) if node.index().is_multiple_of(2) => {
                self.line(format!("again{} = {};", node.index(), self.value(exit.values[0])));
            }
            (false, _, Operation::DoWhile { .. }) => {
                self.line(format!("if !{} {{ break; }}", self.value(exit.values[0])))
            }
            _ => {}
        }
    }

    fn control(&mut self, node: Node, unroll: Option<String>) {
        let data = &self.graph.nodes[node];
        let has_value = self.has_value(node);
        let mut head = String::new();
        for (index, &result) in data.results.iter().enumerate() {
            let variable = format!("{}: {}", self.value(result), self.graph.values[result].ty);
            if has_value {
                head = format!("let {variable} = ");
            } else if data.operation.is_loop() {
                let initial = data.operands[data.operands.len() - data.results.len() + index];
                self.line(format!("let mut {variable} = {};", self.value(initial)));
            } else {
                self.line(format!("let {variable};"));
            }
        }
        match &data.operation {
            Operation::Conditional(_) => {
                self.open(format!("{head}if {}", self.value(data.operands[0])));
                self.region(node, 0);
                self.depth -= 1;
                self.open("} else".into());
                self.region(node, 1);
            }
            Operation::Priority(priority) => {
                self.line(format!(
                    "#[priority({})]",
                    self.graph.declarations.priorities[*priority].level.value
                ));
                self.open(head);
                self.region(node, 0);
            }
            Operation::Block => {
                self.open(format!("{head}'n{}:", node.index()));
                self.region(node, 0);
            }
            _ => self.repetition(node, unroll),
        }
        self.close(if has_value { ";" } else { "" });
    }

    fn repetition(&mut self, node: Node, unroll: Option<String>) {
        let data = &self.graph.nodes[node];
        let RegionData { parameters, nodes, exit } = &self.graph.regions[data.regions[0]];
        let head = match data.operation {
            Operation::ForLoop { inclusive, .. } => {
                let [counter, start, end] =
                    [parameters[0], data.operands[0], data.operands[1]].map(|it| self.value(it));
                let range = format!("{start}..{}{end}", if inclusive { "=" } else { "" });
                match self.graph.constant(data.operands[2]) {
                    Some(1) => format!("for {counter} in {range}"),
                    _ => format!("for {counter} in ({range}).step_by({})", self.value(data.operands[2])),
                }
            }
            _ if node.index().is_multiple_of(2) => {
                self.line(format!("let mut again{} = true;", node.index()));
                format!("while again{}", node.index())
            }
            _ => "loop".into(),
        };
        unroll.into_iter().for_each(|factor| self.line(format!("#[unroll{factor}]")));
        self.open(format!("'n{}: {head}", node.index()));
        for (&parameter, &result) in parameters.iter().rev().zip(data.results.iter().rev()) {
            self.line(format!("let {} = {};", self.value(parameter), self.value(result)));
        }
        match (&data.operation, &nodes[..]) {
            (Operation::ForLoop { .. }, &[block])
                if self.graph.nodes[block].operation == Operation::Block
                    && exit.kind == ExitKind::Yield
                    && exit.values == self.graph.nodes[block].results =>
            {
                self.continues.push((block, node));
                self.region(block, 0);
            }
            _ => self.region(node, 0),
        }
    }
}
