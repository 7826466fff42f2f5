/* A contest as one caller may see it. Each function fails only after it has replied. */
#pragma once

#include "store/standings.h"
#include "webapi/http/exchange.h"

/* Takes out the problems that are still secret from the caller. */
bool contest_view_conceal(exchange *call, contest *event);

/* Adds "problems". */
void contest_view_add_tasks(cJSON *document, const contest *event);

/* On the boards that the server's devices have now. Free the table even after a failure. */
bool contest_view_standings(exchange *call, const contest *event, bool live, standings *table);
