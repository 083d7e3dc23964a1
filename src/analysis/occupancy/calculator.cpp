// Answers each line "TARGET THREADS REGISTERS SHARED BARRIERS" with CUDA's own calculator, as
// "BLOCKS LIMITING_FACTORS", or as "unknown". A device's limits come from CCCL where it has them.

#include <cstdio>
#include <cuda/__device/arch_traits.h>
#include <cuda_occupancy.h>

// CCCL would call this for an unknown target, and the runtime is not linked.
const char *cudaGetErrorString(cudaError_t) { return "unknown target"; }

static cudaOccDeviceProp device(int target) {
    // CCCL has no row for these, so each starts from its nearest relative.
    int relative = target < 50 ? 50 : target == 72 ? 70 : target == 101 ? 110 : target;
    auto traits = cuda::arch_traits_for(cuda::compute_capability{relative});
    cudaOccDeviceProp device;
    device.computeMajor = target / 10;
    device.computeMinor = target % 10;
    device.numSms = 1;
    device.warpSize = traits.warp_size;
    device.maxThreadsPerBlock = traits.max_threads_per_block;
    device.maxThreadsPerMultiprocessor = traits.max_threads_per_multiprocessor;
    device.regsPerBlock = target == 32 ? 32 * 1024 : traits.max_registers_per_block;
    device.regsPerMultiprocessor = target == 37 ? 128 * 1024 : traits.max_registers_per_multiprocessor;
    device.sharedMemPerBlock = traits.max_shared_memory_per_block;
    device.sharedMemPerBlockOptin = traits.max_shared_memory_per_block_optin;
    device.reservedSharedMemPerBlock = traits.reserved_shared_memory_per_block;
    device.sharedMemPerMultiprocessor =
        target == 37 ? 112 * 1024 : target < 50 ? 48 * 1024 : traits.max_shared_memory_per_multiprocessor;
    return device;
}

int main() {
    int target, threads, registers, shared, barriers;
    while (std::scanf("%d %d %d %d %d", &target, &threads, &registers, &shared, &barriers) == 5) {
        cudaOccDeviceProp properties = device(target);
        cudaOccFuncAttributes kernel;
        kernel.maxThreadsPerBlock = properties.maxThreadsPerBlock;
        kernel.numRegs = registers;
        kernel.numBlockBarriers = barriers;
        kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
        kernel.maxDynamicSharedSizeBytes = shared;
        cudaOccDeviceState state;
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &kernel, &state, threads, shared)) {
            std::puts("unknown");
        } else {
            // The calculator's own `limitingFactors` keeps the others after barriers have undercut them.
            int blocks = result.activeBlocksPerMultiprocessor;
            int limits[] = {result.blockLimitWarps, result.blockLimitRegs, result.blockLimitSharedMem,
                            result.blockLimitBlocks, result.blockLimitBarriers};
            unsigned factors = 0;
            for (int bit = 0; bit < 5; bit++) factors |= (limits[bit] == blocks) << bit;
            std::printf("%d %u\n", blocks, factors);
        }
    }
}
