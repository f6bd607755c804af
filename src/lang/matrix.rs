//! The methods of matrices, tensors and views.

use super::caller::InKernel;
use super::{Tile, WaveTile};

/// The methods that a [`Matrix`](crate::Matrix), a [`Tensor`](crate::Tensor) and their views have in a kernel.
///
/// What lies outside one loads as zero and is not stored. `m[row][col]` is one element, and a position may be of any
/// integer type.
pub trait MatrixMethods<T>: InKernel {
    /// In `unsafe`: a matrix at a pointer. Nothing may write it while the kernel runs.
    fn from_raw_parts(start: *const T, rows: u32, cols: u32, stride: u32) -> Self;
    /// In `unsafe`: a matrix at a pointer, which may be written.
    fn from_raw_parts_mut(start: *mut T, rows: u32, cols: u32, stride: u32) -> Self;
    /// How many rows a matrix has.
    fn rows(&self) -> u32;
    /// How many columns a matrix has.
    fn cols(&self) -> u32;
    /// The size of a dimension, which is known at compile time.
    fn size(&self, dimension: u32) -> u32;
    /// The elements from one row of a matrix to the next. `stride(dimension)` is that of any dimension, as a `u64`.
    fn stride(&self) -> u32;
    /// A view of a tensor without its first dimension. It is empty if the index is out of range.
    fn at(&self, index: u32) -> &Self;
    /// A view of a tensor whose dimension `d` is the tensor's `order[d]`. The last must stay last.
    fn permute<const RANK: usize>(&self, order: [u32; RANK]) -> &Self;
    /// A view of that part of a matrix, cut to what lies inside it.
    fn view(&self, row: u32, col: u32, rows: u32, cols: u32) -> &Self;
    /// The tile whose first element is there.
    fn load<const R: u32, const C: u32>(&self, row: u32, col: u32) -> Tile<T, R, C>;
    /// The same for one wave, which gives its own place.
    fn load_wave<const R: u32, const C: u32>(&self, row: u32, col: u32) -> WaveTile<T, R, C>;
    /// The tile that has the given row of the matrix for each of its own.
    fn load_rows<const R: u32, const C: u32>(&self, rows: Tile<u32, R, 1>, col: u32) -> Tile<T, R, C>;
    /// Stores either kind of tile, with its first element there.
    fn store<const R: u32, const C: u32>(&mut self, row: u32, col: u32, tile: Tile<T, R, C>);
    /// As [`store`](Self::store), to the given row for each of the tile's.
    fn store_rows<const R: u32, const C: u32>(
        &mut self,
        rows: Tile<u32, R, 1>,
        col: u32,
        tile: Tile<T, R, C>,
    );
    /// Adds each element to the one in memory: relaxed, at device scope. For 32- and 64-bit integers, and floats of
    /// at least 16 bits.
    fn atomic_add<const R: u32, const C: u32>(&mut self, row: u32, col: u32, tile: Tile<T, R, C>);
    /// As [`atomic_add`](Self::atomic_add), to the given row for each of the tile's. Rows may repeat.
    fn atomic_add_rows<const R: u32, const C: u32>(
        &mut self,
        rows: Tile<u32, R, 1>,
        col: u32,
        tile: Tile<T, R, C>,
    );
    /// Subtracts each element from the one in memory.
    fn atomic_sub<const R: u32, const C: u32>(&mut self, row: u32, col: u32, tile: Tile<T, R, C>);
    /// As [`atomic_sub`](Self::atomic_sub), from the given row for each of the tile's. Rows may repeat.
    fn atomic_sub_rows<const R: u32, const C: u32>(
        &mut self,
        rows: Tile<u32, R, 1>,
        col: u32,
        tile: Tile<T, R, C>,
    );
    /// Keeps the lesser of each element and the one in memory.
    fn atomic_min<const R: u32, const C: u32>(&mut self, row: u32, col: u32, tile: Tile<T, R, C>);
    /// As [`atomic_min`](Self::atomic_min), to the given row for each of the tile's. Rows may repeat.
    fn atomic_min_rows<const R: u32, const C: u32>(
        &mut self,
        rows: Tile<u32, R, 1>,
        col: u32,
        tile: Tile<T, R, C>,
    );
    /// Keeps the greater of each element and the one in memory.
    fn atomic_max<const R: u32, const C: u32>(&mut self, row: u32, col: u32, tile: Tile<T, R, C>);
    /// As [`atomic_max`](Self::atomic_max), to the given row for each of the tile's. Rows may repeat.
    fn atomic_max_rows<const R: u32, const C: u32>(
        &mut self,
        rows: Tile<u32, R, 1>,
        col: u32,
        tile: Tile<T, R, C>,
    );
}
