//! Executes vector memory and LDS instructions: loads, stores, LDS DMA and atomics.
//!
//! `address` gives each lane's address. This file checks that the bytes exist, shows the access to the observer, and
//! only then moves the data.

use wavesmith_runtime::isa::{Action, AtomicOp, Cache, Element, Operand, Part, Place, Type, Unit};

use super::address::{self, AddressSpace, BufferDescriptor, LaneAddresses, source};
use super::transpose::Transpose;
use super::{Context, Outcome, atomic, cross_lane, unsupported};
use crate::emulate::memory::{Region, lock_wide_accesses};
use crate::emulate::wave::each_lane;
use crate::emulate::{Access, AccessKind, Cause, Space};

/// What each lane loads or stores.
pub(super) type Data = [[u8; 16]; 64];

pub(super) fn execute(context: &mut Context<'_>) -> Outcome {
    let instruction = &context.decoded.instruction;
    let (info, modifiers) = (instruction.opcode.info(), &instruction.modifiers);
    if info.action == Action::CacheControl {
        return Ok(());
    } else if info.unit == Unit::Smem {
        return context.scalar_access();
    } else if context.wave.exec() == 0 {
        return Ok(());
    }
    // A two-address instruction's offsets count elements, `stride` at a time.
    let pair = |element: Element, stride: u8| {
        [modifiers.offset, modifiers.offset1.into()]
            .map(|offset| offset * i32::from(element.bytes) * i32::from(stride))
    };
    match info.action {
        Action::Load(element) => {
            let data = context.load(&context.targets(modifiers.offset, element.bytes)?, element.bytes)?;
            context.deposit(&data, element, 0);
        }
        Action::LoadPair(element, stride) => {
            let [first, second] = pair(element, stride).map(|offset| context.targets(offset, element.bytes));
            let data = [context.load(&first?, element.bytes)?, context.load(&second?, element.bytes)?];
            context.deposit(&data[0], element, 0);
            context.deposit(&data[1], element, usize::from(element.bytes / 4));
        }
        Action::LoadTransposed(element, bits) => context.load_transposed(element, bits)?,
        Action::Store(element) => {
            let data = context.collect(source(instruction, Place::Data), element.part);
            context.store(&context.targets(modifiers.offset, element.bytes)?, element.bytes, &data)?;
        }
        Action::StorePair(element, stride) => {
            for (offset, &operand) in pair(element, stride).into_iter().zip(&instruction.srcs[1..]) {
                let data = context.collect(operand, Part::Whole);
                context.store(&context.targets(offset, element.bytes)?, element.bytes, &data)?;
            }
        }
        Action::LoadToLds(element) => context.load_to_lds(element)?,
        Action::StoreFromLds(element) => {
            let data = context.load(&context.lds_targets(source(instruction, Place::Data)), element.bytes)?;
            context.store(&context.targets(modifiers.offset, element.bytes)?, element.bytes, &data)?;
        }
        Action::Atomic(operation, ty) => context.atomic(operation, ty)?,
        _ => {
            // On targets whose usual wave size is 32, the crossbar does not connect the two halves of a wave of 64.
            let reach = context.dispatch.program.target().wave_size() as usize;
            cross_lane::through_lds(context.wave, instruction, reach)?;
        }
    }
    Ok(())
}

/// Where one lane's bytes are, once they are known to exist.
enum LaneLocation<'a> {
    Shared(&'a Region, u64),
    Lds(usize),
    Scratch(usize),
    /// A word of which only the lower half is in the workgroup's LDS.
    LastHalfOfLds(usize),
}

impl<'a> Context<'a> {
    fn targets(&self, offset: i32, bytes: u8) -> Outcome<LaneAddresses> {
        let instruction = &self.decoded.instruction;
        let targets = address::targets(self.dispatch.machine, self.wave, instruction, offset, bytes.into())?;
        if self.dispatch.config.stop_out_of_range
            && let Some(lane) = targets.first_out_of_range(self.wave.exec())
        {
            self.stop_out_of_range(Some(lane), targets.addresses[lane])?;
        }
        Ok(targets)
    }

    /// Reports an access at `address` that has failed its descriptor's range check. A descriptor that reaches past its
    /// allocation is passed over: compilers make those in order to mask lanes by sending them out of range.
    #[cold]
    pub(super) fn stop_out_of_range(&self, lane: Option<usize>, address: u64) -> Outcome {
        let BufferDescriptor { base, stride, records, .. } =
            BufferDescriptor::read(self.dispatch.machine, self.wave, &self.decoded.instruction);
        let bytes = records * stride.max(1);
        if bytes > 0 && self.dispatch.region(base, bytes).is_none() {
            return Ok(());
        }
        Err(Cause::OutOfRange { lane, offset: address.wrapping_sub(base), bytes }.into())
    }

    /// The LDS side of an asynchronous copy, to which the instruction's offset applies too.
    fn lds_targets(&self, operand: Operand) -> LaneAddresses {
        let (addresses, offset) = (&self.wave.rows(operand)[0], self.decoded.instruction.modifiers.offset);
        LaneAddresses::within(AddressSpace::Lds, self.wave.exec(), |lane| {
            addresses[lane].wrapping_add_signed(offset).into()
        })
    }

    /// Finds a lane's bytes, or says which address space they are outside of. `near` caches the last region found,
    /// since neighbouring lanes mostly share one.
    #[inline(always)]
    fn locate(
        &self,
        port: AddressSpace,
        lane: usize,
        address: u64,
        bytes: usize,
        near: &mut Option<&'a Region>,
    ) -> Result<LaneLocation<'a>, Space> {
        let end = address.saturating_add(bytes as u64);
        match port {
            AddressSpace::Global => {
                let known = near.filter(|region| region.holds(address, bytes as u64));
                *near = known.or_else(|| self.dispatch.region(address, bytes as u64));
                near.map(|region| LaneLocation::Shared(region, address)).ok_or(Space::Global)
            }
            AddressSpace::Lds if end <= self.lds.len() as u64 => Ok(LaneLocation::Lds(address as usize)),
            AddressSpace::Lds => Err(Space::Lds(self.lds.len() as u32)),
            AddressSpace::Scratch => match self.wave.scratch.len() / self.wave.lanes {
                size if end <= size as u64 => Ok(LaneLocation::Scratch(lane * size + address as usize)),
                size => Err(Space::Scratch(size as u32)),
            },
        }
    }

    /// Finds a word whose upper half is past the end of its memory, for an atomic on the lower half. Hardware maps
    /// memory in larger pieces, so the word exists there.
    #[cold]
    fn locate_half(
        &self,
        port: AddressSpace,
        lane: usize,
        address: u64,
        near: &mut Option<&'a Region>,
    ) -> Option<LaneLocation<'a>> {
        let difference = self.atomic_data().fold(0, |all, row| all ^ row[lane]);
        let is_allowed = self.decoded.is_for_half && address.is_multiple_of(4) && difference >> 16 == 0;
        match self.locate(port, lane, address, 2, near).ok().filter(|_| is_allowed)? {
            LaneLocation::Lds(at) => Some(LaneLocation::LastHalfOfLds(at)),
            location @ LaneLocation::Shared(..) => Some(location),
            _ => None,
        }
    }

    /// The registers of an atomic's data. A load has none.
    fn atomic_data(&self) -> impl Iterator<Item = &[u32; 64]> {
        let instruction = &self.decoded.instruction;
        let slots = instruction.opcode.info().srcs.iter().zip(&*instruction.srcs);
        slots.filter(|(slot, _)| slot.place == Place::Data).flat_map(|(_, &data)| self.wave.rows(data))
    }

    #[inline(always)]
    fn read(&self, location: &LaneLocation<'_>, bytes: &mut [u8]) {
        match *location {
            LaneLocation::Shared(region, address) => region.read(address, bytes),
            LaneLocation::Lds(at) => bytes.copy_from_slice(&self.lds[at..at + bytes.len()]),
            LaneLocation::Scratch(at) => bytes.copy_from_slice(&self.wave.scratch[at..at + bytes.len()]),
            LaneLocation::LastHalfOfLds(at) => bytes[..2].copy_from_slice(&self.lds[at..at + 2]),
        }
    }

    #[inline(always)]
    fn write(&mut self, location: &LaneLocation<'_>, bytes: &[u8]) {
        match *location {
            LaneLocation::Shared(region, address) => region.write(address, bytes),
            LaneLocation::Lds(at) => self.lds[at..at + bytes.len()].copy_from_slice(bytes),
            LaneLocation::Scratch(at) => self.wave.scratch[at..at + bytes.len()].copy_from_slice(bytes),
            LaneLocation::LastHalfOfLds(at) => self.lds[at..at + 2].copy_from_slice(&bytes[..2]),
        }
    }

    /// Checks every lane's address, shows the access to the observer, then calls `each` to do each lane's part. For a
    /// store, `stored` is the data, and the offset within each lane's data at which this piece starts.
    #[inline(always)]
    fn perform(
        &mut self,
        (port, kind): (AddressSpace, AccessKind),
        (lanes, addresses, bytes): (u64, &[u64; 64], usize),
        stored: Option<(&Data, usize)>,
        mut each: impl FnMut(&mut Self, usize, &LaneLocation<'a>),
    ) -> Outcome {
        if !self.moves_data && self.holds_all(port, kind, lanes, addresses, bytes) {
            return self.show(port, &Access { kind, lanes, addresses, bytes: bytes as u32, data: &[] });
        }
        let (mut near, mut locations) = (None, [const { LaneLocation::Lds(0) }; 64]);
        for lane in each_lane(lanes) {
            let wild = |space| Cause::WildAddress {
                space,
                address: addresses[lane],
                bytes: bytes as u32,
                lane: Some(lane),
            };
            locations[lane] = match self.locate(port, lane, addresses[lane], bytes, &mut near) {
                Ok(location) => location,
                Err(space) => {
                    self.locate_half(port, lane, addresses[lane], &mut near).ok_or_else(|| wild(space))?
                }
            };
            if kind != AccessKind::Read && near.is_some_and(|region| !region.writable) {
                return Err(wild(Space::ReadOnly).into());
            }
        }
        let data = stored.map_or(&[][..], |(data, first)| &data.as_flattened()[first..]);
        self.show(port, &Access { kind, lanes, addresses, bytes: bytes as u32, data })?;
        if !self.moves_data {
            return Ok(());
        }
        let coherent =
            kind == AccessKind::Atomic || self.decoded.instruction.modifiers.cache != Cache::default();
        let _whole = (port == AddressSpace::Global && bytes == 8 && coherent).then(lock_wide_accesses);
        each_lane(lanes).for_each(|lane| each(self, lane, &locations[lane]));
        Ok(())
    }

    /// Whether one region has every lane's bytes. This is quicker than finding each lane's.
    fn holds_all(
        &self,
        port: AddressSpace,
        kind: AccessKind,
        lanes: u64,
        addresses: &[u64; 64],
        bytes: usize,
    ) -> bool {
        let (low, high) = each_lane(lanes)
            .fold((u64::MAX, 0), |(low, high), lane| (addresses[lane].min(low), addresses[lane].max(high)));
        match self.locate(port, 0, low, ((high - low) as usize).saturating_add(bytes), &mut None) {
            Ok(LaneLocation::Shared(region, _)) => region.writable || kind == AccessKind::Read,
            found => found.is_ok(),
        }
    }

    #[inline(always)]
    fn show(&mut self, port: AddressSpace, access: &Access<'_>) -> Outcome {
        match port {
            AddressSpace::Global => self.observer.global(self.wave, self.decoded, access)?,
            AddressSpace::Lds => self.observer.lds(self.wave, self.decoded, access)?,
            AddressSpace::Scratch => {}
        }
        Ok(())
    }

    /// Loads `bytes` for each lane. Lanes and words that are out of a buffer's range give zero.
    pub(super) fn load(&mut self, targets: &LaneAddresses, bytes: u8) -> Outcome<Data> {
        let mut data = [[0; 16]; 64];
        for_each_piece(targets, bytes.into(), |port, piece, first| {
            self.perform((port, AccessKind::Read), piece, None, |context, lane, location| {
                context.read(location, &mut data[lane][first..first + piece.2]);
            })
        })?;
        Ok(data)
    }

    pub(super) fn store(&mut self, targets: &LaneAddresses, bytes: u8, data: &Data) -> Outcome {
        for_each_piece(targets, bytes.into(), |port, piece, first| {
            self.perform((port, AccessKind::Write), piece, Some((data, first)), |context, lane, location| {
                context.write(location, &data[lane][first..first + piece.2]);
            })
        })
    }

    /// Gathers each lane's data for a store from the registers of `operand`.
    fn collect(&self, operand: Operand, part: Part) -> Data {
        let (mut data, shift) = ([[0; 16]; 64], if part == Part::High { 16 } else { 0 });
        for (word, row) in self.wave.rows(operand).iter().enumerate().filter(|_| self.moves_data) {
            for (bytes, value) in data.iter_mut().zip(&row[..self.wave.lanes]) {
                bytes.as_chunks_mut().0[word] = (value >> shift).to_le_bytes();
            }
        }
        data
    }

    /// Writes loaded elements to the active lanes of the destination, from its register `first`.
    fn deposit(&mut self, data: &Data, element: Element, first: usize) {
        if !self.moves_data {
            return;
        }
        let (exec, dst) = (self.wave.exec(), self.decoded.instruction.dsts[0]);
        let kept = if self.dispatch.program.sram_ecc { 0 } else { u32::MAX };
        let rows = self.wave.rows_mut(dst)[first..].iter_mut().take(usize::from(element.bytes).div_ceil(4));
        for (word, row) in rows.enumerate() {
            for lane in each_lane(exec) {
                let value = extended(data[lane].as_chunks().0[word], element);
                row[lane] = match element.part {
                    Part::Whole => value,
                    Part::Low => row[lane] & kept & 0xffff_0000 | value & 0xffff,
                    Part::High => row[lane] & kept & 0xffff | value << 16,
                };
            }
        }
    }

    fn load_transposed(&mut self, element: Element, bits: u8) -> Outcome {
        let (instruction, usual) = (&self.decoded.instruction, self.dispatch.program.target().wave_size());
        let Some(transpose) = Transpose::of(instruction.opcode).filter(|_| self.wave.lanes == usual as usize)
        else {
            return unsupported("this transposing load");
        };
        if self.wave.exec() != self.wave.all_lanes() {
            return Err(Cause::Undefined("a transposing load needs every lane active").into());
        }
        let targets = self.targets(instruction.modifiers.offset, element.bytes)?;
        if targets.addresses.iter().any(|address| !address.is_multiple_of(transpose.alignment)) {
            return Err(Cause::Undefined("the address of a transposing load is misaligned").into());
        }
        let data = self.load(&targets, element.bytes)?;
        if self.moves_data {
            self.deposit(&transpose.apply(&data[..self.wave.lanes], element.bytes, bits), element, 0);
        }
        Ok(())
    }

    fn load_to_lds(&mut self, element: Element) -> Outcome {
        let instruction = &self.decoded.instruction;
        let offset = instruction.modifiers.offset;
        let mut data = self.load(&self.targets(offset, element.bytes)?, element.bytes)?;
        if !self.moves_data {
            return Ok(());
        } else if let explicit @ Operand::Register(_) = source(instruction, Place::LdsAddress) {
            return self.store(&self.lds_targets(explicit), element.bytes, &data);
        }
        // gfx9 gives each lane a word, or four, after the address in M0.
        for word in data.iter_mut().map(|bytes| &mut bytes.as_chunks_mut().0[0]) {
            *word = extended(*word, element).to_le_bytes();
        }
        let (base, pitch) =
            (self.wave.m0().wrapping_add_signed(offset), if element.bytes > 4 { 16 } else { 4 });
        let targets = LaneAddresses::within(AddressSpace::Lds, self.wave.exec(), |lane| {
            u64::from(base) + pitch * lane as u64
        });
        self.store(&targets, element.bytes.max(4), &data)
    }

    fn atomic(&mut self, operation: AtomicOp, ty: Type) -> Outcome {
        let instruction = &self.decoded.instruction;
        let bytes = if ty.is_64_bit() { 8 } else { 4 };
        let targets = self.targets(instruction.modifiers.offset, bytes as u8)?;
        let mut operands = [[0_u64; 2]; 64];
        for (word, row) in self.atomic_data().enumerate() {
            let (operand, shift) = (word * 4 / bytes, word * 4 % bytes * 8);
            operands
                .iter_mut()
                .zip(row)
                .for_each(|(pair, &value)| pair[operand] |= u64::from(value) << shift);
        }

        let mut olds = [[0; 16]; 64];
        for port in AddressSpace::ALL {
            let whole = |&lane: &usize| {
                targets.words_in_range.is_none_or(|words| usize::from(words[lane]) * 4 >= bytes)
            };
            let lanes = each_lane(targets.lanes[port as usize]).filter(whole).map(|lane| 1 << lane).sum();
            if let Some(lane) =
                each_lane(lanes).find(|&lane| !targets.addresses[lane].is_multiple_of(bytes as u64))
            {
                return Err(Cause::MisalignedAtomic { address: targets.addresses[lane], lane }.into());
            } else if lanes == 0 {
                continue;
            }
            let flush = port == AddressSpace::Global && self.dispatch.machine.atomics_flush;
            self.perform(
                (port, AccessKind::Atomic),
                (lanes, &targets.addresses, bytes),
                None,
                |context, lane, location| {
                    let change = |old| atomic::combine(operation, ty, flush, old, operands[lane]);
                    let old = &mut olds[lane];
                    if let (&LaneLocation::Shared(region, address), 4) = (location, bytes) {
                        old.as_chunks_mut().0[0] =
                            region.update(address, |old| change(old.into()) as u32).to_le_bytes();
                    } else {
                        context.read(location, &mut old[..bytes]);
                        context.write(
                            location,
                            &change(u64::from_le_bytes(old.as_chunks().0[0])).to_le_bytes()[..bytes],
                        );
                    }
                },
            )?;
        }
        if !instruction.dsts.is_empty() {
            self.deposit(&olds, Element { bytes: bytes as u8, signed: false, part: Part::Whole }, 0);
        }
        Ok(())
    }
}

/// Calls `each` with the lanes, addresses and size of every part of an access that is in range, and with
/// where that part starts in a lane's data.
#[inline(always)]
fn for_each_piece(
    targets: &LaneAddresses,
    bytes: usize,
    mut each: impl FnMut(AddressSpace, (u64, &[u64; 64], usize), usize) -> Outcome,
) -> Outcome {
    let size = if targets.words_in_range.is_some() { 4 } else { bytes };
    for port in AddressSpace::ALL.into_iter().filter(|&port| targets.lanes[port as usize] != 0) {
        for first in (0..bytes).step_by(size) {
            let (mut lanes, mut addresses, moved) =
                (targets.lanes[port as usize], &targets.addresses, &mut None);
            if let Some(words) = &targets.words_in_range {
                lanes = each_lane(lanes)
                    .filter(|&lane| usize::from(words[lane]) > first / 4)
                    .map(|lane| 1 << lane)
                    .sum();
                addresses =
                    moved.insert(addresses.map(|address| address + first as u64 / 4 * targets.word_pitch));
            }
            if lanes != 0 {
                each(port, (lanes, addresses, size), first)?;
            }
        }
    }
    Ok(())
}

/// Sign-extends a loaded byte or short if the element is signed. The bytes of `word` above the element are zero.
pub(super) fn extended(word: [u8; 4], element: Element) -> u32 {
    match (element.signed, element.bytes) {
        (true, 1) => word[0] as i8 as u32,
        (true, 2) => i16::from_le_bytes([word[0], word[1]]) as u32,
        _ => u32::from_le_bytes(word),
    }
}
