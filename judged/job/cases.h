/* The cases that a job runs, and their memory. */
#pragma once

#include "judged/job/context.h"
#include "judged/measure/prefetch.h"

/* Starts as {0}. */
typedef struct {
    instance *items; /* the public ones first */
    size_t count, public_count;
    size_t tensor_bytes[2]; /* of the largest public case, and of the largest hidden one */
    tensor_set memory;      /* of the public cases, and then of the hidden ones */
    prefetch ahead;
} case_list;

bool cases_plan(const job_context *job, case_list *self);

/* Prepares the first case beside the compiler. The next thing to use the memory must be that case.
 */
void cases_prefetch(case_list *self, bool timed);

/* A copy with inputs of its own, to be drawn from the beginning. */
instance cases_again(const instance *subject, const char *purpose, uint64_t number);

void cases_release_memory(case_list *self);
void cases_free(case_list *self);
