/* The subcommands, and what they share. Each gets its own name as argv[0] and returns the exit
 * status. */
#pragma once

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

/* Prints "kjudge: ..." on stderr and returns `status`. */
int cli_fail(int status, const char *format, ...) PRINTF_LIKE(2);

/* Returns `status`, unless stdout could not be written. */
int cli_flush(int status);

/* On one line of stdout, at once. */
void cli_print_json(const cJSON *value);
