//! The kernels of control.cl.

use super::*;

pub fn cases() -> Vec<Case> {
    let collatz = |&x: &u32| (x != 1).then_some(if x & 1 == 1 { 3 * x + 1 } else { x / 2 });
    vec![
        map("collatz", |x: u32, _| std::iter::successors(Some(x % 200 + 1), collatz).count() as u32 - 1),
        map("nested_exits", nested_exits),
        map("switches", |x: u32, y| match x % 7 {
            0 => [y, UNTOUCHED],
            1 => [y ^ x, y.wrapping_mul(y)],
            2 => [y ^ x, UNTOUCHED],
            5 => [UNTOUCHED, y.wrapping_sub(x)],
            _ => [UNTOUCHED; 2],
        }),
        map("calls", |x: u32, y| gcd(x & 0xfff, y & 0xfff) + gcd(x >> 24, 36)),
        binary_search(),
        scalar_hash(),
        positions(),
        odd_arguments(),
    ]
}

fn nested_exits(x: u32, y: u32) -> u32 {
    let mut sum = 0u32;
    for i in (0..x & 7).filter(|i| y >> i & 1 == 0) {
        for j in 0..y >> 8 & 7 {
            sum = sum.wrapping_mul(3).wrapping_add(i + j);
            if sum % 11 == 7 {
                break;
            }
            if sum % 29 == 13 {
                return UNTOUCHED;
            }
        }
    }
    sum
}

fn gcd(x: u32, y: u32) -> u32 {
    if y == 0 { x } else { gcd(y, x % y) }
}

fn binary_search() -> Case {
    let (mut sorted, keys) = (random::<u32>(1, 77), random::<u32>(2, WG));
    sorted.sort_unstable();
    let places = output(keys.iter().map(|key| sorted.partition_point(|x| x < key) as u32));
    case("binary_search", 1, [input(&sorted), count(77), input(&keys), places])
}

fn scalar_hash() -> Case {
    let words = random::<u32>(1, 21);
    let step = |hash: u64, &word: &u32| {
        let hash = (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
        if word & 4 == 0 { hash } else { hash.wrapping_add(hash >> (word >> 26)) }
    };
    let hash = |i: usize| words.iter().fold(0xcbf2_9ce4_8422_2325 + (i / WG) as u64, step) + (i % WG) as u64;
    case("scalar_hash", 2, [input(&words), count(21), output((0..2 * WG).map(hash))])
}

fn positions() -> Case {
    let (width, height, depth) = (2 * 5, 3 * 6, 2 * 3);
    let ids = (0..width * height * depth)
        .map(|n: u32| (n % width) | (n / width % height) << 8 | (n / width / height) << 16);
    Case { groups: [2, 3, 2], workgroup: [5, 6, 3], ..case("positions", 0, [output(ids)]) }
}

fn odd_arguments() -> Case {
    let (shift, bias, scale, mask) = (9, -300i16, 77_777, 0xff_00ff_ffff_u64);
    let recipe = [shift | u64::from(bias as u16) << 16 | scale << 32, mask];
    let results = (0..WG as u64).map(|i| ((i * scale) << shift & mask) + 60_000 - 5 - 300);
    case("odd_arguments", 1, [value(-5i8), value(recipe), value(60_000u16), output(results)])
}
