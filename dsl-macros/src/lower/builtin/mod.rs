//! The language's own functions, methods and macros that the prelude cannot write, since each is a node of the graph.
//!
//! | File | Holds |
//! |---|---|
//! | `mod` | Which of them a type has, and the way to each |
//! | `functions`, `macros`, `target`, `instruction` | Those that are called by their names alone |
//! | `numbers`, `random` | The methods and functions of numbers, and `Prng` |
//! | `memory`, `lds` | Those of slices, arrays and pointers; the declaration of LDS |
//! | `tiles`, `matrices`, `shared` | Those of tiles, of matrices and of LDS tiles |
//! | `single` | One element of any of those three |
//! | `tile_functions` | Applying a closure to the elements of tiles |

mod functions;
mod instruction;
mod lds;
mod macros;
mod matrices;
mod memory;
mod numbers;
mod printing;
mod random;
mod shared;
mod single;
mod target;
mod tile_functions;
mod tiles;

pub use functions::function_names;
pub use matrices::{Strided, StridedKind};
pub use shared::{Shared, SharedKind};
pub use single::{Row, Single, SingleKind};

use super::function::{Argument, Call};
use super::place::{Place, Root};
use super::{Lowered, Lowerer};
use crate::builtins::{Owner, TARGET_TESTS};
use crate::suggest;
use crate::syntax::name_of;
use syn::{Expr, ExprPath};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

pub fn member_names(owner: Owner) -> Vec<&'static str> {
    match owner {
        Owner::Number => numbers::method_names().chain(numbers::ASSOCIATED).collect(),
        Owner::Memory => memory::method_names().chain(super::indexing::UNCHECKED).collect(),
        Owner::Matrix => matrices::method_names().chain(matrices::CONSTRUCTORS).collect(),
        Owner::Tile => tiles::method_names().chain(tiles::CONSTRUCTORS).collect(),
        Owner::LdsTile => shared::METHODS.into(),
        Owner::Prng => random::CONSTRUCTORS.map(|row| row.0).into_iter().chain([random::NEXT]).collect(),
        Owner::Target => TARGET_TESTS.into(),
    }
}

/// Whether numbers, tiles or memory have a method of that name.
pub fn is_method(name: &str) -> bool {
    numbers::method_names()
        .chain(memory::method_names())
        .chain(tiles::method_names())
        .any(|known| known == name)
}

/// What to write for the methods of Rust that kernels lack.
const SUBSTITUTES: &[(&[&str], &str)] = &[
    (&["cbrt"], "write `x.abs().powf(1.0 / 3.0).copysign(x)`"),
    (&["rsqrt"], "write `x.sqrt().recip()`, or `x.fast_rsqrt()` for the hardware's"),
    (&["get_unchecked", "get_unchecked_mut"], "it takes one index"),
    (
        &["collect", "to_vec", "to_string", "to_owned"],
        "a kernel cannot allocate; make an array with `std::array::from_fn`",
    ),
];

impl Lowerer<'_> {
    /// Gives a call's arguments as expressions. If any has been evaluated, all are, and each becomes a local.
    pub(super) fn with_expressions(
        &mut self,
        call: Call,
        lower: impl FnOnce(&mut Self, &[&Expr]) -> Lowered,
    ) -> Lowered {
        let written = |argument: &Argument<'_>| matches!(argument, Argument::Written(_));
        if call.arguments.iter().all(written) {
            let exprs = call
                .arguments
                .iter()
                .filter_map(|&it| if let Argument::Written(expr) = it { Some(expr) } else { None });
            return lower(self, &Vec::from_iter(exprs));
        }
        let operands: Vec<_> =
            call.arguments.iter().map(|&argument| self.evaluate_argument(argument, None)).collect();
        self.in_block(|this| {
            let local = |(index, operand): (usize, super::Operand)| {
                let (name, place) =
                    (this.word(&format!("__argument{index}"), operand.location), this.temporary(operand));
                this.bind_place(&name, place);
                Expr::Path(ExprPath { attrs: Vec::new(), qself: None, path: name.into() })
            };
            let exprs: Vec<_> = operands.into_iter().enumerate().map(local).collect();
            lower(this, &Vec::from_iter(&exprs))
        })
    }

    /// Whose method of that name the place has, if the language gives it one.
    fn owner_of_method(&mut self, place: &Place, call: &Call) -> Option<Owner> {
        let name = name_of(call.generic.name);
        let has = |mut names: &mut dyn Iterator<Item = &str>| (&mut names).any(|known| known == name);
        let converts_to_record = name == "into"
            && call.hint.is_some_and(|hint| matches!(self.shape(hint), Shape::Record(_) | Shape::Array(..)));
        match (&place.root, self.shape(place.ty)) {
            (Root::Strided(_), _) => has(&mut matrices::method_names()).then_some(Owner::Matrix),
            (Root::Shared(_), _) => has(&mut shared::METHODS.into_iter()).then_some(Owner::LdsTile),
            (_, Shape::Prng) => (name == random::NEXT).then_some(Owner::Prng),
            (_, Shape::Tile(..)) if has(&mut tiles::method_names()) => Some(Owner::Tile),
            (_, Shape::Pointer { .. }) => memory::is_method(&name, true).then_some(Owner::Memory),
            _ if self.element_of(place.ty).is_some() => {
                memory::is_method(&name, false).then_some(Owner::Memory)
            }
            (_, Shape::Record(_)) => None,
            // These are `Ord`'s.
            (_, Shape::Scalar(Scalar::Bool)) if ["min", "max", "clamp"].contains(&&*name) => None,
            _ => (numbers::takes(&name, call.arguments.first()) && !converts_to_record)
                .then_some(Owner::Number),
        }
    }

    pub(super) fn has_builtin_method(&mut self, place: &Place, call: &Call) -> bool {
        self.owner_of_method(place, call).is_some()
    }

    /// Whether the type's method or function of that name is inherent in Rust too, and so hides those of traits.
    pub(super) fn is_rusts_own(&mut self, ty: Term, name: &str) -> bool {
        match self.shape(ty) {
            Shape::Scalar(scalar) => numbers::is_inherent(name, scalar),
            Shape::Unknown(TypeClass::Float) => numbers::is_inherent(name, Scalar::F32),
            Shape::Unknown(_) => numbers::is_inherent(name, Scalar::U32),
            Shape::Tile(..) => name != "into",
            _ => true,
        }
    }

    pub(super) fn builtin_method(&mut self, place: Place, call: Call) -> Lowered {
        let owner = self.owner_of_method(&place, &call).expect("the caller has looked");
        self.method_of(owner, place, call)
    }

    fn method_of(&mut self, owner: Owner, place: Place, call: Call) -> Lowered {
        let (generic, hint) = (call.generic, call.hint);
        self.with_expressions(call, |this, arguments| match (owner, place.root.clone()) {
            (_, Root::Strided(view)) => this.strided_method(view, &place, generic, arguments),
            (_, Root::Shared(view)) => this.shared_method(view, &place, generic, arguments),
            (Owner::Prng, _) => this.next_number(&place, generic, arguments),
            (Owner::Tile, _) => this.tile_method(&place, generic, arguments),
            (Owner::Memory, _) => this.memory_method(place, generic, arguments, hint),
            _ => {
                let receiver = this.load(&place);
                this.number_method(receiver, generic, arguments, hint)
            }
        })
    }

    pub(super) fn unknown_method(&mut self, place: Place, call: Call) -> Lowered {
        let (ident, name) = (call.generic.name, name_of(call.generic.name));
        let is_number =
            matches!(self.shape(place.ty), Shape::Scalar(_) | Shape::Tile(..) | Shape::Unknown(_));
        let owners = [
            (Owner::Matrix, "matrices"),
            (Owner::LdsTile, "LDS tiles"),
            (Owner::Tile, "tiles"),
            (Owner::Number, "numbers"),
        ];
        let owners: Vec<_> =
            owners.into_iter().filter(|row| member_names(row.0).contains(&&*name)).map(|row| row.1).collect();
        let mut known: Vec<String> = match (&place.root, self.shape(place.ty)) {
            (Root::Strided(_), _) => matrices::method_names().map(String::from).collect(),
            (Root::Shared(_), _) => shared::METHODS.map(String::from).into(),
            (_, Shape::Tile(..)) => {
                tiles::method_names().chain(numbers::method_names()).map(String::from).collect()
            }
            _ if is_number => numbers::method_names().map(String::from).collect(),
            (_, Shape::Record(_)) if !self.is_slice(place.ty) => Vec::new(),
            (_, shape) => {
                let own = memory::method_names()
                    .filter(|name| memory::is_method(name, matches!(shape, Shape::Pointer { .. })));
                own.map(String::from).collect()
            }
        };
        known.extend(self.method_names(place.ty, ident));
        let is_field = self
            .instance(place.ty)
            .is_some_and(|it| it.record.fields.iter().any(|(field, _)| **field == name));
        let help = match SUBSTITUTES.iter().find(|(names, _)| names.contains(&name.as_str())) {
            _ if matches!(self.shape(place.ty), Shape::Unknown(TypeClass::Any)) => {
                "; its type must be known here".into()
            }
            _ if is_field => format!("; to call the field, write `(x.{name})(..)`"),
            Some((_, advice)) => format!("; {advice}"),
            None if name == "transpose" && is_number => "; a tile's is `t()`".into(),
            None if name == "sum" && is_number => {
                "; a tile has `row_sum` and `col_sum`, and a wave `wave_sum(x)`".into()
            }
            None if !owners.is_empty() => format!("; it is a method of {}", owners.join(" and ")),
            None => suggest::nearest(&name, known.iter().map(String::as_str)).unwrap_or_default(),
        };
        let ty = self.describe(place.ty);
        self.error(ident, format!("`{ty}` has no method `{name}`{help}"));
        Err(self.excuse_arguments(call))
    }

    /// Whether the language gives the type the function that is called.
    pub(super) fn has_builtin_function(&mut self, owner: Term, call: &Call) -> bool {
        let name = name_of(call.generic.name);
        match self.shape(owner) {
            Shape::Scalar(_) | Shape::Unknown(TypeClass::Integer | TypeClass::Float | TypeClass::Size(_)) => {
                numbers::ASSOCIATED.contains(&&*name) || numbers::takes(&name, call.arguments.get(1))
            }
            Shape::Tile(..) => tiles::CONSTRUCTORS.contains(&&*name),
            Shape::Prng => true,
            _ => self.is_strided(owner) && matrices::CONSTRUCTORS.contains(&&*name),
        }
    }

    pub(super) fn builtin_associated(&mut self, owner: Term, call: Call) -> Lowered {
        let (generic, hint) = (call.generic, call.hint);
        self.with_expressions(call, |this, arguments| match this.shape(owner) {
            Shape::Tile(..) => this.tile_function(owner, generic.name, arguments),
            Shape::Prng => this.seed(generic.name, arguments),
            Shape::Record(_) => this.raw_matrix(owner, generic.name, arguments),
            _ => this.number_function(owner, generic, arguments, hint),
        })
    }
}
