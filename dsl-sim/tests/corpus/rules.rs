//! The rules that need no run find nothing in clang's code.

use wavesmith_runtime::object::CodeObject;
use wavesmith_runtime::target::Target;
use wavesmith_sim::check::check;

use crate::llvm::builds;

/// LLVM 22 lets the second half of a dual instruction overwrite a running WMMA's operand (its pull request
/// 183573 mends that), and does so in the GEMM for gfx1250.
pub const LLVM_OMITS: &str = "wmma-to-trans-or-dual";

#[test]
#[ignore = "needs LLVM 22"]
fn clang_keeps_the_rules_on_every_path() {
    let mut reports = Vec::new();
    for build in builds() {
        match check(&CodeObject::read(&build.file).unwrap()) {
            Ok(findings) => {
                let (known, others): (Vec<_>, Vec<_>) =
                    findings.iter().partition(|finding| finding.rule == LLVM_OMITS);
                assert_eq!(!known.is_empty(), build.target == Target::Gfx1250);
                assert!(
                    known
                        .iter()
                        .all(|finding| finding.kernel == "gemm_f16" && finding.at.text.starts_with("v_dual"))
                );
                reports.extend(others.iter().map(|finding| format!("{build}: {finding}")));
            }
            Err(error) => reports.push(format!("{build}: {error}")),
        }
    }
    assert!(reports.is_empty(), "{}", reports.join("\n"));
}
