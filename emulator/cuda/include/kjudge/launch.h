/* A kernel's attributes, and launches by a call. */
#pragma once

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize,
    cudaFuncAttributePreferredSharedMemoryCarveout,
    cudaFuncAttributeNonPortableClusterSizeAllowed,
};

enum cudaFuncCache {
    cudaFuncCachePreferNone,
    cudaFuncCachePreferShared,
    cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual,
};

enum cudaSharedCarveout {
    cudaSharedmemCarveoutDefault = -1,
    cudaSharedmemCarveoutMaxL1 = 0,
    cudaSharedmemCarveoutMaxShared = 100,
};

enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault,
    cudaSharedMemBankSizeFourByte,
    cudaSharedMemBankSizeEightByte,
};

KJEMU_NOTHING_TO_DO(cudaDeviceSetSharedMemConfig, cudaSharedMemConfig)
KJEMU_NOTHING_TO_DO(cudaDeviceSetCacheConfig, cudaFuncCache)
template <class Kernel>
KJEMU_NOTHING_TO_DO(cudaFuncSetCacheConfig, Kernel *, cudaFuncCache)

template <class Kernel>
inline cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute attribute, int value)
{
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    if (value < 0 || value > kjemu::card.opt_in_shared_bytes)
        return cudaErrorInvalidValue;
    kjemu_allow_shared((const void *)kernel, value);
    return cudaSuccess;
}

/* Registers and static shared memory are not counted. */
struct cudaFuncAttributes {
    size_t sharedSizeBytes = 0, constSizeBytes = 0, localSizeBytes = 0;
    int maxThreadsPerBlock = KJEMU_MAX_THREADS, numRegs = 32;
    int ptxVersion = kjemu::card.capability, binaryVersion = kjemu::card.capability;
    int maxDynamicSharedSizeBytes = kjemu::card.shared_bytes, preferredShmemCarveout = -1;
};

template <class Kernel>
inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *result, Kernel *)
{
    return kjemu::give(result, {});
}

template <class Kernel>
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int threads,
                                                                 size_t shared_bytes)
{
    bool fits = threads <= KJEMU_MAX_THREADS && shared_bytes <= kjemu::card.opt_in_shared_bytes;
    return kjemu::give(blocks, !fits                                                ? 0
                               : shared_bytes > kjemu::card.opt_in_shared_bytes / 2 ? 1
                                                                                    : 2);
}

template <class Kernel>
inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads, Kernel, size_t = 0,
                                                      int limit = 0)
{
    *blocks = 2 * cudaDeviceProp().multiProcessorCount;
    return kjemu::give(threads, limit > 0 && limit < 128 ? limit : 128);
}

namespace kjemu
{
template <class... Parameter, size_t... position>
inline void call_with(void (*kernel)(Parameter...), void **arguments,
                      std::index_sequence<position...>)
{
    kernel(*static_cast<Parameter *>(arguments[position])...);
}
} // namespace kjemu

/* The translator drops a cast of the kernel to void *, which would hide its parameters. */
template <class... Parameter>
inline cudaError_t cudaLaunchKernel(void (*kernel)(Parameter...), dim3 grid, dim3 block,
                                    void **arguments, size_t shared_bytes = 0,
                                    cudaStream_t = nullptr)
{
    kjemu::call_with(kernel, arguments, std::index_sequence_for<Parameter...>());
    kjemu::launch(grid, block, shared_bytes);
    return cudaSuccess;
}

inline cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t = 0,
                                    cudaStream_t = nullptr)
{
    kjemu_unsupported("a launch through a void pointer");
}

#define cudaLaunchCooperativeKernel cudaLaunchKernel

/* Kernels run one after another, so there is never an earlier one to wait for. */
#if KJEMU_CUDA_ARCH >= 900
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}
#endif

/* ---- Launches with attributes. Only a cluster's size can change an answer. ---- */

enum cudaAccessProperty {
    cudaAccessPropertyNormal,
    cudaAccessPropertyStreaming,
    cudaAccessPropertyPersisting,
};

struct cudaAccessPolicyWindow {
    void *base_ptr;
    size_t num_bytes;
    float hitRatio;
    cudaAccessProperty hitProp, missProp;
};

typedef enum cudaLaunchAttributeID {
    cudaLaunchAttributeIgnore,
    cudaLaunchAttributeAccessPolicyWindow,
    cudaLaunchAttributeCooperative,
    cudaLaunchAttributeClusterDimension,
    cudaLaunchAttributeProgrammaticStreamSerialization,
    cudaLaunchAttributePriority,
    cudaLaunchAttributePreferredSharedMemoryCarveout,
} cudaStreamAttrID;

typedef union cudaLaunchAttributeValue {
    char pad[64];
    cudaAccessPolicyWindow accessPolicyWindow;
    int cooperative, programmaticStreamSerializationAllowed, priority;
    uint3 clusterDim;
    unsigned sharedMemCarveout;
} cudaStreamAttrValue;

#define cudaStreamAttributeAccessPolicyWindow cudaLaunchAttributeAccessPolicyWindow

KJEMU_NOTHING_TO_DO(cudaStreamSetAttribute, cudaStream_t, cudaStreamAttrID,
                    const cudaStreamAttrValue *)
KJEMU_NOTHING_TO_DO(cudaCtxResetPersistingL2Cache, void)

struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    cudaLaunchAttributeValue val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};

namespace kjemu
{
inline cudaError_t launch(const cudaLaunchConfig_t *how)
{
    for (unsigned i = 0; i < how->numAttrs; i++) {
        const uint3 &size = how->attrs[i].val.clusterDim;
        if (how->attrs[i].id == cudaLaunchAttributeClusterDimension &&
            size.x * size.y * size.z != 1)
            kjemu_unsupported("a launch in clusters");
    }
    launch(how->gridDim, how->blockDim, how->dynamicSmemBytes);
    return cudaSuccess;
}
} // namespace kjemu

template <class... Parameter, class... Argument>
inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *how, void (*kernel)(Parameter...),
                                      Argument &&...arguments)
{
    kernel(std::forward<Argument>(arguments)...);
    return kjemu::launch(how);
}

template <class... Parameter>
inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *how, void (*kernel)(Parameter...),
                                       void **arguments)
{
    kjemu::call_with(kernel, arguments, std::index_sequence_for<Parameter...>());
    return kjemu::launch(how);
}

inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *how, const void *kernel,
                                       void **arguments)
{
    return cudaLaunchKernel(kernel, how->gridDim, how->blockDim, arguments);
}
