#include "sandbox/runner/sharing.h"

#include "sandbox/runner/backend.h"
#include "sandbox/runner/flush.h"

static const backend *card;
static void *block;
static uint64_t block_bytes;

void *runner_share(const char *backend_name, uint64_t bytes, int *fd)
{
    if (!card) {
        card = backend_named(backend_name);
        card->open();
    }
    if (block) {
        card->wait();
        card->unshare(block, block_bytes);
    }
    block_bytes = bytes;
    return block = card->share ? card->share(bytes, fd) : NULL;
}

void runner_flush(void)
{
    flush_card_cache(card);
}
