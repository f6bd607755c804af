//! Legalises atomics: takes one whose operands are in their container types, and builds the target's instruction if it
//! has a reliable one, and otherwise a compare-and-swap loop.
//!
//! No instruction changes 16 bits atomically, so a loop swaps the whole word that holds such an element, and writes
//! the other half back as it found it. Adding `-0.0` to that half with a packed instruction would be quicker, but would
//! change it if it were a signalling NaN, or no float at all. The word may end after its slice does, where the
//! buffer's range check would drop the access, so the loop uses a plain address under a range check of its own.

use super::{casts, floats, packed};
use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::*;
use crate::isa::Opcode::{self, *};
use crate::opt::builder::Builder;
use crate::target::Target;

/// The instructions that combine floats, or pairs of 16-bit ones: buffer, global, DS that returns the old value, and DS
/// that does not. LLVM 22 uses each on every target that has it.
pub fn float_atomic_opcodes(op: AtomicOp, ty: Scalar) -> Option<[Opcode; 4]> {
    use AtomicOp as A;
    Some(match (op, ty) {
        (A::Add, F16) => [BufferAtomicPkAddF16, GlobalAtomicPkAddF16, DsPkAddRtnF16, DsPkAddF16],
        (A::Add, Bf16) => [BufferAtomicPkAddBf16, GlobalAtomicPkAddBf16, DsPkAddRtnBf16, DsPkAddBf16],
        (A::Add, F32) => [BufferAtomicAddF32, GlobalAtomicAddF32, DsAddRtnF32, DsAddF32],
        (A::Add, F64) => [BufferAtomicAddF64, GlobalAtomicAddF64, DsAddRtnF64, DsAddF64],
        (A::Min, F32) => [BufferAtomicMinF32, GlobalAtomicMinF32, DsMinRtnF32, DsMinF32],
        (A::Min, F64) => [BufferAtomicMinF64, GlobalAtomicMinF64, DsMinRtnF64, DsMinF64],
        (A::Max, F32) => [BufferAtomicMaxF32, GlobalAtomicMaxF32, DsMaxRtnF32, DsMaxF32],
        (A::Max, F64) => [BufferAtomicMaxF64, GlobalAtomicMaxF64, DsMaxRtnF64, DsMaxF64],
        _ => return None,
    })
}

/// The operator by which an atomic combines its operand with memory.
fn operator(op: AtomicOp) -> Option<Operator> {
    Some(match op {
        AtomicOp::Add => Add,
        AtomicOp::Sub => Sub,
        AtomicOp::Min => Min,
        AtomicOp::Max => Max,
        AtomicOp::And => And,
        AtomicOp::Or => Or,
        AtomicOp::Xor => Xor,
        AtomicOp::Load | AtomicOp::Store | AtomicOp::Swap | AtomicOp::CompareExchange => return None,
    })
}

/// An atomic, but for its data.
#[derive(Clone)]
pub struct Request {
    pub access: Access,
    pub atomic: Atomic,
    pub address: Values,
}

/// `ty` is the original type of the data and of the result. Returns the old value, unless it is a store.
pub fn lower(
    b: &mut Builder,
    target: Target,
    mut request: Request,
    (ty, mut data): (Scalar, Values),
    is_used: impl FnOnce() -> bool,
) -> Values {
    let unit = request.access.addressing.unit().expect("the graph has been scalarised");
    if ty.is_float() && request.atomic.op == AtomicOp::Sub {
        (request.atomic.op, data[0]) = (AtomicOp::Add, b.op(Neg, &data));
    }
    if ty.bits() == 16 {
        return half(b, request, ty, &data);
    }
    let Some(operator) = operator(request.atomic.op) else { return request.build(b, &data, ty) };
    if let Some(reason) = needs_loop(&request, unit, target, is_used) {
        remark(b, &reason);
        let word = if ty.bits() == 64 { U64 } else { U32 };
        let old = request.on(word).swap_loop(b, word, |b, old| {
            if unit.bits() == 16 {
                return pairwise(b, target, operator, unit, [old, data[0]]);
            }
            let old = b.bitcast(old, ty);
            let new = super::assign(b, operator, ty, ty, &[old, data[0]]);
            b.bitcast(new, word)
        });
        return Values::one(b.bitcast(old, ty));
    }
    if ty.is_float() && operator != Add {
        data[0] = floats::quiet(b, data[0]);
    }
    let lacks_buffer_form = float_atomic_opcodes(request.atomic.op, unit)
        .is_some_and(|[buffer, ..]| !buffer.exists_on(target))
        && matches!(request.access.addressing, Addressing::BufferDescriptor { .. });
    if !lacks_buffer_form {
        return request.build(b, &data, ty);
    }
    let ((is_inside, address), zero) = (request.plain_address(b), b.constant(ty, 0));
    let request = request.at(Addressing::Bytes { align: 4, unit }, address);
    b.guarded(is_inside, &[zero], |b| request.build(b, &data, ty))
}

/// A slow path for the edge of a matrix gets no remark.
fn remark(b: &mut Builder, reason: &str) {
    if !b.origin.cold {
        b.remark(format!("this atomic is a compare-and-swap loop: {reason}"));
    }
}

/// If an atomic that combines needs a loop on this target: the reason, for a remark.
fn needs_loop(
    request: &Request,
    unit: Scalar,
    target: Target,
    is_used: impl FnOnce() -> bool,
) -> Option<String> {
    let (Atomic { op, scope, .. }, caps) = (request.atomic, target.caps());
    let in_lds = matches!(request.access.memory, Memory::Lds(_));
    let is_exact = unit.is_integer() && op == AtomicOp::Add;
    let exists = |[_, global, lds, _]: [Opcode; 4]| if in_lds { lds } else { global }.exists_on(target);
    if !in_lds && scope == Scope::System && !caps.system_atomics && !is_exact {
        Some(format!("at system scope, {target}'s instruction can be lost on the host's memory"))
    } else if unit.is_float() && !float_atomic_opcodes(op, unit).is_some_and(exists) {
        Some(format!("{target} has no instruction for it"))
    } else if unit.is_float() && !in_lds && !caps.float_atomics_return && is_used() {
        Some(format!("{target}'s instruction cannot give the old value"))
    } else {
        None
    }
}

/// An atomic on one 16-bit float.
fn half(b: &mut Builder, request: Request, ty: Scalar, data: &[Value]) -> Values {
    if matches!(request.atomic.op, AtomicOp::Load | AtomicOp::Store) {
        let words: Values = data.iter().map(|&datum| casts::to_word(b, datum, ty)).collect();
        let old = request.on(U16).build(b, &words, U32);
        return old.iter().map(|&word| casts::from_word(b, word, ty)).collect();
    }
    remark(b, &format!("no instruction changes a single `{ty}`"));
    let ((is_inside, address), zero) = (request.plain_address(b), b.u32(0));
    let old = b.guarded(is_inside, &[zero], |b| {
        let low = casts::cast(b, address, b.scalar(address), U32);
        let (byte, lower_half) = (b.op_constant(And, low, 2), b.u32(0xffff));
        let shift = b.op_constant(Shl, byte, 3);
        let (mask, start) = (b.op(Shl, &[lower_half, shift]), b.constant(b.scalar(address), !3));
        let word = super::integers::integer(b, And, b.scalar(address), &[address, start]);
        let old = request.at(Addressing::EnclosingWord, word).swap_loop(b, U32, |b, old| {
            let new = operator(request.atomic.op).map_or(data[0], |operator| {
                let bits = b.op(Shr, &[old, shift]);
                let old = casts::from_word(b, bits, ty);
                super::assign(b, operator, ty, ty, &[old, data[0]])
            });
            let bits = casts::to_word(b, new, ty);
            let placed = b.op(Shl, &[bits, shift]);
            b.op(BitSelect, &[mask, placed, old])
        });
        Values::one(b.op(Shr, &[old, shift]))
    });
    Values::one(casts::from_word(b, old[0], ty))
}

/// The operator on each half of two words that hold pairs of `ty`.
fn pairwise(b: &mut Builder, target: Target, operator: Operator, ty: Scalar, words: [Value; 2]) -> Value {
    if operator == Add && packed::has_instruction(Pairwise(PairOp::Add, ty), target) {
        return b.op(Pairwise(PairOp::Add, ty), &words);
    }
    let halves = [0, 16].map(|shift| {
        let operands = words.map(|word| {
            let bits = b.op_constant(Shr, word, shift);
            casts::from_word(b, bits, ty)
        });
        let result = super::assign(b, operator, ty, ty, &operands);
        casts::to_word(b, result, ty)
    });
    packed::permute(b, halves, [0, 1, 4, 5])
}

impl Request {
    fn build(&self, b: &mut Builder, data: &[Value], ty: Scalar) -> Values {
        let operation = Operation::Atomic(Box::new(self.access.clone()), self.atomic);
        let result = (self.atomic.op != AtomicOp::Store).then(|| ty.into());
        b.operation(operation, &[&self.address[..], data].concat(), result.as_slice())
    }

    /// The same request for another type of data.
    fn on(&self, unit: Scalar) -> Request {
        let addressing = match self.access.addressing {
            Addressing::Bytes { align, .. } => Addressing::Bytes { unit, align },
            _ => Addressing::BufferDescriptor { unit },
        };
        Request { access: Access { addressing, ..self.access.clone() }, ..self.clone() }
    }

    fn at(&self, addressing: Addressing, address: Value) -> Request {
        let access = Access { addressing, ..self.access.clone() };
        Request { access, atomic: self.atomic, address: Values::one(address) }
    }

    /// Whether the element passes its buffer's range check, and its address: 64 bits, or for LDS an offset.
    fn plain_address(&self, b: &mut Builder) -> (Value, Value) {
        let (base, offset, size) = match (self.access.memory, &*self.address) {
            (Memory::Slice(slice), &[offset]) => {
                let length = b.input(Input::Length(slice), U32.into());
                let size = b.op_constant(Mul, length, b.graph.declarations.element(slice).bytes());
                (b.input(Input::Argument(slice), U64.into()), offset, size)
            }
            (_, &[lane, descriptor, .., wave]) => {
                let base =
                    b.graph.producer(descriptor).expect("a store makes its own descriptor").operands[0];
                (base, b.op(Add, &[lane, wave]), b.u32(BUFFER_BYTES))
            }
            _ => return (b.bool(true), self.address[0]),
        };
        let wide = casts::cast(b, offset, U32, U64);
        (b.compare(Comparison::Lt, offset, size), b.op(Add, &[base, wide]))
    }

    /// Builds a compare-and-swap loop on a `u32` or a `u64`, which retries until memory still holds the value from
    /// which `change` computed the new one. It compares bits, so it ends on a NaN too. It also ends for an address out
    /// of range, where both accesses give zero. Returns the old value.
    fn swap_loop(
        &self,
        b: &mut Builder,
        word: Scalar,
        change: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Value {
        let with = |op, ordering| Request { atomic: Atomic { op, ordering, ..self.atomic }, ..self.clone() };
        let guess = with(AtomicOp::Load, Ordering::Relaxed).build(b, &[], word);
        let open = b.open(Operation::DoWhile { name: None }, &guess);
        let expected = b.enter(&open)[0];
        let new = change(b, expected);
        let found = with(AtomicOp::CompareExchange, self.atomic.ordering).build(b, &[expected, new], word)[0];
        let again = b.compare(Comparison::Ne, found, expected);
        b.leave(&[again, found]);
        b.close(open)[0]
    }
}
