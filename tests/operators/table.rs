//! Runs a table of expressions on every pair of edge values, in every way and on every target.

use std::fmt::Debug;
use wavesmith::prelude::*;
use wavesmith::{Buffer, Compiled, Element, Error, Kernel};

/// Defines a test. Each row is `expression [=> what it is on the host] [, where it is defined];`, and `$widen`
/// takes its result `$r` to the type of the output.
macro_rules! table {
    (
        $name:ident($a:ident, $b:ident, $c:ident: $input:ty) -> $output:ty,
        |$r:ident| $widen:expr, $tolerance:expr, [$($edge:expr),* $(,)?];
        $($row:expr $(=> $host:expr)? $(, $defined:expr)?;)*
    ) => {
        #[test]
        fn $name() {
            #[wavesmith::kernel(workgroup = 32)]
            #[allow(unused_variables, reason = "not every table has three operands")]
            fn rows<const UNIFORM: bool, const CONSTANT_AS: u32, const CONSTANT_BS: u32, const STRIDE: u32>(
                operands: &[[$input; 3]],
                output: &mut [$output],
                row_count: u32,
            ) {
                let case = if UNIFORM { group_id().x } else { global_id().x };
                let is_idle = case >= operands.len() || UNIFORM && local_id().x != 0;
                let edges = [$($edge),*];
                #[unroll]
                for i in 0..CONSTANT_AS {
                    #[unroll]
                    for j in 0..CONSTANT_BS {
                        if is_idle {
                            continue;
                        }
                        let $a = if CONSTANT_AS > 1 { edges[i * STRIDE] } else { operands[case][0] };
                        let $b = if CONSTANT_BS > 1 { edges[j] } else { operands[case][1] };
                        let $c = if CONSTANT_AS > 1 { edges[(i * STRIDE + j) % edges.len()] } else { operands[case][2] };
                        let mut slot = ((i * CONSTANT_BS + j) * operands.len() + case) * row_count;
                        $(
                            let $r = $row;
                            output[slot] = $widen;
                            slot += 1;
                        )*
                    }
                }
            }

            // The rows are written for every type at once, so some are trivial for one.
            #[allow(unused_variables, clippy::unnecessary_cast, clippy::useless_conversion)]
            fn host([$a, $b, $c]: [$input; 3]) -> Vec<Option<$output>> {
                vec![$(table!(@first $($defined,)? true).then(|| {
                    let $r = table!(@first $($host,)? $row);
                    $widen
                })),*]
            }

            $crate::table::Table {
                kernel: rows::kernel(),
                launch: |device, compiled, groups, operands, output, row_count| {
                    rows::launch_with(device, compiled, groups, operands, output, row_count)
                },
                host,
                rows: &[$(stringify!($row)),*],
                edges: &[$($edge),*],
                tolerance: $tolerance,
            }
            .check();
        }
    };
    (@first $first:expr $(, $rest:expr)*) => { $first };
}

type Launch<I, O> = fn(&Device, &Compiled, u32, &Buffer<[I; 3]>, &mut Buffer<O>, u32) -> Result<(), Error>;

/// The error that a float result may have: relative, and besides that absolute.
#[derive(Clone, Copy)]
pub struct Tolerance(pub f64, pub f64);

pub const EXACT: Tolerance = Tolerance(0.0, 0.0);

pub trait Output: Element + Copy + Debug + Default {
    fn agrees(self, expected: Self, tolerance: Tolerance) -> bool;
}

impl Output for u64 {
    fn agrees(self, expected: u64, _: Tolerance) -> bool {
        self == expected
    }
}

impl Output for f64 {
    fn agrees(self, expected: f64, Tolerance(relative, absolute): Tolerance) -> bool {
        let is_near = expected.is_finite() && (self - expected).abs() < relative * expected.abs() + absolute;
        self.to_bits() == expected.to_bits() || self.is_nan() && expected.is_nan() || is_near
    }
}

pub struct Table<'a, I: Element, O: Output> {
    pub kernel: Kernel,
    pub launch: Launch<I, O>,
    pub host: fn([I; 3]) -> Vec<Option<O>>,
    pub rows: &'a [&'a str],
    pub edges: &'a [I],
    pub tolerance: Tolerance,
}

/// Which operands are what.
#[derive(Clone, Copy, Debug)]
struct Way {
    uniform: bool,
    constant_a: bool,
    constant_b: bool,
}

fn is_thorough() -> bool {
    std::env::var_os("WAVESMITH_THOROUGH").is_some()
}

impl<I: Element + Copy + Debug, O: Output> Table<'_, I, O> {
    pub fn check(&self) {
        let way = |uniform, constant_a, constant_b| Way { uniform, constant_a, constant_b };
        let mut wrong = Vec::new();
        let everything = is_thorough();
        let turn = self.rows.len() + size_of::<I>();
        let targets = crate::targets::kinds_among(Target::ALL, turn);
        for (index, &target) in targets.iter().enumerate() {
            let mut ways = vec![way(false, false, false), way(true, false, false)];
            // Constants make long kernels, so in a quick run the targets take turns with them.
            let constants = [
                way(false, true, true),
                way(false, false, true),
                way(true, false, true),
                way(false, true, false),
            ];
            let mine = |&(which, _): &(usize, Way)| everything || (which + turn) % targets.len() == index;
            ways.extend(constants.into_iter().enumerate().filter(mine).map(|(_, way)| way));
            ways.into_iter().for_each(|way| self.run(target, way, &mut wrong));
        }
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }

    /// Notes the first wrong result of each row.
    fn run(&self, target: Target, way: Way, wrong: &mut Vec<String>) {
        let (edges, count) = (self.edges, self.edges.len());
        let split = |constant| if constant { (count, 1) } else { (1, count) };
        let ((constant_as, given_as), (constant_bs, given_bs)) =
            (split(way.constant_a), split(way.constant_b));
        // A quick run makes a constant of every third first operand.
        let stride = if is_thorough() || count < 6 { 1 } else { 3 };
        let constant_as = constant_as.div_ceil(stride);
        let triple = |a: usize, b: usize| [edges[a], edges[b], edges[(a + b) % count]];
        let operands: Vec<_> =
            (0..given_as * given_bs).map(|case| triple(case / given_bs, case % given_bs)).collect();
        let options = Options::new()
            .param("UNIFORM", u32::from(way.uniform))
            .param("STRIDE", stride as u32)
            .param("CONSTANT_AS", constant_as as u32)
            .param("CONSTANT_BS", constant_bs as u32);
        let compiled = self
            .kernel
            .compile_with(target, &options)
            .unwrap_or_else(|error| panic!("{target}, {way:?}: {error}"));
        let device = Device::emulator(target);
        let cases = constant_as * constant_bs * operands.len();
        let mut output = device.upload(&vec![O::default(); cases * self.rows.len()]).unwrap();
        let groups = operands.len().div_ceil(if way.uniform { 1 } else { 32 }) as u32;
        let given = device.upload(&operands).unwrap();
        (self.launch)(&device, &compiled, groups, &given, &mut output, self.rows.len() as u32)
            .unwrap_or_else(|error| panic!("{target}, {way:?}: {error}"));
        let (mut reported, mut compared) = (vec![false; self.rows.len()], vec![false; self.rows.len()]);
        for (index, results) in output.download().unwrap().chunks(self.rows.len()).enumerate() {
            let (constants, [a, b, c]) = (index / operands.len(), operands[index % operands.len()]);
            let [constant_a, constant_b, constant_c] =
                triple(constants / constant_bs * stride, constants % constant_bs);
            let (a, c) = if way.constant_a { (constant_a, constant_c) } else { (a, c) };
            let inputs = [a, if way.constant_b { constant_b } else { b }, c];
            for (row, (&got, expected)) in results.iter().zip((self.host)(inputs)).enumerate() {
                compared[row] |= expected.is_some();
                if let Some(expected) = expected.filter(|&expected| !got.agrees(expected, self.tolerance))
                    && !std::mem::replace(&mut reported[row], true)
                {
                    let row = self.rows[row];
                    wrong.push(format!(
                        "{target}, {way:?}: `{row}` of {inputs:?} is {got:?}, not {expected:?}"
                    ));
                }
            }
        }
        // A constant first operand skips some edges, so only the other ways must define every row.
        let undefined = self.rows.iter().zip(compared).filter(|&(_, compared)| !compared && !way.constant_a);
        wrong.extend(undefined.map(|(row, _)| format!("`{row}` is defined for none of the operands")));
    }
}
