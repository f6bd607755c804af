//! For each kernel of the corpus: a launch, and the results that the host computes for it.

mod arithmetic;
mod control;
mod memory;
pub mod movers;
mod peers;
pub mod products;
mod sharing;

use bytemuck::Pod;
use wavesmith_runtime::target::Target;

/// Work-items in a workgroup, for all kernels but `positions`.
const WG: usize = 256;

pub struct Case {
    pub kernel: &'static str,
    pub groups: [u32; 3],
    pub workgroup: [u32; 3],
    /// The explicit arguments, in order.
    pub arguments: Vec<Argument>,
}

pub enum Argument {
    Value(Vec<u8>),
    Buffer {
        before: Vec<u8>,
        after: Expected,
    },
    /// So many bytes of dynamic LDS.
    Lds(u32),
}

pub enum Expected {
    Bytes(Vec<u8>),
    /// `f32` values, each within this relative error.
    Close(Vec<f32>, f32),
}

impl Expected {
    /// Describes the first difference.
    pub fn mismatch(&self, found: &[u8]) -> Option<String> {
        match self {
            Self::Bytes(bytes) => {
                assert_eq!(bytes.len(), found.len());
                let (word, (wanted, found)) =
                    bytes.chunks(4).zip(found.chunks(4)).enumerate().find(|(_, (a, b))| a != b)?;
                Some(format!("word {word} has the bytes {found:02x?}, not {wanted:02x?}"))
            }
            Self::Close(values, error) => {
                let found = found.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
                let close = |wanted: f32, found: f32| (found - wanted).abs() <= error * wanted.abs();
                let (index, (wanted, found)) =
                    values.iter().zip(found).enumerate().find(|(_, (a, b))| !close(**a, *b))?;
                Some(format!("element {index} is {found}, not {wanted}"))
            }
        }
    }
}

pub fn all(target: Target) -> Vec<Case> {
    let wave = target.wave_size() as usize;
    [peers::cases(), arithmetic::cases(), control::cases(), memory::cases(), sharing::cases(wave)]
        .into_iter()
        .flatten()
        .filter(|case| case.kernel != "gemm_f16" || target != Target::Gfx1030)
        .collect()
}

fn case<const N: usize>(kernel: &'static str, groups: u32, arguments: [Argument; N]) -> Case {
    Case { kernel, groups: [groups, 1, 1], workgroup: [WG as u32, 1, 1], arguments: arguments.into() }
}

fn one_wave(target: Target, kernel: &'static str, arguments: impl IntoIterator<Item = Argument>) -> Case {
    let arguments = arguments.into_iter().collect();
    Case { kernel, groups: [1; 3], workgroup: [target.wave_size(), 1, 1], arguments }
}

fn bytes<T: Pod>(values: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}

fn value<T: Pod>(value: T) -> Argument {
    Argument::Value(bytes(&[value]))
}

fn count(count: usize) -> Argument {
    value(count as u32)
}

fn changes<T: Pod>(before: &[T], after: &[T]) -> Argument {
    Argument::Buffer { before: bytes(before), after: Expected::Bytes(bytes(after)) }
}

fn input<T: Pod>(values: &[T]) -> Argument {
    changes(values, values)
}

/// What an output holds wherever the kernel does not write.
const UNTOUCHED: u32 = 0xa5a5_a5a5;

fn output<T: Pod>(values: impl IntoIterator<Item = T>) -> Argument {
    let after = bytes(&values.into_iter().collect::<Vec<_>>());
    Argument::Buffer { before: vec![UNTOUCHED as u8; after.len()], after: Expected::Bytes(after) }
}

fn approximately(values: Vec<f32>, error: f32) -> Argument {
    Argument::Buffer { before: vec![0; 4 * values.len()], after: Expected::Close(values, error) }
}

/// Seeded random bits.
fn random<T: Pod>(seed: u64, count: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    fastrand::Rng::with_seed(seed).fill(bytemuck::cast_slice_mut(&mut values));
    values
}

/// Seeded values between -32 and 32, none of them zero.
fn floats(seed: u64, count: usize) -> Vec<f32> {
    random::<i32>(seed, count).into_iter().map(|bits| (bits | 1) as f32 / (1 << 26) as f32).collect()
}

/// Work-items of a `MAP` kernel: two workgroups, the second with a partial wave and some idle ones.
const ITEMS: usize = 300;

/// A `MAP` kernel on the given inputs.
fn map_over<T: Pod, R: Pod>(kernel: &'static str, [a, b]: [Vec<T>; 2], one: impl Fn(T, T) -> R) -> Case {
    case(kernel, 2, [input(&a), input(&b), output(a.iter().zip(&b).map(|(&x, &y)| one(x, y))), count(ITEMS)])
}

/// A `MAP` kernel on random bits, and on all zeros and all ones.
fn map<T: Pod, R: Pod>(kernel: &'static str, one: impl Fn(T, T) -> R) -> Case {
    let inputs = [0, 1].map(|side| {
        let mut values = random::<T>(side as u64, ITEMS);
        for (n, value) in values[..4].iter_mut().enumerate() {
            bytemuck::bytes_of_mut(value).fill([0, 0xff][n >> side & 1]);
        }
        values
    });
    map_over(kernel, inputs, one)
}
