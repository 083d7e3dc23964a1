// A weighted dot product: each block adds up its share, then adds that to the total.

__constant__ float weights[4];

extern "C" __global__ void dot(const float *x, const float *y, float *total, int n)
{
    __shared__ float partial[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    float product = 0;
    if (i < n)
        product = x[i] * y[i] * weights[1];
    partial[threadIdx.x] = product;
    __syncthreads();

    for (unsigned stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (threadIdx.x < stride)
            partial[threadIdx.x] += partial[threadIdx.x + stride];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        atomicAdd(total, partial[0]);
}
