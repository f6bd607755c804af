//! Matrices on a device: rows of elements, a stride apart.

use super::buffer::sealed::Bytes;
use super::loan::{Claim, Loan, Misuse};
use super::{Buffer, Device};
use crate::Error;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, Range, RangeBounds};
use std::sync::Arc;
use wavesmith_runtime::ir::Scalar;

/// A matrix with no stride of the user's has rows aligned to this many bytes, which allows the widest accesses.
const ROW_ALIGNMENT: u64 = 16;

/// A type that a [`Matrix`] or a [`Tensor`](super::Tensor) can hold: any of a kernel's number types.
pub trait MatrixElement: Copy + Bytes {}

/// Rows of elements in a device's memory, freed when this is dropped.
///
/// On the host its elements are always one row after another, one to a value. On the device the rows are
/// [`stride`](Self::stride) elements apart, and numbers of 4 and 6 bits are packed.
///
/// ```
/// # use wavesmith::prelude::*;
/// let device = Device::emulator(Target::Gfx942);
/// let mut m = device.upload_matrix(&[1, 2, 3, 4, 5, 6], 2, 3)?;
/// m.view_mut(.., 1..)?.upload(&[20, 30, 50, 60])?;
/// assert_eq!(m.download()?, [1, 20, 30, 4, 50, 60]);
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub struct Matrix<T: MatrixElement> {
    /// Shared with its views.
    storage: Arc<Buffer<u8>>,
    pub(super) claim: Claim,
    pub(super) geometry: Geometry,
    element: PhantomData<T>,
}

/// Where a matrix's elements are. Each row starts on a whole byte.
#[derive(Clone, Copy)]
pub(super) struct Geometry {
    pub address: u64,
    pub rows: u32,
    pub cols: u32,
    pub stride: u32,
    pub element: Scalar,
}

impl Geometry {
    fn bits(self, elements: u32) -> u64 {
        u64::from(elements) * u64::from(self.element.bits())
    }

    /// The bytes from one row to the next.
    pub fn pitch(self) -> u64 {
        self.bits(self.stride) / 8
    }

    fn row_bytes(self) -> usize {
        self.bits(self.cols).div_ceil(8) as usize
    }

    fn len(self) -> u64 {
        u64::from(self.rows) * u64::from(self.cols)
    }

    /// Runs of rows that are near enough to move in one piece, gaps and all: each one's address, rows and bytes.
    fn runs(self) -> impl Iterator<Item = (u64, Range<usize>, usize)> {
        const RUN_BYTES: u64 = 1 << 20;
        let (rows, pitch) = (if self.cols == 0 { 0 } else { self.rows as usize }, self.pitch());
        let each = (RUN_BYTES / pitch.max(1)).max(1) as usize;
        (0..rows).step_by(each).map(move |first| {
            let run = first..rows.min(first + each);
            let bytes = (run.len() - 1) * pitch as usize + self.row_bytes();
            (self.address + first as u64 * pitch, run, bytes)
        })
    }

    /// Appends its elements, row by row.
    pub fn read<T: MatrixElement>(self, device: &Device, elements: &mut Vec<T>) -> Result<(), Error> {
        for (address, _, bytes) in self.runs() {
            let mut bytes = vec![0; bytes];
            device.0.read(address, &mut bytes)?;
            for row in bytes.chunks(self.pitch() as usize) {
                elements.extend(
                    (0..self.cols as usize)
                        .map(|column| unpack::<T>(row, self.element.bits() as usize, column)),
                );
            }
        }
        Ok(())
    }

    /// From rows that are `apart` in `elements`. What lies between the device's rows may be another view's, and stays.
    pub fn write<T: MatrixElement>(self, device: &Device, elements: &[T], apart: usize) -> Result<(), Error> {
        for (address, rows, bytes) in self.runs() {
            let mut bytes = vec![0; bytes];
            device.0.read(address, &mut bytes)?;
            for (row, place) in rows.zip(bytes.chunks_mut(self.pitch() as usize)) {
                pack(&elements[row * apart..][..self.cols as usize], self.element.bits() as usize, place);
            }
            device.0.write(address, &bytes)?;
        }
        Ok(())
    }
}

/// The fewest elements that fill a whole number of units of that many bits, a power of two.
fn period(element: Scalar, unit_bits: u64) -> u64 {
    (unit_bits >> element.bits().trailing_zeros()).max(1)
}

/// The stride that aligns rows of so many elements.
pub(super) fn padded<T: MatrixElement>(cols: u32) -> u64 {
    u64::from(cols).next_multiple_of(period(T::kernel_type().scalar(), 8 * ROW_ALIGNMENT))
}

pub(super) fn count(what: &str, number: impl TryInto<u32>) -> Result<u32, Error> {
    number.try_into().map_err(|_| Error::usage(format!("{what} must be from 0 to {}", u32::MAX)))
}

/// Writes a row into the start of `bytes`, and leaves every other bit as it is.
fn pack<T: MatrixElement>(row: &[T], bits: usize, bytes: &mut [u8]) {
    let mut plain = Vec::with_capacity(size_of_val(row));
    row.iter().for_each(|element| element.put(&mut plain));
    if bits.is_multiple_of(8) {
        return bytes[..plain.len()].copy_from_slice(&plain);
    }
    for (code, start) in plain.into_iter().zip((0..).step_by(bits)) {
        let [code, mask] =
            [u16::from(code), (1 << bits) - 1].map(|field| (field << (start % 8)).to_le_bytes());
        for (byte, (code, mask)) in bytes[start / 8..].iter_mut().zip(code.into_iter().zip(mask)) {
            *byte = *byte & !mask | code;
        }
    }
}

fn unpack<T: MatrixElement>(bytes: &[u8], bits: usize, column: usize) -> T {
    let (rest, shift) = (&bytes[column * bits / 8..], column * bits % 8);
    if bits.is_multiple_of(8) {
        return T::take(&rest[..bits / 8]);
    }
    let pair = u16::from_le_bytes([rest[0], rest.get(1).copied().unwrap_or(0)]);
    T::take(&[(pair >> shift) as u8])
}

/// Sizes may be given as any integer type.
impl Device {
    /// A new matrix with a copy of `rows * cols` elements, given row by row.
    ///
    /// On the device each row is aligned to 16 bytes, so it suits `#[aligned(16)]` whatever its size.
    pub fn upload_matrix<T: MatrixElement>(
        &self,
        elements: &[T],
        rows: impl TryInto<u32>,
        cols: impl TryInto<u32>,
    ) -> Result<Matrix<T>, Error> {
        let mut matrix = self.zeros_matrix(rows, cols)?;
        matrix.upload(elements)?;
        Ok(matrix)
    }

    /// A new matrix whose rows are `stride` elements apart, both in `elements` and on the device: BLAS's leading
    /// dimension. `elements` may end with the last row's last column.
    pub fn upload_matrix_strided<T: MatrixElement>(
        &self,
        elements: &[T],
        rows: impl TryInto<u32>,
        cols: impl TryInto<u32>,
        stride: impl TryInto<u32>,
    ) -> Result<Matrix<T>, Error> {
        let matrix = self.zeros_matrix_strided(rows, cols, stride)?;
        let Geometry { rows, cols, stride, .. } = matrix.geometry;
        let most = u64::from(rows) * u64::from(stride);
        let least = if matrix.geometry.len() == 0 { 0 } else { most - u64::from(stride - cols) };
        if !(least..=most).contains(&(elements.len() as u64)) {
            return Err(Error::usage(format!(
                "{rows} rows of {cols}, {stride} apart, take {least} to {most} elements, but {} are given",
                elements.len()
            )));
        }
        matrix.geometry.write(self, elements, stride as usize)?;
        Ok(matrix)
    }

    /// A new matrix with no bit set. Each row is aligned to 16 bytes.
    pub fn zeros_matrix<T: MatrixElement>(
        &self,
        rows: impl TryInto<u32>,
        cols: impl TryInto<u32>,
    ) -> Result<Matrix<T>, Error> {
        let cols = count("a matrix's columns", cols)?;
        self.zeros_matrix_strided(rows, cols, padded::<T>(cols))
    }

    /// A new matrix with no bit set, whose rows are `stride` elements apart. That is at least `cols`, and a whole
    /// number of bytes.
    pub fn zeros_matrix_strided<T: MatrixElement>(
        &self,
        rows: impl TryInto<u32>,
        cols: impl TryInto<u32>,
        stride: impl TryInto<u32>,
    ) -> Result<Matrix<T>, Error> {
        Matrix::over(|bytes| self.zeros(bytes), rows, cols, stride)
    }

    /// Memory that another library allocated, as a matrix that does not free it.
    ///
    /// # Safety
    /// As for [`buffer_from_raw`](Self::buffer_from_raw), of everything from the first element to the last.
    pub unsafe fn matrix_from_raw<T: MatrixElement>(
        &self,
        address: u64,
        rows: impl TryInto<u32>,
        cols: impl TryInto<u32>,
        stride: impl TryInto<u32>,
    ) -> Result<Matrix<T>, Error> {
        // SAFETY: the caller's promise. A matrix touches nothing after its last element.
        Matrix::over(|bytes| Ok(unsafe { self.buffer_from_raw(address, bytes) }), rows, cols, stride)
    }
}

impl<T: MatrixElement> Matrix<T> {
    fn over(
        storage: impl FnOnce(usize) -> Result<Buffer<u8>, Error>,
        rows: impl TryInto<u32>,
        cols: impl TryInto<u32>,
        stride: impl TryInto<u32>,
    ) -> Result<Matrix<T>, Error> {
        let (rows, cols, stride) = (
            count("a matrix's rows", rows)?,
            count("a matrix's columns", cols)?,
            count("a matrix's stride", stride)?,
        );
        let element = T::kernel_type().scalar();
        let geometry = Geometry { address: 0, rows, cols, stride, element };
        if stride < cols {
            return Err(Error::usage(format!("rows of {cols} elements cannot be only {stride} apart")));
        }
        whole_bytes("a stride", element, stride.into())?;
        let bytes = geometry.pitch().saturating_mul(rows.into());
        let storage = Arc::new(storage(usize::try_from(bytes).unwrap_or(usize::MAX))?);
        Ok(Matrix {
            geometry: Geometry { address: storage.address, ..geometry },
            storage,
            claim: Claim::default(),
            element: PhantomData,
        })
    }
}

/// The bytes of so many elements, wrapping.
pub(super) fn whole_bytes(what: &str, element: Scalar, elements: u64) -> Result<u64, Error> {
    let period = period(element, 8);
    if elements.is_multiple_of(period) {
        return Ok((elements / period).wrapping_mul(period * u64::from(element.bits()) / 8));
    }
    Err(Error::usage(format!(
        "each row starts on a whole byte, so {what} of `{element}` is a multiple of {period}, not {elements}"
    )))
}

fn misused(misuse: Misuse) -> Error {
    Error::usage(format!("the matrix {misuse}"))
}

/// The start and the length of a range within `0..len`.
fn span(what: &str, range: impl RangeBounds<u32>, len: u32) -> Result<(u32, u32), Error> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start.into(),
        Bound::Excluded(&before) => u64::from(before) + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => u64::from(last) + 1,
        Bound::Excluded(&end) => end.into(),
        Bound::Unbounded => len.into(),
    };
    if start > end || end > len.into() {
        return Err(Error::usage(format!("{what} {start}..{end} are not within the matrix's {len}")));
    }
    Ok((start as u32, (end - start) as u32))
}

impl<T: MatrixElement> Matrix<T> {
    /// Where it starts on the device, for other libraries.
    pub fn address(&self) -> u64 {
        self.geometry.address
    }

    /// The number of rows.
    pub fn rows(&self) -> u32 {
        self.geometry.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> u32 {
        self.geometry.cols
    }

    /// The elements from the start of one row to the start of the next, on the device.
    pub fn stride(&self) -> u32 {
        self.geometry.stride
    }

    pub(super) fn device(&self) -> &Device {
        &self.storage.device
    }

    /// A copy of its `rows * cols` elements, row by row, with no gaps.
    pub fn download(&self) -> Result<Vec<T>, Error> {
        self.claim.exercise().map_err(misused)?;
        let mut elements = Vec::new();
        self.geometry.read(self.device(), &mut elements)?;
        Ok(elements)
    }

    /// Replaces its elements by `rows * cols` others, given row by row, with no gaps.
    pub fn upload(&mut self, elements: &[T]) -> Result<(), Error> {
        let (Geometry { rows, cols, .. }, len) = (self.geometry, self.geometry.len());
        if elements.len() as u64 != len {
            let given = elements.len();
            return Err(Error::usage(format!(
                "{rows} rows of {cols} take {len} elements, but {given} are given"
            )));
        }
        self.claim.exercise().map_err(misused)?;
        self.geometry.write(self.device(), elements, cols as usize)
    }

    fn part(&self, rows: impl RangeBounds<u32>, cols: impl RangeBounds<u32>) -> Result<Matrix<T>, Error> {
        let whole = self.geometry;
        let ((top, rows), (left, cols)) =
            (span("rows", rows, whole.rows)?, span("columns", cols, whole.cols)?);
        let address = whole.address
            + u64::from(top) * whole.pitch()
            + whole_bytes("a first column", whole.element, left.into())?;
        let geometry = Geometry { address, rows, cols, ..whole };
        Ok(Matrix {
            storage: self.storage.clone(),
            claim: self.claim.clone(),
            geometry,
            element: PhantomData,
        })
    }

    /// Those rows and columns as a matrix of their own, without a copy.
    pub fn view(
        &self,
        rows: impl RangeBounds<u32>,
        cols: impl RangeBounds<u32>,
    ) -> Result<MatrixView<'_, T>, Error> {
        Ok(MatrixView(self.part(rows, cols)?, PhantomData))
    }

    /// As [`view`](Self::view), for a kernel or [`upload`](Self::upload) to write.
    pub fn view_mut(
        &mut self,
        rows: impl RangeBounds<u32>,
        cols: impl RangeBounds<u32>,
    ) -> Result<MatrixViewMut<'_, T>, Error> {
        let part = self.part(rows, cols)?;
        let (loan, claim) = self.claim.lend().map_err(misused)?;
        Ok(MatrixViewMut { _loan: loan, matrix: Matrix { claim, ..part }, borrow: PhantomData })
    }
}

impl<T: MatrixElement> fmt::Debug for Matrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry { address, rows, cols, stride, element } = self.geometry;
        write!(f, "Matrix<{element}> of {rows} x {cols}, stride {stride}, at {address:#x}")
    }
}

/// Part of a [`Matrix`]. A reference to it serves as a `&Matrix<T>`.
#[derive(Debug)]
pub struct MatrixView<'a, T: MatrixElement>(Matrix<T>, PhantomData<&'a ()>);

/// Part of a [`Matrix`]. A mutable reference to it serves as a `&mut Matrix<T>`.
///
/// A matrix that is moved out of it cannot be used once the borrow has ended. Assigning a matrix to it copies nothing,
/// and makes the next use of the whole matrix an error.
pub struct MatrixViewMut<'a, T: MatrixElement> {
    /// First, so that it is dropped before the matrix.
    _loan: Loan,
    matrix: Matrix<T>,
    borrow: PhantomData<&'a mut ()>,
}

impl<T: MatrixElement> fmt::Debug for MatrixViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MatrixViewMut").field(&self.matrix).finish()
    }
}

impl<T: MatrixElement> Deref for MatrixView<'_, T> {
    type Target = Matrix<T>;

    fn deref(&self) -> &Matrix<T> {
        &self.0
    }
}

impl<T: MatrixElement> Deref for MatrixViewMut<'_, T> {
    type Target = Matrix<T>;

    fn deref(&self) -> &Matrix<T> {
        &self.matrix
    }
}

impl<T: MatrixElement> DerefMut for MatrixViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Matrix<T> {
        &mut self.matrix
    }
}
