// Small kernels that between them use each part of the translator. Every result is exact, so it is compared bit for bit.
// Each runs as 2 blocks of 64 threads with n = 117, and `in` and `out` hold 1,024 words.

typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;

#define KERNEL(name) extern "C" __global__ void name(const u32* in, u32* out, int n)
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

// sm_20/ and sm_35/ hold this kernel too.
KERNEL(scale) {
    int i = THREAD;
    if (i < n) out[i] = in[i] * in[i + 128] + (in[i] >> 3);
}

KERNEL(integers) {
    int i = THREAD;
    u32 a = in[i], b = in[i + 128], c = in[i + 256];
    out[i] = __umulhi(a, b) - __popc(c);
    out[i + 128] = (a & b) ^ (~a & c);
    out[i + 256] = (int)a > (int)b && b <= c ? min(a, c) : (int)(a << 7) >> 19;
    u64 wide = ((const u64*)in)[i];
    ((u64*)out)[i + 256] = (wide + 0x123456789ull) ^ (u64)((i64)wide >> (c & 63));
}

KERNEL(floats) {
    int i = THREAD;
    float a = (int)in[i] / 65536.0f, b = (short)in[i + 128];
    out[i] = __float_as_uint(fmaf(a, b, -fabsf(a)));
    out[i + 128] = a < b ? (int)floorf(a) : __float_as_uint(fmaxf(b, 0.25f));
    ((double*)out)[i + 128] = fma((double)a, 0.001, (double)b);
}

__constant__ u32 primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ u32 weights[4] = {10, 20, 30, 40};

KERNEL(spaces) {
    int i = THREAD;
    uint4 words = ((const uint4*)in)[i];
    u32 local[4] = {words.x, words.y, words.z, words.w};
    out[i] = local[words.x & 3] + primes[words.y & 7] + weights[words.z & 3];
    ((short*)out)[i + 256] = ((const signed char*)in)[i * 5];
}

__device__ __noinline__ u32 collatz_step(u32 x) { return x & 1 ? 3 * x + 1 : x >> 1; }

KERNEL(control) {
    int i = THREAD, steps = 0;
#pragma unroll 1
    for (u32 x = (in[i] & 255) + 1; x != 1 && steps < n; steps++) x = collatz_step(x);
    out[i] = steps;
}

KERNEL(threads) {
    __shared__ u32 tile[64];
    int i = THREAD;
    tile[threadIdx.x] = in[i];
    __syncthreads();
    u32 mirrored = tile[63 - threadIdx.x];
    out[i] = __shfl_xor_sync(~0u, mirrored, 5) ^ __ballot_sync(~0u, mirrored & 4);
    atomicAdd(&out[128 + (mirrored & 7)], mirrored);
}
