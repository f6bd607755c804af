//! Specialisation: substitutes values for the kernel's parameters and the wave size.
//!
//! Takes a checked graph and changes it in place. Afterwards every [`Static`] is a number, and no input is a
//! parameter or the wave size. Its constant expressions have been evaluated with those values. The caller must
//! type-check it again, now that its lengths and settings can be compared.

use crate::ir::*;
use crate::target::Target;
use crate::typeck::{Evaluation, fold_constants};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

struct Bindings {
    parameters: PrimaryMap<Parameter, i128>,
    /// The values of the [`Static::Computed`] numbers. `None` until they have been evaluated.
    computed: Option<FxHashMap<Value, u64>>,
    target: Target,
    errors: Vec<Diagnostic>,
}

pub fn specialise(graph: &mut Graph, target: Target, given: &[(String, i128)]) -> Vec<Diagnostic> {
    let mut bindings = Bindings { parameters: PrimaryMap::new(), computed: None, target, errors: Vec::new() };
    bindings.bind(&graph.declarations, given);
    if !bindings.errors.is_empty() {
        return bindings.errors;
    }
    // Constant expressions may have arrays, whose lengths are needed before the computed ones can be known.
    graph.values.values_mut().for_each(|value| bindings.value(value));
    let mut evaluation = Evaluation::of(graph);
    let computed = &graph.declarations.constants.computed;
    let known = computed.iter().filter_map(|&value| Some((value, evaluation.get(graph, value).bits()?)));
    bindings.computed = Some(known.collect());
    if !computed.is_empty() {
        graph.values.values_mut().for_each(|value| bindings.value(value));
        evaluation = Evaluation::of(graph);
    }
    bindings.declarations(&mut graph.declarations);
    graph.nodes.values_mut().for_each(|node| bindings.operation(&mut node.operation, node.origin.location));
    fold_constants(graph, &evaluation);
    graph.declarations.constants = Constants::default();
    bindings.errors.append(&mut evaluation.errors);
    bindings.errors
}

impl Bindings {
    fn bind(&mut self, declarations: &Declarations, given: &[(String, i128)]) {
        let own = declarations.parameters.values().filter(|parameter| parameter.given == Given::ByUser);
        let names: Vec<&str> = own.map(|parameter| &*parameter.name).collect();
        for (name, _) in given.iter().filter(|(name, _)| !names.contains(&&**name)) {
            let known =
                if names.is_empty() { "it has none".into() } else { format!("it has {}", names.join(", ")) };
            let message = format!("`{}` has no parameter {name:?}; {known}", declarations.name);
            self.errors.push(Diagnostic::new(declarations.location, message));
        }
        for ParameterData { name, ty, default, given: source, location } in declarations.parameters.values() {
            let value = match (given.iter().rfind(|(other, _)| other == name), default) {
                _ if let Given::Outside(value) = source => *value,
                _ if let Given::Targets(names) = source => {
                    names.iter().any(|name| **name == *self.target.name()).into()
                }
                (Some(&(_, value)), _) => value,
                (None, Some(default)) => self.evaluate(default, *location).into(),
                (None, None) => {
                    let message = format!("`{name}` has no default; give it a value with `Options::param`");
                    self.errors.push(Diagnostic::new(*location, message));
                    1
                }
            };
            if !ty.range().contains(&value) {
                self.errors
                    .push(Diagnostic::new(*location, format!("`{name}` is a `{ty}` and cannot be {value}")));
            }
            self.parameters.push(value);
        }
    }

    fn try_evaluate(&self, expression: &Static) -> Option<u32> {
        match expression {
            Static::Unknown => None,
            Static::Computed(value, _) => u32::try_from(*self.computed.as_ref()?.get(value)?).ok(),
            Static::Number(number) => Some(*number),
            Static::Parameter(parameter, _) => u32::try_from(*self.parameters.get(*parameter)?).ok(),
            Static::WaveSize => Some(self.target.wave_size()),
            Static::Binary(op, terms) => op.apply(self.try_evaluate(&terms.0)?, self.try_evaluate(&terms.1)?),
        }
    }

    fn evaluate(&mut self, expression: &Static, location: Location) -> u32 {
        self.try_evaluate(expression).unwrap_or_else(|| {
            let message =
                format!("`{expression}` is negative, overflows or divides by zero with these parameters");
            if !self.errors.iter().any(|error| error.message == message) {
                self.errors.push(Diagnostic::new(location, message));
            }
            1
        })
    }

    fn setting(&mut self, setting: &mut Setting) {
        setting.value = Static::Number(self.evaluate(&setting.value, setting.location));
    }

    fn ty(&mut self, ty: &mut Type, location: Location) {
        match ty {
            Type::Array(array) => {
                self.ty(&mut array.0, location);
                self.length(&mut array.1, location);
            }
            Type::Pointer { element, .. } => self.ty(element, location),
            Type::Tile(tile) => self.shape(&mut tile.shape, location),
            Type::Record(record) => record.fields.iter_mut().for_each(|(_, field)| self.ty(field, location)),
            Type::Scalar(_) | Type::Size(_) | Type::Prng | Type::Unknown(_) => {}
        }
    }

    fn shape(&mut self, shape: &mut [Static; 2], location: Location) {
        shape.iter_mut().for_each(|side| self.length(side, location));
    }

    fn length(&mut self, length: &mut Static, location: Location) {
        if self.computed.is_some() || !length.is_computed() {
            *length = Static::Number(self.evaluate(length, location));
        }
    }

    fn declarations(&mut self, declarations: &mut Declarations) {
        for argument in declarations.arguments.values_mut() {
            if let ArgumentKind::Value(ty) | ArgumentKind::Slice { element: ty, .. } = &mut argument.kind {
                self.ty(ty, argument.location);
            }
            argument
                .aligned
                .iter_mut()
                .chain(&mut argument.multiple_of)
                .for_each(|promise| self.setting(promise));
        }
        declarations.constants.arguments.iter_mut().for_each(|argument| self.setting(argument));
        declarations.lds.values_mut().for_each(|lds| self.ty(&mut lds.ty, lds.location));
        let levels = declarations.priorities.values_mut().map(|priority| &mut priority.level);
        let limits = declarations.max_vgprs.iter_mut().chain(&mut declarations.waves_per_simd);
        levels.chain(limits).chain(&mut declarations.workgroup).for_each(|setting| self.setting(setting));
    }

    fn value(&mut self, value: &mut ValueData) {
        self.ty(&mut value.ty, value.location);
        let number = match value.definition {
            Definition::Input(Input::Parameter(parameter)) => self.parameters[parameter],
            Definition::Input(Input::WaveSize) => self.target.wave_size().into(),
            _ => return,
        };
        value.definition = Definition::Constant(number as u64 & value.ty.scalar().mask());
    }

    fn operation(&mut self, operation: &mut Operation, location: Location) {
        match operation {
            Operation::Unroll(Some(setting)) | Operation::Sleep(setting) | Operation::Pipeline(setting) => {
                self.setting(setting)
            }
            Operation::ScheduleBarrier(pattern) => {
                pattern.iter_mut().for_each(|(_, count)| self.setting(count))
            }
            Operation::Load(access) | Operation::Store(access) => self.cache(&mut access.cache),
            Operation::InlineAsm(asm) => {
                asm.access.iter_mut().for_each(|access| self.cache(&mut access.cache))
            }
            Operation::Tile(operation) => self.tile(operation, location),
            _ => {}
        }
    }

    fn tile(&mut self, operation: &mut TileOp, location: Location) {
        operation.matrices_mut().iter_mut().for_each(|access| self.cache(&mut access.cache));
        match operation {
            TileOp::LoadLds(view)
            | TileOp::StoreLds(view)
            | TileOp::LoadLdsElement(view)
            | TileOp::StoreLdsElement(view)
            | TileOp::Copy(TileCopy { to: view, .. }) => self.shape(&mut view.shape, location),
            TileOp::Hold(Holding::OverWaves(parts)) => parts.iter_mut().for_each(|it| self.setting(it)),
            TileOp::Multiply(shape) => shape.iter_mut().flatten().for_each(|side| self.setting(side)),
            TileOp::Contract(Contraction { depth, stages, shape, .. }) => shape
                .iter_mut()
                .flatten()
                .chain(stages)
                .chain([depth])
                .for_each(|setting| self.setting(setting)),
            _ => {}
        }
    }

    fn cache(&mut self, cache: &mut CachePolicy) {
        if let Some(bits) = &mut cache.bits {
            self.setting(bits);
            // Policies are compared for equality, which must not depend on where they were written. A value out of
            // range keeps its location for the error.
            if bits.value.known() < 8 {
                bits.location = Location::default();
            }
        }
    }
}
