//! Lowers loads and stores of single elements of a matrix or an LDS tile, at a position that each lane gives for itself.
//!
//! Lanes may be anywhere in a matrix of any size, so each uses a 64-bit address. That has no range check, and nor has LDS, so
//! the access is under a branch, which the builder leaves out where ranges decide it.
//!
//! Takes the operation's lowered operands, and gives the element that a load reads. Barriers are already in place.

use super::lds::LdsPiece;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, unit_of, words_for};
use crate::tiles::layout::Point;
use crate::tiles::matrix::{MatrixView, all, byte_group};

/// Where an element is.
struct Place {
    access: Access,
    element: Scalar,
    /// That of the element or, if it is narrower than a byte, of the last element up to it that starts on a byte.
    address: Value,
    column: Value,
}

/// `operands` are those of a `LoadElement` or a `StoreElement`, whose view's start at `view`.
pub fn in_matrix(b: &mut Builder, access: &MatrixAccess, operands: &[Value], view: usize) -> Option<Value> {
    let (matrix, at) = (MatrixView::new(b, access, &operands[view..]), Point([operands[0], operands[1]]));
    let stored = operands[..view].get(2).copied();
    let tests = Dim::BOTH.map(|dim| b.compare(Comparison::Lt, at[dim], matrix.extent[dim]));
    let access = Access { cache: access.cache.clone(), ..Access::unchecked(access.matrix.memory()) };
    let (element, is_inside) = (matrix.element, all(b, tests));
    guarded(b, is_inside, element, stored, |b| Place {
        access,
        element,
        address: matrix.address_of(b, at, None),
        column: at[Dim::Column],
    })
}

/// The element `at` of a view of that size, which `piece` gives if `is_valid`.
pub fn in_lds<'a>(
    b: &mut Builder,
    (element, size, is_valid): (Scalar, Point, Value),
    piece: impl FnOnce(&mut Builder) -> LdsPiece<'a>,
    at: Point<Value>,
    stored: Option<Value>,
) -> Option<Value> {
    let tests = Dim::BOTH.map(|dim| b.compare_constant(Comparison::Lt, at[dim], size[dim].into()));
    let is_inside = all(b, tests.into_iter().chain([is_valid]));
    guarded(b, is_inside, element, stored, |b| {
        let piece = piece(b);
        Place {
            access: Access::unchecked(Memory::Lds(piece.array)),
            element,
            address: piece.summed_address(b, at, Point::default()).0,
            column: b.op(Add, &[piece.origin[Dim::Column], at[Dim::Column]]),
        }
    })
}

/// Stores `stored`, or without one loads. Unless `is_inside`, the store is dropped and the load gives zero.
fn guarded(
    b: &mut Builder,
    is_inside: Value,
    element: Scalar,
    stored: Option<Value>,
    place: impl FnOnce(&mut Builder) -> Place,
) -> Option<Value> {
    let zeros = vec![b.u32(0); words_for(element, usize::from(stored.is_none()))];
    let words = b.guarded(is_inside, &zeros, |b| {
        let place = place(b);
        let Some(stored) = stored else { return place.load(b) };
        let words = Fragment::of_elements(element, vec![stored]).words(b);
        let operands: Values = std::iter::once(place.address).chain(words).collect();
        b.operation(Operation::Store(place.access()), &operands, &[])
    });
    stored.is_none().then(|| Fragment { element, len: 1, parts: words.into_vec() }.elements(b)[0])
}

impl Place {
    fn access(&self) -> Box<Access> {
        let bytes = self.element.bytes();
        Box::new(Access {
            addressing: Addressing::Bytes { align: bytes as u8, unit: unit_of(bytes) },
            ..self.access.clone()
        })
    }

    /// The words whose low bits are the element.
    fn load(&self, b: &mut Builder) -> Values {
        let (bits, types) = (self.element.bits(), vec![Scalar::U32.into(); words_for(self.element, 1)]);
        if bits >= 8 {
            return b.operation(Operation::Load(self.access()), &[self.address], &types);
        }
        let index = b.op_constant(Rem, self.column, byte_group(self.element).into());
        let first = b.op_constant(Mul, index, bits.into());
        let byte_with = |b: &mut Builder, bit: Value| {
            let byte = b.op_constant(Div, bit, 8);
            let byte = b.cast(byte, b.scalar(self.address));
            let address = b.op(Add, &[self.address, byte]);
            b.operation(Operation::Load(self.access()), &[address], &types)[0]
        };
        let mut word = byte_with(b, first);
        // An element whose width does not divide 8 may end in the next byte.
        if !bits.is_power_of_two() {
            let last = b.op_constant(Add, first, (bits - 1).into());
            let next = byte_with(b, last);
            let next = b.op_constant(Shl, next, 8);
            word = b.op(Or, &[word, next]);
        }
        let shift = b.op_constant(Rem, first, 8);
        Values::one(b.op(Shr, &[word, shift]))
    }
}
