//! Statements that pick a tile's elements by their positions: reshapes, repeats, joins, splits, a wave's subtile, and one element.

use super::{Generator, Kind};
use wavesmith_runtime::ir::*;

impl Generator {
    pub(super) fn rearrange(&mut self) {
        let (tile, kind) = self.some_tile();
        let (dim, parts) =
            (self.random.pick(&Dim::BOTH), self.random.pick(&[Parts::Adjacent, Parts::Alternating]));
        let (along, mut size, mut operands) = (dim as usize, kind.size, vec![tile]);
        let how = match self.random.below(8) {
            0 => return self.wave_subtile(tile, kind),
            1 => return self.element(tile, kind),
            2 => {
                size = size.map(|side| side * self.random.pick(&[1, 1, 2, 3, 4, 8]));
                self.random.pick(&[Rearrangement::RepeatEach, Rearrangement::Repeat])
            }
            3 | 4 => {
                let mut other = kind;
                if parts == Parts::Adjacent && self.random.percent(40) {
                    other.size[along] = self.some_part(size[along]);
                }
                operands.push(self.tile(other));
                size[along] += other.size[along];
                Rearrangement::Join(dim, parts)
            }
            5 | 6 if size[along] % 2 == 0 => {
                size[along] /= 2;
                Rearrangement::Split(dim, parts, self.random.pick(&Half::BOTH))
            }
            _ => {
                let count = size[0] * size[1];
                let divisors: Vec<u32> =
                    (1..=360).filter(|&it| count.is_multiple_of(it) && count / it <= 720).collect();
                let rows = if divisors.is_empty() { size[1] } else { self.random.pick(&divisors) };
                size = [rows, count / rows];
                Rearrangement::Reshape
            }
        };
        if self.fits(size, kind.spread) {
            let result = self.tile_op(TileOp::Rearrange(how), &operands, Kind { size, ..kind });
            self.offer(result);
        }
    }

    fn wave_subtile(&mut self, tile: Value, kind: Kind) {
        let piece = Kind { size: kind.size.map(|side| self.some_part(side)), spread: Spread::Wave, ..kind };
        let (wave, zero) = (self.input(Input::WaveId), self.number(0));
        let [down, across] = [0, 1].map(|_| match self.random.below(3) {
            0 => zero,
            1 => wave,
            _ => self.with(Operator::Rem, wave, 2),
        });
        if self.fits(piece.size, Spread::Wave) {
            let operation = TileOp::WaveSubtile(self.some_counting());
            let result = self.tile_op(operation, &[tile, down, across], piece);
            self.offer(result);
        }
    }

    fn element(&mut self, tile: Value, kind: Kind) {
        let [row, column] = kind.size.map(|side| {
            let (position, zero) = (self.random.below(side + 1), self.perhaps_hidden(0));
            self.with(Operator::Add, zero, position)
        });
        let element = self.tile_op(TileOp::Element, &[tile, row, column], kind.element);
        let result = self.tile_op(TileOp::Broadcast, &[element], kind);
        self.offer(result);
    }
}
