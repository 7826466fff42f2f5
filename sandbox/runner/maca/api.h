/* As much of the MACA runtime's interface as the back end uses. MCPTI is CUPTI under another name.
 * Where the SDK is installed, a test compiles these against its headers. */
#pragma once

#include <stddef.h>

#ifndef VENDOR_HEADERS
typedef int mcError_t, mcDeviceAttribute_t, mcMemcpyKind;
typedef void *mcStream_t, *mcEvent_t;
#endif

#define MACA_CONSTANTS(X)                                                                          \
    X(mcErrorMemoryAllocation, 2)                                                                  \
    X(mcMemcpyHostToDevice, 1)                                                                     \
    X(mcMemcpyDeviceToHost, 2)                                                                     \
    X(mcMemcpyDeviceToDevice, 3)                                                                   \
    X(mcDeviceAttributeL2CacheSize, 18)                                                            \
    X(mcDeviceAttributeComputeCapabilityMajor, 21)

#define MACA_FUNCTIONS(X)                                                                          \
    X(mcGetDeviceCount, int *)                                                                     \
    X(mcDeviceGetName, char *, int, int)                                                           \
    X(mcDeviceGetPCIBusId, char *, int, int)                                                       \
    X(mcDeviceGetAttribute, int *, mcDeviceAttribute_t, int)                                       \
    X(mcSetDevice, int)                                                                            \
    X(mcDeviceSynchronize, void)                                                                   \
    X(mcGetLastError, void)                                                                        \
    X(mcCtxResetPersistingL2Cache, void)                                                           \
    X(mcMalloc, void **, size_t)                                                                   \
    X(mcFree, void *)                                                                              \
    X(mcHostRegister, void *, size_t, unsigned)                                                    \
    X(mcHostUnregister, void *)                                                                    \
    X(mcMemcpy, void *, const void *, size_t, mcMemcpyKind)                                        \
    X(mcMemsetAsync, void *, int, size_t, mcStream_t)                                              \
    X(mcEventCreate, mcEvent_t *)                                                                  \
    X(mcEventRecord, mcEvent_t, mcStream_t)                                                        \
    X(mcEventElapsedTime, float *, mcEvent_t, mcEvent_t)

#define MACA_TEXT_FUNCTIONS(X) X(mcGetErrorName, mcError_t)

#define MACA_SELECTOR "MACA_VISIBLE_DEVICES"
