//! Compiles a kernel for its listed targets, for the sake of the errors.

use crate::spans::Spans;
use wavesmith_runtime::Options;
use wavesmith_runtime::ir::{Diagnostic, Graph};
use wavesmith_runtime::target::{self, Target};

/// Reports each place once, in the words of the first target that fails there.
pub fn compile(graph: &Graph, targets: &[Target], spans: &mut Spans) {
    if spans.has_errors() {
        return;
    }
    let mut mistakes: Vec<(Diagnostic, Vec<Target>)> = Vec::new();
    for &target in targets {
        let Err(error) = wavesmith_runtime::diagnose(graph, target, &Options::new()) else { continue };
        for diagnostic in error.diagnostics() {
            match mistakes.iter_mut().find(|(first, _)| is_same_mistake(first, diagnostic)) {
                Some((_, targets)) => targets.push(target),
                None => mistakes.push((diagnostic.clone(), vec![target])),
            }
        }
    }
    spans.report(mistakes.into_iter().map(|(mut diagnostic, failing)| {
        let is_named = failing.len() == 1 && diagnostic.message.contains(failing[0].name());
        if !is_named {
            // Any further lines are notes.
            let end = diagnostic.message.find('\n').unwrap_or(diagnostic.message.len());
            diagnostic.message.insert_str(end, &format!(" (fails on {})", target::list(failing.into_iter())));
        }
        diagnostic
    }));
}

/// Each target runs out of registers at a place of its own, so messages that open alike are one mistake too.
fn is_same_mistake(a: &Diagnostic, b: &Diagnostic) -> bool {
    let is_pressure = |diagnostic: &Diagnostic| diagnostic.message.starts_with("too many");
    a.location == b.location || is_pressure(a) && is_pressure(b)
}
