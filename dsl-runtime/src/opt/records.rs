//! Lowers printing: takes a graph without tiles, and replaces each `Append` by the code that writes its record.
//! `object/printing` describes the records and their buffers.
//!
//! ```text
//! append x    =>    if key == KEY {
//!                       at = atomic_add(counter, length)
//!                       if at + length <= capacity { store the record at `at` } else { note the loss }
//!                   }
//! ```
//!
//! The kernel gains the arguments that name the buffers. One without an `Append` is left exactly as it is.

use super::builder::Builder;
use super::rewrite::{Outcome, Pass, Rewriter, rewrite};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::object::printing::*;

pub fn write_records(mut graph: Graph, wave_size: u32) -> Outcome<Graph> {
    let mut prints = false;
    graph.walk(graph.body(), &mut |_, data| prints |= matches!(data.operation, Operation::Append(_)));
    let declarations = &mut graph.declarations;
    if !prints {
        declarations.templates.clear();
        return Ok(graph);
    }
    let arguments = ARGUMENTS.map(|(name, ty)| {
        let (kind, location) = (ArgumentKind::Value(ty.into()), declarations.location);
        let data = ArgumentData {
            name: name.into(),
            kind,
            aligned: None,
            multiple_of: None,
            optional: false,
            location,
        };
        (declarations.arguments.push(data), ty)
    });
    Ok(rewrite(graph, &mut RecordWriter { arguments, wave_size })?.0)
}

/// Takes the arguments that [`write_records`] added out of the declarations again, since no caller passes them, and
/// gives what the code object must say of them. `offsets` has the offset of every argument.
pub fn take_printing(declarations: &mut Declarations, offsets: &[u32]) -> Option<Printing> {
    let templates = Some(std::mem::take(&mut declarations.templates)).filter(|all| !all.is_empty())?;
    let own = offsets.len() - ARGUMENTS.len();
    declarations.arguments = declarations.arguments.values().take(own).cloned().collect();
    Some(Printing { offset: offsets[own], templates })
}

struct RecordWriter {
    arguments: [(Argument, Scalar); ARGUMENTS.len()],
    wave_size: u32,
}

impl Pass for RecordWriter {
    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        let Operation::Append(entry) = data.operation else { return r.copy(self, node) };
        let (values, b) = (r.flatten(&data.operands), &mut r.builder);
        b.origin.cold = true;
        let [records, counters, capacity, key] =
            self.arguments.map(|(argument, ty)| b.input(Input::Argument(argument), ty.into()));
        let template = &b.graph.declarations.templates[entry.template as usize];
        let (is_failure, speaker) = (template.stream == Stream::Failure, template.speaker());
        let (counter, start, capacity) = match is_failure {
            true => (Counter::FailureWords, FAILURE_START, b.u32(FAILURE_WORDS)),
            false => (Counter::OutputWords, OUTPUT_START, capacity),
        };
        let payload: u32 = values.iter().map(|&value| words_of(b.scalar(value))).sum();
        let length = HEADER_WORDS as u32 + payload + 1;
        let has_buffers = b.compare_constant(Comparison::Eq, key, KEY.into());
        let speaks = match speaker {
            Speaker::Wave | Speaker::Workgroup if entry.part == 0 => {
                let lanes = if speaker == Speaker::Wave { self.wave_size - 1 } else { u32::MAX };
                let number = b.number_in_group();
                let is_later = b.any_bit(number, lanes.into());
                b.op(Not, &[is_later])
            }
            _ => b.bool(true),
        };
        let appends = b.op(And, &[has_buffers, speaks]);
        b.guarded(appends, &[], |b| {
            let at = count(b, counters, counter, length);
            let (end, capacity) = (b.op_constant(Add, at, length.into()), b.cast(capacity, Scalar::U64));
            let fits = b.compare(Comparison::Le, end, capacity);
            b.either(fits, |b, fits| {
                if fits {
                    let (word, words) =
                        (b.op_constant(Add, at, start.into()), record(b, entry, length, &values));
                    let offset = b.op_constant(Mul, word, 4);
                    let address = b.op(Add, &[records, offset]);
                    store(b, address, &words);
                } else if !is_failure {
                    let (address, one) = (b.op_constant(Add, records, 4 * u64::from(LOST_WORD)), b.u32(1));
                    atomic(b, AtomicOp::Store, Scope::System, address, one);
                    if entry.part == 0 {
                        count(b, counters, Counter::LostMessages, 1);
                    }
                }
                Values::new()
            })
        });
        Ok(())
    }
}

/// Adds to a counter, and gives its old value.
fn count(b: &mut Builder, counters: Value, counter: Counter, by: u32) -> Value {
    let (address, by) =
        (b.op_constant(Add, counters, 8 * counter as u64), b.constant(Scalar::U64, by.into()));
    atomic(b, AtomicOp::Add, Scope::Device, address, by)[0]
}

/// It is relaxed, so that printing orders none of the kernel's own accesses and hides no race.
fn atomic(b: &mut Builder, op: AtomicOp, scope: Scope, address: Value, value: Value) -> Values {
    let ty = b.scalar(value);
    let operation = Operation::Atomic(access(ty), Atomic { op, ordering: Ordering::Relaxed, scope });
    b.operation(operation, &[address, value], (op != AtomicOp::Store).then_some(ty.into()).as_slice())
}

fn access(unit: Scalar) -> Box<Access> {
    let addressing = Addressing::Bytes { align: unit.bytes() as u8, unit };
    Box::new(Access { addressing, ..Access::unchecked(Memory::Pointer) })
}

/// The header, and then the values. Each is split into words only as it is stored, to keep few registers live.
fn record(b: &mut Builder, entry: Entry, length: u32, values: &[Value]) -> Values {
    let [length, template, part] = [length, entry.template, entry.part].map(|word| b.u32(word));
    let [x, y, z] = Axis::ALL.map(|axis| b.input(Input::GroupId(axis), Scalar::U32.into()));
    let header: [Value; HEADER_WORDS] = [length, template, part, b.number_in_group(), x, y, z];
    header.iter().chain(values).copied().collect()
}

/// Stores the values' words, and then their checksum.
fn store(b: &mut Builder, address: Value, values: &[Value]) {
    let (mut checksum, mut pending, mut offset) = (b.u32(CHECKSUM_START), Values::new(), 0);
    let mut push = |b: &mut Builder, word: Value, is_last: bool| {
        pending.push(word);
        if is_last || pending.len() == 4 {
            let operands: Values = [b.op_constant(Add, address, offset)]
                .into_iter()
                .chain(std::mem::take(&mut pending))
                .collect();
            b.operation(Operation::Store(access(Scalar::U32)), &operands, &[]);
            offset += 16;
        }
    };
    for &value in values {
        for word in super::scalarise::pack(b, &[value]) {
            checksum = b.op(Add, &[checksum, word]);
            push(b, word, false);
        }
    }
    push(b, checksum, true);
}
