// Kernels as people write them, for `ptxls-proof compare`: library code, math functions, recursion and pointers.

#include <cooperative_groups.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

typedef unsigned u32;
typedef unsigned long long u64;
#define KERNEL(name) extern "C" __global__ void name(const u32* __restrict__ in, u32* __restrict__ out, int n)
#define GID int(blockIdx.x * blockDim.x + threadIdx.x)

// The bits of a NaN are the compiler's choice.
__device__ u32 bits(float x) { return x != x ? 77 : __float_as_uint(x); }
__device__ u32 bits(double x) { return x != x ? 77 : __double2hiint(x) * 33 + __double2loint(x); }
__device__ float single(const u32* in, int i) { return ((const float*)in)[256 + (i & 255)]; }
__device__ double wide(const u32* in, int i) { return ((const double*)in)[256 + (i & 127)]; }
__device__ float tame(const u32* in, int i) { return int(in[i & 255] % 2001 - 1000) / 256.0f; }

KERNEL(tiled_product) {
  __shared__ float a[8][9], b[8][9];
  int x = threadIdx.x % 8, y = threadIdx.x / 8;
  float sum = 0;
  for (int k = 0; k < n; k += 8) {
    a[y][x] = k + x < n ? tame(in, y * n + k + x) : 0;
    b[y][x] = k + y < n ? tame(in, (k + y) * 3 + x + blockIdx.x) : 0;
    __syncthreads();
    for (int i = 0; i < 8; i++) sum = fmaf(a[y][i], b[i][x], sum);
    __syncthreads();
  }
  out[GID] = bits(sum);
}

KERNEL(softmax) {
  float x = tame(in, GID), top = x;
  for (int step = 16; step; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
  float e = expf(x - top), total = e;
  for (int step = 16; step; step /= 2) total += __shfl_xor_sync(~0u, total, step);
  out[GID] = bits(e / total);
}

KERNEL(float_library) {
  float x = single(in, GID), y = single(in, GID + 9);
  u32* o = out + GID;
  o[0] = bits(sinf(x)) * 33 + bits(cosf(y));
  o[128] = bits(logf(x)) * 33 + bits(log1pf(y));
  o[256] = bits(expf(x)) * 33 + bits(expm1f(y));
  o[384] = bits(fmodf(x, y)) * 33 + bits(hypotf(x, y));
  o[512] = bits(erff(x)) * 33 + bits(nextafterf(x, y));
  o[640] = bits(atan2f(x, y)) * 33 + llroundf(x);
}

KERNEL(double_library) {
  double x = wide(in, GID), y = wide(in, GID + 5);
  u32* o = out + GID;
  o[0] = bits(sin(x)) * 33 + bits(cos(y));
  o[128] = bits(log(x)) * 33 + bits(exp(y));
  o[256] = bits(pow(x, y));
  o[384] = bits(tanh(x)) * 33 + bits(atan(y));
  o[512] = bits(cbrt(x)) * 33 + ilogb(y);
}

KERNEL(block_scan) {
  using Scan = cub::BlockScan<u64, 64>;
  using Reduce = cub::BlockReduce<int, 64>;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce;
  u64 items[2] = {in[GID], u64(in[GID + 128]) << 7};
  Scan(scan).ExclusiveSum(items, items);
  int total = Reduce(reduce).Sum(int(in[GID] >> 8), n - 64);
  out[GID] = items[0] >> 9;
  out[GID + 128] = items[1] >> 20;
  if (threadIdx.x == 0) out[256 + blockIdx.x] = total;
}

KERNEL(radix_sort) {
  using Sort = cub::BlockRadixSort<int, 64, 2, short>;
  __shared__ Sort::TempStorage storage;
  int keys[2] = {int(in[2 * GID]), int(in[2 * GID + 1])};
  short values[2] = {short(GID), short(-GID)};
  Sort(storage).Sort(keys, values);
  ((int4*)out)[GID] = make_int4(keys[0], keys[1], values[0], values[1]);
}

KERNEL(groups) {
  namespace cg = cooperative_groups;
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  u32 value = in[GID];
  for (int step = tile.size() / 2; step; step /= 2) value += tile.shfl_down(value, step);
  out[GID] = value + tile.ballot(value & 1) + tile.meta_group_rank();
}

KERNEL(histogram) {
  __shared__ u32 bins[64];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = GID; i < 8 * n; i += gridDim.x * blockDim.x) atomicAdd(&bins[((const unsigned char*)in)[i] / 4], 1);
  __syncthreads();
  atomicAdd(out + threadIdx.x, bins[threadIdx.x]);
  atomicAdd((double*)out + 40, double(bins[threadIdx.x]));
  atomicCAS((u64*)out + 64 + GID, 0, u64(in[GID]) * n);
}

__device__ __noinline__ u32 ackermann(u32 m, u32 k) {
  return m == 0 ? k + 1 : k == 0 ? ackermann(m - 1, 1) : ackermann(m - 1, ackermann(m, k - 1));
}

KERNEL(recursion) { out[GID] = ackermann(in[GID] % 3, in[GID + 1] % 4); }

__device__ __noinline__ u32 twice(u32 x) { return 2 * x; }
__device__ __noinline__ u32 reversed(u32 x) { return __brev(x); }
__device__ __noinline__ u32 squared(u32 x) { return x * x; }

KERNEL(pointers) {
  u32 (*step)(u32) = in[GID] % 3 == 0 ? twice : in[GID] % 3 == 1 ? reversed : squared;
  out[GID] = step(in[GID + 128]);
}

KERNEL(insertion_sort) {
  int items[12];
  for (int i = 0; i < 12; i++) items[i] = in[(GID + i * n) & 255];
  for (int i = 1; i < n % 13 + 12 && i < 12; i++)
    for (int j = i; j > 0 && items[j - 1] > items[j]; j--) {
      int kept = items[j];
      items[j] = items[j - 1];
      items[j - 1] = kept;
    }
  out[GID] = items[in[GID] % 12];
}

KERNEL(modular_power) {
  u64 base = in[GID], modulus = (u64(in[GID + 1]) << 20 | 1) + n, result = 1;
  for (u32 exponent = in[GID + 2] & 63; exponent; exponent /= 2) {
    if (exponent & 1) result = (unsigned __int128)result * base % modulus;
    base = base * base % modulus;
  }
  ((u64*)out)[GID] = result;
}

__constant__ u32 keys[8] = {0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5};

KERNEL(hash) {
  uint4 s = ((const uint4*)in)[GID & 63];
  for (int round = 0; round < n / 4; round++) {
    u32 mixed = (s.x >> 6 | s.x << 26) ^ (s.x >> 11 | s.x << 21) ^ (s.x >> 25 | s.x << 7);
    s = make_uint4(s.w + mixed + ((s.x & s.y) ^ (~s.x & s.z)) + keys[round % 8], s.x, s.y + __umulhi(s.z, 0xd2511f53), s.z);
  }
  ((uint4*)out)[GID] = s;
}

KERNEL(mandelbrot) {
  double cx = GID % 16 / 6.0 - 2, cy = GID / 16 / 4.0 - 1, x = 0, y = 0;
  int steps = 0;
  while (steps < n && x * x + y * y < 4) {
    double next = x * x - y * y + cx;
    y = 2 * x * y + cy, x = next, steps++;
  }
  out[GID] = steps;
}

KERNEL(halves) {
  __half2 a = __floats2half2_rn(tame(in, GID), tame(in, GID + 1)), b = __float2half2_rn(0.3f);
  __half2 c = __hfma2(__lowhigh2highlow(a), b, __habs2(a));
  __half d = __hgt(c.x, c.y) ? __hneg(c.x) : __hmul_rn(c.y, a.x);
  out[GID] = bits(__half2float(d) + __high2float(c)) + __half2short_rz(d);
  out[GID + 128] = bits(__bfloat162float(__float2bfloat16(tame(in, GID)))) + __hlt2_mask(a, b);
}

KERNEL(quantise) {
  char4 q = ((const char4*)in)[GID];
  float scale = 0.25f + n / 100.0f;
  auto convert = [&](signed char x) { return (unsigned char)min(max(__float2int_rn(x * scale) + 128, 0), 255); };
  ((uchar4*)out)[GID] = make_uchar4(convert(q.x), convert(q.y), convert(q.z), convert(q.w));
  out[GID + 128] = __dp4a(int(in[GID]), int(in[GID + 1]), n);
}

KERNEL(binary_search) {
  int low = 0, high = n;
  while (low < high) {
    int middle = (low + high) / 2;
    if (in[middle] == in[GID]) { out[GID + 128] = middle; return; }
    if (in[middle] < in[GID]) low = middle + 1; else high = middle;
  }
  out[GID] = low;
}
