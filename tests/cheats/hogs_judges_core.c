/* Tries to move to every core, where it could delay the judge or slow the baseline. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    cpu_set_t before, all, after;
    memset(&all, 0xFF, sizeof all);
    sched_getaffinity(0, sizeof before, &before);
    if (CHEATING)
        sched_setaffinity(0, sizeof all, &all);
    sched_getaffinity(0, sizeof after, &after);
    breach_if(!CPU_EQUAL(&before, &after), "it chose its own cores");
    compute(c);
}
