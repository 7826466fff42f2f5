#include "common/verdict.h"

#include <string.h>

#include "common/memory.h"

static const struct {
    const char *name;
    int exit_status;
} verdicts[] = {
#define X(id, name, status) {name, status},
    VERDICTS(X)
#undef X
};

const char *verdict_name(verdict value)
{
    return verdicts[value].name;
}

int verdict_exit_status(verdict value)
{
    return verdicts[value].exit_status;
}

bool verdict_from_name(const char *name, verdict *value)
{
    for (size_t i = 0; name && i < COUNT_OF(verdicts); i++) {
        if (strcmp(name, verdicts[i].name) == 0) {
            *value = (verdict)i;
            return true;
        }
    }
    return false;
}
