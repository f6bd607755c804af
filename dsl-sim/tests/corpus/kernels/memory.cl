// Each address space and way of addressing it.

#if defined(__GFX9__)
#define RAW_BUFFER 0x00020000
#elif defined(__GFX10__)
#define RAW_BUFFER 0x31014000
#elif defined(__gfx1250__)
#define RAW_BUFFER 0
#else
#define RAW_BUFFER 0x31004000
#endif
#define BUFFER(pointer, bytes) __builtin_amdgcn_make_buffer_rsrc((void *)(pointer), 0, bytes, RAW_BUFFER)

// Lanes past `from` read zero, and lanes past `to` store nothing. Every fifth is sent far out of range.
KERNEL buffer_words(IN(uint) a, uint from, OUT(uint) out, uint to) {
  uint i = global_id();
  uint v = __builtin_amdgcn_raw_buffer_load_b32(BUFFER(a, from * 4), i % 5 ? i * 4 : 0x80000000, 0, 0);
  __builtin_amdgcn_raw_buffer_store_b32(v + 1, BUFFER(out, to * 4), i * 4, 0, 0);
}

KERNEL buffer_quads(IN(uint4) a, uint from, OUT(uint4) out, uint to) {
  for (uint i = thread_id(); i < 2 * WG; i += WG) {
    uint4 v = __builtin_amdgcn_raw_buffer_load_b128(BUFFER(a, from * 16), i * 16 + 32, 0, 0);
    __builtin_amdgcn_raw_buffer_store_b128(v.wzyx + i, BUFFER(out, to * 16), i * 16, 0, 0);
  }
}

KERNEL buffer_bytes(IN(uchar) a, uint from, OUT(short) out, uint to) {
  char v = __builtin_amdgcn_raw_buffer_load_b8(BUFFER(a, from), global_id(), 0, 0);
  __builtin_amdgcn_raw_buffer_store_b16(v * 3, BUFFER(out, to * 2), global_id() * 2, 0, 0);
}

KERNEL narrow_gather(IN(char) bytes, IN(ushort) places, OUT(short) out) {
  out[global_id()] = bytes[places[global_id()] % 300] * 5 + bytes[global_id() % 7];
}

__constant uint PRIMES[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};

MAP(constant_table, uint, uint, 1) { r[0] = PRIMES[x & 15] * PRIMES[y & 15] + PRIMES[group_x() & 15]; }

MAP(scratch_array, uint, uint, 1) {
  volatile uint cells[40];
#pragma nounroll
  for (uint i = 0; i < 40; i++) cells[i] = x + i * y;
  cells[x % 40] = 1;
  r[0] = cells[y % 40] + cells[(x >> 8) % 40];
}

KERNEL register_array(IN(uint16) a, uint pick, OUT(uint) out) {
  uint16 v = a[global_id()];
  v[pick & 15] = 9;
  out[global_id()] = v[pick >> 4 & 15] + v[v.s0 & 15];
}

// Odd lanes write LDS and even ones global memory, through one generic pointer.
KERNEL flat_pointers(IN(uint) a, __global uint *out) {
  __local uint cells[WG];
  uint t = thread_id();
  volatile uint *cell = t & 1 ? (uint *)&cells[t] : (uint *)&out[global_id()];
  *cell = a[global_id()];
  out[global_id()] = *cell + 1;
}

// CDNA loads straight to LDS; the others go through a register.
KERNEL direct_to_lds(__global uint *a, OUT(uint) out) {
  __local uint cells[WG];
  uint t = thread_id();
#if defined(__GFX9__)
  __builtin_amdgcn_load_to_lds(a + global_id(), cells + __builtin_amdgcn_readfirstlane(t), 4, 0, 0);
  __builtin_amdgcn_s_waitcnt(0x0f70); // vmcnt(0)
#else
  cells[t] = a[global_id()];
#endif
  lds_barrier();
  out[global_id()] = cells[WG - 1 - t];
}
