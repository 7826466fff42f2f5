/* The stand-in card behind CUPTI's interface. PTI(name) puts the vendor's prefix on a function. */
#include <stdlib.h>

#include "sandbox/runner/cuda/api.h"
#include "tests/standin/card.h"

#ifndef PTI
#define PTI(name) cupti##name
#endif

#define X(name, value) name = (value),
enum { CUPTI_CONSTANTS(X) NO_MORE_RECORDS = 12 };
#undef X

static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*hand_back)(CUcontext, uint32_t, uint8_t *, size_t, size_t);

static const int record_kinds[] = {[STANDIN_KERNEL] = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                   [STANDIN_COPY] = CUPTI_ACTIVITY_KIND_MEMCPY,
                                   [STANDIN_FILL] = CUPTI_ACTIVITY_KIND_MEMSET};

int PTI(GetResultString)(CUptiResult status, const char **name)
{
    *name = status == 35 ? "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES" : NULL;
    return 0;
}

int PTI(ActivityRegisterCallbacks)(void (*on_request)(uint8_t **, size_t *, size_t *),
                                   void (*on_complete)(CUcontext, uint32_t, uint8_t *, size_t,
                                                       size_t))
{
    lend = on_request;
    hand_back = on_complete;
    return 0;
}

int PTI(ActivityEnable)(CUpti_ActivityKind kind)
{
    STANDIN_MAY_FAIL();
    for (standin_kind own = STANDIN_KERNEL; own <= STANDIN_FILL; own++) {
        if (record_kinds[own] == kind)
            standin_keep_records(own, true);
    }
    return 0;
}

/* Two records to a buffer, so that a call's come in several. A record is unfinished for the first
 * "unfinished_us", and only a forced flush hands it over then, without its times. */
int PTI(ActivityFlushAll)(uint32_t flags)
{
    STANDIN_MAY_FAIL();
    uint64_t finished_ns =
        standin_now_ns() - 1000 * strtoull(standin_setting("unfinished_us", "0"), NULL, 10);
    uint64_t wanted_ns = flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? UINT64_MAX : finished_ns;
    if (standin_setting("loses_times", NULL))
        finished_ns = 0;
    for (size_t count = 2; count == 2;) {
        uint8_t *buffer;
        size_t size, unlimited;
        lend(&buffer, &size, &unlimited);
        standin_record next;
        for (count = 0; count < 2 && standin_take_record(&next, wanted_ns); count++)
            ((cupti_record *)buffer)[count] =
                (cupti_record){.kind = record_kinds[next.kind],
                               .start = next.made_ns > finished_ns ? 0 : next.start_ns,
                               .end = next.end_ns,
                               .name = next.name};
        hand_back(NULL, 0, buffer, size, count * sizeof(cupti_record));
    }
    return 0;
}

int PTI(ActivityGetNextRecord)(uint8_t *buffer, size_t filled, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(cupti_record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + filled ? 0 : NO_MORE_RECORDS;
}

int PTI(ActivityGetNumDroppedRecords)(CUcontext context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    *dropped = (size_t)standin_fault("dropped_records");
    return 0;
}
