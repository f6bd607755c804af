//! The product as a user meets it: kernels written with `#[kernel]`, compiled, read and run.

#[path = "../../examples/kernels/mod.rs"]
mod kernels;

mod build;
mod cache;
mod control;
mod examples;
mod golden;
mod graph;
mod launch;
mod limits;
mod listing;
mod llvm;
mod maths;
mod mutation;
mod priority;
mod profile;
mod scheduling;
mod sharing;

type Outcome = Result<(), wavesmith::Error>;
