//! The source map: what a kernel's source says and its machine code does not. It records which Rust line each
//! instruction came from, what each trap asserts, which accesses are atomic, and what the parameters promise.
//! The compiler fills in a [`SourceMap`] as it emits code, and the simulator and the launchers read it back.
//!
//! This is kept in a section that loaders ignore, as a MessagePack map. Users store code objects, so the
//! format only ever gains keys; `version` rises only if an existing key changes its meaning.
//!
//! ```text
//! { version: 1, kernels: [{ name, files: [path], lines: [[offset, file, line]], traps: [[offset, text]],
//!                           atomics: [offset], promises: [[argument, aligned, multiple_of]],
//!                           work_items: [[offset, follows_fence]], halves: [offset], printing: bytes }] }
//! ```
//! Offsets count bytes from the kernel's entry. A row of `lines` holds until the next; line 0 is no line.
//! An `argument` is an offset in the kernarg segment. `promises` may be absent, and then there are none to check.
//! `halves` is absent if it is empty.
//! `work_items` may be absent too, and then `atomics` may lack the stores that `#[cache]` gave a scope.
//! Only a kernel that prints has `printing`, which is a [`Printing`].

use std::fmt;

use rmpv::Value;

use super::message_pack::{Fields, as_u32, from_bytes, map, to_bytes};
use super::parameter::Promises;
use super::printing::Printing;
use super::{KernelCode, ReadError};

pub(super) const SECTION: &[u8] = b".wavesmith.source";
const VERSION: u32 = 1;

/// One kernel's source information. Other compilers' kernels have an empty one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    files: Vec<String>,
    lines: Vec<LineRow>,
    traps: Vec<(u32, String)>,
    atomics: Vec<u32>,
    halves: Vec<u32>,
    promises: Vec<(u32, Promises)>,
    work_items: Option<Vec<(u32, WorkItemAccess)>>,
    pub printing: Option<Printing>,
}

/// An access that each work-item makes for itself. The compiler assumes that it does not race with those of the wave's
/// other lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkItemAccess {
    /// It may be the first such access after a fence, which can leave no instruction of its own.
    pub follows_fence: bool,
}

/// Says that the code from byte `offset` on comes from this line. `file` is an index in `SourceMap::files`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct LineRow {
    offset: u32,
    file: u32,
    line: u32,
}

/// A line of Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    pub file: &'a str,
    pub line: u32,
}

impl fmt::Display for SourceLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl SourceMap {
    /// An empty map, in which the caller will record every atomic access and every [`WorkItemAccess`].
    pub fn listing_accesses() -> Self {
        Self { work_items: Some(Vec::new()), ..Self::default() }
    }

    /// Whether a store that is not [atomic](Self::is_atomic) is known to be plain.
    pub fn lists_accesses(&self) -> bool {
        self.work_items.is_some()
    }

    /// Offsets must rise.
    pub fn set_work_item_access(&mut self, offset: u32, access: WorkItemAccess) {
        self.work_items.get_or_insert_default().push((offset, access));
    }

    pub fn work_item_access(&self, offset: u32) -> Option<WorkItemAccess> {
        let rows = self.work_items.as_ref()?;
        Some(rows[rows.binary_search_by_key(&offset, |row| row.0).ok()?].1)
    }

    /// The code from byte `offset` on comes from this line, or from none if it is 0. Offsets must rise.
    pub fn set_line(&mut self, offset: u32, file: &str, line: u32) {
        let file = self.files.iter().position(|known| known == file).unwrap_or_else(|| {
            self.files.push(file.to_owned());
            self.files.len() - 1
        }) as u32;
        if self.lines.last().is_none_or(|last| (last.file, last.line) != (file, line)) {
            self.lines.push(LineRow { offset, file, line });
        }
    }

    /// The trap instruction at byte `offset` is that of an assertion with this text.
    pub fn set_trap(&mut self, offset: u32, text: impl Into<String>) {
        self.traps.push((offset, text.into()));
    }

    /// Records that the access at byte `offset` is an atomic load or store, or orders other accesses, which its
    /// encoding may not show. Offsets must rise.
    pub fn set_atomic(&mut self, offset: u32) {
        self.atomics.push(offset);
    }

    /// Records that the load or compare-and-swap at byte `offset` belongs to an atomic on one 16-bit half of the word
    /// that it accesses. Offsets must rise.
    pub fn set_for_half(&mut self, offset: u32) {
        self.halves.push(offset);
    }

    pub fn is_for_half(&self, offset: u32) -> bool {
        self.halves.binary_search(&offset).is_ok()
    }

    /// The parameter that starts at byte `argument` of the kernarg segment makes these promises.
    pub fn set_promises(&mut self, argument: u32, promises: Promises) {
        if promises != Promises::NONE {
            self.promises.push((argument, promises));
        }
    }

    pub fn promises(&self, argument: u32) -> Promises {
        self.promises.iter().find(|row| row.0 == argument).map_or(Promises::NONE, |row| row.1)
    }

    /// The Rust files that the kernel came from.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    pub fn is_atomic(&self, offset: u32) -> bool {
        self.atomics.binary_search(&offset).is_ok()
    }

    pub fn line(&self, offset: u32) -> Option<SourceLine<'_>> {
        let row = self.lines[..self.lines.partition_point(|row| row.offset <= offset)].last()?;
        Some(SourceLine { file: self.files.get(row.file as usize)?, line: row.line })
            .filter(|at| at.line != 0)
    }

    pub fn trap(&self, offset: u32) -> Option<&str> {
        self.traps.iter().find(|trap| trap.0 == offset).map(|trap| trap.1.as_str())
    }

    fn tree(&self, name: &str) -> Value {
        let line = |row: &LineRow| [row.offset, row.file, row.line].into_iter().collect();
        let trap =
            |(offset, text): &(u32, String)| Value::Array(vec![(*offset).into(), text.as_str().into()]);
        let promise = |&(argument, Promises { aligned, multiple_of }): &(u32, Promises)| {
            [argument, aligned, multiple_of].into_iter().collect()
        };
        let promises = Value::Array(self.promises.iter().map(promise).collect());
        let work_item = |&(offset, access): &(u32, WorkItemAccess)| {
            Value::Array(vec![offset.into(), access.follows_fence.into()])
        };
        let printing = |printing| Value::Binary(postcard::to_allocvec(printing).expect("it is plain data"));
        map([
            ("atomics", Some(self.atomics.iter().copied().collect())),
            ("files", Some(self.files.iter().map(String::as_str).collect())),
            ("halves", (!self.halves.is_empty()).then(|| self.halves.iter().copied().collect())),
            ("lines", Some(Value::Array(self.lines.iter().map(line).collect()))),
            ("name", Some(name.into())),
            ("printing", self.printing.as_ref().map(printing)),
            ("promises", (!self.promises.is_empty()).then_some(promises)),
            ("traps", Some(Value::Array(self.traps.iter().map(trap).collect()))),
            (
                "work_items",
                self.work_items.as_ref().map(|rows| Value::Array(rows.iter().map(work_item).collect())),
            ),
        ])
    }

    fn read(fields: Fields<'_>) -> Result<Self, ReadError> {
        fn list<T>(item: impl Fn(&Value) -> Option<T>) -> impl FnOnce(&Value) -> Option<Vec<T>> {
            move |value| value.as_array()?.iter().map(item).collect()
        }
        let row = |row: &Value| {
            Some(LineRow { offset: as_u32(&row[0])?, file: as_u32(&row[1])?, line: as_u32(&row[2])? })
        };
        let promise = |row: &Value| {
            let factor = |value: &Value| as_u32(value).filter(|&factor| factor > 0);
            let aligned = factor(&row[1]).filter(|aligned| aligned.is_power_of_two())?;
            Some((as_u32(&row[0])?, Promises { aligned, multiple_of: factor(&row[2])? }))
        };
        let work_item =
            |row: &Value| Some((as_u32(&row[0])?, WorkItemAccess { follows_fence: row[1].as_bool()? }));
        Ok(Self {
            work_items: fields.optional("work_items", list(work_item))?,
            atomics: fields.required("atomics", list(as_u32))?,
            files: fields.required("files", list(|file| Some(file.as_str()?.to_owned())))?,
            halves: fields.optional("halves", list(as_u32))?.unwrap_or_default(),
            lines: fields.required("lines", list(row))?,
            printing: fields.optional("printing", |bytes| postcard::from_bytes(bytes.as_slice()?).ok())?,
            promises: fields.optional("promises", list(promise))?.unwrap_or_default(),
            traps: fields
                .required("traps", list(|trap| Some((as_u32(&trap[0])?, trap[1].as_str()?.to_owned()))))?,
        })
    }
}

pub(super) fn write(kernels: &[KernelCode]) -> Vec<u8> {
    let kernels = kernels.iter().map(|kernel| kernel.source.tree(&kernel.symbol)).collect();
    to_bytes(&map([("kernels", Some(Value::Array(kernels))), ("version", Some(VERSION.into()))]))
}

/// Each kernel's name and source map. A section of a later version gives none, since the code can be run without
/// them.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<(String, SourceMap)>, ReadError> {
    let tree = from_bytes("the source information", bytes)?;
    if Fields(&tree).required("version", as_u32)? > VERSION {
        return Ok(Vec::new());
    }
    let kernels = Fields(&tree).required("kernels", Value::as_array)?.iter().map(Fields);
    kernels
        .map(|kernel| Ok((kernel.required("name", Value::as_str)?.to_owned(), SourceMap::read(kernel)?)))
        .collect()
}
