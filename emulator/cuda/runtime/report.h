/* Tells the contestant what went wrong, in which thread and on which line. */
#pragma once

#include "common/errmsg.h"
#include "emulator/cuda/runtime/hooks.h"

void report_start(const emu_hooks *hooks);

typedef struct {
    char text[300];
} phrase;

/* " at FILE:LINE" for the submitted line behind a return address, or "" if there is none. NULL
 * stands for the caller's own stack. */
phrase report_line(const void *return_address);

/* "thread (x,y,z)" for a thread's number in its block. */
phrase report_thread(int number);

/* "kernel K, block (x,y,z)" for the running block. */
phrase report_block(void);

/* The message is a predicate. Its subject is the running thread, or the host code. */
void report_fault(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));

/* The message is whole. */
void report_failure(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));

/* The message is a noun phrase: what is not emulated. */
void report_unsupported(const char *format, ...) PRINTF_LIKE(1) __attribute__((noreturn));

/* Things that a working kernel may do too, so they only explain a failure. Best first. */
typedef enum {
    HINT_RACE,
    HINT_RACE_IN_WARP,
    HINT_BARRIERS_DIFFER,
    HINT_ARRAY_INDEX,
    HINT_UNWRITTEN_SHARED,
    HINT_UNWRITTEN_GLOBAL,
    HINT_WIDE_SHIFT,
    HINT_ABSENT_LANE,
    HINT_COUNT,
} hint_kind;

/* Only the first of a kind is kept, and finding a line is slow, so ask before describing one. */
extern bool report_has_hint[HINT_COUNT];

/* The message is about the running block. */
void report_hint(hint_kind kind, const char *format, ...) PRINTF_LIKE(2);

/* `kinds` has a bit for each that may be chosen. "" if there is none. */
const char *report_best_hint(unsigned kinds);
void report_forget_hints(void);

/* calloc and realloc that end the job if they fail. */
void *report_unless_allocated(void *block) __attribute__((returns_nonnull));
