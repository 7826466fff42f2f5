/* What a kind of device fills in. Each has a file of its own here, and a vendor's also has a back
 * end in sandbox/runner and an entry in vendors.am. */
#pragma once

#include <sched.h>

#include "judged/config/limits.h"
#include "judged/device/profiler.h"
#include "judged/device/toolchain.h"
#include "sandbox/runner/card.h"

typedef enum { CLOCK_KIND_OUTSIDE, CLOCK_KIND_DEVICE, CLOCK_KIND_NONE } clock_kind;

typedef struct device_kind device_kind;

typedef struct device {
    const char *name; /* "cpu", "cuda:0" */
    const device_kind *kind;
    const char *model;      /* what makes two devices comparable: "AMD EPYC 9654, 95 cores" */
    const card_facts *card; /* of an accelerator on this host, or NULL */
    const cpu_set_t *cores; /* the host's that it consists of, or NULL */
} device;

/* The maker's figures for dense fp16 products and for memory, by the driver's name for the card. */
typedef struct {
    const char *model;
    device_peaks peaks;
} known_card;

/* Lists of words are space-separated. */
struct device_kind {
    const char *name;
    clock_kind clock;
    const char *default_suite;
    const char *baseline_file; /* in a problem's folder */
    const char *targets;       /* it runs each language that is written for one of these */
    const char *architectures,
        *default_arch; /* the cards that an emulator can stand for, or NULL */

    /* This host's, which are never freed. Where there are none, `why_none` says so in one line. */
    size_t (*find)(const device_kind *kind, const device **found, errmsg *why_none);

    /* The rest may be NULL. */
    const profiler *profiler;
    const known_card *known_cards; /* ends with {0} */
    /* Raises `peaks` to what it measures. Without it, they are measured with PyTorch. */
    bool (*measure_peaks)(device_peaks *peaks, errmsg *error);

    /* A vendor's. */
    const char *selector; /* the variable with which a scheduler chooses cards */
    /* Its driver counts only the cards whose nodes it sees, so a sandbox needs no selector. */
    bool numbers_by_nodes;
    bool shares_memory;          /* its back end has `share` */
    const char *torch_device;    /* what its PyTorch calls it */
    const char *python_packages; /* that its PyTorch needs besides */
    const char *spin_file;       /* the doctor's kernel that takes a known time */
    /* The compiler for its cards. `for_profiler` keeps line numbers, and changes no code. */
    bool (*toolchain)(const card_facts *card, bool for_profiler, toolchain *tools, errmsg *error);
    /* Adds the folders that hold its libraries, where the dynamic loader may not look. */
    void (*list_library_folders)(text_list *folders);
    /* Adds what a runner needs beside the card's own nodes and selector. */
    void (*add_to_view)(const card_facts *card, sandbox_view *view);
    /* Adds the paths of a library that keeps activity records only if it is preloaded. */
    void (*list_tracers)(text_list *libraries);
};
