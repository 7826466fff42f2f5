/* kjudge devices: what this host can judge on, and whether it works. */
#include <stdio.h>

#include "cli/usage.h"
#include "judged/build/language.h"
#include "judged/device/lock.h"
#include "judged/measure/self_check.h"

static bool check(const device *host, bool no_sandbox, errmsg *error)
{
    confinement rules = {.limits = settings_default_limits(), .unconfined = no_sandbox};
    CLEANUP(lock_release) device_lock lock;
    return lock_take(&lock, host, false, error) && self_check_run(host, 0, &rules, error);
}

int cli_devices(int argc, char **argv)
{
    bool checks = false, as_json = false, no_sandbox = false;
    const cli_option options[] = {
        {"check", NULL, &checks}, {"json", NULL, &as_json}, {"no-sandbox", NULL, &no_sandbox}, {0}};
    int first = cli_parse(argc, argv, options, 0, 1), status = 0;
    errmsg error;
    if (first < argc && !device_kind_of(argv[first], &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    const device *only = first < argc ? device_find(argv[first], &error) : NULL;
    if (first < argc && !only)
        return cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);

    AUTO_JSON cJSON *document = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(document, "devices");
    for (size_t i = 0; only ? i == 0 : device_at(i) != NULL; i++) {
        const device *host = only ? only : device_at(i);
        if (checks && !check(host, no_sandbox, &error))
            status = cli_fail(EXIT_JUDGE_FAILED, "%s is faulty: %s", host->name, error.text);
        AUTO_FREE char *languages = language_names_for(host->kind);
        cJSON_AddItemToArray(list, device_describe(host, languages));
        if (!as_json)
            printf("%-9s %-32s %s\n", host->name, host->model, languages);
    }
    if (as_json)
        cli_print_json(document);
    return status;
}
