#include "judged/build/interpreter.h"

#include "common/file.h"
#include "common/process.h"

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
    AUTO_JSON cJSON *facts = name ? describe(name, error) : NULL;
    if (!facts || !check(facts, packages, error))
        return false;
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
