//! Selects operations across a wave's lanes.
//!
//! Reductions and scans move data by DPP, which needs every lane to take part. Where some may be inactive, EXEC is
//! widened for the length of the sequence, and those lanes contribute the identity.

use super::operands::{is_vector, one, spread, words};
use super::table::{self, *};
use super::{Place, Selector};
use crate::graph::{Node, Operator, Reduction, Scalar, Value, WaveOp};
use crate::isa::Opcode::*;
use crate::isa::{Dpp, DppControl, File};
use crate::machine::{Inst, Op, Operand, Regs};

const ROW: u32 = 16;

/// The operator of a reduction, and the bits that it ignores.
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

fn constant(ty: Scalar, bits: u64) -> Place {
    let bits = Operand::Constant(bits);
    [bits.word(0), if ty.bits() == 64 { bits.word(1) } else { Operand::Off }]
}

fn each_word(place: Place, mut map: impl FnMut(Operand) -> Regs) -> Place {
    place.map(|word| if word == Operand::Off { word } else { map(word).into() })
}

impl Selector<'_> {
    pub(super) fn wave(&mut self, node: Node, op: WaveOp) -> Place {
        let data = &self.graph.nodes[node];
        let operand = |index: usize| data.operands[index];
        let group: u32 = self.graph.declarations.workgroup_size().iter().product();
        let is_full = self.uniformity.is_converged(node) && group.is_multiple_of(self.caps.wave_size);
        match op {
            // Never an earlier copy: the first lane may be another by now.
            WaveOp::First => each_word(self.place(operand(0)), |word| self.tuple(&[word], File::Scalar)),
            WaveOp::Butterfly(_) => unreachable!("no pass makes it"),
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
            WaveOp::Reduce(reduction) => self.across(operand(0), Some(reduction), is_full),
            WaveOp::Scan => self.across(operand(0), None, is_full),
        }
    }

    /// A reduction, or else a scan.
    fn across(&mut self, value: Value, reduction: Option<Reduction>, is_full: bool) -> Place {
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

    fn read_lane(&mut self, place: Place, lane: Operand) -> Place {
        each_word(place, |word| self.vector(VReadlaneB32, &[word, lane]))
    }

    /// Combines each lane's value with that of the lane which `control` names, or with zero if it names none.
    fn combine(&mut self, operator: Operator, ty: Scalar, place: Place, control: DppControl) -> Place {
        let mut with_dpp = |opcode, srcs: &[Operand]| {
            let result = self.fresh(File::Vector, 1);
            self.push(Inst {
                dpp: Some(Dpp { bound_ctrl: true, ..Dpp::new(control) }),
                ..Inst::new(opcode, &[result], srcs)
            });
            result
        };
        match table::operator(operator, ty) {
            Some((opcode, _)) if ty.bits() == 32 => one(with_dpp(opcode, &[place[0], place[0]])),
            _ => {
                let moved = each_word(place, |word| with_dpp(VMovB32, &[word]));
                self.on_vector_unit(operator, ty, &[moved, place])
            }
        }
    }

    fn reduce(&mut self, operator: Operator, ty: Scalar, mut place: Place) -> Place {
        use DppControl::*;
        for control in [QuadPerm([1, 0, 3, 2]), QuadPerm([2, 3, 0, 1]), RowHalfMirror, RowMirror] {
            place = self.combine(operator, ty, place, control);
        }
        if VPermlanex16B32.exists_on(self.target) {
            let other_row = each_word(place, |word| {
                let result = self.fresh(File::Vector, 1);
                self.push(Inst::new(Op::Undefined, &[result], &[]));
                self.push(Inst::new(VPermlanex16B32, &[result], &[word, 0.into(), 0.into()]));
                result
            });
            return self.on_vector_unit(operator, ty, &[other_row, place]);
        }
        for control in [RowBcast15, RowBcast31] {
            place = self.combine(operator, ty, place, control);
        }
        self.read_lane(place, (self.caps.wave_size - 1).into())
    }

    fn scan(&mut self, ty: Scalar, mut place: Place, identity: Place) -> Place {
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
