#include "judged/doctor/checklist.h"

#include <math.h>

void findings_add(findings *self, finding found)
{
    static const char *const statuses[] = {
        [FINDING_OK] = "ok", [FINDING_WARNING] = "warning", [FINDING_FAILED] = "failed"};
    cJSON *check = cJSON_CreateObject();
    json_add_text(check, "name", found.name);
    json_add_text(check, "status", statuses[found.status]);
    json_add_text(check, "detail", found.detail);
    json_add_text(check, "remedy", found.status == FINDING_OK ? NULL : found.remedy);
    /* JSON has no infinity. */
    if (found.has_margin)
        json_add_number(check, "margin", fmin(found.margin, 1e30));
    cJSON_AddItemToArray(self->checks, check);
    self->failed |= found.status == FINDING_FAILED;
    if (self->on_added)
        self->on_added(check);
}
