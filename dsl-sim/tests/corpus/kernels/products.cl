// One matrix instruction, D = A * B + C, on matrices that memory holds row by row (B transposed), with one
// element in each ulong. The test defines INSTRUCTIONS, the cases of a switch.
//
// The positions of elements are not the emulator's formula. They follow Triton's linear layouts, and for the
// f8f6f4 instructions the register tables of Composable Kernel's tests.
#include "tiles.h"

INLINE uint k_of(uint lane, uint element, uint m, uint k, uint bits, bool selected) {
#ifdef __GFX11__
  return element;
#else
  if (!selected) return lane / m * (k * m / WAVE) + element;
  uint chunk = bits == 8 ? 16 : 32;
  return element / chunk * (chunk * WAVE / m) + lane / m * chunk + element % chunk;
#endif
}

INLINE uint row_of(uint lane, uint element, uint m, uint bits) {
#if defined(__GFX11__)
  return 2 * element + lane / 16;
#elif defined(__GFX12__)
  return element + lane / 16 * 8;
#else
  if (bits == 64) return 4 * element + lane / 16;
  return m == 16 ? element + lane / 16 * 4 : element % 4 + lane / 32 * 4 + element / 4 * 8;
#endif
}

INLINE void put(Registers *to, uint element, uint bits, ulong value) {
  uint at = element * bits;
  to->l[at / 64] |= value << at % 64;
  if (at % 64 + bits > 64) to->l[at / 64 + 1] |= value >> (64 - at % 64);
}

INLINE Registers factor(IN(ulong) from, uint lane, uint m, uint k, uint bits, bool selected) {
#ifdef __GFX11__
  uint count = k;
#else
  uint count = k * m / WAVE;
#endif
  Registers result = {};
  for (uint e = 0; e < count; e++) put(&result, e, bits, from[lane % m * k + k_of(lane, e, m, k, bits, selected)]);
  return result;
}

// The register of scales, with other values wherever the instruction must not look.
INLINE int scales(IN(uchar) from, uint lane, uint m, uint k, uint choice) {
#ifdef __GFX12__
  return lane / 16 == choice ? ((IN(int))from)[lane % 16] : 0x60616263;
#else
  return 0x60616263 & ~(0xff << 8 * choice) | from[lane % m * (k / 32) + lane / m] << 8 * choice;
#endif
}

#define A_SCALES(choice) scales(a_scales, lane, m, k, choice)
#define B_SCALES(choice) scales(b_scales, lane, m, k, choice)

WAVE_KERNEL product(IN(ulong) a, IN(ulong) b, IN(uchar) a_scales, IN(uchar) b_scales, __global ulong *c, uint which,
                    uint m, uint k, uint a_bits, uint b_bits, uint c_bits, uint selected) {
  uint lane = thread_id(), count = m * m / WAVE;
  Registers A = factor(a, lane, m, k, a_bits, selected), B = factor(b, lane, m, k, b_bits, selected), C = {};
  for (uint e = 0; e < count; e++) put(&C, e, c_bits, c[row_of(lane, e, m, c_bits) * m + lane % m]);
  switch (which) { INSTRUCTIONS }
#ifdef __gfx1250__
  // Where paths join, LLVM 22 pads for one path's WMMA, though another's may need longer.
  __asm__ volatile("v_nop\nv_nop\nv_nop\nv_nop\nv_nop\nv_nop\nv_nop\nv_nop" ::: "memory");
#endif
  for (uint e = 0; e < count; e++) c[row_of(lane, e, m, c_bits) * m + lane % m] = c_bits == 64 ? C.l[e] : C.w[e];
}
