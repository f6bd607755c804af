//! Builds buffer descriptors: the four scalar words that give a buffer instruction its base address and size.
//!
//! A slice's descriptor covers exactly the slice, so the hardware does its bounds check. The descriptor for a
//! tile of a matrix has a fixed size, and a lane is masked off by giving it an offset beyond that. The words'
//! format depends on the target: see [`DescriptorFormat`].

use super::places::one;
use super::{Selector, ValuePlace};
use crate::ir::{Argument, BUFFER_BYTES, NodeData};
use crate::isa::File;
use crate::isa::Opcode::*;
use crate::mir::{Operand, Regs};
use crate::target::DescriptorFormat;

/// How many low bits of a packed descriptor's size share a word with its address.
const PACKED_LOW_BITS: u32 = 7;
/// The bits of an unpacked descriptor's second word that hold the top of its address.
const HIGH_ADDRESS: u32 = 0xffff;
/// The most descriptors whose constant words stay in registers throughout one loop.
const MAX_KEPT_DESCRIPTORS: u32 = 8;

impl Selector<'_> {
    /// Selects `Operation::BufferDescriptor`. When every lane is out of range the address may be anything, so
    /// its high bits are masked to keep them out of the other fields.
    pub(super) fn buffer_descriptor(&mut self, data: &NodeData) {
        let [low, high] = self.place(data.operands[0]);
        let (mask, size, flags) = match self.caps.descriptor {
            DescriptorFormat::Words(flags) => (HIGH_ADDRESS, BUFFER_BYTES, flags),
            DescriptorFormat::Packed => (u32::MAX >> PACKED_LOW_BITS, BUFFER_BYTES >> PACKED_LOW_BITS, 0),
        };
        let high = self.scalar(SAndB32, &[high, mask.into()]);
        let descriptor = self.fresh(File::Scalar, 4);
        let write = |this: &mut Self, first: usize, words: [Operand; 2]| {
            descriptor.part(first, 2).words().zip(words).for_each(|(dst, src)| this.copy(dst, src));
        };
        write(self, 0, [low, high.into()]);
        // The last two words are constants, so a loop need not write them again.
        let constants = |this: &mut Self| write(this, 2, [size.into(), flags.into()]);
        match &mut self.hot_loop {
            Some((preheader, kept)) if *kept < MAX_KEPT_DESCRIPTORS => {
                *kept += 1;
                let preheader = *preheader;
                self.in_preheader(preheader, constants)
            }
            _ => constants(self),
        }
        data.results
            .iter()
            .zip(descriptor.words())
            .for_each(|(&result, word)| self.define(result, one(word)));
    }

    /// The descriptor of a slice with this address and `length` elements.
    pub(super) fn slice_descriptor(
        &mut self,
        slice: Argument,
        [low, high]: ValuePlace,
        length: Operand,
    ) -> Regs {
        let bytes = self.graph.declarations.element(slice).bytes() as u32;
        // The size in bytes is `count << scale`.
        let scale = bytes.trailing_zeros().min(PACKED_LOW_BITS - 1);
        let count = if bytes >> scale == 1 {
            length
        } else {
            self.scalar(SMulI32, &[length, (bytes >> scale).into()]).into()
        };
        let layout = self.caps.descriptor;
        let mut shifted =
            |opcode, by: u32| if by == 0 { count } else { self.scalar(opcode, &[count, by.into()]).into() };
        let words = match layout {
            DescriptorFormat::Words(flags) => [low, high, shifted(SLshlB32, scale), flags.into()],
            DescriptorFormat::Packed => {
                let size_low = shifted(SLshlB32, 32 - PACKED_LOW_BITS + scale);
                let size_high = shifted(SLshrB32, PACKED_LOW_BITS - scale);
                [low, self.scalar(SOrB32, &[high, size_low]).into(), size_high, 0.into()]
            }
        };
        self.gather(&words, File::Scalar)
    }
}
