//! Selects MMAs: gathers the A, B and accumulator operands into tuples, and sets the format modifiers.
//!
//! The operands are already in the layout that the instruction needs. Every tuple starts in VGPRs, and
//! `regalloc/classes.rs` may later move it to AGPRs.

use super::Selector;
use super::places::{one, spread, words};
use crate::ir::{Mma, NodeData, Value};
use crate::isa::{Action, Encoding, File, MatrixShape, Number};
use crate::mir::{Inst, Operand, Regs};
use crate::target::matrix;

impl<'a> Selector<'a> {
    pub(super) fn mma(&mut self, data: &'a NodeData, mma: &Mma) {
        let opcode = matrix::opcode(self.target, mma);
        let (a, rest) = data.operands.split_at(mma.words[0].into());
        let (b, rest) = rest.split_at(mma.words[1].into());
        let (c, scales) = rest.split_at(data.results.len());

        let (a, b) = (self.fragment(a, File::Vector), self.fragment(b, File::Vector));
        let is_zero = c.iter().all(|&value| self.graph.constant(value) == Some(0));
        let c = if is_zero && !self.caps.matrix.own_file { 0.into() } else { self.accumulator(c).into() };
        let width = mma.accumulator.bytes() as usize / 4;
        let result = self.fresh(File::Vector, (width * data.results.len()) as u8);
        let mut inst = Inst::new(opcode, &[result], &[a.into(), b.into(), c]);
        for &scale in scales {
            inst.srcs.push(self.in_file(one(self.place(scale)[0]), File::Vector).into());
        }

        let (info, modifiers) = (opcode.info(), &mut inst.modifiers);
        if let Action::Matrix(MatrixShape { a: Number::Selected, .. }) = info.action {
            [modifiers.matrix.a_format, modifiers.matrix.b_format] = mma
                .ab
                .map(|ty| self.caps.matrix.selector(ty).expect("the opcode was chosen for these formats"));
        }
        if info.encoding == Encoding::Wmma {
            let [a, b] = mma.ab.map(|ty| u8::from(ty.is_signed()));
            modifiers.neg = a | b << 1;
        }
        [modifiers.matrix.a_scale, modifiers.matrix.b_scale] = mma.scales.unwrap_or_default();
        self.push(inst);
        for (index, &value) in data.results.iter().enumerate() {
            self.define(value, spread(result.part(width * index, width)));
        }
    }

    fn words_of(&self, values: &[Value]) -> Vec<Operand> {
        let mut all = Vec::with_capacity(2 * values.len());
        values.iter().for_each(|&value| all.extend_from_slice(words(&self.place(value))));
        all
    }

    /// The values in consecutive registers. They are gathered once for all the instructions that share them,
    /// and before the loop if they are loop-invariant.
    pub(super) fn fragment(&mut self, values: &'a [Value], file: File) -> Regs {
        if let Some(&known) = self.fragments.get(&(values, file)) {
            return known;
        }
        let words = self.words_of(values);
        let regs = self.as_tuple(&words, file).unwrap_or_else(|| {
            let regs = self.fresh(file, words.len() as u8);
            self.outside_loop(&words, |this| this.copy_in_runs(regs.words().zip(words.iter().copied())));
            regs
        });
        self.fragments.insert((values, file), regs);
        regs
    }

    /// The accumulator in consecutive registers. A copy of it is not shared, since the result should
    /// overwrite it in place.
    fn accumulator(&mut self, values: &[Value]) -> Regs {
        let words = self.words_of(values);
        self.as_tuple(&words, File::Vector).unwrap_or_else(|| {
            let regs = self.fresh(File::Vector, words.len() as u8);
            self.copy_in_runs(regs.words().zip(words));
            regs
        })
    }
}
