#include "judged/job/request.h"

#include "common/base64.h"

enum { FORMAT = 1, MAX_FILES = 4096 };

const char *request_problem_version(const device *host, const problem *target)
{
    return host->kind->selector ? target->accelerator_version : target->version;
}

/* The request's strings, by their names in JSON. */
#define TEXT_FIELDS(X)                                                                             \
    X(problem)                                                                                     \
    X(problem_version)                                                                             \
    X(sizes)                                                                                       \
    X(language)                                                                                    \
    X(device) X(mode) X(suite) X(only_case) X(seed) X(peaks_model) X(timing) X(python) X(arch)

static cJSON *file_to_json(const source_file *file)
{
    AUTO_FREE char *encoded = base64_encode(file->bytes, file->size);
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
    if (request->require_kernel)
        cJSON_AddTrueToObject(object, "require_kernel");
    if (request->as_published)
        cJSON_AddTrueToObject(object, "as_published");
    if (request->only_calibrates)
        cJSON_AddTrueToObject(object, "only_calibrates");
    if (request->baselines)
        cJSON_AddItemToObject(object, "baselines", cJSON_Duplicate(request->baselines, true));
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
    CLEANUP(buffer_free) buffer content = {0};
    if (!base64_decode(json_string(json_field(at, "base64")), &content))
        json_mistake(json_field(at, "base64"), "not base64");
    sources_add(sources, json_string(json_field(at, "name")), buffer_text(&content), content.size);
}

bool request_from_json(const cJSON *document, job_request *request, errmsg *error)
{
    *request = (job_request){.limits = settings_default_limits()};
    json_at root = json_root(document, error), files = json_field(root, "files");
    json_format(root, FORMAT);
#define X(field) " " #field
    json_object(root,
                "format limits peaks baselines files keep_going require_kernel as_published "
                "only_calibrates" TEXT_FIELDS(X),
                SIZE_MAX);
#undef X
    json_string(json_field(root, "problem"));
#define X(field)                                                                                   \
    if (json_present(json_field(root, #field)))                                                    \
        request->field = json_string(json_field(root, #field));
    TEXT_FIELDS(X)
#undef X
    if (json_present(json_field(root, "keep_going")))
        request->keep_going = json_bool(json_field(root, "keep_going"));
    if (json_present(json_field(root, "require_kernel")))
        request->require_kernel = json_bool(json_field(root, "require_kernel"));
    if (json_present(json_field(root, "as_published")))
        request->as_published = json_bool(json_field(root, "as_published"));
    if (json_present(json_field(root, "only_calibrates")))
        request->only_calibrates = json_bool(json_field(root, "only_calibrates"));
    request->recalibrates = request->only_calibrates;
    request->baselines = json_get(document, "baselines");
    settings_read_limits(json_field(root, "limits"), &request->limits);
    settings_read_peaks(json_field(root, "peaks"), &request->peaks);
    json_array(files, 1, MAX_FILES);
    JSON_EACH (file, i, files)
        read_file(file, &request->sources);
    return !errmsg_is_set(error);
}
