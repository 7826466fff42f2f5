/* Keeps the replies for boards and standings, which many ask for and few change. All who get one
 * share its bytes. */
#pragma once

#include "webapi/http/exchange.h"

typedef struct reply_cache reply_cache;

reply_cache *cache_new(void);
void cache_free(reply_cache *self);

/* For a change that the store does not see. */
void cache_clear(reply_cache *self);

/* Replies as `handler` would, with an ETag; or with 304 if the client has those bytes. */
void cache_answer(reply_cache *self, exchange *call, void (*handler)(exchange *call));
