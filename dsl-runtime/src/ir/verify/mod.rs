//! The control graph's verifier. Takes a graph whose indexes are in range, and names the first of these invariants that
//! it breaks. It looks only at what the root reaches, and takes linear time.
//!
//! Structure, in this file:
//!
//! - A value is defined once, where its [`Definition`] says. It is used only after that, and only inside the region
//!   that holds the definition.
//! - A break names a block, loop or kernel that it is inside.
//! - An exit has a value of the right type for each result of the node that it leaves.
//! - A loop's operands, parameters and results agree, and a `DoWhile` first yields a `bool`.
//! - A function on tiles takes their elements, and yields those of the results.
//!
//! In [`signatures`]:
//!
//! - Each node has the number of operands, results and regions that its [`Operation`] describes, of the right types.
//!
//! In [`stages`]:
//!
//! - The graph holds no operation, type or input that its [`GraphStage`] has done away with.

mod signatures;
mod stages;

pub use stages::GraphStage;

use super::{Apply, Definition, ExitKind, Graph, Node, Operation, Region, RegionData, Scalar, Type, Value};
use cranelift_entity::EntitySet;

pub fn verify(graph: &Graph, stage: GraphStage) -> Result<(), String> {
    if stage == GraphStage::Unchecked {
        return Ok(());
    }
    let values = || EntitySet::with_capacity(graph.values.len());
    Verifier { graph, stage, defined: values(), visible: values(), enclosing: EntitySet::new() }
        .node(graph.root)
}

struct Verifier<'a> {
    graph: &'a Graph,
    stage: GraphStage,
    /// The values whose definitions the walk has passed, and those of them that are in scope.
    defined: EntitySet<Value>,
    visible: EntitySet<Value>,
    /// The nodes that the walk is inside.
    enclosing: EntitySet<Node>,
}

impl Verifier<'_> {
    fn node(&mut self, node: Node) -> Result<(), String> {
        let data = &self.graph.nodes[node];
        self.uses(&data.operands, node)?;
        data.results.iter().try_for_each(|&result| self.check_stage(result))?;
        if !signatures::is_well_formed(self.graph, data) {
            return Err(format!("{} has the wrong operands, results or regions", self.describe(node)));
        }
        if !self.stage.allows_node(self.graph, data) {
            return Err(format!("the stage {:?} does not allow {}", self.stage, self.describe(node)));
        }
        if !data.regions.is_empty() {
            self.enclosing.insert(node);
            data.regions.iter().try_for_each(|&region| self.region(region, node))?;
            self.enclosing.remove(node);
        }
        self.define(&data.results, Definition::Result(node))
    }

    fn region(&mut self, region: Region, owner: Node) -> Result<(), String> {
        let graph = self.graph;
        let (RegionData { parameters, nodes, exit }, data) = (&graph.regions[region], &graph.nodes[owner]);
        // How many operands, parameters and yielded values come before the carried ones.
        let (own_operands, own_parameters, own_yields) = match data.operation {
            Operation::ForLoop { .. } => (3, 1, 0),
            Operation::DoWhile { .. } => (0, 0, 1),
            _ => (0, 0, 0),
        };
        if data.operation.is_loop() {
            self.agree(&data.operands, own_operands, owner)?;
            self.agree(parameters, own_parameters, owner)?;
            if own_parameters > 0 && self.ty(parameters[0]) != self.ty(data.operands[0]) {
                return Err(format!("the counter of {owner} does not have the type of its bounds"));
            }
        } else if let Some(apply) = data.operation.apply() {
            self.function(owner, apply)?;
        } else if !parameters.is_empty() {
            return Err(format!("{owner} is not a loop, but its region has parameters"));
        }
        parameters.iter().try_for_each(|&parameter| self.check_stage(parameter))?;
        self.define(parameters, Definition::Parameter(region))?;
        nodes.iter().try_for_each(|&inner| self.node(inner))?;
        self.uses(&exit.values, owner)?;
        match exit.kind {
            ExitKind::Yield if data.operation.apply().is_some() => {}
            ExitKind::Yield => {
                self.agree(&exit.values, own_yields, owner)?;
                if own_yields > 0 && *self.ty(exit.values[0]) != Type::Scalar(Scalar::Bool) {
                    return Err(format!("{owner} repeats on {}, which is not a bool", exit.values[0]));
                }
            }
            ExitKind::Break(target) => {
                let operation = &graph.nodes[target].operation;
                let can_be_left =
                    operation.is_loop() || matches!(operation, Operation::Block | Operation::Kernel);
                if !can_be_left || !self.enclosing.contains(target) {
                    return Err(format!("{owner} breaks out of {target}, which it cannot"));
                }
                self.agree(&exit.values, 0, target)?;
            }
            ExitKind::Unreachable => {}
        }
        for &value in parameters.iter().chain(nodes.iter().flat_map(|&inner| &graph.nodes[inner].results)) {
            self.visible.remove(value);
        }
        Ok(())
    }

    fn function(&self, node: Node, apply: Apply) -> Result<(), String> {
        let data = &self.graph.nodes[node];
        let RegionData { parameters, exit, .. } = &self.graph.regions[data.regions[0]];
        let scalars = |values: &[Value]| values.iter().map(|&it| self.graph.scalar(it)).collect::<Vec<_>>();
        let (operands, results) = (scalars(&data.operands), scalars(&data.results));
        let kept = if apply.along().is_some() { 0 } else { operands.len() - apply.carried(data) };
        let yields = if let Apply::Sort(_) = apply { &[Scalar::Bool][..] } else { &results };
        let is_sound = scalars(parameters) == operands.repeat(1 + usize::from(apply.along().is_some()))
            && results.ends_with(&operands[kept..])
            && (exit.kind != ExitKind::Yield || scalars(&exit.values) == yields)
            && self.graph.all_operations(data.regions[0], |operation| !operation.is_on_whole_tile());
        if is_sound { Ok(()) } else { Err(format!("{} does not match its function", self.describe(node))) }
    }

    fn ty(&self, value: Value) -> &Type {
        &self.graph.values[value].ty
    }

    fn define(&mut self, values: &[Value], definition: Definition) -> Result<(), String> {
        for &value in values {
            if self.graph.values[value].definition != definition || !self.defined.insert(value) {
                return Err(format!("{value} has a second definition, as {definition:?}"));
            }
            self.visible.insert(value);
        }
        Ok(())
    }

    fn uses(&self, values: &[Value], user: Node) -> Result<(), String> {
        for &value in values {
            match self.graph.values[value].definition {
                Definition::Result(_) | Definition::Parameter(_) if self.visible.contains(value) => {}
                Definition::Result(_) | Definition::Parameter(_) => {
                    return Err(format!("{user} uses {value}, which is not in scope"));
                }
                // These belong to no region, so a use is the only place where the walk meets them.
                Definition::Constant(_) | Definition::Literal(_) | Definition::Input(_) => {
                    self.check_stage(value)?
                }
            }
        }
        Ok(())
    }

    fn check_stage(&self, value: Value) -> Result<(), String> {
        let data = &self.graph.values[value];
        if self.stage.allows_value(data) {
            return Ok(());
        }
        Err(format!("the stage {:?} does not allow {value}: {} = {:?}", self.stage, data.ty, data.definition))
    }

    /// `values` must be `skipped` values of any type, and then one of the type of each of the node's results.
    fn agree(&self, values: &[Value], skipped: usize, node: Node) -> Result<(), String> {
        let (results, ty) = (&self.graph.nodes[node].results, |&value: &Value| self.ty(value));
        if values.get(skipped..).is_some_and(|values| values.iter().map(ty).eq(results.iter().map(ty))) {
            Ok(())
        } else {
            Err(format!("{values:?} do not match the results {results:?} of {node}"))
        }
    }

    /// The graph's printer may assume that a node is well formed, so this does not use it.
    fn describe(&self, node: Node) -> String {
        let data = &self.graph.nodes[node];
        let types = |values: &[Value]| {
            values.iter().map(|&it| self.ty(it).to_string()).collect::<Vec<_>>().join(", ")
        };
        format!("{node}, {:?}: ({}) -> ({})", data.operation, types(&data.operands), types(&data.results))
    }
}
