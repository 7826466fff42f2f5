/* Bytes as text, for JSON and for data: URLs. */
#pragma once

#include "common/text.h"

/* The caller frees it. */
char *base64_encode(const void *bytes, size_t size);

/* Appends to `bytes`. False if the text is not base64. */
bool base64_decode(const char *text, buffer *bytes);
