//! The corners of the ALUs, which ordinary kernels seldom reach.

use wavesmith_runtime::isa::Opcode::{self, *};
use wavesmith_runtime::isa::{Form, Instruction, Modifiers, OutputScale, Register, Sdwa, Select, Unused};
use wavesmith_runtime::target::Target::{self, *};

use crate::rig::*;

const OLD: u32 = 0xaaaa_bbbb;
const ONE: u32 = 0x3f80_0000;
const NAN: u32 = 0x7fc0_0000;
const SIGNALLING: u32 = 0x7f80_0001;
const MINUS: u32 = 1 << 31;

/// What a vector instruction leaves in a register that held `OLD`.
fn changed(target: Target, opcode: Opcode, sources: &[u32], change: impl FnOnce(&mut Instruction)) -> u32 {
    let srcs: Vec<_> = (2..).map(v).take(sources.len()).collect();
    let mut instruction = Instruction::new(opcode, &[v(1)], &srcs);
    change(&mut instruction);
    let setup = srcs.iter().zip(sources).map(|(&src, &bits)| set(src, bits));
    run(target, &setup.chain([set(v(1), OLD), instruction]).collect::<Vec<_>>()).vgprs[1][0]
}

#[test]
fn vector_operations_follow_the_guides() {
    let rows: &[(Target, Opcode, &[u32], u32)] = &[
        (Gfx942, VMaxF32, &[NAN, ONE], ONE),
        (Gfx942, VMaxF32, &[ONE, SIGNALLING], NAN | 1),
        (Gfx1201, VMaxF32, &[ONE, SIGNALLING], ONE),
        (Gfx1100, VMinF16, &[0x7c01, 0x3c00], 0xaaaa_7e01),
        (Gfx942, VMinF32, &[0, MINUS], MINUS),
        (Gfx942, VMaxF32, &[MINUS, 0], 0),
        (Gfx1201, VMaximumF32, &[ONE, NAN], NAN),
        (Gfx942, VMed3F32, &[NAN, ONE, 0], 0),
        (Gfx942, VCvtI32F32, &[0x4f00_0000], 0x7fff_ffff),
        (Gfx942, VCvtU32F32, &[MINUS | ONE], 0),
        (Gfx942, VCvtI32F32, &[NAN], 0),
        (Gfx942, VCvtI16F16, &[0x7bff], 0x7fff),
        (Gfx942, VCvtPkRtzF16F32, &[0x3f80_3fff, 0x7f00_0000], 0x7bff_3c01),
        (Gfx942, VCvtPkFp8F32, &[ONE, 0x4370_0000], 0xaaaa_7f40),
        (Gfx950, VCvtPkFp8F32, &[ONE, 0x4370_0000], 0xaaaa_7738),
        // 1.0625 is half way from 1 to the next value, and the random bits are a fraction of that step.
        (Gfx950, VCvtSrFp8F32, &[0x3f88_0000, 0x7fff_ffff], 0xaaaa_bb38),
        (Gfx950, VCvtSrFp8F32, &[0x3f88_0000, 0x8000_0000], 0xaaaa_bb39),
        (Gfx942, VCvtSrBf8F32, &[MINUS | ONE, u32::MAX], 0xaaaa_bbc0),
        // The same for 16-bit floats. Of a subnormal result's dropped bits, only the highest 20 or 13 count.
        (Gfx950, VCvtSrBf16F32, &[0x3f80_8000, 0x7fff_ffff], 0xaaaa_3f80),
        (Gfx950, VCvtSrBf16F32, &[0x3f80_8000, 0x8000_0000], 0xaaaa_3f81),
        (Gfx950, VCvtSrF16F32, &[0xbf80_1000, 0x7fff_ffff], 0xaaaa_bc00),
        (Gfx950, VCvtSrF16F32, &[0x477f_f000, 0x8000_0000], 0xaaaa_7c00),
        (Gfx1201, VCvtSrFp8F32, &[0x3100_0000, u32::MAX], 0xaaaa_bb01),
        (Gfx1201, VCvtSrFp8F32, &[0x30ff_ffff, u32::MAX], 0xaaaa_bb00),
        // 5 is a tie between 4 and 6; -100 saturates.
        (Gfx950, VCvtScalef32PkFp4F32, &[0x40a0_0000, 0xc2c8_0000, ONE], 0xaaaa_bbf6),
        (Gfx950, VCvtScalef32PkF16Fp4, &[0xf1, 0x4000_0000], 0xca00_3c00),
        (Gfx942, VFractF32, &[MINUS | 1], ONE - 1),
        (Gfx942, VRcpF32, &[1], 0x7f80_0000),
        (Gfx942, VExpF32, &[0xc302_0000], 0),
        (Gfx942, VSinF32, &[0x3f00_0000], 0),
        (Gfx942, VCosF32, &[0x3f00_0000], MINUS | ONE),
        (Gfx942, VFrexpExpI32F32, &[1], -148_i32 as u32),
        (Gfx942, VLdexpF32, &[ONE, -149_i32 as u32], 1),
        (Gfx942, VMulDx9ZeroF32, &[0, NAN], 0),
        // The product is a tie, which only an unrounded addend breaks.
        (Gfx1100, VFmaF16, &[0x5e00, 0x3c03, 0x0001], 0xaaaa_5e05),
        (Gfx942, VAddF16, &[0x3c00, 0x3c00], 0x0000_4000),
        (Gfx942, VFmaF16, &[0x3c00, 0x3c00, 0x3c00], 0xaaaa_4000),
        (Gfx1100, VAddF16, &[0x3c00, 0x3c00], 0xaaaa_4000),
        (Gfx942, VAshrrevI16, &[17, 0x8000], 0xc000),
        (Gfx942, VBfeI32, &[0x8000_0000, 28, 8], 0xffff_fff8),
        (Gfx942, VBfeU32, &[u32::MAX, 4, 32], 0),
        (Gfx942, VClsI32, &[u32::MAX], u32::MAX),
        (Gfx942, VClsI32, &[0xffff_0000], 16),
        (Gfx942, VPermB32, &[0x8877_6655, 0x4433_2211, 0x0c0b_0700], 0x00ff_8811),
        (Gfx942, VMulHiI32I24, &[0x0080_0000, 0x007f_ffff], 0xffff_c000),
        (Gfx942, VPkSubI16, &[0x0001_0005, 0x0002_0003], 0xffff_0002),
    ];
    for &(target, opcode, sources, expected) in rows {
        let found = changed(target, opcode, sources, |_| {});
        assert_eq!(found, expected, "{opcode:?} of {sources:x?} on {target} gives {found:#x}");
    }
}

#[test]
fn modifiers_apply() {
    let clamped = |opcode, sources: &[u32]| changed(Gfx942, opcode, sources, |i| i.modifiers.clamp = true);
    assert_eq!([clamped(VAddF32, &[ONE, ONE]), clamped(VAddF32, &[NAN, ONE])], [ONE, 0]);
    assert_eq!(
        [clamped(VSubNcU32, &[1, 2]), clamped(VPkAddI16, &[0x7fff_8000, 0x0001_ffff])],
        [0, 0x7fff_8000]
    );

    let negated =
        changed(Gfx942, VAddF32, &[MINUS | ONE, 0], |i| (i.modifiers.abs, i.modifiers.neg) = (1, 1));
    assert_eq!(negated, MINUS | ONE);
    let high =
        changed(Gfx1100, VAddNcU16, &[0x0005_0001, 2], |i| i.modifiers.op_sel = 1 | Modifiers::RESULT_HIGH);
    assert_eq!(high, 0x0007_bbbb);
    let swapped = changed(Gfx942, VPkAddF16, &[0x4000_3c00, 0], |i| {
        (i.modifiers.op_sel, i.modifiers.op_sel_hi, i.modifiers.neg_hi) = (0b01, Some(0b10), 0b01);
    });
    assert_eq!(swapped, 0xbc00_4000);

    for (unused, expected) in
        [(Unused::Pad, 0xff00), (Unused::SignExtend, 0xffff_ff00), (Unused::Preserve, 0xaaaa_ffbb)]
    {
        let sdwa =
            Sdwa { dst: Select::Byte1, unused, srcs: [Select::Byte3, Select::Word1], sext: [true, false] };
        assert_eq!(
            changed(Gfx942, VMinI32, &[0xff00_0000, 0x0007_0000], |i| i.form = Form::Sdwa(sdwa)),
            expected
        );
    }
}

#[test]
fn the_denormal_mode_is_obeyed() {
    let double = op(VAddF32, [v(1)], [k(1), k(1)]);
    assert_eq!(run(Gfx1100, &[double]).vgprs[1][0], 2);
    assert_eq!(run(Gfx1100, &[Instruction::with_immediate(SDenormMode, 0), double]).vgprs[1][0], 0);
}

#[test]
fn output_scales_apply_from_gfx12_on() {
    let scaled =
        |target, opcode, sources: &[u32], omod| changed(target, opcode, sources, |i| i.modifiers.omod = omod);
    for &target in Target::ALL {
        let found = [OutputScale::Two, OutputScale::Four, OutputScale::Half]
            .map(|omod| scaled(target, VMulF32, &[ONE, ONE], omod));
        let expected = if matches!(target, Gfx1200 | Gfx1201 | Gfx1250) { [2.0, 4.0, 0.5] } else { [1.0; 3] };
        assert_eq!(found.map(f32::from_bits), expected, "{target}");
    }
    // A scaled denormal or zero becomes +0, though the mode keeps denormals.
    assert_eq!(scaled(Gfx1201, VMulF32, &[MINUS | 0x0080_0000, ONE], OutputScale::Half), 0);
    assert_eq!(scaled(Gfx1201, VMulF32, &[MINUS, ONE], OutputScale::Two), 0);
    assert_eq!(scaled(Gfx1201, VMulF16, &[0x8400, 0x3c00], OutputScale::Half), 0xaaaa_0000);
    assert_eq!(scaled(Gfx1201, VMulF16, &[0x3c00, 0x3c00], OutputScale::Four), 0xaaaa_4400);
    assert_eq!(scaled(Gfx1201, VCvtI32F32, &[ONE], OutputScale::Four), 1);
    let widened = |bits| {
        let convert = with(op(VCvtF64F32, [vs(2, 2)], [v(1)]), |modifiers| modifiers.omod = OutputScale::Two);
        run(Gfx1201, &[set(v(1), bits), convert]).vgprs[3][0]
    };
    assert_eq!([widened(ONE), widened(MINUS)], [0x4000_0000, 0]);
}

#[test]
fn clamp_does_nothing_where_the_hardware_ignores_it() {
    let clamped =
        |target, opcode, sources: &[u32]| changed(target, opcode, sources, |i| i.modifiers.clamp = true);
    for (target, expected) in [(Gfx942, 1.0), (Gfx1030, 1.0), (Gfx1100, 3.0), (Gfx1201, 3.0)] {
        assert_eq!(
            f32::from_bits(clamped(target, VDot2F32F16, &[0x3c00_3c00, 0x3c00_3c00, ONE])),
            expected,
            "{target}"
        );
    }
    assert_eq!(f32::from_bits(clamped(Gfx1100, VDot2F32Bf16, &[0x3f80_3f80, 0x3f80_3f80, ONE])), 3.0);
    assert_eq!(
        [Gfx1201, Gfx1250].map(|target| clamped(target, VDot4U32U8, &[1, 1, u32::MAX])),
        [u32::MAX, 0]
    );
    assert_eq!(clamped(Gfx1030, VCvtPkRtzF16F32, &[0x4000_0000, 0]), 0x4000);
}

#[test]
fn only_gfx90a_flushes_denormals_in_products_of_16_bit_floats() {
    // Each sum has 16 equal terms. The factors are the first two words, in every element, and the addend is the third.
    let multiplied = |target, opcode, [a, b, c]: [u32; 3]| {
        let setup = [a, a, b, b, c, c, c, c].into_iter().zip(4..).map(|(bits, index)| set(v(index), bits));
        let product = op(opcode, [vs(12, 4)], [vs(4, 2), vs(6, 2), vs(8, 4)]);
        run(target, &setup.chain([product]).collect::<Vec<_>>()).vgprs[12][0]
    };
    let rows = [
        (VMfmaF3216x16x16F16, [0x0001_0001, 0x3c00_3c00, 0], 0x3580_0000),
        (VMfmaF3216x16x16F16, [0, 0, 1], 1),
        (VMfmaF3216x16x16Bf16, [0x7180_7180, 0x0040_0040, 0], 0x3400_0000),
        // The factors are normal, and their product is not.
        (VMfmaF3216x16x16Bf16, [0x1c80_1c80, 0x1c80_1c80, 0], 0x2000),
    ];
    for (opcode, words, kept) in rows {
        assert_eq!([Gfx90a, Gfx942].map(|target| multiplied(target, opcode, words)), [0, kept], "{words:x?}");
    }
    assert_eq!(multiplied(Gfx90a, VMfmaF3216x16x16F16, [0x0400_0400, 0x3c00_3c00, 0]), 0x3a80_0000);

    // The high half is the least normal number, and the low half a denormal of half that size.
    let dot = |target| f32::from_bits(changed(target, VDot2F32F16, &[0x0400_0200, 0x7400_7400, 0], |_| {}));
    assert_eq!([Gfx908, Gfx90a, Gfx950].map(dot), [1.5, 1.0, 1.5]);
}

#[test]
fn scalar_operations_set_scc() {
    let rows = [
        (SAddU32, [u32::MAX, 1], 0, true),
        (SAddI32, [u32::MAX, 1], 0, false),
        (SAddI32, [0x7fff_ffff, 1], MINUS, true),
        (SSubU32, [0, 1], u32::MAX, true),
        (SLshl2AddU32, [0x4000_0000, 1], 1, true),
        (SLshlB32, [MINUS, 1], 0, false),
        (SMinI32, [u32::MAX, 1], u32::MAX, true),
        (SBfeI32, [0x0000_0f00, 4 << 16 | 8], u32::MAX, true),
        (SOrNot1B32, [0, u32::MAX], 0, false),
    ];
    for (opcode, [a, b], value, scc) in rows {
        let end = run(Gfx942, &[set(s(1), a), set(s(2), b), op(opcode, [s(3)], [s(1), s(2)])]);
        assert_eq!(
            (end.sgprs[3], end.sgprs[usize::from(Register::SCC.index)] != 0),
            (value, scc),
            "{opcode:?}"
        );
    }
}

#[test]
fn dual_halves_read_before_they_write() {
    let swap =
        Instruction::dual(Gfx1100, &op(VMovB32, [v(1)], [v(2)]), &op(VMovB32, [v(2)], [v(1)])).unwrap();
    let end = run(Gfx1100, &[set(v(1), 1), set(v(2), 2), swap]);
    assert_eq!([end.vgprs[1][0], end.vgprs[2][0]], [2, 1]);
}

#[test]
fn scalar_floats_compare_as_floats() {
    let rows = [
        (SCmpLtF32, [MINUS | ONE, 0], 1),
        (SCmpOF32, [ONE, ONE], 1),
        (SCmpEqF16, [0x8000, 0], 1),
        (SCmpNltF32, [NAN, ONE], 1),
        (SCmpLgF32, [NAN, ONE], 0),
    ];
    for (opcode, [a, b], holds) in rows {
        let end = run(Gfx1201, &[set(s(1), a), op(opcode, [], [s(1), k(b)])]);
        assert_eq!(end.sgprs[usize::from(Register::SCC.index)], holds, "{opcode:?}");
    }
}

#[test]
fn measured_corners() {
    // 1.5078125 squared is 2.2735, which is nearer to 0x4012.
    assert_eq!(changed(Gfx1200, VDot2Bf16Bf16, &[0x3fc1, 0x3fc1, 0], |_| {}) & 0xffff, 0x4011);
    let scale = op(VDivScaleF32, [v(1), s(2)], [k(ONE), k(0), k(ONE)]);
    assert_eq!(run(Gfx1100, &[scale]).sgprs[2], u32::MAX);

    // A, B and the scale in `v1` are all ones.
    let sum = |scale| {
        let ones = (16..32).map(|index| set(v(index), 0x3838_3838));
        let product =
            op(VWmmaScaleF3216x16x128F8f6f4, [vs(8, 8)], [vs(16, 16), vs(16, 16), k(0), scale, v(1)]);
        f32::from_bits(
            run(Gfx1250, &Vec::from_iter(ones.chain([set(v(1), 0x7f7f_7f7f), product]))).vgprs[8][0],
        )
    };
    assert_eq!([sum(v(1)), sum(k(0))], [128.0; 2]);
}

#[test]
fn scalar_searches_and_index_modes() {
    let code = [
        op(SFf0I32B32, [s(1)], [k(0b0111)]),
        op(SFf0I32B32, [s(2)], [k(u32::MAX)]),
        op(SQuadmaskB32, [s(3)], [k(0x8000_0f01)]),
        set(v(2), 20),
        set(v(3), 30),
        op(SSetGprIdxOn, [], [k(0), k(0b1000)]),
        op(SSetGprIdxIdx, [], [k(1)]),
        op(SSetGprIdxMode, [], [k(0b0001)]),
        op(VMovB32, [v(4)], [v(2)]),
    ];
    let end = run(Gfx942, &code);
    assert_eq!((&end.sgprs[1..4], end.vgprs[4][0]), (&[3, u32::MAX, 0b1000_0101][..], 30));
}

#[test]
fn vskip_turns_off_vector_instructions_alone() {
    let skip = |bit| op(SSetvskip, [], [s(1), k(bit)]);
    let add = |amount| op(VAddNcU32, [v(1)], [k(amount), v(1)]);
    let wild = op(DsStoreB32, [], [v(9), v(9)]);
    let code = [
        set(s(1), 0b10),
        set(v(1), 0),
        skip(0),
        add(1),
        skip(1),
        add(2),
        wild,
        set(s(2), 5),
        skip(2),
        add(4),
    ];
    let end = run(Gfx942, &code);
    assert_eq!([end.vgprs[1][0], end.sgprs[2]], [5, 5]);
}

#[test]
fn vgprs_past_the_accumulation_offset_are_the_agprs() {
    let code = [set(v(130), 7), op(VAccvgprReadB32, [v(1)], [Register::accumulator(2, 1).into()])];
    assert_eq!(run(Gfx942, &code).vgprs[1][0], 7);
}
