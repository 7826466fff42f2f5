#include "judged/job/request.h"

#include <ctype.h>
#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "judged/build/dialect.h"
#include "judged/build/language.h"
#include "judged/build/profiler.h"

enum { FORMAT = 1, MAX_FILES = 4096 };

/* TileLang is written either for its C target or for a card, and only the first belongs on cpu. */
static const device *default_device(const job_request *request, const char *source, errmsg *error)
{
    bool is_tilelang = text_equal(source, "tilelang");
    if (is_tilelang && dialect_targets_c(&request->sources))
        return device_cpu();
    const device *first = device_for_language(source, error);
    return is_tilelang && first == device_cpu() ? device_find("emu", error) : first;
}

static bool choose_device(const job_request *request, job_plan *plan, errmsg *error)
{
    const char *name = request->assumed ? request->assumed->name : request->device;
    const char *source = plan->language->name;
    plan->device = request->assumed ? request->assumed
                   : name           ? device_find(name, error)
                                    : default_device(request, source, error);
    plan->lacks_device = !plan->device && (!name || device_kind_of(name, &(errmsg){0}));
    return plan->device && (text_among(source, plan->device->kind->languages) ||
                            FAIL(error, "%s does not run %s", plan->device->name, source));
}

static bool check_case(const char *name, const job_plan *plan, errmsg *error)
{
    CLEANUP(buffer_free) buffer known = {0};
    for (size_t i = 0; i < plan->suite->case_count; i++) {
        const problem_case *spec = &plan->suite->cases[i];
        if (text_equal(spec->name, name))
            return plan->ranked || !spec->hidden ||
                   FAIL(error, "%s is a hidden case, and those run only in ranked mode", name);
        buffer_printf(&known, "%s%s", i ? ", " : "", spec->name);
    }
    return FAIL(error, "the suite %s has no case '%.64s'; it has %s", plan->suite->name, name,
                known.data);
}

static bool read_seed(const char *text, uint64_t *seed, errmsg *error)
{
    char *end;
    errno = 0;
    *seed = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && errno == 0) ||
           FAIL(error, "the seed '%.64s' is not a whole number below 2^64", text);
}

static bool choose_mode(const char *mode, job_plan *plan, errmsg *error)
{
    plan->mode = mode ? mode : "ranked";
    plan->ranked = text_equal(plan->mode, "ranked");
    if (text_equal(mode, "profile"))
        return (plan->profiler = profiler_for(plan->device->kind, error));
    return plan->ranked || text_equal(mode, "test") ||
           FAIL(error, "unknown mode '%.64s'; the modes are test, ranked and profile", mode);
}

/* The first public case that is timed, or else the first of all, which is public. */
static const char *case_to_profile(const problem_suite *suite)
{
    for (size_t i = 0; i < suite->case_count; i++) {
        if (suite->cases[i].calls > 0 && !suite->cases[i].hidden)
            return suite->cases[i].name;
    }
    return suite->cases[0].name;
}

bool request_plan_device(const job_request *request, job_plan *plan, errmsg *error)
{
    *plan = (job_plan){0};
    if (!sources_check(&request->sources, (size_t)request->limits.files,
                       (size_t)request->limits.source_bytes, error))
        return false;
    plan->language = request->language ? language_find(request->language, error)
                                       : language_detect(&request->sources, error);
    return plan->language && choose_device(request, plan, error);
}

bool request_plan(const job_request *request, const problem *target, job_plan *plan, errmsg *error)
{
    if (!request_plan_device(request, plan, error) || !choose_mode(request->mode, plan, error))
        return false;
    if (request->timing && !text_among(request->timing, "activity events"))
        return FAIL(error, "unknown timing '%.64s'; use activity or events", request->timing);
    plan->seeded = request->seed;
    plan->suite = problem_find_suite(
        target, request->suite ? request->suite : plan->device->kind->default_suite, error);
    plan->only_case = request->only_case;
    if (plan->suite && plan->profiler && !plan->only_case)
        plan->only_case = case_to_profile(plan->suite);
    return plan->suite && (!request->only_case || check_case(request->only_case, plan, error)) &&
           (!request->seed || read_seed(request->seed, &plan->seed, error));
}

/* The request's strings, by their names in JSON. */
#define TEXT_FIELDS(X)                                                                             \
    X(problem)                                                                                     \
    X(problem_version)                                                                             \
    X(language) X(device) X(mode) X(suite) X(only_case) X(seed) X(peaks_model) X(timing) X(python)

static cJSON *file_to_json(const source_file *file)
{
    size_t size = sodium_base64_ENCODED_LEN(file->size, sodium_base64_VARIANT_ORIGINAL);
    AUTO_FREE char *encoded = memory_alloc(size, 1);
    sodium_bin2base64(encoded, size, (const uint8_t *)file->bytes, file->size,
                      sodium_base64_VARIANT_ORIGINAL);
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "name", file->name);
    cJSON_AddStringToObject(object, "base64", encoded);
    return object;
}

cJSON *request_to_json(const job_request *request)
{
    cJSON *object = cJSON_CreateObject();
    json_add_number(object, "format", FORMAT);
#define X(field)                                                                                   \
    if (request->field)                                                                            \
        cJSON_AddStringToObject(object, #field, request->field);
    TEXT_FIELDS(X)
#undef X
    if (request->keep_going)
        cJSON_AddTrueToObject(object, "keep_going");
    cJSON_AddItemToObject(object, "limits", settings_limits_json(&request->limits));
    cJSON_AddItemToObject(object, "peaks", settings_peaks_json(request->peaks));
    cJSON *files = cJSON_AddArrayToObject(object, "files");
    for (size_t i = 0; i < request->sources.count; i++)
        cJSON_AddItemToArray(files, file_to_json(&request->sources.files[i]));
    return object;
}

static void read_file(json_at at, source_list *sources)
{
    json_object(at, "name base64", 2);
    const char *encoded = json_string(json_field(at, "base64"));
    size_t length = strlen(encoded), size = 0;
    AUTO_FREE uint8_t *bytes = memory_alloc(length, 1);
    if (sodium_base642bin(bytes, length, encoded, length, NULL, &size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) < 0)
        json_mistake(json_field(at, "base64"), "not base64");
    sources_add(sources, json_string(json_field(at, "name")), bytes, size);
}

bool request_from_json(const cJSON *document, job_request *request, errmsg *error)
{
    *request = (job_request){.limits = settings_default_limits()};
    json_at root = json_root(document, error), files = json_field(root, "files");
    json_format(root, FORMAT);
#define X(field) " " #field
    json_object(root, "format limits peaks files keep_going" TEXT_FIELDS(X), 16);
#undef X
    json_string(json_field(root, "problem"));
#define X(field)                                                                                   \
    if (json_present(json_field(root, #field)))                                                    \
        request->field = json_string(json_field(root, #field));
    TEXT_FIELDS(X)
#undef X
    if (json_present(json_field(root, "keep_going")))
        request->keep_going = json_bool(json_field(root, "keep_going"));
    settings_read_limits(json_field(root, "limits"), &request->limits);
    settings_read_peaks(json_field(root, "peaks"), &request->peaks);
    json_array(files, 1, MAX_FILES);
    JSON_EACH (file, i, files)
        read_file(file, &request->sources);
    return !errmsg_is_set(error);
}
