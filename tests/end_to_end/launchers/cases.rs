//! For each element type, launches that take it in every form, described as bytes that any launcher can pass.
//!
//! The expected results are worked out on the host. Making a case also holds Rust's `launch` to them.

use wavesmith::prelude::*;
use wavesmith::{Element, Error, MatrixElement};

pub const TARGET: Target = Target::Gfx942;

/// An element type, as each language has it.
#[derive(Clone, Copy)]
pub struct Names {
    pub rust: &'static str,
    /// What it takes in memory.
    pub bits: usize,
    pub torch: &'static str,
    pub numpy: &'static str,
    /// What a pointer to it points to.
    pub c: &'static str,
}

const U32: Names = Names { rust: "u32", bits: 32, torch: "int32", numpy: "<u4", c: "uint32_t" };
const F32: Names = Names { rust: "f32", bits: 32, torch: "float32", numpy: "<f4", c: "float" };

pub struct Array {
    pub name: &'static str,
    pub ty: Names,
    /// In elements. The manifest's `count` of a slice of arrays is its last dimension.
    pub shape: Vec<usize>,
    /// The lengths, sizes and strides that follow its address, by their names in C.
    pub sizes: Vec<(&'static str, usize)>,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl Array {
    fn input(
        name: &'static str,
        ty: Names,
        shape: &[usize],
        sizes: &[(&'static str, usize)],
        bytes: Vec<u8>,
    ) -> Self {
        Array { name, ty, shape: shape.into(), sizes: sizes.into(), before: bytes.clone(), after: bytes }
    }

    fn output(
        name: &'static str,
        ty: Names,
        shape: &[usize],
        sizes: &[(&'static str, usize)],
        after: Vec<u8>,
    ) -> Self {
        Array { before: vec![0; after.len()], ..Array::input(name, ty, shape, sizes, after) }
    }

    /// As NumPy and PyTorch have it, where packed floats count by the byte.
    pub fn stored_shape(&self) -> Vec<usize> {
        let mut shape = self.shape.clone();
        let last = shape.last_mut().unwrap();
        *last = *last * self.ty.bits.min(8) / 8;
        shape
    }
}

/// An argument called `value`.
pub struct Number {
    /// Its value, as every language spells it.
    pub text: String,
    pub bits: u64,
}

/// One workgroup of a kernel whose arguments are the arrays, and then the number if there is one.
pub struct Case {
    pub symbol: String,
    pub kernel: Kernel,
    pub arrays: Vec<Array>,
    pub number: Option<Number>,
}

fn bits<T: Element>(element: T) -> u64 {
    wavesmith::__private::bits(element) as u64
}

/// Codes of that many bits each, from the lowest bit of the first byte up.
fn packed(codes: impl IntoIterator<Item = u64>, bits: usize) -> Vec<u8> {
    let stream: Vec<u8> =
        codes.into_iter().flat_map(|code| (0..bits).map(move |bit| (code >> bit & 1) as u8)).collect();
    stream.chunks(8).map(|byte| byte.iter().rev().fold(0, |high, bit| high << 1 | bit)).collect()
}

type SliceLaunch<T> = fn(
    &Device,
    u32,
    &Buffer<T>,
    &Buffer<[T; 2]>,
    &Buffer<T>,
    &mut Buffer<T>,
    &mut Buffer<u32>,
    T,
) -> Result<(), Error>;

fn slices<T: Element>(
    ty: Names,
    kernel: Kernel,
    launch: SliceLaunch<T>,
    make: fn(u32) -> T,
    (value, text): (T, &str),
) -> Result<Case, Error> {
    let (x, pairs) =
        (Vec::from_iter((0..9).map(make)), Vec::from_iter((0..3).map(|i| [make(i + 1), make(2 * i)])));
    let (p, lengths) = ([make(6), make(7)], [9, 3, 12]);
    let copied = [&x[..], &[pairs[2][0], p[1], value]].concat();
    let bytes = |elements: &[T]| packed(elements.iter().map(|&element| bits(element)), ty.bits);

    let device = Device::emulator(TARGET);
    let (mut y, mut seen) = (device.zeros(12)?, device.zeros(3)?);
    launch(
        &device,
        1,
        &device.upload(&x)?,
        &device.upload(&pairs)?,
        &device.upload(&p)?,
        &mut y,
        &mut seen,
        value,
    )?;
    assert_eq!((bytes(&y.download()?), seen.download()?), (bytes(&copied), lengths.into()), "{}", ty.rust);

    let arrays = vec![
        Array::input("x", ty, &[9], &[("len", 9)], bytes(&x)),
        Array::input("pairs", ty, &[3, 2], &[("len", 3)], bytes(pairs.as_flattened())),
        Array::input("p", ty, &[2], &[], bytes(&p)),
        Array::output("y", ty, &[12], &[("len", 12)], bytes(&copied)),
        Array::output("seen", U32, &[3], &[("len", 3)], packed(lengths.map(u64::from), 32)),
    ];
    let number = Some(Number { text: text.into(), bits: bits(value) });
    Ok(Case { symbol: format!("slices_{}", ty.rust), kernel, arrays, number })
}

macro_rules! slices {
    ($names:expr, $ty:ident, $make:expr, $value:expr, $text:expr) => {{
        #[kernel(workgroup = 64)]
        unsafe fn copy(
            x: &[$ty],
            pairs: &[[$ty; 2]],
            p: *const $ty,
            y: &mut [$ty],
            seen: &mut [u32],
            value: $ty,
        ) {
            let i = local_id().x;
            if i < x.len() {
                y[i] = x[i];
            } else if i == 63 {
                (y[9], y[10], y[11]) = (pairs[2][0], p.add(1).read(), value);
                (seen[0], seen[1], seen[2]) = (x.len(), pairs.len(), y.len());
            }
        }
        // SAFETY: `slices` gives `p` two elements.
        let launch: SliceLaunch<$ty> = |device, groups, x, pairs, p, y, seen, value| unsafe {
            copy::launch(device, groups, x, pairs, p, y, seen, value)
        };
        slices($names, copy::kernel(), launch, $make, ($value, $text))?
    }};
}

type MatrixLaunch<T> =
    fn(&Device, u32, &Matrix<T>, &Tensor<T, 3>, &mut Matrix<f32>, &mut Buffer<u32>) -> Result<(), Error>;

/// `make` gives an element with its bits and its value.
fn matrices<T: MatrixElement>(
    ty: Names,
    kernel: Kernel,
    launch: MatrixLaunch<T>,
    make: fn(u32) -> (T, u64, f32),
) -> Result<Case, Error> {
    let (a, t) = (Vec::from_iter((0..16).map(make)), Vec::from_iter((0..48).map(|i| make(i % 13))));
    let elements = |made: &[(T, u64, f32)]| Vec::from_iter(made.iter().map(|element| element.0));
    let bytes = |made: &[(T, u64, f32)]| packed(made.iter().map(|element| element.1), ty.bits);
    let widened = Vec::from_iter(a.iter().chain(&t[32..]).map(|element| element.2));
    let sizes = [2, 8, 8, 3, 2, 8, 16, 8];

    let device = Device::emulator(TARGET);
    let (mut c, mut seen) = (device.zeros_matrix(4, 8)?, device.zeros(8)?);
    let matrix = device.upload_matrix_strided(&elements(&a), 2, 8, 8)?;
    let tensor = device.upload_tensor_strided(&elements(&t), [3, 2, 8], [16, 8, 1])?;
    launch(&device, 1, &matrix, &tensor, &mut c, &mut seen)?;
    assert_eq!((&c.download()?, seen.download()?), (&widened, sizes.into()), "{}", ty.rust);

    let of_tensor = [("size0", 3), ("size1", 2), ("size2", 8), ("stride0", 16), ("stride1", 8)];
    let widened = packed(widened.iter().map(|value| value.to_bits().into()), 32);
    let arrays = vec![
        Array::input("a", ty, &[2, 8], &[("rows", 2), ("cols", 8), ("stride", 8)], bytes(&a)),
        Array::input("t", ty, &[3, 2, 8], &of_tensor, bytes(&t)),
        Array::output("c", F32, &[4, 8], &[("rows", 4), ("cols", 8), ("stride", 8)], widened),
        Array::output("seen", U32, &[8], &[("len", 8)], packed(sizes.map(u64::from), 32)),
    ];
    Ok(Case { symbol: format!("matrices_{}", ty.rust), kernel, arrays, number: None })
}

macro_rules! matrices {
    ($names:expr, $ty:ident, $make:expr, $to_f32:expr) => {{
        #[kernel(workgroup = 64)]
        fn widen(a: &Matrix<$ty>, t: &Tensor<$ty, 3>, c: &mut Matrix<f32>, seen: &mut [u32]) {
            c.store(0, 0, a.load::<2, 8>(0, 0).cast::<f32>());
            c.store(2, 0, t.at(2).load::<2, 8>(0, 0).cast::<f32>());
            if local_id().x == 0 {
                (seen[0], seen[1], seen[2]) = (a.rows(), a.cols(), a.stride());
                (seen[3], seen[4], seen[5]) = (t.size(0), t.size(1), t.size(2));
                (seen[6], seen[7]) = (t.stride(0) as u32, t.stride(1) as u32);
            }
        }
        matrices($names, widen::kernel(), widen::launch, |index| {
            let (make, to_f32): (fn(u32) -> $ty, fn($ty) -> f32) = ($make, $to_f32);
            (make(index), wavesmith::__private::bits(make(index)) as u64, to_f32(make(index)))
        })?
    }};
}

pub fn all() -> Result<Vec<Case>, Error> {
    let names = |rust, bits, torch, numpy, c| Names { rust, bits, torch, numpy, c };
    let mut cases =
        vec![slices!(names("bool", 8, "bool", "|b1", "bool"), bool, |i| i % 3 != 2, true, "true")];
    macro_rules! numbers {
        ($($ty:ident: $torch:literal $numpy:literal $c:literal, $make:expr, $to_f32:expr, $value:expr;)*) => {$(
            let ty = names(stringify!($ty), 8 * size_of::<$ty>(), $torch, $numpy, $c);
            let (value, text): ($ty, String) = $value;
            cases.push(slices!(ty, $ty, $make, value, &text));
            cases.push(matrices!(ty, $ty, $make, $to_f32));
        )*};
    }
    fn spelled<T: ToString>(value: T) -> (T, String) {
        let text = value.to_string();
        (value, text)
    }
    numbers! {
        u8: "uint8" "|u1" "uint8_t", |i| u8::MAX - i as u8, f32::from, spelled(200);
        u16: "uint16" "<u2" "uint16_t", |i| u16::MAX - i as u16, f32::from, spelled(60_000);
        u32: "uint32" "<u4" "uint32_t", |i| i << 28, |x| x as f32, spelled(u32::MAX - 1);
        u64: "uint64" "<u8" "uint64_t", |i| u64::from(i) << 60, |x| x as f32, spelled(u64::MAX - 1);
        i8: "int8" "|i1" "int8_t", |i| i as i8 - 5, f32::from, spelled(-100);
        i16: "int16" "<i2" "int16_t", |i| i as i16 - 5, f32::from, spelled(-30_000);
        i32: "int32" "<i4" "int32_t", |i| i as i32 - 5, |x| x as f32, spelled(i32::MIN + 1);
        i64: "int64" "<i8" "int64_t", |i| i64::from(i) - 5, |x| x as f32, spelled(i64::MIN + 1);
        f16: "float16" "<f2" "void", |i| f16::from_f32(i as f32 - 4.5), f32::from, (f16::from_f64(-0.3), "-0.3".into());
        bf16: "bfloat16" "<u2" "void", |i| bf16::from_f32(i as f32 - 4.5), f32::from, (bf16::from_f64(-0.3), "-0.3".into());
        f32: "float32" "<f4" "float", |i| i as f32 - 4.3, |x| x, spelled(-0.3);
        f64: "float64" "<f8" "double", |i| f64::from(i) - 4.3, |x| x as f32, spelled(-0.3);
    }
    macro_rules! byte_floats {
        ($($ty:ident: $torch:literal,)*) => {$(
            numbers! { $ty: $torch "|u1" "void", |i| $ty::from_bits(7 * i as u8 + 9), f32::from, ($ty::from_bits(200), f64::from($ty::from_bits(200)).to_string()); }
        )*};
    }
    byte_floats! {
        f8e4m3: "float8_e4m3fn",
        f8e5m2: "float8_e5m2",
        f8e4m3fnuz: "float8_e4m3fnuz",
        f8e5m2fnuz: "float8_e5m2fnuz",
        e8m0: "float8_e8m0fnu",
    }
    // Only matrices and tensors hold these.
    macro_rules! packed {
        ($($ty:ident: $bits:literal $torch:literal,)*) => {$(
            let ty = names(stringify!($ty), $bits, $torch, "|u1", "void");
            cases.push(matrices!(ty, $ty, |i| $ty::from_bits(5 * i as u8 + 1), f32::from));
        )*};
    }
    packed! {
        f6e2m3: 6 "uint8",
        f6e3m2: 6 "uint8",
        f4e2m1: 4 "float4_e2m1fn_x2",
        u4: 4 "uint8",
        i4: 4 "uint8",
    }
    Ok(cases)
}
