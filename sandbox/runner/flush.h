/* Flushing a card's last-level cache. */
#pragma once

#include "sandbox/runner/backend.h"

/* Leaves no tensor in it, and no dirty line whose write-back the next kernel would pay for. Returns
 * when the card is idle. The first call allocates four times the cache's size, for good. */
void flush_card_cache(const backend *card);
