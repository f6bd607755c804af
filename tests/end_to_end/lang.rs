//! `wavesmith::lang` documents exactly what the macro knows.

use std::collections::BTreeSet;

/// Each file of functions, and what they belong to.
const FILES: [(&str, &str); 8] = [
    ("", include_str!("../../src/lang/functions.rs")),
    ("LdsTile", include_str!("../../src/lang/lds_tile.rs")),
    ("MatrixMethods", include_str!("../../src/lang/matrix.rs")),
    ("MemoryMethods", include_str!("../../src/lang/memory.rs")),
    ("NumberMethods", include_str!("../../src/lang/number.rs")),
    ("Prng", include_str!("../../src/lang/prng.rs")),
    ("Tile", include_str!("../../src/lang/tile.rs")),
    ("target", include_str!("../../src/lang/target.rs")),
];

/// Has rustc confirm that they are there.
macro_rules! exported {
    ($($name:ident)*) => {{
        #[expect(unused_imports)]
        use wavesmith::lang::{$($name as _),*};
        [$(("", stringify!($name))),*]
    }};
}

#[test]
fn every_name_of_the_language_is_a_documented_item() {
    let functions = FILES.into_iter().flat_map(|(owner, text)| {
        let signatures = text.lines().filter_map(|line| line.trim().strip_prefix("fn "));
        signatures.map(move |signature| (owner, signature.split(['(', '[', '<']).next().unwrap()))
    });
    let others = exported!(align_of drop size_of instruction target WAVE_SIZE Tile WaveTile LdsTile LdsRing Matrix Tensor Prng Ordering Scope);
    let documented: BTreeSet<_> = functions.chain(others).collect();
    let known = BTreeSet::from(wavesmith::__private::language!());
    assert_eq!(Vec::from_iter(known.symmetric_difference(&documented)), [] as [&(&str, &str); 0]);
}
