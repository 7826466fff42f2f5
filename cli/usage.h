/* What each command says of itself, and the reading of its options. Help, completion and the manual
 * page are all made from this. */
#pragma once

#include <stdio.h>

#include "cli/cli.h"
#include "common/text.h"

typedef struct {
    const char *name; /* one word, or several: "admin users add" */
    int (*run)(int argc, char **argv);
    const char *operands;
    const char *summary;
    const char *options; /* a line for each: "  --NAME VALUE  what it does" */
} command;

/* "--NAME VALUE" if `value` is set, else the switch "--NAME". With both it may be repeated, and the
 * values are joined by spaces. A list ends with {0}. */
typedef struct {
    const char *name;
    const char **value;
    bool *is_set;
} cli_option;

/* Fills in the options, and returns the index in argv of the first operand. Ends the process after
 * --help, a wrong option, or a count of operands outside the bounds. */
int cli_parse(int argc, char **argv, const cli_option *options, int min_operands, int max_operands);

/* Copies them. main() adds all that there are before anything else. */
void usage_add(const command *added, size_t count);

/* NULL past the last. */
const command *usage_command_at(size_t index);
const command *usage_find(const char *name);

/* The command with the most of the first `count` words as its name; `*used` becomes how many. */
const command *usage_match(char *const *words, int count, int *used);

/* Adds each word that can follow `prefix`, which may be empty, in a command's name. */
void usage_next_words(const char *prefix, text_list *words);

/* Adds "--NAME" for each option, and with it to `values` the word for its value, or "". */
void usage_options(const command *self, text_list *names, text_list *values);

void usage_print_commands(FILE *to);

/* Its options, and the commands whose names continue its own. */
void usage_print_help(const command *self, FILE *to);

/* Says that `word` cannot follow `prefix`, with the nearest that can. Returns EXIT_USAGE. */
int usage_fail_unknown(const char *prefix, const char *word);
