/* The web pages: the files of lib/kjudge/pages, which use the API like any other client. */
#pragma once

#include "webapi/http/exchange.h"

/* Replies with the first page, and returns true, if the request accepts HTML as a browser's does.
 */
bool pages_offer(exchange *call);

void pages_reply_file(exchange *call, const char *name);
