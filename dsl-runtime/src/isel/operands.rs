//! Operand legalisation: emits ALU instructions, first copying any source that the encoding could not read.
//!
//! A scalar instruction cannot read vector registers, and has room for one 32-bit literal. A vector
//! instruction reads SGPRs and literals over the *constant bus*, which carries one value on gfx9 and two on
//! later targets. Inline constants, such as small integers, are free. Some of its operands must also be in
//! one particular register file.
//!
//! The method is greedy. Commute the sources if that allows the short encoding, then give out the places on
//! the bus from the last source to the first, and copy the rest to VGPRs. With one place:
//!
//! ```text
//! %v1 = v_fma_f32 %s0, %v0, %s1    =>    %v2 = copy %s0
//!                                        %v1 = v_fma_f32 %v2, %v0, %s1
//! ```

use super::places::one;
use super::{Selector, table};
use crate::inline_vec::InlineVec;
use crate::isa::{self, File, Form, Modifiers, Opcode, Register, Type, is_inline};
use crate::mir::{Inst, Operand, Regs};

impl Selector<'_> {
    /// How many registers an operand of this type takes.
    fn width(&self, ty: Type) -> u8 {
        match ty {
            Type::Mask => self.mask_width(),
            _ => 1 + u8::from(ty.is_64_bit()),
        }
    }

    /// The operand, copied into registers of `file`.
    fn moved(&mut self, operand: Operand, ty: Type, file: File) -> Operand {
        let place = if self.width(ty) == 2 { [operand.word(0), operand.word(1)] } else { one(operand) };
        self.in_file(place, file).into()
    }

    /// Emits a scalar instruction, first copying to SGPRs any vector source and any literal that does not
    /// fit.
    pub(super) fn scalar_into(&mut self, opcode: Opcode, dsts: &[Regs], srcs: &[Operand]) {
        let mut inst = Inst::new(opcode, dsts, srcs);
        let mut literal = None;
        for (src, slot) in inst.srcs.iter_mut().zip(opcode.info().srcs) {
            let fits = match *src {
                Operand::Constant(bits) if !is_inline(slot.ty, bits) => {
                    !slot.ty.is_64_bit() && *literal.get_or_insert(bits) == bits
                }
                _ => !src.is_vector(),
            };
            if !fits {
                *src = self.moved(*src, slot.ty, File::Scalar);
            }
        }
        self.push(inst);
    }

    /// Emits a scalar instruction with a new register for its result.
    pub(super) fn scalar(&mut self, opcode: Opcode, srcs: &[Operand]) -> Regs {
        let dst = self.fresh(File::Scalar, self.width(opcode.info().dsts[0].ty));
        self.scalar_into(opcode, &[dst], srcs);
        dst
    }

    /// Emits a vector instruction with new registers for its results, and returns the first.
    pub(super) fn vector(&mut self, opcode: Opcode, srcs: &[Operand]) -> Regs {
        self.vector_with(opcode, srcs, Modifiers::default())[0]
    }

    /// Emits a vector instruction with modifiers, and returns the new registers of all its results.
    pub(super) fn vector_with(
        &mut self,
        opcode: Opcode,
        srcs: &[Operand],
        modifiers: Modifiers,
    ) -> InlineVec<Regs> {
        let fresh = |slot: &isa::Slot| {
            let is_scalar = slot.ty == Type::Mask || slot.place == isa::Place::Scalar;
            let regs = self.fresh(if is_scalar { File::Scalar } else { File::Vector }, self.width(slot.ty));
            self.virtuals.tuples.last_mut().expect("just added").likes_vcc = slot.ty == Type::Mask;
            regs
        };
        let dsts: InlineVec<Regs> = opcode.info().dsts.iter().map(fresh).collect();
        self.vector_into(Inst { modifiers, ..Inst::new(opcode, &dsts, srcs) });
        dsts
    }

    /// Emits a vector instruction, first copying whichever sources it could not read as they are.
    pub(super) fn vector_into(&mut self, mut inst: Inst) {
        let mut opcode = inst.opcode().expect("pseudo-instructions have no limits");
        // In the 32-bit encoding, only the first source may be an SGPR or a constant.
        if let ([first, second, ..], Some(swapped)) = (&inst.srcs[..], table::commuted(opcode))
            && first.is_vector()
            && !second.is_vector()
        {
            let swap = |bits: u8| bits & !3 | (bits & 1) << 1 | bits >> 1 & 1;
            (inst.modifiers.neg, inst.modifiers.abs) = (swap(inst.modifiers.neg), swap(inst.modifiers.abs));
            inst.srcs.swap(0, 1);
            (opcode, inst.op) = (swapped, swapped.into());
        }
        let info = opcode.info();
        let is_wide_shift = matches!(opcode, Opcode::VLshlrevB64 | Opcode::VLshrrevB64 | Opcode::VAshrrevI64);
        let slots =
            if is_wide_shift { 1 } else { self.caps.constant_bus } - usize::from(info.implicit_reads().vcc);
        let mut on_bus = InlineVec::new();
        // A lane mask is the last source and must be scalar, so going backwards gives it its place on the bus
        // first.
        for (index, slot) in info.srcs.iter().enumerate().rev() {
            let mut src = inst.srcs[index];
            let is_scalar_slot = slot.ty == Type::Mask || slot.place == isa::Place::Scalar;
            let is_literal = matches!(src, Operand::Constant(bits) if !is_inline(slot.ty, bits));
            let uses_bus = is_literal || src.regs().is_some_and(Regs::is_scalar);
            if slot.place == isa::Place::Vector && !src.is_vector() {
                src = self.moved(src, slot.ty, File::Vector);
            } else if is_scalar_slot
                && (is_literal || src.is_vector() || slot.ty == Type::Mask && src.regs().is_none())
            {
                src = self.moved(src, slot.ty, File::Scalar);
                on_bus.push(src);
            } else if uses_bus && !on_bus.contains(&src) {
                if on_bus.len() >= slots {
                    src = self.moved(src, slot.ty, File::Vector);
                } else {
                    let has_literal = on_bus.iter().any(|other| other.regs().is_none());
                    if is_literal && (has_literal || !self.takes_literal(&inst, opcode, index)) {
                        src = self.moved(src, slot.ty, File::Scalar);
                    }
                    on_bus.push(src);
                }
            }
            inst.srcs[index] = src;
        }
        self.push(inst);
    }

    /// Whether the source at `index` can be encoded as a literal.
    fn takes_literal(&self, inst: &Inst, opcode: Opcode, index: usize) -> bool {
        let info = opcode.info();
        if info.srcs[index].ty.is_64_bit() || self.caps.long_literals {
            return !info.srcs[index].ty.is_64_bit();
        }
        // On this target only the 32-bit encoding has a literal, so check that the instruction gets that
        // encoding whichever registers are assigned.
        let stand_in =
            |regs: Regs| isa::Operand::from(Register { file: regs.file, index: 0, count: regs.count });
        let dsts: InlineVec<_> = inst.dsts.iter().copied().map(stand_in).collect();
        let srcs: InlineVec<_> =
            inst.srcs.iter().map(|src| src.regs().map_or(isa::Operand::Constant(0), stand_in)).collect();
        let probe = isa::Instruction::new(opcode, &dsts, &srcs).with_modifiers(inst.modifiers);
        index == 0 && probe.shortest(self.target).form == Form::E32
    }

    /// Whether a 64-bit vector encoding can read these 32-bit sources with no copy.
    pub(super) fn fits_one_instruction(&self, srcs: &[Operand]) -> bool {
        let is_literal =
            |src: &&Operand| matches!(src, Operand::Constant(bits) if !is_inline(Type::B32, *bits));
        let literals = srcs.iter().filter(is_literal).count();
        let is_new_scalar =
            |at: &usize| srcs[*at].regs().is_some_and(Regs::is_scalar) && !srcs[..*at].contains(&srcs[*at]);
        let scalars = (0..srcs.len()).filter(is_new_scalar).count();
        literals <= usize::from(self.caps.long_literals) && literals + scalars <= self.caps.constant_bus
    }
}
