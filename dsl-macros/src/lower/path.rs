//! Takes a path, and finds what it names: an item, a member of a type, or something of the language's own. Lowers a
//! path that is used as a value.

use super::traits::TraitRef;
use super::types::is_builtin_type;
use super::{Lowerer, Operand};
use crate::free_names::{is_in_capitals, key};
use crate::resolve::{Definition, Found, Namespace};
use crate::spans::Extent;
use crate::suggest;
use crate::syntax::{Generic, last_segment, name_of, significant};
use syn::{ExprPath, Fields, Ident, Path, PathSegment, QSelf};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

pub enum Named<'a> {
    Item(Definition, Generic<'a>),
    /// A function, a constant, a type or a variant of that type, perhaps only as it implements that trait.
    Member(Term, Option<TraitRef>, Generic<'a>),
    /// One of the language's own functions, types or constants.
    Builtin(Generic<'a>),
    /// `target::is` or `target::has`.
    Target(&'a Ident),
    Unknown,
}

impl Lowerer<'_> {
    /// The user's item that a path starts with, or else the prelude's.
    pub(super) fn find_item(&mut self, path: &Path, namespace: Namespace) -> Option<Found> {
        let scope = self.frame.scope;
        let found = self.program.find(scope, path, namespace, self.spans);
        found.or_else(|| self.program.find_in_prelude(scope, path, namespace, self.spans))
    }

    /// `namespace` is that of the last segment.
    pub(super) fn resolve<'p>(
        &mut self,
        qself: Option<&QSelf>,
        path: &'p Path,
        namespace: Namespace,
    ) -> Named<'p> {
        let segments: Vec<_> = path.segments.iter().collect();
        if let Some(qself) = qself {
            let (owner, (of, rest)) = (self.referent_type(&qself.ty), segments.split_at(qself.position));
            let of =
                Path { leading_colon: path.leading_colon, segments: of.iter().copied().cloned().collect() };
            let of = if of.segments.is_empty() { None } else { self.trait_named(&of, owner) };
            return self.member(owner, of, rest);
        }
        // `Self(..)` makes a tuple struct.
        let own = if path.is_ident("Self") { Namespace::Types } else { namespace };
        let found = self.program.find(self.frame.scope, path, own, self.spans);
        let found = match (found, &significant(path)[..]) {
            (Some(found), _) => found,
            (None, &[module, test]) if module.ident == "target" => return Named::Target(&test.ident),
            (None, &[only]) if self.is_builtin(&name_of(&only.ident)) => return Named::Builtin(only.into()),
            (None, [owner, rest @ ..])
                if is_builtin_type(&name_of(&owner.ident)) && !self.is_outer_constant(path) =>
            {
                let owner = self.builtin_type((*owner).into());
                // In `f32::consts::PI` it is a module.
                return self.member(
                    owner,
                    None,
                    &rest[usize::from(rest.len() == 2 && rest[0].ident == "consts")..],
                );
            }
            _ if is_in_capitals(&name_of(&last_segment(path).ident)) => return Named::Unknown,
            _ => match self.program.find_in_prelude(self.frame.scope, path, namespace, self.spans) {
                Some(found) => found,
                None => return Named::Unknown,
            },
        };
        let (generic, rest) = (segments[found.segment].into(), &segments[found.segment + 1..]);
        match found.definition {
            definition if rest.is_empty() => Named::Item(definition, generic),
            Definition::Trait(of) => {
                let owner = self.terms().unknown();
                let of = self.trait_ref(of, generic, owner);
                self.member(owner, Some(of), rest)
            }
            definition => {
                let owner = self.item_type(definition, generic);
                let of = if segments[0].ident == "Self" { self.own_trait(&rest[0].ident) } else { None };
                self.member(owner, of, rest)
            }
        }
    }

    fn is_builtin(&self, name: &str) -> bool {
        is_builtin_type(name) || name == "WAVE_SIZE" || self.is_builtin_function(name)
    }

    /// All the segments but the last are associated types.
    fn member<'p>(
        &mut self,
        mut owner: Term,
        mut of: Option<TraitRef>,
        segments: &[&'p PathSegment],
    ) -> Named<'p> {
        let Some((&last, types)) = segments.split_last() else { return Named::Unknown };
        for &ty in types {
            owner = self.associated_type(owner, of.take().as_ref(), ty.into());
        }
        Named::Member(owner, of, last.into())
    }

    /// A path that is no local's name, as a value.
    pub(super) fn path_value(&mut self, path: &ExprPath, hint: Option<Term>) -> Operand {
        let (named, location) = (
            self.resolve(path.qself.as_ref(), &path.path, Namespace::Values),
            self.locate(Extent::of(&path.path)),
        );
        if let Some(variant) = self.as_variant(&named) {
            return match variant.fields() {
                Fields::Unit => {
                    self.apply_hint(variant.ty, hint, location);
                    self.construct(&variant, &[], location)
                }
                Fields::Unnamed(_) => self.function_value(path, location),
                Fields::Named(_) => {
                    let name = key(&path.path);
                    self.refuse(
                        Extent::of(path),
                        format!("`{name}` has named fields; write `{name} {{ .. }}`"),
                    )
                }
            };
        }
        let value = match named {
            Named::Item(Definition::Constant(constant), _) => {
                self.constant_named(&constant, constant.scope, None, location)
            }
            Named::Item(Definition::Number { number, ty }, _) => self.number_value(number, ty, location),
            Named::Item(Definition::Function(_), _) => self.function_value(path, location),
            Named::Item(Definition::Type(ty), _) if self.is_error(ty) => {
                Operand { value: self.mistake(), location }
            }
            Named::Item(_, generic) => {
                self.refuse(generic.name, format!("`{}` is not a value", generic.name))
            }
            Named::Member(owner, of, generic) => {
                match self.associated_constant(owner, of.as_ref(), generic.name, hint) {
                    Some(constant) => constant,
                    None if name_of(generic.name).starts_with(char::is_lowercase) => {
                        self.function_value(path, location)
                    }
                    None => self.unknown_constant(owner, generic.name),
                }
            }
            Named::Builtin(generic) if generic.name == "WAVE_SIZE" => {
                self.input(Input::WaveSize, Scalar::U32, location)
            }
            Named::Builtin(generic) if !is_builtin_type(&name_of(generic.name)) => {
                self.function_value(path, location)
            }
            Named::Unknown if self.is_outer_constant(&path.path) => self.imported_value(path),
            _ => Operand { value: self.unknown_value(&path.path), location },
        };
        Operand { location, ..value }
    }

    fn unknown_constant(&mut self, owner: Term, name: &Ident) -> Operand {
        let known: Vec<String> = match (self.shape(owner), self.adt_of(owner)) {
            (Shape::Unknown(TypeClass::Error), _) => {
                return Operand { value: self.mistake(), location: self.locate(name) };
            }
            (Shape::Scalar(scalar), _) => {
                wavesmith_runtime::scalar::constants_of(scalar).iter().map(|row| row.0.into()).collect()
            }
            (_, Some(adt)) if adt.is_enum => {
                adt.variants.iter().map(|variant| name_of(&variant.ident)).collect()
            }
            (Shape::Unknown(_), _) => {
                return Operand { value: self.needs_turbofish(name), location: self.locate(name) };
            }
            _ => Vec::new(),
        };
        let help = suggest::nearest(&name_of(name), known.iter().map(String::as_str)).unwrap_or_default();
        let kind = if self.adt_of(owner).is_some_and(|adt| adt.is_enum) {
            "variant or constant"
        } else {
            "constant"
        };
        let owner = self.describe(owner);
        self.refuse(name, format!("`{owner}` has no {kind} `{name}`{help}"))
    }

    pub(super) fn needs_turbofish(&mut self, name: &Ident) -> Value {
        self.error(name, format!("the type that `{name}` belongs to must be known here; give it in the call, as in `f::<..>(..)`"))
    }

    /// Reports a name that means nothing, at its first use.
    pub(super) fn unknown_value(&mut self, path: &Path) -> Value {
        let name =
            significant(path).iter().map(|segment| name_of(&segment.ident)).collect::<Vec<_>>().join("::");
        if self.constants.hides(&name, &self.callers) {
            return self
                .error(Extent::of(path), format!("`{name}` is a variable, which a constant cannot use"));
        } else if !self.unknown_names.insert(name.clone()) {
            return self.mistake();
        }
        let items = self.program.names(self.frame.scope, Namespace::Values).map(|(name, _)| name);
        let known = self.frame.names().chain(items).chain(["WAVE_SIZE"]);
        let help = suggest::instead_of(&name).or_else(|| suggest::nearest(&name, known)).unwrap_or_default();
        self.error(Extent::of(path), format!("cannot find `{name}` in this kernel{help}"))
    }
}
