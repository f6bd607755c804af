//! The kernels of movers.cl.

use super::*;

const WORDS: usize = 1024;
const FILL: u32 = 0x5a5a_5a5a;

pub fn cases(target: Target) -> Vec<Case> {
    let words = random::<u32>(1, WORDS);
    let mut cases = match target {
        Target::Gfx1250 => [asynchronous(&words)].into_iter().chain(tensors()).collect(),
        _ if target.wave_size() == 32 => return Vec::new(),
        _ => vec![direct(target, &words)],
    };
    if matches!(target, Target::Gfx950 | Target::Gfx1250) {
        cases.extend([16, 8, 6, 4].map(|bits| transposed(target, &words, bits)));
        cases.push(swapped(target, &words));
    }
    cases
}

fn direct(target: Target, words: &[u32]) -> Case {
    const IN_RANGE: usize = 44;
    let (mut lds, word) = (vec![FILL; WORDS], |at: usize| if at < IN_RANGE { words[at] } else { 0 });
    (0..64).for_each(|lane| lds[2 + lane] = word(2 + 63 - lane));
    if target == Target::Gfx950 {
        (0..256).for_each(|at| lds[256 + at] = word(4 * (63 - at / 4) + at % 4));
    }
    one_wave(target, "direct", [input(words), output(lds), count(4 * IN_RANGE)])
}

fn asynchronous(words: &[u32]) -> Case {
    let mut lds = vec![FILL; WORDS];
    for lane in (0..32).filter(|lane| lane % 3 != 0) {
        lds[4 + 8 * lane..][..4].copy_from_slice(&words[4 + 4 * lane..][..4]);
    }
    one_wave(Target::Gfx1250, "asynchronous", [input(words), output(lds)])
}

/// Loads and stores of whole, ragged and empty tiles of two and three dimensions, with and without padding.
fn tensors() -> Vec<Case> {
    const STRIDES: [usize; 2] = [41, 500];
    let halves = random::<u16>(2, 2 * WORDS);
    let shapes = [
        ([32, 8, 0], [41, 100, 0], None),
        ([32, 8, 0], [19, 5, 0], Some((3, 3))),
        ([24, 4, 0], [0, 4, 0], Some((0, 0))),
        ([6, 5, 3], [6, 4, 2], Some((1, 1))),
        ([7, 3, 4], [100_000, 70_000, 9], None),
    ];
    let cases = shapes.into_iter().flat_map(|(tile, extent, padding): ([usize; 3], [usize; 3], _)| {
        let (mut lds, mut stored) = (vec![FILL as u16; 2 * WORDS], vec![FILL as u16; 2 * WORDS]);
        let (mut dense, mut padded) = (0, 0);
        for (z, y) in (0..tile[2].max(1)).flat_map(|z| (0..tile[1]).map(move |y| (z, y))) {
            for x in 0..tile[0] {
                let inside = x < extent[0] && y < extent[1] && (tile[2] == 0 || z < extent[2]);
                let at = x + y * STRIDES[0] + z * STRIDES[1];
                lds[padded] = if inside { halves[at] } else { 0 };
                if inside {
                    stored[at] = halves[dense];
                }
                dense += 1;
                let skip = padding.filter(|(interval, _)| dense % (4 << interval) == 0);
                padded += 1 + skip.map_or(0, |(_, amount): (usize, usize)| 2 * (amount + 1));
            }
        }
        let control = padding.map_or(0, |(interval, amount)| 1 << 20 | interval << 22 | amount << 25);
        let shape = tile.into_iter().chain(extent).chain(STRIDES).chain([control]).map(|n| n as u32);
        let shape: Vec<_> = shape.collect();
        let untouched = vec![FILL as u16; 2 * WORDS];
        [("tensor_load", output(lds)), ("tensor_store", changes(&untouched, &stored))]
            .map(|(kernel, out)| one_wave(Target::Gfx1250, kernel, [input(&halves), out, input(&shape)]))
    });
    cases.collect()
}

fn transposed(target: Target, words: &[u32], bits: usize) -> Case {
    let values = if bits == 6 {
        16
    } else if (target, bits) == (Target::Gfx1250, 16) {
        8
    } else {
        64 / bits
    };
    let bit = |at: usize| u128::from(words[at / 32] >> (at % 32) & 1);
    let column = |lane: usize| -> u128 {
        let source = |at: usize| 256 * (lane / 16 * values + at / bits) + lane % 16 * bits + at % bits;
        (0..values * bits).map(|at| bit(source(at)) << at).sum()
    };
    let columns = output((0..target.wave_size() as usize).map(column));
    one_wave(target, "transposed", [input(words), columns, count(bits)])
}

fn swapped(target: Target, words: &[u32]) -> Case {
    let rows = target.wave_size() as usize / 16;
    let word = |at: usize| {
        let (lane, register) = (at / 4, at % 4);
        words[4 * (register % rows * 16 + lane % 16) + register / rows * rows + lane / 16]
    };
    one_wave(target, "swapped", [input(words), output((0..64 * rows).map(word))])
}
