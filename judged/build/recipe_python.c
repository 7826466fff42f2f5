#include "judged/build/recipe_python.h"

#include <math.h>
#include <string.h>

#include "common/file.h"
#include "judged/build/dialect.h"
#include "judged/build/interpreter.h"
#include "judged/build/recipe_emu.h"
#include "judged/device/cuda.h"

#define ORDER_FILE "order.json"
#define SOURCE_FOLDER "submission"
#define BYTES_FOR_A_COMPILER 0x1p31

static void add_list(cJSON *object, const char *key, const text_list *list)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < list->count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(list->items[i]));
}

static cJSON *add_entry(cJSON *entries, const char *name, const text_list *arguments, bool returns)
{
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "name", name);
    add_list(entry, "arguments", arguments);
    cJSON_AddBoolToObject(entry, "returns_outputs", returns);
    cJSON_AddItemToArray(entries, entry);
    return entry;
}

/* Its arguments come with each case. */
static void add_foreign_entry(cJSON *entries, const foreign_solution *solution)
{
    cJSON *entry = add_entry(entries, solution->entry_name, &(text_list){0}, false);
    cJSON_AddTrueToObject(entry, "is_foreign");
    if (!solution->entry_file)
        return;
    json_add_text(entry, "file", solution->entry_file);
    cJSON_AddBoolToObject(entry, "takes_outputs", solution->takes_outputs);
}

/* Another judge's strict rules are for its kernel languages, and would leave PyTorch nothing. */
static const char *rules_for(const recipe_order *order)
{
    if (order->trusted)
        return "none";
    bool is_exempt = order->target->format && !recipe_library(order)->front_end;
    return is_exempt || order->target->python.has_open_rules ? "open" : "strict";
}

/* The fields are those of Order in order.py. */
static void write_order(const recipe_order *order, program *built)
{
    const problem_python *python = &order->target->python;
    CLEANUP(text_list_free) text_list arguments = {0}, outputs = {0};
    problem_name_arguments(order->target, &arguments, &outputs);
    AUTO_JSON cJSON *object = cJSON_CreateObject();
    json_add_text(object, "language", recipe_library(order)->module);
    json_add_text(object, "device", order->host->kind->name);
    const card_facts *card = order->host->card;
    if (order->arch || card)
        json_add_text(object, "arch", card ? card->architecture : order->arch);
    json_add_number(object, "compile_s", order->rules->limits.compile_s);
    json_add_text(object, "rules", rules_for(order));
    add_list(object, "allowed", &python->allowed);
    add_list(object, "forbidden", &python->forbidden);
    add_list(object, "arguments", &arguments);
    add_list(object, "outputs", &outputs);
    cJSON *entries = cJSON_AddArrayToObject(object, "entries");
    if (order->solution)
        add_foreign_entry(entries, order->solution);
    else
        add_entry(entries, "run_kernel", &python->arguments, false);
    if (python->entry && !order->target->format)
        add_entry(entries, python->entry, &python->entry_arguments, true);
    if (order->trusted)
        add_entry(entries, "bind_case", &(text_list){0}, false);
    json_add_text(object, "folder", SOURCE_FOLDER);
    AUTO_FREE char *text = json_print(object);
    sources_add(&built->files, ORDER_FILE, text, strlen(text));
}

static void add_sources(const source_list *sources, program *built)
{
    for (size_t i = 0; sources && i < sources->count; i++) {
        const source_file *file = &sources->files[i];
        /* A lone file is Python whatever its name, since --lang says so. */
        bool needs_suffix = sources->count == 1 && !text_ends_with(file->name, ".py");
        AUTO_FREE char *name = needs_suffix ? text_format(SOURCE_FOLDER "/%.250s.py", file->name)
                                            : text_format(SOURCE_FOLDER "/%s", file->name);
        sources_add(&built->files, name, file->bytes, file->size);
    }
}

/* TileLang and load_inline start nvcc, on NVIDIA's cards and where they compile as if for one. */
static bool add_nvcc(const recipe_order *order, sandbox_view *view, errmsg *error)
{
    if (!cuda_toolkit() && !order->host->card)
        return true;
    CLEANUP(toolchain_free) toolchain tools;
    const card_facts *card = order->host->card;
    if (!cuda_toolchain("sm_90", &tools, error) || (card && !cuda_suits_driver(card, error)))
        return false;
    sandbox_view_merge(view, &tools.view);
    text_list_add(&view->environment, "CUDA_HOME=%s", cuda_toolkit());
    return true;
}

static void set_environment(const recipe_order *order, text_list *environment)
{
    /* PyTorch names its caches after the user, and a sandbox has no list of users. */
    text_list_add_words(environment, "PYTHONUTF8=1 PYTHONUNBUFFERED=1 USER=nobody");
    /* NumPy would start a thread for each core, and TileLang's autotuner a compiler. */
    text_list_add(environment, "OPENBLAS_NUM_THREADS=1");
    text_list_add(environment, "TILELANG_AUTO_TUNING_MAX_CPU_COUNT=%.0f",
                  ceil(order->rules->limits.memory_bytes / BYTES_FOR_A_COMPILER));
}

bool recipe_python(const recipe_order *order, program *built, outcome *result)
{
    const device_kind *kind = order->host->kind;
    const python_library *library = recipe_library(order);
    bool is_interpreted = library->emu_packages && order->arch;
    AUTO_FREE char *packages =
        text_format("torch %s %s %s", library->module, is_interpreted ? library->emu_packages : "",
                    kind->python_packages ?: "");
    if (!interpreter_prepare(order->python, packages, built, &result->message))
        return false;
    text_list_add(&built->view.paths, "%s/python", file_home());
    text_list_add(&built->view.paths, "%s/libkjudge-runner.so", file_home());
    /* Triton asks it where the driver is. Ubuntu's is a script beside ldconfig.real. */
    if (order->host->card)
        file_match("/sbin", "ldconfig*", &built->view.paths);
    bool holds_cuda = order->sources && dialect_holds_cuda(order->sources);
    if ((holds_cuda || library->starts_nvcc) && text_among("nvcc", kind->targets) &&
        !add_nvcc(order, &built->view, &result->message))
        return false;
    if (holds_cuda && order->arch)
        text_list_add(&built->view.paths, "%s/emu", file_home());
    if (order->arch && !recipe_emu_python(order, built, &result->message))
        return false;
    set_environment(order, &built->view.environment);
    text_list_add(&built->command, "-B");
    text_list_add(&built->command, "%s/python%s", file_home(),
                  order->host->card ? "" : "/emulate.py");
    text_list_add(&built->command, ORDER_FILE);
    write_order(order, built);
    add_sources(order->sources, built);
    built->counts_launches = !order->trusted;
    built->compiles_late = order->sources && (holds_cuda || !is_interpreted);
    return true;
}
