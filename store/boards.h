/* Boards. Only a board's identity and calibration are its own: its entries derive from results. */
#pragma once

#include "store/page.h"
#include "store/store.h"

/* Borrows its strings. A board is one problem, suite, device model and kind of timing. It outlasts
 * a change of the problem's version or of the timing method's revision, the number at its end. */
typedef struct {
    const char *problem, *problem_version, *suite, *device_model, *timing_method;
} board_key;

typedef struct {
    int64_t id; /* 0 until its first scored result */
} board;

bool boards_find(store *db, const board_key *key, board *found, errmsg *error);

/* {"peaks": {"gflops", "gb_per_s"}, "baselines": [{"name", "flops", "bytes", "baseline_us"}]},
 * which the caller frees; or NULL if there is no such board. A peak that is not known is 0. */
bool boards_read_calibration(store *db, int64_t id, cJSON **calibration, errmsg *error);

/* The board's id, after creating it if it is new, and giving it the key's version and this
 * calibration. For use inside a transaction of this folder. */
int64_t boards_provide(store *db, const board_key *key, const cJSON *calibration);

/* From an object with the key's fields, such as a report. Those that it lacks are NULL. */
board_key boards_key_of(const cJSON *object);

/* What part of a board is looked at. */
typedef struct {
    int64_t id;
    int64_t user_id;    /* lists only this user, unless it is 0 */
    const char *before; /* leaves out submissions from this time on, unless it is NULL */
    bool account_names; /* in place of display names: for organisers only */
} board_view;

/* The fields of its key, which the caller frees; or NULL unless boards_list() would give it. */
bool boards_describe(store *db, const char *problem, board_view view, cJSON **record,
                     errmsg *error);

/* The problem's boards that have a score from before that time. */
bool boards_list(store *db, const char *problem, const char *before, store_page *page,
                 errmsg *error);

/* Each user's entry, from the highest score down. It is the earliest accepted result that none of
 * the user's others is proven to beat, leaving out what is held or disqualified. Of equal scores
 * the earlier submission comes first. Ranks and the total are of everyone, whichever user is
 * listed. */
bool boards_list_entries(store *db, board_view view, bool with_cases, store_page *page,
                         int64_t *total, errmsg *error);

/* The submissions that each beat all before them in the view, up to their users' entries. */
bool boards_list_records(store *db, board_view view, store_page *page, errmsg *error);
