//! Executes an instruction under [`Config::stop_at_nan`](crate::emulate::Config), and gives a fault that names the
//! instruction which made a NaN of numbers.
//!
//! Correct code makes NaNs and then drops them: `1.0 / 0.0` and `exp(-inf)` are both computed by way of one, and both
//! arms of a short `if` are run. So a new NaN is only marked with its maker, and the mark follows it through the lane's
//! arithmetic. The fault comes when a marked value is read by anything else: a store, an MMA, or another lane.

use rustc_hash::FxHashMap;
use wavesmith_runtime::isa::{File, Flags, Operand, Select, Type};

use super::alu_plan::{AluPlan, Input, LaneOp, Output};
use super::narrow::Half;
use super::{Context, GroupRequest, Handler, Outcome};
use crate::emulate::wave::each_lane;
use crate::emulate::{Cause, Wave};

/// An instruction's address, and the mode of `s_set_vgpr_msb` under which it was decoded.
type Site = (u64, u8);

/// For each lane, the maker of the NaN that it holds.
type Makers = [Option<Site>; 64];

/// Half of a register, since two 16-bit floats share one.
type Cell = (File, u16, bool);

/// The marks in one wave's registers.
#[derive(Debug, Default)]
pub(crate) struct NanMarks(FxHashMap<Cell, Makers>);

fn cells(operand: Operand, part: Select) -> impl Iterator<Item = Cell> {
    let (at, width) = part.bits();
    let halves = [(false, at < 16), (true, at + width > 16)].into_iter().filter(|half| half.1);
    operand.register().into_iter().flat_map(move |register| {
        let indexes = register.index..register.index + u16::from(register.count);
        halves
            .clone()
            .flat_map(move |(is_high, _)| indexes.clone().map(move |index| (register.file, index, is_high)))
    })
}

impl NanMarks {
    fn get(&self, operand: Operand, part: Select, lane: usize) -> Option<Site> {
        cells(operand, part).find_map(|cell| self.0.get(&cell)?[lane])
    }

    /// A scalar register has one value for all lanes, whichever are active.
    fn set(&mut self, operand: Operand, part: Select, exec: u64, makers: &Makers) {
        for cell in cells(operand, part) {
            let marks = self.0.entry(cell).or_insert([None; 64]);
            match cell.0 {
                File::Scalar => marks.fill(makers.iter().find_map(|&maker| maker)),
                _ => each_lane(exec).for_each(|lane| marks[lane] = makers[lane]),
            }
            if marks.iter().all(Option::is_none) {
                self.0.remove(&cell);
            }
        }
    }
}

/// `at` is the instruction that a fault is blamed on, which is this one unless it is changed here.
#[cold]
pub(crate) fn execute_watching_nans(context: Context<'_>, at: &mut Site) -> Outcome<GroupRequest> {
    let Context { dispatch, wave, lds, workspace, observer, decoded, moves_data } = context;
    let (instruction, exec) = (&decoded.instruction, wave.exec());
    let operations = match &decoded.handler {
        Handler::Alu(AluPlan { first, second, .. }) if !wave.indexing => [Some(first), second.as_deref()],
        _ => [None; 2],
    };
    if operations[0].is_none() {
        let tied = instruction.dsts.iter().filter(|_| instruction.opcode.info().has(Flags::READS_DST));
        let mut read = instruction
            .srcs
            .iter()
            .chain(tied)
            .flat_map(|&source| each_lane(exec).map(move |lane| (source, lane)));
        let marked =
            read.find_map(|(source, lane)| Some((wave.nans.get(source, Select::Dword, lane)?, lane)));
        if let Some((maker, lane)) = marked {
            *at = maker;
            return Err(Cause::Nan { lane }.into());
        }
    }
    let watched = operations.map(|op| Sources::before(wave, op?));
    let mma = match &decoded.handler {
        Handler::Mma(mma) if exec != 0 && !mma.accumulates_nan(wave, instruction) => Some(mma),
        _ => None,
    };

    let request = super::execute(Context { dispatch, wave, lds, workspace, observer, decoded, moves_data })?;
    if let Some(lane) = mma.and_then(|mma| mma.lane_with_new_nan(workspace)) {
        return Err(Cause::Nan { lane }.into());
    }
    for &result in instruction.dsts.iter().filter(|_| operations[0].is_none()) {
        wave.nans.set(result, Select::Dword, exec, &[None; 64]);
    }
    for sources in watched.iter().flatten() {
        let makers = sources.makers_of_result(wave, exec, *at);
        wave.nans.set(sources.output.register.into(), sources.output.part, exec, &makers);
    }
    Ok(request)
}

/// What must be remembered of an operation's sources, which its result may overwrite.
struct Sources {
    output: Output,
    is_select: bool,
    /// The lanes in which a NaN in the result is a new one.
    numbers: u64,
    /// Each marked source's lane, maker and bits.
    marked: Vec<(usize, Site, u64)>,
}

impl Sources {
    fn before(wave: &Wave, op: &LaneOp) -> Option<Sources> {
        let inputs = || op.inputs.iter().flatten();
        let with_nan =
            inputs().fold(0, |lanes, input| lanes | nans(wave, input.operand, input.ty, input.part));
        // A NaN that is converted from other bits was there before, and DPP reads another lane's source.
        let is_unknown = !inputs().any(|input| input.ty.is_float()) || op.shuffle.is_some() && with_nan != 0;
        let mut marked = Vec::new();
        for (index, &Input { operand, part, .. }) in inputs().enumerate().filter(|_| !wave.nans.0.is_empty())
        {
            let mut makers = std::array::from_fn(|lane| wave.nans.get(operand, part, lane));
            if let Some(shuffle) = op.shuffle.as_ref().filter(|_| index == 0) {
                // Lanes count from 1 here, since DPP gives 0 for one that does not exist.
                let (unmoved, mut from): (Makers, _) = (makers, std::array::from_fn(|lane| lane as u32 + 1));
                shuffle.apply(&mut from, wave.exec());
                makers = from.map(|lane| unmoved[(lane as usize).checked_sub(1)?]);
            }
            marked.extend(
                each_lane(wave.exec())
                    .filter_map(|lane| Some((lane, makers[lane]?, bits(wave, operand, part, lane)))),
            );
        }
        Some(Sources {
            output: op.output?,
            is_select: op.mask.is_some(),
            numbers: if is_unknown { 0 } else { !with_nan },
            marked,
        })
    }

    /// A float keeps a mark while it is a NaN. So does the result of a select, or if it is the marked source. Anything
    /// else that is computed from a marked value is marked, since it may be on its way to another format.
    fn makers_of_result(&self, wave: &Wave, exec: u64, here: Site) -> Makers {
        let Output { register, ty, part, .. } = self.output;
        let with_nan = nans(wave, register.into(), if self.is_select { Type::F32 } else { ty }, part);
        let mut makers = [None; 64];
        each_lane(exec & with_nan & self.numbers).for_each(|lane| makers[lane] = Some(here));
        for &(lane, maker, source) in &self.marked {
            let is_kept = match self.is_select {
                true => source & 0xffff_ffff == bits(wave, register.into(), part, lane) & 0xffff_ffff,
                false => !ty.is_float(),
            };
            if is_kept || with_nan >> lane & 1 != 0 {
                makers[lane].get_or_insert(maker);
            }
        }
        makers
    }
}

/// One lane's operand, from that part upwards.
fn bits(wave: &Wave, operand: Operand, part: Select, lane: usize) -> u64 {
    let whole = match wave.rows(operand) {
        [] => wave.scalar(operand),
        rows => rows.iter().take(2).rev().fold(0, |bits, row| bits << 32 | u64::from(row[lane])),
    };
    whole >> part.bits().0
}

/// The lanes in which that part of an operand is a NaN, or has one.
fn nans(wave: &Wave, operand: Operand, ty: Type, part: Select) -> u64 {
    let has_nan = |&lane: &usize| {
        let bits = bits(wave, operand, part, lane);
        let halves =
            |half: Half, count| (0..count).any(|i| half.widen((bits >> (16 * i)) as u32 & 0xffff).is_nan());
        match ty {
            Type::F64 => f64::from_bits(bits).is_nan(),
            Type::F32 => f32::from_bits(bits as u32).is_nan(),
            Type::F16 => halves(Half::F16, 1),
            Type::Bf16 => halves(Half::Bf16, 1),
            Type::PackedF16 => halves(Half::F16, 2),
            Type::PackedBf16 => halves(Half::Bf16, 2),
            _ => false,
        }
    };
    (0..wave.lanes).filter(|lane| ty.is_float() && has_nan(lane)).fold(0, |lanes, lane| lanes | 1 << lane)
}
