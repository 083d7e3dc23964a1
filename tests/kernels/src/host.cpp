// Runs kernels.cu on the CPU, with one thread of the host for each of the GPU's, and writes input.bin and expected/.
// The expected results thus owe nothing to NVIDIA's compilers, to the translator or to the interpreter.

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <bit>
#include <cmath>
#include <fstream>
#include <random>
#include <string>
#include <thread>
#include <vector>

#define __global__
#define __device__
#define __constant__
#define __noinline__
#define __shared__ static

using std::min;
struct uint4 { unsigned x, y, z, w; };
struct Dimension { unsigned x; };

constexpr Dimension gridDim{2}, blockDim{64};
thread_local Dimension blockIdx, threadIdx;

void __syncthreads() {
    static std::barrier<> barrier(blockDim.x);
    barrier.arrive_and_wait();
}

// Returns the value that each lane of the caller's warp gave. Every thread of the block must call it.
std::array<unsigned, 32> exchange(unsigned value) {
    static std::array<unsigned, 32> warps[blockDim.x / 32];
    warps[threadIdx.x / 32][threadIdx.x % 32] = value;
    __syncthreads();
    auto lanes = warps[threadIdx.x / 32];
    __syncthreads();
    return lanes;
}

unsigned __shfl_xor_sync(unsigned, unsigned value, int mask) { return exchange(value)[threadIdx.x % 32 ^ mask]; }

unsigned __ballot_sync(unsigned, bool vote) {
    unsigned ballot = 0;
    for (unsigned bit : exchange(unsigned(vote) << threadIdx.x % 32)) ballot |= bit;
    return ballot;
}

void atomicAdd(unsigned* word, unsigned value) { std::atomic_ref(*word) += value; }
unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
int __popc(unsigned word) { return std::popcount(word); }
unsigned __float_as_uint(float number) { return std::bit_cast<unsigned>(number); }

#include "kernels.cu"

using Buffer = std::array<unsigned, 1024>;

void save(const std::string& path, const Buffer& buffer) {
    std::ofstream(path, std::ios::binary).write((const char*)buffer.data(), sizeof buffer);
}

void launch(const std::string& name, void kernel(const u32*, u32*, int), const Buffer& in) {
    alignas(16) Buffer out{};
    for (unsigned block = 0; block < gridDim.x; block++) {
        std::vector<std::jthread> running;
        for (unsigned thread = 0; thread < blockDim.x; thread++) {
            running.emplace_back([&, thread] {
                blockIdx.x = block;
                threadIdx.x = thread;
                kernel(in.data(), out.data(), 117);
            });
        }
    }
    save("expected/" + name + ".bin", out);
}

int main() {
    alignas(16) Buffer in;
    std::ranges::generate(in, std::mt19937());
    save("input.bin", in);
    launch("scale", scale, in);
    launch("integers", integers, in);
    launch("floats", floats, in);
    launch("spaces", spaces, in);
    launch("control", control, in);
    launch("threads", threads, in);
}
