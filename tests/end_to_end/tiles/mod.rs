//! Tiles and matrices against references on the host, under the checker.
//!
//! The data are small whole numbers with no pattern, so sums are exact in any order and results must be equal.

mod attention;
mod closures;
pub mod code;
mod elements;
mod epilogues;
mod functions;
mod gemm;
mod graph;
mod holding;
mod lds;
mod machine;
mod matrices;
mod nibbles;
mod odd_shapes;
mod ordering;
mod origins;
mod plans;
mod positions;
mod products;
mod requests;
mod shapes;
mod shared_work;
mod single;
mod subtiles;
mod views;

use crate::Outcome;
use wavesmith::prelude::*;
use wavesmith::{Error, MatrixElement, MatrixView, MatrixViewMut};

/// Whether to run the long form of each test, which `WAVESMITH_LONG=1` asks for.
pub fn is_long() -> bool {
    std::env::var_os("WAVESMITH_LONG").is_some()
}

/// Runs on one of each kind among those targets, and says which one a failure is from. A kernel that multiplies
/// leaves out gfx1030.
#[track_caller]
pub fn on(
    targets: &[Target],
    kernel: &Kernel,
    options: &Options,
    run: impl Fn(&Device, &Compiled) -> Outcome,
) -> Outcome {
    for target in crate::targets::kinds_among(targets, kernel.name().len()) {
        println!("{} on {target}", kernel.name());
        match kernel.compile_with(target, options) {
            Err(error) if error.to_string().contains("gfx1030 has no matrix instruction") => {}
            compiled => run(&Device::emulator(target), &compiled?)?,
        }
    }
    Ok(())
}

#[track_caller]
pub fn everywhere(kernel: &Kernel, run: impl Fn(&Device, &Compiled) -> Outcome) -> Outcome {
    on(Target::ALL, kernel, &Options::new(), run)
}

pub fn parameters<const N: usize>(values: [(&str, u32); N]) -> Options {
    values.into_iter().fold(Options::new(), |options, (name, value)| options.param(name, value))
}

/// How many instructions start with that.
fn count(compiled: &Compiled, start: &str) -> usize {
    crate::listing::starting(compiled, start).len()
}

/// The texts of the kernel's remarks, one to a line.
fn remarks(compiled: &Compiled) -> String {
    compiled.remarks().iter().map(|remark| format!("{}\n", remark.text())).collect()
}

pub trait Number: MatrixElement + Into<f64> {
    fn of(value: f64) -> Self;
}

macro_rules! numbers {
    ($($ty:ty),* => $value:ident $conversion:block) => {$(
        impl Number for $ty {
            fn of($value: f64) -> Self $conversion
        }
    )*};
}

numbers!(i8, u8, i32, u32, f32 => value { value as Self });
numbers!(f64 => value { value });
numbers!(f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f6e2m3, f6e3m2, f4e2m1, e8m0 => value { Self::from_f32(value as f32) });

/// A matrix on the host.
#[derive(Clone)]
pub struct Grid {
    rows: u32,
    pub cols: u32,
    values: Vec<f64>,
}

impl Grid {
    pub fn new(rows: u32, cols: u32, value: impl Fn(u32, u32) -> f64) -> Grid {
        let value = &value;
        Grid {
            rows,
            cols,
            values: (0..rows).flat_map(|row| (0..cols).map(move |col| value(row, col))).collect(),
        }
    }

    /// From -3 to 3, which every signed type holds.
    pub fn random(rows: u32, cols: u32, seed: u32) -> Grid {
        Grid::new(rows, cols, |row, col| {
            let mixed = (row << 16 ^ col).wrapping_add(seed << 26).wrapping_mul(0x9e37_79b9);
            f64::from(((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 16) % 7) - 3.0
        })
    }

    /// Each element differs from the others within 2,048 of it, and `f16` holds them all.
    pub fn numbered(rows: u32, cols: u32) -> Grid {
        Grid::new(rows, cols, |row, col| f64::from((row * cols + col) % 2048 + 1))
    }

    /// Zero outside it.
    pub fn at(&self, row: u32, col: u32) -> f64 {
        if row < self.rows && col < self.cols { self.values[(row * self.cols + col) as usize] } else { 0.0 }
    }

    fn row(&self, row: u32) -> &[f64] {
        &self.values[(row * self.cols) as usize..][..self.cols as usize]
    }

    pub fn map(&self, map: impl Fn(f64) -> f64) -> Grid {
        Grid::new(self.rows, self.cols, |row, col| map(self.at(row, col)))
    }

    fn t(&self) -> Grid {
        Grid::new(self.cols, self.rows, |row, col| self.at(col, row))
    }

    /// `self * otherᵀ`.
    fn times(&self, other: &Grid) -> Grid {
        Grid::new(self.rows, other.rows, |row, col| {
            self.row(row).iter().zip(other.row(col)).map(|(a, b)| a * b).sum()
        })
    }

    pub fn elements<T: Number>(&self) -> Vec<T> {
        self.values.iter().map(|&value| T::of(value)).collect()
    }

    pub fn upload<T: Number>(&self, device: &Device) -> Result<Matrix<T>, Error> {
        device.upload_matrix(&self.elements(), self.rows, self.cols)
    }

    #[track_caller]
    fn assert_near<T: Number>(&self, matrix: &Matrix<T>, tolerance: impl Fn(f64) -> f64) {
        assert_eq!((matrix.rows(), matrix.cols()), (self.rows, self.cols));
        let found = matrix.download().unwrap().into_iter().map(Into::into);
        let is_near = |found: f64, expected: f64| (found - expected).abs() <= tolerance(expected);
        let wrong: Vec<_> = (0..)
            .zip(found.zip(&self.values))
            .filter(|&(_, (found, &expected))| !is_near(found, expected))
            .collect();
        if let Some((index, (found, expected))) = wrong.first() {
            let (row, col) = (index / self.cols, index % self.cols);
            panic!("{} of {matrix:?} are wrong: ({row}, {col}) is {found}, not {expected}", wrong.len());
        }
    }

    #[track_caller]
    pub fn assert_is<T: Number>(&self, matrix: &Matrix<T>) {
        self.assert_near(matrix, |_| 0.0);
    }
}

/// A matrix in the midst of a larger one, so that a read past its edge changes a result and a write there is seen.
struct Framed<T: Number> {
    whole: Matrix<T>,
    rows: u32,
    cols: u32,
    left: u32,
}

impl<T: Number> Framed<T> {
    const BORDER: f64 = 4.0;

    fn new(device: &Device, grid: &Grid, left: u32, stride: u32) -> Result<Self, Error> {
        let Grid { rows, cols, .. } = *grid;
        let mut whole = device.zeros_matrix_strided(rows + 2, stride, stride)?;
        whole.upload(&vec![T::of(Self::BORDER); ((rows + 2) * stride) as usize])?;
        let mut framed = Framed { whole, rows, cols, left };
        framed.view_mut().upload(&grid.elements())?;
        Ok(framed)
    }

    /// With its rows aligned to 16 bytes.
    fn aligned(device: &Device, grid: &Grid) -> Result<Self, Error> {
        let unit = device.zeros_matrix::<T>(1, 1)?.stride();
        Self::new(device, grid, unit, (grid.cols + 1).next_multiple_of(unit) + unit)
    }

    /// With an odd stride, and aligned to no more than an element.
    fn odd(device: &Device, grid: &Grid) -> Result<Self, Error> {
        Self::new(device, grid, 2, (grid.cols + 3) | 1)
    }

    fn view(&self) -> MatrixView<'_, T> {
        self.whole.view(1..=self.rows, self.left..self.left + self.cols).unwrap()
    }

    fn view_mut(&mut self) -> MatrixViewMut<'_, T> {
        self.whole.view_mut(1..=self.rows, self.left..self.left + self.cols).unwrap()
    }

    /// The border must be as it was.
    #[track_caller]
    fn assert_near(&self, grid: &Grid, tolerance: impl Fn(f64) -> f64) {
        let whole = Grid::new(self.whole.rows(), self.whole.cols(), |row, col| {
            let (row, col) = (row.wrapping_sub(1), col.wrapping_sub(self.left));
            if row < self.rows && col < self.cols { grid.at(row, col) } else { Self::BORDER }
        });
        whole.assert_near(&self.whole, tolerance);
    }

    #[track_caller]
    fn assert_is(&self, grid: &Grid) {
        self.assert_near(grid, |_| 0.0);
    }
}
