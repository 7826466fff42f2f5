/* As much of ACL's and MSPTI's interfaces as the back end uses. Where CANN is installed, a test
 * compiles these against its headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef VENDOR_HEADERS
typedef int aclError, aclrtDevAttr, aclrtLastErrLevel, aclrtMemMallocPolicy, aclrtMemcpyKind;
typedef void *aclrtEvent, *aclrtStream;
typedef int msptiResult, msptiActivityKind;
typedef void *msptiSubscriberHandle, *msptiCallbackFunc;
typedef struct {
    msptiActivityKind kind;
} msptiActivity;
#endif

/* ACL has no function that names an error, so these are the likeliest. */
#define ACL_ERRORS(X)                                                                              \
    X(ACL_ERROR_REPEAT_INITIALIZE, 100002)                                                         \
    X(ACL_ERROR_RT_PARAM_INVALID, 107000)                                                          \
    X(ACL_ERROR_RT_CONTEXT_NULL, 107002)                                                           \
    X(ACL_ERROR_BAD_ALLOC, 200000)                                                                 \
    X(ACL_ERROR_RT_MEMORY_ALLOCATION, 207001)                                                      \
    X(ACL_ERROR_INTERNAL_ERROR, 500000)                                                            \
    X(ACL_ERROR_RT_AICORE_TIMEOUT, 507014)                                                         \
    X(ACL_ERROR_RT_AICORE_EXCEPTION, 507015)                                                       \
    X(ACL_ERROR_RT_VECTOR_CORE_TIMEOUT, 507034)                                                    \
    X(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, 507035)                                                  \
    X(ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR, 507054)                                                \
    X(ACL_ERROR_RT_DRV_INTERNAL_ERROR, 507899)

#define MSPTI_ERRORS(X)                                                                            \
    X(MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, 2)                                           \
    X(MSPTI_ERROR_WITHOUT_LD_PRELOAD, 6)                                                           \
    X(MSPTI_ERROR_INNER, 999)

#define ACL_CONSTANTS(X)                                                                           \
    ACL_ERRORS(X)                                                                                  \
    X(ACL_MEM_MALLOC_HUGE_FIRST, 0)                                                                \
    X(ACL_MEMCPY_HOST_TO_DEVICE, 1)                                                                \
    X(ACL_MEMCPY_DEVICE_TO_HOST, 2)                                                                \
    X(ACL_MEMCPY_DEVICE_TO_DEVICE, 3)                                                              \
    X(ACL_HOST_REG_READONLY, 0x8)                                                                  \
    X(ACL_HOST_REG_PINNED, 0x10000000)                                                             \
    X(ACL_RT_THREAD_LEVEL, 0)                                                                      \
    X(ACL_EVENT_TIME_LINE, 8)                                                                      \
    X(ACL_DEV_ATTR_L2_CACHE_SIZE, 302)                                                             \
    X(ACL_DEV_ATTR_NPU_ARCH, 601)

#define MSPTI_CONSTANTS(X)                                                                         \
    MSPTI_ERRORS(X)                                                                                \
    X(MSPTI_ACTIVITY_KIND_KERNEL, 2)                                                               \
    X(MSPTI_ACTIVITY_KIND_MEMSET, 6)                                                               \
    X(MSPTI_ACTIVITY_KIND_MEMCPY, 7)

#define ASCEND_CONSTANTS(X) ACL_CONSTANTS(X) MSPTI_CONSTANTS(X)

#define ACL_FUNCTIONS(X)                                                                           \
    X(aclInit, const char *)                                                                       \
    X(aclrtGetDeviceCount, uint32_t *)                                                             \
    X(aclrtGetDeviceInfo, uint32_t, aclrtDevAttr, int64_t *)                                       \
    X(aclrtGetPhyDevIdByLogicDevId, int32_t, int32_t *)                                            \
    X(aclrtSetDevice, int32_t)                                                                     \
    X(aclrtSynchronizeDevice, void)                                                                \
    X(aclrtGetLastError, aclrtLastErrLevel)                                                        \
    X(aclrtMalloc, void **, size_t, aclrtMemMallocPolicy)                                          \
    X(aclrtFree, void *)                                                                           \
    X(aclrtMemcpy, void *, size_t, const void *, size_t, aclrtMemcpyKind)                          \
    X(aclrtMemcpyAsync, void *, size_t, const void *, size_t, aclrtMemcpyKind, aclrtStream)        \
    X(aclrtMemsetAsync, void *, size_t, int32_t, size_t, aclrtStream)                              \
    X(aclrtCreateEventExWithFlag, aclrtEvent *, uint32_t)                                          \
    X(aclrtRecordEvent, aclrtEvent, aclrtStream)                                                   \
    X(aclrtEventElapsedTime, float *, aclrtEvent, aclrtEvent)

/* The back end can do without these. */
#define ACL_PINNING_FUNCTIONS(X)                                                                   \
    X(aclrtHostRegisterV2, void *, uint64_t, uint32_t)                                             \
    X(aclrtHostUnregister, void *)

#define ACL_TEXT_FUNCTIONS(X) X(aclrtGetSocName, void) X(aclGetRecentErrMsg, void)

#define MSPTI_FUNCTIONS(X)                                                                         \
    X(msptiSubscribe, msptiSubscriberHandle *, msptiCallbackFunc, void *)                          \
    X(msptiActivityRegisterCallbacks, void (*)(uint8_t **, size_t *, size_t *),                    \
      void (*)(uint8_t *, size_t, size_t))                                                         \
    X(msptiActivityEnable, msptiActivityKind)                                                      \
    X(msptiActivityFlushAll, uint32_t)                                                             \
    X(msptiActivityGetNextRecord, uint8_t *, size_t, msptiActivity **)

typedef struct __attribute__((packed)) {
    int kind;
    uint64_t start, end;
    char before_name[24];
    const char *name;
} mspti_kernel_record;

/* Of a copy or a memset. */
typedef struct __attribute__((packed)) {
    int kind;
    char before_times[12];
    uint64_t start, end;
} mspti_memory_record;

#define ASCEND_SELECTOR "ASCEND_RT_VISIBLE_DEVICES"
