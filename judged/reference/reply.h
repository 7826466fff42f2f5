/* Reads what the reference process says. It runs a stranger's code, so every field is checked. */
#pragma once

#include "problems/instance.h"

/* A wrong answer that a case passes as it was published. */
typedef struct {
    const char *case_name;
    const char *kind;   /* "zeros" */
    const char *words;  /* "zeros in y" */
    const char *remedy; /* "a tighter tolerance"; empty if the judge passes it too */
} problem_weakness;

/* What the cases of a job point into. Starts as {0}, and must outlive the job's report. */
typedef struct {
    cJSON *document;
    problem_case *specs;
    problem_argument *arguments;
    problem_weakness *weaknesses; /* of the public cases */
    size_t weakness_count;
} case_facts;

void reply_free_facts(case_facts *self);

/* From `facts->document`. Gives the instances no problem, key or reference. The caller frees them,
 * even after a failure. */
bool reply_read_cases(case_facts *facts, instance **cases, size_t *count, errmsg *error);

/* The message for a wrong answer, which the caller frees. Sets the subject's `mismatch`. */
char *reply_read_rejection(const cJSON *rejection, instance *subject, errmsg *error);
