/* The search for copied solutions in a contest, as a background task. */
#include "common/file.h"
#include "store/backup.h"
#include "webapi/http/background_tasks.h"
#include "webapi/routes/contest_view.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"
#include "webapi/similar/pairs.h"

/* Owns all but `db`, since problems may be reloaded while it runs. */
typedef struct {
    const store *db;
    char *folder;
    contest event;
    standings table;
    struct {
        token_list starter;
        solution *solutions; /* by submission */
        size_t count;
    } tasks[CONTEST_MAX_TASKS];
    cJSON *pairs;
} search;

static void release(void *data)
{
    search *self = data;
    for (size_t i = 0; i < self->event.task_count; i++) {
        token_list_free(&self->tasks[i].starter);
        free(self->tasks[i].solutions);
    }
    if (self->folder)
        file_remove_tree(self->folder);
    free(self->folder);
    contest_free(&self->event);
    standings_free(&self->table);
    cJSON_Delete(self->pairs);
    free(self);
}

static int by_submission(const void *first, const void *second)
{
    int64_t a = ((const solution *)first)->submission_id;
    int64_t b = ((const solution *)second)->submission_id;
    return (a > b) - (a < b);
}

/* Files come in the order of their submissions, as the solutions do. */
static bool read_file(void *context, const stored_file *file, errmsg *error)
{
    (void)error;
    solution **next = (solution **)context;
    while ((*next)->submission_id < file->submission_id)
        ++*next;
    lexer_add_file(&(*next)->code, file->name, file->bytes, file->size);
    return true;
}

static bool search_task(search *self, size_t task, errmsg *error)
{
    solution *solutions = self->tasks[task].solutions, *next = solutions;
    size_t count = self->tasks[task].count;
    qsort(solutions, count, sizeof *solutions, by_submission);
    AUTO_JSON cJSON *ids = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(ids, cJSON_CreateNumber((double)solutions[i].submission_id));
    AUTO_FREE char *text = json_print(ids);
    bool done = backup_each_source(self->db, &(source_filter){.ids = text}, read_file,
                                   (void *)&next, error) &&
                pairs_find(self->folder, self->event.tasks[task].problem,
                           &self->tasks[task].starter, solutions, count, self->pairs, error);
    for (size_t i = 0; i < count; i++)
        token_list_free(&solutions[i].code);
    return done;
}

static bool work(void *data, errmsg *error)
{
    search *self = data;
    for (size_t task = 0; task < self->event.task_count; task++) {
        if (!search_task(self, task, error))
            return false;
        pairs_rank(self->pairs);
    }
    return true;
}

static void finish(exchange *call, void *data, const errmsg *error)
{
    search *self = data;
    if (error)
        return reply_failure(call, error);
    cJSON *document = cJSON_CreateObject();
    cJSON_AddItemToObject(document, "pairs", TAKE(self->pairs));
    reply_json(call, 200, document);
}

/* Each student's submission that counts, or else their latest. */
static bool plan_task(const webapi_config *config, search *self, size_t task, errmsg *error)
{
    const contest_task *spec = &self->event.tasks[task];
    const problem *target = problem_catalog_find(config->catalog, spec->problem, error);
    for (size_t i = 0; target && i < target->starters.count; i++) {
        const source_file *file = &target->starters.files[i];
        lexer_add_file(&self->tasks[task].starter, file->name, file->bytes, file->size);
    }
    const standings *table = &self->table;
    self->tasks[task].solutions = memory_alloc(table->user_count + 1, sizeof(solution));
    for (const competitor *user = table->users; user < table->users + table->user_count; user++) {
        solution chosen = {.user = user->name, .team = user->row};
        if (user->row && user->row->cells[task].user == user->name)
            chosen.submission_id = user->row->cells[task].submission_id;
        else if (!contests_latest_submission(config->db, &self->event, task, user->id,
                                             &chosen.submission_id, error))
            return false;
        if (chosen.submission_id)
            self->tasks[task].solutions[self->tasks[task].count++] = chosen;
    }
    return true;
}

static bool plan(const webapi_config *config, search *self, errmsg *error)
{
    for (size_t task = 0; task < self->event.task_count; task++) {
        if (!plan_task(config, self, task, error))
            return false;
    }
    return backup_scratch_folder(config->db, &self->folder, error);
}

void route_find_similar(exchange *call)
{
    static const background_steps steps = {work, finish, release};
    search *self = memory_alloc(1, sizeof *self);
    self->db = call->config->db;
    self->pairs = cJSON_CreateArray();
    errmsg error;
    if (parameter_staffed_contest(call, call->operands.items[0], &self->event) &&
        contest_view_standings(call, &self->event, true, &self->table) &&
        !plan(call->config, self, &error))
        reply_failure(call, &error);
    if (call->status)
        return release(self);
    background_run(call->commons->background, call, &steps, self);
}
