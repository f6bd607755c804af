//! Types with variables in them, and their unification.
//!
//! Two arrays that unify stay distinct terms. Lengths that wait for parameters are thus never merged, and are
//! compared again once they are numbers.

use crate::graph::{Scalar, Static, Type, TypeClass};

/// An index into [`Terms`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Term(u32);

impl Term {
    pub const ERROR: Term = Term(Scalar::ALL.len() as u32);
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
    Array(Term, Static),
    Pointer { element: Term, mutable: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Agreement {
    Same,
    /// The same, if two lengths turn out equal.
    Undecided,
    Different,
}

pub struct Terms {
    /// Each term's parent in the union-find forest, and the shape that counts at a root.
    terms: Vec<(Term, Shape)>,
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Terms { terms: Vec::new() };
        for scalar in Scalar::ALL {
            terms.add(Shape::Scalar(scalar));
        }
        terms.add(Shape::Unknown(TypeClass::Error));
        terms
    }

    pub fn add(&mut self, shape: Shape) -> Term {
        let term = Term(self.terms.len() as u32);
        self.terms.push((term, shape));
        term
    }

    pub fn import(&mut self, ty: &Type) -> Term {
        let shape = match ty {
            Type::Scalar(scalar) => return (*scalar).into(),
            Type::Unknown(TypeClass::Error) | Type::Tile(_) => return Term::ERROR,
            Type::Unknown(class) => Shape::Unknown(*class),
            Type::Array(array) => Shape::Array(self.import(&array.0), array.1.clone()),
            Type::Pointer { element, mutable } => {
                Shape::Pointer { element: self.import(element), mutable: *mutable }
            }
        };
        self.add(shape)
    }

    pub fn export(&mut self, term: Term) -> Type {
        match self.shape(term) {
            Shape::Unknown(class) => Type::Unknown(class),
            Shape::Scalar(scalar) => Type::Scalar(scalar),
            Shape::Array(element, length) => Type::array(self.export(element), length),
            Shape::Pointer { element, mutable } => {
                Type::Pointer { element: Box::new(self.export(element)), mutable }
            }
        }
    }

    fn root(&mut self, mut term: Term) -> Term {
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

    /// The term under all arrays and pointers, and how many of them there are.
    pub fn innermost(&mut self, term: Term) -> (Term, usize) {
        let (mut term, mut depth) = (term, 0);
        while let Shape::Array(element, _) | Shape::Pointer { element, .. } = self.shape(term) {
            (term, depth) = (element, depth + 1);
        }
        (self.root(term), depth)
    }

    /// Gives a number that nothing has decided Rust's default type.
    pub fn apply_default(&mut self, term: Term) {
        let (term, _) = self.innermost(term);
        match self.shape(term) {
            Shape::Unknown(TypeClass::Integer) => self.link(term, Scalar::I32.into()),
            Shape::Unknown(TypeClass::Float) => self.link(term, Scalar::F64.into()),
            _ => Agreement::Same,
        };
    }

    fn link(&mut self, variable: Term, to: Term) -> Agreement {
        if self.innermost(to).0 == variable {
            return Agreement::Different;
        }
        self.terms[variable.0 as usize].0 = to;
        Agreement::Same
    }

    pub fn unify(&mut self, a: Term, b: Term) -> Agreement {
        use TypeClass::{Any, Error};
        let (a, b) = (self.root(a), self.root(b));
        if a == b {
            return Agreement::Same;
        }
        let admits = |class: TypeClass, other: &Shape| match (class, other) {
            (Error, _) => false,
            (Any, _) | (_, Shape::Unknown(Error)) => true,
            (_, Shape::Unknown(other)) => class == *other,
            (TypeClass::Integer, Shape::Scalar(scalar)) => scalar.is_integer(),
            (TypeClass::Float, Shape::Scalar(scalar)) => scalar.is_float(),
            _ => false,
        };
        match (self.shape(a), self.shape(b)) {
            (Shape::Unknown(class), other) if admits(class, &other) => self.link(a, b),
            (other, Shape::Unknown(class)) if admits(class, &other) => self.link(b, a),
            (Shape::Unknown(Error), _) | (_, Shape::Unknown(Error)) => Agreement::Same,
            (Shape::Array(a, m), Shape::Array(b, n)) => match self.unify(a, b) {
                elements if m == n || elements == Agreement::Different => elements,
                _ if m.number().is_some() && n.number().is_some() => Agreement::Different,
                _ => Agreement::Undecided,
            },
            (Shape::Pointer { element: a, mutable: m }, Shape::Pointer { element: b, mutable: n })
                if m == n =>
            {
                self.unify(a, b)
            }
            _ => Agreement::Different,
        }
    }
}
