/* Prints findings: each as it comes for a person, or all at the end as JSON. */
#pragma once

#include "judged/doctor/checklist.h"

checklist checklist_begin(bool as_json);

/* Prints the end and frees the findings. Returns whether none failed. */
bool checklist_end(checklist *found);
