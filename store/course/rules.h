/* Who and what belongs to the contest `c`, and what lateness costs there: SQL, for store/ only.
 * The arguments are SQL expressions. */
#pragma once

#include "store/sql.h"

// clang-format off
#define CONTEST_HAS_STUDENT(user_id) \
    "(c.class_key IS NULL OR EXISTS (SELECT 1 FROM members m" \
    " WHERE m.class_key = c.class_key AND m.user_id = " user_id " AND NOT m.assistant))"

#define CONTEST_HAS_ASSISTANT(user_id) \
    "c.class_key IN (SELECT class_key FROM members WHERE user_id = " user_id " AND assistant)"

#define CONTEST_IS_SHOWN_TO(user_id) \
    "(c.class_key IS NULL OR c.class_key IN (SELECT class_key FROM members" \
    " WHERE user_id = " user_id "))"

/* Of the submission `s`, which is otherwise a test, a profile or a batch's candidate. */
#define SUBMISSION_COMPETES "(s.mode = 'ranked' AND s.options IS NULL)"

/* Of the submission `s`. However late it is, an extension may yet make it count. */
#define CONTEST_HAS_SUBMISSION \
    "(s.submitted_at >= c.starts_at AND " CONTEST_HAS_STUDENT("s.user_id") \
    " AND EXISTS (SELECT 1 FROM tasks WHERE contest_id = c.id AND problem = s.problem))"

/* From this moment on, the user's submissions are late. */
#define CONTEST_DEADLINE(user_id) \
    "max(c.ends_at, coalesce((SELECT ends_at FROM extensions" \
    " WHERE contest_id = c.id AND user_id = " user_id "), ''))"

/* From this moment on, they do not count: the last date, or the day that would cost everything. */
#define CONTEST_CLOSE(user_id) \
    "iif(c.late_penalty > 0," \
    " max(" CONTEST_DEADLINE(user_id) ", min(coalesce(c.late_until, '9')," \
    "  coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', " CONTEST_DEADLINE(user_id) "," \
    "   CAST(100 / c.late_penalty - 1e-9 AS INTEGER) || ' days'), '9999-12-31T00:00:00.000Z')))," \
    " max(" CONTEST_DEADLINE(user_id) ", coalesce(c.late_until, '')))"

/* The percentage lost by a submission from before the close. Part of a day counts as a day. */
#define CONTEST_PENALTY(user_id, time) \
    "iif(" time " < c.ends_at OR " time " < " CONTEST_DEADLINE(user_id) ", 0, c.late_penalty *" \
    " (1 + (CAST(round(1000 * " SQL_SECONDS(CONTEST_DEADLINE(user_id), time) ") AS INTEGER) - 1)" \
    "  / 86400000))"
// clang-format on
