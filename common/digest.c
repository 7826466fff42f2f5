#include "common/digest.h"

#include <sodium.h>

digest_text digest_of(const void *bytes, size_t size)
{
    digest_text found;
    uint8_t hash[sizeof found.hex / 2];
    crypto_generichash(hash, sizeof hash, bytes, size, NULL, 0);
    sodium_bin2hex(found.hex, sizeof found.hex, hash, sizeof hash);
    return found;
}
