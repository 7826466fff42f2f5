/* NVIDIA cards, through the driver's interface and its primary context, which the CUDA runtime and
 * PyTorch use too. */
#include <dlfcn.h>
#include <stdio.h>

#include "common/memory.h"
#include "sandbox/runner/backend.h"
#include "sandbox/runner/cuda/api.h"
#include "sandbox/runner/cuda/cupti.h"
#include "sandbox/runner/serve.h"

enum { CUDA_CONSTANTS(BACKEND_CONSTANT) };
CUDA_FUNCTIONS(BACKEND_FUNCTION)
NVML_FUNCTIONS(BACKEND_FUNCTION)

#define DRIVER(function, ...) check(function(__VA_ARGS__), #function)

static CUdevice own_card;
static CUcontext context;
static CUevent events[2];

static void check(CUresult status, const char *function)
{
    if (status == 0)
        return;
    const char *name = NULL;
    cuGetErrorName(status, &name);
    backend_fail(status == CUDA_ERROR_OUT_OF_MEMORY, function, name, status);
}

static int attribute(CUdevice card, int which)
{
    int value = 0;
    DRIVER(cuDeviceGetAttribute, &value, which, card);
    return value;
}

static int count_cards(void)
{
    backend_bind(dlopen("libcuda.so.1", RTLD_NOW), "no NVIDIA driver is installed",
                 (backend_symbol[]){CUDA_FUNCTIONS(BACKEND_SYMBOL){0}});
    int count = 0;
    DRIVER(cuInit, 0);
    DRIVER(cuDeviceGetCount, &count);
    return count;
}

/* The number in /dev is neither CUDA's nor nvidia-smi's. Under WSL there is none. */
static void find_node(CUdevice card, card_facts *facts)
{
    backend_bind(dlopen("libnvidia-ml.so.1", RTLD_NOW), "the NVIDIA driver lacks NVML",
                 (backend_symbol[]){NVML_FUNCTIONS(BACKEND_SYMBOL){0}});
    char bus[32];
    void *handle;
    unsigned minor;
    DRIVER(cuDeviceGetPCIBusId, bus, sizeof bus, card);
    if (nvmlInit_v2() == 0 && nvmlDeviceGetHandleByPciBusId_v2(bus, &handle) == 0 &&
        nvmlDeviceGetMinorNumber(handle, &minor) == 0)
        snprintf(facts->nodes, sizeof facts->nodes, "/dev/nvidia%u", minor);
}

static void describe(int index, card_facts *facts)
{
    CUdevice card;
    CUuuid uuid;
    DRIVER(cuDeviceGet, &card, index);
    DRIVER(cuDeviceGetName, facts->model, sizeof facts->model, card);
    DRIVER(cuDeviceGetUuid_v2, &uuid, card);
    char *end = facts->identity + sprintf(facts->identity, "GPU");
    for (int i = 0; i < 16; i++)
        end += sprintf(end, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
                       (uint8_t)uuid.bytes[i]);
    snprintf(facts->selector, sizeof facts->selector, "%s", facts->identity);
    snprintf(facts->architecture, sizeof facts->architecture, "sm_%d%d",
             attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    find_node(card, facts);
    backend_locate((void *)cuInit, facts);
}

static void open_card(void)
{
    count_cards();
    DRIVER(cuDeviceGet, &own_card, 0);
    DRIVER(cuDevicePrimaryCtxRetain, &context, own_card);
    DRIVER(cuCtxSetCurrent, context);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        DRIVER(cuEventCreate, &events[i], 0);
}

static void *allocate(uint64_t bytes)
{
    CUdeviceptr block = 0;
    DRIVER(cuMemAlloc_v2, &block, bytes);
    return (void *)block;
}

static void release(void *block)
{
    DRIVER(cuMemFree_v2, (CUdeviceptr)block);
}

static void copy_in(void *to, const void *from, size_t bytes)
{
    DRIVER(cuMemcpyHtoD_v2, (CUdeviceptr)to, from, bytes);
}

static void copy_out(void *to, const void *from, size_t bytes)
{
    DRIVER(cuMemcpyDtoH_v2, to, (CUdeviceptr)from, bytes);
}

static void fill(void *to, uint8_t value, size_t bytes)
{
    DRIVER(cuMemsetD8_v2, (CUdeviceptr)to, value, bytes);
}

static void wait_for_card(void)
{
    DRIVER(cuCtxSetCurrent, context);
    check(cuCtxSynchronize(), "waiting for the card");
}

static void check_launches(void)
{
    static const char *(*launch_error)(void);
    if (!launch_error && backend_kernel())
        launch_error = dlsym(backend_kernel(), CUDA_LAUNCH_ERROR);
    const char *name = launch_error ? launch_error() : NULL;
    if (name)
        runner_failf(FAILURE_RUNTIME, "a launch or another CUDA call failed with %s", name);
}

static size_t unpin_cache(void)
{
    if (attribute(own_card, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE) > 0)
        check(cuCtxResetPersistingL2Cache(), "cuCtxResetPersistingL2Cache");
    return (size_t)attribute(own_card, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
}

/* PyTorch brings its own, and a process can have only one at work. */
static void *open_cupti(void)
{
    static const char *const names[] = {"libcupti.so", "libcupti.so.13", "libcupti.so.12",
                                        "libcupti.so.11.8"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        void *loaded = dlopen(names[i], RTLD_NOW | RTLD_NOLOAD);
        if (loaded)
            return loaded;
    }
    const char *path = getenv(CUDA_CUPTI_VARIABLE);
    return dlopen(path ? path : "libcupti.so", RTLD_NOW);
}

static void start_records(void)
{
    cupti_start("cupti", open_cupti(), BACKEND_LACKS_RECORDS("CUPTI"));
}

static void record_event(int which)
{
    DRIVER(cuEventRecord, events[which], NULL);
}

static double between_events_us(void)
{
    float milliseconds = 0;
    DRIVER(cuEventElapsedTime, &milliseconds, events[0], events[1]);
    return milliseconds * 1e3;
}

/* Looked up only now, since no other job needs it. */
static void start_profile(void)
{
    CUresult (*cuProfilerStart)(void);
    backend_bind(dlopen("libcuda.so.1", RTLD_NOW), "no NVIDIA driver is installed",
                 (backend_symbol[]){{"cuProfilerStart", &cuProfilerStart}, {0}});
    check(cuProfilerStart(), "cuProfilerStart");
}

const backend backend_cuda = {
    .name = "cuda",
    .count_cards = count_cards,
    .describe = describe,
    .open = open_card,
    .allocate = allocate,
    .release = release,
    .copy_in = copy_in,
    .copy_out = copy_out,
    .fill = fill,
    .wait = wait_for_card,
    .check_launches = check_launches,
    .unpin_cache = unpin_cache,
    .start_records = start_records,
    .collect_records = cupti_collect,
    .record_event = record_event,
    .between_events_us = between_events_us,
    .start_profile = start_profile,
};
