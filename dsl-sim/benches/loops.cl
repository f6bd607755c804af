// The arithmetic loops of speed.rs, which has the same ones in Rust.
#include "common.h"
#pragma OPENCL FP_CONTRACT OFF

// One chain of dependent integer and float operations, with a comparison and a selection.
KERNEL chain(__global uint *out, uint steps) {
  uint item = group_x() * 256 + thread_id(), x = item;
  float y = 0;
  for (uint i = 0; i < steps; i++) {
    x = (x ^ x >> 15) * 0x2c1b3c6d + i;
    y = y * 0.5f + (float)(x & 0xffff);
    x = y > 60000.0f ? x + 7 : x;
  }
  out[item] = x ^ as_uint(y);
}

// Cheap operations with little dependence, which a host core runs several at a time.
KERNEL parallel(__global uint *out, uint steps) {
  uint item = group_x() * 256 + thread_id(), a = item, b = item * 3, c = item * 5, d = item * 7;
  for (uint i = 0; i < steps; i++) {
    a += b ^ i;
    b ^= c >> 3;
    c += d | 1;
    d -= a & 0xff;
  }
  out[item] = a ^ b ^ c ^ d;
}
