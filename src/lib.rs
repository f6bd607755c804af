//! AMD GPU kernels written in Rust syntax.
