//! Decides which word of the command line goes to which part of a kernel's arguments.
//!
//! Takes the words and the kernel's parameters, and gives an [`Assignment`]. It reads no file and no value. Either
//! the words come in the kernel's order, or each has a key: `alpha=2.5`, `64=2.5` or `params+8=x.npy`. A key that is
//! an offset may point into a struct that is passed by value, and then gives one *member* of it. If the
//! object names the struct's fields, so may a path such as `params.n=7`, and a list such as `7,x.npy` gives all its members.

use std::collections::BTreeSet;

use wavesmith_runtime::object::parameter::Parameter;
use wavesmith_runtime::object::{Argument, ArgumentKind, DataType, KernelMetadata, Leaf, MAX_VALUE_BYTES};
use wavesmith_runtime::scalar::Scalar;

use crate::text::some_of;
use crate::{Error, array, buffers, number};

/// Marks an array that is passed by value where its address would otherwise be.
pub const BYTES_PREFIX: &str = "bytes:";

pub struct Assignment<'a> {
    /// One for each parameter.
    pub parameters: Vec<Given<'a>>,
    pub members: Vec<Member<'a>>,
}

/// What was given for one parameter.
pub struct Given<'a> {
    /// How an error refers to it.
    pub label: String,
    /// One for each of its fields.
    pub words: Vec<Option<&'a str>>,
}

/// A number or a buffer's address, for a place in the kernarg segment that is no field of its own.
pub struct Member<'a> {
    pub key: String,
    pub offset: u32,
    /// `None` if it is given by its offset.
    pub ty: Option<DataType>,
    pub word: &'a str,
}

impl<'a> Member<'a> {
    fn of(field: &Argument, leaf: &Leaf<'_>, word: &'a str) -> Self {
        let offset = field.offset + leaf.offset as u32;
        Member { key: path_of(field, leaf), offset, ty: Some(leaf.ty.clone()), word }
    }
}

fn path_of(field: &Argument, leaf: &Leaf<'_>) -> String {
    format!("{}{}", field.name.as_deref().unwrap_or_default(), leaf.path)
}

/// The type of a struct or an array that is passed by value, if the object spells it out.
fn known_aggregate(field: &Argument) -> Option<DataType> {
    let ty = field.data_type().filter(|ty| matches!(ty, DataType::Struct { .. } | DataType::Array(..)))?;
    let is_sound = ty.bytes() == u64::from(field.size) && ty.bytes() <= MAX_VALUE_BYTES;
    (field.kind == ArgumentKind::Value && is_sound).then_some(ty)
}

pub fn describe(argument: &Argument) -> String {
    let ty = argument.type_name.clone().unwrap_or_else(|| match argument.kind {
        ArgumentKind::Buffer(_) => "pointer".to_owned(),
        _ => format!("{} bytes", argument.size),
    });
    argument.name.as_ref().map_or(ty.clone(), |name| format!("{name}: {ty}"))
}

/// Whether a field may have members: it is passed by value, and is not known to be a single number.
pub fn is_aggregate(field: &Argument) -> bool {
    field.kind == ArgumentKind::Value && number::declared(field).is_none_or(|element| element.count > 1)
        || known_aggregate(field).is_some()
}

pub fn assign<'a>(
    kernel: &KernelMetadata,
    parameters: &[Parameter<'_>],
    words: &'a [String],
) -> Result<Assignment<'a>, Error> {
    let split = |word: &'a String| word.split_once('=').filter(|(key, _)| !key.contains(['/', '\\', ':']));
    let keyed: Vec<_> = words.iter().filter_map(split).collect();
    let mut assignment = match words.iter().find(|&word| split(word).is_none()) {
        _ if keyed.is_empty() => in_order(kernel, parameters, words),
        None => by_key(parameters, &keyed),
        Some(word) => Err(format!(
            "`{word}` has no name or offset, but `{}=` has: give one to every argument or to none, and write `./` \
             before a file whose name has `=`",
            keyed[0].0
        )
        .into()),
    }?;
    for (parameter, Given { label, words }) in parameters.iter().zip(&mut assignment.parameters) {
        let field = &parameter.fields[0];
        let Some(ty) = known_aggregate(field) else { continue };
        let leaves = ty.leaves();
        let is_pointer = matches!(leaves[..], [Leaf { ty: DataType::Pointer { .. }, .. }]);
        let is_list = |word: &mut &str| {
            !word.starts_with(BYTES_PREFIX) && (word.contains(',') || is_pointer || !array::is_array(word))
        };
        let Some(list) = words[0].take_if(is_list) else { continue };
        if list.split(',').count() != leaves.len() {
            let (count, paths) = (leaves.len(), some_of(leaves.iter().map(|leaf| path_of(field, leaf))));
            return Err(format!("{label}: give {count} values with commas between them, for {paths}").into());
        }
        assignment
            .members
            .extend(leaves.iter().zip(list.split(',')).map(|(leaf, word)| Member::of(field, leaf, word)));
    }
    Ok(assignment)
}

/// The sizes and strides of slices, matrices and tensors are either all given or all left out.
fn in_order<'a>(
    kernel: &KernelMetadata,
    parameters: &[Parameter<'_>],
    words: &'a [String],
) -> Result<Assignment<'a>, Error> {
    let (needed, count) = (parameters.len(), words.len());
    let has_sizes = count == parameters.iter().map(|parameter| parameter.fields.len()).sum::<usize>();
    if !has_sizes && count != needed {
        let list = some_of(parameters.iter().map(|parameter| describe(&parameter.fields[0])));
        return Err(format!(
            "`{}` takes {needed} arguments ({list}), not {count}; or give only some, as NAME=VALUE or OFFSET=VALUE",
            kernel.name
        )
        .into());
    }
    let mut next = 0;
    let given = parameters.iter().map(|parameter| {
        let label = format!("argument {} ({})", next + 1, describe(&parameter.fields[0]));
        let own = &words[next..][..if has_sizes { parameter.fields.len() } else { 1 }];
        next += own.len();
        Given { label, words: (0..parameter.fields.len()).map(|n| own.get(n).map(String::as_str)).collect() }
    });
    Ok(Assignment { parameters: given.collect(), members: Vec::new() })
}

fn by_key<'a>(parameters: &[Parameter<'_>], keyed: &[(&'a str, &'a str)]) -> Result<Assignment<'a>, Error> {
    let fields: Vec<_> = parameters.iter().flat_map(|parameter| parameter.fields).collect();
    let (mut words, mut members) = (vec![None; fields.len()], Vec::new());
    for &(key, word) in keyed {
        if let Some(member) = member_named(&fields, key, word)? {
            members.push(member);
            continue;
        }
        let index = match offset_of(&fields, key)? {
            None => index_of(&fields, key)?,
            Some(offset) => {
                let is_member = !word.starts_with(BYTES_PREFIX)
                    && (buffers::is_buffer(word) || number::split_suffix(word).is_some());
                let is_whole =
                    |field: &&Argument| field.offset == offset && !(is_member && is_aggregate(field));
                let Some(index) = fields.iter().position(is_whole) else {
                    members.push(Member { key: key.into(), offset, ty: None, word });
                    continue;
                };
                index
            }
        };
        if words[index].replace(word).is_some() {
            return Err(format!("argument `{key}` is given twice").into());
        }
    }
    let mut words = words.into_iter();
    let given = parameters.iter().map(|parameter| Given {
        label: format!(
            "argument at offset {} ({})",
            parameter.fields[0].offset,
            describe(&parameter.fields[0])
        ),
        words: words.by_ref().take(parameter.fields.len()).collect(),
    });
    Ok(Assignment { parameters: given.collect(), members })
}

/// The member that a key such as `params.n` or `taps[2]` gives. `None` if the key is no path into a known aggregate.
fn member_named<'a>(fields: &[&Argument], key: &str, word: &'a str) -> Result<Option<Member<'a>>, Error> {
    let name = key.find(['.', '[']).map(|end| &key[..end]);
    let field = fields.iter().find(|field| name.is_some() && field.name.as_deref() == name);
    let Some((field, ty)) = field.and_then(|field| Some((field, known_aggregate(field)?))) else {
        return Ok(None);
    };
    let leaves = ty.leaves();
    let leaf = leaves.iter().find(|leaf| path_of(field, leaf) == key).ok_or_else(|| {
        let paths = some_of(leaves.iter().map(|leaf| path_of(field, leaf)));
        format!("there is no member `{key}`; the members are {paths}")
    })?;
    Ok(Some(Member::of(field, leaf, word)))
}

/// The offset that a key such as `64`, `0x40` or `params+8` gives. `None` if the key is a name.
fn offset_of(fields: &[&Argument], key: &str) -> Result<Option<u32>, Error> {
    let (start, digits) = match key.rsplit_once('+') {
        Some((name, digits)) => (fields[index_of(fields, name)?].offset, digits),
        None if key.starts_with(|c: char| c.is_ascii_digit()) => (0, key),
        None => return Ok(None),
    };
    let offset = number::parse(Scalar::U32, digits).and_then(|bytes| start.checked_add(bytes as u32));
    Ok(Some(offset.ok_or_else(|| format!("`{key}` is not an offset"))?))
}

fn index_of(fields: &[&Argument], name: &str) -> Result<usize, Error> {
    let named: Vec<_> = (0..fields.len()).filter(|&n| fields[n].name.as_deref() == Some(name)).collect();
    let names: BTreeSet<_> = fields.iter().filter_map(|field| field.name.as_deref()).collect();
    let cause = match named[..] {
        [index] => return Ok(index),
        [] if names.is_empty() => {
            format!(
                "there is no argument `{name}`; the kernel names none, so give the offset that `list --arguments` shows"
            )
        }
        [] => format!("there is no argument `{name}`; the names are {}", some_of(names)),
        _ => {
            let offsets = some_of(named.iter().map(|&n| fields[n].offset));
            format!("several arguments are called `{name}`; give one of the offsets {offsets}")
        }
    };
    Err(cause.into())
}
