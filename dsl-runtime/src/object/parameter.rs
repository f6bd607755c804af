//! A kernel's parameters as a launcher sees them, and the rules that their arguments must keep.
//!
//! Takes the metadata's list of *fields*, and groups them into the parameters of the source again: a slice, for
//! example, is an address and a length. Each [`Parameter`] can then check an argument, and write it into the kernarg
//! segment. This needs only what a code object holds, so it serves a stored object as well as a fresh one.

use super::{Access, Argument, ArgumentKind, DataType, SourceMap, max_groups_across};
use crate::scalar::Scalar;
use crate::target::Target;

/// The most dimensions of a tensor.
pub const MAX_RANK: u32 = 5;

/// The greatest length of a slice whose elements have this size. An index that is clamped to it is out of range of
/// every slice, yet the 32-bit offset of no byte of its element wraps.
pub fn max_slice_length(element_bytes: u64) -> u32 {
    ((1 << 32) / element_bytes.max(1)).saturating_sub(1) as u32
}

/// A parameter's `#[aligned]` and `#[multiple_of]`, which the compiled code relies on. A factor of 1 promises nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promises {
    pub aligned: u32,
    pub multiple_of: u32,
}

impl Promises {
    pub const NONE: Promises = Promises { aligned: 1, multiple_of: 1 };
}

/// Which fields a parameter has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A single field: a value, a pointer, or anything that another compiler's kernel takes.
    Plain,
    /// An address and a length.
    Slice,
    /// An address, rows, columns and a stride.
    Matrix,
    /// An address, each dimension's size, and each stride but the last, which is 1.
    Tensor,
}

/// A number's type, or that of the elements behind an address: `count` scalars, which is 1 unless it is an array or
/// a struct. A struct counts as its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub scalar: Scalar,
    pub count: u32,
}

impl Element {
    /// Reads the name of a [`DataType`], such as `f32` or `[[u8; 4]; 2]`.
    pub fn named(name: &str) -> Option<Element> {
        let ty = DataType::parse(name)?;
        let scalar = ty.scalar();
        Some(Element { scalar, count: (ty.bytes() / u64::from(scalar.bytes())).try_into().ok()? })
    }

    /// Its size in memory, where a `bool` takes a byte, and the numbers of 4 and 6 bits are packed.
    pub fn bits(self) -> u64 {
        let each = if self.scalar == Scalar::Bool { 8 } else { self.scalar.bits() };
        u64::from(self.count) * u64::from(each)
    }
}

/// One parameter of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub form: Form,
    /// `None` if the metadata has no type in Rust's spelling. The form is then [`Form::Plain`].
    pub element: Option<Element>,
    pub promises: Promises,
    /// The value or the address, then any sizes, then any strides.
    pub fields: &'a [Argument],
}

/// The parameters that a launcher passes, in order. Hidden arguments are left out, and so are those for printing.
pub fn parameters<'a>(mut fields: &'a [Argument], source: &SourceMap) -> Vec<Parameter<'a>> {
    let mut parameters = Vec::new();
    while let [first, rest @ ..] = fields {
        let element = first.type_name.as_deref().and_then(|name| Element::named(name.trim_end_matches('*')));
        let (form, more) = element.and_then(|_| form_of(first, rest)).unwrap_or((Form::Plain, 0));
        let (own, later) = fields.split_at(1 + more);
        let is_for_printing =
            source.printing.as_ref().is_some_and(|printing| first.offset >= printing.offset);
        if !matches!(first.kind, ArgumentKind::Hidden(_)) && !is_for_printing {
            parameters.push(Parameter {
                form,
                element,
                promises: source.promises(first.offset),
                fields: own,
            });
        }
        fields = later;
    }
    parameters
}

/// The form of the parameter that starts with `first`, and how many of the later fields belong to it.
fn form_of(first: &Argument, later: &[Argument]) -> Option<(Form, usize)> {
    let name = first.name.as_deref().filter(|_| matches!(first.kind, ArgumentKind::Buffer(_)))?;
    let parts = later.iter().map_while(|field| field.name.as_deref()?.strip_prefix(name)?.strip_prefix('.'));
    let parts: Vec<_> = parts.collect();
    let is_tensor = |rank: u32| {
        let sizes = (0..rank).map(|dim| format!("size{dim}"));
        sizes.chain((0..rank - 1).map(|dim| format!("stride{dim}"))).eq(parts.iter().copied())
    };
    let form = match parts[..] {
        ["len"] => Form::Slice,
        ["rows", "cols", "stride"] => Form::Matrix,
        _ if (2..=MAX_RANK).any(is_tensor) => Form::Tensor,
        _ => return None,
    };
    Some((form, parts.len()))
}

/// These methods take an argument as `numbers`, with one for each field: a value's bits or an address, and then any
/// sizes and strides, which count elements.
impl Parameter<'_> {
    /// Whether the kernel may write through it.
    pub fn is_mutable(&self) -> bool {
        matches!(self.fields[0].kind, ArgumentKind::Buffer(Access::Write | Access::ReadWrite))
    }

    /// How many sizes follow the address. The strides follow them.
    pub fn rank(&self) -> usize {
        self.fields.len() / 2
    }

    /// The bytes from the first element to the end of the last, saturating. A pointer has no size, and gives 0.
    pub fn bytes_spanned(&self, numbers: &[u64]) -> u64 {
        let (sizes, strides) = numbers[1..].split_at(self.rank());
        let elements = if sizes.is_empty() { 0 } else { extent(&dimensions(sizes, strides)) };
        elements.saturating_mul(self.element.map_or(0, Element::bits)).div_ceil(8)
    }

    /// Checks an argument. The error says which rule it breaks, in words that complete "argument `x` …".
    pub fn check(&self, numbers: &[u64]) -> Result<(), String> {
        let Some(element) = self.element else { return Ok(()) };
        let (first, (sizes, strides)) = (numbers[0], numbers[1..].split_at(self.rank()));
        let limit = max_slice_length(element.bits() / 8);
        if self.form == Form::Slice && sizes[0] > limit.into() {
            let (count, ty) = (sizes[0], self.fields[0].type_name.as_deref().unwrap_or_default());
            return Err(format!(
                "has {count} elements, and a slice of `{}` at most {limit} (under 4 GiB); a pointer has no limit",
                ty.trim_end_matches('*')
            ));
        }
        for (field, &number) in self.fields.iter().zip(numbers) {
            if field.size < 8 && number >> (8 * field.size) != 0 {
                let name = field.name.as_deref().unwrap_or_default();
                return Err(format!("needs {number} for `{name}`, which has {} bytes", field.size));
            }
        }
        let pitch_bits = |stride: u64| u128::from(stride) * u128::from(element.bits());
        if let Some(stride) = strides.iter().find(|&&stride| pitch_bits(stride) % 8 != 0) {
            return Err(format!(
                "has a stride of {stride} `{}`, and each row must start on a whole byte",
                element.scalar
            ));
        } else if self.form == Form::Matrix && strides[0] < sizes[1] {
            return Err(format!("has rows of {} elements that are only {} apart", sizes[1], strides[0]));
        } else if self.form == Form::Tensor && self.is_mutable() && !is_disjoint(dimensions(sizes, strides)) {
            let strides = [strides, &[1]].concat();
            return Err(format!(
                "is `&mut`, but with shape {sizes:?} and strides {strides:?} its elements may coincide"
            ));
        }

        let Promises { aligned, multiple_of } = self.promises;
        let (count, verb, unit) = match sizes {
            [] => (element.scalar.integer(first), "is", ""),
            &[len] => (len.into(), "has", " elements"),
            &[.., cols] => (cols.into(), "has", " columns"),
        };
        // The stride of a dimension of size 1 is never used, so it need not be aligned.
        let stepping = strides.iter().zip(sizes).filter(|&(_, &size)| size > 1);
        let mut pitches = stepping.map(|(&stride, _)| pitch_bits(stride) / 8);
        if count % i128::from(multiple_of) != 0 {
            Err(format!("{verb} {count}{unit}, and is declared `#[multiple_of({multiple_of})]`"))
        } else if first % u64::from(aligned) != 0 {
            Err(format!("is at {first:#x}, and is declared `#[aligned({aligned})]`"))
        } else if let Some(pitch) = pitches.find(|pitch| pitch % u128::from(aligned) != 0) {
            Err(format!("has rows {pitch} bytes apart, and is declared `#[aligned({aligned})]`"))
        } else {
            Ok(())
        }
    }

    /// Writes an argument that has passed [`check`](Self::check) into the kernarg segment.
    pub fn lay_out(&self, numbers: &[u64], kernarg: &mut [u8]) {
        for (field, number) in self.fields.iter().zip(numbers) {
            let place = &mut kernarg[field.offset as usize..][..field.size as usize];
            place.iter_mut().zip(number.to_le_bytes()).for_each(|(place, byte)| *place = byte);
        }
    }
}

#[derive(Clone, Copy)]
struct Dimension {
    size: u64,
    stride: u64,
}

/// Pairs each size with its stride. `strides` lacks the last one, which is 1.
fn dimensions(sizes: &[u64], strides: &[u64]) -> Vec<Dimension> {
    sizes.iter().zip(strides.iter().chain(&[1])).map(|(&size, &stride)| Dimension { size, stride }).collect()
}

/// How many elements lie from the first to the last, both included, saturating. It is 0 if any dimension is empty.
fn extent(dimensions: &[Dimension]) -> u64 {
    let reach = |dimension: &Dimension| Some(dimension.stride.saturating_mul(dimension.size.checked_sub(1)?));
    dimensions.iter().try_fold(1, |sum, dimension| Some(reach(dimension)?.saturating_add(sum))).unwrap_or(0)
}

/// Whether each dimension's stride is at least the extent of those with smaller strides, which proves that no two
/// indices reach the same element.
fn is_disjoint(mut dimensions: Vec<Dimension>) -> bool {
    dimensions.retain(|dimension| dimension.size != 1);
    dimensions.sort_by_key(|dimension| dimension.stride);
    extent(&dimensions) == 0
        || (0..dimensions.len()).all(|n| dimensions[n].stride >= extent(&dimensions[..n]))
}

/// Checks that the target can launch that many workgroups of that size, and says why if it cannot.
pub fn check_grid(target: Target, groups: [u32; 3], workgroup: [u32; 3]) -> Result<(), String> {
    let (across, most) = (groups[1].max(groups[2]), max_groups_across(target));
    match groups.into_iter().zip(workgroup).find(|&(count, size)| count.checked_mul(size).is_none()) {
        Some((count, size)) => {
            Err(format!("{count} groups of {size} is more work-items along one axis than a `u32` counts"))
        }
        None if across > most => {
            Err(format!("{target} has at most {most} groups along y and along z, and this is {across}"))
        }
        None => Ok(()),
    }
}
