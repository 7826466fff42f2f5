#include "judged/measure/peaks.h"

#include <math.h>
#include <string.h>

#include "common/file.h"
#include "judged/build/language.h"
#include "judged/measure/outside_clock.h"

/* With PyTorch: the probe problem's peaks.py is called like a kernel, and leaves the two figures in
 * its output. */
static bool build_measurer(const recipe_order *order, const problem *probe, program *built,
                           outcome *result)
{
    CLEANUP(program_free) program script = {0};
    if (!recipe_add_own_file("probe/peaks.py", &script, &result->message))
        return false;
    recipe_order own = *order;
    own.target = probe;
    own.language = language_of_file("peaks.py");
    own.sources = &script.files;
    own.trusted = true;
    return language_build(&own, built, result);
}

static bool measure(const recipe_order *order, const problem *probe, device_peaks *peaks,
                    outcome *result)
{
    CLEANUP(program_free) program built = {0};
    instance subject;
    CLEANUP(tensors_close) tensor_set memory = {0};
    CLEANUP(runner_free_at) runner_handle *runner = NULL;
    runner_order start = {
        .built = &built, .host = order->host, .trusted_as = "measuring the peaks"};
    call_reading reading;
    runner_span span;
    if (!instance_plan(&subject, probe, &probe->suites[0].cases[0], NULL, 0, &result->message) ||
        !build_measurer(order, probe, &built, result) ||
        !tensors_open(&memory, &subject, false, &result->message) ||
        !runner_start(&runner, &start, order->rules, result) ||
        !runner_load_case(runner, &memory, &memory.outputs, -1, result) ||
        !outside_clock_call_on_card(runner, false, &reading, &span, result))
        return false;
    const float *figures = (const float *)(memory.outputs.start + memory.offsets[1]);
    peaks->gflops = fmax(peaks->gflops, round(10.0 * figures[0]) / 10);
    peaks->gb_per_s = fmax(peaks->gb_per_s, round(10.0 * figures[1]) / 10);
    return (peaks->gflops > 0 && peaks->gb_per_s > 0) || FAIL(&result->message, "it gave zeros");
}

static bool measure_card(const recipe_order *order, device_peaks *peaks, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/probe", file_home());
    CLEANUP(problem_free_at) problem *probe = problem_open(folder, error);
    outcome result = OUTCOME_UNDECIDED;
    return probe && (measure(order, probe, peaks, &result) ||
                     FAIL(error, "cannot measure the peaks of %s, so give them in the settings: %s",
                          order->host->model, result.message.text));
}

static bool look_up(const device *host, device_peaks *peaks)
{
    for (const known_card *card = host->kind->known_cards; card && card->model; card++) {
        if (text_equal(card->model, host->model)) {
            *peaks = card->peaks;
            return true;
        }
    }
    return false;
}

bool peaks_find(const recipe_order *order, bool afresh, device_peaks *peaks, errmsg *error)
{
    const char *model = order->host->model;
    if (look_up(order->host, peaks))
        return true;
    /* The cache only saves time: without it, each job measures. */
    errmsg ignored;
    AUTO_FREE char *folder = file_cache_folder(&ignored);
    AUTO_FREE char *path = folder ? text_format("%s/peaks.json", folder) : NULL;
    AUTO_JSON cJSON *by_model = path ? json_parse_file(path, &ignored) : NULL;
    *peaks = (device_peaks){0};
    settings_read_peaks(json_field(json_root(by_model, &ignored), model), peaks);
    if (!afresh && !errmsg_is_set(&ignored) && peaks->gflops > 0 && peaks->gb_per_s > 0)
        return true;
    const device_kind *kind = order->host->kind;
    /* The first measurement may be the only one for a long time, so a quick one is repeated. */
    for (int left = kind->measure_peaks && peaks->gflops == 0 ? 3 : 1; left > 0; left--) {
        if (!(kind->measure_peaks ? kind->measure_peaks(peaks, error)
                                  : measure_card(order, peaks, error)))
            return false;
    }

    if (!cJSON_IsObject(by_model)) {
        cJSON_Delete(by_model);
        by_model = cJSON_CreateObject();
    }
    cJSON_DeleteItemFromObjectCaseSensitive(by_model, model);
    cJSON_AddItemToObject(by_model, model, settings_peaks_json(*peaks));
    AUTO_FREE char *text = json_print(by_model);
    if (path)
        file_replace(path, text, strlen(text), 0644, &ignored);
    return true;
}
