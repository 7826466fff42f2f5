#include "problems/plugin.h"

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    (void)rows, (void)row_count;
    memcpy(kj_tensor(call, "y"), kj_tensor(call, "x"), (size_t)kj_size(call, "N") * sizeof(float));
}

const kj_plugin kjudge_plugin = {.version = KJ_PLUGIN_VERSION, .reference = reference};
