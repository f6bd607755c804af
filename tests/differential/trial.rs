//! One trial: a kernel and a way to compile it, both from a seed, and the verdict on what the emulator did.

use crate::case::{Case, element_of};
use crate::evaluate::{Buffers, Cell, Doubt, Stop, evaluate, float_value};
use crate::execute::{Configuration, Ending, execute};
use crate::{generate, print, shrink};
use std::collections::HashSet;
use std::fmt;
use wavesmith_runtime::ir::Scalar;
use wavesmith_runtime::isa::Opcode;

/// How many kernels a run has unless it is told otherwise.
pub const USUAL_KERNELS: u64 = 200;

/// A run of that many has at least this many different opcodes, or the generator has stopped making some kind of kernel.
const LEAST_OPCODES: usize = 290;

pub struct Trial {
    pub seed: u64,
    pub case: Case,
    pub configuration: Configuration,
    pub meaning: Result<Buffers, Stop>,
}

/// Shrinking keeps the kind, so that it does not slip from one fault to another.
pub struct Failure {
    pub kind: String,
    pub detail: String,
}

impl Failure {
    pub fn new(kind: impl ToString, detail: impl ToString) -> Self {
        Failure { kind: kind.to_string(), detail: detail.to_string() }
    }
}

/// What trials that passed have shown.
#[derive(Default)]
pub struct Tally {
    kernels: u64,
    trapped: u64,
    over_budget: u64,
    /// Scalars of output that were compared, and those that the language leaves open.
    compared: u64,
    unspecified: u64,
    /// Those in the code of the kernels that finished.
    pub opcodes: HashSet<Opcode>,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.kernels += other.kernels;
        self.trapped += other.trapped;
        self.over_budget += other.over_budget;
        self.compared += other.compared;
        self.unspecified += other.unspecified;
        self.opcodes.extend(other.opcodes);
    }

    /// The kernels that ran to their end, so that their results were compared.
    pub fn finished(&self) -> u64 {
        self.kernels - self.trapped - self.over_budget
    }

    /// Whether no kernel was refused for want of registers.
    pub fn fitted(&self) -> bool {
        self.over_budget == 0
    }

    /// Fails if so many trials were excused that passing means little.
    pub fn assert_thorough(&self) {
        assert!(10 * self.finished() > 9 * self.kernels, "too few kernels ran to their end: {self}");
        assert!(10 * self.unspecified < self.compared, "too little of the output was compared: {self}");
        // No one target has all those opcodes.
        if self.kernels >= USUAL_KERNELS && std::env::var_os("WAVESMITH_TARGETS").is_none() {
            assert!(self.opcodes.len() >= LEAST_OPCODES, "the kernels have too little variety: {self}");
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { kernels, trapped, over_budget, compared, unspecified, opcodes } = self;
        writeln!(
            f,
            "{kernels} kernels: {trapped} trapped as they should, {over_budget} needed too many registers"
        )?;
        writeln!(f, "{compared} scalars of output compared, {unspecified} unspecified")?;
        write!(f, "{} different opcodes in the kernels that finished", opcodes.len())
    }
}

fn agrees(scalar: Scalar, expected: Cell, bits: u64) -> bool {
    let (want, got) = (float_value(scalar, expected.bits), float_value(scalar, bits));
    let tolerance = match scalar {
        Scalar::Bf16 => 1.0 / 64.0,
        Scalar::F16 => 1.0 / 512.0,
        _ => 1e-5,
    };
    match expected.doubt {
        _ if expected.bits == bits || scalar.is_float() && want.is_nan() && got.is_nan() => true,
        Doubt::None => false,
        Doubt::Near(_) => (want - got).abs() <= tolerance * want.abs().max(1.0),
        Doubt::Unspecified(_) => true,
    }
}

/// Compares every buffer, the read-only ones too.
pub fn compare(case: &Case, expected: &Buffers, actual: &[Vec<u64>]) -> Result<Tally, Failure> {
    let mut tally = Tally::default();
    for ((argument, data), actual) in case.graph.declarations.arguments.iter().zip(actual) {
        let Some(scalar) = element_of(&data.kind).map(|element| element.scalar()) else { continue };
        for (index, (&cell, &bits)) in expected[argument].iter().zip(actual).enumerate() {
            if !agrees(scalar, cell, bits) {
                let detail =
                    format!("scalar {index} of {} is {bits:#x}, but should be {:#x}", data.name, cell.bits);
                return Err(Failure::new("wrong result", detail));
            }
            match cell.doubt {
                Doubt::Unspecified(_) => tally.unspecified += 1,
                _ => tally.compared += u64::from(cell.bits != case.arguments[argument][index]),
            }
        }
    }
    Ok(tally)
}

impl Trial {
    pub fn new(seed: u64) -> Self {
        Trial::settled(seed, generate::generate(seed), Configuration::choose(seed))
    }

    pub fn settled(seed: u64, mut case: Case, configuration: Configuration) -> Self {
        loop {
            let mut trial = Trial::of(seed, case, configuration.clone());
            // A result that turns out both to be in doubt and to steer the kernel is replaced.
            let Err(Stop::Unsteady(node)) = trial.meaning else { return trial };
            shrink::settle(&mut trial.case.graph, node);
            case = trial.case;
        }
    }

    pub fn of(seed: u64, case: Case, configuration: Configuration) -> Self {
        Trial { seed, meaning: evaluate(&case, configuration.target.wave_size()), case, configuration }
    }

    /// Another kernel, compiled in the same way.
    pub fn with(&self, case: Case) -> Self {
        Trial::of(self.seed, case, self.configuration.clone())
    }

    pub fn run(&self) -> Result<Tally, Failure> {
        let case = &self.case;
        let expected = match &self.meaning {
            Ok(buffers) => Some(buffers),
            Err(Stop::Trap) => None,
            Err(stop) => return Err(Failure::new("the kernel has no one meaning", format!("{stop:?}"))),
        };
        let (ending, opcodes) = execute(case, &self.configuration)?;
        let tally = match (expected, ending) {
            (_, Ending::OverBudget) => Tally { over_budget: 1, ..Tally::default() },
            (None, Ending::Trapped) => Tally { trapped: 1, ..Tally::default() },
            (Some(expected), Ending::Finished(actual)) => {
                Tally { opcodes: opcodes.into_iter().collect(), ..compare(case, expected, &actual)? }
            }
            (None, _) => return Err(Failure::new("no trap", "an assertion fails, but the kernel ran on")),
            (Some(_), _) => return Err(Failure::new("trap", "no assertion fails, but the kernel trapped")),
        };
        Ok(Tally { kernels: 1, ..tally })
    }

    /// Shrinks the kernel, and describes what is left.
    pub fn report(&self, failure: &Failure) -> String {
        let fails =
            |case: &Case| self.with(case.clone()).run().is_err_and(|other| other.kind == failure.kind);
        let case = shrink::shrink(self.case.clone(), fails);
        let detail = self
            .with(case.clone())
            .run()
            .err()
            .map_or_else(|| failure.detail.clone(), |failure| failure.detail);
        let argument = |(argument, bits): (_, &Vec<u64>)| {
            let data = &case.graph.declarations.arguments[argument];
            match element_of(&data.kind) {
                Some(_) => format!(
                    "// {}: {} elements, {:x?}\n",
                    data.name,
                    case.length(argument),
                    &bits[..bits.len().min(8)]
                ),
                None => format!("// {} = {:#x}\n", data.name, bits[0]),
            }
        };
        let arguments: String = case.arguments.iter().map(argument).collect();
        let Trial { seed, configuration, .. } = self;
        let (kind, groups, source) = (&failure.kind, case.groups, print::source(&case.graph));
        let assembly = configuration.listing(&case);
        format!(
            "WAVESMITH_SEED={seed}, {configuration:?}\n{kind}: {detail}\n// groups {groups:?}\n{arguments}{source}{assembly}"
        )
    }
}
