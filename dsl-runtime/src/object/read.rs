//! Reads a code object of version 4 to 6, whichever compiler made it.
//!
//! Takes the bytes of a file, which are not trusted, and gives a [`CodeObject`] or an error that names the cause.
//! What comes out has been checked: segments are bounded and disjoint, each kernel's code lies in an executable one,
//! and its arguments and resources are within the target's limits.

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};
use rmpv::Value;
use rustc_hash::FxHashMap;

use super::abi::ENTRY_ALIGN;
use super::kernel::MAX_WORK_ITEMS;
use super::message_pack::{self, Fields};
use super::write::{NOTE_OWNER, NT_AMDGPU_METADATA, OS_ABI_HSA};
use super::{ArgumentKind, Descriptor, GenericTarget, KernelMetadata, SourceMap, source};
use crate::target::{self, Target};

/// A code object. Addresses are the file's own, counted from wherever it is loaded.
#[derive(Clone, Debug)]
pub struct CodeObject {
    /// For generic code, the oldest of our targets that runs it. Any other of its family may be put in its place.
    pub target: Target,
    /// The code may run with XNACK on, and must then survive the replay of its memory instructions.
    pub xnack: bool,
    /// It may run with SRAM ECC.
    pub sram_ecc: bool,
    /// By rising address.
    pub segments: Vec<Segment>,
    pub relocations: Vec<Relocation>,
    /// Kernels, and the functions that they may call, by rising address.
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
}

/// Memory that the loader sets up.
#[derive(Clone, Debug)]
pub struct Segment {
    pub address: u64,
    /// The size in memory. It is at least `bytes.len()`, and the rest is filled with zeros.
    pub size: u64,
    pub bytes: Vec<u8>,
    pub writable: bool,
    pub executable: bool,
}

/// The loader stores the load address plus `value`, as a `u64`, at `address`, which lies in a segment.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub address: u64,
    pub value: u64,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub descriptor: Descriptor,
    pub metadata: KernelMetadata,
    /// The address of its first instruction.
    pub entry: u64,
    /// The bytes of its code; see [`CodeObject::code`].
    pub size: u64,
    pub source: SourceMap,
}

/// Why a file is not a code object that we can use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty")]
    Empty,
    #[error("this is not an ELF file, so not a code object")]
    NotElf,
    #[error("this is an offload bundle; take the code object out with `clang-offload-bundler --unbundle`")]
    Bundle,
    #[error("this ELF file is for another processor (machine {0}), not for an AMD GPU")]
    Machine(u16),
    #[error("this is a relocatable object; link it with `ld.lld -shared`")]
    Relocatable,
    #[error("this object is not for the HSA runtime (OS ABI {0}); compile it for amdgcn-amd-amdhsa")]
    OsAbi(u8),
    #[error("this is a code object of version {0}; versions 4 to 6 are supported")]
    Version(u32),
    #[error("this code object is for {0}; the supported targets are {all}", all = target::list(Target::ALL.iter().copied()))]
    Target(String),
    #[error("the file is truncated: it has {length} bytes, and {part} ends at byte {end}")]
    Truncated { part: &'static str, end: u64, length: u64 },
    #[error("the code object is corrupt: {0}")]
    Corrupt(String),
    #[error("the code object cannot be loaded: {0}")]
    Unsupported(String),
}

impl From<object::Error> for ReadError {
    fn from(error: object::Error) -> Self {
        Self::Corrupt(error.to_string())
    }
}

type Header = FileHeader64<Le>;
type Sections<'a> = SectionTable<'a, Header>;

const MAX_IMAGE_BYTES: u64 = 1 << 30;
const MAX_KERNARG_BYTES: u32 = 1 << 20;
/// The most scratch for one work-item: the limit for a wave, divided by the lanes of the narrowest wave.
const MAX_SCRATCH_BYTES: u32 = 1 << 21;
const MACHINE_MASK: u32 = 0xff;
/// The bit of `e_flags` that is set if XNACK is "any" or "on".
const XNACK_POSSIBLE: u32 = 0x100;
const R_AMDGPU_ABS64: elf::RelocationType = elf::RelocationType(3);
const R_AMDGPU_RELATIVE64: elf::RelocationType = elf::RelocationType(13);

fn corrupt<T>(cause: impl Into<String>) -> Result<T, ReadError> {
    Err(ReadError::Corrupt(cause.into()))
}

/// Checks that a part of the file ends before the file does.
fn within(file: &[u8], part: &'static str, offset: u64, size: u64) -> Result<(), ReadError> {
    let (end, length) = (offset.saturating_add(size), file.len() as u64);
    if end > length { Err(ReadError::Truncated { part, end, length }) } else { Ok(()) }
}

impl CodeObject {
    pub fn read(file: &[u8]) -> Result<Self, ReadError> {
        let header = header(file)?;
        let notes = notes(header, file)?;
        let flags = header.e_flags(Le).0;
        let mut object = Self {
            target: target(flags, &notes)?,
            xnack: flags & XNACK_POSSIBLE != 0,
            sram_ecc: flags & target::SRAM_ECC_POSSIBLE != 0,
            segments: segments(header, file)?,
            relocations: Vec::new(),
            functions: Vec::new(),
            kernels: Vec::new(),
        };
        let sections = header.sections(Le, file)?;
        let data_symbols = object.read_symbols(&sections, file)?;
        object.read_relocations(&sections, file)?;
        let mut sources = FxHashMap::default();
        if let Some((_, section)) = sections.section_by_name(Le, source::SECTION) {
            sources.extend(source::read(section.data(Le, file)?)?);
        }
        for note in &notes {
            for tree in Fields(note).required("amdhsa.kernels", Value::as_array)? {
                let metadata = KernelMetadata::read(tree)?;
                let Some(&address) = data_symbols.get(metadata.descriptor_symbol.as_bytes()) else {
                    return corrupt(format!("the descriptor {:?} has no symbol", metadata.descriptor_symbol));
                };
                let source = sources.remove(&metadata.name).unwrap_or_default();
                if source.printing.as_ref().is_some_and(|it| it.end() > metadata.kernarg_bytes as usize) {
                    return Err(ReadError::Corrupt("a kernel prints through arguments that it lacks".into()));
                }
                object.kernels.push(object.read_kernel(metadata, address, source)?);
            }
        }
        Ok(object)
    }

    /// The name of the target or generic target that a file's code is for, without reading the code.
    pub fn processor(file: &[u8]) -> Result<&'static str, ReadError> {
        let header = header(file)?;
        let flags = header.e_flags(Le).0;
        match GenericTarget::of_machine(flags & MACHINE_MASK) {
            Some(generic) => Ok(generic.name),
            // The notes can be large, and only the error needs them.
            None => target(flags, &[]).or_else(|_| target(flags, &notes(header, file)?)).map(Target::name),
        }
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.metadata.name == name)
    }

    /// The instructions of one of this object's kernels.
    pub fn code(&self, kernel: &Kernel) -> &[u8] {
        self.bytes(kernel.entry, kernel.size).unwrap_or_default()
    }

    /// What the file holds for these addresses, if one segment has them all.
    pub fn bytes(&self, address: u64, size: u64) -> Option<&[u8]> {
        let segment = self.segment(address)?;
        segment.bytes.get((address - segment.address) as usize..)?.get(..size.try_into().ok()?)
    }

    pub fn segment(&self, address: u64) -> Option<&Segment> {
        self.segments.iter().find(|segment| address.wrapping_sub(segment.address) < segment.size)
    }

    /// Fills in `functions`, and gives the other symbols' addresses.
    fn read_symbols<'a>(
        &mut self,
        sections: &Sections<'a>,
        file: &'a [u8],
    ) -> Result<FxHashMap<&'a [u8], u64>, ReadError> {
        let mut data = FxHashMap::default();
        let mut functions = Vec::new();
        for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
            let table = sections.symbols(Le, file, kind)?;
            for symbol in table.iter().filter(|symbol| !symbol.is_undefined(Le)) {
                let (name, address) = (table.symbol_name(Le, symbol)?, symbol.st_value(Le));
                if symbol.st_type() == elf::STT_FUNC {
                    functions.push((address, symbol.st_size(Le), name));
                } else {
                    data.entry(name).or_insert(address);
                }
            }
        }
        functions.sort_by_key(|function| function.0);
        functions.dedup_by_key(|function| function.0);
        for (n, &(address, size, name)) in functions.iter().enumerate() {
            let name = String::from_utf8_lossy(name).into_owned();
            let next = functions.get(n + 1).map(|next| next.0);
            let Some(size) = self.code_size(address, size, next) else {
                return corrupt(format!("the function {name:?} lies outside the code"));
            };
            self.functions.push(Function { name, address, size });
        }
        Ok(data)
    }

    /// The size of a function, if it lies within executable code. Hand-written assembly often leaves a symbol's size
    /// at 0; such a function runs up to the `next` one, or to the end of its segment.
    fn code_size(&self, address: u64, size: u64, next: Option<u64>) -> Option<u64> {
        let segment = self.segment(address).filter(|segment| segment.executable)?;
        let room = (segment.address + segment.bytes.len() as u64).checked_sub(address)?;
        match size {
            0 => Some(next.map_or(room, |next| room.min(next - address))),
            _ => (size <= room).then_some(size),
        }
    }

    fn read_relocations(&mut self, sections: &Sections<'_>, file: &[u8]) -> Result<(), ReadError> {
        let loaded = |section: &&elf::SectionHeader64<Le>| section.sh_flags(Le).contains(elf::SHF_ALLOC);
        let Some(section) =
            sections.iter().filter(loaded).find(|section| section.sh_type(Le) == elf::SHT_RELA)
        else {
            return Ok(());
        };
        let symbols = sections.symbols(Le, file, elf::SHT_DYNSYM)?;
        for entry in section.data_as_array::<elf::Rela64<Le>, _>(Le, file)? {
            let base = match (entry.r_type(Le, false), entry.symbol(Le, false)) {
                (R_AMDGPU_RELATIVE64, _) => 0,
                (R_AMDGPU_ABS64, Some(index)) => {
                    let symbol = symbols.symbol(index)?;
                    if symbol.is_undefined(Le) {
                        let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol)?);
                        return Err(ReadError::Unsupported(format!("the symbol {name:?} is undefined")));
                    }
                    symbol.st_value(Le)
                }
                (kind, _) => {
                    return Err(ReadError::Unsupported(format!("it has a relocation of type {}", kind.0)));
                }
            };
            let address = entry.r_offset(Le);
            if self.bytes(address, 8).is_none() {
                return corrupt(format!("a relocation at {address:#x} lies outside every segment"));
            }
            self.relocations
                .push(Relocation { address, value: base.wrapping_add_signed(entry.r_addend(Le)) });
        }
        Ok(())
    }

    fn read_kernel(
        &self,
        metadata: KernelMetadata,
        address: u64,
        source: SourceMap,
    ) -> Result<Kernel, ReadError> {
        let fail = |cause: &str| corrupt(format!("kernel {:?} {cause}", metadata.name));
        let Some(bytes) = self.bytes(address, Descriptor::BYTES as u64).and_then(<[u8]>::first_chunk) else {
            return fail("has its descriptor outside every segment");
        };
        let descriptor = Descriptor::from_bytes(self.target, bytes);
        if let Some(cause) = inconsistency(self.target, &descriptor, &metadata) {
            return fail(cause);
        }
        let entry = address.wrapping_add_signed(descriptor.entry_offset);
        let later = &self.functions[self.functions.partition_point(|function| function.address < entry)..];
        let size = match later.first() {
            Some(function) if function.address == entry => Some(function.size),
            next => self.code_size(entry, 0, next.map(|next| next.address)),
        };
        match size {
            Some(size @ 1..) if entry.is_multiple_of(ENTRY_ALIGN as u64) => {
                Ok(Kernel { descriptor, metadata, entry, size, source })
            }
            Some(1..) => fail("has an entry point that is not aligned to 256 bytes"),
            _ => fail("has its entry point outside the code"),
        }
    }
}

/// Reads the ELF header. A file of some other kind gets an error that says what it is, rather than that it is
/// corrupt.
fn header(file: &[u8]) -> Result<&Header, ReadError> {
    const MACHINE_OFFSET: usize = 18;
    if file.is_empty() {
        return Err(ReadError::Empty);
    }
    if file.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") || file.starts_with(b"CCOB") {
        return Err(ReadError::Bundle);
    }
    if !file.starts_with(&elf::ELFMAG) {
        return Err(ReadError::NotElf);
    }
    within(file, "the ELF header", 0, size_of::<Header>() as u64)?;
    let machine = u16::from_le_bytes([file[MACHINE_OFFSET], file[MACHINE_OFFSET + 1]]);
    if machine != elf::EM_AMDGPU.0 {
        return Err(ReadError::Machine(machine));
    }
    let header = Header::parse(file)?;
    header.endian()?;
    match header.e_type(Le) {
        elf::ET_DYN => {}
        elf::ET_REL => return Err(ReadError::Relocatable),
        other => return corrupt(format!("its ELF type is {}, not that of a shared object", other.0)),
    }
    let ident = header.e_ident();
    if ident.os_abi != OS_ABI_HSA {
        return Err(ReadError::OsAbi(ident.os_abi.0));
    }
    let version = u32::from(ident.abi_version) + 2;
    if !(4..=6).contains(&version) {
        return Err(ReadError::Version(version));
    }
    let size = |count: u16, each: u16| u64::from(count) * u64::from(each);
    let (segments, sections) =
        (size(header.e_phnum(Le), header.e_phentsize(Le)), size(header.e_shnum(Le), header.e_shentsize(Le)));
    within(file, "the table of segments", header.e_phoff(Le), segments)?;
    within(file, "the table of sections", header.e_shoff(Le), sections)?;
    Ok(header)
}

/// The metadata notes: the linker keeps one from each object that it is given.
fn notes(header: &Header, file: &[u8]) -> Result<Vec<Value>, ReadError> {
    let mut trees = Vec::new();
    for segment in header.program_headers(Le, file)? {
        for note in segment.notes(Le, file)?.into_iter().flatten() {
            let note = note?;
            if note.name() == NOTE_OWNER && note.n_type(Le) == NT_AMDGPU_METADATA {
                trees.push(message_pack::from_bytes("the metadata note", note.desc())?);
            }
        }
        if !trees.is_empty() {
            return Ok(trees);
        }
    }
    Err(ReadError::Unsupported("it has no metadata note".to_owned()))
}

/// The target that the ELF header's flags name. The metadata names it too, but its spelling varies between LLVM
/// versions, so it is used only in the error.
fn target(flags: u32, notes: &[Value]) -> Result<Target, ReadError> {
    /// `gfx1250-strict` has a number of its own, and a subset of gfx1250's instructions.
    const GFX1250_STRICT: u32 = 0xeb;
    let machine = flags & MACHINE_MASK;
    if machine == GFX1250_STRICT {
        return Ok(Target::Gfx1250);
    } else if let Some(generic) = GenericTarget::of_machine(machine) {
        return Ok(generic.targets[0]);
    }
    let known = Target::ALL.iter().find(|target| target.caps().elf_flags & MACHINE_MASK == machine);
    known.copied().ok_or_else(|| {
        let id = notes.iter().find_map(|note| note["amdhsa.target"].as_str());
        let name = id.and_then(|id| Some(&id[id.find("gfx")?..])).unwrap_or("an unknown GPU");
        ReadError::Target(format!("{} (machine {machine:#x})", name.escape_debug()))
    })
}

fn segments(header: &Header, file: &[u8]) -> Result<Vec<Segment>, ReadError> {
    let mut segments = Vec::new();
    let (mut end, mut copied) = (0, 0);
    for load in header.program_headers(Le, file)?.iter().filter(|segment| segment.p_type(Le) == elf::PT_LOAD)
    {
        let (address, size, (offset, stored)) = (load.p_vaddr(Le), load.p_memsz(Le), load.file_range(Le));
        within(file, "a segment", offset, stored)?;
        copied += stored;
        if stored > size || address < end || copied > file.len() as u64 {
            return corrupt(format!(
                "the segment at {address:#x} overlaps another, or is smaller than its contents"
            ));
        }
        end = address.saturating_add(size);
        if end > MAX_IMAGE_BYTES {
            return Err(ReadError::Unsupported(format!(
                "its segments reach {end:#x}, and the limit is 1 GiB"
            )));
        }
        segments.push(Segment {
            address,
            size,
            bytes: file[offset as usize..][..stored as usize].to_vec(),
            writable: load.p_flags(Le).contains(elf::PF_W),
            executable: load.p_flags(Le).contains(elf::PF_X),
        });
    }
    Ok(segments)
}

/// What would keep a kernel from being launched, as the end of a sentence about it.
fn inconsistency(target: Target, descriptor: &Descriptor, metadata: &KernelMetadata) -> Option<&'static str> {
    let caps = target.caps();
    let arguments = || metadata.arguments.iter();
    let user_sgprs = descriptor.user_sgprs.iter().map(|user| user.width()).sum::<u32>();
    let work_items = metadata.workgroup.map_or(1, |size| size.into_iter().fold(1, u32::saturating_mul));
    let faults = [
        (descriptor.lds_bytes > caps.lds_bytes, "asks for more LDS than the target has"),
        (descriptor.scratch_bytes > MAX_SCRATCH_BYTES, "asks for over 2 MiB of scratch per work-item"),
        (
            descriptor.wave_size != metadata.wave_size,
            "has one wave size in its descriptor, another in its metadata",
        ),
        (descriptor.accum_offset > Some(descriptor.vgprs), "has its AGPRs start beyond its vector registers"),
        (
            user_sgprs + descriptor.preload.length > descriptor.user_sgpr_count,
            "enables more user SGPRs than it counts",
        ),
        (
            metadata.kernarg_bytes.max(descriptor.kernarg_bytes) > MAX_KERNARG_BYTES,
            "has over 1 MiB of arguments",
        ),
        (
            arguments()
                .any(|argument| matches!(argument.kind, ArgumentKind::Buffer(_)) && argument.size != 8),
            "has a pointer argument that is not 8 bytes",
        ),
        (
            [work_items, metadata.max_work_items].iter().any(|size| !(1..=MAX_WORK_ITEMS).contains(size)),
            "has a workgroup size outside 1 to 1024",
        ),
    ];
    faults.into_iter().find(|fault| fault.0).map(|fault| fault.1)
}
