#include "sandbox/runner/span.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "sandbox/runner/failure.h"

enum { FIRST_RECORD_WITHIN_MS = 1000, POLL_EVERY_US = 500 };

static const backend *card;
static span_method method;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint64_t first_ns, last_ns;
    bool incomplete;
    uint64_t records;
    runner_span span;
} seen;

void span_open(const backend *opened, span_method chosen)
{
    card = opened;
    method = chosen;
    if (method == SPAN_BY_ACTIVITY)
        card->start_records();
}

/* "void scale<8>(float*)" is shown as "scale<8>". */
static void shorten(const char *mangled, char *name, size_t size)
{
    static char *(*demangle)(const char *, char *, size_t *, int *);
    if (!demangle)
        demangle = dlsym(dlopen("libstdc++.so.6", RTLD_LAZY), "__cxa_demangle");
    char *full = demangle && strncmp(mangled, "_Z", 2) == 0 ? demangle(mangled, 0, 0, 0) : NULL;
    const char *start = full ? full + (strncmp(full, "void ", 5) == 0 ? 5 : 0) : mangled;
    size_t length = strlen(start);
    for (int depth = 0; full && length > 0 && (depth > 0 || start[length] != '(');) {
        length--;
        depth += (start[length] == ')') - (start[length] == '(');
    }
    snprintf(name, size, "%.*s", (int)(length ? length : strlen(start)), start);
    free(full);
}

/* The last place takes all the names that find no room. */
static runner_launch *entry_for(const char *mangled)
{
    runner_span *span = &seen.span;
    char name[sizeof span->launches[0].name] = "others";
    shorten(mangled, name, sizeof name);
    uint32_t at = 0;
    while (at < span->launch_count && strcmp(span->launches[at].name, name) != 0)
        at++;
    if (at >= RUNNER_MAX_LAUNCHES - 1) {
        at = RUNNER_MAX_LAUNCHES - 1;
        snprintf(name, sizeof name, "others");
    }
    span->launch_count += at == span->launch_count;
    memcpy(span->launches[at].name, name, sizeof name);
    return &span->launches[at];
}

void span_note(const char *name, uint64_t start_ns, uint64_t end_ns)
{
    pthread_mutex_lock(&lock);
    /* Zeros are how a driver says that it had no room to keep the times. */
    seen.incomplete |= start_ns == 0 || end_ns < start_ns;
    if (seen.first_ns == 0 || start_ns < seen.first_ns)
        seen.first_ns = start_ns;
    if (end_ns > seen.last_ns)
        seen.last_ns = end_ns;
    runner_launch *entry = entry_for(name ? name : "unnamed");
    seen.records++;
    entry->count++;
    entry->time_us += (double)(end_ns - start_ns) / 1e3;
    pthread_mutex_unlock(&lock);
}

static uint64_t count_records(void)
{
    card->collect_records();
    pthread_mutex_lock(&lock);
    uint64_t count = seen.records;
    pthread_mutex_unlock(&lock);
    return count;
}

/* For a driver whose records come late: until there are more than `known`, and then until none has
 * come for as long as one can be late. A call that launched nothing has none to wait for. */
static void await_records(uint64_t known)
{
    int64_t until_ns = clock_after_s(FIRST_RECORD_WITHIN_MS / 1e3);
    for (bool is_over = false; !is_over; usleep(POLL_EVERY_US)) {
        is_over = clock_now_ns() >= until_ns;
        uint64_t count = count_records();
        if (count > known) {
            known = count;
            until_ns = clock_after_s(card->records_late_ms / 1e3);
            is_over = false;
        }
    }
}

static void forget_records(void)
{
    pthread_mutex_lock(&lock);
    memset(&seen, 0, sizeof seen);
    pthread_mutex_unlock(&lock);
}

void span_reset(void)
{
    if (method != SPAN_BY_ACTIVITY)
        return;
    uint64_t known = count_records();
    /* The record of this launch comes after those of all that went before it. */
    if (card->records_late_ms > 0) {
        card->launch_empty();
        card->wait();
        await_records(known);
    }
    forget_records();
}

void span_begin(void)
{
    if (method == SPAN_BY_EVENTS)
        card->record_event(0);
}

/* After the wait for every stream, since an event orders only its own. */
void span_end(void)
{
    if (method == SPAN_BY_EVENTS)
        card->record_event(1);
}

void span_read(runner_span *span)
{
    if (method == SPAN_BY_ACTIVITY && card->records_late_ms > 0)
        await_records(0);
    else if (method == SPAN_BY_ACTIVITY)
        card->collect_records();
    pthread_mutex_lock(&lock);
    *span = seen.span;
    span->span_us = (double)(seen.last_ns - seen.first_ns) / 1e3;
    bool incomplete = seen.incomplete;
    pthread_mutex_unlock(&lock);
    if (incomplete)
        runner_fail(
            FAILURE_RUNTIME,
            "the driver kept no times for some of the call's launches: no "
            "thread may launch after the call has returned. If none does, " BACKEND_USE_EVENTS);
    if (method == SPAN_BY_EVENTS)
        span->span_us = card->between_events_us();
}
