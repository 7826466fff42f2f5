/* What each of a submission's kernels takes of a card, as the compiler says. */
#pragma once

#include "judged/device/outcome.h"

enum { RESOURCES_MAX_KERNELS = 256 };

typedef struct {
    char *kernel;
    double registers, spill_bytes, shared_bytes;
} kernel_resources;

/* Starts as {0}. */
typedef struct {
    kernel_resources *items;
    size_t count;
} resource_list;

/* Moves what `ptxas -v` printed out of the log. A source can make the log say anything, so the
 * figures are for its author's eyes and decide nothing. */
void resources_take(buffer *log, resource_list *list);

/* Turns C++'s mangled names into the source's, or leaves them if that fails. */
void resources_demangle(resource_list *list, const confinement *rules);

/* Null if there are none. */
cJSON *resources_to_json(const resource_list *list);
void resources_free(resource_list *list);
