#include "sandbox/runner/staging.h"

#include <string.h>

#include "sandbox/runner/failure.h"
#include "sandbox/runner/flush.h"

enum { CHECKED_BYTES = 1 << 16 };

void staging_copy_in(const backend *card, const runner_area *inputs, const runner_area *outputs,
                     bool flush_cache)
{
    card->copy_in(inputs->on_card, inputs->shared, inputs->size);
    card->copy_in(outputs->on_card, outputs->shared, outputs->size);
    card->wait();
    if (flush_cache)
        flush_card_cache(card);
}

void staging_copy_out(const backend *card, const runner_area *outputs)
{
    card->wait();
    card->copy_out(outputs->shared, outputs->on_card, outputs->size);
}

void staging_check(const backend *card, uint64_t bytes)
{
    static uint8_t wanted[CHECKED_BYTES], got[CHECKED_BYTES];
    for (size_t i = 0; i < sizeof wanted; i++)
        wanted[i] = (uint8_t)(i % 251);
    char *block = card->allocate(bytes + sizeof wanted);
    card->copy_in(block, wanted, sizeof wanted);
    card->wait();
    card->fill(block, 0xA5, sizeof wanted / 2);
    card->launch_empty();
    memset(wanted, 0xA5, sizeof wanted / 2);
    card->wait();
    card->copy_out(got, block, sizeof got);
    card->release(block);
    if (memcmp(got, wanted, sizeof got) != 0)
        runner_fail(FAILURE_RUNTIME, "the card did not give back the bytes that it was given");
}

void staging_check_sharing(const backend *card, int fd)
{
    static uint8_t wanted[RUNNER_PROOF_BYTES], got[RUNNER_PROOF_BYTES];
    memset(wanted, RUNNER_PROOF_FILL, sizeof wanted);
    card->copy_out(got, card->import(fd, sizeof got), sizeof got);
    if (memcmp(got, wanted, sizeof got) != 0)
        runner_fail(FAILURE_RUNTIME, "a shared allocation did not hold what was written to it");
}
