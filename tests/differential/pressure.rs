//! Random kernels with no registers to spare, which makes the allocator move, park and rematerialise values.

use crate::execute::Configuration;
use crate::trial::{Failure, Trial, USUAL_KERNELS};
use crate::{in_parallel, setting};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use wavesmith_runtime::ir::{Graph, Setting, Static};

/// Gives a graph a `max_vgprs` of its own peak demand, and then of less. `run` says whether it fits, and fails if its
/// results are wrong. It must fit the first, if it fits at all. Returns whether it fits the second too.
pub fn squeeze(
    graph: &Graph,
    Configuration { target, options }: &Configuration,
    run: impl Fn(Graph) -> Result<bool, Failure>,
) -> Result<bool, String> {
    let Ok(peak) = wavesmith_runtime::peak_vgprs(graph, *target, options) else { return Ok(false) };
    let fits = |vgprs: u32| {
        let mut graph = graph.clone();
        let location = graph.declarations.location;
        graph.declarations.max_vgprs = Some(Setting { value: Static::Number(vgprs.max(1)), location });
        run(graph)
            .map_err(|Failure { kind, detail }| format!("with {vgprs} VGPRs on {target}, {kind}: {detail}"))
    };
    if !fits(peak)? && fits(u32::MAX)? {
        return Err(format!("it is refused at its own peak of {peak} VGPRs on {target}"));
    }
    fits(peak - peak.div_ceil(8))
}

/// Calls `squeeze` for a quarter as many seeds as the variable `count` asks for.
pub fn each_seed(count: &str, usual: u64, squeeze: impl Fn(u64) -> Result<bool, String> + Sync) {
    let (first, count) = (setting("WAVESMITH_SEED", 0), setting(count, usual).div_ceil(4));
    let (relieved, failed) = (AtomicU64::new(0), AtomicU64::new(0));
    in_parallel(first..first + count, |seed| {
        match squeeze(seed) {
            Ok(fits) => _ = relieved.fetch_add(fits.into(), Relaxed),
            Err(failure) => {
                println!("WAVESMITH_SEED={seed}: {failure}");
                failed.fetch_add(1, Relaxed);
            }
        }
        failed.load(Relaxed) < setting("WAVESMITH_FAILURES", 1)
    });
    let (relieved, failed) = (relieved.into_inner(), failed.into_inner());
    println!("{relieved} of {count} also fit in seven eighths of their peak");
    assert_eq!(failed, 0);
    assert!(relieved >= count / 5, "too few fit below their peak to test the pressure pass");
}

#[test]
fn random_kernels_fit_their_own_peak() {
    each_seed("WAVESMITH_KERNELS", USUAL_KERNELS, |seed| {
        let trial = Trial::new(seed);
        squeeze(&trial.case.graph, &trial.configuration, |graph| {
            let case = crate::case::Case { graph, ..trial.case.clone() };
            Ok(trial.with(case).run()?.fitted())
        })
    });
}
