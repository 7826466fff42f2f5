/* Counts the bytes that users' requests keep in memory while they arrive or wait to be read, so
 * that a user who stalls can neither exhaust the server nor use up what the others need. */
#pragma once

#include "webapi/http/exchange.h"

/* Starts as {0}. */
typedef struct upload_budget {
    size_t total;
    size_t *by_user; /* indexed by id */
    size_t user_count;
} upload_budget;

/* Counts `size` more bytes for a body or a reply that then has `whole_size`, or else replies with a
 * refusal in place of any reply so far. */
bool upload_budget_take(upload_budget *book, exchange *call, size_t size, size_t whole_size);

/* Gives back all that the request took. */
void upload_budget_return(upload_budget *book, exchange *call);

void upload_budget_free(upload_budget *book);
