//! A graph as text, followed by the layout of each of its tiles, for dumps.
//!
//! ```text
//! layout of t%5: slots [col 1, col 2], lanes [col 4, col 8, row 1, row 2, row 4, row 8], waves [copy]
//! ```
//!
//! Each entry is one digit of the number of a slot, a lane or a wave, the lowest first, and says how far that digit moves
//! in the tile. `copy` marks a digit that does not move: those lanes or waves hold the same elements.

use super::assign_layouts::Layouts;
use super::layout::Digit;
use crate::ir::{Dim, Graph, OneLine};
use std::fmt;

pub struct WithLayouts<'a>(pub &'a Graph, pub &'a Layouts);

impl fmt::Display for WithLayouts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let WithLayouts(graph, layouts) = self;
        graph.fmt(f)?;
        for (tile, layout) in layouts.tiles.iter().filter_map(|(tile, layout)| Some((tile, layout.as_ref()?)))
        {
            let name = OneLine(graph.values[tile].name.map_or("", |name| &graph.declarations.texts[name]));
            let slots = list(layout.slots.iter().copied().map(Some));
            let (lanes, waves) = (list(layout.lanes.iter().copied()), list(layout.waves.iter().copied()));
            let sums = if layout.partial == 0 { "" } else { " of partial sums" };
            writeln!(f, "layout of {name}{tile}: slots [{slots}], lanes [{lanes}], waves [{waves}]{sums}")?;
        }
        Ok(())
    }
}

fn list(digits: impl Iterator<Item = Option<Digit>>) -> String {
    let words = digits.map(|digit| {
        let Some(Digit { dim, step, count }) = digit else { return "copy".into() };
        let dim = if dim == Dim::Row { "row" } else { "col" };
        if count == 2 { format!("{dim} {step}") } else { format!("{dim} {step} ({count} values)") }
    });
    words.collect::<Vec<String>>().join(", ")
}
