//! The methods of tiles that take a function, and those that are made of them.
//!
//! An *item* is an element of a tile, or a tuple of the elements that a tuple of tiles has at one position. The methods for
//! columns are those for rows, on the transpose, which moves nothing.

/// A tile, or a tuple of them.
pub trait Tiles {
    fn map(self, f: _) -> _ { map_items(self, f) }
    fn zip(self, other: _, mut f: _) -> _ { map_items((self, other), |(a, b)| f(a, b)) }
    fn for_each(self, mut f: _) { map_items(self, |item| { f(item); }); }
    fn row_reduce(self, f: _) -> _ { reduce_rows(self, f) }
    fn col_reduce(self, f: _) -> _ { reduce_cols(self, f) }
    fn row_scan(self, f: _) -> _ { scan_rows(self, f) }
    fn col_scan(self, f: _) -> _ { scan_cols(self, f) }
    fn row_sort_by(self, precedes: _) -> _ { sort_rows(self, precedes) }
    fn col_sort_by(self, precedes: _) -> _ { sort_cols(self, precedes) }
}

impl<T, const R: u32, const C: u32> Tiles for Tile<T, R, C> {}
impl<T, const R: u32, const C: u32> Tiles for WaveTile<T, R, C> {}
impl<A: Tiles, B> Tiles for (A, B) {}
impl<A: Tiles, B, C> Tiles for (A, B, C) {}
impl<A: Tiles, B, C, D> Tiles for (A, B, C, D) {}
impl<A: Tiles, B, C, D, E> Tiles for (A, B, C, D, E) {}
impl<A: Tiles, B, C, D, E, F> Tiles for (A, B, C, D, E, F) {}

/// What takes the type of a single tile to say.
trait TileFrame {
    fn own_rows() -> _;
    fn own_cols() -> _;
    fn first_cols<const K: u32>(self) -> _;
}

impl<T, const R: u32, const C: u32> TileFrame for Tile<T, R, C> {
    fn own_rows() -> _ { Tile::<u32, R, C>::row_index() }
    fn own_cols() -> _ { Tile::<u32, R, C>::col_index() }
    fn first_cols<const K: u32>(self) -> _ { self.subtile::<R, K>(0, 0) }
}

impl<T, const R: u32, const C: u32> TileFrame for WaveTile<T, R, C> {
    fn own_rows() -> _ { WaveTile::<u32, R, C>::row_index() }
    fn own_cols() -> _ { WaveTile::<u32, R, C>::col_index() }
    fn first_cols<const K: u32>(self) -> _ { self.subtile::<R, K>(0, 0) }
}

/// Only a NaN differs from itself. Every order here puts NaNs last, as `row_max` and `row_min` ignore them.
pub trait SingleTile {
    fn from_fn(mut f: _) -> Self { map_items((Self::own_rows(), Self::own_cols()), |(row, col)| f(row, col)) }
    fn map_indexed(self, mut f: _) -> _ { map_items((Self::own_rows(), Self::own_cols(), self), |(row, col, x)| f(row, col, x)) }
    fn for_each_indexed(self, mut f: _) { self.map_indexed(|row, col, x| { f(row, col, x); }); }

    fn row_cumsum(self) -> Self { scan_rows(self, |a, b| a + b) }
    fn row_argmax(self) -> _ { column_of_best((self, Self::own_cols()), |a, b| a > b) }
    fn row_argmin(self) -> _ { column_of_best((self, Self::own_cols()), |a, b| a < b) }
    fn row_sort(self) -> Self { sort_rows(self, |a, b| (a < b) | (b != b)) }

    /// The rank decides wherever the values do not. It is the column, and for a NaN more than any column.
    fn row_top_k<const K: u32>(self) -> _ {
        let ranks = map_items((self, Self::own_cols()), |(x, col)| col | ((x != x) as u32) << 16);
        let (values, ranks) = sort_rows((self, ranks), |(a, i), (b, j)| (a > b) | !(a < b) & (i < j));
        (values.first_cols::<K>(), ranks.first_cols::<K>() & 0xffff)
    }

    fn col_cumsum(self) -> Self { self.t().row_cumsum().t() }
    fn col_argmax(self) -> _ { self.t().row_argmax().t() }
    fn col_argmin(self) -> _ { self.t().row_argmin().t() }
    fn col_sort(self) -> Self { self.t().row_sort().t() }
    fn col_top_k<const K: u32>(self) -> _ {
        let (values, rows) = self.t().row_top_k::<K>();
        (values.t(), rows.t())
    }
}

impl<T, const R: u32, const C: u32> SingleTile for Tile<T, R, C> {}
impl<T, const R: u32, const C: u32> SingleTile for WaveTile<T, R, C> {}

/// A reduction keeps its operands in order, so the earlier stays unless the later beats it.
fn column_of_best(items: _, beats: _) -> _ {
    reduce_rows(items, |(a, i), (b, j)| if beats(b, a) | (a != a) & (b == b) { (b, j) } else { (a, i) }).1
}

impl<T> [T] {
    fn gather(&self, indexes: _) -> _ { map_items(indexes, |i| self[i]) }
    fn scatter(&mut self, indexes: _, values: _) { map_items((indexes, values), |(i, x)| { self[i] = x; }); }
}
