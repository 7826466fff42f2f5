#include "judged/reference/plugin.h"

#include "judged/measure/check.h"

static bool prepare(reference *self, tensor_set *memory, const shared_memory *outputs,
                    outcome *result)
{
    (void)self, (void)result;
    tensors_reset_outputs(memory, outputs);
    return true;
}

static bool check(reference *self, tensor_set *memory, const shared_memory *outputs, bool in_full,
                  kj_random *secret, outcome *result)
{
    (void)self;
    return check_outputs(memory, outputs, in_full, secret, result);
}

reference *reference_of_plugin(void)
{
    static reference only = {.prepare = prepare, .check = check};
    return &only;
}
