//! The list of passes.
//!
//! With `WAVESMITH_DUMP` set in the environment, each pass's output goes to standard error. A debug build verifies the
//! graph after each pass.

use crate::allocate::{Budget, Failure, allocate, settle};
use crate::check::uniformity::Uniformity;
use crate::compiled::{CompileError, Compiled, Message, Stats};
use crate::emit::{emit, internal};
use crate::graph::{Declarations, Diagnostic, Graph, verify};
use crate::isa::File;
use crate::machine::abi::Layout;
use crate::machine::{self, Selected, Thrift};
use crate::object::{self, KernelCode, Registers};
use crate::options::Options;
use crate::passes::{self, Ranges};
use crate::schedule::{Policy, Room, schedule};
use crate::target::Target;
use crate::{check, timing};
use std::fmt::Display;
use std::sync::LazyLock;

type Outcome<T> = Result<T, Diagnostic>;

/// Compiles a checked graph.
pub fn compile(graph: &Graph, target: Target, options: &Options) -> Result<Compiled, CompileError> {
    let fail = |diagnostics| CompileError::new(&graph.declarations.source, diagnostics);
    let mut graph = graph.clone();
    let mut errors = passes::specialise(&mut graph, target.wave_size(), &options.parameters);
    if errors.is_empty() {
        errors = check::check(&mut graph);
    }
    if !errors.is_empty() {
        return Err(fail(errors));
    }
    compile_specialised(graph, target, options).map_err(|error| fail(vec![error]))
}

fn compile_specialised(graph: Graph, target: Target, options: &Options) -> Outcome<Compiled> {
    let graph = after("unroll", passes::unroll(graph, target.wave_size())?)?;
    let (graph, ranges) = passes::scalarise(graph)?;
    let mut graph = passes::lower_tiles(after("scalarise", graph)?, &ranges, target, after)?;
    let lds = passes::place_lds(&mut graph, target)?;
    let layout = Layout::of(&graph.declarations, lds);
    let mut graph = after("legalise", passes::legalise(graph, &layout, target)?)?;
    passes::prune(&mut graph);
    let (mut graph, ranges) = passes::lower_loops(graph)?;
    passes::prune(&mut graph);
    passes::merge_accesses(&mut graph, &ranges);
    let graph = after("lower loops, prune and merge", graph)?;

    let (mut selected, registers) = fit(&graph, &ranges, &layout, target, options)?;
    let function = &mut selected.function;
    timing::place_priorities(function, &graph.declarations);
    machine::tidy(function);
    if registers.vgprs > machine::BANK {
        machine::switch_banks(function);
    }
    timing::insert_waits(function, &graph.declarations.source);
    machine::pair_duals(function);
    timing::insert_hazard_padding(function);
    timing::insert_delays(function);
    machine::place_islands(function);
    package(graph.declarations, layout, selected, registers, options)
}

/// Selects, schedules and allocates. If the registers do not suffice, tries again in more frugal ways: without
/// hoisting or keeping addresses, then in the source's order too, then with uniform values out of the scalar registers.
fn fit(
    graph: &Graph,
    ranges: &Ranges,
    layout: &Layout,
    target: Target,
    options: &Options,
) -> Outcome<(Selected, Registers)> {
    let vgprs = vgpr_budget(&graph.declarations, target)?;
    let (lds_bytes, work_items) = (layout.lds_bytes, graph.declarations.workgroup_size().iter().product());
    let uniformity = Uniformity::of(graph);
    let attempt = |graph: &Graph, policy, thrift| {
        let mut selected = machine::select(graph, ranges, &uniformity, layout, target, thrift);
        let function = &mut selected.function;
        if thrift == Thrift::None && policy != Policy::Sequential {
            machine::advance_addresses(function);
        }
        let mut liveness = machine::remove_dead_code(function);
        let agprs = settle(function, &mut liveness, vgprs);
        dump("select", function);
        let room = Room { vgprs, agprs, lds_bytes, work_items, rotates: thrift == Thrift::None };
        schedule(function, &mut liveness, &graph.declarations.source, policy, &options.cost, room);
        dump("schedule", function);
        let registers = allocate(function, &liveness, Budget { vgprs, generous: thrift == Thrift::None })?;
        dump("allocate", function);
        Ok((selected, registers))
    };
    let hoisted = passes::hoist(graph, &uniformity);
    let mut outcome = attempt(hoisted.as_ref().unwrap_or(graph), options.policy, Thrift::None);
    for policy in [options.policy, Policy::Sequential] {
        if let Err(Failure::Full(_)) = outcome {
            outcome = attempt(graph, policy, Thrift::VectorRegisters);
        }
    }
    if matches!(&outcome, Err(Failure::Full(peak)) if peak.file == File::Scalar) {
        outcome = attempt(graph, Policy::Sequential, Thrift::ScalarRegisters);
    }
    outcome.map_err(|failure| match failure {
        Failure::Full(peak) => peak.diagnostic(graph, target),
        Failure::Unsound(verdict) => internal(graph.declarations.location.into(), verdict),
    })
}

fn vgpr_budget(declarations: &Declarations, target: Target) -> Outcome<u32> {
    let most = target.caps().max_waves_per_simd;
    let waves = match &declarations.waves_per_simd {
        Some(waves) if waves.value.known() > most => {
            return Err(Diagnostic::new(
                waves.location,
                format!("a SIMD of {target} holds at most {most} waves"),
            ));
        }
        waves => waves.as_ref().map_or(1, |waves| waves.value.known()),
    };
    let limit = declarations.max_vgprs.as_ref().map_or(u32::MAX, |limit| limit.value.known().max(1));
    Ok(object::vgpr_budget(target, declarations.workgroup_size().iter().product(), waves).min(limit))
}

fn package(
    declarations: Declarations,
    layout: Layout,
    selected: Selected,
    registers: Registers,
    options: &Options,
) -> Outcome<Compiled> {
    let target = selected.function.target;
    let emitted = emit(&selected.function, &declarations, options.priority)?;
    let kernel = KernelCode {
        symbol: options.symbol.clone().unwrap_or_else(|| declarations.name.clone()),
        code: emitted.code,
        registers,
        lds_bytes: layout.lds_bytes,
        workgroup: declarations.workgroup_size(),
        arguments: layout.arguments,
        needs: selected.needs,
        source: emitted.source,
    };
    let refused = |error: object::WriteError| Diagnostic::new(declarations.location, error.to_string());
    Ok(Compiled {
        target,
        assembly: object::assembly(target, &[(&kernel, &emitted.text)]).map_err(refused)?,
        code_object: object::write(target, std::slice::from_ref(&kernel)).map_err(refused)?,
        stats: Stats::of(target, &kernel, &emitted.opcodes),
        remarks: selected.remarks.iter().map(|remark| Message::new(&declarations.source, remark)).collect(),
        symbol: kernel.symbol,
        opcodes: emitted.opcodes,
        declarations,
    })
}

fn after(pass: &str, graph: Graph) -> Outcome<Graph> {
    dump(pass, &graph);
    if cfg!(debug_assertions) {
        verify(&graph).map_err(|fault| {
            internal(graph.declarations.location.into(), format_args!("after {pass}, {fault}"))
        })?;
    }
    Ok(graph)
}

fn dump(pass: &str, output: &impl Display) {
    static WANTED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("WAVESMITH_DUMP").is_some());
    if *WANTED {
        eprintln!("; after {pass}\n{output}");
    }
}
