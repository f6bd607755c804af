//! Reports each use of a local that may have no value, since it has not been given one or has been dropped. Also a
//! second assignment to one that is not `mut`.
//!
//! Each use, assignment and drop is noted with the point where it is lowered. A fixed point over the finished graph then
//! finds the states that each local may be in at each of them.

use super::Lowerer;
use super::frame::LocalId;
use super::place::{Mutability, Place};
use crate::syntax::name_of;
use std::collections::{BTreeMap, HashMap, HashSet};
use wavesmith_runtime::ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    /// `let x;`
    Declare,
    Use,
    Assign,
    /// An assignment to a local that is not `mut`.
    Initialise,
    Drop,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Anchor {
    Start(Region),
    After(Node),
}

#[derive(Clone, Copy)]
struct Noted {
    event: Event,
    local: LocalId,
    location: Location,
}

#[derive(Default)]
pub struct Events {
    locals: usize,
    /// In the order of their lowering.
    noted: Vec<(Anchor, Noted)>,
    /// The locals that are declared without a value, or are dropped somewhere. No other needs following.
    names: HashMap<LocalId, String>,
    /// The local that each LDS array was declared as, which any access to the array uses.
    pub owners: HashMap<Lds, LocalId>,
    /// For each loop, the first of the locals inside it, which are new in each iteration.
    first_locals: HashMap<Node, LocalId>,
}

impl Events {
    pub fn next_local(&mut self) -> LocalId {
        self.locals += 1;
        LocalId(self.locals - 1)
    }

    pub fn open_loop(&mut self, node: Node) {
        self.first_locals.insert(node, LocalId(self.locals));
    }
}

impl Lowerer<'_> {
    pub(super) fn note(&mut self, mut event: Event, place: &Place) {
        let owner = place
            .lds()
            .filter(|_| event != Event::Drop)
            .and_then(|lds| self.events.owners.get(&lds).copied());
        let (Some(region), Some(local)) = (self.region, owner.or(place.local)) else { return };
        match (event, &place.name) {
            (Event::Declare | Event::Drop, Some(name)) => _ = self.events.names.insert(local, name_of(name)),
            (Event::Assign, _) if place.mutability == Mutability::Once => event = Event::Initialise,
            _ => {}
        }
        let anchor = self.graph.regions[region]
            .nodes
            .last()
            .map_or(Anchor::Start(region), |&node| Anchor::After(node));
        self.events.noted.push((anchor, Noted { event, local, location: place.location }));
    }

    /// Checks the code of a region that is no part of a loop.
    pub(super) fn check_initialisation(&mut self, region: Region) {
        let Events { noted, names, first_locals, .. } = &self.events;
        if names.is_empty() {
            return;
        }
        let mut events: HashMap<_, Vec<_>> = HashMap::new();
        for (order, &(anchor, noted)) in
            noted.iter().enumerate().filter(|(_, it)| names.contains_key(&it.1.local))
        {
            events.entry(anchor).or_default().push((order, noted));
        }
        let (repeating, leaving, mistakes) = (HashMap::new(), HashMap::new(), BTreeMap::new());
        let mut flow =
            Flow { graph: &self.graph, events, first_locals, repeating, leaving, mistakes, changed: true };
        while std::mem::take(&mut flow.changed) {
            flow.mistakes.clear();
            flow.region(region, Some(States::new()));
        }
        for (local, (order, Noted { event, location, .. }, states)) in flow.mistakes {
            let name = &names[&local];
            let dropped =
                states.iter().find_map(|state| if let State::Dropped(at) = *state { Some(at) } else { None });
            let message = match dropped {
                _ if event == Event::Initialise => {
                    format!("cannot assign to `{name}` twice, since it is not declared `mut`")
                }
                Some(at) if at < order => format!("`{name}` is used after `drop({name})`"),
                Some(_) => format!("`{name}` is used after `drop({name})` in an earlier iteration"),
                None if states.len() == 1 => format!("`{name}` has not been given a value"),
                None => format!("`{name}` is not given a value on every path to here"),
            };
            self.spans.error(self.spans.extent(location), message);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Unset,
    Set,
    /// By the event with that place in the order.
    Dropped(usize),
}

/// The states that each local may be in. One that is absent has a value, or is not in scope.
type States = BTreeMap<LocalId, HashSet<State>>;

/// `None` stands for no path.
fn merge(a: Option<States>, b: Option<States>) -> Option<States> {
    let (Some(a), Some(b)) = (&a, &b) else { return a.or(b) };
    let both = |&local: &LocalId| (local, &states_of(a, local) | &states_of(b, local));
    Some(a.keys().chain(b.keys()).map(both).collect())
}

fn states_of(states: &States, local: LocalId) -> HashSet<State> {
    states.get(&local).cloned().unwrap_or([State::Set].into())
}

struct Flow<'a> {
    graph: &'a Graph,
    events: HashMap<Anchor, Vec<(usize, Noted)>>,
    first_locals: &'a HashMap<Node, LocalId>,
    /// What the iterations of each loop start with.
    repeating: HashMap<Node, States>,
    /// What the breaks out of each node bring.
    leaving: HashMap<Node, States>,
    /// For each local, its first wrong event, with its place in the order and the states before it.
    mistakes: BTreeMap<LocalId, (usize, Noted, HashSet<State>)>,
    changed: bool,
}

impl Flow<'_> {
    fn apply(&mut self, anchor: Anchor, states: &mut Option<States>) {
        let Some(states) = states else { return };
        for &(order, noted) in self.events.get(&anchor).into_iter().flatten() {
            let before = states_of(states, noted.local);
            let (needed, after) = match noted.event {
                Event::Declare => (None, Some(State::Unset)),
                Event::Use => (Some(State::Set), None),
                Event::Assign => (None, Some(State::Set)),
                Event::Initialise => (Some(State::Unset), Some(State::Set)),
                Event::Drop => (Some(State::Set), Some(State::Dropped(order))),
            };
            if needed.is_some_and(|needed| before.iter().any(|&state| state != needed)) {
                self.mistakes.entry(noted.local).or_insert((order, noted, before));
            }
            states.extend(after.map(|after| (noted.local, [after].into())));
        }
    }

    fn node(&mut self, node: Node, before: Option<States>) -> Option<States> {
        let (data, mut after) = (&self.graph.nodes[node], None);
        if let Some(first_local) = self.first_locals.get(&node) {
            let start = merge(before, self.repeating.get(&node).cloned());
            let mut end = self.region(data.regions[0], start.clone());
            end.iter_mut().for_each(|states| _ = states.split_off(first_local));
            let next = merge(start.clone(), end);
            self.changed |= next != start;
            self.repeating.extend(next.map(|next| (node, next)));
            // That loop ends only by a break.
            after = start.filter(|_| !matches!(data.operation, Operation::DoWhile { .. }));
        } else {
            for &region in &data.regions {
                after = merge(after, self.region(region, before.clone()));
            }
        }
        merge(after, self.leaving.remove(&node))
    }

    /// What the region yields with.
    fn region(&mut self, region: Region, mut states: Option<States>) -> Option<States> {
        let RegionData { nodes, exit, .. } = &self.graph.regions[region];
        self.apply(Anchor::Start(region), &mut states);
        for &node in nodes {
            if !self.graph.nodes[node].regions.is_empty() {
                states = self.node(node, states);
            }
            self.apply(Anchor::After(node), &mut states);
        }
        match exit.kind {
            ExitKind::Yield => return states,
            ExitKind::Break(target) => {
                let all = merge(self.leaving.remove(&target), states);
                self.leaving.extend(all.map(|all| (target, all)));
            }
            ExitKind::Unreachable => {}
        }
        None
    }
}
