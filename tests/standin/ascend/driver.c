/* The stand-in card behind the interfaces of ACL and MSPTI, with the habits that their sources
 * show: records leave the card when its log is sampled, a second profiler silently gets none, and
 * so on. */
#include <stdlib.h>
#include <string.h>

#include "sandbox/runner/ascend/api.h"
#include "tests/standin/card.h"

#define X(name, value) name = (value),
enum { ASCEND_CONSTANTS(X) };
#undef X

#define X(name, ...) int name(__VA_ARGS__);
ACL_FUNCTIONS(X)
ACL_PINNING_FUNCTIONS(X)
MSPTI_FUNCTIONS(X)
#undef X

/* As in a container that was given the host's cards from the fifth on. */
enum { FIRST_PHYSICAL = 4, NO_MORE_RECORDS = 3, CUBE_CORE_COUNT = 101, VECTOR_CORE_COUNT = 201 };

static int cards[STANDIN_MAX_CARDS], card_count, last_error;
static bool is_started;
static _Thread_local bool has_context;

#define NEEDS_CONTEXT()                                                                            \
    STANDIN_MAY_FAIL();                                                                            \
    if (!has_context)                                                                              \
    return ACL_ERROR_RT_CONTEXT_NULL

int aclInit(const char *settings)
{
    (void)settings;
    STANDIN_MAY_FAIL();
    if (is_started)
        return ACL_ERROR_REPEAT_INITIALIZE;
    is_started = true;
    card_count = standin_visible_by_node(ASCEND_SELECTOR, "/dev/davinci%d", FIRST_PHYSICAL, cards);
    bool is_taken = standin_setting("unshared", NULL) && getenv("KJUDGE_CARD");
    return is_taken ? ACL_ERROR_RT_DRV_INTERNAL_ERROR : 0;
}

const char *aclrtGetSocName(void)
{
    return standin_setting("model", NULL);
}

const char *aclGetRecentErrMsg(void)
{
    return standin_wait_all() ? NULL : "EZ9999: Inner Error!\n\tThe vector core has stopped.";
}

int aclrtGetLastError(aclrtLastErrLevel level)
{
    int status = standin_take_refusal() || level ? ACL_ERROR_RT_PARAM_INVALID : last_error;
    last_error = 0;
    return status;
}

int aclrtGetDeviceCount(uint32_t *count)
{
    *count = (uint32_t)card_count;
    return 0;
}

int aclrtGetDeviceInfo(uint32_t card, aclrtDevAttr which, int64_t *value)
{
    (void)card;
    const char *architecture = standin_setting("architecture", NULL);
    if (which == ACL_DEV_ATTR_L2_CACHE_SIZE)
        *value = STANDIN_CACHE_BYTES;
    else if (which == VECTOR_CORE_COUNT || which == CUBE_CORE_COUNT)
        *value = which == VECTOR_CORE_COUNT ? 40 : 20;
    else if (which == ACL_DEV_ATTR_NPU_ARCH && architecture)
        *value = strtol(architecture, NULL, 10);
    else
        return last_error = ACL_ERROR_RT_PARAM_INVALID;
    return 0;
}

int aclrtGetPhyDevIdByLogicDevId(int32_t card, int32_t *physical)
{
    *physical = FIRST_PHYSICAL + cards[card];
    return 0;
}

int aclrtSetDevice(int32_t card)
{
    STANDIN_MAY_FAIL();
    has_context = card < card_count;
    return has_context ? 0 : ACL_ERROR_RT_PARAM_INVALID;
}

int aclrtSynchronizeDevice(void)
{
    NEEDS_CONTEXT();
    return standin_wait_all() ? 0 : ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;
}

int aclrtMalloc(void **block, size_t bytes, aclrtMemMallocPolicy policy)
{
    (void)policy;
    NEEDS_CONTEXT();
    *block = standin_allocate(bytes);
    return *block ? 0 : ACL_ERROR_RT_MEMORY_ALLOCATION;
}

int aclrtFree(void *block)
{
    return standin_release(block) ? 0 : ACL_ERROR_RT_PARAM_INVALID;
}

int aclrtHostRegisterV2(void *pages, uint64_t bytes, uint32_t flags)
{
    NEEDS_CONTEXT();
    /* Some releases of CANN only reserve the flag. */
    bool is_read_only = flags & ACL_HOST_REG_READONLY;
    if ((is_read_only && standin_setting("pins_only_writable", NULL)) ||
        !(flags & ACL_HOST_REG_PINNED) || !standin_pin_pages(pages, bytes, is_read_only))
        return last_error = ACL_ERROR_RT_PARAM_INVALID;
    return 0;
}

int aclrtHostUnregister(void *pages)
{
    return pages ? 0 : ACL_ERROR_RT_PARAM_INVALID;
}

int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, aclrtMemcpyKind kind)
{
    NEEDS_CONTEXT();
    if (bytes > room || standin_owns(to, bytes) != (kind == ACL_MEMCPY_HOST_TO_DEVICE) ||
        standin_owns(from, bytes) != (kind == ACL_MEMCPY_DEVICE_TO_HOST))
        return ACL_ERROR_RT_PARAM_INVALID;
    standin_copy(to, from, bytes);
    return 0;
}

int aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t bytes, aclrtMemcpyKind kind,
                     aclrtStream stream)
{
    NEEDS_CONTEXT();
    if (bytes > room || stream || kind != ACL_MEMCPY_DEVICE_TO_DEVICE || !standin_owns(to, bytes) ||
        !standin_owns(from, bytes))
        return ACL_ERROR_RT_PARAM_INVALID;
    standin_copy(to, from, bytes);
    return 0;
}

int aclrtMemsetAsync(void *to, size_t room, int32_t value, size_t bytes, aclrtStream stream)
{
    NEEDS_CONTEXT();
    if (bytes > room || !standin_owns(to, bytes))
        return ACL_ERROR_RT_PARAM_INVALID;
    standin_fill(stream, to, value, bytes);
    return 0;
}

int aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flags)
{
    NEEDS_CONTEXT();
    *event = calloc(1, sizeof(uint64_t));
    return flags & ACL_EVENT_TIME_LINE ? 0 : ACL_ERROR_RT_PARAM_INVALID;
}

int aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    NEEDS_CONTEXT();
    standin_mark(stream, event);
    return 0;
}

int aclrtEventElapsedTime(float *milliseconds, aclrtEvent first, aclrtEvent second)
{
    return standin_between_marks(first, second, milliseconds) ? 0 : ACL_ERROR_RT_PARAM_INVALID;
}

static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*hand_back)(uint8_t *, size_t, size_t);
static bool is_subscribed;

static const int record_kinds[] = {[STANDIN_KERNEL] = MSPTI_ACTIVITY_KIND_KERNEL,
                                   [STANDIN_COPY] = MSPTI_ACTIVITY_KIND_MEMCPY,
                                   [STANDIN_FILL] = MSPTI_ACTIVITY_KIND_MEMSET};

typedef union {
    mspti_kernel_record kernel;
    mspti_memory_record memory;
} any_record;

int msptiSubscribe(msptiSubscriberHandle *subscriber, msptiCallbackFunc callback, void *context)
{
    (void)callback, (void)context;
    STANDIN_MAY_FAIL();
    *subscriber = &is_subscribed;
    is_subscribed = true;
    return 0;
}

int msptiActivityRegisterCallbacks(void (*on_request)(uint8_t **, size_t *, size_t *),
                                   void (*on_complete)(uint8_t *, size_t, size_t))
{
    lend = on_request;
    hand_back = on_complete;
    return 0;
}

int msptiActivityEnable(msptiActivityKind kind)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (kind != MSPTI_ACTIVITY_KIND_KERNEL && !(preloaded && strstr(preloaded, "libmspti.so")))
        return MSPTI_ERROR_WITHOUT_LD_PRELOAD;
    if (kind == MSPTI_ACTIVITY_KIND_KERNEL && !standin_claim(STANDIN_PROFILER, cards[0]))
        return 0;
    for (standin_kind own = STANDIN_KERNEL; is_subscribed && own <= STANDIN_FILL; own++) {
        if (record_kinds[own] == kind)
            standin_keep_records(own, true);
    }
    return 0;
}

static any_record translate(const standin_record *own)
{
    int kind = record_kinds[own->kind];
    uint64_t start = standin_setting("loses_times", NULL) ? 0 : own->start_ns;
    if (own->kind == STANDIN_KERNEL)
        return (any_record){
            .kernel = {.kind = kind, .start = start, .end = own->end_ns, .name = own->name}};
    return (any_record){.memory = {.kind = kind, .start = start, .end = own->end_ns}};
}

/* A record to a buffer, so that a call's come in several. */
int msptiActivityFlushAll(uint32_t flags)
{
    (void)flags;
    STANDIN_MAY_FAIL();
    uint64_t period_ns = 1000 * strtoull(standin_setting("sampled_us", "20000"), NULL, 10);
    uint64_t sampled_ns = standin_now_ns() / period_ns * period_ns;
    for (standin_record next; standin_take_record(&next, sampled_ns);) {
        uint8_t *buffer;
        size_t size, unlimited;
        lend(&buffer, &size, &unlimited);
        if (size < 2 << 20)
            return MSPTI_ERROR_INNER;
        *(any_record *)buffer = translate(&next);
        hand_back(buffer, size, sizeof(any_record));
    }
    return 0;
}

int msptiActivityGetNextRecord(uint8_t *buffer, size_t filled, msptiActivity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(any_record) : buffer;
    *record = (msptiActivity *)next;
    return next < buffer + filled ? 0 : NO_MORE_RECORDS;
}
