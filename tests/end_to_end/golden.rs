//! Snapshots, so that any change to the code that we emit is seen and reviewed. `INSTA_UPDATE=always` renews them.

use crate::kernels::{collatz::collatz, saxpy::saxpy};
use crate::{Outcome, examples, listing};
use std::fmt::Write;
use wavesmith::prelude::*;

#[test]
fn saxpy_assembly() -> Outcome {
    for &target in Target::ALL.iter().filter(|&&target| examples::leads(target)) {
        insta::assert_snapshot!(
            format!("saxpy.{target}"),
            listing::lines(&saxpy::kernel().compile(target)?).join("\n")
        );
    }
    Ok(())
}

#[test]
fn a_whole_file() -> Outcome {
    insta::assert_snapshot!(collatz::kernel().compile(Target::Gfx942)?.assembly());
    Ok(())
}

#[test]
fn stats() {
    let mut table = String::new();
    for compiled in examples::COMPILED.iter() {
        writeln!(table, "{}.{}: {}", compiled.symbol(), compiled.target(), compiled.stats()).unwrap();
    }
    insta::assert_snapshot!(table);
}

#[test]
fn every_wait_and_nop_says_what_it_is_for() {
    for compiled in examples::COMPILED.iter() {
        let is_padding =
            |line: &&str| ["s_wait", "s_nop", "v_nop"].iter().any(|prefix| line.starts_with(prefix));
        let padding: Vec<&str> = listing::lines(compiled).into_iter().filter(is_padding).collect();
        assert_eq!(padding.len() as u32, compiled.stats().waits + compiled.stats().nops);
        assert!(
            padding.iter().all(|line| line.split_once(" ; ").is_some_and(|(_, why)| why.len() > 5)),
            "{padding:#?}"
        );
    }
}
