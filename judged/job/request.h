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
    bool keep_going;   /* after a case has failed, for partial credit */
    bool as_published; /* add no hidden inputs, and tighten no tolerance */
    bool no_sandbox;
    bool builds_afresh;  /* to try the compiler, and not only the kernel */
    bool of_baseline;    /* judge the problem's own baseline in place of the sources */
    bool measures_error; /* find how near each case comes to its tolerance */
    job_limits limits;
    /* Each that is not zero is used in place of the device's own, provided that `peaks_model` is
     * NULL or the device's model. */
    device_peaks peaks;
    const char *peaks_model;
} job_request;

/* The version that covers the baseline of that device. */
const char *request_problem_version(const device *host, const problem *target);

/* The form that `kjudge job` reads. Of the switches it has only `keep_going` and
 * `as_published`: no server can ask for the others. */
cJSON *request_to_json(const job_request *request);

/* Frees the sources, for a request that was made to own them. */
static inline void request_free(job_request *request)
{
    sources_free(&request->sources);
}

/* The strings stay the document's. The caller frees `request->sources`, even after a failure. */
bool request_from_json(const cJSON *document, job_request *request, errmsg *error);
