//! `gemm_f16`'s loop for the other types that matrix cores multiply. Each computes `c = a * bᵀ`.

use wavesmith::prelude::*;

macro_rules! gemm {
    ($name:ident: $factor:ty => $sum:ty, $side:literal, $depth:literal) => {
        #[kernel(workgroup = 256)]
        pub fn $name<const BM: u32 = $side, const BN: u32 = $side, const BK: u32 = $depth>(
            #[aligned(16)] a: &Matrix<$factor>,
            #[aligned(16)] b: &Matrix<$factor>,
            c: &mut Matrix<$sum>,
        ) {
            let (row, col) = (group_id().y * BM, group_id().x * BN);
            let mut sa = lds_tile::<$factor, BM, BK>();
            let mut sb = lds_tile::<$factor, BN, BK>();
            let mut acc = Tile::<$sum, BM, BN>::zeros();
            #[pipeline(stages = 2)]
            for k in (0..a.cols()).step_by(BK) {
                sa.copy_from(a, row, k);
                sb.copy_from(b, col, k);
                acc = mma(sa.load(), sb.load().t(), acc);
            }
            c.store(row, col, acc);
        }
    };
}

gemm!(gemm_bf16: bf16 => f32, 128, 32);
gemm!(gemm_f32: f32 => f32, 128, 16);
gemm!(gemm_f64: f64 => f64, 64, 16);
gemm!(gemm_i8: i8 => i32, 128, 64);
gemm!(gemm_fp8: f8e4m3 => f32, 128, 64);
gemm!(gemm_fp8_fnuz: f8e4m3fnuz => f32, 128, 64);
