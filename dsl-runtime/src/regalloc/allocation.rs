//! The result of assignment, which the checker proves right and `rewrite.rs` then applies.
//!
//! It is a set of tables beside the function, as in regalloc2, so the checker sees the code both as it was and as it
//! will be. A *word* is a 32-bit register that the function names, virtual or physical. A *register* is where a word
//! is kept. A word that is not [allocated](crate::mir::Virtuals::is_allocated) is its own register.

use crate::mir::Block;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub type Allocation = SecondaryMap<Block, BlockAllocation>;

#[derive(Clone, Default)]
pub struct BlockAllocation {
    /// Each word that is live at the block's start, with its register.
    pub entry: Vec<(u32, u32)>,
    /// For each instruction but the copies, the first register of each of its
    /// [operands](crate::mir::Inst::registers).
    pub operands: Vec<u32>,
    /// The moves, in order, each with the index of the instruction that it goes before. The moves at a copy replace
    /// it.
    pub moves: Vec<(usize, Move)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Copy {
        to: u32,
        from: u32,
    },
    Constant {
        to: u32,
        bits: u32,
    },
    /// Exchanges two registers of one file.
    Swap(u32, u32),
}

/// Turns a parallel copy into moves that can run one after another. Each of `copies` is a destination and a source,
/// and no register is twice a destination or twice a source.
///
/// The copies then form paths and cycles. A path is moved from its far end, and a cycle of `n` takes `n - 1` swaps:
///
/// ```text
/// (b, c) = (a, b)       =>    c = b;  b = a
/// (a, b) = (b, a)       =>    swap a, b
/// ```
pub fn sequentialise(copies: &[(u32, u32)], mut emit: impl FnMut(Move)) {
    let moved = || copies.iter().copied().filter(|(to, from)| to != from);
    if moved().nth(1).is_none() {
        return moved().for_each(|(to, from)| emit(Move::Copy { to, from }));
    }
    // Where the content of each register has yet to go.
    let mut pending: FxHashMap<u32, u32> = moved().map(|(to, from)| (from, to)).collect();
    for (_, first) in moved() {
        let mut path = vec![first];
        while let Some(next) = pending.remove(&path[path.len() - 1]) {
            path.push(next);
        }
        match path[..] {
            [_, ref between @ .., last] if last == first => {
                between.iter().for_each(|&other| emit(Move::Swap(first, other)))
            }
            _ => path.windows(2).rev().for_each(|pair| emit(Move::Copy { to: pair[1], from: pair[0] })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every parallel copy among five registers. Digit `to` of `code` is its source, or 5 if it has none.
    #[test]
    fn the_moves_do_what_the_parallel_copy_does() {
        for code in 0..6u32.pow(5) {
            let copies: Vec<_> =
                (0..5).map(|to| (to, code / 6u32.pow(to) % 6)).filter(|it| it.1 < 5).collect();
            if (0..5).any(|from| copies.iter().filter(|it| it.1 == from).count() > 1) {
                continue;
            }
            let (mut actual, mut expected, mut moves) = ([0, 1, 2, 3, 4], [0, 1, 2, 3, 4], 0);
            copies.iter().for_each(|&(to, from)| expected[to as usize] = from);
            sequentialise(&copies, |step| {
                moves += 1;
                match step {
                    Move::Copy { to, from } => actual[to as usize] = actual[from as usize],
                    Move::Swap(a, b) => actual.swap(a as usize, b as usize),
                    Move::Constant { .. } => unreachable!(),
                }
            });
            assert_eq!(actual, expected, "{copies:?}");
            assert!(moves <= copies.iter().filter(|(to, from)| to != from).count());
        }
    }
}
