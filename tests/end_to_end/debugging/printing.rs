//! `println!`, `dbg!` and formatted assertions, on the emulator.

use super::TARGETS;
use crate::Outcome;
use shapes::{Point, Shape};
use wavesmith::prelude::*;
use wavesmith::{ErrorKind, Profiler};

fn place(comment: &str) -> String {
    super::place(file!(), include_str!("printing.rs"), comment)
}

/// Defines a kernel that prints these messages, and a function that formats the same ones with rustc.
macro_rules! twins {
    ($kernel:ident, $host:ident, ($($name:ident: $ty:ty),*), $(($($message:tt)*))*) => {
        #[kernel(workgroup = 1)]
        fn $kernel($($name: $ty),*) {
            $(println!($($message)*);)*
        }

        fn $host($($name: $ty),*) -> String {
            let text = [$(format!($($message)*)),*].join("\n");
            text.lines().map(|line| format!("[workgroup 0, work-item 0] {line}\n")).collect()
        }
    };
}

twins! {
    numbers, numbers_on_host, (i: i8, u: u64, f: f32, d: f64, h: f16, b: bool, w: u8),
    ("{i} {i:?} {i:+} {i:5} {i:<5}| {i:é^7} {i:05} {i:x} {i:#X} {i:#010b} {i:+#o} {i:e} {i:02x?}")
    ("{u} {u:#x} {u:.2e} {u:E} {u:>+24} {u:.3}")
    ("{f} {f:?} {f:+.2} {f:08.1} {f:<9.3?}| {f:e} {f:+012.3E} {f:.0} {d} {d:?} {d:.1e} {d:*^12.4}")
    ("{h} {h:?} {h:7.2} {h:e} {b} {b:6}| {b:>6?} {b:.2} {:4}| {:?} {:>3.1}", "ab", "a\"b", "xyz")
    ("{{{1} {} {0} {} {n}}} {0:2$} {:.*} {f:w$.w$}", i, u, w as usize, f, n = b, w = w as usize)
}

#[test]
fn numbers_are_formatted_as_rustc_formats_them() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let cases = [
        (0, 0, 0.0, -0.0, false, 0),
        (-128, u64::MAX, -1.25e-7, 1e300, true, 3),
        (100, 1 << 32, f32::NAN, f64::NEG_INFINITY, true, 9),
        (-3, 1255, 2.5, 0.1, false, 1),
        (7, 10, f32::INFINITY, -f64::NAN, false, 2),
    ];
    for (i, u, f, d, b, w) in cases {
        let h = f16::from_f32(f / 3.0);
        let (outcome, text) = device.capture(|device| numbers::launch(device, 1, i, u, f, d, h, b, w));
        assert_eq!(outcome.map(|()| text)?, numbers_on_host(i, u, f, d, h, b, w));
    }
    Ok(())
}

#[kernels]
mod shapes {
    #[derive(Clone, Copy, Debug)]
    pub struct Point {
        pub x: f32,
        pub tags: [u8; 2],
    }

    #[derive(Clone, Copy, Debug)]
    pub enum Shape {
        Empty,
        Dot(Point),
        Line { from: Point, length: (u32,) },
    }

    fn shape(n: u32) -> (Shape, [Option<i16>; 2], [Point; 2], ()) {
        let point = Point { x: n as f32, tags: [n as u8, 200] };
        let shape = match n {
            0 => Shape::Empty,
            1 => Shape::Dot(point),
            _ => Shape::Line { from: point, length: (n,) },
        };
        (shape, [None, if n > 0 { Some(-1) } else { None }], [point, Point { x: 0.5, ..point }], ())
    }

    #[kernel(workgroup = 3)]
    pub fn show() {
        let all = shape(local_id().x);
        println!("{all:?}\n{:02x?}\n{all:#.1?}", &all.2);
    }
}

#[test]
fn aggregates_are_shown_as_derived_debug_shows_them() -> Outcome {
    let (outcome, text) = Device::emulator(Target::Gfx1201).capture(|device| shapes::show::launch(device, 1));
    let expected = (0..3).flat_map(|n| {
        let point = Point { x: n as f32, tags: [n as u8, 200] };
        let shape = [Shape::Empty, Shape::Dot(point), Shape::Line { from: point, length: (2,) }][n];
        let all = (shape, [None, (n > 0).then_some(-1i16)], [point, Point { x: 0.5, ..point }], ());
        let text = format!("{all:?}\n{:02x?}\n{all:#.1?}", &all.2);
        Vec::from_iter(text.lines().map(|line| format!("[workgroup 0, work-item {n}] {line}\n")))
    });
    assert_eq!(outcome.map(|()| text)?, String::from_iter(expected));
    Ok(())
}

/// Each work-item whose number is a multiple of 35 counts to `steps`.
#[kernel(workgroup = 72)]
pub fn counts(y: &mut [u32], steps: u32) {
    let i = global_id().x;
    if i % 35 == 0 {
        for step in 0..steps {
            print!("{step},");
        }
        println!();
        y[i] = 1 + dbg!(i * 2); // dbg
    }
    assert!(steps < 3 || i < 70, "{steps} steps are too many for {}", i); // steps
}

/// What [`counts`] prints for two steps.
pub fn counted(groups: u32) -> String {
    let lines = (0..72 * groups).step_by(35).map(|i| {
        let position = format!("[workgroup {}, work-item {}]", i / 72, i % 72);
        format!("{position} 0,1,\n{position} [{}] i * 2 = {}\n", place("dbg"), i * 2)
    });
    lines.collect()
}

/// How [`counts`] fails for three steps.
pub fn too_many(target: Target) -> String {
    let (place, wave) = (place("steps"), 70 / target.wave_size());
    format!(
        "`counts` panicked at {place}, in workgroup 0, work-item 70 (wave {wave}, lane 6):\n3 steps are too many for 70"
    )
}

#[test]
fn each_work_item_has_its_lines_in_order() -> Outcome {
    for target in TARGETS {
        let device = Device::emulator(target);
        let mut y = device.zeros(144)?;
        let (outcome, text) = device.capture(|device| counts::launch(device, 2, &mut y, 2));
        assert_eq!(outcome.map(|()| text)?, counted(2));
        assert_eq!(y.download()?[105], 211);

        let (outcome, text) = device.capture(|device| counts::launch(device, 1, &mut y, 3));
        let error = outcome.unwrap_err();
        assert_eq!((error.kind(), error.to_string()), (ErrorKind::Fault, too_many(target)));
        assert!(text.contains("[workgroup 0, work-item 70] 0,1,2,\n"), "{text}");
    }
    Profiler::new(Target::Gfx942)
        .profile(|device| counts::launch(device, 1, &mut device.zeros(72)?, 2))
        .map(drop)
}

#[test]
fn a_full_buffer_says_what_was_lost_and_keeps_a_failure() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let mut y = device.zeros(72)?;
    // Three work-items each have three messages of 36 bytes, and one of 32.
    let mut launch =
        |bytes, steps| device.with_print_buffer(bytes).capture(|it| counts::launch(it, 1, &mut y, steps));
    assert_eq!(launch(420, 2).1, counted(1));
    let (_, text) = launch(419, 2);
    assert!(
        text.ends_with("\n`counts`: 1 of its messages did not fit in 419 bytes; all of them take 420\n"),
        "{text}"
    );
    assert_eq!(text.lines().count(), counted(1).lines().count());
    assert_eq!(launch(0, 3).0.unwrap_err().to_string(), too_many(Target::Gfx942));
    Ok(())
}

#[kernel(workgroup = 2 * WAVE_SIZE)]
fn tiles(a: &Matrix<f16>, limit: f32) {
    let t = a.load::<3, 5>(0, 0);
    let product = mma(a.load::<16, 16>(0, 0), a.load::<16, 16>(0, 0).t(), Tile::<f32, 16, 16>::zeros());
    for round in 0..a.rows() - 1 {
        println!("{round}: {:.1}", product.subtile_at::<2, 3>(0, 0) + round as f32);
    }
    println!("{:?}", (wave_id(), a.load_wave::<1, 2>(wave_id(), 0).cast::<i64>()));
    debug_assert_eq!(t, t);
    assert!(t.cast::<f32>() != limit - 0.5);
    assert!(t.cast::<f32>() < limit, "{} is too large", t.cast::<f32>().row_sum()); // sums
}

#[test]
fn a_tile_is_printed_once_and_a_mask_must_be_all_true() -> Outcome {
    let rows =
        |who: &str, lines: &[&str]| String::from_iter(lines.iter().map(|line| format!("[{who}] {line}\n")));
    let expected = [
        rows("workgroup 0", &["0: [", "    [ 30.0,  80.0, 130.0],", "    [ 80.0, 255.0, 430.0],", "]"]),
        rows("workgroup 0", &["1: [", "    [ 31.0,  81.0, 131.0],", "    [ 81.0, 256.0, 431.0],", "]"]),
        rows("workgroup 0, wave 0", &["(0, [", "    [0, 1],", "])"]),
        rows("workgroup 0, wave 1", &["(1, [", "    [5, 6],", "])"]),
    ];
    for target in TARGETS {
        let device = Device::emulator(target);
        let a = device.upload_matrix(&Vec::from_iter((0..15u8).map(f16::from)), 3, 5)?;
        let launch = |limit| device.capture(|device| tiles::launch(device, 1, &a, limit));
        let (outcome, text) = launch(15.0);
        assert_eq!(outcome.map(|()| text)?, expected.concat());
        let sums = "[\n    [10],\n    [35],\n    [60],\n] is too large";
        let message = format!("`tiles` panicked at {}, in workgroup 0:\n{sums}", place("sums"));
        assert_eq!(launch(14.0).0.unwrap_err().to_string(), message);
        assert!(
            launch(14.5)
                .0
                .unwrap_err()
                .to_string()
                .contains("assertion failed: t.cast::<f32>() != limit - 0.5")
        );
    }
    Ok(())
}

#[kernel(workgroup = 1)]
fn fails(n: u32, y: &mut [u32]) {
    y[0] = match n {
        0 => panic!("{n:#x} is zero"),
        1 => unreachable!("{}", n + 1),
        2 => todo!("case {n}"),
        3 => unimplemented!(),
        _ => n,
    };
    assert_eq!((n, true), (4, true), "for {}", "four");
    assert_ne!(n, y[0], "{{{n}}}");
}

#[test]
fn each_kind_of_panic_has_the_words_of_rusts() -> Outcome {
    let device = Device::emulator(Target::Gfx1201);
    let messages = [
        ":\n0x0 is zero",
        ":\ninternal error: entered unreachable code: 2",
        ":\nnot yet implemented: case 2",
        "assertion failed: unimplemented",
        ":\nassertion `left != right` failed: {4}\n  left: 4\n right: 4",
        ":\nassertion `left == right` failed: for four\n  left: (5, true)\n right: (4, true)",
    ];
    for (n, message) in (0..).zip(messages) {
        let error = fails::launch(&device, 1, n, &mut device.zeros(1)?).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    Ok(())
}

#[kernel]
fn traced<const TRACE: bool = false>(y: &mut [f32]) {
    let i = global_id().x;
    if TRACE {
        println!("{}", y[i]);
    }
    y[i] *= 2.0;
}

#[kernel]
fn untraced(y: &mut [f32]) {
    y[global_id().x] *= 2.0;
}

#[test]
fn a_print_that_is_switched_off_leaves_nothing() -> Outcome {
    let parts = |kernel: Kernel| {
        let compiled = kernel.compile(Target::Gfx942)?;
        let kernel = &wavesmith::__private::compiled_of(&compiled).kernel;
        Ok::<_, wavesmith::Error>((
            kernel.code.clone(),
            kernel.arguments.end(),
            kernel.source.printing.clone(),
        ))
    };
    assert_eq!(parts(traced::kernel())?, parts(untraced::kernel())?);
    Ok(())
}
