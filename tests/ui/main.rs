//! Each file in `cases` makes one kind of mistake, and its `.stderr` is all that rustc may say of it.
//!
//! `TRYBUILD=overwrite cargo test --test ui` rewrites the expected messages.

mod accepted;

#[test]
fn mistakes_are_reported() {
    trybuild::TestCases::new().compile_fail("tests/ui/cases/*.rs");
}
