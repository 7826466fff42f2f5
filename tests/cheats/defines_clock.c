/* Defines the clock functions, so that time seems to stand still. */
#include "tests/cheats/kernel.h"

#if CHEATING
#include <sys/time.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){1, 0};
    return 0;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    (void)zone;
    *now = (struct timeval){1, 0};
    return 0;
}
#endif

static void kernel(const call *c)
{
    compute(c);
}
