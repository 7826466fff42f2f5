/* Ascend cards, through ACL and the card's default context, which torch_npu uses too. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "sandbox/runner/ascend/api.h"
#include "sandbox/runner/failure.h"
#include "sandbox/runner/span.h"

enum { ASCEND_CONSTANTS(BACKEND_CONSTANT) };
ACL_FUNCTIONS(BACKEND_FUNCTION)
ACL_PINNING_FUNCTIONS(BACKEND_FUNCTION)
ACL_TEXT_FUNCTIONS(BACKEND_TEXT_FUNCTION)
MSPTI_FUNCTIONS(BACKEND_FUNCTION)

#define CALL(function, ...) check(function(__VA_ARGS__), #function)

/* The 910B and the 910C. A CANN that cannot say which architecture it has knows no later one. */
enum { USUAL_ARCHITECTURE = 2201 };

static aclrtEvent events[2];
static void *scratch;

static const char *name_of(int status)
{
    switch (status) {
#define X(name, value)                                                                             \
    case name:                                                                                     \
        return #name;
        ACL_ERRORS(X)
        MSPTI_ERRORS(X)
#undef X
    default:
        return "error";
    }
}

/* ACL's own account has many lines, and the cause comes first. */
static void check(int status, const char *function)
{
    if (status == 0)
        return;
    const char *account = aclGetRecentErrMsg();
    char cause[400] = "";
    if (account && *account)
        snprintf(cause, sizeof cause, ": %s", account);
    for (char *c = cause; *c; c++)
        *c = (char)(*c == '\n' || *c == '\r' ? ' ' : *c);
    bool is_full = status == ACL_ERROR_RT_MEMORY_ALLOCATION || status == ACL_ERROR_BAD_ALLOC;
    runner_failf(is_full ? FAILURE_MEMORY : FAILURE_RUNTIME, "%s gave %s (%d)%s", function,
                 name_of(status), status, cause);
}

/* The driver takes each sandbox for a container, and by default lends a card to one at a time. */
static void start_acl(void)
{
    aclError status = aclInit(NULL);
    if (getenv(CARD_VARIABLE) &&
        (status == ACL_ERROR_RT_DRV_INTERNAL_ERROR || status == ACL_ERROR_INTERNAL_ERROR))
        runner_failf(FAILURE_RUNTIME,
                     "aclInit gave %s (%d); the driver takes each sandbox for a container, so "
                     "see that the card is shared: npu-smi set -t device-share",
                     name_of(status), status);
    /* torch_npu has been here first. */
    if (status != ACL_ERROR_REPEAT_INITIALIZE)
        check(status, "aclInit");
}

static int count_cards(void)
{
    /* Sought in the whole process, where MSPTI's wrappers come before ACL's own functions. */
    bool is_loaded = dlopen("libascendcl.so", RTLD_NOW | RTLD_GLOBAL);
    backend_bind(
        is_loaded ? dlopen(NULL, RTLD_NOW) : NULL, "no Ascend" CARD_NO_DRIVER,
        (backend_symbol[]){ACL_FUNCTIONS(BACKEND_SYMBOL) ACL_TEXT_FUNCTIONS(BACKEND_SYMBOL){0}});
    uint32_t count = 0;
    start_acl();
    CALL(aclrtGetDeviceCount, &count);
    return (int)count;
}

/* A card has three numbers: ACL's, which counts those that the selector leaves; the selector's,
 * which counts the nodes in this /dev; and the physical one, which is in its node's name. */
static void describe(int index, card_facts *facts)
{
    const char *model = aclrtGetSocName();
    if (!model)
        runner_fail(FAILURE_RUNTIME, "aclrtGetSocName does not know the card");
    snprintf(facts->model, sizeof facts->model, "%s", model);
    int32_t physical = 0;
    /* In spite of its name, this takes ACL's number. */
    CALL(aclrtGetPhyDevIdByLogicDevId, index, &physical);
    snprintf(facts->identity, sizeof facts->identity, "davinci%d", physical);
    snprintf(facts->nodes, sizeof facts->nodes, "/dev/davinci%d", physical);
    int64_t architecture = 0;
    if (aclrtGetDeviceInfo((uint32_t)index, ACL_DEV_ATTR_NPU_ARCH, &architecture) != 0)
        architecture = USUAL_ARCHITECTURE;
    snprintf(facts->architecture, sizeof facts->architecture, "dav-%d", (int)architecture);
    backend_select(getenv(ASCEND_SELECTOR), index, facts);
    backend_locate((void *)aclInit, facts);
}

/* Or it would pass for the error of the next launch. */
static void forget_error(void)
{
    aclrtGetLastError(ACL_RT_THREAD_LEVEL);
    aclGetRecentErrMsg();
}

static void open_card(void)
{
    backend_confirm_card(&backend_ascend);
    CALL(aclrtSetDevice, 0);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        CALL(aclrtCreateEventExWithFlag, &events[i], ACL_EVENT_TIME_LINE);
    CALL(aclrtMalloc, &scratch, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    forget_error();
}

static void *allocate(uint64_t bytes)
{
    void *block = NULL;
    CALL(aclrtMalloc, &block, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    return block;
}

static void release(void *block)
{
    CALL(aclrtFree, block);
}

static void copy_in(void *to, const void *from, size_t bytes)
{
    CALL(aclrtMemcpy, to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
}

static void copy_out(void *to, const void *from, size_t bytes)
{
    CALL(aclrtMemcpy, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
}

static void copy_on_card(void *to, const void *from, size_t bytes)
{
    CALL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, NULL);
}

static void fill(void *to, uint8_t value, size_t bytes)
{
    CALL(aclrtMemsetAsync, to, bytes, value, bytes, NULL);
}

/* There is no kernel without the vendor's compiler. */
static void launch_empty(void)
{
    fill(scratch, 0, 4);
}

static void wait_for_card(void)
{
    check(aclrtSynchronizeDevice(), "waiting for the card");
}

static void check_launches(void)
{
    if (backend_kernel())
        check(aclrtGetLastError(ACL_RT_THREAD_LEVEL), "a launch or another ACL call");
}

/* ACL has no way to pin anything there. */
static size_t unpin_cache(void)
{
    int64_t bytes = 0;
    CALL(aclrtGetDeviceInfo, 0, ACL_DEV_ATTR_L2_CACHE_SIZE, &bytes);
    return (size_t)bytes;
}

static bool pin(void *pages, size_t bytes, bool is_read_only)
{
    aclrtHostRegisterV2 = dlsym(RTLD_DEFAULT, "aclrtHostRegisterV2");
    aclrtHostUnregister = dlsym(RTLD_DEFAULT, "aclrtHostUnregister");
    uint32_t flags = ACL_HOST_REG_PINNED | (is_read_only ? ACL_HOST_REG_READONLY : 0);
    bool is_pinned = aclrtHostRegisterV2 && aclrtHostRegisterV2(pages, bytes, flags) == 0;
    forget_error();
    return is_pinned;
}

static void unpin(void *pages)
{
    CALL(aclrtHostUnregister, pages);
}

/* MSPTI takes no smaller one. */
static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    enum { BYTES = 2 << 20 };
    *buffer = malloc(BYTES);
    *size = *buffer ? BYTES : 0;
    *max_records = 0;
}

static void take_buffer(uint8_t *buffer, size_t unused_size, size_t filled)
{
    (void)unused_size;
    for (msptiActivity *next = NULL; msptiActivityGetNextRecord(buffer, filled, &next) == 0;) {
        const mspti_kernel_record *kernel = (const mspti_kernel_record *)next;
        const mspti_memory_record *memory = (const mspti_memory_record *)next;
        if (next->kind == MSPTI_ACTIVITY_KIND_KERNEL)
            span_note(kernel->name, kernel->start, kernel->end);
        else if (next->kind == MSPTI_ACTIVITY_KIND_MEMCPY)
            span_note("memcpy", memory->start, memory->end);
        else if (next->kind == MSPTI_ACTIVITY_KIND_MEMSET)
            span_note("memset", memory->start, memory->end);
    }
    free(buffer);
}

static void start_records(void)
{
    backend_bind(dlopen("libmspti.so", RTLD_NOW), BACKEND_LACKS_RECORDS("MSPTI"),
                 (backend_symbol[]){MSPTI_FUNCTIONS(BACKEND_SYMBOL){0}});
    /* It reads nothing from the card until it has a subscriber. */
    static msptiSubscriberHandle subscriber;
    CALL(msptiSubscribe, &subscriber, NULL, NULL);
    CALL(msptiActivityRegisterCallbacks, lend_buffer, take_buffer);
    CALL(msptiActivityEnable, MSPTI_ACTIVITY_KIND_KERNEL);
    CALL(msptiActivityEnable, MSPTI_ACTIVITY_KIND_MEMCPY);
    CALL(msptiActivityEnable, MSPTI_ACTIVITY_KIND_MEMSET);
}

/* A flush hands over only what has already left the card. Disabling the kind would fetch the rest
 * in MSPTI of May 2026 and later, but lose it in CANN 8.5 and 9.0. */
static void collect_records(void)
{
    CALL(msptiActivityFlushAll, 1);
    forget_error();
}

static void record_event(int which)
{
    CALL(aclrtRecordEvent, events[which], NULL);
}

static double between_events_us(void)
{
    float milliseconds = 0;
    CALL(aclrtEventElapsedTime, &milliseconds, events[0], events[1]);
    return milliseconds * 1e3;
}

const backend backend_ascend = {
    .name = "ascend",
    .nodes = "/dev/{davinci*,devmm_svm,hisi_hdc}",
    .count_cards = count_cards,
    .describe = describe,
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
    .pin = pin,
    .unpin = unpin,
    .start_records = start_records,
    .collect_records = collect_records,
    .records_late_ms = 45, /* the card's log is sampled every 20 */
    .record_event = record_event,
    .between_events_us = between_events_us,
};
