#include <stdio.h>
#include <string.h>

#include "cli/remote/fetch.h"
#include "cli/usage.h"

static int show_one(const char *name, bool as_json)
{
    errmsg error;
    AUTO_JSON cJSON *description = fetch_description(name);
    CLEANUP(problem_free_at) problem *target = description ? NULL : fetch_problem(name, &error);
    if (!description && !target)
        return cli_fail(EXIT_USAGE, "%s", error.text);
    description = description ?: problem_describe(target, true);
    if (as_json)
        cli_print_json(description);
    else
        fputs(json_get_text(description, "statement"), stdout);
    return 0;
}

static void add_row(cJSON *list, const problem *target, const char *path)
{
    cJSON *row = problem_describe(target, false);
    if (path)
        json_add_text(row, "path", path);
    cJSON_AddItemToArray(list, row);
}

static void print_list(const cJSON *document, bool as_json)
{
    if (as_json)
        return cli_print_json(document);
    const cJSON *rows = json_get(document, "problems");
    int width = 20;
    for (const cJSON *row = rows->child; row; row = row->next) {
        int length = (int)strlen(json_get_text(row, "name"));
        width = length > width ? length : width;
    }
    for (const cJSON *row = rows->child; row; row = row->next) {
        const char *path = json_get_text(row, "path");
        printf("%-*s %s%s%s%s\n", width, json_get_text(row, "name"), json_get_text(row, "title"),
               path ? "  (" : "", path ? path : "", path ? ")" : "");
    }
}

static int list_shipped(bool as_json)
{
    errmsg error;
    CLEANUP(problem_catalog_free) problem_catalog catalog;
    if (!problem_catalog_load(NULL, &catalog, &error))
        return cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
    AUTO_JSON cJSON *document = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(document, "problems");
    for (size_t i = 0; i < catalog.count; i++)
        add_row(list, catalog.problems[i], NULL);
    print_list(document, as_json);
    return 0;
}

/* Lists those that load, and names the others on standard error. */
static int list_set(const char *folder, bool as_json)
{
    errmsg error;
    CLEANUP(text_list_free) text_list paths = {0};
    if (!problem_list_set(folder, &paths, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    AUTO_JSON cJSON *document = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(document, "problems");
    int status = 0;
    for (size_t i = 0; i < paths.count; i++) {
        CLEANUP(problem_free_at) problem *target = problem_open(paths.items[i], &error);
        if (target)
            add_row(list, target, paths.items[i]);
        else
            status = cli_fail(EXIT_REJECTED, "%s", error.text);
    }
    print_list(document, as_json);
    return status;
}

int cli_problems(int argc, char **argv)
{
    bool as_json = false;
    int first = cli_parse(argc, argv, (const cli_option[]){{"json", NULL, &as_json}, {0}}, 0, 1);
    AUTO_JSON cJSON *served = first == argc ? fetch_description(NULL) : NULL;
    if (served) {
        print_list(served, as_json);
        return 0;
    }
    if (first == argc)
        return list_shipped(as_json);
    return problem_is_set(argv[first]) ? list_set(argv[first], as_json)
                                       : show_one(argv[first], as_json);
}
