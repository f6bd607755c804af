//! The rows of the LDS instructions.
//! The parent module explains the notation.

macro_rules! lds_rows {
    ($next:ident $($rest:tt)*) => { $next! { $($rest)*

Ds Ds {
    DsAddU32 "ds_add_u32" [] [ADDRESS, data(1)] [] (Atomic(Add, Type::B32)) {ALL: 0x0}
    DsSubU32 "ds_sub_u32" [] [ADDRESS, data(1)] [] (Atomic(Sub, Type::B32)) {ALL: 0x1}
    DsRsubU32 "ds_rsub_u32" [] [ADDRESS, data(1)] [] (Atomic(SubFrom, Type::B32)) {ALL: 0x2}
    DsIncU32 "ds_inc_u32" [] [ADDRESS, data(1)] [] (Atomic(Inc, Type::B32)) {ALL: 0x3}
    DsDecU32 "ds_dec_u32" [] [ADDRESS, data(1)] [] (Atomic(Dec, Type::B32)) {ALL: 0x4}
    DsMinI32 "ds_min_i32" [] [ADDRESS, data(1)] [] (Atomic(Min, Type::I32)) {ALL: 0x5}
    DsMaxI32 "ds_max_i32" [] [ADDRESS, data(1)] [] (Atomic(Max, Type::I32)) {ALL: 0x6}
    DsMinU32 "ds_min_u32" [] [ADDRESS, data(1)] [] (Atomic(Min, Type::B32)) {ALL: 0x7}
    DsMaxU32 "ds_max_u32" [] [ADDRESS, data(1)] [] (Atomic(Max, Type::B32)) {ALL: 0x8}
    DsAndB32 "ds_and_b32" [] [ADDRESS, data(1)] [] (Atomic(And, Type::B32)) {ALL: 0x9}
    DsOrB32 "ds_or_b32" [] [ADDRESS, data(1)] [] (Atomic(Or, Type::B32)) {ALL: 0xa}
    DsXorB32 "ds_xor_b32" [] [ADDRESS, data(1)] [] (Atomic(Xor, Type::B32)) {ALL: 0xb}
    DsMskorB32 "ds_mskor_b32" [] [ADDRESS, data(1), data(1)] [] (Atomic(MaskOr, Type::B32)) {ALL: 0xc}
    DsStoreB32 "ds_store_b32" [] [ADDRESS, data(1)] [] (Store(dwords(1))) {GFX9 | GFX10: 0xd "ds_write_b32", GFX11_UP: 0xd}
    DsStore2addrB32 "ds_store_2addr_b32" [] [ADDRESS, data(1), data(1)] [] (StorePair(dwords(1), 1)) {GFX9 | GFX10: 0xe "ds_write2_b32", GFX11_UP: 0xe}
    DsStore2addrStride64B32 "ds_store_2addr_stride64_b32" [] [ADDRESS, data(1), data(1)] [] (StorePair(dwords(1), 64)) {GFX9 | GFX10: 0xf "ds_write2st64_b32", GFX11_UP: 0xf}
    DsCmpstB32 "ds_cmpst_b32" [] [ADDRESS, data(1), data(1)] [] (Atomic(CompareFirstSwap, Type::B32)) {GFX9 | GFX10: 0x10}
    DsMinF32 "ds_min_f32" [] [ADDRESS, data(1)] [] (Atomic(Min, Type::F32)) {GFX9 | GFX10 | GFX11: 0x12, GFX12: 0x12 "ds_min_num_f32"}
    DsMaxF32 "ds_max_f32" [] [ADDRESS, data(1)] [] (Atomic(Max, Type::F32)) {GFX9 | GFX10 | GFX11: 0x13, GFX12: 0x13 "ds_max_num_f32"}
    DsAddF32 "ds_add_f32" [] [ADDRESS, data(1)] [] (Atomic(Add, Type::F32)) {ALL: 0x15}
    DsStoreAddtidB32 "ds_store_addtid_b32" [] [data(1)] [READS_M0] (Store(dwords(1))) {GFX9: 0x1d "ds_write_addtid_b32", GFX10: 0xb0 "ds_write_addtid_b32", GFX11_UP: 0xb0}
    DsStoreB8 "ds_store_b8" [] [ADDRESS, data(1)] [] (Store(BYTE)) {GFX9 | GFX10: 0x1e "ds_write_b8", GFX11_UP: 0x1e}
    DsStoreB16 "ds_store_b16" [] [ADDRESS, data(1)] [] (Store(SHORT)) {GFX9 | GFX10: 0x1f "ds_write_b16", GFX11_UP: 0x1f}
    DsAddRtnU32 "ds_add_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Add, Type::B32)) {ALL: 0x20}
    DsSubRtnU32 "ds_sub_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Sub, Type::B32)) {ALL: 0x21}
    DsRsubRtnU32 "ds_rsub_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(SubFrom, Type::B32)) {ALL: 0x22}
    DsIncRtnU32 "ds_inc_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Inc, Type::B32)) {ALL: 0x23}
    DsDecRtnU32 "ds_dec_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Dec, Type::B32)) {ALL: 0x24}
    DsMinRtnI32 "ds_min_rtn_i32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Min, Type::I32)) {ALL: 0x25}
    DsMaxRtnI32 "ds_max_rtn_i32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Max, Type::I32)) {ALL: 0x26}
    DsMinRtnU32 "ds_min_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Min, Type::B32)) {ALL: 0x27}
    DsMaxRtnU32 "ds_max_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Max, Type::B32)) {ALL: 0x28}
    DsAndRtnB32 "ds_and_rtn_b32" [data(1)] [ADDRESS, data(1)] [] (Atomic(And, Type::B32)) {ALL: 0x29}
    DsOrRtnB32 "ds_or_rtn_b32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Or, Type::B32)) {ALL: 0x2a}
    DsXorRtnB32 "ds_xor_rtn_b32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Xor, Type::B32)) {ALL: 0x2b}
    DsMskorRtnB32 "ds_mskor_rtn_b32" [data(1)] [ADDRESS, data(1), data(1)] [] (Atomic(MaskOr, Type::B32)) {ALL: 0x2c}
    DsStorexchgRtnB32 "ds_storexchg_rtn_b32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Swap, Type::B32)) {GFX9 | GFX10: 0x2d "ds_wrxchg_rtn_b32", GFX11_UP: 0x2d}
    DsCmpstRtnB32 "ds_cmpst_rtn_b32" [data(1)] [ADDRESS, data(1), data(1)] [] (Atomic(CompareFirstSwap, Type::B32)) {GFX9 | GFX10: 0x30}
    DsMinRtnF32 "ds_min_rtn_f32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Min, Type::F32)) {GFX9 | GFX10 | GFX11: 0x32, GFX12: 0x32 "ds_min_num_rtn_f32"}
    DsMaxRtnF32 "ds_max_rtn_f32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Max, Type::F32)) {GFX9 | GFX10 | GFX11: 0x33, GFX12: 0x33 "ds_max_num_rtn_f32"}
    DsAddRtnF32 "ds_add_rtn_f32" [data(1)] [ADDRESS, data(1)] [] (Atomic(Add, Type::F32)) {GFX9: 0x35, GFX10: 0x55, GFX11_UP: 0x79}
    DsLoadB32 "ds_load_b32" [data(1)] [ADDRESS] [] (Load(dwords(1))) {GFX9 | GFX10: 0x36 "ds_read_b32", GFX11_UP: 0x36}
    DsLoad2addrB32 "ds_load_2addr_b32" [data(2)] [ADDRESS] [] (LoadPair(dwords(1), 1)) {GFX9 | GFX10: 0x37 "ds_read2_b32", GFX11_UP: 0x37}
    DsLoad2addrStride64B32 "ds_load_2addr_stride64_b32" [data(2)] [ADDRESS] [] (LoadPair(dwords(1), 64)) {GFX9 | GFX10: 0x38 "ds_read2st64_b32", GFX11_UP: 0x38}
    DsLoadI8 "ds_load_i8" [data(1)] [ADDRESS] [] (Load(SIGNED_BYTE)) {GFX9 | GFX10: 0x39 "ds_read_i8", GFX11_UP: 0x39}
    DsLoadU8 "ds_load_u8" [data(1)] [ADDRESS] [] (Load(BYTE)) {GFX9 | GFX10: 0x3a "ds_read_u8", GFX11_UP: 0x3a}
    DsLoadI16 "ds_load_i16" [data(1)] [ADDRESS] [] (Load(SIGNED_SHORT)) {GFX9 | GFX10: 0x3b "ds_read_i16", GFX11_UP: 0x3b}
    DsLoadU16 "ds_load_u16" [data(1)] [ADDRESS] [] (Load(SHORT)) {GFX9 | GFX10: 0x3c "ds_read_u16", GFX11_UP: 0x3c}
    DsSwizzleB32 "ds_swizzle_b32" [data(1)] [ADDRESS] [] {GFX9: 0x3d, GFX10_UP: 0x35}
    DsPermuteB32 "ds_permute_b32" [data(1)] [ADDRESS, data(1)] [] {GFX9: 0x3e, GFX10_UP: 0xb2}
    DsBpermuteB32 "ds_bpermute_b32" [data(1)] [ADDRESS, data(1)] [] {GFX9: 0x3f, GFX10_UP: 0xb3}
    DsAddU64 "ds_add_u64" [] [ADDRESS, data(2)] [] (Atomic(Add, Type::B64)) {ALL: 0x40}
    DsSubU64 "ds_sub_u64" [] [ADDRESS, data(2)] [] (Atomic(Sub, Type::B64)) {ALL: 0x41}
    DsRsubU64 "ds_rsub_u64" [] [ADDRESS, data(2)] [] (Atomic(SubFrom, Type::B64)) {ALL: 0x42}
    DsIncU64 "ds_inc_u64" [] [ADDRESS, data(2)] [] (Atomic(Inc, Type::B64)) {ALL: 0x43}
    DsDecU64 "ds_dec_u64" [] [ADDRESS, data(2)] [] (Atomic(Dec, Type::B64)) {ALL: 0x44}
    DsMinI64 "ds_min_i64" [] [ADDRESS, data(2)] [] (Atomic(Min, Type::I64)) {ALL: 0x45}
    DsMaxI64 "ds_max_i64" [] [ADDRESS, data(2)] [] (Atomic(Max, Type::I64)) {ALL: 0x46}
    DsMinU64 "ds_min_u64" [] [ADDRESS, data(2)] [] (Atomic(Min, Type::B64)) {ALL: 0x47}
    DsMaxU64 "ds_max_u64" [] [ADDRESS, data(2)] [] (Atomic(Max, Type::B64)) {ALL: 0x48}
    DsAndB64 "ds_and_b64" [] [ADDRESS, data(2)] [] (Atomic(And, Type::B64)) {ALL: 0x49}
    DsOrB64 "ds_or_b64" [] [ADDRESS, data(2)] [] (Atomic(Or, Type::B64)) {ALL: 0x4a}
    DsXorB64 "ds_xor_b64" [] [ADDRESS, data(2)] [] (Atomic(Xor, Type::B64)) {ALL: 0x4b}
    DsMskorB64 "ds_mskor_b64" [] [ADDRESS, data(2), data(2)] [] (Atomic(MaskOr, Type::B64)) {ALL: 0x4c}
    DsStoreB64 "ds_store_b64" [] [ADDRESS, data(2)] [] (Store(dwords(2))) {GFX9 | GFX10: 0x4d "ds_write_b64", GFX11_UP: 0x4d}
    DsStore2addrB64 "ds_store_2addr_b64" [] [ADDRESS, data(2), data(2)] [] (StorePair(dwords(2), 1)) {GFX9 | GFX10: 0x4e "ds_write2_b64", GFX11_UP: 0x4e}
    DsStore2addrStride64B64 "ds_store_2addr_stride64_b64" [] [ADDRESS, data(2), data(2)] [] (StorePair(dwords(2), 64)) {GFX9 | GFX10: 0x4f "ds_write2st64_b64", GFX11_UP: 0x4f}
    DsCmpstB64 "ds_cmpst_b64" [] [ADDRESS, data(2), data(2)] [] (Atomic(CompareFirstSwap, Type::B64)) {GFX9 | GFX10: 0x50}
    DsMinF64 "ds_min_f64" [] [ADDRESS, data(2)] [] (Atomic(Min, Type::F64)) {GFX9 | GFX10 | GFX11: 0x52, GFX12: 0x52 "ds_min_num_f64"}
    DsMaxF64 "ds_max_f64" [] [ADDRESS, data(2)] [] (Atomic(Max, Type::F64)) {GFX9 | GFX10 | GFX11: 0x53, GFX12: 0x53 "ds_max_num_f64"}
    DsStoreB8D16Hi "ds_store_b8_d16_hi" [] [ADDRESS, data(1)] [] (Store(BYTE.high())) {GFX9: 0x54 "ds_write_b8_d16_hi", GFX10: 0xa0 "ds_write_b8_d16_hi", GFX11_UP: 0xa0}
    DsStoreB16D16Hi "ds_store_b16_d16_hi" [] [ADDRESS, data(1)] [] (Store(SHORT.high())) {GFX9: 0x55 "ds_write_b16_d16_hi", GFX10: 0xa1 "ds_write_b16_d16_hi", GFX11_UP: 0xa1}
    DsLoadU8D16 "ds_load_u8_d16" [data(1)] [ADDRESS] [READS_DST] (Load(BYTE.low())) {GFX9: 0x56 "ds_read_u8_d16", GFX10: 0xa2 "ds_read_u8_d16", GFX11_UP: 0xa2}
    DsLoadU8D16Hi "ds_load_u8_d16_hi" [data(1)] [ADDRESS] [READS_DST] (Load(BYTE.high())) {GFX9: 0x57 "ds_read_u8_d16_hi", GFX10: 0xa3 "ds_read_u8_d16_hi", GFX11_UP: 0xa3}
    DsLoadI8D16 "ds_load_i8_d16" [data(1)] [ADDRESS] [READS_DST] (Load(SIGNED_BYTE.low())) {GFX9: 0x58 "ds_read_i8_d16", GFX10: 0xa4 "ds_read_i8_d16", GFX11_UP: 0xa4}
    DsLoadI8D16Hi "ds_load_i8_d16_hi" [data(1)] [ADDRESS] [READS_DST] (Load(SIGNED_BYTE.high())) {GFX9: 0x59 "ds_read_i8_d16_hi", GFX10: 0xa5 "ds_read_i8_d16_hi", GFX11_UP: 0xa5}
    DsLoadU16D16 "ds_load_u16_d16" [data(1)] [ADDRESS] [READS_DST] (Load(SHORT.low())) {GFX9: 0x5a "ds_read_u16_d16", GFX10: 0xa6 "ds_read_u16_d16", GFX11_UP: 0xa6}
    DsLoadU16D16Hi "ds_load_u16_d16_hi" [data(1)] [ADDRESS] [READS_DST] (Load(SHORT.high())) {GFX9: 0x5b "ds_read_u16_d16_hi", GFX10: 0xa7 "ds_read_u16_d16_hi", GFX11_UP: 0xa7}
    DsAddF64 "ds_add_f64" [] [ADDRESS, data(2)] [] (Atomic(Add, Type::F64)) {CDNA2_UP: 0x5c, GFX1250: 0x54}
    DsAddRtnU64 "ds_add_rtn_u64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Add, Type::B64)) {ALL: 0x60}
    DsSubRtnU64 "ds_sub_rtn_u64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Sub, Type::B64)) {ALL: 0x61}
    DsRsubRtnU64 "ds_rsub_rtn_u64" [data(2)] [ADDRESS, data(2)] [] (Atomic(SubFrom, Type::B64)) {ALL: 0x62}
    DsIncRtnU64 "ds_inc_rtn_u64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Inc, Type::B64)) {ALL: 0x63}
    DsDecRtnU64 "ds_dec_rtn_u64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Dec, Type::B64)) {ALL: 0x64}
    DsMinRtnI64 "ds_min_rtn_i64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Min, Type::I64)) {ALL: 0x65}
    DsMaxRtnI64 "ds_max_rtn_i64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Max, Type::I64)) {ALL: 0x66}
    DsMinRtnU64 "ds_min_rtn_u64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Min, Type::B64)) {ALL: 0x67}
    DsMaxRtnU64 "ds_max_rtn_u64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Max, Type::B64)) {ALL: 0x68}
    DsAndRtnB64 "ds_and_rtn_b64" [data(2)] [ADDRESS, data(2)] [] (Atomic(And, Type::B64)) {ALL: 0x69}
    DsOrRtnB64 "ds_or_rtn_b64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Or, Type::B64)) {ALL: 0x6a}
    DsXorRtnB64 "ds_xor_rtn_b64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Xor, Type::B64)) {ALL: 0x6b}
    DsMskorRtnB64 "ds_mskor_rtn_b64" [data(2)] [ADDRESS, data(2), data(2)] [] (Atomic(MaskOr, Type::B64)) {ALL: 0x6c}
    DsStorexchgRtnB64 "ds_storexchg_rtn_b64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Swap, Type::B64)) {GFX9 | GFX10: 0x6d "ds_wrxchg_rtn_b64", GFX11_UP: 0x6d}
    DsCmpstRtnB64 "ds_cmpst_rtn_b64" [data(2)] [ADDRESS, data(2), data(2)] [] (Atomic(CompareFirstSwap, Type::B64)) {GFX9 | GFX10: 0x70}
    DsMinRtnF64 "ds_min_rtn_f64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Min, Type::F64)) {GFX9 | GFX10 | GFX11: 0x72, GFX12: 0x72 "ds_min_num_rtn_f64"}
    DsMaxRtnF64 "ds_max_rtn_f64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Max, Type::F64)) {GFX9 | GFX10 | GFX11: 0x73, GFX12: 0x73 "ds_max_num_rtn_f64"}
    DsLoadB64 "ds_load_b64" [data(2)] [ADDRESS] [] (Load(dwords(2))) {GFX9 | GFX10: 0x76 "ds_read_b64", GFX11_UP: 0x76}
    DsLoad2addrB64 "ds_load_2addr_b64" [data(4)] [ADDRESS] [] (LoadPair(dwords(2), 1)) {GFX9 | GFX10: 0x77 "ds_read2_b64", GFX11_UP: 0x77}
    DsLoad2addrStride64B64 "ds_load_2addr_stride64_b64" [data(4)] [ADDRESS] [] (LoadPair(dwords(2), 64)) {GFX9 | GFX10: 0x78 "ds_read2st64_b64", GFX11_UP: 0x78}
    DsAddRtnF64 "ds_add_rtn_f64" [data(2)] [ADDRESS, data(2)] [] (Atomic(Add, Type::F64)) {CDNA2_UP: 0x7c, GFX1250: 0x74}
    DsLoadAddtidB32 "ds_load_addtid_b32" [data(1)] [] [READS_M0] (Load(dwords(1))) {GFX9: 0xb6 "ds_read_addtid_b32", GFX10: 0xb1 "ds_read_addtid_b32", GFX11_UP: 0xb1}
    DsStoreB96 "ds_store_b96" [] [ADDRESS, data(3)] [] (Store(dwords(3))) {GFX9 | GFX10: 0xde "ds_write_b96", GFX11_UP: 0xde}
    DsStoreB128 "ds_store_b128" [] [ADDRESS, data(4)] [] (Store(dwords(4))) {GFX9 | GFX10: 0xdf "ds_write_b128", GFX11_UP: 0xdf}
    DsLoadB96 "ds_load_b96" [data(3)] [ADDRESS] [] (Load(dwords(3))) {GFX9 | GFX10: 0xfe "ds_read_b96", GFX11_UP: 0xfe}
    DsLoadB128 "ds_load_b128" [data(4)] [ADDRESS] [] (Load(dwords(4))) {GFX9 | GFX10: 0xff "ds_read_b128", GFX11_UP: 0xff}
    DsPkAddF16 "ds_pk_add_f16" [] [ADDRESS, data(1)] [] (Atomic(Add, Type::PackedF16)) {GFX94X: 0x17, GFX12: 0x9a}
    DsPkAddBf16 "ds_pk_add_bf16" [] [ADDRESS, data(1)] [] (Atomic(Add, Type::PackedBf16)) {GFX94X: 0x18, GFX12: 0x9b}
    DsPkAddRtnF16 "ds_pk_add_rtn_f16" [data(1)] [ADDRESS, data(1)] [] (Atomic(Add, Type::PackedF16)) {GFX94X: 0xb7, GFX12: 0xaa}
    DsPkAddRtnBf16 "ds_pk_add_rtn_bf16" [data(1)] [ADDRESS, data(1)] [] (Atomic(Add, Type::PackedBf16)) {GFX94X: 0xb8, GFX12: 0xab}
    DsLoadB64TrB4 "ds_read_b64_tr_b4" [data(2)] [ADDRESS] [] (LoadTransposed(dwords(2), 4)) {GFX950: 0xe0}
    DsLoadB96TrB6 "ds_read_b96_tr_b6" [data(3)] [ADDRESS] [] (LoadTransposed(dwords(3), 6)) {GFX950: 0xe1}
    DsLoadB64TrB8 "ds_read_b64_tr_b8" [data(2)] [ADDRESS] [] (LoadTransposed(dwords(2), 8)) {GFX950: 0xe2}
    DsLoadB64TrB16 "ds_read_b64_tr_b16" [data(2)] [ADDRESS] [] (LoadTransposed(dwords(2), 16)) {GFX950: 0xe3}
    DsCmpstoreB32 "ds_cmpstore_b32" [] [ADDRESS, data(1), data(1)] [] (Atomic(CompareSwap, Type::B32)) {GFX11_UP: 0x10}
    DsCmpstoreRtnB32 "ds_cmpstore_rtn_b32" [data(1)] [ADDRESS, data(1), data(1)] [] (Atomic(CompareSwap, Type::B32)) {GFX11_UP: 0x30}
    DsCmpstoreB64 "ds_cmpstore_b64" [] [ADDRESS, data(2), data(2)] [] (Atomic(CompareSwap, Type::B64)) {GFX11_UP: 0x50}
    DsCmpstoreRtnB64 "ds_cmpstore_rtn_b64" [data(2)] [ADDRESS, data(2), data(2)] [] (Atomic(CompareSwap, Type::B64)) {GFX11_UP: 0x70}
    DsCondSubU32 "ds_cond_sub_u32" [] [ADDRESS, data(1)] [] (Atomic(SubIfAtLeast, Type::B32)) {GFX12: 0x98}
    DsSubClampU32 "ds_sub_clamp_u32" [] [ADDRESS, data(1)] [] (Atomic(SubClamp, Type::B32)) {GFX12: 0x99}
    DsCondSubRtnU32 "ds_cond_sub_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(SubIfAtLeast, Type::B32)) {GFX12: 0xa8}
    DsSubClampRtnU32 "ds_sub_clamp_rtn_u32" [data(1)] [ADDRESS, data(1)] [] (Atomic(SubClamp, Type::B32)) {GFX12: 0xa9}
    DsBpermuteFiB32 "ds_bpermute_fi_b32" [data(1)] [ADDRESS, data(1)] [] {GFX12: 0xcd}
    DsLoadTr4B64 "ds_load_tr4_b64" [data(2)] [ADDRESS] [] (LoadTransposed(dwords(2), 4)) {GFX1250: 0xfa}
    DsLoadTr6B96 "ds_load_tr6_b96" [data(3)] [ADDRESS] [] (LoadTransposed(dwords(3), 6)) {GFX1250: 0xfb}
    DsLoadTr16B128 "ds_load_tr16_b128" [data(4)] [ADDRESS] [] (LoadTransposed(dwords(4), 16)) {GFX1250: 0xfc}
    DsLoadTr8B64 "ds_load_tr8_b64" [data(2)] [ADDRESS] [] (LoadTransposed(dwords(2), 8)) {GFX1250: 0xfd}
}

    } };
}
