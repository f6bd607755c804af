//! The ways in which the language's names and operators may be written.
//!
//! A pattern is an expression with holes between backquotes. A hole names an operand, or is `type X` or `size N`.
//! `NAME` stands for the name under test, and `ELEMENT` for a scalar type. No pattern belongs to a name: each name in the
//! compiler's tables is tried in all the patterns of its owner.

use crate::builtins::Owner;
use crate::lower;

const FUNCTIONS: &[&str] = &[
    "NAME()",
    "NAME().x",
    "NAME(`ELEMENT`)",
    "NAME(`ELEMENT`, `ELEMENT`)",
    "NAME(`u32`, `u32`, `u32`)",
    "NAME(`u32`, `u32`, `u32`, `u32`)",
    "NAME(`f32`, `u32`)",
    "NAME::<`type f32`>(1.5)",
    "NAME(`[f16; 8]`)",
    "NAME(`[f16; 2]`, `[f16; 2]`, `f32`)",
    "NAME(`[i8; 4]`, `[i8; 4]`, `i32`)",
    "NAME::<`type i8`, `type i32`>([1; 4], [2; 4], 3)",
    "NAME(`Ordering::SeqCst`, `Scope::System`)",
    "NAME(`&mut [ELEMENT]`, `u32`, `ELEMENT`)",
    "NAME(`Tile<f16>`, `Tile<f16>`, `Tile<f32>`)",
    "NAME(`Tile<f8e4m3, 32, 128>`, `Tile<e8m0, 32, 4>`, `Tile<f8e4m3, 128, 32>`, `uniform f32` as e8m0, `Tile<f32>`)",
    "NAME::<`type f32`, `size 32`, `size 32`, `size 32`>(`&Matrix<f16>`, `&Matrix<f16>`, `(1, 0)`, (`uniform u32`, `0`))",
    "NAME::<`type f32`, 32, 32, 32>(`&Matrix<f16>`, `&Matrix<f16>`, (`0`, `1`), `tuple`)",
    "NAME::<`type [f16; 2]`>(`f32`)",
    "NAME::<`type Tile<ELEMENT, 32, 32>`>(`Tile<ELEMENT>`)",
    "NAME::<Tile<`type i32`, `size 32`, 32>>(`Tile<f32>`)",
    "{ let inferred: `type [f16; 2]` = NAME::<_>(`u32`); inferred }",
    "{ let inferred: `type Tile<i32, 32, 32>` = NAME::<_>(`Tile<f32>`); inferred }",
    "{ let mut s = NAME::<[`type ELEMENT`; `size 64`]>(); s[`u32`] = `ELEMENT`; s[1] }",
    "{ let mut s = NAME::<`type [u32; 64]`>(); s[1] }",
    "{ let mut s = NAME::<`type ELEMENT`, `size 32`, `size 32`>(); s.load() }",
    "{ let mut s = NAME::<`type ELEMENT`, `size 32`, 32, `size 2`>(); s[`uniform u32`].load() }",
];

/// For the few names that nothing else suits. Many others would fit these too, and be swept twice.
const LAST_RESORTS: &[&str] =
    &["NAME(`size 1`)", "NAME::<`type f32`>()", "`ELEMENT`.NAME(`size 3`)", "`ELEMENT`.NAME(`u32`)"];

const NUMBERS: &[&str] = &[
    "`ELEMENT`.NAME()",
    "`ELEMENT`.NAME(`ELEMENT`)",
    "`ELEMENT`.NAME(`ELEMENT`, `ELEMENT`)",
    "`Tile<ELEMENT>`.NAME(`Tile<ELEMENT>`, `uniform f32`)",
];

/// Associated functions, and methods whose result is left to inference.
const CONVERSIONS: &[&str] = &[
    "{ let inferred: `type f64` = `ELEMENT`.NAME(); inferred }",
    "<`type f32`>::NAME()",
    "<`type f32`>::NAME(`u16`)",
    "<`type f32`>::NAME(`u32`)",
    "<`type f16`>::NAME(`f32`)",
    "<`type f16`>::NAME(`f64`)",
    "<`type f16`>::NAME(`f32`, `u32`)",
];

const MEMORY: &[&str] = &[
    "`&mut [ELEMENT]`.NAME()",
    "*`&mut [ELEMENT]`.NAME(`u32`)",
    "`&mut [ELEMENT]`.NAME(`u32`, `ELEMENT`)",
    "`&mut [ELEMENT]`.NAME(`u32`, `Ordering::SeqCst`, `Scope::System`)",
    "`*mut u32`.NAME(`u32`, `u32`, `Ordering::SeqCst`, Scope::Device)",
    "`&mut [ELEMENT]`.NAME(`u32`, `ELEMENT`, `ELEMENT`, Ordering::AcqRel, Scope::Workgroup)",
    "`&mut [ELEMENT]`.NAME(`uniform u32`, `uniform u32`).load::<32, 32>(0, 0)",
    "`*mut u32`.NAME()",
    "`*mut u32`.NAME(`u32`)",
    "`*mut u32`.NAME::<`type f32`>()",
];

const MATRICES: &[&str] = &[
    "`&mut Matrix<ELEMENT>`.NAME()",
    "`&mut Tensor<f32, 3>`.NAME(`1`)",
    "`&mut Tensor<f32, 3>`.NAME([`1`, `0`, 2]).at(0).load::<32, 32>(0, 0)",
    "`&mut Matrix<ELEMENT>`.NAME::<`size 32`, `size 32`>(`uniform u32`, `0`)",
    "`&mut Matrix<ELEMENT>`.NAME::<32, `size 32`>(`Tile<u32, 32, 1>`, `0`)",
    "`&mut Matrix<ELEMENT>`.NAME(`uniform u32`, `0`, `Tile<ELEMENT>`)",
    "`&mut Matrix<ELEMENT>`.NAME(`Tile<u32, 32, 1>`, `0`, `Tile<ELEMENT>`)",
    "{ let view = `&mut Tensor<f32, 3>`.NAME(`uniform u32`); view.load::<32, 32>(0, 0) }",
    "`&mut Matrix<ELEMENT>`.NAME(`uniform u32`, `0`, `uniform u32`, `uniform u32`).load::<32, 32>(0, 0)",
    "Matrix::NAME(`*mut u32`, `uniform u32`, `uniform u32`, `uniform u32`).load::<32, 32>(0, 0)",
    "Matrix::<`type u32`>::NAME(`*mut u32`, 8, 8, 8).load::<32, 32>(0, 0)",
];

const TILES: &[&str] = &[
    "`Tile<ELEMENT>`.NAME()",
    "`Tile<f32, 1, 1>`.NAME()",
    "`Tile<ELEMENT>`.NAME(`Tile<ELEMENT>`)",
    "`Tile<ELEMENT>`.NAME::<`size 16`, `size 64`>()",
    "`Tile<bool>`.NAME(`Tile<ELEMENT>`, `Tile<ELEMENT>`)",
    "`Tile<ELEMENT>`.NAME::<`type f16`>()",
    "{ let inferred: `type Tile<f16, 32, 32>` = `Tile<ELEMENT>`.NAME(); inferred }",
    "`Tile<f32, 1, 32>`.NAME::<`size 32`, `size 32`>()",
    "`Tile<ELEMENT>`.NAME::<`size 1`, `size 1`>()",
    "`Tile<ELEMENT>`.NAME::<`size 16`, `size 16`>(`1`, `0`)",
    "{ let mut whole = `Tile<f32>`; whole.NAME(`1`, `0`, `Tile<f32, 16, 16>`); whole }",
    "`Tile<ELEMENT>`.NAME(0, 0, `Tile<ELEMENT>`)",
    "Tile::<`type u32`, `size 32`, `size 32`>::NAME()",
    "WaveTile::<`type f32`, `size 32`, 32>::NAME(`uniform f32`)",
];

const LDS_TILES: &[&str] = &[
    "`LdsTile<ELEMENT>`.NAME()",
    "`LdsTile<ELEMENT>`.NAME(`Tile<ELEMENT>`)",
    "`LdsTile<ELEMENT>`.NAME(`&mut Matrix<ELEMENT>`, `uniform u32`, `0`)",
    "`LdsTile<f32>`.NAME(`&Matrix<f32>`, `Tile<u32, 32, 1>`, `0`)",
    "`LdsTile<ELEMENT>`.NAME::<`size 16`, `size 16`>(`uniform u32`, `0`).load()",
];

const OPERATORS: [&str; 18] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=", "&&", "||"];

/// The rest of the syntax that takes operands.
const SYNTAX: &[&str] = &[
    "-`ELEMENT`",
    "!`ELEMENT`",
    "*`*mut u32`",
    "*`*mut u32` = `u32`",
    "`ELEMENT` as `type f32`",
    "`f32` as ELEMENT",
    "{ let inferred: `type u8` = `ELEMENT` as _; inferred }",
    "{ let declared: `type ELEMENT` = `ELEMENT`; declared }",
    "`ELEMENT` = `ELEMENT`",
    "`[f16; 8]`[`u32`]",
    "{ let mut array = `[f16; 8]`; array[`u32`] = `f16`; array }",
    "{ let mut array = [`Tile<f32>`; 2]; array[`uniform u32`] = `Tile<f32>`; array[`uniform u32`] }",
    "`&mut [ELEMENT]`[`u32`] = `ELEMENT`",
    "`&mut Matrix<ELEMENT>`[`u32`][`u32`] += `ELEMENT`",
    "`LdsTile<ELEMENT>`[`u32`][`u32`] += `ELEMENT`",
    "`Tile<ELEMENT>`[`u32`][`1`]",
    "{ let part = &`&mut [ELEMENT]`[`u32`..`u32`]; part[1] }",
    "[`ELEMENT`, `ELEMENT`]",
    "[`ELEMENT`; `size 2`]",
    "(`ELEMENT`, `ELEMENT`)",
    "`tuple`.0",
    "{ let (first, _) = `tuple`; first }",
    "{ let [first, _] = `[f16; 2]`; first }",
    "if `bool` { `ELEMENT` } else { `ELEMENT` }",
    "if `uniform bool` { `ELEMENT` } else { `ELEMENT` }",
    "match `u32` { 0 => `ELEMENT`, _ => `ELEMENT` }",
    "{ let mut carried = `ELEMENT`; while `uniform bool` { carried = `ELEMENT`; } carried }",
    "loop { break `ELEMENT`; }",
    "for _ in (`ELEMENT`..`ELEMENT`).step_by(`u32`) { output[0] += 1; }",
    "{ fn same<T>(value: T) -> T { value } same(`ELEMENT`) }",
    "{ fn same(value: `type f32`) -> `type f32` { value } same(`f32`) }",
    "assert!(`bool`)",
    "assert_eq!(`ELEMENT`, `ELEMENT`)",
    "instruction!(v_add_f32(`f32`, `f32`))",
];

/// A name or a piece of syntax, and the patterns that may suit it.
pub struct Subject {
    pub name: String,
    /// Each list is tried only if the compiler accepts nothing in those before it.
    pub choices: Vec<Vec<String>>,
}

impl Subject {
    fn new(name: &str, choices: &[&[&str]]) -> Self {
        let named =
            |patterns: &&[&str]| patterns.iter().map(|pattern| pattern.replace("NAME", name)).collect();
        Subject { name: name.into(), choices: choices.iter().map(named).collect() }
    }
}

fn patterns_of(owner: Owner) -> &'static [&'static [&'static str]] {
    match owner {
        Owner::Number => &[NUMBERS, LAST_RESORTS, CONVERSIONS],
        Owner::Memory => &[MEMORY],
        Owner::Matrix => &[MATRICES],
        Owner::Tile => &[TILES],
        Owner::LdsTile => &[LDS_TILES],
        Owner::Prng => &[&["`Prng`.NAME()", "Prng::NAME(`u32`)"]],
        Owner::Target => &[&["target::NAME(`gfx942`)", "target::NAME(mma_fp8)"]],
    }
}

/// Every function, method and operator of the language.
pub fn subjects() -> Vec<Subject> {
    let mut subjects: Vec<_> =
        lower::function_names().map(|name| Subject::new(name, &[FUNCTIONS, LAST_RESORTS])).collect();
    for owner in Owner::ALL {
        subjects.extend(
            lower::member_names(owner).into_iter().map(|name| Subject::new(name, patterns_of(owner))),
        );
    }
    let binary = ["`ELEMENT` NAME `ELEMENT`", "`Tile<ELEMENT>` NAME `Tile<ELEMENT>`"];
    subjects.extend(OPERATORS.map(|operator| Subject::new(operator, &[&binary])));
    subjects.extend(["+=", "<<=", "^="].map(|operator| Subject::new(operator, &[&binary])));
    subjects.extend(SYNTAX.iter().map(|pattern| Subject::new(pattern, &[&[pattern]])));
    subjects
}

/// Calls of a name with any number of arguments, in each form that a call can take.
pub fn calls_of_any_length(name: &str) -> Vec<String> {
    let receivers =
        ["`u32`.", "`&mut [u32]`.", "`*mut u32`.", "`&mut Matrix<f32>`.", "`Tile<f32>`.", "`LdsTile<f32>`."];
    let paths = ["", "f32::", "Tile::", "Matrix::", "Prng::", "target::"];
    let calls = receivers
        .into_iter()
        .chain(paths)
        .flat_map(|before| (0..=6).map(move |count| format!("{before}{name}({})", "1, ".repeat(count))));
    calls.collect()
}
