/* Boards. Only a board's identity and peaks are stored: its entries derive from results. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "store/store.h"

/* Scores can be compared where all of these are equal. Borrows its strings. */
typedef struct {
    const char *problem, *problem_version, *suite, *device_model, *timing_method;
} board_key;

typedef struct {
    int64_t id;              /* 0 until its first scored result */
    double gflops, gb_per_s; /* the peaks of that result; 0 where it had none */
} board;

bool boards_find(store *db, const board_key *key, board *found, errmsg *error);

/* The board's id, after creating it with these peaks if it is new. For use inside a transaction of
 * this folder. */
int64_t boards_provide(store *db, const board_key *key, double gflops, double gb_per_s);

typedef struct {
    int64_t submission_id;
    double score;
    const char *user, *language, *submitted_at;
} board_entry;

/* The entry lasts for the call. */
typedef void board_visitor(void *context, const board_entry *entry);

/* Visits each user's best result that is not held, from the highest score down. Of equal scores the
 * earlier submission comes first. */
bool boards_each_entry(store *db, int64_t id, board_visitor *visit, void *context, errmsg *error);
