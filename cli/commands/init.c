#include <stdio.h>
#include <string.h>

#include "cli/remote/fetch.h"
#include "cli/usage.h"
#include "common/file.h"
#include "judged/build/language.h"
#include "judged/device/device.h"

/* Where `kjudge run` would judge it. */
static const device_kind *default_kind(const language *chosen)
{
    const device *found;
    for (size_t i = 0; device_kind_at(i); i++) {
        const device_kind *kind = device_kind_at(i);
        if (language_runs_on(chosen, kind) && device_list(kind, &found, &(errmsg){0}) > 0)
            return kind;
    }
    return device_cpu()->kind;
}

int cli_init(int argc, char **argv)
{
    const char *language_name = NULL;
    int first =
        cli_parse(argc, argv, (const cli_option[]){{"lang", &language_name, NULL}, {0}}, 1, 2);
    const char *given_path = first + 1 < argc ? argv[first + 1] : NULL;

    errmsg error;
    const language *chosen = language_name ? language_find(language_name, &error)
                             : given_path  ? language_detect_file(given_path, &error)
                                           : language_at(0);
    CLEANUP(problem_free_at) problem *target = chosen ? fetch_problem(argv[first], &error) : NULL;
    if (!target)
        return cli_fail(EXIT_USAGE, "%s", error.text);
    const source_file *starter = language_starter(chosen, target, default_kind(chosen));
    if (!starter)
        return cli_fail(EXIT_USAGE, "%s has no starter in %s", target->name, chosen->name);

    int extension_length = (int)strcspn(chosen->extensions, " ");
    AUTO_FREE char *path =
        given_path ? text_copy(given_path)
                   : text_format("%s%.*s", target->name, extension_length, chosen->extensions);
    if (!file_create(path, starter->bytes, starter->size, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    CLEANUP(buffer_free) buffer next = {0};
    buffer_add_shell_word(&next, argv[first]);
    buffer_add_shell_word(&next, path);
    CLEANUP(sources_free) source_list written = {0};
    sources_add(&written, path, starter->bytes, starter->size);
    if (language_detect(&written, &error) != chosen)
        buffer_printf(&next, " --lang %s", chosen->name);
    printf("wrote %s; judge it with: kjudge run %s\n", path, next.data);
    return 0;
}
