//! Checks the limits that hold on every target: how deep control flow nests, and the range of each annotation.
//! Takes any graph, and gives diagnostics.
//!
//! A number that depends on a parameter passes, and is checked again when the graph has been specialised.

use crate::ir::*;
use crate::object::MAX_VALUE_BYTES;
use std::ops::RangeInclusive;

const MAX_WORKGROUP: u32 = 1024;
const MAX_STAGES: u32 = 8;

/// Finds the first node that nests too deep. Nothing else may recurse over a graph before this has passed.
pub fn check_depth(graph: &Graph) -> Option<Diagnostic> {
    let mut pending = vec![(graph.root, 1)];
    while let Some((node, depth)) = pending.pop() {
        let data = &graph.nodes[node];
        if depth > MAX_DEPTH {
            let message = format!("control flow nests more than {MAX_DEPTH} deep here; flatten it");
            return Some(Diagnostic::new(data.origin.location, message));
        }
        let inner = data.regions.iter().flat_map(|&region| &graph.regions[region].nodes);
        let nested = inner.filter(|&&node| !graph.nodes[node].regions.is_empty());
        pending.extend(nested.rev().map(|&node| (node, depth + 1)));
    }
    None
}

struct Limits(Vec<Diagnostic>);

impl Limits {
    fn require(&mut self, setting: &Setting, holds: impl Fn(u32) -> bool, rule: &str) {
        if let Some(number) = setting.value.number().filter(|&number| !holds(number)) {
            self.0.push(Diagnostic::new(setting.location, format!("{rule}, but this is {number}")));
        }
    }

    fn range(&mut self, setting: &Setting, range: RangeInclusive<u32>, rule: &str) {
        self.require(setting, |number| range.contains(&number), rule);
    }

    fn positive(&mut self, setting: &Option<Setting>, rule: &str) {
        if let Some(setting) = setting {
            self.range(setting, 1..=u32::MAX, rule);
        }
    }

    fn cache(&mut self, cache: &CachePolicy) {
        cache.bits.iter().for_each(|bits| self.range(bits, 0..=7, "`bits` is 0 to 7"));
    }

    fn stages(&mut self, stages: &Setting) {
        self.range(stages, 1..=MAX_STAGES, "a pipeline has 1 to 8 stages");
    }

    fn mma_shape(&mut self, shape: &Option<MmaShape>) {
        for side in shape.iter().flatten() {
            self.require(side, u32::is_power_of_two, "each side of a matrix instruction is a power of two");
        }
    }

    fn tile(&mut self, operation: &TileOp) {
        operation.matrices().iter().for_each(|access| self.cache(&access.cache));
        match operation {
            TileOp::Multiply(shape) => self.mma_shape(shape),
            TileOp::Contract(Contraction { depth, stages, shape, .. }) => {
                self.range(
                    depth,
                    1..=MAX_TILE_SIDE,
                    &format!("a contraction's step is 1 to {MAX_TILE_SIDE}"),
                );
                stages.iter().for_each(|stages| self.stages(stages));
                self.mma_shape(shape);
            }
            _ => {}
        }
    }

    fn declarations(&mut self, declarations: &Declarations) {
        for size in &declarations.workgroup {
            self.range(size, 1..=MAX_WORKGROUP, "a workgroup has 1 to 1024 work-items");
        }
        if let (true, Some(first)) = (self.0.is_empty(), declarations.workgroup.first()) {
            let items = declarations.workgroup.iter().filter_map(|size| size.value.number()).product();
            let total = Setting { value: Static::Number(items), location: first.location };
            self.range(&total, 1..=MAX_WORKGROUP, "a workgroup has 1 to 1024 work-items in all");
        }
        self.positive(&declarations.max_vgprs, "`max_vgprs` is at least 1");
        self.positive(&declarations.waves_per_simd, "`waves_per_simd` is at least 1");
        for parameter in declarations.parameters.values() {
            if let Some(value) = parameter.default.clone() {
                let fits = |number: u32| parameter.ty.range().contains(&number.into());
                let rule = format!("the default must fit in `{}`", parameter.ty);
                self.require(&Setting { value, location: parameter.location }, fits, &rule);
            }
        }
        for argument in declarations.arguments.values() {
            if let ArgumentKind::Value(ty) = &argument.kind
                && argument.kind.is_aggregate()
                && ty.has_known_lengths()
                && !(1..=MAX_VALUE_BYTES).contains(&ty.bytes())
            {
                let (name, bytes) = (&argument.name, ty.bytes());
                let advice = if bytes == 0 { "" } else { "; pass it in a slice" };
                let message =
                    format!("`{name}` has {bytes} bytes, and an argument 1 to {MAX_VALUE_BYTES}{advice}");
                self.0.push(Diagnostic::new(argument.location, message));
            }
            if let Some(aligned) = &argument.aligned {
                self.require(aligned, u32::is_power_of_two, "an alignment is a power of two");
            }
            self.positive(&argument.multiple_of, "`multiple_of` is at least 1");
        }
        for priority in declarations.priorities.values() {
            self.range(&priority.level, 0..=3, "a priority is 0 to 3");
        }
    }
}

pub fn check_settings(graph: &Graph) -> Vec<Diagnostic> {
    let mut limits = Limits(Vec::new());
    limits.declarations(&graph.declarations);
    graph.walk(graph.body(), &mut |_, data| match &data.operation {
        Operation::Unroll(factor) => limits.positive(factor, "a loop is unrolled at least 1 time"),
        Operation::Sleep(time) => limits.range(time, 0..=127, "`sleep` takes 0 to 127"),
        Operation::ForLoop { .. } if graph.constant(data.operands[2]) == Some(0) => {
            let step = &graph.values[data.operands[2]];
            if step.ty == Scalar::U32.into() {
                limits.0.push(Diagnostic::new(step.location, "a loop's step cannot be 0"));
            }
        }
        Operation::Pipeline(stages) => limits.stages(stages),
        Operation::ScheduleBarrier(pattern) => {
            for (_, count) in pattern {
                limits.range(count, 1..=u32::MAX, "a class takes at least 1 instruction in its turn");
            }
        }
        Operation::Tile(operation) => limits.tile(operation),
        operation => operation.access().into_iter().for_each(|access| limits.cache(&access.cache)),
    });
    limits.0
}
