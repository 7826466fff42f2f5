#include "judged/daemon/options.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_SIZES = 64, MAX_TEXT_BYTES = 4096 };

#define TEXTS(X)                                                                                   \
    X("device", device)                                                                            \
    X("lang", language)                                                                            \
    X("arch", arch)                                                                                \
    X("mode", mode)                                                                                \
    X("suite", suite)                                                                              \
    X("case", only_case)                                                                           \
    X("seed", seed)                                                                                \
    X("set", sizes)

#define SWITCHES(X)                                                                                \
    X("as-published", as_published)                                                                \
    X("keep-going", keep_going)                                                                    \
    X("require-kernel", require_kernel)

bool options_set_timeout(double seconds, job_limits *limits, errmsg *error)
{
    if (!(seconds >= 0.1 && seconds <= 86400))
        return FAIL(error, "the timeout is in seconds, from 0.1 to 86400");
    limits->compile_s = limits->call_s = limits->emu_call_s = seconds;
    limits->job_s = fmax(limits->job_s, 2 * seconds);
    return true;
}

/* A JSON number is exact only up to 2^53, so a larger seed comes as a string. */
static void add_word(json_at at, buffer *text)
{
    if (!cJSON_IsNumber(at.node))
        buffer_printf(text, "%s", json_string(at));
    else if (at.node->valuedouble != floor(at.node->valuedouble))
        buffer_printf(text, "%.17g", at.node->valuedouble);
    else
        buffer_printf(text, "%" PRId64, json_integer(at, 1 - (1LL << 53), (1LL << 53) - 1));
}

/* ["N=2", "M=3"] or {"N": 2, "M": 3}. */
static void add_sizes(json_at at, buffer *text)
{
    bool is_named = cJSON_IsObject(at.node);
    is_named ? json_object(at, NULL, MAX_SIZES) : json_array(at, 0, MAX_SIZES);
    JSON_EACH (size, i, at) {
        buffer_printf(text, "%s%s%s", i ? " " : "", is_named ? size.node->string : "",
                      is_named ? "=" : "");
        add_word(size, text);
    }
}

static void read_text(json_at object, const char *name, cJSON *options)
{
    json_at at = json_field(object, name);
    CLEANUP(buffer_free) buffer text = {0};
    if (text_equal(name, "set") && (cJSON_IsObject(at.node) || cJSON_IsArray(at.node)))
        add_sizes(at, &text);
    else if (json_present(at))
        add_word(at, &text);
    if (text.size > MAX_TEXT_BYTES)
        json_mistake(at, "is over %d bytes", MAX_TEXT_BYTES);
    else if (text.size > 0)
        cJSON_AddStringToObject(options, name, text.data);
}

cJSON *options_read(json_at object, const char *others)
{
    const cJSON *field;
    cJSON_ArrayForEach (field, object.node) {
        for (char *at = field->string; at && (at = strchr(at, '_'));)
            *at = '-';
    }
#define X(name, member) " " name
    AUTO_FREE char *keys = text_format("%s" TEXTS(X) SWITCHES(X) " timeout", others);
#undef X
    json_object(object, keys, SIZE_MAX);
    cJSON *options = cJSON_CreateObject();
#define X(name, member) read_text(object, name, options);
    TEXTS(X)
#undef X
#define X(name, member)                                                                            \
    if (json_present(json_field(object, name)))                                                    \
        cJSON_AddBoolToObject(options, name, json_bool(json_field(object, name)));
    SWITCHES(X)
#undef X
    if (json_present(json_field(object, "timeout")))
        json_add_number(options, "timeout", json_number(json_field(object, "timeout"), 0.1, 86400));
    return options;
}

void options_apply(const cJSON *options, job_request *request)
{
#define X(name, member) request->member = json_get_text(options, name) ?: request->member;
    TEXTS(X)
#undef X
#define X(name, member)                                                                            \
    if (json_get(options, name))                                                                   \
        request->member = cJSON_IsTrue(json_get(options, name));
    SWITCHES(X)
#undef X
    if (json_get(options, "timeout"))
        options_set_timeout(json_get_number(options, "timeout"), &request->limits, &(errmsg){0});
}

void options_apply_within_limits(const cJSON *options, job_request *request)
{
    job_limits most = request->limits, *limits = &request->limits;
    options_apply(options, request);
    limits->compile_s = fmin(limits->compile_s, most.compile_s);
    limits->call_s = fmin(limits->call_s, most.call_s);
    limits->emu_call_s = fmin(limits->emu_call_s, most.emu_call_s);
    limits->job_s = most.job_s;
}
