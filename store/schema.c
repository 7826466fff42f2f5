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

    /* Step 2. A team is the users who share a team_key. */
    "ALTER TABLE users ADD full_name TEXT;"
    "ALTER TABLE users ADD email TEXT;"
    "ALTER TABLE users ADD team TEXT;"
    "ALTER TABLE users ADD team_key TEXT;"
    "ALTER TABLE users ADD disabled INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE users ADD disqualified TEXT;"
    "CREATE INDEX users_by_team ON users (team_key);"

    /* Rebuilt so that a revoked token's id is never given to another. */
    "CREATE TABLE new_tokens ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  hash BLOB NOT NULL UNIQUE,"
    "  user_id INTEGER NOT NULL REFERENCES users,"
    "  created_at TEXT NOT NULL,"
    "  label TEXT);"
    "INSERT INTO new_tokens SELECT *, NULL FROM tokens;"
    "DROP TABLE tokens;"
    "ALTER TABLE new_tokens RENAME TO tokens;"
    "CREATE INDEX tokens_by_user ON tokens (user_id);"

    "CREATE TABLE invitations ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  code TEXT NOT NULL UNIQUE,"
    "  team TEXT,"
    "  uses_left INTEGER,"
    "  expires_at TEXT,"
    "  created_at TEXT NOT NULL);"

    /* Rebuilt so that submissions of the same bytes can share a result: each later one names the
     * first in same_as. `device` names the pool, and ran_on the device that gave the result. */
    "CREATE TABLE new_submissions ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  user_id INTEGER NOT NULL REFERENCES users,"
    "  problem TEXT NOT NULL,"
    "  device TEXT NOT NULL,"
    "  language TEXT NOT NULL,"
    "  mode TEXT NOT NULL,"
    "  submitted_at TEXT NOT NULL,"
    "  result_id INTEGER REFERENCES results,"
    "  ran_on TEXT,"
    "  only_case TEXT,"
    "  digest BLOB,"
    "  same_as INTEGER REFERENCES submissions,"
    "  idempotency_key TEXT,"
    "  charged INTEGER NOT NULL DEFAULT 1,"
    "  disqualified TEXT);"
    "INSERT INTO new_submissions"
    "  (id, user_id, problem, device, language, mode, submitted_at, result_id, ran_on)"
    "  SELECT *, iif(result_id, device, NULL) FROM submissions;"
    "DROP TABLE submissions;"
    "ALTER TABLE new_submissions RENAME TO submissions;"
    "CREATE INDEX submissions_by_user ON submissions (user_id);"
    "CREATE INDEX submissions_by_result ON submissions (result_id);"
    "CREATE INDEX submissions_by_digest ON submissions (user_id, digest) WHERE same_as IS NULL;"
    "CREATE INDEX submissions_alike ON submissions (same_as) WHERE same_as IS NOT NULL;"
    "CREATE UNIQUE INDEX submissions_by_key ON submissions (user_id, idempotency_key)"
    "  WHERE idempotency_key IS NOT NULL;"

    "CREATE TABLE rejudges ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  filter TEXT NOT NULL,"
    "  reason TEXT,"
    "  outcome TEXT," /* 'applied' or 'discarded' */
    "  created_at TEXT NOT NULL);"
    "CREATE TABLE rejudged ("
    "  rejudge_id INTEGER NOT NULL REFERENCES rejudges,"
    "  submission_id INTEGER NOT NULL REFERENCES submissions,"
    "  before_id INTEGER NOT NULL REFERENCES results,"
    "  after_id INTEGER REFERENCES results,"
    "  verdict_changed INTEGER,"
    "  failed INTEGER,"
    "  PRIMARY KEY (rejudge_id, submission_id)) WITHOUT ROWID;"

    /* Jobs run in order of (priority, turn, id). first_id is the result that a job is confirming.
     */
    "CREATE TABLE new_jobs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  submission_id INTEGER NOT NULL REFERENCES submissions,"
    "  device TEXT NOT NULL,"
    "  attempts INTEGER NOT NULL DEFAULT 0,"
    "  started_at TEXT,"
    "  running_on TEXT,"
    "  priority INTEGER NOT NULL DEFAULT 0,"
    "  turn INTEGER NOT NULL DEFAULT 0,"
    "  failures INTEGER NOT NULL DEFAULT 0,"
    "  first_id INTEGER REFERENCES results,"
    "  rejudge_id INTEGER REFERENCES rejudges);"
    "INSERT INTO new_jobs (id, submission_id, device, attempts, started_at) SELECT * FROM jobs;"
    "DROP TABLE jobs;"
    "ALTER TABLE new_jobs RENAME TO jobs;"
    "CREATE INDEX jobs_waiting ON jobs (device, priority, turn) WHERE started_at IS NULL;"
    "CREATE INDEX jobs_by_submission ON jobs (submission_id);"
    "CREATE INDEX jobs_running ON jobs (running_on) WHERE running_on IS NOT NULL;"
    "CREATE INDEX jobs_by_rejudge ON jobs (rejudge_id, device, turn);"

    /* The turn of each user's latest job in each pool. */
    "CREATE TABLE turns ("
    "  pool TEXT NOT NULL,"
    "  user_id INTEGER NOT NULL REFERENCES users,"
    "  turn INTEGER NOT NULL,"
    "  PRIMARY KEY (pool, user_id)) WITHOUT ROWID;"

    /* A failed result that earned partial credit now has a score and a board too. `conditions`
     * stands for all that it depended on besides the source, and is null if it must not be reused.
     */
    "ALTER TABLE results ADD device TEXT;"
    "ALTER TABLE results ADD cause TEXT NOT NULL DEFAULT 'submission';"
    "ALTER TABLE results ADD rejudge_id INTEGER REFERENCES rejudges;"
    "ALTER TABLE results ADD low REAL;"
    "ALTER TABLE results ADD high REAL;"
    "ALTER TABLE results ADD conditions TEXT;"
    "DROP INDEX results_ranked;"
    "CREATE INDEX results_by_submission ON results (submission_id);"
    "CREATE INDEX results_held ON results (id) WHERE held;"
    "CREATE INDEX results_timed ON results (device, finished_at, started_at)"
    "  WHERE verdict != 'cancelled';"

    "CREATE TABLE profiles ("
    "  result_id INTEGER PRIMARY KEY REFERENCES results,"
    "  name TEXT NOT NULL,"
    "  bytes BLOB NOT NULL);"

    /* `scores` is a copy of `eligible`, kept so that a board need not read past large reports. */
    "CREATE VIEW eligible AS"
    "  SELECT s.id AS submission_id, r.board_id, s.user_id, r.score, r.low, r.high,"
    "    r.verdict = 'accepted' AS accepted, s.submitted_at"
    "  FROM submissions s JOIN results r ON r.id = s.result_id"
    "  WHERE r.board_id IS NOT NULL AND NOT r.held AND s.disqualified IS NULL;"
    "CREATE TABLE scores ("
    "  submission_id INTEGER PRIMARY KEY REFERENCES submissions,"
    "  board_id INTEGER NOT NULL REFERENCES boards,"
    "  user_id INTEGER NOT NULL REFERENCES users,"
    "  score REAL NOT NULL,"
    "  low REAL,"
    "  high REAL,"
    "  accepted INTEGER NOT NULL,"
    "  submitted_at TEXT NOT NULL);"
    "INSERT INTO scores SELECT * FROM eligible;"
    "CREATE INDEX scores_best"
    "  ON scores (board_id, user_id, score DESC, submission_id, accepted, submitted_at);"
    "CREATE INDEX scores_in_order"
    "  ON scores (board_id, submission_id, score, user_id, accepted, submitted_at);"
    "CREATE TRIGGER scores_follow_submissions"
    "  AFTER UPDATE OF result_id, disqualified ON submissions BEGIN"
    "    DELETE FROM scores WHERE submission_id = new.id;"
    "    INSERT INTO scores SELECT * FROM eligible WHERE submission_id = new.id;"
    "  END;"
    "CREATE TRIGGER scores_follow_results AFTER UPDATE OF held ON results BEGIN"
    "    UPDATE submissions SET result_id = new.id WHERE result_id = new.id;"
    "  END;"

    "CREATE TABLE contests ("
    "  id INTEGER PRIMARY KEY,"
    "  name TEXT NOT NULL UNIQUE COLLATE NOCASE,"
    "  title TEXT NOT NULL,"
    "  starts_at TEXT NOT NULL,"
    "  ends_at TEXT NOT NULL,"
    "  freeze_at TEXT,"
    "  thawed INTEGER NOT NULL,"
    "  partial_credit INTEGER NOT NULL,"
    "  by_team INTEGER NOT NULL,"
    "  secret INTEGER NOT NULL);"
    "CREATE TABLE tasks ("
    "  id INTEGER PRIMARY KEY,"
    "  contest_id INTEGER NOT NULL REFERENCES contests ON DELETE CASCADE,"
    "  problem TEXT NOT NULL,"
    "  device TEXT NOT NULL,"
    "  weight REAL NOT NULL);"
    "CREATE INDEX tasks_by_contest ON tasks (contest_id);"
    "CREATE INDEX tasks_by_problem ON tasks (problem);"
    "CREATE TABLE extensions ("
    "  contest_id INTEGER NOT NULL REFERENCES contests ON DELETE CASCADE,"
    "  user_id INTEGER NOT NULL REFERENCES users,"
    "  ends_at TEXT NOT NULL,"
    "  PRIMARY KEY (contest_id, user_id));"

    /* The devices that organisers have taken out of service. */
    "CREATE TABLE withdrawals (device TEXT PRIMARY KEY, reason TEXT NOT NULL);"

    "CREATE TABLE audit ("
    "  id INTEGER PRIMARY KEY,"
    "  at TEXT NOT NULL,"
    "  user TEXT NOT NULL,"
    "  action TEXT NOT NULL,"
    "  target TEXT NOT NULL,"
    "  detail TEXT);",

/* Step 3, a file for each topic. */
#include "store/schema_3/accounts.inc"
#include "store/schema_3/boards.inc"
#include "store/schema_3/contests.inc"
};

int schema_latest(void)
{
    return COUNT_OF(migrations);
}

bool schema_read_version(store *db, int *found, errmsg *error)
{
    const int latest = schema_latest();
    int version = *found = (int)sql_run(db, "PRAGMA user_version", NULL);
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
    return true;
}

bool schema_migrate(store *db, errmsg *error)
{
    int version, latest = schema_latest();
    if (!schema_read_version(db, &version, error))
        return false;
    db->schema_found = version;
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
