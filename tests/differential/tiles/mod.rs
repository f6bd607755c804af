//! Random tile programs, compiled and run on the emulator with the checker on, against a plain evaluator.

mod evaluate;
mod generate;
mod matrix;
mod regressions;
mod shrink;

use crate::execute::{Configuration, gist, without_panics};
use crate::trial::Failure;
use crate::{in_parallel, keep, pressure, setting};
use cranelift_entity::PrimaryMap;
use matrix::Matrix;
use std::collections::BTreeMap;
use std::sync::Mutex;
use wavesmith_runtime::ir::{Argument, Graph};
use wavesmith_runtime::object::CodeObject;
use wavesmith_sim::check::{Checker, RunError};
use wavesmith_sim::emulate::{Config, Launch, Memory};

/// How many programs a run has unless it is told otherwise.
const USUAL_PROGRAMS: u64 = 20;

/// A checked graph whose sizes are all numbers, and what it is launched with.
#[derive(Clone)]
struct Program {
    graph: Graph,
    arguments: PrimaryMap<Argument, Given>,
}

#[derive(Clone)]
enum Given {
    Number(u32),
    Matrix(Matrix),
}

/// What trials that passed have shown.
#[derive(Debug, Default)]
struct Tally {
    programs: u64,
    /// For want of registers or LDS, or because a tile cannot be held as it asks.
    refused: u64,
    /// Elements of output that were compared, and those that the language leaves open.
    compared: u64,
    unspecified: u64,
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.programs += other.programs;
        self.refused += other.refused;
        self.compared += other.compared;
        self.unspecified += other.unspecified;
    }

    /// Fails if so many programs were excused that passing means little.
    fn assert_thorough(&self) {
        assert!(5 * self.refused < self.programs, "too few programs ran: {self:?}");
        assert!(10 * self.unspecified < self.compared, "too little of the output was compared: {self:?}");
    }
}

impl Program {
    fn run(&self, Configuration { target, options }: &Configuration) -> Result<Tally, Failure> {
        let workgroup = self.graph.declarations.workgroup_size();
        let expected = evaluate::evaluate(self, workgroup.iter().product::<u32>() / target.wave_size())
            .map_err(|why| Failure::new("the program has no one meaning", why))?;
        let compiled = match wavesmith_runtime::compile(&self.graph, *target, options) {
            Ok(compiled) => compiled,
            Err(error) => {
                let text = error.messages()[0].text();
                let limits =
                    ["registers for", "bytes of LDS", "waves cannot divide an MMA", "this tile cannot be in"];
                return match limits.iter().any(|limit| text.contains(limit)) {
                    true => Ok(Tally { programs: 1, refused: 1, ..Tally::default() }),
                    false => Err(Failure::new(format!("not compiled ({})", gist(text)), text)),
                };
            }
        };
        let (mut memory, mut arguments, mut addresses) = (Memory::new(), Vec::new(), Vec::new());
        for given in self.arguments.values() {
            match given {
                Given::Number(number) => arguments.extend(number.to_le_bytes()),
                Given::Matrix(matrix) => {
                    addresses.push(matrix.place(&mut memory));
                    arguments.resize(arguments.len().next_multiple_of(8), 0);
                    arguments.extend(addresses[addresses.len() - 1].to_le_bytes());
                    arguments.extend(
                        [matrix.size[0], matrix.size[1], matrix.stride].map(u32::to_le_bytes).as_flattened(),
                    );
                }
            }
        }
        launch(
            &compiled.code_object,
            &memory,
            &Launch { groups: [1; 3], workgroup, arguments: &arguments, dynamic_lds: 0 },
        )?;

        let (mut tally, mut addresses) = (Tally { programs: 1, ..Tally::default() }, addresses.into_iter());
        for (argument, data) in &self.graph.declarations.arguments {
            let (Given::Matrix(before), Given::Matrix(after)) =
                (&self.arguments[argument], &expected[argument])
            else {
                continue;
            };
            after.compare(&memory, addresses.next().expect("it was placed"), &data.name)?;
            for (_, cell) in before.cells.iter().zip(&after.cells).filter(|(before, after)| before != after) {
                *if cell.is_some() { &mut tally.compared } else { &mut tally.unspecified } += 1;
            }
        }
        Ok(tally)
    }

    fn try_run(&self, configuration: &Configuration) -> Result<Tally, Failure> {
        without_panics(|| self.run(configuration))
    }

    /// Shrinks the program, and describes what is left.
    fn report(self, configuration: &Configuration, failure: Failure) -> String {
        let failure_of = |program: &Program| {
            program.try_run(configuration).err().filter(|other| other.kind == failure.kind)
        };
        let program = shrink::shrink(self, |program| failure_of(program).is_some());
        let given = program.graph.declarations.arguments.values().zip(program.arguments.values()).map(
            |(data, given)| match given {
                Given::Number(number) => format!("{} = {number}", data.name),
                Given::Matrix(Matrix { size, stride, .. }) => format!("{}: {size:?} by {stride}", data.name),
            },
        );
        let (detail, given) =
            (failure_of(&program).map_or(failure.detail.clone(), |it| it.detail), given.collect::<Vec<_>>());
        let (workgroup, given) = (program.graph.declarations.workgroup_size(), given.join(", "));
        format!(
            "{}: {detail}\n{configuration:?}\nworkgroup {workgroup:?}, {given}\n{}",
            failure.kind, program.graph
        )
    }
}

fn launch(code_object: &[u8], memory: &Memory, launch: &Launch<'_>) -> Result<(), Failure> {
    let object = CodeObject::read(code_object).map_err(|error| Failure::new("unreadable", error))?;
    let kernel = &object.kernels[0];
    let checker = Checker::new(&object, kernel).map_err(|error| Failure::new("unreadable", error))?;
    let found = |finding: &wavesmith_sim::check::Finding| {
        Failure::new(format!("checker ({})", finding.rule), finding)
    };
    checker.findings().try_for_each(|finding| Err(found(&finding)))?;
    let config = Config { threads: 1, step_limit: 20_000_000, ..Config::default() };
    match checker.launch(memory, &wavesmith_sim::emulate::Program::new(&object, kernel), launch, &config) {
        Ok(_) => Ok(()),
        Err(RunError::Finding(finding)) => Err(found(&finding)),
        Err(error) => Err(Failure::new("not launched", error)),
    }
}

#[test]
fn random_tile_programs_keep_their_meaning() {
    let (first, enough) = (setting("WAVESMITH_SEED", 0), setting("WAVESMITH_FAILURES", 1));
    let (total, failures) = (Mutex::new(Tally::default()), Mutex::new(BTreeMap::new()));
    in_parallel(first..first + setting("WAVESMITH_TILE_PROGRAMS", USUAL_PROGRAMS), |seed| {
        let configuration = Configuration::choose(seed);
        let program = generate::generate(seed, configuration.target);
        keep(&format!("tiles-{seed}"), &program.graph, &configuration);
        match program.try_run(&configuration) {
            Ok(tally) => total.lock().unwrap().add(tally),
            // One of each kind is worth shrinking.
            Err(failure) => {
                println!("seed {seed}: {}: {}", failure.kind, failure.detail);
                failures.lock().unwrap().entry(failure.kind.clone()).or_insert((
                    seed,
                    program,
                    configuration,
                    failure,
                ));
            }
        }
        (failures.lock().unwrap().len() as u64) < enough
    });
    let (total, failures) = (total.into_inner().unwrap(), failures.into_inner().unwrap());
    println!("{total:?}");
    let reports = failures.into_values().map(|(seed, program, configuration, failure)| {
        format!("seed {seed}, {}", program.report(&configuration, failure))
    });
    let reports: Vec<_> = reports.collect();
    assert!(reports.is_empty(), "\n{}", reports.join("\n"));
    total.assert_thorough();
}

#[test]
fn random_tile_programs_fit_their_own_peak() {
    pressure::each_seed("WAVESMITH_TILE_PROGRAMS", USUAL_PROGRAMS, |seed| {
        let configuration = Configuration::choose(seed);
        let program = generate::generate(seed, configuration.target);
        pressure::squeeze(&program.graph, &configuration, |graph| {
            Ok(Program { graph, arguments: program.arguments.clone() }.try_run(&configuration)?.refused == 0)
        })
    });
}

#[test]
#[should_panic = "too few programs ran"]
fn a_run_of_refused_programs_fails() {
    Tally { programs: 20, refused: 20, ..Tally::default() }.assert_thorough();
}
