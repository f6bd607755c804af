// Lanes, waves and workgroups that exchange data.

#define ATOMIC(op, pointer, value, order, scope) \
  __scoped_atomic_##op(pointer, value, __ATOMIC_##order, __MEMORY_SCOPE_##scope)

INLINE void full_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL shuffles(IN(uint) a, OUT(uint) out) {
  uint v = a[global_id()], lane = thread_id() % WAVE;
  uint picked = __builtin_amdgcn_ds_bpermute(v % WAVE * 4, v);
  uint swapped = __builtin_amdgcn_ds_swizzle(v, 0x041f); // lane ^ 1
  out[global_id()] = picked + 3 * swapped + __builtin_amdgcn_readlane(v + lane, 5);
}

KERNEL ballots(IN(uint) a, OUT(uint) out) {
  uint v = a[global_id()];
  if (v % 3 == 0) return;
  ulong odd = __builtin_amdgcn_ballot_w64(v & 1);
  uint before = __builtin_amdgcn_mbcnt_hi(odd >> 32, __builtin_amdgcn_mbcnt_lo(odd, 0));
  out[global_id()] = before + 100 * __builtin_popcountl(odd) + (__builtin_amdgcn_readfirstlane(v) << 16);
}

KERNEL prefix_sum(IN(uint) a, OUT(uint) out) {
  __local uint cells[WG];
  uint t = thread_id(), sum = a[global_id()];
#pragma nounroll
  for (uint step = 1; step < WG; step *= 2) {
    cells[t] = sum;
    lds_barrier();
    if (t >= step) sum += cells[t - step];
    lds_barrier();
  }
  out[global_id()] = sum;
}

KERNEL bitonic_sort(__global uint *a) {
  __local uint cells[2 * WG];
  uint t = thread_id();
  cells[t] = a[t];
  cells[t + WG] = a[t + WG];
#pragma nounroll
  for (uint size = 2; size <= 2 * WG; size *= 2)
    for (uint gap = size / 2; gap; gap /= 2) {
      lds_barrier();
      uint low = 2 * t - (t & (gap - 1)), x = cells[low], y = cells[low + gap];
      if ((x > y) == ((low & size) == 0)) cells[low] = y, cells[low + gap] = x;
    }
  lds_barrier();
  a[t] = cells[t];
  a[t + WG] = cells[t + WG];
}

KERNEL histogram(IN(uchar) a, uint n, __global uint *bins) {
  __local uint counts[WG];
  counts[thread_id()] = 0;
  lds_barrier();
  for (uint i = global_id(); i < n; i += 3 * WG) ATOMIC(fetch_add, &counts[a[i]], 1, RELAXED, WRKGRP);
  lds_barrier();
  ATOMIC(fetch_add, &bins[thread_id()], counts[thread_id()], RELAXED, DEVICE);
}

// Neighbouring bytes of one LDS word belong to different waves.
KERNEL dynamic_lds(IN(uchar) a, __local uchar *cells, OUT(uchar) out) {
  uint t = thread_id();
  cells[t % 64 * 4 + t / 64] = a[global_id()];
  lds_barrier();
  out[global_id()] = cells[t];
}

// 16 x 16 results of a product whose inner dimension is k.
KERNEL tiled_product(IN(float) a, IN(float) b, OUT(float) c, uint k) {
  __local float ta[16][16], tb[16][16];
  uint row = thread_id() / 16, column = thread_id() % 16;
  float sum = 0.0f;
  for (uint base = 0; base < k; base += 16) {
    ta[row][column] = a[row * k + base + column];
    tb[row][column] = b[(base + row) * 16 + column];
    lds_barrier();
    for (uint i = 0; i < 16; i++) sum = __builtin_fmaf(ta[row][i], tb[i][column], sum);
    lds_barrier();
  }
  c[thread_id()] = sum;
}

// The waves of a workgroup exchange data through global memory.
KERNEL global_exchange(IN(uint) a, __global uint *staging, OUT(uint) out) {
  staging[global_id()] = a[global_id()] * 2;
  full_barrier();
  out[global_id()] = staging[global_id() ^ (WG - 1)];
}

KERNEL atomics(IN(uint) a, __global uint *words, __global ulong *total) {
  uint v = a[global_id()];
  ATOMIC(fetch_max, &words[0], v, RELAXED, DEVICE);
  ATOMIC(fetch_xor, &words[1 + v % 2], v, RELAXED, DEVICE);
  ATOMIC(fetch_add, total, (ulong)v << 8, RELAXED, DEVICE);
  if (v % 16) return;
  uint old = 0;
  while (!__scoped_atomic_compare_exchange_n(&words[3], &old, old * (v | 1), false, __ATOMIC_RELAXED,
                                             __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)) {
  }
}

// No target has this atomic, so the compiler makes a loop of compare-and-swaps, seeded by a plain load.
KERNEL expanded_atomic(IN(uint) a, __global ushort *halves) {
  uint v = a[global_id()];
  if (v % 8 == 0) ATOMIC(fetch_add, &halves[v >> 30], (ushort)v, RELAXED, DEVICE);
}

// Each workgroup publishes its values, and the last to take a ticket adds them all up.
KERNEL last_group_sums(IN(uint) a, __global uint *staging, __global uint *tickets, OUT(uint) out, uint groups) {
  __local uint ticket;
  staging[global_id()] = a[global_id()] + 1;
  full_barrier();
  if (thread_id() == 0) ticket = ATOMIC(fetch_add, tickets, 1, ACQ_REL, DEVICE);
  full_barrier();
  if (ticket != groups - 1) return;
  uint sum = 0;
  for (uint group = 0; group < groups; group++) sum += staging[group * WG + thread_id()];
  out[thread_id()] = sum;
}

// Each workgroup but the first spins until another has finished. Waiting for a later one ends only if they
// run side by side.
KERNEL spin_chain(__global uint *values, __global uint *flags, IN(uint) awaited) {
  uint group = group_x(), sum = thread_id();
  if (group != 0) {
    while (!__scoped_atomic_load_n(&flags[awaited[group]], __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE))
      __builtin_amdgcn_s_sleep(1);
    sum += values[awaited[group] * WG + thread_id()];
  }
  values[global_id()] = sum;
  full_barrier();
  if (thread_id() == 0) ATOMIC(store_n, &flags[group], 1, RELEASE, DEVICE);
}
