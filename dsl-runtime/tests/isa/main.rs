//! The instruction table against itself and against `llvm-mc`.

mod examples;
mod llvm;
mod round_trip;
mod samples;
