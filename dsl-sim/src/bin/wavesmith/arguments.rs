//! Turns the words of a command line into a kernel's arguments, checked against its metadata.

use std::path::Path;

use wavesmith_runtime::object::{Argument, ArgumentKind, Kernel};
use wavesmith_sim::Memory;

use crate::Error;
use crate::array::Array;
use crate::element::{Class, Element};

/// A launch's arguments, with its arrays in the emulator's memory.
pub struct Bound<'a> {
    pub kernarg: Vec<u8>,
    pub buffers: Vec<Buffer<'a>>,
    /// LDS bytes beyond the kernel's own that its `__local` arguments take.
    pub dynamic_lds: u32,
}

/// A file that is given more than once is one buffer.
pub struct Buffer<'a> {
    pub path: &'a Path,
    pub array: Array,
    pub address: u64,
}

/// Whether it is the length that follows each of a Rust kernel's slices.
fn is_length(argument: &Argument) -> bool {
    argument.name.as_ref().is_some_and(|name| name.ends_with(".len"))
}

fn describe(argument: &Argument) -> String {
    let ty = argument.type_name.clone().unwrap_or_else(|| match argument.kind {
        ArgumentKind::Buffer(_) => "pointer".to_owned(),
        _ => format!("{} bytes", argument.size),
    });
    argument.name.as_ref().map_or(ty.clone(), |name| format!("{name}: {ty}"))
}

/// Slices' lengths may all be left out, and are then those of their arrays.
pub fn bind<'a>(kernel: &Kernel, words: &'a [String], memory: &mut Memory) -> Result<Bound<'a>, Error> {
    let explicit = |argument: &&Argument| !matches!(argument.kind, ArgumentKind::Hidden(_));
    let declared: Vec<_> = kernel.metadata.arguments.iter().filter(explicit).collect();
    let needed = declared.iter().filter(|argument| !is_length(argument)).count();
    if ![needed, declared.len()].contains(&words.len()) {
        let list: Vec<_> = declared
            .iter()
            .filter(|argument| !is_length(argument))
            .map(|argument| describe(argument))
            .collect();
        let name = &kernel.metadata.name;
        return Err(
            format!("`{name}` takes {needed} arguments ({}), not {}", list.join(", "), words.len()).into()
        );
    }

    let size = declared.iter().map(|argument| argument.offset + argument.size).max().unwrap_or(0);
    let mut bound = Bound { kernarg: vec![0; size as usize], buffers: Vec::new(), dynamic_lds: 0 };
    let given = words.len();
    let (lengths_given, mut words) = (given == declared.len(), words.iter());
    let mut last_length = String::new();
    for argument in declared {
        let bytes = match words.by_ref().take(usize::from(lengths_given || !is_length(argument))).next() {
            None => scalar(argument, &last_length),
            Some(word) => match argument.kind {
                ArgumentKind::Value => scalar(argument, word),
                ArgumentKind::Buffer(_) => bound.buffer(argument, word, memory).map(|(address, length)| {
                    last_length = length.to_string();
                    address.to_le_bytes().to_vec()
                }),
                ArgumentKind::DynamicLds { align } => bound.lds(kernel, word, align),
                _ => Err("the emulator has no images, samplers, pipes or queues".into()),
            },
        };
        let fitting = bytes.and_then(|bytes| match bytes.len() == argument.size as usize {
            true => Ok(bytes),
            false => Err(format!("it has {} bytes, and {} were given", argument.size, bytes.len()).into()),
        });
        let number = given - words.len();
        let bytes =
            fitting.map_err(|error| format!("argument {number} ({}): {error}", describe(argument)))?;
        bound.kernarg[argument.offset as usize..][..bytes.len()].copy_from_slice(&bytes);
    }
    Ok(bound)
}

/// A number, or the contents of a `.npy` file for a struct or vector.
fn scalar(argument: &Argument, word: &str) -> Result<Vec<u8>, Error> {
    if word.ends_with(".npy") {
        return Ok(Array::read(Path::new(word))?.data().to_vec());
    }
    let declared = argument.type_name.as_deref().and_then(Element::of_type).map(|(element, _)| element);
    let untyped = |class| Element { class, bytes: argument.size as usize };
    let (text, element) = match (Element::of_suffix(word), declared) {
        (Some((_, suffix)), Some(declared)) if suffix != declared => {
            return Err(format!("`{word}` has another type").into());
        }
        (Some(suffixed), _) => suffixed,
        (None, Some(declared)) => (word, declared),
        (None, None) if word.parse::<f64>().is_ok() && word.parse::<i128>().is_err() => {
            (word, untyped(Class::Float))
        }
        (None, None) => (word, untyped(if word.starts_with('-') { Class::Signed } else { Class::Unsigned })),
    };
    let name = element.name().ok_or("give its bytes as a .npy file")?;
    Ok(element.parse(text).ok_or_else(|| format!("`{word}` is not a value of type {name}"))?)
}

impl<'a> Bound<'a> {
    /// Gives the buffer's address, and its length in the kernel's elements.
    fn buffer(
        &mut self,
        argument: &Argument,
        word: &'a str,
        memory: &mut Memory,
    ) -> Result<(u64, usize), Error> {
        if word == "null" {
            return Ok((0, 0));
        }
        let path = Path::new(word);
        if self.buffers.iter().all(|buffer| buffer.path != path) {
            let array = Array::read(path)?;
            let address = memory.allocate(array.data().len() as u64)?;
            memory.write(address, array.data())?;
            self.buffers.push(Buffer { path, array, address });
        }
        let Buffer { array, address, .. } =
            self.buffers.iter().find(|buffer| buffer.path == path).ok_or("no such buffer")?;
        let (wanted, count) =
            argument.type_name.as_deref().and_then(Element::of_type).unwrap_or((array.element, 1));
        // Vectors of integers are how kernels move any data, and NumPy has no bf16.
        let bits = (wanted.is_integer() && count > 1)
            || (wanted.bytes == array.element.bytes
                && array.element.is_integer()
                && wanted.class != Class::Float);
        if wanted != array.element && !bits {
            return Err(format!("{word} holds {}", array.element.name().unwrap_or_default()).into());
        }
        Ok((*address, array.data().len() / wanted.bytes.saturating_mul(count).max(1)))
    }

    /// The word is a size in bytes; the kernel gets the offset.
    fn lds(&mut self, kernel: &Kernel, word: &str, align: u32) -> Result<Vec<u8>, Error> {
        let own = kernel.descriptor.lds_bytes;
        let bytes: u32 = word.parse().map_err(|_| format!("`{word}` is not a size in bytes"))?;
        let start = (own + self.dynamic_lds).checked_next_multiple_of(align);
        let end =
            start.and_then(|start| start.checked_add(bytes)).ok_or("that is more LDS than any target has")?;
        self.dynamic_lds = end - own;
        Ok((end - bytes).to_le_bytes().to_vec())
    }
}
