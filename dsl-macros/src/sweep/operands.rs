//! What the sweep puts in a call's holes: operands of every kind, types and fixed numbers.

use std::sync::LazyLock;
use wavesmith_runtime::ir::Scalar;

/// One way to fill a hole. In its source text, `@` stands for a name that no other hole has.
#[derive(Clone, Default)]
pub struct Filler {
    /// What a pattern calls it.
    pub name: String,
    /// The kernel's arguments that it needs, each followed by a comma.
    pub arguments: String,
    /// The statements that declare it.
    pub setup: String,
    pub text: String,
}

/// Fillers that the compiler treats much alike. A quick run takes one of each kind.
pub type Kind = Vec<Filler>;

/// Text that needs no declaration but those of every kernel in the sweep.
pub fn written(text: &str) -> Filler {
    Filler { name: text.into(), text: text.into(), ..Filler::default() }
}

fn all_written(texts: &[&str]) -> Kind {
    texts.iter().copied().map(written).collect()
}

fn variable(name: &str, value: &str) -> Filler {
    Filler { name: name.into(), setup: format!("let mut @ = {value};"), ..written("@") }
}

fn argument(ty: &str) -> Filler {
    Filler { name: ty.into(), arguments: format!("@: {ty},"), ..written("@") }
}

impl Filler {
    /// The same declarations, used by another expression.
    fn used_as(self, text: &str) -> Filler {
        Filler { name: text.replace('@', &self.name), text: text.into(), ..self }
    }
}

/// A number that the compiler cannot know.
fn loaded(scalar: Scalar, index: &str) -> String {
    match scalar {
        Scalar::Bool => format!("input[{index}] > 0"),
        _ => format!("input[{index}] as {scalar}"),
    }
}

fn array(scalar: Scalar, length: u32) -> Filler {
    variable(&format!("[{scalar}; {length}]"), &format!("[{}; {length}]", loaded(scalar, "lane_id()")))
}

/// `load` is the method of matrices that gives that kind of tile.
fn tile(name: &str, load: &str, scalar: Scalar, [rows, columns]: [u32; 2]) -> Filler {
    let loaded = format!("matrix.{load}::<{rows}, {columns}>(0, 0)");
    let value =
        if scalar == Scalar::Bool { format!("{loaded} > 0") } else { format!("{loaded}.cast::<{scalar}>()") };
    variable(name, &value)
}

fn group_tile(scalar: Scalar, shape @ [rows, columns]: [u32; 2]) -> Filler {
    tile(&format!("Tile<{scalar}, {rows}, {columns}>"), "load", scalar, shape)
}

/// One filler for each scalar that the test admits.
fn each(admits: fn(Scalar) -> bool, filler: impl Fn(Scalar) -> Filler) -> Kind {
    Scalar::ALL.into_iter().filter(|&scalar| admits(scalar)).map(filler).collect()
}

fn is_any(_: Scalar) -> bool {
    true
}

fn is_number(scalar: Scalar) -> bool {
    scalar != Scalar::Bool
}

/// Whether a slice can hold it.
fn fills_bytes(scalar: Scalar) -> bool {
    scalar == Scalar::Bool || scalar.bits() >= 8
}

fn scalars() -> Vec<Kind> {
    use Scalar::*;
    let per_lane = |scalar: Scalar| variable(scalar.name(), &loaded(scalar, "lane_id()"));
    let uniform = |scalar: Scalar| variable(&format!("uniform {scalar}"), &loaded(scalar, "0"));
    let constants = ["0", "1", "-1", "1.5", "true", "u32::MAX", "i64::MIN", "f16::NAN", "WAVE_SIZE", "SIZE"];
    vec![
        each(|scalar| !scalar.is_code(), per_lane),
        each(Scalar::is_code, per_lane),
        [Bool, U8, I16, U32, I64, F16, Bf16, F32, F64, F8E4M3, F4E2M1].map(uniform).into(),
        all_written(&constants),
    ]
}

fn compounds() -> Vec<Kind> {
    use Scalar::*;
    let packed =
        [(F16, 2), (Bf16, 2), (I8, 4), (U8, 4), (F16, 8), (F4E2M1, 8), (F6E2M3, 16), (U32, 2), (Bool, 4)];
    let a_tile = "matrix.load::<16, 16>(0, 0)";
    let record =
        Filler { setup: "struct S@ { a: i32 } let mut @ = S@ { a: input[0] };".into(), ..written("@") };
    vec![
        packed.map(|(scalar, length)| array(scalar, length)).into(),
        vec![
            array(U32, 0),
            variable("nested array", "[[input[0]; 1]; 1]"),
            variable("array of tiles", &format!("[{a_tile}; 2]")),
            variable("array of one tile", &format!("[{a_tile}]")),
            variable("no tiles", &format!("[{a_tile}; 0]")),
        ],
        vec![
            variable("tuple", "(input[0] as u32, input[1] as u32)"),
            variable("tuple with a tile", &format!("({a_tile}, 1.0)")),
            written("(1, 0)"),
            record,
            variable("Prng", "Prng::seed_per_item(1)"),
        ],
    ]
}

fn tiles() -> Vec<Kind> {
    use Scalar::*;
    let square = |scalar| tile(&format!("Tile<{scalar}>"), "load", scalar, [32, 32]);
    let of_wave = |scalar| tile(&format!("WaveTile<{scalar}>"), "load_wave", scalar, [32, 32]);
    let shapes = [
        (U32, [32, 1]),
        (F32, [1, 32]),
        (F32, [1, 1]),
        (U32, [1, 1]),
        (Bool, [1, 1]),
        (F16, [3, 5]),
        (F4E2M1, [3, 5]),
        (F32, [16, 16]),
        (F8E4M3, [32, 128]),
        (F8E4M3, [128, 32]),
        (E8M0, [32, 4]),
    ];
    let mut others: Kind = shapes.map(|(scalar, shape)| group_tile(scalar, shape)).into();
    others.extend([Bool, U32, F16, F32].map(of_wave));
    others.extend(all_written(&[
        "Tile::zeros()",
        "Tile::<_, 32, 32>::splat(1)",
        "Tile::<f32, SIZE, 32>::zeros()",
    ]));
    vec![each(is_any, square), others]
}

fn memory() -> Vec<Kind> {
    let slice = || argument("&mut [u32]");
    let mut slices = each(fills_bytes, |scalar| argument(&format!("&mut [{scalar}]")));
    slices.extend(["&[f32]", "&mut [[f16; 2]]"].map(argument));
    slices.extend(["&mut @", "&mut @[1..]", "@[1..5]", "@[0]"].map(|text| slice().used_as(text)));
    slices.extend(
        ["[u32; 64]", "[[f32; 2]; 4]"].map(|ty| variable(&format!("lds {ty}"), &format!("lds::<{ty}>()"))),
    );

    let pointers = ["*mut u32", "*const f32", "*mut f16", "*mut bool", "*mut [i64; 2]"].map(argument).into();

    let (matrix, tensor) = (|| argument("&mut Matrix<f32>"), || argument("&mut Tensor<f32, 3>"));
    let mut matrices = each(is_number, |scalar| argument(&format!("&mut Matrix<{scalar}>")));
    matrices.extend(["&Matrix<f16>", "&Matrix<f32>", "&Tensor<f16, 2>"].map(argument));
    matrices.extend([tensor(), tensor().used_as("@.at(1)"), matrix().used_as("@.view(1, 2, 3, 4)")]);
    matrices.push(argument("*mut f32").used_as("Matrix::from_raw_parts_mut(@, 8, 8, 8)"));

    let shared = |scalar| variable(&format!("LdsTile<{scalar}>"), &format!("lds_tile::<{scalar}, 32, 32>()"));
    let ring = || variable("LdsRing", "lds_ring::<f32, 32, 32, 2>()");
    let mut in_lds = each(is_number, shared);
    in_lds.extend([ring(), ring().used_as("@[input[0] as u32]")]);
    let parts = ["@.subtile::<16, 32>(1, 0)", "@.wave_subtile::<32, 32>(0, 0)"];
    in_lds.extend(parts.map(|text| shared(Scalar::F32).used_as(text)));
    vec![slices, pointers, matrices, in_lds]
}

/// Expressions that have no value, no known type or no meaning.
fn oddities() -> Vec<Kind> {
    let valueless =
        ["()", "barrier()", "return", "panic!()", "loop {}", "[]", "[][0]", "bit_cast::<_>(1u32)"];
    let others = [
        "local_id()",
        "Ordering::SeqCst",
        "Scope::System",
        "gfx942",
        "f32",
        "_",
        "0..4",
        "\"text\"",
        "|a| a",
    ];
    vec![all_written(&valueless), all_written(&others)]
}

pub static OPERANDS: LazyLock<Vec<Kind>> =
    LazyLock::new(|| [scalars(), compounds(), tiles(), memory(), oddities()].concat());

/// What may stand in a cast or between angle brackets.
pub static TYPES: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    vec![
        each(|scalar| !scalar.is_code(), |scalar| written(scalar.name())),
        each(Scalar::is_code, |scalar| written(scalar.name())),
        all_written(&["[f16; 2]", "[u32; 0]", "[bool; 32]", "[_; 1]", "[[u8; 2]; 2]", "[f4e2m1; 8]"]),
        all_written(&[
            "Tile<f32, 32, 32>",
            "Tile<u32, 1, 1>",
            "WaveTile<u32, 32, 32>",
            "Tile<u8, _, _>",
            "Tile",
        ]),
        all_written(&["[Tile<u32, 32, 32>; 1]", "(u32, u32)", "()", "*mut u32", "[*mut u32; 1]", "Prng"]),
        all_written(&["_", "&[u32]", "Matrix<f32>", "LdsTile<f32, 32, 32>", "usize", "1", "'static"]),
    ]
});

/// What may stand for a length, a side or a count.
pub static SIZES: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    vec![
        all_written(&["0", "1", "3", "64", "255"]),
        all_written(&["32768", "32769", "4294967295", "4294967296"]),
        all_written(&["SIZE", "WAVE_SIZE", "{ SIZE - 33 }", "{ SIZE / 0 }", "_"]),
        all_written(&["-1", "1.5", "true", "f32", "input"]),
    ]
});
