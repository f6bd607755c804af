//! The kernel's prologue: fetches the ids and arguments that the kernel uses.
//!
//! Ids arrive in fixed registers. Arguments are either preloaded into SGPRs by the launch or loaded from the
//! argument segment. The prologue also builds a buffer descriptor for each slice that is accessed, and traps
//! if a slice is too long for one.

use super::places::{self, one, spread};
use super::{Selector, ValuePlace, table};
use crate::ir::{Argument, ArgumentKind, Definition, Effect, Input, Value, max_slice_length};
use crate::isa::Opcode::*;
use crate::isa::{File, HardwareRegister, Register};
use crate::mir::{Condition, Inst, Operand, Regs, Trap};
use crate::object::{EntryNeeds, FIRST_PRELOADED, GroupId, entry_registers};
use crate::opt::abi::{EXTENT_OFFSETS, LENGTH_OFFSET, STRIDE_OFFSET, size_offset, stride_offset};
use std::collections::{BTreeMap, BTreeSet};

/// How many bits of `v0` each axis of the work-item's id takes, where the ids are packed.
const ID_BITS: u32 = 10;
/// Where each needed word of the argument segment is, by its index.
type ArgumentWords = BTreeMap<u32, Operand>;

impl Selector<'_> {
    /// Emits the prologue, and returns what it needs the launch to provide.
    pub(super) fn prologue(&mut self) -> EntryNeeds {
        let used = self.graph.values.iter().filter_map(|(value, data)| match data.definition {
            Definition::Input(input) if self.usage.uses[value] > 0 => Some((value, input)),
            _ => None,
        });
        let used: Vec<(Value, Input)> = used.collect();
        let slices: Vec<Argument> = self.usage.slices.iter().collect();

        let dynamic_lds = self.graph.declarations.dynamic_lds.is_some();
        let mut needs = EntryNeeds { dynamic_lds, ..EntryNeeds::default() };
        let mut wanted: Vec<u32> = slices
            .iter()
            .flat_map(|&slice| (0..3).map(move |i| (slice, i)))
            .map(|(slice, i)| self.layout.offsets[slice] / 4 + i)
            .collect();
        for &(value, input) in &used {
            wanted.extend(self.argument_words(value, input));
            match input {
                Input::LocalId(axis) => {
                    needs.work_item_dimensions = needs.work_item_dimensions.max(axis as u32 + 1)
                }
                Input::GroupId(axis) => needs.group_ids[axis as usize] = true,
                Input::GroupCount(_) => needs.group_counts = true,
                _ => {}
            }
        }
        needs.kernarg_pointer = !wanted.is_empty();
        let late;
        (needs.preloaded, late) = self.plan_preloading(&wanted, &used);
        let entry = entry_registers(self.target, needs);

        if self.caps.needs_entry_sequence {
            self.entry_sequence();
        }
        let pointer = entry.kernarg_pointer.map(|first| self.live_in(Register::scalar(first as u16, 2)));
        let id_registers = if self.caps.packed_ids { 1 } else { needs.work_item_dimensions.max(1) as u16 };
        let ids: Vec<Regs> =
            (0..id_registers).map(|index| self.live_in(Register::vector(index, 1))).collect();
        let groups = entry.group_ids.map(|id| id.map(|id| self.group_id(id)));

        let (preloaded, loaded): (Vec<u32>, Vec<u32>) =
            wanted.iter().partition(|&&word| word < needs.preloaded && !late.contains(&word));
        let mut words: ArgumentWords = loaded.into_iter().map(|index| (index, Operand::Off)).collect();
        if let Some(pointer) = pointer {
            self.load_arguments(pointer, &mut words);
        }
        let arrival = |index: u32| Regs::physical(Register::scalar((FIRST_PRELOADED + index) as u16, 1));
        words.extend(preloaded.into_iter().map(|index| (index, arrival(index).into())));

        let lengths = used
            .iter()
            .filter_map(|(_, input)| if let Input::Length(slice) = input { Some(*slice) } else { None });
        let longest = self.longest(lengths.chain(slices.iter().copied()).collect(), &words);
        for slice in slices {
            let [low, high, length] = [0, 1, 2].map(|i| words[&(self.layout.offsets[slice] / 4 + i)]);
            self.descriptors[slice] = self.slice_descriptor(slice, [low, high], length).into();
        }
        for (value, input) in used {
            let place = match input {
                Input::LocalId(axis) => one(self.local_id(&ids, axis as usize)),
                Input::GroupId(axis) => one(groups[axis as usize].expect("it was asked for")),
                _ => {
                    let mut parts = self.argument_words(value, input).map(|index| words[&index]);
                    let place: ValuePlace = std::array::from_fn(|_| parts.next().unwrap_or_default());
                    let is_preloaded =
                        place.iter().any(|word| word.regs().and_then(Regs::as_physical).is_some());
                    if is_preloaded {
                        spread(self.gather(places::words(&place), File::Scalar))
                    } else {
                        place
                    }
                }
            };
            self.define(value, place);
        }
        for (limit, length) in longest {
            self.push(Inst::new(SCmpGtU32, &[], &[length.into(), limit.into()]));
            self.trap_if(Condition::Scc(true), Trap::LongSlice);
        }
        needs
    }

    /// Groups the slices by their length limit, which depends on the element's size. Returns each limit with
    /// a register that holds the greatest length in its group.
    fn longest(&mut self, slices: BTreeSet<Argument>, words: &ArgumentWords) -> Vec<(u32, Regs)> {
        let mut longest = BTreeMap::<u32, Operand>::new();
        for slice in slices {
            let limit = max_slice_length(self.graph.declarations.element(slice).bytes());
            let length = words[&((self.layout.offsets[slice] + LENGTH_OFFSET) / 4)];
            if limit < u32::MAX {
                let other = longest.get(&limit);
                longest.insert(
                    limit,
                    other.map_or(length, |&other| self.scalar(SMaxU32, &[other, length]).into()),
                );
            }
        }
        longest.into_iter().map(|(limit, length)| (limit, self.gather(&[length], File::Scalar))).collect()
    }

    /// Returns how many words of the arguments to preload, and which of those to load from memory anyway.
    fn plan_preloading(&self, wanted: &[u32], used: &[(Value, Input)]) -> (u32, Vec<u32>) {
        // A slice's three words become a descriptor in place if the SGPR after them is free. A float there
        // can be loaded later instead, since no address waits for it.
        let is_in_the_way = |&word: &u32| {
            word % 4 == 3 && self.usage.slices.iter().any(|slice| self.layout.offsets[slice] / 4 + 3 == word)
        };
        let floats = used.iter().filter(|&&(value, _)| self.graph.scalar(value).is_float());
        let late = floats
            .flat_map(|&(value, input)| self.argument_words(value, input))
            .filter(is_in_the_way)
            .collect();
        match wanted.iter().max() {
            // Rounding up to four words also keeps the workgroup's ids, which come next, out of a
            // descriptor's way.
            Some(&last) if last < self.layout.max_preloaded => (
                (last + 1).next_multiple_of(4).min(self.layout.arguments.end().div_ceil(4)).max(last + 1),
                late,
            ),
            // Preloading only some of the arguments would still leave the wait for the rest.
            _ => (0, Vec::new()),
        }
    }

    /// The indices of the words of the argument segment that hold an input. It is empty for an id.
    fn argument_words(&self, value: Value, input: Input) -> std::ops::Range<u32> {
        let offset = match input {
            Input::Argument(argument) | Input::Address(argument) => self.layout.offsets[argument],
            Input::ArgumentPart(argument, byte) => self.layout.offsets[argument] + byte,
            Input::Extent(matrix, dim) => self.layout.offsets[matrix] + EXTENT_OFFSETS[dim as usize],
            Input::TensorSize(tensor, dim) => self.layout.offsets[tensor] + size_offset(dim),
            Input::TensorStride(tensor, dim) | Input::GivenStride(tensor, dim)
                if let ArgumentKind::Tensor { rank, .. } = self.graph.declarations.arguments[tensor].kind =>
            {
                self.layout.offsets[tensor] + stride_offset(rank, dim)
            }
            Input::Stride(matrix) | Input::GivenStride(matrix, _) => {
                self.layout.offsets[matrix] + STRIDE_OFFSET
            }
            Input::Length(slice) => self.layout.offsets[slice] + LENGTH_OFFSET,
            Input::GroupCount(axis) => self.layout.arguments.group_counts_offset() + 4 * axis as u32,
            Input::DynamicLdsBytes => self.layout.arguments.dynamic_lds_offset(),
            _ => return 0..0,
        };
        offset / 4..offset / 4 + self.graph.scalar(value).bytes() / 4
    }

    /// Emits the sequence with which LLVM's development version starts every gfx1250 kernel.
    fn entry_sequence(&mut self) {
        let replay_mode = HardwareRegister { id: HardwareRegister::MODE, offset: 25, size: 1 };
        let replay_mode = u32::from(replay_mode.pack().expect("the field is in range"));
        for inst in [
            Inst::new(GlobalWb, &[], &[]).with_comment("the first memory instruction must stand alone"),
            Inst::new(VNop, &[], &[]).with_comment("and a vector instruction must follow it"),
            Inst::new(SSetregImm32B32, &[], &[replay_mode.into(), 1.into()]).with_comment("replay mode"),
        ] {
            self.push(Inst { effect: Effect::Entry, ..inst });
        }
    }

    /// Copies a register that the hardware fills at launch into a virtual one, so that the value is not
    /// pinned there.
    fn live_in(&mut self, register: Register) -> Regs {
        let regs = self.fresh(register.file, register.count);
        self.copy(regs, Regs::physical(register).into());
        regs
    }

    fn group_id(&mut self, id: GroupId) -> Regs {
        let ttmp = |number: u32| Regs::physical(Register::ttmp(number as u16));
        match id {
            GroupId::Sgpr(index) => self.live_in(Register::scalar(index as u16, 1)),
            GroupId::Ttmp(number) => ttmp(number),
            GroupId::TtmpLow(number) => self.scalar(SAndB32, &[ttmp(number).into(), 0xffff.into()]),
            GroupId::TtmpHigh(number) => self.scalar(SLshrB32, &[ttmp(number).into(), 16.into()]),
        }
    }

    fn local_id(&mut self, ids: &[Regs], axis: usize) -> Regs {
        if !self.caps.packed_ids {
            return ids[axis];
        }
        if self.graph.declarations.workgroup_size()[1..] == [1, 1] {
            return ids[0];
        }
        self.vector(VBfeU32, &[ids[0].into(), (ID_BITS * axis as u32).into(), ID_BITS.into()])
    }

    /// Loads the wanted words with few instructions, and records where each is. The segment is padded, so it
    /// may be read up to a multiple of four words.
    fn load_arguments(&mut self, pointer: Regs, words: &mut ArgumentWords) {
        let mut next = 0;
        while let Some((&first, _)) = words.range(next..).next() {
            let start = first & !3;
            let quads = (0..4)
                .take_while(|quad| words.range(start + 4 * quad..start + 4 * quad + 4).next().is_some());
            let (start, count) = match (quads.count(), words.range(first..start + 4).next_back()) {
                (1, Some((&last, _))) if last == first => (first, 1),
                (1, Some((&last, _))) if last / 2 == first / 2 => (first, 2),
                (quads, _) => (start, 4u32 << quads.ilog2()),
            };
            let loaded = self.fresh(File::Scalar, count as u8);
            let mut load = Inst::new(
                table::SCALAR_LOADS[count.ilog2() as usize],
                &[loaded],
                &[pointer.into(), Operand::Off],
            );
            load.modifiers.offset = 4 * start as i32;
            self.push(load);
            next = start + count;
            for (index, word) in words.range_mut(start..next) {
                *word = loaded.word((index - start) as usize).into();
            }
        }
    }
}
