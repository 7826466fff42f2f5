#include <cstdint>

__global__ void add(float *A, const float *B, int64_t N)
{
    int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N)
        A[i] += B[i];
}

extern "C" void run_kernel(float *A, const float *B, int64_t N)
{
    add<<<(N + 255) / 256, 256>>>(A, B, N);
}
