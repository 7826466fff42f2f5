#include "sandbox/runner/cuda/cupti.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/runner/cuda/api.h"
#include "sandbox/runner/failure.h"
#include "sandbox/runner/span.h"

enum { CUPTI_CONSTANTS(BACKEND_CONSTANT) };
CUPTI_FUNCTIONS(BACKEND_FUNCTION)

#define CUPTI(function, ...) check(function(__VA_ARGS__), #function)

static const char *own_prefix;

/* Lasts until the next call. */
static const char *own_name(const char *function)
{
    static char name[64];
    snprintf(name, sizeof name, "%s%s", own_prefix, function + strlen("cupti"));
    return name;
}

static void check(CUptiResult status, const char *function)
{
    if (status == 0)
        return;
    const char *name = NULL;
    cuptiGetResultString(status, &name);
    backend_fail(false, own_name(function), name, status,
                 "see that no other profiler is running, or " BACKEND_USE_EVENTS);
}

/* The call's first launch asks for this, so it is small: a few hundred records. */
static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    enum { BYTES = 64 << 10 };
    *buffer = calloc(1, BYTES);
    *size = *buffer ? BYTES : 0;
    *max_records = 0;
}

static void take_buffer(CUcontext unused_context, uint32_t unused_stream, uint8_t *buffer,
                        size_t unused_size, size_t filled)
{
    (void)unused_context, (void)unused_stream, (void)unused_size;
    for (CUpti_Activity *next = NULL; cuptiActivityGetNextRecord(buffer, filled, &next) == 0;) {
        const cupti_record *record = (const cupti_record *)next;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            span_note(record->name, record->start, record->end);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            span_note("memcpy", record->start, record->end);
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
            span_note("memset", record->start, record->end);
    }
    free(buffer);
}

void cupti_start(const char *prefix, void *library, const char *what)
{
    own_prefix = prefix;
    static const backend_symbol symbols[] = {CUPTI_FUNCTIONS(BACKEND_SYMBOL){0}};
    for (const backend_symbol *each = symbols; each->name; each++)
        backend_bind(library, what, (backend_symbol[]){{own_name(each->name), each->slot}, {0}});
    CUPTI(cuptiActivityRegisterCallbacks, lend_buffer, take_buffer);
    /* The plain KERNEL kind would run kernels one at a time. */
    CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMCPY);
    CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_MEMSET);
}

void cupti_collect(bool is_forced)
{
    size_t dropped = 0;
    CUPTI(cuptiActivityFlushAll, is_forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    CUPTI(cuptiActivityGetNumDroppedRecords, NULL, 0, &dropped);
    if (dropped > 0)
        runner_failf(FAILURE_RUNTIME, "the driver dropped %zu records, so the call cannot be timed",
                     dropped);
}
