/* cmocka, with the headers that it needs first, and a seeded stream for property tests. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "problems/random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* For missing hardware. test_programs.py reads the line. */
#define SKIP(reason)                                                                               \
    do {                                                                                           \
        print_message("skipped %s: %s\n", __func__, reason);                                       \
        skip();                                                                                    \
    } while (0)

#define assert_near(got, expected, slack)                                                          \
    do {                                                                                           \
        double got_ = (got), expected_ = (expected);                                               \
        if (!(fabs(got_ - expected_) <= (slack)))                                                  \
            fail_msg("%.10g is not within %g of %.10g", got_, (double)(slack), expected_);         \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            fail_msg("'%s' does not contain '%s'", (text), (part));                                \
    } while (0)

static inline kj_random seeded(uint64_t seed)
{
    return random_stream(random_key_from_seed(seed));
}

static inline double between(kj_random *stream, double low, double high)
{
    return low + (high - low) * (double)(random_word(stream) >> 11) * 0x1p-53;
}

/* JSON written with ' for ", which needs no escapes in C. */
static inline cJSON *parse_quoted(const char *quoted)
{
    AUTO_FREE char *text = text_copy(quoted);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    errmsg error;
    cJSON *document = json_parse(text, strlen(text), &error);
    if (!document)
        fail_msg("%s: %s", error.text, text);
    return document;
}
