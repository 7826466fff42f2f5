/* The CUDA runtime. Work is done at once, in the order issued, so streams and events have nothing
 * to do. A mistake ends the job with a message, so a call that returns has succeeded. */
#pragma once

/* cudaDataType and its like, which the toolkit's libraries expect. */
#if __has_include(<library_types.h>)
#include <library_types.h>
#endif

#define KJEMU_ERRORS(X)                                                                            \
    X(cudaSuccess, 0, "no error")                                                                  \
    X(cudaErrorInvalidValue, 1, "invalid argument")                                                \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                                               \
    X(cudaErrorInitializationError, 3, "initialization error")                                     \
    X(cudaErrorCudartUnloading, 4, "driver shutting down")                                         \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                          \
    X(cudaErrorInsufficientDriver, 35,                                                             \
      "CUDA driver version is insufficient for CUDA runtime version")                              \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                               \
    X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                                \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                       \
    X(cudaErrorNotReady, 600, "device not ready")                                                  \
    X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                    \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")               \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                   \
    X(cudaErrorNotSupported, 801, "operation not supported")                                       \
    X(cudaErrorUnknown, 999, "unknown error")
#define KJEMU_ERROR_VALUE(name, value, text) name = value,
#define KJEMU_ERROR_NAME(name, value, text) error == name ? #name:
#define KJEMU_ERROR_TEXT(name, value, text) error == name ? text:

typedef enum cudaError { KJEMU_ERRORS(KJEMU_ERROR_VALUE) } cudaError_t;

inline const char *cudaGetErrorName(cudaError_t error)
{
    return KJEMU_ERRORS(KJEMU_ERROR_NAME) "unrecognized error code";
}
inline const char *cudaGetErrorString(cudaError_t error)
{
    return KJEMU_ERRORS(KJEMU_ERROR_TEXT) "unrecognized error code";
}

namespace kjemu
{
template <class T> inline cudaError_t give(T *result, same<T> value)
{
    *result = value;
    return cudaSuccess;
}
} // namespace kjemu

#define KJEMU_NOTHING_TO_DO(name, ...)                                                             \
    inline cudaError_t name(__VA_ARGS__)                                                           \
    {                                                                                              \
        return cudaSuccess;                                                                        \
    }

KJEMU_NOTHING_TO_DO(cudaGetLastError, void)
KJEMU_NOTHING_TO_DO(cudaPeekAtLastError, void)
KJEMU_NOTHING_TO_DO(cudaDeviceSynchronize, void)
KJEMU_NOTHING_TO_DO(cudaProfilerStart, void)
KJEMU_NOTHING_TO_DO(cudaProfilerStop, void)

/* ---- Streams and events ---- */

typedef struct CUevent_st *cudaEvent_t;
typedef void (*cudaHostFn_t)(void *);

enum {
    cudaStreamNonBlocking = 1,
    cudaEventDefault = 0,
    cudaEventBlockingSync = 1,
    cudaEventDisableTiming = 2,
};

/* A literal, because it is also passed for a stream. */
#define cudaStreamDefault 0
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int)
{
    static uintptr_t last = 2;
    return kjemu::give(stream, cudaStream_t(++last));
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return cudaStreamCreateWithPriority(stream, flags, 0);
}
inline cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, 0);
}
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned = 0)
{
    return cudaStreamCreate((cudaStream_t *)event);
}
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned)
{
    return cudaEventCreate(event);
}

/* Not zero, which code may divide by. */
inline cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t, cudaEvent_t)
{
    return kjemu::give(ms, 1);
}

inline cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = 0;
    return greatest ? kjemu::give(greatest, 0) : cudaSuccess;
}

inline cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t function, void *data)
{
    function(data);
    return cudaSuccess;
}

enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };

inline cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status)
{
    return kjemu::give(status, cudaStreamCaptureStatusNone);
}

KJEMU_NOTHING_TO_DO(cudaStreamDestroy, cudaStream_t)
KJEMU_NOTHING_TO_DO(cudaStreamSynchronize, cudaStream_t)
KJEMU_NOTHING_TO_DO(cudaStreamQuery, cudaStream_t)
KJEMU_NOTHING_TO_DO(cudaStreamWaitEvent, cudaStream_t, cudaEvent_t, unsigned = 0)
KJEMU_NOTHING_TO_DO(cudaEventDestroy, cudaEvent_t)
KJEMU_NOTHING_TO_DO(cudaEventRecord, cudaEvent_t, cudaStream_t = nullptr)
KJEMU_NOTHING_TO_DO(cudaEventSynchronize, cudaEvent_t)
KJEMU_NOTHING_TO_DO(cudaEventQuery, cudaEvent_t)

/* ---- Memory ---- */

enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
};

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

enum {
    cudaHostAllocDefault = 0,
    cudaHostAllocPortable = 1,
    cudaHostAllocMapped = 2,
    cudaHostAllocWriteCombined = 4,
    cudaMemAttachGlobal = 1,
};

#define KJEMU_ALLOCATOR(name, kind, Extra)                                                         \
    template <class T> inline cudaError_t name(T **start, size_t bytes, Extra = {})                \
    {                                                                                              \
        return kjemu::give(start, static_cast<T *>(kjemu_allocate(kind, bytes)));                  \
    }

KJEMU_ALLOCATOR(cudaMalloc, KJEMU_DEVICE, std::nullptr_t)
KJEMU_ALLOCATOR(cudaMallocAsync, KJEMU_DEVICE, cudaStream_t)
KJEMU_ALLOCATOR(cudaMallocManaged, KJEMU_MAPPED, unsigned)
KJEMU_ALLOCATOR(cudaMallocHost, KJEMU_MAPPED, unsigned)
KJEMU_ALLOCATOR(cudaHostAlloc, KJEMU_MAPPED, unsigned)

template <class T>
inline cudaError_t cudaMallocPitch(T **start, size_t *pitch, size_t width, size_t height)
{
    *pitch = (width + 511) / 512 * 512;
    return cudaMalloc(start, *pitch * height);
}

template <class T> inline cudaError_t cudaHostGetDevicePointer(T **device, void *host, unsigned)
{
    return kjemu::give(device, static_cast<T *>(host));
}

inline cudaError_t cudaFree(void *start)
{
    kjemu_free(start);
    return cudaSuccess;
}

inline cudaError_t cudaFreeHost(void *start)
{
    return cudaFree(start);
}
inline cudaError_t cudaFreeAsync(void *start, cudaStream_t)
{
    return cudaFree(start);
}

inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                                   cudaStream_t = nullptr)
{
    kjemu_copy(to, from, bytes);
    return cudaSuccess;
}

inline cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t = nullptr)
{
    kjemu_fill(to, byte, bytes);
    return cudaSuccess;
}

inline cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                     size_t width, size_t height, cudaMemcpyKind,
                                     cudaStream_t = nullptr)
{
    for (size_t row = 0; row < height; row++)
        kjemu_copy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
    return cudaSuccess;
}

inline cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                                     cudaStream_t = nullptr)
{
    for (size_t row = 0; row < height; row++)
        kjemu_fill((char *)to + row * pitch, byte, width);
    return cudaSuccess;
}

namespace kjemu
{
template <class T> inline char *part_of(const T &symbol, size_t offset, size_t bytes)
{
    if (std::is_same_v<T, const void *> || std::is_same_v<T, void *>)
        kjemu_unsupported("a symbol that is passed as a void pointer");
    if (offset > sizeof symbol || bytes > sizeof symbol - offset)
        kjemu_fault("copies past the end of a __device__ or __constant__ variable");
    return (char *)&symbol + offset;
}
} // namespace kjemu

template <class T>
inline cudaError_t
cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                        cudaMemcpyKind kind = cudaMemcpyDefault, cudaStream_t = nullptr)
{
    return cudaMemcpyAsync(kjemu::part_of(symbol, offset, bytes), from, bytes, kind);
}

template <class T>
inline cudaError_t
cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                          cudaMemcpyKind kind = cudaMemcpyDefault, cudaStream_t = nullptr)
{
    return cudaMemcpyAsync(to, kjemu::part_of(symbol, offset, bytes), bytes, kind);
}

template <class T> inline cudaError_t cudaGetSymbolAddress(void **address, const T &symbol)
{
    return kjemu::give(address, kjemu::part_of(symbol, 0, 0));
}

#define cudaMemcpy cudaMemcpyAsync
#define cudaMemset cudaMemsetAsync
#define cudaMemcpy2D cudaMemcpy2DAsync
#define cudaMemset2D cudaMemset2DAsync
#define cudaMemcpyToSymbol cudaMemcpyToSymbolAsync
#define cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync
