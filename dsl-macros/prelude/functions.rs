//! The free functions of `std::mem`, `std::array`, `std::cmp` and `std::ptr`, some of the language's own, and those that
//! the compiler calls for the elements of an array.

pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

pub fn swap<T>(a: &mut T, b: &mut T) { *b = replace(a, *b); }
pub fn take<T>(place: &mut T) -> T { replace(place, default_value::<T>()) }
pub fn identity<T>(value: T) -> T { value }
pub fn max<T>(a: T, b: T) -> T { a.max(b) }
pub fn min<T>(a: T, b: T) -> T { a.min(b) }
pub fn null<T>() -> *const T { 0usize as *const T }
pub fn null_mut<T>() -> *mut T { 0usize as *mut T }

pub fn from_fn<T, const N: usize, F>(mut f: F) -> [T; N] {
    let mut array = zeroed::<[T; N]>();
    #[unroll]
    for i in 0..N as u32 {
        array[i] = f(as_size(i));
    }
    array
}

/// The value of the lane whose number differs from this one's in the bits of `mask`.
pub fn shuffle_xor<T>(value: T, mask: u32) -> T { shuffle(value, lane_id() ^ mask) }

fn default_elements<T, const N: usize>() -> [T; N] { from_fn(|_| default_value::<T>()) }
fn cloned_elements(array: _) -> _ { array.map(|x| cloned(x)) }
fn shuffled_elements(array: _, lane: u32) -> _ { array.map(|x| shuffle(x, lane)) }
fn uniform_elements(array: _) -> _ { array.map(|x| uniform(x)) }

fn equal_elements(a: &[_], b: &[_]) -> bool {
    a.iter().zip(b).fold(a.len() == b.len(), |so_far, (a, b)| so_far & (a == b))
}

/// Lexicographically.
fn precedes(a: &[_], b: &[_], or_equal: bool) -> bool {
    let by_length = a.len() < b.len() || or_equal && a.len() == b.len();
    a.iter().zip(b).rev().fold(by_length, |by_rest, (a, b)| (a < b) | (a == b) & by_rest)
}

fn all_of_mask(mask: _) -> bool { mask.cast::<u32>().row_min().col_min().item() > 0 }
