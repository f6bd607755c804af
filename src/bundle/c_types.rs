//! The types of a bundle's arguments as C declares them. Takes each [`DataType`] as the header needs it, and gives its
//! declaration, after defining the structs and enums in it that are new.

use super::header::member_name;
use std::fmt::Write;
use wavesmith_runtime::ir::Scalar;
use wavesmith_runtime::object::{DataType, Repr};

/// A member of a struct in C.
pub struct Member<'a> {
    /// As Rust has it.
    pub name: &'a str,
    pub offset: u64,
    pub ty: &'a DataType,
    pub comment: &'static str,
}

pub struct CTypes<'a> {
    bundle: &'a str,
    /// The tags and the enumerators so far.
    taken: Vec<String>,
    /// Each struct and enum so far, with its name in C.
    defined: Vec<(DataType, String)>,
    /// The header's text since it was last taken.
    pub text: String,
}

impl<'a> CTypes<'a> {
    pub fn new(bundle: &'a str, taken: Vec<String>) -> Self {
        CTypes { bundle, taken, defined: Vec::new(), text: String::new() }
    }

    /// Defines a struct, and asserts the offset of each member. C has no member without bytes, so those are left out.
    pub fn define_struct(&mut self, tag: &str, members: &[Member<'_>], repr: Repr) {
        let (mut names, mut body, mut assertions) = (Vec::<String>::new(), String::new(), String::new());
        for &Member { name, offset, mut ty, comment } in members.iter().filter(|member| member.ty.bytes() > 0)
        {
            let name = member_name(name, |name| names.iter().any(|other| other == name));
            _ = write!(body, "    {}{name}", self.specifier(ty.innermost()));
            while let DataType::Array(element, length) = ty {
                _ = write!(body, "[{length}]");
                ty = element;
            }
            _ = writeln!(body, ";{comment}");
            assertions += &assertion(&format!("offsetof(struct {tag}, {name})"), offset);
            names.push(name);
        }
        self.text.push('\n');
        // C has no empty struct either.
        if !names.is_empty() {
            let aligned =
                repr.align.map_or(String::new(), |bytes| format!(" __attribute__((aligned({bytes})))"));
            let definition = format!("struct {tag} {{\n{body}}}{aligned};\n");
            self.text += &match repr.packed {
                Some(bytes) => format!("#pragma pack(push, {bytes})\n{definition}#pragma pack(pop)\n"),
                None => definition,
            };
            self.text += &assertions;
        }
    }

    /// What goes before a name of a type that is no array. A float that C lacks is its bits, or `void` behind a pointer.
    fn specifier(&mut self, ty: &DataType) -> String {
        match ty {
            DataType::Pointer { element, mutable } => {
                let qualifier = if *mutable { "" } else { "const " };
                match element.innermost() {
                    inner @ DataType::Pointer { .. } => format!("{}{qualifier}*", self.specifier(inner)),
                    &DataType::Scalar(scalar) if own_type(scalar).is_none() => format!("{qualifier}void *"),
                    DataType::Struct { .. } if element.bytes() == 0 => format!("{qualifier}void *"),
                    inner => format!("{qualifier}{}*", self.specifier(inner)),
                }
            }
            DataType::Struct { .. } => format!("struct {} ", self.name_of(ty)),
            _ => {
                if let DataType::Enum { .. } = ty {
                    self.name_of(ty);
                }
                let scalar = ty.scalar();
                own_type(scalar).unwrap_or_else(|| format!("uint{}_t", 8 * scalar.bytes())) + " "
            }
        }
    }

    /// The name of a struct or an enum, which is defined the first time.
    fn name_of(&mut self, ty: &DataType) -> String {
        if let Some((_, name)) = self.defined.iter().find(|(known, _)| known == ty) {
            return name.clone();
        }
        let own = match ty {
            DataType::Struct { name: Some(name), .. } | DataType::Enum { name, .. } => name,
            _ => "tuple",
        };
        let name = self.fresh(&format!("{}_{own}", self.bundle));
        if let DataType::Enum { tag, variants, .. } = ty {
            self.define_variants(&name, *tag, variants);
        } else if let DataType::Struct { repr, .. } = ty {
            let members =
                ty.fields().into_iter().map(|(name, offset, ty)| Member { name, offset, ty, comment: "" });
            self.define_struct(&name, &members.collect::<Vec<_>>(), *repr);
            self.text += &assertion(&format!("sizeof(struct {name})"), ty.bytes());
        }
        self.defined.push((ty.clone(), name.clone()));
        name
    }

    /// The size of C11's enums cannot be chosen, so a member has the tag's type, and only the variants are named.
    fn define_variants(&mut self, name: &str, tag: Scalar, variants: &[(String, i128)]) {
        self.text.push('\n');
        for (variant, number) in variants {
            let variant = self.fresh(&format!("{name}_{variant}"));
            // An enumerator must fit in an `int`.
            _ = if i32::try_from(*number).is_ok() {
                writeln!(self.text, "enum {{ {variant} = {number} }};")
            } else {
                let ty = self.specifier(&tag.into());
                writeln!(self.text, "static const {ty}{variant} = ({}){:#x}u;", ty.trim_end(), *number as u64)
            };
        }
    }

    fn fresh(&mut self, name: &str) -> String {
        let name = member_name(name, |name| self.taken.iter().any(|other| other == name));
        self.taken.push_mut(name).clone()
    }
}

fn assertion(expression: &str, bytes: u64) -> String {
    format!("static_assert({expression} == {bytes}, \"the kernel's layout\");\n")
}

fn own_type(scalar: Scalar) -> Option<String> {
    match scalar {
        Scalar::Bool => Some("bool".to_owned()),
        Scalar::F32 => Some("float".to_owned()),
        Scalar::F64 => Some("double".to_owned()),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Some(format!("int{}_t", scalar.bits())),
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => Some(format!("uint{}_t", scalar.bits())),
        _ => None,
    }
}
