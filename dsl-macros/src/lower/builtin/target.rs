//! Lowers `target::is(..)` and `target::has(..)`, each to a parameter that the target sets.

use crate::attrs::choose;
use crate::lower::{Lowered, Lowerer};
use crate::syntax::as_ident;
use syn::{Expr, Ident};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::target::Target;
use wavesmith_runtime::target::matrix::{Formats, mma_instructions};

/// What `target::has` can ask for.
#[derive(Clone, Copy)]
enum Feature {
    Copy { tensor: bool },
    Mma(Scalar, Scalar, bool),
}

const FEATURES: [(&str, Feature); 8] = [
    ("copy_direct", Feature::Copy { tensor: false }),
    ("copy_tensor", Feature::Copy { tensor: true }),
    ("mma_f16", Feature::Mma(Scalar::F16, Scalar::F32, false)),
    ("mma_f32", Feature::Mma(Scalar::F32, Scalar::F32, false)),
    ("mma_f64", Feature::Mma(Scalar::F64, Scalar::F64, false)),
    ("mma_fp8", Feature::Mma(Scalar::F8E4M3, Scalar::F32, false)),
    ("mma_fp8_fnuz", Feature::Mma(Scalar::F8E4M3Fnuz, Scalar::F32, false)),
    ("mma_scaled", Feature::Mma(Scalar::F4E2M1, Scalar::F32, true)),
];

impl Feature {
    fn is_on(self, target: Target) -> bool {
        match self {
            Feature::Copy { tensor } => {
                target.caps().sharing.dma_kinds.iter().any(|&kind| (kind == DmaKind::Tensor) == tensor)
            }
            Feature::Mma(factor, accumulator, scaled) => {
                !mma_instructions(target, Formats { ab: [factor; 2], accumulator, scaled }).is_empty()
            }
        }
    }
}

impl Lowerer<'_> {
    /// `target::is(gfx942, ..)`, true on any of them, or `target::has(feature, ..)`, true where all of them are.
    pub(in crate::lower) fn target_test(&mut self, name: &Ident, arguments: &[&Expr]) -> Lowered {
        let words: Option<Vec<_>> = arguments.iter().map(|argument| as_ident(argument)).collect();
        let Some(words) = words.filter(|words| !words.is_empty() && (name == "is" || name == "has")) else {
            return Err(self.error(name, "write `target::is(gfx942, ..)` or `target::has(mma_fp8, ..)`"));
        };

        let chosen: syn::Result<Vec<Target>> = if name == "is" {
            words.iter().map(|word| crate::attrs::target(word)).collect()
        } else {
            let features: syn::Result<Vec<_>> =
                words.iter().map(|word| choose("feature", word, &FEATURES)).collect();
            features.map(|features| {
                Target::ALL
                    .iter()
                    .copied()
                    .filter(|&target| features.iter().all(|feature| feature.is_on(target)))
                    .collect()
            })
        };
        let chosen = chosen.map_err(|error| self.error(error.span(), error.to_string()))?;
        let text = format!(
            "target::{name}({})",
            words.iter().map(|word| word.to_string()).collect::<Vec<_>>().join(", ")
        );
        let given = Given::Targets(chosen.into_iter().map(|target| target.name().into()).collect());
        Ok(Some(self.hidden_parameter(text, given, Scalar::Bool.into(), name.into()).1))
    }
}
