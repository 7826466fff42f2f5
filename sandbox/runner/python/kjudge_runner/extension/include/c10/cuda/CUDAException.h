#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <ATen/ATen.h>

#define C10_CUDA_CHECK(call)                                                                       \
    do {                                                                                           \
        const cudaError_t kjudge_status = call;                                                    \
        TORCH_CHECK(kjudge_status == cudaSuccess,                                                  \
                    "CUDA error: ", cudaGetErrorString(kjudge_status))                             \
    } while (false)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
