//! The product as a user meets it: kernels written with `#[kernel]`, compiled, read and run.

#[path = "../../examples/kernels/mod.rs"]
mod kernels;

mod allocation;
mod architectures;
mod arguments;
mod bit_casts;
mod borrows;
mod build;
mod bundle;
mod cache;
mod command;
mod constants;
mod control;
mod debugging;
mod editor;
mod errata;
mod examples;
mod field_faults;
mod float_atomics;
mod golden;
mod graph;
mod hip;
mod hosted;
mod instructions;
mod lang;
mod launch;
mod launchers;
mod libraries;
mod limits;
mod listing;
mod llvm;
mod manual;
mod maths;
mod messages;
mod names;
mod narrowing;

#[path = "../support/numbers.rs"]
mod numbers;
mod packed;
mod passes;
mod priority;
mod profile;
mod programs;
mod races;
mod random;
mod ranges;
#[path = "../../examples/saxpy/kernel.rs"]
mod readme;
mod remainders;
mod remarks;
mod rust;
mod scheduling;
mod selection;
mod sharing;
mod small_constants;
mod small_floats;
#[path = "../support/targets.rs"]
mod targets;
mod tiles;
mod timing;
mod twins;
mod users_text;

type Outcome = Result<(), wavesmith::Error>;
