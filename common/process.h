/* Asking a trusted program a question. */
#pragma once

#include "common/errmsg.h"
#include "common/text.h"

/* Runs the command, which is looked for on PATH, with no input, and appends its standard output.
 * What else it prints is dropped. Returns its status as waitpid gives it, or -1. */
int process_ask(const text_list *command, size_t max_bytes, buffer *answer, errmsg *error);
