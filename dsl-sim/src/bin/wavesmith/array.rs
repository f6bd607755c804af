//! NumPy's `.npy` files, as the contents of buffers.

use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::element::{Class, Element};
use crate::{Error, about};

/// An array of plain little-endian numbers in C order.
pub struct Array {
    pub element: Element,
    pub shape: Vec<u64>,
    file: Vec<u8>,
    /// Where the header ends.
    start: usize,
}

impl Array {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(std::fs::read(path).map_err(about(path))?).map_err(about(path))
    }

    fn parse(file: Vec<u8>) -> Result<Self, String> {
        let mut data = file.as_slice();
        let header = NpyHeader::from_reader(&mut data)
            .map_err(|error| format!("this is not a .npy file ({error})"))?;
        let unsupported = || format!("the dtype {} is not a little-endian number", header.dtype().descr());
        let DType::Plain(ty) = header.dtype() else { return Err(unsupported()) };
        let class = match ty.type_char() {
            TypeChar::Bool => Class::Bool,
            TypeChar::Int => Class::Signed,
            TypeChar::Uint => Class::Unsigned,
            TypeChar::Float => Class::Float,
            _ => return Err(unsupported()),
        };
        let element = Element { class, bytes: ty.size_field() as usize };
        if element.name().is_none() || ty.endianness() == Endianness::Big {
            return Err(unsupported());
        }
        if header.order() == Order::Fortran && header.shape().len() > 1 {
            return Err("the array is in Fortran order; save `numpy.ascontiguousarray` of it".to_owned());
        }
        let promised =
            header.shape().iter().fold(element.bytes as u64, |bytes, &extent| bytes.saturating_mul(extent));
        if promised != data.len() as u64 {
            return Err(format!("its header promises {promised} bytes of data, and it has {}", data.len()));
        }
        Ok(Self { element, shape: header.shape().to_vec(), start: file.len() - data.len(), file })
    }

    pub fn data(&self) -> &[u8] {
        &self.file[self.start..]
    }

    pub fn data_mut(&mut self) -> &mut [u8] {
        &mut self.file[self.start..]
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        std::fs::write(path, &self.file).map_err(about(path))
    }

    /// Its length and first few elements.
    pub fn preview(&self) -> String {
        const SHOWN: usize = 8;
        let elements = self.data().chunks(self.element.bytes);
        let (count, more) = (elements.len(), if elements.len() > SHOWN { ", ..." } else { "" });
        let shown: Vec<_> = elements.take(SHOWN).map(|bytes| self.element.show(bytes)).collect();
        format!("{count} x {} [{}{more}]", self.element.name().unwrap_or_default(), shown.join(", "))
    }
}
