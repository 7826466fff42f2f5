#include <cstdint>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__global__ void quantise(const __half *x, __nv_fp8_e4m3 *q, float *scale, int64_t C)
{
    int64_t row = blockIdx.x * C;
    float most = 0;
    for (int64_t c = threadIdx.x; c < C; c += 32)
        most = fmaxf(most, fabsf(__half2float(x[row + c])));
    for (int lanes = 16; lanes > 0; lanes /= 2)
        most = fmaxf(most, __shfl_xor_sync(~0U, most, lanes));
    if (threadIdx.x == 0)
        scale[blockIdx.x] = most / 448;
    for (int64_t c = threadIdx.x; c < C; c += 32)
        q[row + c] = __nv_fp8_e4m3(__half2float(x[row + c]) / (most / 448));
}

extern "C" void run_kernel(const __half *x, __nv_fp8_e4m3 *q, float *scale, int64_t R, int64_t C)
{
    quantise<<<R, 32>>>(x, q, scale, C);
}
