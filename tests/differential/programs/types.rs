//! The types of a random program, and the declarations of its structs and enums.
//!
//! Every type is `Copy`, `PartialOrd` and `Default`, so a value can be used anywhere and any number of times.

use super::writer::{Writer, list};
use std::fmt::{self, Display};
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub enum Type {
    Integer(&'static str),
    Bool,
    Float,
    /// The `T` of the generic function that is being written.
    Parameter,
    Tuple(Vec<Type>),
    Array(Arc<Type>, u32),
    /// Only a place has this type. The program does not know the length, but its writer does.
    Slice(Arc<Type>, u32),
    Option(Arc<Type>),
    /// A struct or an enum, with its argument if it is generic.
    Named(Arc<Declaration>, Option<Arc<Type>>),
}

#[derive(PartialEq)]
pub struct Declaration {
    pub name: String,
    pub is_enum: bool,
    pub variants: Vec<Variant>,
}

#[derive(Clone, PartialEq)]
pub struct Variant {
    pub path: String,
    pub has_names: bool,
    pub fields: Vec<Type>,
}

pub const U32: Type = Type::Integer("u32");
pub const U64: Type = Type::Integer("u64");
pub const USIZE: Type = Type::Integer("usize");
pub const BOUNDS: &str = "Copy + PartialOrd + Default";

impl Variant {
    pub fn field_name(&self, index: usize) -> String {
        if self.has_names { format!("f{index}") } else { index.to_string() }
    }

    /// What follows the path in a declaration, an expression or a pattern.
    pub fn around(&self, parts: &[String], visibility: &str) -> String {
        let named = parts.iter().enumerate().map(|(index, part)| format!("{visibility}f{index}: {part}"));
        match (parts, self.has_names) {
            ([], _) => String::new(),
            (_, true) => format!(" {{ {} }}", list(named)),
            (_, false) => format!("({})", list(parts.iter().map(|part| format!("{visibility}{part}")))),
        }
    }
}

impl Type {
    pub fn optional(&self) -> Type {
        Type::Option(self.clone().into())
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Type::Integer(name) if name.starts_with('i'))
    }

    pub fn bits(&self) -> u32 {
        let Type::Integer(name) = self else { unreachable!("{self} is not an integer") };
        name[1..].parse().unwrap_or(64)
    }

    pub fn elements(&self) -> Option<(Type, u32)> {
        match self {
            Type::Array(element, length) | Type::Slice(element, length) => {
                Some(((**element).clone(), *length))
            }
            _ => None,
        }
    }

    /// A struct and a tuple have one.
    pub fn variants(&self) -> Vec<Variant> {
        let unnamed = |path: &str, fields| Variant { path: path.into(), has_names: false, fields };
        match self {
            Type::Tuple(fields) => vec![unnamed("", fields.clone())],
            Type::Option(inner) => vec![unnamed("None", vec![]), unnamed("Some", vec![(**inner).clone()])],
            Type::Named(declaration, argument) => {
                let mut variants = declaration.variants.clone();
                if let Some(argument) = argument {
                    variants.iter_mut().flat_map(|it| &mut it.fields).for_each(|it| *it = it.given(argument));
                }
                variants
            }
            _ => Vec::new(),
        }
    }

    pub fn is_enum(&self) -> bool {
        matches!(self, Type::Option(_)) || matches!(self, Type::Named(it, _) if it.is_enum)
    }

    /// With `argument` in place of the parameter.
    pub fn given(&self, argument: &Type) -> Type {
        match self {
            Type::Parameter => argument.clone(),
            Type::Tuple(fields) => Type::Tuple(fields.iter().map(|it| it.given(argument)).collect()),
            Type::Array(element, length) => Type::Array(element.given(argument).into(), *length),
            Type::Slice(element, length) => Type::Slice(element.given(argument).into(), *length),
            Type::Option(inner) => inner.given(argument).optional(),
            Type::Named(it, Some(inner)) => Type::Named(it.clone(), Some(inner.given(argument).into())),
            _ => self.clone(),
        }
    }

    fn contains(&self, part: &Type) -> bool {
        self == part
            || self.elements().is_some_and(|(element, _)| element.contains(part))
            || self.variants().iter().flat_map(|it| &it.fields).any(|it| it.contains(part))
    }

    pub fn is_generic(&self) -> bool {
        self.contains(&Type::Parameter)
    }

    pub fn is_ord(&self) -> bool {
        !self.is_generic() && !self.contains(&Type::Float)
    }

    /// For each byte of a `#[repr(C)]` value, whether it is data and not padding; and the value's alignment.
    pub fn layout(&self) -> (Vec<bool>, usize) {
        if let Type::Integer(_) = self {
            let size = self.bits() as usize / 8;
            return (vec![true; size], size);
        }
        let fields = match self.elements() {
            Some((element, length)) => vec![element; length as usize],
            None => self.variants().remove(0).fields,
        };
        let (mut bytes, mut alignment) = (Vec::new(), 1);
        for (field, aligned) in fields.iter().map(Type::layout) {
            bytes.resize(bytes.len().next_multiple_of(aligned), false);
            bytes.extend(field);
            alignment = alignment.max(aligned);
        }
        bytes.resize(bytes.len().next_multiple_of(alignment), false);
        (bytes, alignment)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Integer(name) => write!(f, "{name}"),
            Type::Bool => write!(f, "bool"),
            Type::Float => write!(f, "f32"),
            Type::Parameter => write!(f, "T"),
            Type::Tuple(fields) => write!(f, "({})", list(fields)),
            Type::Array(element, length) => write!(f, "[{element}; {length}]"),
            Type::Slice(element, _) => write!(f, "[{element}]"),
            Type::Option(inner) => write!(f, "Option<{inner}>"),
            Type::Named(it, None) => write!(f, "{}", it.name),
            Type::Named(it, Some(argument)) => write!(f, "{}<{argument}>", it.name),
        }
    }
}

impl Writer {
    pub fn integer_type(&mut self) -> Type {
        let names =
            ["u32", "u32", "u32", "i32", "i32", "u8", "i8", "u16", "i16", "u64", "i64", "usize", "isize"];
        Type::Integer(self.random.pick(&names))
    }

    /// Often the type of something in scope, so that values flow from one construct to the next.
    pub fn any_type(&mut self) -> Type {
        match self.place(|ty| !matches!(ty, Type::Slice(..)), false) {
            Some(place) if self.random.percent(55) => place.ty,
            _ => self.new_type(2),
        }
    }

    pub fn new_type(&mut self, depth: u32) -> Type {
        match self.random.below(if depth == 0 { 8 } else { 18 }) {
            0..6 => self.integer_type(),
            6 => Type::Bool,
            7 => Type::Float,
            8 | 9 => Type::Tuple(vec![self.new_type(depth - 1), self.new_type(0)]),
            10..13 => Type::Array(self.new_type(depth - 1).into(), self.random.between(1, 4)),
            13 | 14 => self.new_type(depth - 1).optional(),
            _ => self.named_type(depth - 1),
        }
    }

    pub fn named_type(&mut self, depth: u32) -> Type {
        if self.named.len() >= 3 || !self.named.is_empty() && self.random.percent(40) {
            return match self.random.pick(&self.named) {
                Type::Named(it, Some(_)) if self.random.percent(40) => {
                    Type::Named(it, Some(self.new_type(0).into()))
                }
                ty => ty,
            };
        }
        let (is_enum, is_generic) = (self.random.percent(50), self.random.percent(30));
        let name = self.name(if is_enum { "E" } else { "S" });
        let is_plain = is_enum && !is_generic && self.random.percent(25);
        let mut variants = Vec::new();
        for index in 0..if is_enum { self.random.between(2, 4) } else { 1 } {
            let count = if is_enum { self.random.below(3) } else { self.random.between(1, 3) };
            let count = if is_plain || is_enum && index == 0 { 0 } else { count };
            variants.push(Variant {
                path: if is_enum { format!("{name}::V{index}") } else { name.clone() },
                has_names: self.random.percent(50),
                fields: (0..count).map(|index| self.new_type(if index == 0 { depth } else { 0 })).collect(),
            });
        }
        if is_generic {
            variants.last_mut().unwrap().fields.push(Type::Parameter);
        }
        let argument = is_generic.then(|| self.new_type(0).into());
        self.declare(Declaration { name, is_enum, variants }, argument, "")
    }

    /// A `#[repr(C)]` struct of which any bytes are a value.
    pub fn record_type(&mut self, may_nest: bool) -> Type {
        let field = |it: &mut Self| match it.random.below(8) {
            0 if may_nest => it.record_type(false),
            1 | 2 => Type::Array(it.integer_type().into(), it.random.between(1, 3)),
            _ => it.integer_type(),
        };
        let fields = (0..self.random.between(1, 3)).map(|_| field(self)).collect();
        let name = self.name("R");
        let variants = vec![Variant { path: name.clone(), has_names: self.random.percent(75), fields }];
        self.declare(Declaration { name, is_enum: false, variants }, None, "pub ")
    }

    fn declare(&mut self, declaration: Declaration, argument: Option<Arc<Type>>, visibility: &str) -> Type {
        let Declaration { name, is_enum, variants } = &declaration;
        let fields =
            |it: &Variant| it.around(&it.fields.iter().map(Type::to_string).collect::<Vec<_>>(), visibility);
        let parameters = if argument.is_some() { "<T>" } else { "" };
        let text = if *is_enum {
            let is_plain = variants.iter().all(|it| it.fields.is_empty());
            let mut value = self.random.below(9) as i32 - 4;
            let variants = variants.iter().enumerate().map(|(index, it)| {
                value += 5;
                let is_numbered = is_plain && self.random.percent(40);
                format!("V{index}{}", if is_numbered { format!(" = {}", value - 5) } else { fields(it) })
            });
            format!("enum {name}{parameters} {{ #[default] {} }}", list(variants.collect::<Vec<_>>()))
        } else {
            let end = if variants[0].has_names { "" } else { ";" };
            format!("{visibility}struct {name}{parameters}{}{end}", fields(&variants[0]))
        };
        let has_floats = variants.iter().flat_map(|it| &it.fields).any(|it| it.contains(&Type::Float));
        let total = if has_floats { "" } else { ", Eq, Ord" };
        let repr = if visibility.is_empty() { "" } else { "#[repr(C)] " };
        self.items
            .push(format!("#[derive(Clone, Copy, PartialEq, PartialOrd, Default{total})] {repr}{text}"));
        let ty = Type::Named(declaration.into(), argument);
        self.named.push(ty.clone());
        ty
    }
}
