//! Takes a number's bits and what a format string says after a colon, and gives the text that Rust's `format!` would.
//!
//! `std::fmt` takes its flags only at compile time. So it makes the digits here, and the sign and the padding are added
//! by its rules.

use crate::scalar::{Scalar, float_value, small_float};
use serde::{Deserialize, Serialize};
use std::fmt::{Debug, Display, LowerExp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Style {
    /// With the character that fills.
    pub align: Option<(char, Align)>,
    /// The flags `+`, `#` and `0`.
    pub plus: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: Option<Count>,
    pub precision: Option<Count>,
    pub notation: Notation,
    /// Whether it ends in `?`.
    pub debug: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Align {
    Left,
    Centre,
    Right,
}

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Count {
    Fixed(u16),
    /// The message's value with this index.
    Given(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Notation {
    #[default]
    Decimal,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
    LowerExp,
    UpperExp,
    Pointer,
}

impl Notation {
    /// Each with its letter in a format string.
    pub const LETTERS: [(char, Notation); 7] = [
        ('x', Self::LowerHex),
        ('X', Self::UpperHex),
        ('o', Self::Octal),
        ('b', Self::Binary),
        ('e', Self::LowerExp),
        ('E', Self::UpperExp),
        ('p', Self::Pointer),
    ];
}

impl Style {
    /// `{:?}`.
    pub fn debug() -> Style {
        Style { debug: true, ..Style::default() }
    }

    /// The error for a value of a type that has no such notation.
    pub fn refusal(self, ty: impl Display) -> String {
        let letter = Notation::LETTERS.iter().find(|row| row.1 == self.notation);
        let spec = letter.map_or(String::new(), |(letter, _)| format!(":{letter}"));
        format!("`{{{spec}}}` cannot show a `{ty}`; `{{:?}}` can")
    }

    /// The same with each [`Count::Given`] replaced.
    pub fn map_counts(self, mut map: impl FnMut(u32) -> Count) -> Style {
        let [width, precision] = [self.width, self.precision].map(|count| match count {
            Some(Count::Given(index)) => Some(map(index)),
            fixed => fixed,
        });
        Style { width, precision, ..self }
    }

    pub(super) fn number(self, ty: Scalar, bits: u64) -> String {
        let bits = bits & ty.mask();
        let (prefix, digits) = match self.notation {
            _ if ty == Scalar::Bool => return self.string(if bits == 0 { "false" } else { "true" }),
            _ if ty == Scalar::F64 => ("", self.decimal(f64::from_bits(bits))),
            _ if ty.is_float() => ("", self.decimal(float_value(ty, bits) as f32)),
            _ if ty.is_small_float() => ("", self.decimal(small_float::decode(ty, bits as u8))),
            Notation::Pointer => return self.pointer(bits),
            Notation::LowerHex => ("0x", format!("{bits:x}")),
            Notation::UpperHex => ("0x", format!("{bits:X}")),
            Notation::Octal => ("0o", format!("{bits:o}")),
            Notation::Binary => ("0b", format!("{bits:b}")),
            _ => ("", self.decimal(ty.integer(bits))),
        };
        let (sign, digits) = match digits.strip_prefix('-') {
            Some(magnitude) => ("-", magnitude),
            None => (if self.plus && digits != "NaN" { "+" } else { "" }, &*digits),
        };
        let lead = format!("{sign}{}", if self.alternate { prefix } else { "" });
        let room = fixed(self.width).unwrap_or(0).saturating_sub(lead.len() + digits.len());
        let zeros = "0".repeat(if self.zero { room } else { 0 });
        self.padded(&format!("{lead}{zeros}{digits}"), Align::Right)
    }

    /// A precision cuts a string short.
    pub(super) fn string(self, text: &str) -> String {
        let kept: String = text.chars().take(fixed(self.precision).unwrap_or(usize::MAX)).collect();
        self.padded(&kept, Align::Left)
    }

    fn decimal<T: Display + Debug + LowerExp>(self, number: T) -> String {
        // `format!` refuses the greatest precision in an exponent's notation.
        match (self.notation, fixed(self.precision).map(|digits| digits.min(usize::from(u16::MAX - 1)))) {
            (Notation::UpperExp, _) => {
                Style { notation: Notation::LowerExp, ..self }.decimal(number).replace('e', "E")
            }
            (Notation::LowerExp, Some(digits)) => format!("{number:.digits$e}"),
            (Notation::LowerExp, None) => format!("{number:e}"),
            (_, Some(digits)) => format!("{number:.digits$}"),
            (_, None) if self.debug => format!("{number:?}"),
            (_, None) => number.to_string(),
        }
    }

    /// With `#`, an address has all its digits.
    fn pointer(self, address: u64) -> String {
        let width = self.width.or(self.alternate.then_some(Count::Fixed(18)));
        let zero = self.zero || self.alternate;
        Style { notation: Notation::LowerHex, alternate: true, zero, width, ..self }
            .number(Scalar::U64, address)
    }

    fn padded(self, text: &str, default: Align) -> String {
        let room = fixed(self.width).unwrap_or(0).saturating_sub(text.chars().count());
        let (fill, align) = self.align.unwrap_or((' ', default));
        let before = [0, room / 2, room][align as usize];
        let fill = |count| std::iter::repeat_n(fill, count);
        fill(before).chain(text.chars()).chain(fill(room - before)).collect()
    }
}

/// The reader has replaced every count that is given.
fn fixed(count: Option<Count>) -> Option<usize> {
    match count? {
        Count::Fixed(count) => Some(count.into()),
        Count::Given(_) => None,
    }
}
