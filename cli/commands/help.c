/* kjudge help and kjudge complete: the commands, for people and for shells. */
#include <limits.h>
#include <string.h>

#include "cli/usage.h"
#include "problems/problem.h"

int cli_help(int argc, char **argv)
{
    bool all = false;
    int first = cli_parse(argc, argv, (const cli_option[]){{"all", NULL, &all}, {0}}, 0, INT_MAX);
    int used;
    const command *chosen = usage_match(argv + first, argc - first, &used);
    if (first + used < argc)
        return usage_fail_unknown(chosen ? chosen->name : "", argv[first + used]);
    if (chosen)
        usage_print_help(chosen, stdout);
    else if (!all)
        usage_print_commands(stdout);
    else
        for (size_t i = 0; (chosen = usage_command_at(i)); i++)
            printf("kjudge %s %s: %s\n%s\n", chosen->name, chosen->operands, chosen->summary,
                   chosen->options);
    return 0;
}

/* Adds what may stand for a word of a synopsis, such as PROBLEM or new|check. */
static void add_meanings(const char *placeholder, text_list *found)
{
    if (strchr(placeholder, '|')) {
        for (const char *at = placeholder; *at; at += strcspn(at, "|"), at += !!*at)
            text_list_add(found, "%.*s", (int)strcspn(at, "|"), at);
        return;
    }
    CLEANUP(problem_catalog_free) problem_catalog catalog = {0};
    if (!text_among(placeholder, "PROBLEM [PROBLEM]") ||
        !problem_catalog_load(NULL, &catalog, &(errmsg){0}))
        return;
    for (size_t i = 0; i < catalog.count; i++)
        text_list_add(found, "%s", catalog.problems[i]->name);
}

static const char *value_of(const char *word, const text_list *names, const text_list *values)
{
    for (size_t i = 0; i < names->count; i++) {
        if (text_equal(names->items[i], word))
            return values->items[i];
    }
    return "";
}

/* `words` follow the command's name, and the last is being typed. */
static void add_arguments(const command *self, char *const *words, int count, text_list *found)
{
    CLEANUP(text_list_free) text_list names = {0}, values = {0}, operands = {0};
    usage_options(self, &names, &values);
    text_list_add_words(&operands, self->operands);
    size_t position = 0;
    for (int i = 0; i < count - 1; i++) {
        const char *value = value_of(words[i], &names, &values);
        if (*value && ++i == count - 1)
            return add_meanings(value, found);
        position += !*value && *words[i] != '-';
    }
    if (*words[count - 1] == '-') {
        for (size_t i = 0; i < names.count; i++)
            text_list_add(found, "%s", names.items[i]);
        text_list_add(found, "--help");
    } else if (position < operands.count) {
        add_meanings(operands.items[position], found);
    }
}

int cli_complete(int argc, char **argv)
{
    int first = cli_parse(argc, argv, (const cli_option[]){{0}}, 1, INT_MAX);
    first += argc - first > 1 && text_equal(argv[first], "help") && *argv[argc - 1] != '-';
    int used, count = argc - first;
    const command *chosen = usage_match(argv + first, count - 1, &used);
    CLEANUP(text_list_free) text_list found = {0};
    if (used == count - 1)
        usage_next_words(chosen ? chosen->name : "", &found);
    if (chosen)
        add_arguments(chosen, argv + first + used, count - used, &found);
    for (size_t i = 0; i < found.count; i++) {
        if (text_starts_with(found.items[i], argv[argc - 1]))
            puts(found.items[i]);
    }
    return 0;
}
