/* One job as it is asked for: self-contained, so that it can travel to another host. */
#pragma once

#include "common/json.h"
#include "common/sources.h"
#include "judged/config/settings.h"
#include "judged/device/device.h"
#include "problems/problem.h"

/* Borrows everything. A NULL string takes the default. */
typedef struct {
    const char *problem;         /* a shipped problem's name, or a folder */
    const char *problem_version; /* if given, a host with another version refuses the job */
    source_list sources;
    const char *language;
    const char *device;
    const struct device *assumed; /* for planning a job on another host: stands for `device` */
    const char *arch;             /* the card that `emu` stands for */
    const char *timing;           /* on an accelerator: "activity" or "events" */
    const char *python;           /* the interpreter, in place of KJUDGE_PYTHON */
    const char *mode;             /* "test", "ranked" or "profile" */
    const char *suite;
    const char *only_case;
    const char *sizes; /* of --set, as in problems/sizes.h */
    /* In decimal; for replays. Otherwise public and hidden cases each get one from the system. */
    const char *seed;
    bool keep_going;     /* after a case has failed, for partial credit */
    bool as_published;   /* add no hidden inputs, and tighten no tolerance */
    bool require_kernel; /* a call that runs none of the submission's own breaks a rule */
    bool no_sandbox;
    bool is_in_batch;     /* so it has fork servers, and other jobs beside it */
    bool builds_afresh;   /* to try the compiler, and not only the kernel */
    bool of_baseline;     /* judge the problem's own baseline in place of the sources */
    bool measures_error;  /* find how near each case comes to its tolerance */
    bool recalibrates;    /* measure the baseline and the peaks again, whatever is kept */
    bool only_calibrates; /* the same, and score the baseline's times: the sources are not built */
    job_limits limits;
    /* A board's calibration, in the form that calibration.h gives. What is not zero or NULL is used
     * in place of the host's own, provided that `peaks_model` is NULL or the device's model. */
    device_peaks peaks;
    const cJSON *baselines;
    const char *peaks_model;
} job_request;

/* The version that covers the baseline of that device. */
const char *request_problem_version(const device *host, const problem *target);

/* After this long a job is killed from outside. A job that is slow, and does not hang, has ended
 * itself by then with a verdict of its own. */
static inline double request_deadline_s(double job_s)
{
    return job_s * 1.02 + 5;
}

#define REQUEST_OVERDUE_FORMAT                                                                     \
    "the job hung past the limit of %g s; the problem's reference or the device may be stuck"

/* The form that `kjudge job` reads. Of the switches it has only `keep_going`, `require_kernel`,
 * `as_published` and `only_calibrates`: no server can ask for the others. */
cJSON *request_to_json(const job_request *request);

/* Frees the sources, for a request that was made to own them. */
static inline void request_free(job_request *request)
{
    sources_free(&request->sources);
}

/* The strings stay the document's. The caller frees `request->sources`, even after a failure. */
bool request_from_json(const cJSON *document, job_request *request, errmsg *error);
