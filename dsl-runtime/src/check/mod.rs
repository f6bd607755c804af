//! What can be said of a graph without changing its meaning: its types, and which values are uniform.

pub mod uniformity;
