//! Several kernels as one code object for each target, with what C and Python need to launch them.

mod c_types;
mod header;
mod manifest;

use crate::compiled::inner;
use crate::{Compiled, Error};
use wavesmith_runtime::ir::{ArgumentData, ArgumentKind, Type};
use wavesmith_runtime::object::{self, DataType};
use wavesmith_runtime::opt::abi::KernelLayout;

/// It reads the manifest of its own name, so none of a user's text is in it.
const LAUNCHER: &str = include_str!("launcher.py");

/// The files of a bundle, by name. There are kernels for at least one target, and the same ones for each.
pub fn files(name: &str, by_target: &[Vec<Compiled>]) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_word || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(Error::usage(format!(
            "{name:?} cannot name a bundle: use a letter, then letters, digits and `_`"
        )));
    } else if by_target.iter().any(Vec::is_empty) {
        return Err(Error::usage(format!("the bundle `{name}` has no kernels")));
    }
    let mut files = vec![
        (format!("{name}.json"), manifest::text(name, by_target).into_bytes()),
        (format!("{name}.h"), header::text(name, by_target)?.into_bytes()),
        (format!("{name}.py"), LAUNCHER.into()),
    ];
    for kernels in by_target {
        let codes: Vec<_> = kernels.iter().map(|compiled| inner(compiled).kernel.clone()).collect();
        let bytes = object::write(kernels[0].target(), &codes).map_err(Error::usage)?;
        files.push((code_object_name(name, &kernels[0]), bytes));
    }
    Ok(files)
}

fn code_object_name(bundle: &str, member: &Compiled) -> String {
    format!("{bundle}.{}.hsaco", member.target())
}

/// One of a kernel's own arguments, as a launcher sees it.
struct Parameter<'a> {
    declared: &'a ArgumentData,
    /// `value`, `pointer`, `slice` or `strided`.
    form: &'static str,
    /// A value's type, or that of the elements.
    ty: DataType,
    mutable: bool,
    /// The value or the address, then any sizes, then any strides.
    fields: &'a [object::Argument],
}

fn parameters(compiled: &Compiled) -> Vec<Parameter<'_>> {
    let wavesmith_runtime::Compiled { declarations, kernel, .. } = inner(compiled);
    let (all, (_, offsets)) = (kernel.arguments.as_slice(), KernelLayout::arguments(declarations));
    let first_field = |offset: &u32| all.partition_point(|field| field.offset < *offset);
    let end = kernel.source.printing.as_ref().map_or(all.len(), |printing| first_field(&printing.offset));
    let starts: Vec<_> = offsets.values().map(first_field).chain([end]).collect();
    let bounds = starts.iter().zip(&starts[1..]);
    Vec::from_iter(declarations.arguments.values().zip(bounds).map(|(declared, (&start, &end))| {
        let (form, mutable) = match declared.kind {
            ArgumentKind::Value(Type::Pointer { mutable, .. }) => ("pointer", mutable),
            ArgumentKind::Value(_) => ("value", false),
            ArgumentKind::Slice { mutable, .. } => ("slice", mutable),
            ArgumentKind::Matrix { mutable, .. } | ArgumentKind::Tensor { mutable, .. } => {
                ("strided", mutable)
            }
        };
        Parameter {
            declared,
            form,
            ty: declarations.passed_type(&declared.kind),
            mutable,
            fields: &all[start..end],
        }
    }))
}
