/* Step 3 of the schema, as string literals: boards, results and the queue. */

/* With the peaks, `baselines` is the board's calibration: a JSON array, or null until its next
 * result. A board outlasts its problem's version, so each result names its own. */
"ALTER TABLE boards ADD baselines TEXT;"
"ALTER TABLE results ADD problem_version TEXT;"
"ALTER TABLE results ADD timing_method TEXT;"
"UPDATE results SET (problem_version, timing_method) ="
"  (SELECT problem_version, timing_method FROM boards WHERE id = board_id)"
"  WHERE board_id IS NOT NULL;"

/* `proven` is the score less an allowance for noise. Earlier results get none, and so keep their
 * places. */
"ALTER TABLE results ADD proven REAL;"
"ALTER TABLE scores ADD proven REAL;"
"UPDATE scores SET proven = score;"
"CREATE INDEX scores_proven ON scores (board_id, user_id, proven DESC, accepted, submitted_at);"
"DROP VIEW eligible;"
"CREATE VIEW eligible AS"
"  SELECT s.id AS submission_id, r.board_id, s.user_id, r.score, r.low, r.high,"
"    r.verdict = 'accepted' AS accepted, s.submitted_at, coalesce(r.proven, r.score) AS proven"
"  FROM submissions s JOIN results r ON r.id = s.result_id"
"  WHERE r.board_id IS NOT NULL AND NOT r.held AND s.disqualified IS NULL;"

/* Set where a job stopped at a failed case because no contest gave partial credit then. */
"ALTER TABLE results ADD cut_short INTEGER NOT NULL DEFAULT 0;"

/* A rejudge with a board_id is a recalibration. Its one job borrows a submission of that board for
 * its place in the queue, and its preview has scores but no new results. */
"ALTER TABLE rejudges ADD board_id INTEGER REFERENCES boards;"
"ALTER TABLE rejudges ADD only_preview INTEGER;"
"ALTER TABLE rejudges ADD calibration TEXT;"
"ALTER TABLE rejudges ADD failure TEXT;"
"ALTER TABLE rejudged ADD before_score REAL;"
"ALTER TABLE rejudged ADD after_score REAL;"
"ALTER TABLE rejudged ADD after_held INTEGER;"

/* Under version 2 a contest counted one board for each task, and it now counts all that the task's
 * pool has had. So that the upgrade moves no grade, the scores that it left out stay out until they
 * are rejudged. The board that it counted was the latest or, once it was over, the one with most
 * contestants among those that it had not left while it ran. */
"CREATE TABLE uncounted ("
"  submission_id INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,"
"  contest_id INTEGER NOT NULL REFERENCES contests ON DELETE CASCADE,"
"  was_over INTEGER NOT NULL,"
"  PRIMARY KEY (submission_id, contest_id)) WITHOUT ROWID;"
"WITH used AS MATERIALIZED ("
"  SELECT t.id AS task_id, c.id AS contest_id, k.board_id, c.ends_at <= " SQL_NOW " AS was_over,"
"    count(DISTINCT iif(u.role = 'contestant', u.id, NULL)) AS contestants,"
"    min(r.finished_at) < c.ends_at AS while_it_ran,"
"    rank() OVER (PARTITION BY t.id ORDER BY max(r.id) DESC) = 1 AS is_latest"
"  FROM contests c JOIN tasks t ON t.contest_id = c.id"
"  JOIN submissions s ON s.problem = t.problem JOIN scores k ON k.submission_id = s.id"
"  JOIN results r ON r.id = s.result_id JOIN users u ON u.id = s.user_id"
"  WHERE s.submitted_at >= c.starts_at AND s.submitted_at < max(c.ends_at, coalesce("
"    (SELECT ends_at FROM extensions WHERE contest_id = c.id AND user_id = u.id), ''))"
"  GROUP BY t.id, k.board_id HAVING max(t.device IN (s.device, s.ran_on))),"
" ranked AS (SELECT *, row_number() OVER (PARTITION BY task_id ORDER BY"
"    is_latest OR was_over AND NOT EXISTS (SELECT 1 FROM used newer WHERE newer.while_it_ran"
"      AND newer.task_id = used.task_id AND newer.board_id > used.board_id) DESC,"
"    contestants DESC, is_latest DESC, board_id DESC) AS place FROM used)"
" INSERT OR IGNORE INTO uncounted SELECT submission_id, contest_id, was_over"
"  FROM ranked JOIN scores USING (board_id) WHERE place > 1;"
"CREATE TRIGGER rejudged_scores_count AFTER UPDATE OF result_id ON submissions"
"  WHEN old.result_id != new.result_id BEGIN"
"    DELETE FROM uncounted WHERE submission_id = new.id;"
"  END;"
