//! Lowers types to terms of inference, and keeps what the identities in them stand for.

use super::closure::Closure;
use super::loops::LoopBody;
use super::path::Named;
use super::reference::Origin;
use super::{Lowerer, Operand};
use crate::resolve::{Alias, Bound, Definition, Namespace, ScopeId};
use crate::spans::Extent;
use crate::suggest;
use crate::syntax::{Generic, name_of, scalar_named, ungroup_type};
use std::collections::HashMap;
use std::rc::Rc;
use syn::TypeParamBound;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// What a [`RecordKind::Other`] is.
#[derive(Clone)]
pub enum Other {
    /// `[T]`. Like the next three it has no values, but is what a reference refers to.
    Slice,
    /// `Tensor<T, RANK>`, of which `Matrix<T>` is the case of rank 2.
    Strided,
    LdsTile,
    LdsRing,
    /// `global_id()` and its kin, before an axis is chosen.
    Position(fn(Axis) -> Input),
    /// A string literal, which can only be a message.
    Text(Rc<str>),
    Closure(Rc<Closure>),
    LoopBody(Rc<LoopBody>),
}

const SLICE: Identity = Identity(0);
const STRIDED: Identity = Identity(1);
const LDS_TILE: Identity = Identity(2);
const LDS_RING: Identity = Identity(3);

pub struct Types {
    others: Vec<Other>,
    origins: Vec<Origin>,
    origin_identities: HashMap<Origin, Identity>,
    /// The structs, enums and aliases without parameters that have been lowered, by their addresses.
    lowered: HashMap<*const (), Term>,
    /// Those that are being lowered.
    open: Vec<*const ()>,
    /// The tag of each variant of the enums that have been lowered.
    pub tags: HashMap<Identity, Rc<super::adt::Tags>>,
    /// Whether mistakes go unreported, as in the header of an `impl` that may be the host's alone.
    pub is_quiet: bool,
}

impl Default for Types {
    fn default() -> Self {
        Types {
            others: vec![Other::Slice, Other::Strided, Other::LdsTile, Other::LdsRing],
            origins: Vec::new(),
            origin_identities: HashMap::new(),
            lowered: HashMap::new(),
            open: Vec::new(),
            tags: HashMap::new(),
            is_quiet: false,
        }
    }
}

impl Types {
    pub fn origin_identity(&mut self, origin: Origin) -> Identity {
        *self.origin_identities.entry(origin).or_insert_with_key(|origin| {
            self.origins.push(origin.clone());
            Identity(self.origins.len() as u32 - 1)
        })
    }

    pub fn origin(&self, identity: Identity) -> Origin {
        self.origins[identity.0 as usize].clone()
    }

    pub fn new_kind(&mut self, other: Other) -> RecordKind {
        self.others.push(other);
        RecordKind::Other(Identity(self.others.len() as u32 - 1))
    }
}

/// The scalar, `usize` or `isize` of that name.
pub fn primitive_named(name: &str) -> Option<Term> {
    match name {
        "usize" => Some(Term::USIZE),
        "isize" => Some(Term::ISIZE),
        _ => scalar_named(name).map(Term::from),
    }
}

const OWN_TYPES: [&str; 7] = ["Tile", "WaveTile", "Prng", "Matrix", "Tensor", "LdsTile", "LdsRing"];

pub fn is_builtin_type(name: &str) -> bool {
    OWN_TYPES.contains(&name) || primitive_named(name).is_some()
}

/// Why a word is no type.
pub fn unknown_type(name: &str) -> String {
    match name {
        "Vec" | "Box" | "String" | "Rc" | "Arc" | "HashMap" | "BTreeMap" | "VecDeque" => {
            format!("a kernel cannot allocate, so it has no `{name}`; use an array, LDS or a slice")
        }
        "u128" | "i128" => "a kernel's widest integers have 64 bits".into(),
        "char" | "str" => "kernels have no text, but for messages".into(),
        _ => {
            let known = Scalar::ALL
                .map(Scalar::name)
                .into_iter()
                .chain(["usize", "isize", "Option"])
                .chain(OWN_TYPES);
            let help = suggest::nearest(name, known)
                .unwrap_or_else(|| "; yours must be in the kernel or in a `#[kernels]` module".into());
            format!("unknown type `{name}`{help}")
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn other(&mut self, ty: Term) -> Option<Other> {
        let RecordKind::Other(identity) = self.instance(ty)?.record.kind else { return None };
        Some(self.types.others[identity.0 as usize].clone())
    }

    pub(super) fn is_slice(&mut self, ty: Term) -> bool {
        matches!(self.other(ty), Some(Other::Slice))
    }

    pub(super) fn is_strided(&mut self, ty: Term) -> bool {
        matches!(self.other(ty), Some(Other::Strided))
    }

    /// Whether it is a matrix, an LDS tile or the like.
    pub(super) fn is_view(&mut self, ty: Term) -> bool {
        matches!(self.other(ty), Some(Other::Strided | Other::LdsTile | Other::LdsRing))
    }

    pub(super) fn is_unsized(&mut self, ty: Term) -> bool {
        self.is_slice(ty) || self.is_view(ty)
    }

    fn unsized_type(&mut self, identity: Identity, name: &str, arguments: Vec<Term>) -> Term {
        self.terms().record(Record::new(RecordKind::Other(identity), name, Vec::new()), arguments)
    }

    pub(super) fn slice_type(&mut self, element: Term) -> Term {
        self.unsized_type(SLICE, "[{}]", vec![element])
    }

    pub(super) fn strided_type(&mut self, element: Term, rank: Term) -> Term {
        let is_matrix = self.terms().length(rank) == Static::Number(2);
        self.unsized_type(
            STRIDED,
            if is_matrix { "Matrix<{}>" } else { "Tensor<{}, {}>" },
            vec![element, rank],
        )
    }

    /// Given the element, the sides and, for a ring, the slots.
    pub(super) fn shared_type(&mut self, arguments: Vec<Term>) -> Term {
        match arguments.len() {
            3 => self.unsized_type(LDS_TILE, "LdsTile<{}, {}, {}>", arguments),
            _ => self.unsized_type(LDS_RING, "LdsRing<{}, {}, {}, {}>", arguments),
        }
    }

    /// A value without fields, of a type of its own.
    pub(super) fn opaque_value(&mut self, other: Other, name: &str, location: Location) -> Operand {
        let kind = self.types.new_kind(other);
        let ty = self.terms().record(Record::new(kind, name, Vec::new()), Vec::new());
        self.record(&[], ty, location)
    }

    /// The type, or the error type if it has too many fields or any mistaken one.
    pub(super) fn within_limit(&mut self, ty: Term, location: Location) -> Term {
        if self.terms().fields_within(ty) <= MAX_FIELDS {
            return ty;
        }
        self.error_at(
            location,
            format!("a type has at most {MAX_FIELDS} fields, those of its fields included"),
        );
        Term::ERROR
    }

    pub(super) fn type_error(&mut self, extent: impl Into<Extent>, message: impl Into<String>) -> Term {
        self.error(extent, message);
        Term::ERROR
    }

    /// The type of a value.
    pub(super) fn ty(&mut self, written: &syn::Type) -> Term {
        let ty = self.referent_type(written);
        if !self.is_unsized(ty) {
            return ty;
        }
        let name = self.describe(ty);
        self.type_error(
            Extent::of(written),
            format!("this is only behind a reference: write `&{name}` or `&mut {name}`"),
        )
    }

    /// Any type, even one that is only behind a reference.
    pub(super) fn referent_type(&mut self, written: &syn::Type) -> Term {
        let problem = match ungroup_type(written) {
            syn::Type::Infer(_) | syn::Type::Never(_) => return self.terms().unknown(),
            syn::Type::Array(array) => {
                let (element, length) = (self.ty(&array.elem), self.length_term(&array.len));
                let is_mistaken = self.is_error(element) || self.is_error(length);
                return if is_mistaken {
                    Term::ERROR
                } else {
                    self.terms().add(Shape::Array(element, length))
                };
            }
            syn::Type::Ptr(pointer) => {
                let mutable = matches!(pointer.mutability, syn::PointerMutability::Mut(_));
                let element = self.stored_type(&pointer.elem, Memory::Pointer);
                return self.terms().add(Shape::Pointer { element, mutable });
            }
            syn::Type::Reference(reference) => {
                let target = self.referent_type(&reference.elem);
                return match self.is_error(target) {
                    true => target,
                    false => self.reference_type(target, reference.mutability.is_some()),
                };
            }
            syn::Type::Slice(slice) => {
                let element = self.ty(&slice.elem);
                return self.slice_type(element);
            }
            syn::Type::Tuple(tuple) => {
                let fields: Vec<_> = tuple.elems.iter().map(|field| self.ty(field)).collect();
                let (ty, location) = (self.terms().tuple(fields), self.locate(tuple.paren_token.span.join()));
                return self.within_limit(ty, location);
            }
            syn::Type::Path(path) => return self.path_type(path.qself.as_ref(), &path.path),
            syn::Type::ImplTrait(bounds) => {
                let ty = self.unknown_parameter();
                self.add_bounds(ty, &bounds.bounds);
                return ty;
            }
            // Each function has a type of its own, since every call is inlined.
            syn::Type::FnPtr(_) => return self.unknown_parameter(),
            syn::Type::TraitObject(_) => {
                "a kernel has no `dyn`, since it inlines every call; use `impl Trait` or an enum"
            }
            _ => "kernels do not have this kind of type",
        };
        self.type_error(Extent::of(written), problem)
    }

    pub(super) fn add_bounds<'b>(&mut self, ty: Term, bounds: impl IntoIterator<Item = &'b TypeParamBound>) {
        let bound = |bound: &TypeParamBound| match bound {
            TypeParamBound::Trait(it) if it.maybe.is_none() => {
                Some(Bound { ty, path: Rc::new(it.path.clone()) })
            }
            _ => None,
        };
        let scope = self.frame.scope;
        self.program[scope].bounds.extend(bounds.into_iter().filter_map(bound));
    }

    pub(super) fn path_type(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) -> Term {
        match self.resolve(qself, path, Namespace::Types) {
            Named::Item(definition, generic) => self.item_type(definition, generic),
            Named::Member(owner, of, generic) => self.associated_type(owner, of.as_ref(), generic),
            Named::Builtin(generic) if is_builtin_type(&name_of(generic.name)) => self.builtin_type(generic),
            _ => {
                let name = crate::free_names::key(path);
                match self.unknown_names.contains(&name) {
                    true => Term::ERROR,
                    false => self.type_error(Extent::of(path), unknown_type(&name)),
                }
            }
        }
    }

    /// The type that an item is, with those generic arguments.
    pub(super) fn item_type(&mut self, definition: Definition, generic: Generic) -> Term {
        match definition {
            Definition::Adt(adt) | Definition::Variant(adt, _) => self.adt_type(&adt, generic),
            Definition::Alias(alias) => self.alias_type(&alias, alias.scope, generic),
            Definition::Type(ty) if self.generics(generic, []).is_ok() => self.terms().with_new_origins(ty),
            Definition::Type(_) => Term::ERROR,
            Definition::Trait(_) => {
                let name = generic.name;
                self.type_error(
                    name,
                    format!("`{name}` is a trait; write `impl {name}`, or a parameter with that bound"),
                )
            }
            _ => self.type_error(generic.name, format!("`{}` is not a type", generic.name)),
        }
    }

    pub(super) fn alias_type(&mut self, alias: &Rc<Alias>, parent: ScopeId, generic: Generic) -> Term {
        let Some(written) = &alias.ty else { return self.terms().unknown() };
        if parent != alias.scope {
            let (scope, site) = (self.program.open(parent), self.locate(generic.name));
            return match self.bind_generics(scope, &alias.generics, generic) {
                Ok(_) => self.in_scope(scope, site, |this| this.referent_type(written)),
                Err(_) => Term::ERROR,
            };
        }
        self.declared_type(Rc::as_ptr(alias).cast(), parent, &alias.generics, generic, |this, _| {
            this.referent_type(written)
        })
    }

    /// Lowers the item at that address in an instance of its scope. `lower` is given its generic arguments.
    pub(super) fn declared_type(
        &mut self,
        item: *const (),
        parent: ScopeId,
        generics: &syn::Generics,
        generic: Generic,
        lower: impl FnOnce(&mut Self, Vec<Term>) -> Term,
    ) -> Term {
        if let (Some(&ty), None) = (self.types.lowered.get(&item), generic.arguments) {
            return self.terms().with_new_origins(ty);
        }
        let (scope, site) = (self.program.open(parent), self.locate(generic.name));
        let Ok(arguments) = self.bind_generics(scope, generics, generic) else { return Term::ERROR };
        if self.types.open.contains(&item) {
            return self.type_error(generic.name, format!("`{}` contains itself", generic.name));
        } else if self.admit(site).is_err() {
            return Term::ERROR;
        }
        let is_generic = !arguments.is_empty();
        self.types.open.push(item);
        self.calls.depth += 1;
        let ty = self.in_scope(scope, site, |this| lower(this, arguments));
        self.calls.depth -= 1;
        self.types.open.pop();
        let is_final = match self.terms().open_part(ty) {
            Some(TypeClass::Error) => !self.types.is_quiet,
            open => open.is_none(),
        };
        self.types.lowered.extend((is_final && !is_generic).then_some((item, ty)));
        self.terms().with_new_origins(ty)
    }

    pub(super) fn builtin_type(&mut self, generic: Generic) -> Term {
        let name = name_of(generic.name);
        let ty = match name.as_str() {
            "Tile" => self.tile_type(generic, Spread::Group),
            "WaveTile" => self.tile_type(generic, Spread::Wave),
            "Prng" => self.generics(generic, []).map(|[]| self.terms().add(Shape::Prng)),
            "Matrix" => self.memory_arguments(generic, ["T"]).map(|[element]| {
                let rank = self.terms().side(Static::Number(2));
                self.strided_type(element, rank)
            }),
            "Tensor" => self
                .memory_arguments(generic, ["T", "RANK"])
                .map(|[element, rank]| self.strided_type(element, rank)),
            "LdsTile" => {
                self.memory_arguments(generic, ["T", "ROWS", "COLS"]).map(|all| self.shared_type(all.into()))
            }
            "LdsRing" => self
                .memory_arguments(generic, ["T", "ROWS", "COLS", "SLOTS"])
                .map(|all| self.shared_type(all.into())),
            _ => self.generics(generic, []).map(|[]| primitive_named(&name).expect("it is the language's")),
        };
        ty.unwrap_or(Term::ERROR)
    }

    /// An element and then numbers, which may all be left out.
    fn memory_arguments<const N: usize>(
        &mut self,
        generic: Generic,
        names: [&str; N],
    ) -> Result<[Term; N], Value> {
        if generic.arguments.is_none() {
            return Ok(names.map(|_| self.terms().unknown()));
        }
        let given = self.generics(generic, names)?;
        let terms: [_; N] = std::array::from_fn(|index| match index {
            0 => self.generic_element(given[0]).unwrap_or(Term::ERROR),
            _ => self.generic_length(given[index]),
        });
        if terms.iter().any(|&term| self.is_error(term)) { Err(self.mistake()) } else { Ok(terms) }
    }

    /// The type of something in that kind of memory.
    pub(super) fn stored_type(&mut self, written: &syn::Type, memory: Memory) -> Term {
        let ty = self.ty(written);
        match self.objection_to_storing(ty, memory) {
            Some(problem) => self.type_error(Extent::of(written), problem),
            None => ty,
        }
    }

    pub(super) fn objection_to_storing(&mut self, ty: Term, memory: Memory) -> Option<String> {
        let problem = match self.shape(ty) {
            Shape::Array(element, _) => return self.objection_to_storing(element, memory),
            Shape::Prng => "a `Prng` cannot be in memory; keep a `u32` seed there",
            Shape::Tile(..) => "tiles in memory are parts of a `Matrix`, an `lds_tile` or an `lds_ring`",
            Shape::Scalar(scalar) if scalar != Scalar::Bool && scalar.bits() < 8 => {
                "numbers of 4 and 6 bits are packed, so in memory they are only in a `Matrix` or an LDS tile"
            }
            Shape::Record(instance) => match instance.record.kind {
                RecordKind::Reference { .. } | RecordKind::Other(_) => {
                    "memory cannot hold a reference or a closure; keep an index or a pointer in it"
                }
                // Only the kernel sees LDS, so any layout will do there.
                _ if !matches!(memory, Memory::Lds(_)) && !self.has_fixed_layout(ty) => {
                    let ty = self.describe(ty);
                    return Some(format!(
                        "Rust does not say how `{ty}` is laid out; in global memory a struct is `#[repr(C)]`, and an \
                         enum has a `#[repr]` and no fields"
                    ));
                }
                RecordKind::Enum(_) if !matches!(memory, Memory::Lds(_)) => return None,
                _ => return instance.fields().find_map(|field| self.objection_to_storing(field, memory)),
            },
            _ => return None,
        };
        Some(problem.into())
    }

    /// The type as the graph's declarations have it, in which nothing may be left to inference.
    pub(super) fn settled(&mut self, ty: Term, extent: impl Into<Extent>) -> Result<Type, Value> {
        self.terms().apply_default(ty);
        match self.terms().open_part(ty) {
            None => Ok(self.terms().export(ty)),
            Some(TypeClass::Error) => Err(self.mistake()),
            Some(_) => Err(self.error(
                extent,
                "this type must be known here; write it out, or give it in the call, as in `f::<..>(..)`",
            )),
        }
    }
}
