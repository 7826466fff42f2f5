#include "emulator/cuda/runtime/shared.h"

#include <stdlib.h>
#include <string.h>

#include "emulator/cuda/runtime/region.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"

enum { WORD_BYTES = 4 };

typedef struct {
    const void *return_address;
    uint32_t time; /* running.clock */
    uint16_t thread;
    uint8_t bytes; /* a bit for each byte of the word; none if it may race */
} touch;

typedef struct shared_variable {
    struct shared_variable *older;
    region *place;
    uint64_t last_launch;
    touch last[][2]; /* of each word: the read and the write */
} shared_variable;

struct shared_copy {
    const shared_variable *newest;
    char bytes[];
};

static shared_variable *newest;
static region *dynamic;
static uint64_t launch_count;
static size_t used_bytes, allowed_bytes;

static region *add_variable(const char *name, size_t bytes)
{
    region *place = region_create(REGION_SHARED, name, bytes);
    size_t words = bytes / WORD_BYTES + 1;
    place->shared =
        report_unless_allocated(calloc(1, sizeof *newest + words * sizeof *newest->last));
    place->shared->older = newest;
    place->shared->place = place;
    newest = place->shared;
    memset(place->start, REGION_POISON, bytes);
    return place;
}

void shared_start(void)
{
    dynamic = add_variable("dynamic shared memory", KJEMU_MAX_SHARED_BYTES);
}

void *kjemu_static_shared(const char *name, size_t bytes, size_t element_bytes)
{
    /* One outside any function is made while the library loads, and counts when it is used. */
    int limit = running.thread ? running.kernel->card->shared_bytes : KJEMU_MAX_SHARED_BYTES;
    if (bytes > (size_t)limit)
        report_fault("declares %s of %zu bytes: more than %d need dynamic shared memory", name,
                     bytes, limit);
    region *place = add_variable(name, bytes);
    place->element_bytes = element_bytes;
    return place->start;
}

void *kjemu_dynamic_shared(void)
{
    return dynamic->start;
}

void shared_begin_launch(size_t dynamic_bytes, size_t limit_bytes)
{
    used_bytes = dynamic->bytes = dynamic_bytes;
    allowed_bytes = limit_bytes;
    dynamic->shared->last_launch = ++launch_count;
}

void shared_reset(void)
{
    for (const shared_variable *each = newest; each; each = each->older)
        memset(each->place->start, REGION_POISON, each->place->bytes);
}

shared_copy *shared_save(void)
{
    size_t total = 0;
    for (const shared_variable *each = newest; each; each = each->older)
        total += each->place->bytes;
    shared_copy *copy = report_unless_allocated(malloc(sizeof *copy + total));
    copy->newest = newest;
    char *next = copy->bytes;
    for (const shared_variable *each = newest; each; each = each->older)
        next = mempcpy(next, each->place->start, each->place->bytes);
    return copy;
}

void shared_restore(shared_copy *copy)
{
    shared_reset();
    const char *next = copy->bytes;
    for (const shared_variable *each = copy->newest; each; each = each->older) {
        memcpy(each->place->start, next, each->place->bytes);
        next += each->place->bytes;
    }
    free(copy);
}

/* Which variables a kernel has is known only as it uses them. */
static void count_towards_limit(const region *place)
{
    place->shared->last_launch = launch_count;
    used_bytes += place->bytes;
    if (used_bytes > allowed_bytes)
        report_failure("invalid launch of kernel %s: with %s it uses %zu bytes of shared memory, "
                       "%zu of them dynamic, and the limit is %zu",
                       running.kernel->name, place->name, used_bytes, dynamic->bytes,
                       allowed_bytes);
}

static bool in_one_warp(const touch *a, const touch *b)
{
    return a->thread / KJEMU_WARP_SIZE == b->thread / KJEMU_WARP_SIZE;
}

static bool races(const touch *before, const touch *now)
{
    return before->time >= running.block->synced_at && (before->bytes & now->bytes) &&
           before->thread != now->thread &&
           (!in_one_warp(before, now) || before->time >= running.warp->synced_at);
}

static __attribute__((cold)) void hint_race(const region *place, size_t at, touch read, touch write)
{
    hint_kind kind = in_one_warp(&read, &write) ? HINT_RACE_IN_WARP : HINT_RACE;
    if (!report_has_hint[kind])
        report_hint(kind, "%s reads %s%s, and %s writes it%s, with no %s between them",
                    report_thread(read.thread).text, region_place(place, (ptrdiff_t)at).text,
                    report_line(read.return_address).text, report_thread(write.thread).text,
                    report_line(write.return_address).text,
                    kind == HINT_RACE ? "__syncthreads()" : "__syncwarp() or __syncthreads()");
}

static __attribute__((cold)) void hint_unwritten(const region *place, size_t at, touch read)
{
    report_hint(HINT_UNWRITTEN_SHARED,
                "%s reads %s%s, which no thread has written; the emulator starts it "
                "as NaN",
                report_thread(read.thread).text, region_place(place, (ptrdiff_t)at).text,
                report_line(read.return_address).text);
}

void shared_record(const region *place, size_t offset, size_t bytes, bool is_write, bool may_race,
                   const void *return_address)
{
    if (place->shared->last_launch != launch_count)
        count_towards_limit(place);
    if (report_has_hint[HINT_RACE])
        return;
    touch now = {return_address, running.clock, (uint16_t)running.thread->number, 0};
    for (size_t at = offset, end = offset + bytes; at < end; at = (at | (WORD_BYTES - 1)) + 1) {
        size_t word = at / WORD_BYTES, count = end - at < WORD_BYTES ? end - at : WORD_BYTES;
        touch *last = place->shared->last[word];
        now.bytes = may_race ? 0 : (uint8_t)(((1U << count) - 1) << at % WORD_BYTES & 0xf);
        if (races(&last[!is_write], &now))
            hint_race(place, at, is_write ? last[false] : now, is_write ? now : last[true]);
        if (!is_write && last[true].time < running.block->started_at &&
            !report_has_hint[HINT_UNWRITTEN_SHARED])
            hint_unwritten(place, at, now);
        last[is_write] = now;
    }
}
