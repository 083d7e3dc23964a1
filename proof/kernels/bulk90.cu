// A bulk copy into dynamic shared memory, which a transaction barrier waits for. tests/proof/compiled.rs runs it.
extern "C" __global__ void bulk(const unsigned *in, unsigned *out, int n)
{
    extern __shared__ __align__(16) unsigned tile[];
    __shared__ __align__(8) unsigned long long ready;
    unsigned barrier = __cvta_generic_to_shared(&ready), start = __cvta_generic_to_shared(tile);
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 256;" ::"r"(barrier) : "memory");
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
                     ::"r"(start), "l"(in + 64 * blockIdx.x), "r"(barrier) : "memory");
    }
    unsigned is_ready;
    do
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(is_ready) : "r"(barrier) : "memory");
    while (!is_ready);
    out[64 * blockIdx.x + threadIdx.x] = tile[63 - threadIdx.x] + n;
}
