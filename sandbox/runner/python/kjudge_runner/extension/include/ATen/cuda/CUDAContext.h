#pragma once

#include <c10/cuda/CUDAStream.h>
#ifdef KJUDGE_NAMES_CUBLAS
#include <cublas_v2.h>
#endif

#define AT_CUDA_CHECK C10_CUDA_CHECK

namespace at::cuda
{
inline cudaDeviceProp *getCurrentDeviceProperties()
{
    static cudaDeviceProp properties;
    static const cudaError_t status = cudaGetDeviceProperties(&properties, 0);
    C10_CUDA_CHECK(status);
    return &properties;
}

inline cudaDeviceProp *getDeviceProperties(DeviceIndex)
{
    return getCurrentDeviceProperties();
}

#ifdef KJUDGE_NAMES_CUBLAS
inline cublasHandle_t getCurrentCUDABlasHandle()
{
    return reinterpret_cast<cublasHandle_t>(kjudge::as<intptr_t>(kjudge::ask("blas_handle", {})));
}
#endif
} // namespace at::cuda
