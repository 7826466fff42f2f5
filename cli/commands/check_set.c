#include "cli/commands/check_set.h"

#include <sodium.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/output/checklist.h"
#include "judged/validate/validate.h"
#include "problems/sizes.h"

/* Only running a problem's code tells its sizes. Takes those out of `sizes` that its complaint says
 * it lacks, and returns whether there were any. */
static bool drop_unknown(const char *complaint, text_list *sizes)
{
    const char *names = strstr(complaint, "--set: the problem has no size ");
    if (!names)
        return false;
    names = strstr(names, "size ") + strlen("size ");
    AUTO_FREE char *unknown = text_format("%.*s", (int)strcspn(names, ";"), names);
    for (char *at = unknown; (at = strpbrk(at, "',"));)
        *at = ' ';
    CLEANUP(text_list_free) text_list all = *sizes;
    *sizes = (text_list){0};
    for (size_t i = 0; i < all.count; i++) {
        AUTO_FREE char *name = text_format("%.*s", (int)strcspn(all.items[i], "="), all.items[i]);
        if (!text_among(name, unknown))
            text_list_add(sizes, "%s", all.items[i]);
    }
    return sizes->count < all.count;
}

/* The worst of the problem's findings, with the words of all that are not good. */
static checklist_status summarise(const checklist *own, buffer *detail)
{
    for (const cJSON *check = own->checks->child; check; check = check->next) {
        if (!text_equal(json_get_text(check, "status"), "ok"))
            buffer_printf(detail, "%s%s: %s", detail->size ? "; " : "",
                          json_get_text(check, "name"), json_get_text(check, "detail"));
    }
    return own->failed ? CHECKLIST_FAILED : detail->size ? CHECKLIST_WARNING : CHECKLIST_OK;
}

static checklist_status validate(const problem *target, const problem_suite *suite,
                                 const text_list *sizes, buffer *detail)
{
    CLEANUP(buffer_free) buffer words = {0};
    for (size_t i = 0; i < sizes->count; i++)
        buffer_printf(&words, "%s%s", i ? " " : "", sizes->items[i]);
    AUTO_JSON cJSON *checks = cJSON_CreateArray();
    checklist own = {.checks = checks};
    uint64_t seed;
    randombytes_buf(&seed, sizeof seed);
    validate_problem(target, suite, words.data, seed, &own);
    buffer_free(detail);
    return summarise(&own, detail);
}

static void check_one(const char *path, const char *suite_name, const char *sizes, checklist *all)
{
    errmsg error;
    CLEANUP(problem_free_at) problem *target = problem_open(path, &error);
    const problem_suite *suite = target ? problem_find_suite(target, suite_name, &error) : NULL;
    CLEANUP(text_list_free) text_list own_sizes = {0};
    text_list_add_words(&own_sizes, sizes ?: "");
    CLEANUP(buffer_free) buffer detail = {0};
    checklist_status status = CHECKLIST_FAILED;
    while (suite) {
        status = validate(target, suite, &own_sizes, &detail);
        if (!drop_unknown(buffer_text(&detail), &own_sizes))
            break;
    }
    checklist_add(all, (checklist_item){.status = status,
                                        .name = path,
                                        .detail = suite ? buffer_text(&detail) : error.text});
}

int check_set(const char *folder, const char *suite_name, const char *sizes, bool as_json)
{
    errmsg error;
    CLEANUP(text_list_free) text_list paths = {0};
    AUTO_JSON cJSON *parsed = sizes_parse(sizes, &error);
    if (!parsed || !problem_list_set(folder, &paths, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    checklist all = checklist_begin(as_json);
    for (size_t i = 0; i < paths.count; i++)
        check_one(paths.items[i], suite_name, sizes, &all);
    return checklist_end(&all) ? 0 : EXIT_REJECTED;
}
