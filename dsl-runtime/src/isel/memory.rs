//! Selects loads, stores and atomics.
//!
//! Buffer descriptors take buffer instructions, 64-bit addresses take global ones, and LDS takes DS ones. A uniform
//! load from a read-only slice may use the scalar unit. Each access is already at most four words wide, and
//! has a byte address. Most of the work is matching addressing modes: splitting an address into a vector
//! part, a scalar part and an immediate.

use super::cache_policy;
use super::places::{one, spread, words};
use super::{Selector, table};
use crate::ir::*;
use crate::isa::{self, Cache, File, Opcode};
use crate::mir::{Drain, Footprint, Inst, LaneRole, Operand, Regs};
use crate::object::WorkItemAccess;
use smallvec::SmallVec;

pub(super) const MAX_LDS_OFFSET: u32 = 0xffff;
/// The address operands of an access through a buffer descriptor: each lane's offset, the descriptor's four
/// words, and the wave's offset.
const BUFFER_OPERANDS: usize = 6;
const MAX_SCALAR_OFFSET: u64 = (1 << 20) - 1;

/// The type of each value that an access loads or stores.
fn unit(access: &Access) -> Scalar {
    access.addressing.unit().expect("the graph has been scalarised")
}

/// The operands that follow an access's address: the data of a store or atomic.
fn stored<'a>(data: &'a NodeData, access: &Access) -> &'a [Value] {
    &data.operands
        [if matches!(access.addressing, Addressing::BufferDescriptor { .. }) { BUFFER_OPERANDS } else { 1 }..]
}

/// Whether the access takes a 64-bit address, and so uses a global instruction.
fn is_flat(access: &Access) -> bool {
    match access.memory {
        Memory::Lds(_) => false,
        Memory::Slice(_) => access.addressing == Addressing::EnclosingWord,
        _ => !matches!(access.addressing, Addressing::BufferDescriptor { .. }),
    }
}

/// Picks the buffer, global or DS opcode, as the access needs.
fn for_space(opcodes: table::AccessOpcodes, access: &Access) -> Opcode {
    match access.memory {
        Memory::Lds(_) => opcodes[2],
        _ => opcodes[usize::from(is_flat(access))],
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, data: &NodeData, access: &Access) {
        let count = data.results.len();
        let loaded = self.scalar_load(data, access).unwrap_or_else(|| {
            let loaded = self.fresh(File::Vector, count as u8);
            let opcode = match access.addressing {
                Addressing::Transposed { bits } => table::transposed_load(bits, self.target),
                _ => for_space(table::load(unit(access), count), access),
            };
            let inst = self.access(data, access, opcode, &[loaded], &[]);
            self.push_with_policy(inst, &access.cache, false);
            loaded
        });
        data.results.iter().zip(loaded.words()).for_each(|(&result, word)| self.define(result, one(word)));
    }

    /// Selects a scalar load, if the access allows one. The scalar cache is not coherent with stores and has
    /// no cache policies, so the slice must be read-only and the policy the default.
    fn scalar_load(&mut self, data: &NodeData, access: &Access) -> Option<Regs> {
        let (Memory::Slice(slice), Addressing::Bytes { unit: Scalar::U32, align: 4.. }) =
            (access.memory, access.addressing)
        else {
            return None;
        };
        let opcode = table::SCALAR_BUFFER_LOADS[data.results.len() - 1];
        let is_allowed = self.uniformity.is_uniform(data.operands[0])
            && self.graph.declarations.is_read_only(access.memory)
            && access.cache.is_default();
        if !is_allowed || !opcode.exists_on(self.target) {
            return None;
        }
        let (register, offset) = match self.graph.constant(data.operands[0]) {
            Some(offset @ ..=MAX_SCALAR_OFFSET) => (Operand::Off, offset as i32),
            _ => (self.in_file(self.place(data.operands[0]), File::Scalar).into(), 0),
        };
        let loaded = self.fresh(File::Scalar, data.results.len() as u8);
        let mut inst = Inst::new(opcode, &[loaded], &[self.descriptors[slice], register]);
        inst.modifiers.offset = offset;
        self.push(inst);
        Some(loaded)
    }

    pub(super) fn store(&mut self, data: &NodeData, access: &Access) {
        let words: SmallVec<[Operand; 4]> =
            stored(data, access).iter().map(|&value| self.place(value)[0]).collect();
        let stored = match words[..] {
            [word] => self.in_file(one(word), File::Vector),
            _ => self.tuple(&words, File::Vector),
        };
        let opcode = for_space(table::store(unit(access), words.len()), access);
        let inst = self.access(data, access, opcode, &[], &[stored]);
        self.push_with_policy(inst, &access.cache, true);
    }

    /// Emits a memory instruction with the policy's cache bits, and remarks on what the target cannot encode.
    pub(super) fn push_with_policy(&mut self, mut inst: Inst, policy: &CachePolicy, is_store: bool) {
        if !policy.is_default() {
            let (bits, remarks) = cache_policy::encode(self.target, policy, is_store);
            inst.modifiers.cache = bits;
            inst.signals |= is_store && policy.is_scoped();
            if is_store && bits.scope == isa::Scope::System && self.caps.cache.drains_before_system_store {
                self.drain(Drain::all(), "a store at system scope");
            }
            if !remarks.is_empty() {
                inst.comment = Some(format!("remark: {}", remarks.join("; ")).into());
            }
            for remark in remarks.into_iter().map(|text| Diagnostic::new(self.origin.location, text)) {
                if !self.remarks.contains(&remark) {
                    self.remarks.push(remark);
                }
            }
        }
        self.push(inst);
    }

    pub(super) fn atomic(
        &mut self,
        data: &NodeData,
        access: &Access,
        Atomic { op, ordering, scope }: Atomic,
    ) {
        let (ty, model) = (unit(access), self.caps.cache);
        let (width, in_lds) = (ty.bytes().div_ceil(4) as usize, matches!(access.memory, Memory::Lds(_)));
        let returns = data.results.first().is_some_and(|&result| self.usage.uses[result] > 0);
        // The hardware wants the new value before the expected one.
        let places: SmallVec<[_; 2]> =
            stored(data, access).iter().rev().map(|&value| self.place(value)).collect();
        let mut values = SmallVec::<[Regs; 2]>::new();
        let mut old = None;
        let (opcode, bits) = match op {
            AtomicOp::Load => {
                old = Some(self.fresh(File::Vector, width as u8));
                (for_space(table::load(ty, width), access), model.scoped_load)
            }
            AtomicOp::Store => {
                values.push(self.in_file(places[0], File::Vector));
                (for_space(table::store(ty, width), access), model.scoped_store)
            }
            _ if in_lds => {
                values.extend(places.iter().map(|&place| self.in_file(place, File::Vector)));
                let mut opcode = table::atomic(op, ty)[if returns { 2 } else { 3 }];
                if !opcode.exists_on(self.target) {
                    opcode = table::COMPARE_FIRST_SWAPS[width - 1];
                    values.reverse();
                }
                old = (!opcode.info().dsts.is_empty()).then(|| self.fresh(File::Vector, width as u8));
                (opcode, model.scoped_atomic)
            }
            _ => {
                // The old value replaces the start of the data, which must then be a copy.
                let words: SmallVec<[Operand; 4]> = places.iter().flat_map(words).copied().collect();
                values.push(if returns {
                    self.gather(&words, File::Vector)
                } else {
                    self.tuple(&words, File::Vector)
                });
                old = returns.then_some(Regs { count: width as u8, ..values[0] });
                (table::atomic(op, ty)[usize::from(is_flat(access))], model.scoped_atomic)
            }
        };
        let mut inst = self.access(data, access, opcode, old.as_slice(), &values);
        inst.modifiers.cache = if in_lds { Cache::default() } else { bits[scope as usize] };
        inst.signals = matches!(op, AtomicOp::Load | AtomicOp::Store) || ordering != Ordering::Relaxed;
        inst.is_for_half = access.addressing == Addressing::EnclosingWord;
        let scope = if in_lds { Scope::Workgroup } else { scope };
        if ordering.releases() {
            self.release(scope);
        }
        self.push(inst);
        if ordering.acquires() {
            self.acquire(scope);
        }
        if let (Some(&result), Some(old)) = (data.results.first(), old) {
            self.define(result, spread(old));
        }
    }

    /// Emits the code for an access's address, and returns its vector memory or DS instruction for the caller
    /// to emit.
    fn access(
        &mut self,
        data: &NodeData,
        access: &Access,
        opcode: Opcode,
        dsts: &[Regs],
        values: &[Regs],
    ) -> Inst {
        let address = data.operands[0];
        let mut inst = Inst::new(opcode, dsts, &[]);
        let values = values.iter().copied().map(Operand::from);
        match access.memory {
            Memory::Slice(slice) if !is_flat(access) => {
                // Targets differ on whether the bounds check counts the scalar offset, so that operand is left unused.
                let (base, offset) = self.split_offset(address, self.caps.max_buffer_offset);
                let base = base.map(|base| self.in_file(self.place(base), File::Vector));
                inst.srcs.extend(values);
                inst.srcs.extend([
                    base.map_or(Operand::Off, Operand::from),
                    self.descriptors[slice],
                    Operand::Off,
                ]);
                (inst.modifiers.offen, inst.modifiers.offset) = (base.is_some(), offset as i32);
            }
            Memory::Lds(lds) => {
                let (base, offset) = self.split_offset(address, self.caps.lds_bytes);
                let (base, offset) =
                    (base.map(|base| self.place(base)[0]), self.layout.lds_offsets[lds] + offset);
                inst.srcs.push(self.displaced(base, offset & !MAX_LDS_OFFSET).into());
                inst.srcs.extend(values);
                inst.modifiers.offset = (offset & MAX_LDS_OFFSET) as i32;
            }
            _ if is_flat(access) => {
                let (lanes, base, offset) = self.global_address(address, self.caps.max_global_offset);
                inst.srcs.push(lanes.into());
                inst.srcs.extend(values.chain([base]));
                inst.modifiers.offset = offset as i32;
            }
            _ => {
                inst.srcs.extend(values);
                self.buffer_address(&mut inst, &data.operands, self.caps.max_buffer_offset);
            }
        }
        let (base, offset) = self.graph.split_constant(address);
        // An atomic that has a 16-bit float as its unit works on two.
        let size = if unit(access).is_float() { unit(access).bytes().max(4) } else { unit(access).bytes() };
        let bytes = size * data.results.len().max(stored(data, access).len()) as u32;
        // For a transposed access, or one through a tile's buffer descriptor, a lane's bytes depend on more
        // than its own offset.
        inst.footprint = matches!(access.addressing, Addressing::Bytes { .. }).then_some(Footprint {
            base,
            offset: offset as u32,
            bytes,
        });
        inst.effect = self.graph.declarations.effect(&data.operation);
        if self.is_work_item_access(data, access) {
            inst.lane_role = LaneRole::Access(WorkItemAccess::default());
        }
        inst
    }

    /// Whether an access could race with that of another lane in its wave. Lanes exchange a tile's elements on
    /// purpose, and loads and stores that are atomic or have a scope are meant to race.
    fn is_work_item_access(&self, data: &NodeData, access: &Access) -> bool {
        let declarations = &self.graph.declarations;
        let is_tile = match access.memory {
            Memory::Lds(lds) => {
                declarations.lds[lds].synchronised || declarations.lowered_tiles.contains(&lds)
            }
            _ => !matches!(access.addressing, Addressing::Bytes { .. } | Addressing::EnclosingWord),
        };
        let signals = match data.operation {
            Operation::Atomic(_, atomic) => matches!(atomic.op, AtomicOp::Load | AtomicOp::Store),
            _ => access.cache.is_scoped(),
        };
        !is_tile && !signals && !declarations.is_read_only(access.memory)
    }

    /// Appends the address operands of an [`Addressing::BufferDescriptor`] access to a buffer instruction.
    /// Constant parts go to the immediate, up to `limit`. That is safe because neither offset wraps.
    pub(super) fn buffer_address(&mut self, inst: &mut Inst, operands: &[Value], limit: u32) {
        let (lanes, wave) = (operands[0], operands[BUFFER_OPERANDS - 1]);
        let (lanes, mut immediate) = Some(self.graph.split_constant(lanes))
            .filter(|it| it.1 <= limit.into())
            .unwrap_or((Some(lanes), 0));
        let wave = self.scalar_offset(wave, &mut immediate, limit);
        let descriptor: SmallVec<[Operand; 4]> =
            operands[1..BUFFER_OPERANDS - 1].iter().map(|&word| self.place(word)[0]).collect();
        let descriptor = self.tuple(&descriptor, File::Scalar).into();
        let mut register = |offset: Option<Value>, file| {
            offset.map_or(Operand::Off, |offset| self.in_file(self.place(offset), file).into())
        };
        inst.srcs.extend([register(lanes, File::Vector), descriptor, register(wave, File::Scalar)]);
        (inst.modifiers.offen, inst.modifiers.offset) = (lanes.is_some(), immediate as i32);
    }

    /// The variable part of a buffer access's scalar offset. Its constant part is added to `immediate`, up to `limit`.
    ///
    /// Once a sum has had to be computed, later offsets count from it. If it is a loop counter's next value, the old
    /// value then dies, and the two can share a register.
    fn scalar_offset(&mut self, offset: Value, immediate: &mut u64, limit: u32) -> Option<Value> {
        let (base, constant) = self.graph.split_constant(offset);
        let from_last = self.last_offset.and_then(|last| {
            let (last_base, last_constant) = self.graph.split_constant(last);
            Some((Some(last), constant.checked_sub(last_constant).filter(|_| last_base == base)?))
        });
        let mut splits = from_last.into_iter().chain([(base, constant)]);
        let Some((base, constant)) = splits.find(|split| *immediate + split.1 <= limit.into()) else {
            self.last_offset = Some(offset).filter(|_| base.is_some());
            return Some(offset);
        };
        *immediate += constant;
        base
    }

    /// Splits an offset into a variable part and an immediate of at most `limit`. The hardware adds the two
    /// without wrapping, so a 32-bit sum is split only if its range shows that it did not wrap.
    pub(super) fn split_offset(&self, offset: Value, limit: u32) -> (Option<Value>, u32) {
        let (base, constant) = self.graph.split_constant(offset);
        let is_exact = self.ranges[offset].min >= constant || self.graph.scalar(offset).bits() == 64;
        if constant <= limit.into() && is_exact { (base, constant as u32) } else { (Some(offset), 0) }
    }

    /// Splits a pointer into a vector part, a scalar base (or `Off`) and an immediate of at most `limit`.
    pub(super) fn global_address(&mut self, address: Value, limit: u32) -> (Regs, Operand, u32) {
        let (base, offset) = self.split_offset(address, limit);
        let base = base.map_or([0.into(); 2], |base| self.place(base));
        let sum = self.graph.split_constant(address).0.filter(|_| offset > 0).unwrap_or(address);
        let terms = match self.graph.expression(sum) {
            _ if self.are_scalar(&[base]) => Some((base, one(0))),
            Some((Operator::Add, &[a, b])) => [(a, b), (b, a)]
                .into_iter()
                // Sources disagree on whether gfx1250 sign-extends the vector part, so it must be under 2
                // GiB.
                .find(|&(a, b)| self.are_scalar(&[self.place(a)]) && self.ranges[b].max < 1 << 31)
                .map(|(a, b)| (self.place(a), one(self.place(b)[0]))),
            _ => None,
        };
        match terms {
            Some((base, lanes)) => {
                (self.in_file(lanes, File::Vector), self.in_file(base, File::Scalar).into(), offset)
            }
            None => (self.in_file(base, File::Vector), Operand::Off, offset),
        }
    }
}
