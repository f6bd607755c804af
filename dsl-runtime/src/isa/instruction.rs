//! One machine instruction in physical registers. Its operands are the same whichever encoding it takes.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::encode::lower;
use super::{
    Action, Dialect, Dpp, Encoding, Flags, Immediate, MatrixShape, Modifiers, Number, Opcode, Operand, Place,
    Sdwa, Slot, Type, Unit,
};

/// An instruction in physical registers.
///
/// Operands are in assembly order, and match [`Info::dsts`](super::Info) and `srcs` one for one. VCC
/// as a carry, mask or result of a comparison is an operand even in a form that has no field for it.
/// After gfx9 the result of `v_cmpx` is EXEC itself. A returning buffer or scalar atomic's destination is the
/// start of its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    pub form: Form,
    pub dsts: Operands<2>,
    pub srcs: Operands<6>,
    pub modifiers: Modifiers,
}

/// The choice among an opcode's encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The only form of everything but vector ALU instructions.
    Plain,
    /// VOP1, VOP2 or VOPC.
    E32,
    /// VOP3 or VOP3P, which includes MMAs.
    E64,
    Dpp(Dpp),
    /// From gfx11 on.
    E64Dpp(Dpp),
    Sdwa(Sdwa),
    /// VOPD, with this second opcode. The operands are the first half's, then the second's.
    Dual(Opcode),
    /// gfx1250's VOPD3, likewise.
    Dual3(Opcode),
}

impl Form {
    pub fn dpp(self) -> Option<Dpp> {
        match self {
            Self::Dpp(dpp) | Self::E64Dpp(dpp) => Some(dpp),
            _ => None,
        }
    }

    /// Whether the form is built on the 32-bit vector encodings.
    pub(super) fn is_short(self) -> bool {
        matches!(self, Self::E32 | Self::Dpp(_) | Self::Sdwa(_))
    }
}

/// Up to `N` operands, held in place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operands<const N: usize> {
    len: u8,
    /// Those past `len` are `Off`.
    items: [Operand; N],
}

impl<const N: usize> Operands<N> {
    pub const EMPTY: Self = Self { len: 0, items: [Operand::Off; N] };

    /// # Panics
    /// If there are `N` already, which is as many as any instruction has.
    pub fn push(&mut self, operand: Operand) {
        self.items[usize::from(self.len)] = operand;
        self.len += 1;
    }
}

impl<const N: usize> FromIterator<Operand> for Operands<N> {
    fn from_iter<I: IntoIterator<Item = Operand>>(operands: I) -> Self {
        let mut list = Self::EMPTY;
        operands.into_iter().for_each(|operand| list.push(operand));
        list
    }
}

impl<const N: usize> Deref for Operands<N> {
    type Target = [Operand];

    fn deref(&self) -> &[Operand] {
        &self.items[..usize::from(self.len)]
    }
}

impl<const N: usize> DerefMut for Operands<N> {
    fn deref_mut(&mut self) -> &mut [Operand] {
        &mut self.items[..usize::from(self.len)]
    }
}

impl<const N: usize> fmt::Debug for Operands<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl Instruction {
    /// The opcode's most general form, with no modifiers. See also [`Instruction::shortest`].
    pub fn new(opcode: Opcode, dsts: &[Operand], srcs: &[Operand]) -> Self {
        let info = opcode.info();
        let form = match info.unit.is_valu() {
            false => Form::Plain,
            true if info.has(Flags::NO_E64) => Form::E32,
            true => Form::E64,
        };
        let (dsts, srcs) = (dsts.iter().copied().collect(), srcs.iter().copied().collect());
        Self { opcode, form, dsts, srcs, modifiers: Modifiers::default() }
    }

    /// An instruction whose one operand is an immediate, such as `s_nop` or `s_waitcnt`.
    pub fn with_immediate(opcode: Opcode, immediate: u16) -> Self {
        Self::new(opcode, &[], &[Operand::Constant(immediate.into())])
    }

    /// A branch by `words` from the instruction after it.
    pub fn branch(opcode: Opcode, words: i16) -> Self {
        Self::with_immediate(opcode, words.cast_unsigned())
    }

    pub fn with_modifiers(self, modifiers: Modifiers) -> Self {
        Self { modifiers, ..self }
    }

    pub fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    /// The same instruction in a 32-bit vector encoding, if its operands and modifiers fit one.
    pub fn shortest(self, dialect: impl Into<Dialect>) -> Self {
        let dialect = dialect.into();
        let short = match self.form {
            Form::E64 => self.with_form(Form::E32),
            Form::E64Dpp(dpp) => self.with_form(Form::Dpp(dpp)),
            _ => return self,
        };
        if lower(dialect, &short).is_ok() { short } else { self }
    }

    /// The VOPD instruction that issues `x` and `y` together, if the target can pair them in this order.
    pub fn dual(dialect: impl Into<Dialect>, x: &Self, y: &Self) -> Option<Self> {
        let dialect = dialect.into();
        let pairable = |half: &Self| {
            let Modifiers { neg, truth_table, .. } = half.modifiers;
            matches!(half.form, Form::E32 | Form::E64)
                && (half.dsts.len(), half.srcs.len()) <= (1, 3)
                && half.modifiers == Modifiers { neg, truth_table, ..Modifiers::default() }
        };
        if !pairable(x) || !pairable(y) {
            return None;
        }
        let pair = Self {
            opcode: x.opcode,
            form: Form::Dual(y.opcode),
            dsts: x.dsts.iter().chain(&*y.dsts).copied().collect(),
            srcs: x.srcs.iter().chain(&*y.srcs).copied().collect(),
            modifiers: Modifiers { neg: x.modifiers.neg | y.modifiers.neg << x.srcs.len(), ..y.modifiers },
        };
        // Most pairs fail on their registers, which is quicker to find out than by encoding them.
        let (forms, halves) = ([pair.form, Form::Dual3(y.opcode)].into_iter(), [*x, *y]);
        forms
            .filter(|&form| super::validate::banks(dialect, form, &halves).is_ok())
            .map(|form| pair.with_form(form))
            .find(|pair| lower(dialect, pair).is_ok())
    }

    /// The two halves of a VOPD instruction. Both read their sources before either writes.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let (Form::Dual(second) | Form::Dual3(second)) = self.form else { return None };
        let (x_dsts, y_dsts) = self.dsts.split_at_checked(1)?;
        let (x_srcs, y_srcs) = self.srcs.split_at_checked(self.opcode.info().srcs.len())?;
        let (mut x, mut y) = (Self::new(self.opcode, x_dsts, x_srcs), Self::new(second, y_dsts, y_srcs));
        x.modifiers.neg = self.modifiers.neg & ((1 << x_srcs.len()) - 1);
        y.modifiers = Modifiers { neg: self.modifiers.neg >> x_srcs.len(), ..self.modifiers };
        Some([x, y])
    }

    /// The value of the instruction's immediate, if it has one.
    pub fn immediate(&self) -> Option<u16> {
        let index =
            self.opcode.info().srcs.iter().position(|slot| matches!(slot.place, Place::Immediate(_)))?;
        self.srcs.get(index)?.constant()?.try_into().ok()
    }

    /// How many words a branch skips, counting from the instruction after it.
    pub fn branch_offset(&self) -> Option<i16> {
        let labelled = self.opcode.info().srcs.last()?.place == Place::Immediate(Immediate::Label);
        self.immediate().filter(|_| labelled).map(u16::cast_signed)
    }

    /// `op_sel_hi` with its default filled in.
    pub fn op_sel_hi(&self) -> u8 {
        self.modifiers.op_sel_hi.unwrap_or(self.default_op_sel_hi())
    }

    pub(super) fn default_op_sel_hi(&self) -> u8 {
        if self.opcode.info().encoding == Encoding::Packed { 0b111 } else { 0 }
    }

    /// An MMA's shape, with the formats that its modifiers select.
    pub fn matrix_shape(&self) -> Option<MatrixShape> {
        let Action::Matrix(shape) = self.opcode.info().action else { return None };
        let select = |number, index: u8| match number {
            Number::Selected => Number::SELECTABLE.get(usize::from(index)).copied(),
            fixed => Some(fixed),
        };
        let formats = self.modifiers.matrix;
        Some(MatrixShape {
            a: select(shape.a, formats.a_format)?,
            b: select(shape.b, formats.b_format)?,
            ..shape
        })
    }

    /// The type by which a constant in source `index` is read.
    pub fn constant_type(&self, dialect: impl Into<Dialect>, index: usize) -> Type {
        let info = self.opcode.info();
        match (info.srcs[index].ty, info.action) {
            (Type::Mask, _) if dialect.into().wave_size == 64 => Type::B64,
            (Type::MatrixC, Action::Matrix(shape)) => match shape.c {
                Number::F64 => Type::F64,
                Number::F16 => Type::F16,
                Number::Bf16 => Type::Bf16,
                _ => Type::F32,
            },
            _ if info.encoding == Encoding::Mixed && self.op_sel_hi() >> index & 1 != 0 => {
                use Opcode::{VFmaMixF32Bf16, VFmaMixhiBf16, VFmaMixloBf16};
                let brain = matches!(self.opcode, VFmaMixF32Bf16 | VFmaMixloBf16 | VFmaMixhiBf16);
                if brain { Type::Bf16 } else { Type::F16 }
            }
            (ty, _) => ty,
        }
    }

    /// Whether this is a transposing load in a wave of twice the usual size, where each lane gets half as many
    /// registers.
    fn transposes_across(&self, dialect: Dialect) -> bool {
        dialect.wave_size > dialect.target.wave_size()
            && matches!(self.opcode.info().action, Action::LoadTransposed(..))
    }

    /// How many registers an operand in `slot` has; 0 if it must be `Off`.
    ///
    /// An address's width depends on the modifiers, and on whether the last source, the base, is `Off`.
    pub fn width(&self, dialect: impl Into<Dialect>, slot: Slot) -> u8 {
        let dialect = dialect.into();
        match slot.ty {
            Type::B64 | Type::I64 | Type::F64 | Type::PackedF32 => 2,
            Type::Mask => dialect.mask_registers(),
            Type::Words(count) if slot.place == Place::Data && self.transposes_across(dialect) => count / 2,
            Type::Words(count) => count,
            Type::Address => match (self.opcode.info().unit, slot.place) {
                (Unit::Scratch | Unit::Ds, _) => 1,
                (Unit::Buffer, _) => u8::from(self.modifiers.offen) + u8::from(self.modifiers.idxen),
                (_, Place::Address) if self.srcs.last() != Some(&Operand::Off) => 1,
                _ => 2,
            },
            Type::MatrixA | Type::MatrixB | Type::MatrixC => {
                self.matrix_shape().map_or(0, |shape| matrix_width(dialect, shape, slot.ty))
            }
            _ => 1,
        }
    }
}

fn matrix_width(dialect: Dialect, shape: MatrixShape, operand: Type) -> u8 {
    let replicated = dialect.features().replicated_matrices;
    let factor_lanes = if replicated { 16 } else { dialect.wave_size };
    let (rows, columns, bits, lanes) = match operand {
        Type::MatrixA => (shape.m, shape.k >> u8::from(shape.sparse), shape.a.bits(), factor_lanes),
        Type::MatrixB => (shape.k, shape.n, shape.b.bits(), factor_lanes),
        _ => (shape.m, shape.n, if replicated { 32 } else { shape.c.bits() }, dialect.wave_size),
    };
    let elements = u32::from(shape.blocks) * u32::from(rows) * u32::from(columns);
    (elements * bits).div_ceil(lanes * 32) as u8
}
