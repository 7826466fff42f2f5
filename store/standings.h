/* A contest's ranking across its problems, worked out from the results that stand. */
#pragma once

#include "store/boards.h"
#include "store/contests.h"

typedef struct {
    int64_t submission_id;   /* 0 if there is no score */
    double score, low, high; /* with the points for passing, and after the penalty */
    double penalty;          /* the percentage that lateness cost */
    bool partial;
    const char *user, *display_name; /* who sent it */
    store_time submitted_at;
} standing_cell;

/* A team, or a user who stands alone. */
typedef struct {
    const char *name, *display_name;
    bool is_team;
    int64_t rank; /* 0 without a score */
    bool tied;    /* its interval overlaps that of the row above */
    double total, low, high;
    int64_t last_submission_id; /* of those that count; the earlier wins at equal totals */
    standing_cell *cells;       /* one for each task */
} standing;

typedef struct {
    int64_t id;
    char *name, *full_name, *email, *team, *disqualified;
    char *display_name, *login, *student_number, *canvas_id, *origin;
    const standing *row; /* NULL if disqualified */
    int64_t unsettled;   /* from standings_count_unsettled() */
} competitor;

/* Of the contestants, or of the students in the contest's class. */
typedef struct {
    competitor *users; /* by id */
    size_t user_count;
    standing *rows;
    standing **ranked; /* the rows that have a score, best first */
    size_t ranked_count;
    standing_cell *cells;
    int64_t board_ids[CONTEST_MAX_TASKS]; /* the current one of each task */
    store_time frozen_at;                 /* the earliest freeze that it obeys */
} standings;

/* `boards` has, for each task, the board that a submission would join now; its id may be 0. The
 * scores on boards that the task's device had earlier count too. Unless
 * `live`, a freeze hides what it should. Free the table even after a failure. */
bool standings_compute(store *db, const contest *event, const board *boards, bool live,
                       standings *table, errmsg *error);

/* Counts each user's ranked submissions that came in time and may yet change a grade: those that
 * are not done, are held, got judge_error or compiled, or were scored on another board or
 * version of the problem than the task's latest; and accepted ones on another device, if nothing of
 * the user's counts for that problem. */
bool standings_count_unsettled(store *db, const contest *event, standings *table, errmsg *error);

/* NULL unless the user is a contestant. */
const competitor *standings_find(const standings *table, int64_t user_id);

void standings_free(standings *table);
