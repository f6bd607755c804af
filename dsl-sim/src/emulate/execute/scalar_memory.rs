//! Executes scalar loads, stores and atomics, through a pointer or a buffer descriptor. The observer sees each as an
//! access by lane 0.

use wavesmith_runtime::isa::{Action, AtomicOp, Operand, Place, Type};

use super::access::extended;
use super::address::{BufferDescriptor, source};
use super::{Context, Outcome, atomic, unsupported};
use crate::emulate::memory::lock_wide_accesses;
use crate::emulate::wave::GARBAGE;
use crate::emulate::{Access, AccessKind, Cause, Space};

impl Context<'_> {
    pub(super) fn scalar_access(&mut self) -> Outcome {
        let (instruction, wave) = (&self.decoded.instruction, &*self.wave);
        let (element, register, kind) = match instruction.opcode.info().action {
            Action::Load(element) => (element, instruction.dsts[0].register(), AccessKind::Read),
            Action::Store(element) => (element, instruction.srcs[0].register(), AccessKind::Write),
            Action::Atomic(operation, ty) => return self.scalar_atomic(operation, ty),
            _ => return unsupported("reading the clock"),
        };
        let (address, in_range) = self.scalar_address(element.bytes.into())?;
        let registers =
            register.filter(|register| !register.is_null()).map_or(0..0, |register| register.indices());
        let mut words = [[0; 4]; 16];
        if kind == AccessKind::Write {
            words
                .iter_mut()
                .zip(&wave.sgprs[registers.clone()])
                .for_each(|(word, value)| *word = value.to_le_bytes());
        }
        if in_range > 0 {
            self.move_scalar_data(kind, address, &mut words.as_flattened_mut()[..in_range as usize])?;
        }
        if kind == AccessKind::Read {
            self.wave.sgprs[registers]
                .iter_mut()
                .zip(words)
                .for_each(|(value, word)| *value = extended(word, element));
        }
        Ok(())
    }

    /// The address of an access of `bytes`, and how many of those bytes are in range.
    fn scalar_address(&self, bytes: u64) -> Outcome<(u64, u64)> {
        let (instruction, wave, unit) = (&self.decoded.instruction, &*self.wave, bytes.min(4));
        let scale = if instruction.modifiers.scale_offset { bytes } else { 1 };
        let offset = wave.scalar(source(instruction, Place::Offset)) * scale;
        let offset = offset.wrapping_add_signed(instruction.modifiers.offset.into());
        // The hardware ignores the address's low bits, and range-checks a buffer word by word.
        let (address, in_range) = match source(instruction, Place::Base) {
            Operand::Off => {
                let BufferDescriptor { base, stride, records, .. } =
                    BufferDescriptor::read(self.dispatch.machine, wave, instruction);
                let room = (records * stride.max(1)).saturating_sub(offset & !(unit - 1));
                ((base & !(unit - 1)) + (offset & !(unit - 1)), bytes.min(room / unit * unit))
            }
            base => (wave.scalar(base).wrapping_add(offset) & !(unit - 1), bytes),
        };
        if in_range < bytes && self.dispatch.config.stop_out_of_range {
            self.stop_out_of_range(None, address)?;
        }
        Ok((address, in_range))
    }

    fn scalar_atomic(&mut self, operation: AtomicOp, ty: Type) -> Outcome {
        let (instruction, words) = (&self.decoded.instruction, if ty.is_64_bit() { 2 } else { 1 });
        let bytes = 4 * u64::from(words);
        // Only a compare-and-swap has a second operand.
        let operands = [0, words].map(|first| {
            let data = instruction.srcs[0].register().filter(|data| first < data.count);
            data.map_or(0, |data| self.wave.scalar(data.part(first.into(), words).into()))
        });
        let change = |old| atomic::combine(operation, ty, false, old, operands);
        let (address, in_range) = self.scalar_address(bytes)?;
        let mut old = 0;
        if in_range == bytes {
            let wild = |space| Cause::WildAddress { space, address, bytes: bytes as u32, lane: None };
            let region = self.dispatch.region(address, bytes).ok_or_else(|| wild(Space::Global))?;
            if !region.writable {
                return Err(wild(Space::ReadOnly).into());
            } else if !address.is_multiple_of(bytes) {
                return Err(Cause::MisalignedAtomic { address, lane: 0 }.into());
            }
            let (kind, addresses) = (AccessKind::Atomic, &[address; 64]);
            let access = Access { kind, lanes: 1, addresses, bytes: bytes as u32, data: &[] };
            self.observer.global(self.wave, self.decoded, &access)?;
            if words == 1 {
                old = region.update(address, |old| change(old.into()) as u32).into();
            } else {
                let (_whole, mut found) = (lock_wide_accesses(), [0; 8]);
                region.read(address, &mut found);
                old = u64::from_le_bytes(found);
                region.write(address, &change(old).to_le_bytes());
            }
        }
        if let [dst] = *instruction.dsts {
            self.wave.set_scalar(dst, old);
        }
        Ok(())
    }

    fn move_scalar_data(&mut self, kind: AccessKind, address: u64, data: &mut [u8]) -> Outcome {
        let bytes = data.len() as u64;
        let wild = |space| Cause::WildAddress { space, address, bytes: bytes as u32, lane: None };
        // Compilers widen a load up to its alignment, which cannot cross a page. The excess is garbage.
        let widened = kind == AccessKind::Read && address.is_multiple_of(bytes);
        let region = self
            .dispatch
            .region(address, if widened { 1 } else { bytes })
            .ok_or_else(|| wild(Space::Global))?;
        if kind == AccessKind::Write && !region.writable {
            return Err(wild(Space::ReadOnly).into());
        }
        let (data, excess) = data.split_at_mut(bytes.min(region.end() - address) as usize);
        let (addresses, stored) = (&[address; 64], if kind == AccessKind::Write { &*data } else { &[] });
        self.observer.global(
            self.wave,
            self.decoded,
            &Access { kind, lanes: 1, addresses, bytes: data.len() as u32, data: stored },
        )?;
        excess.fill(GARBAGE as u8);
        if kind == AccessKind::Write {
            region.write(address, data)
        } else {
            region.read(address, data)
        }
        Ok(())
    }
}
