//! The free functions.

use super::{Axes, LdsRing, LdsTile, Ordering, Scope, Tile};
use crate::{Matrix, MatrixElement, f16};

kernel_only! {
    /// The work-item's place in the launch: `group_id * workgroup size + local_id`, on each axis.
    fn global_id() -> Axes;
    /// The work-item's place in its workgroup.
    fn local_id() -> Axes;
    /// The workgroup's place in the launch.
    fn group_id() -> Axes;
    /// How many workgroups were launched. A kernel that asks has hidden arguments.
    fn group_count() -> Axes;
    /// The work-item's number in its group, x fastest, modulo [`WAVE_SIZE`](super::WAVE_SIZE).
    fn lane_id() -> u32;
    /// The work-item's number in its group, x fastest, divided by [`WAVE_SIZE`](super::WAVE_SIZE).
    fn wave_id() -> u32;
    /// Renumbers `count` workgroups, which the hardware deals to chiplets in turn, so that each chiplet's are consecutive.
    fn remap_chiplets(id: u32, count: u32, chiplets: u32) -> u32;
    /// `[row, col]` in a grid of `rows` x `cols`, numbered down each column of a band of `height` rows, band after band.
    fn remap_bands(id: u32, rows: u32, cols: u32, height: u32) -> [u32; 2];

    /// The sum over the active lanes, the same in each. Floats are added in an unspecified order.
    fn wave_sum[T](value: T) -> T;
    /// The least among the active lanes, the same in each.
    fn wave_min[T](value: T) -> T;
    /// The greatest among the active lanes, the same in each.
    fn wave_max[T](value: T) -> T;
    /// The sum over the active lanes up to and including this one.
    fn wave_scan[T](value: T) -> T;
    /// A bit for each lane, set if it is active and its condition holds.
    fn ballot(condition: bool) -> u64;
    /// Whether the condition holds in some active lane.
    fn any(condition: bool) -> bool;
    /// Whether the condition holds in every active lane.
    fn all(condition: bool) -> bool;
    /// That lane's value, the lane taken modulo [`WAVE_SIZE`](super::WAVE_SIZE). An inactive lane gives zero.
    /// The value may be an array, a tuple, a struct or an enum.
    fn shuffle[T](value: T, lane: u32) -> T;
    /// The value of the lane whose number differs from this one's in the bits of `mask`.
    fn shuffle_xor[T](value: T, mask: u32) -> T;
    /// The first active lane's value, which the compiler then knows the wave to share.
    fn uniform[T](value: T) -> T;
    /// One store for the wave, with the first active lane's index and value.
    fn store_uniform[T](memory: &mut [T], index: u32, value: T);

    /// Declares an array that the workgroup shares, as in `let mut s = lds::<[f32; 256]>();`. It starts undefined.
    fn lds[Array]() -> Array;
    /// Declares a slice that the workgroup shares, as in `let mut s = lds_dynamic::<f32>();`. It has as many elements as
    /// fit in the bytes that [the launch gives](crate::Groups::with_lds_bytes), and starts undefined. A kernel has at most one.
    fn lds_dynamic[T]() -> &'static mut [T];
    /// Declares a tile in LDS, whose barriers the compiler places: `let mut s = lds_tile::<f16, 128, 32>();`.
    fn lds_tile[T, const R: u32, const C: u32]() -> LdsTile<T, R, C>;
    /// Declares `N` tiles in LDS, whose barriers you place: `let mut ring = lds_ring::<f16, 128, 32, 2>();`.
    fn lds_ring[T, const R: u32, const C: u32, const N: u32]() -> LdsRing<T, R, C, N>;
    /// Waits for the workgroup. What any of its work-items wrote before is visible after.
    ///
    /// It is a compile error if only some lanes of a wave may reach it.
    fn barrier();
    /// A [`barrier`] that the wave enters with its LDS accesses still in flight, and that waits for them afterwards.
    ///
    /// Other waves may rely on those accesses only after the next barrier. The emulator reports a race if one does
    /// sooner.
    fn barrier_then_lds_wait();
    /// Waits until every earlier memory operation of the wave is complete.
    fn wait_all();
    /// Idles the wave for about 64 `n` clocks. `n` is known at compile time, and at most 127.
    fn sleep(n: u32);
    /// Orders memory accesses as [`std::sync::atomic::fence`] does, among the work-items of that scope.
    fn fence(ordering: Ordering, scope: Scope);
    /// The scheduler moves no instruction across this.
    fn schedule_barrier();

    /// `acc + a * b`, by the target's matrix instructions.
    fn mma[A, B, Sum, const M: u32, const N: u32, const K: u32](
        a: Tile<A, M, K>,
        b: Tile<B, K, N>,
        acc: Tile<Sum, M, N>
    ) -> Tile<Sum, M, N>;
    /// As [`mma`], with each factor first multiplied by its scale: one `e8m0`, or a tile with one for each 32 along K.
    fn mma_scaled[A, AScale, B, BScale, const M: u32, const N: u32, const K: u32](
        a: Tile<A, M, K>,
        a_scale: AScale,
        b: Tile<B, K, N>,
        b_scale: BScale,
        acc: Tile<f32, M, N>
    ) -> Tile<f32, M, N>;
    /// The tile at `(row, col)` of the product of two matrices, as a loop that takes `STEP` at a time.
    ///
    /// `summed` is the dimension of each that is summed over: `(1, 0)` is `a * b`, and `(1, 1)` is `a * bᵀ`.
    fn contract[Sum, const R: u32, const C: u32, const STEP: u32](
        a: &Matrix<impl MatrixElement>,
        b: &Matrix<impl MatrixElement>,
        summed: (u32, u32),
        origin: (u32, u32)
    ) -> Tile<Sum, R, C>;

    /// `c + a[0] * b[0] + a[1] * b[1]`, for `f16` or `bf16`. The rounding is the target's own.
    fn dot2[T](a: [T; 2], b: [T; 2], c: f32) -> f32;
    /// `c` plus four products, wrapping: of `i8`s with an `i32`, or of `u8`s with a `u32`.
    fn dot4[T, Sum](a: [T; 4], b: [T; 4], c: Sum) -> Sum;
    /// Each byte of `picks` chooses one: 0 to 3 from `a`, and 4 to 7 from `b`. 8 to 11 repeat the sign of one of their
    /// four halves; 12 gives 0, and more gives `0xff`.
    fn permute_bytes(a: u32, b: u32, picks: u32) -> u32;
    /// The bits of a number or an array as another of that size. Elements are packed from bit 0 up.
    /// Of a tile, the bits of each element as another type of that width: `bit_cast::<Tile<f16, _, _>>(t)`.
    fn bit_cast[T](value: impl Copy) -> T;
    /// The word's nibbles as unsigned numbers, lowest first.
    fn unpack_u4(word: u32) -> [f16; 8];
    /// The word's nibbles as signed numbers, lowest first.
    fn unpack_i4(word: u32) -> [f16; 8];
    /// The word's nibbles as `f4e2m1`s, lowest first.
    fn unpack_f4(word: u32) -> [f16; 8];
    /// The reverse of [`unpack_u4`]: to nearest, ties to even, saturating. A NaN becomes 0.
    fn pack_u4(values: [f16; 8]) -> u32;
    /// The reverse of [`unpack_i4`]: to nearest, ties to even, saturating. A NaN becomes 0.
    fn pack_i4(values: [f16; 8]) -> u32;
    /// The reverse of [`unpack_f4`]: to nearest, ties to even, saturating. A NaN becomes 0.
    fn pack_f4(values: [f16; 8]) -> u32;

    /// The lesser, in one instruction. A signalling NaN may give NaN.
    fn fast_min[T](x: T, y: T) -> T;
    /// The greater, in one instruction. A signalling NaN may give NaN.
    fn fast_max[T](x: T, y: T) -> T;
    /// The quotient, by the hardware's reciprocal: 2.5 ulp on `f32`, while that is a normal number.
    fn fast_div[T](x: T, y: T) -> T;
    /// The hardware's reciprocal: 1 ulp on `f32`.
    fn fast_recip[T](x: T) -> T;
    /// The hardware's square root: 1 ulp on `f32`.
    fn fast_sqrt[T](x: T) -> T;
    /// The hardware's reciprocal square root: 1 ulp on `f32`.
    fn fast_rsqrt[T](x: T) -> T;
    /// e to this power, within 2 + 1.2 |x| ulp on `f32`. Not for `f64`.
    fn fast_exp[T](x: T) -> T;
    /// The hardware's power of two: 1 ulp on `f32`. Not for `f64`.
    fn fast_exp2[T](x: T) -> T;
    /// The natural logarithm, within 2.5 ulp on `f32`. Not for `f64`.
    fn fast_ln[T](x: T) -> T;
    /// The hardware's logarithm to base 2: 1 ulp on `f32`. Not for `f64`.
    fn fast_log2[T](x: T) -> T;
    /// The hyperbolic tangent, with an absolute error of at most 2⁻²¹. Not for `f64`.
    fn fast_tanh[T](x: T) -> T;
    /// The hardware's sine, for radians up to 512 π. Not for `f64`.
    fn fast_sin[T](x: T) -> T;
    /// The hardware's cosine, for radians up to 512 π. Not for `f64`.
    fn fast_cos[T](x: T) -> T;
}
