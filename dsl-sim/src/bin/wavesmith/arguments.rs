//! Turns the words of a command line into a kernel's arguments, checked against its metadata.

use std::path::Path;

use clap::Args;
use wavesmith_runtime::graph::Scalar;
use wavesmith_runtime::object::{Argument, ArgumentKind, Kernel};
use wavesmith_sim::{Launch, Memory};

use crate::Error;
use crate::array::Array;
use crate::element::{Class, Element};

/// What `run` and `profile` are told of a launch.
#[derive(Args)]
pub struct Dispatch {
    /// Workgroups in the grid.
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    groups: [u32; 3],
    /// Work-items in a workgroup [default: the size that the kernel requires, or else its largest]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    workgroup: Option<[u32; 3]>,
    /// Bytes of dynamic LDS, as HIP and Triton kernels take it.
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    lds: u32,
    /// For a pointer, a .npy file, `zeros:COUNT` or `null`; for a `__local` pointer, a size; otherwise a number, with a
    /// Rust suffix (`2f32`) if the object does not name its type. Sizes and strides may be left out.
    #[arg(value_name = "ARGS", allow_negative_numbers = true)]
    arguments: Vec<String>,
}

fn extents(text: &str) -> Result<[u32; 3], String> {
    let given = text
        .split(',')
        .map(str::parse)
        .collect::<Result<Vec<u32>, _>>()
        .map_err(|error| error.to_string())?;
    if given.len() > 3 {
        return Err("there are three dimensions at most".to_owned());
    }
    Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
}

impl Dispatch {
    pub fn bind(&self, kernel: &Kernel, memory: &mut Memory) -> Result<Bound<'_>, Error> {
        bind(kernel, &self.arguments, memory)
    }

    pub fn launch<'a>(&self, kernel: &Kernel, bound: &'a Bound<'_>) -> Launch<'a> {
        let metadata = &kernel.metadata;
        Launch {
            groups: self.groups,
            workgroup: self.workgroup.or(metadata.workgroup).unwrap_or([metadata.max_work_items, 1, 1]),
            arguments: &bound.kernarg,
            dynamic_lds: bound.dynamic_lds.saturating_add(self.lds),
        }
    }
}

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

/// A buffer's size, in the kernel's elements.
#[derive(Default)]
struct Extent {
    len: u64,
    /// `None` for a null pointer, which suits any.
    shape: Option<Vec<u64>>,
}

impl Extent {
    /// One of the `count` numbers that follow the address: a slice's length, or else the sizes and then the strides.
    fn number(&self, index: usize, count: usize) -> Result<u64, Error> {
        let rank = count.div_ceil(2);
        match &self.shape {
            Some(shape) if count > 1 && shape.len() != rank => {
                Err(format!("the array must have {rank} dimensions").into())
            }
            Some(shape) if count > 1 && index < rank => Ok(shape[index]),
            Some(shape) if count > 1 => {
                Ok(shape[index - rank + 1..].iter().fold(1, |stride, size| size.saturating_mul(stride)))
            }
            _ => Ok(self.len),
        }
    }
}

/// Whether it is one of the sizes and strides that follow a Rust kernel's slices, matrices and tensors.
fn is_length(argument: &Argument) -> bool {
    let part = argument.name.as_ref().and_then(|name| name.split_once('.'));
    part.is_some_and(|(_, part)| {
        ["len", "rows", "cols", "size", "stride"].iter().any(|word| part.starts_with(word))
    })
}

/// The bits of an element, if a pointer's type is a float of 8 bits or fewer.
fn small_float_bits(argument: &Argument) -> Option<u64> {
    let name = argument.type_name.as_deref()?.strip_suffix('*')?;
    let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.is_small_float() && scalar.name() == name)?;
    Some(scalar.bits().into())
}

/// `zeros:1024`, `zeros:64x128` and so on, with `TYPE:` before the size if the object does not name the type.
fn zeros(argument: &Argument, text: &str, memory: &mut Memory) -> Result<(u64, Extent), Error> {
    let bits_of = |name| {
        Element::of_type(name).map(|(element, count)| (8 * element.bytes as u64).saturating_mul(count as u64))
    };
    let declared = small_float_bits(argument).or_else(|| bits_of(argument.type_name.as_deref()?));
    let (given, size) = match text.split_once(':') {
        Some((name, size)) => {
            (Some(bits_of(name).ok_or_else(|| format!("there is no type `{name}`"))?), size)
        }
        None => (None, text),
    };
    let bits = match (given, declared) {
        (Some(given), Some(declared)) if given != declared => {
            return Err(format!("`zeros:{text}` has another type").into());
        }
        _ => given.or(declared).ok_or_else(|| format!("give the type too, as in `zeros:f32:{size}`"))?,
    };
    let shape: Result<Vec<u64>, _> = size.split('x').map(str::parse).collect();
    let shape = shape.map_err(|_| format!("`{size}` is no size such as `1024` or `64x128`"))?;
    let extent =
        Extent { len: shape.iter().fold(1, |len, size| size.saturating_mul(len)), shape: Some(shape) };
    Ok((memory.allocate(extent.len.saturating_mul(bits).div_ceil(8))?, extent))
}

fn describe(argument: &Argument) -> String {
    let ty = argument.type_name.clone().unwrap_or_else(|| match argument.kind {
        ArgumentKind::Buffer(_) => "pointer".to_owned(),
        _ => format!("{} bytes", argument.size),
    });
    argument.name.as_ref().map_or(ty.clone(), |name| format!("{name}: {ty}"))
}

/// The sizes and strides of slices, matrices and tensors may all be left out, and are then those of their arrays.
fn bind<'a>(kernel: &Kernel, words: &'a [String], memory: &mut Memory) -> Result<Bound<'a>, Error> {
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
    let mut last = Extent::default();
    for (index, &argument) in declared.iter().enumerate() {
        let bytes = match words.by_ref().take(usize::from(lengths_given || !is_length(argument))).next() {
            None => {
                let before = declared[..index].iter().rev().take_while(|other| is_length(other)).count();
                let count = before + declared[index..].iter().take_while(|other| is_length(other)).count();
                last.number(before, count).and_then(|number| scalar(argument, &number.to_string()))
            }
            Some(word) => match argument.kind {
                ArgumentKind::Value => scalar(argument, word),
                ArgumentKind::Buffer(_) => bound.buffer(argument, word, memory).map(|(address, extent)| {
                    last = extent;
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
    /// Gives the buffer's address.
    fn buffer(
        &mut self,
        argument: &Argument,
        word: &'a str,
        memory: &mut Memory,
    ) -> Result<(u64, Extent), Error> {
        if word == "null" {
            return Ok((0, Extent::default()));
        } else if let Some(text) = word.strip_prefix("zeros:") {
            return zeros(argument, text, memory);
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
        // NumPy has no small floats either: they come packed in bytes.
        let small = small_float_bits(argument);
        let declared = if small.is_some() { Some("u8") } else { argument.type_name.as_deref() };
        let (wanted, count) = declared.and_then(Element::of_type).unwrap_or((array.element, 1));
        // Vectors of integers are how kernels move any data, and NumPy has no bf16.
        let bits = (wanted.is_integer() && count > 1)
            || (wanted.bytes == array.element.bytes
                && array.element.is_integer()
                && wanted.class != Class::Float);
        if wanted != array.element && !bits {
            return Err(format!("{word} holds {}", array.element.name().unwrap_or_default()).into());
        }
        let element_bits = small.unwrap_or((8 * wanted.bytes as u64).saturating_mul(count as u64).max(1));
        let elements = |stored: u64| stored.saturating_mul(8 * array.element.bytes as u64) / element_bits;
        let mut shape = array.shape.clone();
        shape.last_mut().into_iter().for_each(|last| *last = elements(*last));
        Ok((
            *address,
            Extent { len: elements((array.data().len() / array.element.bytes) as u64), shape: Some(shape) },
        ))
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
