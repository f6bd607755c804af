//! The types of what a kernel is passed, by value or behind an address, and where their parts lie in memory.
//!
//! The metadata has only a name for a type, so [`DataType`]'s `Display` spells a struct or an enum out in full, and
//! [`DataType::parse`] reads that back. The layout is C's, and follows from the fields' order:
//!
//! ```text
//! [f32; 4]                                16 bytes
//! Q8 { d: f16, qs: [i8; 32] }             34 bytes: `d` at 0, `qs` at 2
//! (u8, *const f32)                        16 bytes: the pointer at 8
//! P packed(1) { a: u8, b: u32 }           5 bytes
//! enum Act: u8 { Gelu = 0, Silu = 1 }     1 byte
//! ```

use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The most bytes of an argument that is passed by value. Whatever a kernel uses of it is loaded into registers.
pub const MAX_VALUE_BYTES: u64 = 1024;
/// A name that nests deeper is not read, so that a damaged file cannot overflow the stack.
const MAX_NESTING: u32 = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataType {
    Scalar(Scalar),
    Pointer {
        element: Box<DataType>,
        mutable: bool,
    },
    Array(Box<DataType>, u32),
    /// A tuple has no name. Its fields, and those of a tuple struct, are named by their numbers.
    Struct {
        name: Option<String>,
        fields: Vec<(String, DataType)>,
        repr: Repr,
    },
    /// An enum without fields, stored as the discriminant of its variant.
    Enum {
        name: String,
        tag: Scalar,
        variants: Vec<(String, i128)>,
    },
}

/// What `#[repr(align(N))]` and `#[repr(packed(N))]` ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Repr {
    /// The least alignment of the whole.
    pub align: Option<u32>,
    /// The greatest alignment of a field.
    pub packed: Option<u32>,
}

/// C's layout of a struct's first few fields. Sizes and offsets saturate.
pub struct StructLayout {
    packed: Option<u32>,
    end: u64,
    align: u64,
}

impl StructLayout {
    /// With no fields yet.
    pub const fn new(Repr { align, packed }: Repr) -> Self {
        StructLayout { packed, end: 0, align: if let Some(least) = align { least as u64 } else { 1 } }
    }

    /// Adds a field of that size and alignment, and gives its offset.
    pub const fn place(&mut self, bytes: u64, align: u64) -> u64 {
        let align = match self.packed {
            Some(most) if (most as u64) < align => most as u64,
            _ => align,
        };
        if align > self.align {
            self.align = align;
        }
        let offset = round_up(self.end, align);
        self.end = offset.saturating_add(bytes);
        offset
    }

    pub const fn align(&self) -> u64 {
        self.align
    }

    pub const fn bytes(&self) -> u64 {
        round_up(self.end, self.align)
    }
}

const fn round_up(offset: u64, align: u64) -> u64 {
    if let Some(rounded) = offset.checked_next_multiple_of(align) { rounded } else { u64::MAX }
}

/// A number, a pointer or an enum inside a value.
pub struct Leaf<'a> {
    /// As it would follow the value's name in Rust, such as `.qs[3]`.
    pub path: String,
    pub offset: u64,
    pub ty: &'a DataType,
}

impl DataType {
    /// The size in memory, saturating. Each scalar takes whole bytes.
    pub fn bytes(&self) -> u64 {
        self.bytes_and_align().0
    }

    pub fn align(&self) -> u64 {
        self.bytes_and_align().1
    }

    fn bytes_and_align(&self) -> (u64, u64) {
        match self {
            DataType::Array(element, length) => {
                let (bytes, align) = element.bytes_and_align();
                (bytes.saturating_mul((*length).into()), align)
            }
            DataType::Struct { fields, repr, .. } => {
                let mut layout = StructLayout::new(*repr);
                fields.iter().for_each(|(_, ty)| _ = ty.place_in(&mut layout));
                (layout.bytes(), layout.align())
            }
            _ => (self.scalar().bytes().into(), self.scalar().bytes().into()),
        }
    }

    fn place_in(&self, layout: &mut StructLayout) -> u64 {
        let (bytes, align) = self.bytes_and_align();
        layout.place(bytes, align)
    }

    /// A struct's fields, each with its offset. Any other type has none.
    pub fn fields(&self) -> Vec<(&str, u64, &DataType)> {
        let DataType::Struct { fields, repr, .. } = self else { return Vec::new() };
        let mut layout = StructLayout::new(*repr);
        fields.iter().map(|(name, ty)| (name.as_str(), ty.place_in(&mut layout), ty)).collect()
    }

    /// The type under all of an array's dimensions.
    pub fn innermost(&self) -> &DataType {
        match self {
            DataType::Array(element, _) => element.innermost(),
            _ => self,
        }
    }

    /// The numbers of which it is a whole count, to a launcher that does not look inside. A struct is bytes.
    pub fn scalar(&self) -> Scalar {
        match self {
            DataType::Scalar(scalar) | DataType::Enum { tag: scalar, .. } => *scalar,
            DataType::Pointer { .. } => Scalar::U64,
            DataType::Array(element, _) => element.scalar(),
            DataType::Struct { .. } => Scalar::U8,
        }
    }

    /// The one type of all the numbers in it, if there is one.
    pub fn only_scalar(&self) -> Option<Scalar> {
        let DataType::Struct { fields, .. } = self.innermost() else { return Some(self.scalar()) };
        let mut scalars = fields.iter().map(|(_, ty)| ty.only_scalar());
        let first = scalars.next()?;
        first.filter(|_| scalars.all(|other| other == first))
    }

    /// Whether the test holds for it, or for a field or an element at any depth.
    pub fn contains(&self, test: &impl Fn(&DataType) -> bool) -> bool {
        test(self)
            || match self {
                DataType::Array(element, _) => element.contains(test),
                DataType::Struct { fields, .. } => fields.iter().any(|(_, ty)| ty.contains(test)),
                _ => false,
            }
    }

    /// In the order of their offsets. There may be as many as it has bytes.
    pub fn leaves(&self) -> Vec<Leaf<'_>> {
        let mut leaves = Vec::new();
        self.add_leaves(String::new(), 0, &mut leaves);
        leaves
    }

    fn add_leaves<'a>(&'a self, path: String, offset: u64, leaves: &mut Vec<Leaf<'a>>) {
        match self {
            DataType::Array(element, length) => {
                let stride = element.bytes();
                for index in (0..u64::from(*length)).take_while(|_| stride > 0) {
                    element.add_leaves(format!("{path}[{index}]"), offset + index * stride, leaves);
                }
            }
            DataType::Struct { .. } => {
                for (name, within, ty) in self.fields() {
                    ty.add_leaves(format!("{path}.{name}"), offset + within, leaves);
                }
            }
            _ => leaves.push(Leaf { path, offset, ty: self }),
        }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<DataType> {
        let mut parser = Parser(text);
        parser.ty(0).filter(|_| parser.0.is_empty())
    }
}

impl From<Scalar> for DataType {
    fn from(scalar: Scalar) -> Self {
        DataType::Scalar(scalar)
    }
}

/// The alternate form, `{:#}`, has only the names of structs and enums, for messages.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_short = f.alternate();
        let inner = |ty: &DataType| if is_short { format!("{ty:#}") } else { ty.to_string() };
        let list = |items: Vec<String>| items.join(", ");
        match self {
            DataType::Scalar(scalar) => scalar.fmt(f),
            DataType::Pointer { element, mutable } => {
                write!(f, "*{} {}", if *mutable { "mut" } else { "const" }, inner(element))
            }
            DataType::Array(element, length) => write!(f, "[{}; {length}]", inner(element)),
            DataType::Struct { name: Some(name), .. } | DataType::Enum { name, .. } if is_short => {
                f.write_str(name)
            }
            DataType::Struct { name: None, fields, .. } => {
                write!(f, "({})", list(fields.iter().map(|(_, ty)| inner(ty)).collect()))
            }
            DataType::Struct { name: Some(name), fields, repr } => {
                f.write_str(name)?;
                repr.align.iter().try_for_each(|bytes| write!(f, " align({bytes})"))?;
                repr.packed.iter().try_for_each(|bytes| write!(f, " packed({bytes})"))?;
                let fields = fields.iter().map(|(field, ty)| format!("{field}: {ty}"));
                write!(f, " {{ {} }}", list(fields.collect()))
            }
            DataType::Enum { name, tag, variants } => {
                let variants = variants.iter().map(|(variant, number)| format!("{variant} = {number}"));
                write!(f, "enum {name}: {tag} {{ {} }}", list(variants.collect()))
            }
        }
    }
}

/// The text that is still to be read.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn skip(&mut self, text: &str) -> Option<()> {
        self.0 = self.0.strip_prefix(text)?;
        Some(())
    }

    /// A name or a number.
    fn word(&mut self) -> &'a str {
        let word;
        (word, self.0) = self.0.split_at(self.0.find([' ', ',', ':', ';', ')', ']']).unwrap_or(self.0.len()));
        word
    }

    /// The power of two after `opening`. If there is none, nothing is read.
    fn alignment(&mut self, opening: &str) -> Option<u32> {
        let (digits, rest) = self.0.strip_prefix(opening)?.split_once(')')?;
        digits.parse().ok().filter(|bytes: &u32| bytes.is_power_of_two()).inspect(|_| self.0 = rest)
    }

    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while self.skip(end).is_none() {
            self.skip(if items.is_empty() { "" } else { ", " })?;
            items.push(item(self)?);
        }
        Some(items)
    }

    fn ty(&mut self, depth: u32) -> Option<DataType> {
        let inner = |this: &mut Self| if depth < MAX_NESTING { this.ty(depth + 1) } else { None };
        let scalar = |name: &str| Scalar::ALL.into_iter().find(|scalar| scalar.name() == name);
        if self.skip("[").is_some() {
            let element = Box::new(inner(self)?);
            self.skip("; ")?;
            let length = self.word().parse().ok()?;
            return self.skip("]").map(|()| DataType::Array(element, length));
        } else if self.skip("(").is_some() {
            let fields = self.list(")", inner)?.into_iter().zip(0u32..);
            let fields = fields.map(|(ty, number)| (number.to_string(), ty)).collect();
            return Some(DataType::Struct { name: None, fields, repr: Repr::default() });
        }
        let word = self.word();
        let repr = Repr { align: self.alignment(" align("), packed: self.alignment(" packed(") };
        if self.skip(" { ").is_some() {
            let field =
                |this: &mut Self| Some((this.word().into(), this.skip(": ").and_then(|()| inner(this))?));
            return Some(DataType::Struct { name: Some(word.into()), fields: self.list(" }", field)?, repr });
        }
        match word {
            "*const" | "*mut" => {
                self.skip(" ")?;
                Some(DataType::Pointer { element: Box::new(inner(self)?), mutable: word == "*mut" })
            }
            "enum" => {
                let name = self.skip(" ").map(|()| self.word().into())?;
                let tag =
                    self.skip(": ").and_then(|()| scalar(self.word())).filter(|tag| tag.is_integer())?;
                self.skip(" { ")?;
                let variant = |this: &mut Self| {
                    Some((this.word().into(), this.skip(" = ").and_then(|()| this.word().parse().ok())?))
                };
                Some(DataType::Enum { name, tag, variants: self.list(" }", variant)? })
            }
            _ => scalar(word).map(DataType::Scalar),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_back_with_the_layout_of_c() {
        for (name, bytes, offsets) in [
            ("[[f4e2m1; 2]; 1]", 2, &[0, 1][..]),
            ("Q { d: f16, größe: [i8; 3] }", 6, &[0, 2, 3, 4]),
            ("(u8, *mut [u8; 9], (bool, [u16; 1]))", 24, &[0, 8, 16, 18]),
            ("[A { 0: enum E: i16 { X = -1, Y = 7 }, 1: u8 }; 2]", 8, &[0, 2, 4, 6]),
            ("(P packed(2) { a: u8, b: u64 }, u8, A align(16) { c: u8 })", 32, &[0, 2, 10, 16]),
            ("(u8, [u32; 0], Unit {  }, [[(); 4000000000]; 4000000000], u8)", 8, &[0, 4]),
        ] {
            let ty = DataType::parse(name).expect(name);
            assert_eq!((ty.to_string().as_str(), ty.bytes()), (name, bytes));
            assert_eq!(Vec::from_iter(ty.leaves().iter().map(|leaf| leaf.offset)), offsets, "{name}");
            let mut cuts = name.char_indices().map(|(end, _)| &name[..end]);
            assert_eq!(cuts.find_map(DataType::parse), None);
        }
    }

    #[test]
    fn other_names_are_not_read() {
        for name in [
            "float",
            "struct params",
            "f32 ",
            "P packed(0) {  }",
            "[f32; -1]",
            "enum E: f32 {  }",
            &"[".repeat(1 << 20),
        ] {
            assert_eq!(DataType::parse(name), None);
        }
    }
}
