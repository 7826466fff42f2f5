#include "tests/fuzz/fuzz.h"

#include "judged/build/language.h"
#include "judged/job/plan.h"

static bool build_nothing(const recipe_order *order, program *built, outcome *result)
{
    (void)order, (void)built, (void)result;
    return true;
}

static void plan(const job_request *request)
{
    static problem_case cases[] = {{.name = "public"}, {.name = "secret", .hidden = true}};
    static problem_suite suite = {"small", cases, COUNT_OF(cases)};
    static const problem target = {.name = "moe", .suites = &suite, .suite_count = 1};
    job_plan planned;
    errmsg error = {0};
    if (!plan_job(request, &target, &planned, &error)) {
        assert(errmsg_is_set(&error));
        return;
    }
    language without_compiler = *planned.language;
    without_compiler.build = build_nothing;
    recipe_order order = {.language = &without_compiler, .sources = &request->sources};
    language_build(&order, &(program){0}, &(outcome){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    errmsg error;
    AUTO_JSON cJSON *document = json_parse((const char *)data, size, &error);
    CLEANUP(request_free) job_request request = {0}, copy = {0};
    if (document && request_from_json(document, &request, &error)) {
        plan(&request);
        AUTO_JSON cJSON *written = request_to_json(&request);
        AUTO_FREE char *text = json_print(written);
        AUTO_JSON cJSON *parsed = json_parse(text, strlen(text), &error);
        bool survived = parsed && request_from_json(parsed, &copy, &error);
        assert(survived && copy.sources.count == request.sources.count);
    }
    return 0;
}
