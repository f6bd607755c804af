//! What tile operations become, besides scalar ones. Each stands for one instruction, and all lanes are active in it.

use super::{CachePolicy, Lds, Scalar};
use serde::{Deserialize, Serialize};

/// The size of every window. A lane whose offset is this or more loads zero or drops its store; that offset stays
/// below twice this, and every other one below this, even with the wave's own offset added.
pub const WINDOW_BYTES: u32 = 1 << 31;

/// One matrix instruction: `c + a * b`, where `a` is `m` x `k` and `b` is `k` x `m`.
///
/// Operands: the `u32` words of `a`, those of `b`, the elements of `c`, and then a word of scales for each of `a`
/// and `b` if it is scaled. The results are like the elements of `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Product {
    pub m: u8,
    pub k: u8,
    /// The types of `a` and `b`.
    pub factors: [Scalar; 2],
    /// How many words each of them takes.
    pub words: [u8; 2],
    pub accumulator: Scalar,
    /// Which part of each word of scales is meant: a byte for MFMA, and a half of the wave for WMMA.
    pub scales: Option<[u8; 2]>,
}

/// A load from a read-only matrix into LDS. It has arrived after the next
/// [`AwaitCopies`](super::Operation::AwaitCopies) for its array; a barrier does not wait for it, but the wave's own
/// accesses to that array do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Transfer {
    pub to: Lds,
    pub cache: CachePolicy,
    pub kind: TransferKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TransferKind {
    /// That many bytes for each lane. Operands: the six of [`Addressing::Window`](super::Addressing::Window), then
    /// the byte in the array where the first lane's land. The other lanes' follow.
    Buffer(u8),
    /// That many bytes for each lane. Operands: each lane's `u32` offset, which is under 2 GiB; the wave's `u64`
    /// address; and each lane's byte in the array.
    Global(u8),
    /// Operands: the twelve words of the tensor data mover's first two groups. The second is a byte in the array.
    Tensor,
}
