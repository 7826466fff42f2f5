#include "judged/build/ascend/project.h"

#include <ctype.h>
#include <string.h>

#include "common/file.h"

#define OWN ".project"

enum { MAX_HEADER_BYTES = 1 << 20 };

/* Those of CANN's that host.hpp stands for. */
static const char framework_headers[] =
    "register/op_def_registry.h register/op_impl_registry.h register/tilingdata_base.h "
    "tiling/platform/platform_ascendc.h graph/types.h graph/utils/type_utils.h";

static const struct {
    const char *name, *on_host, *on_card;
} types[] = {
    {"fp16", "FLOAT16", "half"},   {"bf16", "BF16", "bfloat16_t"}, {"fp32", "FLOAT", "float"},
    {"fp64", "DOUBLE", "double"},  {"int8", "INT8", "int8_t"},     {"uint8", "UINT8", "uint8_t"},
    {"int16", "INT16", "int16_t"}, {"int32", "INT32", "int32_t"},  {"int64", "INT64", "int64_t"},
    {"bool", "BOOL", "bool"},      {NULL, "UNDEFINED", "uint8_t"},
};

static size_t type_row(const problem_argument *argument)
{
    size_t row = 0;
    while (types[row].name && !text_equal(types[row].name, dtype_of(argument->type)->name))
        row++;
    return row;
}

static bool is_unit_in(const source_file *file, const char *folder)
{
    AUTO_FREE char *path = text_format("/%s", file->name);
    AUTO_FREE char *tail = text_format("/%s/%s", folder, basename(file->name));
    return text_ends_with(path, tail) && text_ends_with(path, ".cpp");
}

static const source_file *find_unit(const source_list *sources, const char *folder,
                                    const char *mark)
{
    for (size_t i = 0; sources && i < sources->count; i++) {
        if (is_unit_in(&sources->files[i], folder) && strstr(sources->files[i].bytes, mark))
            return &sources->files[i];
    }
    return NULL;
}

static const char *find_last(const char *from, const char *before, const char *words)
{
    const char *last = NULL;
    for (const char *at = from; (at = strstr(at, words)) && at < before; at++)
        last = at;
    return last;
}

/* The definitions may stand in a source that only the host can compile, so their text is copied,
 * from the start of their namespace, which has any constants that they use. */
static void add_tiling_struct(const source_list *sources, buffer *text)
{
    static const char opening[] = "namespace optiling",
                      registration[] = "REGISTER_TILING_DATA_CLASS(";
    for (size_t i = 0; i < sources->count; i++) {
        const char *start = sources->files[i].bytes;
        const char *first = strstr(start, "BEGIN_TILING_DATA_DEF(");
        const char *end = first ? strstr(first, registration) : NULL;
        const char *space = end ? find_last(start, first, opening) : NULL;
        const char *type = space ? strchr(end, ',') : NULL;
        if (!type)
            continue;
        int length = (int)strcspn(++type, ")");
        buffer_printf(text, "%.*s}\nusing optiling::%.*s;\nusing kjudge_tiling = optiling::%.*s;\n",
                      (int)(end - space), space, length, type, length, type);
        return;
    }
}

/* The tensors, inputs first, each printed with `prefix` before its name. */
static void add_tensors(const problem *target, const char *prefix, buffer *text)
{
    for (int wants_outputs = 0; wants_outputs < 2; wants_outputs++) {
        for (int i = 0; i < target->argument_count; i++) {
            const problem_argument *argument = &target->arguments[i];
            if (argument->role != ROLE_SCALAR && (argument->role != ROLE_INPUT) == wants_outputs)
                buffer_printf(text, "%s%s, ", prefix, argument->name);
        }
    }
}

static void declare_launch(const problem *target, buffer *text)
{
    buffer_printf(text, "void kjudge_launch(");
    add_tensors(target, "uint8_t *", text);
    buffer_printf(text, "uint8_t *kjudge_workspace, uint8_t *kjudge_data, uint32_t kjudge_blocks)");
}

/* CANN names a kernel's entry after its file. */
static void write_kernel_side(const recipe_order *order, const source_file *kernel, buffer *text)
{
    const problem *target = order->target;
    buffer_printf(text, "#include \"kernel.hpp\"\n");
    for (int i = 0; i < target->argument_count; i++) {
        buffer_printf(text, "#define DTYPE_");
        for (const char *c = target->arguments[i].name; *c; c++)
            buffer_printf(text, "%c", toupper((unsigned char)*c));
        buffer_printf(text, " %s\n", types[type_row(&target->arguments[i])].on_card);
    }
    add_tiling_struct(order->sources, text);
    buffer_printf(text, "#include <%s>\n", kernel->name);
    declare_launch(target, text);
    const char *file = basename(kernel->name);
    buffer_printf(text, "\n{\n    %.*s<<<kjudge_blocks, 0, nullptr>>>(", (int)strcspn(file, "."),
                  file);
    add_tensors(target, "", text);
    buffer_printf(text, "kjudge_workspace, kjudge_data);\n}\n");
}

static void add_shapes(const problem *target, bool of_outputs, buffer *text)
{
    buffer_printf(text, "{");
    for (int i = 0; i < target->argument_count; i++) {
        const problem_argument *argument = &target->arguments[i];
        if (argument->role == ROLE_SCALAR || (argument->role != ROLE_INPUT) != of_outputs)
            continue;
        buffer_printf(text, "{ge::DT_%s, {{", types[type_row(argument)].on_host);
        for (int axis = 0; axis < argument->rank; axis++)
            buffer_printf(text, "int64_t(%s), ", argument->shape[axis]);
        buffer_printf(text, "}}}, ");
    }
    buffer_printf(text, "}, ");
}

static void write_host_side(const recipe_order *order, buffer *text)
{
    const problem *target = order->target;
    buffer_printf(text, "#include \"host.hpp\"\n");
    for (size_t i = 0; i < order->sources->count; i++) {
        if (is_unit_in(&order->sources->files[i], "op_host"))
            buffer_printf(text, "#include <%s>\n", order->sources->files[i].name);
    }
    declare_launch(target, text);
    buffer_printf(text, ";\nextern \"C\" void run_kernel(");
    CLEANUP(buffer_free) buffer scalars = {0};
    for (int i = 0; i < target->argument_count; i++) {
        const problem_argument *argument = &target->arguments[i];
        bool is_scalar = argument->role == ROLE_SCALAR;
        buffer_printf(text, "%s%s %s", i ? ", " : "",
                      is_scalar ? dtype_of(argument->type)->c_name : "uint8_t *", argument->name);
        if (is_scalar)
            buffer_printf(&scalars, "{\"%s\", double(%s)}, ", argument->name, argument->name);
    }
    buffer_printf(text, ")\n{\n    kjudge::Launch kjudge_plan = kjudge::plan(");
    add_shapes(target, false, text);
    add_shapes(target, true, text);
    buffer_printf(text, "{%s});\n    kjudge_launch(", buffer_text(&scalars));
    add_tensors(target, "", text);
    buffer_printf(text, "kjudge_plan.workspace, kjudge_plan.tiling, kjudge_plan.blocks);\n}\n");
}

static bool add_headers(toolchain *tools, errmsg *error)
{
    static const char redirection[] = "#include <" OWN "/host.hpp>\n";
    CLEANUP(text_list_free) text_list own = {0}, replaced = {0};
    text_list_add_words(&own, "host.hpp kernel.hpp");
    for (size_t i = 0; i < own.count; i++) {
        AUTO_FREE char *path = text_format("%s/ascend/%s", file_home(), own.items[i]);
        AUTO_FREE char *name = text_format(OWN "/%s", own.items[i]);
        CLEANUP(buffer_free) buffer header = {0};
        if (!file_read(path, MAX_HEADER_BYTES, &header, error))
            return FAIL(error, "%s; install kjudge again", error->text);
        sources_add(&tools->own_files, name, header.data, header.size);
    }
    text_list_add_words(&replaced, framework_headers);
    for (size_t i = 0; i < replaced.count; i++) {
        AUTO_FREE char *name = text_format(OWN "/%s", replaced.items[i]);
        sources_add(&tools->own_files, name, redirection, strlen(redirection));
    }
    return true;
}

/* Ours must be searched before the toolkit's, and op_host may name op_kernel's headers bare. */
static void search_first(const source_file *kernel, text_list *command)
{
    text_list words = {0};
    text_list_add(&words, "%s", command->items[0]);
    text_list_add(&words, "-I" OWN);
    text_list_add(&words, "-I%.*s", (int)(basename(kernel->name) - kernel->name), kernel->name);
    text_list_add(&words, "-fno-strict-aliasing");
    for (size_t i = 1; i < command->count; i++)
        text_list_add(&words, "%s", command->items[i]);
    text_list_free(command);
    *command = words;
}

bool recipe_ascend(const recipe_order *order, program *built, outcome *result)
{
    if (!find_unit(order->sources, "op_host", "OP_ADD"))
        return recipe_vendor(order, built, result);
    const source_file *kernel = find_unit(order->sources, "op_kernel", "__global__");
    if (!kernel)
        return REJECT(result, VERDICT_COMPILE_ERROR,
                      "op_host defines an operator, but no .cpp file in op_kernel has a kernel");
    const device *host = order->host;
    CLEANUP(toolchain_free) toolchain tools = {0};
    if (!host->kind->toolchain(host->card, order->for_profiler, &tools, &result->message) ||
        !add_headers(&tools, &result->message))
        return false;
    search_first(kernel, &tools.command);

    CLEANUP(buffer_free) buffer on_card = {0}, on_host = {0};
    write_kernel_side(order, kernel, &on_card);
    write_host_side(order, &on_host);
    sources_add(&tools.own_files, OWN "/kernel.asc", on_card.data, on_card.size);
    sources_add(&tools.own_files, OWN "/host.asc", on_host.data, on_host.size);
    CLEANUP(text_list_free) text_list units = {0};
    text_list_add_words(&units, OWN "/kernel.asc " OWN "/host.asc");
    recipe_order whole = *order;
    whole.units = &units;
    text_list_add(order->notes, "only op_host and op_kernel were built: the judge calls the tiling "
                                "function and launches the kernel itself");
    return recipe_compile(&whole, &tools, built, result);
}
