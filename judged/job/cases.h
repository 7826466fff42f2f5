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
    reference *reference;
    bool is_timed; /* set beforehand, to keep the tensors on a card that can share them */
    bool is_on_card;
    bool is_for_problem_check; /* set beforehand, to have the reference process try more wrong
                                  answers */
} case_list;

/* The first loads the plug-in, or starts the reference process so that it gets ready beside the
 * compiler. That may need the card, so a Python problem has no cases until the second. */
bool cases_plan(const job_context *job, case_list *self);
bool cases_complete(const job_context *job, case_list *self);

size_t cases_count_timed(const case_list *self);

/* For calls on these cases. It has no runners yet. */
call_site cases_site(const job_context *job, case_list *self, bool timed);

/* Prepares the first case beside the compiler. The next thing to use the memory must be that case.
 */
void cases_prefetch(case_list *self, bool timed);

/* A copy with inputs of its own, to be drawn from the beginning. */
instance cases_again(const instance *subject, const char *purpose, uint64_t number);

/* Has the report say that the case accepts that wrong answer. */
void cases_note_weak(job_report *report, const char *case_name, const char *wrong_answer);

void cases_release_memory(case_list *self);
void cases_end_reference(case_list *self);
void cases_free(case_list *self);
