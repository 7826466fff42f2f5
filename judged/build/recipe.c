#include "judged/build/recipe.h"

#include <string.h>

#include "common/file.h"
#include "judged/build/cache.h"
#include "sandbox/runner/protocol.h"

const python_library recipe_plain_torch = {.module = "torch"};

enum { MAX_OWN_FILE_BYTES = 64 << 20 };

compile_order recipe_compile_order(const recipe_order *order, const toolchain *tools)
{
    return (compile_order){tools,          order->language, "run_kernel",
                           order->sources, order->units,    order->rules};
}

bool recipe_compile(const recipe_order *order, const toolchain *tools, program *built,
                    outcome *result)
{
    if (!order->sources)
        return true;
    text_list_add_all(&built->view.withheld, &tools->withheld);
    compile_order steps = recipe_compile_order(order, tools);
    CLEANUP(buffer_free) buffer library = {0};
    if (!build_cache_library(&steps, &library, order->log, result))
        return false;
    sources_add(&built->files, RUNNER_KERNEL_FILE, library.data, library.size);
    if (order->compiler)
        buffer_printf(order->compiler, "%s", basename(tools->command.items[0]));
    return true;
}

bool recipe_gcc(const recipe_order *order, program *built, outcome *result)
{
    CLEANUP(toolchain_free)
    toolchain tools = compile_gcc_toolchain(order->language, "run_kernel", ROOT_COMPILER);
    if (order->for_profiler)
        text_list_add(&tools.command, "-g1");
    return recipe_compile(order, &tools, built, result);
}

bool recipe_vendor(const recipe_order *order, program *built, outcome *result)
{
    const device *host = order->host;
    CLEANUP(toolchain_free) toolchain tools = {0};
    return host->kind->toolchain(host->card, order->for_profiler, &tools, &result->message) &&
           recipe_compile(order, &tools, built, result);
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
    text_list_free(&self->packages);
    sandbox_view_free(&self->view);
}
