#include "store/boards.h"

#include "store/sql.h"

#define KEY_COLUMNS "problem, problem_version, suite, device_model, timing_method"
#define KEY_VALUES(key)                                                                            \
    SQL_TEXT((key)->problem), SQL_TEXT((key)->problem_version), SQL_TEXT((key)->suite),            \
        SQL_TEXT((key)->device_model), SQL_TEXT((key)->timing_method)

static board look_up(store *db, const board_key *key)
{
    AUTO_ROWS sql_rows rows = sql_query(
        db, "SELECT id, gflops, gb_per_s FROM boards WHERE (" KEY_COLUMNS ") = (?, ?, ?, ?, ?)",
        SQL_VALUES(KEY_VALUES(key)));
    if (!sql_next(&rows))
        return (board){0};
    return (board){sql_int(&rows, 0), sql_real(&rows, 1), sql_real(&rows, 2)};
}

bool boards_find(store *db, const board_key *key, board *found, errmsg *error)
{
    *found = look_up(db, key);
    return sql_finish(db, error);
}

int64_t boards_provide(store *db, const board_key *key, double gflops, double gb_per_s)
{
    sql_run(db,
            "INSERT INTO boards (" KEY_COLUMNS ", gflops, gb_per_s)"
            " VALUES (?, ?, ?, ?, ?, coalesce(?, 0), coalesce(?, 0)) ON CONFLICT DO NOTHING",
            SQL_VALUES(KEY_VALUES(key), SQL_REAL(gflops), SQL_REAL(gb_per_s)));
    return look_up(db, key).id;
}

bool boards_each_entry(store *db, int64_t id, board_visitor *visit, void *context, errmsg *error)
{
    AUTO_ROWS sql_rows rows =
        sql_query(db,
                  "SELECT best.id, score, name, language, submitted_at FROM ("
                  "  SELECT s.id, s.user_id, s.language, s.submitted_at, r.score, row_number()"
                  "    OVER (PARTITION BY s.user_id ORDER BY r.score DESC, s.id) AS place"
                  "  FROM results r JOIN submissions s ON s.result_id = r.id"
                  "  WHERE r.board_id = ? AND r.held = 0) AS best"
                  " JOIN users ON users.id = user_id WHERE place = 1 ORDER BY score DESC, best.id",
                  SQL_VALUES(SQL_INT(id)));
    while (sql_next(&rows)) {
        AUTO_FREE char *user = sql_text(&rows, 2);
        AUTO_FREE char *language = sql_text(&rows, 3);
        AUTO_FREE char *submitted_at = sql_text(&rows, 4);
        visit(context,
              &(board_entry){sql_int(&rows, 0), sql_real(&rows, 1), user, language, submitted_at});
    }
    return sql_finish(db, error);
}
