#include "webapi/http/batch_results.h"

#include <string.h>

#include "store/results.h"
#include "webapi/http/exchange.h"

void batch_results_add(batch_results *self, const cJSON *result, int64_t submission_id)
{
    self->items = memory_resize(self->items, self->count + 1, sizeof *self->items);
    self->items[self->count] = (batch_result){json_print(result), submission_id, true};
    self->bytes += strlen(self->items[self->count++].line);
}

bool batch_results_notify(batch_results *self, int64_t submission_id)
{
    for (size_t i = 0; i < self->count; i++) {
        if (self->items[i].submission_id == submission_id)
            return self->items[i].may_be_done = true;
    }
    return false;
}

/* Leaves `line` NULL unless it is done. */
static bool complete(const batch_result *item, store *db, const user_identity *user, char **line)
{
    errmsg error;
    CLEANUP(submission_free) submission found = {0};
    AUTO_JSON cJSON *stored = NULL;
    if (!submissions_find(db, item->submission_id, &found, &error) || found.user_id != user->id ||
        !results_read_report(db, found.id, user->organiser, &stored, &error))
        return false;
    if (!stored)
        return true;
    AUTO_JSON cJSON *result = memory_require(cJSON_Parse(item->line));
    reply_add_id(result, "submission", found.id);
    reply_add_or_null(result, "report", cJSON_DetachItemFromObject(stored, "report"));
    *line = json_print(result);
    return true;
}

bool batch_results_take(batch_results *self, store *db, const user_identity *user, char **line)
{
    *line = NULL;
    for (batch_result *item = self->items; item < self->items + self->count; item++) {
        if (!item->submission_id)
            *line = text_copy(item->line);
        else if (item->may_be_done && !complete(item, db, user, line))
            return false;
        item->may_be_done = false;
        if (!*line)
            continue;
        self->bytes -= strlen(item->line);
        free(item->line);
        memmove(item, item + 1, (size_t)(self->items + --self->count - item) * sizeof *item);
        break;
    }
    return true;
}

void batch_results_free(batch_results *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].line);
    free(self->items);
    *self = (batch_results){0};
}
