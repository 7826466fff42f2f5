/* What `kjudge doctor` and `kjudge problem check` have found, one claim at a time. */
#pragma once

#include "common/json.h"

typedef enum { FINDING_OK, FINDING_WARNING, FINDING_FAILED } finding_status;

typedef struct {
    finding_status status;
    const char *name;
    const char *detail;
    const char *remedy; /* ignored when all is well */
    bool has_margin;
    double margin; /* error over tolerance */
} finding;

typedef struct {
    cJSON *checks; /* an array, in the form that --json prints */
    bool failed;
    void (*on_added)(const cJSON *check); /* may be NULL */
} findings;

void findings_add(findings *self, finding found);

static inline finding_status finding_passes_if(bool holds)
{
    return holds ? FINDING_OK : FINDING_FAILED;
}
