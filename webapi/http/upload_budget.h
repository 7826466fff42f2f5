/* Counts the bytes that users' requests keep in memory while they arrive or wait to be read, so
 * that a user who stalls can neither exhaust the server nor use up what the others need. */
#pragma once

#include "webapi/http/exchange.h"

/* Starts as {0}. */
typedef struct ration_book {
    size_t total;
    size_t *by_user; /* indexed by id */
    size_t user_count;
} ration_book;

/* Counts `size` more bytes for a body or a reply that then has `whole_size`, or else replies with a
 * refusal in place of any reply so far. */
bool ration_take(ration_book *book, exchange *call, size_t size, size_t whole_size);

/* Gives back all that the request took. */
void ration_return(ration_book *book, const exchange *call);

void ration_free(ration_book *book);
