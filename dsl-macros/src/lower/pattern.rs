//! Lowers patterns: takes one with the place that it is matched against, and gives a test and the values of its names.
//!
//! Reading never traps, so the whole pattern is tested at once, without branches. As in Rust, a pattern that meets a
//! reference looks through it, and its names then borrow.

use super::adt::Variant;
use super::exhaustive::Cover;
use super::path::Named;
use super::place::{Intent, Place, Projection};
use super::{Lowerer, Operand};
use crate::free_names::is_capitalised;
use crate::resolve::{Definition, Namespace};
use crate::spans::Extent;
use crate::syntax::name_of;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprPath, Fields, Ident, Pat, PatIdent, RangeLimits, Token};
use wavesmith_runtime::ir::Operator::{And, Compare, Or};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Shape;

type Patterns = Punctuated<Pat, Token![,]>;

#[derive(Clone)]
pub struct Binding {
    name: Ident,
    is_mutable: bool,
    operand: Operand,
}

pub struct Matched {
    /// Whether the subject fits. `None` if everything does.
    pub test: Option<Operand>,
    pub cover: Cover,
    pub bindings: Vec<Binding>,
}

impl Matched {
    fn anything() -> Self {
        Matched { test: None, cover: Cover::Any, bindings: Vec::new() }
    }
}

#[derive(Clone, Copy)]
struct Mode {
    /// Whether names borrow, and if so whether mutably.
    borrows: Option<bool>,
    /// Whether a name in capitals may be a constant of the Rust around the kernel.
    is_refutable: bool,
}

fn is_rest(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Rest(_))
        || matches!(pattern, Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) if is_rest(inner))
}

/// The patterns before `..`, that pattern, and those after it.
fn split(patterns: &Patterns) -> (Vec<&Pat>, Option<&Pat>, Vec<&Pat>) {
    let mut all = patterns.iter();
    let before = all.by_ref().take(patterns.iter().position(is_rest).unwrap_or(usize::MAX)).collect();
    (before, all.next(), all.collect())
}

fn names(pattern: &Pat) -> Vec<&PatIdent> {
    struct Names<'a>(Vec<&'a PatIdent>);
    impl<'a> Visit<'a> for Names<'a> {
        fn visit_pat_ident(&mut self, pattern: &'a PatIdent) {
            self.0.push(pattern);
            visit::visit_pat_ident(self, pattern);
        }
    }
    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// The patterns that this one stands for, in order, none of which has a `|` that binds names. `None` for more than `limit`.
pub fn without_choices(pattern: &Pat, limit: usize) -> Option<Vec<Pat>> {
    /// Replaces the first such `|` by one of its cases, and notes how many it has.
    struct Choose {
        case: usize,
        cases: Option<usize>,
    }
    impl VisitMut for Choose {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            let binds = |pattern| names(pattern).iter().any(|name| !is_capitalised(&name.ident));
            match &*pattern {
                _ if self.cases.is_some() => {}
                Pat::Or(choices) if binds(pattern) => {
                    self.cases = Some(choices.cases.len());
                    *pattern = choices.cases[self.case].clone();
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }
    let mut all = Vec::new();
    for case in 0.. {
        let (mut chosen, mut choose) = (pattern.clone(), Choose { case, cases: None });
        choose.visit_pat_mut(&mut chosen);
        let Some(cases) = choose.cases else { return (limit > 0).then(|| vec![chosen]) };
        all.extend(without_choices(&chosen, limit - all.len())?);
        if case + 1 == cases {
            break;
        }
    }
    Some(all)
}

impl Lowerer<'_> {
    /// What a pattern is matched against. It is a copy, unless the pattern borrows with `ref`.
    pub(super) fn subject(&mut self, pattern: &Pat, expr: &Expr, ty: Option<&syn::Type>) -> Place {
        let ty = ty.map(|ty| self.ty(ty));
        let is_simple = matches!(pattern, Pat::Ident(PatIdent { by_ref: None, subpat: None, .. }));
        if !is_simple && names(pattern).iter().any(|name| name.by_ref.is_some()) {
            let place = self.place(expr, Intent::MayWrite);
            ty.into_iter().for_each(|ty| _ = self.unify(place.ty, ty, place.location));
            return place;
        }
        let operand = match ty {
            Some(ty) if self.is_error(ty) => Operand { value: self.mistake(), ..self.value(expr, None) },
            Some(ty) => self.value_as(expr, ty),
            None => self.value(expr, None),
        };
        self.temporary(operand)
    }

    /// Declares the names of a pattern that the value must fit.
    pub(super) fn bind(&mut self, pattern: &Pat, operand: Operand) {
        let place = self.temporary(operand);
        self.bind_irrefutable(pattern, place);
    }

    pub(super) fn bind_irrefutable(&mut self, pattern: &Pat, place: Place) {
        let matched = self.pattern(pattern, place, Mode { borrows: None, is_refutable: false });
        if matched.test.is_some() && !Cover::is_exhaustive(std::slice::from_ref(&matched.cover)) {
            let message = match pattern {
                Pat::Ident(name) => {
                    format!("`{}` is a constant, so no variable can have its name", name.ident)
                }
                _ => "some values do not fit this pattern; use `let .. else`, `if let` or `match`".into(),
            };
            self.error(Extent::of(pattern), message);
        }
        self.declare(&matched.bindings);
    }

    pub(super) fn refutable(&mut self, pattern: &Pat, place: Place) -> Matched {
        self.pattern(pattern, place, Mode { borrows: None, is_refutable: true })
    }

    pub(super) fn declare(&mut self, bindings: &[Binding]) {
        bindings.iter().for_each(|it| self.bind_value(&it.name, it.is_mutable, it.operand));
    }

    /// Declares the names of a pattern that is a mistake, so that their uses are not reported too.
    pub(super) fn excuse_names(&mut self, pattern: &Pat) {
        let matched = self.excused(pattern);
        self.declare(&matched.bindings);
    }

    fn excused(&mut self, pattern: &Pat) -> Matched {
        let operand = Operand { value: self.mistake(), location: self.locate(Extent::of(pattern)) };
        let variables = names(pattern).into_iter().filter(|it| !is_capitalised(&it.ident));
        let bindings =
            variables.map(|it| Binding { name: it.ident.clone(), is_mutable: true, operand }).collect();
        Matched { test: Some(operand), cover: Cover::Mistake, bindings }
    }

    fn refuse_pattern(&mut self, pattern: &Pat, message: impl Into<String>) -> Matched {
        self.error(Extent::of(pattern), message);
        self.excused(pattern)
    }

    /// As in Rust, a name is a constant or a variant if one has that name, and otherwise a new variable.
    fn is_constant(&mut self, name: &PatIdent, mode: Mode) -> bool {
        if name.by_ref.is_some() || name.mutability.is_some() || name.subpat.is_some() {
            return false;
        }
        let (path, scope) = (name.ident.clone().into(), self.frame.scope);
        match self.program.find(scope, &path, Namespace::Values, self.spans) {
            Some(found) => !matches!(found.definition, Definition::Function(_)),
            None => {
                name.ident == "None"
                    || mode.is_refutable && (name.ident == "WAVE_SIZE" || self.is_outer_constant(&path))
            }
        }
    }

    fn pattern(&mut self, pattern: &Pat, mut place: Place, mut mode: Mode) -> Matched {
        let name = match pattern {
            Pat::Wild(_) => return Matched::anything(),
            Pat::Paren(inner) => return self.pattern(&inner.pat, place, mode),
            Pat::Or(choices) => {
                let all =
                    choices.cases.iter().map(|choice| self.pattern(choice, place.clone(), mode)).collect();
                return self.alternatives(&Vec::from_iter(&choices.cases), all);
            }
            Pat::Ident(name) if !self.is_constant(name, mode) => return self.binding(name, place, mode),
            Pat::Reference(inner) if self.reference(place.ty).is_some() => {
                let target = self.follow(place);
                return self.pattern(&inner.pat, target, Mode { borrows: None, ..mode });
            }
            Pat::Ident(name) => {
                Some(ExprPath { attrs: Vec::new(), qself: None, path: name.ident.clone().into() })
            }
            Pat::Path(path) => Some(path.clone()),
            _ => None,
        };
        while let Some(reference) = self.reference(place.ty) {
            (place, mode.borrows) =
                (self.follow(place), Some(reference.is_mutable && mode.borrows != Some(false)));
        }
        if self.is_error(place.ty) {
            return self.excused(pattern);
        }
        let location = self.locate(Extent::of(pattern));
        let matched = match pattern {
            _ if let Some(path) = name => self.path_pattern(path, place, mode),
            Pat::Lit(literal) => Ok(self.equal(&Expr::Lit(literal.clone()), &place)),
            Pat::Const(block) => Ok(self.equal(&Expr::Const(block.clone()), &place)),
            Pat::Range(range) => Ok(self.within(range, &place)),
            Pat::Tuple(tuple) => {
                let known = self.instance(place.ty).filter(|_| tuple.elems.iter().any(is_rest));
                let fields =
                    self.tuple_fields(place, known.map_or(tuple.elems.len(), |it| it.fields().len()));
                self.positional(pattern, &tuple.elems, fields, mode)
            }
            Pat::TupleStruct(written) => self
                .variant_named(written.qself.as_ref(), &written.path, Namespace::Values)
                .and_then(|variant| {
                    self.variant_pattern(&variant, (place, location), |this, fields| {
                        this.positional(pattern, &written.elems, fields, mode)
                    })
                }),
            Pat::Struct(written) => self
                .variant_named(written.qself.as_ref(), &written.path, Namespace::Types)
                .and_then(|variant| {
                    let (_, payload) = self.payload(&variant).expect("it is no mistake");
                    let members: Vec<_> = written.fields.iter().map(|field| &field.member).collect();
                    let numbers =
                        self.field_numbers(&payload, &members, written.rest.is_some(), &written.path)?;
                    self.variant_pattern(&variant, (place, location), |this, fields| {
                        let given =
                            numbers.iter().copied().zip(written.fields.iter().map(|field| &*field.pat));
                        Ok(this.product(given.collect(), &fields, mode))
                    })
                }),
            Pat::Slice(slice) => self.slice_pattern(pattern, &slice.elems, place, mode),
            Pat::Reference(_) => {
                let ty = self.describe(place.ty);
                return self.refuse_pattern(
                    pattern,
                    format!("this pattern is for a reference, but the value is `{ty}`"),
                );
            }
            _ => return self.refuse_pattern(pattern, "kernels do not have this kind of pattern"),
        };
        matched.unwrap_or_else(|_| self.excused(pattern))
    }

    fn binding(&mut self, name: &PatIdent, place: Place, mode: Mode) -> Matched {
        let mut matched = match &name.subpat {
            Some((_, inner)) if !is_rest(inner) => self.pattern(inner, place.clone(), mode),
            _ => Matched::anything(),
        };
        let is_mutable = name.mutability.is_some();
        let operand = match (&name.by_ref, mode.borrows) {
            (Some(_), _) => self.borrow(place, is_mutable),
            (None, Some(is_mutable)) => self.borrow(place, is_mutable),
            (None, None) => self.load(&place),
        };
        let is_mutable = is_mutable && name.by_ref.is_none();
        matched.bindings.insert(0, Binding { name: name.ident.clone(), is_mutable, operand });
        matched
    }

    pub(super) fn combined(
        &mut self,
        operator: Operator,
        tests: impl IntoIterator<Item = Operand>,
    ) -> Option<Operand> {
        tests.into_iter().reduce(|a, b| self.assign(operator, &[a, b], b.location))
    }

    /// `a | b`, where `all` are what those choices gave. Each name has its value from the first that fits.
    pub(super) fn alternatives(&mut self, choices: &[&Pat], mut all: Vec<Matched>) -> Matched {
        let mut bindings = all.last().map_or(Vec::new(), |last| last.bindings.clone());
        for (choice, matched) in choices.iter().zip(&all).rev().skip(1) {
            let own = |binding: &Binding| {
                matched.bindings.iter().find(|own| name_of(&own.name) == name_of(&binding.name))
            };
            if matched.bindings.len() != bindings.len()
                || bindings.iter().any(|binding| own(binding).is_none())
            {
                self.error(Extent::of(choice), "each side of `|` must bind the same names");
                continue;
            }
            for binding in &mut bindings {
                let (first, other) = (own(binding).expect("it has been found").operand, binding.operand);
                let either = |_: &mut Self, fits, _| Some(if fits { first } else { other });
                binding.operand = matched
                    .test
                    .and_then(|test| self.branch_on((test, None), None, first.location, either))
                    .unwrap_or(first);
            }
        }
        let tests: Option<Vec<_>> = all.iter().map(|matched| matched.test).collect();
        let cover = Cover::Or(all.drain(..).map(|matched| matched.cover).collect());
        Matched { test: tests.and_then(|tests| self.combined(Or, tests)), cover, bindings }
    }

    /// The patterns, each with the number of its part.
    fn product(&mut self, patterns: Vec<(usize, &Pat)>, parts: &[Place], mode: Mode) -> Matched {
        let (mut tests, mut covers, mut bindings) = (Vec::new(), vec![Cover::Any; parts.len()], Vec::new());
        for (number, pattern) in patterns {
            let matched = self.pattern(pattern, parts[number].clone(), mode);
            tests.extend(matched.test);
            covers[number] = matched.cover;
            bindings.extend(matched.bindings);
        }
        Matched {
            test: self.combined(And, tests),
            cover: Cover::Variant { index: 0, count: 1, fields: covers },
            bindings,
        }
    }

    /// Patterns for the parts in order, of which `..` may stand for any number.
    fn positional(
        &mut self,
        whole: &Pat,
        patterns: &Patterns,
        parts: Vec<Place>,
        mode: Mode,
    ) -> Result<Matched, Value> {
        let ((before, rest, after), count) = (split(patterns), parts.len());
        let given = before.len() + after.len();
        if given > count || given < count && rest.is_none() {
            return Err(self.error(
                Extent::of(whole),
                format!("this pattern has {given} parts, but the value has {count}"),
            ));
        }
        let numbered = before.into_iter().enumerate().chain((count - after.len()..).zip(after));
        Ok(self.product(numbered.collect(), &parts, mode))
    }

    /// Takes apart a tuple that must have that many fields.
    pub(super) fn tuple_fields(&mut self, whole: Place, count: usize) -> Vec<Place> {
        let types: Vec<_> = (0..count).map(|_| self.terms().unknown()).collect();
        let tuple = self.terms().tuple(types.clone());
        if self.is_error(whole.ty) || self.region.is_none() || !self.unify(whole.ty, tuple, whole.location) {
            return vec![self.mistaken_place(whole.location); count];
        }
        types
            .into_iter()
            .enumerate()
            .map(|(field, ty)| whole.clone().project(Projection::Field(field), ty))
            .collect()
    }

    /// Takes apart an array that must have that many elements.
    pub(super) fn array_elements(&mut self, whole: Place, count: usize) -> Vec<Place> {
        let element = self.terms().unknown();
        let array = self.terms().array(element, Static::Number(count as u32));
        if self.is_error(whole.ty) || self.region.is_none() || !self.unify(whole.ty, array, whole.location) {
            return vec![self.mistaken_place(whole.location); count];
        }
        let element = |index| {
            let index = self.number(index, whole.location);
            self.element(whole.clone(), index, Addressing::Checked)
        };
        (0..count as u32).map(element).collect()
    }

    /// `fields` matches the variant's fields.
    fn variant_pattern(
        &mut self,
        variant: &Variant,
        (place, location): (Place, Location),
        fields: impl FnOnce(&mut Self, Vec<Place>) -> Result<Matched, Value>,
    ) -> Result<Matched, Value> {
        if self.region.is_none() || !self.unify(variant.ty, place.ty, location) {
            return Err(self.mistake());
        }
        let (ty, payload) = self.payload(variant).expect("it is no mistake");
        let Variant { adt, index, .. } = variant;
        let inner =
            if adt.is_enum { place.clone().project(Projection::Field(1 + index), ty) } else { place.clone() };
        let parts = payload
            .fields()
            .enumerate()
            .map(|(field, ty)| inner.clone().project(Projection::Field(field), ty));
        let mut matched = fields(self, parts.collect())?;
        if let (Cover::Variant { index: own, count, .. }, true) = (&mut matched.cover, adt.is_enum) {
            (*own, *count) = (*index, adt.variants.len());
            let ty = self.tags(adt).ty.into();
            let tag = self.load(&place.project(Projection::Field(0), ty));
            let is_variant = self.is_variant(adt, *index, tag);
            matched.test = self.combined(And, is_variant.into_iter().chain(matched.test));
        }
        Ok(matched)
    }

    fn path_pattern(&mut self, path: ExprPath, place: Place, mode: Mode) -> Result<Matched, Value> {
        let location = self.locate(Extent::of(&path));
        let named: Named = self.resolve(path.qself.as_ref(), &path.path, Namespace::Values);
        match self.as_variant(&named) {
            Some(variant) if self.is_error(variant.ty) => Err(self.mistake()),
            Some(variant) if matches!(variant.fields(), Fields::Unit) => {
                self.variant_pattern(&variant, (place, location), |this, fields| {
                    Ok(this.product(Vec::new(), &fields, mode))
                })
            }
            Some(_) => {
                Err(self.error(Extent::of(&path), "this has fields; write `(..)` or `{ .. }` after it"))
            }
            None => Ok(self.equal(&Expr::Path(path), &place)),
        }
    }

    fn compared(
        &mut self,
        place: &Place,
        comparison: Comparison,
        constant: &Expr,
    ) -> (Operand, Option<i128>) {
        let (subject, constant) = (self.load(place), self.value(constant, Some(place.ty)));
        let test = self.compare(comparison, [subject, constant], constant.location);
        (test, self.integer_of(constant.value))
    }

    /// The cover of those numbers, as far as the place's type is known.
    fn numbers(&mut self, place: &Place, test: Option<Operand>, ends: [Option<i128>; 2]) -> Cover {
        let all = match self.shape(place.ty) {
            Shape::Scalar(scalar) if scalar.is_integer() || scalar == Scalar::Bool => scalar.range(),
            _ => i128::MIN..=i128::MAX,
        };
        match ends {
            _ if test.is_some_and(|test| self.is_mistake(test.value)) => Cover::Mistake,
            [Some(first), Some(last)] => Cover::Numbers { own: first..=last, all },
            _ => Cover::Unknown,
        }
    }

    fn equal(&mut self, constant: &Expr, place: &Place) -> Matched {
        let (test, number) = self.compared(place, Comparison::Eq, constant);
        Matched {
            test: Some(test),
            cover: self.numbers(place, Some(test), [number; 2]),
            bindings: Vec::new(),
        }
    }

    fn within(&mut self, range: &syn::ExprRange, place: &Place) -> Matched {
        let is_closed = matches!(range.limits, RangeLimits::Closed(_));
        let below = if is_closed { Comparison::Le } else { Comparison::Lt };
        let [start, end] = [(&range.start, Comparison::Ge), (&range.end, below)]
            .map(|(end, comparison)| Some(self.compared(place, comparison, end.as_ref()?)));
        let first = start.map_or(Some(i128::MIN), |(_, first)| first);
        let last = end.map_or(Some(i128::MAX), |(_, end)| Some(end? - i128::from(!is_closed)));
        let test = self.combined(And, start.into_iter().chain(end).map(|(test, _)| test));
        Matched { test, cover: self.numbers(place, test, [first, last]), bindings: Vec::new() }
    }

    fn slice_pattern(
        &mut self,
        whole: &Pat,
        patterns: &Patterns,
        place: Place,
        mode: Mode,
    ) -> Result<Matched, Value> {
        let ((before, rest, after), location) = (split(patterns), place.location);
        if self.is_slice(place.ty) {
            return Ok(self.unsized_pattern(patterns, place, mode));
        }
        let count = match (rest, self.shape(place.ty)) {
            (None, _) => patterns.len(),
            (Some(_), Shape::Array(_, length)) if let Some(length) = self.terms().length(length).number() => {
                length as usize
            }
            _ => {
                return Err(self.error(
                    Extent::of(whole),
                    "`..` needs an array whose length is a plain number, or a slice",
                ));
            }
        };
        let elements = self.array_elements(place.clone(), count);
        let mut matched = self.positional(whole, patterns, elements.clone(), mode)?;
        if let Some(Pat::Ident(name)) = rest {
            let middle = before.len()..count - after.len();
            let part = if middle.len() == count {
                place
            } else if mode.borrows.is_some() || name.by_ref.is_some() {
                let ends = [middle.start, middle.end].map(|end| Some(self.number(end as u32, location)));
                let slice = self.subslice(place, ends, false, location);
                match self.element_of(slice.ty).filter(|_| !middle.is_empty()) {
                    Some(element) => Place {
                        ty: self.terms().array(element, Static::Number(middle.len() as u32)),
                        ..slice
                    },
                    None => slice,
                }
            } else {
                let values: Vec<_> = elements[middle].iter().map(|element| self.load(element)).collect();
                let array = self.assign(Operator::Array, &values, location);
                self.temporary(array)
            };
            matched.bindings.extend(self.binding(name, part, mode).bindings);
        }
        Ok(matched)
    }

    fn unsized_pattern(&mut self, patterns: &Patterns, place: Place, mode: Mode) -> Matched {
        let ((before, rest, after), location) = (split(patterns), place.location);
        let (length, given) = (self.length(&place, location), before.len() + after.len());
        let [least, ahead, behind] =
            [given, before.len(), after.len()].map(|count| self.number(count as u32, location));
        let tail = self.assign(Operator::SaturatingSub, &[length, behind], location);
        let element = |number: usize| {
            let own = self.number(number.checked_sub(before.len()).unwrap_or(number) as u32, location);
            let index =
                if number < before.len() { own } else { self.assign(Operator::Add, &[tail, own], location) };
            self.element(place.clone(), index, Addressing::Checked)
        };
        let elements: Vec<_> = (0..given).map(element).collect();
        let mut matched =
            self.product(before.iter().chain(&after).copied().enumerate().collect(), &elements, mode);
        if let Some(Pat::Ident(name)) = rest {
            let middle = self.subslice(place, [Some(ahead), Some(tail)], false, location);
            matched.bindings.extend(self.binding(name, middle, mode).bindings);
        }
        let (comparison, most) =
            if rest.is_some() { (Comparison::Ge, i128::MAX) } else { (Comparison::Eq, given as i128) };
        let is_long_enough = self.assign(Compare(comparison), &[length, least], location);
        let lengths = Cover::Numbers { own: given as i128..=most, all: 0..=i128::MAX };
        matched.cover = if matched.test.is_none() { lengths } else { Cover::Unknown };
        matched.test = self.combined(And, [is_long_enough].into_iter().chain(matched.test));
        matched
    }
}
