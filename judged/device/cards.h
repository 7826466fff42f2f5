/* Finds a vendor's cards, and shows one of them to a sandbox. */
#pragma once

#include "judged/device/kind.h"

/* The fields of a device_kind that all vendors share. */
#define CARDS_KIND                                                                                 \
    .clock = CLOCK_KIND_DEVICE, .default_suite = "full", .baseline_file = "baseline.py",           \
    .find = cards_find

/* Asks a child process, which loads the driver. */
size_t cards_find(const device_kind *maker, const device **found, errmsg *why_none);

/* The words that start kjudge-runner with the vendor's back end, outside any sandbox. */
void cards_add_runner_command(const device_kind *maker, text_list *command);

/* Adds LD_LIBRARY_PATH: `first`, unless it is NULL, and then the vendor's folders. */
void cards_set_library_path(const device_kind *maker, const char *first, text_list *environment);

typedef struct {
    bool is_unconfined; /* all of /dev is in sight */
    bool keeps_records;
} card_use;

void cards_expose(const device_kind *maker, const card_facts *card, card_use use,
                  sandbox_view *view);
