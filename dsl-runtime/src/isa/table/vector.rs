//! The rows of the vector ALU instructions, other than comparisons and MMAs.
//! The parent module explains the notation.

macro_rules! vector_rows {
    ($next:ident $($rest:tt)*) => { $next! { $($rest)*

Valu Valu {
    VCndmaskB32 "v_cndmask_b32" [B32] [B32, B32, MASK] [SIGNS DPP SDWA] {GFX9: 0x100, GFX10_UP: 0x101}
    VAddF32 "v_add_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x101, GFX10_UP: 0x103}
    VSubF32 "v_sub_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x102, GFX10_UP: 0x104}
    VSubrevF32 "v_subrev_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x103, GFX10_UP: 0x105}
    VFmacF64 "v_fmac_f64" [F64] [F64, F64] [READS_DST CLAMP OMOD SIGNS] {CDNA2_UP: 0x104, GFX1250: 0x117}
    VMulF32 "v_mul_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x105, GFX10_UP: 0x108}
    VMulI32I24 "v_mul_i32_i24" [B32] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x106, GFX10_UP: 0x109}
    VMulHiI32I24 "v_mul_hi_i32_i24" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x107, GFX10_UP: 0x10a}
    VMulU32U24 "v_mul_u32_u24" [B32] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x108, GFX10_UP: 0x10b}
    VMulHiU32U24 "v_mul_hi_u32_u24" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x109, GFX10_UP: 0x10c}
    VMinF32 "v_min_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x10a, GFX10 | GFX11: 0x10f, GFX12: 0x115 "v_min_num_f32"}
    VMaxF32 "v_max_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x10b, GFX10 | GFX11: 0x110, GFX12: 0x116 "v_max_num_f32"}
    VMinI32 "v_min_i32" [B32] [I32, I32] [DPP SDWA] {GFX9: 0x10c, GFX10_UP: 0x111}
    VMaxI32 "v_max_i32" [B32] [I32, I32] [DPP SDWA] {GFX9: 0x10d, GFX10_UP: 0x112}
    VMinU32 "v_min_u32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x10e, GFX10_UP: 0x113}
    VMaxU32 "v_max_u32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x10f, GFX10_UP: 0x114}
    VLshrrevB32 "v_lshrrev_b32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x110, GFX10: 0x116, GFX11_UP: 0x119}
    VAshrrevI32 "v_ashrrev_i32" [B32] [I32, I32] [DPP SDWA] {GFX9: 0x111, GFX10: 0x118, GFX11_UP: 0x11a}
    VLshlrevB32 "v_lshlrev_b32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x112, GFX10: 0x11a, GFX11_UP: 0x118}
    VAndB32 "v_and_b32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x113, GFX10_UP: 0x11b}
    VOrB32 "v_or_b32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x114, GFX10_UP: 0x11c}
    VXorB32 "v_xor_b32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x115, GFX10_UP: 0x11d}
    VMacF32 "v_mac_f32" [F32] [F32, F32] [READS_DST CLAMP OMOD SIGNS DPP] {GFX90X: 0x116}
    VMadmkF32 "v_madmk_f32" [F32] [F32, K32, F32] [NO_E64] {GFX90X: 0x117}
    VMadakF32 "v_madak_f32" [F32] [F32, F32, K32] [NO_E64] {GFX90X: 0x118}
    VAddF16 "v_add_f16" [F16] [F16, F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x11f, GFX10_UP: 0x132}
    VSubF16 "v_sub_f16" [F16] [F16, F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x120, GFX10_UP: 0x133}
    VSubrevF16 "v_subrev_f16" [F16] [F16, F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x121, GFX10_UP: 0x134}
    VMulF16 "v_mul_f16" [F16] [F16, F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x122, GFX10_UP: 0x135}
    VAddNcU16 "v_add_nc_u16" [B16] [B16, B16] [CLAMP DPP SDWA] {GFX9: 0x126 "v_add_u16", GFX10_UP: 0x303}
    VSubNcU16 "v_sub_nc_u16" [B16] [B16, B16] [CLAMP DPP SDWA] {GFX9: 0x127 "v_sub_u16", GFX10_UP: 0x304}
    VSubrevU16 "v_subrev_u16" [B16] [B16, B16] [CLAMP DPP SDWA] {GFX9: 0x128}
    VMulLoU16 "v_mul_lo_u16" [B16] [B16, B16] [DPP SDWA] {GFX9: 0x129, GFX10_UP: 0x305}
    VLshlrevB16 "v_lshlrev_b16" [B16] [B16, B16] [DPP SDWA] {GFX9: 0x12a, GFX10: 0x314, GFX11_UP: 0x338}
    VLshrrevB16 "v_lshrrev_b16" [B16] [B16, B16] [DPP SDWA] {GFX9: 0x12b, GFX10: 0x307, GFX11_UP: 0x339}
    VAshrrevI16 "v_ashrrev_i16" [B16] [I16, I16] [DPP SDWA] {GFX9: 0x12c, GFX10: 0x308, GFX11_UP: 0x33a}
    VMaxF16 "v_max_f16" [F16] [F16, F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x12d, GFX10 | GFX11: 0x139, GFX12: 0x131 "v_max_num_f16"}
    VMinF16 "v_min_f16" [F16] [F16, F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x12e, GFX10 | GFX11: 0x13a, GFX12: 0x130 "v_min_num_f16"}
    VMaxU16 "v_max_u16" [B16] [B16, B16] [DPP SDWA] {GFX9: 0x12f, GFX10_UP: 0x309}
    VMaxI16 "v_max_i16" [B16] [I16, I16] [DPP SDWA] {GFX9: 0x130, GFX10_UP: 0x30a}
    VMinU16 "v_min_u16" [B16] [B16, B16] [DPP SDWA] {GFX9: 0x131, GFX10_UP: 0x30b}
    VMinI16 "v_min_i16" [B16] [I16, I16] [DPP SDWA] {GFX9: 0x132, GFX10_UP: 0x30c}
    VLdexpF16 "v_ldexp_f16" [F16] [F16, I16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x133, GFX10_UP: 0x13b}
    VAddNcU32 "v_add_nc_u32" [B32] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x134 "v_add_u32", GFX10_UP: 0x125}
    VSubNcU32 "v_sub_nc_u32" [B32] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x135 "v_sub_u32", GFX10_UP: 0x126}
    VSubrevNcU32 "v_subrev_nc_u32" [B32] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x136 "v_subrev_u32", GFX10_UP: 0x127}
    VDot2accF32F16 "v_dot2acc_f32_f16" [F32] [PK_F16, PK_F16] [READS_DST NO_E64 DPP] {GFX9: 0x137 "v_dot2c_f32_f16", GFX10: 0x102 "v_dot2c_f32_f16", GFX11: 0x102}
    VDot2cI32I16 "v_dot2c_i32_i16" [B32] [B32, B32] [READS_DST CLAMP DPP] {GFX9: 0x138}
    VDot4cI32I8 "v_dot4c_i32_i8" [B32] [B32, B32] [READS_DST CLAMP DPP] {GFX9: 0x139, GFX10: 0x10d}
    VDot8cI32I4 "v_dot8c_i32_i4" [B32] [B32, B32] [READS_DST CLAMP DPP] {GFX9: 0x13a}
    VFmacF32 "v_fmac_f32" [F32] [F32, F32] [READS_DST CLAMP OMOD SIGNS DPP] {GFX9: 0x13b, GFX10_UP: 0x12b}
    VPkFmacF16 "v_pk_fmac_f16" [PK_F16] [PK_F16, PK_F16] [READS_DST NO_E64] {ALL: 0x13c}
    VXnorB32 "v_xnor_b32" [B32] [B32, B32] [DPP SDWA] {GFX9: 0x13d, GFX10_UP: 0x11e}
    VNop "v_nop" [] [] [IGNORES_EXEC NO_E64] {GFX9: 0x140, GFX10_UP: 0x180}
    VMovB32 "v_mov_b32" [B32] [B32] [DPP SDWA] {GFX9: 0x141, GFX10_UP: 0x181}
    VReadfirstlaneB32 "v_readfirstlane_b32" [S32] [V32] [NO_E64] {GFX9: 0x142, GFX10_UP: 0x182}
    VCvtI32F64 "v_cvt_i32_f64" [B32] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x143, GFX10_UP: 0x183}
    VCvtF64I32 "v_cvt_f64_i32" [F64] [I32] [CLAMP OMOD] {GFX9: 0x144, GFX10_UP: 0x184}
    VCvtF32I32 "v_cvt_f32_i32" [F32] [I32] [CLAMP OMOD DPP SDWA] {GFX9: 0x145, GFX10_UP: 0x185}
    VCvtF32U32 "v_cvt_f32_u32" [F32] [B32] [CLAMP OMOD DPP SDWA] {GFX9: 0x146, GFX10_UP: 0x186}
    VCvtU32F32 "v_cvt_u32_f32" [B32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x147, GFX10_UP: 0x187}
    VCvtI32F32 "v_cvt_i32_f32" [B32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x148, GFX10_UP: 0x188}
    VCvtF16F32 "v_cvt_f16_f32" [F16] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x14a, GFX10_UP: 0x18a}
    VCvtF32F16 "v_cvt_f32_f16" [F32] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x14b, GFX10_UP: 0x18b}
    VCvtNearestI32F32 "v_cvt_nearest_i32_f32" [B32] [F32] [CLAMP SIGNS DPP SDWA] {GFX9: 0x14c "v_cvt_rpi_i32_f32", GFX10: 0x18c "v_cvt_rpi_i32_f32", GFX11_UP: 0x18c}
    VCvtFloorI32F32 "v_cvt_floor_i32_f32" [B32] [F32] [CLAMP SIGNS DPP SDWA] {GFX9: 0x14d "v_cvt_flr_i32_f32", GFX10: 0x18d "v_cvt_flr_i32_f32", GFX11_UP: 0x18d}
    VCvtOffF32I4 "v_cvt_off_f32_i4" [F32] [B32] [CLAMP OMOD DPP SDWA] {GFX9: 0x14e, GFX10_UP: 0x18e}
    VCvtF32F64 "v_cvt_f32_f64" [F32] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x14f, GFX10_UP: 0x18f}
    VCvtF64F32 "v_cvt_f64_f32" [F64] [F32] [CLAMP OMOD SIGNS] {GFX9: 0x150, GFX10_UP: 0x190}
    VCvtF32Ubyte0 "v_cvt_f32_ubyte0" [F32] [B32] [CLAMP OMOD DPP SDWA] {GFX9: 0x151, GFX10_UP: 0x191}
    VCvtF32Ubyte1 "v_cvt_f32_ubyte1" [F32] [B32] [CLAMP OMOD DPP SDWA] {GFX9: 0x152, GFX10_UP: 0x192}
    VCvtF32Ubyte2 "v_cvt_f32_ubyte2" [F32] [B32] [CLAMP OMOD DPP SDWA] {GFX9: 0x153, GFX10_UP: 0x193}
    VCvtF32Ubyte3 "v_cvt_f32_ubyte3" [F32] [B32] [CLAMP OMOD DPP SDWA] {GFX9: 0x154, GFX10_UP: 0x194}
    VCvtU32F64 "v_cvt_u32_f64" [B32] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x155, GFX10_UP: 0x195}
    VCvtF64U32 "v_cvt_f64_u32" [F64] [B32] [CLAMP OMOD] {GFX9: 0x156, GFX10_UP: 0x196}
    VTruncF64 "v_trunc_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x157, GFX10_UP: 0x197}
    VCeilF64 "v_ceil_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x158, GFX10_UP: 0x198}
    VRndneF64 "v_rndne_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x159, GFX10_UP: 0x199}
    VFloorF64 "v_floor_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x15a, GFX10_UP: 0x19a}
    VFractF32 "v_fract_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x15b, GFX10_UP: 0x1a0}
    VTruncF32 "v_trunc_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x15c, GFX10_UP: 0x1a1}
    VCeilF32 "v_ceil_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x15d, GFX10_UP: 0x1a2}
    VRndneF32 "v_rndne_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x15e, GFX10_UP: 0x1a3}
    VFloorF32 "v_floor_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x15f, GFX10_UP: 0x1a4}
    VNotB32 "v_not_b32" [B32] [B32] [DPP SDWA] {GFX9: 0x16b, GFX10_UP: 0x1b7}
    VBfrevB32 "v_bfrev_b32" [B32] [B32] [DPP SDWA] {GFX9: 0x16c, GFX10_UP: 0x1b8}
    VClzI32U32 "v_clz_i32_u32" [B32] [B32] [DPP SDWA] {GFX9: 0x16d "v_ffbh_u32", GFX10: 0x1b9 "v_ffbh_u32", GFX11_UP: 0x1b9}
    VCtzI32B32 "v_ctz_i32_b32" [B32] [B32] [DPP SDWA] {GFX9: 0x16e "v_ffbl_b32", GFX10: 0x1ba "v_ffbl_b32", GFX11_UP: 0x1ba}
    VClsI32 "v_cls_i32" [B32] [I32] [DPP SDWA] {GFX9: 0x16f "v_ffbh_i32", GFX10: 0x1bb "v_ffbh_i32", GFX11_UP: 0x1bb}
    VFrexpExpI32F64 "v_frexp_exp_i32_f64" [B32] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x170, GFX10_UP: 0x1bc}
    VFrexpMantF64 "v_frexp_mant_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x171, GFX10_UP: 0x1bd}
    VFractF64 "v_fract_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x172, GFX10_UP: 0x1be}
    VFrexpExpI32F32 "v_frexp_exp_i32_f32" [B32] [F32] [CLAMP SIGNS DPP SDWA] {GFX9: 0x173, GFX10_UP: 0x1bf}
    VFrexpMantF32 "v_frexp_mant_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x174, GFX10_UP: 0x1c0}
    VCvtF16U16 "v_cvt_f16_u16" [F16] [B16] [CLAMP OMOD DPP SDWA] {GFX9: 0x179, GFX10_UP: 0x1d0}
    VCvtF16I16 "v_cvt_f16_i16" [F16] [I16] [CLAMP OMOD DPP SDWA] {GFX9: 0x17a, GFX10_UP: 0x1d1}
    VCvtU16F16 "v_cvt_u16_f16" [B16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x17b, GFX10_UP: 0x1d2}
    VCvtI16F16 "v_cvt_i16_f16" [B16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x17c, GFX10_UP: 0x1d3}
    VFrexpMantF16 "v_frexp_mant_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x182, GFX10_UP: 0x1d9}
    VFrexpExpI16F16 "v_frexp_exp_i16_f16" [B16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x183, GFX10_UP: 0x1da}
    VFloorF16 "v_floor_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x184, GFX10_UP: 0x1db}
    VCeilF16 "v_ceil_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x185, GFX10_UP: 0x1dc}
    VTruncF16 "v_trunc_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x186, GFX10_UP: 0x1dd}
    VRndneF16 "v_rndne_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x187, GFX10_UP: 0x1de}
    VFractF16 "v_fract_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x188, GFX10_UP: 0x1df}
    VSatPkU8I16 "v_sat_pk_u8_i16" [B16] [B32] [DPP SDWA] {GFX9: 0x18f, GFX10_UP: 0x1e2}
    VSwapB16 "v_swap_b16" [B16, B16] [] [READS_DST NO_E64] {GFX11 | GFX12_UNSPELT: 0x1e6}
    VSwapB32 "v_swap_b32" [B32, B32] [] [READS_DST NO_E64] {GFX9: 0x191, GFX10_UP: 0x1e5}
    VAccvgprMovB32 "v_accvgpr_mov_b32" [A32] [A32] [NO_E64] {CDNA2_UP: 0x192}
    VMadF32 "v_mad_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS] {GFX90X: 0x1c1}
    VMadI32I24 "v_mad_i32_i24" [B32] [B32, B32, B32] [CLAMP DPP] {GFX9: 0x1c2, GFX10: 0x142, GFX11_UP: 0x20a}
    VMadU32U24 "v_mad_u32_u24" [B32] [B32, B32, B32] [CLAMP DPP] {GFX9: 0x1c3, GFX10: 0x143, GFX11_UP: 0x20b}
    VBfeU32 "v_bfe_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1c8, GFX10: 0x148, GFX11_UP: 0x210}
    VBfeI32 "v_bfe_i32" [B32] [I32, I32, I32] [DPP] {GFX9: 0x1c9, GFX10: 0x149, GFX11_UP: 0x211}
    VBfiB32 "v_bfi_b32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1ca, GFX10: 0x14a, GFX11_UP: 0x212}
    VFmaF32 "v_fma_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX9: 0x1cb, GFX10: 0x14b, GFX11_UP: 0x213}
    VFmaF64 "v_fma_f64" [F64] [F64, F64, F64] [CLAMP OMOD SIGNS] {GFX9: 0x1cc, GFX10: 0x14c, GFX11_UP: 0x214}
    VLerpU8 "v_lerp_u8" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1cd, GFX10: 0x14d, GFX11_UP: 0x215}
    VAlignbitB32 "v_alignbit_b32" [B32] [B32, B32, B16] [CLAMP OP_SEL DPP] {GFX9: 0x1ce, GFX10: 0x14e, GFX11_UP: 0x216}
    VAlignbyteB32 "v_alignbyte_b32" [B32] [B32, B32, B16] [CLAMP OP_SEL DPP] {GFX9: 0x1cf, GFX10: 0x14f, GFX11_UP: 0x217}
    VMin3F32 "v_min3_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX9: 0x1d0, GFX10: 0x151, GFX11: 0x219, GFX12: 0x229 "v_min3_num_f32"}
    VMin3I32 "v_min3_i32" [B32] [I32, I32, I32] [DPP] {GFX9: 0x1d1, GFX10: 0x152, GFX11_UP: 0x21a}
    VMin3U32 "v_min3_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1d2, GFX10: 0x153, GFX11_UP: 0x21b}
    VMax3F32 "v_max3_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX9: 0x1d3, GFX10: 0x154, GFX11: 0x21c, GFX12: 0x22a "v_max3_num_f32"}
    VMax3I32 "v_max3_i32" [B32] [I32, I32, I32] [DPP] {GFX9: 0x1d4, GFX10: 0x155, GFX11_UP: 0x21d}
    VMax3U32 "v_max3_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1d5, GFX10: 0x156, GFX11_UP: 0x21e}
    VMed3F32 "v_med3_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX9: 0x1d6, GFX10: 0x157, GFX11: 0x21f, GFX12: 0x231 "v_med3_num_f32"}
    VMed3I32 "v_med3_i32" [B32] [I32, I32, I32] [DPP] {GFX9: 0x1d7, GFX10: 0x158, GFX11_UP: 0x220}
    VMed3U32 "v_med3_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1d8, GFX10: 0x159, GFX11_UP: 0x221}
    VSadU8 "v_sad_u8" [B32] [B32, B32, B32] [CLAMP DPP] {GFX9: 0x1d9, GFX10: 0x15a, GFX11_UP: 0x222}
    VSadHiU8 "v_sad_hi_u8" [B32] [B32, B32, B32] [CLAMP DPP] {GFX9: 0x1da, GFX10: 0x15b, GFX11_UP: 0x223}
    VSadU16 "v_sad_u16" [B32] [B32, B32, B32] [CLAMP DPP] {GFX9: 0x1db, GFX10: 0x15c, GFX11_UP: 0x224}
    VSadU32 "v_sad_u32" [B32] [B32, B32, B32] [CLAMP DPP] {GFX9: 0x1dc, GFX10: 0x15d, GFX11_UP: 0x225}
    VCvtPkU8F32 "v_cvt_pk_u8_f32" [B32] [F32, B32, B32] [CLAMP SIGNS DPP] {GFX9: 0x1dd, GFX10: 0x15e, GFX11_UP: 0x226}
    VDivFixupF32 "v_div_fixup_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS] {GFX9: 0x1de, GFX10: 0x15f, GFX11_UP: 0x227}
    VDivFixupF64 "v_div_fixup_f64" [F64] [F64, F64, F64] [CLAMP OMOD SIGNS] {GFX9: 0x1df, GFX10: 0x160, GFX11_UP: 0x228}
    VDivFmasF32 "v_div_fmas_f32" [F32] [F32, F32, F32] [READS_VCC CLAMP OMOD SIGNS] {GFX9: 0x1e2, GFX10: 0x16f, GFX11_UP: 0x237}
    VDivFmasF64 "v_div_fmas_f64" [F64] [F64, F64, F64] [READS_VCC CLAMP OMOD SIGNS] {GFX9: 0x1e3, GFX10: 0x170, GFX11_UP: 0x238}
    VMsadU8 "v_msad_u8" [B32] [B32, B32, B32] [CLAMP DPP] {GFX9: 0x1e4, GFX10: 0x171, GFX11_UP: 0x239}
    VPermB32 "v_perm_b32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1ed, GFX10: 0x344, GFX11_UP: 0x244}
    VMadU32U16 "v_mad_u32_u16" [B32] [B16, B16, B32] [CLAMP OP_SEL DPP] {GFX9: 0x1f1, GFX10: 0x373, GFX11_UP: 0x259}
    VMadI32I16 "v_mad_i32_i16" [B32] [I16, I16, I32] [CLAMP OP_SEL DPP] {GFX9: 0x1f2, GFX10: 0x375, GFX11_UP: 0x25a}
    VXadU32 "v_xad_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1f3, GFX10: 0x345, GFX11_UP: 0x245}
    VMin3F16 "v_min3_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX9: 0x1f4, GFX10: 0x351, GFX11: 0x249, GFX12: 0x22b "v_min3_num_f16"}
    VMin3I16 "v_min3_i16" [B16] [I16, I16, I16] [CLAMP OP_SEL DPP] {GFX9: 0x1f5, GFX10: 0x352, GFX11_UP: 0x24a}
    VMin3U16 "v_min3_u16" [B16] [B16, B16, B16] [CLAMP OP_SEL DPP] {GFX9: 0x1f6, GFX10: 0x353, GFX11_UP: 0x24b}
    VMax3F16 "v_max3_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX9: 0x1f7, GFX10: 0x354, GFX11: 0x24c, GFX12: 0x22c "v_max3_num_f16"}
    VMax3I16 "v_max3_i16" [B16] [I16, I16, I16] [CLAMP OP_SEL DPP] {GFX9: 0x1f8, GFX10: 0x355, GFX11_UP: 0x24d}
    VMax3U16 "v_max3_u16" [B16] [B16, B16, B16] [CLAMP OP_SEL DPP] {GFX9: 0x1f9, GFX10: 0x356, GFX11_UP: 0x24e}
    VMed3F16 "v_med3_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX9: 0x1fa, GFX10: 0x357, GFX11: 0x24f, GFX12: 0x232 "v_med3_num_f16"}
    VMed3I16 "v_med3_i16" [B16] [I16, I16, I16] [CLAMP OP_SEL DPP] {GFX9: 0x1fb, GFX10: 0x358, GFX11_UP: 0x250}
    VMed3U16 "v_med3_u16" [B16] [B16, B16, B16] [CLAMP OP_SEL DPP] {GFX9: 0x1fc, GFX10: 0x359, GFX11_UP: 0x251}
    VLshlAddU32 "v_lshl_add_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1fd, GFX10: 0x346, GFX11_UP: 0x246}
    VAddLshlU32 "v_add_lshl_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1fe, GFX10: 0x347, GFX11_UP: 0x247}
    VAdd3U32 "v_add3_u32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x1ff, GFX10: 0x36d, GFX11_UP: 0x255}
    VLshlOrB32 "v_lshl_or_b32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x200, GFX10: 0x36f, GFX11_UP: 0x256}
    VAndOrB32 "v_and_or_b32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x201, GFX10: 0x371, GFX11_UP: 0x257}
    VOr3B32 "v_or3_b32" [B32] [B32, B32, B32] [DPP] {GFX9: 0x202, GFX10: 0x372, GFX11_UP: 0x258}
    VMadLegacyU16 "v_mad_legacy_u16" [B16] [B16, B16, B16] [CLAMP] {GFX9: 0x1eb}
    VMadU16 "v_mad_u16" [B16] [B16, B16, B16] [CLAMP OP_SEL DPP] {GFX9: 0x204, GFX10: 0x340, GFX11_UP: 0x241}
    VMadI16 "v_mad_i16" [B16] [I16, I16, I16] [CLAMP OP_SEL DPP] {GFX9: 0x205, GFX10: 0x35e, GFX11_UP: 0x253}
    VFmaF16 "v_fma_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX9: 0x206, GFX10: 0x34b, GFX11_UP: 0x248}
    VDivFixupF16 "v_div_fixup_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX9: 0x207, GFX10: 0x35f, GFX11_UP: 0x254}
    VAddF64 "v_add_f64" [F64] [F64, F64] [CLAMP OMOD SIGNS] {GFX9: 0x280, GFX10: 0x164, GFX11: 0x327, GFX12: 0x102}
    VMulF64 "v_mul_f64" [F64] [F64, F64] [CLAMP OMOD SIGNS] {GFX9: 0x281, GFX10: 0x165, GFX11: 0x328, GFX12: 0x106}
    VMinF64 "v_min_f64" [F64] [F64, F64] [CLAMP OMOD SIGNS] {GFX9: 0x282, GFX10: 0x166, GFX11: 0x329, GFX12: 0x10d "v_min_num_f64"}
    VMaxF64 "v_max_f64" [F64] [F64, F64] [CLAMP OMOD SIGNS] {GFX9: 0x283, GFX10: 0x167, GFX11: 0x32a, GFX12: 0x10e "v_max_num_f64"}
    VLdexpF64 "v_ldexp_f64" [F64] [F64, B32] [CLAMP OMOD SIGNS] {GFX9: 0x284, GFX10: 0x168, GFX11_UP: 0x32b}
    VMulLoU32 "v_mul_lo_u32" [B32] [B32, B32] [] {GFX9: 0x285, GFX10: 0x169, GFX11_UP: 0x32c}
    VMulHiU32 "v_mul_hi_u32" [B32] [B32, B32] [] {GFX9: 0x286, GFX10: 0x16a, GFX11_UP: 0x32d}
    VMulHiI32 "v_mul_hi_i32" [B32] [I32, I32] [] {GFX9: 0x287, GFX10: 0x16c, GFX11_UP: 0x32e}
    VLdexpF32 "v_ldexp_f32" [F32] [F32, B32] [CLAMP OMOD SIGNS DPP] {GFX9: 0x288, GFX10: 0x362, GFX11_UP: 0x31c}
    VReadlaneB32 "v_readlane_b32" [S32] [V32, S32] [IGNORES_EXEC] {GFX9: 0x289, GFX10_UP: 0x360}
    VWritelaneB32 "v_writelane_b32" [B32] [S32, S32] [READS_DST IGNORES_EXEC] {GFX9: 0x28a, GFX10_UP: 0x361}
    VBcntU32B32 "v_bcnt_u32_b32" [B32] [B32, B32] [DPP] {GFX9: 0x28b, GFX10: 0x364, GFX11_UP: 0x31e}
    VMbcntLoU32B32 "v_mbcnt_lo_u32_b32" [B32] [B32, B32] [DPP] {GFX9: 0x28c, GFX10: 0x365, GFX11_UP: 0x31f}
    VMbcntHiU32B32 "v_mbcnt_hi_u32_b32" [B32] [B32, B32] [DPP] {GFX9: 0x28d, GFX10: 0x366, GFX11_UP: 0x320}
    VLshlrevB64 "v_lshlrev_b64" [B64] [B32, B64] [] {GFX9: 0x28f, GFX10: 0x2ff, GFX11: 0x33c, GFX12: 0x11f}
    VLshrrevB64 "v_lshrrev_b64" [B64] [B32, B64] [] {GFX9: 0x290, GFX10: 0x300, GFX11_UP: 0x33d}
    VAshrrevI64 "v_ashrrev_i64" [B64] [I32, I64] [] {GFX9: 0x291, GFX10: 0x301, GFX11_UP: 0x33e}
    VTrigPreopF64 "v_trig_preop_f64" [F64] [F64, B32] [CLAMP OMOD SIGNS] {GFX9: 0x292, GFX10: 0x174, GFX11_UP: 0x32f}
    VBfmB32 "v_bfm_b32" [B32] [B32, B32] [DPP] {GFX9: 0x293, GFX10: 0x363, GFX11_UP: 0x31d}
    VCvtPkNormI16F32 "v_cvt_pk_norm_i16_f32" [PK_B16] [F32, F32] [CLAMP SIGNS DPP] {GFX9: 0x294 "v_cvt_pknorm_i16_f32", GFX10: 0x368 "v_cvt_pknorm_i16_f32", GFX11_UP: 0x321}
    VCvtPkNormU16F32 "v_cvt_pk_norm_u16_f32" [PK_B16] [F32, F32] [CLAMP SIGNS DPP] {GFX9: 0x295 "v_cvt_pknorm_u16_f32", GFX10: 0x369 "v_cvt_pknorm_u16_f32", GFX11_UP: 0x322}
    VCvtPkRtzF16F32 "v_cvt_pk_rtz_f16_f32" [PK_F16] [F32, F32] [CLAMP OMOD SIGNS DPP] {GFX9: 0x296 "v_cvt_pkrtz_f16_f32", GFX10: 0x12f "v_cvt_pkrtz_f16_f32", GFX11_UP: 0x12f}
    VCvtPkU16U32 "v_cvt_pk_u16_u32" [PK_B16] [B32, B32] [DPP] {GFX9: 0x297, GFX10: 0x36a, GFX11_UP: 0x323}
    VCvtPkI16I32 "v_cvt_pk_i16_i32" [PK_B16] [I32, I32] [DPP] {GFX9: 0x298, GFX10: 0x36b, GFX11_UP: 0x324}
    VCvtPkNormI16F16 "v_cvt_pk_norm_i16_f16" [PK_B16] [F16, F16] [CLAMP OP_SEL SIGNS DPP] {GFX9: 0x299 "v_cvt_pknorm_i16_f16", GFX10: 0x312 "v_cvt_pknorm_i16_f16", GFX11_UP: 0x312}
    VCvtPkNormU16F16 "v_cvt_pk_norm_u16_f16" [PK_B16] [F16, F16] [CLAMP OP_SEL SIGNS DPP] {GFX9: 0x29a "v_cvt_pknorm_u16_f16", GFX10: 0x313 "v_cvt_pknorm_u16_f16", GFX11_UP: 0x313}
    VAddNcI32 "v_add_nc_i32" [B32] [I32, I32] [CLAMP DPP] {GFX9: 0x29c "v_add_i32", GFX10: 0x37f, GFX11_UP: 0x326}
    VSubNcI32 "v_sub_nc_i32" [B32] [I32, I32] [CLAMP DPP] {GFX9: 0x29d "v_sub_i32", GFX10: 0x376, GFX11_UP: 0x325}
    VAddNcI16 "v_add_nc_i16" [B16] [I16, I16] [CLAMP OP_SEL DPP] {GFX9: 0x29e "v_add_i16", GFX10_UP: 0x30d}
    VSubNcI16 "v_sub_nc_i16" [B16] [I16, I16] [CLAMP OP_SEL DPP] {GFX9: 0x29f "v_sub_i16", GFX10_UP: 0x30e}
    VPackB32F16 "v_pack_b32_f16" [B32] [F16, F16] [CLAMP OP_SEL SIGNS DPP] {GFX9: 0x2a0, GFX10_UP: 0x311}
    VMulDx9ZeroF32 "v_mul_dx9_zero_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP] {GFX908: 0x104 "v_mul_legacy_f32", CDNA2_UP: 0x2a1 "v_mul_legacy_f32", GFX10: 0x107 "v_mul_legacy_f32", GFX11_UP: 0x107}
    VFmamkF32 "v_fmamk_f32" [F32] [F32, K32, F32] [NO_E64] {GFX94X: 0x117, GFX10_UP: 0x12c}
    VFmaakF32 "v_fmaak_f32" [F32] [F32, F32, K32] [NO_E64] {GFX94X: 0x118, GFX10_UP: 0x12d}
    VMovB64 "v_mov_b64" [B64] [B64] [] {GFX94X: 0x178, GFX1250: 0x19d}
    VCvtPkF32Fp8 "v_cvt_pk_f32_fp8" [PK_F32] [B16] [SDWA] {GFX94X: 0x196, GFX12: 0x1ee}
    VCvtPkF32Bf8 "v_cvt_pk_f32_bf8" [PK_F32] [B16] [SDWA] {GFX94X: 0x197, GFX12: 0x1ef}
    VLshlAddU64 "v_lshl_add_u64" [B64] [B64, B32, B64] [] {GFX94X: 0x208, GFX1250: 0x252}
    VCvtPkFp8F32 "v_cvt_pk_fp8_f32" [B16] [F32, F32] [READS_DST OP_SEL SIGNS DPP] {GFX94X: 0x2a2, GFX12: 0x369}
    VCvtPkBf8F32 "v_cvt_pk_bf8_f32" [B16] [F32, F32] [READS_DST OP_SEL SIGNS DPP] {GFX94X: 0x2a3, GFX12: 0x36a}
    VDot2accF32Bf16 "v_dot2c_f32_bf16" [F32] [PK_BF16, PK_BF16] [READS_DST CLAMP OMOD SIGNS DPP] {GFX950: 0x116}
    VPrngB32 "v_prng_b32" [B32] [B32] [DPP SDWA] {GFX950: 0x198, GFX1250: 0x1cb}
    VPermlane16SwapB32 "v_permlane16_swap_b32" [B32, B32] [] [READS_DST NO_E64] {GFX950: 0x199, GFX1250: 0x1c9}
    VPermlane32SwapB32 "v_permlane32_swap_b32" [B32, B32] [] [READS_DST NO_E64] {GFX950: 0x19a}
    VCvtF32Bf16 "v_cvt_f32_bf16" [F32] [BF16] [SIGNS DPP SDWA] {GFX950: 0x19b, GFX1250: 0x1f2}
    VAshrPkI8I32 "v_ashr_pk_i8_i32" [B16] [I32, I32, I32] [OP_SEL DPP] {GFX950: 0x265, GFX1250: 0x290}
    VAshrPkU8I32 "v_ashr_pk_u8_i32" [B16] [I32, I32, I32] [OP_SEL DPP] {GFX950: 0x266, GFX1250: 0x291}
    VCvtPkF16F32 "v_cvt_pk_f16_f32" [PK_F16] [F32, F32] [CLAMP OMOD SIGNS DPP] {GFX950: 0x267, GFX1250: 0x36f}
    VCvtSrF16F32 "v_cvt_sr_f16_f32" [B16] [F32, B32] [READS_DST OP_SEL SIGNS] {GFX950: 0x2a6}
    VCvtSrBf16F32 "v_cvt_sr_bf16_f32" [B16] [F32, B32] [READS_DST OP_SEL SIGNS] {GFX950: 0x2a7}
    VCvtPkBf16F32 "v_cvt_pk_bf16_f32" [PK_BF16] [F32, F32] [CLAMP OMOD SIGNS DPP] {GFX950: 0x268, GFX1250: 0x36d}
    VMinimum3F32 "v_minimum3_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX950: 0x2a8, GFX12: 0x22d}
    VMaximum3F32 "v_maximum3_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX950: 0x2a9, GFX12: 0x22e}
    VFmacDx9ZeroF32 "v_fmac_dx9_zero_f32" [F32] [F32, F32] [READS_DST CLAMP OMOD SIGNS] {GFX10: 0x106 "v_fmac_legacy_f32", GFX11: 0x106}
    VFmacF16 "v_fmac_f16" [F16] [F16, F16] [READS_DST CLAMP OMOD SIGNS DPP] {GFX10_UP: 0x136}
    VFmamkF16 "v_fmamk_f16" [F16] [F16, K16, F16] [NO_E64] {GFX10_UP: 0x137}
    VFmaakF16 "v_fmaak_f16" [F16] [F16, F16, K16] [NO_E64] {GFX10_UP: 0x138}
    VMovB16 "v_mov_b16" [B16] [B16] [DPP] {GFX11 | GFX12_UNSPELT: 0x19c}
    VMovreldB32 "v_movreld_b32" [B32] [B32] [READS_M0] {GFX10_UP: 0x1c2}
    VMovrelsB32 "v_movrels_b32" [B32] [V32] [READS_M0] {GFX10_UP: 0x1c3}
    VMovrelsdB32 "v_movrelsd_b32" [B32] [V32] [READS_M0] {GFX10_UP: 0x1c4}
    VPermlane64B32 "v_permlane64_b32" [B32] [V32] [NO_E64] {GFX11_UP: 0x1e7}
    VNotB16 "v_not_b16" [B16] [B16] [DPP] {GFX11_UP: 0x1e9}
    VCvtI32I16 "v_cvt_i32_i16" [B32] [I16] [DPP] {GFX11_UP: 0x1ea}
    VCvtU32U16 "v_cvt_u32_u16" [B32] [B16] [DPP] {GFX11_UP: 0x1eb}
    VFmaDx9ZeroF32 "v_fma_dx9_zero_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS] {GFX10: 0x140 "v_fma_legacy_f32", GFX11_UP: 0x209}
    VXor3B32 "v_xor3_b32" [B32] [B32, B32, B32] [DPP] {GFX10: 0x178, GFX11_UP: 0x240}
    VPermlane16B32 "v_permlane16_b32" [B32] [V32, S32, S32] [READS_DST OP_SEL] {GFX10: 0x377, GFX11_UP: 0x25b}
    VPermlanex16B32 "v_permlanex16_b32" [B32] [V32, S32, S32] [READS_DST OP_SEL] {GFX10: 0x378, GFX11_UP: 0x25c}
    VCndmaskB16 "v_cndmask_b16" [B16] [B16, B16, MASK] [SIGNS DPP] {GFX11_UP: 0x25d}
    VMaxminF32 "v_maxmin_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX11: 0x25e, GFX12: 0x269 "v_maxmin_num_f32"}
    VMinmaxF32 "v_minmax_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX11: 0x25f, GFX12: 0x268 "v_minmax_num_f32"}
    VMaxminF16 "v_maxmin_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX11: 0x260, GFX12: 0x26b "v_maxmin_num_f16"}
    VMinmaxF16 "v_minmax_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX11: 0x261, GFX12: 0x26a "v_minmax_num_f16"}
    VMaxminU32 "v_maxmin_u32" [B32] [B32, B32, B32] [DPP] {GFX11_UP: 0x262}
    VMinmaxU32 "v_minmax_u32" [B32] [B32, B32, B32] [DPP] {GFX11_UP: 0x263}
    VMaxminI32 "v_maxmin_i32" [B32] [I32, I32, I32] [DPP] {GFX11_UP: 0x264}
    VMinmaxI32 "v_minmax_i32" [B32] [I32, I32, I32] [DPP] {GFX11_UP: 0x265}
    VDot2F16F16 "v_dot2_f16_f16" [F16] [PK_F16, PK_F16, F16] [OP_SEL SIGNS DPP] {GFX11 | GFX120X: 0x266}
    VDot2Bf16Bf16 "v_dot2_bf16_bf16" [BF16] [PK_BF16, PK_BF16, BF16] [OP_SEL SIGNS DPP] {GFX11 | GFX120X: 0x267}
    VCvtPkI16F32 "v_cvt_pk_i16_f32" [PK_B16] [F32, F32] [CLAMP SIGNS DPP] {GFX11_UP: 0x306}
    VCvtPkU16F32 "v_cvt_pk_u16_f32" [PK_B16] [F32, F32] [CLAMP SIGNS DPP] {GFX11_UP: 0x307}
    VAndB16 "v_and_b16" [B16] [B16, B16] [DPP] {GFX11_UP: 0x362}
    VOrB16 "v_or_b16" [B16] [B16, B16] [DPP] {GFX11_UP: 0x363}
    VXorB16 "v_xor_b16" [B16] [B16, B16] [DPP] {GFX11_UP: 0x364}
    VMinimum3F16 "v_minimum3_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX12: 0x22f}
    VMaximum3F16 "v_maximum3_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX12: 0x230}
    VMinimummaximumF32 "v_minimummaximum_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX12: 0x26c}
    VMaximumminimumF32 "v_maximumminimum_f32" [F32] [F32, F32, F32] [CLAMP OMOD SIGNS DPP] {GFX12: 0x26d}
    VMinimummaximumF16 "v_minimummaximum_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX12: 0x26e}
    VMaximumminimumF16 "v_maximumminimum_f16" [F16] [F16, F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX12: 0x26f}
    VPermlane16VarB32 "v_permlane16_var_b32" [B32] [V32, V32] [READS_DST OP_SEL] {GFX12: 0x30f}
    VPermlanex16VarB32 "v_permlanex16_var_b32" [B32] [V32, V32] [READS_DST OP_SEL] {GFX12: 0x310}
    VMinimumF64 "v_minimum_f64" [F64] [F64, F64] [CLAMP OMOD SIGNS] {GFX12: 0x341}
    VMaximumF64 "v_maximum_f64" [F64] [F64, F64] [CLAMP OMOD SIGNS] {GFX12: 0x342}
    VMinimumF32 "v_minimum_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP] {GFX12: 0x365}
    VMaximumF32 "v_maximum_f32" [F32] [F32, F32] [CLAMP OMOD SIGNS DPP] {GFX12: 0x366}
    VMinimumF16 "v_minimum_f16" [F16] [F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX12: 0x367}
    VMaximumF16 "v_maximum_f16" [F16] [F16, F16] [CLAMP OMOD OP_SEL SIGNS DPP] {GFX12: 0x368}
    VFmamkF64 "v_fmamk_f64" [F64] [F64, K64, F64] [NO_E64] {GFX1250: 0x123}
    VFmaakF64 "v_fmaak_f64" [F64] [F64, F64, K64] [NO_E64] {GFX1250: 0x124}
    VAddNcU64 "v_add_nc_u64" [B64] [B64, B64] [CLAMP] {GFX1250: 0x128}
    VSubNcU64 "v_sub_nc_u64" [B64] [B64, B64] [CLAMP] {GFX1250: 0x129}
    VMulU64 "v_mul_u64" [B64] [B64, B64] [] {GFX1250: 0x12a}
    VCvtPkF16Fp8 "v_cvt_pk_f16_fp8" [PK_F16] [B16] [OP_SEL DPP] {GFX1250: 0x1f5}
    VCvtPkF16Bf8 "v_cvt_pk_f16_bf8" [PK_F16] [B16] [OP_SEL DPP] {GFX1250: 0x1f6}
    VMadU32 "v_mad_u32" [B32] [B32, B32, B32] [] {GFX1250: 0x235}
    VAddMaxI32 "v_add_max_i32" [B32] [I32, I32, I32] [CLAMP DPP] {GFX1250: 0x25e}
    VAddMaxU32 "v_add_max_u32" [B32] [B32, B32, B32] [CLAMP DPP] {GFX1250: 0x25f}
    VAddMinI32 "v_add_min_i32" [B32] [I32, I32, I32] [CLAMP DPP] {GFX1250: 0x260}
    VAddMinU32 "v_add_min_u32" [B32] [B32, B32, B32] [CLAMP DPP] {GFX1250: 0x261}
    VMadNcU64U32 "v_mad_nc_u64_u32" [B64] [B32, B32, B64] [CLAMP] {GFX1250: 0x2fa}
    VMadNcI64I32 "v_mad_nc_i64_i32" [B64] [I32, I32, I64] [CLAMP] {GFX1250: 0x2fb}
    VMinU64 "v_min_u64" [B64] [B64, B64] [] {GFX1250: 0x318}
    VMaxU64 "v_max_u64" [B64] [B64, B64] [] {GFX1250: 0x319}
    VMinI64 "v_min_i64" [B64] [I64, I64] [] {GFX1250: 0x31a}
    VMaxI64 "v_max_i64" [B64] [I64, I64] [] {GFX1250: 0x31b}
    VCvtPkFp8F16 "v_cvt_pk_fp8_f16" [B16] [PK_F16] [READS_DST CLAMP OP_SEL SIGNS DPP] {GFX1250: 0x372}
    VCvtPkBf8F16 "v_cvt_pk_bf8_f16" [B16] [PK_F16] [READS_DST CLAMP OP_SEL SIGNS DPP] {GFX1250: 0x373}
    VCvtScalef32PkFp8F32 "v_cvt_scalef32_pk_fp8_f32" [B16] [F32, F32, F32] [READS_DST OP_SEL] (Scale(2, N::F32, N::Fp8)) {GFX950: 0x235}
    VCvtScalef32PkBf8F32 "v_cvt_scalef32_pk_bf8_f32" [B16] [F32, F32, F32] [READS_DST OP_SEL] (Scale(2, N::F32, N::Bf8)) {GFX950: 0x236}
    VCvtScalef32PkF32Fp8 "v_cvt_scalef32_pk_f32_fp8" [PK_F32] [B16, F32] [OP_SEL] (Scale(2, N::Fp8, N::F32)) {GFX950: 0x239}
    VCvtScalef32PkF32Bf8 "v_cvt_scalef32_pk_f32_bf8" [PK_F32] [B16, F32] [OP_SEL] (Scale(2, N::Bf8, N::F32)) {GFX950: 0x23a}
    VCvtScalef32PkFp8F16 "v_cvt_scalef32_pk_fp8_f16" [B16] [PK_F16, F32] [READS_DST OP_SEL] (Scale(2, N::F16, N::Fp8)) {GFX950: 0x240}
    VCvtScalef32PkBf8F16 "v_cvt_scalef32_pk_bf8_f16" [B16] [PK_F16, F32] [READS_DST OP_SEL] (Scale(2, N::F16, N::Bf8)) {GFX950: 0x241}
    VCvtScalef32PkFp8Bf16 "v_cvt_scalef32_pk_fp8_bf16" [B16] [PK_BF16, F32] [READS_DST OP_SEL] (Scale(2, N::Bf16, N::Fp8)) {GFX950: 0x244}
    VCvtScalef32PkBf8Bf16 "v_cvt_scalef32_pk_bf8_bf16" [B16] [PK_BF16, F32] [READS_DST OP_SEL] (Scale(2, N::Bf16, N::Bf8)) {GFX950: 0x245}
    VCvtScalef32PkF16Fp8 "v_cvt_scalef32_pk_f16_fp8" [PK_F16] [B16, F32] [OP_SEL] (Scale(2, N::Fp8, N::F16)) {GFX950: 0x248}
    VCvtScalef32PkF16Bf8 "v_cvt_scalef32_pk_f16_bf8" [PK_F16] [B16, F32] [OP_SEL] (Scale(2, N::Bf8, N::F16)) {GFX950: 0x249}
    VCvtScalef32PkBf16Fp8 "v_cvt_scalef32_pk_bf16_fp8" [PK_BF16] [B16, F32] [OP_SEL] (Scale(2, N::Fp8, N::Bf16)) {GFX950: 0x269}
    VCvtScalef32PkBf16Bf8 "v_cvt_scalef32_pk_bf16_bf8" [PK_BF16] [B16, F32] [OP_SEL] (Scale(2, N::Bf8, N::Bf16)) {GFX950: 0x26a}
    VCvtScalePk8F16Fp8 "v_cvt_scale_pk8_f16_fp8" [vector(4)] [V64, B32] [] (Scale(8, N::Fp8, N::F16)) {GFX1250: 0x2a8}
    VCvtScalePk8Bf16Fp8 "v_cvt_scale_pk8_bf16_fp8" [vector(4)] [V64, B32] [] (Scale(8, N::Fp8, N::Bf16)) {GFX1250: 0x2a9}
    VCvtScalePk8F32Fp8 "v_cvt_scale_pk8_f32_fp8" [vector(8)] [V64, B32] [] (Scale(8, N::Fp8, N::F32)) {GFX1250: 0x2aa}
    VCvtScalePk8F16Bf8 "v_cvt_scale_pk8_f16_bf8" [vector(4)] [V64, B32] [] (Scale(8, N::Bf8, N::F16)) {GFX1250: 0x2ab}
    VCvtScalePk8Bf16Bf8 "v_cvt_scale_pk8_bf16_bf8" [vector(4)] [V64, B32] [] (Scale(8, N::Bf8, N::Bf16)) {GFX1250: 0x2ac}
    VCvtScalePk8F32Bf8 "v_cvt_scale_pk8_f32_bf8" [vector(8)] [V64, B32] [] (Scale(8, N::Bf8, N::F32)) {GFX1250: 0x2ad}
    VCvtScalef32Pk8Fp8Bf16 "v_cvt_scalef32_pk8_fp8_bf16" [V64] [vector(4), F32] [] (Scale(8, N::Bf16, N::Fp8)) {GFX1250: 0x2b4}
    VCvtScalef32Pk8Bf8Bf16 "v_cvt_scalef32_pk8_bf8_bf16" [V64] [vector(4), F32] [] (Scale(8, N::Bf16, N::Bf8)) {GFX1250: 0x2b5}
    VCvtScalef32Pk8Fp8F32 "v_cvt_scalef32_pk8_fp8_f32" [V64] [vector(8), F32] [] (Scale(8, N::F32, N::Fp8)) {GFX1250: 0x2c3}
    VCvtScalef32Pk8Fp8F16 "v_cvt_scalef32_pk8_fp8_f16" [V64] [vector(4), F32] [] (Scale(8, N::F16, N::Fp8)) {GFX1250: 0x2c4}
    VCvtScalef32Pk8Bf8F32 "v_cvt_scalef32_pk8_bf8_f32" [V64] [vector(8), F32] [] (Scale(8, N::F32, N::Bf8)) {GFX1250: 0x2c5}
    VCvtScalef32Pk8Bf8F16 "v_cvt_scalef32_pk8_bf8_f16" [V64] [vector(4), F32] [] (Scale(8, N::F16, N::Bf8)) {GFX1250: 0x2c6}
    VCvtScalef32PkFp4F32 "v_cvt_scalef32_pk_fp4_f32" [B32] [F32, F32, F32] [READS_DST OP_SEL] (Scale(2, N::F32, N::Fp4)) {GFX950: 0x23d}
    VCvtScalef32PkF32Fp4 "v_cvt_scalef32_pk_f32_fp4" [PK_F32] [B32, F32] [OP_SEL] (Scale(2, N::Fp4, N::F32)) {GFX950: 0x23f}
    VCvtScalef32PkF16Fp4 "v_cvt_scalef32_pk_f16_fp4" [PK_F16] [B32, F32] [OP_SEL] (Scale(2, N::Fp4, N::F16)) {GFX950: 0x250}
    VCvtScalef32PkBf16Fp4 "v_cvt_scalef32_pk_bf16_fp4" [PK_BF16] [B32, F32] [OP_SEL] (Scale(2, N::Fp4, N::Bf16)) {GFX950: 0x251}
    VCvtScalef32Pk32F32Fp6 "v_cvt_scalef32_pk32_f32_fp6" [vector(32)] [vector(6), F32] [] (Scale(32, N::Fp6, N::F32)) {GFX950: 0x256}
    VCvtScalef32Pk32F32Bf6 "v_cvt_scalef32_pk32_f32_bf6" [vector(32)] [vector(6), F32] [] (Scale(32, N::Bf6, N::F32)) {GFX950: 0x257}
    VCvtScalef32Pk32F16Fp6 "v_cvt_scalef32_pk32_f16_fp6" [vector(16)] [vector(6), F32] [] (Scale(32, N::Fp6, N::F16)) {GFX950: 0x260}
    VCvtScalef32Pk32Bf16Fp6 "v_cvt_scalef32_pk32_bf16_fp6" [vector(16)] [vector(6), F32] [] (Scale(32, N::Fp6, N::Bf16)) {GFX950: 0x261}
    VCvtScalef32Pk32F16Bf6 "v_cvt_scalef32_pk32_f16_bf6" [vector(16)] [vector(6), F32] [] (Scale(32, N::Bf6, N::F16)) {GFX950: 0x262}
    VCvtScalef32Pk32Bf16Bf6 "v_cvt_scalef32_pk32_bf16_bf6" [vector(16)] [vector(6), F32] [] (Scale(32, N::Bf6, N::Bf16)) {GFX950: 0x263}
    VCvtScalef32Pk32Fp6F16 "v_cvt_scalef32_pk32_fp6_f16" [vector(6)] [vector(16), F32] [] (Scale(32, N::F16, N::Fp6)) {GFX950: 0x258}
    VCvtScalef32Pk32Fp6Bf16 "v_cvt_scalef32_pk32_fp6_bf16" [vector(6)] [vector(16), F32] [] (Scale(32, N::Bf16, N::Fp6)) {GFX950: 0x259}
    VCvtScalef32Pk32Bf6F16 "v_cvt_scalef32_pk32_bf6_f16" [vector(6)] [vector(16), F32] [] (Scale(32, N::F16, N::Bf6)) {GFX950: 0x25a}
    VCvtScalef32Pk32Bf6Bf16 "v_cvt_scalef32_pk32_bf6_bf16" [vector(6)] [vector(16), F32] [] (Scale(32, N::Bf16, N::Bf6)) {GFX950: 0x25b}
    VCvtScalePk8F16Fp4 "v_cvt_scale_pk8_f16_fp4" [vector(4)] [V32, B32] [] (Scale(8, N::Fp4, N::F16)) {GFX1250: 0x29f}
    VCvtScalef32Pk8Fp4F16 "v_cvt_scalef32_pk8_fp4_f16" [V32] [vector(4), F32] [] (Scale(8, N::F16, N::Fp4)) {GFX1250: 0x2b3}
    VCvtScalePk16F16Fp6 "v_cvt_scale_pk16_f16_fp6" [vector(8)] [vector(3), B32] [] (Scale(16, N::Fp6, N::F16)) {GFX1250: 0x2c7}
    VCvtScalef32Pk16Fp6F16 "v_cvt_scalef32_pk16_fp6_f16" [vector(3)] [vector(8), F32] [] (Scale(16, N::F16, N::Fp6)) {GFX1250: 0x2cf}
    VCvtScalePk16F16Bf6 "v_cvt_scale_pk16_f16_bf6" [vector(8)] [vector(3), B32] [] (Scale(16, N::Bf6, N::F16)) {GFX1250: 0x2ca}
    VCvtScalef32Pk16Bf6F16 "v_cvt_scalef32_pk16_bf6_f16" [vector(3)] [vector(8), F32] [] (Scale(16, N::F16, N::Bf6)) {GFX1250: 0x2d0}
    VCvtScalePk8Bf16Fp4 "v_cvt_scale_pk8_bf16_fp4" [vector(4)] [V32, B32] [] (Scale(8, N::Fp4, N::Bf16)) {GFX1250: 0x2a0}
    VCvtScalef32Pk8Fp4Bf16 "v_cvt_scalef32_pk8_fp4_bf16" [V32] [vector(4), F32] [] (Scale(8, N::Bf16, N::Fp4)) {GFX1250: 0x2b8}
    VCvtScalePk16Bf16Fp6 "v_cvt_scale_pk16_bf16_fp6" [vector(8)] [vector(3), B32] [] (Scale(16, N::Fp6, N::Bf16)) {GFX1250: 0x2c8}
    VCvtScalef32Pk16Fp6Bf16 "v_cvt_scalef32_pk16_fp6_bf16" [vector(3)] [vector(8), F32] [] (Scale(16, N::Bf16, N::Fp6)) {GFX1250: 0x2d1}
    VCvtScalePk16Bf16Bf6 "v_cvt_scale_pk16_bf16_bf6" [vector(8)] [vector(3), B32] [] (Scale(16, N::Bf6, N::Bf16)) {GFX1250: 0x2cb}
    VCvtScalef32Pk16Bf6Bf16 "v_cvt_scalef32_pk16_bf6_bf16" [vector(3)] [vector(8), F32] [] (Scale(16, N::Bf16, N::Bf6)) {GFX1250: 0x2d2}
    VCvtScalePk8F32Fp4 "v_cvt_scale_pk8_f32_fp4" [vector(8)] [V32, B32] [] (Scale(8, N::Fp4, N::F32)) {GFX1250: 0x2a1}
    VCvtScalef32Pk8Fp4F32 "v_cvt_scalef32_pk8_fp4_f32" [V32] [vector(8), F32] [] (Scale(8, N::F32, N::Fp4)) {GFX1250: 0x2b0}
    VCvtScalePk16F32Fp6 "v_cvt_scale_pk16_f32_fp6" [vector(16)] [vector(3), B32] [] (Scale(16, N::Fp6, N::F32)) {GFX1250: 0x2c9}
    VCvtScalef32Pk16Fp6F32 "v_cvt_scalef32_pk16_fp6_f32" [vector(3)] [vector(16), F32] [] (Scale(16, N::F32, N::Fp6)) {GFX1250: 0x2cd}
    VCvtScalePk16F32Bf6 "v_cvt_scale_pk16_f32_bf6" [vector(16)] [vector(3), B32] [] (Scale(16, N::Bf6, N::F32)) {GFX1250: 0x2cc}
    VCvtScalef32Pk16Bf6F32 "v_cvt_scalef32_pk16_bf6_f32" [vector(3)] [vector(16), F32] [] (Scale(16, N::F32, N::Bf6)) {GFX1250: 0x2ce}
}

ValuCarry Valu {
    VAddCoU32 "v_add_co_u32" [B32, MASK] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x119, GFX10: 0x30f, GFX11_UP: 0x300}
    VSubCoU32 "v_sub_co_u32" [B32, MASK] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x11a, GFX10: 0x310, GFX11_UP: 0x301}
    VSubrevCoU32 "v_subrev_co_u32" [B32, MASK] [B32, B32] [CLAMP DPP SDWA] {GFX9: 0x11b, GFX10: 0x319, GFX11_UP: 0x302}
    VAddCoCiU32 "v_add_co_ci_u32" [B32, MASK] [B32, B32, MASK] [CLAMP DPP SDWA] {GFX9: 0x11c "v_addc_co_u32", GFX10: 0x128, GFX11_UP: 0x120}
    VSubCoCiU32 "v_sub_co_ci_u32" [B32, MASK] [B32, B32, MASK] [CLAMP DPP SDWA] {GFX9: 0x11d "v_subb_co_u32", GFX10: 0x129, GFX11_UP: 0x121}
    VSubrevCoCiU32 "v_subrev_co_ci_u32" [B32, MASK] [B32, B32, MASK] [CLAMP DPP SDWA] {GFX9: 0x11e "v_subbrev_co_u32", GFX10: 0x12a, GFX11_UP: 0x122}
    VDivScaleF32 "v_div_scale_f32" [F32, MASK] [F32, F32, F32] [CLAMP OMOD NEG] {GFX9: 0x1e0, GFX10: 0x16d, GFX11_UP: 0x2fc}
    VDivScaleF64 "v_div_scale_f64" [F64, MASK] [F64, F64, F64] [CLAMP OMOD NEG] {GFX9: 0x1e1, GFX10: 0x16e, GFX11_UP: 0x2fd}
    VMadU64U32 "v_mad_u64_u32" [B64, MASK] [B32, B32, B64] [CLAMP] {GFX9: 0x1e8, GFX10: 0x176, GFX11: 0x2fe, GFX12: 0x2fe "v_mad_co_u64_u32"}
    VMadI64I32 "v_mad_i64_i32" [B64, MASK] [I32, I32, I64] [CLAMP] {GFX9: 0x1e9, GFX10: 0x177, GFX11: 0x2ff, GFX12: 0x2ff "v_mad_co_i64_i32"}
}

Valu Trans {
    VExpF32 "v_exp_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x160, GFX10_UP: 0x1a5}
    VLogF32 "v_log_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x161, GFX10_UP: 0x1a7}
    VRcpF32 "v_rcp_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x162, GFX10_UP: 0x1aa}
    VRcpIflagF32 "v_rcp_iflag_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x163, GFX10_UP: 0x1ab}
    VRsqF32 "v_rsq_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x164, GFX10_UP: 0x1ae}
    VRcpF64 "v_rcp_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x165, GFX10_UP: 0x1af}
    VRsqF64 "v_rsq_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x166, GFX10_UP: 0x1b1}
    VSqrtF32 "v_sqrt_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x167, GFX10_UP: 0x1b3}
    VSqrtF64 "v_sqrt_f64" [F64] [F64] [CLAMP OMOD SIGNS] {GFX9: 0x168, GFX10_UP: 0x1b4}
    VSinF32 "v_sin_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x169, GFX10_UP: 0x1b5}
    VCosF32 "v_cos_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x16a, GFX10_UP: 0x1b6}
    VRcpF16 "v_rcp_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x17d, GFX10_UP: 0x1d4}
    VSqrtF16 "v_sqrt_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x17e, GFX10_UP: 0x1d5}
    VRsqF16 "v_rsq_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x17f, GFX10_UP: 0x1d6}
    VLogF16 "v_log_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x180, GFX10_UP: 0x1d7}
    VExpF16 "v_exp_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x181, GFX10_UP: 0x1d8}
    VSinF16 "v_sin_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x189, GFX10_UP: 0x1e0}
    VCosF16 "v_cos_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP SDWA] {GFX9: 0x18a, GFX10_UP: 0x1e1}
    VSExpF32 "v_s_exp_f32" [S_F32] [S_F32] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x280}
    VSExpF16 "v_s_exp_f16" [S_F16] [S_F16] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x281}
    VSLogF32 "v_s_log_f32" [S_F32] [S_F32] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x282}
    VSLogF16 "v_s_log_f16" [S_F16] [S_F16] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x283}
    VSRcpF32 "v_s_rcp_f32" [S_F32] [S_F32] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x284}
    VSRcpF16 "v_s_rcp_f16" [S_F16] [S_F16] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x285}
    VSRsqF32 "v_s_rsq_f32" [S_F32] [S_F32] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x286}
    VSRsqF16 "v_s_rsq_f16" [S_F16] [S_F16] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x287}
    VSSqrtF32 "v_s_sqrt_f32" [S_F32] [S_F32] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x288}
    VSSqrtF16 "v_s_sqrt_f16" [S_F16] [S_F16] [IGNORES_EXEC CLAMP OMOD SIGNS] {GFX12: 0x289}
    VTanhF32 "v_tanh_f32" [F32] [F32] [CLAMP OMOD SIGNS DPP] {GFX1250: 0x19e}
    VTanhF16 "v_tanh_f16" [F16] [F16] [CLAMP OMOD SIGNS DPP] {GFX1250: 0x19f}
    VTanhBf16 "v_tanh_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1ca}
    VRcpBf16 "v_rcp_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1f9}
    VSqrtBf16 "v_sqrt_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1fa}
    VRsqBf16 "v_rsq_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1fb}
    VLogBf16 "v_log_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1fc}
    VExpBf16 "v_exp_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1fd}
    VSinBf16 "v_sin_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1fe}
    VCosBf16 "v_cos_bf16" [BF16] [BF16] [SIGNS DPP] {GFX1250: 0x1ff}
}

Packed Valu {
    VPkMadI16 "v_pk_mad_i16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x0}
    VPkMulLoU16 "v_pk_mul_lo_u16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x1}
    VPkAddI16 "v_pk_add_i16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x2}
    VPkSubI16 "v_pk_sub_i16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x3}
    VPkLshlrevB16 "v_pk_lshlrev_b16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x4}
    VPkLshrrevB16 "v_pk_lshrrev_b16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x5}
    VPkAshrrevI16 "v_pk_ashrrev_i16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x6}
    VPkMaxI16 "v_pk_max_i16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x7}
    VPkMinI16 "v_pk_min_i16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x8}
    VPkMadU16 "v_pk_mad_u16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0x9}
    VPkAddU16 "v_pk_add_u16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0xa}
    VPkSubU16 "v_pk_sub_u16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0xb}
    VPkMaxU16 "v_pk_max_u16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0xc}
    VPkMinU16 "v_pk_min_u16" [PK_B16] [PK_B16, PK_B16] [CLAMP OP_SEL] {ALL: 0xd}
    VPkFmaF16 "v_pk_fma_f16" [PK_F16] [PK_F16, PK_F16, PK_F16] [CLAMP OP_SEL NEG] {ALL: 0xe}
    VPkAddF16 "v_pk_add_f16" [PK_F16] [PK_F16, PK_F16] [CLAMP OP_SEL NEG] {ALL: 0xf}
    VPkMulF16 "v_pk_mul_f16" [PK_F16] [PK_F16, PK_F16] [CLAMP OP_SEL NEG] {ALL: 0x10}
    VPkMinF16 "v_pk_min_f16" [PK_F16] [PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX9 | GFX10 | GFX11: 0x11, GFX12: 0x1b "v_pk_min_num_f16"}
    VPkMaxF16 "v_pk_max_f16" [PK_F16] [PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX9 | GFX10 | GFX11: 0x12, GFX12: 0x1c "v_pk_max_num_f16"}
    VDot2F32F16 "v_dot2_f32_f16" [F32] [PK_F16, PK_F16, F32] [CLAMP NEG DPP] {GFX9: 0x23, GFX10 | GFX11 | GFX120X: 0x13}
    VDot2I32I16 "v_dot2_i32_i16" [B32] [PK_B16, PK_B16, I32] [CLAMP] {GFX9: 0x26, GFX10: 0x14}
    VDot2U32U16 "v_dot2_u32_u16" [B32] [PK_B16, PK_B16, B32] [CLAMP] {GFX9: 0x27, GFX10: 0x15}
    VDot4I32I8 "v_dot4_i32_i8" [B32] [B32, B32, B32] [CLAMP] {GFX9: 0x28, GFX10: 0x16}
    VDot4U32U8 "v_dot4_u32_u8" [B32] [B32, B32, B32] [CLAMP] {GFX9: 0x29, GFX10_UP: 0x17}
    VDot8I32I4 "v_dot8_i32_i4" [B32] [B32, B32, B32] [CLAMP] {GFX9: 0x2a, GFX10: 0x18}
    VDot8U32U4 "v_dot8_u32_u4" [B32] [B32, B32, B32] [CLAMP] {GFX9: 0x2b, GFX10_UP: 0x19}
    VPkFmaF32 "v_pk_fma_f32" [PK_F32] [PK_F32, PK_F32, PK_F32] [CLAMP OP_SEL NEG] {CDNA2_UP: 0x30, GFX1250: 0x1f}
    VPkMulF32 "v_pk_mul_f32" [PK_F32] [PK_F32, PK_F32] [CLAMP OP_SEL NEG] {CDNA2_UP: 0x31, GFX1250: 0x28}
    VPkAddF32 "v_pk_add_f32" [PK_F32] [PK_F32, PK_F32] [CLAMP OP_SEL NEG] {CDNA2_UP: 0x32, GFX1250: 0x29}
    VPkMovB32 "v_pk_mov_b32" [PK_F32] [PK_F32, PK_F32] [CLAMP OP_SEL] {CDNA2_UP: 0x33}
    VAccvgprReadB32 "v_accvgpr_read_b32" [B32] [A32] [] {GFX9: 0x58}
    VAccvgprWriteB32 "v_accvgpr_write_b32" [A32] [B32] [] {GFX9: 0x59}
    VDot2F32Bf16 "v_dot2_f32_bf16" [F32] [PK_BF16, PK_BF16, F32] [CLAMP NEG DPP] {GFX950 | GFX11 | GFX120X: 0x1a}
    VPkMinimum3F16 "v_pk_minimum3_f16" [PK_F16] [PK_F16, PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX950: 0x1b, GFX1250: 0x36}
    VPkMaximum3F16 "v_pk_maximum3_f16" [PK_F16] [PK_F16, PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX950: 0x1c, GFX1250: 0x37}
    VDot4I32Iu8 "v_dot4_i32_iu8" [B32] [B32, B32, B32] [CLAMP NEG] {GFX11_UP: 0x16}
    VDot8I32Iu4 "v_dot8_i32_iu4" [B32] [B32, B32, B32] [CLAMP NEG] {GFX11_UP: 0x18}
    VPkMinimumF16 "v_pk_minimum_f16" [PK_F16] [PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX12: 0x1d}
    VPkMaximumF16 "v_pk_maximum_f16" [PK_F16] [PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX12: 0x1e}
    VDot4F32Fp8Bf8 "v_dot4_f32_fp8_bf8" [F32] [B32, B32, F32] [DPP] {GFX120X: 0x24}
    VDot4F32Bf8Fp8 "v_dot4_f32_bf8_fp8" [F32] [B32, B32, F32] [DPP] {GFX120X: 0x25}
    VDot4F32Fp8Fp8 "v_dot4_f32_fp8_fp8" [F32] [B32, B32, F32] [DPP] {GFX120X: 0x26}
    VDot4F32Bf8Bf8 "v_dot4_f32_bf8_bf8" [F32] [B32, B32, F32] [DPP] {GFX120X: 0x27}
    VPkFmaBf16 "v_pk_fma_bf16" [PK_BF16] [PK_BF16, PK_BF16, PK_BF16] [CLAMP OP_SEL NEG] {GFX1250: 0x11}
    VPkAddMaxI16 "v_pk_add_max_i16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x14}
    VPkAddMaxU16 "v_pk_add_max_u16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x15}
    VPkAddBf16 "v_pk_add_bf16" [PK_BF16] [PK_BF16, PK_BF16] [CLAMP OP_SEL NEG] {GFX1250: 0x23}
    VPkMulBf16 "v_pk_mul_bf16" [PK_BF16] [PK_BF16, PK_BF16] [CLAMP OP_SEL NEG] {GFX1250: 0x2a}
    VPkMinBf16 "v_pk_min_num_bf16" [PK_BF16] [PK_BF16, PK_BF16] [CLAMP OP_SEL NEG] {GFX1250: 0x2b}
    VPkMaxBf16 "v_pk_max_num_bf16" [PK_BF16] [PK_BF16, PK_BF16] [CLAMP OP_SEL NEG] {GFX1250: 0x2c}
    VPkAddMinI16 "v_pk_add_min_i16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x2d}
    VPkAddMinU16 "v_pk_add_min_u16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x2e}
    VPkMax3I16 "v_pk_max3_i16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x2f}
    VPkMax3U16 "v_pk_max3_u16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x30}
    VPkMin3I16 "v_pk_min3_i16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x31}
    VPkMin3U16 "v_pk_min3_u16" [PK_B16] [PK_B16, PK_B16, PK_B16] [CLAMP OP_SEL] {GFX1250: 0x32}
    VPkMin3F16 "v_pk_min3_num_f16" [PK_F16] [PK_F16, PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX1250: 0x38}
    VPkMax3F16 "v_pk_max3_num_f16" [PK_F16] [PK_F16, PK_F16, PK_F16] [CLAMP OP_SEL NEG] {GFX1250: 0x39}
}

Mixed Valu {
    VFmaMixF32 "v_fma_mix_f32" [F32] [F32, F32, F32] [CLAMP SIGNS DPP] {ALL: 0x20}
    VFmaMixloF16 "v_fma_mixlo_f16" [B32] [F32, F32, F32] [READS_DST CLAMP SIGNS DPP] {ALL: 0x21}
    VFmaMixhiF16 "v_fma_mixhi_f16" [B32] [F32, F32, F32] [READS_DST CLAMP SIGNS DPP] {ALL: 0x22}
    VFmaMixF32Bf16 "v_fma_mix_f32_bf16" [F32] [F32, F32, F32] [CLAMP SIGNS DPP] {GFX1250: 0x3d}
    VFmaMixloBf16 "v_fma_mixlo_bf16" [B32] [F32, F32, F32] [READS_DST CLAMP SIGNS DPP] {GFX1250: 0x3e}
    VFmaMixhiBf16 "v_fma_mixhi_bf16" [B32] [F32, F32, F32] [READS_DST CLAMP SIGNS DPP] {GFX1250: 0x3f}
}

ValuByteSource Valu {
    VCvtF32Fp8 "v_cvt_f32_fp8" [F32] [B32] [DPP SDWA] {GFX94X: 0x194, GFX12: 0x1ec}
    VCvtF32Bf8 "v_cvt_f32_bf8" [F32] [B32] [DPP SDWA] {GFX94X: 0x195, GFX12: 0x1ed}
    VCvtF16Fp8 "v_cvt_f16_fp8" [F16] [B32] [DPP] {GFX1250: 0x1f7}
    VCvtF16Bf8 "v_cvt_f16_bf8" [F16] [B32] [DPP] {GFX1250: 0x1f8}
}

ValuByteResult Valu {
    VCvtSrFp8F32 "v_cvt_sr_fp8_f32" [B32] [F32, B32] [READS_DST SIGNS DPP] {GFX94X: 0x2a4, GFX12: 0x36b}
    VCvtSrBf8F32 "v_cvt_sr_bf8_f32" [B32] [F32, B32] [READS_DST SIGNS DPP] {GFX94X: 0x2a5, GFX12: 0x36c}
}

ValuBitop Valu {
    VBitop3B16 "v_bitop3_b16" [B16] [B16, B16, B16] [OP_SEL DPP] {GFX950 | GFX1250: 0x233}
    VBitop3B32 "v_bitop3_b32" [B32] [B32, B32, B32] [DPP] {GFX950 | GFX1250: 0x234}
    VBitop2B32 "v_bitop2_b32" [B32] [B32, B32] [] {}
}

    } };
}
