//! Types with variables in them, and their unification, by union-find with an occurs check.
//!
//! [`Terms::import`] takes a [`Type`] and gives a term; [`Terms::export`] gives back what is known of it.
//!
//! Two arrays or tiles that unify remain distinct terms. So lengths that depend on parameters are never merged, and
//! are compared again once they are numbers.
//!
//! A reference's type includes its *origin*, the variable or memory that it points into, since a kernel cannot choose
//! that at run time. Origins are inferred as any other part of a type is.

use crate::ir::{Record, RecordKind, Scalar, SizeUse, Spread, Static, Type, TypeClass};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// An index into [`Terms`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Term(u32);

impl Term {
    pub const ERROR: Term = Term(Scalar::ALL.len() as u32);
    /// These have the shapes of `u64` and `i64`, but do not unify with them.
    pub const USIZE: Term = Term(Self::ERROR.0 + 1);
    pub const ISIZE: Term = Term(Self::ERROR.0 + 2);
    /// `()`.
    pub const UNIT: Term = Term(Self::ERROR.0 + 3);
}

impl From<Scalar> for Term {
    fn from(scalar: Scalar) -> Self {
        Term(scalar as u32)
    }
}

/// What is known of a term.
#[derive(Clone, Debug)]
pub enum Shape {
    Unknown(TypeClass),
    Scalar(Scalar),
    /// The element, and the length as a [`Shape::Side`] or unknown.
    Array(Term, Term),
    Pointer {
        element: Term,
        mutable: bool,
    },
    Tile(Term, Frame),
    Record(Rc<Instance>),
    Prng,
    /// A number in a type: a side of a tile, the length of an array, or a `const` argument.
    Side(Static),
}

/// A record with its generic arguments, which stand in its name where that has `{}`. One that was imported from a [`Type`] has lost them.
#[derive(Debug)]
pub struct Instance {
    pub record: Record<Term>,
    pub arguments: Vec<Term>,
}

impl Instance {
    pub fn field(&self, index: usize) -> Term {
        self.record.fields[index].1
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = Term> + Clone {
        self.record.fields.iter().map(|&(_, field)| field)
    }

    fn parts(&self) -> impl Iterator<Item = Term> {
        self.arguments.iter().copied().chain(self.fields())
    }
}

/// A tile's type, less its element.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// Each is a [`Shape::Side`], or unknown.
    pub sides: [Term; 2],
    pub spread: Spread,
}

/// The outcome of unifying two types, ordered from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    Same,
    /// The same, if two lengths turn out equal.
    Undecided,
    Different,
}

impl Agreement {
    fn of_lengths(a: &Static, b: &Static) -> Self {
        match a.number().zip(b.number()) {
            _ if a == b => Agreement::Same,
            Some(_) => Agreement::Different,
            None => Agreement::Undecided,
        }
    }
}

/// A comparison that leaves the older terms as they are.
struct Trial {
    first_linked: Term,
    /// The pairs that have been compared.
    records: FxHashSet<[Term; 2]>,
}

pub struct Terms {
    /// Each term's parent in the union-find forest, and the shape that counts at a root.
    terms: Vec<(Term, Shape)>,
    /// The pairs of lengths that unification has found undecided.
    pub undecided: Vec<[Static; 2]>,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Terms { terms: Vec::new(), undecided: Vec::new() };
        for scalar in Scalar::ALL {
            terms.add(Shape::Scalar(scalar));
        }
        terms.add(Shape::Unknown(TypeClass::Error));
        terms.add(Shape::Scalar(Scalar::U64));
        terms.add(Shape::Scalar(Scalar::I64));
        terms.tuple([]);
        terms
    }
}

impl Terms {
    pub fn add(&mut self, shape: Shape) -> Term {
        let term = Term(self.terms.len() as u32);
        self.terms.push((term, shape));
        term
    }

    pub fn unknown(&mut self) -> Term {
        self.add(Shape::Unknown(TypeClass::Any))
    }

    pub fn side(&mut self, length: Static) -> Term {
        if length == Static::Unknown { self.unknown() } else { self.add(Shape::Side(length)) }
    }

    pub fn array(&mut self, element: Term, length: Static) -> Term {
        let length = self.side(length);
        self.add(Shape::Array(element, length))
    }

    pub fn record(&mut self, record: Record<Term>, arguments: Vec<Term>) -> Term {
        self.add(Shape::Record(Rc::new(Instance { record, arguments })))
    }

    pub fn tuple(&mut self, fields: impl IntoIterator<Item = Term>) -> Term {
        self.record(Record::numbered(RecordKind::Tuple, "", fields), Vec::new())
    }

    /// How many terms there are.
    pub fn count(&self) -> usize {
        self.terms.len()
    }

    pub fn import(&mut self, ty: &Type) -> Term {
        let shape = match ty {
            Type::Scalar(scalar) => return (*scalar).into(),
            Type::Size(Scalar::U64) => return Term::USIZE,
            Type::Size(_) => return Term::ISIZE,
            Type::Unknown(TypeClass::Error) => return Term::ERROR,
            Type::Tile(tile) => {
                let sides = tile.shape.clone().map(|side| self.side(side));
                Shape::Tile(self.import(&tile.element), Frame { sides, spread: tile.spread })
            }
            Type::Record(record) => {
                let record = record.map(|ty| self.import(ty));
                return self.record(record, Vec::new());
            }
            Type::Unknown(class) => Shape::Unknown(*class),
            Type::Prng => Shape::Prng,
            Type::Array(array) => Shape::Array(self.import(&array.0), self.side(array.1.clone())),
            Type::Pointer { element, mutable } => {
                Shape::Pointer { element: self.import(element), mutable: *mutable }
            }
        };
        self.add(shape)
    }

    /// The type, with each record's generic arguments in its name.
    pub fn export(&mut self, term: Term) -> Type {
        self.export_with(term, &mut |terms, instance| {
            let mut record = instance.record.map(|&field| terms.export(field));
            record.name = terms.name(instance).into();
            record
        })
    }

    /// As [`Self::export`], in less time, where no message will show the type.
    pub(super) fn export_unnamed(&mut self, term: Term) -> Type {
        self.export_with(term, &mut |terms, instance| {
            instance.record.map(|&field| terms.export_unnamed(field))
        })
    }

    fn export_with(
        &mut self,
        term: Term,
        record: &mut dyn FnMut(&mut Self, &Instance) -> Record<Type>,
    ) -> Type {
        match self.shape(term) {
            Shape::Unknown(TypeClass::Origin) => self.export_with(Term::UNIT, record),
            Shape::Unknown(class) => Type::Unknown(class),
            Shape::Scalar(scalar) if self.root(term) == scalar.into() => Type::Scalar(scalar),
            Shape::Scalar(scalar) => Type::Size(scalar),
            Shape::Prng => Type::Prng,
            Shape::Record(instance) => Type::Record(Box::new(record(self, &instance))),
            Shape::Array(element, length) => {
                Type::array(self.export_with(element, record), self.length(length))
            }
            Shape::Pointer { element, mutable } => {
                Type::Pointer { element: Box::new(self.export_with(element, record)), mutable }
            }
            Shape::Tile(element, Frame { sides, spread }) => {
                Type::tile(self.export_with(element, record), sides.map(|side| self.length(side)), spread)
            }
            Shape::Side(_) => unreachable!("no value has a side as its type"),
        }
    }

    /// The type, or the number, as Rust writes it.
    pub fn describe(&mut self, term: Term) -> String {
        match self.shape(term) {
            Shape::Side(length) => length.to_string(),
            Shape::Record(instance) if instance.record.kind != RecordKind::Tuple => self.name(&instance),
            _ => self.export(term).to_string(),
        }
    }

    fn name(&mut self, Instance { record, arguments }: &Instance) -> String {
        let fill = |name: String, &argument| match name.contains("{}") {
            true => name.replacen("{}", &self.describe(argument), 1),
            false => name,
        };
        arguments.iter().fold(record.name.to_string(), fill)
    }

    /// What is known of a tile's side, or of an array's length.
    pub fn length(&mut self, side: Term) -> Static {
        match self.shape(side) {
            Shape::Side(length) => length,
            _ => Static::Unknown,
        }
    }

    /// The class of the first unknown part of the type, looking at elements before sides. `None` if all of it is
    /// known.
    pub fn open_part(&mut self, term: Term) -> Option<TypeClass> {
        match self.shape(term) {
            Shape::Unknown(class) => Some(class).filter(|&class| class != TypeClass::Origin),
            Shape::Pointer { element, .. } => self.open_part(element),
            Shape::Array(element, length) => self.open_part(element).or_else(|| self.open_part(length)),
            Shape::Tile(element, Frame { sides: [rows, columns], .. }) => {
                [element, rows, columns].into_iter().find_map(|part| self.open_part(part))
            }
            Shape::Record(instance) => instance.fields().find_map(|field| self.open_part(field)),
            Shape::Scalar(_) | Shape::Prng | Shape::Side(_) => None,
        }
    }

    /// How many fields the type has, with those of its fields.
    pub fn fields_within(&mut self, term: Term) -> usize {
        match self.shape(term) {
            Shape::Array(element, _) | Shape::Pointer { element, .. } => self.fields_within(element),
            Shape::Record(instance) => instance.fields().map(|field| 1 + self.fields_within(field)).sum(),
            _ => 0,
        }
    }

    /// The term that stands for all those that have been unified with this one.
    pub fn root(&mut self, mut term: Term) -> Term {
        loop {
            let parent = self.terms[term.0 as usize].0;
            if parent == term {
                return term;
            }
            self.terms[term.0 as usize].0 = self.terms[parent.0 as usize].0;
            term = parent;
        }
    }

    pub fn shape(&mut self, term: Term) -> Shape {
        let root = self.root(term);
        self.terms[root.0 as usize].1.clone()
    }

    /// The term under all arrays, pointers and tiles, and how many of them there are.
    pub fn innermost(&mut self, term: Term) -> (Term, usize) {
        let (mut term, mut depth) = (term, 0);
        while let Shape::Array(element, _) | Shape::Pointer { element, .. } | Shape::Tile(element, _) =
            self.shape(term)
        {
            (term, depth) = (element, depth + 1);
        }
        (self.root(term), depth)
    }

    /// The unsigned integer that is as wide as this scalar.
    pub fn unsigned(&mut self, term: Term) -> Option<Term> {
        match (self.root(term), self.shape(term)) {
            (Term::USIZE | Term::ISIZE, _) => Some(Term::USIZE),
            (_, Shape::Unknown(TypeClass::Size(_))) => Some(term),
            (_, Shape::Scalar(scalar)) => Some(scalar.unsigned().into()),
            _ => None,
        }
    }

    /// The type that a number of the class has if nothing constrains it.
    pub fn default_of(class: TypeClass) -> Option<Term> {
        match class {
            TypeClass::Integer => Some(Scalar::I32.into()),
            TypeClass::Float => Some(Scalar::F64.into()),
            TypeClass::Size(SizeUse::Declared) => Some(Term::USIZE),
            TypeClass::Size(_) => Some(Scalar::U32.into()),
            _ => None,
        }
    }

    /// Gives its default type to each number in the term.
    pub fn apply_default(&mut self, term: Term) {
        let (term, _) = self.innermost(term);
        match self.shape(term) {
            Shape::Unknown(class) if let Some(default) = Terms::default_of(class) => {
                _ = self.link(term, default)
            }
            Shape::Record(instance) => instance.fields().for_each(|field| self.apply_default(field)),
            _ => {}
        }
    }

    fn contains(&mut self, whole: Term, variable: Term, seen: &mut FxHashSet<Term>) -> bool {
        let (inner, _) = self.innermost(whole);
        inner == variable
            || matches!(self.shape(inner), Shape::Record(instance)
                if seen.insert(inner) && instance.parts().any(|part| self.contains(part, variable, seen)))
    }

    fn link(&mut self, variable: Term, to: Term) -> Agreement {
        if self.contains(to, variable, &mut FxHashSet::default()) {
            return Agreement::Different;
        }
        self.terms[variable.0 as usize].0 = to;
        Agreement::Same
    }

    /// Whether a variable of the class can be the root `other`.
    fn admits(&mut self, class: TypeClass, other: Term) -> bool {
        use TypeClass::*;
        match (class, self.shape(other)) {
            (Error, _) => false,
            (Any | Origin, _) | (_, Shape::Unknown(Error)) | (Integer, Shape::Unknown(Size(_))) => true,
            (Size(own), Shape::Unknown(Size(theirs))) => own <= theirs,
            (_, Shape::Unknown(other)) => class == other,
            (Integer, Shape::Scalar(scalar)) => scalar.is_integer(),
            (Float, Shape::Scalar(scalar)) => scalar.is_float(),
            (Size(_), _) => other == Term::USIZE || other == Scalar::U32.into(),
            _ => false,
        }
    }

    pub fn unify(&mut self, a: Term, b: Term) -> Agreement {
        self.compare(a, b, None)
    }

    /// Whether the two could be unified, if they had the same origins. It changes nothing, and so overlooks a
    /// variable that would have to be two types at once.
    pub fn may_unify(&mut self, a: Term, b: Term) -> bool {
        self.matches(a, b, self.count())
    }

    /// As [`Self::may_unify`], but it does link the variables that were made since there were `count` terms.
    pub fn matches(&mut self, a: Term, b: Term, count: usize) -> bool {
        let trial = &mut Trial { first_linked: Term(count as u32), records: FxHashSet::default() };
        self.compare(a, b, Some(trial)) != Agreement::Different
    }

    fn compare(&mut self, a: Term, b: Term, mut tried: Option<&mut Trial>) -> Agreement {
        let (a, b, is_trial) = (self.root(a), self.root(b), tried.is_some());
        if a == b {
            return Agreement::Same;
        }
        let links = |variable: Term| tried.as_ref().is_none_or(|trial| variable.0 >= trial.first_linked.0);
        let (links_a, links_b) = (links(a), links(b));
        let mut all = |this: &mut Self, pairs: &[(Term, Term)]| {
            let each = pairs.iter().map(|&(a, b)| this.compare(a, b, tried.as_deref_mut()));
            each.max().unwrap_or(Agreement::Same)
        };
        match (self.shape(a), self.shape(b)) {
            (Shape::Unknown(class), _) if links_a && self.admits(class, b) => self.link(a, b),
            (_, Shape::Unknown(class)) if links_b && self.admits(class, a) => self.link(b, a),
            (Shape::Unknown(class), _) if self.admits(class, b) => Agreement::Same,
            (_, Shape::Unknown(class)) if self.admits(class, a) => Agreement::Same,
            (Shape::Unknown(TypeClass::Error), _) | (_, Shape::Unknown(TypeClass::Error)) => Agreement::Same,
            (Shape::Array(a, m), Shape::Array(b, n)) => all(self, &[(a, b), (m, n)]),
            (Shape::Record(x), Shape::Record(y)) => self.compare_records([a, b], [&x, &y], tried),
            (Shape::Prng, Shape::Prng) => Agreement::Same,
            (Shape::Side(m), Shape::Side(n)) => {
                let agreement = Agreement::of_lengths(&m, &n);
                self.undecided.extend((agreement == Agreement::Undecided && !is_trial).then_some([m, n]));
                agreement
            }
            (Shape::Tile(a, m), Shape::Tile(b, n)) if m.spread == n.spread => {
                all(self, &[(m.sides[0], n.sides[0]), (m.sides[1], n.sides[1]), (a, b)])
            }
            (Shape::Pointer { element: a, mutable: m }, Shape::Pointer { element: b, mutable: n })
                if m == n =>
            {
                all(self, &[(a, b)])
            }
            _ => Agreement::Different,
        }
    }

    fn compare_records(
        &mut self,
        [a, b]: [Term; 2],
        [x, y]: [&Instance; 2],
        mut tried: Option<&mut Trial>,
    ) -> Agreement {
        let is_origin = matches!(x.record.kind, RecordKind::Origin(_));
        if tried.as_mut().is_some_and(|tried| is_origin || !tried.records.insert([a, b])) {
            return Agreement::Same;
        }
        if (x.record.kind, x.fields().len()) != (y.record.kind, y.fields().len()) {
            return Agreement::Different;
        }
        let pairs =
            x.arguments.iter().copied().zip(y.arguments.iter().copied()).chain(x.fields().zip(y.fields()));
        let agreement =
            pairs.map(|(a, b)| self.compare(a, b, tried.as_deref_mut())).max().unwrap_or(Agreement::Same);
        // Arguments and fields share terms, so without this the time would double with each level of nesting.
        if agreement == Agreement::Same && tried.is_none() && x.arguments.len() == y.arguments.len() {
            self.terms[a.0.max(b.0) as usize].0 = Term(a.0.min(b.0));
        }
        agreement
    }

    /// The same type, in which the references may have any other origins.
    pub fn with_new_origins(&mut self, term: Term) -> Term {
        self.copy_references(term, &mut FxHashMap::default())
    }

    fn copy_references(&mut self, term: Term, copies: &mut FxHashMap<Term, Term>) -> Term {
        let term = self.root(term);
        let copy = match self.shape(term) {
            Shape::Record(_) if let Some(&copy) = copies.get(&term) => return copy,
            Shape::Record(instance) => {
                let is_reference = matches!(instance.record.kind, RecordKind::Reference { .. });
                let arguments: Vec<_> = instance
                    .arguments
                    .iter()
                    .map(|&argument| self.copy_references(argument, copies))
                    .collect();
                let record = instance.record.map(|&field| match is_reference {
                    true => self.add(Shape::Unknown(TypeClass::Origin)),
                    false => self.copy_references(field, copies),
                });
                let copy = Instance { record, arguments };
                let is_same = copy.parts().zip(instance.parts()).all(|(new, old)| new == self.root(old));
                if is_same { term } else { self.add(Shape::Record(Rc::new(copy))) }
            }
            Shape::Array(element, length) => match self.copy_references(element, copies) {
                copy if copy == self.root(element) => return term,
                copy => return self.add(Shape::Array(copy, length)),
            },
            _ => return term,
        };
        copies.insert(term, copy);
        copy
    }
}
