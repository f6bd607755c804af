//! Writes an expression of a given type.

use super::forms;
use super::types::{Type, Variant};
use super::writer::{Access, Exit, Jumps, Kind, Writer, list};

/// In parentheses, unless it is a name with fields, indexes and calls.
pub fn tight(text: String) -> String {
    let mut depth = 0;
    let is_tight = text.chars().all(|letter| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        depth > 0 || letter.is_alphanumeric() || ")]._:?".contains(letter)
    });
    if is_tight && !text.starts_with("0..") { text } else { format!("({text})") }
}

/// As it may stand before the block of an `if`, a `for` or a `match`.
pub fn head(text: String) -> String {
    if text.contains('{') { tight(text) } else { text }
}

impl Writer {
    pub fn operand(&mut self, ty: &Type) -> String {
        tight(self.expression(ty))
    }

    pub fn condition(&mut self) -> String {
        head(self.expression(&Type::Bool))
    }

    /// For where the type is already known, so that the expression need not show it.
    pub fn inferred(&mut self, ty: &Type) -> String {
        match (self.random.below(12), ty) {
            (0 | 1, Type::Integer(_)) => self.number(ty).to_string(),
            (2, Type::Integer(_)) => format!("{} + {}", self.random.below(9), self.operand(ty)),
            (3, Type::Integer(_)) if ty.bits() > 8 => {
                format!("{}.into()", self.operand(&Type::Integer("u8")))
            }
            (4, Type::Integer(_)) => format!("{} as _", self.operand(&Type::Integer("i16"))),
            (0 | 1, Type::Float) => "1.5".into(),
            (0, Type::Option(_)) => "None".into(),
            (1 | 2, Type::Option(inner)) => format!("Some({})", self.inferred(inner)),
            (0 | 1, Type::Array(element, length)) => format!("[{}; {length}]", self.inferred(element)),
            (2, Type::Array(element, _)) => {
                format!(
                    "std::array::from_fn({})",
                    self.closure(&[(super::types::USIZE, false)], element, false)
                )
            }
            (0..3, Type::Tuple(fields)) => format!("({})", list(fields.iter().map(|it| self.inferred(it)))),
            (5, _) if self.random.percent(30) => "Default::default()".into(),
            _ => self.expression(ty),
        }
    }

    /// Its type is plain from itself.
    pub fn expression(&mut self, ty: &Type) -> String {
        self.depth += 1;
        let mut text = None;
        if self.fuel > 0 && self.random.percent(100u32.saturating_sub(10 * self.depth)) {
            self.fuel -= 1;
            text = (0..4).find_map(|_| self.compound(ty));
        }
        let text = text.unwrap_or_else(|| self.leaf(ty));
        self.depth -= 1;
        text
    }

    fn compound(&mut self, ty: &Type) -> Option<String> {
        Some(match self.random.below(32) {
            0..8 => {
                let forms = match ty {
                    Type::Integer(_) => forms::INTEGER,
                    Type::Bool => forms::BOOL,
                    Type::Float => forms::FLOAT,
                    Type::Option(inner) if matches!(**inner, Type::Integer(_)) && self.random.percent(30) => {
                        forms::OPTIONAL_INTEGER
                    }
                    Type::Option(_) => forms::OPTION,
                    Type::Array(..) => forms::ARRAY,
                    _ => return self.operator(ty),
                };
                self.form(forms, ty)?
            }
            8..11 => self.form(forms::ANY, ty)?,
            11 if ty.is_ord() => self.form(forms::ORD, ty)?,
            12 => format!("if {} {} else {}", self.condition(), self.block(Some(ty)), self.block(Some(ty))),
            13 | 14 => self.matching(Some(ty)),
            15 => self.if_let(Some(ty)),
            16 => self.scoped(|it| {
                let statement = it.statement();
                format!("{{\n{statement}{} }}", it.operand(ty))
            }),
            17 => self.scoped(|it| {
                let label = it.name("'b");
                it.jumps.exits.push(Exit { label: label.clone(), is_loop: false, value: Some(ty.clone()) });
                let (condition, early) = (it.condition(), it.expression(ty));
                format!("{label}: {{ if {condition} {{ break {label} ({early}); }} {} }}", it.block(Some(ty)))
            }),
            18 => self.counted_loop(Some(ty)),
            19..23 => self.consumed(ty)?,
            23 | 24 => self.function_call(ty),
            25 => self.method_call(ty)?,
            26 => self.trait_call(ty)?,
            27 => self.conversion(ty)?,
            28 => self.higher_order_call(ty)?,
            29 => self.constant(ty)?,
            30 if *ty == Type::Bool => self.matches(),
            30 => self.try_call(ty)?,
            31 if matches!(ty, Type::Integer(_)) => {
                let is_plain = |it: &&Type| it.variants().iter().all(|it| it.fields.is_empty());
                let plain = self.named.iter().find(is_plain)?.clone();
                format!("{} as {ty}", self.operand(&plain))
            }
            _ => return None,
        })
    }

    fn leaf(&mut self, ty: &Type) -> String {
        if matches!(self.jumps.result, Some(Type::Option(_))) && self.depth < 5 && self.random.percent(12) {
            return format!("{}?", self.operand(&ty.optional()));
        }
        if self.depth < 6
            && self.random.percent(50)
            && let Some(call) = self.closure_call(ty)
        {
            return call;
        }
        if let Some(place) = self.place(|it| it == ty, false)
            && self.random.percent(80)
        {
            return self.spell(&place);
        }
        let integer =
            self.place(|it| matches!(it, Type::Integer(_)), false).filter(|_| self.random.percent(85));
        match (ty, integer) {
            (Type::Integer(_) | Type::Float, Some(place)) => format!("{} as {ty}", self.spell(&place)),
            (Type::Bool, Some(place)) => {
                format!("{} & {} != 0", self.spell(&place), 1 << self.random.below(3))
            }
            (Type::Parameter, _) => "T::default()".into(),
            (_, Some(place)) if ty.is_enum() && self.depth < 4 => {
                let (variants, test) = (ty.variants(), self.spell(&place));
                let (first, last) = (self.random.below(variants.len() as u32 - 1), variants.last().unwrap());
                let [first, last] =
                    [&variants[first as usize], last].map(|it| self.variant(ty, it, Self::expression));
                format!("if {} % 3 == 0 {{ {first} }} else {{ {last} }}", head(test))
            }
            (Type::Named(declaration, None), _) if !declaration.is_enum && self.random.percent(25) => {
                let only = &declaration.variants[0];
                let (name, value) = (only.field_name(0), self.inferred(&only.fields[0]));
                format!("{ty} {{ {name}: {value}, ..{} }}", self.inferred(ty))
            }
            _ => self.construct(ty, Self::expression),
        }
    }

    pub fn number(&mut self, ty: &Type) -> i128 {
        let value = match self.random.below(8) {
            0 => self.random.bits(),
            1 => self.random.pick(&[u64::MAX, 1 << 63, (1 << 63) - 1]),
            _ => return i128::from(self.random.below(10)) - if ty.is_signed() { 3 } else { 0 },
        };
        (if ty.is_signed() { i128::from(value as i64) } else { i128::from(value) }) >> (64 - ty.bits())
    }

    /// A literal, or an aggregate of what `part` writes.
    pub fn construct(&mut self, ty: &Type, part: fn(&mut Self, &Type) -> String) -> String {
        match ty {
            Type::Integer(_) => format!("{}{ty}", self.number(ty)),
            Type::Bool => self.random.percent(50).to_string(),
            Type::Float => format!("{:?}f32", (self.random.below(40) as f32 - 8.0) / 4.0),
            Type::Array(element, length) => format!("[{}]", list((0..*length).map(|_| part(self, element)))),
            _ => {
                let variant = self.random.pick(&ty.variants());
                self.variant(ty, &variant, part)
            }
        }
    }

    fn variant(&mut self, ty: &Type, variant: &Variant, part: fn(&mut Self, &Type) -> String) -> String {
        let path = match ty {
            Type::Option(inner) if variant.fields.is_empty() => format!("None::<{inner}>"),
            Type::Named(it, Some(argument)) if it.is_enum => {
                variant.path.replace("::", &format!("::<{argument}>::"))
            }
            _ => variant.path.clone(),
        };
        if variant.has_names && variant.fields.len() > 1 && self.random.percent(40) {
            // Fields are evaluated in the order in which they are written.
            let fields = variant.fields.iter().enumerate().rev();
            return format!(
                "{path} {{ {} }}",
                list(fields.map(|(index, it)| format!("f{index}: {}", part(self, it))))
            );
        }
        path + &variant.around(&variant.fields.iter().map(|it| part(self, it)).collect::<Vec<_>>(), "")
    }

    /// Each parameter comes with whether it is a reference. The closure may change whatever can be changed here.
    pub fn closure(&mut self, parameters: &[(Type, bool)], result: &Type, is_annotated: bool) -> String {
        self.scoped(|it| {
            let is_move = it.random.percent(20);
            if is_move {
                // It would take away what is not `Copy`.
                let owned = it.scope.iter_mut().filter(|it| it.kind != Kind::Value && it.name != "x");
                owned.for_each(|it| it.access = Access::Hidden);
            }
            let parameters = list(parameters.iter().map(|(ty, is_reference)| {
                let pattern = match (is_reference, it.random.percent(50)) {
                    (false, _) => it.pattern(ty, false, None),
                    (true, false) => it.pattern(ty, false, Some(Access::Read)),
                    (true, true) => format!("&({})", it.pattern(ty, false, None)),
                };
                let sign = if *is_reference { "&" } else { "" };
                if is_annotated || it.random.percent(15) { format!("{pattern}: {sign}{ty}") } else { pattern }
            }));
            let start = format!("{}|{parameters}|", if is_move { "move " } else { "" });
            it.jumps = Jumps::default();
            if it.random.percent(30) {
                it.jumps.result = Some(result.clone());
                format!("{start} -> {result} {}", it.block(Some(result)))
            } else {
                format!("{start} {}", it.expression(result))
            }
        })
    }

    /// A call of a closure in scope.
    pub fn closure_call(&mut self, ty: &Type) -> Option<String> {
        let (index, parameters) =
            self.scope.iter().enumerate().rev().find_map(|(index, it)| match &it.kind {
                Kind::Closure(parameters, needed) if it.ty == *ty && it.access >= *needed => {
                    Some((index, parameters.clone()))
                }
                _ => None,
            })?;
        self.scoped(|it| {
            it.limit(index, Access::Hidden);
            let arguments = list(parameters.iter().map(|ty| it.inferred(ty)));
            Some(format!("{}({arguments})", it.scope[index].name))
        })
    }
}
