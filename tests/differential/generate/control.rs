//! Statements with regions: branches, blocks, priorities, loops, and the jumps out of them.

use super::echoes::Probe;
use super::{Generator, Level, setting};
use wavesmith_runtime::ir::Operator::{Add, And, Compare, SaturatingAdd};
use wavesmith_runtime::ir::*;

/// A node whose regions are being made.
pub struct Frame {
    node: Node,
    /// What an exit must give.
    results: Vec<(Type, Level)>,
    /// Whether some work-items of the group may be missing here, on this node's account.
    parted: bool,
    has_barrier: bool,
    /// Whether any path leads to the node's end.
    reached: bool,
    /// Whether its first result is a constant on each way out, like an enum's tag.
    is_tagged: bool,
}

impl Generator {
    fn operation(&self, frame: &Frame) -> &Operation {
        &self.graph.nodes[frame.node].operation
    }

    fn loops(&self) -> usize {
        self.frames.iter().filter(|frame| self.operation(frame).is_loop()).count()
    }

    pub(super) fn in_loop(&self) -> bool {
        self.loops() > 0
    }

    pub(super) fn may_loop(&self) -> bool {
        self.loops() < if self.total > 128 { 2 } else { 3 }
    }

    /// Emits a barrier if the whole group is sure to reach it.
    pub(super) fn barrier(&mut self) -> bool {
        let converged = self.frames.iter().all(|frame| !frame.parted);
        if converged {
            self.frames.iter_mut().for_each(|frame| frame.has_barrier = true);
            self.emit(Operation::Barrier, &[]);
        }
        converged
    }

    pub(super) fn kernel(&mut self) {
        self.open(self.graph.root, Vec::new(), false);
        let mut goes_on = true;
        while self.budget > 0 && goes_on {
            goes_on = self.statement();
        }
        if goes_on {
            self.observe_unused(0);
            self.read_counters();
        } else {
            self.graph.regions[self.region].exit.kind = ExitKind::Unreachable;
        }
    }

    fn observe_unused(&mut self, first: usize) {
        let mut unused: Vec<_> =
            self.pool[first..].iter().copied().filter(|&it| !self.used.contains(it)).collect();
        while let Some(value) = unused.pop() {
            // A sum keeps both alive for the price of one store.
            let is_integer = matches!(self.ty(value), Type::Scalar(scalar) if scalar.is_integer());
            match unused.last_mut() {
                Some(other) if is_integer && self.ty(*other) == self.ty(value) && self.random.percent(60) => {
                    *other = self.op(Add, &[*other, value]);
                }
                _ => self.observe(value),
            }
        }
    }

    fn some_results(&mut self) -> Vec<(Type, Level)> {
        (0..self.random.pick(&[0, 1, 1, 2, 3, 5]))
            .map(|_| {
                let ty = if self.random.percent(4) { Type::Prng } else { self.some_type() };
                (ty, self.some_level().max(Level::Wave))
            })
            .collect()
    }

    fn open(&mut self, node: Node, results: Vec<(Type, Level)>, parted: bool) {
        self.frames.push(Frame {
            node,
            results,
            parted,
            has_barrier: false,
            reached: false,
            is_tagged: false,
        });
    }

    /// Opens a block or a conditional, which may have a tag.
    fn open_branch(&mut self, node: Node, mut results: Vec<(Type, Level)>, parted: bool) {
        let is_tagged = !results.is_empty() && self.random.percent(35);
        if is_tagged {
            results[0] = (self.random.pick(&[Scalar::U32, Scalar::Bool]).into(), Level::Lane);
        }
        self.open(node, results, parted);
        self.frames.last_mut().expect("it is open").is_tagged = is_tagged;
    }

    /// Closes such a node, and branches on its tag if it has one.
    fn close_branch(&mut self) -> bool {
        let (is_tagged, first) = (self.frames.last().expect("it is open").is_tagged, self.pool.len());
        let goes_on = self.close_and_offer();
        if !goes_on || !is_tagged {
            return goes_on;
        }
        let (comparison, number) =
            (self.random.pick(&[Comparison::Eq, Comparison::Ne]), self.random.below(2));
        let condition = self.with(Compare(comparison), self.pool[first], number.into());
        self.branch_on(condition, None)
    }

    /// Gives the innermost node its results; `None` if no path leads to them.
    fn close(&mut self) -> Option<Vec<Value>> {
        let frame = self.frames.pop().expect("a node is open");
        let results: Vec<_> =
            frame.results.into_iter().map(|(ty, level)| self.result(frame.node, ty, level)).collect();
        frame.reached.then_some(results)
    }

    fn close_and_offer(&mut self) -> bool {
        self.close().map(|results| self.pool.extend(results)).is_some()
    }

    fn operands(&mut self, results: &[(Type, Level)]) -> Values {
        results.iter().map(|(ty, level)| self.operand(ty.clone(), *level)).collect()
    }

    /// Makes one region of the innermost node. `fill` gives its exit, or `None` if its end is not reached.
    fn region(&mut self, fill: impl FnOnce(&mut Self) -> Option<(ExitKind, Values)>) {
        let node = self.frames.last().expect("a node is open").node;
        let (region, first) = (self.graph.add_region(node), self.pool.len());
        self.outer_regions.push(std::mem::replace(&mut self.region, region));
        if let Some((kind, values)) = fill(self) {
            self.used.extend(values.iter().copied());
            self.observe_unused(first);
            let target = if let ExitKind::Break(target) = kind { target } else { node };
            self.frames
                .iter_mut()
                .filter(|frame| frame.node == target)
                .for_each(|frame| frame.reached = true);
            self.graph.regions[region].exit = Exit { kind, values, origin: Origin::default() };
        }
        self.pool.truncate(first);
        self.region = self.outer_regions.pop().expect("it was pushed");
    }

    /// Some statements, and an exit that is a jump with the given chance.
    fn body(&mut self, jump_percent: u32) -> Option<(ExitKind, Values)> {
        for _ in 0..self.random.pick(&[0, 1, 2, 3, 4, 6, 10]) {
            if self.budget > 0 && !self.statement() {
                return None;
            }
        }
        let target = self.random.percent(jump_percent).then(|| self.jump_target()).flatten();
        let frame = &self.frames[target.unwrap_or(self.frames.len() - 1)];
        let kind = target.map_or(ExitKind::Yield, |_| ExitKind::Break(frame.node));
        let is_tagged = frame.is_tagged;
        let mut values = self.operands(&frame.results.clone());
        if is_tagged {
            let (ty, tag) = (self.graph.scalar(values[0]), self.random.below(3));
            values[0] = self.constant(ty, u64::from(tag) & ty.mask());
        }
        Some((kind, values))
    }

    fn jump_target(&mut self) -> Option<usize> {
        let may_leave = |&depth: &usize| {
            !matches!(self.operation(&self.frames[depth]), Operation::Conditional(_) | Operation::Priority(_))
        };
        let depths: Vec<_> = (0..self.frames.len()).filter(may_leave).collect();
        let depth = self.random.pick(&depths).max(self.random.pick(&depths));
        if depth == 0 && self.random.percent(60) {
            return None;
        }
        // A loop or block in between may yet part its lanes, and the barrier check does not ask when.
        let may_part = |operation: &Operation| operation.is_loop() || *operation == Operation::Block;
        if self.frames[depth + 1..].iter().any(|frame| frame.parted || may_part(self.operation(frame))) {
            if self.frames[depth..].iter().any(|frame| frame.has_barrier && self.operation(frame).is_loop()) {
                return None;
            }
            self.frames[depth..].iter_mut().for_each(|frame| frame.parted = true);
        }
        Some(depth)
    }

    pub(super) fn branch(&mut self, level: Level) -> bool {
        let (condition, probe) = match self.random.below(10) {
            0..3 => {
                let (condition, probe) = self.probed_condition(level);
                (condition, Some(probe))
            }
            3..7 => (self.comparison(level), None),
            _ => (self.operand(Scalar::Bool, level), None),
        };
        self.branch_on(condition, probe)
    }

    fn branch_on(&mut self, condition: Value, probe: Option<Probe>) -> bool {
        let (node, results) = (self.emit(Operation::Conditional(None), &[condition]), self.some_results());
        let has_else = !results.is_empty() || self.random.percent(40);
        self.open_branch(node, results, self.levels[condition] > Level::Group);
        for (is_filled, jump_percent) in [(true, 35), (has_else, 10)] {
            self.region(|this| {
                if !is_filled {
                    return Some((ExitKind::Yield, Values::new()));
                }
                let probe = probe.filter(|_| this.random.percent(70));
                this.probe(probe);
                this.body(jump_percent)
            });
        }
        let goes_on = self.close_branch();
        self.probe(probe.filter(|_| goes_on));
        goes_on
    }

    pub(super) fn block(&mut self) -> bool {
        let operation = if self.random.percent(50) {
            let data = PriorityData { level: setting(self.random.below(4)), comment: None };
            Operation::Priority(self.graph.declarations.priorities.push(data))
        } else {
            Operation::Block
        };
        let (node, results) = (self.emit(operation, &[]), self.some_results());
        self.open_branch(node, results, false);
        self.region(|this| this.body(4));
        self.close_branch()
    }

    fn parameter(&mut self, ty: Type, level: Level) -> Value {
        self.levels.push(level);
        let parameter = self.graph.add_parameter(self.region, ty, Location::default());
        self.homes[parameter] = Some(self.region);
        self.offer_input(parameter);
        parameter
    }

    /// A loop's body, perhaps in the block that `continue` leaves.
    fn iteration(&mut self, carried: &[(Type, Level)]) -> Option<(ExitKind, Values)> {
        if self.random.percent(70) {
            return self.body(4);
        }
        let node = self.emit(Operation::Block, &[]);
        self.open(node, carried.to_vec(), false);
        self.region(|this| this.body(4));
        Some((ExitKind::Yield, self.close()?.into()))
    }

    pub(super) fn repetition(&mut self, level: Level) -> bool {
        if self.random.percent(60) { self.for_loop(level) } else { self.do_while(level) }
    }

    fn unroll(&mut self, is_constant: bool) {
        if self.random.percent(if self.in_loop() { 10 } else { 30 }) {
            let factor =
                (!is_constant || self.random.percent(40)).then(|| setting(self.random.between(1, 4)));
            self.emit(Operation::Unroll(factor), &[]);
        }
    }

    fn for_loop(&mut self, level: Level) -> bool {
        let (scalar, is_constant) = (self.some_integer(), self.random.percent(25));
        let mut bounds = if is_constant {
            let (start, trips) = (self.random.scalar(scalar), self.random.below(5));
            vec![self.constant(scalar, start), self.constant(scalar, start.wrapping_add(trips.into()))]
        } else {
            let trips = self.below(6, level);
            let trips = self.convert(trips, scalar);
            let (start, operator) = (self.operand(scalar, level), self.random.pick(&[Add, SaturatingAdd]));
            match self.random.percent(50) {
                true => vec![self.constant(scalar, 0), trips],
                false => vec![start, self.op(operator, &[start, trips])],
            }
        };
        bounds.push(match self.random.pick(&[1, 1, 1, 1, 2, 3, 256, u32::MAX, 0]) {
            0 if !is_constant => {
                let less = self.below(3, level);
                self.with(Add, less, 1)
            }
            step => self.number(step.max(1)),
        });
        let carried = self.some_results();
        let operands = [&bounds[..], &self.operands(&carried)].concat();
        self.unroll(is_constant);
        let operation = Operation::ForLoop { name: None, inclusive: self.random.percent(25) };
        let (node, level) = (self.emit(operation, &operands), self.level_of(&bounds));
        self.open(node, carried.clone(), level > Level::Group);
        self.frames.last_mut().expect("it is open").reached = true;
        self.region(|this| {
            this.parameter(scalar.into(), level);
            carried.iter().for_each(|(ty, level)| _ = this.parameter(ty.clone(), *level));
            this.iteration(&carried)
        });
        self.close_and_offer()
    }

    /// The first carried value counts the trips, and a `break` may give it any value.
    fn do_while(&mut self, level: Level) -> bool {
        let (limit, tests_first) = (self.below(5, level), self.random.percent(50));
        let mut carried = self.some_results();
        let mut operands = self.operands(&carried);
        carried.insert(0, (Scalar::U32.into(), Level::Wave));
        operands.insert(0, self.number(0));
        self.unroll(false);
        let node = self.emit(Operation::DoWhile { name: None }, &operands);
        self.open(node, carried.clone(), level > Level::Group);
        self.region(|this| {
            let parameters: Values =
                carried.iter().map(|(ty, level)| this.parameter(ty.clone(), *level)).collect();
            let mut again = this.typed(Scalar::Bool, Compare(Comparison::Lt), &[parameters[0], limit]);
            if this.random.percent(30) {
                let also = this.operand(Scalar::Bool, level);
                again = this.op(And, &[again, also]);
            }
            if tests_first {
                let test = this.emit(Operation::Conditional(None), &[again]);
                this.open(test, Vec::new(), false);
                this.region(|_| Some((ExitKind::Yield, Values::new())));
                this.region(|_| Some((ExitKind::Break(node), parameters.clone())));
                this.close();
                again = this.constant(Scalar::Bool, 1);
            }
            let (kind, mut values) = this.iteration(&carried)?;
            if kind == ExitKind::Yield {
                values[0] = this.with(Add, parameters[0], 1);
                values.insert(0, again);
            }
            Some((kind, values))
        });
        self.close_and_offer()
    }
}
