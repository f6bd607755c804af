//! Merges the `#[cache]` annotations around each global access, and on the argument that it goes through.
//!
//! A pointer's argument is known only when the whole body has been lowered, so policies are applied last.

use super::{Lowerer, Operand};
use crate::attrs::CacheWords;
use crate::spans::Extent;
use std::collections::{HashMap, HashSet};
use wavesmith_runtime::ir::*;

/// A policy, with the places to blame for it.
#[derive(Clone, Default)]
pub struct Policy {
    words: CachePolicy,
    hint: Option<Extent>,
}

#[derive(Default)]
pub struct Caches {
    /// The annotations around the point being lowered.
    enclosing: Policy,
    arguments: HashMap<Argument, Policy>,
    /// Each global load and store, with the annotations around it and whether it is in `unsafe`.
    accesses: Vec<(Node, Policy, bool)>,
    /// The slices that `as_ptr` has been called on, each with its pointer.
    pub slice_pointers: Vec<(Argument, Operand)>,
}

/// For each pointer of a graph that has no records, those that may be a copy of it, or an offset from it.
fn derived_pointers(graph: &Graph) -> HashMap<Value, Vec<Value>> {
    let mut derived: HashMap<_, Vec<_>> = HashMap::new();
    let holds_pointer =
        |value: Value| matches!(graph.values[value].ty, Type::Pointer { .. } | Type::Array(_));
    // The values that are passed on are the last of each list.
    let mut pass = |from: &[Value], to: &[Value]| {
        let pairs = from.iter().rev().zip(to.iter().rev()).filter(|&(_, &to)| holds_pointer(to));
        pairs.for_each(|(&from, &to)| derived.entry(from).or_default().push(to));
    };
    graph.walk(graph.body(), &mut |_, data| {
        if let Operation::Assign(_) = data.operation {
            data.operands.iter().for_each(|&operand| pass(&[operand], &data.results));
        }
        for region in data.regions.iter().map(|&region| &graph.regions[region]) {
            let target =
                if let ExitKind::Break(target) = region.exit.kind { &graph.nodes[target] } else { data };
            pass(&region.exit.values, &target.results);
            if data.operation.is_loop() {
                pass(&data.operands, &data.results);
                pass(&data.results, &region.parameters);
            }
        }
    });
    derived
}

fn descendants(derived: &HashMap<Value, Vec<Value>>, root: Value) -> HashSet<Value> {
    let (mut found, mut pending) = (HashSet::new(), vec![root]);
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(derived.get(&value).into_iter().flatten());
        }
    }
    found
}

impl Lowerer<'_> {
    fn merge(&mut self, outer: Policy, inner: Policy) -> Policy {
        let (a, b) = (outer.words, inner.words);
        let mut words = CachePolicy {
            nontemporal: a.nontemporal || b.nontemporal,
            scope: a.scope.max(b.scope),
            bits: b.bits.or(a.bits),
            hint: b.hint.or(a.hint),
            non_volatile: a.non_volatile || b.non_volatile,
            coherent: a.coherent || b.coherent,
        };
        if let Some(bits) = words.bits.take_if(|_| words.nontemporal || words.scope.is_some()) {
            let message = "`bits` cannot be combined with `nontemporal` or `scope`, which set the same bits";
            self.error(self.spans.extent(bits.location), message);
        }
        Policy { words, hint: inner.hint.or(outer.hint) }
    }

    fn annotate(&mut self, mut policy: Policy, annotations: &[(CacheWords, Extent)]) -> Policy {
        for (words, _) in annotations {
            let &CacheWords { nontemporal, scope, non_volatile, coherent, .. } = words;
            let bits = words.bits.as_ref().map(|bits| self.setting(bits));
            let (hint, span) = words.hint.unzip();
            let words = CachePolicy { nontemporal, scope, bits, hint, non_volatile, coherent };
            policy = self.merge(policy, Policy { words, hint: span.map(Extent::from) });
        }
        policy
    }

    pub(super) fn declare_cache(&mut self, argument: Argument, annotations: &[(CacheWords, Extent)]) {
        let policy = self.annotate(Policy::default(), annotations);
        self.caches.arguments.insert(argument, policy);
    }

    pub(super) fn with_cache<T>(
        &mut self,
        annotations: &[(CacheWords, Extent)],
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.caches.enclosing.clone();
        self.caches.enclosing = self.annotate(outer.clone(), annotations);
        let result = lower(self);
        self.caches.enclosing = outer;
        result
    }

    pub(super) fn note_access(&mut self, node: Node) {
        let is_lds =
            self.graph.nodes[node].operation.access().is_some_and(|it| matches!(it.memory, Memory::Lds(_)));
        if !is_lds && self.region.is_some() {
            self.caches.accesses.push((node, self.caches.enclosing.clone(), self.frame.is_unsafe));
        }
    }

    pub(super) fn apply_cache_policies(&mut self) {
        let mut roots: Vec<_> =
            self.caches.slice_pointers.iter().map(|&(slice, it)| (slice, it.value)).collect();
        for (argument, data) in &self.graph.declarations.arguments {
            if let ArgumentKind::Value(Type::Pointer { .. }) = data.kind {
                roots.push((argument, self.inputs[&Input::Argument(argument)]));
            }
        }
        let derived = if roots.is_empty() { HashMap::new() } else { derived_pointers(&self.graph) };
        let pointers: Vec<_> =
            roots.into_iter().map(|(argument, root)| (argument, descendants(&derived, root))).collect();
        let sources = |pointer: &Value| -> Vec<Argument> {
            pointers.iter().filter(|(_, set)| set.contains(pointer)).map(|&(argument, _)| argument).collect()
        };
        for (node, enclosing, is_unsafe) in std::mem::take(&mut self.caches.accesses) {
            let mut data = self.graph.nodes[node].clone();
            let is_load = !matches!(data.operation, Operation::Store(_))
                && !matches!(data.operation.tile(), Some(TileOp::Store(_)))
                && !matches!(&data.operation, Operation::InlineAsm(named) if named.usual_row().info().writes_memory());
            let mut policy = |arguments: &[Argument]| {
                let outermost = self.shared_policy(arguments, data.origin.location);
                let Policy { words, hint } = self.merge(outermost, enclosing.clone());
                if let Some((hint, extent)) = words.hint.zip(hint) {
                    self.check_hint(hint, extent, is_load, is_unsafe);
                }
                words
            };
            match &mut data.operation {
                Operation::Tile(operation) => {
                    let mut addresses =
                        data.operands.iter().skip(operation.matrix_operands().1).step_by(VIEW_OPERANDS);
                    for access in operation.matrices_mut() {
                        let address =
                            if let Base::Whole(_) = access.matrix { None } else { addresses.next() };
                        access.cache = match access.matrix.argument() {
                            Some(argument) => policy(&[argument]),
                            None => policy(&sources(address.expect("a raw matrix has an address"))),
                        };
                    }
                }
                operation => {
                    let access = operation.access_mut().expect("only accesses are noted");
                    access.cache = match access.memory {
                        Memory::Slice(argument) => policy(&[argument]),
                        _ => policy(&sources(&data.operands[0])),
                    };
                }
            }
            self.graph.nodes[node] = data;
        }
    }

    /// The policy of the arguments that one access may go through.
    fn shared_policy(&mut self, arguments: &[Argument], access: Location) -> Policy {
        let policy = |argument: &Argument| self.caches.arguments.get(argument).cloned().unwrap_or_default();
        let meaning = |argument: &Argument| {
            let mut words = policy(argument).words;
            (words.bits.take().map(|bits| bits.value), words)
        };
        let shared = arguments.first().map(policy).unwrap_or_default();
        if let Some(&other) = arguments.iter().find(|other| meaning(other) != meaning(&arguments[0])) {
            let [a, b] =
                [arguments[0], other].map(|argument| &self.graph.declarations.arguments[argument].name);
            let message = format!(
                "this pointer may come from `{a}` or `{b}`, whose cache policies differ; annotate the access instead"
            );
            self.error(self.spans.extent(access), message);
        }
        shared
    }

    fn check_hint(&mut self, hint: Hint, extent: Extent, is_load: bool, is_unsafe: bool) {
        let problem = match is_load {
            true if !hint.suits_loads() => "is for stores only, but covers a load; annotate the store alone",
            false if !hint.suits_stores() => "is for loads only, but covers a store; annotate the load alone",
            true if hint == Hint::Lu && !is_unsafe => "can discard data, so its loads need an `unsafe` block",
            _ => return,
        };
        self.error(extent, format!("the hint `{}` {problem}", hint.word()));
    }
}
