//! NumPy's `.npy` files: a header, which is a Python literal, and then the elements.
//!
//! Takes such a file and gives an [`Array`], and the reverse. The format is that of `numpy.lib.format`.
//!
//! NumPy does not record which of ml_dtypes' types an array has. It writes `<V2` for `bfloat16`, `<f1` for
//! `float8_e5m2`, and `<V1` for every other small type, with one element in each byte.

use std::io::Read;

use py_literal::Value;
use wavesmith_runtime::scalar::Scalar;

use super::{Array, Format, layout, read_data};
use crate::bytes::read_up_to;
use crate::{Error, number};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: u64 = 10_000;

pub struct Header {
    /// All that comes before the elements, so that a result is saved with the header of its input.
    bytes: Vec<u8>,
    /// `None` for single bytes of a type that the file does not name.
    scalar: Option<Scalar>,
    is_big_endian: bool,
    is_fortran: bool,
    shape: Vec<u64>,
}

impl Header {
    fn read(mut input: impl Read) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let mut next = |count: u64| -> Result<Vec<u8>, Error> {
            let part = read_up_to(&mut input, count)?;
            bytes.extend_from_slice(&part);
            if part.len() as u64 == count { Ok(part) } else { Err("its header is truncated".into()) }
        };
        let length = match next(8)?.strip_prefix(MAGIC) {
            Some([1, 0]) => number::from_bytes(&next(2)?),
            Some([2 | 3, 0]) => number::from_bytes(&next(4)?),
            _ => return Err("this is not a .npy file of version 1, 2 or 3".into()),
        };
        if length > MAX_HEADER_BYTES {
            return Err(format!("its header has {length} bytes, and the limit is {MAX_HEADER_BYTES}").into());
        }
        let text = String::from_utf8_lossy(&next(length)?).into_owned();
        // A plain array's header has only the dictionary and the shape. The parser is slow on deeper nesting.
        if text.matches(['{', '(', '[']).count() > 2 {
            return Err(
                "its dtype is structured, not a number; save `array.view('u1')` to pass its bytes".into()
            );
        }
        let (descr, is_fortran, shape) = fields(&text).ok_or("its header is damaged")?;
        let (order, code) = descr.split_at_checked(1).unwrap_or_default();
        let scalar = match code {
            "V1" => None,
            _ => Some(
                scalar_of(code)
                    .ok_or_else(|| format!("the dtype '{descr}' is not a real number of 8 bytes or fewer"))?,
            ),
        };
        Ok(Self { bytes, scalar, is_big_endian: order == ">", is_fortran, shape })
    }

    /// The type of the elements. Bytes of no type have the expected one, if that is a small float or a nibble.
    pub fn scalar(&self, expected: Option<Scalar>) -> Scalar {
        self.scalar.or(expected.filter(|scalar| scalar.is_code())).unwrap_or(Scalar::U8)
    }

    /// Converts elements of `size` bytes between the file's endianness and the GPU's.
    fn swap_bytes(&self, data: &mut [u8], size: usize) {
        if self.is_big_endian {
            data.chunks_mut(size).for_each(<[u8]>::reverse);
        }
    }
}

/// The values of `descr`, `fortran_order` and `shape`.
fn fields(text: &str) -> Option<(String, bool, Vec<u64>)> {
    let literal: Value = text.trim().parse().ok()?;
    let field = |name: &str| {
        let found = literal.as_dict()?.iter().find(|(key, _)| key.as_string().is_some_and(|key| key == name));
        found.map(|(_, value)| value)
    };
    let shape = field("shape")?.as_tuple()?.iter().map(|size| u64::try_from(size.as_integer()?).ok());
    Some((
        field("descr")?.as_string()?.clone(),
        field("fortran_order")?.as_boolean()?,
        shape.collect::<Option<_>>()?,
    ))
}

/// The type that a kind and a size in bytes name, such as `f4`.
fn scalar_of(code: &str) -> Option<Scalar> {
    let (class, bytes): (&[Scalar], _) = match code.split_at_checked(1)? {
        ("b", "1") => return Some(Scalar::Bool),
        ("V", "2") => return Some(Scalar::Bf16),
        ("f", "1") => return Some(Scalar::F8E5M2),
        ("i", bytes) => (&number::SIGNED, bytes),
        ("u", bytes) => (&number::UNSIGNED, bytes),
        ("f", bytes) => (&number::FLOATS, bytes),
        _ => return None,
    };
    number::of_size(class, bytes.parse().ok()?)
}

pub fn read(
    mut input: impl Read,
    expected: Option<Scalar>,
    format: fn(Header) -> Format,
) -> Result<Array, Error> {
    let header = Header::read(&mut input)?;
    let scalar = header.scalar(expected);
    let size = scalar.bytes() as usize;
    let promised = header.shape.iter().fold(size as u64, |bytes, &length| bytes.saturating_mul(length));
    let mut data = read_data(input, promised)?;
    header.swap_bytes(&mut data, size);
    if header.is_fortran {
        data = layout::transpose(&data, header.shape.iter().rev().copied(), size);
    }
    if let Some(bits) = packed_bits(scalar) {
        if let Some(byte) = data.iter().find(|&&byte| byte >> bits != 0) {
            return Err(format!(
                "it has the byte {byte:#x}, so it does not hold one `{scalar}` in each byte"
            )
            .into());
        }
        data = layout::pack(&data, bits);
    }
    Ok(Array { scalar, shape: header.shape.clone(), data, format: format(header) })
}

pub fn write(header: &Header, array: &Array) -> Vec<u8> {
    let size = array.scalar.bytes() as usize;
    let mut data = packed_bits(array.scalar)
        .map_or_else(|| array.data.clone(), |bits| layout::unpack(&array.data, bits));
    if header.is_fortran {
        data = layout::transpose(&data, header.shape.iter().copied(), size);
    }
    header.swap_bytes(&mut data, size);
    [header.bytes.as_slice(), data.as_slice()].concat()
}

/// The size of a type that the file holds one to a byte, and the GPU holds packed.
fn packed_bits(scalar: Scalar) -> Option<usize> {
    (scalar.is_code() && scalar.bits() < 8).then(|| scalar.bits() as usize)
}
