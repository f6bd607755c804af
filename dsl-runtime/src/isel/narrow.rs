//! Selects operations on numbers narrower than a word: packed arithmetic, dot products, and conversions.
//!
//! Legalisation has already chosen operators that the target has. What is left is to fold the shifts, permutes and
//! negations that feed them into the instructions' own modifiers:
//!
//! ```text
//! t = permute s, s, [0, 1, 0, 1]
//! u = t ^ 0x80008000
//! r = pairwise x + u     =>    v_pk_add_f16 %r, %x, %s op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
//! ```

use super::arithmetic::Sources;
use super::places::{one, spread};
use super::{Selector, ValuePlace};
use crate::analysis::fields::Field;
use crate::ir::Operator::*;
use crate::ir::{Operator, Scalar, Value};
use crate::isa::Opcode::*;
use crate::isa::{Action, File, Form, Modifiers, Opcode, Sdwa, Select, Type, is_inline};
use crate::mir::{Inst, Operand, Regs};
use crate::opt::{decode_opcode, packed_opcode};
use crate::scalar::float_value;
use crate::target::Generation;

/// The sign bits of a pair of 16-bit floats.
const SIGNS: u64 = 0x8000_8000;
/// The scale that leaves a scaling conversion's numbers as they are.
const UNSCALED: u32 = 1f32.to_bits();

fn takes_scale(opcode: Opcode) -> bool {
    matches!(opcode.info().action, Action::Scale(..))
}

/// The SDWA form that reads that part of its first source.
fn reading(part: Select) -> Option<Form> {
    Some(Form::Sdwa(Sdwa { srcs: [part, Select::Dword], ..Sdwa::default() }))
}

impl Selector<'_> {
    fn opcode_for(&self, operator: Operator) -> Opcode {
        packed_opcode(operator, self.target).expect("the graph has been legalised")
    }

    /// Whether parts of registers are chosen by SDWA, rather than by `op_sel` and `byte_sel`.
    fn has_sdwa(&self) -> bool {
        self.caps.generation < Generation::Gfx11
    }

    fn in_vgpr(&mut self, word: Value) -> Operand {
        self.in_file(self.place(word), File::Vector).into()
    }

    /// A word of two 16-bit floats. Targets disagree on the upper half of an inline constant, so a constant goes in a
    /// register.
    fn pair_operand(&mut self, word: Value) -> Operand {
        match self.place(word) {
            place @ [Operand::Constant(_), _] => self.in_file(place, File::Scalar).into(),
            place => place[0],
        }
    }

    /// Selects a dot product, or a conversion of two `f32`s to a pair.
    pub(super) fn packed(&mut self, operator: Operator, operands: &[Value]) -> ValuePlace {
        let opcode = self.opcode_for(operator);
        let mut srcs: Sources = operands.iter().map(|&value| self.operand(value)).collect();
        if let DotWords(Scalar::F16 | Scalar::Bf16) = operator {
            (srcs[0], srcs[1]) = (self.pair_operand(operands[0]), self.pair_operand(operands[1]));
        }
        let neg = if opcode == VDot4I32Iu8 { 0b11 } else { 0 };
        spread(self.vector_with(opcode, &srcs, Modifiers { neg, ..Modifiers::default() })[0])
    }

    /// If a word is only two halves of another: that other, and whether each is its upper half.
    fn halves_of(&self, word: Value) -> Option<(Value, [bool; 2])> {
        let (Permute, &[source, _, picks]) = self.graph.expression(word)? else { return None };
        let is_upper = |picks: u64| [0x0100, 0x0302].contains(&picks).then_some(picks == 0x0302);
        let picks = self.graph.constant(picks)?;
        Some((source, [is_upper(picks & 0xffff)?, is_upper(picks >> 16)?]))
    }

    pub(super) fn pairwise(&mut self, operator: Operator, operands: &[Value]) -> ValuePlace {
        let (mut srcs, mut modifiers, mut op_sel_hi) = (Sources::new(), Modifiers::default(), 0);
        for (index, mut word) in operands.iter().copied().enumerate() {
            if let Some((Xor, &[inner, bits])) = self.graph.expression(word)
                && self.graph.constant(bits) == Some(SIGNS)
            {
                (word, modifiers.neg) = (inner, modifiers.neg | 1 << index);
            }
            let (word, [low, high]) = self.halves_of(word).unwrap_or((word, [false, true]));
            modifiers.op_sel |= u8::from(low) << index;
            op_sel_hi |= u8::from(high) << index;
            srcs.push(self.pair_operand(word));
        }
        modifiers.neg_hi = modifiers.neg;
        modifiers.op_sel_hi = Some(op_sel_hi).filter(|bits| bits.count_ones() as usize != operands.len());
        one(self.vector_with(self.opcode_for(operator), &srcs, modifiers)[0])
    }

    /// Matches a conversion to `f32` that can read its byte or half where it lies.
    pub(super) fn convert_field(&mut self, to: Scalar, value: Value) -> Option<ValuePlace> {
        match (self.graph.scalar(value), to) {
            (Scalar::U32, Scalar::F32) if self.ranges[value].max <= 0xff => {
                let field = Some(Field::of(self.graph, value, 8)).filter(|field| field.word != value)?;
                let opcodes = [VCvtF32Ubyte0, VCvtF32Ubyte1, VCvtF32Ubyte2, VCvtF32Ubyte3];
                Some(one(self.vector(opcodes[usize::from(field.byte()?)], &[self.place(field.word)[0]])))
            }
            (Scalar::F16, Scalar::F32) if self.has_sdwa() => {
                let (AsHalf, &[bits]) = self.graph.expression(value)? else { return None };
                let field = Some(Field::of(self.graph, bits, 16)).filter(|field| field.start == 16)?;
                let word = Some(self.place(field.word)[0]).filter(|word| word.is_vector())?;
                let single = self.fresh(File::Vector, 1);
                self.push(Inst { form: reading(Select::Word1), ..Inst::new(VCvtF32F16, &[single], &[word]) });
                Some(one(single))
            }
            _ => None,
        }
    }

    /// If an `f32` is converted from an `f16` for `user` and at most one other operation: the word that has the `f16`,
    /// and whether it is the upper half.
    fn widened_half(&self, single: Value, user: Value) -> Option<(Value, bool)> {
        let (Cast, &[half]) = self.graph.expression(single)? else { return None };
        let is_local = self.usage.uses[single] <= 2 && self.usage.homes[single] == self.usage.homes[user];
        (is_local && self.graph.scalar(half) == Scalar::F16).then(|| match self.graph.expression(half) {
            Some((AsHalf, &[bits])) if let Field { word, start: 16 } = Field::of(self.graph, bits, 16) => {
                (word, true)
            }
            _ => (half, false),
        })
    }

    /// Matches an `f32` product with an operand that is converted from `f16`, as `v_fma_mix_f32`, which converts for
    /// nothing. A plain product adds -0, which changes no number.
    pub(super) fn mixed_product(
        &mut self,
        operator: Operator,
        result: Value,
        operands: &[Value],
    ) -> Option<ValuePlace> {
        let is_product = matches!(operator, Mul | MulAdd) && self.graph.scalar(result) == Scalar::F32;
        if !is_product || operands.iter().all(|&operand| self.widened_half(operand, result).is_none()) {
            return None;
        }
        let ((mut srcs, mut modifiers), mut are_halves) = (self.signed_sources(VFmaMixF32, operands), 0);
        for (index, &operand) in operands.iter().enumerate() {
            if let Some((word, is_upper)) = self.widened_half(operand, result) {
                srcs[index] = self.place(word)[0];
                modifiers.op_sel |= u8::from(is_upper) << index;
                are_halves |= 1 << index;
            }
        }
        if operator == Mul {
            srcs.push(0.into());
            modifiers.neg |= 0b100;
        }
        modifiers.op_sel_hi = Some(are_halves);
        let has_constant = srcs[..operands.len()].iter().any(|src| src.regs().is_none());
        (!has_constant && self.fits_one_instruction(&srcs))
            .then(|| one(self.vector_with(VFmaMixF32, &srcs, modifiers)[0]))
    }

    pub(super) fn decode(&mut self, ty: Scalar, code: Value) -> ValuePlace {
        let field = Field::of(self.graph, code, 8);
        let (word, byte) = field.byte().map_or((code, 0), |byte| (field.word, byte));
        let (word, single) = (self.in_vgpr(word), self.fresh(File::Vector, 1));
        let mut inst = Inst::new(self.opcode_for(Decode(ty)), &[single], &[word]);
        if !self.has_sdwa() {
            inst.modifiers.byte_sel = byte;
        } else if byte > 0 || self.caps.fp8_convert_erratum {
            inst.form = reading(Select::ALL[usize::from(byte)]);
        }
        self.push(inst);
        one(single)
    }

    pub(super) fn decode_pair(
        &mut self,
        [from, to]: [Scalar; 2],
        pair: u8,
        operands: &[Value],
    ) -> ValuePlace {
        let scale = operands.get(1).map(|&scale| self.in_vgpr(scale));
        let opcode =
            decode_opcode(self.target, from, to, scale.is_some()).expect("the graph has been legalised");
        let (word, both) = (self.in_vgpr(operands[0]), self.fresh(File::Vector, to.bytes() as u8 / 2));
        let mut inst = Inst::new(opcode, &[both], &[word]);
        if takes_scale(opcode) {
            inst.srcs.push(scale.unwrap_or(UNSCALED.into()));
        }
        if takes_scale(opcode) || !self.has_sdwa() {
            inst.modifiers.op_sel = pair;
        } else {
            inst.form = reading([Select::Word0, Select::Word1][usize::from(pair)]);
        }
        self.vector_into(inst);
        spread(both)
    }

    /// Each instruction converts two numbers, and keeps the rest of its destination. That starts as zero, unless all
    /// of it will be written. The numbers are in VGPRs, as the CDNA3 guide asks.
    pub(super) fn encode(&mut self, ty: Scalar, singles: &[Value]) -> ValuePlace {
        let (opcode, is_whole) = (self.opcode_for(Encode(ty)), singles.len() as u32 * ty.bits() == 32);
        let mut word = if is_whole { self.place(singles[0])[0] } else { 0.into() };
        for (index, pair) in (0..).zip(singles.chunks(2)) {
            let codes: Regs = self.gather(&[word], File::Vector);
            let first = if is_whole && index == 0 { codes.into() } else { self.in_vgpr(pair[0]) };
            let second = pair.get(1).map_or(0.into(), |&single| self.in_vgpr(single));
            let mut inst = Inst::new(opcode, &[codes], &[first, second]);
            inst.srcs.extend(takes_scale(opcode).then_some(UNSCALED.into()));
            inst.modifiers.op_sel = index << opcode.info().result_op_sel().trailing_zeros();
            self.vector_into(inst);
            word = codes.into();
        }
        one(word)
    }

    /// The same for stochastic rounding, where each instruction converts one number.
    pub(super) fn encode_stochastic(&mut self, ty: Scalar, operands: &[Value]) -> ValuePlace {
        let (opcode, is_whole) =
            (self.opcode_for(EncodeStochastic(ty)), operands.len() as u32 / 2 * ty.bits() == 32);
        let mut word = if is_whole { self.place(operands[0])[0] } else { 0.into() };
        for (index, pair) in (0..).zip(operands.chunks(2)) {
            let codes: Regs = self.gather(&[word], File::Vector);
            let single = if is_whole && index == 0 { codes.into() } else { self.in_vgpr(pair[0]) };
            let mut inst = Inst::new(opcode, &[codes], &[single, self.in_vgpr(pair[1])]);
            if ty.bits() == 8 {
                inst.modifiers.byte_sel = index;
            } else {
                inst.modifiers.op_sel = index * Modifiers::RESULT_HIGH;
            }
            self.vector_into(inst);
            word = codes.into();
        }
        one(word)
    }

    /// A constant that one instruction reads more than once.
    fn shared_constant(&mut self, value: Value) -> Operand {
        match self.place(value) {
            [Operand::Constant(bits), _] if is_inline(Type::F32, bits) => Operand::Constant(bits),
            place => self.in_file(place, File::Scalar).into(),
        }
    }

    pub(super) fn saturate(&mut self, x: Value, limit: Value) -> ValuePlace {
        let (x, limit) = (self.place(x)[0], self.shared_constant(limit));
        let negating = |neg| Modifiers { neg, ..Modifiers::default() };
        one(if self.opcode_for(Saturate) == VMinimummaximumF32 {
            self.vector_with(VMinimummaximumF32, &[x, limit, limit], negating(0b100))[0]
        } else {
            let below = self.vector(VMinimum3F32, &[x, limit, limit]);
            self.vector_with(VMaximum3F32, &[below.into(), limit, limit], negating(0b110))[0]
        })
    }

    /// Matches `min(max(x, low), high)` with constant bounds as `v_med3_f32`. Both turn a NaN into `low`.
    pub(super) fn median(
        &mut self,
        operator: Operator,
        result: Value,
        operands: &[Value],
    ) -> Option<ValuePlace> {
        let (&[inner, high], FastMin) = (operands, operator) else { return None };
        let (FastMax, x, low) = self.foldable(inner, result)? else { return None };
        let [least, most] =
            [low, high].map(|bound| Some(float_value(Scalar::F32, self.graph.constant(bound)?)));
        let (least, most) = least.zip(most).filter(|(least, most)| least < most)?;
        let (mut srcs, mut modifiers) = self.signed_sources(VMed3F32, &[x, high, low]);
        if least == -most {
            let bound = self.shared_constant(high);
            (srcs[1], srcs[2], modifiers.neg) = (bound, bound, modifiers.neg | 0b100);
        }
        self.fits_one_instruction(&srcs[1..]).then(|| one(self.vector_with(VMed3F32, &srcs, modifiers)[0]))
    }
}
