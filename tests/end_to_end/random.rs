//! `Prng`, and the example that rounds with it.

use crate::Outcome;
use crate::examples::everywhere;
use crate::kernels::stochastic_round::stochastic_round;
use crate::numbers::{Generator, round_stochastically};
use std::collections::HashSet;
use wavesmith::graph::{OperationKind, Scalar};
use wavesmith::prelude::*;

const COUNT: usize = 8;
/// The seed that hashes to zero.
const UNLUCKY: u32 = 0x9e37_79b9_u32.wrapping_neg();

#[kernel(workgroup = (5, 3, 2))]
fn numbers<const PER_ITEM: bool>(seed: u32, out: &mut [[u32; 8]]) {
    let group = (group_id().z * group_count().y + group_id().y) * group_count().x + group_id().x;
    let item = group * 30 + (local_id().z * 3 + local_id().y) * 5 + local_id().x;
    let mut rng = if PER_ITEM { Prng::seed_per_item(seed) } else { Prng::seed(seed) };
    for i in 0..8 {
        out[item][i] = rng.next();
    }
}

fn sequence(seed: u32, item: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(Generator::new(seed, item)), |state| Some(state.advanced()))
        .skip(1)
        .map(Generator::number)
}

fn run(
    target: Target,
    per_item: bool,
    seed: u32,
    groups: (u32, u32, u32),
) -> Result<Vec<[u32; COUNT]>, wavesmith::Error> {
    let compiled =
        numbers::kernel().compile_with(target, &Options::new().param("PER_ITEM", u32::from(per_item)))?;
    assert_eq!(
        compiled.assembly().contains("v_prng_b32"),
        matches!(target, Target::Gfx950 | Target::Gfx1250)
    );
    let device = Device::emulator(target);
    let mut out = device.upload(&vec![[0; COUNT]; (30 * groups.0 * groups.1 * groups.2) as usize])?;
    numbers::launch_with(&device, &compiled, groups, seed, &mut out)?;
    out.download()
}

#[test]
fn every_target_gives_one_sequence_and_every_item_its_own() -> Outcome {
    for target in crate::targets::kinds() {
        for (per_item, seed) in [(false, 0), (false, UNLUCKY), (true, 0), (true, UNLUCKY), (true, 12345)] {
            let out = run(target, per_item, seed, (2, 3, 2))?;
            for (item, numbers) in (0..).zip(&out) {
                let expected = sequence(seed, if per_item { item } else { 0 }).take(COUNT);
                assert!(expected.eq(*numbers), "item {item} of seed {seed} on {target}");
                assert_eq!(HashSet::from(*numbers).len(), COUNT, "the generator is stuck");
            }
            let different = out.iter().map(|numbers| numbers[0]).collect::<HashSet<_>>().len();
            assert_eq!(different, if per_item { out.len() } else { 1 });
        }
    }
    Ok(())
}

/// A bare shift register fails this at once: each bit would be its neighbour in the number before.
#[test]
fn no_bit_follows_from_a_bit_of_the_last_number_or_the_next_item() -> Outcome {
    let out = run(Target::Gfx950, true, 1, (20, 1, 1))?;
    let in_turn = out.iter().flat_map(|numbers| numbers.windows(2).map(|pair| (pair[0], pair[1])));
    let side_by_side = out.windows(2).flat_map(|pair| pair[0].into_iter().zip(pair[1]));
    for pairs in [in_turn.collect::<Vec<_>>(), side_by_side.collect()] {
        for (turn, bit) in (0..32).flat_map(|turn| (0..32).map(move |bit| (turn, bit))) {
            let unlike = pairs.iter().filter(|(a, b)| (a.rotate_left(turn) ^ b) >> bit & 1 == 1).count();
            let deviations = (2.0 * unlike as f64 - pairs.len() as f64) / (pairs.len() as f64).sqrt();
            assert!(deviations.abs() < 5.0, "bit {bit}, turned by {turn}: {deviations}");
        }
    }
    Ok(())
}

#[test]
fn seeding_is_a_node_of_the_graph() {
    let kernel = stochastic_round::kernel();
    let seeding: Vec<_> =
        kernel.root().body().filter(|node| node.kind() == OperationKind::SeedPrng).collect();
    assert_eq!(seeding.len(), 1);
    assert!(seeding[0].to_string().contains("seed, per item"), "{}", seeding[0]);
}

#[test]
fn stochastic_round_is_exact_and_unbiased() -> Outcome {
    // An eighth of the way from 1 to the next `bf16`, which rounding to nearest would lose.
    const X: f32 = 1.0 + 1.0 / 1024.0;
    let round =
        |i: u32| round_stochastically(Scalar::Bf16, X, sequence(7, i % 512).nth(i as usize / 512).unwrap());
    let expected: Vec<_> = (0..2001).map(round).collect();
    let mean = expected.iter().map(|&y| f64::from(y)).sum::<f64>() / 2001.0;
    assert!((mean - f64::from(X)).abs() < 0.2 / 1024.0, "{mean}");
    everywhere(&stochastic_round::kernel(), |device, compiled| {
        for n in [0, 1, 2001] {
            let mut y = device.upload(&vec![bf16::NAN; n])?;
            stochastic_round::launch_with(device, compiled, 2, &device.upload(&vec![X; n])?, &mut y, 7)?;
            assert!(y.download()?.iter().map(|y| y.to_f32()).eq(expected[..n].iter().copied()));
        }
        Ok(())
    })
}
