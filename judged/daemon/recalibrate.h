/* What a server does with a new calibration: previews it, and rescores a board by it. */
#pragma once

#include "problems/problem.h"
#include "store/store.h"

/* Takes the report of a recalibration's job, and applies it unless only a preview was asked for. */
bool recalibrate_finish(store *db, const problem_catalog *catalog, int64_t id,
                        const cJSON *full_report, errmsg *error);

/* Does nothing unless the rejudge is a recalibration that has been previewed. */
bool recalibrate_apply(store *db, const problem_catalog *catalog, int64_t id, errmsg *error);
