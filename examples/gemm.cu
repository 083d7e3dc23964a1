// C = A times the transpose of B, on tensor cores, for sm_80 and later. A and B hold 16-bit floats.
// A block of 128 threads computes 128 by 128 results, while later tiles are on their way to shared memory.
//
// Two flags make it slower: -DPLAIN_ROWS brings bank conflicts, and -DBLOCKS_PER_SM=4 brings spills.
#include <stdint.h>

#ifndef BLOCKS_PER_SM
#define BLOCKS_PER_SM 1
#endif

constexpr int ROWS = 128, DEPTH = 32, STAGES = 3;

// Where a tile keeps the nth 16 bytes of a row.
__device__ int offset(int row, int n)
{
#ifdef PLAIN_ROWS
    return row * 64 + n * 16;
#else
    return row * 64 + (n ^ (row >> 1 & 3)) * 16;
#endif
}

__device__ void copy_tile(uint16_t *tile, const uint16_t *from, int stride)
{
    uint32_t start = __cvta_generic_to_shared(tile);
    for (int i = 0; i < 4; i++) {
        int row = threadIdx.x / 4 + 32 * i, n = threadIdx.x % 4;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :: "r"(start + offset(row, n)), "l"(from + (size_t)row * stride + n * 8) : "memory");
    }
}

__device__ void commit_copies()
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

__device__ void load_matrices(uint32_t (&r)[4], const uint16_t *tile, int row, int n)
{
    uint32_t address = __cvta_generic_to_shared(tile) + offset(row, n);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(address) : "memory");
}

__device__ void multiply(float (&c)[4], const uint32_t (&a)[4], const uint32_t *b)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__global__ void __launch_bounds__(128, BLOCKS_PER_SM) gemm(const uint16_t *A, const uint16_t *B, float *C, int N, int K)
{
    __shared__ __align__(128) uint16_t tiles_a[STAGES][ROWS * DEPTH], tiles_b[STAGES][ROWS * DEPTH];
    int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 64, left = threadIdx.x / 32 % 2 * 64;
    A += (size_t)blockIdx.y * ROWS * K;
    B += (size_t)blockIdx.x * ROWS * K;
    for (int stage = 0; stage < STAGES - 1; stage++) {
        copy_tile(tiles_a[stage], A + stage * DEPTH, K);
        copy_tile(tiles_b[stage], B + stage * DEPTH, K);
        commit_copies();
    }

    float sums[4][8][4] = {};
#pragma unroll 1
    for (int k = 0; k < K / DEPTH; k++) {
        asm volatile("cp.async.wait_group %0;" :: "n"(STAGES - 2) : "memory");
        __syncthreads();
        int next = k + STAGES - 1;
        if (next < K / DEPTH) {
            copy_tile(tiles_a[next % STAGES], A + next * DEPTH, K);
            copy_tile(tiles_b[next % STAGES], B + next * DEPTH, K);
        }
        commit_copies();
#pragma unroll
        for (int n = 0; n < 4; n += 2) {
            uint32_t a[4][4], b[4][4];
            for (int i = 0; i < 4; i++) {
                load_matrices(a[i], tiles_a[k % STAGES], top + 16 * i + lane % 16, n + lane / 16);
                load_matrices(b[i], tiles_b[k % STAGES], left + 16 * i + lane % 8 + lane / 16 * 8, n + lane / 8 % 2);
            }
#pragma unroll
            for (int i = 0; i < 32; i++)
                multiply(sums[i / 8][i % 8], a[i / 8], &b[i % 8 / 2][i % 2 * 2]);
        }
    }

#pragma unroll
    for (int i = 0; i < 32; i++) {
        const float *sum = sums[i / 8][i % 8];
        size_t row = blockIdx.y * ROWS + top + i / 8 * 16 + lane / 4;
        float *to = C + row * N + blockIdx.x * ROWS + left + i % 8 * 8 + lane % 4 * 2;
        *(float2 *)to = make_float2(sum[0], sum[1]);
        *(float2 *)(to + 8 * N) = make_float2(sum[2], sum[3]);
    }
}
