#include <stdio.h>

#include "cli/cli.h"
#include "problems/problem.h"

static int show_one(const char *name, bool as_json)
{
    errmsg error;
    CLEANUP(problem_free_at) problem *target = problem_open(name, &error);
    if (!target)
        return cli_fail(EXIT_USAGE, "%s", error.text);
    AUTO_JSON cJSON *description = problem_describe(target, true);
    if (as_json)
        cli_print_json(description);
    else
        fputs(json_get_text(description, "statement"), stdout);
    return 0;
}

static int list_all(bool as_json)
{
    errmsg error;
    CLEANUP(problem_catalog_free) problem_catalog catalog;
    if (!problem_catalog_load(NULL, &catalog, &error))
        return cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
    AUTO_JSON cJSON *document = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(document, "problems");
    for (size_t i = 0; i < catalog.count; i++) {
        if (as_json)
            cJSON_AddItemToArray(list, problem_describe(catalog.problems[i], false));
        else
            printf("%-20s %s\n", catalog.problems[i]->name, catalog.problems[i]->title);
    }
    if (as_json)
        cli_print_json(document);
    return 0;
}

int cli_problems(int argc, char **argv)
{
    bool as_json = false;
    int first = cli_parse(argc, argv, (const cli_option[]){{"json", NULL, &as_json}, {0}}, 0, 1);
    return first < argc ? show_one(argv[first], as_json) : list_all(as_json);
}
