#include "store/schema.h"

#include "common/text.h"
#include "store/sql.h"

enum { APPLICATION_ID = 0x6B6A6467 }; /* "kjdg" */

/* Step i takes a database from user_version i to i + 1. A released step never changes. */
static const char *const migrations[] = {
    "CREATE TABLE users ("
    "  id INTEGER PRIMARY KEY,"
    "  name TEXT NOT NULL,"
    "  name_key TEXT NOT NULL UNIQUE,"
    "  role TEXT NOT NULL,"
    "  created_at TEXT NOT NULL);"

    "CREATE TABLE tokens ("
    "  id INTEGER PRIMARY KEY,"
    "  hash BLOB NOT NULL UNIQUE,"
    "  user_id INTEGER NOT NULL REFERENCES users,"
    "  created_at TEXT NOT NULL);"

    /* result_id is the result that stands, among all that the submission's jobs have had. */
    "CREATE TABLE submissions ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  user_id INTEGER NOT NULL REFERENCES users,"
    "  problem TEXT NOT NULL,"
    "  device TEXT NOT NULL,"
    "  language TEXT NOT NULL,"
    "  mode TEXT NOT NULL,"
    "  submitted_at TEXT NOT NULL,"
    "  result_id INTEGER UNIQUE REFERENCES results);"

    "CREATE TABLE files ("
    "  id INTEGER PRIMARY KEY,"
    "  submission_id INTEGER NOT NULL REFERENCES submissions,"
    "  name TEXT NOT NULL,"
    "  bytes BLOB NOT NULL,"
    "  UNIQUE (submission_id, name));"

    /* The queue. A job leaves it in the transaction that stores its result. */
    "CREATE TABLE jobs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  submission_id INTEGER NOT NULL UNIQUE REFERENCES submissions,"
    "  device TEXT NOT NULL,"
    "  attempts INTEGER NOT NULL DEFAULT 0,"
    "  started_at TEXT);"
    "CREATE INDEX jobs_waiting ON jobs (device, id) WHERE started_at IS NULL;"

    "CREATE TABLE boards ("
    "  id INTEGER PRIMARY KEY,"
    "  problem TEXT NOT NULL,"
    "  problem_version TEXT NOT NULL,"
    "  suite TEXT NOT NULL,"
    "  device_model TEXT NOT NULL,"
    "  timing_method TEXT NOT NULL,"
    "  gflops REAL NOT NULL,"
    "  gb_per_s REAL NOT NULL,"
    "  UNIQUE (problem, problem_version, suite, device_model, timing_method));"

    /* board_id is set for a result that was accepted, ranked and scored. */
    "CREATE TABLE results ("
    "  id INTEGER PRIMARY KEY,"
    "  submission_id INTEGER NOT NULL REFERENCES submissions,"
    "  verdict TEXT NOT NULL,"
    "  score REAL,"
    "  held INTEGER NOT NULL,"
    "  board_id INTEGER REFERENCES boards,"
    "  started_at TEXT NOT NULL,"
    "  finished_at TEXT NOT NULL,"
    "  report TEXT NOT NULL,"
    "  full_report TEXT NOT NULL);"
    "CREATE INDEX results_ranked ON results (board_id, held, score) WHERE board_id IS NOT NULL;",
};

bool schema_migrate(store *db, errmsg *error)
{
    const int latest = COUNT_OF(migrations);
    int version = (int)sql_run(db, "PRAGMA user_version", NULL);
    bool ours = sql_run(db, "PRAGMA application_id", NULL) == APPLICATION_ID;
    bool empty = sql_run(db, "SELECT count(*) FROM sqlite_schema", NULL) == 0;
    if (!sql_finish(db, error))
        return false;
    if (version < 0 || (!ours && !empty))
        return FAIL(error, "this is not a kjudge database");
    if (version > latest)
        return FAIL(error,
                    "a newer kjudge wrote this database (schema %d; this one knows up to %d); "
                    "upgrade kjudge",
                    version, latest);
    if (version == latest)
        return true;

    sql_begin(db);
    for (int step = version; step < latest; step++)
        sql_script(db, migrations[step]);
    AUTO_FREE char *stamp =
        text_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, latest);
    sql_script(db, stamp);
    return sql_finish(db, error);
}
