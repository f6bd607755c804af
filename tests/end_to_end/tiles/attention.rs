//! The attention examples against a softmax in `f64`.

use super::{Grid, is_long, on, parameters};
use crate::Outcome;
use crate::kernels::attention::attention;
use crate::kernels::paged_attention::paged_attention;
use wavesmith::prelude::*;

const SCALE: f32 = 0.03;
/// The weights and the result are each rounded to `f16`, and no value is beyond 3.
const TOLERANCE: f64 = 3.0 / 1024.0;

/// `seen` says how many keys each query sees.
fn attend(q: &Grid, k: &Grid, v: &Grid, seen: impl Fn(u32) -> u32) -> Grid {
    let scores = q.times(k);
    let weights = Grid::new(q.rows, k.rows, |query, key| {
        if key < seen(query) { (scores.at(query, key) * f64::from(SCALE)).exp() } else { 0.0 }
    });
    let sums = weights.times(&v.t());
    Grid::new(q.rows, v.cols, |query, col| {
        sums.at(query, col) / weights.row(query).iter().sum::<f64>().max(f64::MIN_POSITIVE)
    })
}

#[track_caller]
fn assert_near(found: Vec<f16>, expected: &[Grid]) {
    let expected: Vec<f64> = expected.iter().flat_map(|grid| grid.values.iter().copied()).collect();
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        assert!(
            (f64::from(found) - expected).abs() <= TOLERANCE,
            "element {index} is {found}, not {expected}"
        );
    }
}

fn halves(grids: &[Grid]) -> Vec<f16> {
    grids.iter().flat_map(Grid::elements).collect()
}

/// `k` and `o` lie as [batch, position, head, D].
fn solve(
    device: &Device,
    compiled: &Compiled,
    causal: bool,
    [batch, heads, shared, queries, keys, d]: [u32; 6],
) -> Outcome {
    println!("{queries} queries and {keys} keys of size {d}, causal: {causal}");
    let random = |count: u32, rows: u32, seed: u32| {
        (0..batch * count).map(|i| Grid::random(rows, d, seed + i)).collect::<Vec<_>>()
    };
    let (q, k, v) = (random(heads, queries, 0), random(shared, keys, 20), random(shared, keys, 40));
    let interleaved =
        |heads: u32, rows: u32| device.zeros_tensor([batch, rows, heads, d])?.permute([0, 2, 1, 3]);
    let (mut on_k, mut o) = (interleaved(shared, keys)?, interleaved(heads, queries)?);
    on_k.upload(&halves(&k))?;
    o.upload(&vec![f16::NAN; (batch * heads * queries * d) as usize])?;
    let on_q = device.upload_tensor(&halves(&q), [batch, heads, queries, d])?;
    let on_v = device.upload_tensor(&halves(&v), [batch, shared, keys, d])?;
    attention::launch_with(
        device,
        compiled,
        (queries.div_ceil(128), heads, batch),
        &on_q,
        &on_k,
        &on_v,
        &mut o,
        SCALE,
    )?;
    let seen = |query: u32| if causal { (query + 1 + keys).saturating_sub(queries) } else { keys };
    let group = (heads / shared) as usize;
    let expected: Vec<Grid> =
        q.iter().enumerate().map(|(i, q)| attend(q, &k[i / group], &v[i / group], seen)).collect();
    assert_near(o.download()?, &expected);
    Ok(())
}

#[test]
fn attention_is_within_a_rounding() -> Outcome {
    // Queries and keys: ragged; more keys than queries; queries that see no key; no keys.
    let lengths = [[131, 131], [5, 230], [70, 33], [3, 0]];
    let variants = [(128, true), (96, true), (64, true), (128, false), (96, false), (64, false)];
    for (turn, target) in crate::targets::kinds().into_iter().enumerate() {
        for (i, (d, causal)) in
            variants.into_iter().enumerate().filter(|&(i, _)| is_long() || i % 3 == turn % 3)
        {
            on(
                &[target],
                &attention::kernel(),
                &parameters([("D", d)]).param("CAUSAL", causal),
                |device, compiled| {
                    solve(device, compiled, causal, [2, 4, 2, 2, 35, d])?;
                    let chosen =
                        lengths.into_iter().enumerate().filter(|&(j, _)| is_long() || causal || j == i % 2);
                    chosen.into_iter().try_for_each(|(_, [queries, keys])| {
                        solve(device, compiled, causal, [1, 1, 1, queries, keys, d])
                    })
                },
            )?;
        }
    }
    Ok(())
}

#[test]
fn paged_attention_is_within_a_rounding() -> Outcome {
    const PAGE: u32 = 32;
    let (lengths, shared, group, max_pages) = ([70, 1, 0, 64], 2, 3, 3);
    let (sequences, pages) = (lengths.len() as u32, lengths.len() as u32 * max_pages);
    let table: Vec<u32> = (0..pages).map(|i| (5 * i + 3) % pages).collect();
    for (d, targets) in
        [(128, Target::ALL), (96, if is_long() { Target::ALL } else { &[Target::Gfx950, Target::Gfx1100] })]
    {
        let whole = |seed: u32| {
            (0..sequences * shared)
                .map(|i| Grid::random(lengths[(i / shared) as usize], d, seed + i))
                .collect::<Vec<_>>()
        };
        let (q, k, v) = (
            (0..sequences * shared).map(|i| Grid::random(group, d, i)).collect::<Vec<_>>(),
            whole(20),
            whole(40),
        );
        // What no sequence has yet written is not a number.
        let paged = |whole: &[Grid]| -> Vec<Grid> {
            let page = |i: u32| {
                let entry = table.iter().position(|&page| page == i / shared).unwrap() as u32;
                let (source, first) =
                    (&whole[(entry / max_pages * shared + i % shared) as usize], entry % max_pages * PAGE);
                Grid::new(PAGE, d, |row, col| {
                    if first + row < source.rows { source.at(first + row, col) } else { f64::NAN }
                })
            };
            (0..pages * shared).map(page).collect()
        };
        let expected: Vec<Grid> = (0..q.len()).map(|i| attend(&q[i], &k[i], &v[i], |_| u32::MAX)).collect();
        on(targets, &paged_attention::kernel(), &parameters([("D", d)]), |device, compiled| {
            let [k, v] =
                [&k, &v].map(|whole| device.upload_tensor(&halves(&paged(whole)), [pages, shared, PAGE, d]));
            let shape = [sequences, shared * group, d];
            let (q, mut o) = (device.upload_tensor(&halves(&q), shape)?, device.zeros_tensor(shape)?);
            let (table, lengths) = (device.upload(&table)?, device.upload(&lengths)?);
            paged_attention::launch_with(
                device,
                compiled,
                (shared, sequences),
                &q,
                &k?,
                &v?,
                &table,
                max_pages,
                &lengths,
                &mut o,
                SCALE,
            )?;
            assert_near(o.download()?, &expected);
            Ok(())
        })?;
    }
    Ok(())
}
