//! The names of the checker's rules, which findings show and `--ignore` takes, and the severity of each.

use std::collections::BTreeSet;

use wavesmith_runtime::target::Target;

use super::hazards;
use super::report::Severity;

/// The rules whose findings are cautions. Those of every other rule are faults. docs/checking.md gives the evidence for
/// each, and a test holds its tables to this list.
const CAUTIONS: &[&str] = &[
    // Waits
    "full-counter",
    "lds-load-over-load",
    "atomic-replay",
    // CDNA
    "sgpr-to-carry-in",
    "sgpr-to-valu-past-salu",
    "vgpr-to-dpp-own-lane",
    "exec-to-lane-access-past-salu",
    "vgpr-to-mfma-past-mfma",
    "partial-write-low",
    "m0-to-buffer-load",
    "stale-vccz",
    "scalar-store-write-back",
    "vector-replay",
    "f64-mfma-to-fma",
    "vgpr-to-memory-past-f64-mfma",
    "mfma-to-other-opcode",
    "mfma-margin",
    "mfma-c-margin",
    "f32-mfma-to-overlapping-c",
    "dot-to-mfma",
    "agpr-read-to-memory",
    "vgpr-to-memory-past-agpr-move",
    "access-at-barrier",
    // gfx10 and later
    "float-atomic-to-denormals",
    "trans-use",
    "trans-overlap",
    "cmpx-to-permlane-past-nop",
    "dealloc-vgprs",
    "wave64-mask-write",
    "wave64-partial-forwarding",
    "marked-sgpr-salu",
    "marked-sgpr-valu",
    "marked-vcc-valu",
    "wmma-margin",
    "wmma-c-overwritten",
    "valu-to-mode",
    "scratch-base",
    "tensor-queue",
    "scalar-replay-gfx1250",
    "entry-sequence",
    // Operands
    "register-alias",
    "mad-64-overlap",
    "shift-64-amount",
    "dual-64-bank",
    "dual-parity",
    "dual-order",
    "fp8-convert-form",
    "packed-fma-select",
    "clause-length",
];

/// The rules that [`hazard_rules`] does not give. A test fails if the checker reports one that is missing here.
const OTHER_RULES: &[&str] = &[
    "read-before-wait",
    "write-before-wait",
    "full-counter",
    "lds-load-over-load",
    "write-before-translation",
    "atomic-replay",
    "expert-valu-to-memory",
    "expert-memory-source",
    "marked-sgpr-salu",
    "marked-sgpr-valu",
    "marked-vcc-valu",
    "entry-sequence",
    "matrix-overlap",
    "mad-64-overlap",
    "shift-64-amount",
    "dual-64-bank",
    "fp8-convert-form",
    "packed-fma-select",
    "clause-length",
    "dual-parity",
    "dual-order",
    "register-count",
    "register-alias",
    "alias-overwritten",
    "vgpr-msb",
    "packed-sgpr-pair",
    "lds-before-wait",
    "lds-race",
    "global-race",
    "no-write-back",
    "stale-cache",
    "scalar-cache",
    "undefined-address",
    "undefined-branch",
    "undefined-store",
    "undefined-behaviour",
    "barrier-deadlock",
    "wild-address",
    "wild-jump",
    "misaligned-atomic",
    "step-limit",
    "trap",
    "out-of-range",
    "nan",
];

/// The names of a target's hazard rules, including those of XNACK replay. The rules of expert scheduling mode are
/// left out.
pub fn hazard_rules(target: Target) -> impl Iterator<Item = &'static str> {
    hazards::rules(target, true, false).into_iter().map(|rule| rule.name)
}

/// The names of the rules whose findings are cautions.
pub fn caution_rules() -> impl Iterator<Item = &'static str> {
    CAUTIONS.iter().copied()
}

pub(super) fn severity(rule: &str) -> Severity {
    if CAUTIONS.contains(&rule) { Severity::Caution } else { Severity::Fault }
}

/// The name of every rule, on any target.
pub fn rule_names() -> BTreeSet<&'static str> {
    let hazards = Target::ALL.iter().flat_map(|&target| hazard_rules(target));
    hazards.chain(OTHER_RULES.iter().copied()).collect()
}
