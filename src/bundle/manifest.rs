//! A bundle's JSON manifest. Programs read it, so it only ever gains keys; `version` rises if one changes its meaning.

use super::{Parameter, code_object_name, parameters};
use crate::Compiled;
use crate::compiled::inner;
use serde_json::{Map, Value, json};
use wavesmith_runtime::ir::{Scalar, Setting, max_slice_length};
use wavesmith_runtime::object::{DataType, max_groups_across};

pub fn text(name: &str, by_target: &[Vec<Compiled>]) -> String {
    let target = |kernels: &Vec<Compiled>| {
        let by_symbol: Map<_, _> =
            kernels.iter().map(|compiled| (compiled.symbol().into(), kernel(compiled))).collect();
        let across = max_groups_across(kernels[0].target());
        let entry = json!({
            "code_object": code_object_name(name, &kernels[0]),
            "max_groups": [u32::MAX, across, across],
            "kernels": by_symbol,
        });
        (kernels[0].target().name().into(), entry)
    };
    format!(
        "{:#}\n",
        json!({ "version": 1, "name": name, "targets": Map::from_iter(by_target.iter().map(target)) })
    )
}

fn kernel(compiled: &Compiled) -> Value {
    let stats = compiled.stats();
    let mut entry = json!({
        "workgroup": compiled.workgroup(),
        "lds_bytes": stats.lds_bytes,
        "vgprs": stats.vgprs,
        "agprs": stats.agprs,
        "sgprs": stats.sgprs,
        "argument_bytes": inner(compiled).kernel.arguments.end(),
        "arguments": parameters(compiled).iter().map(argument).collect::<Value>(),
    });
    if inner(compiled).declarations.dynamic_lds.is_some() {
        entry["max_dynamic_lds_bytes"] = (compiled.target().caps().lds_bytes - stats.lds_bytes).into();
    }
    entry
}

fn argument(&Parameter { declared, form, ref ty, mutable, fields }: &Parameter<'_>) -> Value {
    let promise =
        |setting: &Option<Setting>| setting.as_ref().map_or(1, |factor| factor.value.known().max(1));
    let fields =
        fields.iter().map(|field| json!({ "name": field.name, "offset": field.offset, "bytes": field.size }));
    let mut entry = json!({
        "name": declared.name,
        "form": form,
        "mutable": mutable,
        "aligned": promise(&declared.aligned),
        "multiple_of": promise(&declared.multiple_of),
        "max_len": (form == "slice").then(|| max_slice_length(ty.bytes())),
        "fields": fields.collect::<Value>(),
    });
    describe(&mut entry, ty, form == "value");
    if declared.optional {
        entry["optional"] = true.into();
    }
    entry
}

/// Adds the keys that describe a value or an element: as a count of numbers, and by its layout if there is more to it.
fn describe(entry: &mut Value, ty: &DataType, is_value: bool) {
    let scalar = ty.scalar();
    entry["type"] = scalar.name().into();
    entry["bits"] = if scalar == Scalar::Bool { 8 } else { scalar.bits() }.into();
    entry["count"] = (ty.bytes() / u64::from(scalar.bytes())).into();
    if !matches!(if is_value { ty } else { ty.innermost() }, DataType::Scalar(_)) {
        entry["layout"] = layout(ty);
    }
}

fn layout(ty: &DataType) -> Value {
    let mut node = match ty {
        DataType::Scalar(_) => json!({ "kind": "number" }),
        DataType::Pointer { element, mutable } => {
            let mut to = json!({});
            describe(&mut to, element, false);
            json!({ "kind": "pointer", "mutable": mutable, "to": to })
        }
        DataType::Array(element, length) => {
            json!({ "kind": "array", "element": layout(element), "length": length })
        }
        DataType::Struct { name, .. } => {
            let field = |(name, offset, ty)| json!({ "name": name, "offset": offset, "layout": layout(ty) });
            json!({ "kind": "struct", "name": name, "fields": Value::from_iter(ty.fields().into_iter().map(field)) })
        }
        DataType::Enum { name, variants, .. } => {
            let variants = variants.iter().map(|(name, number)| (name.clone(), json!(number)));
            json!({ "kind": "enum", "name": name, "variants": Map::from_iter(variants) })
        }
    };
    node["type"] = ty.only_scalar().map(Scalar::name).into();
    (node["bytes"], node["align"]) = (ty.bytes().into(), ty.align().into());
    node
}
