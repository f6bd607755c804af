//! Lowers branches and jumps.
//!
//! Where paths meet with a value, each writes it to a variable, which is read after the node. A node that a jump leaves
//! is made only if there is such a jump: a function without `return` needs no block around it.

use super::{Lowerer, Operand};
use crate::syntax::ungroup;
use syn::{BinOp, Expr, ExprBinary, ExprBlock, ExprIf, Label, Lifetime};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Term;

/// The value that several paths bring to one point.
#[derive(Clone)]
pub struct Join {
    ty: Term,
    /// Made for the first path that has a value, with where that value is written.
    variable: Option<(Variable, Location)>,
    has_path_without_value: bool,
    is_reached: bool,
}

/// A node that jumps can leave.
pub struct Escape {
    pub node: Node,
    join: Join,
    /// How many jumps leave it.
    jumps: usize,
}

#[derive(Clone, Copy)]
pub struct EscapeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    Block,
    Loop,
    /// `for` and `while`, which have no value.
    TestedLoop,
}

/// A block or loop that is being lowered.
pub struct Target {
    label: Option<Lifetime>,
    kind: TargetKind,
    pub breaks: EscapeId,
    /// `None` outside the body of a loop.
    pub continues: Option<EscapeId>,
}

/// A point in the graph: a region, and how many nodes it had.
pub type Point = Option<(Region, usize)>;

/// The operands of a chain of `&&`.
pub fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match ungroup(condition) {
        Expr::Binary(ExprBinary { op: BinOp::And(_), left, right, .. }) => {
            [conjuncts(left), vec![right]].concat()
        }
        _ => vec![condition],
    }
}

pub fn has_let(condition: &Expr) -> bool {
    conjuncts(condition).into_iter().any(|part| matches!(ungroup(part), Expr::Let(_)))
}

impl Lowerer<'_> {
    /// The paths' values are coerced to `hint` if that is a reference.
    pub(super) fn new_join(&mut self, hint: Option<Term>) -> Join {
        let ty = match hint.filter(|&hint| self.reference(hint).is_some()) {
            Some(hint) => self.terms().with_new_origins(hint),
            None => self.terms().unknown(),
        };
        Join { ty, variable: None, has_path_without_value: false, is_reached: false }
    }

    /// Brings the current path's value to the join.
    pub(super) fn deliver(&mut self, join: &mut Join, value: Option<Operand>) {
        join.is_reached |= self.region.is_some();
        match value {
            _ if self.region.is_none() => {}
            None => join.has_path_without_value = true,
            Some(operand) => {
                let operand = self.coerce(operand, join.ty);
                let (variable, _) = *join
                    .variable
                    .get_or_insert_with(|| (self.new_variable(None, join.ty), operand.location));
                self.write(variable, operand);
            }
        }
    }

    /// The value after the paths have met.
    pub(super) fn joined(&mut self, join: Join, location: Location) -> Option<Operand> {
        let (variable, first) = join.variable?;
        if join.has_path_without_value && !self.is_error(join.ty) {
            let message = "this path has a value, but another has none; add an `else`, or end this with `;`";
            return Some(Operand { value: self.error_at(first, message), location });
        }
        Some(self.read(variable, location))
    }

    /// Ends the current path, if there is one.
    pub(super) fn leave(&mut self, kind: ExitKind, values: &[Value], location: Location) {
        if let Some(region) = self.region.take() {
            self.graph.regions[region].exit =
                Exit { kind, values: Values::from_slice(values), origin: location.into() };
        }
    }

    /// Starts a new region of a node of `outer`.
    pub(super) fn enter(&mut self, node: Node, outer: Option<Region>) -> Region {
        let region = self.graph.add_region(node);
        self.region = outer.and(Some(region));
        region
    }

    /// A node whose regions all yield to what follows. `arm` lowers the region of that number.
    fn branches(
        &mut self,
        node: Node,
        count: usize,
        hint: Option<Term>,
        mut arm: impl FnMut(&mut Self, usize, Option<Term>) -> Option<Operand>,
    ) -> Option<Operand> {
        let (outer, location, mut join) =
            (self.region, self.graph.nodes[node].origin.location, self.new_join(hint));
        for index in 0..count {
            self.enter(node, outer);
            let value = arm(self, index, join.variable.map(|_| join.ty).or(hint));
            self.deliver(&mut join, value);
            self.leave(ExitKind::Yield, &[], value.map_or(location, |value| value.location));
        }
        self.region = outer.filter(|_| join.is_reached);
        self.joined(join, location)
    }

    /// A conditional. `arm` is told which case to lower, and the type that is expected.
    pub(super) fn branch_on(
        &mut self,
        (condition, text): (Operand, Option<Text>),
        hint: Option<Term>,
        location: Location,
        mut arm: impl FnMut(&mut Self, bool, Option<Term>) -> Option<Operand>,
    ) -> Option<Operand> {
        self.expect(condition, Scalar::Bool);
        let node = self.append(Operation::Conditional(text), &[condition], location);
        self.branches(node, 2, hint, |this, index, hint| arm(this, index == 0, hint))
    }

    /// A node whose one region runs once, and which no exit names.
    pub(super) fn enclosed(
        &mut self,
        operation: Operation,
        operands: &[Operand],
        location: Location,
        mut lower: impl FnMut(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let node = self.append(operation, operands, location);
        self.branches(node, 1, None, |this, _, _| lower(this))
    }

    /// A `bool` expression with its text, or a `let`, whose names it declares in the current scope.
    pub(super) fn condition(&mut self, condition: &Expr) -> (Operand, Option<Text>) {
        let operand = match ungroup(condition) {
            Expr::Let(test) => self.let_condition(test),
            _ => self.operand(condition),
        };
        let text = self.frame.site.is_none().then(|| self.spans.text(condition));
        (operand, text.map(|text| self.text(text)))
    }

    /// Goes on if the condition holds, and otherwise leaves.
    pub(super) fn require(&mut self, condition: &Expr, escape: EscapeId, location: Location) {
        for part in if has_let(condition) { conjuncts(condition) } else { vec![condition] } {
            let test = self.condition(part);
            self.branch_on(test, None, location, |this, holds, _| {
                if !holds {
                    this.escape(escape, None, location);
                }
                None
            });
        }
    }

    pub(super) fn branch(&mut self, branch: &ExprIf, hint: Option<Term>) -> Option<Operand> {
        let location = self.locate(branch.if_token.span);
        let otherwise = |this: &mut Self, hint| this.expression(&branch.else_branch.as_ref()?.1, hint);
        if has_let(&branch.cond) && conjuncts(&branch.cond).len() > 1 {
            let join = self.new_join(hint);
            return self.escapable(join, location, |this, done| {
                let join = this.new_join(None);
                this.escapable(join, location, |this, failed| {
                    this.in_block(|this| {
                        this.require(&branch.cond, failed, location);
                        let value = this.block(&branch.then_branch, hint);
                        this.escape(done, value, location);
                        None
                    })
                });
                otherwise(this, hint)
            });
        }
        let mut mark = has_let(&branch.cond).then(|| self.open());
        let test = self.condition(&branch.cond);
        self.branch_on(test, hint, location, |this, holds, hint| {
            if !holds {
                return otherwise(this, hint);
            }
            let value = this.block(&branch.then_branch, hint);
            mark.take().into_iter().for_each(|mark| this.close(mark));
            value
        })
    }

    /// `left && right()`, or with `||` if `decisive` is true.
    pub(super) fn short_circuit(
        &mut self,
        left: (Operand, Option<Text>),
        decisive: bool,
        location: Location,
        mut right: impl FnMut(&mut Self) -> Operand,
    ) -> Operand {
        let value = self.branch_on(left, None, location, |this, case, _| {
            let value = if case == decisive {
                this.constant(Scalar::Bool, case.into(), location)
            } else {
                right(this)
            };
            Some(this.coerce(value, Scalar::Bool.into()))
        });
        value.unwrap_or_else(|| Operand { value: self.mistake(), location })
    }

    pub(super) fn new_escape(&mut self, node: Node, join: Join) -> EscapeId {
        self.escapes.push(Escape { node, join, jumps: 0 });
        EscapeId(self.escapes.len() - 1)
    }

    /// An escape whose block is in no region yet.
    pub(super) fn new_block(&mut self, join: Join, location: Location) -> EscapeId {
        let node = self.graph.add_node(Operation::Block, &[], location.into());
        self.new_escape(node, join)
    }

    pub(super) fn is_taken(&self, EscapeId(escape): EscapeId) -> bool {
        self.escapes[escape].jumps > 0
    }

    pub(super) fn escape(&mut self, EscapeId(escape): EscapeId, value: Option<Operand>, location: Location) {
        let mut join = self.escapes[escape].join.clone();
        self.deliver(&mut join, value);
        self.escapes[escape].join = join;
        self.escapes[escape].jumps += usize::from(self.region.is_some());
        self.leave(ExitKind::Break(self.escapes[escape].node), &[], location);
    }

    /// The value after the escape's node.
    pub(super) fn escaped(&mut self, EscapeId(escape): EscapeId, location: Location) -> Option<Operand> {
        self.joined(self.escapes[escape].join.clone(), location)
    }

    pub(super) fn point(&self) -> Point {
        self.region.map(|region| (region, self.graph.regions[region].nodes.len()))
    }

    /// Puts all that has been lowered since `start` in the escape's block, if a jump leaves that. `value` is the current
    /// path's.
    pub(super) fn close_block(
        &mut self,
        escape: EscapeId,
        start: Point,
        value: Option<Operand>,
    ) -> Option<Operand> {
        let Some((region, first)) = start.filter(|_| self.is_taken(escape)) else { return value };
        let (node, mut join) = (self.escapes[escape.0].node, self.escapes[escape.0].join.clone());
        let location = self.graph.nodes[node].origin.location;
        if value.is_none() && join.variable.is_none() && self.leave_loop_instead(escape, region) {
            return None;
        }
        self.deliver(&mut join, value);
        self.leave(ExitKind::Yield, &[], location);
        let (inner, outer) = (self.graph.add_region(node), &mut self.graph.regions[region]);
        let (nodes, exit) = (outer.nodes.split_off(first), std::mem::take(&mut outer.exit));
        outer.nodes.push(node);
        self.graph.regions[inner] = RegionData { parameters: Values::new(), nodes, exit };
        self.region = Some(region);
        self.joined(join, location)
    }

    /// If every jump is inside a loop that the block would end with, makes them breaks of that loop.
    fn leave_loop_instead(&mut self, EscapeId(escape): EscapeId, region: Region) -> bool {
        let last = self.graph.regions[region].nodes.last().filter(|_| self.region.is_some());
        let Some(&last) = last.filter(|&&last| self.graph.nodes[last].operation.is_loop()) else {
            return false;
        };
        let (body, block) = (self.graph.nodes[last].regions[0], ExitKind::Break(self.escapes[escape].node));
        let mut inside = vec![body];
        self.graph.walk(body, &mut |_, data| inside.extend(&data.regions));
        inside.retain(|&region| self.graph.regions[region].exit.kind == block);
        let is_all_inside = inside.len() == self.escapes[escape].jumps;
        for region in inside.into_iter().filter(|_| is_all_inside) {
            self.graph.regions[region].exit.kind = ExitKind::Break(last);
        }
        is_all_inside
    }

    /// Lowers code that may be left by a jump to the escape that it is given.
    pub(super) fn escapable(
        &mut self,
        join: Join,
        location: Location,
        lower: impl FnOnce(&mut Self, EscapeId) -> Option<Operand>,
    ) -> Option<Operand> {
        let (escape, start) = (self.new_block(join, location), self.point());
        let value = lower(self, escape);
        self.close_block(escape, start, value)
    }

    /// Lowers the body of a function or a closure, which gives a value of that type.
    pub(super) fn returning(
        &mut self,
        ty: Term,
        location: Location,
        lower: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let join = Join { ty, variable: None, has_path_without_value: false, is_reached: false };
        self.escapable(join, location, |this, exit| {
            this.frame.exit = Some(exit);
            lower(this).map(|value| this.coerce(value, ty))
        })
    }

    /// The type that the function being lowered gives.
    pub(super) fn return_type(&self) -> Option<Term> {
        self.frame.exit.map(|EscapeId(exit)| self.escapes[exit].join.ty)
    }

    pub(super) fn with_target<T>(
        &mut self,
        label: Option<&Label>,
        kind: TargetKind,
        breaks: EscapeId,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let label = label.map(|label| label.name.clone());
        // Two labels that print alike may differ by hygiene, which a macro cannot see.
        if let Some(label) =
            label.as_ref().filter(|_| self.frame.targets.iter().any(|outer| outer.label == label))
        {
            self.error(
                &label.ident,
                format!("an enclosing loop or block is labelled `{label}` too; rename one"),
            );
        }
        self.frame.targets.push(Target { label, kind, breaks, continues: None });
        let result = lower(self);
        self.frame.targets.pop();
        result
    }

    pub(super) fn labelled_block(&mut self, block: &ExprBlock, hint: Option<Term>) -> Option<Operand> {
        let (location, join) = (self.locate(block.block.brace_token.span.open()), self.new_join(hint));
        self.escapable(join, location, |this, escape| {
            this.with_target(block.label.as_ref(), TargetKind::Block, escape, |this| {
                this.block(&block.block, hint)
            })
        })
    }

    fn find_target(&mut self, label: Option<&Lifetime>, jump: &Expr) -> Result<&Target, Operand> {
        let found = self.frame.targets.iter().rposition(|target| match label {
            Some(_) => target.label.as_ref() == label,
            None => target.kind != TargetKind::Block,
        });
        match (found, label) {
            (Some(found), _) => Ok(&self.frame.targets[found]),
            (None, Some(label)) => {
                Err(self.refuse(jump, format!("nothing around this is labelled `{label}`")))
            }
            (None, None) => Err(self.refuse(jump, "this is not inside a loop; `return` leaves the kernel")),
        }
    }

    pub(super) fn leave_kernel(&mut self, location: Location) {
        self.leave(ExitKind::Break(self.graph.root), &[], location);
    }

    /// `break`, `continue` or `return`, which have no value unless they are a mistake.
    pub(super) fn jump(&mut self, jump: &Expr) -> Result<(), Operand> {
        let location = self.locate(jump);
        let (escape, value) = match jump {
            Expr::Break(leave) => {
                let value = leave.expr.as_ref().and_then(|value| self.expression(value, None));
                let &Target { kind, breaks, .. } = self.find_target(leave.label.as_ref(), jump)?;
                if value.is_some() && kind == TargetKind::TestedLoop {
                    return Err(
                        self.refuse(jump, "only `loop` and labelled blocks give a value with `break`")
                    );
                }
                (breaks, value)
            }
            Expr::Continue(next) => match self.find_target(next.label.as_ref(), jump)?.continues {
                Some(continues) => (continues, None),
                None => {
                    return Err(self.refuse(jump, "`continue` belongs in the body of the loop that it names"));
                }
            },
            Expr::Return(leave) if let Some(exit) = self.frame.exit => {
                let ty = self.escapes[exit.0].join.ty;
                let value = leave.expr.as_ref().and_then(|value| self.expression(value, Some(ty)));
                if value.is_none() {
                    self.unify(Term::UNIT, ty, location);
                }
                (exit, value)
            }
            Expr::Return(leave) if leave.expr.is_some() && !self.calls.kernel_declares_result => {
                return Err(self
                    .refuse(jump, "a kernel returns nothing; store results through a `&mut [T]` argument"));
            }
            _ => {
                self.leave_kernel(location);
                return Ok(());
            }
        };
        self.escape(escape, value, location);
        Ok(())
    }
}
