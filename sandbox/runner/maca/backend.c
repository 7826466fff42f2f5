/* MetaX cards, through the MACA runtime, which kernels and MetaX's PyTorch share with the runner.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "sandbox/runner/backend.h"
#include "sandbox/runner/cuda/cupti.h"
#include "sandbox/runner/maca/api.h"

enum { MACA_CONSTANTS(BACKEND_CONSTANT) };
MACA_FUNCTIONS(BACKEND_FUNCTION)
MACA_TEXT_FUNCTIONS(BACKEND_TEXT_FUNCTION)

#define RUNTIME(function, ...) check(function(__VA_ARGS__), #function)

static mcEvent_t events[2];
static void *scratch;

static void check(mcError_t status, const char *function)
{
    if (status != 0)
        backend_fail(status == mcErrorMemoryAllocation, function, mcGetErrorName(status), status,
                     NULL);
}

static int attribute(int card, mcDeviceAttribute_t which)
{
    int value = 0;
    RUNTIME(mcDeviceGetAttribute, &value, which, card);
    return value;
}

static int count_cards(void)
{
    backend_bind(
        dlopen("libmcruntime.so", RTLD_NOW), "no MetaX" CARD_NO_DRIVER,
        (backend_symbol[]){MACA_FUNCTIONS(BACKEND_SYMBOL) MACA_TEXT_FUNCTIONS(BACKEND_SYMBOL){0}});
    int count = 0;
    RUNTIME(mcGetDeviceCount, &count);
    return count;
}

/* Other graphics cards take numbers in /dev/dri too, so only the card's address tells its own. */
static void find_nodes(const char *bus, card_facts *facts)
{
    char pattern[128];
    snprintf(pattern, sizeof pattern, "/sys/bus/pci/devices/%s/drm/{card,renderD}*", bus);
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        size_t used = strlen(facts->nodes);
        snprintf(facts->nodes + used, sizeof facts->nodes - used, "%s/dev/dri/%s", i ? " " : "",
                 basename(found.gl_pathv[i]));
    }
    globfree(&found);
}

static void describe(int index, card_facts *facts)
{
    char bus[32] = "";
    RUNTIME(mcDeviceGetName, facts->model, sizeof facts->model, index);
    RUNTIME(mcDeviceGetPCIBusId, bus, sizeof bus, index);
    for (char *c = bus; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    snprintf(facts->identity, sizeof facts->identity, "maca-%s", bus);
    snprintf(facts->architecture, sizeof facts->architecture, "xcore%d00",
             attribute(index, mcDeviceAttributeComputeCapabilityMajor));
    /* The runtime heeds CUDA's variable too. */
    const char *visible = getenv(MACA_SELECTOR);
    backend_select(visible ? visible : getenv("CUDA_VISIBLE_DEVICES"), index, facts);
    find_nodes(bus, facts);
    backend_locate((void *)mcSetDevice, facts);
}

static void open_card(void)
{
    backend_confirm_card(&backend_maca);
    RUNTIME(mcSetDevice, 0);
    for (size_t i = 0; i < COUNT_OF(events); i++)
        RUNTIME(mcEventCreate, &events[i]);
    RUNTIME(mcMalloc, &scratch, 4);
}

static void *allocate(uint64_t bytes)
{
    void *block = NULL;
    RUNTIME(mcMalloc, &block, bytes);
    return block;
}

static void release(void *block)
{
    RUNTIME(mcFree, block);
}

static void copy_in(void *to, const void *from, size_t bytes)
{
    RUNTIME(mcMemcpy, to, from, bytes, mcMemcpyHostToDevice);
}

static void copy_out(void *to, const void *from, size_t bytes)
{
    RUNTIME(mcMemcpy, to, from, bytes, mcMemcpyDeviceToHost);
}

static void copy_on_card(void *to, const void *from, size_t bytes)
{
    RUNTIME(mcMemcpy, to, from, bytes, mcMemcpyDeviceToDevice);
}

static void fill(void *to, uint8_t value, size_t bytes)
{
    RUNTIME(mcMemsetAsync, to, value, bytes, NULL);
}

/* There is no kernel without the vendor's compiler. */
static void launch_empty(void)
{
    fill(scratch, 0, 4);
}

static void wait_for_card(void)
{
    check(mcDeviceSynchronize(), "waiting for the card");
}

static void check_launches(void)
{
    if (backend_kernel())
        check(mcGetLastError(), "a launch or another MACA call");
}

static size_t unpin_cache(void)
{
    /* A card that cannot pin refuses this, which must not pass for the next launch's error. */
    if (mcCtxResetPersistingL2Cache() != 0)
        mcGetLastError();
    return (size_t)attribute(0, mcDeviceAttributeL2CacheSize);
}

/* No public source shows a flag for pages that are read-only. */
static bool pin(void *pages, size_t bytes, bool is_read_only)
{
    bool is_pinned = !is_read_only && mcHostRegister(pages, bytes, 0) == 0;
    mcGetLastError();
    return is_pinned;
}

static void unpin(void *pages)
{
    RUNTIME(mcHostUnregister, pages);
}

static void start_records(void)
{
    cupti_start("mcpti", dlopen("libmcpti.so", RTLD_NOW), BACKEND_LACKS_RECORDS("MCPTI"));
}

/* MCPTI may finish a record after the card is idle, and a forced flush would hand it over without
 * its times. */
static void collect_records(void)
{
    cupti_collect(false);
}

static void record_event(int which)
{
    RUNTIME(mcEventRecord, events[which], NULL);
}

static double between_events_us(void)
{
    float milliseconds = 0;
    RUNTIME(mcEventElapsedTime, &milliseconds, events[0], events[1]);
    return milliseconds * 1e3;
}

const backend backend_maca = {
    .name = "maca",
    .nodes = "/dev/{mxcd,dri/renderD*}",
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
    .records_late_ms = 2,
    .record_event = record_event,
    .between_events_us = between_events_us,
};
