// Branches, loops, calls and the ways in which a kernel learns where it is.

MAP(collatz, uint, uint, 1) {
  uint steps = 0;
  for (x = x % 200 + 1; x != 1; steps++) x = x & 1 ? 3 * x + 1 : x / 2;
  r[0] = steps;
}

MAP(nested_exits, uint, uint, 1) {
  uint sum = 0;
  for (uint i = 0; i < (x & 7); i++) {
    if (y >> i & 1) continue;
    for (uint j = 0; j < (y >> 8 & 7); j++) {
      sum = sum * 3 + i + j;
      if (sum % 11 == 7) break;
      if (sum % 29 == 13) return;
    }
  }
  r[0] = sum;
}

MAP(switches, uint, uint, 2) {
  switch (x % 7) {
  case 0: r[0] = y; break;
  case 1: r[1] = y * y; // falls through
  case 2: r[0] = y ^ x; break;
  case 5: r[1] = y - x; break;
  default: break;
  }
}

static __attribute__((noinline)) uint gcd(uint x, uint y) {
  while (y) {
    uint rest = x % y;
    x = y;
    y = rest;
  }
  return x;
}

MAP(calls, uint, uint, 1) { r[0] = gcd(x & 0xfff, y & 0xfff) + gcd(x >> 24, 36); }

KERNEL binary_search(IN(uint) sorted, uint count, IN(uint) keys, OUT(uint) out) {
  uint key = keys[global_id()], low = 0, high = count;
  while (low < high) {
    uint middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  out[global_id()] = low;
}

// All but the last step is uniform, so it runs on the scalar unit.
KERNEL scalar_hash(IN(uint) words, uint count, OUT(ulong) out) {
  ulong hash = 0xcbf29ce484222325ul + group_x();
  for (uint i = 0; i < count; i++) {
    uint word = words[i];
    hash = (hash ^ word) * 0x100000001b3ul;
    if (word & 4) hash += hash >> (word >> 26);
  }
  out[global_id()] = hash + thread_id();
}

// No required size: the workgroup's and the grid's come from the dispatch packet and hidden arguments.
__kernel void positions(OUT(uint) out) {
  __constant uint *counts = (__constant uint *)__builtin_amdgcn_implicitarg_ptr();
  uint sx = __builtin_amdgcn_workgroup_size_x(), sy = __builtin_amdgcn_workgroup_size_y();
  uint sz = __builtin_amdgcn_workgroup_size_z();
  uint x = group_x() * sx + thread_id(), y = group_y() * sy + __builtin_amdgcn_workitem_id_y();
  uint z = __builtin_amdgcn_workgroup_id_z() * sz + __builtin_amdgcn_workitem_id_z();
  out[(z * counts[1] * sy + y) * __builtin_amdgcn_grid_size_x() + x] = x | y << 8 | z << 16;
}

typedef struct { uchar shift; short bias; uint scale; ulong mask; } recipe_t;

KERNEL odd_arguments(char first, recipe_t recipe, ushort last, OUT(ulong) out) {
  out[global_id()] = ((ulong)global_id() * recipe.scale << recipe.shift & recipe.mask) + recipe.bias + first + last;
}
