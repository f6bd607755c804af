//! A kernel before it is compiled.

use crate::graph::{Node, NodeId, Scalar};
use crate::{Compiled, Error, Options, Target};
use std::fmt;
use std::sync::{Arc, OnceLock};
use wavesmith_runtime::analysis::uniformity::Uniformity;
use wavesmith_runtime::inspect::View;
use wavesmith_runtime::ir::{Given, Graph};

/// A kernel's typed control graph, as `NAME::kernel()` gives it. `Display` prints the graph.
///
/// ```
/// use wavesmith::prelude::*;
///
/// #[kernel]
/// fn clear(y: &mut [f32]) {
///     y[global_id().x] = 0.0;
/// }
///
/// let kernel: Kernel = clear::kernel();
/// assert_eq!(kernel.name(), "clear");
/// assert!(kernel.compile(Target::Gfx942)?.code_object().starts_with(b"\x7fELF"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel(Arc<Analysed>);

struct Analysed {
    graph: Graph,
    uniformity: OnceLock<Uniformity>,
}

/// From the bytes that the macro embeds, and the values of the outer constants that the kernel names.
pub fn kernel(bytes: &[u8], imports: &[i128]) -> Kernel {
    let mut graph = Graph::from_bytes(bytes).expect("the macro and this crate are of one version");
    let parameters = graph.declarations.parameters.values_mut();
    for (parameter, &value) in
        parameters.filter(|parameter| matches!(parameter.given, Given::Outside(_))).zip(imports)
    {
        parameter.given = Given::Outside(value);
    }
    from_graph(graph)
}

/// An outer constant as a length or a setting. One that is negative or too large is refused by `compile`.
pub fn count(number: impl TryInto<u32>) -> i128 {
    number.try_into().map_or(u64::MAX.into(), i128::from)
}

/// The graph must have been checked.
pub fn from_graph(graph: Graph) -> Kernel {
    Kernel(Arc::new(Analysed { graph, uniformity: OnceLock::new() }))
}

/// The compiler's own graph.
pub fn graph_of(kernel: &Kernel) -> &Graph {
    &kernel.0.graph
}

impl Kernel {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.0.graph.declarations.name
    }

    /// Compiles with the default options.
    pub fn compile(&self, target: Target) -> Result<Compiled, Error> {
        self.compile_with(target, &Options::new())
    }

    /// Compiles. The same kernel, target and options always give the same bytes.
    pub fn compile_with(&self, target: Target, options: &Options) -> Result<Compiled, Error> {
        let record = wavesmith_runtime::compile(&self.0.graph, target, options).map_err(Error::compile)?;
        Ok(Compiled::new(record, (self.clone(), options.clone())))
    }

    fn view(&self) -> View<'_> {
        let Analysed { graph, uniformity } = &*self.0;
        View { graph, uniformity: uniformity.get_or_init(|| Uniformity::of(graph)) }
    }

    /// The graph in Graphviz's dot language.
    pub fn to_dot(&self) -> String {
        self.view().to_dot()
    }

    /// The node of kind `Kernel`.
    pub fn root(&self) -> Node<'_> {
        Node::new(self.view(), self.0.graph.root)
    }

    /// Every node, the root first, in the order of the source.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let mut pending = vec![self.root()];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            let start = pending.len();
            pending.extend(node.body().chain(node.else_body()));
            pending[start..].reverse();
            Some(node)
        })
    }

    /// Changes the type of the elements that a node loads or stores; an error if it has no variable type.
    ///
    /// The whole slice, matrix or LDS array takes the new type, and so does any that is copied to it or from it. Every
    /// load and store converts as `as` would, so the kernel computes what it did before; an exchange converts there
    /// and back. A kernel whose argument has changed type no longer suits its own `launch`.
    pub fn set_variable_type(&mut self, node: NodeId, ty: Scalar) -> Result<(), Error> {
        let found = self.nodes().find(|other| other.id() == node);
        found.ok_or_else(|| Error::usage(format!("`{}` has no such node", self.name())))?.variable_type()?;
        let mut graph = self.0.graph.clone();
        graph.retype(node.0, ty).map_err(Error::usage)?;
        *self = from_graph(graph);
        Ok(())
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.graph.fmt(f)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).finish_non_exhaustive()
    }
}
