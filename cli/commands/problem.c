#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "cli/commands/check_set.h"
#include "cli/output/checklist.h"
#include "cli/usage.h"
#include "common/file.h"
#include "judged/validate/validate.h"
#include "problems/sizes.h"
#include "sandbox/sandbox.h"

static const char placeholder[] = "PROBLEM_NAME";

static bool copy_from_skeleton(const char *file, const char *folder, const char *name,
                               errmsg *error)
{
    AUTO_FREE char *from = text_format("%s/skeleton/%s", file_home(), file);
    AUTO_FREE char *to = text_format("%s/%s", folder, file);
    CLEANUP(buffer_free) buffer skeleton = {0};
    if (!file_read(from, 1 << 20, &skeleton, error))
        return false;
    const char *slot = strstr(skeleton.data, placeholder);
    AUTO_FREE char *text = slot ? text_format("%.*s%s%s", (int)(slot - skeleton.data),
                                              skeleton.data, name, slot + strlen(placeholder))
                                : text_copy(skeleton.data);
    return file_create(to, text, strlen(text), error);
}

/* The folder's own name, with '_' for whatever a problem's name cannot have. */
static char *name_for(const char *folder)
{
    AUTO_FREE char *absolute = realpath(folder, NULL);
    const char *own = absolute ? basename(absolute) : "";
    char *name = text_format("%s%.60s", strchr("0123456789", *own) ? "p_" : "", own);
    for (char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c))
            *c = '_';
    }
    return name;
}

static int write_skeleton(const char *folder, bool with_plugin)
{
    CLEANUP(text_list_free) text_list files = {0};
    text_list_add_words(&files, "problem.json statement.md starters/starter.c");
    text_list_add_words(&files,
                        with_plugin ? "reference.c baseline.c baseline.py" : "reference.py");
    errmsg error;
    CLEANUP(text_list_free) text_list present = {0};
    if (!*folder)
        return cli_fail(EXIT_USAGE, "the folder's name is empty");
    if (!file_make_folders(folder, 0777, &error) || !file_list(folder, &present, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    if (present.count > 0)
        return cli_fail(EXIT_USAGE, "%s is not empty, and is left as it is", folder);
    AUTO_FREE char *starters = text_format("%s/starters", folder), *name = name_for(folder);
    bool written = file_make_folders(starters, 0777, &error);
    for (size_t i = 0; written && i < files.count; i++)
        written = copy_from_skeleton(files.items[i], folder, name, &error);
    if (!written)
        return cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
    AUTO_FREE char *path = text_format("%s%s", strchr(folder, '/') ? "" : "./", folder);
    CLEANUP(buffer_free) buffer quoted = {0};
    buffer_add_shell_word(&quoted, path);
    printf("wrote the problem %s; edit it, then run: kjudge problem check %s\n", name, quoted.data);
    return 0;
}

static int check(const char *folder, const char *suite_name, const char *sizes, bool as_json)
{
    errmsg error;
    if (!sandbox_probe(&error))
        return cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
    suite_name = suite_name ?: device_cpu()->kind->default_suite;
    if (problem_is_set(folder))
        return check_set(folder, suite_name, sizes, as_json);
    /* Here a folder comes before a shipped problem of the same name: it is what was just edited. */
    AUTO_FREE char *data = text_format("%s/problem.json", folder);
    AUTO_FREE char *path =
        text_format("%s%s", folder, file_exists(data) && !strchr(folder, '/') ? "/" : "");
    CLEANUP(problem_free_at) problem *target = problem_open(path, &error);
    if (!target && !file_exists(data))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    const problem_suite *suite = target ? problem_find_suite(target, suite_name, &error) : NULL;
    if (target && !(suite && sizes_check(sizes, target, suite, &error)))
        return cli_fail(EXIT_USAGE, "%s", error.text);

    checklist found = checklist_begin(as_json);
    if (suite)
        errmsg_set(&error, "%s, version %s; checking suite %s", target->name, target->version,
                   suite->name);
    checklist_add(&found, (checklist_item){.status = checklist_passes_if(suite),
                                           .name = "the problem loads",
                                           .detail = error.text,
                                           .remedy = "see docs/problem-format.md"});
    uint64_t seed;
    randombytes_buf(&seed, sizeof seed);
    if (suite)
        validate_problem(target, suite, sizes, seed, &found);
    return checklist_end(&found) ? 0 : EXIT_REJECTED;
}

int cli_problem(int argc, char **argv)
{
    const char *suite_name = NULL, *sizes = NULL;
    bool as_json = false, has_sizes = false, with_plugin = false;
    const cli_option options[] = {{"suite", &suite_name, NULL},
                                  {"set", &sizes, &has_sizes},
                                  {"plugin", NULL, &with_plugin},
                                  {"json", NULL, &as_json},
                                  {0}};
    int first = cli_parse(argc, argv, options, 2, 2);
    if (text_equal(argv[first], "new"))
        return write_skeleton(argv[first + 1], with_plugin);
    if (text_equal(argv[first], "check"))
        return check(argv[first + 1], suite_name, sizes, as_json);
    return cli_fail(EXIT_USAGE, "usage: kjudge problem new|check DIR");
}
