// Instructions that move tiles: copies to LDS, transposing loads and swaps between lanes.
#include "tiles.h"

#define FILL 0x5a5a5a5au
#define WORDS 1024u

INLINE void fill(__local uint *lds) {
  for (uint i = thread_id(); i < WORDS; i += WAVE) lds[i] = FILL;
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}

INLINE void dump(__local uint *lds, OUT(uint) out) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  for (uint i = thread_id(); i < WORDS; i += WAVE) out[i] = lds[i];
}

#define LDS __local uint lds[WORDS] __attribute__((aligned(16)))

#ifdef __GFX9__
// Lanes fetch in reverse, and land side by side. The instruction's offset moves both addresses.
WAVE_KERNEL direct(IN(uint) in, OUT(uint) out, uint in_range) {
  LDS;
  fill(lds);
  uint back = WAVE - 1 - thread_id();
  __amdgpu_buffer_rsrc_t buffer = __builtin_amdgcn_make_buffer_rsrc((__global void *)in, 0, in_range, 0x20000);
  __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, lds, 4, 4 * back, 0, 8, 0);
#ifdef __gfx950__
  __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, lds + 256, 16, 16 * back, 0, 0, 0);
#endif
  dump(lds, out);
}
#endif

#ifdef __gfx1250__
WAVE_KERNEL asynchronous(IN(uint) in, OUT(uint) out) {
  LDS;
  fill(lds);
  uint lane = thread_id();
  if (lane % 3 != 0)
    __builtin_amdgcn_global_load_async_to_lds_b128((__global int4 *)in + lane, (__local int4 *)lds + 2 * lane, 16, 0);
  __builtin_amdgcn_s_wait_asynccnt(0);
  dump(lds, out);
}

// A tile of 16-bit elements, with the descriptor's words as Triton fills them.
INLINE void describe(int4 *first, int8 *second, int4 *third, __local uint *lds, IN(ushort) tensor, IN(uint) shape) {
  uint3 tile = (uint3)(shape[0], shape[1], shape[2]), extent = (uint3)(shape[3], shape[4], shape[5]);
  *first = (int4)(1, (uint)lds, (ulong)tensor, (ulong)tensor >> 32 | 1u << 31);
  *second = (int8)(1 << 16 | shape[8], extent.x << 16, extent.x >> 16 | extent.y << 16, extent.y >> 16 | tile.x << 16,
                   tile.y | tile.z << 16, shape[6], shape[7] << 16, shape[7] >> 16);
  *third = (int4)(extent.z, 0, 0, 0);
}

WAVE_KERNEL tensor_load(IN(ushort) in, OUT(uint) out, IN(uint) shape) {
  LDS;
  fill(lds);
  int4 first, third;
  int8 second;
  describe(&first, &second, &third, lds, in, shape);
  if (shape[2] == 0) __builtin_amdgcn_tensor_load_to_lds_d2(first, second, 0);
  else __builtin_amdgcn_tensor_load_to_lds(first, second, third, (int4)0, 0);
  __builtin_amdgcn_s_wait_tensorcnt(0);
  dump(lds, out);
}

WAVE_KERNEL tensor_store(IN(uint) in, __global ushort *out, IN(uint) shape) {
  LDS;
  for (uint i = thread_id(); i < WORDS; i += WAVE) lds[i] = in[i];
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  int4 first, third;
  int8 second;
  describe(&first, &second, &third, lds, out, shape);
  __builtin_amdgcn_tensor_store_from_lds(first, second, third, (int4)0, 0);
  __builtin_amdgcn_s_wait_tensorcnt(0);
}
#endif

#if defined(__gfx950__) || defined(__gfx1250__)
// LDS holds rows of 16 values, 32 bytes apart. Each 16 lanes take as many rows as a lane has values, and
// each lane gets a column of them. The addresses are rocRoller's on gfx950. On gfx1250 they are Triton's,
// and rocjitsu's for 6 bits.
WAVE_KERNEL transposed(IN(uint) in, OUT(int4) out, uint bits) {
  LDS;
  for (uint i = thread_id(); i < WORDS; i += WAVE) lds[i] = in[i];
  uint l = thread_id();
  Registers got = {};
#define AT_CELL(type, row, column) (__local type *)((__local char *)lds + 32 * (row) + (column) * bits / 8)
#ifdef __gfx950__
  uint count = bits == 6 ? 16 : 64 / bits, across = 16 / count;
#define CELL(type) AT_CELL(type, l / 16 * count + l % 16 / across, l % across * count)
  if (bits == 16) got.s4 = __builtin_amdgcn_ds_read_tr16_b64_v4i16(CELL(short4));
  if (bits == 8) got.i2 = __builtin_amdgcn_ds_read_tr8_b64_v2i32(CELL(int2));
  if (bits == 6) got.i4.xyz = __builtin_amdgcn_ds_read_tr6_b96_v3i32(CELL(int3));
  if (bits == 4) got.i2 = __builtin_amdgcn_ds_read_tr4_b64_v2i32(CELL(int2));
#else
  if (bits == 16) got.s8 = __builtin_amdgcn_ds_load_tr16_b128_v8i16(AT_CELL(short8, l / 16 * 8 + l % 8, l & 8));
  if (bits == 8) got.i2 = __builtin_amdgcn_ds_load_tr8_b64_v2i32(AT_CELL(int2, l / 8 * 4 + l % 4, l / 4 % 2 * 8));
  if (bits == 6) got.i4.xyz = __builtin_amdgcn_ds_load_tr6_b96_v3i32(AT_CELL(int3, l / 4 % 2 * 16 + l / 8 * 4 + l % 4, 0));
  if (bits == 4) got.i2 = __builtin_amdgcn_ds_load_tr4_b64_v2i32(AT_CELL(int2, l / 8 % 2 * 16 + l / 16 * 8 + l % 8, 0));
#endif
  out[l] = got.i4;
}

// rocRoller's exchange of block scales, which transposes four registers with the wave's rows of 16 lanes;
// in a wave of 32, each two registers with its two rows.
WAVE_KERNEL swapped(IN(uint4) in, OUT(uint4) out) {
  uint4 r = in[thread_id()];
  r.s01 = __builtin_amdgcn_permlane16_swap(r.s0, r.s1, false, false);
  r.s23 = __builtin_amdgcn_permlane16_swap(r.s2, r.s3, false, false);
#ifdef __gfx950__
  r.s02 = __builtin_amdgcn_permlane32_swap(r.s0, r.s2, false, false);
  r.s13 = __builtin_amdgcn_permlane32_swap(r.s1, r.s3, false, false);
#endif
  out[thread_id()] = r;
}
#endif
