/* What a language fills in: a row of the table in language.c. */
#pragma once

#include "common/sources.h"
#include "judged/device/outcome.h"

struct recipe_order;
struct program;

/* Makes sources ready to run. `built` is the caller's to free, even after a failure. */
typedef bool recipe(const struct recipe_order *order, struct program *built, outcome *result);

/* What a language in Python has besides. Lists of words are space-separated, here and below. */
typedef struct {
    const char *module;
    /* What a fork server imports ahead: on any device, and where there is no card. */
    const char *imports, *emu_imports;
    bool starts_nvcc;

    /* The rest is for one with kernels of its own. */
    const char *front_end;    /* all that checks them on emu without a compiler */
    const char *emu_packages; /* with which emu interprets them; NULL if it does not */
    const char *own_compiler; /* for NVIDIA's cards, in place of nvcc */
    bool has_ascend_triton;   /* emu has Huawei's Triton compile them, or refuses --arch ascend */
} python_library;

typedef struct language {
    const char *name;
    const char *extensions;
    const char *targets; /* it runs on each kind of device that has one of these */
    recipe *build;
    /* The file names to try in a problem's starters folder; the first is the one to write. */
    const char *starters;
    const python_library *python; /* if it runs in the Python runner, which compiles it too */
    const char *probe;            /* otherwise, a source that any sound toolchain builds */
    const char *compiler;         /* NULL unless it is GCC */
    const char *dialect;          /* for its -x */
    /* What an honest call may spend on the host before its first launch on a card, with cold
     * caches. */
    double dispatch_us;
    /* Optional: the one of its targets that these sources are written for, or NULL for any. */
    const char *(*target_of)(const source_list *sources);
} language;
