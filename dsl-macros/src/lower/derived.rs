//! What `#[derive]` gives a struct or an enum, and Rust gives a tuple or an array: comparison, `Default` and `Clone`. Each
//! goes field by field, and calls the user's own `impl` for any type that has one.

use super::adt::Variant;
use super::function::Call;
use super::{Lowerer, Operand};
use crate::resolve::{Definition, Namespace};
use wavesmith_runtime::ir::Comparison::*;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

impl Lowerer<'_> {
    /// Calls the prelude's function of that name.
    pub(super) fn call_prelude(
        &mut self,
        name: &str,
        arguments: &[Operand],
        hint: Option<Term>,
        location: Location,
    ) -> Operand {
        let Some(Definition::Function(function)) =
            self.program.prelude_item(name, Namespace::Values, self.spans)
        else {
            unreachable!("the prelude has the function {name}")
        };
        let word = self.word(name, location);
        let result =
            self.call_function(&function, function.scope, Call { hint, ..Call::of_values(&word, arguments) });
        self.value_of(result, location)
    }

    /// A `&` to the value under all references.
    fn lent(&mut self, operand: Operand) -> Operand {
        let place = self.temporary(operand);
        let place = self.follow_all(place);
        self.borrow(place, false)
    }

    /// Reports a struct or an enum that does not derive the trait.
    fn derives(&mut self, ty: Term, name: &str, location: Location) -> Result<(), Operand> {
        let is_derived = match self.adt_of(ty) {
            Some(adt) => adt.derives(name),
            None => self.instance(ty).is_some_and(|it| it.record.kind == RecordKind::Tuple),
        };
        if is_derived {
            return Ok(());
        }
        let advice = if self.adt_of(ty).is_some() { "; derive it, or write an `impl`" } else { "" };
        let ty = self.describe(ty);
        Err(Operand { value: self.error_at(location, format!("`{ty}` is not `{name}`{advice}")), location })
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        operands: [Operand; 2],
        location: Location,
    ) -> Operand {
        let [left, right] = operands.map(|operand| {
            let ty = self.term(operand.value);
            self.referent(ty)
        });
        let is_equality = matches!(comparison, Eq | Ne);
        let name = if is_equality { "PartialEq" } else { "PartialOrd" };
        let is_composite =
            |this: &mut Self, ty| matches!(this.shape(ty), Shape::Record(_) | Shape::Array(..));
        if (is_composite(self, left) || is_composite(self, right)) && self.user_implements(left, name) {
            let method = self.word(["eq", "ne", "lt", "le", "gt", "ge"][comparison as usize], location);
            let operands = operands.map(|operand| self.lent(operand));
            let result = self.call_trait(left, name, Call::of_values(&method, &operands));
            return self.value_of(result, location);
        } else if !is_composite(self, left) || !is_composite(self, right) {
            let operands = operands.map(|operand| self.peeled(operand));
            return self.assign(Operator::Compare(comparison), &operands, location);
        }
        match comparison {
            Ne => {
                let is_equal = self.compare(Eq, operands, location);
                return self.assign(Operator::Not, &[is_equal], location);
            }
            Gt | Ge => return self.compare(comparison.swapped(), [operands[1], operands[0]], location),
            _ if self.element_of(left).is_some() => {
                let [a, b] = operands.map(|operand| self.lent(operand));
                let or_equal = self.constant(Scalar::Bool, (comparison == Le).into(), location);
                return match is_equality {
                    true => self.call_prelude("equal_elements", &[a, b], None, location),
                    false => self.call_prelude("precedes", &[a, b, or_equal], None, location),
                };
            }
            _ => {}
        }
        if let Err(mistake) = self.derives(left, name, location) {
            return mistake;
        } else if !self.unify_loosely(right, left, operands[1].location) {
            return Operand { value: self.mistake(), location };
        }
        let operands = operands.map(|operand| self.peeled(operand));
        match self.adt_of(left).filter(|adt| adt.is_enum) {
            Some(adt) => self.compare_variants(&adt, comparison, operands, location),
            None => self.compare_fields(comparison, operands, location),
        }
    }

    /// Lexicographically. The comparison is `==`, `<` or `<=`.
    fn compare_fields(
        &mut self,
        comparison: Comparison,
        records: [Operand; 2],
        location: Location,
    ) -> Operand {
        let Shape::Record(instance) = self.shape_of(records[0].value) else { return records[0] };
        let mut result = self.constant(Scalar::Bool, (comparison != Lt).into(), location);
        for field in (0..instance.fields().len()).rev() {
            let fields = records.map(|record| self.field(record, field));
            let is_equal = self.compare(Eq, fields, location);
            result = self.assign(Operator::And, &[is_equal, result], location);
            if comparison != Eq {
                let is_less = self.compare(Lt, fields, location);
                result = self.assign(Operator::Or, &[is_less, result], location);
            }
        }
        result
    }

    fn compare_variants(
        &mut self,
        adt: &crate::resolve::Adt,
        comparison: Comparison,
        enums: [Operand; 2],
        location: Location,
    ) -> Operand {
        let tags = enums.map(|operand| self.field(operand, 0));
        let mut within = self.constant(Scalar::Bool, (comparison != Lt).into(), location);
        let is_same = self.assign(Operator::Compare(Eq), &tags, location);
        for index in (0..adt.variants.len()).filter(|&index| !adt.variants[index].fields.is_empty()) {
            let is_both = self
                .is_variant(adt, index, tags[0])
                .map_or(is_same, |it| self.assign(Operator::And, &[is_same, it], location));
            let compared = self.branch_on((is_both, None), None, location, |this, holds, _| {
                let payloads = enums.map(|operand| this.field(operand, 1 + index));
                Some(if holds { this.compare_fields(comparison, payloads, location) } else { within })
            });
            within = compared.unwrap_or(within);
        }
        let result = self.assign(Operator::And, &[is_same, within], location);
        if comparison == Eq {
            return result;
        }
        let is_less = self.assign(Operator::Compare(Lt), &tags, location);
        self.assign(Operator::Or, &[is_less, result], location)
    }

    pub(super) fn default_value(&mut self, ty: Term, location: Location) -> Operand {
        match self.shape(ty) {
            Shape::Unknown(TypeClass::Any) => {
                return Operand {
                    value: self.error_at(
                        location,
                        "the type of this default must be known here; write `T::default()`",
                    ),
                    location,
                };
            }
            Shape::Array(..) => return self.call_prelude("default_elements", &[], Some(ty), location),
            Shape::Record(_) if self.user_implements(ty, "Default") => {
                let name = self.word("default", location);
                let result = self.call_trait(ty, "Default", Call::of_values(&name, &[]));
                return self.value_of(result, location);
            }
            Shape::Record(_) if let Err(mistake) = self.derives(ty, "Default", location) => return mistake,
            Shape::Record(_) => {}
            Shape::Tile(..) => return self.zero(ty, location),
            _ => return self.constant(ty, 0, location),
        }
        if let Some(adt) = self.adt_of(ty).filter(|adt| adt.is_enum) {
            let is_default =
                |variant: &syn::Variant| variant.attrs.iter().any(|it| it.path().is_ident("default"));
            return match adt
                .variants
                .iter()
                .position(|variant| is_default(variant) && variant.fields.is_empty())
            {
                Some(index) => self.construct(&Variant { adt, index, ty }, &[], location),
                None => Operand {
                    value: self
                        .error_at(location, format!("no variant of `{}` is marked `#[default]`", adt.name)),
                    location,
                },
            };
        }
        let instance = self.instance(ty).expect("it is a record");
        let fields: Vec<_> = instance.fields().map(|field| self.default_value(field, location)).collect();
        self.record(&fields, ty, location)
    }

    /// Whether the user has written the `clone` of the type, or of a part of it.
    fn has_own_clone(&mut self, ty: Term) -> bool {
        match self.shape(ty) {
            Shape::Array(element, _) => self.has_own_clone(element),
            Shape::Record(instance) if !matches!(instance.record.kind, RecordKind::Reference { .. }) => {
                self.user_implements(ty, "Clone") || instance.fields().any(|field| self.has_own_clone(field))
            }
            _ => false,
        }
    }

    pub(super) fn cloned(&mut self, operand: Operand) -> Operand {
        let (ty, location) = (self.term(operand.value), operand.location);
        if !self.has_own_clone(ty) {
            return operand;
        }
        let Some(instance) = self.instance(ty) else {
            return self.call_prelude("cloned_elements", &[operand], None, location);
        };
        if self.user_implements(ty, "Clone") {
            let (name, lent) = (self.word("clone", location), self.lent(operand));
            let result = self.call_trait(ty, "Clone", Call::of_values(&name, &[lent]));
            return self.value_of(result, location);
        }
        let adt = self.adt_of(ty).filter(|adt| adt.is_enum);
        let field = |index: usize| {
            let (tag, field) = (self.field(operand, 0), self.field(operand, index));
            match adt.as_ref().filter(|_| index > 0).and_then(|adt| self.is_variant(adt, index - 1, tag)) {
                Some(is_live) => {
                    let copy =
                        |this: &mut Self, holds, _| Some(if holds { this.cloned(field) } else { field });
                    self.branch_on((is_live, None), None, location, copy).unwrap_or(field)
                }
                None => self.cloned(field),
            }
        };
        let fields: Vec<_> = (0..instance.fields().len()).map(field).collect();
        self.record(&fields, ty, location)
    }
}
