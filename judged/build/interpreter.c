#include "judged/build/interpreter.h"

#include <string.h>

#include "common/file.h"
#include "common/process.h"
#include "sandbox/fork_server.h"

#define REMEDY "run deploy/install-deps --python, or set KJUDGE_PYTHON to an interpreter that has"

enum { OLDEST_MINOR_VERSION = 10, MAX_DESCRIPTION_BYTES = 1 << 20 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The last two places are those of deploy/venv.sh. */
static char *choose(const char *chosen, errmsg *error)
{
    if (chosen || variable("KJUDGE_PYTHON"))
        return text_copy(chosen ? chosen : variable("KJUDGE_PYTHON"));
    if (variable("KJUDGE_VENV"))
        return text_format("%s/bin/python", variable("KJUDGE_VENV"));
    AUTO_FREE char *cache = file_cache_folder(error);
    return cache ? text_format("%s/venv/bin/python", cache) : NULL;
}

/* Not in a sandbox, since the answer says what a sandbox must show. It sees no submission. */
static cJSON *describe(const char *name, errmsg *error)
{
    AUTO_FREE char *probe = text_format("%s/python/probe.py", file_home());
    if (!file_exists(probe)) {
        errmsg_set(error, "%s is missing; install kjudge again", probe);
        return NULL;
    }
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add(&command, "%s", name);
    text_list_add(&command, "%s", probe);
    CLEANUP(buffer_free) buffer answer = {0};
    bool whole = process_ask(&command, MAX_DESCRIPTION_BYTES, &answer, error) >= 0;
    AUTO_JSON cJSON *facts = whole ? json_parse(buffer_text(&answer), answer.size, error) : NULL;
    if (json_get_text(facts, "executable"))
        return TAKE(facts);
    errmsg_set(error, "there is no working Python at %s: " REMEDY " PyTorch", name);
    return NULL;
}

/* The jobs of one batch ask only once. */
static cJSON *recall_or_describe(const char *name, errmsg *error)
{
    bool is_fresh;
    AUTO_FREE char *memo = fork_server_file(name, "json", &is_fresh);
    cJSON *facts = is_fresh ? json_parse_file(memo, &(errmsg){0}) : NULL;
    if (!facts && (facts = describe(name, error)) && memo) {
        AUTO_FREE char *text = json_print(facts);
        file_replace(memo, text, strlen(text), 0600, &(errmsg){0});
    }
    return facts;
}

static bool check(const cJSON *facts, const char *packages, errmsg *error)
{
    const char *name = json_get_text(facts, "executable");
    double minor = json_get_number(facts, "minor_version");
    if (minor < OLDEST_MINOR_VERSION)
        return FAIL(error, "%s is Python 3.%g: " REMEDY " version 3.%d or later", name, minor,
                    OLDEST_MINOR_VERSION);
    CLEANUP(text_list_free) text_list wanted = {0};
    text_list_add_words(&wanted, packages);
    for (size_t i = 0; i < wanted.count; i++) {
        if (!text_among(wanted.items[i], json_get_text(facts, "packages")))
            return FAIL(error, "%s has no %s: " REMEDY " it", name, wanted.items[i]);
    }
    return true;
}

static void add_strings(const cJSON *array, text_list *list)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, array)
        text_list_add(list, "%s", cJSON_GetStringValue(item));
}

bool interpreter_prepare(const char *chosen, const char *packages, program *built, errmsg *error)
{
    AUTO_FREE char *name = choose(chosen, error);
    AUTO_JSON cJSON *facts = name ? recall_or_describe(name, error) : NULL;
    if (!facts)
        return false;
    /* What is missing may have been installed since. */
    if (!check(facts, packages, &(errmsg){0})) {
        cJSON_Delete(facts);
        if (!(facts = describe(name, error)) || !check(facts, packages, error))
            return false;
    }
    built->view.root = ROOT_COMPILER;
    text_list_add_words(&built->packages, json_get_text(facts, "packages"));
    add_strings(json_get(facts, "paths"), &built->view.paths);
    add_strings(json_get(facts, "environment"), &built->view.environment);
    const char *library_path = json_get_text(facts, "library_path");
    if (*library_path) {
        /* After the card's folders, which a setting of ours would replace. */
        text_list_add_words(&built->command, "/bin/sh -c");
        text_list_add(&built->command,
                      "LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$0 exec \"$@\"");
        text_list_add(&built->command, "%s", library_path);
    }
    text_list_add(&built->command, "%s", json_get_text(facts, "executable"));
    return true;
}

void interpreter_allow_forks(const char *modules, program *built)
{
    text_list *server = &built->view.fork_server;
    for (size_t i = 0; i < built->command.count; i++) {
        text_list_add(server, "%s", built->command.items[i]);
        if (text_equal(built->command.items[i], "-B")) {
            text_list_add(server, "%s/python/fork_server.py", file_home());
            text_list_add(server, "%s", modules);
        }
    }
}

void interpreter_allow_runner_forks(const recipe_order *order, program *built)
{
    const python_library *library = recipe_library(order);
    bool has_card = order->host->card;
    CLEANUP(buffer_free) buffer modules = {0};
    buffer_printf(&modules, "kjudge_runner.main kjudge_runner.bridge kjudge_runner.host %s",
                  has_card ? "kjudge_runner.dialects" : "kjudge_emu.dialects");
    /* For Ascend, emu imports another build of the library. */
    if (library->imports && !text_equal(order->arch, "ascend"))
        buffer_printf(&modules, " %s %s", library->imports, has_card ? "" : library->emu_imports);
    interpreter_allow_forks(modules.data, built);
}
