#include <stdint.h>

/* The last of equal elements comes first. */
void run_kernel(const int8_t *x, int64_t *places, int64_t R, int64_t C, int64_t K)
{
    for (int64_t r = 0; r < R; r++) {
        for (int64_t c = 0; c < C; c++) {
            int64_t rank = 0;
            for (int64_t other = 0; other < C; other++)
                rank += x[r * C + other] * C + other > x[r * C + c] * C + c;
            if (rank < K)
                places[r * K + rank] = c;
        }
    }
}
