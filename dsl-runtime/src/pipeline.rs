//! The pipeline: every pass of the compiler, in the order that they run.
//!
//! Takes the control graph that the macro built, a target and options, and gives a code object or errors.
//!
//! | Function | Takes | Gives |
//! |---|---|---|
//! | [`check`] | the graph as the macro lowered it | a graph with known types |
//! | [`lower`], which calls [`lower_tiles`] | that graph | a legalised graph for one target |
//! | [`select`] | the legalised graph | machine IR in virtual registers |
//! | [`allocate`], which calls [`fit`] | that machine IR | scheduled machine IR in physical registers |
//! | [`finish`] | that machine IR | assembly and a code object |
//!
//! Each line of a `passes!` list is one pass: the name of its file, the stage that the IR has reached afterwards, and
//! the call. After each line the IR is dumped, if `WAVESMITH_DUMP` asks for that (see [`dump`]), and in a debug build
//! it is verified against the invariants of that stage (see [`ir::verify`](crate::ir::verify()) and [`mir::verify()`]).

mod dump;
mod package;
mod remarks;
mod watcher;

pub use watcher::Observer;

use crate::analysis::ranges::Ranges;
use crate::analysis::uniformity::{self, Uniformity};
use crate::compiled::{CompileError, Compiled};
use crate::ir::{Diagnostic, Graph, GraphStage::*, Location};
use crate::isel::{self, Selected};
use crate::mir::liveness::Liveness;
use crate::mir::{self, Function, MirStage::*};
use crate::object::Registers;
use crate::opt::{self, abi::KernelLayout};
use crate::options::Options;
use crate::regalloc::demand::Demand;
use crate::regalloc::{self, Overflow, RegisterBudget};
use crate::target::Target;
use crate::typeck::{self, OperandLocations};
use crate::{late, sched, tiles};
use std::collections::BTreeSet;
use watcher::{Assembly, Stop, Watcher, passes};

/// Compiles a checked graph.
pub fn compile(graph: &Graph, target: Target, options: &Options) -> Result<Compiled, CompileError> {
    dump::as_requested(&graph.declarations.name, target, |observer| {
        compile_observed(graph, target, options, observer)
    })
}

/// As [`compile`], but shows each pass's output to `observer`, and ignores the environment.
pub fn compile_observed(
    graph: &Graph,
    target: Target,
    options: &Options,
    observer: Option<Observer>,
) -> Result<Compiled, CompileError> {
    let watcher = &mut Watcher::new(observer, cfg!(debug_assertions));
    let compiled = lower(graph.clone(), target, options, watcher).and_then(|kernel| {
        let (mut selected, liveness) = select(&kernel, watcher)?;
        let registers = allocate(&kernel, &mut selected, liveness, watcher)?;
        finish(kernel, selected, registers, watcher)
    });
    compiled.map_err(|stop| stop.into_error(&graph.declarations))
}

/// Gives the errors that [`compile`] would, in less time, for the macro. It verifies nothing, emits nothing, and
/// allocates no registers where they are sure to suffice.
pub fn diagnose(graph: &Graph, target: Target, options: &Options) -> Result<(), CompileError> {
    let watcher = &mut Watcher::new(None, false);
    let outcome = lower(graph.clone(), target, options, watcher).and_then(|kernel| {
        let (mut selected, liveness) = select(&kernel, watcher)?;
        let function = &selected.function;
        if function.has_patterns() || !regalloc::fits_as_it_is(function, &liveness, kernel.budget) {
            allocate(&kernel, &mut selected, liveness, watcher)?;
        }
        Ok(())
    });
    outcome.map_err(|stop| stop.into_error(&graph.declarations))
}

/// The kernel's peak demand for vector registers, in the source's order. With that as its `max_vgprs` it must still
/// compile, which the tests check.
pub fn peak_vgprs(graph: &Graph, target: Target, options: &Options) -> Result<u32, CompileError> {
    let watcher = &mut Watcher::new(None, false);
    let outcome = lower(graph.clone(), target, options, watcher).and_then(|kernel| {
        let (Selected { mut function, .. }, mut liveness) = select(&kernel, watcher)?;
        let Fitted { demand, .. } = fit(&mut function, &mut liveness, kernel.budget, watcher)?;
        Ok(regalloc::registers_for(&function, demand.peak).vector_total(target))
    });
    outcome.map_err(|stop| stop.into_error(&graph.declarations))
}

/// The checks that need no target. Infers the graph's types, and returns its mistakes in source order.
///
/// `lower` runs them once the parameters have their values.
pub fn check(graph: &mut Graph, operands: &OperandLocations) -> Vec<Diagnostic> {
    let findings = typeck::check(graph, operands);
    conclude(graph, findings)
}

/// The rest of [`check`], for the front end, which infers types as it builds the graph.
pub fn conclude(graph: &mut Graph, mut findings: typeck::Findings) -> Vec<Diagnostic> {
    if findings.allow_analysis() {
        findings.errors.extend(uniformity::check_barriers(graph));
    }
    typeck::conclude(graph, findings)
}

/// A legalised graph, with everything that the back end needs to know about it.
struct LoweredKernel<'a> {
    graph: Graph,
    shares: Vec<tiles::Share>,
    ranges: Ranges,
    uniformity: Uniformity,
    layout: KernelLayout,
    budget: RegisterBudget,
    target: Target,
    options: &'a Options,
}

/// The passes over the control graph.
fn lower<'a>(
    mut graph: Graph,
    target: Target,
    options: &'a Options,
    watcher: &mut Watcher,
) -> Result<LoweredKernel<'a>, Stop> {
    passes! { watcher, &graph;
        "specialise"  Unchecked:     Stop::on(opt::specialise(&mut graph, target, &options.parameters))?;
        "typeck"      Checked:       Stop::on(check(&mut graph, &OperandLocations::new()))?;
        "stops"       Checked:       opt::insert_stops(&mut graph, &options.stops);
        "thread_jumps" Checked:      let graph = opt::thread_jumps(graph)?;
        "narrow"      Checked:       let graph = opt::narrow(graph)?;
        "unroll"      Unrolled:      let graph = opt::unroll(graph, target.wave_size())?;
        "narrow"      Unrolled:      let graph = opt::narrow(graph)?;
        "scalarise"   Scalarised:    let (mut graph, mut ranges) = opt::scalarise(graph, target)?;
        "merge_loads" Scalarised:    opt::merge_loads(&mut graph, &mut ranges);
    }
    let (graph, shares) = if tiles::has_tiles(&graph) {
        lower_tiles(graph, ranges, target, watcher)?
    } else {
        (graph, Vec::new())
    };
    passes! { watcher, &graph;
        "records"     TilesLowered:  let mut graph = opt::write_records(graph, target.wave_size())?;
        "lds_alloc"   LdsAllocated:  let lds = opt::place_lds(&mut graph, target)?;
    }
    let layout = KernelLayout::of(&graph.declarations, lds, options.max_preloaded(target));
    passes! { watcher, &graph;
        "legalise"    LdsAllocated:  let (mut graph, ranges, finite_loops) = opt::legalise(graph, &layout, target)?;
        "dce"         Legalised:     opt::dce::eliminate_dead_code(&mut graph, &finite_loops);
        "vectorise"   Legalised:     opt::vectorise_loads(&mut graph, &ranges);
        "inline_asm"  Legalised:     opt::check_inline_asm(&graph, target)?;
    }
    let mut uniformity = Uniformity::of(&graph);
    passes! { watcher, &graph;
        "licm"          Legalised:   opt::hoist_invariants(&mut graph, &uniformity);
        "if_convert"    Legalised:   opt::convert_ifs(&mut graph, &uniformity);
        "invert_loops"  Legalised:   let (mut graph, ranges, has_changed) = opt::invert_loops(graph, ranges);
    }
    if has_changed {
        passes! { watcher, &graph;
            "dce"       Legalised:   opt::dce::eliminate_dead_code(&mut graph, &finite_loops);
        }
        uniformity = Uniformity::of(&graph);
    }
    let budget = RegisterBudget::of(&graph.declarations, layout.lds_bytes, target)?;
    Ok(LoweredKernel { uniformity, graph, shares, ranges, layout, budget, target, options })
}

/// The passes that turn operations on whole tiles into what each lane does. Also gives how the large tiles were divided.
fn lower_tiles(
    graph: Graph,
    ranges: Ranges,
    target: Target,
    watcher: &mut Watcher,
) -> Result<(Graph, Vec<tiles::Share>), Stop> {
    let context = tiles::Context::new(&graph.declarations, target);
    passes! { watcher, &graph;
        "functions"        Scalarised:      let (graph, ranges) = tiles::simplify_functions(graph, ranges)?;
        "validate"         Scalarised:      tiles::validate(&graph, &ranges, context)?;
        "copies"           CopiesExpanded:  let graph = tiles::expand_copies(graph, context)?;
        "pipelining"       Pipelined:       let (mut graph, ranges) = tiles::pipeline(graph, context)?;
        "dce"              Pipelined:       opt::dce::eliminate_dead_code(&mut graph, &Default::default());
    }
    // The nodes from this one on are the layout conversions that the compiler adds.
    let first_added = graph.nodes.next_key();
    passes! { watcher, &tiles::WithLayouts(&graph, &layouts);
        "assign_layouts"   Pipelined:       let mut layouts = tiles::assign_layouts(&mut graph, context)?;
        "register_files"   Pipelined:       tiles::mark_register_files(&mut graph, context)?;
        "convert_layouts"  Pipelined:       tiles::convert_layouts(&mut graph, &mut layouts, context);
    }
    let shares = tiles::large_shares(&graph, &layouts, context);
    passes! { watcher, &graph;
        "remarks"          Pipelined:       tiles::remark_on_layouts(&mut graph, &layouts, first_added, context);
        "async_waits"      Pipelined:       tiles::insert_async_waits(&mut graph);
        "barriers"         Pipelined:       tiles::place_barriers(&mut graph, &ranges, &layouts, context)?;
        "strip_mine"       Pipelined:       tiles::strip_mine(&mut graph, &mut layouts, context);
        "lower"            TilesLowered:    let (mut graph, movable) = tiles::lower(graph, &ranges, &layouts, context)?;
        "sink"             TilesLowered:    tiles::sink(&mut graph, &movable);
    }
    Ok((graph, shares))
}

/// Instruction selection, and the passes that tidy its result.
fn select(kernel: &LoweredKernel, watcher: &mut Watcher) -> Result<(Selected, Liveness), Stop> {
    let LoweredKernel { graph, ranges, uniformity, layout, target, .. } = kernel;
    passes! { watcher, &selected.function;
        "isel"        Virtual:  let mut selected = isel::select(graph, ranges, uniformity, layout, *target);
        "ds_read2"    Virtual:  isel::form_ds_read2(&mut selected.function);
        "dce"         Virtual:  let liveness = mir::remove_dead_code(&mut selected.function);
    }
    Ok((selected, liveness))
}

/// What the passes before scheduling have come to.
struct Fitted {
    demand: Demand,
    /// The loops that are slower for fitting the budget.
    slowed_loops: BTreeSet<Location>,
    /// The `#[interleave]` patterns that raise the demand.
    costly_patterns: BTreeSet<Location>,
}

/// The passes that bring the demand for registers within the budget.
fn fit(
    function: &mut Function,
    liveness: &mut Liveness,
    budget: RegisterBudget,
    watcher: &mut Watcher,
) -> Result<Fitted, Stop> {
    passes! { watcher, &*function;
        "interleave"  Virtual:  let costly_patterns = sched::apply_patterns(function, liveness);
    }
    let before = watcher.verifies.then(|| regalloc::Version::of(function));
    passes! { watcher, &*function;
        "prefetches"  Virtual:  regalloc::delay_prefetches(function, liveness);
        "coalesce"  Virtual:     regalloc::coalesce_chains(function, liveness);
    }
    let mut demand = Demand::of(function, liveness);
    passes! { watcher, &*function;
        "classes"   Classified:  regalloc::assign_classes(function, liveness, &mut demand, budget);
        "pressure"  Classified:  let slowed_loops = regalloc::relieve_pressure(function, liveness, &mut demand, budget);
    }
    if let Some(before) = before.filter(|_| demand.peak.is_within(budget.capacity(function))) {
        regalloc::check_equivalence(&before, function)?;
    }
    Ok(Fitted { demand, slowed_loops, costly_patterns })
}

/// From virtual registers in the source's order to physical registers in the final order.
fn allocate(
    kernel: &LoweredKernel,
    Selected { function, remarks, .. }: &mut Selected,
    mut liveness: Liveness,
    watcher: &mut Watcher,
) -> Result<Registers, Stop> {
    let LoweredKernel { ref graph, budget, target, options: Options { policy, cost, .. }, .. } = *kernel;
    let Fitted { demand, slowed_loops, costly_patterns } = fit(function, &mut liveness, budget, watcher)?;
    remarks.extend(remarks::on_files(function));
    let source = &graph.declarations.source;
    passes! { watcher, &*function;
        "sched"     Classified:  let order = sched::schedule(function, &mut liveness, &demand, source, (*policy, cost), budget);
    }
    if !order.peak.is_within(budget.capacity(function))
        && let Some(overflow) = Overflow::find(function, &liveness, budget)
    {
        let error = overflow.diagnostic(graph, &kernel.shares, budget, target);
        let pattern = order.crowded_patterns.into_iter().find(|pattern| costly_patterns.contains(pattern));
        return Err(sched::blame_pattern(error, pattern).into());
    }
    passes! { watcher, &*function;
        "regalloc"  Physical:    let registers = regalloc::allocate(function, &liveness, order.budget)?;
    }
    remarks.extend(remarks::on_slowed_loops(slowed_loops));
    remarks.extend(remarks::on_occupancy(&graph.declarations, target, budget, registers));
    Ok(registers)
}

/// The late passes, and emission.
fn finish(
    kernel: LoweredKernel,
    mut selected: Selected,
    registers: Registers,
    watcher: &mut Watcher,
) -> Result<Compiled, Stop> {
    let LoweredKernel { graph: Graph { declarations, .. }, layout, options, .. } = kernel;
    let (function, preloaded) = (&mut selected.function, selected.needs.preloaded);
    passes! { watcher, &*function;
        "setprio"       Physical:       late::place_setprio(function);
        "branch_fold"   Physical:       late::fold_branches(function);
        "vgpr_msb"      Physical:       if registers.vgprs > mir::BANK { late::insert_vgpr_msb(function) };
        "waitcnt"       WaitsInserted:  late::insert_waits(function, &declarations.source);
        "vopd"          WaitsInserted:  late::form_vopd(function);
        "hazards"       WaitsInserted:  late::insert_hazard_padding(function);
        "clauses"       WaitsInserted:  late::form_clauses(function);
        "delay_alu"     WaitsInserted:  late::insert_delays(function);
        "traps"         WaitsInserted:  late::back_up_traps(function);
        "branch_relax"  WaitsInserted:  late::relax_branches(function);
    }
    let (target, source) = (function.target, &declarations.source);
    passes! { watcher, &late::listing::Text { listing: &emitted.listing, target, source };
        "emit"          Assembly:       let emitted = late::emit(function, preloaded, &declarations, options.priority)?;
    }
    Ok(package::package(declarations, layout, selected, registers, emitted, options)?)
}
