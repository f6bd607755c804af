//! Expressions and statements as text with holes, and the filling of those.
//!
//! A hole is between backticks, and holds a sign and a type.
//!
//! | Hole | What fills it |
//! |---|---|
//! | `T` | An operand whose type is plain from itself |
//! | `=T` | An expression whose type may come from where it stands |
//! | `:T` | The type's name |
//! | `@T`, `&T` | A place that is borrowed, mutably or not, for the rest of the form. It may settle what `T` stands for |
//! | `\|U,&V\|T` | A closure |
//! | `#`, `N` | An index below the length of the form's arrays, and that length |
//! | `%` | A `usize` from 0 to 3 |
//!
//! `T` is the type that is wanted, and `E` its element. `U` and `V` are any types, `O` is one that is `Ord`, and `I`
//! an integer. `b`, `f`, `w` and `z` are `bool`, `f32`, `u32` and `usize`. `?T` is an `Option`, and `[T` an array, or
//! for a place also a slice. In a form that starts with `~` the holes change no variable, since some borrow is open.

use super::types::{Type, U32, USIZE};
use super::writer::{Access, Writer};
use std::collections::BTreeMap;

pub const ANY: &[&str] = &[
    "`?T`.unwrap_or(`=T`)",
    "`?T`.unwrap_or_default()",
    "`?T`.unwrap_or_else(`||T`)",
    "`?U`.map_or(`T`, `|U|T`)",
    "~`?U`.map_or_else(`||T`, `|U|T`)",
    "`?T`.ok_or(`U`).unwrap_or_else(`|U|T`)",
    "`?T`.or(Some(`=T`)).unwrap()",
    "`[T`[`#`]",
    "(`T`, `U`).0",
    "`T`.clone()",
    "mem::replace(&mut `@T`, `=T`)",
    "std::mem::take(&mut `@T`)",
    "`&[T`.get(`%`).copied().unwrap_or(`=T`)",
    "*`&[T`.last().unwrap()",
    "~if `b` { `T` } else { *&`T` }",
];

pub const ORD: &[&str] = &[
    "`T`.max(`=T`)",
    "std::cmp::min(`T`, `=T`)",
    "~match `O`.cmp(&`O`) { Ordering::Less => `T`, Ordering::Equal => `=T`, Ordering::Greater => `=T` }",
];

pub const INTEGER: &[&str] = &[
    "`T` + `T`",
    "`T` - `T`",
    "`T` * `T`",
    "`T` ^ `T`",
    "`T` & `T` | `T`",
    "!`T`",
    "`T` << (`w` & 7)",
    "`T` >> (`I` & 7)",
    "`T` / (`T` & 15 | 1)",
    "`T` % (`T` & 62 | 1)",
    "`I` as `:T`",
    "`f` as `:T`",
    "`:T`::from(`b`)",
    "`T`.wrapping_mul(`=T`)",
    "`T`.saturating_sub(`=T`)",
    "`T`.rotate_left(`=w`)",
    "`T`.pow(`w` % 4)",
    "`T`.overflowing_add(`=T`).0",
    "`I`.leading_zeros() as `:T`",
    "`:T`::from_be_bytes(`T`.to_le_bytes())",
    "`:T`::from_le_bytes(`T`.to_be_bytes().map(|byte| byte ^ 5))",
    "`:T`::from_le_bytes(std::array::from_fn(|i| i as u8 * 77)) ^ `T`",
    "`I`.to_be_bytes()[0] as `:T`",
    "`&[U`.len() as `:T`",
    "size_of::<`:I`>() as `:T`",
    "~`U`.partial_cmp(&`U`).map_or(7, |order| order as i8) as `:T`",
];

pub const FLOAT: &[&str] =
    &["`T` + `T`", "`T` * `T`", "`T` - `T`", "`T` / `T`", "-`T`", "`I` as f32", "`T`.abs()", "`T`.floor()"];

pub const BOOL: &[&str] = &[
    "`I` < `I`",
    "`I` >= `I`",
    "`I` & 1 == 0",
    "`b` && `b`",
    "`b` || `b`",
    "`b` ^ `b`",
    "!`b`",
    "~`U` == `U`",
    "~`U` != `U`",
    "~`U` < `U`",
    "~`U` >= `U`",
    "~`U`.le(&`U`)",
    "~&`U` > &`U`",
    "`?U`.is_some()",
    "`?U`.is_none()",
    "`?U`.is_some_and(`|U|b`)",
    "`?U`.is_none_or(`|U|b`)",
    "~`&[U`.contains(&`U`)",
    "~(`I`..`I`).contains(&`I`)",
    "~`&[U`[..`#`] == `[U`[`#`..]",
    "`I`.overflowing_mul(`=I`).1",
];

pub const OPTION: &[&str] = &[
    "`?U`.map(`|U|E`)",
    "`?U`.and_then(`|U|T`)",
    "`T`.filter(`|&E|b`)",
    "`T`.or(`=T`)",
    "`T`.xor(`=T`)",
    "`?U`.and(`T`)",
    "`T`.or_else(`||T`)",
    "`b`.then(`||E`)",
    "`b`.then_some(`E`)",
    "`?T`.flatten()",
    "`?U`.zip(`?V`).map(|_| 0).and(`T`)",
    "`@T`.take()",
    "`@T`.replace(`=E`)",
    "`&?U`.as_ref().map(`|&U|E`)",
    "`&[E`.get(`%`).cloned()",
    "`&[E`[`#`..].first().copied()",
    "`?U`.ok_or(`V`).map(`|U|E`).ok()",
    "`?U`.ok_or(`V`).map_err(`|V|E`).err()",
];

pub const OPTIONAL_INTEGER: &[&str] =
    &["`E`.checked_add(`=E`)", "`E`.checked_sub(`=E`)", "`E`.checked_mul(`=E`)", "`E`.checked_div(`=E`)"];

pub const ARRAY: &[&str] = &["std::array::from_fn::<_, `N`, _>(`|z|E`)", "`[U`.map(`|U|E`)", "[`E`; `N`]"];

pub const STATEMENTS: &[&str] = &[
    "mem::swap(&mut `@U`, &mut `@U`);",
    "`@[U`.swap(`#`, `#`);",
    "`@[U`.reverse();",
    "`@[U`[`#`..].reverse();",
    "`@[U`[..=`#`].fill(`=U`);",
    "`@[U`.copy_from_slice(&`[U`);",
    "(`@U`, `@V`) = (`=U`, `=V`);",
    "[`@U`, _] = [`U`, `=U`];",
    "if let Some(it) = `@[U`.get_mut(`%`) { *it = `=U`; }",
    "if let Some(it) = `@?U`.as_mut() { *it = `=U`; }",
    "{ let (low, high) = `@[U`.split_at_mut(`#`); if let Some(it) = low.last_mut() { mem::swap(it, &mut high[0]); } }",
    "`@[I`.iter_mut().zip(`[I`).for_each(|(to, from)| *to ^= from);",
];

/// What the letters of one form stand for.
struct Letters {
    types: BTreeMap<char, Type>,
    length: Option<u32>,
}

impl Letters {
    fn admit(&self, code: &str, ty: &Type) -> bool {
        let letter = code.chars().next().unwrap();
        match (letter, ty) {
            ('[', _) => ty.elements().is_some_and(|(element, _)| self.admit(&code[1..], &element)),
            ('?', Type::Option(inner)) => self.admit(&code[1..], inner),
            ('?', _) | (_, Type::Slice(..)) => false,
            _ => {
                self.types.get(&letter).map_or(letter != 'I' || matches!(ty, Type::Integer(_)), |it| it == ty)
            }
        }
    }

    fn settle(&mut self, code: &str, ty: &Type) {
        match (code.chars().next().unwrap(), ty) {
            ('[', Type::Array(element, length) | Type::Slice(element, length)) => {
                self.length = Some(*length);
                self.settle(&code[1..], element);
            }
            ('?', Type::Option(inner)) => self.settle(&code[1..], inner),
            (letter, _) => _ = self.types.insert(letter, ty.clone()),
        }
    }
}

impl Writer {
    /// One of the forms, or `None` if that needs a place of a type that nothing in scope has.
    pub fn form(&mut self, forms: &[&str], wanted: &Type) -> Option<String> {
        let form = self.random.pick(forms);
        let known = [('T', wanted.clone()), ('b', Type::Bool), ('f', Type::Float), ('w', U32), ('z', USIZE)];
        let mut letters = Letters { types: known.into(), length: None };
        match wanted {
            Type::Option(inner) => _ = letters.types.insert('E', (**inner).clone()),
            Type::Array(..) if forms == ARRAY => letters.settle("[E", wanted),
            _ => {}
        }
        self.scoped(|it| {
            if form.starts_with('~') {
                it.freeze();
            }
            let parts = form.trim_start_matches('~').split('`').enumerate();
            parts
                .map(
                    |(index, part)| {
                        if index % 2 == 0 { Some(part.into()) } else { it.fill(part, &mut letters) }
                    },
                )
                .collect()
        })
    }

    fn fill(&mut self, hole: &str, letters: &mut Letters) -> Option<String> {
        let (sign, code) = hole.split_at(1);
        Some(match sign {
            "N" => self.length(letters).to_string(),
            "#" => {
                let length = self.length(letters);
                self.index(length)
            }
            "%" => self.index(4),
            ":" => self.decode(code, letters).to_string(),
            "=" => {
                let ty = self.decode(code, letters);
                self.inferred(&ty)
            }
            "@" | "&" => {
                let place = self.place(|ty| letters.admit(code, ty), sign == "@")?;
                letters.settle(code, &place.ty);
                let text = self.spell(&place);
                self.limit(place.root, if sign == "@" { Access::Hidden } else { Access::Read });
                text
            }
            "|" => {
                let (parameters, result) = code.split_once('|').unwrap();
                let parameters: Vec<_> = (parameters.split_terminator(','))
                    .map(|it| (self.decode(it.trim_start_matches('&'), letters), it.starts_with('&')))
                    .collect();
                let result = self.decode(result, letters);
                self.closure(&parameters, &result, false)
            }
            _ => {
                let ty = self.decode(hole, letters);
                self.operand(&ty)
            }
        })
    }

    fn length(&mut self, letters: &mut Letters) -> u32 {
        *letters.length.get_or_insert_with(|| self.random.between(1, 4))
    }

    fn decode(&mut self, code: &str, letters: &mut Letters) -> Type {
        match code.chars().next().unwrap() {
            '?' => self.decode(&code[1..], letters).optional(),
            '[' => Type::Array(self.decode(&code[1..], letters).into(), self.length(letters)),
            letter => (letters.types.entry(letter))
                .or_insert_with(|| match (letter, self.any_type()) {
                    ('U' | 'V', ty) | ('I', ty @ Type::Integer(_)) => ty,
                    ('O', ty) if ty.is_ord() => ty,
                    _ => self.integer_type(),
                })
                .clone(),
        }
    }
}
