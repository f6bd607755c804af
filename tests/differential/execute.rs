//! Compiles a case and runs its code object on the emulator, with both checkers on.
//!
//! It launches as a foreign program would, by the documented ABI, and aligns each buffer no better than promised.

use crate::case::{Case, element_of};
use crate::generate::ASSERT_TEXT;
use crate::random::Random;
use crate::trial::Failure;
use wavesmith_runtime::ir::{ArgumentData, ArgumentKind};
use wavesmith_runtime::isa::Opcode;
use wavesmith_runtime::object::CodeObject;
use wavesmith_runtime::{Compiled, Cost, Options, Policy, PriorityMode, Target};
use wavesmith_sim::check::{Checker, Finding, FindingKind, RunError};
use wavesmith_sim::emulate::{Config, Launch, Memory, Program};

#[derive(Clone, Debug)]
pub struct Configuration {
    pub target: Target,
    pub options: Options,
}

pub enum Ending {
    /// The compiler refused it for want of registers.
    OverBudget,
    Trapped,
    /// What each argument holds.
    Finished(Vec<Vec<u64>>),
}

impl Configuration {
    pub fn plain(target: Target) -> Self {
        Configuration { target, options: Options::new() }
    }

    /// Every even seed has the default options, since those are what most users compile with.
    pub fn choose(seed: u64) -> Self {
        let random = &mut Random::new(!seed);
        let targets = crate::targets::kinds_among(Target::ALL, random.bits() as u16 as usize);
        let target = random.pick(&targets);
        if seed.is_multiple_of(2) {
            return Configuration::plain(target);
        }
        let shuffled = Policy::Random(random.bits());
        let policies =
            [Policy::Sequential, Policy::RoundRobin, shuffled, Policy::Cooperative, Policy::Priority];
        let options = Options::new()
            .policy(random.pick(&policies))
            .cost(random.pick(&[Cost::Latency, Cost::Uniform, Cost::MinNops, Cost::WaitCntNop]))
            .preload(random.percent(60))
            .priority(if random.percent(80) { PriorityMode::Aggressive } else { PriorityMode::Constant });
        Configuration { target, options }
    }

    /// `None` if it needs too many registers.
    fn compile(&self, case: &Case) -> Result<Option<Compiled>, Failure> {
        match wavesmith_runtime::compile(&case.graph, self.target, &self.options) {
            Ok(compiled) => Ok(Some(compiled)),
            Err(error) => match error.messages()[0].text() {
                text if text.contains("too many") && text.contains("registers for") => Ok(None),
                text => Err(Failure::new(format!("not compiled ({})", gist(text)), &error)),
            },
        }
    }

    /// The instructions, if it compiles.
    pub fn listing(&self, case: &Case) -> String {
        let compiled = without_panics(|| self.compile(case)).ok().flatten();
        let assembly = compiled.map(|compiled| compiled.assembly().to_owned()).unwrap_or_default();
        let is_code = |line: &&str| !line.trim_start().starts_with(['.', ';']) || line.ends_with(':');
        let lines = assembly.lines().take_while(|line| !line.contains(".amdhsa_kernel"));
        lines.filter(is_code).flat_map(|line| [line, "\n"]).collect()
    }
}

/// A message less what changes as a kernel shrinks.
pub fn gist(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_ascii_digit()).take(32).collect()
}

pub fn without_panics<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::new(format!("panic ({})", gist(text.unwrap_or_default())), text.unwrap_or_default()))
    })
}

/// Also gives the opcodes that the compiler used.
pub fn execute(case: &Case, configuration: &Configuration) -> Result<(Ending, Vec<Opcode>), Failure> {
    without_panics(|| match configuration.compile(case)? {
        Some(compiled) => Ok((run(case, &compiled.code_object, false)?, compiled.opcodes)),
        None => Ok((Ending::OverBudget, Vec::new())),
    })
}

/// An argument's bytes in the emulator's memory, after `padding` bytes that the kernel must leave alone.
struct Placed {
    address: u64,
    padding: usize,
    bytes: Vec<u8>,
    width: usize,
}

const PADDING: u8 = 0xa5;

fn place(memory: &mut Memory, data: &ArgumentData, width: usize, scalars: &[u64]) -> Placed {
    let padding = data.aligned.as_ref().map_or(width, |aligned| aligned.value.known() as usize);
    let mut bytes = vec![PADDING; padding];
    bytes.extend(scalars.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)));
    let address = memory.allocate(bytes.len() as u64).expect("a small buffer fits");
    memory.write(address, &bytes).expect("it was just allocated");
    Placed { address, padding, bytes, width }
}

impl Placed {
    fn read(mut self, memory: &Memory) -> Result<Vec<u64>, Failure> {
        memory.read(self.address, &mut self.bytes).expect("it is still allocated");
        let (padding, scalars) = self.bytes.split_at(self.padding);
        if padding.iter().any(|&byte| byte != PADDING) {
            return Err(Failure::new("wrong result", "the bytes before a buffer have changed"));
        }
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Ok(scalars.chunks(self.width).map(bits).collect())
    }
}

/// A kernel may store a quotient by zero, which the evaluator does not compare. The checker reports that, and the kernel
/// is then run again with `stores_undefined`, so that its other results are compared.
fn run(case: &Case, code_object: &[u8], stores_undefined: bool) -> Result<Ending, Failure> {
    let unreadable = |error: &dyn std::fmt::Display| Failure::new("unreadable", error);
    let found = |finding: &Finding| Failure::new(format!("checker ({})", finding.rule), finding);
    let mut object = CodeObject::read(code_object).map_err(|error| unreadable(&error))?;
    // Some launches are as by firmware that cannot preload arguments.
    if case.groups[0].is_multiple_of(2) {
        object.kernels[0].descriptor.preload.length = 0;
    }
    let kernel = &object.kernels[0];
    if let Some(finding) = wavesmith_sim::check::check(&object).map_err(|error| unreadable(&error))?.first() {
        return Err(found(finding));
    }
    let (mut memory, mut arguments, mut buffers) = (Memory::new(), Vec::new(), Vec::new());
    let mut pass = |bits: u64, size: usize| {
        arguments.resize(arguments.len().next_multiple_of(size), PADDING);
        arguments.extend(&bits.to_le_bytes()[..size]);
    };
    for (argument, data) in &case.graph.declarations.arguments {
        let scalars = &case.arguments[argument];
        let placed =
            element_of(&data.kind).map(|it| place(&mut memory, data, it.scalar().bytes() as usize, scalars));
        match (&placed, &data.kind) {
            (_, ArgumentKind::Matrix { .. } | ArgumentKind::Tensor { .. }) => {
                unreachable!("no matrices are generated")
            }
            (Some(placed), _) => pass(placed.address + placed.padding as u64, 8),
            (None, ArgumentKind::Value(ty)) => pass(scalars[0], ty.bytes() as usize),
            (None, ArgumentKind::Slice { .. }) => unreachable!("a slice has elements"),
        }
        if let ArgumentKind::Slice { .. } = data.kind {
            pass(case.length(argument).into(), 4);
        }
        buffers.push(placed);
    }
    let workgroup = case.graph.declarations.workgroup_size();
    let launch = Launch { groups: case.groups, workgroup, arguments: &arguments, dynamic_lds: 0 };
    let config = Config { threads: 1, step_limit: 5_000_000, ..Config::default() };
    let checker = Checker::new(&object, kernel).map_err(|error| unreadable(&error))?;
    let checker = if stores_undefined { checker.ignoring("undefined-store") } else { checker };
    match checker.launch(&memory, &Program::new(&object, kernel), &launch, &config) {
        Ok(_) => {
            let read = |placed: Option<Placed>| placed.map_or(Ok(Vec::new()), |placed| placed.read(&memory));
            buffers.into_iter().map(read).collect::<Result<_, _>>().map(Ending::Finished)
        }
        Err(RunError::Finding(finding))
            if finding.kind == FindingKind::Trap && finding.message.contains(ASSERT_TEXT) =>
        {
            Ok(Ending::Trapped)
        }
        Err(RunError::Finding(finding))
            if !stores_undefined && finding.message.contains("division by zero") =>
        {
            run(case, code_object, true)
        }
        Err(RunError::Finding(finding)) => Err(found(&finding)),
        Err(error) => Err(Failure::new("not launched", error)),
    }
}
