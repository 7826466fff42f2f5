/* A pretend accelerator for the tests, which each vendor's folder gives that vendor's interface.
 * It has memory of its own, streams that run on threads, activity records, a last-level cache that
 * is either warm or cold, and whatever faults its settings ask for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STANDIN_CACHE_BYTES = 1 << 18, STANDIN_MAX_CARDS = 8 };

/* From the lines "NAME VALUE" of the file STANDIN_SETTINGS beside the library. */
const char *standin_setting(const char *name, const char *otherwise);

/* The status that the setting "FUNCTION STATUS [CALLS_THAT_SUCCEED]" injects, or 0. A status of
 * "hang" never returns. */
int standin_fault(const char *function);

#define STANDIN_MAY_FAIL()                                                                         \
    do {                                                                                           \
        int injected = standin_fault(__func__);                                                    \
        if (injected)                                                                              \
            return injected;                                                                       \
    } while (0)

/* Fills in the numbers of the cards that the variable leaves visible, and returns their count. An
 * item of it is a number, or any name that ends in the card's digit. */
int standin_visible(const char *variable, int cards[STANDIN_MAX_CARDS]);

/* The same for a driver that counts only the cards whose nodes it sees. `node` is a format for
 * `first_node` plus the card's number. A sandbox that has none of them is given card 0. There are
 * no cards for a user who cannot open the file that the setting "node" names. */
int standin_visible_by_node(const char *variable, const char *node, int first_node,
                            int cards[STANDIN_MAX_CARDS]);

/* A launch that the card refuses leaves this behind, until it is taken. */
void standin_refuse(void);
bool standin_take_refusal(void);

/* What one process at a time can have of a card, until it ends. */
typedef enum { STANDIN_EXCLUSIVE_CONTEXT, STANDIN_PROFILER } standin_resource;
bool standin_claim(standin_resource resource, int card);

/* A line for a test that reads the card's traffic: see standin.py. */
void standin_log(const char *event, size_t bytes);

/* NULL when the setting "memory_mb" is used up, by all processes together. */
void *standin_allocate(size_t bytes);
bool standin_release(void *block);
bool standin_owns(const void *start, size_t bytes);

/* Makes pages that the caller has mapped the card's memory, and the host's again. */
bool standin_adopt(void *start, size_t bytes, bool is_charged);
bool standin_disown(void *start);

typedef enum { STANDIN_KERNEL, STANDIN_COPY, STANDIN_FILL, STANDIN_MARK } standin_kind;

/* NULL is the default stream. No stream waits for another unless it is told to. */
typedef struct standin_stream standin_stream;
standin_stream *standin_stream_create(void);

/* Returns at once. The name must last. The first kernel on a cold cache takes "cold_us" longer,
 * and "dirty_us" more unless the cache's size has been read since the fill that made it cold.
 * The record of any other says "warm_kernel_ns", if that is set. */
void standin_enqueue(standin_stream *stream, standin_kind kind, const char *name,
                     void (*work)(void *), void *context);
void standin_fill(standin_stream *stream, void *to, int value, size_t bytes);

/* A kernel that only reads so many bytes. It is over when this returns. */
void standin_read(const char *name, size_t bytes);

/* Waits for the default stream first, and for the copy. */
void standin_copy(void *to, const void *from, size_t bytes);

/* Both are false once a kernel has crashed. */
bool standin_wait(standin_stream *stream);
bool standin_wait_all(void);

/* An event is the time at which its stream reached it, and 0 until then. */
void standin_mark(standin_stream *stream, uint64_t *event);
void standin_await_mark(standin_stream *stream, uint64_t *event);

/* False unless both have been reached. */
bool standin_between_marks(const void *first, const void *second, float *milliseconds);

/* A driver locks the host's pages for writing unless it is told otherwise, which read-only ones
 * refuse. */
bool standin_pin_pages(void *pages, size_t bytes, bool is_read_only);

/* While the cache is pinned, no fill makes it cold. */
void standin_pin_cache(bool pinned);

typedef struct {
    standin_kind kind;
    const char *name;
    uint64_t start_ns, end_ns, made_ns;
} standin_record;

uint64_t standin_now_ns(void);
void standin_keep_records(standin_kind kind, bool keep);
void standin_note(standin_kind kind, const char *name, uint64_t start_ns, uint64_t end_ns);
bool standin_take_record(standin_record *record, uint64_t made_before_ns);

#ifdef __cplusplus
}
#endif
