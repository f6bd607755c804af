//! A bundle's header for C and C++: each kernel's arguments as a struct, their types, and its workgroup on each target.
//!
//! The names in it are Rust's identifiers, which are C's too unless they are keywords or macros there.

use super::c_types::{CTypes, Member};
use super::parameters;
use crate::compiled::inner;
use crate::{Compiled, Error, Target};
use std::fmt::{self, Write};
use wavesmith_runtime::ir::Scalar;
use wavesmith_runtime::object::{DataType, Repr};

/// The keywords of C23 and C++26, the types that this header uses, and the macros that it or a compiler brings,
/// apart from the limits of integer types.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t \
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int \
    long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual \
    void volatile wchar_t while xor xor_eq NDEBUG NULL errno i386 linux unix \
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";

const INCLUDES: [&str; 4] = ["assert", "stdbool", "stddef", "stdint"];

pub fn text(name: &str, by_target: &[Vec<Compiled>]) -> Result<String, Error> {
    if INCLUDES.iter().any(|include| include.eq_ignore_ascii_case(name)) {
        return Err(Error::usage(format!("{name:?} cannot name a bundle: its header would hide C's own")));
    }
    if let Some(symbol) = by_target[0].iter().find(|compiled| !has_c_symbol(compiled)).map(Compiled::symbol) {
        return Err(Error::usage(format!(
            "the symbol {symbol:?} cannot be part of a name in C; choose another with `Options::symbol`"
        )));
    }
    let declared = declarations(name, &by_target[0]);
    for kernels in &by_target[1..] {
        if let Some(index) =
            declarations(name, kernels).iter().zip(&declared).position(|(own, first)| own != first)
        {
            let (symbol, [first, other]) =
                (kernels[index].symbol(), [&by_target[0], kernels].map(|it| it[0].target()));
            return Err(Error::usage(format!(
                "`{symbol}` takes a struct or an array whose layout differs between {first} and {other}, so one \
                 header cannot declare it; make a bundle for each"
            )));
        }
    }
    let mut out = String::new();
    file(&mut out, name, &declared, by_target).expect("writing to a string cannot fail");
    Ok(out)
}

/// A symbol has any of Unicode's letters and digits, such as `²` and `Ⓐ`. C takes those that Rust does in a function's name.
fn has_c_symbol(compiled: &Compiled) -> bool {
    // Enclosed letters and some presentation forms are alphabetic, but lack the property XID_Continue.
    let is_decorative = |c: char| matches!(u32::from(c), 0x37a | 0x24b6..=0x24e9 | 0x2e2f | 0xfc5e..=0xfc63 | 0xfdfa | 0xfdfb | 0xfe70..=0xfe7e | 0x1f130..=0x1f189);
    let function = &inner(compiled).declarations.name;
    compiled
        .symbol()
        .chars()
        .all(|c| c.is_ascii() || function.contains(c) || c.is_alphabetic() && !is_decorative(c))
}

/// Whether C reserves the name for `<stdint.h>`, as it does `INT8_MAX` and `SIZE_WIDTH`.
fn is_integer_limit(name: &str) -> bool {
    let Some((ty, "MIN" | "MAX" | "WIDTH")) = name.rsplit_once('_') else { return false };
    let others = ["PTRDIFF", "RSIZE", "SIG_ATOMIC", "SIZE", "WCHAR", "WINT"];
    ty.starts_with("INT") || ty.starts_with("UINT") || others.contains(&ty)
}

/// Whether the name is like those of the macros that this bundle's header, or another's, defines.
fn is_bundle_macro(name: &str) -> bool {
    let is_workgroup = |(_, target)| Target::ALL.iter().any(|known| known.name() == target);
    name.ends_with("_args_size")
        || name.rsplit_once("_workgroup_").is_some_and(is_workgroup)
        || name.starts_with("WAVESMITH_") && name.ends_with("_H")
}

/// A field's name as a member of a struct, which must differ from those that are taken.
pub(super) fn member_name(field: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name =
        field.trim_start_matches("r#").replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), "_");
    // A tuple's fields are numbers.
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert(0, '_');
    }
    // Compilers own every name that starts so, whatever follows.
    if let [b'_', b'_' | b'A'..=b'Z', ..] = name.as_bytes() {
        name.insert_str(0, "arg");
    }
    while RESERVED.split(' ').any(|word| word == name)
        || is_integer_limit(&name)
        || is_bundle_macro(&name)
        || is_taken(&name)
    {
        name.push('_');
    }
    name
}

fn file(out: &mut String, name: &str, declared: &[String], by_target: &[Vec<Compiled>]) -> fmt::Result {
    writeln!(out, "/* Written by Wavesmith. {name}.json has what each kernel demands of its arguments. */")?;
    writeln!(out, "#ifndef WAVESMITH_{name}_H\n#define WAVESMITH_{name}_H\n")?;
    INCLUDES.iter().try_for_each(|include| writeln!(out, "#include <{include}.h>"))?;
    for (index, compiled) in by_target[0].iter().enumerate() {
        let prefix = format!("{name}_{}", compiled.symbol());
        out.push_str(&declared[index]);
        for on_target in by_target.iter().map(|kernels| &kernels[index]) {
            let [x, y, z] = on_target.workgroup();
            writeln!(out, "#define {prefix}_workgroup_{} {x}, {y}, {z}", on_target.target())?;
        }
    }
    writeln!(out, "\n#endif")
}

/// For each kernel, the struct of its arguments, after the types that no earlier kernel has needed.
fn declarations(name: &str, kernels: &[Compiled]) -> Vec<String> {
    let tag = |compiled: &Compiled| format!("{name}_{}_args", compiled.symbol());
    let mut types = CTypes::new(name, kernels.iter().map(tag).collect());
    let [short, long] = [Scalar::U32, Scalar::U64].map(DataType::from);
    Vec::from_iter(kernels.iter().map(|compiled| {
        let parameters = parameters(compiled);
        let first_types = Vec::from_iter(parameters.iter().map(|parameter| match parameter.form {
            "value" => parameter.ty.clone(),
            _ => DataType::Pointer { element: Box::new(parameter.ty.clone()), mutable: parameter.mutable },
        }));
        let mut members = Vec::new();
        for (parameter, first) in parameters.iter().zip(&first_types) {
            members.extend(parameter.fields.iter().enumerate().map(|(index, field)| Member {
                name: field.name.as_deref().unwrap_or_default(),
                offset: field.offset.into(),
                ty: match (index, field.size) {
                    (0, _) => first,
                    (_, 4) => &short,
                    _ => &long,
                },
                comment: if index == 0 && parameter.declared.optional { " /* NULL is None */" } else { "" },
            }));
        }
        // What is left is for printing. The kernel uses it only if it finds its key there.
        let own: usize = parameters.iter().map(|parameter| parameter.fields.len()).sum();
        members.extend(inner(compiled).kernel.arguments.as_slice()[own..].iter().map(|field| Member {
            name: field.name.as_deref().unwrap_or_default(),
            offset: field.offset.into(),
            ty: if field.size == 4 { &short } else { &long },
            comment: " /* leave it zero */",
        }));
        types.define_struct(&tag(compiled), &members, Repr::default());
        let size = inner(compiled).kernel.arguments.end();
        format!("{}#define {}_size {size}\n", std::mem::take(&mut types.text), tag(compiled))
    }))
}
