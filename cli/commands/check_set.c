#include "cli/commands/check_set.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/output/checklist.h"
#include "judged/validate/validate.h"

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++) {
        char before = at > text ? at[-1] : ' ', after = at[strlen(word)];
        if (!isalnum((unsigned char)before) && before != '_' && !isalnum((unsigned char)after) &&
            after != '_')
            return true;
    }
    return false;
}

/* Only running a problem's code tells its sizes, so this goes by whether it has the word. */
static char *sizes_for(const problem *target, const char *sizes)
{
    CLEANUP(text_list_free) text_list pairs = {0};
    text_list_add_words(&pairs, sizes ?: "");
    AUTO_FREE char *document = json_print(target->document);
    buffer kept = {0};
    for (size_t i = 0; i < pairs.count; i++) {
        AUTO_FREE char *name =
            text_format("%.*s", (int)strcspn(pairs.items[i], "="), pairs.items[i]);
        bool is_known = !target->format && has_word(document, name);
        for (size_t file = 0; target->format && file < target->code.count; file++)
            is_known |= has_word(target->code.files[file].bytes, name);
        if (is_known)
            buffer_printf(&kept, "%s%s", kept.size ? " " : "", pairs.items[i]);
    }
    return kept.data;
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

static void check_one(const char *path, const char *suite_name, const char *sizes, checklist *all)
{
    errmsg error;
    CLEANUP(problem_free_at) problem *target = problem_open(path, &error);
    const problem_suite *suite = target ? problem_find_suite(target, suite_name, &error) : NULL;
    CLEANUP(buffer_free) buffer detail = {0};
    checklist_status status = CHECKLIST_FAILED;
    if (suite) {
        AUTO_JSON cJSON *checks = cJSON_CreateArray();
        AUTO_FREE char *own_sizes = sizes_for(target, sizes);
        checklist own = {.checks = checks};
        uint64_t seed;
        randombytes_buf(&seed, sizeof seed);
        validate_problem(target, suite, own_sizes, seed, &own);
        status = summarise(&own, &detail);
    }
    checklist_add(all, (checklist_item){.status = status,
                                        .name = path,
                                        .detail = suite ? buffer_text(&detail) : error.text});
}

int check_set(const char *folder, const char *suite_name, const char *sizes, bool as_json)
{
    errmsg error;
    CLEANUP(text_list_free) text_list paths = {0};
    if (!problem_list_set(folder, &paths, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    checklist all = checklist_begin(as_json);
    for (size_t i = 0; i < paths.count; i++)
        check_one(paths.items[i], suite_name, sizes, &all);
    return checklist_end(&all) ? 0 : EXIT_REJECTED;
}
