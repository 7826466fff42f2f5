/* Measures a card that is not in the table, with PyTorch: the probe problem's peaks.py is called
 * like a kernel, and leaves the two figures in its output. */
#include <math.h>

#include "common/file.h"
#include "judged/measure/peaks.h"
#include "judged/measure/runner.h"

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
    return recipe_follow(&own, built, result);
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
        !runner_load_case(runner, &memory, &memory.outputs, result) ||
        !runner_call_on_card(runner, false, &reading, &span, result))
        return false;
    const float *figures = (const float *)(memory.outputs.start + memory.offsets[1]);
    peaks->gflops = fmax(peaks->gflops, round(10.0 * figures[0]) / 10);
    peaks->gb_per_s = fmax(peaks->gb_per_s, round(10.0 * figures[1]) / 10);
    return (peaks->gflops > 0 && peaks->gb_per_s > 0) || FAIL(&result->message, "it gave zeros");
}

bool peaks_measure_card(const recipe_order *order, device_peaks *peaks, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/probe", file_home());
    CLEANUP(problem_free_at) problem *probe = problem_open(folder, error);
    outcome result = OUTCOME_UNDECIDED;
    return probe && (measure(order, probe, peaks, &result) ||
                     FAIL(error, "cannot measure the peaks of %s, so give them in the settings: %s",
                          order->host->model, result.message.text));
}
