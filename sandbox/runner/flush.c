#include "sandbox/runner/flush.h"

#include "sandbox/runner/failure.h"

enum {
    LEAST_CACHE_BYTES = 1 << 17,
    /* A cache does not always replace its oldest line, so one pass would leave some. */
    PASSES = 4,
    PIECES_TO_A_CACHE = 32,
};

/* Every piece goes to the same place, so only that piece stays dirty. */
static void read_by_copying(const backend *card, char *buffer, size_t cache_bytes)
{
    size_t piece = cache_bytes / PIECES_TO_A_CACHE;
    for (size_t i = 1; i <= (size_t)2 * PIECES_TO_A_CACHE; i++)
        card->copy_on_card(buffer, buffer + i * piece, piece);
}

void flush_card_cache(const backend *card)
{
    static char *buffer;
    size_t cache_bytes = card->unpin_cache(), bytes = PASSES * cache_bytes;
    if (cache_bytes < LEAST_CACHE_BYTES)
        runner_failf(FAILURE_RUNTIME, "the driver says that the cache to be flushed has %zu bytes",
                     cache_bytes);
    if (!buffer)
        buffer = card->allocate(bytes);
    card->fill(buffer, 0, bytes);
    if (card->read_through_cache)
        card->read_through_cache(buffer, bytes);
    else
        read_by_copying(card, buffer, cache_bytes);
    card->wait();
}
