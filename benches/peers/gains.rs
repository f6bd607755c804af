//! What the scheduler's choices are worth in the model.

use crate::model;
use crate::report::{Report, percent};
use crate::{Choices, Outcome};
use wavesmith::{Cost, Options, Policy};

/// The part of the time that is saved.
fn gain(before: u64, after: u64) -> String {
    percent(1.0 - after as f64 / before as f64)
}

pub fn run(choices: &Choices, report: &mut Report) -> Outcome {
    let targets = choices.targets();
    let headings: Vec<_> = ["kernel"].into_iter().chain(targets.iter().map(|target| target.name())).collect();
    report.table("Cycles saved over `Policy::Sequential`: by `Cost::WaitCntNop` / by the default", &headings);
    for job in choices.jobs() {
        let cell = |&target| -> Outcome<String> {
            let cycles = |options| model::ours(job, target, &options).map(|run| run.cycles());
            let sequential = cycles(Options::new().policy(Policy::Sequential))?;
            let others = [cycles(Options::new().cost(Cost::WaitCntNop))?, cycles(Options::new())?];
            Ok(others.map(|cycles| gain(sequential, cycles)).join(" / "))
        };
        report.row(&[&job.name, &targets.iter().map(cell).collect::<Outcome<Vec<_>>>()?.join(" | ")]);
    }
    Ok(())
}
