/* What stays the same throughout a job, and the steps that need nothing else. A step that fails
 * leaves its verdict in the report. */
#pragma once

#include "judged/device/lock.h"
#include "judged/job/report.h"
#include "judged/job/request.h"
#include "judged/measure/call.h"

typedef struct {
    const char *stage; /* waiting, building, measuring, checking, timing, comparing or profiling */
    const char *case_name; /* NULL outside a case, and in a hidden one */
    int done, total;       /* calls while timing, starts while comparing, and cases otherwise */
} job_progress;

/* Never called while a kernel runs. */
typedef void job_listener(const job_progress *progress);

/* A request with every default filled in. */
typedef struct {
    const struct job_mode *mode;
    const language *language;
    const device *device;
    const char *arch; /* NULL unless the device is an emulator */
    const problem_suite *suite;
    const char *only_case; /* NULL for all */
    bool lacks_device;     /* planning failed through no mistake of the asker's */
    bool seeded;
    uint64_t seed;
} job_plan;

typedef struct {
    const job_request *request;
    const problem *target;
    const job_plan *plan;
    const problem_scoring *scoring;
    confinement rules;
    job_listener *listener; /* may be NULL */
    job_report *report;
    outcome *result; /* the report's */
} job_context;

/* What a mode fills in. Each has a file of its own, and a place in the list in plan.c. */
typedef struct job_mode {
    const char *name;
    bool is_ranked;                                       /* the hidden cases run too */
    bool is_profiled;                                     /* the build keeps line numbers */
    bool (*complete_plan)(job_plan *plan, errmsg *error); /* may be NULL */
    bool (*run)(job_context *job);
} job_mode;

/* Begins the report too. */
job_context context_begin(const job_request *request, const problem *target, const job_plan *plan,
                          job_listener *listener, job_report *report);

void context_tell(const job_context *self, const char *stage, const char *case_name, size_t done,
                  size_t total);

/* As lock_take_cores, after which the job's time starts; and as lock_take_card, for which it stands
 * still. A build comes between them, so it keeps no other job from the card. */
bool context_take_cores(job_context *self, device_lock *lock, bool timed);
bool context_take_card(job_context *self, device_lock *lock);

/* For the judge's own code, with no sources yet. */
recipe_order context_trusted_order(const job_context *self);

bool context_build(const job_context *self, program *kernel);

/* For a submission's runner. If `timed`, it asks a card for its times. */
runner_order context_runner(const job_context *self, const program *built, size_t tensor_bytes,
                            bool timed);
