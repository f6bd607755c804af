//! EXEC, and the instructions that cross lanes.

use wavesmith_runtime::isa::Opcode::*;
use wavesmith_runtime::isa::{Dpp, DppControl, Form, Instruction, Register};
use wavesmith_runtime::target::Target::{self, *};

use crate::rig::*;

const OLD: u32 = 99;

/// `v1` after `instruction`, with lane 2 inactive. It held `OLD`, and `v2` holds 100 plus the lane.
fn crossed(target: Target, instruction: Instruction) -> Vec<u32> {
    let setup = [set(v(1), OLD), op(VAddNcU32, [v(2)], [k(100), v(0)]), set(Register::EXEC_LO.into(), !4)];
    run(target, &[&setup[..], &[instruction]].concat()).vgprs.swap_remove(1)
}

fn moved(target: Target, dpp: Dpp) -> Vec<u32> {
    crossed(target, op(VMovB32, [v(1)], [v(2)]).with_form(Form::Dpp(dpp)))
}

#[test]
fn dpp_treats_an_inactive_source_as_a_missing_one() {
    let shift = Dpp::new(DppControl::RowShr(1));
    assert_eq!(moved(Gfx942, shift)[..5], [OLD, 100, OLD, OLD, 103]);
    assert_eq!(moved(Gfx942, Dpp { bound_ctrl: true, ..shift })[..5], [0, 100, OLD, 0, 103]);
    assert_eq!(moved(Gfx1100, Dpp { fetch_inactive: true, ..shift })[..5], [OLD, 100, OLD, 102, 103]);
    assert_eq!(moved(Gfx942, shift)[15..18], [114, OLD, 116]);
    assert_eq!(moved(Gfx1100, Dpp::new(DppControl::Dpp8([7, 2, 0, 0, 0, 0, 0, 0])))[..4], [107, 0, OLD, 100]);
}

#[test]
fn dpp_masks_choose_rows_and_banks() {
    let lanes =
        moved(Gfx942, Dpp { row_mask: 0b1010, bank_mask: 0b0001, ..Dpp::new(DppControl::RowBcast15) });
    assert_eq!([0, 16, 19, 20, 32, 48].map(|lane| lanes[lane]), [OLD, 115, 115, OLD, OLD, 147]);
}

#[test]
fn permutations_read_the_right_lanes() {
    let across = crossed(Gfx1100, op(VPermlanex16B32, [v(1)], [v(2), k(0x21), k(0)]));
    assert_eq!([0, 1, 16, 17].map(|lane| across[lane]), [117, 118, 101, OLD]);
    let neighbours = with(op(DsSwizzleB32, [v(1)], [v(2)]), |m| m.offset = 0x041f);
    assert_eq!(crossed(Gfx942, neighbours)[..4], [101, 100, OLD, 0]);
    // The addresses, 100 and up, are bytes.
    assert_eq!(crossed(Gfx942, op(DsBpermuteB32, [v(1)], [v(2), v(2)]))[3..5], [125, 126]);
    let halves = run(Gfx950, &[set(v(1), OLD), op(VPermlane32SwapB32, [v(1), v(0)], [])]).vgprs;
    assert_eq!([halves[1][0], halves[1][33], halves[0][1], halves[0][33]], [OLD, 1, OLD, 33]);
}

#[test]
fn a_comparison_clears_the_bits_of_inactive_lanes() {
    let compare = op(VCmpNeqF32, [ss(2, 2)], [k(1), k(2)]);
    assert_eq!(run(Gfx942, &[set(Register::EXEC_LO.into(), 5), compare]).sgprs[2..4], [5, u32::MAX]);
}
