#include "judged/build/problem_code.h"

#include <string.h>
#include <uv.h>

#include "common/file.h"
#include "config.h"
#include "judged/build/cache.h"
#include "judged/build/language.h"
#include "problems/instance.h"
#include "problems/sizes.h"
#include "sandbox/bundle.h"
#include "sandbox/runner/protocol.h"

enum { MAX_FILE_BYTES = 256 << 20 };

static const char *const sdk_files[] = {"problems/plugin.h", "common/half.h", "common/half.c"};

static bool gather_sources(const problem *target, const char *file, source_list *sources,
                           errmsg *error)
{
    bool found = false;
    for (size_t i = 0; i < target->code.count; i++) {
        const source_file *own = &target->code.files[i];
        found |= text_equal(own->name, file);
        if (text_equal(own->name, file) || text_ends_with(own->name, ".h"))
            sources_add(sources, own->name, own->bytes, own->size);
    }
    for (size_t i = 0; i < COUNT_OF(sdk_files); i++) {
        AUTO_FREE char *path = text_format("%s/sdk/%s", file_home(), sdk_files[i]);
        CLEANUP(buffer_free) buffer content = {0};
        if (!file_read(path, MAX_FILE_BYTES, &content, error))
            return false;
        sources_add(sources, sdk_files[i], content.data, content.size);
    }
    return found || FAIL(error, "%s has no %s", target->folder, file);
}

static char *built_path(const problem *target, const char *file, const char *entry,
                        const confinement *rules, errmsg *error)
{
    if (target->shipped)
        return text_format("%s/built/%s/%.*s.so", file_home(), target->name,
                           (int)strcspn(file, "."), file);
    CLEANUP(sources_free) source_list sources = {0};
    if (!gather_sources(target, file, &sources, error))
        return NULL;
    CLEANUP(toolchain_free)
    toolchain tools = compile_gcc_toolchain(language_of_file(file), entry, ROOT_TRUSTED);
    text_list_add_words(&tools.libraries, "-fno-math-errno -fno-trapping-math " BLAS_FLAGS);
    bundle_show_blas(&tools.view);
    confinement roomy = confinement_for_trusted(rules);
    CLEANUP(text_list_free) text_list units = {0};
    text_list_add(&units, "%s", file);
    text_list_add(&units, "common/half.c");
    compile_order order = {&tools, language_of_file(file), entry, &sources, &units, &roomy};
    /* A file of its own, since the plug-in is loaded by its path. */
    AUTO_FREE char *cache = file_cache_folder(error);
    AUTO_FREE char *key = build_cache_key(&order);
    AUTO_FREE char *path = cache ? text_format("%s/%s.so", cache, key) : NULL;
    if (!path || file_exists(path))
        return TAKE(path);

    CLEANUP(buffer_free) buffer library = {0}, log = {0};
    outcome result = OUTCOME_UNDECIDED;
    if (!compile_library(&order, &library, &log, &result)) {
        errmsg_set(error, "cannot build the problem's %s: %s", file, result.message.text);
        return NULL;
    }
    return file_replace(path, library.data, library.size, 0600, error) ? TAKE(path) : NULL;
}

const kj_plugin *problem_code_plugin(const problem *target, const confinement *rules, errmsg *error)
{
    AUTO_FREE char *path = built_path(target, "reference.c", "kjudge_plugin", rules, error);
    return path ? instance_load_plugin(path, error) : NULL;
}

static bool c_baseline(const recipe_order *order, const char *file, program *built, errmsg *error)
{
    AUTO_FREE char *path = built_path(order->target, file, "run_kernel", order->rules, error);
    CLEANUP(buffer_free) buffer library = {0};
    if (!path || !file_read(path, MAX_FILE_BYTES, &library, error))
        return false;
    sources_add(&built->files, RUNNER_KERNEL_FILE, library.data, library.size);
    built->view.root = ROOT_TRUSTED;
    bundle_show_blas(&built->view);
    text_list_add(&built->view.environment, "OPENBLAS_NUM_THREADS=1");
    /* How a host tells OpenBLAS about a processor that is newer than the library. */
    static const char *const passed_on[] = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"};
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const char *value = getenv(passed_on[i]);
        if (value)
            text_list_add(&built->view.environment, "%s=%s", passed_on[i], value);
    }
    return true;
}

size_t problem_code_memory_bytes(void)
{
    uint64_t available = uv_get_free_memory(), cgroup = uv_get_constrained_memory();
    return cgroup && cgroup < available ? cgroup : available;
}

void problem_code_add_python(const recipe_order *order, program *built)
{
    const problem *target = order->target;
    for (size_t i = 0; i < target->code.count; i++) {
        const source_file *file = &target->code.files[i];
        AUTO_FREE char *name = text_format("problem/%s", file->name);
        sources_add(&built->files, name, file->bytes, file->size);
    }
    text_list_add_all(&built->view.paths, &target->data_paths);
    AUTO_JSON cJSON *source = cJSON_CreateObject();
    const char *own_file =
        target->has_python_reference ? PROBLEM_TORCH_REFERENCE : PROBLEM_TORCH_BASELINE;
    json_add_text(source, "format",
                  target->format
                      ?: target->has_python_reference ? "kjudge"
                                                      : "plugin");
    json_add_text(source, "path", target->format ? target->entry_path : own_file);
    json_add_text(source, "origin", target->folder);
    json_add_text(source, "device", order->host->kind->torch_device ?: "cpu");
    json_add_text(source, "suite", order->suite);
    /* The judge has put them into the cases of a problem.json. */
    cJSON_AddItemToObject(source, "sizes",
                          sizes_parse(target->format ? order->sizes : NULL, &(errmsg){0}));
    AUTO_FREE char *text = json_print(source);
    sources_add(&built->files, "source.json", text, strlen(text));
}

static source_file *find_code(const problem *target, const char *name)
{
    for (size_t i = 0; !target->format && i < target->code.count; i++) {
        if (text_equal(target->code.files[i].name, name))
            return &target->code.files[i];
    }
    return NULL;
}

static bool python_baseline(const recipe_order *order, source_file *file, program *built,
                            errmsg *error)
{
    recipe_order own = *order;
    own.language = language_of_file(file->name);
    own.sources = &(source_list){file, 1};
    own.trusted = true;
    outcome result = OUTCOME_UNDECIDED;
    return language_build(&own, built, &result) ||
           FAIL(error, "cannot run the baseline: %s", result.message.text);
}

static bool reference_as_baseline(const recipe_order *order, program *built, errmsg *error)
{
    static const char text[] = "from kjudge_reference.baseline import bind_case\n";
    CLEANUP(sources_free) source_list sources = {0};
    sources_add(&sources, PROBLEM_TORCH_BASELINE, text, strlen(text));
    problem_code_add_python(order, built);
    return python_baseline(order, sources.files, built, error);
}

bool problem_code_baseline(const recipe_order *order, program *built, errmsg *error)
{
    const problem *target = order->target;
    const char *name = order->host->kind->baseline_file;
    if (!language_of_file(name)->python && (find_code(target, name) || !problem_is_python(target)))
        return c_baseline(order, name, built, error);
    source_file *own = find_code(target, PROBLEM_TORCH_BASELINE);
    if (own)
        return python_baseline(order, own, built, error);
    return problem_is_python(target) ? reference_as_baseline(order, built, error)
                                     : FAIL(error, "%s has no %s, which scoring on %s needs",
                                            target->name, name, order->host->name);
}
