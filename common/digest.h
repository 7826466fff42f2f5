/* A short name for any bytes, such as a cache's key. */
#pragma once

#include <stddef.h>

typedef struct {
    char hex[33];
} digest_text;

digest_text digest_of(const void *bytes, size_t size);
