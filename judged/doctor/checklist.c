#include "judged/doctor/checklist.h"

#include <math.h>

void checklist_add(checklist *self, checklist_item found)
{
    static const char *const statuses[] = {
        [CHECKLIST_OK] = "ok", [CHECKLIST_WARNING] = "warning", [CHECKLIST_FAILED] = "failed"};
    cJSON *check = cJSON_CreateObject();
    json_add_text(check, "name", found.name);
    json_add_text(check, "status", statuses[found.status]);
    json_add_text(check, "detail", found.detail);
    json_add_text(check, "remedy", found.status == CHECKLIST_OK ? NULL : found.remedy);
    /* JSON has no infinity. */
    if (found.has_margin)
        json_add_number(check, "margin", fmin(found.margin, 1e30));
    cJSON_AddItemToArray(self->checks, check);
    self->failed |= found.status == CHECKLIST_FAILED;
    if (self->on_added)
        self->on_added(check);
}
