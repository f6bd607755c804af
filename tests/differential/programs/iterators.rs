//! Writes iterators: a source, some adaptors, and what consumes them.

use super::expressions::tight;
use super::types::{Type, USIZE};
use super::writer::{Access, Writer};

pub struct Chain {
    pub text: String,
    pub item: Type,
    pub is_double_ended: bool,
    is_exact: bool,
}

impl Writer {
    /// What it borrows stays borrowed to the end of the scope. One that `is_stepped` may be asked for its `next`.
    pub fn chain(&mut self, is_stepped: bool) -> Chain {
        let mut effects = self.place(|_| true, true).filter(|_| self.random.percent(40)).map(|it| it.root);
        self.freeze();
        effects.inspect(|&it| self.limit(it, Access::Hidden));
        let mut chain = self.source();
        // Rust leaves open how far `zip` advances its first iterator, so that must have no effects.
        let (may_have_effects, mut is_flattened) = (effects.is_some(), false);
        for _ in 0..self.random.below(4) {
            let Chain { item, is_double_ended, is_exact, .. } = &mut chain;
            let has_effects = may_have_effects && effects.is_none();
            let mut closure = |it: &mut Self, is_reference: bool, item: &Type, result: &Type| {
                it.scoped(|it| {
                    if let Some(variable) = effects.take() {
                        it.scope[variable].access = Access::Write;
                    }
                    it.closure(&[(item.clone(), is_reference)], result, false)
                })
            };
            let adaptor = match self.random.below(17) {
                0..3 => {
                    let from = std::mem::replace(item, self.any_type());
                    format!("map({})", closure(self, false, &from, item))
                }
                3 | 4 => {
                    *is_exact = false;
                    format!("filter({})", closure(self, true, item, &Type::Bool))
                }
                5 => {
                    let (from, name) = (
                        std::mem::replace(item, self.any_type()),
                        self.random.pick(&["filter_map", "map_while"]),
                    );
                    (*is_exact, *is_double_ended) = (false, *is_double_ended && name == "filter_map");
                    format!("{name}({})", closure(self, false, &from, &item.optional()))
                }
                6 => {
                    (*is_exact, *is_double_ended) = (false, false);
                    format!(
                        "{}({})",
                        self.random.pick(&["take_while", "skip_while"]),
                        closure(self, true, item, &Type::Bool)
                    )
                }
                7 | 8 if *is_double_ended => "rev()".into(),
                9 | 10 => {
                    *is_double_ended &= *is_exact;
                    format!(
                        "{}{})",
                        self.random.pick(&["take(1 + ", "take(", "skip(", "step_by(1 + "]),
                        self.index(3)
                    )
                }
                11 => {
                    *is_double_ended &= *is_exact;
                    *item = Type::Tuple(vec![USIZE, item.clone()]);
                    "enumerate()".into()
                }
                12 | 13 if !has_effects && !is_flattened => {
                    let other = self.source();
                    *is_exact &= other.is_exact;
                    *is_double_ended &= *is_exact && other.is_double_ended;
                    *item = Type::Tuple(vec![item.clone(), other.item]);
                    format!("zip({})", other.text)
                }
                14 => {
                    *is_exact = false;
                    let other = if self.random.percent(50) {
                        item.optional()
                    } else {
                        Type::Array(item.clone().into(), 2)
                    };
                    format!("chain({})", self.expression(&other))
                }
                15 if !is_stepped => {
                    let from = std::mem::replace(item, self.any_type());
                    let part = if self.random.percent(50) {
                        item.optional()
                    } else {
                        Type::Array(item.clone().into(), 2)
                    };
                    let closure = closure(self, false, &from, &part);
                    (*is_exact, *is_double_ended, is_flattened) = (false, false, true);
                    if self.random.percent(50) {
                        format!("flat_map({closure})")
                    } else {
                        format!("map({closure}).flatten()")
                    }
                }
                16 => {
                    (*is_exact, *is_double_ended) = (false, false);
                    let start = self.expression(item);
                    format!("scan({start}, |state, it| (*state != it).then(|| mem::replace(state, it)))")
                }
                _ => continue,
            };
            chain.text = format!("{}.{adaptor}", tight(chain.text));
        }
        chain
    }

    fn source(&mut self) -> Chain {
        let whole = |text, item| Chain { text, item, is_double_ended: true, is_exact: true };
        match (self.random.below(12), self.place(|it| it.elements().is_some(), false)) {
            (0..5, Some(place)) => {
                let ((element, length), mut array) = (place.ty.elements().unwrap(), self.receiver(&place));
                if self.random.percent(30) {
                    let index = self.index(length);
                    array += &self.random.pick(&[
                        format!("[{index}..]"),
                        format!("[..{index}]"),
                        format!("[..={index}]"),
                    ]);
                }
                let size = format!("1 + {}", self.index(3));
                let items = match self.random.below(9) {
                    0 => "iter().cloned()".into(),
                    1 => "iter().rev().map(|&it| it)".into(),
                    2 => format!("windows({size}).map(|part| part[part.len() - 1])"),
                    3 => format!("chunks({size}).map(|part| *part.last().unwrap())"),
                    4 => "chunks_exact(2).map(|part| part[1])".into(),
                    _ => "iter().copied()".to_string(),
                };
                whole(format!("{array}.{items}"), element)
            }
            (5 | 6, _) => {
                let item = self.any_type();
                let all = if self.random.percent(20) {
                    item.optional()
                } else {
                    Type::Array(item.clone().into(), 3)
                };
                whole(format!("{}.into_iter()", self.operand(&all)), item)
            }
            (7, _) => {
                let item = self.new_type(1);
                Chain { text: self.own_iterator(&item), item, is_double_ended: false, is_exact: false }
            }
            (choice, _) => {
                let ty = self.integer_type();
                let (start, end) = (self.operand(&ty), self.operand(&ty));
                let (text, most_bits) = match choice {
                    8 => (format!("{start} % 3..={end} & 3"), 16),
                    9 => (format!("{ty}::MAX - ({start} & 3)..={ty}::MAX"), 16),
                    10 => (format!("0..{}{ty}", self.random.below(5)), 32),
                    _ => (format!("{start} % 3..{end} & 7"), 32),
                };
                Chain { is_exact: ty.bits() <= most_bits, ..whole(text, ty) }
            }
        }
    }

    /// An expression that runs an iterator.
    pub fn consumed(&mut self, ty: &Type) -> Option<String> {
        self.scoped(|it| {
            let Chain { text, item, is_exact, .. } = it.chain(false);
            let each = |it: &mut Self, is_reference, result: &Type| {
                it.closure(&[(item.clone(), is_reference)], result, false)
            };
            let giving = |it: &mut Self, wanted: &Type| {
                if item == *wanted { String::new() } else { format!("map({}).", each(it, false, wanted)) }
            };
            let end = match (ty, it.random.below(8)) {
                (Type::Integer(_) | Type::Float, 0..3) => format!("{}sum::<{ty}>()", giving(it, ty)),
                (Type::Integer(_), 3) => format!("{}product::<{ty}>()", giving(it, ty)),
                (Type::Integer(_), 4) => format!("{}() as {ty}", if is_exact { "len" } else { "count" }),
                (Type::Integer(_), 5) => {
                    format!("position({}).map_or(9, |at| at as {ty})", each(it, false, &Type::Bool))
                }
                (Type::Bool, 0..6) => format!("{}({})", it.random.pick(&["any", "all"]), each(it, false, ty)),
                (_, 6 | 7) => {
                    let start = it.expression(ty);
                    format!(
                        "fold({start}, {})",
                        it.closure(&[(ty.clone(), false), (item.clone(), false)], ty, false)
                    )
                }
                _ => {
                    let (inner, end) = match ty {
                        Type::Option(inner) => (&**inner, ""),
                        _ => (ty, ".unwrap_or_default()"),
                    };
                    let (items, one) = (giving(it, inner), [(inner.clone(), true)]);
                    let method = match it.random.below(8) {
                        0 if inner.is_ord() => it.random.pick(&["max()", "min()"]).into(),
                        1 => format!("nth({})", it.index(3)),
                        2 => format!("find({})", it.closure(&one, &Type::Bool, false)),
                        3 => format!(
                            "find_map({})",
                            it.closure(&[(inner.clone(), false)], &inner.optional(), false)
                        ),
                        4 => format!(
                            "reduce({})",
                            it.closure(&[(inner.clone(), false), (inner.clone(), false)], inner, false)
                        ),
                        5 => {
                            let key = it.integer_type();
                            format!(
                                "{}_by_key({})",
                                it.random.pick(&["max", "min"]),
                                it.closure(&one, &key, false)
                            )
                        }
                        6 => format!(
                            "{}_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Less))",
                            it.random.pick(&["max", "min"])
                        ),
                        _ => "last()".into(),
                    };
                    format!("{items}{method}{end}")
                }
            };
            Some(format!("{}.{end}", tight(text)))
        })
    }
}
