//! The passes after register allocation.

use super::machine::two_loads;
use super::{compare, effect_of, run};
use insta::assert_snapshot;
use wavesmith::Target::{Gfx942, Gfx1100, Gfx1250};
use wavesmith::prelude::*;

/// Only the markers that change the level stay.
#[test]
fn setprio() {
    #[kernel(workgroup = 64)]
    fn urgent(y: &mut [u32]) {
        #[priority(2)]
        for k in 0..100 {
            y[0] = k;
        }
    }
    assert_snapshot!(effect_of("setprio", urgent::kernel(), Gfx942));
}

/// Running a short arm with no lanes is cheaper than a branch around it.
#[test]
fn branch_fold() {
    #[kernel(workgroup = 64)]
    fn first_lanes(y: &mut [u32]) {
        if local_id().x < 8 {
            y[0] = 1;
        }
    }
    assert_snapshot!(effect_of("branch_fold", first_lanes::kernel(), Gfx942));
}

/// The mode changes around the instructions that use `v256` and above. Only the first changes are shown.
#[test]
fn vgpr_msb() {
    #[kernel(workgroup = 32)]
    fn crowded(y: &mut [[u32; 288]]) {
        let values = y[local_id().x];
        barrier();
        y[local_id().x + 1] = values;
    }
    let texts = run("vgpr_msb", 0, crowded::kernel(), Gfx1250);
    let first = texts[1].lines().position(|line| line.contains("s_set_vgpr_msb")).expect("the mode is set");
    let excerpt = |text: &str, lines| text.lines().skip(first - 2).take(lines).collect::<Vec<_>>().join("\n");
    assert_snapshot!(compare([excerpt(&texts[0], 4), excerpt(&texts[1], 6)]));
}

/// Each use waits for its own load and no later one.
#[test]
fn waitcnt() {
    assert_snapshot!(effect_of("waitcnt", two_loads::kernel(), Gfx942));
}

/// The two multiplications are issued as one instruction.
#[test]
fn vopd() {
    #[kernel(workgroup = 32)]
    fn squares(y: &mut [[f32; 2]]) {
        let pair = y[local_id().x];
        y[local_id().x] = [pair[0] * pair[0], pair[1] * pair[1]];
    }
    assert_snapshot!(effect_of("vopd", squares::kernel(), Gfx1100));
}

#[kernel(workgroup = 64)]
fn dependent(y: &mut [f32]) {
    y[0] = (local_id().x as f32).fast_sqrt() + 1.0;
}

/// On gfx942 a transcendental's result cannot be read by the very next instruction.
#[test]
fn hazards() {
    assert_snapshot!(effect_of("hazards", dependent::kernel(), Gfx942));
}

/// The two loads become a clause.
#[test]
fn clauses() {
    assert_snapshot!(effect_of("clauses", two_loads::kernel(), Gfx1100));
}

/// The square root waits for the conversion just before it. The addition already has a hazard's wait.
#[test]
fn delay_alu() {
    assert_snapshot!(effect_of("delay_alu", dependent::kernel(), Gfx1100));
}

/// Where `s_trap` may do nothing, the wave aborts its queue and halts by itself.
#[test]
fn traps() {
    #[kernel(workgroup = 32)]
    fn asserting(n: u32) {
        assert!(n > 0);
    }
    assert_snapshot!(effect_of("traps", asserting::kernel(), Gfx1100));
}

/// A branch over 9,000 instructions hops between islands of jumps. Only the blocks and terminators are shown.
#[test]
fn branch_relax() {
    #[kernel(workgroup = 64)]
    fn long(n: u32) {
        if n > 0 {
            #[unroll]
            for _ in 0..9000 {
                sleep(1);
            }
        }
    }
    let outline =
        |text: String| text.lines().filter(|line| !line.contains("s_")).collect::<Vec<_>>().join("\n");
    assert_snapshot!(compare(run("branch_relax", 0, long::kernel(), Gfx942).map(outline)));
}

/// Blocks become labels, and each instruction takes its shortest encoding.
#[test]
fn emit() {
    let [before, after] = run("emit", 0, dependent::kernel(), Gfx1100);
    let instructions: Vec<_> = after.lines().filter(|line| !line.starts_with("\t;")).collect();
    assert_snapshot!(compare([before, instructions.join("\n")]));
}
