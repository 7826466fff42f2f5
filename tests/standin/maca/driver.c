/* The stand-in card behind the interface of the MACA runtime. */
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/runner/maca/api.h"
#include "tests/standin/card.h"

#define X(name, value) name = (value),
enum { MACA_CONSTANTS(X) };
#undef X

#define X(name, ...) int name(__VA_ARGS__);
MACA_FUNCTIONS(X)
#undef X

enum {
    INVALID_VALUE = 1,
    INVALID_CONFIGURATION = 9,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    NOT_SUPPORTED = 801,
};

static int cards[STANDIN_MAX_CARDS], card_count, last_error;

/* This host has no such card in /sys, so a test that preloads this library gets a folder of its
 * own in that place. */
int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    char moved[4096];
    const char *root = strncmp(pattern, "/sys/", 5) == 0 ? getenv("STANDIN_ROOT") : NULL;
    snprintf(moved, sizeof moved, "%s%s", root ? root : "", pattern);
    return ((__typeof__(glob) *)dlsym(RTLD_NEXT, "glob"))(moved, flags, on_error, found);
}

const char *mcGetErrorName(mcError_t status)
{
    static const char *const names[] = {
        [mcErrorMemoryAllocation] = "mcErrorMemoryAllocation",
        [INVALID_CONFIGURATION] = "mcErrorInvalidConfiguration",
        [NO_DEVICE] = "mcErrorNoDevice",
        [214] = "mcErrorECCUncorrectable",
        [304] = "mcErrorOperatingSystem",
        [ILLEGAL_ADDRESS] = "mcErrorIllegalAddress",
        [NOT_SUPPORTED] = "mcErrorNotSupported",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : NULL;
}

int mcGetLastError(void)
{
    int status = standin_take_refusal() ? INVALID_CONFIGURATION : last_error;
    last_error = 0;
    return status;
}

int mcGetDeviceCount(int *count)
{
    STANDIN_MAY_FAIL();
    const char *variable = getenv(MACA_SELECTOR) ? MACA_SELECTOR : "CUDA_VISIBLE_DEVICES";
    *count = card_count = standin_visible_by_node(variable, "/dev/dri/renderD%d", 129, cards);
    return card_count ? 0 : NO_DEVICE;
}

int mcDeviceGetName(char *name, int size, int card)
{
    (void)card;
    snprintf(name, (size_t)size, "%s", standin_setting("model", "Stand-in card"));
    return 0;
}

int mcDeviceGetPCIBusId(char *bus, int size, int card)
{
    snprintf(bus, (size_t)size, "0000:A%d:00.0", cards[card]);
    return 0;
}

int mcDeviceGetAttribute(int *value, mcDeviceAttribute_t which, int card)
{
    (void)card;
    if (which == mcDeviceAttributeComputeCapabilityMajor)
        *value = (int)strtol(standin_setting("major", "10"), NULL, 10);
    else
        *value = standin_setting("hides_cache", NULL) ? 0 : STANDIN_CACHE_BYTES;
    return 0;
}

int mcSetDevice(int card)
{
    STANDIN_MAY_FAIL();
    return card < card_count ? 0 : INVALID_DEVICE;
}

int mcDeviceSynchronize(void)
{
    STANDIN_MAY_FAIL();
    return standin_wait_all() ? 0 : ILLEGAL_ADDRESS;
}

int mcCtxResetPersistingL2Cache(void)
{
    return last_error = NOT_SUPPORTED;
}

int mcMalloc(void **block, size_t bytes)
{
    STANDIN_MAY_FAIL();
    *block = standin_allocate(bytes);
    return *block ? 0 : mcErrorMemoryAllocation;
}

int mcFree(void *block)
{
    return standin_release(block) ? 0 : INVALID_VALUE;
}

int mcHostRegister(void *pages, size_t bytes, unsigned flags)
{
    STANDIN_MAY_FAIL();
    return !flags && standin_pin_pages(pages, bytes, false) ? 0 : (last_error = INVALID_VALUE);
}

int mcHostUnregister(void *pages)
{
    return pages ? 0 : INVALID_VALUE;
}

int mcMemcpy(void *to, const void *from, size_t bytes, mcMemcpyKind kind)
{
    STANDIN_MAY_FAIL();
    if (standin_owns(to, bytes) != (kind != mcMemcpyDeviceToHost) ||
        standin_owns(from, bytes) != (kind != mcMemcpyHostToDevice))
        return INVALID_VALUE;
    standin_copy(to, from, bytes);
    return 0;
}

int mcMemsetAsync(void *to, int value, size_t bytes, mcStream_t stream)
{
    STANDIN_MAY_FAIL();
    if (!standin_owns(to, bytes))
        return INVALID_VALUE;
    standin_fill(stream, to, value, bytes);
    return 0;
}

int mcEventCreate(mcEvent_t *event)
{
    *event = calloc(1, sizeof(uint64_t));
    return 0;
}

int mcEventRecord(mcEvent_t event, mcStream_t stream)
{
    standin_mark(stream, event);
    return 0;
}

int mcEventElapsedTime(float *milliseconds, mcEvent_t first, mcEvent_t second)
{
    return standin_between_marks(first, second, milliseconds) ? 0 : NOT_READY;
}
