#include "common/errmsg.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void errmsg_set(errmsg *error, const char *format, ...)
{
    int saved = errno;
    errmsg fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *error = fresh;
    errno = saved;
}
