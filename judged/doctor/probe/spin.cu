// One launch that copies the numbers and takes spin_us in all.
#include <cstdint>
#include <ctime>

__device__ static uint64_t now_ns()
{
#ifdef __CUDA_ARCH__
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#else
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
#endif
}

__global__ void spin(const float *x, float *y, int64_t N, int64_t spin_us)
{
    uint64_t end_ns = now_ns() + spin_us * 1000;
    for (int64_t i = threadIdx.x; i < N; i += blockDim.x)
        y[i] = x[i];
    while (threadIdx.x == 0 && now_ns() < end_ns) {
    }
}

extern "C" void run_kernel(const float *x, float *y, int64_t N, int64_t spin_us)
{
    spin<<<1, 32>>>(x, y, N, spin_us);
}
