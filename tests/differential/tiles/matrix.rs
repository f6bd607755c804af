//! A matrix argument: its elements for the evaluator, and its bytes in the emulator's memory.

use crate::evaluate::{float_bits, float_value};
use crate::random::Random;
use crate::trial::Failure;
use wavesmith_runtime::ir::{ArgumentData, ArgumentKind, Scalar};
use wavesmith_sim::emulate::Memory;

/// An element's bits; `None` where the language allows more than one result.
pub type Cell = Option<u64>;

/// Before the matrix and after each row. As elements of any type it is not zero.
const FILLER: u8 = 0x5b;
const GUARD: u64 = 16;

#[derive(Clone)]
pub struct Matrix {
    pub element: Scalar,
    pub size: [u32; 2],
    pub stride: u32,
    /// The bytes before it in its buffer.
    lead: u64,
    pub cells: Vec<Cell>,
}

/// The fewest elements that fill whole bytes.
pub fn byte_group(element: Scalar) -> u32 {
    (1..).find(|count| (count * element.bits()).is_multiple_of(8)).expect("8 do")
}

/// Floats are small and whole, or nearly, so that most sums of them are exact.
pub fn some_element(random: &mut Random, element: Scalar) -> u64 {
    match element {
        Scalar::E8M0 => random.between(126, 129).into(),
        _ if element.is_integer() || element.is_nibble() || element == Scalar::Bool => {
            random.bits() & element.mask()
        }
        _ => float_bits(element, f64::from(random.below(13)) - 6.0),
    }
}

impl Matrix {
    /// With any stride and alignment that keep the argument's promises.
    pub fn new(random: &mut Random, data: &ArgumentData, [rows, mut columns]: [u32; 2]) -> Self {
        let ArgumentKind::Matrix { element, .. } = data.kind else { panic!("{} is no matrix", data.name) };
        let promise =
            |promise: &Option<wavesmith_runtime::ir::Setting>| promise.as_ref().map(|it| it.value.known());
        let align = promise(&data.aligned).unwrap_or(1).max(element.bytes());
        columns = columns.next_multiple_of(promise(&data.multiple_of).unwrap_or(1));
        let is_whole = |count: &u32| (count * element.bits()).is_multiple_of(8 * align);
        let unit = (1..).find(is_whole).expect("some count is");
        let least = match random.below(12) {
            0 => ((12 << 30) / u64::from(rows.max(1) * element.bytes())).min(3 << 30) as u32,
            // The emulator's buffers end at 64 GiB.
            1 => (1 << 29) / (random.pick(&[8, 16, 32, 64]).max(rows / 64) * element.bytes()),
            2..6 => columns + random.below(9),
            6..9 => columns.next_multiple_of(32),
            _ => columns,
        };
        let lead = if random.percent(50) { 64 } else { u64::from(align) };
        let cells = (0..rows * columns).map(|_| Some(some_element(random, element))).collect();
        Matrix {
            element,
            size: [rows, columns],
            stride: least.max(columns).next_multiple_of(unit),
            lead,
            cells,
        }
    }

    pub fn index(&self, row: u64, column: u64) -> Option<usize> {
        let [rows, columns] = self.size.map(u64::from);
        (row < rows && column < columns).then(|| (row * columns + column) as usize)
    }

    fn bytes_of(&self, count: u32) -> u64 {
        (u64::from(count) * u64::from(self.element.bits())).div_ceil(8)
    }

    /// Each row's place after the matrix's address, and its bytes with what follows them. The buffer ends with the last.
    fn lines(&self) -> impl Iterator<Item = (u64, Vec<u8>)> {
        let ([rows, columns], pitch, bits) =
            (self.size, self.bytes_of(self.stride), self.element.bits() as usize);
        (0..rows).map(move |row| {
            let guard = if row + 1 == rows { 0 } else { GUARD };
            let mut line = vec![FILLER; (self.bytes_of(columns) + guard).min(pitch) as usize];
            for (column, cell) in
                self.cells[(row * columns) as usize..][..columns as usize].iter().enumerate()
            {
                set_field(&mut line, column * bits, bits, cell.unwrap_or(0));
            }
            (u64::from(row) * pitch, line)
        })
    }

    /// Gives its address.
    pub fn place(&self, memory: &mut Memory) -> u64 {
        let lines: Vec<_> = self.lines().collect();
        let end = lines.last().map_or(0, |(start, line)| start + line.len() as u64);
        let buffer = memory.allocate(self.lead + end).expect("buffers are sparse");
        memory.write(buffer, &vec![FILLER; self.lead as usize]).expect("it is inside");
        lines
            .iter()
            .for_each(|(start, line)| memory.write(buffer + self.lead + start, line).expect("it is inside"));
        buffer + self.lead
    }

    /// Holds the memory at that address to this matrix, and the bytes around its rows to what they were.
    pub fn compare(&self, memory: &Memory, address: u64, name: &str) -> Result<(), Failure> {
        let wrong = |what: String| Err(Failure::new("wrong result", format!("{name}: {what}")));
        let (bits, columns) = (self.element.bits() as usize, self.size[1] as usize);
        let mut lead = vec![0; self.lead as usize];
        memory.read(address - self.lead, &mut lead).expect("it is inside");
        if lead.iter().any(|&byte| byte != FILLER) {
            return wrong("the bytes before it have changed".into());
        }
        for (row, (start, line)) in self.lines().enumerate() {
            let mut found = vec![0; line.len()];
            memory.read(address + start, &mut found).expect("it is inside");
            if found == line {
                continue;
            }
            for (column, &cell) in self.cells[row * columns..][..columns].iter().enumerate() {
                let got = field(&found, column * bits, bits);
                if let Some(expected) = cell.filter(|&expected| expected != unsigned_zero(self.element, got))
                {
                    return wrong(format!("({row}, {column}) is {got:#x}, but should be {expected:#x}"));
                }
                set_field(&mut found, column * bits, bits, cell.unwrap_or(0));
            }
            if found != line {
                return wrong(format!("what follows row {row} has changed"));
            }
        }
        Ok(())
    }
}

/// The sign of a sum's zero depends on its order, so no zero's sign is compared, or used.
pub fn unsigned_zero(element: Scalar, bits: u64) -> u64 {
    let is_float = element.is_float() || element.is_small_float();
    if is_float && bits == element.sign_bit() && float_value(element, bits) == 0.0 { 0 } else { bits }
}

fn field(bytes: &[u8], low: usize, width: usize) -> u64 {
    let window = bytes[low / 8..(low + width).div_ceil(8)]
        .iter()
        .rev()
        .fold(0, |all, &byte| all << 8 | u64::from(byte));
    window >> (low % 8) & u64::MAX >> (64 - width)
}

fn set_field(bytes: &mut [u8], low: usize, width: usize, value: u64) {
    let changes = (field(bytes, low, width) ^ value) << (low % 8);
    let bytes = &mut bytes[low / 8..(low + width).div_ceil(8)];
    bytes.iter_mut().zip(changes.to_le_bytes()).for_each(|(byte, change)| *byte ^= change);
}
