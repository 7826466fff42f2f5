#include "store/contests.h"

#include <stdio.h>

#include "common/text.h"
#include "store/course/rules.h"
#include "store/users.h"

#define TASKS_OF_PROBLEM " FROM tasks t JOIN contests c ON c.id = t.contest_id WHERE t.problem = ?"

static store_time time_at(const sql_rows *rows, int column)
{
    store_time moment = {""};
    if (sql_peek(rows, column))
        snprintf(moment.text, sizeof moment.text, "%s", sql_peek(rows, column));
    return moment;
}

static store_time select_time(store *db, const char *text, const sql_value *values)
{
    AUTO_ROWS sql_rows rows = sql_query(db, text, values);
    return sql_next(&rows) ? time_at(&rows, 0) : (store_time){""};
}

static void read_tasks(store *db, contest *self)
{
    AUTO_ROWS sql_rows rows =
        sql_query(db, "SELECT problem, device, weight FROM tasks WHERE contest_id = ? ORDER BY id",
                  SQL_VALUES(SQL_INT(self->id)));
    while (self->task_count < CONTEST_MAX_TASKS && sql_next(&rows))
        self->tasks[self->task_count++] =
            (contest_task){sql_text(&rows, 0), sql_text(&rows, 1), sql_real(&rows, 2)};
}

bool contests_find(store *db, const char *name, contest *found, errmsg *error)
{
    *found = (contest){0};
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT id, name, title, starts_at, ends_at, freeze_at, thawed, partial_credit,"
                  "  by_team, secret, class, late_penalty, late_until, pass_points"
                  " FROM contests WHERE name = ?",
                  SQL_VALUES(SQL_TEXT(name)));
    if (!sql_next(&rows))
        return sql_finish(db, error);
    *found = (contest){
        .id = sql_int(&rows, 0),
        .name = sql_text(&rows, 1),
        .title = sql_text(&rows, 2),
        .starts_at = time_at(&rows, 3),
        .ends_at = time_at(&rows, 4),
        .freeze_at = time_at(&rows, 5),
        .thawed = sql_int(&rows, 6),
        .partial_credit = sql_int(&rows, 7),
        .by_team = sql_int(&rows, 8),
        .secret = sql_int(&rows, 9),
        .class_name = sql_text(&rows, 10),
        .late_penalty = sql_real(&rows, 11),
        .late_until = time_at(&rows, 12),
        .pass_points = sql_real_or_nan(&rows, 13),
    };
    read_tasks(db, found);
    return sql_finish(db, error);
}

void contest_clear_tasks(contest *self)
{
    for (size_t i = 0; i < self->task_count; i++) {
        free(self->tasks[i].problem);
        free(self->tasks[i].device);
    }
    self->task_count = 0;
}

void contest_free(contest *self)
{
    contest_clear_tasks(self);
    free(TAKE(self->name));
    free(TAKE(self->title));
    free(TAKE(self->class_name));
}

bool contests_save(store *db, contest *self, errmsg *error)
{
    AUTO_FREE char *class_key = self->class_name ? users_name_key(self->class_name) : NULL;
    sql_begin(db);
    self->id = sql_run(
        db,
        "INSERT INTO contests"
        " VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)"
        " ON CONFLICT (id) DO UPDATE SET"
        "  (title, starts_at, ends_at, freeze_at, thawed, partial_credit, by_team, secret,"
        "   class, class_key, late_penalty, late_until, pass_points)"
        "  = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15) RETURNING id",
        SQL_VALUES(SQL_INT(self->id), SQL_TEXT(self->name), SQL_TEXT(self->title),
                   SQL_TEXT(self->starts_at.text), SQL_TEXT(self->ends_at.text),
                   SQL_TEXT(store_time_or_null(&self->freeze_at)), SQL_INT(self->thawed),
                   SQL_INT(self->partial_credit), SQL_INT(self->by_team), SQL_INT(self->secret),
                   SQL_TEXT(self->class_name), SQL_TEXT(class_key), SQL_REAL(self->late_penalty),
                   SQL_TEXT(store_time_or_null(&self->late_until)), SQL_REAL(self->pass_points)));
    sql_run(db, "DELETE FROM tasks WHERE contest_id = ?", SQL_VALUES(SQL_INT(self->id)));
    for (const contest_task *task = self->tasks; task < self->tasks + self->task_count; task++)
        sql_run(db, "INSERT INTO tasks (contest_id, problem, device, weight) VALUES (?, ?, ?, ?)",
                SQL_VALUES(SQL_INT(self->id), SQL_TEXT(task->problem), SQL_TEXT(task->device),
                           SQL_REAL(task->weight)));
    return sql_finish(db, error);
}

bool contests_remove(store *db, int64_t id, errmsg *error)
{
    sql_run(db, "DELETE FROM contests WHERE id = ?", SQL_VALUES(SQL_INT(id)));
    return sql_finish(db, error);
}

bool contests_list(store *db, contest_filter filter, store_page *page, errmsg *error)
{
    // clang-format off
    return sql_list(db,
        "SELECT id, name FROM contests c WHERE id < ?1 AND (NOT ?2 OR " CONTEST_IS_SHOWN_TO("?3") ")"
        " AND (?4 IS NULL OR id IN (SELECT contest_id FROM tasks WHERE problem = ?4))"
        " ORDER BY id DESC",
        SQL_VALUES(SQL_INT(page_ceiling(page)), SQL_INT(filter.only_shown), SQL_INT(filter.user_id),
                   SQL_TEXT(filter.problem)), page, error);
    // clang-format on
}

bool contests_extend(store *db, int64_t id, int64_t user_id, const char *ends_at, bool *found,
                     errmsg *error)
{
    sql_begin(db);
    *found = sql_run(db, "DELETE FROM extensions WHERE contest_id = ? AND user_id = ? RETURNING 1",
                     SQL_VALUES(SQL_INT(id), SQL_INT(user_id)));
    if (ends_at)
        sql_run(db, "INSERT INTO extensions VALUES (?, ?, ?)",
                SQL_VALUES(SQL_INT(id), SQL_INT(user_id), SQL_TEXT(ends_at)));
    return sql_finish(db, error);
}

bool contests_list_extensions(store *db, int64_t id, store_page *page, errmsg *error)
{
    return sql_list(db,
                    "SELECT user_id, name AS user, ends_at FROM extensions"
                    " JOIN users ON users.id = user_id"
                    " WHERE contest_id = ? AND user_id > ? ORDER BY user_id",
                    SQL_VALUES(SQL_INT(id), SQL_INT(page->cursor)), page, error);
}

bool contests_terms(store *db, int64_t id, int64_t user_id, contest_terms *terms, errmsg *error)
{
    *terms = (contest_terms){0};
    // clang-format off
    AUTO_ROWS sql_rows rows = sql_query(db,
        "SELECT " CONTEST_HAS_STUDENT("?2") ", " CONTEST_HAS_ASSISTANT("?2") ", "
        CONTEST_DEADLINE("?2") ", " CONTEST_CLOSE("?2") ", " CONTEST_PENALTY("?2", SQL_NOW)
        " FROM contests c WHERE id = ?1",
        SQL_VALUES(SQL_INT(id), SQL_INT(user_id)));
    // clang-format on
    if (sql_next(&rows))
        *terms = (contest_terms){sql_int(&rows, 0), sql_int(&rows, 1), time_at(&rows, 2),
                                 time_at(&rows, 3), sql_real(&rows, 4)};
    return sql_finish(db, error);
}

bool contests_latest_submission(store *db, const contest *self, size_t task, int64_t user_id,
                                int64_t *id, errmsg *error)
{
    *id = sql_run(
        db,
        "SELECT max(id) FROM submissions WHERE user_id = ? AND problem = ? AND submitted_at >= ?",
        SQL_VALUES(SQL_INT(user_id), SQL_TEXT(self->tasks[task].problem),
                   SQL_TEXT(self->starts_at.text)));
    return sql_finish(db, error);
}

store_time contests_freeze_of(store *db, const char *problem)
{
    return select_time(
        db, "SELECT min(freeze_at)" TASKS_OF_PROBLEM " AND NOT thawed AND freeze_at <= " SQL_NOW,
        SQL_VALUES(SQL_TEXT(problem)));
}

bool contests_rules(store *db, const char *problem, int64_t user_id, problem_rules *rules,
                    errmsg *error)
{
    rules->frozen_at = contests_freeze_of(db, problem);
    rules->secret = sql_run(db,
                            "SELECT 1" TASKS_OF_PROBLEM " AND secret AND starts_at > " SQL_NOW
                            " UNION ALL SELECT 1 FROM uploads WHERE name = ?1 AND NOT is_open"
                            "  AND NOT EXISTS (SELECT 1 FROM tasks WHERE problem = ?1)",
                            SQL_VALUES(SQL_TEXT(problem)));
    /* A later contest must not take the problem from those who are working on it, nor from a
     * section that met on an earlier day. */
    // clang-format off
    if (rules->secret && sql_run(db,
        "SELECT 1" TASKS_OF_PROBLEM " AND (" CONTEST_HAS_ASSISTANT("?2")
        " OR (starts_at <= " SQL_NOW " AND " CONTEST_HAS_STUDENT("?2")
        "  AND (class_key IS NOT NULL OR " SQL_NOW " < " CONTEST_CLOSE("?2") ")))",
        SQL_VALUES(SQL_TEXT(problem), SQL_INT(user_id))))
        rules->secret = false;
    // clang-format on
    return sql_finish(db, error);
}

bool contests_next_change(store *db, store_time *moment, errmsg *error)
{
    *moment = select_time(db,
                          "SELECT min(at) FROM (SELECT starts_at AS at FROM contests"
                          "  UNION ALL SELECT freeze_at FROM contests"
                          "  UNION ALL SELECT late_until FROM contests"
                          "  UNION ALL SELECT ends_at FROM extensions"
                          "  UNION ALL SELECT ends_at FROM contests) WHERE at > " SQL_NOW,
                          NULL);
    return sql_finish(db, error);
}

bool contests_give_partial_credit(store *db, int64_t submission_id, bool *given, errmsg *error)
{
    /* Whatever its time, since an extension or a new end may bring it into the contest later. */
    *given = sql_run(db,
                     "SELECT 1 FROM submissions s JOIN tasks t ON t.problem = s.problem"
                     " JOIN contests c ON c.id = t.contest_id"
                     " WHERE s.id = ? AND " SUBMISSION_COMPETES " AND partial_credit",
                     SQL_VALUES(SQL_INT(submission_id)));
    return sql_finish(db, error);
}
