//! A bundle's header for C and C++: each kernel's arguments as a struct, and its workgroup on each target.
//!
//! The names in it are Rust's identifiers, which are C's too unless they are reserved there.

use super::{Parameter, parameters};
use crate::Compiled;
use crate::compiled::inner;
use std::fmt::{self, Write};
use wavesmith_runtime::graph::Scalar;

/// The keywords of C23 and C++23, and the lower-case macros and types that this header or any compiler brings.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t \
    class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype \
    default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int \
    long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual \
    void volatile wchar_t while xor xor_eq NULL errno linux unix int8_t int16_t int32_t int64_t uint8_t uint16_t \
    uint32_t uint64_t";

pub fn text(name: &str, by_target: &[Vec<Compiled>]) -> String {
    let mut out = String::new();
    file(&mut out, name, by_target).expect("writing to a string cannot fail");
    out
}

fn file(out: &mut String, name: &str, by_target: &[Vec<Compiled>]) -> fmt::Result {
    writeln!(out, "/* Written by Wavesmith. {name}.json has what each kernel demands of its arguments. */")?;
    writeln!(out, "#ifndef WAVESMITH_{name}_H\n#define WAVESMITH_{name}_H\n")?;
    writeln!(out, "#include <assert.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>")?;
    for (index, compiled) in by_target[0].iter().enumerate() {
        let prefix = format!("{name}_{}", compiled.symbol());
        arguments(out, &prefix, compiled)?;
        for on_target in by_target.iter().map(|kernels| &kernels[index]) {
            let [x, y, z] = on_target.workgroup();
            writeln!(out, "#define {prefix}_workgroup_{} {x}, {y}, {z}", on_target.target())?;
        }
    }
    writeln!(out, "\n#endif")
}

/// Arguments are laid out alike on every target.
fn arguments(out: &mut String, prefix: &str, compiled: &Compiled) -> fmt::Result {
    let mut members: Vec<(String, String, u32)> = Vec::new();
    for parameter in parameters(compiled) {
        for (index, field) in parameter.fields.iter().enumerate() {
            let name = field.name.as_deref().unwrap_or_default().trim_start_matches("r#");
            let mut name = name.replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), "_");
            while RESERVED.split(' ').any(|word| word == name)
                || members.iter().any(|member| member.1 == name)
            {
                name.push('_');
            }
            let ty = if index == 0 { c_type(&parameter) } else { format!("uint{}_t ", 8 * field.size) };
            members.push((ty, name, field.offset));
        }
    }
    writeln!(out)?;
    // C has no empty struct.
    if !members.is_empty() {
        writeln!(out, "struct {prefix}_args {{")?;
        members.iter().try_for_each(|(ty, name, _)| writeln!(out, "    {ty}{name};"))?;
        writeln!(out, "}};")?;
    }
    for (_, name, offset) in &members {
        writeln!(
            out,
            "static_assert(offsetof(struct {prefix}_args, {name}) == {offset}, \"the kernel's layout\");"
        )?;
    }
    writeln!(out, "#define {prefix}_args_size {}", inner(compiled).kernel.arguments.end())
}

/// Ends in what goes before a name. A float that C lacks is its bits, or `void` behind a pointer.
fn c_type(&Parameter { form, scalar, mutable, .. }: &Parameter<'_>) -> String {
    let own = match scalar {
        Scalar::Bool => Some("bool".to_owned()),
        Scalar::F32 => Some("float".to_owned()),
        Scalar::F64 => Some("double".to_owned()),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => Some(format!("int{}_t", scalar.bits())),
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => Some(format!("uint{}_t", scalar.bits())),
        _ => None,
    };
    match form {
        "value" => own.unwrap_or_else(|| format!("uint{}_t", 8 * scalar.bytes())) + " ",
        _ => format!("{}{} *", if mutable { "" } else { "const " }, own.as_deref().unwrap_or("void")),
    }
}
