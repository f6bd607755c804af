//! Lowers structs and enums: their types, and the expressions that make them.
//!
//! A struct is a record of its fields. An enum is a record of its tag and then of one record for each variant, in which
//! those of the other variants are zero. So a variant that is known at compile time costs nothing.

use super::function::Call;
use super::path::Named;
use super::{Lowered, Lowerer, Operand};
use crate::resolve::{Adt, Definition, Namespace};
use crate::spans::Extent;
use crate::syntax::{Generic, last_segment, member_name, name_of};
use std::rc::Rc;
use syn::{ExprStruct, Fields, Member, Meta};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Instance, Term};

/// How an enum tells its variants apart.
pub struct Tags {
    /// A `bool` where that will do, since a wave keeps it in scalar registers.
    pub ty: Scalar,
    /// Each variant's discriminant.
    pub numbers: Vec<i128>,
}

/// A struct, or a variant of an enum, with its type.
#[derive(Clone)]
pub struct Variant {
    pub adt: Rc<Adt>,
    pub index: usize,
    pub ty: Term,
}

impl Variant {
    pub fn fields(&self) -> &Fields {
        &self.adt.variants[self.index].fields
    }
}

/// The integer type in an enum's `#[repr]`.
fn integer_repr(adt: &Adt) -> Option<Term> {
    adt.listed("repr")
        .iter()
        .find_map(|word| super::types::primitive_named(&name_of(word.path().get_ident()?)))
}

fn has_repr(adt: &Adt, name: &str) -> bool {
    adt.listed("repr").iter().any(|word| word.path().is_ident(name))
}

fn layout_of(adt: &Adt) -> Repr {
    let number = |name: &str| {
        let words = adt.listed("repr").into_iter().filter(|word| word.path().is_ident(name));
        let parse = |word: Meta| {
            word.require_list().ok()?.parse_args::<syn::LitInt>().ok()?.base10_parse::<u32>().ok()
        };
        words.map(|word| parse(word).filter(|number| number.is_power_of_two()).unwrap_or(1)).max()
    };
    Repr { align: number("align"), packed: number("packed") }
}

impl Lowerer<'_> {
    pub(super) fn adt_of(&mut self, ty: Term) -> Option<Rc<Adt>> {
        match self.instance(ty)?.record.kind {
            RecordKind::Struct(identity) | RecordKind::Enum(identity) => Some(self.program.adt(identity)),
            _ => None,
        }
    }

    /// Whether rustc lays a record out as we do.
    pub(super) fn has_fixed_layout(&mut self, ty: Term) -> bool {
        self.adt_of(ty).is_some_and(|adt| match adt.is_enum {
            true => {
                (has_repr(&adt, "C") || integer_repr(&adt).is_some())
                    && adt.variants.iter().all(|it| it.fields.is_empty())
            }
            false => has_repr(&adt, "C") || has_repr(&adt, "transparent"),
        })
    }

    pub(super) fn adt_type(&mut self, adt: &Rc<Adt>, generic: Generic) -> Term {
        self.declared_type(Rc::as_ptr(adt).cast(), adt.scope, &adt.generics, generic, |this, arguments| {
            let mut variants: Vec<_> =
                adt.variants.iter().map(|variant| this.field_types(&variant.fields)).collect();
            if variants.iter().flatten().any(|&(_, field)| this.is_error(field)) && !this.calls.is_audit {
                return Term::ERROR;
            }
            let fields = if adt.is_enum {
                let tag = ("tag".into(), this.tags(adt).ty.into());
                let payload = |(variant, fields): (&syn::Variant, _)| {
                    let payload = this.terms().record(Record::new(RecordKind::Tuple, "", fields), Vec::new());
                    (name_of(&variant.ident).into(), payload)
                };
                std::iter::once(tag).chain(adt.variants.iter().zip(variants).map(payload)).collect()
            } else {
                variants.remove(0)
            };
            let mut name = name_of(&adt.name);
            name.extend(
                (!arguments.is_empty()).then(|| format!("<{}>", vec!["{}"; arguments.len()].join(", "))),
            );
            let record = Record { repr: layout_of(adt), ..Record::new(adt.kind(), name, fields) };
            let (ty, location) = (this.terms().record(record, arguments), this.locate(&adt.name));
            this.within_limit(ty, location)
        })
    }

    fn field_types(&mut self, fields: &Fields) -> Vec<(Box<str>, Term)> {
        let named = fields.members().map(|member| member_name(&member).into());
        named.zip(fields).map(|(name, field)| (name, self.ty(&field.ty))).collect()
    }

    pub(super) fn tags(&mut self, adt: &Adt) -> Rc<Tags> {
        if let Some(tags) = self.types.tags.get(&adt.identity) {
            return Rc::clone(tags);
        }
        let (repr, mut numbers) = (integer_repr(adt), Vec::<i128>::new());
        for variant in &adt.variants {
            let written = variant.discriminant.as_ref().and_then(|(_, number)| {
                let site = self.locate(number);
                self.in_scope(adt.scope, site, |this| this.known_integer(number, repr.unwrap_or(Term::ISIZE)))
            });
            let number = written.unwrap_or(numbers.last().map_or(0, |last| last + 1));
            if numbers.contains(&number) {
                self.error(&variant.ident, format!("another variant has the discriminant {number} too"));
            }
            numbers.push(number);
        }
        let ty = match repr.map(|repr| self.shape(repr)) {
            Some(wavesmith_runtime::typeck::Shape::Scalar(scalar)) => scalar,
            _ if numbers == [0, 1] && !has_repr(adt, "C") => Scalar::Bool,
            _ => [Scalar::U32, Scalar::I32]
                .into_iter()
                .find(|ty| numbers.iter().all(|it| ty.range().contains(it)))
                .unwrap_or(Scalar::I64),
        };
        let tags = Rc::new(Tags { ty, numbers });
        self.types.tags.insert(adt.identity, Rc::clone(&tags));
        tags
    }

    fn tag(&mut self, adt: &Adt, index: usize, location: Location) -> Operand {
        let tags = self.tags(adt);
        self.constant(tags.ty, tags.numbers[index] as u64 & tags.ty.mask(), location)
    }

    /// Whether an enum whose tag this is has that variant. `None` if it has no other.
    pub(super) fn is_variant(&mut self, adt: &Adt, index: usize, tag: Operand) -> Option<Operand> {
        Some(match (self.tags(adt).ty, index) {
            _ if adt.variants.len() == 1 => return None,
            (Scalar::Bool, 0) => self.assign(Operator::Not, &[tag], tag.location),
            (Scalar::Bool, _) => tag,
            _ => {
                let own = self.tag(adt, index, tag.location);
                self.assign(Operator::Compare(Comparison::Eq), &[tag, own], tag.location)
            }
        })
    }

    /// The record that holds the variant's fields.
    pub(super) fn payload(&mut self, variant: &Variant) -> Option<(Term, Rc<Instance>)> {
        let ty = if variant.adt.is_enum {
            self.instance(variant.ty)?.field(1 + variant.index)
        } else {
            variant.ty
        };
        Some((ty, self.instance(ty)?))
    }

    /// The variant with those fields, which have its types.
    pub(super) fn construct(&mut self, variant: &Variant, fields: &[Operand], location: Location) -> Operand {
        let Some((ty, _)) = self.payload(variant) else { return Operand { value: self.mistake(), location } };
        if self.user_implements(variant.ty, "Drop") {
            self.error_at(
                location,
                format!("a kernel runs no destructors, and `{}` has one", variant.adt.name),
            );
        }
        let payload = self.record(fields, ty, location);
        let value = match variant.adt.is_enum {
            true => {
                let tag = self.tag(&variant.adt, variant.index, location);
                self.enum_value(variant.ty, tag, Some((variant.index, payload)))
            }
            false => payload,
        };
        // The type may have grown, now that its parameters are known.
        let ty = self.within_limit(variant.ty, location);
        if self.is_error(ty) { Operand { value: self.mistake(), location } } else { value }
    }

    /// An enum with that tag, whose variants are all zero but for one that is given.
    pub(super) fn enum_value(&mut self, ty: Term, tag: Operand, given: Option<(usize, Operand)>) -> Operand {
        let (instance, mut fields) = (self.instance(ty).expect("it is an enum"), vec![tag]);
        for (index, payload) in instance.fields().skip(1).enumerate() {
            fields.push(match given {
                Some((own, operand)) if own == index => operand,
                _ => self.zero(payload, tag.location),
            });
        }
        self.record(&fields, ty, tag.location)
    }

    /// The struct or the variant that a path names.
    pub(super) fn as_variant(&mut self, named: &Named) -> Option<Variant> {
        let (ty, name) = match named {
            Named::Item(Definition::Variant(adt, index), generic) => {
                return Some(Variant {
                    adt: Rc::clone(adt),
                    index: *index,
                    ty: self.adt_type(adt, *generic),
                });
            }
            Named::Item(Definition::Adt(adt), generic) if !adt.is_enum => {
                return Some(Variant { adt: Rc::clone(adt), index: 0, ty: self.adt_type(adt, *generic) });
            }
            Named::Item(item @ (Definition::Alias(_) | Definition::Type(_)), generic) => {
                (self.item_type(item.clone(), *generic), None)
            }
            Named::Member(owner, None, generic) => (*owner, Some(name_of(generic.name))),
            _ => return None,
        };
        let adt = self.adt_of(ty)?;
        let index = name.map_or((!adt.is_enum).then_some(0), |name| adt.variant(&name))?;
        Some(Variant { adt, index, ty })
    }

    /// As [`Self::as_variant`], for a path that must name one.
    pub(super) fn variant_named(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        namespace: Namespace,
    ) -> Result<Variant, Value> {
        let named = self.resolve(qself, path, namespace);
        let variant = self.as_variant(&named);
        let owner = match (&variant, named) {
            (Some(variant), _) => Some(variant.ty),
            (None, Named::Member(owner, ..)) => Some(owner),
            (None, Named::Item(Definition::Type(ty), _)) => Some(ty),
            _ => None,
        };
        match variant {
            _ if owner.is_some_and(|owner| self.is_error(owner)) => Err(self.mistake()),
            Some(variant) => Ok(variant),
            None => {
                let name = crate::free_names::key(path);
                let message =
                    format!("`{name}` is no struct or variant of this kernel or of a `#[kernels]` module");
                Err(self.error(Extent::of(path), message))
            }
        }
    }

    /// Lets what is expected settle the variant's generic arguments, before its fields are lowered.
    pub(super) fn apply_hint(&mut self, ty: Term, hint: Option<Term>, location: Location) {
        // What is expected behind a `&[T]` may be an array.
        let hint = hint.filter(|&hint| !self.is_slice(hint));
        if let Some(hint) =
            hint.filter(|&hint| self.reference(hint).is_none() && self.terms().may_unify(ty, hint))
        {
            self.unify_loosely(ty, hint, location);
        }
    }

    /// `Some(x)`, or `Pair(a, b)`.
    pub(super) fn call_constructor(&mut self, variant: Variant, call: Call) -> Lowered {
        let (name, location) = (call.generic.name, self.locate(call.generic.name));
        let Some((_, payload)) = self.payload(&variant) else { return Err(self.excuse_arguments(call)) };
        match variant.fields() {
            Fields::Unnamed(_) => self.check_arity(name, call.arguments.len(), payload.fields().len())?,
            Fields::Named(_) => {
                return Err(self.error(name, format!("`{name}` has named fields; write `{name} {{ .. }}`")));
            }
            Fields::Unit => {
                return Err(self.error(name, format!("`{name}` has no fields; leave out the brackets")));
            }
        }
        self.apply_hint(variant.ty, call.hint, location);
        let fields: Vec<_> =
            call.arguments.iter().zip(payload.fields()).map(|(&it, ty)| self.argument(it, ty)).collect();
        Ok(Some(self.construct(&variant, &fields, location).value))
    }

    /// The number of each of the members among the variant's fields. All must be there, unless the rest are provided for.
    pub(super) fn field_numbers(
        &mut self,
        payload: &Instance,
        members: &[&Member],
        has_rest: bool,
        path: &syn::Path,
    ) -> Result<Vec<usize>, Value> {
        let (known, mut numbers): (Vec<_>, _) =
            (payload.record.fields.iter().map(|(own, _)| &**own).collect(), Vec::new());
        for member in members {
            let name = member_name(member);
            match known.iter().position(|own| *own == name) {
                Some(number) if numbers.contains(&number) => {
                    return Err(self.error(Extent::of(member), format!("`{name}` is given twice")));
                }
                Some(number) => numbers.push(number),
                None => {
                    return Err(
                        self.error(Extent::of(member), crate::suggest::unknown("field", &name, &known))
                    );
                }
            }
        }
        match (0..known.len()).find(|number| !has_rest && !numbers.contains(number)) {
            Some(missing) => {
                Err(self.error(Extent::of(path), format!("the field `{}` is missing", known[missing])))
            }
            None => Ok(numbers),
        }
    }

    pub(super) fn struct_literal(
        &mut self,
        written: &ExprStruct,
        hint: Option<Term>,
    ) -> Result<Operand, Value> {
        let variant = self.variant_named(written.qself.as_ref(), &written.path, Namespace::Types);
        if variant.is_err() {
            written.fields.iter().for_each(|field| _ = self.value(&field.expr, None));
        }
        let (variant, location) = (variant?, self.locate(&last_segment(&written.path).ident));
        let (_, payload) = self.payload(&variant).expect("it is no mistake");
        let members: Vec<_> = written.fields.iter().map(|field| &field.member).collect();
        let numbers = self.field_numbers(&payload, &members, written.rest.is_some(), &written.path)?;
        self.apply_hint(variant.ty, hint, location);
        let mut fields = vec![None; payload.fields().len()];
        for (field, number) in written.fields.iter().zip(numbers) {
            fields[number] = Some(self.value_as(&field.expr, payload.field(number)));
        }
        let rest = match &written.rest {
            Some(rest) if variant.adt.is_enum => {
                return Err(self.error(&**rest, "only a struct takes its other fields from `..`"));
            }
            Some(rest) => {
                let ty = self.terms().with_new_origins(variant.ty);
                Some(self.value_as(rest, ty))
            }
            None => None,
        };
        let field = |(number, given): (usize, Option<Operand>)| {
            given.or_else(|| {
                let kept = self.field(rest?, number);
                Some(self.coerce(kept, payload.field(number)))
            })
        };
        let fields: Vec<_> = fields.into_iter().enumerate().filter_map(field).collect();
        Ok(self.construct(&variant, &fields, location))
    }

    /// The prelude's struct or variant of that name, with those fields.
    pub(super) fn construct_ours(&mut self, name: &str, fields: &[Operand], location: Location) -> Operand {
        let variant = self.our_variant(name, location);
        let (_, payload) = self.payload(&variant).expect("the prelude has no mistakes");
        let fields: Vec<_> =
            fields.iter().zip(payload.fields()).map(|(&field, ty)| self.coerce(field, ty)).collect();
        self.construct(&variant, &fields, location)
    }

    pub(super) fn our_variant(&mut self, name: &str, location: Location) -> Variant {
        let definition =
            self.program.prelude_item(name, Namespace::Types, self.spans).expect("the prelude has it");
        let word = self.word(name, location);
        self.as_variant(&Named::Item(definition, (&word).into())).expect("it is a struct or a variant")
    }
}
