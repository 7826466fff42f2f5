#include "judged/build/recipe.h"

#include <string.h>

#include "common/file.h"
#include "judged/build/cache.h"
#include "sandbox/runner/protocol.h"

enum { MAX_OWN_FILE_BYTES = 64 << 20 };

static bool recipe_c(const recipe_order *order, program *built, outcome *result)
{
    CLEANUP(toolchain_free)
    toolchain tools = toolchain_for_c(order->language, "run_kernel", ROOT_COMPILER);
    if (order->for_profiler)
        text_list_add(&tools.command, "-g1");
    return recipe_compile(order, &tools, built, result);
}

/* Both lists are space-separated. */
static const struct {
    const char *languages, *device_kinds;
    recipe *steps;
} recipes[] = {
    {"c cpp", "cpu", recipe_c},
    {"cuda", "cuda", recipe_cuda},
    {"cuda", "maca", recipe_maca},
    {"ascendc", "ascend", recipe_ascend},
    {"triton tilelang", "cuda maca ascend cpu emu", recipe_python},
    {"cuda", "emu", recipe_emu},
};

bool recipe_follow(const recipe_order *order, program *built, outcome *result)
{
    built->is_empty = !order->sources;
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        if (text_among(order->language->name, recipes[i].languages) &&
            text_among(order->host->kind->name, recipes[i].device_kinds))
            return recipes[i].steps(order, built, result);
    }
    return FAIL(&result->message, "this kjudge cannot build %s for %s", order->language->name,
                order->host->name);
}

bool recipe_compile(const recipe_order *order, const toolchain *tools, program *built,
                    outcome *result)
{
    if (!order->sources)
        return true;
    CLEANUP(buffer_free) buffer library = {0};
    if (!build_cache_library(tools, order->sources, order->rules, &library, order->log, result))
        return false;
    sources_add(&built->files, RUNNER_KERNEL_FILE, library.data, library.size);
    return true;
}

bool recipe_add_own_file(const char *name, program *built, errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/%s", file_home(), name);
    CLEANUP(buffer_free) buffer content = {0};
    if (!file_read(path, MAX_OWN_FILE_BYTES, &content, error))
        return FAIL(error, "%s; install kjudge again", error->text);
    sources_add(&built->files, basename(name), content.data, content.size);
    return true;
}

void program_free(program *self)
{
    sources_free(&self->files);
    text_list_free(&self->command);
    text_list_free(&self->wrapper);
    sandbox_view_free(&self->view);
}
