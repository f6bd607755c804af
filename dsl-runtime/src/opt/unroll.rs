//! Loop unrolling: carries out each `#[unroll]`, and also unrolls a loop that cycles through a ring of LDS tiles,
//! so that its slots become constants (see `rings`).
//!
//! The body is copied through the builder, so whatever depends on a constant counter folds. There are three
//! methods:
//!
//! ```text
//! full unrolling              for i in 0..3 { f(i) }   =>   f(0); f(1); f(2)
//!
//! by 2, with a remainder      for i in 0..n { f(i) }   =>   for t in 0..n / 2 { f(2t); f(2t + 1) }
//! loop                                                      for t in 0..n % 2 { f(n / 2 * 2 + t) }
//!
//! by 2, with early exits      for i in 0..n { f(i) }   =>   for t in 0..n.div_ceil(2) {
//!                                                               f(2t); if 2t + 1 >= n { break }; f(2t + 1)
//!                                                           }
//! ```
//!
//! A loop that an iterator makes is unrolled fully without being asked, if its counter indexes an array.
//!
//! Early exits are used for a `DoWhile`, for a ring, and where a remainder loop would change which lanes run a
//! cross-lane operation together.
//!
//! As the first rebuild, this pass also expands `GlobalId`, `LaneId` and `WaveId` into the ids that the hardware
//! provides.
//!
//! Takes a specialised graph. The graph that it gives has none of those inputs and no `Unroll`, `SetCoordinate` or
//! `Priority` node, and a `for` loop is only reached with a step other than zero.

use super::MAX_OPERATIONS;
use super::builder::Builder;
use super::rewrite::{Outcome, Pass, Rewriter, copy_leaf, rewrite};
use super::rings::{self, RingSlots};
use crate::analysis::uniformity::Uniformity;
use crate::ir::Operator::*;
use crate::ir::*;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

pub fn unroll(graph: Graph, wave_size: u32) -> Outcome<Graph> {
    Ok(rewrite(
        graph,
        &mut Unroller {
            wave_size,
            request: None,
            is_over_arrays: false,
            uniformity: None,
            slots: FxHashMap::default(),
        },
    )?
    .0)
}

struct Unroller {
    wave_size: u32,
    /// The factor (`None` for full unrolling) that the preceding `Unroll` node asks of the next loop, and that
    /// node's location.
    request: Option<(Option<u32>, Location)>,
    /// Whether the preceding node is an `UnrollOverArrays`.
    is_over_arrays: bool,
    /// The uniformity of the old graph, computed when it is first needed.
    uniformity: Option<Uniformity>,
    /// The slot that each ring operation uses in the copy of the body that is being built.
    slots: FxHashMap<Node, u32>,
}

impl Pass for Unroller {
    fn leaf(&mut self, b: &mut Builder, value: &ValueData) -> Value {
        match value.definition {
            Definition::Input(Input::GlobalId(axis)) => {
                let group = b.input(Input::GroupId(axis), Scalar::U32.into());
                b.scaled_by_group(group, axis)
            }
            Definition::Input(Input::LaneId) => {
                let number = b.number_in_group();
                b.op_constant(Rem, number, self.wave_size.into())
            }
            Definition::Input(Input::WaveId) => b.wave_id(self.wave_size),
            _ => copy_leaf(b, value),
        }
    }

    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        match &data.operation {
            Operation::Unroll(count) => {
                self.request = Some((count.as_ref().map(|count| count.value.known()), data.origin.location));
                Ok(())
            }
            Operation::UnrollOverArrays => {
                self.is_over_arrays = true;
                Ok(())
            }
            Operation::SetCoordinate(name) => {
                let coordinate = r.value(data.operands[0]);
                if r.builder.graph.constant(coordinate).is_none() {
                    let name = &r.builder.graph.declarations.texts[*name];
                    let message = format!(
                        "the coordinate `{name}` is not a constant here; the loops that it depends on need `#[unroll]`"
                    );
                    return Err(Diagnostic::new(data.origin.location, message));
                }
                let results = r.inline(self, data.regions[0])?;
                r.bind_all(self, &data.results, &results);
                Ok(())
            }
            // Software pipelining assigns slots itself, so its loop must not be unrolled for a ring.
            Operation::Pipeline(_) => {
                self.request = Some((Some(1), data.origin.location));
                r.copy(self, node)
            }
            Operation::Tile(_) if let Some(&slot) = self.slots.get(&node) => {
                let mut operands = r.flatten(&data.operands);
                operands[0] = r.builder.u32(slot);
                r.rebuild(data, data.operation.clone(), &operands);
                Ok(())
            }
            // A value's registers are free after its last use anyway.
            Operation::Deallocate(None) => Ok(()),
            operation if operation.is_loop() => self.unroll_loop(r, node),
            _ => r.copy(self, node),
        }
    }
}

impl Unroller {
    fn unroll_loop(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        let inclusive = match data.operation {
            Operation::ForLoop { inclusive, .. } => Some(inclusive),
            _ => None,
        };
        if inclusive.is_some() {
            let step = r.value(data.operands[2]);
            check_step(&mut r.builder, step)?;
        }
        let mut request = self.request.take();
        if std::mem::take(&mut self.is_over_arrays)
            && Trips::of(r, node).is_some_and(|trips| trips.most <= worthwhile_trips(r.old, node).into())
        {
            request = Some((None, data.origin.location));
        } else if let Some((None, location)) = request
            && !Trips::of(r, node).is_some_and(|trips| trips.is_exact || trips.most <= MAX_ARRAY.into())
        {
            return Err(not_constant(location));
        }
        let ring_slots = match request {
            Some((None, _)) => None,
            _ => rings::slots_by_copy(r, node, request.and_then(|(count, _)| count)),
        };
        let automatic =
            ring_slots.as_ref().map(|ring_slots| (Some(ring_slots.len() as u32), data.origin.location));
        let (count, location) = match request.or(automatic) {
            None | Some((Some(0 | 1), _)) => return r.copy(self, node),
            Some(request) => request,
        };
        let block = r.builder.open(Operation::Block, &[]);
        r.builder.enter(&block);
        r.retarget(node, block.node);
        let results = match (inclusive, count) {
            (Some(inclusive), None) => self.unroll_fully(r, node, inclusive, block.node, location)?,
            (Some(inclusive), Some(count)) => self.unroll_for(
                r,
                node,
                inclusive,
                check_copies(count.into(), location)?,
                block.node,
                ring_slots,
            )?,
            (None, Some(count)) => {
                self.unroll_do_while(r, node, check_copies(count.into(), location)?, block.node)?
            }
            (None, None) => unreachable!("only a `for` loop has a count of trips"),
        };
        r.builder.leave(&results);
        let results = r.builder.close(block);
        r.bind_all(self, &data.results, &results);
        Ok(())
    }

    /// Builds one copy of a loop's body, and returns what it yields.
    fn iteration(
        &mut self,
        r: &mut Rewriter,
        node: Node,
        counter: Option<Value>,
        carried: &[Value],
    ) -> Outcome<Values> {
        let parameters: Values = counter.into_iter().chain(carried.iter().copied()).collect();
        let body = r.old.nodes[node].regions[0];
        r.bind_all(self, &r.old.regions[body].parameters, &parameters);
        let next = r.inline(self, body)?;
        r.set_origin(r.old.nodes[node].origin);
        Ok(next)
    }

    /// If only the most trips are known, each copy first breaks to `out` if it is one too many.
    fn unroll_fully(
        &mut self,
        r: &mut Rewriter,
        node: Node,
        inclusive: bool,
        out: Node,
        location: Location,
    ) -> Outcome<Values> {
        let operands = &r.old.nodes[node].operands;
        let (ty, end) = (r.old.scalar(operands[0]), r.value(operands[1]));
        let Trips { start, step, most, is_exact } = Trips::of(r, node).expect("the caller has looked");
        let mut carried = r.flatten(&operands[3..]);
        for trip in 0..u64::from(check_copies(most, location)?) {
            if !r.builder.reachable() {
                break;
            }
            let counter = r.builder.constant(ty, start.wrapping_add(trip * step));
            if !is_exact {
                let stop =
                    r.builder.compare(if inclusive { Comparison::Gt } else { Comparison::Ge }, counter, end);
                r.builder.guarded(stop, &[], |b| {
                    b.jump(out, &carried);
                    Values::new()
                });
            }
            if r.builder.reachable() {
                carried = self.iteration(r, node, Some(counter), &carried)?;
            }
        }
        Ok(carried)
    }

    /// Whether lanes may have different trip counts in a `for` loop whose body depends on which lanes run together.
    fn must_keep_lanes_together(&mut self, graph: &Graph, node: Node) -> bool {
        let data = &graph.nodes[node];
        let mut sees_lanes = false;
        graph.walk(data.regions[0], &mut |_, inner| {
            sees_lanes |= inner.operation.sees_lanes()
                || inner.operation.access().is_some_and(|access| access.once_per_wave);
        });
        sees_lanes && {
            let uniformity = self.uniformity.get_or_insert_with(|| Uniformity::of(graph));
            data.operands[..3].iter().any(|&bound| !uniformity.is_uniform(bound))
        }
    }

    /// Unrolls a `for` loop by `count`: one loop over whole groups of `count` iterations, then a remainder loop.
    /// The trip counts are derived from the index of the last iteration, which cannot overflow as the number of
    /// iterations could.
    ///
    /// Lanes with different trip counts would enter the remainder loop at different iterations. Where that matters,
    /// or where the copies have their own ring slots, there is only one loop, and a lane breaks to `out` in the
    /// middle of its last group.
    fn unroll_for(
        &mut self,
        r: &mut Rewriter,
        node: Node,
        inclusive: bool,
        count: u32,
        out: Node,
        ring_slots: Option<RingSlots>,
    ) -> Outcome<Values> {
        let together = ring_slots.is_some() || self.must_keep_lanes_together(r.old, node);
        let operands = &r.old.nodes[node].operands;
        let [start, end, step] = [0, 1, 2].map(|i| r.value(operands[i]));
        let carried = r.flatten(&operands[3..]);
        let (b, n) = (&mut r.builder, u64::from(count));
        let wide = if b.scalar(start).bits() == 64 { Scalar::U64 } else { Scalar::U32 };
        let runs = b.compare(if inclusive { Comparison::Le } else { Comparison::Lt }, start, end);
        let [start, end, step] = [start, end, step].map(|value| b.cast(value, wide));
        let span = b.op(Sub, &[end, start]);
        let span = b.op_constant(Sub, span, u64::from(!inclusive));
        let last = b.op(Div, &[span, step]);
        let (groups, last_in_group) = (b.op_constant(Div, last, n), b.op_constant(Rem, last, n));
        let fills_group = b.compare_constant(Comparison::Eq, last_in_group, n - 1);
        let zero = b.constant(wide, 0);
        let (more_groups, left) = (b.op_constant(Add, groups, 1), b.op_constant(Add, last_in_group, 1));
        if together {
            let trips = b.select(runs, more_groups, zero);
            let unrolled =
                UnrolledLoop { start, step, trips, copies: count, early_exit: Some((last, out)), ring_slots };
            return self.build_loop(r, node, unrolled, carried);
        }
        let (groups, left) = (b.select(fills_group, more_groups, groups), b.select(fills_group, zero, left));
        let (groups, left) = (b.select(runs, groups, zero), b.select(runs, left, zero));
        let stride = b.op_constant(Mul, step, n);
        let done = b.op(Mul, &[groups, stride]);
        let rest = b.op(Add, &[start, done]);
        let carried = self.build_loop(
            r,
            node,
            UnrolledLoop { start, step, trips: groups, copies: count, early_exit: None, ring_slots: None },
            carried,
        )?;
        self.build_loop(
            r,
            node,
            UnrolledLoop { start: rest, step, trips: left, copies: 1, early_exit: None, ring_slots: None },
            carried,
        )
    }

    /// Builds the `for` loop that `unrolled` describes, and returns the final carried values.
    fn build_loop(
        &mut self,
        r: &mut Rewriter,
        node: Node,
        unrolled: UnrolledLoop,
        carried: Values,
    ) -> Outcome<Values> {
        let data = &r.old.nodes[node];
        let Operation::ForLoop { name, .. } = data.operation else {
            unreachable!("only `for` loops are counted")
        };
        let b = &mut r.builder;
        if b.ranges[unrolled.trips].max == 0 {
            return Ok(carried);
        }
        let bounds = [b.constant(b.scalar(unrolled.trips), 0), unrolled.trips, b.u32(1)];
        let operands: Values = bounds.into_iter().chain(carried).collect();
        let open = b.open(Operation::ForLoop { name, inclusive: false }, &operands);
        let mut carried = b.enter(&open);
        let stride = b.op_constant(Mul, unrolled.step, unrolled.copies.into());
        let trip = carried.remove(0);
        let travelled = b.op(Mul, &[trip, stride]);
        let base = b.op(Add, &[unrolled.start, travelled]);
        for copy in 0..unrolled.copies {
            if let (Some((last, out)), true) = (unrolled.early_exit, copy > 0 && r.builder.reachable()) {
                let done = r.builder.op_constant(Mul, trip, unrolled.copies.into());
                let more = r.builder.op(Sub, &[last, done]);
                let stop = r.builder.compare_constant(Comparison::Lt, more, copy.into());
                r.builder.guarded(stop, &[], |b| {
                    b.jump(out, &carried);
                    Values::new()
                });
            }
            if r.builder.reachable() {
                let offset = r.builder.op_constant(Mul, unrolled.step, copy.into());
                let counter = r.builder.op(Add, &[base, offset]);
                let counter = r.builder.cast(counter, r.old.scalar(data.operands[0]));
                let slots =
                    unrolled.ring_slots.as_ref().map_or(&[][..], |ring_slots| &ring_slots[copy as usize]);
                self.slots.extend(slots.iter().copied());
                carried = self.iteration(r, node, Some(counter), &carried)?;
                slots.iter().for_each(|(node, _)| _ = self.slots.remove(node));
            }
        }
        r.builder.leave(&carried);
        Ok(r.builder.close(open))
    }

    /// Unrolls a `DoWhile` into `count` copies of its body, with its exit test between each two.
    fn unroll_do_while(&mut self, r: &mut Rewriter, node: Node, count: u32, out: Node) -> Outcome<Values> {
        let data = &r.old.nodes[node];
        let open = r.builder.open(data.operation.clone(), &r.flatten(&data.operands));
        let mut yielded = r.builder.enter(&open);
        for copy in 0..count {
            if copy > 0 && r.builder.reachable() {
                let stop = r.builder.op(Not, &[yielded.remove(0)]);
                r.builder.guarded(stop, &[], |b| {
                    b.jump(out, &yielded);
                    Values::new()
                });
            }
            if r.builder.reachable() {
                yielded = self.iteration(r, node, None, &yielded)?;
            }
        }
        r.builder.leave(&yielded);
        Ok(r.builder.close(open))
    }
}

/// What is known of the iterations of a `for` loop whose start and step are constants.
struct Trips {
    start: u64,
    step: u64,
    most: u128,
    is_exact: bool,
}

impl Trips {
    fn of(r: &Rewriter, node: Node) -> Option<Trips> {
        let data = &r.old.nodes[node];
        let Operation::ForLoop { inclusive, .. } = data.operation else { return None };
        let [start, end, step] = [0, 1, 2].map(|i| r.builder.ranges[r.parts(data.operands[i])[0]]);
        let (ty, is_exact) = (r.old.scalar(data.operands[0]), end.single().is_some());
        let (start, step) = (start.single()?, step.single()?);
        let end = Some(ty.integer(end.max)).filter(|&end| is_exact || end >= 0)? + i128::from(inclusive);
        let most = ((end - ty.integer(start)).max(0) as u128).div_ceil(step.into());
        Some(Trips { start, step, most, is_exact })
    }
}

/// An array in memory gains constant offsets and loads that overlap, which is worth only so much code.
const TRIPS_OVER_MEMORY: u64 = 32;

/// The most iterations for which unrolling the loop pays, by the arrays that its counter indexes.
fn worthwhile_trips(graph: &Graph, node: Node) -> u64 {
    let (body, mut from_counter, mut trips) = (graph.nodes[node].regions[0], EntitySet::new(), 0);
    from_counter.insert(graph.regions[body].parameters[0]);
    graph.walk(body, &mut |_, data| {
        let any = |values: &[Value]| values.iter().any(|&value| from_counter.contains(value));
        let operands = &data.operands[..];
        match &data.operation {
            Operation::Assign(Extract) if any(&operands[1..]) => trips = MAX_ARRAY,
            Operation::Assign(Insert) if any(&operands[1..operands.len() - 1]) => trips = MAX_ARRAY,
            Operation::Load(access) | Operation::Store(access) => {
                let address = access.address_length(operands.len(), usize::from(data.results.is_empty()));
                if any(operands.get(1..address).unwrap_or_default()) {
                    trips = trips.max(TRIPS_OVER_MEMORY);
                }
            }
            _ if any(operands) => {
                let parameters = data.regions.iter().flat_map(|&region| &graph.regions[region].parameters);
                from_counter.extend(data.results.iter().chain(parameters).copied());
            }
            _ => {}
        }
    });
    trips
}

/// A loop of `trips` iterations, each with `copies` copies of the old body. The old counter goes up from `start` by
/// `step`.
struct UnrolledLoop {
    start: Value,
    step: Value,
    trips: Value,
    copies: u32,
    /// If the loop may end in the middle of a group: the index of the last old iteration, and the node to break out
    /// of.
    early_exit: Option<(Value, Node)>,
    ring_slots: Option<RingSlots>,
}

/// Rust's `step_by(0)` panics, so a constant zero is an error, and a step that may be zero gets an assertion.
fn check_step(b: &mut Builder, step: Value) -> Outcome {
    const MESSAGE: &str = "the step of `step_by` must not be 0";
    if b.graph.constant(step) == Some(0) {
        return Err(Diagnostic::new(b.origin.location, MESSAGE));
    }
    if b.ranges[step].min == 0 {
        let moves = b.compare_constant(Comparison::Ne, step, 0);
        let text = b.graph.declarations.texts.push(MESSAGE.into());
        b.operation(Operation::Assert(text), &[moves], &[]);
    }
    Ok(())
}

fn check_copies(copies: u128, location: Location) -> Outcome<u32> {
    if copies > MAX_OPERATIONS as u128 {
        let message =
            format!("this would make {copies} copies of the loop's body; the limit is {MAX_OPERATIONS}");
        return Err(Diagnostic::new(location, message));
    }
    Ok(copies as u32)
}

fn not_constant(location: Location) -> Diagnostic {
    let message = "`#[unroll]` needs a `for` loop with constant bounds; write `#[unroll(N)]` to unroll by N";
    Diagnostic::new(location, message)
}
