// kernels.fatbin is this file, built with:
// nvcc -fatbin -lineinfo -Xfatbin=-compress-all -gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_90a,code=sm_90a kernels.cu
namespace math {
__constant__ int factors[2] = {3, 5};

__device__ __forceinline__ int factor(int index) { return factors[index & 1]; }

template <typename T> __global__ void scale(T *values) { values[threadIdx.x] *= factor(threadIdx.x); }

template __global__ void scale(float *);
template __global__ void scale(int *);
}

__global__ void zero(int *values, int index) { values[index] = 0; }
