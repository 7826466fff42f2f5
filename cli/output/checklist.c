#include "cli/output/checklist.h"

#include <unistr.h>

#include "cli/cli.h"
#include "cli/output/terminal.h"

static void print_check(const cJSON *check)
{
    const char *status = json_get_text(check, "status"), *detail = json_get_text(check, "detail");
    const char *name = json_get_text(check, "name"), *remedy = json_get_text(check, "remedy");
    terminal_style style = text_equal(status, "ok")       ? STYLE_GOOD
                           : text_equal(status, "failed") ? STYLE_BAD
                                                          : STYLE_WARNING;
    int width = 40 + (int)(strlen(name) - u8_mbsnlen((const uint8_t *)name, strlen(name)));
    printf("%s%-8s%s %-*s%s%s\n", terminal_colour(style), status, terminal_colour(STYLE_PLAIN),
           *detail ? width : 0, name, *detail ? " " : "", detail);
    if (remedy)
        printf("%-8s remedy: %s\n", "", remedy);
    fflush(stdout);
}

checklist checklist_begin(bool as_json)
{
    return (checklist){.checks = cJSON_CreateArray(), .on_added = as_json ? NULL : print_check};
}

bool checklist_end(checklist *found)
{
    AUTO_JSON cJSON *document = cJSON_CreateObject();
    cJSON_AddBoolToObject(document, "ok", !found->failed);
    cJSON_AddItemToObject(document, "checks", found->checks);
    if (found->on_added)
        puts(found->failed ? "\nat least one check failed" : "\nno check failed");
    else
        cli_print_json(document);
    return !found->failed;
}
