//! The types of numbers that cross the command line, by their Rust and OpenCL names.

use half::{bf16, f16};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    BrainFloat,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    pub class: Class,
    pub bytes: usize,
}

const NAMES: [(&str, &str, Class, usize); 13] = [
    ("bool", "bool", Class::Bool, 1),
    ("i8", "char", Class::Signed, 1),
    ("i16", "short", Class::Signed, 2),
    ("i32", "int", Class::Signed, 4),
    ("i64", "long", Class::Signed, 8),
    ("u8", "uchar", Class::Unsigned, 1),
    ("u16", "ushort", Class::Unsigned, 2),
    ("u32", "uint", Class::Unsigned, 4),
    ("u64", "ulong", Class::Unsigned, 8),
    ("bf16", "__bf16", Class::BrainFloat, 2),
    ("f16", "half", Class::Float, 2),
    ("f32", "float", Class::Float, 4),
    ("f64", "double", Class::Float, 8),
];

impl Element {
    /// The element of a `.type_name` such as `f32`, `[f32; 4]*` or `float4*`, and how many the type has.
    pub fn of_type(name: &str) -> Option<(Self, usize)> {
        let name = name.trim_end_matches('*');
        if let Some((inner, count)) =
            name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.rsplit_once("; "))
        {
            let (element, each) = Self::of_type(inner).filter(|_| name.len() < 256)?;
            return Some((element, each.checked_mul(count.parse().ok()?)?));
        }
        NAMES.into_iter().find_map(|(rust, opencl, class, bytes)| {
            let count =
                if name == rust || name == opencl { 1 } else { name.strip_prefix(opencl)?.parse().ok()? };
            Some((Self { class, bytes }, count))
        })
    }

    /// Splits a literal such as `2f32` into its number and its type.
    pub fn of_suffix(text: &str) -> Option<(&str, Self)> {
        // As in Rust, the end of `0x1f32` is digits.
        let digits = |class| text.contains("0x") && matches!(class, Class::Float | Class::BrainFloat);
        let mut names = NAMES.into_iter().filter(|row| !digits(row.2));
        names.find_map(|(rust, _, class, bytes)| Some((text.strip_suffix(rust)?, Self { class, bytes })))
    }

    pub fn name(self) -> Option<&'static str> {
        NAMES.iter().find(|row| (row.2, row.3) == (self.class, self.bytes)).map(|row| row.0)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.class, Class::Signed | Class::Unsigned)
    }

    /// The bytes of the number that `text` spells, if this type has it.
    pub fn parse(self, text: &str) -> Option<Vec<u8>> {
        let bits = 8 * self.bytes;
        let integer =
            || text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i128::from_str_radix(hex, 16)).ok();
        let value: u64 = match (self.name().map(|_| self.class)?, self.bytes) {
            (Class::Bool, _) => text.parse::<bool>().ok()?.into(),
            (Class::Signed, _) => {
                integer().filter(|n| (-1 << (bits - 1)..1 << (bits - 1)).contains(n))? as u64
            }
            (Class::Unsigned, _) => integer().filter(|n| (0..1 << bits).contains(n))? as u64,
            (Class::BrainFloat, _) => bf16::from_f64(text.parse().ok()?).to_bits().into(),
            (Class::Float, 2) => f16::from_f64(text.parse().ok()?).to_bits().into(),
            (Class::Float, 4) => text.parse::<f32>().ok()?.to_bits().into(),
            (Class::Float, _) => text.parse::<f64>().ok()?.to_bits(),
        };
        Some(value.to_le_bytes()[..self.bytes].to_vec())
    }

    /// Spells one number of a type that has a name.
    pub fn show(self, bytes: &[u8]) -> String {
        let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        let unused = 64 - 8 * self.bytes;
        match (self.class, self.bytes) {
            (Class::Bool, _) => (value != 0).to_string(),
            (Class::Signed, _) => ((value << unused).cast_signed() >> unused).to_string(),
            (Class::Unsigned, _) => value.to_string(),
            (Class::BrainFloat, _) => format!("{:?}", bf16::from_bits(value as u16)),
            (Class::Float, 2) => format!("{:?}", f16::from_bits(value as u16)),
            (Class::Float, 4) => format!("{:?}", f32::from_bits(value as u32)),
            (Class::Float, _) => format!("{:?}", f64::from_bits(value)),
        }
    }
}
