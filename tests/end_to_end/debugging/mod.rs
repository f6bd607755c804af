//! Printing, formatted assertions, and stopping at an access out of range or at a NaN.

pub mod printing;
pub mod stops;

use wavesmith::prelude::*;

/// One target for each wave size.
const TARGETS: [Target; 2] = [Target::Gfx942, Target::Gfx1201];

/// `file:line` of the one line of a source file that ends in that comment.
fn place(file: &str, source: &str, comment: &str) -> String {
    let index = source.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap();
    format!("{file}:{}", index + 1)
}
