//! Scalarisation: arrays become their elements, pointers become addresses, and indexes become byte offsets.
//!
//! Kernels have no scratch memory, so a local array must live in registers. The method is scalar replacement of
//! aggregates (SROA): each element becomes a value of its own, and a variable index becomes a chain of selects.
//!
//! This is also where the language's rule is implemented that an access out of range loads zero or drops the store:
//!
//! ```text
//! a[i]        a: [f32; 2]        =>   select(i == 1, a1, select(i == 0, a0, 0.0))
//! x[i]        x: &[f32]          =>   load x at min(i, MAX) * 4       the buffer's own range check does the rest
//! lds[i]      lds: [f32; 64]     =>   if i < 64 { load lds at i * 4 } else { 0.0 }
//! ```
//!
//! The builder drops each check that ranges prove needless.
//!
//! Takes an unrolled graph, and gives a graph with its ranges. In it every value is a scalar or a tile, every
//! access has [`Addressing::Bytes`], and inline assembly is resolved for the target.

use super::builder::Builder;
use super::image::Image;
use super::rewrite::{Outcome, Pass, Rewriter, copy_leaf, rewrite};
use super::{inline_asm, packed, templates};
use crate::analysis::ranges::Ranges;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::target::Target;

pub fn scalarise(mut graph: Graph, target: Target) -> Outcome<(Graph, Ranges)> {
    for generator in graph.values.values_mut().filter(|value| value.ty == Type::Prng) {
        generator.ty = generator.ty.scalar().into();
    }
    let is_computed = |value: &&ValueData| matches!(value.definition, Definition::Result(_));
    if let Some(value) = graph.values.values().filter(is_computed).find(|value| value.ty.count() > MAX_ARRAY)
    {
        let message = format!("`{}` is too large for registers: the limit is {MAX_ARRAY} elements", value.ty);
        return Err(Diagnostic::new(value.location, message));
    }
    rewrite(graph, &mut Scalariser { target })
}

struct Scalariser {
    target: Target,
}

impl Pass for Scalariser {
    fn parts(&self, graph: &Graph, value: Value) -> usize {
        graph.values[value].ty.count() as usize
    }

    fn part_type<'t>(&self, ty: &'t Type) -> &'t Type {
        match ty {
            Type::Array(array) => self.part_type(&array.0),
            Type::Pointer { .. } => &Type::Scalar(Scalar::U64),
            _ => ty,
        }
    }

    fn leaf(&mut self, builder: &mut Builder, value: &ValueData) -> Value {
        match value.definition {
            Definition::Input(Input::DynamicLdsLength) => builder.dynamic_lds_length(),
            _ => copy_leaf(builder, &ValueData { ty: value.ty.scalar().into(), ..*value }),
        }
    }

    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        let type_of = |value: Value| &r.old.values[value].ty;
        let results = match (&data.operation, &data.operands[..]) {
            (Operation::Assign(Array), elements) => r.flatten(elements),
            (Operation::Assign(Repeat), &[element]) => {
                r.parts(element).iter().copied().cycle().take(self.parts(r.old, data.results[0])).collect()
            }
            (Operation::Assign(Select), &[condition, yes, no])
                if type_of(data.results[0]).as_tile().is_none() =>
            {
                let (condition, yes, no) = (r.value(condition), r.flatten(&[yes]), r.flatten(&[no]));
                yes.iter().zip(&no).map(|(&yes, &no)| r.builder.choose(condition, yes, no)).collect()
            }
            (Operation::Assign(Extract), &[array, index]) => {
                let (elements, index) = (r.flatten(&[array]), r.value(index));
                extract(&mut r.builder, &elements, index, type_of(data.results[0]))
            }
            (Operation::Assign(Insert), &[array, ref indexes @ .., value]) => {
                let (mut elements, indexes, value) =
                    (r.flatten(&[array]), r.flatten(indexes), r.flatten(&[value]));
                let always = r.builder.bool(true);
                insert(&mut r.builder, &mut elements, type_of(array), &indexes, &value, always);
                elements
            }
            (Operation::Assign(Dot(_)), &[x, y, accumulator]) => {
                let ([x, y], accumulator) = ([x, y].map(|array| r.flatten(&[array])), r.value(accumulator));
                Values::one(packed::dot(&mut r.builder, [&x, &y], accumulator))
            }
            (Operation::Assign(Reinterpret), &[value]) => {
                let (parts, types) = (r.flatten(&[value]), [value, data.results[0]].map(type_of));
                packed::reinterpret(&mut r.builder, &parts, types)
                    .map_err(|message| Diagnostic::new(data.origin.location, message))?
            }
            (&Operation::Assign(Unpack(nibble)), &[word]) => {
                let word = r.value(word);
                packed::unpack(&mut r.builder, word, nibble)
            }
            (&Operation::Assign(Pack(nibble)), halves) => {
                let halves = r.flatten(halves);
                Values::one(packed::pack(&mut r.builder, &halves, nibble))
            }
            (Operation::Assign(Offset), &[pointer, count]) => {
                let (address, count) = (r.value(pointer), r.value(count));
                let count = r.builder.cast(count, Scalar::U64);
                let bytes = r.builder.op_constant(Mul, count, pointee(type_of(pointer)).bytes());
                Values::one(r.builder.op(Add, &[address, bytes]))
            }
            (Operation::Assign(Cast), &[value]) if let Type::Pointer { .. } = type_of(data.results[0]) => {
                let address = r.value(value);
                Values::one(r.builder.cast(address, Scalar::U64))
            }
            (&Operation::ReadArgument(argument), _) => read_argument(r, data, argument),
            (Operation::InlineAsm(asm), operands) => {
                let addresses = asm.accesses(operands).map(|access| {
                    let (access, operands) = access?;
                    Some(address(r, &access, operands).at(&mut r.builder, 0).0)
                });
                inline_asm::resolve(r, data, asm, addresses, self.target)?
            }
            (Operation::Print(format), _) => {
                templates::lower(r, data, format)?;
                Values::new()
            }
            (operation, _) => match operation.access() {
                Some(access) => self::access(r, data, access),
                None => return r.copy(self, node),
            },
        };
        r.bind_all(self, &data.results, &results);
        Ok(())
    }
}

/// The scalars of an aggregate that is passed by value. Only the parts that stay in use are ever loaded.
fn read_argument(r: &mut Rewriter, data: &NodeData, argument: Argument) -> Values {
    let b = &mut r.builder;
    let ArgumentKind::Value(ty) = &b.graph.declarations.arguments[argument].kind else {
        unreachable!("the graph has been checked")
    };
    let (image, bytes) = (Image::of(ty, ty.align().into()), ty.bytes() as u32);
    let unit = image.ty().scalar();
    let offsets = (0..bytes).step_by(unit.bytes() as usize);
    let units: Values =
        offsets.map(|byte| b.input(Input::ArgumentPart(argument, byte), unit.into())).collect();
    let leaves = data.results.iter().map(|&result| &r.old.values[result].ty);
    let wanted = leaves.flat_map(|leaf| std::iter::repeat_n(leaf.scalar(), leaf.count() as usize));
    let scalars = image.scalars(b, &units);
    // The tag of an enum with two variants is passed as a `u32`.
    let convert = |(&value, ty): (&Value, Scalar)| {
        if b.scalar(value) == ty { value } else { b.compare_constant(Comparison::Ne, value, 0) }
    };
    scalars.iter().zip(wanted).map(convert).collect()
}

fn pointee(pointer: &Type) -> &Type {
    let Type::Pointer { element, .. } = pointer else { unreachable!("the graph has been checked") };
    element
}

/// A variable index into an array in registers gets a remark if it can select at least this many elements.
const COSTLY_CANDIDATES: usize = 32;

/// The positions below `length` that the index's range allows.
fn candidates(b: &mut Builder, index: Value, length: usize) -> std::ops::Range<usize> {
    let range = b.ranges[index];
    let positions = range.min as usize..length.min((range.max as usize).saturating_add(1));
    if positions.len() >= COSTLY_CANDIDATES {
        b.remark(format!(
            "this index is not a constant, so it is compared with each of {} positions of an array in registers; \
             unroll the loop that it comes from, or keep the array in LDS",
            positions.len()
        ));
    }
    positions
}

/// Reads the element at `index` from an array in registers, as a chain of selects. Elements of 8 or 16 bits are
/// selected a word at a time, and then shifted out of the word.
fn extract(b: &mut Builder, elements: &[Value], index: Value, element: &Type) -> Values {
    let (width, ty, range) = (element.count() as usize, element.scalar(), b.ranges[index]);
    let has_choice = range.min.saturating_add(2) <= range.max && range.min + 2 < elements.len() as u64;
    if width == 1 && matches!(ty.bits(), 8 | 16) && has_choice {
        let (words, per_word) = (packed::words(b, elements), u64::from(32 / ty.bits()));
        let (position, within) = (b.op_constant(Div, index, per_word), b.op_constant(Rem, index, per_word));
        let word = extract(b, &words, position, &Scalar::U32.into())[0];
        let start = b.op_constant(Mul, within, ty.bits().into());
        let shifted = b.op(Shr, &[word, start]);
        return Values::one(unpack(b, &[shifted], ty, 0));
    }
    let mut picked = Values::from_elem(b.zero(element), width);
    let length = elements.len().checked_div(width).unwrap_or(0);
    let mut positions = candidates(b, index, length);
    if b.ranges[index].max < length as u64
        && let Some(first) = positions.next()
    {
        picked.copy_from_slice(&elements[first * width..][..width]);
    }
    for position in positions {
        let hit = b.compare_constant(Comparison::Eq, index, position as u64);
        for (picked, &part) in picked.iter_mut().zip(&elements[position * width..]) {
            *picked = b.choose(hit, part, *picked);
        }
    }
    picked
}

/// Replaces the element at `indexes` by `value` where `when` holds, with a select for each candidate.
fn insert(
    b: &mut Builder,
    elements: &mut [Value],
    ty: &Type,
    indexes: &[Value],
    value: &[Value],
    when: Value,
) {
    let (Some((element, length)), [index, inner @ ..]) = (ty.as_array(), indexes) else {
        elements.iter_mut().zip(value).for_each(|(old, &new)| *old = b.choose(when, new, *old));
        return;
    };
    let width = element.count() as usize;
    let length = if width == 0 { 0 } else { length as usize };
    for position in candidates(b, *index, length) {
        let hit = b.compare_constant(Comparison::Eq, *index, position as u64);
        let when = b.op(And, &[when, hit]);
        insert(b, &mut elements[position * width..][..width], element, inner, value, when);
    }
}

/// The address of an access, as `variable + constant`.
struct Address {
    /// A byte offset, or a pointer's address, without its constant part.
    variable: Value,
    constant: u64,
    /// A `bool`: whether all array indexes are in range. A slice's own index is clamped instead.
    valid: Value,
    /// The alignment of the memory from whose start the offset is counted.
    base_align: u64,
    /// The alignment that the address has in any case, as that of its type.
    least_align: u64,
    /// The type of the value at the address.
    ty: Type,
}

impl Address {
    fn advance(&mut self, b: &mut Builder, index: Value, stride: u64) {
        let index = b.cast(index, b.scalar(self.variable));
        let (index, constant) = b.graph.split_constant(index);
        if let Some(index) = index {
            let scaled = b.op_constant(Mul, index, stride);
            self.variable = b.op(Add, &[self.variable, scaled]);
        }
        self.constant = self.constant.wrapping_add(constant.wrapping_mul(stride));
    }

    /// The offset of that byte of the value, and its alignment.
    fn at(&self, b: &mut Builder, byte: u64) -> (Value, u8) {
        let constant = self.constant.wrapping_add(byte);
        let zeros = b.ranges[self.variable].zeros.min(constant.trailing_zeros()).min(4);
        let least = self.least_align.min(1 << byte.trailing_zeros().min(4));
        let align = self.base_align.min(1 << zeros).max(least);
        (b.op_constant(Add, self.variable, constant), align as u8)
    }
}

fn address(r: &mut Rewriter, access: &Access, operands: &[Value]) -> Address {
    let mut indexes = r.flatten(operands);
    let b = &mut r.builder;
    let (zero, valid) = (b.u32(0), b.bool(true));
    let checked = access.addressing == Addressing::Checked;
    let declarations = &b.graph.declarations;
    let (variable, base_align, ty) = match access.memory {
        Memory::Lds(lds) => (zero, 16, declarations.lds[lds].ty.clone()),
        Memory::Pointer => (indexes.remove(0), 16, pointee(&r.old.values[operands[0]].ty).clone()),
        Memory::Matrix(_) | Memory::Frozen => unreachable!("a matrix is accessed by tiles"),
        Memory::Slice(slice) => {
            let promise = declarations.arguments[slice].aligned.as_ref();
            (zero, promise.map_or(1, |n| n.value.known().into()), declarations.element(slice).clone())
        }
    };
    let least_align = if access.is_unaligned { 1 } else { ty.align().into() };
    let mut address = Address { variable, constant: 0, valid, base_align, least_align, ty };
    let is_slice = matches!(access.memory, Memory::Slice(_));
    let steps = access.path.clone().unwrap_or_else(|| vec![Step::Index; indexes.len()].into());
    if is_slice {
        let (stride, index) = (address.ty.bytes(), indexes.remove(0));
        let index = if checked { b.op_constant(Min, index, max_slice_length(stride).into()) } else { index };
        address.advance(b, index, stride);
    }
    let is_dynamic = b.graph.declarations.dynamic_lds.map(Memory::Lds) == Some(access.memory);
    if is_dynamic {
        let index = indexes.remove(0);
        if checked {
            let length = b.dynamic_lds_length();
            address.valid = b.compare(Comparison::Lt, index, length);
        }
        address.ty = address.ty.as_array().expect("LDS is declared as an array").0.clone();
        address.advance(b, index, address.ty.bytes());
    }
    for &step in &steps[usize::from(is_slice || is_dynamic)..] {
        let distance = if let (Step::Field(field), Type::Record(record)) = (step, &address.ty) {
            let offset = record.offsets()[field as usize];
            address.constant = address.constant.wrapping_add(offset);
            address.ty = record.fields[field as usize].1.clone();
            offset
        } else {
            let (index, (element, length)) =
                (indexes.remove(0), address.ty.as_array().expect("the graph has been checked"));
            if checked {
                let inside = b.compare_constant(Comparison::Lt, index, length.into());
                address.valid = b.op(And, &[address.valid, inside]);
            }
            address.ty = element.clone();
            address.advance(b, index, address.ty.bytes());
            address.ty.bytes()
        };
        address.least_align = address.least_align.min(1 << distance.trailing_zeros().min(4));
    }
    address
}

/// Lowers a load, store or atomic to accesses of at most 16 bytes, under a bounds check.
fn access(r: &mut Rewriter, data: &NodeData, access: &Access) -> Values {
    let data_operands = match data.operation {
        Operation::Load(_) => 0,
        Operation::Atomic(_, atomic) => atomic.op.data_operands(),
        _ => 1,
    };
    let (place, values) = data.operands.split_at(access.address_length(data.operands.len(), data_operands));
    let (address, values) = (address(r, access, place), r.flatten(values));
    let b = &mut r.builder;
    let is_packed = access.path.is_some() && address.least_align < address.ty.align().into();
    if !address.ty.has_records() && !is_packed || matches!(data.operation, Operation::Atomic(..)) {
        return move_scalars(b, data, access, address, values);
    }
    // A record moves as an array of units, so that its fields share wide accesses.
    let image = Image::of(&address.ty, address.least_align);
    let address = Address { ty: image.ty(), ..address };
    if let Operation::Store(_) = data.operation {
        let units = image.units(b, &values);
        return move_scalars(b, data, access, address, units);
    }
    let loaded = move_scalars(b, data, access, address, values);
    image.scalars(b, &loaded)
}

/// As [`access`], for a scalar or an array of them.
fn move_scalars(
    b: &mut Builder,
    data: &NodeData,
    access: &Access,
    mut address: Address,
    values: Values,
) -> Values {
    let scalar = address.ty.scalar();
    if access.once_per_wave {
        let first = b.operation(Operation::Wave(WaveOp::Elect), &[], &[Scalar::Bool.into()]);
        address.valid = b.op(And, &[address.valid, first[0]]);
    }
    let results = if data.results.is_empty() { 0 } else { address.ty.count() as usize };
    // Narrow elements pass the bounds check in the words that they were loaded in, so that they need no repacking.
    let is_in_words = results > 1
        && matches!(scalar.bits(), 8 | 16)
        && b.ranges[address.valid].single().is_none()
        && piece(access.memory, address.ty.bytes(), address.at(b, 0).1, scalar.bytes().into()) >= 4;
    let zeros = Values::from_elem(b.constant(scalar, 0), results);
    let zeros = if is_in_words { packed::words(b, &zeros).into() } else { zeros };
    let lowered = |align, unit| {
        Box::new(Access {
            addressing: Addressing::Bytes { align, unit },
            once_per_wave: false,
            path: None,
            is_unaligned: false,
            ..access.clone()
        })
    };
    let loaded = b.guarded(address.valid, &zeros, |b| {
        if let Operation::Atomic(_, atomic) = data.operation {
            let (offset, align) = address.at(b, 0);
            let operands: Values = [offset].into_iter().chain(values).collect();
            let types = vec![scalar.into(); results];
            return b.operation(Operation::Atomic(lowered(align, scalar), atomic), &operands, &types);
        }
        let mut loaded = Values::new();
        let (size, mut byte) = (u64::from(scalar.bytes()), 0);
        while byte < address.ty.bytes() {
            let (offset, align) = address.at(b, byte);
            let bytes = piece(access.memory, address.ty.bytes() - byte, align, size);
            let unit = match scalar {
                _ if bytes >= 4 => Scalar::U32,
                Scalar::I8 | Scalar::I16 => scalar,
                _ => scalar.unsigned(),
            };
            if let Operation::Load(_) = data.operation {
                let types = vec![Scalar::U32.into(); bytes.div_ceil(4) as usize];
                let words = b.operation(Operation::Load(lowered(align, unit)), &[offset], &types);
                loaded.extend((0..bytes / size).map(|i| unpack(b, &words, scalar, (i * size) as usize)));
            } else {
                let parts = &values[(byte / size) as usize..][..(bytes / size) as usize];
                let operands: Values = [offset].into_iter().chain(pack(b, parts)).collect();
                b.operation(Operation::Store(lowered(align, unit)), &operands, &[]);
            }
            byte += bytes;
        }
        if is_in_words { packed::words(b, &loaded).into() } else { loaded }
    });
    if is_in_words { packed::elements(b, loaded.into_vec(), scalar, results) } else { loaded }
}

/// The size in bytes of the next access, when `left` bytes of `size`-byte scalars remain. Under HSA, global memory
/// accepts any alignment; LDS needs each access aligned to its own size.
fn piece(memory: Memory, left: u64, align: u8, size: u64) -> u64 {
    let suits = |&bytes: &u64| {
        bytes <= left
            && bytes % size == 0
            && (!matches!(memory, Memory::Lds(_)) || u64::from(align) >= bytes.next_power_of_two())
    };
    [16, 12, 8, 4].into_iter().find(suits).unwrap_or(size)
}

/// Extracts the scalar at that byte of the loaded words. In memory each scalar takes whole bytes, even a `bool` or
/// a 4-bit float, which a tile packs more tightly.
fn unpack(b: &mut Builder, words: &[Value], ty: Scalar, byte: usize) -> Value {
    if ty.bytes() == 8 {
        return b.assign(Join, ty, &words[byte / 4..][..2]);
    }
    let word = b.op_constant(Shr, words[byte / 4], byte as u64 % 4 * 8);
    let bits = b.cast(word, if ty.is_integer() { ty } else { ty.unsigned() });
    if ty == Scalar::Bool { b.compare_constant(Comparison::Ne, bits, 0) } else { b.bitcast(bits, ty) }
}

pub(super) fn pack(b: &mut Builder, parts: &[Value]) -> Values {
    let ty = b.scalar(parts[0]);
    if ty.bytes() == 8 {
        return parts
            .iter()
            .flat_map(|&part| [Low, High].map(|half| b.assign(half, Scalar::U32, &[part])))
            .collect();
    }
    let word = |parts: &[Value]| {
        let mut word = b.u32(0);
        for (i, &part) in parts.iter().enumerate() {
            let bits = if ty == Scalar::Bool { part } else { b.bitcast(part, ty.unsigned()) };
            let bits = b.cast(bits, Scalar::U32);
            let placed = b.op_constant(Shl, bits, i as u64 * 8 * u64::from(ty.bytes()));
            word = b.op(Or, &[word, placed]);
        }
        word
    };
    parts.chunks(4 / ty.bytes() as usize).map(word).collect()
}
