//! The loops of a function, and an estimate of how often each block runs.
//!
//! Control flow is structured, so a loop's blocks are laid out together, from its header to the one branch back to
//! it. The block before the header is its *preheader*, through which alone it is entered.

use super::{Block, Function};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};

/// The iterations that a loop is assumed to run.
const TRIPS: u32 = 8;
/// Weights stop growing here, so that sums of them cannot overflow.
const MAX_WEIGHT: u32 = TRIPS.pow(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    /// The block that branches back to the header.
    pub latch: Block,
    parent: Option<Loop>,
    /// Whether it nearly always runs once, as the loops for a matrix's edges do.
    pub is_cold: bool,
    /// How many times its body is expected to run.
    pub weight: u32,
}

impl LoopData {
    pub fn contains(&self, block: Block) -> bool {
        (self.header..=self.latch).contains(&block)
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        (self.header.index()..=self.latch.index()).map(Block::new)
    }

    pub fn preheader(&self) -> Block {
        Block::new(self.header.index() - 1)
    }
}

pub struct Loops {
    /// In the order of their headers.
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Loops {
    pub fn of(function: &Function) -> Loops {
        let mut latches = SecondaryMap::<Block, Option<Block>>::new();
        for (block, data) in &function.blocks {
            if let Some(header) = data.end.destination().filter(|&to| to <= block) {
                latches[header] = Some(block);
            }
        }
        let (mut loops, mut innermost) = (PrimaryMap::<Loop, LoopData>::new(), SecondaryMap::new());
        let (mut current, mut was_cold) = (None, false);
        for (block, data) in &function.blocks {
            while let Some(finished) = current.filter(|&it| loops[it].latch < block) {
                current = loops[finished].parent;
            }
            if let Some(latch) = latches[block] {
                let outside = current.map_or(1, |parent| loops[parent].weight);
                let weight = if was_cold { outside } else { (outside * TRIPS).min(MAX_WEIGHT) };
                let data = LoopData { header: block, latch, parent: current, is_cold: was_cold, weight };
                current = Some(loops.push(data));
            }
            innermost[block] = current;
            // A preheader's terminator has the origin of the loop itself.
            was_cold = data.end_origin.cold;
        }
        Loops { loops, innermost }
    }

    pub fn iter(&self) -> impl Iterator<Item = &LoopData> {
        self.loops.values()
    }

    /// The loops that a block is in, the innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = &LoopData> {
        std::iter::successors(self.innermost[block], |&inner| self.loops[inner].parent)
            .map(|it| &self.loops[it])
    }

    /// How many times a block is expected to run.
    pub fn weight(&self, block: Block) -> u32 {
        self.innermost[block].map_or(1, |it| self.loops[it].weight)
    }
}
