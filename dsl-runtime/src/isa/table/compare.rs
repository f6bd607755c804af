//! The rows of the vector comparisons.
//! The parent module explains the notation.

macro_rules! compare_rows {
    ($next:ident $($rest:tt)*) => { $next! { $($rest)*

Valu Valu {
    VCmpClassF32 "v_cmp_class_f32" [MASK] [F32, B32] [SIGNS DPP SDWA] (Compare(Class)) {GFX9: 0x10, GFX10: 0x88, GFX11_UP: 0x7e}
    VCmpxClassF32 "v_cmpx_class_f32" [MASK] [F32, B32] [WRITES_EXEC SIGNS DPP SDWA] (Compare(Class)) {GFX9: 0x11, GFX10: 0x98, GFX11_UP: 0xfe}
    VCmpClassF64 "v_cmp_class_f64" [MASK] [F64, B32] [SIGNS] (Compare(Class)) {GFX9: 0x12, GFX10: 0xa8, GFX11_UP: 0x7f}
    VCmpxClassF64 "v_cmpx_class_f64" [MASK] [F64, B32] [WRITES_EXEC SIGNS] (Compare(Class)) {GFX9: 0x13, GFX10: 0xb8, GFX11_UP: 0xff}
    VCmpClassF16 "v_cmp_class_f16" [MASK] [F16, B16] [SIGNS DPP SDWA] (Compare(Class)) {GFX9: 0x14, GFX10: 0x8f, GFX11_UP: 0x7d}
    VCmpxClassF16 "v_cmpx_class_f16" [MASK] [F16, B16] [WRITES_EXEC SIGNS DPP SDWA] (Compare(Class)) {GFX9: 0x15, GFX10: 0x9f, GFX11_UP: 0xfd}
    VCmpLtF16 "v_cmp_lt_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Lt)) {GFX9: 0x21, GFX10: 0xc9, GFX11_UP: 0x1}
    VCmpEqF16 "v_cmp_eq_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Eq)) {GFX9: 0x22, GFX10: 0xca, GFX11_UP: 0x2}
    VCmpLeF16 "v_cmp_le_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Le)) {GFX9: 0x23, GFX10: 0xcb, GFX11_UP: 0x3}
    VCmpGtF16 "v_cmp_gt_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Gt)) {GFX9: 0x24, GFX10: 0xcc, GFX11_UP: 0x4}
    VCmpLgF16 "v_cmp_lg_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Ne)) {GFX9: 0x25, GFX10: 0xcd, GFX11_UP: 0x5}
    VCmpGeF16 "v_cmp_ge_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Ge)) {GFX9: 0x26, GFX10: 0xce, GFX11_UP: 0x6}
    VCmpOF16 "v_cmp_o_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Ordered)) {GFX9: 0x27, GFX10: 0xcf, GFX11_UP: 0x7}
    VCmpUF16 "v_cmp_u_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(Unordered)) {GFX9: 0x28, GFX10: 0xe8, GFX11_UP: 0x8}
    VCmpNgeF16 "v_cmp_nge_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(NotGe)) {GFX9: 0x29, GFX10: 0xe9, GFX11_UP: 0x9}
    VCmpNlgF16 "v_cmp_nlg_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(NotNe)) {GFX9: 0x2a, GFX10: 0xea, GFX11_UP: 0xa}
    VCmpNgtF16 "v_cmp_ngt_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(NotGt)) {GFX9: 0x2b, GFX10: 0xeb, GFX11_UP: 0xb}
    VCmpNleF16 "v_cmp_nle_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(NotLe)) {GFX9: 0x2c, GFX10: 0xec, GFX11_UP: 0xc}
    VCmpNeqF16 "v_cmp_neq_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(NotEq)) {GFX9: 0x2d, GFX10: 0xed, GFX11_UP: 0xd}
    VCmpNltF16 "v_cmp_nlt_f16" [MASK] [F16, F16] [CLAMP SIGNS DPP SDWA] (Compare(NotLt)) {GFX9: 0x2e, GFX10: 0xee, GFX11_UP: 0xe}
    VCmpxLtF16 "v_cmpx_lt_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Lt)) {GFX9: 0x31, GFX10: 0xd9, GFX11_UP: 0x81}
    VCmpxEqF16 "v_cmpx_eq_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Eq)) {GFX9: 0x32, GFX10: 0xda, GFX11_UP: 0x82}
    VCmpxLeF16 "v_cmpx_le_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Le)) {GFX9: 0x33, GFX10: 0xdb, GFX11_UP: 0x83}
    VCmpxGtF16 "v_cmpx_gt_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Gt)) {GFX9: 0x34, GFX10: 0xdc, GFX11_UP: 0x84}
    VCmpxLgF16 "v_cmpx_lg_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Ne)) {GFX9: 0x35, GFX10: 0xdd, GFX11_UP: 0x85}
    VCmpxGeF16 "v_cmpx_ge_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Ge)) {GFX9: 0x36, GFX10: 0xde, GFX11_UP: 0x86}
    VCmpxOF16 "v_cmpx_o_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Ordered)) {GFX9: 0x37, GFX10: 0xdf, GFX11_UP: 0x87}
    VCmpxUF16 "v_cmpx_u_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Unordered)) {GFX9: 0x38, GFX10: 0xf8, GFX11_UP: 0x88}
    VCmpxNgeF16 "v_cmpx_nge_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotGe)) {GFX9: 0x39, GFX10: 0xf9, GFX11_UP: 0x89}
    VCmpxNlgF16 "v_cmpx_nlg_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotNe)) {GFX9: 0x3a, GFX10: 0xfa, GFX11_UP: 0x8a}
    VCmpxNgtF16 "v_cmpx_ngt_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotGt)) {GFX9: 0x3b, GFX10: 0xfb, GFX11_UP: 0x8b}
    VCmpxNleF16 "v_cmpx_nle_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotLe)) {GFX9: 0x3c, GFX10: 0xfc, GFX11_UP: 0x8c}
    VCmpxNeqF16 "v_cmpx_neq_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotEq)) {GFX9: 0x3d, GFX10: 0xfd, GFX11_UP: 0x8d}
    VCmpxNltF16 "v_cmpx_nlt_f16" [MASK] [F16, F16] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotLt)) {GFX9: 0x3e, GFX10: 0xfe, GFX11_UP: 0x8e}
    VCmpLtF32 "v_cmp_lt_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Lt)) {GFX9: 0x41, GFX10: 0x1, GFX11_UP: 0x11}
    VCmpEqF32 "v_cmp_eq_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Eq)) {GFX9: 0x42, GFX10: 0x2, GFX11_UP: 0x12}
    VCmpLeF32 "v_cmp_le_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Le)) {GFX9: 0x43, GFX10: 0x3, GFX11_UP: 0x13}
    VCmpGtF32 "v_cmp_gt_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Gt)) {GFX9: 0x44, GFX10: 0x4, GFX11_UP: 0x14}
    VCmpLgF32 "v_cmp_lg_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Ne)) {GFX9: 0x45, GFX10: 0x5, GFX11_UP: 0x15}
    VCmpGeF32 "v_cmp_ge_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Ge)) {GFX9: 0x46, GFX10: 0x6, GFX11_UP: 0x16}
    VCmpOF32 "v_cmp_o_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Ordered)) {GFX9: 0x47, GFX10: 0x7, GFX11_UP: 0x17}
    VCmpUF32 "v_cmp_u_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(Unordered)) {GFX9: 0x48, GFX10: 0x8, GFX11_UP: 0x18}
    VCmpNgeF32 "v_cmp_nge_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(NotGe)) {GFX9: 0x49, GFX10: 0x9, GFX11_UP: 0x19}
    VCmpNlgF32 "v_cmp_nlg_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(NotNe)) {GFX9: 0x4a, GFX10: 0xa, GFX11_UP: 0x1a}
    VCmpNgtF32 "v_cmp_ngt_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(NotGt)) {GFX9: 0x4b, GFX10: 0xb, GFX11_UP: 0x1b}
    VCmpNleF32 "v_cmp_nle_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(NotLe)) {GFX9: 0x4c, GFX10: 0xc, GFX11_UP: 0x1c}
    VCmpNeqF32 "v_cmp_neq_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(NotEq)) {GFX9: 0x4d, GFX10: 0xd, GFX11_UP: 0x1d}
    VCmpNltF32 "v_cmp_nlt_f32" [MASK] [F32, F32] [CLAMP SIGNS DPP SDWA] (Compare(NotLt)) {GFX9: 0x4e, GFX10: 0xe, GFX11_UP: 0x1e}
    VCmpxLtF32 "v_cmpx_lt_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Lt)) {GFX9: 0x51, GFX10: 0x11, GFX11_UP: 0x91}
    VCmpxEqF32 "v_cmpx_eq_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Eq)) {GFX9: 0x52, GFX10: 0x12, GFX11_UP: 0x92}
    VCmpxLeF32 "v_cmpx_le_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Le)) {GFX9: 0x53, GFX10: 0x13, GFX11_UP: 0x93}
    VCmpxGtF32 "v_cmpx_gt_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Gt)) {GFX9: 0x54, GFX10: 0x14, GFX11_UP: 0x94}
    VCmpxLgF32 "v_cmpx_lg_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Ne)) {GFX9: 0x55, GFX10: 0x15, GFX11_UP: 0x95}
    VCmpxGeF32 "v_cmpx_ge_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Ge)) {GFX9: 0x56, GFX10: 0x16, GFX11_UP: 0x96}
    VCmpxOF32 "v_cmpx_o_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Ordered)) {GFX9: 0x57, GFX10: 0x17, GFX11_UP: 0x97}
    VCmpxUF32 "v_cmpx_u_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(Unordered)) {GFX9: 0x58, GFX10: 0x18, GFX11_UP: 0x98}
    VCmpxNgeF32 "v_cmpx_nge_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotGe)) {GFX9: 0x59, GFX10: 0x19, GFX11_UP: 0x99}
    VCmpxNlgF32 "v_cmpx_nlg_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotNe)) {GFX9: 0x5a, GFX10: 0x1a, GFX11_UP: 0x9a}
    VCmpxNgtF32 "v_cmpx_ngt_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotGt)) {GFX9: 0x5b, GFX10: 0x1b, GFX11_UP: 0x9b}
    VCmpxNleF32 "v_cmpx_nle_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotLe)) {GFX9: 0x5c, GFX10: 0x1c, GFX11_UP: 0x9c}
    VCmpxNeqF32 "v_cmpx_neq_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotEq)) {GFX9: 0x5d, GFX10: 0x1d, GFX11_UP: 0x9d}
    VCmpxNltF32 "v_cmpx_nlt_f32" [MASK] [F32, F32] [WRITES_EXEC CLAMP SIGNS DPP SDWA] (Compare(NotLt)) {GFX9: 0x5e, GFX10: 0x1e, GFX11_UP: 0x9e}
    VCmpLtF64 "v_cmp_lt_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Lt)) {GFX9: 0x61, GFX10_UP: 0x21}
    VCmpEqF64 "v_cmp_eq_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Eq)) {GFX9: 0x62, GFX10_UP: 0x22}
    VCmpLeF64 "v_cmp_le_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Le)) {GFX9: 0x63, GFX10_UP: 0x23}
    VCmpGtF64 "v_cmp_gt_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Gt)) {GFX9: 0x64, GFX10_UP: 0x24}
    VCmpLgF64 "v_cmp_lg_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Ne)) {GFX9: 0x65, GFX10_UP: 0x25}
    VCmpGeF64 "v_cmp_ge_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Ge)) {GFX9: 0x66, GFX10_UP: 0x26}
    VCmpOF64 "v_cmp_o_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Ordered)) {GFX9: 0x67, GFX10_UP: 0x27}
    VCmpUF64 "v_cmp_u_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(Unordered)) {GFX9: 0x68, GFX10_UP: 0x28}
    VCmpNgeF64 "v_cmp_nge_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(NotGe)) {GFX9: 0x69, GFX10_UP: 0x29}
    VCmpNlgF64 "v_cmp_nlg_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(NotNe)) {GFX9: 0x6a, GFX10_UP: 0x2a}
    VCmpNgtF64 "v_cmp_ngt_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(NotGt)) {GFX9: 0x6b, GFX10_UP: 0x2b}
    VCmpNleF64 "v_cmp_nle_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(NotLe)) {GFX9: 0x6c, GFX10_UP: 0x2c}
    VCmpNeqF64 "v_cmp_neq_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(NotEq)) {GFX9: 0x6d, GFX10_UP: 0x2d}
    VCmpNltF64 "v_cmp_nlt_f64" [MASK] [F64, F64] [CLAMP SIGNS] (Compare(NotLt)) {GFX9: 0x6e, GFX10_UP: 0x2e}
    VCmpxLtF64 "v_cmpx_lt_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Lt)) {GFX9: 0x71, GFX10: 0x31, GFX11_UP: 0xa1}
    VCmpxEqF64 "v_cmpx_eq_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Eq)) {GFX9: 0x72, GFX10: 0x32, GFX11_UP: 0xa2}
    VCmpxLeF64 "v_cmpx_le_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Le)) {GFX9: 0x73, GFX10: 0x33, GFX11_UP: 0xa3}
    VCmpxGtF64 "v_cmpx_gt_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Gt)) {GFX9: 0x74, GFX10: 0x34, GFX11_UP: 0xa4}
    VCmpxLgF64 "v_cmpx_lg_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Ne)) {GFX9: 0x75, GFX10: 0x35, GFX11_UP: 0xa5}
    VCmpxGeF64 "v_cmpx_ge_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Ge)) {GFX9: 0x76, GFX10: 0x36, GFX11_UP: 0xa6}
    VCmpxOF64 "v_cmpx_o_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Ordered)) {GFX9: 0x77, GFX10: 0x37, GFX11_UP: 0xa7}
    VCmpxUF64 "v_cmpx_u_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(Unordered)) {GFX9: 0x78, GFX10: 0x38, GFX11_UP: 0xa8}
    VCmpxNgeF64 "v_cmpx_nge_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(NotGe)) {GFX9: 0x79, GFX10: 0x39, GFX11_UP: 0xa9}
    VCmpxNlgF64 "v_cmpx_nlg_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(NotNe)) {GFX9: 0x7a, GFX10: 0x3a, GFX11_UP: 0xaa}
    VCmpxNgtF64 "v_cmpx_ngt_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(NotGt)) {GFX9: 0x7b, GFX10: 0x3b, GFX11_UP: 0xab}
    VCmpxNleF64 "v_cmpx_nle_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(NotLe)) {GFX9: 0x7c, GFX10: 0x3c, GFX11_UP: 0xac}
    VCmpxNeqF64 "v_cmpx_neq_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(NotEq)) {GFX9: 0x7d, GFX10: 0x3d, GFX11_UP: 0xad}
    VCmpxNltF64 "v_cmpx_nlt_f64" [MASK] [F64, F64] [WRITES_EXEC CLAMP SIGNS] (Compare(NotLt)) {GFX9: 0x7e, GFX10: 0x3e, GFX11_UP: 0xae}
    VCmpLtI16 "v_cmp_lt_i16" [MASK] [I16, I16] [DPP SDWA] (Compare(Lt)) {GFX9: 0xa1, GFX10: 0x89, GFX11_UP: 0x31}
    VCmpEqI16 "v_cmp_eq_i16" [MASK] [I16, I16] [DPP SDWA] (Compare(Eq)) {GFX9: 0xa2, GFX10: 0x8a, GFX11_UP: 0x32}
    VCmpLeI16 "v_cmp_le_i16" [MASK] [I16, I16] [DPP SDWA] (Compare(Le)) {GFX9: 0xa3, GFX10: 0x8b, GFX11_UP: 0x33}
    VCmpGtI16 "v_cmp_gt_i16" [MASK] [I16, I16] [DPP SDWA] (Compare(Gt)) {GFX9: 0xa4, GFX10: 0x8c, GFX11_UP: 0x34}
    VCmpNeI16 "v_cmp_ne_i16" [MASK] [I16, I16] [DPP SDWA] (Compare(Ne)) {GFX9: 0xa5, GFX10: 0x8d, GFX11_UP: 0x35}
    VCmpGeI16 "v_cmp_ge_i16" [MASK] [I16, I16] [DPP SDWA] (Compare(Ge)) {GFX9: 0xa6, GFX10: 0x8e, GFX11_UP: 0x36}
    VCmpLtU16 "v_cmp_lt_u16" [MASK] [B16, B16] [DPP SDWA] (Compare(Lt)) {GFX9 | GFX10: 0xa9, GFX11_UP: 0x39}
    VCmpEqU16 "v_cmp_eq_u16" [MASK] [B16, B16] [DPP SDWA] (Compare(Eq)) {GFX9 | GFX10: 0xaa, GFX11_UP: 0x3a}
    VCmpLeU16 "v_cmp_le_u16" [MASK] [B16, B16] [DPP SDWA] (Compare(Le)) {GFX9 | GFX10: 0xab, GFX11_UP: 0x3b}
    VCmpGtU16 "v_cmp_gt_u16" [MASK] [B16, B16] [DPP SDWA] (Compare(Gt)) {GFX9 | GFX10: 0xac, GFX11_UP: 0x3c}
    VCmpNeU16 "v_cmp_ne_u16" [MASK] [B16, B16] [DPP SDWA] (Compare(Ne)) {GFX9 | GFX10: 0xad, GFX11_UP: 0x3d}
    VCmpGeU16 "v_cmp_ge_u16" [MASK] [B16, B16] [DPP SDWA] (Compare(Ge)) {GFX9 | GFX10: 0xae, GFX11_UP: 0x3e}
    VCmpxLtI16 "v_cmpx_lt_i16" [MASK] [I16, I16] [WRITES_EXEC DPP SDWA] (Compare(Lt)) {GFX10: 0x99, GFX9 | GFX11_UP: 0xb1}
    VCmpxEqI16 "v_cmpx_eq_i16" [MASK] [I16, I16] [WRITES_EXEC DPP SDWA] (Compare(Eq)) {GFX10: 0x9a, GFX9 | GFX11_UP: 0xb2}
    VCmpxLeI16 "v_cmpx_le_i16" [MASK] [I16, I16] [WRITES_EXEC DPP SDWA] (Compare(Le)) {GFX10: 0x9b, GFX9 | GFX11_UP: 0xb3}
    VCmpxGtI16 "v_cmpx_gt_i16" [MASK] [I16, I16] [WRITES_EXEC DPP SDWA] (Compare(Gt)) {GFX10: 0x9c, GFX9 | GFX11_UP: 0xb4}
    VCmpxNeI16 "v_cmpx_ne_i16" [MASK] [I16, I16] [WRITES_EXEC DPP SDWA] (Compare(Ne)) {GFX10: 0x9d, GFX9 | GFX11_UP: 0xb5}
    VCmpxGeI16 "v_cmpx_ge_i16" [MASK] [I16, I16] [WRITES_EXEC DPP SDWA] (Compare(Ge)) {GFX10: 0x9e, GFX9 | GFX11_UP: 0xb6}
    VCmpxLtU16 "v_cmpx_lt_u16" [MASK] [B16, B16] [WRITES_EXEC DPP SDWA] (Compare(Lt)) {ALL: 0xb9}
    VCmpxEqU16 "v_cmpx_eq_u16" [MASK] [B16, B16] [WRITES_EXEC DPP SDWA] (Compare(Eq)) {ALL: 0xba}
    VCmpxLeU16 "v_cmpx_le_u16" [MASK] [B16, B16] [WRITES_EXEC DPP SDWA] (Compare(Le)) {ALL: 0xbb}
    VCmpxGtU16 "v_cmpx_gt_u16" [MASK] [B16, B16] [WRITES_EXEC DPP SDWA] (Compare(Gt)) {ALL: 0xbc}
    VCmpxNeU16 "v_cmpx_ne_u16" [MASK] [B16, B16] [WRITES_EXEC DPP SDWA] (Compare(Ne)) {ALL: 0xbd}
    VCmpxGeU16 "v_cmpx_ge_u16" [MASK] [B16, B16] [WRITES_EXEC DPP SDWA] (Compare(Ge)) {ALL: 0xbe}
    VCmpLtI32 "v_cmp_lt_i32" [MASK] [I32, I32] [DPP SDWA] (Compare(Lt)) {GFX9: 0xc1, GFX10: 0x81, GFX11_UP: 0x41}
    VCmpEqI32 "v_cmp_eq_i32" [MASK] [I32, I32] [DPP SDWA] (Compare(Eq)) {GFX9: 0xc2, GFX10: 0x82, GFX11_UP: 0x42}
    VCmpLeI32 "v_cmp_le_i32" [MASK] [I32, I32] [DPP SDWA] (Compare(Le)) {GFX9: 0xc3, GFX10: 0x83, GFX11_UP: 0x43}
    VCmpGtI32 "v_cmp_gt_i32" [MASK] [I32, I32] [DPP SDWA] (Compare(Gt)) {GFX9: 0xc4, GFX10: 0x84, GFX11_UP: 0x44}
    VCmpNeI32 "v_cmp_ne_i32" [MASK] [I32, I32] [DPP SDWA] (Compare(Ne)) {GFX9: 0xc5, GFX10: 0x85, GFX11_UP: 0x45}
    VCmpGeI32 "v_cmp_ge_i32" [MASK] [I32, I32] [DPP SDWA] (Compare(Ge)) {GFX9: 0xc6, GFX10: 0x86, GFX11_UP: 0x46}
    VCmpLtU32 "v_cmp_lt_u32" [MASK] [B32, B32] [DPP SDWA] (Compare(Lt)) {GFX9: 0xc9, GFX10: 0xc1, GFX11_UP: 0x49}
    VCmpEqU32 "v_cmp_eq_u32" [MASK] [B32, B32] [DPP SDWA] (Compare(Eq)) {GFX9: 0xca, GFX10: 0xc2, GFX11_UP: 0x4a}
    VCmpLeU32 "v_cmp_le_u32" [MASK] [B32, B32] [DPP SDWA] (Compare(Le)) {GFX9: 0xcb, GFX10: 0xc3, GFX11_UP: 0x4b}
    VCmpGtU32 "v_cmp_gt_u32" [MASK] [B32, B32] [DPP SDWA] (Compare(Gt)) {GFX9: 0xcc, GFX10: 0xc4, GFX11_UP: 0x4c}
    VCmpNeU32 "v_cmp_ne_u32" [MASK] [B32, B32] [DPP SDWA] (Compare(Ne)) {GFX9: 0xcd, GFX10: 0xc5, GFX11_UP: 0x4d}
    VCmpGeU32 "v_cmp_ge_u32" [MASK] [B32, B32] [DPP SDWA] (Compare(Ge)) {GFX9: 0xce, GFX10: 0xc6, GFX11_UP: 0x4e}
    VCmpxLtI32 "v_cmpx_lt_i32" [MASK] [I32, I32] [WRITES_EXEC DPP SDWA] (Compare(Lt)) {GFX9: 0xd1, GFX10: 0x91, GFX11_UP: 0xc1}
    VCmpxEqI32 "v_cmpx_eq_i32" [MASK] [I32, I32] [WRITES_EXEC DPP SDWA] (Compare(Eq)) {GFX9: 0xd2, GFX10: 0x92, GFX11_UP: 0xc2}
    VCmpxLeI32 "v_cmpx_le_i32" [MASK] [I32, I32] [WRITES_EXEC DPP SDWA] (Compare(Le)) {GFX9: 0xd3, GFX10: 0x93, GFX11_UP: 0xc3}
    VCmpxGtI32 "v_cmpx_gt_i32" [MASK] [I32, I32] [WRITES_EXEC DPP SDWA] (Compare(Gt)) {GFX9: 0xd4, GFX10: 0x94, GFX11_UP: 0xc4}
    VCmpxNeI32 "v_cmpx_ne_i32" [MASK] [I32, I32] [WRITES_EXEC DPP SDWA] (Compare(Ne)) {GFX9: 0xd5, GFX10: 0x95, GFX11_UP: 0xc5}
    VCmpxGeI32 "v_cmpx_ge_i32" [MASK] [I32, I32] [WRITES_EXEC DPP SDWA] (Compare(Ge)) {GFX9: 0xd6, GFX10: 0x96, GFX11_UP: 0xc6}
    VCmpxLtU32 "v_cmpx_lt_u32" [MASK] [B32, B32] [WRITES_EXEC DPP SDWA] (Compare(Lt)) {GFX9: 0xd9, GFX10: 0xd1, GFX11_UP: 0xc9}
    VCmpxEqU32 "v_cmpx_eq_u32" [MASK] [B32, B32] [WRITES_EXEC DPP SDWA] (Compare(Eq)) {GFX9: 0xda, GFX10: 0xd2, GFX11_UP: 0xca}
    VCmpxLeU32 "v_cmpx_le_u32" [MASK] [B32, B32] [WRITES_EXEC DPP SDWA] (Compare(Le)) {GFX9: 0xdb, GFX10: 0xd3, GFX11_UP: 0xcb}
    VCmpxGtU32 "v_cmpx_gt_u32" [MASK] [B32, B32] [WRITES_EXEC DPP SDWA] (Compare(Gt)) {GFX9: 0xdc, GFX10: 0xd4, GFX11_UP: 0xcc}
    VCmpxNeU32 "v_cmpx_ne_u32" [MASK] [B32, B32] [WRITES_EXEC DPP SDWA] (Compare(Ne)) {GFX9: 0xdd, GFX10: 0xd5, GFX11_UP: 0xcd}
    VCmpxGeU32 "v_cmpx_ge_u32" [MASK] [B32, B32] [WRITES_EXEC DPP SDWA] (Compare(Ge)) {GFX9: 0xde, GFX10: 0xd6, GFX11_UP: 0xce}
    VCmpLtI64 "v_cmp_lt_i64" [MASK] [I64, I64] [] (Compare(Lt)) {GFX9: 0xe1, GFX10: 0xa1, GFX11_UP: 0x51}
    VCmpEqI64 "v_cmp_eq_i64" [MASK] [I64, I64] [] (Compare(Eq)) {GFX9: 0xe2, GFX10: 0xa2, GFX11_UP: 0x52}
    VCmpLeI64 "v_cmp_le_i64" [MASK] [I64, I64] [] (Compare(Le)) {GFX9: 0xe3, GFX10: 0xa3, GFX11_UP: 0x53}
    VCmpGtI64 "v_cmp_gt_i64" [MASK] [I64, I64] [] (Compare(Gt)) {GFX9: 0xe4, GFX10: 0xa4, GFX11_UP: 0x54}
    VCmpNeI64 "v_cmp_ne_i64" [MASK] [I64, I64] [] (Compare(Ne)) {GFX9: 0xe5, GFX10: 0xa5, GFX11_UP: 0x55}
    VCmpGeI64 "v_cmp_ge_i64" [MASK] [I64, I64] [] (Compare(Ge)) {GFX9: 0xe6, GFX10: 0xa6, GFX11_UP: 0x56}
    VCmpLtU64 "v_cmp_lt_u64" [MASK] [B64, B64] [] (Compare(Lt)) {GFX9: 0xe9, GFX10: 0xe1, GFX11_UP: 0x59}
    VCmpEqU64 "v_cmp_eq_u64" [MASK] [B64, B64] [] (Compare(Eq)) {GFX9: 0xea, GFX10: 0xe2, GFX11_UP: 0x5a}
    VCmpLeU64 "v_cmp_le_u64" [MASK] [B64, B64] [] (Compare(Le)) {GFX9: 0xeb, GFX10: 0xe3, GFX11_UP: 0x5b}
    VCmpGtU64 "v_cmp_gt_u64" [MASK] [B64, B64] [] (Compare(Gt)) {GFX9: 0xec, GFX10: 0xe4, GFX11_UP: 0x5c}
    VCmpNeU64 "v_cmp_ne_u64" [MASK] [B64, B64] [] (Compare(Ne)) {GFX9: 0xed, GFX10: 0xe5, GFX11_UP: 0x5d}
    VCmpGeU64 "v_cmp_ge_u64" [MASK] [B64, B64] [] (Compare(Ge)) {GFX9: 0xee, GFX10: 0xe6, GFX11_UP: 0x5e}
    VCmpxLtI64 "v_cmpx_lt_i64" [MASK] [I64, I64] [WRITES_EXEC] (Compare(Lt)) {GFX9: 0xf1, GFX10: 0xb1, GFX11_UP: 0xd1}
    VCmpxEqI64 "v_cmpx_eq_i64" [MASK] [I64, I64] [WRITES_EXEC] (Compare(Eq)) {GFX9: 0xf2, GFX10: 0xb2, GFX11_UP: 0xd2}
    VCmpxLeI64 "v_cmpx_le_i64" [MASK] [I64, I64] [WRITES_EXEC] (Compare(Le)) {GFX9: 0xf3, GFX10: 0xb3, GFX11_UP: 0xd3}
    VCmpxGtI64 "v_cmpx_gt_i64" [MASK] [I64, I64] [WRITES_EXEC] (Compare(Gt)) {GFX9: 0xf4, GFX10: 0xb4, GFX11_UP: 0xd4}
    VCmpxNeI64 "v_cmpx_ne_i64" [MASK] [I64, I64] [WRITES_EXEC] (Compare(Ne)) {GFX9: 0xf5, GFX10: 0xb5, GFX11_UP: 0xd5}
    VCmpxGeI64 "v_cmpx_ge_i64" [MASK] [I64, I64] [WRITES_EXEC] (Compare(Ge)) {GFX9: 0xf6, GFX10: 0xb6, GFX11_UP: 0xd6}
    VCmpxLtU64 "v_cmpx_lt_u64" [MASK] [B64, B64] [WRITES_EXEC] (Compare(Lt)) {GFX9: 0xf9, GFX10: 0xf1, GFX11_UP: 0xd9}
    VCmpxEqU64 "v_cmpx_eq_u64" [MASK] [B64, B64] [WRITES_EXEC] (Compare(Eq)) {GFX9: 0xfa, GFX10: 0xf2, GFX11_UP: 0xda}
    VCmpxLeU64 "v_cmpx_le_u64" [MASK] [B64, B64] [WRITES_EXEC] (Compare(Le)) {GFX9: 0xfb, GFX10: 0xf3, GFX11_UP: 0xdb}
    VCmpxGtU64 "v_cmpx_gt_u64" [MASK] [B64, B64] [WRITES_EXEC] (Compare(Gt)) {GFX9: 0xfc, GFX10: 0xf4, GFX11_UP: 0xdc}
    VCmpxNeU64 "v_cmpx_ne_u64" [MASK] [B64, B64] [WRITES_EXEC] (Compare(Ne)) {GFX9: 0xfd, GFX10: 0xf5, GFX11_UP: 0xdd}
    VCmpxGeU64 "v_cmpx_ge_u64" [MASK] [B64, B64] [WRITES_EXEC] (Compare(Ge)) {GFX9: 0xfe, GFX10: 0xf6, GFX11_UP: 0xde}
}

    } };
}
