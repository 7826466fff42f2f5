#include "judged/daemon/recalibrate.h"

#include "judged/daemon/credit.h"
#include "judged/daemon/rescore.h"
#include "store/rejudging/recalibrations.h"

typedef struct {
    const problem *target;
    const cJSON *calibration;
} scoring_terms;

/* A result that is on a board without being accepted has earned partial credit. */
static result_worth rescore(const void *context, cJSON *report, cJSON *full_report)
{
    const scoring_terms *terms = context;
    rescore_report(report, terms->calibration, terms->target);
    rescore_report(full_report, terms->calibration, terms->target);
    return credit_for(full_report, terms->target, true);
}

static void recalibration_free(recalibration *self)
{
    cJSON_Delete(self->record);
}

bool recalibrate_apply(store *db, const problem_catalog *catalog, int64_t id, errmsg *error)
{
    CLEANUP(recalibration_free) recalibration found = {0};
    if (!recalibrations_find(db, id, &found, error))
        return false;
    if (!cJSON_IsObject(found.calibration))
        return true;
    scoring_terms terms = {problem_catalog_find(catalog, found.problem, error), found.calibration};
    return terms.target && recalibrations_apply(db, id, (rescorer){rescore, &terms}, error);
}

bool recalibrate_finish(store *db, const problem_catalog *catalog, int64_t id,
                        const cJSON *full_report, errmsg *error)
{
    CLEANUP(recalibration_free) recalibration found = {0};
    if (!recalibrations_find(db, id, &found, error))
        return false;
    if (!found.record)
        return true;
    if (isnan(json_get_number(full_report, "score")))
        return recalibrations_fail(db, id, json_get_text(full_report, "message"), error);
    board_key key = boards_key_of(full_report);
    board measured;
    if (!boards_find(db, &key, &measured, error))
        return false;
    if (measured.id != found.board_id)
        return recalibrations_fail(db, id, "it ran on another model than the board's", error);
    const problem *target = problem_catalog_find(catalog, found.problem, error);
    if (!target)
        return recalibrations_fail(db, id, "the server no longer has the problem", error);

    AUTO_JSON cJSON *calibration = rescore_complete_calibration(NULL, full_report);
    scoring_terms terms = {target, calibration};
    store_begin(db);
    bool done = recalibrations_preview(db, id, calibration, (rescorer){rescore, &terms}, error) &&
                (found.only_preview || recalibrate_apply(db, catalog, id, error));
    return store_end(db, done, error) && done;
}
