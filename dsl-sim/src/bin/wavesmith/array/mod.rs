//! Arrays in files, as the contents of buffers.
//!
//! Takes a word such as `x.npy` or `model.safetensors:weight`, and gives an [`Array`] as the GPU wants it:
//! little-endian, in C order, and with numbers of 4 and 6 bits packed. [`save`] turns arrays back into the format that
//! they came in.
//!
//! - `npy.rs`: NumPy's files of one array, in any order and endianness.
//! - `npz.rs`: NumPy's archives of them.
//! - `tensors.rs`: safetensors files.
//! - `layout.rs`: transposes and packs elements.

mod layout;
mod npy;
mod npz;
mod tensors;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use wavesmith_runtime::object::parameter::Element;
use wavesmith_runtime::scalar::Scalar;
use wavesmith_sim::emulate::Memory;

use crate::bytes::read_up_to;
use crate::text::some_of;
use crate::{Error, about, number};

/// The endings of the names of files that hold several arrays.
const ARCHIVE_ENDINGS: [&str; 2] = [".npz", ".safetensors"];

/// Where an array is: `[TYPE:]PATH[:NAME]`.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// The type of the elements, for a file that gives only their size.
    pub scalar: Option<Scalar>,
    pub path: &'a Path,
    /// The array's name within an archive.
    pub name: Option<&'a str>,
}

impl<'a> Source<'a> {
    pub fn new(word: &'a str) -> Self {
        let typed = word.split_once(':').and_then(|(name, rest)| Some((Element::named(name)?.scalar, rest)));
        let rest = typed.map_or(word, |typed| typed.1);
        let lower = rest.to_ascii_lowercase();
        let end_of = |ending: &str| Some(lower.find(&format!("{ending}:"))? + ending.len());
        let end = ARCHIVE_ENDINGS.into_iter().filter_map(end_of).min();
        Self {
            scalar: typed.map(|typed| typed.0),
            path: Path::new(end.map_or(rest, |end| &rest[..end])),
            name: end.map(|end| &rest[end + 1..]),
        }
    }
}

/// Whether a word names an array, where it could also be a number.
pub fn is_array(word: &str) -> bool {
    let path = Source::new(word).path.to_string_lossy().to_ascii_lowercase();
    ARCHIVE_ENDINGS.iter().chain(&[".npy"]).any(|ending| path.ends_with(ending))
}

pub struct Array {
    pub scalar: Scalar,
    pub shape: Vec<u64>,
    pub data: Vec<u8>,
    format: Format,
}

/// How an array was stored.
enum Format {
    Npy(npy::Header),
    Npz(npy::Header),
    Safetensors(safetensors::Dtype),
}

impl Array {
    /// `declared` is the type that the kernel expects. It serves if neither the file nor the source names one.
    pub fn read(source: Source<'_>, declared: Option<Scalar>) -> Result<Self, Error> {
        Self::read_file(source, source.scalar.or(declared)).map_err(about(source.path))
    }

    fn read_file(source: Source<'_>, expected: Option<Scalar>) -> Result<Self, Error> {
        let mut file = File::open(source.path)?;
        let start = read_up_to(&mut file, 9)?;
        let array = match (&start[..], source.name) {
            (start, None) if start.starts_with(npy::MAGIC) => {
                npy::read(start.chain(file), expected, Format::Npy)?
            }
            (start, Some(_)) if start.starts_with(npy::MAGIC) => {
                return Err("this is a .npy file, whose one array has no name".into());
            }
            ([.., b'{'], name) if start.len() == 9 && start[4..8] == [0; 4] => tensors::read(file, name)?,
            ([b'P', b'K', ..], name) => npz::read(file, name, expected)?,
            _ => return Err("this is not a .npy file, an .npz file or a safetensors file".into()),
        };
        let cols = array.shape.last().copied().unwrap_or(1);
        if !(cols % 8 * array.element_bits()).is_multiple_of(8) {
            return Err(
                format!("a row of {cols} `{}` does not fill a whole number of bytes", array.scalar).into()
            );
        }
        Ok(array)
    }

    /// Checks that reading the array's file again, from this source and for this type, would give the same array.
    pub fn check_is(&self, source: Source<'_>, declared: Option<Scalar>) -> Result<(), String> {
        let scalar = match &self.format {
            Format::Npy(header) | Format::Npz(header) => header.scalar(source.scalar.or(declared)),
            Format::Safetensors(_) => self.scalar,
        };
        if scalar != self.scalar {
            Err(format!("is read as {} for another argument; pass a copy", self.scalar))
        } else if source.scalar.is_some_and(|given| given != scalar) {
            Err(format!("holds {scalar}"))
        } else {
            Ok(())
        }
    }

    /// The size of an element in `data`.
    pub fn element_bits(&self) -> u64 {
        Element { scalar: self.scalar, count: 1 }.bits()
    }

    /// Checks that the array can be passed where the kernel expects elements of type `wanted`.
    ///
    /// Integers of the same size are interchangeable. NumPy and OpenCL have no `bf16` or smaller floats, so in both
    /// the array and the kernel, integers may stand for their bits.
    pub fn check_holds(&self, wanted: Scalar) -> Result<(), String> {
        let is_bits = |scalar: Scalar| scalar.is_integer() || scalar == Scalar::Bf16 || scalar.is_code();
        let holds_bits = is_bits(wanted)
            && is_bits(self.scalar)
            && (wanted.is_integer() || self.scalar.is_integer())
            && self.scalar.bytes() == wanted.bytes();
        if self.scalar != wanted && !holds_bits {
            Err(format!("holds {}", self.scalar))
        } else if wanted == Scalar::Bool
            && let Some(byte) = self.data.iter().find(|&&byte| byte > 1)
        {
            Err(format!("has the byte {byte}, and a `bool` is 0 or 1"))
        } else {
            Ok(())
        }
    }

    /// Its length and first few elements.
    pub fn preview(&self) -> String {
        const SHOWN: usize = 8;
        let bits = self.element_bits() as usize;
        let count = 8 * self.data.len() / bits;
        let start = &self.data[..count.min(SHOWN) * bits / 8];
        let start = if bits < 8 { layout::unpack(start, bits) } else { start.to_vec() };
        let shown: Vec<_> =
            start.chunks(bits.div_ceil(8)).map(|bytes| number::show(self.scalar, bytes)).collect();
        format!(
            "{count} x {} [{}{}]",
            self.scalar,
            shown.join(", "),
            if count > SHOWN { ", ..." } else { "" }
        )
    }
}

/// The contents of a file with these arrays, which were all read from one file. Each has its name in that file.
pub fn save(arrays: &[(&str, &Array)]) -> Result<Vec<u8>, Error> {
    let (mut files, mut tensors) = (Vec::new(), Vec::new());
    for &(name, array) in arrays {
        match &array.format {
            Format::Npy(header) => return Ok(npy::write(header, array)),
            Format::Npz(header) => files.push((name, npy::write(header, array))),
            Format::Safetensors(dtype) => tensors.push((name, *dtype, array)),
        }
    }
    if files.is_empty() { tensors::write(&tensors) } else { npz::write(&files) }
}

/// Reads an array's data, which must be all that `input` has.
fn read_data(input: impl Read, promised: u64) -> Result<Vec<u8>, Error> {
    if promised > Memory::MAX_BUFFER_BYTES {
        return Err(format!(
            "its header promises {promised} bytes of data, which is more than the emulator's limit"
        )
        .into());
    }
    let data = read_up_to(input, promised + 1)?;
    let held = match data.len() as u64 {
        length if length == promised => return Ok(data),
        length if length < promised => length.to_string(),
        _ => "more".to_owned(),
    };
    Err(format!("its header promises {promised} bytes of data, and it has {held}").into())
}

/// The error for an archive that has no array of that name, or when no name was given.
fn no_such_array(name: Option<&str>, names: &[String]) -> Error {
    match name {
        _ if names.is_empty() => "it holds no arrays".into(),
        Some(name) => format!("there is no array `{name}`; the arrays are {}", some_of(names)).into(),
        None => format!(
            "choose an array, as in FILE.npz:NAME or FILE.safetensors:NAME; the arrays are {}",
            some_of(names)
        )
        .into(),
    }
}
