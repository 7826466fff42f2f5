/* Launches with attributes, and intrinsics on 8-bit floats and packed integers. */
#include <cuda_fp8.h>

#include "check.cuh"

template <class T> __global__ void adds(T *sum, T value)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    extern __shared__ char room[];
    room[threadIdx.x] = 1;
    atomicAdd(sum, value);
}

__global__ void computes()
{
    assert(float(__nv_fp8_e4m3(1000.f)) == 448 && float(__nv_fp8_e5m2(-2.75)) == -3);
    float4 four = float4(__nv_fp8x4_e4m3(make_float4(1, 2, 3, 17)));
    assert(four.x == 1 && four.y == 2 && four.z == 3 && four.w == 16);
    assert(__vadd4(0x01ff0102, 0x01010304) == 0x02000406);
    assert(__vsubss4(0x80007f00, 0x0100ff00) == 0x80007f00);
    assert(__vcmpgtu2(0xffff0001, 0x00010001) == 0xffff0000);
    assert(fabsf(erfinvf(-0.5f) + 0.4769363f) < 1e-6f && fabs(normcdfinv(0.975) - 1.959964) < 1e-6);
}

void check()
{
    float *sum = zeros<float>(1), value = 0.5f;
    cudaLaunchAttribute attribute = {cudaLaunchAttributePriority};
    cudaLaunchConfig_t how = {dim3(2), dim3(8), 8, nullptr, &attribute, 1};
    cudaLaunchKernelEx(&how, adds<float>, sum, 2);
    void *arguments[] = {&sum, &value};
    cudaLaunchKernelExC(&how, (const void *)adds<float>, arguments);
    assert(fetch(sum) == 40);
    computes<<<1, 1>>>();
    cudaDeviceSynchronize();
}
