// Compiles only if the back end's declarations agree with the toolkit's own headers.
#include <cstddef>
#include <cuda.h>
#include <cupti.h>
#include <nvml.h>
#include <type_traits>

#include "sandbox/runner/cuda/api.h"

// The back end takes every status for an int, and every enum that it passes.
static_assert(sizeof(CUresult) == sizeof(int) && sizeof(CUptiResult) == sizeof(int) &&
              sizeof(CUdevice_attribute) == sizeof(int) &&
              sizeof(CUpti_ActivityKind) == sizeof(int));
static_assert(std::is_same_v<CUdevice, int> && std::is_same_v<CUdeviceptr, unsigned long long>);
static_assert(sizeof(CUuuid) == 16);

#define X(name, value) static_assert((name) == (value), #name);
CUDA_CONSTANTS(X)
CUPTI_CONSTANTS(X)
NVML_CONSTANTS(X)
#undef X

#define X(name, ...) static_assert(std::is_same_v<decltype(name), CUresult(__VA_ARGS__)>, #name);
CUDA_BASIC_FUNCTIONS(X)
CUDA_FUNCTIONS(X)
CUDA_SHARING_FUNCTIONS(X)
#undef X

#define X(name, ...)                                                                               \
    static_assert(std::is_same_v<decltype(name), nvmlReturn_t(__VA_ARGS__)>, #name);
NVML_FUNCTIONS(X)
#undef X

#define SAME_FIELD(theirs, ours, field)                                                            \
    static_assert(sizeof(theirs) == sizeof(ours) &&                                                \
                      offsetof(theirs, field) == offsetof(ours, field) &&                          \
                      sizeof(theirs::field) == sizeof(ours::field),                                \
                  #field)
SAME_FIELD(CUmemLocation, cuda_location, type);
SAME_FIELD(CUmemLocation, cuda_location, id);
SAME_FIELD(CUmemAllocationProp, cuda_allocation, type);
SAME_FIELD(CUmemAllocationProp, cuda_allocation, requestedHandleTypes);
SAME_FIELD(CUmemAllocationProp, cuda_allocation, location);
SAME_FIELD(CUmemAccessDesc, cuda_access, location);
SAME_FIELD(CUmemAccessDesc, cuda_access, flags);
static_assert(std::is_same_v<CUmemGenericAllocationHandle, unsigned long long>);
static_assert(sizeof(CUmemAllocationHandleType) == sizeof(int) &&
              sizeof(CUmemAllocationGranularity_flags) == sizeof(int) &&
              sizeof(nvmlClockType_t) == sizeof(int) && sizeof(nvmlReturn_t) == sizeof(int));

#define X(name, ...) static_assert(std::is_same_v<decltype(name), CUptiResult(__VA_ARGS__)>, #name);
CUPTI_FUNCTIONS(X)
#undef X

#define SAME_PLACE(record, field)                                                                  \
    static_assert(offsetof(record, field) == offsetof(cupti_record, field), #record)
#define SAME_TIMES(record)                                                                         \
    SAME_PLACE(record, kind);                                                                      \
    SAME_PLACE(record, start);                                                                     \
    SAME_PLACE(record, end)
#define SAME_KERNEL(record)                                                                        \
    SAME_TIMES(record);                                                                            \
    SAME_PLACE(record, name)

SAME_KERNEL(CUpti_ActivityKernel4);
SAME_KERNEL(CUpti_ActivityKernel5);
SAME_KERNEL(CUpti_ActivityKernel6);
SAME_KERNEL(CUpti_ActivityKernel7);
SAME_KERNEL(CUpti_ActivityKernel8);
SAME_KERNEL(CUpti_ActivityKernel9);
SAME_TIMES(CUpti_ActivityMemcpy4);
SAME_TIMES(CUpti_ActivityMemcpy5);
SAME_TIMES(CUpti_ActivityMemset3);
SAME_TIMES(CUpti_ActivityMemset4);
#if CUDA_VERSION >= 13000
SAME_KERNEL(CUpti_ActivityKernel10);
SAME_TIMES(CUpti_ActivityMemcpy6);
#endif
