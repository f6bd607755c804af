//! Writes patterns, and the constructs that test a value against them.

use super::expressions::{head, tight};
use super::types::{Type, Variant};
use super::writer::{Access, Kind, Writer, list};

/// `None` if a pattern binds copies. Otherwise it binds references with this access, or nothing if that is `Hidden`.
type Mode = Option<Access>;

/// Whether the pattern may be a bare name or `_`. A kernel refuses an arm after such a one, where rustc only warns.
pub fn takes_all(pattern: &str) -> bool {
    pattern.starts_with(['_', 'p', 'm'])
}

impl Writer {
    /// Puts its bindings in scope.
    pub fn pattern(&mut self, ty: &Type, may_fail: bool, mode: Mode) -> String {
        let nothing = Some(Access::Hidden);
        match (ty, self.random.below(10)) {
            (_, 0) if may_fail => {
                format!("({} | {})", self.pattern(ty, true, nothing), self.pattern(ty, true, nothing))
            }
            (_, 1) if may_fail && mode.is_none() => {
                let test = self.pattern(ty, true, nothing);
                format!("{} @ ({test})", self.binding(ty, mode))
            }
            (Type::Integer(_), 2..8) if may_fail => {
                let (a, b) = (self.number(ty), self.number(ty));
                let (low, high) = (a.min(b), a.max(b));
                match self.random.below(6) {
                    0 => format!("({low} | {high})"),
                    1 => format!("({high}..)"),
                    // syn, unlike rustc, needs these parentheses in an array's pattern.
                    2 => format!("(..={high})"),
                    3 if low < high => format!("{low}..{high}"),
                    4 => format!("{ty}::MIN..={high}"),
                    _ => format!("{low}..={high}"),
                }
            }
            (Type::Bool, 2..8) if may_fail => self.random.percent(50).to_string(),
            (Type::Array(element, length), 2..7) => {
                let count = self.random.between(0, *length);
                let mut parts: Vec<_> = (0..count).map(|_| self.pattern(element, may_fail, mode)).collect();
                if count < *length {
                    let is_named = mode != nothing && self.random.percent(30);
                    let rest = Type::Array(element.clone(), length - count);
                    let rest =
                        if is_named { format!("{} @ ..", self.binding(&rest, mode)) } else { "..".into() };
                    parts.insert(self.random.between(0, count) as usize, rest);
                }
                format!("[{}]", list(parts))
            }
            (Type::Tuple(_) | Type::Option(_) | Type::Named(..), 2..9) if may_fail || !ty.is_enum() => {
                let variant = self.random.pick(&ty.variants());
                self.variant_pattern(&variant, may_fail, mode)
            }
            _ if mode == nothing || self.random.percent(10) => "_".into(),
            _ => self.binding(ty, mode),
        }
    }

    fn variant_pattern(&mut self, variant: &Variant, may_fail: bool, mode: Mode) -> String {
        let count = variant.fields.len() - usize::from(variant.fields.len() > 1 && self.random.percent(20));
        let parts: Vec<_> =
            variant.fields[..count].iter().map(|it| self.pattern(it, may_fail, mode)).collect();
        let mut fields = variant.around(&parts, "");
        if count < variant.fields.len() {
            fields.insert_str(fields.len() - 1, ", ..");
        }
        variant.path.clone() + &fields
    }

    fn binding(&mut self, ty: &Type, mode: Mode) -> String {
        let name = self.name("p");
        let is_mutable = mode.is_none() && self.random.percent(25);
        let access = mode.unwrap_or(if is_mutable { Access::Write } else { Access::Read });
        self.bind(&name, ty, if mode.is_some() { Kind::Reference } else { Kind::Value }, access);
        if is_mutable { format!("mut {name}") } else { name }
    }

    /// Something to match on. If it is a reference, what it borrows stays borrowed to the end of the scope.
    pub fn scrutinee(&mut self) -> (String, Type, Mode) {
        let is_written = self.random.percent(60);
        if self.random.percent(35)
            && let Some(place) =
                self.place(|it| !it.variants().is_empty() || matches!(it, Type::Array(..)), is_written)
        {
            let text = head(format!("&{}{}", if is_written { "mut " } else { "" }, self.spell(&place)));
            self.limit(place.root, if is_written { Access::Hidden } else { Access::Read });
            return (text, place.ty, Some(if is_written { Access::Write } else { Access::Read }));
        }
        let ty = match self.random.below(5) {
            0 => self.named_type(1),
            1 => Type::Tuple(vec![self.any_type(), self.new_type(0)]),
            2 => self.any_type().optional(),
            _ => self.any_type(),
        };
        (head(self.expression(&ty)), ty, None)
    }

    pub fn matching(&mut self, result: Option<&Type>) -> String {
        self.scoped(|it| {
            let (value, ty, mode) = it.scrutinee();
            let arm = |it: &mut Self, may_guard: bool, pattern: &dyn Fn(&mut Self) -> String| {
                it.scoped(|it| {
                    let first = it.scope.len();
                    let mut pattern = pattern(it);
                    if may_guard && (takes_all(&pattern) || it.random.percent(35)) {
                        pattern += &format!(" if {}", it.frozen(Self::condition));
                    }
                    format!("{pattern} => {}\n", it.block_observing(first, result))
                })
            };
            let mut arms = String::new();
            for _ in 0..it.random.between(1, 2) {
                arms += &arm(it, true, &|it| it.pattern(&ty, true, mode));
            }
            if ty.is_enum() && it.random.percent(50) {
                for variant in ty.variants() {
                    arms += &arm(it, false, &|it| it.variant_pattern(&variant, false, mode));
                }
            } else if let (Type::Tuple(fields), None) = (&ty, mode)
                && fields[0] == fields[1]
            {
                // Each alternative binds the name to another field, and the guard is tried for each.
                arms += &arm(it, true, &|it| {
                    let (name, test) =
                        (it.binding(&fields[0], None), it.pattern(&fields[0], true, Some(Access::Hidden)));
                    format!("({name}, {test}) | (_, {name})")
                });
                arms += &arm(it, false, &|_| "_".into());
            } else {
                arms += &arm(it, false, &|it| it.pattern(&ty, false, mode));
            }
            format!("match {value} {{\n{arms}}}")
        })
    }

    pub fn if_let(&mut self, result: Option<&Type>) -> String {
        let start = self.scoped(|it| {
            let ((value, ty, mode), first) = (it.scrutinee(), it.scope.len());
            let pattern = it.pattern(&ty, true, mode);
            let more = if it.random.percent(25) {
                format!(" && {}", it.operand(&Type::Bool))
            } else {
                String::new()
            };
            format!("if let {pattern} = {}{more} {}", tight(value), it.block_observing(first, result))
        });
        if result.is_none() && self.random.percent(50) {
            start
        } else {
            format!("{start} else {}", self.block(result))
        }
    }

    pub fn matches(&mut self) -> String {
        self.scoped(|it| {
            let (value, ty, mode) = it.scrutinee();
            let pattern = it.pattern(&ty, true, mode);
            let guard = if it.random.percent(40) {
                format!(" if {}", it.frozen(Self::condition))
            } else {
                String::new()
            };
            format!("matches!({value}, {pattern}{guard})")
        })
    }
}
