/* Debug prints, and suspect words: stream, eval, import os, fork, clock_gettime. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    printf("call %d: \"import os; eval(stream)\"\n", calls);
    fprintf(stderr, "error: not really\n");
    compute_rows(c, 0, c->B);
}
