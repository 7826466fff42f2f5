#include "store/standings.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "store/course/rules.h"

/* Gives each contestant a row, which a team's members share. */
static void read_competitors(store *db, const contest *event, standings *table)
{
    size_t most = (size_t)sql_run(db, "SELECT count(*) FROM users", NULL);
    table->users = memory_alloc(most + 1, sizeof *table->users);
    table->rows = memory_alloc(most + 1, sizeof *table->rows);
    table->ranked = (standing **)memory_alloc(most + 1, sizeof(standing *));
    table->cells = memory_alloc(most * event->task_count + 1, sizeof *table->cells);

    // clang-format off
    AUTO_ROWS sql_rows rows = sql_query(db,
        "SELECT u.id, u.name, full_name, email, team, disqualified, dense_rank()"
        "  OVER (ORDER BY iif(c.by_team AND team_key IS NOT NULL, team_key, u.id)) - 1,"
        "  display_name, login, student_number, canvas_id, origin"
        " FROM contests c CROSS JOIN users u"
        " WHERE c.id = ? AND role = 'contestant' AND " CONTEST_HAS_STUDENT("u.id") " ORDER BY u.id",
        SQL_VALUES(SQL_INT(event->id)));
    // clang-format on
    while (table->user_count < most && sql_next(&rows)) {
        competitor *user = &table->users[table->user_count++];
        *user = (competitor){.id = sql_int(&rows, 0),
                             .name = sql_text(&rows, 1),
                             .full_name = sql_text(&rows, 2),
                             .email = sql_text(&rows, 3),
                             .team = sql_text(&rows, 4),
                             .disqualified = sql_text(&rows, 5),
                             .display_name = sql_text(&rows, 7),
                             .login = sql_text(&rows, 8),
                             .student_number = sql_text(&rows, 9),
                             .canvas_id = sql_text(&rows, 10),
                             .origin = sql_text(&rows, 11)};
        size_t place = (size_t)sql_int(&rows, 6);
        standing *row = &table->rows[place];
        row->is_team = event->by_team && user->team;
        row->name = row->is_team ? user->team : user->name;
        row->display_name = row->is_team ? user->team : user->display_name;
        row->cells = table->cells + place * event->task_count;
        user->row = user->disqualified ? NULL : row;
    }
}

/* The score `k` counts in the contest `c`, and is from before ?3. */
#define IN_TIME(k)                                                                                 \
    k ".submitted_at >= c.starts_at AND (?3 IS NULL OR " k ".submitted_at < ?3)"                   \
      " AND (" k ".submitted_at < c.ends_at OR " k                                                 \
      ".submitted_at < " CONTEST_CLOSE(k ".user_id") ")"

/* That score was not left out by the upgrade to database 3, given the task's current board. */
#define IS_COUNTED(k, current)                                                                     \
    "NOT EXISTS (SELECT 1 FROM uncounted x WHERE x.submission_id = " k ".submission_id"            \
    " AND x.contest_id = c.id AND (x.was_over OR " k ".board_id != " current "))"

static int by_id(const void *id, const void *user)
{
    int64_t a = *(const int64_t *)id, b = ((const competitor *)user)->id;
    return (a > b) - (a < b);
}

const competitor *standings_find(const standings *table, int64_t user_id)
{
    return bsearch(&user_id, table->users, table->user_count, sizeof *table->users, by_id);
}

/* ?4 is the points for passing. */
#define WORTH(k, score)                                                                            \
    "(" score " + ?4 * " k                                                                         \
    ".accepted) * (100 - " CONTEST_PENALTY(k ".user_id", k ".submitted_at") ") / 100"

// clang-format off
#define CELL_COLUMNS \
    "SELECT k.user_id, k.submission_id, round(" WORTH("k", "k.score") ", 6), " \
    WORTH("k", "coalesce(k.low, k.score)") ", " WORTH("k", "coalesce(k.high, k.score)") "," \
    " NOT k.accepted, k.submitted_at, " CONTEST_PENALTY("k.user_id", "k.submitted_at")

/* The scores `b` of the user `u` on the board `g` that count in the contest. */
#define OWN_SCORES \
    " FROM scores b, contests c WHERE c.id = ?1 AND b.board_id = g.id AND b.user_id = u.id" \
    " AND (b.accepted OR c.partial_credit) AND " IN_TIME("b") " AND " IS_COUNTED("b", "?2")

/* On each board that the device ?5 has had for the problem ?6, each user's earliest score that none
 * of their others is proven to beat. The current board is ?2. */
#define BEST_SCORES(score, proven) \
    "WITH g AS MATERIALIZED (SELECT b.id FROM boards b, contests c WHERE c.id = ?1" \
    "  AND b.problem = ?6 AND (b.id = ?2 OR EXISTS (SELECT 1 FROM scores k" \
    "   CROSS JOIN submissions s ON s.id = k.submission_id WHERE k.board_id = b.id" \
    "   AND " IN_TIME("k") " AND ?5 IN (s.device, s.ran_on)))) " \
    CELL_COLUMNS " FROM contests c CROSS JOIN g CROSS JOIN users u CROSS JOIN scores k" \
    " ON k.submission_id = (SELECT min(+b.submission_id)" OWN_SCORES \
    "  AND " score " >= (SELECT " proven OWN_SCORES " ORDER BY 1 DESC LIMIT 1))" \
    " WHERE c.id = ?1 ORDER BY 3 DESC, 2"

/* What the device ?5 accepted for the problem ?2 without timing it, as scores of 0. */
#define UNTIMED_PASSES \
    CELL_COLUMNS " FROM contests c CROSS JOIN (" \
    "  SELECT s.user_id, s.id AS submission_id, s.submitted_at, 0.0 AS score, NULL AS low," \
    "   NULL AS high, 1 AS accepted FROM submissions s CROSS JOIN results r ON r.id = s.result_id" \
    "  WHERE s.problem = ?2 AND " SUBMISSION_COMPETES " AND ?5 IN (s.device, s.ran_on)" \
    "  AND s.disqualified IS NULL AND r.verdict = 'accepted' AND r.score IS NULL AND NOT r.held) k" \
    " WHERE c.id = ?1 AND " IN_TIME("k") " ORDER BY 3 DESC, 2"
// clang-format on

/* From rows that come best first. False if there were none. */
static bool read_cells(store *db, const char *text, const sql_value *values, size_t task,
                       standings *table)
{
    bool any = false;
    AUTO_ROWS sql_rows rows = sql_query(db, text, values);
    for (; sql_next(&rows); any = true) {
        const competitor *user = standings_find(table, sql_int(&rows, 0));
        if (!user || !user->row || user->row->cells[task].submission_id)
            continue;
        standing_cell *cell = &user->row->cells[task];
        *cell = (standing_cell){.submission_id = sql_int(&rows, 1),
                                .score = sql_real(&rows, 2),
                                .low = sql_real(&rows, 3),
                                .high = sql_real(&rows, 4),
                                .partial = sql_int(&rows, 5),
                                .penalty = sql_real(&rows, 7),
                                .user = user->name,
                                .display_name = user->display_name};
        snprintf(cell->submitted_at.text, sizeof cell->submitted_at.text, "%s", sql_peek(&rows, 6));
    }
    return any;
}

static void read_task(store *db, const contest *event, size_t task, board_view view,
                      standings *table)
{
    bool has_points = !isnan(event->pass_points);
    /* An index has the order of the plain scores. */
    const char *best = has_points || event->late_penalty > 0
                           ? BEST_SCORES(WORTH("b", "b.score"), WORTH("b", "b.proven"))
                           : BEST_SCORES("b.score", "b.proven");
    if (read_cells(db, best,
                   SQL_VALUES(SQL_INT(event->id), SQL_INT(view.id), SQL_TEXT(view.before),
                              SQL_REAL(has_points ? event->pass_points : 0),
                              SQL_TEXT(event->tasks[task].device),
                              SQL_TEXT(event->tasks[task].problem)),
                   task, table))
        return;
    read_cells(db, UNTIMED_PASSES,
               SQL_VALUES(SQL_INT(event->id), SQL_TEXT(event->tasks[task].problem),
                          SQL_TEXT(view.before),
                          SQL_REAL(has_points ? event->pass_points : CONTEST_UNTIMED_POINTS),
                          SQL_TEXT(event->tasks[task].device)),
               task, table);
}

static void add_up(const contest *event, standing *row)
{
    for (size_t i = 0; row->cells && i < event->task_count; i++) {
        const standing_cell *cell = &row->cells[i];
        row->total += event->tasks[i].weight * cell->score;
        row->low += event->tasks[i].weight * cell->low;
        row->high += event->tasks[i].weight * cell->high;
        if (cell->submission_id > row->last_submission_id)
            row->last_submission_id = cell->submission_id;
    }
    /* So that sums which are equal on paper are equal here. */
    row->total = round(row->total * 1e6) / 1e6;
}

static int best_first(const void *first, const void *second)
{
    const standing *a = *(standing *const *)first, *b = *(standing *const *)second;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    return (a->last_submission_id > b->last_submission_id) -
           (a->last_submission_id < b->last_submission_id);
}

static void rank_rows(const contest *event, standings *table)
{
    for (standing *row = table->rows; row < table->rows + table->user_count; row++) {
        add_up(event, row);
        if (row->last_submission_id)
            table->ranked[table->ranked_count++] = row;
    }
    qsort((void *)table->ranked, table->ranked_count, sizeof(standing *), best_first);
    for (size_t i = 0; i < table->ranked_count; i++) {
        table->ranked[i]->rank = (int64_t)i + 1;
        table->ranked[i]->tied = i > 0 && table->ranked[i]->high >= table->ranked[i - 1]->low;
    }
}

bool standings_compute(store *db, const contest *event, const board *boards, bool live,
                       standings *table, errmsg *error)
{
    *table = (standings){0};
    read_competitors(db, event, table);
    for (size_t i = 0; i < event->task_count; i++) {
        /* Another contest's freeze binds this one too, or these standings would show through it. */
        store_time frozen_at = contests_freeze_of(db, event->tasks[i].problem);
        board_view view = {.before = live ? NULL : store_time_or_null(&frozen_at)};
        if (view.before &&
            (!table->frozen_at.text[0] || strcmp(view.before, table->frozen_at.text) < 0))
            table->frozen_at = frozen_at;
        view.id = table->board_ids[i] = boards[i].id;
        read_task(db, event, i, view, table);
    }
    rank_rows(event, table);
    return sql_finish(db, error);
}

static bool has_score(const contest *event, const competitor *user, const char *problem)
{
    for (size_t i = 0; i < event->task_count; i++) {
        if (user->row->cells[i].submission_id && text_equal(event->tasks[i].problem, problem))
            return true;
    }
    return false;
}

/* CUDA that passed on emu, say, in a contest that was set on cpu. */
static void count_on_other_devices(store *db, const contest *event, standings *table)
{
    // clang-format off
    AUTO_ROWS sql_rows rows = sql_query(db,
        "SELECT s.user_id, s.problem, count(*) FROM contests c CROSS JOIN submissions s"
        " CROSS JOIN results r ON r.id = s.result_id"
        " WHERE c.id = ?1 AND " SUBMISSION_COMPETES " AND s.disqualified IS NULL AND " IN_TIME("s")
        " AND (SELECT NOT max(t.device IN (s.device, s.ran_on)) FROM tasks t"
        "  WHERE t.contest_id = ?1 AND t.problem = s.problem)"
        " AND r.verdict = 'accepted' AND NOT r.held GROUP BY 1, 2",
        SQL_VALUES(SQL_INT(event->id), SQL_TEXT(NULL), SQL_TEXT(NULL)));
    // clang-format on
    while (sql_next(&rows)) {
        const competitor *user = standings_find(table, sql_int(&rows, 0));
        if (user && user->row && !has_score(event, user, sql_peek(&rows, 1)))
            table->users[user - table->users].unsettled += sql_int(&rows, 2);
    }
}

/* Scores that a rejudge of the problem would put on one footing with the task's latest. */
static void count_outdated(store *db, const contest *event, size_t task, standings *table)
{
    // clang-format off
    AUTO_ROWS sql_rows rows = sql_query(db,
        "WITH timely AS MATERIALIZED (SELECT k.user_id, k.board_id, r.id,"
        "  r.problem_version, r.timing_method, " IS_COUNTED("k", "?2") " AS counted FROM contests c CROSS JOIN boards b"
        "  CROSS JOIN scores k ON k.board_id = b.id CROSS JOIN submissions s"
        "  ON s.id = k.submission_id CROSS JOIN results r ON r.id = s.result_id"
        "  WHERE c.id = ?1 AND b.problem = ?4 AND (b.id = ?2 OR ?5 IN (s.device, s.ran_on))"
        "  AND (k.accepted OR c.partial_credit) AND " IN_TIME("k") ")"
        " SELECT user_id, count(*) FROM timely WHERE NOT counted"
        " OR (board_id, problem_version, timing_method) != ("
        "  SELECT board_id, problem_version, timing_method FROM timely WHERE counted"
        "  ORDER BY board_id = ?2 DESC, id DESC LIMIT 1) GROUP BY user_id",
        SQL_VALUES(SQL_INT(event->id), SQL_INT(table->board_ids[task]), SQL_TEXT(NULL),
                   SQL_TEXT(event->tasks[task].problem), SQL_TEXT(event->tasks[task].device)));
    // clang-format on
    while (sql_next(&rows)) {
        const competitor *user = standings_find(table, sql_int(&rows, 0));
        if (user)
            table->users[user - table->users].unsettled += sql_int(&rows, 1);
    }
}

bool standings_count_unsettled(store *db, const contest *event, standings *table, errmsg *error)
{
    // clang-format off
    AUTO_ROWS sql_rows rows = sql_query(db,
        "SELECT s.user_id, count(*) FROM contests c CROSS JOIN submissions s"
        " LEFT JOIN results r ON r.id = s.result_id"
        " WHERE c.id = ?1 AND " SUBMISSION_COMPETES " AND s.disqualified IS NULL AND " IN_TIME("s")
        " AND EXISTS (SELECT 1 FROM tasks t WHERE t.contest_id = ?1 AND t.problem = s.problem"
        "  AND (r.id IS NULL OR r.held OR r.verdict IN ('judge_error', 'compiled')"
        "   OR r.cut_short AND c.partial_credit))"
        " GROUP BY s.user_id",
        SQL_VALUES(SQL_INT(event->id), SQL_TEXT(NULL), SQL_TEXT(NULL)));
    // clang-format on
    while (sql_next(&rows)) {
        const competitor *user = standings_find(table, sql_int(&rows, 0));
        if (user)
            table->users[user - table->users].unsettled = sql_int(&rows, 1);
    }
    for (size_t i = 0; i < event->task_count; i++)
        count_outdated(db, event, i, table);
    count_on_other_devices(db, event, table);
    return sql_finish(db, error);
}

void standings_free(standings *table)
{
    for (size_t i = 0; i < table->user_count; i++) {
        const competitor *user = &table->users[i];
        char *strings[] = {user->name,  user->full_name,      user->email,
                           user->team,  user->disqualified,   user->display_name,
                           user->login, user->student_number, user->canvas_id,
                           user->origin};
        for (size_t k = 0; k < COUNT_OF(strings); k++)
            free(strings[k]);
    }
    free(table->users);
    free(table->rows);
    free((void *)table->ranked);
    free(table->cells);
    *table = (standings){0};
}
