//! How long instructions take, as the scheduler estimates it. We have measured nothing ourselves.
//!
//! There are five tables for each target:
//!
//! - [`Latencies`], in issue slots, for blocks without MMAs. They are those of an idle GPU.
//! - [`VectorIssue`], what can issue while an MMA runs.
//! - [`Clocks`], in clocks, for blocks of MMAs. They allow for other waves, and are our estimates unless a row says
//!   otherwise.
//! - [`MmaClocks`], the duration of each MMA. Some hazards last as long as an MMA does, so this table matters for
//!   correctness. The others affect only speed.
//! - [`WideMmaCost`], by which an MMA's shape is chosen.
//!
//! Arithmetic and scalar loads have the figures of LLVM 22's scheduling models, or on CDNA of Mesa's for scalar loads.
//! The other sources are:
//!
//! - *gpu-benches*: `gpu-latency` in RRZE-HPC/gpu-benches.
//! - *gcnasm*: `ubench` in carlushuang/gcnasm, on an MI308X.
//! - *Gluon*: AMD's gfx950-gluon-tutorials.
//! - *tinygrad*: the thread traces of gfx1100 and gfx1201 in tinygrad's `extra/sqtt`.

use crate::isa::{MatrixShape, Number, Unit};

bitflags::bitflags! {
    /// Kinds of MMA, by the type of the A and B operands, which decides their speed and their hazards.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Precision: u8 {
        const DOUBLE = 1;
        const SINGLE = 1 << 1;
        const HALF = 1 << 2;
        const BYTE = 1 << 3;
        const INTEGER = 1 << 4;
        /// An `f8f6f4` MMA, which selects its formats by modifiers, with at least one 8-bit operand.
        const SELECTED_BYTE = 1 << 5;
        /// An `f8f6f4` MMA whose operands both have 4 or 6 bits.
        const SELECTED_NARROW = 1 << 6;
    }
}

impl Precision {
    /// The kind of one MMA. `selectors` are its format modifiers for A and B, which index [`Number::SELECTABLE`].
    pub fn of(shape: MatrixShape, selectors: [u8; 2]) -> Self {
        let is_byte = |selector: u8| Number::SELECTABLE[usize::from(selector)].bits() == 8;
        match shape.a {
            Number::F64 => Self::DOUBLE,
            Number::F32 => Self::SINGLE,
            Number::I8 | Number::I4 => Self::INTEGER,
            Number::Selected if selectors.into_iter().any(is_byte) => Self::SELECTED_BYTE,
            Number::Selected => Self::SELECTED_NARROW,
            number if number.bits() == 8 => Self::BYTE,
            _ => Self::HALF,
        }
    }
}

/// The clocks in one *pass*, the unit in which AMD's guides give an MFMA's duration.
pub const PASS: u32 = 4;

/// The clocks for which a 16 x 16 MMA holds the matrix pipe, in the order of [`Precision`]'s bits; 0 where the target
/// has no such MMA. Sources: AMD's matrix instruction calculator, and `llc` 22 for gfx950 and gfx1250.
#[derive(Debug)]
pub struct MmaClocks([u32; 7]);

pub(super) const NO_MMA: MmaClocks = MmaClocks([0; 7]);
pub(super) const GFX90A_MMA: MmaClocks = MmaClocks([32, 32, 32, 0, 32, 0, 0]);
pub(super) const GFX942_MMA: MmaClocks = MmaClocks([32, 32, 16, 16, 16, 0, 0]);
pub(super) const GFX950_MMA: MmaClocks = MmaClocks([64, 32, 16, 16, 16, 32, 16]);
pub(super) const GFX1100_MMA: MmaClocks = MmaClocks([0, 0, 32, 0, 32, 0, 0]);
pub(super) const GFX1201_MMA: MmaClocks = MmaClocks([0, 0, 16, 8, 8, 0, 0]);
pub(super) const GFX1250_MMA: MmaClocks = MmaClocks([0, 16, 8, 8, 16, 16, 8]);

impl MmaClocks {
    pub fn of(&self, shape: MatrixShape, precision: Precision) -> u32 {
        match shape.blocks {
            1 => self.0[precision.bits().trailing_zeros() as usize] * u32::from(shape.m) / 16,
            // MMAs that compute several blocks at once have the same speed on every target that has them.
            _ if precision == Precision::DOUBLE => PASS * u32::from(shape.m),
            _ => PASS * u32::from(shape.m) / 2,
        }
    }
}

/// The time of a GEMM in 32 x 32 MMAs, as a percentage of its time in 16 x 16 ones that keep the matrix pipe busy for as
/// many clocks, in the order of [`Precision`]'s bits.
///
/// The larger shape takes more power, so a card at its power limit runs it at a lower clock. The figures are rounded
/// from the timing model's for the GEMM examples, and are 100 where those disagree or differ by under 2%.
#[derive(Debug)]
pub struct WideMmaCost([u32; 7]);

pub(super) const EQUAL_SHAPES: WideMmaCost = WideMmaCost([100; 7]);
pub(super) const GFX942_SHAPES: WideMmaCost = WideMmaCost([100, 103, 106, 105, 105, 100, 100]);
pub(super) const GFX950_SHAPES: WideMmaCost = WideMmaCost([100, 103, 100, 100, 100, 100, 105]);

impl WideMmaCost {
    /// The cost of each clock of an MMA, in percent.
    pub fn of(&self, shape: MatrixShape, precision: Precision) -> u32 {
        if shape.m > 16 { self.0[precision.bits().trailing_zeros() as usize] } else { 100 }
    }
}

/// The issue slots from an instruction to the first that can use its result without a stall.
#[derive(Debug)]
pub struct Latencies {
    valu: u32,
    trans: u32,
    /// From a plain vector instruction to an LDS or vector memory instruction that reads its result.
    valu_to_memory: u32,
    lds: u32,
    scalar_memory: u32,
    /// For a load that misses L2.
    vector_memory: u32,
    pub issue: VectorIssue,
    pub clocks: Clocks,
}

/// How vector instructions and MMAs share the vector unit's issue port, in slots. A plain instruction takes one.
///
/// A wave issues one instruction in a slot, so which ports its other instructions share does not affect their order.
#[derive(Debug)]
pub struct VectorIssue {
    /// From an MMA to the next vector instruction. The rest of the MMA's duration is its *shadow*, where vector
    /// instructions cost nothing.
    pub mma: u32,
    /// From a transcendental to the next vector instruction, and to the next transcendental.
    pub transcendental: u32,
    pub transcendental_pipe: u32,
    /// Whether packed `f32` arithmetic can issue in an MMA's shadow. If not, it waits for the matrix pipe to empty.
    pub hides_packed_f32: bool,
}

impl VectorIssue {
    /// The slots for which an instruction of that unit holds the port.
    pub fn of(&self, unit: Unit) -> u32 {
        match unit {
            Unit::Matrix => self.mma,
            Unit::Trans => self.transcendental,
            Unit::Valu => 1,
            _ => 0,
        }
    }
}

const ISSUE: VectorIssue =
    VectorIssue { mma: 1, transcendental: 1, transcendental_pipe: 4, hides_packed_f32: true };

/// The clocks that are allowed for things in a block of MMAs, where several waves keep the memory pipes busy.
#[derive(Debug)]
pub struct Clocks {
    /// From the issue of one of a wave's instructions to that of its next.
    pub slot: u32,
    /// From an LDS load to its result.
    pub lds: u32,
    /// From a global load to its result.
    pub memory: u32,
    /// From an LDS access to a barrier that waits for it. It is less than `lds`, because LDS stands idle for this
    /// time.
    pub lds_drain: u32,
    /// The gap between a wave's LDS loads at which they do not queue, and that between its stores.
    pub lds_spacing: u32,
    pub lds_store_spacing: u32,
    /// The same for its global accesses.
    pub memory_spacing: u32,
    /// A wait for an LDS load also covers those issued within this time after it, which saves wait instructions.
    pub lds_burst: u32,
    /// The same for global loads.
    pub memory_burst: u32,
    /// From signalling a barrier to its opening.
    pub barrier: u32,
    /// From a loop's last instruction to its first.
    pub branch: u32,
    /// How much MMA work it takes to cover a barrier and the first LDS reads after it. Software pipelining moves this
    /// much to the top of a loop.
    pub tail: u32,
}

const CDNA_CLOCKS: Clocks = Clocks {
    slot: 4,
    lds: 128,
    lds_drain: 96,
    memory: 880, // gpu-benches: MI300X, from memory
    lds_spacing: 32,
    lds_store_spacing: 48,
    memory_spacing: 128,
    lds_burst: 64,
    memory_burst: 256,
    barrier: 32,
    branch: 28,
    tail: 192,
};

pub(super) const CDNA: Latencies = Latencies {
    valu: 1,
    trans: 4,
    valu_to_memory: 1,
    lds: 11, // gcnasm: 32 to 48 clocks
    scalar_memory: 8,
    vector_memory: 114, // gpu-benches: 456 clocks from MI300X's Infinity Cache
    // LLVM's pull request 157968, which unpacks such instructions among MFMAs.
    issue: VectorIssue { hides_packed_f32: false, ..ISSUE },
    clocks: CDNA_CLOCKS,
};
/// MMAs take twice as long here as on CDNA 3, which leaves time to wait for more reads at once.
pub(super) const CDNA2: Latencies = Latencies {
    // Mesa's ACO: a transcendental has no pipe of its own here.
    issue: VectorIssue { transcendental: 4, ..ISSUE },
    vector_memory: 147, // gpu-benches: 587 clocks from MI210's memory
    clocks: Clocks { lds: 192, memory: 800, lds_burst: 160, memory_burst: 384, tail: 256, ..CDNA_CLOCKS },
    ..CDNA
};
/// LDS has twice as many banks here as on CDNA 3.
pub(super) const CDNA4: Latencies = Latencies {
    lds: 15, // Gluon: 50 to 70 clocks
    // Gluon: an MFMA of 32 clocks hides 6 plain instructions or 3 transcendentals.
    issue: VectorIssue { mma: 2, transcendental: 2, transcendental_pipe: 2, hides_packed_f32: false },
    clocks: Clocks {
        lds: 112,
        lds_drain: 64,
        memory: 1000, // Gluon: inside a GEMM's loop
        lds_spacing: 16,
        lds_store_spacing: 24,
        tail: 160,
        ..CDNA_CLOCKS
    },
    ..CDNA
};

const RDNA_CLOCKS: Clocks = Clocks {
    slot: 1,
    lds: 80,
    lds_drain: 64,
    memory: 800,
    lds_spacing: 16,
    lds_store_spacing: 24,
    lds_burst: 96,
    barrier: 14, // tinygrad
    branch: 22,
    tail: 128,
    ..CDNA_CLOCKS
};

pub(super) const RDNA: Latencies = Latencies {
    valu: 5,
    trans: 10,
    valu_to_memory: 17, // tinygrad
    lds: 32,            // tinygrad
    scalar_memory: 20,
    vector_memory: 423, // gpu-benches: from the RX 6900 XT's Infinity Cache
    issue: ISSUE,
    clocks: RDNA_CLOCKS,
};
/// Both figures are tinygrad's.
pub(super) const RDNA4: Latencies =
    Latencies { clocks: Clocks { barrier: 13, branch: 9, ..RDNA_CLOCKS }, ..RDNA };

impl Latencies {
    /// The latency, in issue slots, of an instruction of that unit. For an MMA, see [`MmaClocks`].
    pub fn of(&self, unit: Unit) -> u32 {
        match unit {
            Unit::Valu => self.valu,
            Unit::Trans => self.trans,
            Unit::Ds => self.lds,
            Unit::Smem => self.scalar_memory,
            _ if unit.is_vmem() || unit == Unit::Tensor => self.vector_memory,
            _ => 1,
        }
    }

    /// The slots that an instruction of the unit `reader` must wait for a result of `writer`, beyond its latency.
    pub fn forwarding_delay(&self, writer: Unit, reader: Unit) -> u32 {
        let reads_late =
            matches!(writer, Unit::Valu | Unit::Trans) && (reader == Unit::Ds || reader.is_vmem());
        if reads_late { self.valu_to_memory - self.valu } else { 0 }
    }
}
