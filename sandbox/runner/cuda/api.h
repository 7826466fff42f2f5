/* As much of the CUDA driver's, NVML's and CUPTI's interfaces as the back end uses, so that kjudge
 * builds without a toolkit. A test compiles these against the vendor's own headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef CUDA_VERSION
/* The vendor's enums are passed as ints, and its handles are pointers. */
typedef int CUresult, CUdevice, CUdevice_attribute, CUptiResult, CUpti_ActivityKind;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct {
    char bytes[16];
} CUuuid;
typedef struct {
    CUpti_ActivityKind kind;
} CUpti_Activity;
#endif

#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                       \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 108)

#define CUPTI_CONSTANTS(X)                                                                         \
    X(CUPTI_ACTIVITY_KIND_MEMCPY, 1)                                                               \
    X(CUPTI_ACTIVITY_KIND_MEMSET, 2)                                                               \
    X(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 10)                                                   \
    X(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, 1)

#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit, unsigned)                                                                            \
    X(cuGetErrorName, CUresult, const char **)                                                     \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGet, CUdevice *, int)                                                                \
    X(cuDeviceGetName, char *, int, CUdevice)                                                      \
    X(cuDeviceGetUuid_v2, CUuuid *, CUdevice)                                                      \
    X(cuDeviceGetPCIBusId, char *, int, CUdevice)                                                  \
    X(cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                                   \
    X(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                             \
    X(cuCtxSetCurrent, CUcontext)                                                                  \
    X(cuCtxSynchronize, void)                                                                      \
    X(cuCtxResetPersistingL2Cache, void)                                                           \
    X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                                        \
    X(cuMemFree_v2, CUdeviceptr)                                                                   \
    X(cuMemcpyHtoD_v2, CUdeviceptr, const void *, size_t)                                          \
    X(cuMemcpyDtoH_v2, void *, CUdeviceptr, size_t)                                                \
    X(cuMemsetD8_v2, CUdeviceptr, unsigned char, size_t)                                           \
    X(cuEventCreate, CUevent *, unsigned)                                                          \
    X(cuEventRecord, CUevent, CUstream)                                                            \
    X(cuEventElapsedTime, float *, CUevent, CUevent)

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiGetResultString, CUptiResult, const char **)                                            \
    X(cuptiActivityRegisterCallbacks, void (*)(uint8_t **, size_t *, size_t *),                    \
      void (*)(CUcontext, uint32_t, uint8_t *, size_t, size_t))                                    \
    X(cuptiActivityEnable, CUpti_ActivityKind)                                                     \
    X(cuptiActivityFlushAll, uint32_t)                                                             \
    X(cuptiActivityGetNextRecord, uint8_t *, size_t, CUpti_Activity **)                            \
    X(cuptiActivityGetNumDroppedRecords, CUcontext, uint32_t, size_t *)

#define NVML_FUNCTIONS(X)                                                                          \
    X(nvmlInit_v2, void)                                                                           \
    X(nvmlDeviceGetHandleByPciBusId_v2, const char *, void **)                                     \
    X(nvmlDeviceGetMinorNumber, void *, unsigned *)

/* The records are versioned, but these fields have kept their places since CUDA 9: the times in
 * those of kernels, copies and memsets alike, and the name in a kernel's. */
typedef struct {
    int kind;
    char before_times[12];
    uint64_t start, end;
    char before_name[72];
    const char *name;
} cupti_record;

/* The runtime is linked into each kernel, so only that copy knows of a refused launch. The judge
 * builds this function in with it. */
#define CUDA_LAUNCH_ERROR "kjudge_launch_error"

/* Names the toolkit's CUPTI, for a process that has not loaded one of its own. */
#define CUDA_CUPTI_VARIABLE "KJUDGE_CUPTI"
