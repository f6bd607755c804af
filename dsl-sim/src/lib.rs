//! An emulator and checker for AMD GPU code objects.

pub mod check;
