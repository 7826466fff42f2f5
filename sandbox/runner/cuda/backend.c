/* NVIDIA cards, through the driver's interface and its primary context, which the CUDA runtime and
 * PyTorch use too. */
#include <dlfcn.h>
#include <stdio.h>

#include "common/memory.h"
#include "sandbox/runner/cuda/cupti.h"
#include "sandbox/runner/cuda/nvml.h"
#include "sandbox/runner/cuda/read_kernel.h"
#include "sandbox/runner/cuda/sharing.h"
#include "sandbox/runner/failure.h"

CUDA_FUNCTIONS(BACKEND_FUNCTION)

static CUdevice own_card;
static CUcontext context;
static CUevent events[2];

static int count_cards(void)
{
    cuda_bind((backend_symbol[]){CUDA_FUNCTIONS(BACKEND_SYMBOL){0}});
    int count = 0;
    DRIVER(cuInit, 0);
    DRIVER(cuDeviceGetCount, &count);
    return count;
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
             cuda_attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             cuda_attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    int node = nvml_node_number(facts->identity), version = 0;
    if (node >= 0)
        snprintf(facts->nodes, sizeof facts->nodes, "/dev/nvidia%d", node);
    DRIVER(cuDriverGetVersion, &version);
    snprintf(facts->version, sizeof facts->version, "%d.%d", version / 1000, version % 1000 / 10);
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
    cuda_open_sharing(own_card);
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

static void copy_on_card(void *to, const void *from, size_t bytes)
{
    DRIVER(cuMemcpyDtoD_v2, (CUdeviceptr)to, (CUdeviceptr)from, bytes);
}

static void read_through_cache(const void *from, size_t bytes)
{
    static CUfunction kernel;
    if (!kernel) {
        CUmodule module;
        DRIVER(cuModuleLoadData, &module, read_kernel_ptx);
        DRIVER(cuModuleGetFunction, &kernel, module, READ_KERNEL_NAME);
    }
    bytes -= bytes % READ_KERNEL_THREAD_BYTES;
    unsigned blocks = (unsigned)(bytes / READ_KERNEL_THREAD_BYTES / READ_KERNEL_THREADS + 1);
    void *arguments[] = {&from, &bytes};
    DRIVER(cuLaunchKernel, kernel, blocks, 1, 1, READ_KERNEL_THREADS, 1, 1, 0, NULL, arguments,
           NULL);
}

static void launch_empty(void)
{
    read_through_cache(NULL, 0);
}

static void fill(void *to, uint8_t value, size_t bytes)
{
    DRIVER(cuMemsetD8_v2, (CUdeviceptr)to, value, bytes);
}

static void wait_for_card(void)
{
    DRIVER(cuCtxSetCurrent, context);
    cuda_check(cuCtxSynchronize(), "waiting for the card");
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
    if (cuda_attribute(own_card, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE) > 0)
        cuda_check(cuCtxResetPersistingL2Cache(), "cuCtxResetPersistingL2Cache");
    return (size_t)cuda_attribute(own_card, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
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

/* Forced, or one unfinished record would keep its whole buffer back for the next call. */
static void collect_records(void)
{
    cupti_collect(true);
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
    cuda_bind((backend_symbol[]){{"cuProfilerStart", &cuProfilerStart}, {0}});
    cuda_check(cuProfilerStart(), "cuProfilerStart");
}

const backend backend_cuda = {
    .name = "cuda",
    .nodes = "/dev/nvidia{ctl,-uvm,[0-9]*}",
    .count_cards = count_cards,
    .describe = describe,
    .is_throttled = nvml_is_throttled,
    .open = open_card,
    .allocate = allocate,
    .release = release,
    .copy_in = copy_in,
    .copy_out = copy_out,
    .copy_on_card = copy_on_card,
    .fill = fill,
    .launch_empty = launch_empty,
    .wait = wait_for_card,
    .check_launches = check_launches,
    .unpin_cache = unpin_cache,
    .read_through_cache = read_through_cache,
    .share = cuda_share,
    .import = cuda_import,
    .unshare = cuda_unshare,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .start_records = start_records,
    .collect_records = collect_records,
    .record_event = record_event,
    .between_events_us = between_events_us,
    .start_profile = start_profile,
};
