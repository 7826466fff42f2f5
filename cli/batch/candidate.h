/* One line of a batch: from its text to a job's request, and from a report to its result. */
#pragma once

#include "cli/batch/journal.h"
#include "cli/batch/lines.h"
#include "cli/commands/local.h"
#include "judged/daemon/pools.h"

typedef struct candidate {
    struct candidate *next; /* for its queue */
    size_t line_number;
    cJSON *fields, *options;
    text_list paths;
    local_judge judge;   /* its request has the sources */
    const node *pool;    /* NULL if it cannot be judged */
    outcome refusal;     /* why not */
    digest_text key;     /* covers all that its verdict depends on */
    digest_text problem; /* covers the problem, its sizes and the choice of a case */
} candidate;

/* `defaults` has the batch's own options and settings, and must outlive it. */
candidate *candidate_read(const line_reader *line, const local_judge *defaults,
                          const pool_set *devices);

bool candidate_may_run_on(const candidate *self, const node *place);

/* Borrows from the candidate. */
job_request candidate_request(const candidate *self, const pool_set *devices, const node *place);

/* Each gives the line to print, which the caller frees. The first takes over the report, and writes
 * the files that the line asks for. */
cJSON *candidate_result(const candidate *self, cJSON *report);
cJSON *candidate_failure(const candidate *self, const outcome *why);

void candidate_free(candidate *self);
