/* What the judge must know of one maker's accelerators, short of loading its driver. */
#pragma once

#include "sandbox/runner/card.h"
#include "sandbox/view.h"

typedef struct {
    const char *selector; /* the variable with which a scheduler chooses cards */
    /* Its driver counts only the cards whose nodes it sees, so a sandbox needs no selector. */
    bool numbers_by_nodes;

    /* Adds the folders that hold its libraries, where the dynamic loader may not look. */
    void (*list_library_folders)(text_list *folders);

    /* Adds what a runner needs beside the card's own nodes and selector. */
    void (*add_to_view)(const card_facts *card, sandbox_view *view);

    /* Optional: adds the paths of a library that keeps activity records only if it is preloaded. */
    void (*list_tracers)(text_list *libraries);
} vendor;

extern const vendor vendor_cuda, vendor_maca, vendor_ascend;
