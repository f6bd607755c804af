//! `usize` and `isize`, which have 64 bits.

use super::same_as_rust;
use crate::Outcome;
use wavesmith::prelude::*;

same_as_rust! {
    a_usize_has_64_bits {
        const BIG: usize = 70_000 * 70_000;
        const ROWS: usize = if BIG > 1 << 32 { 3 } else { 2 };

        fn f(n: u32) -> u32 {
            let (size, xs) = (n as usize, [n; ROWS]);
            let signed = size as isize - 50;
            let high = (size * BIG + xs.len()) >> 32;
            (high + size.wrapping_sub(9) / BIG + size.leading_zeros() as usize + (signed >> 40) as usize % 7) as u32
                ^ (usize::BITS + size_of::<usize>() as u32)
        }
    }
}

#[test]
fn any_integer_indexes_and_none_wraps_into_range() -> Outcome {
    #[kernel(workgroup = 64)]
    fn pick(indexes: &[i64], x: &[u32], y: &mut [[u32; 4]]) {
        let i = indexes[global_id().x];
        y[global_id().x] = [x[i], x[i as usize], x[i as i8], x[i as u16]];
    }
    let device = Device::emulator(Target::Gfx942);
    let (indexes, x) = ([2, -1, 1 << 32 | 1, 255, i64::MIN], Vec::from_iter(1..=300u32));
    let mut y = device.zeros(indexes.len())?;
    pick::launch(&device, 1, &device.upload(&indexes)?, &device.upload(&x)?, &mut y)?;
    let at = |i: i64| usize::try_from(i).ok().and_then(|i| x.get(i).copied()).unwrap_or(0);
    assert_eq!(y.download()?, indexes.map(|i| [at(i), at(i), at((i as i8).into()), at((i as u16).into())]));
    Ok(())
}
