#include "judged/build/language.h"

#include <ctype.h>
#include <string.h>

#include "common/file.h"
#include "judged/build/ascend/project.h"
#include "judged/build/dialect.h"
#include "judged/build/interpreter.h"
#include "judged/build/recipe_emu.h"
#include "judged/build/recipe_python.h"

static bool build_cuda(const recipe_order *order, program *built, outcome *result)
{
    bool has_built = (order->arch ? recipe_emu : recipe_vendor)(order, built, result);
    if (order->resources) {
        resources_take(order->log, order->resources);
        resources_demangle(order->resources, order->rules);
    }
    return has_built;
}

static bool build_python(const recipe_order *order, program *built, outcome *result)
{
    if (!recipe_python(order, built, result))
        return false;
    interpreter_allow_runner_forks(order, built);
    return true;
}

static const char *tilelang_target(const source_list *sources)
{
    return dialect_targets_c(sources) ? "host" : "accelerator";
}

static const char *pytorch_target(const source_list *sources)
{
    return dialect_holds_cuda(sources) ? "cuda" : NULL;
}

static const python_library triton = {"triton",
                                      "triton.language",
                                      "kjudge_emu.triton_driver",
                                      .front_end = "Triton's front end",
                                      .emu_packages = "numpy",
                                      .own_compiler = "triton",
                                      .has_ascend_triton = true};
static const python_library tilelang = {"tilelang", "tilelang.language",
                                        "kjudge_emu.tilelang_compilers kjudge_emu.tir.function",
                                        .starts_nvcc = true, .front_end = "TileLang's lowering"};

/* Where a submission mixes languages, the later row builds it. */
static const language languages[] = {
    {"c", ".c", "host", recipe_gcc, "starter.c", .compiler = "/usr/bin/gcc", .dialect = "c",
     .probe = "#include <stdint.h>\nvoid run_kernel(_Float16 *x) { *x = 1; }"},
    {"cpp", ".cpp .cc .cxx", "host", recipe_gcc, "starter.cpp starter.c",
     .compiler = "/usr/bin/g++", .dialect = "c++",
     .probe = "#include <cstdint>\nextern \"C\" void run_kernel(_Float16 *x) { *x = 1; }"},
    {"cuda", ".cu", "cuda", build_cuda, "starter.cu", .dispatch_us = 250,
     .probe = "__global__ void k(float *x) { *x = 1; }\n"
              "extern \"C\" void run_kernel(float *x) { k<<<1, 1>>>(x); }"},
    {"ascendc", ".asc", "ascendc", recipe_ascend, "starter.asc", .dispatch_us = 250,
     .probe = "#include <kernel_operator.h>\n"
              "__global__ __vector__ void k(GM_ADDR x) { *x = 1; }\n"
              "extern \"C\" void run_kernel(uint8_t *x) { k<<<1, 0, nullptr>>>(x); }"},
    {"triton", ".py", "accelerator", build_python, "starter_triton.py", .python = &triton,
     .dispatch_us = 450},
    {"tilelang", ".py", "host accelerator", build_python, "starter_tilelang.py",
     .python = &tilelang, .dispatch_us = 800, .target_of = tilelang_target},
    {"pytorch", ".py", "host accelerator", build_python, "starter_pytorch.py",
     .python = &recipe_plain_torch, .dispatch_us = 450, .target_of = pytorch_target},
};

const language *language_at(size_t index)
{
    return index < COUNT_OF(languages) ? &languages[index] : NULL;
}

static char *list_languages(void)
{
    buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        buffer_printf(&known, "%s%s (%s)", i ? ", " : "", languages[i].name,
                      languages[i].extensions);
    return known.data;
}

const language *language_find(const char *name, errmsg *error)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (text_equal(languages[i].name, name))
            return &languages[i];
    }
    AUTO_FREE char *known = list_languages();
    errmsg_set(error, "unknown language '%.64s'; this judge runs %s", name, known);
    return NULL;
}

static bool has_extension(const char *name, const char *extensions)
{
    const char *dot = strrchr(name, '.');
    AUTO_FREE char *extension = text_copy(dot ? dot : "");
    for (char *c = extension; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text_among(extension, extensions);
}

const language *language_of_file(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (has_extension(name, languages[i].extensions))
            return &languages[i];
    }
    return NULL;
}

bool language_is_header(const char *name)
{
    return has_extension(name, ".h .hh .hpp .hxx .cuh .inc .inl");
}

const language *language_detect_file(const char *name, errmsg *error)
{
    const language *found = language_of_file(name);
    if (!found) {
        AUTO_FREE char *known = list_languages();
        errmsg_set(error, "%s is in no language that this judge runs: %s", name, known);
    }
    return found;
}

/* Near enough: the name, its parameters and then a body. */
static bool defines_entry(const source_file *file)
{
    for (const char *at = file->bytes; (at = strstr(at, "run_kernel"));) {
        at += strcspn(at, ";{");
        if (*at == '{')
            return true;
    }
    return false;
}

/* Whether a line of some source is #include "NAME", or "…/NAME", for the last part of this name.
 * `openers` may admit <NAME> too. */
static bool is_included(const source_list *sources, const char *name, const char *openers)
{
    const char *wanted = basename(name);
    size_t length = strlen(wanted);
    for (size_t i = 0; i < sources->count; i++) {
        const char *line = text_without_bom(sources->files[i].bytes);
        for (; *line; line += strcspn(line, "\r\n"), line += strspn(line, "\r\n")) {
            const char *at = line + strspn(line, " \t");
            if (*at != '#' || !text_starts_with(at += 1 + strspn(at + 1, " \t"), "include"))
                continue;
            at += strlen("include");
            at += strspn(at, " \t");
            size_t quoted = *at && strchr(openers, *at) ? strcspn(at + 1, "\">\r\n") : 0;
            if (quoted >= length && strchr("\"</", at[quoted - length]) &&
                memcmp(at + 1 + quoted - length, wanted, length) == 0)
                return true;
        }
    }
    return false;
}

/* A submission that brings a header of that name means its own. */
static bool includes_ascend_header(const source_list *sources)
{
    static const char header[] = "kernel_operator.h";
    for (size_t i = 0; i < sources->count; i++) {
        if (text_equal(basename(sources->files[i].name), header))
            return false;
    }
    return is_included(sources, header, "\"<");
}

/* As solutions for Tensara are often saved. One with a conditional may be C++ as well. */
static bool is_cuda_named_otherwise(const source_list *sources)
{
    const char *text = sources->files[0].bytes;
    return sources->count == 1 && is_included(sources, "cuda_runtime.h", "\"<") &&
           strstr(text, "<<<") && !strstr(text, "#if");
}

const language *language_detect(const source_list *sources, errmsg *error)
{
    const language *found = NULL, *python = NULL, *plain = NULL;
    bool plain_has_entry = false, other_has_entry = false, is_extension = false;
    for (size_t i = 0; i < sources->count; i++) {
        const language *own = language_of_file(sources->files[i].name);
        if (!own)
            continue;
        if (own->python) {
            python = own;
            is_extension |= dialect_loads_extension(&sources->files[i]);
            continue;
        }
        found = !found || own > found ? own : found;
        plain = own->compiler && (!plain || own > plain) ? own : plain;
        *(own->compiler ? &plain_has_entry : &other_has_entry) |= defines_entry(&sources->files[i]);
    }
    /* Two whole solutions side by side. */
    if (plain_has_entry && other_has_entry)
        return plain;
    if (found && text_equal(found->name, "cpp") && includes_ascend_header(sources))
        return language_find("ascendc", error);
    if (found && text_equal(found->name, "cpp") && is_cuda_named_otherwise(sources))
        return language_find("cuda", error);
    if (python && (!found || (is_extension && !plain_has_entry && !other_has_entry)))
        return language_find(dialect_of(sources), error);
    return found ?: language_detect_file(sources->files[0].name, error);
}

/* The words for a compiler that name the sources which are compiled by themselves. */
static void list_units(const language *self, const source_list *sources, text_list *command)
{
    errmsg unnamed;
    const language *detected = language_detect(sources, &unnamed);
    for (size_t i = 0; i < sources->count; i++) {
        const char *name = sources->files[i].name;
        const language *own = language_of_file(name);
        bool is_part = detected ? !own || own > detected : language_is_header(name);
        if (sources->count > 1 && (is_part || is_included(sources, name, "\"")))
            continue;
        /* A language that was asked for overrules the files' names. */
        if (self->dialect)
            text_list_add(command, "-x%s", (own && detected == self ? own : self)->dialect);
        text_list_add(command, "%s", name);
    }
}

bool language_build(const recipe_order *order, program *built, outcome *result)
{
    CLEANUP(text_list_free) text_list units = {0};
    if (order->sources)
        list_units(order->language, order->sources, &units);
    recipe_order whole = *order;
    whole.units = &units;
    built->is_empty = !order->sources;
    return order->language->build(&whole, built, result);
}

bool language_runs_on(const language *self, const device_kind *kind)
{
    CLEANUP(text_list_free) text_list targets = {0};
    text_list_add_words(&targets, self->targets);
    for (size_t i = 0; i < targets.count; i++) {
        if (text_among(targets.items[i], kind->targets))
            return true;
    }
    return false;
}

bool language_suits(const language *self, const source_list *sources, const device_kind *kind)
{
    const char *target = self->target_of ? self->target_of(sources) : NULL;
    return target ? text_among(target, kind->targets) : language_runs_on(self, kind);
}

char *language_names_for(const device_kind *kind)
{
    buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (language_runs_on(&languages[i], kind))
            buffer_printf(&names, "%s%s", names.size ? " " : "", languages[i].name);
    }
    return names.data;
}

static const source_file *find_starter(const language *self, const problem *target,
                                       const char *folder)
{
    CLEANUP(text_list_free) text_list names = {0};
    text_list_add_words(&names, self->starters);
    for (size_t name = 0; name < names.count; name++) {
        AUTO_FREE char *path = text_format("%s%s%s", folder, *folder ? "/" : "", names.items[name]);
        for (size_t i = 0; i < target->starters.count; i++) {
            if (text_equal(target->starters.files[i].name, path))
                return &target->starters.files[i];
        }
    }
    return NULL;
}

const source_file *language_starter(const language *self, const problem *target,
                                    const device_kind *kind)
{
    return find_starter(self, target, kind->name) ?: find_starter(self, target, "");
}
