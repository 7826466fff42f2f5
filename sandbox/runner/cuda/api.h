/* As much of the CUDA driver's, NVML's and CUPTI's interfaces as the back end uses, so that kjudge
 * builds without a toolkit. A test compiles these against the vendor's own headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int type, id;
} cuda_location;

typedef struct {
    int type, requestedHandleTypes;
    cuda_location location;
    void *win32HandleMetaData;
    char allocFlags[8];
} cuda_allocation;

typedef struct {
    cuda_location location;
    int flags;
} cuda_access;

#ifndef CUDA_VERSION
/* The vendor's enums are passed as ints, and its handles are pointers. */
typedef int CUresult, CUdevice, CUdevice_attribute, CUptiResult, CUpti_ActivityKind;
typedef int CUmemAllocationHandleType, CUmemAllocationGranularity_flags;
typedef unsigned long long CUdeviceptr, CUmemGenericAllocationHandle;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct {
    char bytes[16];
} CUuuid;
typedef struct {
    CUpti_ActivityKind kind;
} CUpti_Activity;
typedef cuda_allocation CUmemAllocationProp;
typedef cuda_access CUmemAccessDesc;
#endif

#ifndef NVML_API_VERSION
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef int nvmlClockType_t;
#endif

#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                                                           \
    X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                                      \
    X(CUDA_ERROR_SYSTEM_NOT_READY, 802)                                                            \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                      \
    X(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804)                                              \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                            \
    X(CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 1)                                                 \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                              \
    X(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3)                                                       \
    X(CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, 1)                                                     \
    X(CU_MEMHOSTREGISTER_READ_ONLY, 8)                                                             \
    X(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102)                                \
    X(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 103)                        \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                       \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 108)

#define CUPTI_CONSTANTS(X)                                                                         \
    X(CUPTI_ACTIVITY_KIND_MEMCPY, 1)                                                               \
    X(CUPTI_ACTIVITY_KIND_MEMSET, 2)                                                               \
    X(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 10)                                                   \
    X(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, 1)

#define CUDA_BASIC_FUNCTIONS(X)                                                                    \
    X(cuGetErrorName, CUresult, const char **)                                                     \
    X(cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)

#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit, unsigned)                                                                            \
    X(cuDriverGetVersion, int *)                                                                   \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGet, CUdevice *, int)                                                                \
    X(cuDeviceGetName, char *, int, CUdevice)                                                      \
    X(cuDeviceGetUuid_v2, CUuuid *, CUdevice)                                                      \
    X(cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                             \
    X(cuCtxSetCurrent, CUcontext)                                                                  \
    X(cuCtxSynchronize, void)                                                                      \
    X(cuCtxResetPersistingL2Cache, void)                                                           \
    X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                                        \
    X(cuMemFree_v2, CUdeviceptr)                                                                   \
    X(cuMemcpyHtoD_v2, CUdeviceptr, const void *, size_t)                                          \
    X(cuMemcpyDtoH_v2, void *, CUdeviceptr, size_t)                                                \
    X(cuMemcpyDtoD_v2, CUdeviceptr, CUdeviceptr, size_t)                                           \
    X(cuModuleLoadData, CUmodule *, const void *)                                                  \
    X(cuModuleGetFunction, CUfunction *, CUmodule, const char *)                                   \
    X(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
      unsigned, CUstream, void **, void **)                                                        \
    X(cuMemsetD8_v2, CUdeviceptr, unsigned char, size_t)                                           \
    X(cuEventCreate, CUevent *, unsigned)                                                          \
    X(cuEventRecord, CUevent, CUstream)                                                            \
    X(cuEventElapsedTime, float *, CUevent, CUevent)

#define CUDA_SHARING_FUNCTIONS(X)                                                                  \
    X(cuMemGetAllocationGranularity, size_t *, const CUmemAllocationProp *,                        \
      CUmemAllocationGranularity_flags)                                                            \
    X(cuMemCreate, CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *,            \
      unsigned long long)                                                                          \
    X(cuMemRelease, CUmemGenericAllocationHandle)                                                  \
    X(cuMemExportToShareableHandle, void *, CUmemGenericAllocationHandle,                          \
      CUmemAllocationHandleType, unsigned long long)                                               \
    X(cuMemImportFromShareableHandle, CUmemGenericAllocationHandle *, void *,                      \
      CUmemAllocationHandleType)                                                                   \
    X(cuMemAddressReserve, CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long)         \
    X(cuMemAddressFree, CUdeviceptr, size_t)                                                       \
    X(cuMemMap, CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long)     \
    X(cuMemUnmap, CUdeviceptr, size_t)                                                             \
    X(cuMemSetAccess, CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)                        \
    X(cuMemHostRegister_v2, void *, size_t, unsigned)                                              \
    X(cuMemHostUnregister, void *)

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiGetResultString, CUptiResult, const char **)                                            \
    X(cuptiActivityRegisterCallbacks, void (*)(uint8_t **, size_t *, size_t *),                    \
      void (*)(CUcontext, uint32_t, uint8_t *, size_t, size_t))                                    \
    X(cuptiActivityEnable, CUpti_ActivityKind)                                                     \
    X(cuptiActivityFlushAll, uint32_t)                                                             \
    X(cuptiActivityGetNextRecord, uint8_t *, size_t, CUpti_Activity **)                            \
    X(cuptiActivityGetNumDroppedRecords, CUcontext, uint32_t, size_t *)

#define NVML_CONSTANTS(X)                                                                          \
    X(NVML_CLOCK_SM, 1)                                                                            \
    X(nvmlClocksThrottleReasonSwPowerCap, 0x4)                                                     \
    X(nvmlClocksThrottleReasonHwSlowdown, 0x8)                                                     \
    X(nvmlClocksThrottleReasonSwThermalSlowdown, 0x20)                                             \
    X(nvmlClocksThrottleReasonHwThermalSlowdown, 0x40)                                             \
    X(nvmlClocksThrottleReasonHwPowerBrakeSlowdown, 0x80)

#define NVML_FUNCTIONS(X)                                                                          \
    X(nvmlInit_v2, void)                                                                           \
    X(nvmlDeviceGetHandleByUUID, const char *, nvmlDevice_t *)                                     \
    X(nvmlDeviceGetMinorNumber, nvmlDevice_t, unsigned *)                                          \
    X(nvmlDeviceGetClockInfo, nvmlDevice_t, nvmlClockType_t, unsigned *)                           \
    X(nvmlDeviceGetMaxClockInfo, nvmlDevice_t, nvmlClockType_t, unsigned *)                        \
    X(nvmlDeviceGetCurrentClocksThrottleReasons, nvmlDevice_t, unsigned long long *)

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
