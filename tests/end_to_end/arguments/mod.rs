//! Structs, enums, options, tables of pointers and dynamic LDS, as Rust's `launch` passes them.

mod launchers;

use crate::Outcome;
use passing::*;
use wavesmith::prelude::*;
use wavesmith::{Error, ErrorKind, Groups};

/// One that preloads its arguments, and one that does not.
const TARGETS: [Target; 2] = [Target::Gfx942, Target::Gfx1201];

#[kernels]
mod passing {
    use wavesmith::prelude::*;

    #[repr(i16)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Sign {
        Minus = -1,
        Plus = 1,
    }

    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Group {
        pub scale: f16,
        pub qs: [i8; 3],
    }

    /// It has padding after `used`, in each group and at its end.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Block {
        pub used: bool,
        pub offset: isize,
        pub groups: [Group; 2],
        pub sign: Sign,
    }

    #[derive(Clone, Copy)]
    pub enum Act {
        Keep,
        Square,
    }

    /// rustc would reorder these fields.
    pub struct Settings {
        pub shift: i8,
        pub extra: *const f32,
        pub taps: [bf16; 2],
        pub pair: (bool, f32),
    }

    #[repr(C, packed)]
    #[derive(Clone, Copy)]
    pub struct Packed<T> {
        pub first: u8,
        pub inner: T,
    }

    #[repr(C, align(16))]
    #[derive(Clone, Copy)]
    pub struct Aligned(pub u64, pub Sign);

    // No kernel could take these, which must not keep the module from compiling.
    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct Link(pub *const Link, pub for<'a> fn(&'a u8));
    pub struct Borrowed<'a, 'b>(pub &'a [u8], pub &'b [u8]);
    pub struct Unsized(pub [u8]);

    /// Takes one of everything, and reverses its results through dynamic LDS.
    #[kernel(workgroup = 64)]
    pub fn everything(blocks: &[Block], bias: Option<&[f32]>, act: Act, settings: Settings, y: &mut [f32]) {
        let mut staged = lds_dynamic::<f32>();
        let i = local_id().x;
        let block = blocks[i];
        let mut x = block.groups[1].scale.to_f32() * block.groups[1].qs[2] as f32 + block.offset as f32;
        x = if block.used { x * block.sign as i16 as f32 } else { 0.0 };
        x = x * settings.taps[1].to_f32() + settings.shift as f32;
        if let Act::Square = act {
            x *= x;
        }
        if let Some(bias) = bias {
            x += bias[i] + 100.0;
        }
        if settings.pair.0 && !settings.extra.is_null() {
            x += settings.pair.1 * unsafe { *settings.extra };
        }
        staged[i] = x;
        barrier();
        y[i] = staged[staged.len() - 1 - i];
    }

    #[kernel(workgroup = 64)]
    pub fn echo<const N: u32 = 3>(
        tag: u8,
        block: Block,
        last: [u16; N],
        count: usize,
        blocks: &mut [Block],
        sums: &mut [usize],
    ) {
        if local_id().x == 0 {
            blocks[1] = block;
            sums[0] = count + tag as usize + last[tag % 4] as usize;
        }
    }

    #[kernel(workgroup = 64)]
    pub fn repack(shift: u8, packed: Packed<u64>, aligned: Aligned, x: &[Packed<Group>], y: &mut [Aligned]) {
        let i = local_id().x;
        y[i] = Aligned((packed.inner >> shift) + aligned.0 + x[i].inner.qs[1] as u64, aligned.1);
    }

    #[kernel(workgroup = 64)]
    pub fn optional(
        #[aligned(16)] a: Option<&Matrix<f32>>,
        t: Option<&Tensor<f32, 3>>,
        out: Option<&mut Matrix<f32>>,
        seen: Option<&mut [u32]>,
        flags: &mut [bool],
    ) {
        if let (Some(a), Some(out)) = (a, out) {
            out.store(0, 0, a.load::<4, 16>(0, 0) + 1.0);
        }
        if local_id().x == 0 {
            flags[0] = seen.is_some();
            flags[1] = t.is_some();
            let Some(seen) = seen else { return };
            seen[0] = if let Some(t) = t { t.size(1) } else { 9 };
        }
    }

    #[kernel(workgroup = 64)]
    pub fn layers(table: &[*const f32], bias: *const f32, y: &mut [f32]) {
        let layer = table[local_id().x];
        let bias = if bias.is_null() { 0.5 } else { unsafe { *bias } };
        y[local_id().x] = if layer.is_null() { -1.0 } else { bias + unsafe { *layer.add(1) } };
    }

    #[kernel(workgroup = 64)]
    pub fn mirror(y: &mut [[u32; 3]]) {
        let mut rows = lds_dynamic::<[u32; 3]>();
        let mut own = lds::<[u8; 65]>();
        let i = local_id().x;
        own[i] = i as u8;
        rows[i] = [i, rows.len(), 5];
        barrier();
        y[i] = rows[63 - i];
        y[i][2] += own[63 - i] as u32;
    }
}

fn block(n: i8) -> Block {
    let group = |k: i8| Group { scale: f16::from_f32(f32::from(k) / 2.0), qs: [k, n, -n - k] };
    let sign = if n % 2 == 0 { Sign::Minus } else { Sign::Plus };
    Block { used: n != 2, offset: isize::from(n) - 3, groups: [group(7), group(n + 1)], sign }
}

fn refusal(outcome: Result<impl std::fmt::Debug, Error>) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
    error.to_string()
}

#[test]
fn a_struct_has_rustcs_layout_and_zeros_for_padding() -> Outcome {
    use std::mem::offset_of;
    let (device, value) = (Device::emulator(Target::Gfx942), block(4));
    let blocks = device.upload(&[value; 2])?;
    let mut expected = [0; size_of::<Block>()];
    let mut set = |offset: usize, bytes: &[u8]| expected[offset..][..bytes.len()].copy_from_slice(bytes);
    set(offset_of!(Block, used), &[1]);
    set(offset_of!(Block, offset), &value.offset.to_le_bytes());
    set(offset_of!(Block, sign), &[0xff; 2]);
    for (index, group) in value.groups.iter().enumerate() {
        let start = offset_of!(Block, groups) + index * size_of::<Group>();
        set(start + offset_of!(Group, scale), &group.scale.to_le_bytes());
        set(start + offset_of!(Group, qs), &group.qs.map(|q| q as u8));
    }
    // SAFETY: it is the buffer's memory, and no kernel runs.
    let mut bytes = unsafe { device.buffer_from_raw::<[u8; size_of::<Block>()]>(blocks.address(), 2) };
    assert_eq!(bytes.download()?, [expected; 2]);

    // Any byte is a `bool`, but not every number is a `Sign`.
    expected[offset_of!(Block, used)] = 0x80;
    bytes.upload(&[expected; 2])?;
    assert_eq!(blocks.download()?, [value; 2]);
    bytes.upload(&[expected, [0; _]])?;
    assert_eq!(refusal(blocks.download()), "the buffer's `[1].sign` is 0, which is no `Sign`");
    Ok(())
}

#[test]
fn aggregates_are_passed_by_value() -> Outcome {
    for device in TARGETS.map(Device::emulator) {
        let (mut blocks, mut sums) = (device.upload(&[block(0); 2])?, device.zeros(1)?);
        echo::launch(&device, 1, 6, block(5), [10u16, 20, 30], 1 << 40, &mut blocks, &mut sums)?;
        assert_eq!((blocks.download()?, sums.download()?), (vec![block(0), block(5)], vec![(1 << 40) + 36]));
        let short = echo::launch(&device, 1, 6, block(5), [10u16, 20], 0, &mut blocks, &mut sums);
        assert!(refusal(short).ends_with("`last` must be a `[u16; 3]`, and is a `[u16; 2]`"));
    }
    Ok(())
}

#[test]
fn packed_and_aligned_structs_keep_their_layouts() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let x = device.upload(&[3, 4].map(|n| Packed { first: 9, inner: block(n).groups[0] }))?;
    let (packed, mut y) = (Packed { first: 9, inner: 0x1122_3344_5566_7788 }, device.zeros(2)?);
    repack::launch(&device, 1, 4, packed, Aligned(1 << 63, Sign::Minus), &x, &mut y)?;
    let found = Vec::from_iter(y.download()?.iter().map(|it| (it.0, it.1)));
    assert_eq!(found, [3, 4].map(|n| (0x8112_2334_4556_6778 + n, Sign::Minus)));
    Ok(())
}

#[test]
fn a_value_has_1_to_1024_bytes() -> Outcome {
    let compile = |n: u32| echo::kernel().compile_with(Target::Gfx942, &Options::new().param("N", n));
    let device = Device::emulator(Target::Gfx942);
    let (mut blocks, mut sums) = (device.zeros(0)?, device.zeros(1)?);
    let last: [u16; 512] = std::array::from_fn(|i| 100 * i as u16);
    echo::launch_with(&device, &compile(512)?, 1, 3, block(1), last, 0, &mut blocks, &mut sums)?;
    assert_eq!(sums.download()?, [303]);
    for (n, bytes) in [(0, 0), (513, 1026), (u32::MAX, 2 * u64::from(u32::MAX))] {
        let error = compile(n).unwrap_err();
        assert!(error.messages()[0].text().contains(&format!("`last` has {bytes} bytes")), "{error}");
    }
    Ok(())
}

#[test]
fn an_option_is_some_even_if_it_is_empty() -> Outcome {
    for device in TARGETS.map(Device::emulator) {
        let (a, t) = (device.upload_matrix(&[1.0, 2.0], 1, 2)?, device.zeros_tensor([1, 7, 0])?);
        let (mut out, mut seen, mut flags) = (device.zeros_matrix(1, 2)?, device.zeros(1)?, device.zeros(2)?);
        optional::launch(&device, 1, None, None, Some(&mut out), Some(&mut seen), &mut flags)?;
        assert_eq!((out.download()?, seen.download()?), (vec![0.0; 2], vec![9]));
        optional::launch(&device, 1, Some(&a), Some(&t), Some(&mut out), Some(&mut seen), &mut flags)?;
        assert_eq!((out.download()?, seen.download()?), (vec![2.0, 3.0], vec![7]));
        optional::launch(&device, 1, Some(&a), None, None, None, &mut flags)?;
        assert_eq!(flags.download()?, [false, false]);
        for mut empty in [device.zeros(0)?, device.null()] {
            flags.upload(&[false; 2])?;
            optional::launch(&device, 1, None, Some(&t), None, Some(&mut empty), &mut flags)?;
            assert_eq!((flags.download()?, empty.download()?), (vec![true, true], vec![]));
        }
    }
    Ok(())
}

#[test]
fn pointers_may_be_null_and_in_tables() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let (a, b, mut y) = (device.upload(&[1.0, 2.0])?, device.upload(&[3.0, 4.0])?, device.zeros(3)?);
    let table = device.upload(&[b.as_ptr(), std::ptr::null(), a.as_ptr()])?;
    for (bias, expected) in [(&device.null(), [4.5, -1.0, 2.5]), (&b, [7.0, -1.0, 5.0])] {
        // SAFETY: each pointer is null, or points to two numbers.
        unsafe { layers::launch(&device, 1, &table, bias, &mut y)? };
        assert_eq!(y.download()?, expected);
    }
    assert_eq!(table.download()?[2], a.as_ptr());
    Ok(())
}

#[test]
fn dynamic_lds_has_the_whole_elements_that_the_launch_gives() -> Outcome {
    for device in TARGETS.map(Device::emulator) {
        let mut y = device.zeros(64)?;
        // The kernel's own 65 bytes take 80.
        for bytes in [0, 12 * 50 + 11, 65536 - 80] {
            mirror::launch(&device, Groups::from(1).with_lds_bytes(bytes), &mut y)?;
            let len = bytes as u32 / 12;
            let row = |i: u32| if i < len { [i, len, 5 + i] } else { [0, 0, i] };
            assert_eq!(y.download()?, Vec::from_iter((0..64).rev().map(row)));
        }
        for bytes in [65536 - 79, 1 << 32] {
            let error = refusal(mirror::launch(&device, Groups::from(1).with_lds_bytes(bytes), &mut y));
            assert!(error.contains(&format!("80 bytes of LDS and the launch adds {bytes}")), "{error}");
        }
        assert!(refusal(mirror::launch(&device, 1, &mut y)).contains("`rows` is dynamic LDS"));
    }
    Ok(())
}
