//! Evaluates the operations that apply a function to tiles, an item at a time and in order.

use super::{Cell, Machine, Outcome, points};
use std::rc::Rc;
use wavesmith_runtime::ir::*;

/// The elements that several tiles have at one position.
type Item = Vec<Cell>;

impl Machine<'_> {
    /// Sets a node's results for one wave. Which elements a carried value meets depends on the layout, so it is unspecified.
    pub(super) fn apply(&mut self, data: &NodeData, apply: Apply, wave: usize) -> Outcome<()> {
        let grids: Vec<_> = data.operands.iter().map(|&operand| self.grid(operand, wave)).collect();
        let along = apply.along().map_or(0, |dim| dim as usize);
        let mut lines: Vec<Vec<Item>> = vec![Vec::new(); grids[0].size[1 - along] as usize];
        for point in points(grids[0].size) {
            lines[point[1 - along] as usize]
                .push(grids.iter().map(|grid| grid.at(point).filter(|_| grid.is_tile)).collect());
        }
        for line in &mut lines {
            *line = self.line(data.regions[0], apply, std::mem::take(line), wave)?;
        }
        for (field, &result) in data.results.iter().enumerate() {
            let size = super::size_of(&self.graph.values[result].ty);
            let cell = |point: [u32; 2]| lines[point[1 - along] as usize][point[along] as usize][field];
            self.values[wave][result] = Some(points(size).map(cell).collect());
        }
        Ok(())
    }

    fn line(
        &mut self,
        function: Region,
        apply: Apply,
        mut items: Vec<Item>,
        wave: usize,
    ) -> Outcome<Vec<Item>> {
        let mut call = |arguments: &[&[Cell]]| self.call(function, &arguments.concat(), wave);
        match apply {
            Apply::Map { .. } => return items.iter().map(|item| call(&[item])).collect(),
            Apply::Reduce(_) | Apply::Scan(_) => {
                for index in 1..items.len() {
                    items[index] = call(&[&items[index - 1], &items[index]])?;
                }
                items.drain(..if let Apply::Reduce(_) = apply { items.len() - 1 } else { 0 });
            }
            Apply::Sort(_) => {
                let mut sorted: Vec<Item> = Vec::new();
                for item in &items {
                    if call(&[item, item])?[0].is_none() {
                        return Ok(vec![vec![None; item.len()]; items.len()]);
                    }
                    let place = sorted.partition_point(|other| call(&[other, item]) == Ok(vec![Some(1)]));
                    sorted.insert(place, item.clone());
                }
                items = sorted;
            }
        }
        Ok(items)
    }

    fn call(&mut self, function: Region, arguments: &[Cell], wave: usize) -> Outcome<Item> {
        let RegionData { parameters, nodes, exit } = &self.graph.regions[function];
        for (&parameter, &cell) in parameters.iter().zip(arguments) {
            self.values[wave][parameter] = Some(Rc::new([cell]));
        }
        nodes.iter().try_for_each(|&node| self.node(node, vec![wave]).map(drop))?;
        Ok(exit.values.iter().map(|&value| self.get(value, wave)[0]).collect())
    }
}
