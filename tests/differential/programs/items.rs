//! Writes functions, methods, traits and constants. Each is made for the expression that first uses it.

use super::expressions::tight;
use super::patterns::takes_all;
use super::types::{BOUNDS, Type, U32};
use super::writer::{Access, Jumps, Kind, Variable, Writer, list};

/// How a parameter is passed: by value if `None`, and otherwise by a reference with this access.
type Passing = Option<Access>;

fn sign(passing: Passing) -> &'static str {
    match passing {
        None => "",
        Some(Access::Write) => "&mut ",
        Some(_) => "&",
    }
}

fn parameter(name: &str, ty: &Type, passing: Passing) -> Variable {
    let kind = if passing.is_some() { Kind::Reference } else { Kind::Value };
    Variable { name: name.into(), ty: ty.clone(), kind, access: passing.unwrap_or(Access::Read) }
}

fn declared(parameters: &[Variable]) -> String {
    list(parameters.iter().map(|Variable { name, ty, kind, access }| {
        let sign = sign((*kind == Kind::Reference).then_some(*access));
        if name == "self" { format!("{sign}self") } else { format!("{name}: {sign}{ty}") }
    }))
}

fn generics<'a>(mut types: impl Iterator<Item = &'a Type>) -> String {
    if types.any(Type::is_generic) { format!("<T: {BOUNDS}>") } else { String::new() }
}

impl Writer {
    /// Writes with nothing but `parameters` in scope.
    fn inside<T>(
        &mut self,
        parameters: &[Variable],
        result: Option<&Type>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let depth = std::mem::replace(&mut self.depth, 2);
        let written = self.scoped(|it| {
            (it.scope, it.jumps) =
                (parameters.to_vec(), Jumps { exits: Vec::new(), result: result.cloned() });
            write(it)
        });
        self.depth = depth;
        written
    }

    fn function_body(&mut self, parameters: &[Variable], result: &Type) -> String {
        self.inside(parameters, Some(result), |it| {
            let changes = parameters.iter().any(|it| it.access == Access::Write);
            let start = if changes { it.statement() } else { String::new() };
            format!("{{\n{start}{}\n}}", it.body(0, Some(result)))
        })
    }

    /// Some parameters, and arguments for them whose borrows last to the end of the scope.
    fn arguments(&mut self, count: u32) -> (Vec<Variable>, Vec<String>) {
        let one = |it: &mut Self| {
            let (name, passing) =
                (it.name("p"), it.random.pick(&[None, None, Some(Access::Read), Some(Access::Write)]));
            if let Some(access) = passing
                && let Some(place) = it.place(|_| true, access == Access::Write)
            {
                let text = format!("{}{}", sign(passing), it.spell(&place));
                it.limit(place.root, if access == Access::Write { Access::Hidden } else { Access::Read });
                let ty = match place.ty {
                    Type::Array(element, length) if it.random.percent(50) => Type::Slice(element, length),
                    ty => ty,
                };
                return (parameter(&name, &ty, passing), text);
            }
            let ty = it.any_type();
            (parameter(&name, &ty, None), if ty.is_generic() { it.expression(&ty) } else { it.inferred(&ty) })
        };
        (0..count).map(|_| one(self)).unzip()
    }

    pub fn function_call(&mut self, ty: &Type) -> String {
        self.scoped(|it| {
            let (name, count) = (it.name("f"), it.random.between(1, 3));
            let (mut parameters, mut arguments) = it.arguments(count);
            let mut result = ty.clone();
            let is_generic = |it: &Variable| it.ty.is_generic();
            if !ty.is_generic() && !parameters.iter().any(is_generic) && it.random.percent(40) {
                result = Type::Parameter;
                for shape in [
                    Type::Parameter,
                    it.random.pick(&[result.optional(), Type::Array(result.clone().into(), 2)]),
                ] {
                    parameters.push(parameter(&it.name("p"), &shape, None));
                    arguments.push(it.expression(&shape.given(ty)));
                }
            }
            let generics = generics(parameters.iter().map(|it| &it.ty).chain([&result]));
            let body = it.function_body(&parameters, &result);
            it.items.push(format!("fn {name}{generics}({}) -> {result} {body}", declared(&parameters)));
            format!("{name}{}({})", if ty.is_generic() { "::<T>" } else { "" }, list(arguments))
        })
    }

    /// A call of a function that uses `?` on a `Result`, and converts its error.
    pub fn try_call(&mut self, ty: &Type) -> Option<String> {
        let (name, inner) =
            (self.name("f"), Some(self.any_type()).filter(|it| !it.is_generic() && !ty.is_generic())?);
        let parameters = [parameter("given", &inner, None), parameter("code", &Type::Integer("u8"), None)];
        let value = self.inside(&parameters, None, |it| it.expression(ty));
        self.items.push(format!(
            "fn {name}(given: Option<{inner}>, code: u8) -> Result<{ty}, u32> {{\nlet given = given.ok_or(code)?;\nOk({value})\n}}"
        ));
        let (given, code) = (self.inferred(&inner.optional()), self.inferred(&parameters[1].ty));
        self.scoped(|it| {
            let error = it.pattern(&U32, false, None);
            Some(format!(
                "match {name}({given}, {code}) {{ Ok(it) => it, Err({error}) => {} }}",
                it.expression(ty)
            ))
        })
    }

    pub fn method_call(&mut self, ty: &Type) -> Option<String> {
        self.scoped(|it| {
            let passing =
                it.random.pick(&[None, Some(Access::Read), Some(Access::Write), Some(Access::Write)]);
            let place = it.place(|it| matches!(it, Type::Named(..)), passing == Some(Access::Write))?;
            let (name, is_path, count) = (it.name("m"), it.random.percent(20), it.random.below(3));
            let receiver =
                if is_path { format!("{}{}", sign(passing), it.spell(&place)) } else { it.receiver(&place) };
            if let Some(access) = passing {
                it.limit(place.root, if access == Access::Write { Access::Hidden } else { Access::Read });
            }
            let (mut parameters, mut arguments) = it.arguments(count);
            if ty.is_generic() || place.ty.is_generic() || parameters.iter().any(|it| it.ty.is_generic()) {
                return None;
            }
            let owner = match &place.ty {
                Type::Named(it, Some(_)) => Type::Named(it.clone(), Some(Type::Parameter.into())),
                owner => owner.clone(),
            };
            parameters.insert(0, parameter("self", &owner, passing));
            let (generics, body) = (generics([&owner].into_iter()), it.function_body(&parameters, ty));
            it.items.push(format!(
                "impl{generics} {owner} {{ fn {name}({}) -> {ty} {body} }}",
                declared(&parameters)
            ));
            if is_path {
                arguments.insert(0, receiver);
                return Some(format!("<{}>::{name}({})", place.ty, list(arguments)));
            }
            Some(format!("{receiver}.{name}({})", list(arguments)))
        })
    }

    /// A trait with two implementations, and a generic function that uses both.
    pub fn trait_call(&mut self, ty: &Type) -> Option<String> {
        let owners = [self.named_type(1), self.any_type()];
        if ty.is_generic() || owners[1].is_generic() || owners[0] == owners[1] {
            return None;
        }
        let (name, id, number) = (self.name("Trait"), self.name(""), self.integer_type());
        let total = |it: &mut Self| {
            let known = [parameter("Self::K", &number, None), parameter("made", ty, None)];
            let body = it.inside(&known, Some(ty), |it| it.body(0, Some(ty)));
            format!(
                "fn total{id}(&self) -> {ty} {{ let made = Self::finish{id}(self.part{id}(Self::K)); {body} }}"
            )
        };
        let provided = total(self);
        self.items.push(format!(
            "trait {name} {{\nconst K: {number} = 3;\ntype Part;\nfn part{id}(&self, by: {number}) -> Self::Part;\n\
             fn finish{id}(part: Self::Part) -> {ty};\n{provided}\n}}"
        ));
        for owner in &owners {
            let part = self.new_type(1);
            let constant = format!("const K: {number} = {};\n", self.number(&number));
            let constant = if self.random.percent(60) { constant } else { String::new() };
            let parameters = [parameter("self", owner, Some(Access::Read)), parameter("by", &number, None)];
            let (make, finish) = (
                self.function_body(&parameters, &part),
                self.function_body(&[parameter("part", &part, None)], ty),
            );
            let own = if self.random.percent(25) {
                total(self).replace("Self::K", &format!("<Self as {name}>::K"))
            } else {
                String::new()
            };
            self.items.push(format!(
                "impl {name} for {owner} {{\n{constant}type Part = {part};\nfn part{id}(&self, by: {number}) -> Self::Part {make}\n\
                 fn finish{id}(part: {part}) -> {ty} {finish}\n{own}\n}}"
            ));
        }
        let known =
            [parameter("first", ty, None), parameter("second", ty, None), parameter("B::K", &number, None)];
        let body = self.inside(&known, Some(ty), |it| it.body(0, Some(ty)));
        let signature = self.random.pick(&[
            format!("<A: {name}, B: {name}>(a: A, b: &B) -> {ty}"),
            format!("<B>(a: impl {name}, b: &B) -> {ty} where B: {name}"),
        ]);
        self.items.push(format!(
            "fn both{id}{signature} {{\nlet part: B::Part = b.part{id}(1);\n\
             let (first, second) = (a.total{id}(), if B::K > 2 {{ B::finish{id}(part) }} else {{ {name}::total{id}(b) }});\n{body}\n}}"
        ));
        let first = self.random.below(2) as usize;
        Some(format!("both{id}({}, &{})", self.expression(&owners[first]), self.operand(&owners[1 - first])))
    }

    /// Whether the implementation can be used, which it cannot from its own body.
    fn implement(&mut self, header: String, body: impl FnOnce(&mut Self) -> String) -> bool {
        if !self.implemented.contains_key(&header) {
            self.implemented.insert(header.clone(), false);
            let body = body(self);
            self.items.push(format!("impl {header} {{ {body} }}"));
            self.implemented.insert(header.clone(), true);
        }
        self.implemented[&header]
    }

    pub fn operator(&mut self, ty: &Type) -> Option<String> {
        if !matches!(ty, Type::Named(..)) || ty.is_generic() {
            return None;
        }
        let other = if self.random.percent(50) { ty.clone() } else { self.new_type(0) };
        let operators = [("Add", "+"), ("Mul", "*"), ("std::ops::BitXor", "^"), ("Neg", "-")];
        let (name, sign) = self.random.pick(&operators);
        let mut parameters = vec![parameter("self", ty, None), parameter("other", &other, None)];
        parameters.truncate(if name == "Neg" { 1 } else { 2 });
        let header = if name == "Neg" || other == *ty {
            format!("{name} for {ty}")
        } else {
            format!("{name}<{other}> for {ty}")
        };
        let method = name.rsplit(':').next()?.to_lowercase();
        let is_ready = self.implement(header, |it| {
            let body = it.function_body(&parameters, ty);
            format!("type Output = Self; fn {method}({}) -> Self::Output {body}", declared(&parameters))
        });
        is_ready.then(|| match name {
            "Neg" => format!("-{}", self.operand(ty)),
            _ => format!("{} {sign} {}", self.operand(ty), self.operand(&other)),
        })
    }

    pub fn compound_assignment(&mut self) -> Option<String> {
        let (place, other) =
            (self.place(|it| matches!(it, Type::Named(..)) && !it.is_generic(), true)?, self.new_type(1));
        let parameters =
            [parameter("self", &place.ty, Some(Access::Write)), parameter("other", &other, None)];
        let is_ready = self.implement(format!("SubAssign<{other}> for {}", place.ty), |it| {
            format!(
                "fn sub_assign({}) {}",
                declared(&parameters),
                it.inside(&parameters, None, |it| it.block(None))
            )
        });
        self.scoped(|it| {
            let target = it.spell(&place);
            it.limit(place.root, Access::Hidden);
            is_ready.then(|| format!("{target} -= {};", it.expression(&other)))
        })
    }

    pub fn conversion(&mut self, ty: &Type) -> Option<String> {
        let from = if matches!(ty, Type::Named(..)) { self.any_type() } else { self.named_type(1) };
        if ty.is_generic() || from.is_generic() || from == *ty || *ty == from.optional() {
            return None;
        }
        let is_ready = self.implement(format!("From<{from}> for {ty}"), |it| {
            format!(
                "fn from(value: {from}) -> Self {}",
                it.function_body(&[parameter("value", &from, None)], ty)
            )
        });
        let value = self.operand(&from);
        let forms = [format!("<{ty}>::from({value})"), format!("{{ let it: {ty} = {value}.into(); it }}")];
        is_ready.then(|| self.random.pick(&forms))
    }

    /// A call that passes a closure.
    pub fn higher_order_call(&mut self, ty: &Type) -> Option<String> {
        let (name, input, output) = (self.name("f"), self.any_type(), self.any_type());
        if [ty, &input, &output].iter().any(|it| it.is_generic()) {
            return None;
        }
        let (bound, access) = self.random.pick(&[("Fn", Access::Read), ("FnMut", Access::Write)]);
        let callee = Variable {
            name: "f".into(),
            ty: output.clone(),
            kind: Kind::Closure(vec![input.clone()], access),
            access,
        };
        let known = [
            parameter("given", &input, None),
            callee,
            parameter("once", &output, None),
            parameter("twice", &output, None),
        ];
        let again = self.inside(&known[..3], None, |it| it.closure_call(&output))?;
        let body = self.inside(&known, Some(ty), |it| it.body(0, Some(ty)));
        let bound = format!("{bound}({input}) -> {output}");
        let (generics, passed, sign) = self.random.pick(&[
            (String::new(), format!("impl {bound}"), ""),
            (format!("<F: {bound}>"), "F".into(), ""),
            (String::new(), format!("&mut impl {bound}"), "&mut "),
        ]);
        self.items.push(format!(
            "fn {name}{generics}(given: {input}, mut f: {passed}) -> {ty} {{\nlet once = f(given);\nlet twice = {again};\n{body}\n}}"
        ));
        let given = self.inferred(&input);
        self.scoped(|it| {
            if access == Access::Read {
                it.freeze();
            }
            Some(format!("{name}({given}, {sign}{})", it.closure(&[(input, false)], &output, false)))
        })
    }

    /// A call that gives a closure.
    pub fn returned_closure(&mut self, inputs: &[Type], output: &Type, has_state: bool) -> Option<String> {
        let (name, kept) = (self.name("f"), self.any_type());
        if inputs.iter().chain([output, &kept]).any(Type::is_generic) {
            return None;
        }
        let mut known: Vec<_> = inputs.iter().map(|ty| parameter(&self.name("p"), ty, None)).collect();
        let (names, bound) = (list(known.iter().map(|it| &it.name)), if has_state { "FnMut" } else { "Fn" });
        known.push(Variable {
            access: if has_state { Access::Write } else { Access::Read },
            ..parameter("kept", &kept, None)
        });
        let body = self.function_body(&known, output);
        self.items.push(format!(
            "fn {name}(mut kept: {kept}) -> impl {bound}({}) -> {output} {{ move |{names}| {body} }}",
            list(inputs)
        ));
        Some(format!("{name}({})", self.inferred(&kept)))
    }

    /// A value of a new type that implements `Iterator`, and is not `Copy`.
    pub fn own_iterator(&mut self, item: &Type) -> String {
        let (name, state) = (self.name("Source"), self.new_type(1));
        let body = self.function_body(&[parameter("state", &state, Some(Access::Write))], &item.optional());
        self.items.push(format!(
            "struct {name} {{ left: usize, state: {state} }}\nimpl Iterator for {name} {{\ntype Item = {item};\n\
             fn next(&mut self) -> Option<Self::Item> {{\nself.left = self.left.checked_sub(1)?;\nlet state = &mut self.state;\n{body} }} }}"
        ));
        format!("({name} {{ left: 1 + {}, state: {} }})", self.index(4), self.inferred(&state))
    }

    pub fn constant(&mut self, ty: &Type) -> Option<String> {
        if ty.is_generic() {
            return None;
        }
        let (name, is_table) = (self.name("C"), self.random.percent(40));
        let whole = if is_table { Type::Array(ty.clone().into(), 3) } else { ty.clone() };
        let value = self.inside(&[], None, |it| it.constant_value(&whole));
        self.items.push(format!("const {name}: {whole} = {value};"));
        Some(if is_table { format!("{name}[{}]", self.index(3)) } else { name })
    }

    /// An expression that Rust allows in a constant, and that cannot overflow.
    fn constant_value(&mut self, ty: &Type) -> String {
        self.depth += 1;
        let (choice, number) = (if self.depth < 6 { self.random.below(12) } else { 12 }, self.integer_type());
        let part = |it: &mut Self, ty: &Type| tight(it.constant_value(ty));
        let text = match (choice, ty) {
            (0, _) => format!(
                "if {} < {} {{ {} }} else {{ {} }}",
                part(self, &number),
                part(self, &number),
                part(self, ty),
                part(self, ty)
            ),
            (1, _) => {
                let (value, pattern) =
                    (part(self, &number), self.pattern(&number, true, Some(Access::Hidden)));
                let pattern = if takes_all(&pattern) { "1" } else { &pattern };
                format!("match {value} {{ {pattern} => {}, _ => {} }}", part(self, ty), part(self, ty))
            }
            (2, _) => {
                let (name, known) =
                    (self.name("f"), [parameter("so_far", ty, None), parameter("n", &U32, None)]);
                let depth = self.depth.max(4);
                let step = self.inside(&known, None, |it| {
                    it.depth = depth;
                    it.constant_value(ty)
                });
                self.items.push(format!(
                    "const fn {name}(mut so_far: {ty}, mut n: u32) -> {ty} {{ while n > 0 {{ so_far = {step}; n -= 1; }} so_far }}"
                ));
                format!("{name}({}, {} % 4)", self.constant_value(ty), part(self, &U32))
            }
            (3 | 4, Type::Integer(_)) => {
                format!(
                    "{}.{}({})",
                    part(self, ty),
                    self.random.pick(&["wrapping_add", "wrapping_mul", "saturating_sub"]),
                    part(self, ty)
                )
            }
            (5, Type::Integer(_)) => format!("{} as {ty} ^ {}", part(self, &number), part(self, ty)),
            _ => match self.scope.iter().find(|it| it.ty == *ty) {
                Some(variable) if self.random.percent(70) => variable.name.clone(),
                _ => self.construct(ty, Self::constant_value),
            },
        };
        self.depth -= 1;
        text
    }

    /// A `u64` that depends on all of a value. Every NaN gives the same.
    pub fn digest(&mut self, value: &str, ty: &Type) -> String {
        if let Type::Integer(_) | Type::Bool = ty {
            return format!("{value} as u64");
        }
        if !self.digests.contains_key(&ty.to_string()) {
            let mix = |sum: String, part: String| format!("({sum}) * 1021 + {part}");
            let body = match ty.elements() {
                Some((element, length)) => (0..length)
                    .map(|index| self.digest(&format!("it[{index}]"), &element))
                    .fold("1".into(), mix),
                None if *ty == Type::Float => "if it.is_nan() { 1 } else { it.to_bits() as u64 }".into(),
                None => {
                    let arms = ty.variants().into_iter().enumerate().map(|(tag, variant)| {
                        let names: Vec<_> =
                            (0..variant.fields.len()).map(|index| format!("p{index}")).collect();
                        let parts = names.iter().zip(&variant.fields).map(|(name, ty)| self.digest(name, ty));
                        format!(
                            "{}{} => {}",
                            variant.path,
                            variant.around(&names, ""),
                            parts.fold(tag.to_string(), mix)
                        )
                    });
                    format!("match it {{ {} }}", list(arms))
                }
            };
            let name = self.name("digest");
            self.items.push(format!("fn {name}(it: {ty}) -> u64 {{ {body} }}"));
            self.digests.insert(ty.to_string(), name);
        }
        format!("{}({value})", self.digests[&ty.to_string()])
    }
}
