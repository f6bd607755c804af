//! Tells whether the bounds of a generic function are enough for rustc. A kernel needs none, since each instance is checked.

use super::calls::is_among;
use super::rewrite::{Doubt, is_half, is_primitive};
use crate::free_names::{is_in_capitals, is_standard, item_path, key};
use crate::items;
use crate::link::{Link, Module, Unit};
use crate::syntax::name_of;
use crate::syntax::{scalar_named, scalar_type, significant};
use crate::typed::{Named, Ty, Types};
use quote::ToTokens;
use std::collections::HashSet;
use syn::{FnArg, Generics, Ident, Item, Path, Signature, TraitBound, TypeParamBound, WherePredicate};
use wavesmith_runtime::ir::Scalar;

/// What is known around the code that is being rewritten.
pub struct Context<'a> {
    pub unit: &'a Unit,
    /// The one that the code is in.
    pub module: &'a Module,
    pub types: &'a Types,
    /// The paths that lowering took for the standard library's.
    pub library_names: &'a [Path],
    /// Those of the function, and of any `impl` or trait around it.
    pub generics: Vec<&'a Generics>,
    pub constant_parameters: HashSet<String>,
}

fn doubt_unless(holds: bool) -> Doubt {
    if holds { Doubt::None } else { Doubt::Rules }
}

fn last_name(path: &Path) -> &Ident {
    &path.segments[path.segments.len() - 1].ident
}

pub fn traits<'a>(
    bounds: impl IntoIterator<Item = &'a TypeParamBound>,
) -> impl Iterator<Item = &'a TraitBound> {
    bounds
        .into_iter()
        .filter_map(|bound| if let TypeParamBound::Trait(bound) = bound { Some(bound) } else { None })
}

pub fn bounds_of<'a>(generics: &'a Generics, parameter: &str) -> Vec<&'a TraitBound> {
    let own = generics.type_params().filter(|it| it.ident == parameter).flat_map(|it| &it.bounds);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let stated = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(it) if it.bounded_ty.to_token_stream().to_string() == parameter => {
            Some(&it.bounds)
        }
        _ => None,
    });
    traits(own.chain(stated.flatten())).collect()
}

impl<'a> Context<'a> {
    fn all_items(&self) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.unit.modules.iter().flat_map(|module| &module.items)
    }

    /// The item that a path starts with, in this module or in another.
    fn find(&self, path: &Path) -> Option<&'a Item> {
        let named = |module: &'a Module, name: &str| {
            module.items.iter().find(|item| items::name(item).is_some_and(|own| own == name))
        };
        match self.module.links.get(&key(&item_path(path))) {
            Some(Link::Item(id, name)) => {
                named(self.unit.modules.iter().find(|module| module.id == *id)?, name)
            }
            Some(_) => None,
            None => named(
                self.module,
                &name_of(&path.segments.iter().find(|segment| segment.ident != "self")?.ident),
            ),
        }
    }

    pub fn declaration(&self, named: &Named) -> Option<&'a Item> {
        let module = self.unit.modules.iter().find(|module| Some(module.id) == named.home)?;
        module
            .items
            .iter()
            .find(|item| items::is_type(item) && items::name(item).is_some_and(|name| *name == named.name))
    }

    /// Whether the path starts with a scalar type, or with an alias, which may be of one.
    pub fn is_scalar(&self, path: &Path) -> bool {
        match self.find(path) {
            Some(Item::Type(alias)) => {
                scalar_type(&alias.ty).is_some()
                    || matches!(&*alias.ty, syn::Type::Path(ty) if !matches!(self.find(&ty.path), Some(Item::Struct(_) | Item::Enum(_))))
            }
            Some(_) => false,
            None => {
                let first = &significant(path)[0].ident;
                scalar_named(&name_of(first)).is_some() || crate::builtins::is_primitive(first)
            }
        }
    }

    /// Whether a generic argument is a constant, other than a parameter.
    pub fn is_constant(&self, path: &Path) -> bool {
        let is_parameter = |generics: &&Generics| {
            generics
                .type_params()
                .map(|it| &it.ident)
                .chain(generics.const_params().map(|it| &it.ident))
                .any(|name| path.is_ident(name))
        };
        is_in_capitals(&name_of(last_name(path)))
            && !self.generics.iter().any(is_parameter)
            && !self.find(path).is_some_and(items::is_type)
    }

    pub fn is_size_constant(&self, name: &str) -> bool {
        self.all_items().any(
            |item| matches!(item, Item::Const(item) if item.ident == name && crate::syntax::is_size(&item.ty)),
        )
    }

    fn signatures(&self, name: &'a Ident) -> impl Iterator<Item = &'a Signature> + use<'a> {
        let members = self.all_items().flat_map(super::members).flatten();
        members.filter_map(move |member| member.signature.filter(|_| member.name == name))
    }

    /// Whether an `impl` or a trait of the user's has a function of that name.
    pub fn declares_member(&self, name: &'a Ident) -> bool {
        self.signatures(name).next().is_some()
    }

    pub fn is_constant_member(&self, name: &'a Ident) -> bool {
        self.declares_member(name) && self.signatures(name).all(|signature| signature.constness.is_some())
    }

    pub fn receivers(&self, name: &'a Ident) -> impl Iterator<Item = &'a syn::Receiver> + use<'a> {
        self.signatures(name).filter_map(Signature::receiver)
    }

    /// Whether each struct in the type has been given a zero.
    pub fn has_zeros(&self, ty: &Ty) -> bool {
        !ty.any(&|ty| match ty {
            Ty::Named(named) => {
                !self.declaration(named).is_some_and(super::gets_zero)
                    || !named.fields.iter().all(|field| self.has_zeros(field))
            }
            _ => false,
        })
    }

    /// The bounds of a type parameter, and their supertraits.
    fn bounds(&self, parameter: &str) -> Vec<&'a TraitBound> {
        let mut bounds =
            Vec::from_iter(self.generics.iter().flat_map(|generics| bounds_of(generics, parameter)));
        let mut seen = HashSet::new();
        for index in 0.. {
            let Some(bound) = bounds.get(index) else { break };
            if let Some(declared) =
                self.declared_trait(last_name(&bound.path)).filter(|it| seen.insert(&it.ident))
            {
                bounds.extend(traits(&declared.supertraits));
            }
        }
        bounds
    }

    fn declared_trait(&self, name: &Ident) -> Option<&'a syn::ItemTrait> {
        self.all_items().find_map(|item| {
            if let Item::Trait(item) = item { Some(item).filter(|item| item.ident == *name) } else { None }
        })
    }

    fn is_bounded(&self, parameter: &str, wanted: &str) -> bool {
        let implies = |name: &Ident| match wanted {
            "Clone" => name == "Copy",
            "PartialOrd" | "Eq" => name == "Ord",
            "PartialEq" => is_among(name, "Eq PartialOrd Ord"),
            _ => false,
        };
        self.bounds(parameter)
            .iter()
            .map(|bound| last_name(&bound.path))
            .any(|name| name == wanted || implies(name))
    }

    pub fn is_copy(&self, ty: &Ty) -> bool {
        match ty {
            Ty::Scalar(_) | Ty::Size(_) | Ty::Pointer { .. } | Ty::Callable | Ty::Number(_) => true,
            Ty::Unknown | Ty::Slice(_) => false,
            Ty::Reference { mutable, .. } => !mutable,
            Ty::Array(element, _) => self.is_copy(element),
            Ty::Tuple(parts) => parts.iter().all(|part| self.is_copy(part)),
            Ty::Parameter(name) => self.is_bounded(name, "Copy"),
            Ty::Named(named) => {
                let is_copy = match self.declaration(named) {
                    Some(item) => super::derives(item, "Copy"),
                    None => ["Option", "Result", "PhantomData"].contains(&&*named.name),
                };
                is_copy && named.arguments.iter().all(|argument| self.is_copy(argument))
            }
        }
    }

    /// A kernel can format a struct or an enum that does not derive `Debug`.
    pub fn is_printable(&self, ty: &Ty) -> bool {
        !ty.any(&|ty| match ty {
            Ty::Unknown | Ty::Callable | Ty::Parameter(_) => true,
            Ty::Named(named) if named.home.is_some() => {
                !self.declaration(named).is_some_and(|item| super::derives(item, "Debug"))
            }
            _ => false,
        })
    }

    fn implements(&self, ty: &Ty, name: &Ident) -> bool {
        const OF_NUMBERS: &str =
            "Add Sub Mul Div Rem AddAssign SubAssign MulAssign DivAssign RemAssign PartialOrd";
        match ty {
            _ if is_among(name, "Sized Send Sync Fn FnMut FnOnce") => true,
            Ty::Parameter(parameter) => self.is_bounded(parameter, &name_of(name)),
            _ if name == "Copy" => self.is_copy(ty),
            Ty::Scalar(scalar) | Ty::Size(scalar) if self.declared_trait(name).is_none() => match name {
                _ if is_among(name, "Clone Default PartialEq Into From") => true,
                _ if is_among(name, OF_NUMBERS) => *scalar != Scalar::Bool && is_primitive(ty) || is_half(ty),
                _ if name == "Neg" => is_half(ty) || is_primitive(ty) && !scalar.is_unsigned(),
                _ => scalar.is_integer(),
            },
            // Lowering has found the `impl`, if it is used.
            _ => *ty != Ty::Unknown,
        }
    }
}

/// Every bound must be a trait that rustc can find.
pub fn check_signature(context: &Context, signature: &Signature) -> Doubt {
    let generics = &signature.generics;
    let is_found = |bound: &TraitBound| {
        let name = last_name(&bound.path);
        is_standard(&bound.path)
            || matches!(context.find(&bound.path), Some(Item::Trait(_)))
            || crate::builtins::named(name).is_some()
            || context.library_names.iter().any(|known| key(known) == key(&bound.path))
    };
    let has_defaults = generics.type_params().any(|it| it.default.is_some())
        || generics.const_params().any(|it| it.default.is_some());
    let mut bounds =
        generics.type_params().flat_map(|parameter| bounds_of(generics, &name_of(&parameter.ident)));
    doubt_unless(!has_defaults && bounds.all(is_found))
}

/// `method` is that of the operator's trait.
pub fn check_operator(context: &Context, ty: &Ty, method: &str) -> Doubt {
    let Ty::Parameter(parameter) = ty else { return doubt_unless(matches!(ty, Ty::Named(_))) };
    let is_its_trait = |bound: &&TraitBound| {
        let has_output = items::words(bound.to_token_stream()).iter().any(|word| word == "Output");
        name_of(last_name(&bound.path)).to_lowercase() == method.replace('_', "")
            && (has_output || method.ends_with("assign"))
    };
    doubt_unless(match method {
        "eq" => context.is_bounded(parameter, "PartialEq"),
        "partial_cmp" => context.is_bounded(parameter, "PartialOrd"),
        _ => context.bounds(parameter).iter().any(is_its_trait),
    })
}

/// A method, a function or a constant of a type parameter.
pub fn check_method(context: &Context, parameter: &str, name: &Ident) -> Doubt {
    const STANDARD: [(&str, &str); 6] = [
        ("Clone", "clone"),
        ("Default", "default"),
        ("Ord", "min max clamp"),
        ("Into", "into"),
        ("From", "from"),
        ("IntoIterator", "into_iter"),
    ];
    // Its specimen has only the methods of its bounds, and those that any type may derive.
    if parameter.starts_with("__") {
        return doubt_unless(!is_among(name, "clone min max clamp"));
    }
    let declares = |bound: &&TraitBound| {
        let declared = context.declared_trait(last_name(&bound.path));
        declared.is_some_and(|declared| {
            declared.items.iter().filter_map(items::member_name).any(|member| member == name)
        })
    };
    doubt_unless(
        context.bounds(parameter).iter().any(declares)
            || context.is_bounded(parameter, "Iterator")
            || STANDARD
                .iter()
                .any(|(bound, names)| is_among(name, names) && context.is_bounded(parameter, bound)),
    )
}

/// The type that an argument of type `given` gives the parameter.
fn inferred<'t>(parameter: &Ident, declared: &syn::Type, given: &'t Ty) -> Option<&'t Ty> {
    match (declared, given) {
        (syn::Type::Path(declared), _) => declared.path.is_ident(parameter).then_some(given),
        (syn::Type::Reference(declared), Ty::Reference { to, .. }) => inferred(parameter, &declared.elem, to),
        (
            syn::Type::Array(syn::TypeArray { elem, .. }) | syn::Type::Slice(syn::TypeSlice { elem, .. }),
            Ty::Array(given, _) | Ty::Slice(given),
        ) => inferred(parameter, elem, given),
        _ => None,
    }
}

/// A call of a path, with arguments of those types.
pub fn check_call(context: &Context, callee: &Path, arguments: &[&Ty]) -> Doubt {
    let Some(Item::Fn(function)) = context.find(callee) else { return Doubt::None };
    let generics = &function.sig.generics;
    let given = match &callee.segments[callee.segments.len() - 1].arguments {
        syn::PathArguments::AngleBracketed(list) => list.args.len(),
        _ => 0,
    };
    let is_met = |parameter: &syn::TypeParam| {
        let mut found =
            function.sig.inputs.iter().zip(arguments).filter_map(|(input, argument)| match input {
                FnArg::Typed(input) => inferred(&parameter.ident, &input.ty, argument),
                FnArg::Receiver(_) => None,
            });
        let (ty, bounds) = (found.next(), bounds_of(generics, &name_of(&parameter.ident)));
        bounds.iter().map(|bound| last_name(&bound.path)).all(|name| match ty {
            Some(ty) => context.implements(ty, name),
            None => context.declared_trait(name).is_some(),
        })
    };
    let is_whole = given == 0 || given == generics.params.len() - generics.lifetimes().count();
    doubt_unless(is_whole && generics.type_params().all(is_met))
}
