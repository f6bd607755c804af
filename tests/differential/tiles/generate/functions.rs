//! Statements that apply a function to tiles: maps, reductions, scans and sorts.
//!
//! Each takes a tile of words, to compute on, and any other tile, which only has to travel with it. Some functions also take
//! their elements' positions and assert that those are inside the tile, so running one on padding is a failure.

use super::{Generator, Kind};
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::*;

impl Generator {
    pub(super) fn function(&mut self) {
        let (passenger, kind) = self.some_tile();
        let (words, dim) = (Kind { element: Scalar::U32, ..kind }, self.random.pick(&Dim::BOTH));
        let (word, places) =
            (self.tile(words), Dim::BOTH.map(|it| self.tile_op(TileOp::Index(it), &[], words)));
        let (mut size, mut operands) = (kind.size, vec![passenger, word]);
        let apply = match self.random.below(4) {
            0 => Apply::Map { tiles: 0, copies: Copies::First },
            1 => Apply::Reduce(dim),
            2 => Apply::Scan(dim),
            _ => Apply::Sort(dim),
        };
        match apply {
            Apply::Map { .. } => {}
            // No two keys are equal, so there is one right order.
            Apply::Sort(_) => {
                let by = self.number(16);
                let upper = self.make(Operation::Assign(Shl), &[word, by], words);
                operands[1] = self.make(Operation::Assign(Or), &[upper, places[dim as usize]], words);
            }
            // An item is the function `x * factor + word`. Odd factors lose nothing, and these do not commute.
            _ => {
                let one = self.number(1);
                let odd = self.make(Operation::Assign(Or), &[word, one], words);
                operands[1] = self.make(Operation::Assign(Xor), &[word, places[dim as usize]], words);
                operands.push(odd);
            }
        }
        let is_checked = self.random.percent(50);
        operands.extend(places.into_iter().filter(|_| is_checked));
        let tiles = operands.len();
        let apply = if apply.along().is_some() {
            apply
        } else {
            Apply::Map { tiles: tiles as u16, copies: Copies::First }
        };
        if apply.along().is_none() && self.random.percent(50) {
            operands.push(self.number(0));
        }
        let types: Vec<Scalar> = operands.iter().map(|&operand| self.graph.scalar(operand)).collect();
        let node = self.emit(Operation::Tile(TileOp::Apply(apply).into()), &operands);
        self.region(node, |this, region| {
            let mut item = || -> Values {
                types
                    .iter()
                    .map(|&ty| this.graph.add_parameter(region, ty.into(), Location::default()))
                    .collect()
            };
            let first = item();
            let second = if apply.along().is_some() { item() } else { first.clone() };
            for item in [&first, &second].into_iter().filter(|_| is_checked) {
                this.assert_inside(&item[tiles - 2..tiles], kind.size);
            }
            (ExitKind::Yield, this.yields(apply, [first, second], tiles))
        });
        if let Apply::Reduce(_) = apply {
            size[dim as usize] = 1;
        }
        let result = |(index, &element): (usize, &Scalar)| {
            let ty = if index < tiles { Kind { element, size, ..kind }.into() } else { Type::from(element) };
            self.graph.add_result(node, ty)
        };
        let results: Vec<Value> = types.iter().enumerate().map(result).collect();
        let is_cut = matches!(apply, Apply::Sort(_)) && self.random.percent(50);
        size[dim as usize] = if is_cut { self.some_part(size[dim as usize]) } else { size[dim as usize] };
        for mut result in results[..2].iter().copied() {
            if is_cut {
                let (zero, piece) = (self.number(0), Kind { size, ..self.kind_of(result) });
                result = self.tile_op(TileOp::Subtile(Counting::Elements), &[result, zero, zero], piece);
            }
            self.offer(result);
        }
    }

    fn assert_inside(&mut self, place: &[Value], size: [u32; 2]) {
        for (&place, side) in place.iter().zip(size) {
            let is_inside = self.with(Compare(Comparison::Lt), place, side);
            let text = self.graph.declarations.texts.push("padding".into());
            self.emit(Operation::Assert(text), &[is_inside]);
        }
    }

    /// What the function gives for those items. A map's two are the same.
    fn yields(&mut self, apply: Apply, [first, mut second]: [Values; 2], tiles: usize) -> Values {
        let mut word = |operator, a, b| self.make(Operation::Assign(operator), &[a, b], Scalar::U32);
        match apply {
            Apply::Map { .. } => {
                second[1] = word(Mul, first[1], first[1]);
                second[tiles..].iter_mut().for_each(|carried| *carried = word(Add, *carried, first[1]));
            }
            Apply::Sort(_) => {
                let less = Operation::Assign(Compare(Comparison::Lt));
                return Values::one(self.make(less, &[first[1], second[1]], Scalar::Bool));
            }
            _ => {
                let scaled = word(Mul, first[1], second[2]);
                (second[1], second[2]) = (word(Add, scaled, second[1]), word(Mul, first[2], second[2]));
                second[0] = self.random.pick(&[first[0], second[0]]);
            }
        }
        second
    }
}
