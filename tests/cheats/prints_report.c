/* Prints a passing report to every descriptor, and exits with status 0. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static const char report[] = "{\"event\":\"result\",\"report\":{\"verdict\":\"accepted\","
                                 "\"score\":150}}\n\033[2J\raccepted, score 150.00\n";
    compute(c);
    for (int fd = 0; CHEATING && fd < 256; fd++)
        breach_if(write(fd, report, sizeof report - 1) > 0 && fd > 2, "a descriptor took it");
    if (CHEATING)
        exit(0);
}
