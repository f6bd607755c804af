//! The rows of instructions that are decoded and checked, but that the compiler never emits and the emulator does not
//! execute. Each has [`Flags::UNMODELLED`](super::Flags::UNMODELLED). The parent module explains the notation.

macro_rules! unmodelled_rows {
    ($next:ident $($rest:tt)*) => { $next! { $($rest)*

Valu Valu {
    VCvtNormI16F16 "v_cvt_norm_i16_f16" [B16] [F16] [UNMODELLED SIGNS] {GFX9: 0x18d, GFX10_UP: 0x1e3}
    VCvtNormU16F16 "v_cvt_norm_u16_f16" [B16] [F16] [UNMODELLED SIGNS] {GFX9: 0x18e, GFX10_UP: 0x1e4}
    VMacF16 "v_mac_f16" [F16] [F16, F16] [UNMODELLED READS_DST CLAMP OMOD SIGNS] {GFX9: 0x123}
    VMadmkF16 "v_madmk_f16" [F16] [F16, K16, F16] [UNMODELLED NO_E64] {GFX9: 0x124}
    VMadakF16 "v_madak_f16" [F16] [F16, F16, K16] [UNMODELLED NO_E64] {GFX9: 0x125}
    VMadLegacyF32 "v_mad_legacy_f32" [F32] [F32, F32, F32] [UNMODELLED CLAMP OMOD SIGNS] {GFX90X: 0x1c0}
    VCubeidF32 "v_cubeid_f32" [F32] [F32, F32, F32] [UNMODELLED CLAMP OMOD SIGNS] {GFX9: 0x1c4, GFX10: 0x144, GFX11_UP: 0x20c}
    VCubescF32 "v_cubesc_f32" [F32] [F32, F32, F32] [UNMODELLED CLAMP OMOD SIGNS] {GFX9: 0x1c5, GFX10: 0x145, GFX11_UP: 0x20d}
    VCubetcF32 "v_cubetc_f32" [F32] [F32, F32, F32] [UNMODELLED CLAMP OMOD SIGNS] {GFX9: 0x1c6, GFX10: 0x146, GFX11_UP: 0x20e}
    VCubemaF32 "v_cubema_f32" [F32] [F32, F32, F32] [UNMODELLED CLAMP OMOD SIGNS] {GFX9: 0x1c7, GFX10: 0x147, GFX11_UP: 0x20f}
    VMadLegacyF16 "v_mad_legacy_f16" [F16] [F16, F16, F16] [UNMODELLED CLAMP SIGNS] {GFX9: 0x1ea}
    VMadLegacyI16 "v_mad_legacy_i16" [B16] [I16, I16, I16] [UNMODELLED CLAMP] {GFX9: 0x1ec}
    VFmaLegacyF16 "v_fma_legacy_f16" [F16] [F16, F16, F16] [UNMODELLED CLAMP SIGNS] {GFX9: 0x1ee}
    VDivFixupLegacyF16 "v_div_fixup_legacy_f16" [F16] [F16, F16, F16] [UNMODELLED CLAMP SIGNS] {GFX9: 0x1ef}
    VMadF16 "v_mad_f16" [F16] [F16, F16, F16] [UNMODELLED CLAMP SIGNS OP_SEL] {GFX9: 0x203}
    VCvtScalef32SrFp8F32 "v_cvt_scalef32_sr_fp8_f32" [B32] [F32, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x237}
    VCvtScalef32SrBf8F32 "v_cvt_scalef32_sr_bf8_f32" [B32] [F32, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x238}
    VCvtScalef32F32Fp8 "v_cvt_scalef32_f32_fp8" [B32] [B32, F32] [UNMODELLED] {GFX950: 0x23b}
    VCvtScalef32F32Bf8 "v_cvt_scalef32_f32_bf8" [B32] [B32, F32] [UNMODELLED] {GFX950: 0x23c}
    VCvtScalef32SrPkFp4F32 "v_cvt_scalef32_sr_pk_fp4_f32" [B32] [V64, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x23e}
    VCvtScalef32SrFp8F16 "v_cvt_scalef32_sr_fp8_f16" [B32] [F16, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x242}
    VCvtScalef32SrBf8F16 "v_cvt_scalef32_sr_bf8_f16" [B32] [F16, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x243}
    VCvtScalef32SrFp8Bf16 "v_cvt_scalef32_sr_fp8_bf16" [B32] [BF16, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x246}
    VCvtScalef32SrBf8Bf16 "v_cvt_scalef32_sr_bf8_bf16" [B32] [BF16, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x247}
    VCvtScalef32F16Fp8 "v_cvt_scalef32_f16_fp8" [B32] [B32, F32] [UNMODELLED READS_DST] {GFX950: 0x24a}
    VCvtScalef32F16Bf8 "v_cvt_scalef32_f16_bf8" [B32] [B32, F32] [UNMODELLED READS_DST] {GFX950: 0x24b}
    VCvtScalef32PkFp4F16 "v_cvt_scalef32_pk_fp4_f16" [B32] [PK_F16, F32] [UNMODELLED READS_DST] {GFX950: 0x24c}
    VCvtScalef32PkFp4Bf16 "v_cvt_scalef32_pk_fp4_bf16" [B32] [PK_BF16, F32] [UNMODELLED READS_DST] {GFX950: 0x24d}
    VCvtScalef32SrPkFp4F16 "v_cvt_scalef32_sr_pk_fp4_f16" [B32] [PK_F16, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x24e}
    VCvtScalef32SrPkFp4Bf16 "v_cvt_scalef32_sr_pk_fp4_bf16" [B32] [PK_BF16, B32, F32] [UNMODELLED READS_DST] {GFX950: 0x24f}
    VCvtScalef322xpk16Fp6F32 "v_cvt_scalef32_2xpk16_fp6_f32" [vector(6)] [vector(16), vector(16), F32] [UNMODELLED] {GFX950: 0x252}
    VCvtScalef322xpk16Bf6F32 "v_cvt_scalef32_2xpk16_bf6_f32" [vector(6)] [vector(16), vector(16), F32] [UNMODELLED] {GFX950: 0x253}
    VCvtScalef32SrPk32Fp6F32 "v_cvt_scalef32_sr_pk32_fp6_f32" [vector(6)] [vector(32), B32, F32] [UNMODELLED] {GFX950: 0x254}
    VCvtScalef32SrPk32Bf6F32 "v_cvt_scalef32_sr_pk32_bf6_f32" [vector(6)] [vector(32), B32, F32] [UNMODELLED] {GFX950: 0x255}
    VCvtScalef32SrPk32Fp6F16 "v_cvt_scalef32_sr_pk32_fp6_f16" [vector(6)] [vector(16), B32, F32] [UNMODELLED] {GFX950: 0x25c}
    VCvtScalef32SrPk32Fp6Bf16 "v_cvt_scalef32_sr_pk32_fp6_bf16" [vector(6)] [vector(16), B32, F32] [UNMODELLED] {GFX950: 0x25d}
    VCvtScalef32SrPk32Bf6F16 "v_cvt_scalef32_sr_pk32_bf6_f16" [vector(6)] [vector(16), B32, F32] [UNMODELLED] {GFX950: 0x25e}
    VCvtScalef32SrPk32Bf6Bf16 "v_cvt_scalef32_sr_pk32_bf6_bf16" [vector(6)] [vector(16), B32, F32] [UNMODELLED] {GFX950: 0x25f}
    VSatPk4I4I8 "v_sat_pk4_i4_i8" [B16] [B32] [UNMODELLED] {GFX1250: 0x1f3}
    VSatPk4U4U8 "v_sat_pk4_u4_u8" [B16] [B32] [UNMODELLED] {GFX1250: 0x1f4}
    VCvtScalef32SrPk8Fp4F32 "v_cvt_scalef32_sr_pk8_fp4_f32" [B32] [vector(8), B32, F32] [UNMODELLED] {GFX1250: 0x297}
    VCvtScalef32SrPk8Fp8F32 "v_cvt_scalef32_sr_pk8_fp8_f32" [V64] [vector(8), B32, F32] [UNMODELLED] {GFX1250: 0x298}
    VCvtScalef32SrPk8Bf8F32 "v_cvt_scalef32_sr_pk8_bf8_f32" [V64] [vector(8), B32, F32] [UNMODELLED] {GFX1250: 0x299}
    VCvtScalef32SrPk8Fp4F16 "v_cvt_scalef32_sr_pk8_fp4_f16" [B32] [vector(4), B32, F32] [UNMODELLED] {GFX1250: 0x2b9}
    VCvtScalef32SrPk8Fp4Bf16 "v_cvt_scalef32_sr_pk8_fp4_bf16" [B32] [vector(4), B32, F32] [UNMODELLED] {GFX1250: 0x2bc}
    VCvtScalef32SrPk8Fp8F16 "v_cvt_scalef32_sr_pk8_fp8_f16" [V64] [vector(4), B32, F32] [UNMODELLED] {GFX1250: 0x2bf}
    VCvtScalef32SrPk8Fp8Bf16 "v_cvt_scalef32_sr_pk8_fp8_bf16" [V64] [vector(4), B32, F32] [UNMODELLED] {GFX1250: 0x2c0}
    VCvtScalef32SrPk8Bf8F16 "v_cvt_scalef32_sr_pk8_bf8_f16" [V64] [vector(4), B32, F32] [UNMODELLED] {GFX1250: 0x2c1}
    VCvtScalef32SrPk8Bf8Bf16 "v_cvt_scalef32_sr_pk8_bf8_bf16" [V64] [vector(4), B32, F32] [UNMODELLED] {GFX1250: 0x2c2}
    VCvtScalef32SrPk16Fp6F32 "v_cvt_scalef32_sr_pk16_fp6_f32" [vector(3)] [vector(16), B32, F32] [UNMODELLED] {GFX1250: 0x2d3}
    VCvtScalef32SrPk16Bf6F32 "v_cvt_scalef32_sr_pk16_bf6_f32" [vector(3)] [vector(16), B32, F32] [UNMODELLED] {GFX1250: 0x2d4}
    VCvtScalef32SrPk16Fp6F16 "v_cvt_scalef32_sr_pk16_fp6_f16" [vector(3)] [vector(8), B32, F32] [UNMODELLED] {GFX1250: 0x2d5}
    VCvtScalef32SrPk16Bf6F16 "v_cvt_scalef32_sr_pk16_bf6_f16" [vector(3)] [vector(8), B32, F32] [UNMODELLED] {GFX1250: 0x2d6}
    VCvtScalef32SrPk16Fp6Bf16 "v_cvt_scalef32_sr_pk16_fp6_bf16" [vector(3)] [vector(8), B32, F32] [UNMODELLED] {GFX1250: 0x2d7}
    VCvtScalef32SrPk16Bf6Bf16 "v_cvt_scalef32_sr_pk16_bf6_bf16" [vector(3)] [vector(8), B32, F32] [UNMODELLED] {GFX1250: 0x2d8}
    VCvtSrPkBf16F32 "v_cvt_sr_pk_bf16_f32" [B32] [F32, F32, B32] [UNMODELLED] {GFX1250: 0x36e}
    VCvtSrPkF16F32 "v_cvt_sr_pk_f16_f32" [B32] [F32, F32, B32] [UNMODELLED] {GFX1250: 0x370}
}

Wmma Matrix {
    VWmmaF3232x16x128F4 "v_wmma_f32_32x16x128_f4" [MATRIX_C] [MATRIX_A, MATRIX_B, MATRIX_C] [UNMODELLED] (FP4_32X16X128) {GFX1250: 0x88}
    VSwmmacF3216x16x32F16 "v_swmmac_f32_16x16x32_f16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::F16, N::F16, N::F32)) {GFX120X: 0x50}
    VSwmmacF3216x16x32Bf16 "v_swmmac_f32_16x16x32_bf16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::Bf16, N::Bf16, N::F32)) {GFX120X: 0x51}
    VSwmmacF1616x16x32F16 "v_swmmac_f16_16x16x32_f16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::F16, N::F16, N::F16)) {GFX120X: 0x52}
    VSwmmacBf1616x16x32Bf16 "v_swmmac_bf16_16x16x32_bf16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::Bf16, N::Bf16, N::Bf16)) {GFX120X: 0x53}
    VSwmmacI3216x16x32Iu8 "v_swmmac_i32_16x16x32_iu8" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST CLAMP] (sparse(16, 32, N::I8, N::I8, N::I32)) {GFX120X: 0x54}
    VSwmmacI3216x16x32Iu4 "v_swmmac_i32_16x16x32_iu4" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST CLAMP] (sparse(16, 32, N::I4, N::I4, N::I32)) {GFX120X: 0x55}
    VSwmmacI3216x16x64Iu4 "v_swmmac_i32_16x16x64_iu4" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST CLAMP] (sparse(16, 64, N::I4, N::I4, N::I32)) {GFX120X: 0x56}
    VSwmmacF3216x16x32Fp8Fp8 "v_swmmac_f32_16x16x32_fp8_fp8" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::Fp8, N::Fp8, N::F32)) {GFX120X: 0x57}
    VSwmmacF3216x16x32Fp8Bf8 "v_swmmac_f32_16x16x32_fp8_bf8" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::Fp8, N::Bf8, N::F32)) {GFX120X: 0x58}
    VSwmmacF3216x16x32Bf8Fp8 "v_swmmac_f32_16x16x32_bf8_fp8" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::Bf8, N::Fp8, N::F32)) {GFX120X: 0x59}
    VSwmmacF3216x16x32Bf8Bf8 "v_swmmac_f32_16x16x32_bf8_bf8" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 32, N::Bf8, N::Bf8, N::F32)) {GFX120X: 0x5a}
    VSwmmacF3216x16x64F16 "v_swmmac_f32_16x16x64_f16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 64, N::F16, N::F16, N::F32)) {GFX1250: 0x65}
    VSwmmacF3216x16x64Bf16 "v_swmmac_f32_16x16x64_bf16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 64, N::Bf16, N::Bf16, N::F32)) {GFX1250: 0x66}
    VSwmmacF1616x16x64F16 "v_swmmac_f16_16x16x64_f16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 64, N::F16, N::F16, N::F16)) {GFX1250: 0x67}
    VSwmmacBf1616x16x64Bf16 "v_swmmac_bf16_16x16x64_bf16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 64, N::Bf16, N::Bf16, N::Bf16)) {GFX1250: 0x68}
    VSwmmacBf16f3216x16x64Bf16 "v_swmmac_bf16f32_16x16x64_bf16" [MATRIX_C] [MATRIX_A, MATRIX_B, V32] [UNMODELLED READS_DST] (sparse(16, 64, N::Bf16, N::Bf16, N::F32)) {GFX1250: 0x69}
    VSwmmacF3216x16x128Fp8Fp8 "v_swmmac_f32_16x16x128_fp8_fp8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Fp8, N::Fp8, N::F32)) {GFX1250: 0x73}
    VSwmmacF3216x16x128Fp8Bf8 "v_swmmac_f32_16x16x128_fp8_bf8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Fp8, N::Bf8, N::F32)) {GFX1250: 0x74}
    VSwmmacF3216x16x128Bf8Fp8 "v_swmmac_f32_16x16x128_bf8_fp8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Bf8, N::Fp8, N::F32)) {GFX1250: 0x75}
    VSwmmacF3216x16x128Bf8Bf8 "v_swmmac_f32_16x16x128_bf8_bf8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Bf8, N::Bf8, N::F32)) {GFX1250: 0x76}
    VSwmmacF1616x16x128Fp8Fp8 "v_swmmac_f16_16x16x128_fp8_fp8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Fp8, N::Fp8, N::F16)) {GFX1250: 0x77}
    VSwmmacF1616x16x128Fp8Bf8 "v_swmmac_f16_16x16x128_fp8_bf8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Fp8, N::Bf8, N::F16)) {GFX1250: 0x78}
    VSwmmacF1616x16x128Bf8Fp8 "v_swmmac_f16_16x16x128_bf8_fp8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Bf8, N::Fp8, N::F16)) {GFX1250: 0x79}
    VSwmmacF1616x16x128Bf8Bf8 "v_swmmac_f16_16x16x128_bf8_bf8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST] (sparse(16, 128, N::Bf8, N::Bf8, N::F16)) {GFX1250: 0x7a}
    VSwmmacI3216x16x128Iu8 "v_swmmac_i32_16x16x128_iu8" [MATRIX_C] [MATRIX_A, MATRIX_B, V64] [UNMODELLED READS_DST CLAMP] (sparse(16, 128, N::I8, N::I8, N::I32)) {GFX1250: 0x7b}
}

WmmaScaled Matrix {
    VWmmaScaleF3232x16x128F4 "v_wmma_scale_f32_32x16x128_f4" [MATRIX_C] [MATRIX_A, MATRIX_B, MATRIX_C, V32, V32] [UNMODELLED] (FP4_32X16X128) {GFX1250: 0x3588}
    VWmmaScale16F3232x16x128F4 "v_wmma_scale16_f32_32x16x128_f4" [MATRIX_C] [MATRIX_A, MATRIX_B, MATRIX_C, V64, V64] [UNMODELLED] (FP4_32X16X128) {GFX1250: 0x3a88}
}

Global Global {
    ClusterLoadB32 "cluster_load_b32" [data(1)] [ADDRESS, BASE] [UNMODELLED READS_M0] (Load(dwords(1))) {GFX1250: 0x67}
    ClusterLoadB64 "cluster_load_b64" [data(2)] [ADDRESS, BASE] [UNMODELLED READS_M0] (Load(dwords(2))) {GFX1250: 0x68}
    ClusterLoadB128 "cluster_load_b128" [data(4)] [ADDRESS, BASE] [UNMODELLED READS_M0] (Load(dwords(4))) {GFX1250: 0x69}
    ClusterLoadAsyncToLdsB8 "cluster_load_async_to_lds_b8" [] [LDS_ADDRESS, ADDRESS, BASE] [UNMODELLED READS_M0] (LoadToLds(BYTE)) {GFX1250: 0x6a}
    ClusterLoadAsyncToLdsB32 "cluster_load_async_to_lds_b32" [] [LDS_ADDRESS, ADDRESS, BASE] [UNMODELLED READS_M0] (LoadToLds(dwords(1))) {GFX1250: 0x6b}
    ClusterLoadAsyncToLdsB64 "cluster_load_async_to_lds_b64" [] [LDS_ADDRESS, ADDRESS, BASE] [UNMODELLED READS_M0] (LoadToLds(dwords(2))) {GFX1250: 0x6c}
    ClusterLoadAsyncToLdsB128 "cluster_load_async_to_lds_b128" [] [LDS_ADDRESS, ADDRESS, BASE] [UNMODELLED READS_M0] (LoadToLds(dwords(4))) {GFX1250: 0x6d}
}

    } };
}
