/* Why something failed, in words for a person. A function that can fail takes an errmsg last, and
 * fills it only when it returns false, NULL or -1. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, (index), (index) + 1)))

typedef struct {
    char text[1024];
} errmsg;

/* The arguments may point into `error` itself. errno is kept, so "%m" works. */
void errmsg_set(errmsg *error, const char *format, ...) PRINTF_LIKE(2);

/* Sets the message and is false: `return FAIL(error, "cannot open %s: %m", path);` */
#define FAIL(error, ...) (errmsg_set((error), __VA_ARGS__), false)

static inline bool errmsg_is_set(const errmsg *error)
{
    return error->text[0] != '\0';
}
