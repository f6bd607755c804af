//! Selects operations across a wave's lanes: votes, shuffles, reductions and scans.
//!
//! Data moves between lanes by DPP where it can. DPP is a modifier with which a vector instruction reads its
//! first source from another lane, mostly within the same *row* of 16. Crossing rows takes a permute
//! instruction or the LDS crossbar. A *butterfly* is the exchange between lanes whose numbers differ in one
//! bit.
//!
//! A reduction is a tree of such steps, and a scan is Hillis and Steele's within each row. Both need every
//! lane to take part. If some may be inactive, EXEC is widened for the length of the sequence, and those
//! lanes contribute the identity.

use super::places::{is_vector, one, spread, words};
use super::shuffles::Route;
use super::table::{self, *};
use super::{Selector, ValuePlace};
use crate::ir::{Definition, Node, NodeData, Operation, Operator, Reduction, Scalar, Value, WaveOp};
use crate::isa::Opcode::{self, *};
use crate::isa::{Dpp, DppControl, File, Form};
use crate::mir::{Inst, Op, Operand, Regs};

/// The lanes in a DPP row.
const ROW: u32 = 16;
/// The selectors with which `v_permlanex16_b32` reads the same lane of the other row.
const SAME_LANES: [u32; 2] = [0x7654_3210, 0xfedc_ba98];
/// `ds_swizzle_b32`'s offset holds masks for the lane's number. This AND mask keeps all its bits.
const SWIZZLE_KEEP: i32 = 0x1f;
/// Where the XOR mask starts in that offset.
const SWIZZLE_FLIP: u8 = 10;

/// The operator of a reduction, and the bits of its identity.
fn combiner(reduction: Reduction, ty: Scalar) -> (Operator, u64) {
    // Minimum and maximum ignore a quiet NaN.
    let nan = if ty == Scalar::F64 { f64::NAN.to_bits() } else { f32::NAN.to_bits().into() };
    match (reduction, ty.is_float()) {
        (Reduction::Sum, true) => (Operator::Add, ty.sign_bit()),
        (Reduction::Sum, false) => (Operator::Add, 0),
        (Reduction::Min, true) => (Operator::FastMin, nan),
        (Reduction::Max, true) => (Operator::FastMax, nan),
        (Reduction::Min, false) => (Operator::Min, *ty.range().end() as u64),
        (Reduction::Max, false) => (Operator::Max, *ty.range().start() as u64),
    }
}

fn constant(ty: Scalar, bits: u64) -> ValuePlace {
    let bits = Operand::Constant(bits);
    [bits.word(0), if ty.bits() == 64 { bits.word(1) } else { Operand::Off }]
}

fn each_word(place: ValuePlace, mut map: impl FnMut(Operand) -> Regs) -> ValuePlace {
    place.map(|word| if word == Operand::Off { word } else { map(word).into() })
}

impl Selector<'_> {
    pub(super) fn wave(&mut self, node: Node, op: WaveOp) -> ValuePlace {
        let data = &self.graph.nodes[node];
        let operand = |index: usize| data.operands[index];
        let group: u32 = self.graph.declarations.workgroup_size().iter().product();
        let is_full = self.uniformity.is_converged(node) && group.is_multiple_of(self.caps.wave_size);
        match op {
            // An earlier scalar copy cannot be reused, since the first active lane may have changed.
            WaveOp::First => each_word(self.place(operand(0)), |word| self.tuple(&[word], File::Scalar)),
            WaveOp::Butterfly(bit) => one(self.butterfly(self.place(operand(0))[0], bit)),
            WaveOp::Ballot => {
                let lanes = spread(self.active(self.mask(operand(0))));
                [lanes[0], words(&lanes).get(1).copied().unwrap_or(0.into())]
            }
            WaveOp::Any | WaveOp::All => {
                let mask = self.mask(operand(0));
                self.active(if op == WaveOp::Any { mask } else { !mask });
                one(self.mask_of_scc(op == WaveOp::Any))
            }
            WaveOp::Elect => {
                let first = self.mask_op(MASK_LOWEST, &[self.exec().into()]);
                one(self.mask_op(MASK_SHL, &[1.into(), first.into()]))
            }
            WaveOp::Shuffle => {
                let (place, lane) = (self.place(operand(0)), self.place(operand(1)));
                let is_bounded = self.ranges[operand(1)].max < self.caps.wave_size.into();
                let last = self.caps.wave_size - 1;
                if is_full && self.are_scalar(&[lane]) {
                    let lane = match lane[0] {
                        Operand::Constant(lane) => Operand::from(lane as u32 & last),
                        lane => lane,
                    };
                    return self.read_lane(place, lane);
                }
                if let Some(route) = self.route(operand(1))
                    && let [Some(low), Some(high)] = place.map(|word| {
                        if word == Operand::Off { Some(word) } else { self.follow(route, word, is_full) }
                    })
                {
                    return [low, high];
                }
                let lane =
                    if is_bounded { lane[0] } else { self.vector(VAndB32, &[last.into(), lane[0]]).into() };
                let address = self.vector(VLshlrevB32, &[2.into(), lane]);
                each_word(place, |word| {
                    let (source, moved) =
                        (self.in_file(one(word), File::Vector), self.fresh(File::Vector, 1));
                    self.push(Inst::new(DsBpermuteB32, &[moved], &[address.into(), source.into()]));
                    moved
                })
            }
            WaveOp::Reduce(reduction) => self.reduce_or_scan(operand(0), Some(reduction), is_full),
            WaveOp::Scan => self.reduce_or_scan(operand(0), None, is_full),
        }
    }

    pub(super) fn swap_lanes(&mut self, data: &NodeData, bit: u8) {
        let swapped = self.swapped([0, 1].map(|index| self.place(data.operands[index])[0]), bit);
        data.results.iter().zip(swapped).for_each(|(&result, regs)| self.define(result, one(regs)));
    }

    /// Copies the two words, and trades them between lanes as `Operation::SwapLanes` describes.
    fn swapped(&mut self, words: [Operand; 2], bit: u8) -> [Regs; 2] {
        let both = words.map(|word| self.gather(&[word], File::Vector));
        self.push(Inst::new(lane_swap(bit), &both, &[]));
        both
    }

    /// Reads `word` from the lane whose number differs in `bit`. The vector unit is preferred to the LDS
    /// crossbar.
    pub(super) fn butterfly(&mut self, word: Operand, bit: u8) -> Operand {
        if !word.is_vector() {
            return word;
        }
        match self.within_row(word, bit) {
            Some((word, control)) => self.with_dpp(VMovB32, &[word], control).into(),
            None => self.across_rows(word, bit).into(),
        }
    }

    /// Prepares a butterfly within a row. Returns a register and the DPP control that completes it, so that
    /// the caller can fold that last step into its own instruction. `None` if the butterfly crosses rows.
    fn within_row(&mut self, word: Operand, bit: u8) -> Option<(Operand, DppControl)> {
        use DppControl::*;
        Some(match bit {
            0 => (word, QuadPerm([1, 0, 3, 2])),
            1 => (word, QuadPerm([2, 3, 0, 1])),
            // `row_xmask` exists on the same targets as `v_permlanex16_b32`.
            2 if VPermlanex16B32.exists_on(self.target) => (word, RowXmask(4)),
            2 => (self.with_dpp(VMovB32, &[word], RowHalfMirror).into(), QuadPerm([3, 2, 1, 0])),
            3 => (word, RowRor(8)),
            _ => return None,
        })
    }

    /// Matches a commutative operation on the result of a butterfly or a shuffle, and folds the exchange into its
    /// instruction.
    pub(super) fn fused_shuffle(
        &mut self,
        operator: Operator,
        result: Value,
        operands: &[Value],
    ) -> Option<ValuePlace> {
        let &[x, y] = operands else { return None };
        let (source, route, other) = [(x, y), (y, x)].into_iter().find_map(|(moved, other)| {
            let data = self.graph.producer(moved)?;
            let route = match data.operation {
                Operation::Wave(WaveOp::Butterfly(bit)) => Route::Butterfly(bit, None),
                Operation::Wave(WaveOp::Shuffle) => (*self.routes.get(&data.operands[1])?)?,
                _ => return None,
            };
            Some((self.place(data.operands[0])[0], route, self.place(other)[0]))
        })?;
        let ty = self.graph.scalar(result);
        let (opcode, _) =
            table::operator(operator, ty).filter(|&(opcode, _)| commuted(opcode) == Some(opcode))?;
        let is_converged = matches!(self.graph.values[result].definition, Definition::Result(node) if self.uniformity.is_converged(node));
        if ty.bits() != 32
            || operator == Operator::SaturatingAdd
            || !is_converged
            || !source.is_vector()
            || !other.is_vector()
        {
            return None;
        }
        let bit = match route {
            Route::Butterfly(bit, _) => bit,
            Route::Dpp(control) => return Some(one(self.with_dpp(opcode, &[source, other], control))),
            _ => return None,
        };
        if bit >= ROW.ilog2() as u8 && source == other && lane_swap(bit).exists_on(self.target) {
            // After the swap each lane has both values, and the operation does not care which is its own.
            let [lower, upper] = self.swapped([source; 2], bit);
            return Some(one(self.vector(opcode, &[lower.into(), upper.into()])));
        }
        let (source, control) = self.within_row(source, bit)?;
        Some(one(self.with_dpp(opcode, &[source, other], control)))
    }

    /// A butterfly between rows, by the best instruction that the target has.
    fn across_rows(&mut self, word: Operand, bit: u8) -> Regs {
        if VPermlanex16B32.exists_on(self.target) {
            return self.other_row(word, SAME_LANES);
        }
        if lane_swap(bit).exists_on(self.target) {
            let [lower, upper] = self.swapped([word; 2], bit);
            let lanes_with_bit =
                (0..self.caps.wave_size).map(|lane| u64::from(lane >> bit & 1) << lane).sum();
            return self
                .vector(VCndmaskB32, &[upper.into(), lower.into(), Operand::Constant(lanes_with_bit)]);
        }
        let moved = self.fresh(File::Vector, 1);
        if 1 << bit == ROW {
            let mut swizzle = Inst::new(DsSwizzleB32, &[moved], &[word]);
            swizzle.modifiers.offset = SWIZZLE_KEEP | 1 << (SWIZZLE_FLIP + bit);
            self.push(swizzle);
        } else {
            let four_lanes = self.four_lanes();
            // The offset may take the address past the last lane, where it wraps round to the first.
            let mut permute = Inst::new(DsBpermuteB32, &[moved], &[four_lanes.into(), word]);
            permute.modifiers.offset = 4 << bit;
            self.push(permute);
        }
        moved
    }

    /// Four times each lane's number, in a wave of 64.
    fn four_lanes(&mut self) -> Regs {
        self.lane_address.get(&()).copied().unwrap_or_else(|| {
            let address = self.outside_loop(&[], |this| {
                let low = this.vector(VMbcntLoU32B32, &[u32::MAX.into(), 0.into()]);
                let lane = this.vector(VMbcntHiU32B32, &[u32::MAX.into(), low.into()]);
                this.vector(VLshlrevB32, &[2.into(), lane.into()])
            });
            self.lane_address.insert((), address);
            address
        })
    }

    /// Reads `word` from the other row of a pair, at the lanes that the two words of selectors name.
    fn other_row(&mut self, word: Operand, [low, high]: [u32; 2]) -> Regs {
        let result = self.fresh(File::Vector, 1);
        self.push(Inst::new(Op::Undefined, &[result], &[]));
        self.vector_into(Inst::new(VPermlanex16B32, &[result], &[word, low.into(), high.into()]));
        result
    }

    /// Emits an instruction whose first source is read from the lane that `control` names, or is zero if it
    /// names none.
    pub(super) fn with_dpp(&mut self, opcode: Opcode, srcs: &[Operand], control: DppControl) -> Regs {
        let bound_ctrl = !matches!(control, DppControl::Dpp8(_));
        let (result, dpp) = (self.fresh(File::Vector, 1), Dpp { bound_ctrl, ..Dpp::new(control) });
        self.push(Inst { form: Some(Form::Dpp(dpp)), ..Inst::new(opcode, &[result], srcs) });
        result
    }

    /// Selects a reduction or, given `None`, an inclusive prefix sum. `is_full` says that every lane is known
    /// to be active.
    fn reduce_or_scan(&mut self, value: Value, reduction: Option<Reduction>, is_full: bool) -> ValuePlace {
        let ty = self.graph.scalar(value);
        let (operator, identity) = combiner(reduction.unwrap_or(Reduction::Sum), ty);
        let (mut place, identity) = (self.place(value), constant(ty, identity));
        let active = (!is_full).then(|| self.mask_op(SAVE_OR, &[self.all_lanes()]));
        if let Some(active) = active {
            self.whole_wave = true;
            place = self.select_lanes(active.into(), place, identity);
        }
        place = each_word(place, |word| self.in_file(one(word), File::Vector));
        place = match reduction {
            Some(_) => self.reduce(operator, ty, place),
            None => self.scan(ty, place, identity),
        };
        let Some(active) = active else { return place };
        self.whole_wave = false;
        self.mask_op_into(MASK_MOV, self.exec(), &[active.into()]);
        if is_vector(place) { spread(self.gather(words(&place), File::Vector)) } else { place }
    }

    fn read_lane(&mut self, place: ValuePlace, lane: Operand) -> ValuePlace {
        each_word(place, |word| self.vector(VReadlaneB32, &[word, lane]))
    }

    /// Combines each lane's value with that of the lane which `control` names, or with zero if it names none.
    fn combine(
        &mut self,
        operator: Operator,
        ty: Scalar,
        place: ValuePlace,
        control: DppControl,
    ) -> ValuePlace {
        match table::operator(operator, ty) {
            Some((opcode, _)) if ty.bits() == 32 => {
                one(self.with_dpp(opcode, &[place[0], place[0]], control))
            }
            _ => {
                let moved = each_word(place, |word| self.with_dpp(VMovB32, &[word], control));
                self.on_vector_unit(operator, ty, &[moved, place])
            }
        }
    }

    fn reduce(&mut self, operator: Operator, ty: Scalar, mut place: ValuePlace) -> ValuePlace {
        use DppControl::*;
        for control in [QuadPerm([1, 0, 3, 2]), QuadPerm([2, 3, 0, 1]), RowHalfMirror, RowMirror] {
            place = self.combine(operator, ty, place, control);
        }
        if VPermlanex16B32.exists_on(self.target) {
            let other_row = each_word(place, |word| self.other_row(word, [0, 0]));
            return self.on_vector_unit(operator, ty, &[other_row, place]);
        }
        for control in [RowBcast15, RowBcast31] {
            place = self.combine(operator, ty, place, control);
        }
        self.read_lane(place, (self.caps.wave_size - 1).into())
    }

    fn scan(&mut self, ty: Scalar, mut place: ValuePlace, identity: ValuePlace) -> ValuePlace {
        for distance in [1, 2, 4, 8] {
            place = self.combine(Operator::Add, ty, place, DppControl::RowShr(distance));
        }
        for start in (ROW..self.caps.wave_size).step_by(ROW as usize) {
            let before = self.read_lane(place, (start - 1).into());
            let carried = self.select_lanes(Operand::Constant(0xffff << start), before, identity);
            place = self.on_vector_unit(Operator::Add, ty, &[carried, place]);
        }
        place
    }
}
