/* What `kjudge doctor` and `kjudge problem check` have found, one claim at a time. */
#pragma once

#include "common/json.h"

typedef enum { CHECKLIST_OK, CHECKLIST_WARNING, CHECKLIST_FAILED } checklist_status;

typedef struct {
    checklist_status status;
    const char *name;
    const char *detail;
    const char *remedy; /* ignored when all is well */
    bool has_margin;
    double margin; /* error over tolerance */
} checklist_item;

typedef struct {
    cJSON *checks; /* an array, in the form that --json prints */
    bool failed;
    void (*on_added)(const cJSON *check); /* may be NULL */
} checklist;

void checklist_add(checklist *self, checklist_item found);

static inline checklist_status checklist_passes_if(bool holds)
{
    return holds ? CHECKLIST_OK : CHECKLIST_FAILED;
}
