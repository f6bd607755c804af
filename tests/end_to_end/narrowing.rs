//! 64-bit integers are computed in 32 bits where they can be: at the cost of `u32`s, and with the right values.

use crate::Outcome;
use crate::listing::code;
use wavesmith::prelude::*;

/// Defines each kernel for `I = u32` and for `I = usize`, and lists the pairs with the number of instructions that the
/// second may have beyond the first.
macro_rules! twins {
    ($($name:ident $arguments:tt, $extra:literal { $($body:tt)* })*) => {
        #[kernels]
        mod narrow {
            type I = u32;
            $(#[kernel(workgroup = 64)] pub fn $name $arguments { $($body)* })*
        }

        #[kernels]
        mod wide {
            type I = usize;
            $(#[kernel(workgroup = 64)] pub fn $name $arguments { $($body)* })*
        }

        fn twins() -> Vec<([Kernel; 2], usize)> {
            vec![$(([narrow::$name::kernel(), wide::$name::kernel()], $extra)),*]
        }
    };
}

twins! {
    strided(x: &[f32], y: &mut [f32]), 0 {
        let i = global_id().x as I;
        y[i] = x[i * 2 + 1] + x[i - 1] + x[i + 1];
    }
    divided(x: &[f32], y: &mut [f32], n: u32), 0 {
        let i = global_id().x as I;
        if i < x.len() as I {
            y[i] = x[i / 32] * x[i % 32] + x[i / 3 + i % n as I] + (i >> 2) as f32;
        }
    }
    summed(x: &[f32], y: &mut [f32], n: u32), 0 {
        let (i, mut sum) = (global_id().x as I, 0.0);
        for k in 0..n as I {
            sum += x[i + k];
        }
        #[unroll(4)]
        for k in (0..n as I).rev() {
            sum += x[k];
        }
        for k in 0..24 as I {
            sum += x[local_id().x as I * 24 + k];
        }
        y[i] = sum;
    }
    carried(x: &[f32], y: &mut [u32], n: u32), 0 {
        let (mut best, mut count) = (0 as I, 0 as I);
        for k in local_id().x as I..n as I {
            if x[k] > x[best] {
                best = k;
                count += 1;
            }
        }
        y[global_id().x] = (best / 3 + count / 5) as u32;
    }
    grid_stride(x: &[f32], y: &mut [f32], stride: u32), 0 {
        let mut i = global_id().x as I;
        while i < x.len() as I {
            y[i] = x[i / 3];
            i += stride as I;
        }
    }
    gathered(ids: &[i32], x: &[f32], y: &mut [f32]), 0 {
        y[global_id().x] = x[ids[global_id().x] as I];
    }
    // A 64-bit argument takes two words, and two instructions to saturate.
    by_argument(y: &mut [u32], n: I), 3 {
        let i = global_id().x as I;
        y[i / n] = (i % n) as u32;
    }
    // The products may pass 32 bits, where a `u32` would wrap back into the slice.
    quadrupled(x: &[f32], y: &mut [f32]), 1 {
        let i = global_id().x as I;
        y[i] = x[i * 4] + x[i * 4 + 1] + x[i * 4 + 2];
    }
    rows(x: &[f32], y: &mut [f32], n: u32), 4 {
        let (row, column) = (group_id().x as I, local_id().x as I);
        y[row * n as I + column] = x[column];
    }
}

#[test]
fn a_wide_index_costs_what_a_narrow_one_does() -> Outcome {
    let is_work = |line: &&str| !["s_nop", "s_wait", "s_delay"].iter().any(|it| line.starts_with(it));
    let mut wrong = Vec::new();
    for (kernels, extra) in twins() {
        let [narrow, wide] = kernels.map(|kernel| kernel.compile(Target::Gfx942));
        let compiled = [narrow?, wide?];
        let [narrow, wide] =
            [0, 1].map(|i| code(&compiled[i]).into_iter().filter(is_work).collect::<Vec<_>>());
        if wide.len() > narrow.len() + extra {
            wrong.push(format!("{}\n{}\n\n{}", compiled[0].symbol(), narrow.join("\n"), wide.join("\n")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    Ok(())
}

/// Uses each expression of the `u64`s `a` and `b`, which were `u32`s, in each way that narrowing tells apart. The
/// operands are loaded afresh for each use, so that the uses share nothing.
macro_rules! extremes {
    (|$a:ident, $b:ident| $($row:expr;)*) => {
        #[kernel(workgroup = 64)]
        fn extremes(operands: &mut [[u32; 2]], x: &[u32], y: &mut [[u32; 5]], rows: u32) {
            let (case, mut slot) = (global_id().x, global_id().x * rows);
            $({
                fn value(pair: [u32; 2]) -> u64 {
                    let ($a, $b) = (pair[0] as u64, pair[1] as u64);
                    $row
                }
                y[slot] = [
                    x[value(operands[case]) as usize],
                    value(operands[case]).min(0xffff_ffff) as u32,
                    (value(operands[case]) < operands[case][1] as u64) as u32,
                    (value(operands[case]) <= 6) as u32,
                    value(operands[case]) as u32,
                ];
                slot += 1;
            })*
        }

        const ROWS: &[(&str, fn(u64, u64) -> u64)] = &[$((stringify!($row), |$a, $b| $row)),*];
    };
}

extremes! { |a, b|
    a + b;
    a * 2 + 1 + (b & 1);
    a * 12 + b;
    a * b + 3;
    (a << 31) | b;
    a.wrapping_sub(b);
    (a + b).wrapping_sub(3);
    (a * 3).wrapping_sub(b & 7).max(b % 5);
    a.wrapping_sub(1).wrapping_add(b);
    (a as i32 as u64).min(b + 2);
    (a * b).wrapping_mul(b).wrapping_add(1);
    (a + b) / 3 + a % (b | 1);
    (a >> 1) / (b * 4 + 1) + (a >> 1) % (b * b + 1);
    if a + b < 9 { (a + b) / 3 } else { a * 5 };
    {
        let (mut sum, mut count) = (a, 0u64);
        for k in a + a..(b & 3) + 4 {
            count += k;
        }
        for _k in 0..3u64 {
            sum += b;
            count += 0x5555_5556;
        }
        sum + count / 0x8000_0000
    };
    if a < b { (b - 1 - a) / 3 } else { a.wrapping_sub(b).wrapping_sub(1) / 3 };
    {
        let mut last = 0u64;
        for k in (a..b.min(a + 3)).rev() {
            last += k / 3 + k.wrapping_sub(a).wrapping_sub(1) % 7;
        }
        last
    };
    {
        let mut i = a;
        while i < b {
            i += 0x7fff_ffff;
        }
        i
    };
}

#[test]
fn narrowed_values_are_right_at_the_extremes() -> Outcome {
    let edges = [0, 1, 2, 3, 7, 1 << 16, 0x1555_5556, (1 << 30) - 1, 1 << 30, 1 << 31, !2, !1, !0];
    let pairs: Vec<[u32; 2]> = edges.iter().flat_map(|&a| edges.map(|b| [a, b])).collect();
    let xs: Vec<u32> = (100..140).collect();
    let device = Device::emulator(Target::Gfx942);
    let (mut operands, mut y) = (device.upload(&pairs)?, device.zeros(pairs.len() * ROWS.len())?);
    extremes::launch(&device, 3, &mut operands, &device.upload(&xs)?, &mut y, ROWS.len() as u32)?;
    for (&[a, b], results) in pairs.iter().zip(y.download()?.chunks(ROWS.len())) {
        for (&(text, host), &got) in ROWS.iter().zip(results) {
            let value = host(a.into(), b.into());
            let expected = [
                xs.get(value as usize).copied().unwrap_or(0),
                u32::try_from(value).unwrap_or(u32::MAX),
                (value < b.into()).into(),
                (value <= 6).into(),
                value as u32,
            ];
            assert_eq!(got, expected, "{text} of {a:#x} and {b:#x}");
        }
    }
    Ok(())
}

#[kernels]
mod fields {
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Entry {
        key: u32,
        rank: u32,
    }

    /// A saturated number is stored as a field, which follows the address as an index would.
    #[kernel(workgroup = 32)]
    pub fn stored(y: &mut [u32], a: u32) {
        let mut entries = lds::<[Entry; 32]>();
        let i = local_id().x as usize;
        entries[i] = Entry { key: (a as usize * 4).min(0xffff_ffff) as u32, rank: 1 };
        y[i] = entries[i].key + entries[i].rank;
    }
}

#[test]
fn only_an_index_may_saturate_early() -> Outcome {
    let device = Device::emulator(Target::Gfx1201);
    let mut y = device.zeros(1)?;
    fields::stored::launch(&device, 1, &mut y, 1 << 28)?;
    assert_eq!(y.download()?, [(1 << 30) + 1]);
    Ok(())
}
