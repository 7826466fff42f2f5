// Compiles only if the back end's declarations agree with the toolkit's own headers.
#include <cstddef>
#include <cuda.h>
#include <cupti.h>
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
#undef X

#define X(name, ...) static_assert(std::is_same_v<decltype(name), CUresult(__VA_ARGS__)>, #name);
CUDA_FUNCTIONS(X)
#undef X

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
