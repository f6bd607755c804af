//! The names that the language itself gives a meaning, and the item of `wavesmith::lang` that documents each.

use crate::lower;
use crate::syntax::name_of;
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashMap;
use std::sync::LazyLock;
use syn::Ident;
use wavesmith_runtime::ir::Scalar;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Function,
    Constant,
    Type,
    Module,
    Macro,
    /// One of Rust's own number types, or `bool`.
    Primitive,
    /// A float type that Rust lacks.
    Float,
    /// A name of Rust's prelude.
    Prelude,
}

/// As much of Rust's prelude as a kernel could mean. `hygiene::builtins` in the library has the same.
#[rustfmt::skip]
const PRELUDE: [&str; 28] = [
    "Option", "Some", "None", "Result", "Ok", "Err", "Iterator", "IntoIterator", "DoubleEndedIterator",
    "ExactSizeIterator", "From", "Into", "Clone", "Copy", "Default", "PartialEq", "Eq", "PartialOrd", "Ord",
    "Fn", "FnMut", "FnOnce", "Sized", "Send", "Sync", "Drop", "size_of", "align_of",
];

/// The language's functions that give way to the user's own of the same name, even to one that is imported.
const HIDEABLE: [&str; 1] = ["shuffle_xor"];

/// The other names of Rust's library that a kernel has without importing them. `hygiene::library` has the same.
#[rustfmt::skip]
pub const LIBRARY: [&str; 42] = [
    "Add", "AddAssign", "Sub", "SubAssign", "Mul", "MulAssign", "Div", "DivAssign", "Rem", "RemAssign",
    "Neg", "Not", "BitAnd", "BitAndAssign", "BitOr", "BitOrAssign", "BitXor", "BitXorAssign", "Shl",
    "ShlAssign", "Shr", "ShrAssign", "Index", "IndexMut", "Range", "RangeInclusive", "PhantomData",
    "from_fn", "swap", "replace", "take", "RangeFrom", "Ordering", "identity", "max", "min", "null",
    "null_mut", "once", "repeat", "repeat_n", "zip",
];

/// The types that the host has nothing like.
pub const KERNELS_OWN_TYPES: [&str; 5] = ["Tile", "WaveTile", "LdsTile", "LdsRing", "Prng"];

pub const TARGET_TESTS: [&str; 2] = ["is", "has"];

/// All but functions and scalars.
const OTHERS: [(&str, Builtin); 12] = [
    ("WAVE_SIZE", Builtin::Constant),
    ("Tile", Builtin::Type),
    ("WaveTile", Builtin::Type),
    ("LdsTile", Builtin::Type),
    ("LdsRing", Builtin::Type),
    ("Matrix", Builtin::Type),
    ("Tensor", Builtin::Type),
    ("Prng", Builtin::Type),
    ("Ordering", Builtin::Type),
    ("Scope", Builtin::Type),
    ("target", Builtin::Module),
    ("instruction", Builtin::Macro),
];

pub fn named(name: &Ident) -> Option<Builtin> {
    /// Of two rows with one name, the later counts.
    static NAMES: LazyLock<HashMap<&str, Builtin>> = LazyLock::new(|| {
        let scalar = |it: Scalar| (it.name(), if is_rusts(it) { Builtin::Primitive } else { Builtin::Float });
        let functions = lower::function_names().map(|name| (name, Builtin::Function));
        let prelude = PRELUDE.map(|name| (name, Builtin::Prelude));
        OTHERS.into_iter().chain(functions).chain(prelude).chain(Scalar::ALL.map(scalar)).collect()
    });
    NAMES.get(&*name_of(name)).copied()
}

pub fn is_primitive(name: &Ident) -> bool {
    name == "usize" || name == "isize" || named(name) == Some(Builtin::Primitive)
}

/// Whether it is the name of a float type that Rust lacks.
pub fn is_extra_float(name: &str) -> bool {
    crate::syntax::scalar_named(name).is_some_and(|scalar| !is_rusts(scalar))
}

/// The names of all the language's methods and associated functions.
pub fn member_names() -> impl Iterator<Item = &'static str> {
    Owner::ALL.into_iter().flat_map(lower::member_names).chain(["step_by", "rev"])
}

pub fn is_rusts(scalar: Scalar) -> bool {
    !matches!(scalar, Scalar::F16 | Scalar::Bf16) && !scalar.is_code()
}

/// What has methods or associated functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Number,
    Memory,
    Matrix,
    Tile,
    LdsTile,
    Prng,
    Target,
}

impl Owner {
    pub const ALL: [Owner; 7] = [
        Owner::Number,
        Owner::Memory,
        Owner::Matrix,
        Owner::Tile,
        Owner::LdsTile,
        Owner::Prng,
        Owner::Target,
    ];

    /// Its name in `wavesmith::lang`.
    pub fn name(self) -> &'static str {
        match self {
            Owner::Number => "NumberMethods",
            Owner::Memory => "MemoryMethods",
            Owner::Matrix => "MatrixMethods",
            Owner::Tile => "Tile",
            Owner::LdsTile => "LdsTile",
            Owner::Prng => "Prng",
            Owner::Target => "target",
        }
    }
}

/// An array of every name but the scalars, each after its owner's or `""`.
pub fn list() -> TokenStream {
    let free = lower::function_names().chain(OTHERS.map(|row| row.0)).chain(HIDEABLE).map(|name| ("", name));
    let members = |owner: Owner| lower::member_names(owner).into_iter().map(move |name| (owner.name(), name));
    let rows =
        free.chain(Owner::ALL.into_iter().flat_map(members)).map(|(owner, name)| quote!((#owner, #name)));
    quote!([#(#rows),*])
}
