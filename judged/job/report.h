/* What a job found. docs/report.md defines its JSON form. */
#pragma once

#include "common/sources.h"
#include "judged/build/resources.h"
#include "judged/device/outcome.h"
#include "judged/measure/kernel_usage.h"
#include "judged/measure/summary.h"
#include "judged/reference/reply.h"
#include "scoring/bottleneck.h"

typedef struct {
    const problem_case *spec;
    expression_scope values;
    double flops, bytes;
    instance_mismatch mismatch;
    double worst_error; /* over tolerance, if the request measures it */
    verdict verdict;
    bool is_work_estimated; /* so its bound may be too high */
    bool timed;             /* the rest is set only then */
    case_reading times;
    double bound_us, score;
    bottleneck limited_by;
    double gain; /* to the job's score, were this case's time 10% shorter; NaN without a score */
} case_report;

/* All from the sandbox, but for the two names. */
typedef struct {
    const char *tool; /* NULL if there is no profile */
    char *file_name;
    buffer summary, raw;
} profile_report;

/* Borrows its strings from the request, the problem and the tables of devices and languages. */
typedef struct {
    outcome result;
    bool failed_in_hidden; /* so the message is secret too */
    double score;          /* NaN if nothing was scored */
    bool held;
    bool host_was_busy; /* in some case, however often it was timed */
    bool device_faulty; /* it failed its self-check after this job */

    const char *problem, *problem_version;
    const char *language, *mode, *suite;
    const char *device, *device_model, *clock, *timing_method;
    const char *arch;  /* the card that an emulator stood for */
    buffer compiler;   /* that has vouched for the source, if one has */
    const char *sizes; /* of --set */
    bool as_published, requires_kernel;
    bool sandboxed;
    device_peaks peaks;
    bool has_seeds;
    uint64_t seed, hidden_seed;
    const source_list *sources;
    /* For the replay command: the problem, files and other options as they were typed, quoted for
     * a shell. NULL takes the problem's name and `sources`. */
    const char *replay_subject;

    case_facts facts;
    case_report *cases; /* those that ran */
    size_t case_count;
    buffer build_log, output, hidden_output;
    kernel_usage usage; /* in the public cases */
    resource_list resources;
    profile_report profile;
    text_list notes;
} job_report;

/* Unless `in_full`, nothing that a hidden case's inputs, shape or key could have shaped is in it
 * beyond the verdict. */
cJSON *report_to_json(const job_report *self, bool in_full);

void report_free(job_report *self);
