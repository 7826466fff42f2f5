/* What each libFuzzer target defines. Beyond the sanitizers' checks, it asserts what callers of its
 * parser rely on. */
#pragma once

#undef NDEBUG
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "common/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
