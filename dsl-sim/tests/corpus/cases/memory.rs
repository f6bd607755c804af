//! The kernels of memory.cl.

use std::array::from_fn;

use super::*;

const PRIMES: [u32; 16] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53];

pub fn cases() -> Vec<Case> {
    let words = random::<u32>(1, 2 * WG);
    let mut cases = buffers();
    cases.extend([
        narrow_gather(),
        constant_table(),
        map("scratch_array", |x: u32, y| {
            let cell = |i: u32| if i == x % 40 { 1 } else { x.wrapping_add(i.wrapping_mul(y)) };
            cell(y % 40).wrapping_add(cell((x >> 8) % 40))
        }),
        register_array(),
        case("flat_pointers", 2, [input(&words), output(words.iter().map(|x| x.wrapping_add(1)))]),
        case("direct_to_lds", 2, [input(&words), output((0..2 * WG).map(|i| words[i ^ (WG - 1)]))]),
    ]);
    cases
}

/// The inputs are longer than their descriptors say, and so are the outputs.
fn buffers() -> Vec<Case> {
    let (from, to) = (ITEMS, 411);
    let (words, quads, bytes) =
        (random::<u32>(1, 2 * WG), random::<[u32; 4]>(2, 2 * WG), random::<i8>(3, 2 * WG));
    let word = |i: usize| if i < from && !i.is_multiple_of(5) { words[i].wrapping_add(1) } else { 1 };
    let quad =
        |i: usize| from_fn(|n| if i + 2 < from { quads[i + 2][3 - n] } else { 0 }.wrapping_add(i as u32));
    let short = |i: usize| if i < from { i16::from(bytes[i]) * 3 } else { 0 };
    let items = || 0..2 * WG;
    let stored_words = output(items().map(|i| if i < to { word(i) } else { UNTOUCHED }));
    let stored_quads = output(items().map(|i| if i < to { quad(i) } else { [UNTOUCHED; 4] }));
    let stored_shorts = output(items().map(|i| if i < to { short(i) } else { UNTOUCHED as i16 }));
    vec![
        case("buffer_words", 2, [input(&words), count(from), stored_words, count(to)]),
        case("buffer_quads", 1, [input(&quads), count(from), stored_quads, count(to)]),
        case("buffer_bytes", 2, [input(&bytes), count(from), stored_shorts, count(to)]),
    ]
}

fn narrow_gather() -> Case {
    let (bytes, places) = (random::<i8>(1, 300), random::<u16>(2, WG));
    let gathered =
        (0..WG).map(|i| i16::from(bytes[usize::from(places[i]) % 300]) * 5 + i16::from(bytes[i % 7]));
    case("narrow_gather", 1, [input(&bytes), input(&places), output(gathered)])
}

fn constant_table() -> Case {
    let (a, b) = (random::<u32>(1, ITEMS), random::<u32>(2, ITEMS));
    let results =
        (0..ITEMS).map(|i| PRIMES[a[i] as usize & 15] * PRIMES[b[i] as usize & 15] + PRIMES[i / WG]);
    case("constant_table", 2, [input(&a), input(&b), output(results), count(ITEMS)])
}

fn register_array() -> Case {
    let rows = random::<[u32; 16]>(1, WG);
    let results = rows.iter().copied().map(|mut row| {
        row[3] = 9;
        row[11].wrapping_add(row[row[0] as usize & 15])
    });
    case("register_array", 1, [input(&rows), count(0xb3), output(results)])
}
