//! Selects pure operations on numbers.
//!
//! `assign` is the entry point. For most operators it tries the scalar unit first, then the patterns that
//! cover several operations, and last the single vector instruction from `table.rs`.

use super::places::{is_vector, one, spread, words};
use super::{Selector, ValuePlace, table};
use crate::inline_vec::InlineVec;
use crate::ir::Operator::*;
use crate::ir::{Comparison, NodeData, Operator, Scalar, Value};
use crate::isa::Opcode::*;
use crate::isa::{File, Modifiers, Opcode};
use crate::mir::{Inst, Operand, Regs};

pub type Sources = InlineVec<Operand>;

impl Selector<'_> {
    /// Selects one operator, and returns where its result is.
    pub(super) fn assign(&mut self, operator: Operator, result: Value, operands: &[Value]) -> ValuePlace {
        let (ty, from) = (self.graph.scalar(result), self.graph.scalar(operands[0]));
        if ty == Scalar::Bool {
            return one(self.boolean(operator, result, operands));
        }
        if let Some(place) = self.wide_multiply(operator, ty, operands) {
            return place;
        }
        let first = self.place(operands[0]);
        match operator {
            // A word that the graph computes may still be a constant here, and an `f16` constant has 16 bits.
            AsHalf if let Operand::Constant(bits) = first[0] => one(Operand::Constant(bits & 0xffff)),
            Bitcast | AsHalf | HalfBits => first,
            Low => one(first[0]),
            High => one(first[1]),
            Join => match [first[0], self.place(operands[1])[0]] {
                // Form the register pair here, where the halves can still be computed straight into it,
                // rather than at a use that may be inside a loop.
                [Operand::Regs(low), Operand::Regs(high)] if low.file == high.file => {
                    spread(self.tuple(&[low.into(), high.into()], low.file))
                }
                halves => halves,
            },
            Select => self.select(operands[0], self.place(operands[1]), self.place(operands[2])),
            Neg | Abs => self.change_sign(operator, ty, first),
            Div => self.divide(ty, operands[0], operands[1]),
            DotWords(_) | RoundPair(_) | TruncatePair => self.packed(operator, operands),
            Pairwise(..) => self.pairwise(operator, operands),
            DecodePair { from, to, pair } => self.decode_pair([from, to], pair, operands),
            Decode(ty) => self.decode(ty, operands[0]),
            Encode(ty) => self.encode(ty, operands),
            EncodeStochastic(ty) => self.encode_stochastic(ty, operands),
            Saturate => self.saturate(operands[0], operands[1]),
            Cast if let Some(place) = self.convert_field(ty, operands[0]) => place,
            Cast => {
                let opcode = table::conversion(from, ty).expect("the graph has been legalised");
                let (srcs, modifiers) = self.signed_sources(opcode, operands);
                let converted = spread(self.vector_with(opcode, &srcs, modifiers)[0]);
                // Move a uniform result back to the scalar unit, where the integer arithmetic that follows is
                // cheaper.
                let is_scalar = ty.is_integer() && self.uniformity.is_uniform(result);
                if is_scalar { spread(self.in_file(converted, File::Scalar)) } else { converted }
            }
            _ => {
                let places: InlineVec<ValuePlace> = operands.iter().map(|&value| self.place(value)).collect();
                match self
                    .on_scalar_unit(operator, from, &places)
                    .or_else(|| self.fused_shuffle(operator, result, operands))
                {
                    Some(place) => place,
                    None if from.is_float() => self
                        .median(operator, result, operands)
                        .or_else(|| self.mixed_product(operator, result, operands))
                        .or_else(|| self.extreme_of_three(operator, result, operands))
                        .unwrap_or_else(|| self.float(operator, from, operands)),
                    None => self
                        .field_at_invariant(operator, result, operands)
                        .or_else(|| self.integer_pattern(operator, result, operands))
                        .unwrap_or_else(|| self.on_vector_unit(operator, from, &places)),
                }
            }
        }
    }

    /// Matches the 64-bit product of two `u32`s, perhaps with a value added, as one `v_mad_u64_u32`. So is an
    /// address that adds a scaled `u32` index to a pointer.
    fn wide_multiply(&mut self, operator: Operator, ty: Scalar, operands: &[Value]) -> Option<ValuePlace> {
        let factors =
            |halves: &[Value]| match (self.graph.expression(halves[0])?, self.graph.expression(halves[1])?) {
                ((Mul, low), (MulHigh, &[a, b])) if low == [a, b] || low == [b, a] => {
                    Some([self.place(a), self.place(b)])
                }
                _ => None,
            };
        let scaled_index = |index: Value, count: Value| {
            let (Join, &[low, high]) = self.graph.expression(index)? else { return None };
            let count = self.graph.constant(count).filter(|&count| count < 32)?;
            (self.graph.constant(high) == Some(0)).then(|| [self.place(low), one(1u32 << count)])
        };
        let (factors, addend) = match (operator, ty, operands) {
            (Join, ..) => (factors(operands)?, [0.into(); 2]),
            (Add, Scalar::U64 | Scalar::I64, &[x, y]) => {
                [(x, y), (y, x)].into_iter().find_map(|(product, addend)| {
                    let factors = match self.graph.expression(product)? {
                        (Join, halves) => factors(halves)?,
                        (Shl, &[index, count]) => scaled_index(index, count)?,
                        _ => return None,
                    };
                    let is_local = self.usage.uses[product] == 1
                        && self.graph.producer(product)?.origin.priority == self.origin.priority;
                    is_local.then(|| (factors, self.place(addend)))
                })?
            }
            _ => return None,
        };
        factors.into_iter().any(is_vector).then(|| {
            let srcs = [factors[0][0], factors[1][0], self.whole(addend)];
            spread(self.vector(VMadU64U32, &srcs))
        })
    }

    /// Whether an operation on these operands may go to the scalar unit.
    pub(super) fn are_scalar(&self, places: &[ValuePlace]) -> bool {
        !places.iter().copied().any(is_vector)
    }

    /// Selects scalar instructions for an operator, if its operands are scalar and the target has them.
    fn on_scalar_unit(
        &mut self,
        operator: Operator,
        ty: Scalar,
        places: &[ValuePlace],
    ) -> Option<ValuePlace> {
        if !self.are_scalar(places) {
            return None;
        }
        let [low, carried] =
            if matches!(operator, Add | SaturatingAdd) { [SAddU32, SAddcU32] } else { [SSubU32, SSubbU32] };
        match (operator, ty, places) {
            (Add | Sub, Scalar::U64 | Scalar::I64, [a, b]) => {
                Some([(low, 0), (carried, 1)].map(|(opcode, i)| self.scalar(opcode, &[a[i], b[i]]).into()))
            }
            (SaturatingAdd | SaturatingSub, Scalar::U32, [a, b]) => {
                let wrapped = self.scalar(low, &[a[0], b[0]]);
                let limit = if operator == SaturatingAdd { u32::MAX } else { 0 };
                Some(one(self.scalar(SCselectB32, &[limit.into(), wrapped.into()])))
            }
            _ => {
                let opcode =
                    table::operator(operator, ty)?.1.filter(|opcode| opcode.exists_on(self.target))?;
                let srcs: Sources = places.iter().map(|&place| self.whole(place)).collect();
                Some(spread(self.scalar(opcode, &srcs)))
            }
        }
    }

    /// Selects vector instructions for any operator of the table, or for `Add`, `Sub`, `Min` or `Max` on
    /// 64-bit integers.
    pub(super) fn on_vector_unit(
        &mut self,
        operator: Operator,
        ty: Scalar,
        places: &[ValuePlace],
    ) -> ValuePlace {
        match (operator, ty, places) {
            (Add | Sub, Scalar::U64 | Scalar::I64, [a, b]) => {
                let [first, second] =
                    if operator == Add { [VAddCoU32, VAddCoCiU32] } else { [VSubCoU32, VSubCoCiU32] };
                let low = self.vector_with(first, &[a[0], b[0]], Modifiers::default());
                [low[0].into(), self.vector(second, &[a[1], b[1], low[1].into()]).into()]
            }
            (Min | Max, Scalar::U64 | Scalar::I64, &[a, b]) => {
                let opcode = table::vector_comparison(
                    if operator == Min { Comparison::Lt } else { Comparison::Gt },
                    ty,
                );
                let srcs = [self.whole(a), self.whole(b)];
                let keeps_first = self.vector(opcode, &srcs);
                self.select_lanes(keeps_first.into(), a, b)
            }
            _ => {
                let (opcode, _) = table::operator(operator, ty).expect("the graph has been legalised");
                let mut srcs: Sources = places.iter().map(|&place| self.whole(place)).collect();
                match (operator, &mut srcs[..]) {
                    (Shl | Shr, [value, count]) => {
                        (*value, *count) =
                            (if ty.bits() == 64 { self.safe_count(*count) } else { *count }, *value);
                    }
                    (FunnelShift, [.., Operand::Constant(count)]) => *count %= 32,
                    (Permute, srcs) => srcs.swap(0, 1),
                    (CountOnes, _) => srcs.push(0.into()),
                    _ => {}
                }
                let clamp = matches!(operator, SaturatingAdd | SaturatingSub);
                spread(self.vector_with(opcode, &srcs, Modifiers { clamp, ..Modifiers::default() })[0])
            }
        }
    }

    /// gfx90a misreads a 64-bit shift's count if it is in the last register of an allocation block. That
    /// register is always odd, so the count is copied to an even one.
    fn safe_count(&mut self, count: Operand) -> Operand {
        if !self.caps.wide_shift_erratum || matches!(count, Operand::Constant(_)) {
            return count;
        }
        self.even_register(count).into()
    }

    /// Copies a word to the first half of a new register pair, which gfx90a aligns to an even number.
    pub(super) fn even_register(&mut self, word: Operand) -> Regs {
        let even = self.fresh(File::Vector, 2).word(0);
        self.copy(even, word);
        even
    }

    /// The 32-bit binary operation that defines `operand`, if it is worth folding into the instruction for
    /// `user`. It must have no other use, and be in the same region and priority block.
    pub(super) fn foldable(&self, operand: Value, user: Value) -> Option<(Operator, Value, Value)> {
        let (operator, &[a, b]) = self.graph.expression(operand)? else { return None };
        let is_local = self.usage.homes[operand] == self.usage.homes[user]
            && self.graph.producer(operand)?.origin.priority == self.origin.priority;
        (self.usage.uses[operand] == 1 && is_local && self.graph.scalar(a).bits() == 32)
            .then_some((operator, a, b))
    }

    /// How many bits a constant has set, if they are its lowest and not all 32.
    fn low_mask(&self, mask: Value) -> Option<u32> {
        let mask = self.graph.constant(mask)? as u32;
        mask.checked_add(1)?.is_power_of_two().then(|| mask.count_ones())
    }

    /// Matches cheaper or fewer vector instructions for a 32-bit integer operation, from its operands' ranges
    /// and the operations that define them.
    fn integer_pattern(
        &mut self,
        operator: Operator,
        result: Value,
        operands: &[Value],
    ) -> Option<ValuePlace> {
        let (&[x, y], ty) = (operands, self.graph.scalar(result)) else { return None };
        let is_short = |values: [Value; 2]| values.iter().all(|&value| self.ranges[value].max < 1 << 24);
        let word = |value: Value| self.place(value)[0];
        if ty.bits() == 64 {
            return None;
        }
        if operator == Mul && is_short([x, y]) {
            return Some(one(self.vector(VMulU32U24, &[word(x), word(y)])));
        }
        // Multiply by 2^n + 1 with a shift and an add, since a full multiplication takes four times as long.
        if let (Mul, Some(factor)) = (operator, self.graph.constant(y))
            && factor.wrapping_sub(1).is_power_of_two()
        {
            return Some(one(self.vector(VLshlAddU32, &[word(x), (factor - 1).ilog2().into(), word(x)])));
        }
        let orders =
            if matches!(operator, Add | Or | Xor | Min | Max) { &[(x, y), (y, x)][..] } else { &[(x, y)] };
        let (opcode, srcs) = orders.iter().find_map(|&(operand, other)| {
            let (inner, a, b) = self.foldable(operand, result)?;
            let constants =
                self.graph.constant(b).zip(self.graph.constant(other)).map(|(b, c)| (b as u32, c as u32));
            let (opcode, srcs) = match (operator, inner, constants) {
                (And, Shr, Some((from, mask)))
                    if mask.wrapping_add(1).is_power_of_two() && from + mask.count_ones() <= 32 =>
                {
                    (VBfeU32, [word(a), from.into(), mask.count_ones().into()])
                }
                (And, Shr, None)
                    if !ty.is_signed()
                        && let Some(width) = self.low_mask(other) =>
                {
                    (VBfeU32, [word(a), word(b), width.into()])
                }
                (Shr, And, Some((_, from)))
                    if let Some(width) = self.low_mask(b).filter(|&width| from < width) =>
                {
                    (VBfeU32, [word(a), from.into(), (width - from).into()])
                }
                (Shr, Shl, Some((left, right))) if right >= left => {
                    let opcode = if ty.is_signed() { VBfeI32 } else { VBfeU32 };
                    (opcode, [word(a), (right - left).into(), (32 - right).into()])
                }
                (Add, Mul, _) if is_short([a, b]) => (VMadU32U24, [a, b, other].map(word)),
                // If the inner one has folded another itself, folding it here would keep that other one alive.
                (Min, Min, _) | (Max, Max, _) if !self.extremes_of_three.contains(operand) => {
                    let opcodes = if operator == Min { [VMin3U32, VMin3I32] } else { [VMax3U32, VMax3I32] };
                    (opcodes[usize::from(ty.is_signed())], [a, b, other].map(word))
                }
                _ => (table::fused(operator, inner)?, [a, b, other].map(word)),
            };
            (opcode.exists_on(self.target) && self.fits_one_instruction(&srcs)).then_some((opcode, srcs))
        })?;
        if matches!(operator, Min | Max) {
            self.extremes_of_three.insert(result);
        }
        Some(one(self.vector(opcode, &srcs)))
    }

    /// Matches `(word >> start & mask) >> from` in a loop that does not change `start`, as one `v_bfe_u32` from
    /// `start + from`. That is some bits of an element at an index that is not a constant.
    fn field_at_invariant(
        &mut self,
        operator: Operator,
        result: Value,
        operands: &[Value],
    ) -> Option<ValuePlace> {
        let (Shr, Scalar::U32, &[masked, from]) = (operator, self.graph.scalar(result), operands) else {
            return None;
        };
        let (And, shifted, mask) = self.foldable(masked, result)? else { return None };
        let (Shr, word, start) = self.foldable(shifted, result)? else { return None };
        let from = self.graph.constant(from)? as u32;
        let (width, offset) = (self.low_mask(mask)?.checked_sub(from)?, self.place(start)[0]);
        let fits = self.ranges[start].max < u64::from(32 - from);
        (fits && offset.is_vector() && self.is_invariant(offset)).then(|| {
            let offset = self.displaced(Some(offset), from);
            one(self.vector(VBfeU32, &[self.place(word)[0], offset.into(), width.into()]))
        })
    }

    /// An instruction's sources, with negations and absolute values folded into its `neg` and `abs`
    /// modifiers.
    pub(super) fn signed_sources(&mut self, opcode: Opcode, values: &[Value]) -> (Sources, Modifiers) {
        let (mut srcs, mut modifiers) = (Sources::new(), Modifiers::default());
        for (index, mut value) in values.iter().copied().enumerate() {
            if let (Some((Neg, &[inner])), true) =
                (self.graph.expression(value), opcode.info().takes_neg(index))
            {
                (value, modifiers.neg) = (inner, modifiers.neg | 1 << index);
            }
            if let (Some((Abs, &[inner])), true) =
                (self.graph.expression(value), opcode.info().takes_abs(index))
            {
                (value, modifiers.abs) = (inner, modifiers.abs | 1 << index);
            }
            srcs.push(self.operand(value));
        }
        (srcs, modifiers)
    }

    /// Matches `min(min(a, b), c)` as `v_min3_f32`, and likewise for the maximum.
    fn extreme_of_three(
        &mut self,
        operator: Operator,
        result: Value,
        operands: &[Value],
    ) -> Option<ValuePlace> {
        let (&[x, y], FastMin | FastMax) = (operands, operator) else { return None };
        let opcode = if operator == FastMin { VMin3F32 } else { VMax3F32 };
        let (a, b, other) = [(x, y), (y, x)].into_iter().find_map(|(inner, other)| {
            let (_, a, b) =
                self.foldable(inner, result).filter(|found| found.0 == operator && found.1 != found.2)?;
            // If the inner operation has folded another itself, folding it here would keep that other one
            // alive.
            let is_three = self.extremes_of_three.contains(inner);
            (!is_three).then_some((a, b, other))
        })?;
        self.extremes_of_three.insert(result);
        let (srcs, modifiers) = self.signed_sources(opcode, &[a, b, other]);
        Some(spread(self.vector_with(opcode, &srcs, modifiers)[0]))
    }

    /// Selects packed `f32` arithmetic, which does two operations on register pairs.
    pub(super) fn in_pairs(&mut self, data: &NodeData, operator: Operator) {
        let opcode = match operator {
            Add => VPkAddF32,
            Mul => VPkMulF32,
            _ => VPkFmaF32,
        };
        // Two words of wider tuples become a pair only by moves, which cost more than packing saves.
        let is_in_tuple = |word: Operand| {
            let tuple = word.regs().and_then(|regs| self.virtuals.tuple(regs.first));
            tuple.is_some_and(|tuple| self.virtuals.tuples[tuple].regs.count > 1)
        };
        let needs_moves = |pair: &[Value]| {
            let words = [0, 1].map(|i| self.place(pair[i])[0]);
            pair[0] != pair[1]
                && self.as_tuple(&words, File::Vector).is_none()
                && words.into_iter().any(is_in_tuple)
        };
        if data.operands.chunks(2).any(needs_moves) {
            for (half, &result) in data.results.iter().enumerate() {
                let operands: Vec<Value> = data.operands.chunks(2).map(|pair| pair[half]).collect();
                let place = self.float(operator, Scalar::F32, &operands);
                self.define(result, place);
            }
            return;
        }
        let pair = |pair: &[Value]| match [0, 1].map(|i| self.place(pair[i])[0]) {
            twice if pair[0] == pair[1] => {
                self.outside_loop(&twice, |this| this.in_file(twice, File::Vector)).into()
            }
            words => self.tuple(&words, File::Vector).into(),
        };
        let srcs: Sources = data.operands.chunks(2).map(pair).collect();
        let both = self.fresh(File::Vector, 2);
        self.push(Inst::new(opcode, &[both], &srcs));
        data.results.iter().zip(both.words()).for_each(|(&result, word)| self.define(result, one(word)));
    }

    fn float(&mut self, operator: Operator, ty: Scalar, operands: &[Value]) -> ValuePlace {
        let (opcode, _) = table::operator(operator, ty).expect("the graph has been legalised");
        let (srcs, mut modifiers) = self.signed_sources(opcode, operands);
        if (operator, opcode) == (Sub, VAddF64) {
            modifiers.neg ^= 2;
        }
        spread(self.vector_with(opcode, &srcs, modifiers)[0])
    }

    /// Selects a float's negation or absolute value as an integer operation on its sign bit.
    fn change_sign(&mut self, operator: Operator, ty: Scalar, mut place: ValuePlace) -> ValuePlace {
        let (top, sign) = (words(&place).len() - 1, 1u32 << ((ty.bits() - 1) % 32));
        let (operator, bits) = if operator == Neg { (Xor, sign) } else { (And, sign - 1) };
        let places = [one(place[top]), one(bits)];
        let changed = self.on_scalar_unit(operator, Scalar::U32, &places);
        place[top] = changed.unwrap_or_else(|| self.on_vector_unit(operator, Scalar::U32, &places))[0];
        place
    }

    /// Correctly rounded division: scale both operands to a safe range, refine a reciprocal and then the quotient by
    /// Newton's method, and let the hardware undo the scaling and deal with special values.
    fn divide(&mut self, ty: Scalar, numerator: Value, denominator: Value) -> ValuePlace {
        let single = ty == Scalar::F32;
        let ([scale, recip, multiply, fma, fmas, fixup], unity) = if single {
            ([VDivScaleF32, VRcpF32, VMulF32, VFmaF32, VDivFmasF32, VDivFixupF32], 1f32.to_bits().into())
        } else {
            (
                [VDivScaleF64, VRcpF64, VMulF64, VFmaF64, VDivFmasF64, VDivFixupF64],
                Operand::Constant(1f64.to_bits()),
            )
        };
        let [n, d] = [numerator, denominator]
            .map(|value| Operand::from(self.in_file(self.place(value), File::Vector)));
        let scaled_d: Operand = self.vector(scale, &[d, d, n]).into();
        let shortfall = |this: &mut Self, estimate: Operand, of: Operand| -> Operand {
            this.vector_with(fma, &[scaled_d, estimate, of], Modifiers { neg: 1, ..Modifiers::default() })[0]
                .into()
        };
        let mut inverse: Operand = self.vector(recip, &[scaled_d]).into();
        let scaled_n = self.fresh(File::Vector, ty.bytes() as u8 / 4);
        self.vector_into(Inst::new(scale, &[scaled_n, Regs::vcc(self.target)], &[n, d, n]));
        for _ in 0..if single { 1 } else { 2 } {
            let error = shortfall(self, inverse, unity);
            inverse = self.vector(fma, &[error, inverse, inverse]).into();
        }
        let mut quotient: Operand = self.vector(multiply, &[scaled_n.into(), inverse]).into();
        if single {
            let error = shortfall(self, quotient, scaled_n.into());
            quotient = self.vector(fma, &[error, inverse, quotient]).into();
        }
        let error = shortfall(self, quotient, scaled_n.into());
        let quotient = self.vector(fmas, &[error, inverse, quotient]);
        spread(self.vector(fixup, &[quotient.into(), d, n]))
    }
}
