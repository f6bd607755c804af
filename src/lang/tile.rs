//! Tiles in registers.

use std::marker::PhantomData;

/// A matrix of `R` x `C` that a whole workgroup holds in its registers. The compiler chooses which lane has which element.
///
/// Every operator and [method of numbers](super::NumberMethods) works element by element. Any operand may be a scalar, and a
/// side of 1 is broadcast. A tile of `bool` is a mask. All the work-items that hold a tile must reach each operation on it
/// together. `docs/tiles.md` in the repository has the rest.
#[derive(Clone, Copy, Debug)]
pub struct Tile<T, const R: u32, const C: u32>(PhantomData<T>);

/// A [`Tile`] of which each wave has its own. It has the same methods.
pub type WaveTile<T, const R: u32, const C: u32> = Tile<T, R, C>;

impl<T, const R: u32, const C: u32> Tile<T, R, C> {
    kernel_only! {
        /// A tile with no bit set.
        fn zeros() -> Self;
        /// A tile with that value everywhere.
        fn splat(value: T) -> Self;
        /// A tile of `u32` in which each element is its own row.
        fn row_index() -> Self;
        /// A tile of `u32` in which each element is its own column.
        fn col_index() -> Self;
        /// The transpose.
        fn t(self) -> Tile<T, C, R>;
        /// Each element `as U`.
        fn cast[U](self) -> Tile<U, R, C>;
        /// Of a mask: `a` where it is true, and else `b`. Either may be a scalar.
        fn select[U](self, a: Tile<U, R, C>, b: Tile<U, R, C>) -> Tile<U, R, C>;
        /// The sum of each row. Floats are added in an unspecified order.
        fn row_sum(self) -> Tile<T, R, 1>;
        /// The least of each row.
        fn row_min(self) -> Tile<T, R, 1>;
        /// The greatest of each row.
        fn row_max(self) -> Tile<T, R, 1>;
        /// The sum of each column. Floats are added in an unspecified order.
        fn col_sum(self) -> Tile<T, 1, C>;
        /// The least of each column.
        fn col_min(self) -> Tile<T, 1, C>;
        /// The greatest of each column.
        fn col_max(self) -> Tile<T, 1, C>;
        /// The tile with its sides of 1 repeated.
        fn broadcast[const ROWS: u32, const COLS: u32](self) -> Tile<T, ROWS, COLS>;
        /// The scalar in a tile of 1 x 1.
        fn item(self) -> T;
        /// Piece `i` down and `j` across. It must lie inside the tile, and both be constants once loops are unrolled.
        fn subtile[const ROWS: u32, const COLS: u32](self, i: u32, j: u32) -> Tile<T, ROWS, COLS>;
        /// Replaces the piece that [`subtile`](Self::subtile) would give.
        fn set_subtile[const ROWS: u32, const COLS: u32](&mut self, i: u32, j: u32, piece: Tile<T, ROWS, COLS>);
        /// The piece whose first element is at `row` and `col`, which must be constants once loops are unrolled.
        fn subtile_at[const ROWS: u32, const COLS: u32](self, row: u32, col: u32) -> Tile<T, ROWS, COLS>;
        /// Replaces the piece that [`subtile_at`](Self::subtile_at) would give.
        fn set_subtile_at[const ROWS: u32, const COLS: u32](&mut self, row: u32, col: u32, piece: Tile<T, ROWS, COLS>);
        /// Piece `i` down and `j` across, for this wave alone. It is all zeros unless it lies inside the tile.
        fn wave_subtile[const ROWS: u32, const COLS: u32](self, i: u32, j: u32) -> WaveTile<T, ROWS, COLS>;
        /// The same for the piece whose first element is at `row` and `col`.
        fn wave_subtile_at[const ROWS: u32, const COLS: u32](self, row: u32, col: u32) -> WaveTile<T, ROWS, COLS>;
        /// The same elements in row-major order.
        fn reshape[const ROWS: u32, const COLS: u32](self) -> Tile<T, ROWS, COLS>;
        /// Each element repeated until the tile has that size: a row `a b` becomes `a a b b`.
        fn repeat_each[const ROWS: u32, const COLS: u32](self) -> Tile<T, ROWS, COLS>;
        /// The whole tile repeated until it has that size: a row `a b` becomes `a b a b`.
        fn repeat[const ROWS: u32, const COLS: u32](self) -> Tile<T, ROWS, COLS>;
        /// This tile with the other to its right. `COLS` is the sum of their columns.
        fn join_cols[const OTHER: u32, const COLS: u32](self, right: Tile<T, R, OTHER>) -> Tile<T, R, COLS>;
        /// This tile with the other below it. `ROWS` is the sum of their rows.
        fn join_rows[const OTHER: u32, const ROWS: u32](self, below: Tile<T, OTHER, C>) -> Tile<T, ROWS, C>;
        /// The left half and the right half.
        fn split_cols[const HALF: u32](self) -> (Tile<T, R, HALF>, Tile<T, R, HALF>);
        /// The upper half and the lower half.
        fn split_rows[const HALF: u32](self) -> (Tile<T, HALF, C>, Tile<T, HALF, C>);
        /// A tile twice as wide, with this one in its even columns and the other in its odd ones.
        fn interleave_cols[const COLS: u32](self, odd: Self) -> Tile<T, R, COLS>;
        /// A tile twice as high, with this one in its even rows and the other in its odd ones.
        fn interleave_rows[const ROWS: u32](self, odd: Self) -> Tile<T, ROWS, C>;
        /// The even columns and the odd ones.
        fn deinterleave_cols[const HALF: u32](self) -> (Tile<T, R, HALF>, Tile<T, R, HALF>);
        /// The even rows and the odd ones.
        fn deinterleave_rows[const HALF: u32](self) -> (Tile<T, HALF, C>, Tile<T, HALF, C>);
        /// The same tile, with its rows divided among `DOWN` waves and its columns among `ACROSS`.
        fn over_waves[const DOWN: u32, const ACROSS: u32](self) -> Self;
        /// The same tile, kept in VGPRs.
        fn in_vgprs(self) -> Self;
        /// The same tile, kept in AGPRs.
        fn in_agprs(self) -> Self;
        /// Makes a remark that says how the tile is divided, how many registers it takes, and in which file.
        fn show_layout(&self);
        /// The same tile, free to take another layout: this says where elements should move between lanes.
        fn exchange(self) -> Self;
    }
}
