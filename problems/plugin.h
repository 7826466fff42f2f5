/* What a problem's reference.c gives the judge, and what the judge gives it.
 *
 * The plug-in is trusted: it runs inside the judge. It may use common/half.h, libm and CBLAS. BLAS
 * runs on the calling thread only, so spread work with `parallel_for`. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/half.h"

#define KJ_PLUGIN_VERSION 1

/* A tensor or a value of the case, by its name in problem.json. */
typedef struct {
    const char *name;
    void *data;    /* a tensor's elements; NULL for a value */
    double number; /* a value */
} kj_entry;

typedef struct kj_random kj_random;
typedef void kj_body(void *context, int64_t begin, int64_t end);

typedef struct {
    kj_entry *entries;
    int entry_count;

    /* Secret random streams, for the calling thread only. `fresh` is new for every call of the
     * kernel. `fixed` starts the same for draw_hidden_case and for every generate of one case. */
    kj_random *fresh;
    kj_random *fixed;
    int64_t (*random_below)(kj_random *stream, int64_t bound);

    /* Covers 0..count with calls to `body` on all cores, each for at most `grain` items and
     * beginning at a multiple of it. A body must not call it again. */
    void (*parallel_for)(int64_t count, int64_t grain, kj_body *body, void *context);
} kj_call;

typedef struct {
    int version; /* KJ_PLUGIN_VERSION */

    /* Writes the given rows of every output, each in its own place and in the output's own type,
     * and leaves the inputs alone. `rows` ascends. An output's row is one of the equal parts that
     * "rows" in problem.json cuts it into. Writing more rows than were asked for is harmless. */
    void (*reference)(const kj_call *call, const int64_t *rows, int64_t row_count);

    /* Optional. Runs before every call of the kernel, once the inputs that have a "draw" are
     * drawn: writes the others, and may adjust those. */
    void (*generate)(const kj_call *call);

    /* Optional. Runs once for a hidden case, when its values are drawn and before there are any
     * tensors: may change values with kj_set. */
    void (*draw_hidden_case)(const kj_call *call);

    /* Optional, both or neither. Lets a wrong answer say "all in expert 3". */
    const char *group_name;
    int64_t (*group_of_row)(const kj_call *call, int64_t row);
} kj_plugin;

/* The one symbol that reference.c exports. */
extern const kj_plugin kjudge_plugin;

/* A mistake in a plug-in ends the job as the judge's failure, never as a verdict. */
__attribute__((noreturn)) static inline void kj_fail(const char *what, const char *name)
{
    fprintf(stderr, "kjudge: the problem's plug-in %s%s\n", what, name);
    _Exit(3);
}

static inline kj_entry *kj_find(const kj_call *call, const char *name)
{
    for (int i = 0; i < call->entry_count; i++) {
        if (strcmp(call->entries[i].name, name) == 0)
            return &call->entries[i];
    }
    kj_fail("asks for a name that problem.json does not give this case: ", name);
}

static inline void *kj_tensor(const kj_call *call, const char *name)
{
    return kj_find(call, name)->data;
}

static inline int64_t kj_size(const kj_call *call, const char *name)
{
    return (int64_t)kj_find(call, name)->number;
}

static inline double kj_real(const kj_call *call, const char *name)
{
    return kj_find(call, name)->number;
}

static inline void kj_set(const kj_call *call, const char *name, double number)
{
    kj_find(call, name)->number = number;
}

/* Scratch memory, not zeroed. Release it with free(). */
static inline void *kj_alloc(int64_t count, size_t size)
{
    void *block = malloc((size_t)count * size + 1);
    if (!block)
        kj_fail("is out of memory", "");
    return block;
}
