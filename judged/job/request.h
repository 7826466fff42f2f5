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
    const char *timing;           /* on an accelerator: "activity" or "events" */
    const char *python;           /* the interpreter, in place of KJUDGE_PYTHON */
    const char *mode;             /* "test", "ranked" or "profile" */
    const char *suite;
    const char *only_case;
    /* In decimal; for replays. Otherwise public and hidden cases each get one from the system. */
    const char *seed;
    bool keep_going; /* after a case has failed, for partial credit */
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

typedef struct language language;
typedef struct profiler profiler;

/* A request with every default filled in. */
typedef struct {
    const language *language;
    const device *device;
    const problem_suite *suite;
    const char *only_case; /* NULL for all */
    const char *mode;
    const profiler *profiler; /* NULL unless that is the mode */
    bool ranked;
    bool lacks_device; /* planning failed through no mistake of the asker's */
    bool seeded;
    uint64_t seed;
} job_plan;

/* Checks the sources and each choice against the problem and this host. A failure is the asker's
 * mistake, and says how to mend it. */
bool request_plan(const job_request *request, const problem *target, job_plan *plan, errmsg *error);

/* Only as far as the language and the device, whose settings may then complete the request. */
bool request_plan_device(const job_request *request, job_plan *plan, errmsg *error);

/* The form that `kjudge job` reads. Of the switches it has only `keep_going`: no server can
 * ask for the others. */
cJSON *request_to_json(const job_request *request);

/* Frees the sources, for a request that was made to own them. */
static inline void request_free(job_request *request)
{
    sources_free(&request->sources);
}

/* The strings stay the document's. The caller frees `request->sources`, even after a failure. */
bool request_from_json(const cJSON *document, job_request *request, errmsg *error);
