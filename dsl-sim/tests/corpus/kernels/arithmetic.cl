// Operators on each type. cases/arithmetic.rs has the same formulas in Rust.

MAP(int_ops, uint, uint, 8) {
  r[0] = x * y + 7;
  r[1] = (ulong)x * y >> 32;
  r[2] = (long)(int)x * (int)y >> 32;
  r[3] = (x << (y & 31)) ^ (uint)((int)x >> (y & 31));
  r[4] = MIN((int)x, (int)y) + MAX(x, y);
  r[5] = (x & 0xffffff) * (y & 0xffffff);
  r[6] = (x & y) | (~x & 0x12345678);
  r[7] = __builtin_elementwise_add_sat(x, y) - __builtin_elementwise_sub_sat(x, y);
}

MAP(bit_ops, uint, uint, 6) {
  r[0] = __builtin_popcount(x) + y;
  r[1] = x ? __builtin_clz(x) : 32;
  r[2] = y ? __builtin_ctz(y) : 32;
  r[3] = __builtin_bitreverse32(x);
  r[4] = __builtin_rotateleft32(x, y);
  r[5] = __builtin_bswap32(x) ^ (y >> 5 & 0x3ff);
}

MAP(divide32, uint, uint, 4) {
  uint d = (y >> (x & 31)) | 1;
  int s = (int)d == -1 ? 3 : d;
  r[0] = x / d;
  r[1] = x % d;
  r[2] = (int)x / s;
  r[3] = x / 10;
}

MAP(divide64, ulong, ulong, 1) { r[0] = x / ((y >> (x & 63)) | 1); }

MAP(wide_ops, ulong, ulong, 5) {
  r[0] = x + y;
  r[1] = x * y - x;
  r[2] = (x << (y & 63)) ^ (x >> (y >> 6 & 63));
  r[3] = (long)x >> (y & 63);
  r[4] = (long)x < (long)y ? x : ~y;
}

MAP(byte_ops, uchar4, uchar4, 2) {
  r[0] = x + y.wzyx;
  r[1] = MAX(x, y) * (x >> (uchar4)3);
}

MAP(short_ops, short2, short2, 3) {
  r[0] = as_short2(as_ushort2(x) * as_ushort2(y) + as_ushort2(y.yx));
  r[1] = MIN(x, y) >> (short2)(1, 5);
  r[2] = __builtin_elementwise_add_sat(x, y);
}

MAP(dot_products, uint, uint, 1) { r[0] = __builtin_amdgcn_udot4(x, y, __builtin_amdgcn_udot4(y, y, 5, false), false) ^ x; }

MAP(float_ops, float, float, 6) {
  r[0] = x / y;
  r[1] = __builtin_sqrtf(__builtin_fabsf(x));
  r[2] = __builtin_floorf(x) - __builtin_rintf(y);
  r[3] = __builtin_fmaf(-x, y, 0.3f);
  r[4] = __builtin_fminf(x, y) * __builtin_copysignf(2.0f, y);
  r[5] = x < y ? __builtin_truncf(x) : __builtin_ceilf(y);
}

MAP(float_pairs, float2, float2, 1) { r[0] = __builtin_elementwise_fma(x, y.yx, x * y) + y; }

MAP(double_ops, double, double, 4) {
  r[0] = x / y;
  r[1] = __builtin_fma(x, y, 1.5) + x * 0.1;
  r[2] = __builtin_sqrt(__builtin_fabs(y));
  r[3] = x > y ? __builtin_floor(x) : __builtin_fmax(y, 0.25);
}

MAP(half_ops, half2, half2, 2) {
  r[0] = x * y + x.yx;
  r[1] = (half2)(x.x - y.y, (half)((float)x.y * 3.0f));
}

MAP(conversions, float, uint, 6) {
  r[0] = (int)(x * 1000.0f);
  r[1] = as_uint((float)as_uint(y));
  r[2] = as_uint((float)((double)x * (double)y));
  r[3] = as_ushort((half)x);
  r[4] = (long)(y * 1e12f) >> 16;
  r[5] = as_uint((float)(as_uint(x) >> 8 & 255));
}

MAP(transcendentals, float, float, 3) {
  float size = __builtin_fabsf(x) + 2.0f;
  r[0] = __builtin_amdgcn_exp2f(y * 0.125f) * __builtin_amdgcn_logf(size);
  r[1] = __builtin_amdgcn_rcpf(__builtin_amdgcn_rsqf(size));
  r[2] = __builtin_amdgcn_sqrtf(size) + 1.0f;
}
