//! How a kernel prints: the buffers that it appends to, and the templates from which the host makes its text.
//!
//! The kernel formats nothing. For each message a work-item appends a *record* of raw values, and the code object has
//! a [`Template`] for each message. A kernel that prints takes [`ARGUMENTS`] after its own, which name two buffers:
//!
//! ```text
//! records    [ lost | failures: FAILURE_WORDS | output: capacity ]      u32s, zeroed
//! counters   [ failure words | output words | lost messages ]           u64s, zeroed
//! a record   [ length, template, part, work-item, group x, y, z, payload.., checksum ]
//! ```
//!
//! A work-item reserves its words by an atomic addition to a counter, so its records lie in the order that it made
//! them. Part 0 holds the message's numbers. Part `n` holds one work-item's share of the message's `n`th tile, each
//! element after a word with its row and column.
//!
//! After a trap, HIP fails every call, copies included. So `records` must be memory that the host can read by itself,
//! and it must make sense without `counters`, which stay on the device since not every bus has atomics. A trap also
//! stops other waves in the middle of a record, which is what the checksum is for. Failed assertions have a region
//! of their own, so that output cannot crowd them out.
//!
//! | File | Job |
//! |---|---|
//! | `style` | Formats one number as Rust does |
//! | `read` | Turns the records into lines |

mod read;
mod style;

pub use read::{Grid, Printed};
pub use style::{Align, Count, Notation, Style};

use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};

/// The arguments that follow a printing kernel's own, in order. The first is aligned to 8 bytes, and none is padded.
pub const ARGUMENTS: [(&str, Scalar); 4] = [
    ("print.records", Scalar::U64),
    ("print.counters", Scalar::U64),
    ("print.capacity", Scalar::U32),
    ("print.key", Scalar::U32),
];

/// The kernel prints only if its last argument is this. So a launcher that knows nothing of printing is safe, whether
/// it passes zeros or leaves the arguments uninitialised.
pub const KEY: u32 = 0xb7e1_5163;

/// The words of a record before its payload.
pub const HEADER_WORDS: usize = 7;
/// A record's checksum is the wrapping sum of its other words and this, so that zeros are no record.
pub const CHECKSUM_START: u32 = 0x9e37_79b9;
/// A tile's element comes after its row, shifted left by this, and its column.
pub const ROW_SHIFT: u32 = 16;

/// The word of `records` that is set once anything has not fitted.
pub const LOST_WORD: u32 = 0;
/// Enough for a message with a tile of 256 x 256.
pub const FAILURE_WORDS: u32 = 1 << 18;
/// Where the failures start in `records`, and where the output does.
pub const FAILURE_START: u32 = 4;
pub const OUTPUT_START: u32 = FAILURE_START + FAILURE_WORDS;

/// The position of each `u64` in `counters`.
#[derive(Clone, Copy)]
pub enum Counter {
    FailureWords,
    OutputWords,
    LostMessages,
}

pub const COUNTERS_BYTES: usize = 24;

/// The room for output, in bytes, unless the user asks for another.
pub const DEFAULT_CAPACITY: u32 = 4 << 20;

/// What a code object says of a kernel that prints.
///
/// It is stored in postcard's wire format, so these types may gain variants at their ends, and nothing else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Printing {
    /// The offset in the kernarg segment of the first of the [`ARGUMENTS`].
    pub offset: u32,
    pub templates: Vec<Template>,
}

/// Where a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stream {
    Out,
    Err,
    /// Into the launch's error. A trap follows it.
    Failure,
}

/// Who says a message. One that shows a tile is said once, by the first of the work-items that share the tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Speaker {
    WorkItem,
    Wave,
    Workgroup,
}

/// One message, with gaps for its values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Template {
    /// `file:line`.
    pub place: String,
    pub stream: Stream,
    pub pieces: Vec<Piece>,
}

/// In a piece, a `word` is an index in the payload of part 0, and so is a [`Count::Given`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// A string that is padded as a value is.
    Str(String, Style),
    Number {
        word: u32,
        #[serde(with = "by_name")]
        ty: Scalar,
        style: Style,
    },
    Tile {
        part: u32,
        #[serde(with = "by_name")]
        ty: Scalar,
        size: [u32; 2],
        /// Whether each wave has a tile of its own.
        per_wave: bool,
        style: Style,
    },
    /// Leaves out that many of the next pieces, unless the word equals `tag`. That is how an enum is shown.
    OnlyIf {
        word: u32,
        tag: u32,
        pieces: u32,
    },
}

/// A scalar type's number changes when a type is added, and its name does not.
mod by_name {
    use super::Scalar;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(ty: &Scalar, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(ty.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Scalar, D::Error> {
        let name = String::deserialize(deserializer)?;
        Scalar::ALL.into_iter().find(|ty| ty.name() == name).ok_or_else(|| D::Error::custom("no such type"))
    }
}

/// The words that a value of this type takes in a payload.
pub fn words_of(ty: Scalar) -> u32 {
    ty.bits().div_ceil(32)
}

/// The two buffers of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Buffers {
    /// The device's addresses.
    pub records: u64,
    pub counters: u64,
    /// The room for output, in bytes.
    pub capacity: u32,
}

impl Buffers {
    /// The size of `records`, with room for that many bytes of output.
    pub fn records_bytes(capacity: u32) -> u64 {
        4 * u64::from(OUTPUT_START) + u64::from(capacity)
    }
}

impl Printing {
    /// Where the kernel's arguments end.
    pub fn end(&self) -> usize {
        self.offset as usize + ARGUMENTS.iter().map(|(_, ty)| ty.bytes() as usize).sum::<usize>()
    }

    /// Writes the [`ARGUMENTS`] into the kernarg segment, which must reach to their [end](Self::end).
    pub fn lay_out(&self, Buffers { records, counters, capacity }: Buffers, kernarg: &mut [u8]) {
        let (addresses, words) =
            ([records, counters].map(u64::to_le_bytes), [capacity / 4, KEY].map(u32::to_le_bytes));
        let bytes = [addresses.as_flattened(), words.as_flattened()].concat();
        kernarg[self.offset as usize..self.end()].copy_from_slice(&bytes);
    }
}
