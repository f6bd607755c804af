//! Turns the words of a command line into a kernel's arguments, checked against its parameters.

use std::ops::Range;
use std::path::Path;

use clap::Args;
use wavesmith_runtime::object::parameter::{Form, Parameter, Promises, check_grid, parameters};
use wavesmith_runtime::object::printing::Printing;
use wavesmith_runtime::object::{Access, Argument, ArgumentKind, DataType, Hidden, Kernel};
use wavesmith_runtime::scalar::Scalar;
use wavesmith_runtime::target::Target;
use wavesmith_sim::emulate::{Launch, Memory};

use crate::array::{self, Array, Source};
use crate::buffers::{self, Buffer, Loaded};
use crate::outputs::is_same_file;
use crate::words::{self, BYTES_PREFIX, Given, Member, describe};
use crate::{Error, number};

/// What `run` and `profile` are told of a launch.
#[derive(Args)]
pub struct Dispatch {
    /// Workgroups in the grid.
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    groups: [u32; 3],
    /// Work-items in a workgroup [default: the size that the kernel requires, or else its largest]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = extents)]
    workgroup: Option<[u32; 3]>,
    /// Bytes of dynamic LDS, as HIP and Triton kernels and `lds_dynamic` take it.
    #[arg(long, value_name = "BYTES")]
    lds: Option<u32>,
    /// For a pointer, an array (`x.npy`, `all.npz:x`, `all.safetensors:x`), `zeros:COUNT` or `null`; for a `__local`
    /// pointer, a size; otherwise a number, with a Rust suffix (`2f32`) if the object does not name its type. Sizes and
    /// strides may be left out. Give them all in order, or any of them as NAME=VALUE or OFFSET=VALUE, with the rest zero.
    #[arg(value_name = "ARGS", allow_negative_numbers = true)]
    arguments: Vec<String>,
}

fn extents(text: &str) -> Result<[u32; 3], String> {
    let given = text
        .split(',')
        .map(str::parse)
        .collect::<Result<Vec<u32>, _>>()
        .map_err(|error| error.to_string())?;
    if given.len() > 3 {
        return Err("there are three dimensions at most".to_owned());
    }
    Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
}

impl Dispatch {
    fn workgroup(&self, kernel: &Kernel) -> [u32; 3] {
        self.workgroup.or(kernel.metadata.workgroup).unwrap_or([kernel.metadata.max_work_items, 1, 1])
    }

    /// Sizes and strides that are left out are those of their arrays. Anything else that is left out is zero.
    pub fn bind(&self, target: Target, kernel: &Kernel, memory: &mut Memory) -> Result<Bound<'_>, Error> {
        let name = &kernel.metadata.name;
        check_grid(target, self.groups, self.workgroup(kernel))
            .map_err(|why| format!("cannot launch `{name}`: {why}"))?;
        // Other compilers list this argument for `__local` pointers too, which have sizes of their own.
        let is_sized = |field: &Argument| field.kind == ArgumentKind::Hidden(Hidden::DynamicLdsSize);
        if self.lds.is_none()
            && kernel.source.lists_accesses()
            && kernel.metadata.arguments.iter().any(is_sized)
        {
            return Err(format!("`{name}` has dynamic LDS, so give its size with `--lds BYTES`").into());
        }
        let parameters = parameters(&kernel.metadata.arguments, &kernel.source);
        let assignment = words::assign(&kernel.metadata, &parameters, &self.arguments)?;

        let fields = parameters.iter().flat_map(|parameter| parameter.fields);
        let size = fields.map(|field| field.offset + field.size).max().unwrap_or(0);
        let size = (size as usize).max(kernel.source.printing.as_ref().map_or(0, Printing::end));
        let mut bound = Bound { kernarg: vec![0; size], ..Bound::default() };
        for (parameter, Given { label, words }) in parameters.iter().zip(&assignment.parameters) {
            let first = &parameter.fields[0];
            let outcome = match first.kind {
                ArgumentKind::Value => words[0].map_or(Ok(()), |word| bound.value(parameter, word)),
                ArgumentKind::Buffer(_) => bound.buffer(parameter, words, memory),
                ArgumentKind::DynamicLds { align } => {
                    bound.lds(kernel, first, words[0].unwrap_or("0"), align)
                }
                _ => Err("the emulator has no images, samplers, pipes or queues".into()),
            };
            outcome.map_err(|error| format!("{label}: {error}"))?;
        }
        for member in &assignment.members {
            bound
                .member(kernel, member, memory)
                .map_err(|error| format!("argument `{}`: {error}", member.key))?;
        }
        Ok(bound)
    }

    pub fn launch<'a>(&self, kernel: &Kernel, bound: &'a Bound<'_>) -> Launch<'a> {
        Launch {
            groups: self.groups,
            workgroup: self.workgroup(kernel),
            arguments: &bound.kernarg,
            dynamic_lds: bound.dynamic_lds.saturating_add(self.lds.unwrap_or(0)),
        }
    }
}

/// A launch's arguments, with its arrays in the emulator's memory.
#[derive(Default)]
pub struct Bound<'a> {
    pub kernarg: Vec<u8>,
    pub arrays: Vec<Loaded<'a>>,
    /// The files that were passed by value.
    values: Vec<&'a Path>,
    /// The bytes of `kernarg` that numbers and members were given for. A member may replace only an array's bytes.
    taken: Vec<Range<u32>>,
    /// The memory that Rust references have been given so far.
    borrows: Vec<Borrow>,
    /// LDS bytes beyond the kernel's own that its `__local` arguments take.
    dynamic_lds: u32,
}

struct Borrow {
    address: u64,
    is_mutable: bool,
    /// The name of the parameter that has the reference.
    name: String,
}

impl<'a> Bound<'a> {
    /// Every file that was read for an argument.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.arrays.iter().map(|loaded| loaded.source.path).chain(self.values.iter().copied())
    }

    /// The files that buffers were read from, each once.
    pub fn buffer_files(&self) -> Vec<&'a Path> {
        let mut paths: Vec<&Path> = Vec::new();
        for Loaded { source, .. } in &self.arrays {
            if !paths.iter().any(|path| is_same_file(path, source.path)) {
                paths.push(source.path);
            }
        }
        paths
    }

    /// New contents for each of [`buffer_files`](Self::buffer_files). An archive has only the arrays that are buffers.
    pub fn saved_files(&self) -> Result<Vec<Vec<u8>>, Error> {
        let save = |path: &Path| {
            let own =
                self.arrays.iter().filter(|it| it.source.path == path || is_same_file(it.source.path, path));
            array::save(&own.map(|it| (it.source.name.unwrap_or_default(), &it.array)).collect::<Vec<_>>())
        };
        self.buffer_files().into_iter().map(save).collect()
    }

    fn put(&mut self, field: &Argument, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() != field.size as usize {
            return Err(format!("it has {} bytes, and {} were given", field.size, bytes.len()).into());
        }
        self.kernarg[field.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    /// A number, or the contents of an array for a struct or vector.
    fn value(&mut self, parameter: &Parameter<'_>, word: &'a str) -> Result<(), Error> {
        let field = &parameter.fields[0];
        let array = word.strip_prefix(BYTES_PREFIX).or_else(|| array::is_array(word).then_some(word));
        let bytes = if let Some(source) = array.map(Source::new) {
            let declared = number::declared(field);
            let array = Array::read(source, declared.map(|element| element.scalar))?;
            array
                .check_is(source, declared.map(|element| element.scalar))
                .map_err(|why| format!("{word} {why}"))?;
            if let Some(element) = declared.filter(|_| !words::is_aggregate(field)) {
                array.check_holds(element.scalar).map_err(|why| format!("{word} {why}"))?;
            }
            self.values.push(source.path);
            array.data
        } else {
            let (scalar, bits) = match field.data_type() {
                Some(ty @ DataType::Enum { .. }) => (ty.scalar(), number::for_leaf(&ty, word)?),
                _ => number::for_field(field, word)?,
            };
            self.taken.push(field.offset..field.offset + field.size);
            bits.to_le_bytes()[..scalar.bytes() as usize].to_vec()
        };
        self.put(field, &bytes)?;
        Ok(parameter.check(&[number::from_bytes(&bytes)]).map_err(|why| format!("it {why}"))?)
    }

    /// A number or a buffer's address inside a struct, or between the arguments that the metadata lists.
    fn member(&mut self, kernel: &Kernel, member: &Member<'a>, memory: &mut Memory) -> Result<(), Error> {
        let (offset, word) = (member.offset, member.word);
        let mut field = Argument { name: None, type_name: None, offset, size: 8, kind: ArgumentKind::Value };
        let bits = if word.starts_with(BYTES_PREFIX) {
            return Err(format!("`{BYTES_PREFIX}` gives a whole argument, and none starts here").into());
        } else if let Some(ty @ (DataType::Scalar(_) | DataType::Enum { .. })) = &member.ty {
            field.size = ty.scalar().bytes();
            number::for_leaf(ty, word)?
        } else if buffers::is_buffer(word) || member.ty.is_some() {
            if let Some(DataType::Pointer { element, .. }) = &member.ty {
                field.type_name = Some(format!("{element}*"));
            }
            field.kind = ArgumentKind::Buffer(Access::ReadWrite);
            let fields = std::slice::from_ref(&field);
            let pointer = Parameter { form: Form::Plain, element: None, promises: Promises::NONE, fields };
            Buffer::new(&pointer, word, &mut self.arrays, memory)?.address
        } else {
            let (_, scalar) = number::split_suffix(word).ok_or(
                "no argument starts here, so give a buffer, or a number with its type, as in `1u32`",
            )?;
            field.size = scalar.bytes();
            number::for_field(&field, word)?.1
        };

        let (size, room) = (field.size, kernel.metadata.kernarg_bytes);
        let end = offset.checked_add(size).filter(|&end| end <= room);
        let end =
            end.ok_or_else(|| format!("its {size} bytes end beyond the {room} of the kernel's arguments"))?;
        let overlaps = |other: &Range<u32>| other.start < end && offset < other.end;
        for other in &kernel.metadata.arguments {
            let place = other.offset..other.offset + other.size;
            if overlaps(&place) && !(words::is_aggregate(other) && place.start <= offset && end <= place.end)
            {
                let (other, start) = (describe(other), place.start);
                return Err(format!(
                    "its {size} bytes are no member of the argument at offset {start} ({other})"
                )
                .into());
            }
        }
        if let Some(other) = self.taken.iter().find(|&other| overlaps(other)) {
            return Err(
                format!("it overlaps the {} bytes given for offset {}", other.len(), other.start).into()
            );
        }
        self.taken.push(offset..end);
        self.kernarg.resize(self.kernarg.len().max(end as usize), 0);
        self.put(&field, &bits.to_le_bytes()[..size as usize])
    }

    /// The first word gives the memory, and any others its sizes and strides.
    fn buffer(
        &mut self,
        parameter: &Parameter<'_>,
        words: &[Option<&'a str>],
        memory: &mut Memory,
    ) -> Result<(), Error> {
        let word = words[0].unwrap_or("null");
        let buffer = Buffer::new(parameter, word, &mut self.arrays, memory)?;
        let mut numbers = vec![buffer.address];
        if words[1..].contains(&None) {
            numbers.extend(buffer.sizes_and_strides(parameter)?);
        }
        numbers.resize(words.len(), 0);
        for ((field, word), place) in parameter.fields.iter().zip(words).zip(&mut numbers).skip(1) {
            let named = |why| format!("{}: {why}", field.name.as_deref().unwrap_or_default());
            if let Some(word) = word {
                *place = number::for_field(field, word).map_err(named)?.1;
            }
        }
        parameter.check(&numbers).map_err(|why| format!("it {why}"))?;
        parameter.lay_out(&numbers, &mut self.kernarg);

        // `null` may have any size, since the emulator reports every access to it.
        let spanned = parameter.bytes_spanned(&numbers);
        let Some(held) = buffer.bytes().filter(|_| parameter.form != Form::Plain && spanned > 0) else {
            return Ok(());
        };
        if spanned > held {
            return Err(format!("its sizes span {spanned} bytes, and {word} has {held}").into());
        }
        // A `&mut` argument must not alias another. In Rust the borrow checker ensures that, but here we must check.
        let (address, is_mutable) = (buffer.address, parameter.is_mutable());
        let clashes = |other: &&Borrow| other.address == address && (other.is_mutable || is_mutable);
        if let Some(Borrow { name, .. }) = self.borrows.iter().find(clashes) {
            return Err(format!("{word} is `{name}` too, and one of the two is `&mut`; pass a copy").into());
        }
        let name = parameter.fields[0].name.clone().unwrap_or_default();
        self.borrows.push(Borrow { address, is_mutable, name });
        Ok(())
    }

    /// Binds a `__local` pointer. `word` is a size in bytes, and the kernel gets the offset of that much dynamic LDS.
    fn lds(&mut self, kernel: &Kernel, field: &Argument, word: &str, align: u32) -> Result<(), Error> {
        let own = kernel.descriptor.lds_bytes;
        let bytes = number::parse(Scalar::U32, word)
            .ok_or_else(|| format!("`{word}` is not a size in bytes"))? as u32;
        let start = (own + self.dynamic_lds).checked_next_multiple_of(align);
        let end =
            start.and_then(|start| start.checked_add(bytes)).ok_or("that is more LDS than any target has")?;
        self.dynamic_lds = end - own;
        self.put(field, &(end - bytes).to_le_bytes())
    }
}
