/* The stand-in card behind the interfaces of libcuda and NVML. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sandbox/runner/cuda/api.h"
#include "sandbox/runner/cuda/read_kernel.h"
#include "tests/standin/card.h"

#define X(name, value) name = (value),
enum { CUDA_CONSTANTS(X) NVML_CONSTANTS(X) };
#undef X

#define X(name, ...) int name(__VA_ARGS__);
CUDA_BASIC_FUNCTIONS(X)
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
    /* NVIDIA's names the threads that it starts. */
    char name[64];
    snprintf(name, sizeof name, "/proc/self/task/%d/comm", gettid());
    if (access(name, W_OK) != 0)
        return 304;
    card_count = standin_visible("CUDA_VISIBLE_DEVICES", cards);
    return flags ? INVALID_VALUE : card_count ? 0 : NO_DEVICE;
}

int cuGetErrorName(CUresult status, const char **name)
{
    static const char *const names[] = {
        [CUDA_ERROR_OUT_OF_MEMORY] = "CUDA_ERROR_OUT_OF_MEMORY",
        [CUDA_ERROR_DEVICE_UNAVAILABLE] = "CUDA_ERROR_DEVICE_UNAVAILABLE",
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

int cuDriverGetVersion(int *version)
{
    *version = (int)strtol(standin_setting("driver_version", "13990"), NULL, 10);
    return 0;
}

int cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice card)
{
    (void)card;
    if (which == CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) {
        *value = !standin_setting("cannot_share", NULL);
        return 0;
    }
    const char *capability = standin_setting("capability", "9.0");
    *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? capability[0] - '0'
             : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? capability[2] - '0'
                                                                     : STANDIN_CACHE_BYTES;
    return 0;
}

int cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice card)
{
    STANDIN_MAY_FAIL();
    if (standin_setting("exclusive", NULL) &&
        !standin_claim(STANDIN_EXCLUSIVE_CONTEXT, cards[card]))
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    standin_log("context", 0);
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

int cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    NEEDS_CONTEXT();
    if (!standin_owns((void *)to, bytes) || !standin_owns((void *)from, bytes))
        return INVALID_VALUE;
    standin_copy((void *)to, (void *)from, bytes);
    return 0;
}

/* It knows one kernel: the back end's. */
int cuModuleLoadData(CUmodule *module, const void *image)
{
    NEEDS_CONTEXT();
    *module = (CUmodule)read_kernel_ptx;
    return strcmp(image, read_kernel_ptx) == 0 ? 0 : INVALID_VALUE;
}

int cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = (CUfunction)module;
    return strcmp(name, READ_KERNEL_NAME) == 0 ? 0 : INVALID_VALUE;
}

int cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                   CUstream stream, void **arguments, void **extra)
{
    NEEDS_CONTEXT();
    const void *start = *(void **)arguments[0];
    size_t bytes = *(size_t *)arguments[1];
    size_t reach = (size_t)blocks * threads * READ_KERNEL_THREAD_BYTES;
    if (!function || !reach || blocks_y * blocks_z * threads_y * threads_z != 1 || shared_bytes ||
        stream || extra || (bytes && !standin_owns(start, bytes)))
        return INVALID_VALUE;
    standin_read(READ_KERNEL_NAME, bytes < reach ? bytes : reach);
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

int nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *card)
{
    *card = (nvmlDevice_t)strtol(uuid + strlen(uuid) - 2, NULL, 16);
    return 0;
}

int nvmlDeviceGetMinorNumber(nvmlDevice_t card, unsigned *minor)
{
    *minor = 70 + (unsigned)(uintptr_t)card;
    return 0;
}

/* The setting "throttled" has a letter for each time that this is asked, and its last one stands
 * from then on: 'h' for heat, 'i' for idle, or '-' for neither. */
int nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t card, unsigned long long *reasons)
{
    (void)card;
    static size_t asked;
    const char *states = standin_setting("throttled", "-");
    char state = states[asked];
    asked += states[asked + 1] != '\0';
    *reasons = state == 'h' ? nvmlClocksThrottleReasonSwThermalSlowdown : state == 'i';
    return 0;
}

int nvmlDeviceGetClockInfo(nvmlDevice_t card, nvmlClockType_t which, unsigned *mhz)
{
    (void)card;
    *mhz = (unsigned)strtol(standin_setting("throttled_mhz", "1000"), NULL, 10);
    return which == NVML_CLOCK_SM ? 0 : INVALID_VALUE;
}

int nvmlDeviceGetMaxClockInfo(nvmlDevice_t card, nvmlClockType_t which, unsigned *mhz)
{
    (void)card;
    *mhz = 2000;
    return which == NVML_CLOCK_SM ? 0 : INVALID_VALUE;
}
