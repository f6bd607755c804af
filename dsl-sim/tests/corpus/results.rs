//! Every kernel of the corpus loads, and has a case that fits its arguments.

use wavesmith_runtime::object::{ArgumentKind, CodeObject};

use crate::cases::{self, Argument};
use crate::llvm::builds;

#[test]
#[ignore = "needs LLVM 22"]
fn every_kernel_has_a_case() {
    for build in builds() {
        let object = CodeObject::read(&build.file).unwrap();
        let cases = cases::all(build.target);
        assert_eq!(object.kernels.len(), cases.len());
        for case in cases {
            let metadata = &object.kernel(case.kernel).unwrap().metadata;
            assert!(
                metadata.workgroup.is_none_or(|size| size == case.workgroup) && !case.groups.contains(&0)
            );
            for (given, declared) in case.arguments.iter().zip(&metadata.arguments) {
                let fits = match (given, &declared.kind) {
                    (Argument::Value(bytes), ArgumentKind::Value) => bytes.len() == declared.size as usize,
                    (Argument::Buffer { before, after }, ArgumentKind::Buffer(access)) => {
                        *access != wavesmith_runtime::object::Access::Read || after.mismatch(before).is_none()
                    }
                    (Argument::Lds(bytes), ArgumentKind::DynamicLds { .. }) => *bytes > 0,
                    _ => false,
                };
                assert!(fits, "{build}: {}: {declared:?}", case.kernel);
            }
        }
    }
}
