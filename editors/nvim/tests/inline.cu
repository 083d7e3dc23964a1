__device__ int accumulate(int total, int step) {
  asm("add.s32 %0, %0, %1;" : "=r"(total) : "r"(step));
  return total;
}

__device__ float fetch(const float *address) {
  float value;
  asm volatile("ld.global.f32 %0, [%1];" : "=f"(value) : "l"(address));
  return value;
}
