// Shared by the kernels that use one matrix instruction, transposing load or copy to LDS.
#pragma once
#include "common.h"
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define IN(type) __global const type *restrict
#define OUT(type) __global type *restrict
#define WAVE_KERNEL __kernel __attribute__((reqd_work_group_size(WAVE, 1, 1))) void

typedef __bf16 bfloat8 __attribute__((ext_vector_type(8)));
typedef __bf16 bfloat16 __attribute__((ext_vector_type(16)));

// A lane's part of an operand, as each builtin wants it.
typedef union {
  ulong l[8];
  uint w[16];
  long l1;
  int i1; int2 i2; int3 i3; int4 i4; int8 i8; int16 i16;
  short2 s2; short4 s4; short8 s8; short16 s16;
  half4 h4; half8 h8; half16 h16;
  bfloat8 b8; bfloat16 b16;
  float f1; float2 f2; float4 f4; float8 f8; float16 f16;
  double d1; double4 d4;
} Registers;
