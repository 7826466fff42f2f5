/* The ChaCha20 key stream, with a 64-bit nonce. Drawing an input is mostly this, and libsodium uses
 * only half of an AVX-512 register. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The same bytes as libsodium's crypto_stream_chacha20, on every processor. */
void chacha_stream(const uint8_t key[32], uint64_t nonce, void *bytes, size_t size);
