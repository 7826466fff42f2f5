/* The steps of job.c, for its baselines and for the pipelines that are made of the same: a
 * comparison and a profile. */
#pragma once

#include "judged/device/lock.h"
#include "judged/job/job.h"
#include "judged/measure/prefetch.h"
#include "judged/measure/runner.h"

typedef struct {
    const job_request *request;
    const problem *target;
    const job_plan *plan;
    const problem_scoring *scoring;
    job_report *report;
    outcome *result;
    confinement rules;
    bool is_timed; /* cases are timed, and runners ask the card for its times */

    job_listener *listener;
    const char *case_name;
    int64_t next_call_report_ns;

    program built;
    instance *cases; /* those to run, the public ones first */
    size_t case_count, public_count;
    size_t tensor_bytes[2]; /* of the largest public case, and of the largest hidden one */
    tensor_set memory;      /* of the public cases, and then of the hidden ones */
    prefetch ahead;
    program built_baseline, built_floor;
    runner_handle *baseline, *floor;
    bool has_built_trusted;
    bool is_ready_to_time;
    outcome first_failure; /* of a case, once `has_failed` */
    bool has_failed;
    bool peaks_are_own; /* the device's, and so worth measuring again */
} job;

/* Begins the report too. A step that fails leaves its verdict there. */
void job_begin(job *self, const job_request *request, const problem *target, const job_plan *plan,
               job_listener *listener, job_report *report);
void job_end(job *self);

void job_tell(const job *self, const char *step, size_t done, size_t total);

/* Waits for the lock, and starts the job's time. Release the lock even after a failure. */
bool job_take_device(job *self, device_lock *lock, bool exclusive);

/* Plans the cases and builds the submission. If the caller's very next step is job_run_cases, work
 * for that begins meanwhile. */
bool job_build(job *self, bool runs_next);

bool job_run_cases(job *self);

/* As runner_start, for the public or the hidden cases. */
bool job_start_runner(job *self, runner_handle **started, const program *built,
                      const char *trusted_as, bool hidden);

/* As runner_spawn, for a runner that takes seconds to start. One that cannot be launched early
 * says why in its turn. */
runner_handle *job_launch_early(const job *self, const program *built, const char *trusted_as,
                                bool hidden);

/* For the judge's own code, with no sources yet. */
recipe_order job_trusted_order(const job *self);
