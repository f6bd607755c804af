//! The error for a kernel that does not fit its registers.
//!
//! Takes a function whose demand is over the budget even after the pressure pass and the scheduler. Gives a message, at
//! the user's line where the demand is greatest, that names the values that are live there, says how the large
//! tiles among them are divided, and suggests what to change.

use super::budget::RegisterBudget;
use super::demand::{Demand, FILES};
use super::live_ranges::{LiveRanges, RangePolicy};
use crate::ir::{Diagnostic, FileRequest, Graph, Location, Text, Value};
use crate::isa::File;
use crate::mir::liveness::Liveness;
use crate::mir::{Class, Function, PHYSICAL};
use crate::object::vgpr_budget;
use crate::target::Target;
use crate::tiles::Share;
use std::cmp::Reverse;

/// The instruction at which the demand is furthest over the budget.
pub struct Overflow {
    /// What the message calls the registers that are short.
    kind: &'static str,
    /// How many of them the kernel may have, and how many it needs. Both include the reserved ones.
    available: i32,
    needed: i32,
    /// For each live register, the value of the graph that it holds, if that is known, and where it is first written.
    live: Vec<(Option<Value>, Location)>,
    location: Location,
    /// The user's choice of a file for some of them, if there is room in the other file.
    request: Option<FileRequest>,
}

impl Overflow {
    /// `None` if the function fits.
    pub fn find(function: &Function, liveness: &Liveness, budget: RegisterBudget) -> Option<Overflow> {
        let (demand, capacity) = (Demand::of(function, liveness), budget.capacity(function));
        let file = FILES.into_iter().find(|&file| demand.peak[file] > capacity[file])?;
        let position = demand.at.iter().position(|at| at[file] == demand.peak[file])?;
        let (at, sizes) = (demand.at[position], budget.files(function));
        let totals = |files: &[File]| {
            let sum = |count: &dyn Fn(File) -> i32| files.iter().map(|&file| count(file)).sum::<i32>();
            (sum(&|file| sizes[file]), sum(&|file| at[file] + sizes[file] - capacity[file]))
        };
        const BOTH: &[File] = &[File::Vector, File::Accumulator];
        let (kind, files) = match file {
            File::Scalar => ("scalar", &[File::Scalar][..]),
            _ if let (available, needed) = totals(BOTH)
                && needed > available
                && function.target.caps().shares_agprs() =>
            {
                ("vector", BOTH)
            }
            File::Vector => ("vector", &BOTH[..1]),
            File::Accumulator => ("accumulation", &BOTH[1..]),
        };
        let (available, needed) = totals(files);

        let mut written = vec![None; function.virtuals.end() as usize];
        for inst in function.insts() {
            for number in inst.dsts.iter().flat_map(|dst| dst.numbers()) {
                written[number as usize].get_or_insert(inst.origin.location);
            }
        }
        let live_ranges = LiveRanges::of(function, liveness, RangePolicy::Exact);
        let live_at = |point: u32| -> Vec<_> {
            let is_counted =
                |&word: &u32| files.iter().any(|&file| function.virtuals.class(word) == Class::Any(file));
            let words = (PHYSICAL..function.virtuals.end()).filter(is_counted);
            words.filter(|&word| live_ranges.of_word(word).contains(point)).collect()
        };
        let [before, after] = [0, 1].map(|half| live_at(2 * position as u32 + half));
        let mut origins = function
            .blocks
            .values()
            .flat_map(|data| data.insts.iter().map(|inst| inst.origin).chain([data.end_origin]));
        let (words, location) =
            (std::cmp::max_by_key(before, after, Vec::len), origins.nth(position)?.location);
        let mut requests = words.iter().filter_map(|&word| function.virtuals.request_for(word));
        let request =
            requests.find(|it| it.file.is_some() && files != BOTH && function.target.caps().agprs > 0);
        let live = words
            .iter()
            .map(|&word| (function.virtuals.value(word), written[word as usize].unwrap_or_default()));
        Some(Overflow { kind, available, needed, live: live.collect(), location, request })
    }

    /// The error for the user. It lists what is live, with the largest first: variables by name, and other values by
    /// the line that computes them. A note describes each of those that is one of the large tiles, `shares`.
    pub fn diagnostic(
        &self,
        graph: &Graph,
        shares: &[Share],
        budget: RegisterBudget,
        target: Target,
    ) -> Diagnostic {
        const MOST_LISTED: usize = 8;
        let mut counts: Vec<(Holder, i32)> = Vec::new();
        for &(value, location) in &self.live {
            let holder = Holder::of(graph, value.and_then(|value| graph.values[value].name), location);
            match counts.iter_mut().find(|entry| entry.0 == holder) {
                Some(entry) => entry.1 += 1,
                None => counts.push((holder, 1)),
            }
        }
        counts.sort_by_key(|entry| Reverse(entry.1));
        counts.truncate(MOST_LISTED);
        let others = self.needed - counts.iter().map(|entry| entry.1).sum::<i32>();
        let mut list: Vec<_> =
            counts.iter().map(|(it, count)| format!("{} ({count})", it.call("values"))).collect();
        list.extend((others > 0).then(|| format!("others ({others})")));
        let Overflow { kind, available, needed, .. } = self;
        let mut lines = vec![format!(
            "too many {kind} registers for {target}: the kernel may have {available}, and needs {needed} here: {}",
            list.join(", ")
        )];

        let share_of = |(holder, count): &(Holder, i32)| {
            let is_its = |it: &&Share| Holder::of(graph, it.name, it.location.unwrap_or_default()) == *holder;
            // A name or a line may stand for several tiles, and a few registers are likelier to be its addresses.
            let share = shares.iter().filter(is_its).min_by_key(|it| it.registers.abs_diff(*count as u32))?;
            (4 * *count as u32 >= share.registers).then(|| (holder.call("the tile"), share))
        };
        let tiles: Vec<_> = counts.iter().filter_map(share_of).collect();
        lines.extend(tiles.iter().map(|(name, share)| format!("note: {name} {share}")));
        if let Some(FileRequest { file: Some(file), location }) = self.request {
            let line = graph.declarations.source.cite(self.location);
            lines[0] =
                format!("this tile cannot stay in {}, since on {line} there are {}", file.name(), lines[0]);
            lines.push("help: leave the register file of some tiles to the compiler".into());
            return Diagnostic::new(location, lines.join("\n"));
        }
        lines.push(format!("help: {}", remedies(graph, &tiles, budget, target).join("; or ")));
        Diagnostic::new(self.location, lines.join("\n"))
    }
}

/// What the message calls a live value: its name, or else its line.
#[derive(PartialEq, Eq)]
enum Holder {
    Named(String),
    From(String),
}

impl Holder {
    fn of(graph: &Graph, name: Option<Text>, location: Location) -> Holder {
        match name {
            Some(name) => Holder::Named(graph.declarations.texts[name].to_string()),
            None => Holder::From(graph.declarations.source.cite(location)),
        }
    }

    fn call(&self, if_unnamed: &str) -> String {
        match self {
            Holder::Named(name) => format!("`{name}`"),
            Holder::From(line) => format!("{if_unnamed} from {line}"),
        }
    }
}

/// What the user can change, the most promising first. `tiles` are the large ones that are live.
fn remedies(
    graph: &Graph,
    tiles: &[(String, &Share)],
    budget: RegisterBudget,
    target: Target,
) -> Vec<String> {
    let mut remedies = Vec::new();
    let unlimited = vgpr_budget(target, budget.work_items, 1);
    if budget.vgprs < unlimited {
        let is_max = graph.declarations.max_vgprs.as_ref().is_some_and(|it| it.value.known() == budget.vgprs);
        let change = if is_max { "raise `max_vgprs`" } else { "lower `waves_per_simd`" };
        remedies.push(format!("{change}, for up to {unlimited} registers"));
    }
    if let Some((name, _)) = tiles.iter().find(|(_, share)| share.wave_copies > 1) {
        remedies.push(format!(
            "keep {name} in an `lds_tile`, which the waves share, and load each part where it is used"
        ));
    }
    remedies.push(match tiles {
        [] => "keep fewer values at once, by unrolling less or by putting an array in LDS".into(),
        _ => "use smaller tiles".into(),
    });
    remedies
}
