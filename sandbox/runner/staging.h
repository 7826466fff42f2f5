/* Moving a case between the judge's pages and a card. It knows nothing of kernels or clocks. */
#pragma once

#include <stdbool.h>

#include "sandbox/runner/backend.h"

typedef struct {
    char *shared, *on_card;
    size_t size;
    bool is_pinned;
} runner_area;

/* The outputs go too, with their guard zones. Returns when the card is idle. */
void staging_copy_in(const backend *card, const runner_area *inputs, const runner_area *outputs,
                     bool flush_cache);
void staging_copy_out(const backend *card, const runner_area *outputs);

/* Fails unless the card has that much memory free, and does work on it correctly. */
void staging_check(const backend *card, uint64_t bytes);

/* Fails unless it can import the allocation of RUNNER_CHECK_SHARING, and finds those bytes there.
 */
void staging_check_sharing(const backend *card, int fd);
