/* Why a kernel takes the time that it does, from a report's JSON. What it lacks is left out. */
#pragma once

#include "common/json.h"

/* Of the timed case in which a gain would add most to the score. */
void closeup_print_case(const cJSON *report);

void closeup_print_resources(const cJSON *report);
