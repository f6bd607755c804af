//! The one wrapper that every pass runs in: it shows the pass's output to an observer, and then verifies it.
//!
//! With no observer and no verification, as in a release build, it costs two tests for each pass.

use crate::compiled::CompileError;
use crate::ir::{self, Declarations, Diagnostic, Graph, GraphStage, internal};
use crate::late::listing;
use crate::mir::{self, Function, MirStage};
use crate::regalloc::Unsound;
use crate::tiles::WithLayouts;
use std::fmt::Display;

/// Runs a list of passes. Each line is `"name" Stage: statement;`, and after each the [`Watcher`] sees `$ir`.
///
/// A statement may be a `let`. Its variables stay in scope after the list, and `$ir` may use them.
macro_rules! passes {
    ($watcher:ident, $ir:expr; $($name:literal $stage:ident: $pass:stmt;)+) => {
        $(
            $pass
            $watcher.after($name, $ir, $stage)?;
        )+
    };
}
pub(super) use passes;

/// Is called after each pass, with the pass's name and its output. Nothing is formatted unless the observer does so.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &dyn Display);

pub struct Watcher<'a> {
    observer: Option<Observer<'a>>,
    pub verifies: bool,
}

impl<'a> Watcher<'a> {
    pub fn new(observer: Option<Observer<'a>>, verifies: bool) -> Self {
        Watcher { observer, verifies }
    }

    /// The observer comes first, so that output which fails to verify has been dumped.
    pub fn after<T: Output>(
        &mut self,
        pass: &'static str,
        output: &T,
        stage: T::Stage,
    ) -> Result<(), BrokenIr> {
        if let Some(observer) = &mut self.observer {
            observer(pass, output);
        }
        if self.verifies {
            output.verify(stage).map_err(|fault| BrokenIr(format!("after {pass}, {fault}")))?;
        }
        Ok(())
    }
}

/// What a pass gives.
pub trait Output: Display {
    type Stage;

    fn verify(&self, stage: Self::Stage) -> Result<(), String>;
}

impl Output for Graph {
    type Stage = GraphStage;

    fn verify(&self, stage: GraphStage) -> Result<(), String> {
        ir::verify(self, stage)
    }
}

impl Output for WithLayouts<'_> {
    type Stage = GraphStage;

    fn verify(&self, stage: GraphStage) -> Result<(), String> {
        ir::verify(self.0, stage)
    }
}

impl Output for Function {
    type Stage = MirStage;

    fn verify(&self, stage: MirStage) -> Result<(), String> {
        mir::verify(self, stage)
    }
}

/// The last stage. It has no verifier, since the encoder has checked each instruction.
pub struct Assembly;

impl Output for listing::Text<'_> {
    type Stage = Assembly;

    fn verify(&self, _: Assembly) -> Result<(), String> {
        Ok(())
    }
}

/// What a verifier found wrong, and after which pass. It is a bug in the compiler.
pub struct BrokenIr(String);

/// Why the pipeline stopped.
pub enum Stop {
    Errors(Vec<Diagnostic>),
    Broken(BrokenIr),
}

impl Stop {
    /// Stops if there are any errors.
    pub fn on(errors: Vec<Diagnostic>) -> Result<(), Stop> {
        if errors.is_empty() { Ok(()) } else { Err(Stop::Errors(errors)) }
    }

    pub fn into_error(self, kernel: &Declarations) -> CompileError {
        let errors = match self {
            Stop::Errors(errors) => errors,
            Stop::Broken(BrokenIr(fault)) => vec![internal(kernel.location.into(), fault)],
        };
        CompileError::new(&kernel.source, errors)
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Stop::Errors(vec![error])
    }
}

impl From<BrokenIr> for Stop {
    fn from(broken: BrokenIr) -> Self {
        Stop::Broken(broken)
    }
}

impl From<Unsound> for Stop {
    fn from(Unsound(fault): Unsound) -> Self {
        Stop::Broken(BrokenIr(fault))
    }
}
