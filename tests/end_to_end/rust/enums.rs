//! Enums, patterns, `Option` and `?`.

use super::same_as_rust;
use crate::Outcome;
use wavesmith::prelude::*;

same_as_rust! {
    patterns_nest_and_have_guards {
        #[derive(Clone, Copy)]
        enum Shape {
            Point,
            Square(u32),
            Box { width: u32, height: u8 },
        }

        fn shape(n: u32) -> Shape {
            use Shape::*;
            match n % 5 {
                0 => Point,
                1 | 2 => Square(n),
                _ => Box { width: n / 3, height: n as u8 % 7 },
            }
        }

        fn f(n: u32) -> u32 {
            match (shape(n), shape(n / 7)) {
                (Shape::Point, Shape::Point) => 1,
                (Shape::Square(side @ 10..=40), _) | (_, Shape::Square(side)) if side % 2 == 0 => side * side,
                (Shape::Box { height: 0, .. }, _) => 2,
                (Shape::Box { width, height }, other) => width * height as u32 + matches!(other, Shape::Point) as u32,
                (Shape::Point | Shape::Square(_), _) => 3,
            }
        }
    }

    options_leave_early {
        fn half(n: u32) -> Option<u32> { n.is_multiple_of(2).then_some(n / 2) }
        fn quarter_less_three(n: u32) -> Option<u32> { half(half(n)?)?.checked_sub(3) }
        fn checked(n: u32) -> Result<u32, u8> {
            let half = half(n).ok_or(7)?;
            if half > 40 { Err(9) } else { Ok(half) }
        }

        fn f(n: u32) -> u32 {
            let Some(third) = Some(n / 3).filter(|&third| third != 4) else { return 12345 };
            let (mut rest, mut halvings) = (n + 1, 0);
            while let Some(next) = half(rest) {
                (rest, halvings) = (next, halvings + 1);
            }
            let mut best = None;
            if let Some(x) = quarter_less_three(n) && x > 2 {
                best = Some((x, third));
            }
            let error = checked(n).unwrap_or_else(|error| 50 + error as u32);
            best.take().map_or(third, |(x, y)| x * y) + (halvings << 12) + (best.is_none() as u32) + (error << 20)
        }
    }

    plain_enums_are_numbers_and_have_an_order {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        enum Level {
            Low = 2,
            #[default]
            Middle,
            High = 200,
        }
        const LEVELS: [Level; 3] = [Level::High, Level::Low, Level::Middle];

        fn f(n: u32) -> u32 {
            let (a, b) = (LEVELS[n as usize % 3], LEVELS[n as usize / 3 % 3]);
            let order = match a.cmp(&b) {
                std::cmp::Ordering::Less => 1,
                std::cmp::Ordering::Equal => 2,
                std::cmp::Ordering::Greater => 3,
            };
            a.max(b) as u32 + (order << 8) + (((a == Level::default()) as u32) << 12)
        }
    }

    a_pattern_binds_into_what_it_borrows {
        enum Slot {
            Empty,
            Full([u32; 3]),
        }

        fn f(n: u32) -> u32 {
            let mut slots = [Slot::Empty, Slot::Full([1, n, 3]), Slot::Full([n, 5, n % 2])];
            if let Slot::Full([first, .., last]) = &mut slots[n as usize % 3] {
                std::mem::swap(first, last);
                *first += 100;
            }
            let mut all = 0;
            for slot in &slots {
                all = all * 31 + match slot {
                    Slot::Empty => 7,
                    Slot::Full([a, rest @ ..]) => a + rest[0] * rest[1],
                };
            }
            all
        }
    }
}

#[test]
fn an_enum_is_a_parameter() -> Outcome {
    #[kernels]
    mod device {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Step {
            Double,
            Square,
        }

        const fn width(step: Step) -> u32 {
            if matches!(step, Step::Double) { 2 } else { 3 }
        }

        #[kernel(workgroup = 64)]
        pub fn run<const STEP: Step = { Step::Square }>(x: u32, y: &mut [u32]) {
            const WIDTH: u32 = width(STEP);
            let copies = [x; WIDTH];
            y[0] = match STEP {
                Step::Double => copies.iter().sum(),
                Step::Square => copies.iter().product(),
            };
        }
    }
    let gpu = Device::emulator(Target::Gfx942);
    let mut y = gpu.zeros(1)?;
    device::run::launch(&gpu, 1, 5, &mut y)?;
    assert_eq!(y.download()?, [125]);
    Ok(())
}
