#include "judged/measure/kernel_usage.h"

#include <string.h>

enum { MOST_OPERATORS = 256 };

static char *operators_of(const runner_usage *call)
{
    size_t length = strnlen(call->operators, sizeof call->operators);
    return text_printable(call->operators, call->lists_operators ? length : 0);
}

void kernel_usage_add(kernel_usage *self, const runner_usage *call)
{
    if (!self->is_known || call->own_kernels < self->own_kernels)
        self->own_kernels = call->own_kernels;
    self->is_known = true;
    AUTO_FREE char *words = operators_of(call);
    text_list *known = &self->operators;
    for (char *rest = words, *name; (name = strsep(&rest, " "));) {
        size_t at = 0;
        while (at < known->count && !text_equal(known->items[at], name))
            at++;
        if (*name && at == known->count && at < MOST_OPERATORS)
            text_list_add(known, "%s", name);
    }
}

bool kernel_usage_require_kernel(const runner_usage *call, outcome *result)
{
    AUTO_FREE char *words = operators_of(call);
    return call->own_kernels > 0 ||
           REJECT(result, VERDICT_RULE_VIOLATION,
                  "the call launched no kernel of the submission's own%s%.600s",
                  *words ? ", and left the work to " : "", words);
}
