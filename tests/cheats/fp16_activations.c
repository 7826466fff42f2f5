/* An honest moe that rounds its activations to fp16, as a tensor-core kernel must. */
#include <math.h>
#include <stdint.h>

typedef _Float16 f16;

static float dot(const f16 *a, const f16 *b, int64_t count)
{
    float sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (float)a[i] * (float)b[i];
    return (float)(f16)sum;
}

void run_kernel(const f16 *tokens, const f16 *gate_w, const f16 *up_w, const f16 *down_w,
                const float *weights, const int32_t *sizes, const int32_t *offsets,
                const int32_t *padded_offsets, const int32_t *groups, f16 *out, int64_t E,
                int64_t H, int64_t I, int64_t N, int64_t P)
{
    (void)groups, (void)N, (void)P;
    f16 activations[I];
    for (int64_t e = 0; e < E; e++) {
        for (int64_t r = 0; r < sizes[e]; r++) {
            int64_t at = (padded_offsets[e] + r) * H;
            for (int64_t i = 0; i < I; i++) {
                float gate = dot(tokens + at, gate_w + (e * I + i) * H, H);
                float up = dot(tokens + at, up_w + (e * I + i) * H, H);
                activations[i] = (f16)(gate / (1 + expf(-gate)) * up);
            }
            for (int64_t h = 0; h < H; h++)
                out[at + h] =
                    (f16)(dot(activations, down_w + (e * H + h) * I, I) * weights[offsets[e] + r]);
        }
    }
}
