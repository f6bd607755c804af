//! The methods of tiles that take a function, and those that are made of them. The macro's prelude defines them.

use super::Tile;
use super::caller::InKernel;

/// Functions of elements. A tuple of tiles has [`map`](Self::map), [`zip`](Self::zip), [`for_each`](Self::for_each) and the
/// reductions, scans and sorts that take a function too. The function then takes tuples of elements.
impl<T, const R: u32, const C: u32> Tile<T, R, C> {
    kernel_only! {
        /// The tile that has `f(row, col)` at each position.
        fn from_fn(f: impl FnMut(u32, u32) -> T) -> Self;
        /// `f` of each element. If that is a tuple or an array, the result is a tuple or an array of tiles.
        fn map[U](self, f: impl FnMut(T) -> U) -> Tile<U, R, C>;
        /// `f` of each two elements at one position. A side of 1 is broadcast.
        fn zip[V, U](self, other: Tile<V, R, C>, f: impl FnMut(T, V) -> U) -> Tile<U, R, C>;
        /// `f(row, col, element)` of each element.
        fn map_indexed[U](self, f: impl FnMut(u32, u32, T) -> U) -> Tile<U, R, C>;
        /// Runs `f` once for each element, in a lane that holds it.
        fn for_each(self, f: impl FnMut(T));
        /// The same with `f(row, col, element)`.
        fn for_each_indexed(self, f: impl FnMut(u32, u32, T));
        /// Each row combined by `f(earlier, later)`, which must be associative.
        fn row_reduce(self, f: impl Fn(T, T) -> T) -> Tile<T, R, 1>;
        /// The same for each column.
        fn col_reduce(self, f: impl Fn(T, T) -> T) -> Tile<T, 1, C>;
        /// Each element combined with all before it in its row by `f(earlier, later)`, which must be associative.
        fn row_scan(self, f: impl Fn(T, T) -> T) -> Self;
        /// The same down each column.
        fn col_scan(self, f: impl Fn(T, T) -> T) -> Self;
        /// The running sum along each row. Each partial sum has the elements' type.
        fn row_cumsum(self) -> Self;
        /// The same down each column.
        fn col_cumsum(self) -> Self;
        /// The column of each row's greatest element, the first of equals. NaNs are ignored.
        fn row_argmax(self) -> Tile<u32, R, 1>;
        /// The same for the least.
        fn row_argmin(self) -> Tile<u32, R, 1>;
        /// The row of each column's greatest element, the first of equals. NaNs are ignored.
        fn col_argmax(self) -> Tile<u32, 1, C>;
        /// The same for the least.
        fn col_argmin(self) -> Tile<u32, 1, C>;
        /// Each row in rising order, with NaNs last.
        fn row_sort(self) -> Self;
        /// The same for each column.
        fn col_sort(self) -> Self;
        /// Each row in the order in which `precedes(a, b)` puts `a` before `b`. Equal elements come in any order.
        fn row_sort_by(self, precedes: impl Fn(T, T) -> bool) -> Self;
        /// The same for each column.
        fn col_sort_by(self, precedes: impl Fn(T, T) -> bool) -> Self;
        /// The `K` greatest of each row in falling order, and their columns. Equals keep their order, and NaNs come last.
        fn row_top_k[const K: u32](self) -> (Tile<T, R, K>, Tile<u32, R, K>);
        /// The same for each column, with their rows.
        fn col_top_k[const K: u32](self) -> (Tile<T, K, C>, Tile<u32, K, C>);
    }
}

/// The methods that index a slice, an LDS array or a constant array by a tile of integers.
///
/// As for one index, what is out of range loads zero or is not stored, and the compiler adds no barriers.
pub trait GatherMethods<T>: InKernel {
    /// The tile of the elements at those indexes.
    fn gather<I, const R: u32, const C: u32>(&self, indexes: Tile<I, R, C>) -> Tile<T, R, C>;
    /// Stores each value at its index. If an index repeats, the stores race.
    fn scatter<I, const R: u32, const C: u32>(&mut self, indexes: Tile<I, R, C>, values: Tile<T, R, C>);
}
