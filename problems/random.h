/* Keyed random streams (ChaCha20): what one has given says nothing of what it gives next. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "problems/plugin.h"

typedef struct {
    uint8_t bytes[32];
} random_key;

random_key random_key_from_seed(uint64_t seed);

/* An independent key for each label and number. */
random_key random_subkey(const random_key *key, const char *label, uint64_t number);

/* The start of the key's stream number `stream`. Safe from any thread. */
void random_bytes(const random_key *key, uint64_t stream, void *bytes, size_t size);

struct kj_random {
    random_key key;
    uint64_t refills;
    uint64_t words[64];
    size_t left;
};

kj_random random_stream(random_key key);
uint64_t random_word(kj_random *stream);

/* From 0 to bound - 1; 0 if the bound is not positive. */
int64_t random_below(kj_random *stream, int64_t bound);
