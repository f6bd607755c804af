//! The layouts that suit global memory, for tiles that no MMA constrains.
//!
//! Problem: a wave's access is fast if each lane moves a long vector and neighbouring lanes move neighbouring
//! vectors. But every lane and wave should also have a part of its own, whatever the tile's sides and however many
//! waves there are.
//!
//! Method: if the sides have a bit for every bit of the work-item's number, deal those out from the lowest column bit
//! up. Otherwise try every vector length and every way to split the work-item's digits between rows and columns,
//! padding each side as need be, and keep the one with the least [`cost`].
//!
//! Example: 1 x 2880 of `bf16` on 256 work-items.
//!
//! ```text
//! vector    one pass covers    passes    elements a lane    accesses
//! 8         2048               2         16                 2
//! 4         1024               3         12                 3
//! 2          512               6         12                 6
//! ```
//!
//! Takes a size, an element type and a team, and gives a layout in which no two lanes share a byte.

use super::layout::{
    Digit, Digits, MAX_VECTOR, Owners, Point, Team, TileLayout, binary_part, furthest, odd_digits, padded,
    parts, period, vector_bits,
};
use crate::ir::{Dim, Scalar};
use smallvec::SmallVec;

/// In bytes.
const CACHE_LINE: u32 = 128;

/// The accesses that a layout is meant for.
#[derive(Clone, Copy)]
struct Vectors {
    element: Scalar,
    /// In bytes.
    widest: u32,
}

impl Vectors {
    /// The fewest and the most bits of a column's number that a vector should have.
    fn bits(self) -> [usize; 2] {
        [4, self.widest].map(|bytes| vector_bits(self.element, bytes))
    }
}

impl TileLayout {
    /// The best layout for row-major global memory.
    pub fn coalesced(size: Point, element: Scalar, team: Team) -> TileLayout {
        best(size, Vectors { element, widest: MAX_VECTOR }, team)
    }

    /// The best layout for atomics, which take one element at a time, or one pair of 16-bit ones: neighbouring lanes
    /// have neighbouring elements.
    pub fn for_atomics(size: Point, element: Scalar, team: Team) -> TileLayout {
        best(size, Vectors { element, widest: element.bytes().max(4) }, team)
    }

    /// The best of those layouts whose waves divide the rows and the columns into that many parts. Their product
    /// divides the number of waves.
    pub fn coalesced_over(size: Point, element: Scalar, team: Team, grid: Point) -> TileLayout {
        let best = TileLayout::coalesced(size, element, team);
        if parts(&best.waves) == grid {
            return best;
        }
        let has_idle_wave = |layout: &TileLayout| {
            Dim::BOTH
                .into_iter()
                .any(|dim| furthest(layout.waves.iter().flatten().copied(), dim) >= size[dim])
        };
        let layouts = on_grid(size, Vectors { element, widest: MAX_VECTOR }, team, grid);
        let best =
            layouts.min_by_key(|it| (has_idle_wave(it), cost(it, element))).expect("there is a layout");
        TileLayout::new(size, busy(&best.lanes, size), best.waves, [])
    }

    /// A layout whose accesses cover whole cache lines, and which otherwise differs from this one as little
    /// as possible, so that converting between the two moves little data.
    pub fn made_coalesced(&self, element: Scalar, team: Team) -> TileLayout {
        let near = self.with_bits_dealt(team, |size, team| {
            let best = by_bits(size, Vectors { element, widest: MAX_VECTOR }, team);
            let in_line = |digit: &Digit| {
                digit.dim == Dim::Column && digit.step < 1 << vector_bits(element, CACHE_LINE)
            };
            let vector = best.vector(Dim::Column, element);
            let mut free: Digits = Dim::BOTH
                .into_iter()
                .flat_map(|dim| Digit::bits(dim, size[dim]))
                .filter(|digit| !vector.contains(digit))
                .collect();
            let mut take = |wanted: Option<Digit>| {
                free.iter().position(|&digit| Some(digit) == wanted).map(|i| free.remove(i))
            };
            // The lane bits that address within a cache line must be those of the coalesced layout.
            let mut owners: Owners = best
                .owners()
                .enumerate()
                .map(|(bit, owner)| take(owner.filter(|digit| bit < best.lanes.len() && in_line(digit))))
                .collect();
            // Every other bit keeps the digit that it has now, if that is still free.
            let has_digit: SmallVec<[bool; 10]> = best.owners().map(|owner| owner.is_some()).collect();
            for (bit, own) in self.owners().enumerate().filter(|&(bit, _)| has_digit.get(bit) == Some(&true))
            {
                owners[bit] = owners[bit].or_else(|| take(own));
            }
            // The remaining bits take what is left, preferring digits that are not slots now.
            free.sort_by_key(|digit| (self.slots.contains(digit), digit.step));
            let mut free = free.into_iter();
            owners
                .iter_mut()
                .zip(has_digit)
                .filter(|(owner, has_digit)| *has_digit && owner.is_none())
                .for_each(|(owner, _)| *owner = free.next());
            let waves = owners.drain(best.lanes.len()..).collect();
            TileLayout::new(size, owners, waves, vector)
        });
        // The bits may not suffice where a digit of another radix lies low in the columns.
        let best = TileLayout::coalesced(self.size, element, team);
        let will_do = near.has_whole_bytes(element)
            && near.segment_bytes(element) >= best.segment_bytes(element).min(CACHE_LINE / 2)
            && near.len() <= 2 * best.len();
        if will_do { near } else { best }
    }

    /// A layout for a tile that is loaded by rows and stored by columns. Each lane holds a block that is as
    /// square as possible, so it has a vector in both directions and transposes the block in its registers.
    pub fn blocked(size: Point, element: Scalar, team: Team) -> TileLayout {
        TileLayout::coalesced(size, element, team).with_bits_dealt(team, |size, team| {
            let [rows, columns] = Dim::BOTH.map(|dim| Digit::bits(dim, size[dim]));
            let spare = spare_bits(size, team);
            let [height, width] =
                [spare / 2, spare.div_ceil(2)].map(|side| side.min(vector_bits(element, MAX_VECTOR)));
            // The low lane bits cover one cache line of a row, and the next ones go down the rows.
            let (mut columns, across) =
                (columns.skip(width), vector_bits(element, CACHE_LINE).saturating_sub(width));
            let mut rest: Digits = columns.by_ref().take(across).collect();
            rest.extend(rows.skip(height).chain(columns));
            let lanes = padded(rest.drain(..team.lane_bits().min(rest.len())), team.lane_bits());
            TileLayout::new(size, lanes, team.wave_owners(rest), [])
        })
    }

    /// Keeps the padding and the digits that are not bits, and lets `deal` share the bits out anew. It is given the
    /// size that those bits number, and the team that the binary digits of a work-item's number do.
    fn with_bits_dealt(&self, team: Team, deal: impl FnOnce(Point, Team) -> TileLayout) -> TileLayout {
        let (extent, odd) = (self.extent(), &self.waves[team.wave_bits()..]);
        let size = Point::from_fn(|dim| {
            let lowest = odd.iter().flatten().find(|digit| digit.dim == dim);
            lowest.map_or(binary_part(extent[dim]), |digit| digit.step)
        });
        let TileLayout { slots, lanes, mut waves, .. } =
            deal(size, Team { waves: binary_part(team.waves), ..team });
        waves.extend_from_slice(odd);
        TileLayout::new(extent, lanes, waves, slots).holding(self.size)
    }
}

fn best(size: Point, vectors: Vectors, team: Team) -> TileLayout {
    let exact = by_bits(size, vectors, team);
    if exact.owners().all(|owner| owner.is_some()) || exact.registers(vectors.element) == 1 {
        return exact;
    }
    let grids = (1..=team.waves).rev().filter(|rows| team.waves.is_multiple_of(*rows));
    let divided = grids.flat_map(|rows| on_grid(size, vectors, team, Point([rows, team.waves / rows])));
    let divided = divided.map(|it| TileLayout::new(size, busy(&it.lanes, size), busy(&it.waves, size), []));
    std::iter::once(exact)
        .chain(divided)
        .min_by_key(|it| cost(it, vectors.element))
        .expect("there is the first")
}

/// How many bits of a size are left for slots once every lane and wave bit has one.
fn spare_bits(size: Point, team: Team) -> usize {
    let bits: u32 = size.0.iter().map(|side| side.trailing_zeros()).sum();
    (bits as usize).saturating_sub(team.lane_bits() + team.wave_bits())
}

/// A layout without padding, whose owners have only bits. Each lane has the widest vector that leaves no lane idle.
/// Waves take different rows if they can, so that reducing a row needs only one wave.
fn by_bits(size: Point, vectors: Vectors, team: Team) -> TileLayout {
    let [rows, columns] = Dim::BOTH.map(|dim| Digit::bits(dim, size[dim]));
    let [shortest, longest] = vectors.bits();
    let vector = spare_bits(size, team).clamp(shortest, longest);
    let mut rest: Digits = columns.skip(vector).chain(rows).collect();
    let lanes = padded(rest.drain(..team.lane_bits().min(rest.len())), team.lane_bits());
    rest.sort_by_key(|digit| digit.dim == Dim::Column);
    TileLayout::new(size, lanes, team.wave_owners(rest), [])
}

/// The layouts whose waves divide the tile as `grid` says: one for each length of vector and each number of lane bits
/// that go across the columns.
fn on_grid(size: Point, vectors: Vectors, team: Team, grid: Point) -> impl Iterator<Item = TileLayout> {
    let [shortest, longest] =
        vectors.bits().map(|bits| bits.min(size[Dim::Column].trailing_zeros() as usize));
    // The dimension that each digit of the wave's number divides.
    let mut left = grid;
    let deal = |radix: u32| {
        Dim::BOTH.into_iter().find(|&dim| left[dim].is_multiple_of(radix)).inspect(|&dim| left[dim] /= radix)
    };
    let dims: SmallVec<[Option<Dim>; 6]> = team.radices().map(deal).collect();
    let choices = (shortest..=longest)
        .rev()
        .flat_map(move |vector| (0..=team.lane_bits()).rev().map(move |it| (vector, it)));
    choices.map(move |(vector, across)| {
        let mut next = Point([0, vector]);
        let mut bit = |dim: Dim| {
            next[dim] += 1;
            Digit::bit(dim, next[dim] - 1)
        };
        let lanes = (0..team.lane_bits()).map(|i| Some(bit(if i < across { Dim::Column } else { Dim::Row })));
        let lanes: Owners = lanes.collect();
        let mut waves: Owners = dims[..team.wave_bits()].iter().map(|dim| dim.map(&mut bit)).collect();
        let below = Point::from_fn(|dim| 1 << next[dim]);
        waves.resize(dims.len(), None);
        for dim in Dim::BOTH {
            let (places, radices): (SmallVec<[usize; 2]>, SmallVec<[u32; 2]>) =
                team.radices().enumerate().filter(|&(i, radix)| radix > 2 && dims[i] == Some(dim)).unzip();
            for (place, digit) in places.into_iter().zip(odd_digits(dim, size[dim], below[dim], &radices)) {
                waves[place] = Some(digit);
            }
        }
        let extent = Point::from_fn(|dim| {
            size[dim].next_multiple_of(below[dim].max(period(waves.iter().flatten().copied(), dim)))
        });
        TileLayout::new(extent, lanes, waves, []).holding(size)
    })
}

/// Lets the lanes and waves that would hold only padding hold copies instead, which need no masks.
fn busy(owners: &Owners, size: Point) -> Owners {
    owners.iter().map(|owner| owner.filter(|digit| digit.step < size[digit.dim])).collect()
}

/// Roughly how many instructions' time a lane spends on a tile that it loads, computes on and stores. An access costs
/// more if it uses only a small part of each cache line that it touches.
fn cost(layout: &TileLayout, element: Scalar) -> usize {
    const ACCESS: usize = 4;
    const MASK: usize = 2;
    let accesses = layout.len() >> layout.vector(Dim::Column, element).len();
    let lines = (CACHE_LINE / 2).div_ceil(layout.segment_bytes(element).max(4)) as usize;
    let masks = Dim::BOTH.into_iter().filter(|&dim| layout.is_padded(dim)).count();
    2 * layout.len() + ACCESS * accesses * lines + MASK * masks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tiles::layout::{index_of, positions};

    fn assert_numbers_its_extent(layout: &TileLayout) {
        let digits: Digits = layout.owners().flatten().chain(layout.slots.iter().copied()).collect();
        let mut points: Vec<_> = positions(&digits).into_iter().map(|point| point.0).collect();
        points.sort();
        let Point([rows, columns]) = layout.extent();
        let all = (0..rows).flat_map(|row| (0..columns).map(move |column| [row, column]));
        assert!(points.into_iter().eq(all), "{layout:?}");
        assert!(rows >= layout.size[Dim::Row] && columns >= layout.size[Dim::Column], "{layout:?}");
        for (slot, point) in positions(&layout.slots).into_iter().enumerate() {
            assert_eq!(index_of(&layout.slots, point), slot);
        }
    }

    #[test]
    fn every_element_has_one_place() {
        for size in [[128, 32], [96, 192], [1, 7], [48, 16], [33, 72], [1, 2880]].map(Point) {
            for team in [1, 3, 4, 6, 9, 15].map(|waves| Team { lanes: 64, waves }) {
                let layout = TileLayout::coalesced(size, Scalar::F16, team);
                assert_numbers_its_extent(&layout);
                assert_numbers_its_extent(&layout.transposed().made_coalesced(Scalar::F16, team));
                assert_numbers_its_extent(&TileLayout::blocked(size, Scalar::F16, team));
            }
        }
    }

    #[test]
    fn no_lane_has_much_more_than_its_share() {
        for size in [[128, 128], [96, 192], [100, 72], [1, 28_800], [333, 64]].map(Point) {
            for waves in 1..=16 {
                let layout = TileLayout::coalesced(size, Scalar::F32, Team { lanes: 64, waves });
                let fair = (size[Dim::Row] * size[Dim::Column]).div_ceil(64 * waves) as usize;
                assert!(layout.len() <= fair * 3 / 2 + 4, "{waves} waves: {layout:?}");
            }
        }
    }
}
