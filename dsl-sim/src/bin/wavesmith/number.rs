//! Parses and prints the numbers on the command line, and knows the Rust and OpenCL names of their types.

use half::{bf16, f16};
use wavesmith_runtime::object::parameter::Element;
use wavesmith_runtime::object::{Argument, DataType};
use wavesmith_runtime::scalar::Scalar::{self, *};
use wavesmith_runtime::scalar::small_float::{decode, encode};

use crate::text::some_of;

pub const SIGNED: [Scalar; 4] = [I8, I16, I32, I64];
pub const UNSIGNED: [Scalar; 4] = [U8, U16, U32, U64];
pub const FLOATS: [Scalar; 3] = [F16, F32, F64];

const OPENCL_NAMES: [(&str, Scalar); 12] = [
    ("char", I8),
    ("short", I16),
    ("int", I32),
    ("long", I64),
    ("uchar", U8),
    ("ushort", U16),
    ("uint", U32),
    ("ulong", U64),
    ("__bf16", Bf16),
    ("half", F16),
    ("float", F32),
    ("double", F64),
];

pub fn of_size(class: &[Scalar], bytes: u64) -> Option<Scalar> {
    class.iter().copied().find(|scalar| u64::from(scalar.bytes()) == bytes)
}

/// A type such as `f32`, `[f32; 4]` or `float4`.
pub fn type_named(name: &str) -> Option<Element> {
    let opencl = |(prefix, scalar): (&str, Scalar)| {
        let count = match name.strip_prefix(prefix)? {
            "" => 1,
            // OpenCL gives a vector of three the room of four.
            "3" => 4,
            digits => digits.parse().ok().filter(|&count| count > 0)?,
        };
        Some(Element { scalar, count })
    };
    Element::named(name).or_else(|| OPENCL_NAMES.into_iter().find_map(opencl))
}

/// The type of a value, or of what a pointer points to, if the object names one that we know.
pub fn declared(field: &Argument) -> Option<Element> {
    type_named(field.type_name.as_deref()?.trim_end_matches('*'))
}

/// The type and the bits of the number that `word` gives for a field.
pub fn for_field(field: &Argument, word: &str) -> Result<(Scalar, u64), String> {
    let (text, scalar) = match (split_suffix(word), declared(field).map(|element| element.scalar)) {
        (Some((_, suffix)), Some(declared)) if suffix != declared => {
            return Err(format!("`{word}` has another type"));
        }
        (Some(suffixed), _) => suffixed,
        (None, Some(declared)) => (word, declared),
        (None, None) => {
            let advice = || {
                format!(
                    "give its bytes as a .npy file, or its members by offset and type, as in `{}=1u32`",
                    field.offset
                )
            };
            (word, of_size(class_of(word), field.size.into()).ok_or_else(advice)?)
        }
    };
    Ok((scalar, parse(scalar, text).ok_or_else(|| format!("`{word}` is not a value of type {scalar}"))?))
}

/// The bits that `word` gives for a number or an enum. A variant is given by its name or its discriminant.
pub fn for_leaf(ty: &DataType, word: &str) -> Result<u64, String> {
    let scalar = ty.scalar();
    let bits = parse(scalar, word).or_else(|| parse(scalar, word.strip_suffix(scalar.name())?));
    let DataType::Enum { name, variants, .. } = ty else {
        return bits.ok_or_else(|| format!("`{word}` is not a value of type {scalar}"));
    };
    let given = bits.map(|bits| scalar.integer(bits));
    match variants.iter().find(|(variant, number)| variant == word || Some(*number) == given) {
        Some((_, number)) => Ok(*number as u64 & scalar.mask()),
        None => {
            let names = some_of(variants.iter().map(|(variant, _)| variant));
            Err(format!("`{word}` is no `{name}`; the variants are {names}"))
        }
    }
}

/// Splits a literal such as `2f32` into its number and its type.
pub fn split_suffix(word: &str) -> Option<(&str, Scalar)> {
    // As in Rust, the end of `0x1f32` is digits. `bf16` must be tried before `f16`.
    let mut possible = Scalar::ALL
        .into_iter()
        .rev()
        .filter(|scalar| scalar.is_integer() || scalar.is_nibble() || !word.contains("0x"));
    possible.find_map(|scalar| Some((word.strip_suffix(scalar.name())?, scalar)))
}

/// The types that `word` could have, judging only by its spelling.
fn class_of(word: &str) -> &'static [Scalar] {
    let is_whole = word.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit());
    match word {
        "true" | "false" => &[Bool],
        _ if !is_whole && word.parse::<f64>().is_ok() => &FLOATS,
        _ if word.starts_with('-') => &SIGNED,
        _ => &UNSIGNED,
    }
}

/// The bits of the number that `text` spells, if it fits the type.
pub fn parse(scalar: Scalar, text: &str) -> Option<u64> {
    if scalar == Bool {
        return text.parse::<bool>().ok().map(u64::from);
    } else if !scalar.is_integer() && !scalar.is_nibble() {
        return parse_float(scalar, text);
    }
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude =
        digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
    let number = sign * i128::from(magnitude.ok()?);
    scalar.range().contains(&number).then_some(number as u64 & scalar.mask())
}

/// A float is rounded to the nearest. It does not fit if that would make it zero or infinite, or if it is beyond the type's range.
fn parse_float(scalar: Scalar, text: &str) -> Option<u64> {
    let value: f64 = text.parse().ok()?;
    let bits = match scalar {
        Bf16 => bf16::from_f64(value).to_bits().into(),
        F16 => f16::from_f64(value).to_bits().into(),
        F32 => text.parse::<f32>().ok()?.to_bits().into(),
        F64 => value.to_bits(),
        _ => small_float(scalar, value)?.into(),
    };
    // These go by the text, since `value` may itself have overflowed or underflowed.
    let is_finite = text.contains(|c: char| c.is_ascii_digit());
    let is_nonzero = text.split(['e', 'E']).next()?.contains(|c| matches!(c, '1'..='9'));
    let rounded = float_value(scalar, bits);
    (rounded.is_finite() == is_finite && !(is_nonzero && rounded == 0.0)).then_some(bits)
}

/// Encodes a float of 8 bits or fewer. The conversion saturates, so a value outside the format's range is refused
/// first.
fn small_float(scalar: Scalar, value: f64) -> Option<u8> {
    let mut values = (0..=scalar.mask() as u8).map(|code| (code, f64::from(decode(scalar, code))));
    if value.is_infinite() {
        return values.find(|row| row.1 == value).map(|row| row.0);
    }
    let finite = values.map(|row| row.1).filter(|value| value.is_finite());
    let range = finite.clone().reduce(f64::min)?..=finite.reduce(f64::max)?;
    (value.is_nan() || range.contains(&value)).then(|| encode(scalar, value as f32))
}

fn float_value(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Bf16 => bf16::from_bits(bits as u16).into(),
        F16 => f16::from_bits(bits as u16).into(),
        F32 => f32::from_bits(bits as u32).into(),
        F64 => f64::from_bits(bits),
        _ => decode(scalar, bits as u8).into(),
    }
}

/// The low 64 bits of a little-endian number.
pub fn from_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

pub fn show(scalar: Scalar, bytes: &[u8]) -> String {
    let bits = from_bytes(bytes);
    match scalar {
        Bool => (bits != 0).to_string(),
        F64 => format!("{:?}", f64::from_bits(bits)),
        _ if scalar.is_integer() || scalar.is_nibble() => scalar.integer(bits).to_string(),
        _ => format!("{:?}", float_value(scalar, bits) as f32),
    }
}
