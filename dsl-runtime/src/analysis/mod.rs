//! Analyses: facts about a control graph that passes ask for. Nothing here changes a graph.
//!
//! | File | Question that it answers |
//! |---|---|
//! | `alias` | Must two memory operations keep their order? |
//! | `fields` | Of which word is a narrow value only some bits? |
//! | `ranges` | What bounds and alignment does an integer have? |
//! | `uniformity` | Is a value the same in all lanes, and do all lanes reach a node? |

pub mod alias;
pub mod fields;
pub mod ranges;
pub mod uniformity;
