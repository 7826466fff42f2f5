/* Small charts in text, on stdout. Figures that cannot be drawn print nothing. */
#pragma once

#include "common/json.h"

/* The report's timed cases under its peaks, with `chosen` and its baseline marked. */
void chart_roofline(const cJSON *report, const cJSON *chosen);

/* A histogram on one line. */
void chart_samples(const cJSON *samples_us);

/* A bar of constant width, filled to a share from 0 to 1. */
void chart_bar(double share);
