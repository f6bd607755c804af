//! The checks of an allocation that need no values.
//!
//! - An operand is an aligned run of registers of its word's class, within one bank and within the budget.
//! - An MMA's scales are in the first bank, and its result overlaps nothing that it reads, unless that is exactly its
//!   accumulator. Nor does the result of a scalar load or of a 64-bit multiply-add.
//! - An atomic that returns the old value in its data has the same register for both.
//! - A move of an ordinary vector value runs with exactly the block's own lanes. That is so before an instruction that
//!   works on those lanes, and at the block's end unless some have left. It is not so while EXEC is widened.

use crate::isa::{File, Opcode, Unit};
use crate::mir::{BANK, Class, Function, Inst, Op, PHYSICAL, Regs};
use crate::regalloc::allocation::{Allocation, Move};
use crate::regalloc::demand::Pressure;

/// `capacity` is how many registers of each file the allocation may use.
pub fn check_rules(function: &Function, allocation: &Allocation, capacity: Pressure) -> Result<(), String> {
    let rules = Rules { function, capacity };
    let mut placed = Vec::new();
    for (block, data) in &function.blocks {
        let mut operands = allocation[block].operands.iter();
        for inst in data.insts.iter().filter(|inst| inst.op != Op::Copy) {
            placed.clear();
            for (regs, &first) in inst.registers().zip(&mut operands) {
                if !rules.may_hold(regs, first) {
                    return Err(format!("{regs} is not an aligned run of its class in `{inst}`"));
                }
                placed.push(Regs { first, ..regs });
            }
            rules.check_together(inst, &placed).map_err(|fault| format!("`{inst}` {fault}"))?;
        }
        let lanes_leave = data.insts.iter().position(|inst| inst.dismisses_lanes).unwrap_or(data.insts.len());
        for &(index, step) in &allocation[block].moves {
            let (Move::Copy { to, .. } | Move::Constant { to, .. } | Move::Swap(to, _)) = step;
            let Class::Any(file) = function.virtuals.class(to) else { continue };
            if !rules.is_in_budget(to, 1, file) {
                return Err(format!("{step:?} in {block} is beyond the budget"));
            }
            let has_own_lanes =
                index <= lanes_leave && data.insts.get(index).is_none_or(|it| rules.has_own_lanes(it));
            if file != File::Scalar && !has_own_lanes {
                return Err(format!("{step:?} in {block} may run with the wrong lanes"));
            }
        }
    }
    Ok(())
}

struct Rules<'a> {
    function: &'a Function,
    capacity: Pressure,
}

impl Rules<'_> {
    fn is_in_budget(&self, first: u32, count: u8, file: File) -> bool {
        let index = i64::from(first) - i64::from(Regs::base(file));
        index >= 0 && index + i64::from(count) <= self.capacity[file].into()
    }

    /// Whether an operand may be in the registers from `first`.
    fn may_hold(&self, regs: Regs, first: u32) -> bool {
        let target = self.function.target;
        let Class::Any(file) = self.function.virtuals.class(regs.first) else { return first == regs.first };
        let is_vcc = file == File::Scalar && Regs::vcc(target).numbers().contains(&first) && regs.count <= 2;
        (is_vcc || self.is_in_budget(first, regs.count, file))
            && first.is_multiple_of(regs.alignment(target))
            && first % BANK + u32::from(regs.count) <= BANK
    }

    /// The rules about one instruction's operands, which are `placed`.
    fn check_together(&self, inst: &Inst, placed: &[Regs]) -> Result<(), &'static str> {
        use Opcode::*;
        let Some(opcode) = inst.opcode() else { return Ok(()) };
        let (info, caps) = (opcode.info(), self.function.target.caps());
        let (sources, results) =
            placed.split_at(placed.len().checked_sub(inst.dsts.len()).ok_or("lacks a register")?);
        // Each register source, with its index among all the sources.
        let indexed = || (0..inst.srcs.len()).filter(|&index| inst.srcs[index].regs().is_some()).zip(sources);
        let is_mma = info.unit == Unit::Matrix;
        if info.returns_in_data() && !results.is_empty() {
            return if results[0].first == sources[0].first { Ok(()) } else { Err("is apart from its data") };
        }
        if is_mma || info.unit == Unit::Smem || matches!(opcode, VMadU64U32 | VMadI64I32) {
            let clobbers = |result: &Regs| {
                indexed()
                    .any(|(index, src)| src.overlaps(*result) && !(is_mma && index == 2 && src == result))
            };
            if results.iter().any(clobbers) {
                return Err("overwrites what it is still reading");
            }
        }
        let second_bank = Regs::base(File::Vector) + BANK..Regs::base(File::Accumulator);
        if is_mma && indexed().any(|(index, src)| index >= 3 && second_bank.contains(&src.first)) {
            return Err("has a scale beyond the first bank");
        }
        if matches!(opcode, VLshlrevB64 | VLshrrevB64 | VAshrrevI64) && caps.wide_shift_erratum {
            let is_odd = |src: &Regs| !src.is_scalar() && src.first < PHYSICAL && src.first % 2 == 1;
            if indexed().any(|(index, src)| index == 0 && is_odd(src)) {
                return Err("has its count in an odd register");
            }
        }
        Ok(())
    }

    /// Whether EXEC is known to hold the block's own lanes just before this instruction.
    fn has_own_lanes(&self, inst: &Inst) -> bool {
        let (virtuals, target) = (&self.function.virtuals, self.function.target);
        let is_whole_wave = |regs: Regs| virtuals.class(regs.first) == Class::WholeWave;
        let is_widened = match inst.op {
            Op::Copy => is_whole_wave(inst.dsts[0]),
            _ => inst.registers().any(is_whole_wave),
        };
        inst.dismisses_lanes
            || inst.unit().is_vector() && inst.reads(Regs::exec(target), target) && !is_widened
    }
}
