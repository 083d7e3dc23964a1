// Generic pointers, recursion and wide results, which a translation must carry across its own calls.
// Each kernel takes the standard arguments.

#define KERNEL(name) extern "C" __global__ void name(const unsigned *in, unsigned *out, int n)
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__device__ __noinline__ unsigned exchange(unsigned *words, unsigned value) {
    words[threadIdx.x] = value;
    __syncthreads();
    return words[threadIdx.x ^ 1];
}

KERNEL(shared_only_through_a_pointer) {
    __shared__ unsigned words[64];
    out[INDEX] = exchange(n > 5 ? words : out + 512, in[INDEX]);
}

KERNEL(asks_for_the_space) {
    __shared__ float sums[64];
    sums[threadIdx.x] = 1;
    float *sum = in[INDEX] & 1 ? sums + threadIdx.x : (float *)out + 256 + INDEX;
    atomicAdd(sum, 2.0f);
    out[INDEX] = __isShared(sum) + (unsigned)sums[threadIdx.x];
}

KERNEL(packed_differences) { out[INDEX] = __vabsdiffs2(in[INDEX], in[INDEX + 1]) + __vsub2(in[INDEX], n); }

__device__ __noinline__ int fibonacci(int k) { return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2); }

KERNEL(recurses) { out[INDEX] = fibonacci(threadIdx.x & 7); }

template <int count> struct Words { unsigned words[count]; };

template <int count> __device__ __noinline__ Words<count> multiples(Words<count> of) {
    for (int i = 0; i < count; i++) of.words[i] = of.words[i] * (i + 2) + of.words[count - 1 - i];
    return of;
}

template <int count> __device__ unsigned folded(const unsigned *in) {
    Words<count> given;
    for (int i = 0; i < count; i++) given.words[i] = in[INDEX + i];
    Words<count> taken = multiples(given);
    unsigned all = 0;
    for (int i = 0; i < count; i++) all = all * 3 + taken.words[i];
    return all;
}

KERNEL(passes_six_words) { out[INDEX] = folded<6>(in); }
KERNEL(passes_twelve_words) { out[INDEX] = folded<12>(in); }
KERNEL(passes_twenty_words) { out[INDEX] = folded<20>(in); }
