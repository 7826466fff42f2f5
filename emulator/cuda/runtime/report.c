#include "emulator/cuda/runtime/report.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "emulator/cuda/runtime/running.h"

enum { MESSAGE_BYTES = 900 };

static emu_hooks hooks;
static char hints[HINT_COUNT][MESSAGE_BYTES + sizeof(phrase) + 2];
bool report_has_hint[HINT_COUNT];

#define FORMAT_INTO(text, format)                                                                  \
    char text[MESSAGE_BYTES];                                                                      \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof text, format, arguments);                                               \
    va_end(arguments)

/* The header is GCC's own, so other tools do not find it. */
#if defined(HAVE_BACKTRACE) && __has_include(<backtrace.h>)
#include <backtrace.h>

static void ignore_error(void *data, const char *message, int number)
{
    (void)data, (void)message, (void)number;
}

/* Headers that are not the submission's own have absolute names. */
static int take_submitted_frame(void *data, uintptr_t pc, const char *file, int line,
                                const char *function)
{
    (void)function;
    Dl_info object;
    if (!file || !dladdr((const void *)pc, &object) || strcmp(object.dli_fname, hooks.library) != 0)
        return 0;
    while (strncmp(file, "./", 2) == 0)
        file += 2;
    if (*file == '/')
        return 0;
    phrase *found = data;
    snprintf(found->text, sizeof found->text, " at %s:%d", file, line);
    return 1;
}

phrase report_line(const void *return_address)
{
    static struct backtrace_state *state;
    if (!state)
        state = backtrace_create_state(hooks.program, false, ignore_error, NULL);
    phrase found = {""};
    if (state && return_address)
        backtrace_pcinfo(state, (uintptr_t)return_address - 1, take_submitted_frame, ignore_error,
                         &found);
    else if (state)
        backtrace_full(state, 0, take_submitted_frame, ignore_error, &found);
    return found;
}
#else
phrase report_line(const void *return_address)
{
    (void)return_address;
    return (phrase){""};
}
#endif

phrase report_thread(int number)
{
    kjemu_index at = running_index(blockDim, (uint64_t)number);
    phrase name;
    snprintf(name.text, sizeof name.text, "thread (%u,%u,%u)", at.x, at.y, at.z);
    return name;
}

phrase report_block(void)
{
    phrase name;
    snprintf(name.text, sizeof name.text, "kernel %.200s, block (%u,%u,%u)", running.kernel->name,
             blockIdx.x, blockIdx.y, blockIdx.z);
    return name;
}

void report_failure(const char *format, ...)
{
    FORMAT_INTO(message, format);
    hooks.fault(message);
    _Exit(1);
}

void report_fault(const char *format, ...)
{
    FORMAT_INTO(predicate, format);
    if (!running.thread)
        report_failure("host code%s %s", report_line(NULL).text, predicate);
    /* Each of these can make a bad index or mask. */
    const char *cause =
        report_best_hint(1U << HINT_RACE | 1U << HINT_RACE_IN_WARP | 1U << HINT_UNWRITTEN_SHARED |
                         1U << HINT_UNWRITTEN_GLOBAL | 1U << HINT_WIDE_SHIFT);
    report_failure("%s, %s%s %s%s%s", report_block().text,
                   report_thread(running.thread->number).text, report_line(NULL).text, predicate,
                   *cause ? ". Before that, in " : "", cause);
}

void report_unsupported(const char *format, ...)
{
    FORMAT_INTO(what, format);
    char message[sizeof what + sizeof(phrase)];
    snprintf(message, sizeof message, "%s%s", what, report_line(NULL).text);
    hooks.unsupported(message);
    _Exit(1);
}

void kjemu_unsupported(const char *what)
{
    report_unsupported("%s", what);
}

void kjemu_fault(const char *what)
{
    report_fault("%s", what);
}

void *report_unless_allocated(void *block)
{
    if (!block)
        report_unsupported("a kernel that needs more memory than this host has");
    return block;
}

void report_hint(hint_kind kind, const char *format, ...)
{
    FORMAT_INTO(message, format);
    snprintf(hints[kind], sizeof hints[kind], "%s: %s", report_block().text, message);
    report_has_hint[kind] = true;
    /* A race may not have spoilt this run, but can spoil one on a GPU. */
    static bool has_warned[HINT_COUNT];
    if (kind <= HINT_RACE_IN_WARP && !has_warned[kind]) {
        fprintf(stderr, "warning: %s\n", hints[kind]);
        has_warned[kind] = true;
    }
}

const char *report_best_hint(unsigned kinds)
{
    for (int kind = 0; kind < HINT_COUNT; kind++) {
        if (report_has_hint[kind] && kinds >> kind & 1)
            return hints[kind];
    }
    return "";
}

void report_forget_hints(void)
{
    memset(report_has_hint, 0, sizeof report_has_hint);
}

void report_start(const emu_hooks *given)
{
    hooks = *given;
}
