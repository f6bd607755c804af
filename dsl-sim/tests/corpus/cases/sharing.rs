//! The kernels of sharing.cl.

use super::*;

pub fn cases(wave: usize) -> Vec<Case> {
    let words = random::<u32>(1, 2 * WG);
    let bytes = random::<u8>(2, 2 * WG);
    let items = || 0..2 * WG;
    let prefix = |i: usize| words[i / WG * WG..=i].iter().fold(0u32, |sum, &x| sum.wrapping_add(x));
    let mut sorted = words.clone();
    sorted.sort_unstable();
    let regrouped = output(items().map(|i| bytes[i / WG * WG + i % 4 * 64 + i % WG / 4]));
    let doubled = |i: usize| words[i].wrapping_mul(2);
    let exchanged = output(items().map(|i| doubled(i ^ (WG - 1))));
    vec![
        shuffles(&words, wave),
        ballots(&words, wave),
        case("prefix_sum", 2, [input(&words), output(items().map(prefix))]),
        case("bitonic_sort", 1, [changes(&words, &sorted)]),
        histogram(),
        case("dynamic_lds", 2, [input(&bytes), Argument::Lds(WG as u32), regrouped]),
        tiled_product(),
        case("global_exchange", 2, [input(&words), output(items().map(doubled)), exchanged]),
        atomics(&words),
        expanded_atomic(&words),
        last_group_sums(),
        spin_chain(),
    ]
}

fn shuffles(words: &[u32], wave: usize) -> Case {
    let results = words.chunks(wave).flat_map(|v| {
        (0..wave).map(move |lane| {
            v[v[lane] as usize % wave]
                .wrapping_add(v[lane ^ 1].wrapping_mul(3))
                .wrapping_add(v[5])
                .wrapping_add(5)
        })
    });
    case("shuffles", 2, [input(words), output(results)])
}

fn ballots(words: &[u32], wave: usize) -> Case {
    let active = |v: &&u32| !v.is_multiple_of(3);
    let odd = |lanes: &[u32]| lanes.iter().filter(active).filter(|&v| v & 1 == 1).count() as u32;
    let results = words.chunks(wave).flat_map(|v| {
        let first = v.iter().find(active).unwrap();
        (0..wave).map(move |lane| {
            if active(&&v[lane]) { odd(&v[..lane]) + 100 * odd(v) + (first << 16) } else { UNTOUCHED }
        })
    });
    case("ballots", 2, [input(words), output(results)])
}

fn histogram() -> Case {
    let data = random::<u8>(1, 2000);
    let mut bins = [0u32; WG];
    data.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
    case("histogram", 3, [input(&data), count(2000), changes(&[0; WG], &bins)])
}

fn tiled_product() -> Case {
    let k = 48;
    let (a, b) = (floats(1, 16 * k), floats(2, 16 * k));
    let c = (0..WG).map(|t| (0..k).fold(0.0, |sum, i| a[t / 16 * k + i].mul_add(b[i * 16 + t % 16], sum)));
    case("tiled_product", 1, [input(&a), input(&b), output(c), count(k)])
}

fn atomics(words: &[u32]) -> Case {
    let all = || words.iter().copied();
    let xor = |parity| all().filter(|v| v % 2 == parity).fold(0, |a, b| a ^ b);
    let product = all().filter(|v| v.is_multiple_of(16)).fold(1, |a: u32, b| a.wrapping_mul(b | 1));
    let total = all().map(|v| u64::from(v) << 8).sum::<u64>();
    let after = [all().max().unwrap(), xor(0), xor(1), product];
    case("atomics", 2, [input(words), changes(&[0, 0, 0, 1], &after), changes(&[0], &[total])])
}

fn expanded_atomic(words: &[u32]) -> Case {
    let mut halves = [0u16; 4];
    for &v in words.iter().filter(|v| v.is_multiple_of(8)) {
        halves[v as usize >> 30] = halves[v as usize >> 30].wrapping_add(v as u16);
    }
    case("expanded_atomic", 2, [input(words), changes(&[0; 4], &halves)])
}

fn last_group_sums() -> Case {
    let words = random::<u32>(1, 3 * WG);
    let staged: Vec<u32> = words.iter().map(|x| x.wrapping_add(1)).collect();
    let sums =
        output((0..WG).map(|t| staged[t..].iter().step_by(WG).fold(0u32, |sum, &x| sum.wrapping_add(x))));
    case("last_group_sums", 3, [input(&words), output(staged), changes(&[0], &[3]), sums, count(3)])
}

fn spin_chain() -> Case {
    let values = output((0..3 * WG).map(|i| (i % WG * [1, 3, 2][i / WG]) as u32));
    case("spin_chain", 3, [values, changes(&[0; 3], &[1; 3]), input(&[0, 2, 0])])
}
