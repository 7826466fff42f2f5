#include "webapi/routes/contest_view.h"

#include "webapi/routes/parameters.h"

bool contest_view_conceal(exchange *call, contest *event)
{
    size_t kept = 0;
    for (size_t i = 0; i < event->task_count; i++) {
        contest_task task = event->tasks[i];
        if (parameter_is_visible(call, task.problem, &(problem_rules){0})) {
            event->tasks[kept++] = task;
        } else {
            free(task.problem);
            free(task.device);
        }
    }
    event->task_count = kept;
    return !call->status;
}

void contest_view_add_tasks(cJSON *document, const contest *event)
{
    cJSON *list = cJSON_AddArrayToObject(document, "problems");
    for (const contest_task *task = event->tasks; task < event->tasks + event->task_count; task++) {
        cJSON *item = cJSON_CreateObject();
        json_add_text(item, "problem", task->problem);
        json_add_text(item, "device", task->device);
        json_add_number(item, "weight", task->weight);
        cJSON_AddItemToArray(list, item);
    }
}

/* A problem or a device that the server no longer has leaves the board's id 0. */
static bool find_board(const webapi_config *config, const contest_task *task, board *found,
                       errmsg *error)
{
    const problem *target = problem_catalog_find(config->catalog, task->problem, error);
    const char *device_name = task->device;
    board_key key;
    return !target ||
           !config->judge.current_board(config->judge.context, target, &device_name, &key, error) ||
           boards_find(config->db, &key, found, error);
}

bool contest_view_standings(exchange *call, const contest *event, bool live, standings *table)
{
    errmsg error;
    board boards[CONTEST_MAX_TASKS] = {0};
    bool read = true;
    for (size_t i = 0; read && i < event->task_count; i++)
        read = find_board(call->config, &event->tasks[i], &boards[i], &error);
    if (!read || !standings_compute(call->config->db, event, boards, live, table, &error))
        reply_failure(call, &error);
    return !call->status;
}
