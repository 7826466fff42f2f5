/* Runs Dick Grune's similarity tester, SIM, which finds runs of tokens that are equal but for names
 * and numbers. Its files have a token on each line, so its line numbers count tokens. */
#pragma once

#include <stdlib.h>

#include "webapi/similar/lexer.h"

typedef struct {
    uint32_t file, start, end; /* tokens from `start` up to, but without, `end` */
} sim_span;

typedef struct {
    sim_span sides[2]; /* the lower file first */
} sim_run;

/* Starts as {0}. */
typedef struct {
    sim_run *items;
    size_t count;
} sim_runs;

/* Files are known by number. This replaces any that has it. */
bool sim_write(const char *folder, size_t file, const token_list *list, errmsg *error);

typedef enum {
    SIM_WITH_LAST,  /* each file with the last one alone */
    SIM_BEST_MATCH, /* each passage with its longest match in any later file; about linear */
    SIM_EACH_PAIR,  /* quadratic */
} sim_search;

/* Compares at least two files, and adds what it finds to `runs`. */
bool sim_compare(const char *folder, const size_t *files, size_t count, sim_search search,
                 sim_runs *runs, errmsg *error);

static inline void sim_runs_free(sim_runs *self)
{
    free(self->items);
}
