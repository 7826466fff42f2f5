/* What the CUDA runtime says of the device. It has few multiprocessors, so that a grid which is
 * sized to fill it stays small. */
#pragma once

struct cudaDeviceProp {
    char name[256] = "kjudge emulator";
    int major = kjemu::card.capability / 10, minor = 0;
    int multiProcessorCount = KJEMU_MULTIPROCESSORS, warpSize = kjemu::card.warp_size;
    int maxThreadsPerBlock = KJEMU_MAX_THREADS, maxThreadsPerMultiProcessor = 2048;
    int maxBlocksPerMultiProcessor = 32;
    int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {INT_MAX, 65535, 65535};
    int regsPerBlock = 65536, regsPerMultiprocessor = 65536;
    int l2CacheSize = 40 << 20, memoryBusWidth = 5120;
    int persistingL2CacheMaxSize = 30 << 20, accessPolicyMaxWindowSize = 128 << 20;
    int clockRate = 1410000, memoryClockRate = 1215000, asyncEngineCount = 1;
    int canMapHostMemory = 1, memoryPoolsSupported = 1, clusterLaunch = 0, integrated = 0;
    int cooperativeLaunch = 1, concurrentKernels = 1, unifiedAddressing = 1, managedMemory = 1;
    size_t totalGlobalMem = size_t(4) << 30, totalConstMem = 64 << 10;
    size_t sharedMemPerBlock = kjemu::card.shared_bytes,
           sharedMemPerBlockOptin = kjemu::card.opt_in_shared_bytes;
    size_t sharedMemPerMultiprocessor = kjemu::card.opt_in_shared_bytes + 1024,
           reservedSharedMemPerBlock = 1024;
};

#define KJEMU_ATTRIBUTES(X)                                                                        \
    X(cudaDevAttrMaxThreadsPerBlock, maxThreadsPerBlock)                                           \
    X(cudaDevAttrMaxBlockDimX, maxThreadsDim[0])                                                   \
    X(cudaDevAttrMaxBlockDimY, maxThreadsDim[1])                                                   \
    X(cudaDevAttrMaxBlockDimZ, maxThreadsDim[2])                                                   \
    X(cudaDevAttrMaxGridDimX, maxGridSize[0])                                                      \
    X(cudaDevAttrMaxGridDimY, maxGridSize[1])                                                      \
    X(cudaDevAttrMaxGridDimZ, maxGridSize[2])                                                      \
    X(cudaDevAttrMaxSharedMemoryPerBlock, sharedMemPerBlock)                                       \
    X(cudaDevAttrMaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)                             \
    X(cudaDevAttrMaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor)                     \
    X(cudaDevAttrTotalConstantMemory, totalConstMem)                                               \
    X(cudaDevAttrWarpSize, warpSize)                                                               \
    X(cudaDevAttrMaxRegistersPerBlock, regsPerBlock)                                               \
    X(cudaDevAttrMaxRegistersPerMultiprocessor, regsPerMultiprocessor)                             \
    X(cudaDevAttrMultiProcessorCount, multiProcessorCount)                                         \
    X(cudaDevAttrMaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)                         \
    X(cudaDevAttrMaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor)                           \
    X(cudaDevAttrL2CacheSize, l2CacheSize)                                                         \
    X(cudaDevAttrMaxPersistingL2CacheSize, persistingL2CacheMaxSize)                               \
    X(cudaDevAttrMaxAccessPolicyWindowSize, accessPolicyMaxWindowSize)                             \
    X(cudaDevAttrReservedSharedMemoryPerBlock, reservedSharedMemPerBlock)                          \
    X(cudaDevAttrClockRate, clockRate)                                                             \
    X(cudaDevAttrMemoryClockRate, memoryClockRate)                                                 \
    X(cudaDevAttrGlobalMemoryBusWidth, memoryBusWidth)                                             \
    X(cudaDevAttrMemoryPoolsSupported, memoryPoolsSupported)                                       \
    X(cudaDevAttrClusterLaunch, clusterLaunch)                                                     \
    X(cudaDevAttrUnifiedAddressing, unifiedAddressing)                                             \
    X(cudaDevAttrComputeCapabilityMajor, major)                                                    \
    X(cudaDevAttrComputeCapabilityMinor, minor)                                                    \
    X(cudaDevAttrCooperativeLaunch, cooperativeLaunch)
#define KJEMU_ATTRIBUTE_NAME(name, field) name,
#define KJEMU_ATTRIBUTE_VALUE(name, field) int(device.field),

enum cudaDeviceAttr { KJEMU_ATTRIBUTES(KJEMU_ATTRIBUTE_NAME) };

inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int)
{
    constexpr cudaDeviceProp device;
    static constexpr int values[] = {KJEMU_ATTRIBUTES(KJEMU_ATTRIBUTE_VALUE)};
    return kjemu::give(value, values[attribute]);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *device, int)
{
    return kjemu::give(device, {});
}
inline cudaError_t cudaGetDevice(int *device)
{
    return kjemu::give(device, 0);
}
inline cudaError_t cudaGetDeviceCount(int *count)
{
    return kjemu::give(count, 1);
}
inline cudaError_t cudaSetDevice(int device)
{
    return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}
inline cudaError_t cudaRuntimeGetVersion(int *version)
{
    return kjemu::give(version, CUDART_VERSION);
}
inline cudaError_t cudaDriverGetVersion(int *version)
{
    return kjemu::give(version, CUDA_VERSION);
}

enum cudaLimit {
    cudaLimitStackSize,
    cudaLimitPrintfFifoSize,
    cudaLimitMallocHeapSize,
    cudaLimitMaxL2FetchGranularity,
    cudaLimitPersistingL2CacheSize,
};

KJEMU_NOTHING_TO_DO(cudaDeviceSetLimit, cudaLimit, size_t)

inline cudaError_t cudaDeviceReset()
{
    kjemu_fault("calls cudaDeviceReset(), which frees the judge's buffers too");
}

inline cudaError_t cudaMemGetInfo(size_t *vacant, size_t *total)
{
    return kjemu::give(vacant, *total = cudaDeviceProp().totalGlobalMem);
}
