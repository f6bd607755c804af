//! Launches of the examples that have tiles, in shapes that between them take their different paths.

use std::ops::Range;

use wavesmith_runtime::isa::Dialect;
use wavesmith_runtime::object::CodeObject;
use wavesmith_runtime::object::parameter::{Form, parameters};
use wavesmith_sim::check::{Checker, RunError};
use wavesmith_sim::emulate::{Config, Launch, Memory, Program, launch};

use super::replay::{Trace, Tracer};

/// A problem's size. Edges and vast strides have paths of their own, so no one launch takes them all.
#[derive(Clone, Copy)]
pub struct Shape {
    rows: u32,
    /// The steps of the kernel's main loop.
    steps: u32,
    /// What the last step and the last tile lack.
    short: u32,
    /// Rows are too far apart for 32-bit offsets.
    is_vast: bool,
}

/// The cheapest comes first, since a mutant's first finding ends its runs.
pub const SHAPES: [Shape; 6] = [
    Shape { rows: 3, steps: 0, short: 0, is_vast: false },
    Shape { rows: 3, steps: 1, short: 3, is_vast: false },
    Shape { rows: 128, steps: 2, short: 0, is_vast: false },
    Shape { rows: 128, steps: 7, short: 0, is_vast: false },
    Shape { rows: 77, steps: 6, short: 3, is_vast: false },
    Shape { rows: 3, steps: 5, short: 3, is_vast: true },
];

impl Shape {
    /// The sizes of a matrix or a tensor, the elements of a slice, or a number.
    fn argument(self, kernel: &str, name: &str) -> Vec<u32> {
        let step = match kernel {
            "gemm_f32" | "gemm_f64" => 16,
            "gemm_i8" | "gemm_fp8" | "gemm_fp8_fnuz" | "attention" => 64,
            "gemm_mxfp4" => 256,
            "rmsnorm" => 512,
            _ => 32,
        };
        let (m, n, k) =
            (self.rows, self.rows.min(128 - self.short), (self.steps * step).saturating_sub(self.short));
        // Three tiles, so that each of the two workgroups has a whole one and part of another.
        let n = if kernel == "gemm_streamk" && !self.is_vast { 256 + n } else { n };
        match (kernel, name) {
            ("attention", "q" | "o") => vec![1, 1, m, 128 - self.short],
            ("attention", "k" | "v") => vec![1, 1, if self.is_vast { m } else { k }, 128 - self.short],
            ("paged_attention", "q" | "o") => vec![1, m.min(16), 128 - self.short],
            ("paged_attention", "k" | "v") => vec![1, 1, m.min(32), 128 - self.short],
            ("gemm_contract", "b") => vec![k, n],
            (_, "a" | "tokens" | "x" | "y") => vec![m, k],
            (_, "b") => vec![n, k],
            (_, "c" | "out") => vec![m, n],
            (_, "a_scales") => vec![m, k.div_ceil(32)],
            (_, "b_scales") => vec![n, k.div_ceil(32)],
            (_, "bias" | "order" | "gates") => vec![1, n],
            (_, "weight") => vec![1, k],
            (_, "weights") => vec![1, n, k],
            (_, "partials") => vec![if self.is_vast { m } else { 256 }, 128],
            (_, "flags" | "experts" | "table") => vec![0; 8],
            (_, "lengths") => vec![k],
            (_, "max_pages") => vec![8],
            (_, "scale" | "epsilon") => vec![0.01_f32.to_bits()],
            _ => panic!("{kernel} has a new parameter, `{name}`"),
        }
    }
}

/// The memory and arguments of a launch.
pub struct Problem {
    memory: Memory,
    arguments: Vec<u8>,
    groups: [u32; 3],
    workgroup: [u32; 3],
    /// The buffers through which waves hand data over.
    shared: Vec<Range<u64>>,
    flags: Option<u64>,
}

const CONFIG: Config = Config {
    threads: 1,
    step_limit: 1 << 24,
    resident_groups: 2,
    shuffle: None,
    stop_out_of_range: false,
    stop_at_nan: false,
};

impl Problem {
    pub fn new(name: &str, object: &CodeObject, shape: Shape) -> Self {
        let kernel = &object.kernels[0];
        let (mut memory, mut arguments) = (Memory::new(), vec![0; kernel.metadata.kernarg_bytes as usize]);
        let (mut shared, mut flags) = (Vec::new(), None);
        // Stores of equal values do not race, so the data have no short period. No byte starts a float that is not finite.
        let noise: Vec<u8> =
            (0..1_u32 << 14).map(|n| ((n * n).wrapping_mul(0x9e37_79b9) >> 24) as u8 & 0x37).collect();
        for parameter in parameters(&kernel.metadata.arguments, &kernel.source) {
            let own = parameter.fields[0].name.as_deref().unwrap();
            let given = shape.argument(name, own);
            let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
            let mut numbers = vec![0];
            match parameter.form {
                Form::Plain => numbers[0] = given[0].into(),
                Form::Slice => numbers.push(given.len() as u64),
                Form::Matrix | Form::Tensor => {
                    let stride = match given[given.len() - 2] {
                        _ if !shape.is_vast => 4096,
                        ..=4 => 1 << 29,
                        _ => 1 << 26,
                    };
                    numbers.extend(given.iter().map(|&size| u64::from(size)));
                    numbers.extend(vec![stride; given.len() - 1]);
                }
            }
            if parameter.form != Form::Plain {
                let bytes = parameter.bytes_spanned(&numbers);
                let address = memory.allocate(bytes).unwrap();
                numbers[0] = address;
                if parameter.is_mutable() {
                    shared.extend(matches!(own, "partials" | "flags").then_some(address..address + bytes));
                    flags = flags.or((own == "flags").then_some(address));
                } else if parameter.form == Form::Slice {
                    memory.write(address, &words(&given)).unwrap();
                } else if own == "order" {
                    memory.write(address, &words(&Vec::from_iter(0..given[1]))).unwrap();
                } else if bytes > 0 {
                    let [.., rows, cols] = given[..] else { unreachable!() };
                    let size = |elements: u64| (elements * parameter.element.unwrap().bits()).div_ceil(8);
                    for row in 0..u64::from(rows) {
                        let data = &noise[17 * row as usize..][..size(cols.into()) as usize];
                        memory.write(address + size(row * numbers.last().unwrap()), data).unwrap();
                    }
                }
            }
            parameter.check(&numbers).unwrap();
            parameter.lay_out(&numbers, &mut arguments);
        }
        let groups = [if name == "gemm_streamk" { 2 } else { 1 }, 1, 1];
        Self { memory, arguments, groups, workgroup: kernel.metadata.workgroup.unwrap(), shared, flags }
    }

    /// Clears the flags that the last launch has left.
    fn launch(&self) -> Launch<'_> {
        self.flags.into_iter().for_each(|flags| self.memory.write(flags, &[0; 8]).unwrap());
        Launch { groups: self.groups, workgroup: self.workgroup, arguments: &self.arguments, dynamic_lds: 0 }
    }

    /// The rule that the launch breaks.
    pub fn check(&self, checker: &Checker, program: &Program) -> Option<&'static str> {
        match checker.launch(&self.memory, program, &self.launch(), &CONFIG) {
            Ok(_) => None,
            Err(RunError::Finding(finding)) => Some(finding.rule),
            Err(error) => panic!("{error}"),
        }
    }

    pub fn trace(&self, object: &CodeObject, dialect: Dialect) -> Vec<Trace> {
        let kernel = &object.kernels[0];
        let tracer = Tracer { dialect, kernel, shared: &self.shared, traces: Default::default() };
        launch(&self.memory, &Program::new(object, kernel), &self.launch(), &CONFIG, &tracer).unwrap();
        tracer.traces.into_inner().unwrap()
    }
}
