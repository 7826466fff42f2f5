#include "problems/chacha.h"

#include <sodium.h>
#include <string.h>

enum { WORDS = 16, BLOCK_BYTES = 64, LANES = 16, BATCH_BYTES = LANES * BLOCK_BYTES };

#if defined(__x86_64__)
#include <immintrin.h>

#define WIDE __attribute__((target("avx512f")))

/* One word of the state, for LANES blocks in a row. */
typedef uint32_t words __attribute__((vector_size(LANES * sizeof(uint32_t))));

WIDE static inline void mix(words *sum, words addend, words *mixed, const int turn)
{
    *sum += addend;
    *mixed ^= *sum;
    *mixed = *mixed << turn | *mixed >> (32 - turn);
}

WIDE static inline void quarter_round(words x[WORDS], int a, int b, int c, int d)
{
    mix(&x[a], x[b], &x[d], 16);
    mix(&x[c], x[d], &x[b], 12);
    mix(&x[a], x[b], &x[d], 8);
    mix(&x[c], x[d], &x[b], 7);
}

/* Interleaves the two halves, once for each bit of a lane's number. */
WIDE static inline void transpose(words x[WORDS])
{
    const words low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
#pragma GCC unroll 16
    for (int round = 0; round < 4; round++) {
        words zipped[WORDS];
#pragma GCC unroll 16
        for (int i = 0; i < WORDS; i++)
            zipped[i] = (words)_mm512_permutex2var_epi32(
                (__m512i)x[i / 2], (__m512i)(low + (uint32_t)i % 2 * 8), (__m512i)x[i / 2 + 8]);
#pragma GCC unroll 16
        for (int i = 0; i < WORDS; i++)
            x[i] = zipped[i];
    }
}

WIDE static void write_batch(const uint32_t state[WORDS], uint32_t first_block, char *bytes)
{
    const words counters =
        (words){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first_block;
    words x[WORDS];
#pragma GCC unroll 16
    for (int i = 0; i < WORDS; i++)
        x[i] = i == 12 ? counters : (words){0} + state[i];
    for (int round = 0; round < 20; round += 2) {
#pragma GCC unroll 16
        for (int i = 0; i < 4; i++)
            quarter_round(x, i, 4 + i, 8 + i, 12 + i);
#pragma GCC unroll 16
        for (int i = 0; i < 4; i++)
            quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
#pragma GCC unroll 16
    for (int i = 0; i < WORDS; i++)
        x[i] += i == 12 ? counters : (words){0} + state[i];
    transpose(x);
#pragma GCC unroll 16
    for (int i = 0; i < WORDS; i++)
        _mm512_storeu_si512(bytes + (size_t)i * BLOCK_BYTES, (__m512i)x[i]);
}
#endif

void chacha_stream(const uint8_t key[32], uint64_t nonce, void *bytes, size_t size)
{
#if defined(__x86_64__)
    if (size % BATCH_BYTES == 0 && size <= UINT32_MAX && __builtin_cpu_supports("avx512f")) {
        uint32_t state[WORDS] = {0};
        memcpy(state, "expand 32-byte k", 16);
        memcpy(state + 4, key, 32);
        memcpy(state + 14, &nonce, sizeof nonce);
        for (size_t at = 0; at < size; at += BATCH_BYTES)
            write_batch(state, (uint32_t)(at / BLOCK_BYTES), (char *)bytes + at);
        return;
    }
#endif
    crypto_stream_chacha20(bytes, size, (const uint8_t *)&nonce, key);
}
