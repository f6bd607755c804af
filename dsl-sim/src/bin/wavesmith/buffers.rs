//! The memory behind a pointer, slice, matrix or tensor: an array from a file, zeros, or none.

use wavesmith_runtime::object::parameter::{Element, Form, Parameter};
use wavesmith_sim::emulate::Memory;

use crate::array::{self, Array, Source};
use crate::outputs::is_same_file;
use crate::{Error, number};

/// An array in the emulator's memory. An array that is given more than once, by whatever path, is loaded once.
pub struct Loaded<'a> {
    /// As the user first gave it.
    pub word: &'a str,
    pub source: Source<'a>,
    pub array: Array,
    pub address: u64,
}

/// Whether a word gives a buffer, where it could also be a number.
pub fn is_buffer(word: &str) -> bool {
    word == "null" || word.starts_with("zeros:") || array::is_array(word)
}

pub struct Buffer {
    pub address: u64,
    /// `None` for a null pointer.
    rows: Option<Rows>,
}

/// The shape of a buffer, as evenly spaced rows. A row is the array's last dimension.
struct Rows {
    /// The size of each other dimension.
    outer: Vec<u64>,
    /// The bits of a row's elements.
    bits: u64,
    /// The bytes from one row to the next.
    pitch: u64,
}

fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size))
}

impl Rows {
    /// Each row is padded with the fewest elements that make it a multiple of `aligned` bytes, a power of two.
    fn new(shape: &[u64], element_bits: u64, aligned: u64) -> Rows {
        let (&cols, outer) = shape.split_last().unwrap_or((&1, &[]));
        let period = (8 * aligned).unbounded_shr(element_bits.trailing_zeros()).max(1);
        let stride = cols.checked_next_multiple_of(period).unwrap_or(u64::MAX);
        let [bits, pitch_bits] = [cols, stride].map(|elements| elements.saturating_mul(element_bits));
        Rows { outer: outer.to_vec(), bits, pitch: pitch_bits / 8 }
    }

    fn bytes(&self) -> u64 {
        product(&self.outer).saturating_mul(self.pitch)
    }
}

impl Buffer {
    pub fn new<'a>(
        parameter: &Parameter<'_>,
        word: &'a str,
        arrays: &mut Vec<Loaded<'a>>,
        memory: &mut Memory,
    ) -> Result<Buffer, Error> {
        if word == "null" {
            return Ok(Buffer { address: 0, rows: None });
        } else if let Some(text) = word.strip_prefix("zeros:") {
            let rows = zeros(parameter, text)?;
            return Ok(Buffer { address: memory.allocate(rows.bytes())?, rows: Some(rows) });
        }
        let source = Source::new(word);
        let declared = number::declared(&parameter.fields[0]).map(|element| element.scalar);
        let is_same =
            |it: &Loaded<'_>| it.source.name == source.name && is_same_file(it.source.path, source.path);
        let Loaded { array, address, .. } = match arrays.iter().position(is_same) {
            Some(index) => &arrays[index],
            None => {
                let array = Array::read(source, declared)?;
                let address = memory.allocate(array.data.len() as u64)?;
                memory.write(address, &array.data)?;
                &*arrays.push_mut(Loaded { word, source, array, address })
            }
        };
        let checked = array.check_is(source, declared).and_then(|()| check_type(parameter, array));
        checked.map_err(|why| format!("{word} {why}"))?;
        let rows = Rows::new(&array.shape, array.element_bits(), 1);
        Ok(Buffer { address: *address, rows: Some(rows) })
    }

    /// `None` for a null pointer.
    pub fn bytes(&self) -> Option<u64> {
        self.rows.as_ref().map(Rows::bytes)
    }

    /// The sizes and strides that describe the whole buffer, in the order of the parameter's fields.
    pub fn sizes_and_strides(&self, parameter: &Parameter<'_>) -> Result<Vec<u64>, String> {
        let (Some(rows), Some(element_bits)) = (&self.rows, parameter.element.map(Element::bits)) else {
            return Ok(vec![0; parameter.fields.len() - 1]);
        };
        let elements = |what: &str, bits: u64| match bits.checked_rem(element_bits) {
            Some(0) => Ok(bits / element_bits),
            None => Err("its elements take no bytes, so give the lengths too".to_owned()),
            Some(_) => Err(format!(
                "{what} {} bytes, which is no whole number of elements of {element_bits} bits",
                bits / 8
            )),
        };
        let rank = parameter.rank();
        match parameter.form {
            Form::Plain | Form::Slice => {
                let len = elements("the array has", 8 * rows.bytes())?;
                Ok(vec![len; rank])
            }
            _ if rows.outer.len() + 1 != rank => Err(format!("the array must have {rank} dimensions")),
            Form::Matrix | Form::Tensor => {
                let cols = elements("each row has", rows.bits)?;
                let stride = elements("each row has", rows.pitch.saturating_mul(8))?;
                let strides = (1..rank).map(|dim| product(&rows.outer[dim..]).saturating_mul(stride));
                Ok(rows.outer.iter().copied().chain([cols]).chain(strides).collect())
            }
        }
    }
}

fn check_type(parameter: &Parameter<'_>, array: &Array) -> Result<(), String> {
    let Some(element) = number::declared(&parameter.fields[0]) else { return Ok(()) };
    // OpenCL kernels move data of any type as vectors of integers.
    if parameter.element.is_none() && element.scalar.is_integer() && element.count > 1 {
        return Ok(());
    }
    // Structs come as bytes, or as numbers of the type that all their fields have.
    let only = parameter.fields[0].data_type().and_then(|ty| ty.only_scalar());
    array.check_holds(element.scalar).or_else(|why| only.map_or(Err(why), |only| array.check_holds(only)))
}

/// `1024`, `64x128` and so on, with `TYPE:` before the size if the object does not name the type.
///
/// The rows of a matrix or tensor are padded as far as its `#[aligned]` needs, and to whole bytes.
fn zeros(parameter: &Parameter<'_>, text: &str) -> Result<Rows, String> {
    let (given, size) = match text.split_once(':') {
        Some((name, size)) => {
            (Some(number::type_named(name).ok_or_else(|| format!("there is no type `{name}`"))?), size)
        }
        None => (None, text),
    };
    let element = match (given, number::declared(&parameter.fields[0])) {
        (Some(given), Some(declared)) if given.bits() != declared.bits() => {
            return Err(format!("`zeros:{text}` has another type"));
        }
        (given, declared) => {
            declared.or(given).ok_or_else(|| format!("give the type too, as in `zeros:f32:{size}`"))?
        }
    };
    let shape: Result<Vec<u64>, _> = size.split('x').map(str::parse).collect();
    let shape = shape.map_err(|_| format!("`{size}` is no size such as `1024` or `64x128`"))?;
    let bits = element.bits();
    Ok(match parameter.form {
        Form::Plain | Form::Slice => Rows::new(&shape, bits, 1),
        Form::Matrix | Form::Tensor => Rows::new(&shape, bits, parameter.promises.aligned.into()),
    })
}
