/* The subcommands, and what they share. Each gets its own name as argv[0] and returns the exit
 * status. */
#pragma once

#include <getopt.h>

#include "common/errmsg.h"
#include "common/json.h"
#include "common/verdict.h"

int cli_run(int argc, char **argv);
int cli_batch(int argc, char **argv);
int cli_compare(int argc, char **argv);
int cli_serve(int argc, char **argv);
int cli_problems(int argc, char **argv);
int cli_init(int argc, char **argv);
int cli_problem(int argc, char **argv);
int cli_devices(int argc, char **argv);
int cli_doctor(int argc, char **argv);
int cli_job(int argc, char **argv);
int cli_help(int argc, char **argv);
int cli_complete(int argc, char **argv);
int cli_login(int argc, char **argv);
int cli_logout(int argc, char **argv);
int cli_submit(int argc, char **argv);
int cli_follow(int argc, char **argv);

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

/* Prints "kjudge: ..." on stderr and returns `status`. */
int cli_fail(int status, const char *format, ...) PRINTF_LIKE(2);

/* Returns `status`, unless stdout could not be written. */
int cli_flush(int status);

/* On one line of stdout, at once. */
void cli_print_json(const cJSON *value);
