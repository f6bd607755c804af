//! Priority blocks.

use crate::listing::{code, lines, positions, starting};
use crate::{Outcome, examples};
use std::collections::BTreeSet;
use wavesmith::prelude::*;

#[kernel]
fn nested(y: &mut [f32]) {
    let i = global_id().x;
    #[priority(1, "raise it")]
    {
        #[priority(1, "and again")]
        {
            y[i] += 1.0;
        }
        y[i] *= 3.0;
    }
}

#[kernel]
fn adjacent(y: &mut [f32]) {
    let i = global_id().x;
    #[priority(1, "raise it")]
    {
        y[i] += 1.0;
    }
    #[priority(1, "and again")]
    {
        y[i] *= 3.0;
    }
}

#[kernel]
fn on_a_loop(y: &mut [f32], n: u32) {
    #[priority(2)]
    for k in 0..n {
        y[k * 256 + local_id().x] = 1.0;
    }
}

/// Each store's `bits` is the level that it must run at.
#[kernel]
fn winding(x: &[u32], y: &mut [u32], n: u32) {
    let i = global_id().x;
    'outer: for k in 0..n {
        #[priority(1)]
        {
            let mut v = x[i + k];
            if v == 1 {
                continue;
            }
            #[priority(2)]
            while v > 9 {
                #[cache(bits = 2)]
                y[i] = v;
                if v == 20 {
                    break 'outer;
                }
                #[priority(3)]
                {
                    if n == 7 {
                        return;
                    }
                    #[cache(bits = 3)]
                    y[i] = v + 1;
                    if v == 30 {
                        continue 'outer;
                    }
                }
                v /= 2;
            }
            #[cache(bits = 1)]
            y[i] = v;
            if k == 5 {
                break;
            }
            if v == 2 {
                return;
            }
        }
        y[i] += 2;
    }
    y[i] += 3;
}

fn set_once_then_restored(kernel: &Kernel) -> Outcome {
    for target in crate::targets::kinds() {
        let compiled = kernel.compile(target)?;
        assert_eq!(starting(&compiled, "s_setprio"), ["s_setprio 1", "s_setprio 0"]);
        assert!(lines(&compiled)[positions(&compiled, "s_setprio")[0]].ends_with("; raise it"));
    }
    Ok(())
}

#[test]
fn asking_for_level_1_twice_nested_emits_one_s_setprio_with_its_comment() -> Outcome {
    set_once_then_restored(&nested::kernel())
}

#[test]
fn asking_for_level_1_twice_adjacent_emits_one_s_setprio_with_its_comment() -> Outcome {
    set_once_then_restored(&adjacent::kernel())
}

#[test]
fn going_back_emits_s_setprio_0_after_the_blocks_last_store() -> Outcome {
    let compiled = nested::kernel().compile(Target::Gfx942)?;
    assert!(positions(&compiled, "s_setprio 0")[0] > *positions(&compiled, "buffer_store").last().unwrap());
    Ok(())
}

#[test]
fn a_loops_priority_is_set_outside_it() -> Outcome {
    for target in crate::targets::kinds() {
        let compiled = on_a_loop::kernel().compile(target)?;
        let (top, bottom) = (
            *positions(&compiled, ".L").iter().nth_back(1).unwrap(),
            *positions(&compiled, "s_cbranch").last().unwrap(),
        );
        let [raise, restore] = positions(&compiled, "s_setprio")[..] else {
            panic!("{}", compiled.assembly())
        };
        assert!(raise < top && bottom < restore, "{}", compiled.assembly());
    }
    Ok(())
}

#[test]
fn constant_mode_emits_the_same_code_with_no_s_setprio() -> Outcome {
    for kernel in [nested::kernel(), on_a_loop::kernel(), winding::kernel()] {
        for target in crate::targets::kinds() {
            let (aggressive, constant) = (
                kernel.compile(target)?,
                kernel.compile_with(target, &Options::new().priority(PriorityMode::Constant))?,
            );
            let mut expected = code(&aggressive);
            expected.retain(|line| !line.starts_with("s_setprio"));
            assert!(expected.len() < code(&aggressive).len());
            assert_eq!(code(&constant), expected);
        }
    }
    Ok(())
}

/// Every instruction that some path reaches, with each level that it can be reached at.
pub fn levels<'a>(code: &[&'a str]) -> Vec<(&'a str, u8)> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![(0, 0)]);
    while let Some((index, level)) = pending.pop() {
        if !seen.insert((index, level)) {
            continue;
        }
        let (mnemonic, operand) = code[index].split_once(' ').unwrap_or((code[index], ""));
        if mnemonic.contains("branch") {
            pending
                .push((code.iter().position(|line| line.strip_suffix(':') == Some(operand)).unwrap(), level));
        }
        if !matches!(mnemonic, "s_branch" | "s_endpgm") {
            pending.push((index + 1, if mnemonic == "s_setprio" { operand.parse().unwrap() } else { level }));
        }
    }
    seen.into_iter().map(|(index, level)| (code[index], level)).collect()
}

#[test]
fn the_level_is_right_on_every_path_through_loops_and_early_exits() -> Outcome {
    examples::everywhere(&winding::kernel(), |_, compiled| {
        let mut stores = BTreeSet::new();
        for (line, level) in levels(&code(compiled)) {
            let has = |words: &[&str]| u8::from(words.iter().any(|word| line.contains(word)));
            if line.starts_with("buffer_store") {
                let bits = has(&["glc", "sc0", "SCOPE_SE", "SCOPE_SYS"])
                    + 2 * has(&["slc", "sc1", "SCOPE_DEV", "SCOPE_SYS"]);
                assert_eq!(level, bits, "{line} in\n{}", compiled.assembly());
                stores.insert(level);
            }
            assert!(line != "s_endpgm" || level == 0, "{}", compiled.assembly());
        }
        assert_eq!(stores.len(), 4);
        Ok(())
    })
}
