//! Tiles in LDS.

use super::Tile;
use crate::{Matrix, MatrixElement};
use std::marker::PhantomData;

/// A tile in LDS, from [`lds_tile`](super::lds_tile()) or a slot of an [`LdsRing`], or a view of a part of one.
#[derive(Debug)]
pub struct LdsTile<T, const R: u32, const C: u32>(PhantomData<T>);

/// `N` tiles in LDS, from [`lds_ring`](super::lds_ring). `ring[slot]` is one of them, an [`LdsTile`].
#[derive(Debug)]
pub struct LdsRing<T, const R: u32, const C: u32, const N: u32>(PhantomData<T>);

impl<T: MatrixElement, const R: u32, const C: u32> LdsTile<T, R, C> {
    kernel_only! {
        /// Its elements, in registers.
        fn load(&self) -> Tile<T, R, C>;
        /// Replaces its elements.
        fn store(&mut self, tile: Tile<T, R, C>);
        /// Fills it from that place in a matrix, by the best route that the target has.
        fn copy_from(&mut self, from: &Matrix<T>, row: u32, col: u32);
        /// Starts what [`copy_from`](Self::copy_from) does; [`wait`](Self::wait) ends it.
        fn copy_async(&mut self, from: &Matrix<T>, row: u32, col: u32);
        /// Fills it from the given row of a matrix for each of its own.
        fn copy_rows_from(&mut self, from: &Matrix<T>, rows: Tile<u32, R, 1>, col: u32);
        /// Starts what [`copy_rows_from`](Self::copy_rows_from) does; [`wait`](Self::wait) ends it.
        fn copy_rows_async(&mut self, from: &Matrix<T>, rows: Tile<u32, R, 1>, col: u32);
        /// Waits until this wave's part of a copy has arrived. Other waves see a ring's after a barrier too.
        fn wait(&self);
        /// A view of piece `i` down and `j` across.
        fn subtile[const ROWS: u32, const COLS: u32](&self, i: u32, j: u32) -> LdsTile<T, ROWS, COLS>;
        /// A view of the piece whose first element is at `row` and `col`.
        fn subtile_at[const ROWS: u32, const COLS: u32](&self, row: u32, col: u32) -> LdsTile<T, ROWS, COLS>;
        /// Like [`subtile`](Self::subtile), for this wave alone. It loads and stores [`WaveTile`](super::WaveTile)s.
        fn wave_subtile[const ROWS: u32, const COLS: u32](&self, i: u32, j: u32) -> LdsTile<T, ROWS, COLS>;
        /// Like [`subtile_at`](Self::subtile_at), for this wave alone.
        fn wave_subtile_at[const ROWS: u32, const COLS: u32](&self, row: u32, col: u32) -> LdsTile<T, ROWS, COLS>;
    }
}
