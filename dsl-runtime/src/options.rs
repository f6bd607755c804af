//! The choices that can be made when a kernel is compiled.

use crate::late::PriorityMode;
use crate::object;
use crate::opt::Stop;
use crate::sched::{Cost, Policy};
use crate::target::Target;

/// How to compile a kernel.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) priority: PriorityMode,
    pub(crate) policy: Policy,
    pub(crate) cost: Cost,
    pub(crate) parameters: Vec<(String, i128)>,
    pub(crate) symbol: Option<String>,
    pub(crate) never_preloads: bool,
    pub(crate) stops: Vec<Stop>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether `#[priority]` blocks take effect.
    #[must_use]
    pub fn priority(self, priority: PriorityMode) -> Self {
        Options { priority, ..self }
    }

    /// How the scheduler picks each instruction.
    #[must_use]
    pub fn policy(self, policy: Policy) -> Self {
        Options { policy, ..self }
    }

    /// How the scheduler prices an instruction.
    #[must_use]
    pub fn cost(self, cost: Cost) -> Self {
        Options { cost, ..self }
    }

    /// Gives one of the kernel's `const` parameters a value: any integer, or a `bool`. The last one given counts.
    #[must_use]
    pub fn param(mut self, name: impl Into<String>, value: impl TryInto<i128>) -> Self {
        // Only a `u128` can fail, and it is then out of every parameter's range too.
        self.parameters.push((name.into(), value.try_into().unwrap_or(i128::MAX)));
        self
    }

    /// Whether the launch is asked to put the arguments in registers, on targets where it can. By default it is.
    #[must_use]
    pub fn preload(self, preload: bool) -> Self {
        Options { never_preloads: !preload, ..self }
    }

    /// The kernel's name in the code object, where it should not be the function's.
    #[must_use]
    pub fn symbol(self, symbol: impl Into<String>) -> Self {
        Options { symbol: Some(symbol.into()), ..self }
    }

    /// Compiles in tests that fail a launch there, with the line and the work-item. It may be given more than once.
    #[must_use]
    pub fn stop_at(mut self, stop: Stop) -> Self {
        self.stops.push(stop);
        self
    }

    /// The most words of arguments that the launch may be asked to preload.
    pub(crate) fn max_preloaded(&self, target: Target) -> u32 {
        if self.never_preloads { 0 } else { object::max_preloaded(target) }
    }
}
