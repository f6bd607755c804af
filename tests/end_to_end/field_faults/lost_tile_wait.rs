//! Takes waits, nops, barriers and fences out of the examples that have tiles, one at a time. The checker must report the
//! loss, or the instruction must be shown not to be needed.

use std::collections::BTreeMap;

use wavesmith::{Kernel, Target};
use wavesmith_runtime::isa::{Action, Depctr, File, Instruction, Opcode, Operand, Register, Unit};
use wavesmith_runtime::object::CodeObject;
use wavesmith_sim::check::Checker;
use wavesmith_sim::emulate::Program;

use super::mutants::{Change, Listing, Mutant};
use super::replay::Trace;
use super::tile_problems::{Problem, SHAPES};
use crate::kernels;
use crate::tiles::is_long;

/// The rule that the object's kernel breaks on some path, or in one of these launches.
fn broken_rule<'a>(
    object: &CodeObject,
    mut problems: impl Iterator<Item = &'a Problem>,
) -> Option<&'static str> {
    let kernel = &object.kernels[0];
    let checker = Checker::new(object, kernel).unwrap();
    let unrun = checker.findings().next().map(|finding| finding.rule);
    unrun.or_else(|| {
        let program = Program::new(object, kernel);
        problems.find_map(|problem| problem.check(&checker, &program))
    })
}

/// Whether only a rule that needs no run could report the mutant.
fn is_hazard(mutant: &Mutant) -> bool {
    use Change::*;
    matches!(mutant.change, NopShortened | AluWaitRemoved(_) | WaitRemoved("xcnt") | WaitWeakened("xcnt"))
}

/// Why the instruction was not needed, judged without the checker. `is_allowed` is the replay's verdict, if any launch
/// executes the instruction. docs/testing.md explains each class.
fn excuse(listing: &Listing<'_>, mutant: &Mutant, is_allowed: Option<bool>) -> Option<&'static str> {
    match mutant.change {
        Change::WaitRemoved("xcnt") | Change::WaitWeakened("xcnt") => {
            let mut accesses =
                listing.instructions[..mutant.index].iter().map(|earlier| earlier.opcode.info());
            let last = accesses.rfind(|info| info.unit.is_vmem() || info.unit == Unit::Smem)?;
            match last.action {
                Action::LoadToLds(_) => Some("sources of a copy"),
                _ => listing.drains_xcnt_anyway(mutant.index).then_some("xcnt implied"),
            }
        }
        Change::NopShortened => excuse_for_nop(listing, mutant.index),
        Change::WaitRemoved(_) | Change::WaitWeakened(_) if is_allowed == Some(true) => Some("wait to spare"),
        Change::FenceRemoved if is_allowed == Some(true) => Some("coherent data"),
        Change::AluWaitRemoved("va_sdst") => {
            has_scalar_read_between(listing, mutant.index).then_some("scalar read between")
        }
        Change::BarrierRemoved if is_allowed == Some(true) => Some("barrier to spare"),
        _ => None,
    }
}

/// Whether the VALU's scalar results are covered without the wait at `index`. The SALU waits for them all when it reads an
/// SGPR, so only those since its last read count. Nothing may read one of those before the next read or wait.
fn has_scalar_read_between(listing: &Listing<'_>, index: usize) -> bool {
    let (dialect, all) = (listing.dialect, &listing.instructions);
    let is_sgpr = |register: &Register| register.file == File::Scalar && register.index < Register::VCC.index;
    let waits = |instruction: &Instruction| match instruction.opcode.info().unit {
        Unit::Salu => instruction.reads(dialect).any(|register| is_sgpr(&register)),
        Unit::Buffer | Unit::Smem => true,
        _ if instruction.opcode != Opcode::SWaitcntDepctr => false,
        _ => Depctr::unpack(instruction.immediate().unwrap()).va_sdst == Some(0),
    };
    let since = all[..index].iter().rev().take_while(|earlier| !waits(earlier));
    let valu = since.filter(|earlier| earlier.opcode.info().unit.is_valu());
    let results: Vec<_> = valu.flat_map(|earlier| earlier.writes(dialect)).filter(is_sgpr).collect();
    let mut until = all[index + 1..].iter().take_while(|later| !waits(later));
    results.is_empty()
        || until.all(|later| {
            later.opcode.info().unit != Unit::Branch
                && later.reads(dialect).all(|read| results.iter().all(|result| !result.overlaps(read)))
        })
}

/// Why a nop was not needed. Our padding is in places longer than LLVM and AMD's guides ask for.
fn excuse_for_nop(listing: &Listing<'_>, index: usize) -> Option<&'static str> {
    let (dialect, all) = (listing.dialect, &listing.instructions);
    let unit = |instruction: &Instruction| instruction.opcode.info().unit;
    let works =
        |instruction: &&Instruction| unit(instruction) != Unit::Control && instruction.opcode != Opcode::VNop;
    let (earlier, mut later) = (all[..index].iter().rev().filter(works), all[index..].iter().filter(works));
    let (last, next) = (earlier.clone().next()?, later.next()?);
    let writes = |writer: &Instruction, operands: &[Operand]| {
        let mut registers = operands.iter().filter_map(|operand| operand.register());
        registers.any(|register| writer.writes(dialect).any(|written| written.overlaps(register)))
    };
    let is_move = |instruction: &Instruction| {
        matches!(instruction.opcode, Opcode::VAccvgprReadB32 | Opcode::VAccvgprWriteB32)
    };

    if dialect.target == Target::Gfx1250 {
        let mut products = all.iter().filter(|instruction| unit(instruction) == Unit::Matrix);
        products.any(|product| writes(next, &product.srcs[3..])).then_some("scales of a WMMA")
    } else if unit(next).is_vmem() || unit(next) == Unit::Ds {
        let defeats_interlock = dialect.target == Target::Gfx908 && is_move(last);
        let is_fed = earlier.take(3).any(|writer| unit(writer).is_valu() && writes(writer, &next.srcs));
        (defeats_interlock && !is_fed).then_some("no interlock to defeat")
    } else {
        let feeds_c = is_move(last) && unit(next) == Unit::Matrix && writes(last, &next.srcs[2..]);
        (dialect.target == Target::Gfx908 && feeds_c && !writes(last, &next.srcs[..2])).then_some("move to C")
    }
}

#[derive(Default)]
struct Tally {
    reported: BTreeMap<&'static str, u32>,
    survived: BTreeMap<&'static str, u32>,
    unexplained: Vec<String>,
}

impl Tally {
    /// Tries about `most` mutants of each kind, evenly spread.
    fn mutate(&mut self, kernel: &Kernel, target: Target, most: usize) {
        let object = CodeObject::read(kernel.compile(target).unwrap().code_object()).unwrap();
        let listing = Listing::new(&object, &object.kernels[0]).unwrap();
        let problems = SHAPES.map(|shape| Problem::new(kernel.name(), &object, shape));
        assert_eq!(broken_rule(&object, problems.iter()), None, "{} on {target}", kernel.name());
        let traces = problems.each_ref().map(|problem| problem.trace(&object, listing.dialect));
        let mut mutants = listing.mutants();
        // Waits for memory are far fewer than waits for registers, and stand before a barrier.
        let kind = |mutant: &Mutant| {
            let mut next = listing.instructions[mutant.index + 1..].iter().take(2);
            (mutant.change, next.any(|next| matches!(next.opcode, Opcode::SBarrier | Opcode::SBarrierSignal)))
        };
        mutants.sort_by_key(kind);
        let kinds = mutants.chunk_by(|a, b| kind(a) == kind(b));
        for mutant in kinds.flat_map(|kind| kind.iter().step_by(kind.len().div_ceil(most))) {
            let address = listing.address(mutant.index);
            let reaches =
                |traces: &[Trace]| !is_hazard(mutant) && traces.iter().any(|trace| trace.executes(address));
            let runs: Vec<_> = problems.iter().zip(&traces).filter(|(_, traces)| reaches(traces)).collect();
            let is_allowed = || {
                let replacement = mutant.replacement.as_ref().filter(|_| !runs.is_empty())?;
                Some(runs.iter().flat_map(|run| run.1).all(|trace| trace.allows(address, replacement)))
            };
            let problem = match broken_rule(&listing.apply(mutant), runs.iter().map(|run| run.0)) {
                Some(rule) if rule.starts_with("lds-") && is_allowed() != Some(false) => {
                    "the replay misses it"
                }
                Some(rule) => {
                    *self.reported.entry(rule).or_default() += 1;
                    continue;
                }
                None if let Some(class) = excuse(&listing, mutant, is_allowed()) => {
                    *self.survived.entry(class).or_default() += 1;
                    continue;
                }
                None if runs.is_empty() && !is_hazard(mutant) => "no launch reaches it",
                None => "the checker misses it",
            };
            let around = listing.instructions.iter().skip(mutant.index.saturating_sub(4)).take(9);
            let around: Vec<_> = around.map(|instruction| instruction.display(target).to_string()).collect();
            let (name, change) = (kernel.name(), mutant.change);
            self.unexplained
                .push(format!("{target} {name}: {change:?} at {address:#x}: {problem}, in {around:?}"));
        }
    }
}

/// A kernel for each way of filling LDS and of ordering it, on one kind of target each.
const QUICK: [(&str, Target); 6] = [
    ("gemm_direct_lds", Target::Gfx950),
    ("gemm_tdm", Target::Gfx1250),
    ("gemm_pingpong", Target::Gfx1100),
    ("gemm_streamk", Target::Gfx942),
    ("attention", Target::Gfx1201),
    ("rmsnorm", Target::Gfx1030),
];

#[test]
fn a_wait_lost_among_tiles() {
    let mut tally = Tally::default();
    for kernel in kernels::all().into_iter().filter(|kernel| kernel.to_string().contains("Tile<")) {
        if is_long() {
            let targets = crate::targets::kinds_among(kernels::targets_of(&kernel), 0);
            targets.into_iter().for_each(|target| tally.mutate(&kernel, target, usize::MAX));
        } else if let Some(&(_, target)) = QUICK.iter().find(|(name, _)| *name == kernel.name()) {
            tally.mutate(&kernel, target, 2);
        }
    }
    let Tally { reported, survived, unexplained } = tally;
    println!("{} reported: {reported:#?}", reported.values().sum::<u32>());
    println!("{} survived: {survived:#?}", survived.values().sum::<u32>());
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
    for rule in ["read-before-wait", "lds-race", "lds-before-wait", "global-race"] {
        assert!(reported.contains_key(rule), "{rule}");
    }
}
