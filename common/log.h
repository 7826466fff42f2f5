/* What a server tells its organiser: one line on stderr for each event, after the time in UTC.
 * The arguments may hold a user's text, which cannot start a line of its own. */
#pragma once

#include "common/errmsg.h"

void log_event(const char *level, const char *format, ...) PRINTF_LIKE(2);

#define log_info(...) log_event("info", __VA_ARGS__)
#define log_error(...) log_event("error", __VA_ARGS__)
