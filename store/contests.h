/* Contests. A submission belongs to none: it counts in each whose window holds its time. */
#pragma once

#include "store/page.h"
#include "store/store.h"

enum {
    CONTEST_MAX_TASKS = 64,
    CONTEST_UNTIMED_POINTS = 100, /* for passing where nothing is timed, without pass_points */
};

typedef struct {
    char *problem, *device;
    double weight;
} contest_task;

/* Owns its strings. */
typedef struct {
    int64_t id; /* 0 if there is no such contest */
    char *name, *title;
    char *class_name; /* NULL if every contestant is in it */
    store_time starts_at, ends_at, freeze_at, late_until;
    double late_penalty; /* percent a day */
    double pass_points;  /* added to an accepted submission's score; NaN if not set */
    bool thawed, partial_credit, by_team, secret;
    contest_task tasks[CONTEST_MAX_TASKS];
    size_t task_count;
} contest;

/* Names that differ only in case are the same. Free `found` even after a failure. */
bool contests_find(store *db, const char *name, contest *found, errmsg *error);
void contest_free(contest *self);
void contest_clear_tasks(contest *self);

/* Adds it if its id is 0, and otherwise replaces all but its name. */
bool contests_save(store *db, contest *self, errmsg *error);
bool contests_remove(store *db, int64_t id, errmsg *error);

/* NULL and false match everything. */
typedef struct {
    const char *problem;
    bool only_shown; /* to the user, who may be nobody */
    int64_t user_id;
} contest_filter;

/* Records with a "name" alone. */
bool contests_list(store *db, contest_filter filter, store_page *page, errmsg *error);

/* A NULL time removes the extension. `found` says whether there was one. */
bool contests_extend(store *db, int64_t id, int64_t user_id, const char *ends_at, bool *found,
                     errmsg *error);
bool contests_list_extensions(store *db, int64_t id, store_page *page, errmsg *error);

/* What a contest is to one user, who may be nobody. */
typedef struct {
    bool student; /* true of anyone, unless the contest is limited to a class */
    bool assistant;
    store_time deadline; /* with their extension */
    store_time close;    /* the end of late work; the deadline if none is taken */
    double penalty;      /* the percentage that a submission would lose now, before the close */
} contest_terms;

bool contests_terms(store *db, int64_t id, int64_t user_id, contest_terms *terms, errmsg *error);

/* The user's last submission to one of its problems, or 0. */
bool contests_latest_submission(store *db, const contest *self, size_t task, int64_t user_id,
                                int64_t *id, errmsg *error);

/* What all contests together make of a problem now, for one user or for nobody. */
typedef struct {
    store_time frozen_at; /* submissions from then on are shown nowhere */
    bool secret;
} problem_rules;

bool contests_rules(store *db, const char *problem, int64_t user_id, problem_rules *rules,
                    errmsg *error);

/* The first of those, for use inside a transaction of this folder. */
store_time contests_freeze_of(store *db, const char *problem);

/* When the clock alone will next change those rules or any standings; empty for never. */
bool contests_next_change(store *db, store_time *moment, errmsg *error);

/* Whether the submission is ranked, and its problem in a contest that gives partial credit. */
bool contests_give_partial_credit(store *db, int64_t submission_id, bool *given, errmsg *error);
