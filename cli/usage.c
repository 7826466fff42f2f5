#include "cli/usage.h"

#include <getopt.h>
#include <string.h>

#include "common/nearest.h"

enum { MAX_OPTIONS = 24, SYNOPSIS_WIDTH = 35 };

static command *commands;
static size_t command_count;

void usage_add(const command *added, size_t count)
{
    commands = memory_resize(commands, command_count + count, sizeof *commands);
    memcpy(commands + command_count, added, count * sizeof *added);
    command_count += count;
}

const command *usage_command_at(size_t index)
{
    return index < command_count ? &commands[index] : NULL;
}

const command *usage_find(const char *name)
{
    const command *each;
    for (size_t i = 0; (each = usage_command_at(i)) && !text_equal(each->name, name);)
        i++;
    return each;
}

const command *usage_match(char *const *words, int count, int *used)
{
    const command *found = NULL;
    CLEANUP(buffer_free) buffer name = {0};
    for (*used = 0; *used < count; ++*used) {
        buffer_printf(&name, "%s%s", *used ? " " : "", words[*used]);
        const command *longer = usage_find(name.data);
        if (!longer)
            break;
        found = longer;
    }
    return found;
}

/* The rest of a name that continues `prefix`, or NULL. */
static const char *name_after(const command *self, const char *prefix)
{
    size_t length = strlen(prefix);
    if (length == 0)
        return self->name;
    return text_starts_with(self->name, prefix) && self->name[length] == ' '
               ? self->name + length + 1
               : NULL;
}

void usage_next_words(const char *prefix, text_list *words)
{
    const command *each;
    for (size_t i = 0; (each = usage_command_at(i)); i++) {
        const char *rest = name_after(each, prefix);
        if (rest && !strchr(rest, ' '))
            text_list_add(words, "%s", rest);
    }
}

void usage_options(const command *self, text_list *names, text_list *values)
{
    for (const char *line = self->options; *line; line = strchrnul(line, '\n'), line += !!*line) {
        if (!text_starts_with(line, "  --"))
            continue;
        const char *name = line + 2, *value = name + strcspn(name, " \n");
        text_list_add(names, "%.*s", (int)(value - name), name);
        value += *value == ' ';
        /* An option as wide as its column has one space before its description. */
        size_t length = strcspn(value, " \n");
        bool is_value = (*value >= 'A' && *value <= 'Z') || memchr(value, '|', length);
        text_list_add(values, "%.*s", is_value ? (int)length : 0, value);
    }
}

static void print_summary(const command *self, FILE *to)
{
    AUTO_FREE char *synopsis = text_format("kjudge %s %s", self->name, self->operands);
    if (strlen(synopsis) >= SYNOPSIS_WIDTH)
        fprintf(to, "  %s\n  %*s %s\n", synopsis, SYNOPSIS_WIDTH, "", self->summary);
    else
        fprintf(to, "  %-*s %s\n", SYNOPSIS_WIDTH, synopsis, self->summary);
}

void usage_print_commands(FILE *to)
{
    fputs("kjudge builds, checks, times and scores compute kernels.\n\n", to);
    const command *each;
    for (size_t i = 0; (each = usage_command_at(i)); i++) {
        if (!strchr(each->name, ' '))
            print_summary(each, to);
    }
    fputs("\nPROBLEM is a problem's name or its folder. 'kjudge COMMAND --help' lists options.\n",
          to);
}

void usage_print_help(const command *self, FILE *to)
{
    fprintf(to, "kjudge %s%s%s: %s\n%s%s", self->name, *self->operands ? " " : "", self->operands,
            self->summary, *self->options ? "\n" : "", self->options);
    const command *each;
    for (size_t i = 0, shown = 0; (each = usage_command_at(i)); i++) {
        if (!name_after(each, self->name))
            continue;
        fputs(shown++ ? "" : "\n", to);
        print_summary(each, to);
    }
}

static int fail_with_guess(const char *kind, const char *typed, const text_list *known,
                           const char *subject)
{
    size_t dashes = strspn(typed, "-");
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(typed + dashes, "="), typed + dashes);
    nearest_name guess = {.typed = name};
    for (size_t i = 0; i < known->count; i++)
        nearest_offer(&guess, known->items[i]);
    if (guess.best)
        return cli_fail(EXIT_USAGE, "unknown %s '%s'; did you mean '%s%s'?", kind, typed,
                        text_equal(kind, "option") ? "--" : "", guess.best);
    return cli_fail(EXIT_USAGE, "unknown %s '%s'; see 'kjudge %s%s--help'", kind, typed, subject,
                    *subject ? " " : "");
}

int usage_fail_unknown(const char *prefix, const char *word)
{
    CLEANUP(text_list_free) text_list known = {0};
    usage_next_words(prefix, &known);
    return fail_with_guess("command", word, &known, prefix);
}

static int fail_on_option(const command *self, const struct option *table, const char *typed)
{
    CLEANUP(text_list_free) text_list known = {0};
    for (; table->name; table++) {
        AUTO_FREE char *with_value = text_format("--%s=", table->name);
        if (text_starts_with(typed, with_value))
            return cli_fail(EXIT_USAGE, "--%s takes no value", table->name);
        text_list_add(&known, "%s", table->name);
    }
    return fail_with_guess("option", typed, &known, self->name);
}

static int fail_on_operands(const command *self, const char *extra)
{
    CLEANUP(text_list_free) text_list longer = {0};
    usage_next_words(self->name, &longer);
    if (extra && longer.count > 0)
        return usage_fail_unknown(self->name, extra);
    return cli_fail(EXIT_USAGE, "usage: kjudge %s%s%s; see 'kjudge %s --help'", self->name,
                    *self->operands ? " " : "", self->operands, self->name);
}

static void take_option(const cli_option *option, const char *value)
{
    static text_list joined; /* for as long as argv lasts */
    if (option->value && option->is_set && *option->is_set) {
        text_list_add(&joined, "%s %s", *option->value, value);
        value = joined.items[joined.count - 1];
    }
    if (option->value)
        *option->value = value;
    if (option->is_set)
        *option->is_set = true;
}

int cli_parse(int argc, char **argv, const cli_option *options, int min_operands, int max_operands)
{
    const command *self = memory_require((void *)usage_find(argv[0]));
    struct option table[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < MAX_OPTIONS && options[i].name; i++)
        table[i + 1] = (struct option){options[i].name,
                                       options[i].value ? required_argument : no_argument, NULL, 0};
    opterr = 0;
    for (int found, index = 0; (found = getopt_long(argc, argv, ":h", table, &index)) != -1;) {
        if (found == 'h') {
            usage_print_help(self, stdout);
            exit(0);
        }
        if (found == ':')
            exit(cli_fail(EXIT_USAGE, "no value after '%s'; see 'kjudge %s --help'",
                          argv[optind - 1], self->name));
        /* In the middle of "-json", getopt has not yet moved past the word. */
        bool unfinished = optopt && optind < argc && argv[optind][0] == '-' &&
                          argv[optind][1] == optopt && argv[optind][2];
        if (found != 0)
            exit(fail_on_option(self, table, argv[unfinished ? optind : optind - 1]));
        take_option(&options[index - 1], optarg);
    }
    if (argc - optind < min_operands || argc - optind > max_operands)
        exit(fail_on_operands(self, argc - optind > max_operands ? argv[optind] : NULL));
    return optind;
}
