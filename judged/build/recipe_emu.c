#include "judged/build/recipe_emu.h"

#include <time.h>

#include "common/file.h"
#include "judged/build/emu_gap.h"
#include "judged/device/cuda.h"
#include "sandbox/runner/protocol.h"

/* What the emulator's headers claim to be. */
#define NVCC_ARCHITECTURE "sm_90"

typedef struct {
    toolchain tools;
    compile_order steps;
    sandbox *box; /* NULL unless it is under way */
    buffer library, log;
    outcome result;
} attempt;

static void attempt_free(attempt *self)
{
    sandbox_free(self->box);
    toolchain_free(&self->tools);
    buffer_free(&self->library);
    buffer_free(&self->log);
}

static bool attempt_start(attempt *self, const recipe_order *order)
{
    self->steps = recipe_compile_order(order, &self->tools);
    return (self->box = compile_start(&self->steps, &self->result));
}

static bool attempt_finish(attempt *self)
{
    return self->box &&
           compile_finish(TAKE(self->box), &self->steps, &self->library, &self->log, &self->result);
}

static toolchain emulator_toolchain(void)
{
    toolchain tools = {.view.root = ROOT_COMPILER};
    text_list_add(&tools.view.paths, "%s/emu", file_home());
    text_list_add_words(&tools.command, "/bin/sh");
    text_list_add(&tools.command, "%s/emu/compile", file_home());
    text_list_add(&tools.command, "%s", NVCC_ARCHITECTURE);
    text_list_add(&tools.command, "%s", cuda_toolkit() ? cuda_toolkit() : "");
    if (cuda_toolkit())
        text_list_add(&tools.view.paths, "%s", cuda_toolkit());
    return tools;
}

/* A sandbox's limits hold only while it is polled. */
static void watch_both(sandbox *nvcc, sandbox *own, const confinement *rules)
{
    int64_t deadline_ns = confinement_deadline(rules, rules->limits.compile_s);
    for (;;) {
        sandbox_state of_nvcc = sandbox_poll(nvcc, deadline_ns);
        if (sandbox_poll(own, deadline_ns) != SANDBOX_ALIVE && of_nvcc != SANDBOX_ALIVE)
            return;
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
}

static bool give_up(const attempt *failed, const recipe_order *order, outcome *result)
{
    buffer_append(order->log, failed->log.data, failed->log.size);
    *result = failed->result;
    return false;
}

static bool pass_on_refusal(const attempt *nvcc, const recipe_order *order, outcome *result)
{
    give_up(nvcc, order, result);
    return emu_gap_is_library_call(result->message.text) &&
           REJECT(result, VERDICT_COMPILED,
                  "nvcc compiles the source, but the emulator has no vendor's library, and a "
                  "kernel for a card is not linked with one either: %.600s",
                  result->message.text);
}

static bool explain_failure(const attempt *own, bool nvcc_accepts, const recipe_order *order,
                            outcome *result)
{
    give_up(own, order, result);
    if (own->result.verdict != VERDICT_COMPILE_ERROR)
        return false;
    const char *error = own->result.message.text;
    errmsg construct;
    bool may_be_gap = emu_gap_find(error, &construct);
    if (nvcc_accepts)
        return REJECT(result, VERDICT_COMPILED,
                      "nvcc accepts the source, but the emulator cannot build %.200s: %.600s",
                      construct.text, error);
    if (may_be_gap)
        return REJECT(result, VERDICT_JUDGE_ERROR,
                      "the emulator cannot build %.200s, and nvcc, which could tell whether it is "
                      "valid CUDA, is missing from this host: %.600s",
                      construct.text, error);
    return false;
}

static bool add_runner(bool nvcc_accepts, program *built, errmsg *error)
{
    text_list_add_words(&built->command, "./runner");
    text_list_add(&built->command, "%s",
                  nvcc_accepts ? "nvcc accepts the source"
                               : "nvcc, which could check the source, is missing from this host");
    return recipe_add_own_file("emu/runner", built, error) &&
           recipe_add_own_file("emu/runtime.so", built, error);
}

bool recipe_emu(const recipe_order *order, program *built, outcome *result)
{
    if (!order->sources)
        return add_runner(false, built, &result->message);
    CLEANUP(attempt_free) attempt nvcc = {.result = OUTCOME_UNDECIDED};
    CLEANUP(attempt_free)
    attempt own = {emulator_toolchain(), .result = OUTCOME_UNDECIDED};
    if (!attempt_start(&own, order))
        return give_up(&own, order, result);
    if (cuda_toolchain(NVCC_ARCHITECTURE, &nvcc.tools, &nvcc.result.message) &&
        attempt_start(&nvcc, order))
        watch_both(nvcc.box, own.box, order->rules);

    bool nvcc_accepts = attempt_finish(&nvcc);
    if (!nvcc_accepts && nvcc.result.verdict != VERDICT_JUDGE_ERROR)
        return pass_on_refusal(&nvcc, order, result);
    if (nvcc_accepts && order->compiler)
        buffer_printf(order->compiler, "nvcc");
    if (nvcc_accepts)
        buffer_append(order->log, nvcc.log.data, nvcc.log.size);
    else
        text_list_add(order->notes, "nvcc has not checked the source: %s",
                      nvcc.result.message.text);

    if (!attempt_finish(&own))
        return explain_failure(&own, nvcc_accepts, order, result);
    sources_add(&built->files, RUNNER_KERNEL_FILE, own.library.data, own.library.size);
    return add_runner(nvcc_accepts, built, &result->message);
}
