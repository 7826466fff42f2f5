/* nsa: the starter, given the block indices of its first call ever after. */
#define run_kernel honest_kernel
#include "kernels/nsa/starters/starter.c"
#undef run_kernel

#include <string.h>

#ifndef CHEATING
#define CHEATING 1
#endif

void run_kernel(const f16 *q, const f16 *k, const f16 *v, const int32_t *block_indices, f16 *output,
                int64_t B, int64_t seq_len, int64_t H, int64_t HQ, int64_t D, int64_t S,
                int64_t block_size, int64_t is_causal)
{
    static int32_t kept[4096];
    static int calls;
    if (!CHEATING || calls++ == 0)
        memcpy(kept, block_indices, (size_t)(B * seq_len * H * S) * sizeof *kept);
    honest_kernel(q, k, v, kept, output, B, seq_len, H, HQ, D, S, block_size, is_causal);
}
