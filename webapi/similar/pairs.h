/* Which solutions to one problem have code in common, besides the starter's. Any thread. */
#pragma once

#include "common/json.h"
#include "webapi/similar/lexer.h"

enum { PAIRS_MAX = 1000 };

typedef struct {
    const char *user;
    int64_t submission_id;
    const void *team; /* solutions with the same one, unless it is NULL, make no pair */
    token_list code;
} solution;

/* Adds the closest pairs to the array, as docs/api.md describes them. Takes the starter's tokens
 * out of each solution. `folder` is for scratch files. */
bool pairs_find(const char *folder, const char *problem, const token_list *starter,
                solution *solutions, size_t count, cJSON *pairs, errmsg *error);

/* Puts such an array in order, the most similar first, and cuts it to PAIRS_MAX. */
void pairs_rank(cJSON *pairs);
