//! Why an instruction cannot be encoded, or words cannot be decoded.

use super::Opcode;
use crate::target::Target;

/// What is wrong with an instruction. Operands are counted from 0, destinations first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("the target does not have it")]
    Absent,
    #[error("it does not have that form")]
    Form,
    #[error("it has the wrong number of operands")]
    OperandCount,
    #[error("operand {0} cannot be of that kind")]
    Kind(usize),
    #[error("operand {0} has the wrong number of registers")]
    Width(usize),
    #[error("operand {0} is a register that the target does not have")]
    NoSuchRegister(usize),
    #[error("operand {0} is misaligned")]
    Alignment(usize),
    #[error("operand {0} is a constant that cannot be encoded there")]
    Constant(usize),
    #[error("it does not take {0}")]
    Modifier(&'static str),
    #[error("its {0} does not fit the encoding")]
    Field(&'static str),
    #[error("it has two different literals")]
    Literals,
    #[error("it reads too many scalar registers and literals")]
    ConstantBus,
    #[error("its halves use the same register bank")]
    Banks,
    #[error("its result partly overlaps a source")]
    Overlap,
}

/// An instruction that the target cannot encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode {} for {target}: {problem}", opcode.mnemonic(*target))]
pub struct EncodeError {
    pub target: Target,
    pub opcode: Opcode,
    pub problem: Problem,
}

/// Words that are not an instruction in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the code ends inside an instruction")]
    Truncated,
    #[error("unknown instruction")]
    Unknown,
    #[error("{mnemonic} with bits set that have no known meaning")]
    UnknownBits { mnemonic: &'static str },
    #[error("malformed {mnemonic}: {problem}")]
    Malformed { mnemonic: &'static str, problem: Problem },
}
