/* Loops that run at the hardware's limit, in the widest vectors that the processor has. */
#pragma once

#include <stddef.h>

/* Floats in each of a burst's arrays, which are aligned to 64 bytes. */
enum { BURST_FLOATS = 1 << 20 };

/* Returns the operations done, or the bytes moved. */
typedef double burst(float *a, const float *b, const float *c);

typedef struct {
    burst *multiply_add; /* in registers only */
    burst *memory[3];    /* a read, a triad, and a triad with streaming stores */
} burst_set;

const burst_set *bursts_for_this_cpu(void);
