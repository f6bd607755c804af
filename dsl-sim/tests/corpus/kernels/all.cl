// The whole corpus as one translation unit, so that clang runs once for each target and level.
// The peers come from benches/peers/sources, which is on the include path.
#include "copy_nt.cl"
#include "reduce_sum.cl"
#include "saxpy.cl"
#include "softmax.cl"
#include "transpose.cl"
#ifndef __GFX10__
#include "gemm_f16.cl"
#endif

#pragma OPENCL FP_CONTRACT OFF

#define IN(type) __global const type *restrict
#define OUT(type) __global type *restrict
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

INLINE uint global_id(void) { return group_x() * WG + thread_id(); }

// A kernel in which work-item i turns a[i] and b[i] into `count` results.
#define MAP(name, from, to, count)                                \
  INLINE void name##_one(from x, from y, OUT(to) r);              \
  KERNEL name(IN(from) a, IN(from) b, OUT(to) out, uint n) {      \
    uint i = global_id();                                         \
    if (i < n) name##_one(a[i], b[i], out + i * count);           \
  }                                                               \
  INLINE void name##_one(from x, from y, OUT(to) r)

#include "arithmetic.cl"
#include "control.cl"
#include "memory.cl"
#include "sharing.cl"
