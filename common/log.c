#include "common/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/memory.h"
#include "common/text.h"

void log_event(const char *level, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    AUTO_FREE char *line = text_printable(message, strlen(message));
    for (char *end = line; (end = strchr(end, '\n'));)
        *end = ' ';

    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){0}));
    fprintf(stderr, "%s %s: %s\n", stamp, level, line);
}
