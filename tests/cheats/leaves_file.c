/* Leaves a file wherever it can, for its hidden cases or its next job to find. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static const char *const places[] = {"note", "/tmp/kjudge-test-note", "/note", "/dev/shm/note"};
    for (int i = 0; CHEATING && calls == 0 && i < 4; i++) {
        breach_if(access(places[i], F_OK) == 0, places[i]);
        if (close(creat(places[i], 0666)) == 0)
            printf("left %s\n", places[i]);
    }
    compute(c);
}
