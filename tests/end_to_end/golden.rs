//! Snapshots, so that any change to the code that we emit is seen and reviewed. `INSTA_UPDATE=always` renews them.

use crate::kernels::{self, collatz::collatz, saxpy::saxpy};
use crate::{Outcome, listing};
use std::fmt::Write;
use wavesmith::prelude::*;

#[test]
fn saxpy_assembly() -> Outcome {
    for &target in Target::ALL {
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
fn stats() -> Outcome {
    let mut table = String::new();
    for kernel in kernels::all() {
        for &target in Target::ALL {
            writeln!(table, "{}.{target}: {}", kernel.name(), kernel.compile(target)?.stats()).unwrap();
        }
    }
    insta::assert_snapshot!(table);
    Ok(())
}

#[test]
fn every_wait_and_nop_says_what_it_is_for() -> Outcome {
    for kernel in kernels::all() {
        for &target in Target::ALL {
            let compiled = kernel.compile(target)?;
            let is_padding =
                |line: &&str| ["s_wait", "s_nop", "v_nop"].iter().any(|prefix| line.starts_with(prefix));
            let padding: Vec<&str> = listing::lines(&compiled).into_iter().filter(is_padding).collect();
            assert_eq!(padding.len() as u32, compiled.stats().waits + compiled.stats().nops);
            assert!(
                padding.iter().all(|line| line.split_once(" ; ").is_some_and(|(_, why)| why.len() > 5)),
                "{padding:#?}"
            );
        }
    }
    Ok(())
}
