/* The stand-in card behind the interfaces of libcuda and NVML. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/runner/cuda/api.h"
#include "tests/standin/card.h"

#define X(name, value) name = (value),
enum { CUDA_CONSTANTS(X) };
#undef X

#define X(name, ...) int name(__VA_ARGS__);
CUDA_FUNCTIONS(X)
NVML_FUNCTIONS(X)
#undef X
int cuProfilerStart(void);

enum {
    INVALID_VALUE = 1,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
};

static int cards[STANDIN_MAX_CARDS], card_count;
static _Thread_local CUcontext current;

#define NEEDS_CONTEXT()                                                                            \
    STANDIN_MAY_FAIL();                                                                            \
    if (!current)                                                                                  \
    return INVALID_CONTEXT

int cuInit(unsigned flags)
{
    STANDIN_MAY_FAIL();
    card_count = standin_visible("CUDA_VISIBLE_DEVICES", cards);
    return flags ? INVALID_VALUE : card_count ? 0 : NO_DEVICE;
}

int cuGetErrorName(CUresult status, const char **name)
{
    static const char *const names[] = {
        [CUDA_ERROR_OUT_OF_MEMORY] = "CUDA_ERROR_OUT_OF_MEMORY",
        [NO_DEVICE] = "CUDA_ERROR_NO_DEVICE",
        [214] = "CUDA_ERROR_ECC_UNCORRECTABLE",
        [304] = "CUDA_ERROR_OPERATING_SYSTEM",
        [ILLEGAL_ADDRESS] = "CUDA_ERROR_ILLEGAL_ADDRESS",
    };
    *name = (size_t)status < sizeof names / sizeof *names ? names[status] : NULL;
    return *name ? 0 : INVALID_VALUE;
}

int cuDeviceGetCount(int *count)
{
    *count = card_count;
    return 0;
}

int cuDeviceGet(CUdevice *card, int index)
{
    *card = index;
    return index < card_count ? 0 : INVALID_DEVICE;
}

int cuDeviceGetName(char *name, int size, CUdevice card)
{
    (void)card;
    snprintf(name, (size_t)size, "%s", standin_setting("model", "Stand-in card"));
    return 0;
}

int cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice card)
{
    memset(uuid->bytes, 0xAB, sizeof uuid->bytes);
    uuid->bytes[15] = (char)cards[card];
    return 0;
}

int cuDeviceGetPCIBusId(char *bus, int size, CUdevice card)
{
    snprintf(bus, (size_t)size, "0000:%02d:00.0", cards[card]);
    return 0;
}

int cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice card)
{
    (void)card;
    const char *capability = standin_setting("capability", "9.0");
    *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? capability[0] - '0'
             : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? capability[2] - '0'
                                                                     : STANDIN_CACHE_BYTES;
    return 0;
}

int cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice card)
{
    STANDIN_MAY_FAIL();
    *context = (CUcontext)&cards[card];
    return 0;
}

int cuCtxSetCurrent(CUcontext context)
{
    current = context;
    return 0;
}

int cuCtxSynchronize(void)
{
    NEEDS_CONTEXT();
    return standin_wait_all() ? 0 : ILLEGAL_ADDRESS;
}

int cuProfilerStart(void)
{
    NEEDS_CONTEXT();
    return 0;
}

int cuCtxResetPersistingL2Cache(void)
{
    NEEDS_CONTEXT();
    standin_pin_cache(false);
    return 0;
}

int cuMemAlloc_v2(CUdeviceptr *block, size_t bytes)
{
    NEEDS_CONTEXT();
    *block = (CUdeviceptr)standin_allocate(bytes);
    return *block ? 0 : CUDA_ERROR_OUT_OF_MEMORY;
}

int cuMemFree_v2(CUdeviceptr block)
{
    NEEDS_CONTEXT();
    return standin_release((void *)block) ? 0 : INVALID_VALUE;
}

int cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
    NEEDS_CONTEXT();
    if (!standin_owns((void *)to, bytes) || standin_owns(from, 1))
        return INVALID_VALUE;
    standin_copy((void *)to, from, bytes);
    return 0;
}

int cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    NEEDS_CONTEXT();
    if (!standin_owns((void *)from, bytes) || standin_owns(to, 1))
        return INVALID_VALUE;
    standin_copy(to, (void *)from, bytes);
    return 0;
}

int cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t bytes)
{
    NEEDS_CONTEXT();
    if (!standin_owns((void *)to, bytes))
        return INVALID_VALUE;
    standin_fill(NULL, (void *)to, value, bytes);
    return 0;
}

int cuEventCreate(CUevent *event, unsigned flags)
{
    NEEDS_CONTEXT();
    uint64_t *mark = calloc(1, sizeof *mark);
    *event = (CUevent)mark;
    return flags ? INVALID_VALUE : 0;
}

int cuEventRecord(CUevent event, CUstream stream)
{
    NEEDS_CONTEXT();
    standin_mark((standin_stream *)stream, (uint64_t *)event);
    return 0;
}

int cuEventElapsedTime(float *milliseconds, CUevent first, CUevent second)
{
    return standin_between_marks(first, second, milliseconds) ? 0 : NOT_READY;
}

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, void **handle)
{
    *handle = (void *)strtol(bus + strlen("0000:"), NULL, 10);
    return 0;
}

int nvmlDeviceGetMinorNumber(void *handle, unsigned *minor)
{
    *minor = 70 + (unsigned)(uintptr_t)handle;
    return 0;
}
