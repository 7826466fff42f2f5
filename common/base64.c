#include "common/base64.h"

#include <sodium.h>
#include <string.h>

#include "common/memory.h"

char *base64_encode(const void *bytes, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(memory_alloc(room, 1), room, bytes, size,
                             sodium_base64_VARIANT_ORIGINAL);
}

bool base64_decode(const char *text, buffer *bytes)
{
    size_t length = strlen(text), size = 0;
    AUTO_FREE uint8_t *decoded = memory_alloc(length + 1, 1);
    int status = sodium_base642bin(decoded, length, text, length, NULL, &size, NULL,
                                   sodium_base64_VARIANT_ORIGINAL);
    buffer_append(bytes, decoded, size);
    return status == 0;
}
