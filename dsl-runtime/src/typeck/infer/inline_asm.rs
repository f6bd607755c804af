//! Type inference for the operands and results of inline assembly.
//!
//! A float or mask port requires one type. Any other port takes any number or array of its size.
//! `opt/inline_asm.rs` checks that size, since it may depend on the target.

use super::{Solver, Use};
use crate::ir::inline_asm::{InlineAsm, Modifier, Port};
use crate::ir::*;
use crate::isa::{self, Action, Number, Opcode, Place};
use crate::typeck::signature::Domain;
use crate::typeck::unify::{Shape, Term};

impl Solver<'_> {
    pub(super) fn asm_instruction(&mut self, node: Node, asm: &InlineAsm) {
        let (data, row, signature) = (&self.graph.nodes[node], asm.usual_row(), asm.signature());
        let operands = self.operands(node, 0);
        let [address, inputs, values] = asm.split(&operands);
        if let Some(access) = &asm.access {
            self.accessed(node, access, address.len(), row.info().writes_memory());
        }
        let positions: Vec<usize> = (0..operands.len()).collect();
        if let (Some(lds), [_, Some((_, &[first, ref rest @ ..]))]) = (asm.landing, asm.accesses(&positions))
        {
            let array = self.terms.import(&self.graph.declarations.lds[lds].ty);
            self.element(node, array, first..first + 1 + rest.len());
        }
        let mut inputs: Vec<(Port, Use)> = signature.values().zip(inputs.iter().copied()).collect();
        for (modifier, values) in asm.settings(values) {
            match modifier {
                Modifier::Old if !row.info().dsts.is_empty() => {
                    inputs.push((Port::Destination(0), values[0]))
                }
                Modifier::Old | Modifier::Lds => {}
                _ => {
                    values.iter().for_each(|&value| _ = self.require(value, Domain::Integer, modifier.name()))
                }
            }
        }
        for &(port, input) in &inputs {
            if let Some(ty) = asm.exact_type(port) {
                self.expect(input, ty);
            } else if port.is_immediate(row) && port.slot(row).is_none_or(|slot| slot.place != Place::Literal)
            {
                self.require(input, Domain::Integer, "an immediate");
            }
        }
        for (&port, &result) in signature.outputs.iter().zip(&data.results) {
            let like = inputs.iter().find(|&&(input, _)| input == port || is_like_result(row, input));
            if let Some(term) = asm.exact_type(port).map(Term::from).or(like.map(|(_, input)| input.term)) {
                self.expect(Use { term, location: data.origin.location }, self.types[result]);
            }
        }
        self.deferred.inline_asm.push(node);
    }

    /// Applies defaults: an untyped literal gets the size of its port, and an unused result gets any type that
    /// fits.
    pub(super) fn default_inline_asm(&mut self) {
        let graph = self.graph;
        let mut used = cranelift_entity::EntitySet::new();
        if !self.deferred.inline_asm.is_empty() {
            // A tuple of results is made whether or not its fields are read, so making it does not count as a use.
            let readers =
                graph.nodes.values().filter(|data| data.operation != Operation::Surface(Surface::Record));
            used.extend(readers.flat_map(|data| data.operands.iter().copied()));
            used.extend(graph.regions.values().flat_map(|region| region.exit.values.iter().copied()));
        }
        for node in std::mem::take(&mut self.deferred.inline_asm) {
            let data = &graph.nodes[node];
            let Operation::InlineAsm(asm) = &data.operation else { unreachable!("only those are noted") };
            let (row, signature) = (asm.usual_row(), asm.signature());
            let inputs = signature.values().zip(asm.split(&data.operands)[1]);
            for (port, &value) in inputs.chain(signature.outputs.iter().copied().zip(&data.results)) {
                let Some(slot) = port.slot(row) else { continue };
                let (element, depth) = self.terms.innermost(self.types[value]);
                let default = match self.terms.shape(element) {
                    Shape::Unknown(TypeClass::Float) => float_for(row, slot.ty).into(),
                    Shape::Unknown(TypeClass::Integer)
                        if depth == 0 && !matches!(slot.place, Place::Immediate(_)) =>
                    {
                        integer_for(slot.ty, graph.values[value].definition).into()
                    }
                    Shape::Unknown(TypeClass::Any) if !used.contains(value) => match slot.ty {
                        isa::Type::Words(count) => {
                            Type::array(Scalar::U32.into(), Static::Number(count.into()))
                        }
                        ty => integer_for(ty, Definition::Constant(0)).into(),
                    },
                    Shape::Unknown(_) | Shape::Scalar(_) | Shape::Pointer { .. } => continue,
                    _ => {
                        let ty = self.terms.export(element);
                        let message =
                            format!("an instruction works on numbers and arrays of them, not on `{ty}`");
                        self.error(data.origin.location, message);
                        continue;
                    }
                };
                let default = self.terms.import(&default);
                self.terms.unify(element, default);
            }
        }
    }
}

/// Whether the result has the type of this input: an MMA's accumulator, or an atomic's data.
fn is_like_result(row: Opcode, input: Port) -> bool {
    let is_summed = matches!(row.info().action, Action::Matrix(_) | Action::Atomic(..));
    is_summed && input.slot(row) == row.info().dsts.first().copied()
}

fn float_for(row: Opcode, ty: isa::Type) -> Scalar {
    use isa::Type::*;
    let ty = match (row.info().action, ty) {
        (Action::Matrix(shape), _) => match if ty == MatrixC { shape.c } else { shape.a } {
            Number::F64 => F64,
            Number::F16 => F16,
            Number::Bf16 => Bf16,
            _ => F32,
        },
        (Action::Atomic(_, ty), _) => ty,
        _ => ty,
    };
    match ty {
        Bf16 | PackedBf16 => Scalar::Bf16,
        _ if ty.is_16_bit() || ty == PackedF16 => Scalar::F16,
        _ if ty.is_64_bit() => Scalar::F64,
        _ => Scalar::F32,
    }
}

/// The default integer type for a port: signed, as in Rust, unless the value is a literal that is too large for
/// that.
fn integer_for(ty: isa::Type, definition: Definition) -> Scalar {
    let signed = match ty {
        isa::Type::Words(2) | isa::Type::PackedF32 => Scalar::I64,
        _ if ty.is_64_bit() => Scalar::I64,
        _ if ty.is_16_bit() => Scalar::I16,
        _ => Scalar::I32,
    };
    match definition {
        Definition::Literal(Literal::Integer { magnitude, negative: false })
            if magnitude >= signed.sign_bit() =>
        {
            signed.unsigned()
        }
        _ => signed,
    }
}
