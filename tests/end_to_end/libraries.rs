//! Items of other modules, `cfg`, and kernels that macros write. `examples/library` crosses a crate's boundary.

use crate::Outcome;
use wavesmith::prelude::*;

/// What a kernel of one `&mut [u32]` leaves in 100 zeros.
macro_rules! output_of {
    ($kernel:path) => {{
        use $kernel as kernel;
        let device = Device::emulator(Target::Gfx942);
        let mut output = device.zeros(100)?;
        kernel::launch(&device, 1, &mut output)?;
        output.download()?
    }};
}

/// Writes the modules for the host and again for kernels, and defines a test that the expression is the same in both.
macro_rules! same_as_rust {
    ($name:ident { $(mod $module:ident $items:tt)* } { $($outer:item)* } |$n:ident| $value:expr) => {
        mod $name {
            use super::*;

            #[allow(dead_code, reason = "some items are there to be passed over")]
            mod host {
                $(mod $module $items)*
                $($outer)*
                pub fn f($n: u32) -> u32 { $value }
            }

            mod device {
                $(#[wavesmith::kernels] mod $module $items)*
                $($outer)*
                #[wavesmith::kernel]
                pub fn run(output: &mut [u32]) {
                    let $n = global_id().x;
                    output[global_id().x] = $value;
                }
            }

            #[test]
            fn is_as_in_rust() -> Outcome {
                assert_eq!(output_of!(device::run), (0..100).map(host::f).collect::<Vec<_>>());
                Ok(())
            }
        }
    };
}

same_as_rust! {
    paths_renames_and_globs {
        mod small {
            const STEP: u32 = 1;
            pub fn next(n: u32) -> u32 { inner(n) + STEP }
            pub(super) fn larger<T: PartialOrd>(a: T, b: T) -> T { if a > b { a } else { b } }
            fn inner(n: u32) -> u32 { n * 2 }
            pub fn r#loop(n: u32) -> u32 { self::inner(n) + super::large::next(n) }
        }
        mod large {
            use super::small::*;
            const STEP: u32 = 1000;
            pub fn next(n: u32) -> u32 { larger(inner(n), 90) + STEP }
            fn inner(n: u32) -> u32 { super::small::next(n) }
        }
        mod facade {
            pub use super::small::r#loop as again;
        }
    } {
        use facade::*;
        use small::next as small;
    }
    |n| small(n) + 3 * large::next(n) + again(n) + self::small::larger(n as f32, 7.5) as u32
}

same_as_rust! {
    types_and_constants {
        mod shapes {
            use super::{Settings, LENGTH};
            pub const PRIMES: [u32; 3] = [2, 3, 5];
            pub const LIMIT: u32 = 40;
            pub const BYTES: u32 = size_of::<u64>() as u32;
            pub type Word = u16;
            pub type Row = [Word; LENGTH];
            #[derive(Clone, Copy)]
            pub struct Pair { pub row: Row, pub weight: f32 }
            pub fn make(n: u32) -> Pair {
                Pair { row: [n as Word; LENGTH], weight: Settings::GAIN + super::OFFSET as f32 }
            }
        }
        mod sums {
            use super::shapes::{self, LIMIT, Pair};
            const OFFSET: u32 = 9;
            pub fn weigh(pair: &mut Pair, n: u32) -> u32 {
                pair.row[1] += shapes::Word::MAX / 2;
                match n {
                    LIMIT => OFFSET,
                    0..shapes::LIMIT => (pair.weight * -4.0) as u32,
                    _ => shapes::BYTES + super::OFFSET as u8 as u32,
                }
            }
        }
    } {
        const LENGTH: usize = 2;
        const OFFSET: i16 = -7;
        struct Settings;
        impl Settings { const GAIN: f32 = 1.5; }
    }
    |n| {
        let mut pair = shapes::make(n);
        let weight = sums::weigh(&mut pair, n);
        let shapes::Pair { row: [_, last], .. } = pair;
        weight + last as u32 * shapes::PRIMES[2]
    }
}

same_as_rust! {
    names_that_the_language_has_too {
        mod sync {
            pub fn shuffle(a: u32, b: u32) -> u32 { a * 100 + b }
        }
        mod own {
            struct Place { x: u32 }
            type Tile = u8;
            fn local_id() -> Place { Place { x: 7 } }
            pub fn place() -> u32 {
                let own = local_id().x;
                own + super::own::twice(own) + Tile::from(true) as u32
            }
            pub fn twice(n: u32) -> u32 { n * 2 }
        }
    } {}
    |n| sync::shuffle(n, own::place())
}

same_as_rust! {
    conditions {
        mod gated {
            #[cfg(test)]
            const STEP: u32 = 3;
            #[cfg(not(test))]
            const STEP: u32 = 4;

            struct Counts { seen: u32, #[cfg(not(test))] missed: Missing }

            #[cfg(any(test, windows))]
            #[cfg_attr(test, inline, must_use)]
            pub fn count(n: u32, #[cfg(not(test))] by: Missing) -> u32 {
                let mut counts = Counts { seen: n, #[cfg(not(test))] missed: missing() };
                #[cfg(test)]
                {
                    counts.seen += STEP;
                }
                #[cfg(not(test))]
                let counts = missing();
                match n {
                    #[cfg(not(test))]
                    1 => 0,
                    2 if cfg!(test) => 1,
                    _ => counts.seen,
                }
            }

            #[cfg(not(any(test, windows)))]
            pub fn count() {}
        }
    } {}
    |n| {
        #[cfg(not(test))]
        let n = 0;
        gated::count(n, #[cfg(not(test))] 1) + cfg!(not(test)) as u32
    }
}

#[kernel]
fn hinted(y: &mut [u32]) {
    #[cfg_attr(test, cache(nontemporal))]
    y[0] = 1;
    #[cfg(not(test))]
    y[1] = 1;
}

#[test]
fn a_condition_may_choose_an_annotation() -> Outcome {
    let compiled = hinted::kernel().compile(Target::Gfx942)?;
    let stores: Vec<_> = compiled.assembly().lines().filter(|line| line.contains("_store_")).collect();
    assert!(matches!(stores[..], [store] if store.contains(" nt")), "{stores:?}");
    Ok(())
}

macro_rules! library {
    ($(#[$meta:meta])* $vis:vis $name:ident: $ty:ty, $by:expr, $bias:literal, $op:tt, $hit:pat, $body:block, $first:stmt) => {
        #[kernels]
        $vis mod $name {
            $(#[$meta])*
            pub fn apply(n: $ty) -> $ty {
                $first;
                let terms = [<$ty>::from(n) * $by; $by];
                let scaled = terms[0] $op $bias;
                match n {
                    $hit => $body,
                    $bias | -9..=$bias => 0,
                    _ => scaled + $crate::libraries::ONE as $ty,
                }
            }

            pub const GROUP: u32 = 25 * $by;

            $(#[$meta])*
            #[kernel(workgroup = 25 * $by)]
            pub fn own(y: &mut [u32]) {
                y[global_id().x] = apply(global_id().x as $ty) as u32;
            }
        }
    };
}

const ONE: u8 = 1;

library!(#[doc = "Signed."] #[cfg(test)] pub(crate) signed: i32, 1 + 3, -2, -, 1 | 2, { 77 }, let _idle = 0);

mod twice {
    use super::*;
    library!(pub signed: i32, 1 + 3, -2, -, 1 | 2, { 77 }, barrier());
}

#[test]
fn a_macro_may_write_a_library() -> Outcome {
    let (signed, uniform) = (3, 4);
    #[kernel]
    fn both(y: &mut [u32]) {
        let n = global_id().x as i32 + uniform(0);
        y[n as u32] = (signed::apply(n) + twice::signed::apply(n)) as u32 / 2;
    }
    let expected: Vec<_> =
        (0..100).map(|n| if n == 1 || n == 2 { 77 } else { n * uniform + signed }).collect();
    assert_eq!(output_of!(signed::own), expected);
    assert_eq!(output_of!(both), expected);
    assert_eq!(signed::GROUP, 100);
    Ok(())
}

#[kernels]
mod output {
    pub fn write(y: &mut [u32]) {
        y[global_id().x] = 5;
    }
}

#[test]
fn a_function_may_have_the_name_of_one_of_rusts_macros() -> Outcome {
    use output::write;
    use std::fmt::Write;

    #[kernel]
    fn fives(y: &mut [u32]) {
        write(y);
    }
    let mut text = String::new();
    write!(text, "{}", output_of!(fives)[99]).unwrap();
    assert_eq!(text, "5");
    Ok(())
}

#[path = "../support/elsewhere.rs"]
mod elsewhere;

#[test]
fn a_mistake_that_compile_finds_is_in_its_own_file() {
    #[kernel]
    fn nap<const N: u32 = 1>() {
        elsewhere::rest::doze::<N>();
    }
    let error = nap::kernel().compile_with(Target::Gfx942, &Options::new().param("N", 500)).unwrap_err();
    assert!(error.to_string().contains("support/elsewhere.rs:6:15: "), "{error}");
}

same_as_rust! {
    imports_in_a_body {
        mod steps {
            pub const ONE: u32 = 1;
            pub fn double(n: u32) -> u32 { n * 2 }
            pub fn triple(n: u32) -> u32 { n * 3 }
        }
        mod walks {
            use self::{inner as own};
            struct Step { by: u32 }
            fn inner(n: u32) -> u32 { n + 7 }
            pub fn named(n: u32) -> u32 {
                use base::{double as grow, ONE as BY};
                use super::steps::{self as base};
                let first = grow(n) + base::ONE + BY;
                let inner = own(first);
                {
                    use super::steps::triple as grow;
                    let by = Step { by: grow(own(inner)) };
                    by.by
                }
            }
            pub fn globbed(n: u32) -> u32 {
                use super::{plain::*, steps::*};
                triple(inner(n)) + ONE + TEN
            }
        }
    } {
        mod plain { pub const TEN: u32 = 10; }
    }
    |n| {
        use {plain::*, walks::*};
        use steps::double as twice;
        named(twice(n)) + globbed(n) * TEN
    }
}

/// Writes layers of three items, which name those of the layer before by many routes.
macro_rules! layers {
    ($below:ident $layer:ident $($rest:ident)*) => {
        #[wavesmith::kernels]
        mod $layer {
            use super::$below as below;
            pub type Word = below::Word;
            pub fn first(n: Word) -> below::Word { below::first(n) + WIDTH }
            pub const WIDTH: Word = below::WIDTH + WAVE_SIZE % 2;
        }
        layers!($layer $($rest)*);
    };
    ($top:ident) => {};
}

mod layered {
    use super::*;

    const BASE: u32 = 2;

    #[kernels]
    mod l0 {
        pub type Word = u32;
        pub const WIDTH: Word = WAVE_SIZE / 32;
        pub fn first(n: Word) -> Word {
            n + super::BASE
        }
    }

    layers!(l0 l1 l2 l3 l4 l5 l6 l7 l8 l9 l10 l11 l12 l13 l14);

    #[test]
    fn an_item_that_many_routes_reach_travels_once() -> Outcome {
        #[kernel]
        fn top(y: &mut [u32]) {
            y[0] = l14::first(1);
        }
        assert_eq!(output_of!(top)[0], 1 + BASE + 14 * 2);
        Ok(())
    }
}

const NAMES: [&str; 2] = ["near", "far"];

/// It imports nothing of Wavesmith's.
#[wavesmith::kernels]
mod shared_with_the_host {
    use std::cmp::Ordering;
    use std::fmt::{self, Debug};

    type Result<T> = std::result::Result<T, Range>;

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Range {
        Near,
        #[cfg(not(test))]
        Missing(Missing),
        Far,
    }

    #[derive(Clone, Copy)]
    pub struct Scale {
        pub by: f16,
    }

    pub trait Described {
        fn describe(&self) -> String;
    }

    impl Scale {
        pub fn range(self) -> Result<Range> {
            match self.by.partial_cmp(&f16::ONE) {
                Some(Ordering::Greater) => Ok(Range::Far),
                _ => Err(Range::Near),
            }
        }

        pub fn name(self, _: impl Debug) -> &'static str {
            super::NAMES[usize::from(self.range().is_ok())]
        }

        #[cfg(not(test))]
        fn missing(self) -> Missing {}
    }

    impl fmt::Display for Scale {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(formatter, "{} ({})", self.by, self.name(()))
        }
    }

    impl Described for Scale {
        fn describe(&self) -> String {
            vec![self.to_string(); 2].join(" and ")
        }
    }

    pub fn scaled(scale: Scale, n: u32) -> u32 {
        (scale.by as f32 * n as f32) as u32
    }
}

#[test]
fn the_host_keeps_code_that_no_kernel_could_run() -> Outcome {
    use shared_with_the_host::{Described, Scale, scaled};

    #[kernel]
    fn thrice(y: &mut [u32]) {
        y[global_id().x] = scaled(Scale { by: 3.0 }, global_id().x);
    }
    assert_eq!(output_of!(thrice)[5], 15);
    assert_eq!(Scale { by: f16::from_f32(3.0) }.describe(), "3 (far) and 3 (far)");
    Ok(())
}
