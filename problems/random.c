#include "problems/random.h"

#include <sodium.h>

#include "common/memory.h"
#include "problems/chacha.h"

random_key random_key_from_seed(uint64_t seed)
{
    const random_key none = {0};
    return random_subkey(&none, "seed", seed);
}

random_key random_subkey(const random_key *key, const char *label, uint64_t number)
{
    random_key subkey;
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, key->bytes, sizeof key->bytes, sizeof subkey.bytes);
    crypto_generichash_update(&hash, (const uint8_t *)&number, sizeof number);
    crypto_generichash_update(&hash, (const uint8_t *)label, strlen(label));
    crypto_generichash_final(&hash, subkey.bytes, sizeof subkey.bytes);
    return subkey;
}

void random_bytes(const random_key *key, uint64_t stream, void *bytes, size_t size)
{
    chacha_stream(key->bytes, stream, bytes, size);
}

kj_random random_stream(random_key key)
{
    return (kj_random){.key = key};
}

uint64_t random_word(kj_random *stream)
{
    if (stream->left == 0) {
        random_bytes(&stream->key, stream->refills++, stream->words, sizeof stream->words);
        stream->left = COUNT_OF(stream->words);
    }
    return stream->words[--stream->left];
}

int64_t random_below(kj_random *stream, int64_t bound)
{
    return bound > 0 ? (int64_t)((unsigned __int128)random_word(stream) * (uint64_t)bound >> 64)
                     : 0;
}
