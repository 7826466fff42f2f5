#include "judged/build/recipe_emu.h"

#include <stdio.h>
#include <time.h>

#include "common/file.h"
#include "judged/build/dialect.h"
#include "judged/build/emu_gap.h"
#include "judged/device/cuda.h"
#include "judged/device/device.h"
#include "sandbox/runner/protocol.h"

/* A card that takes CUDA. emulator/cuda/include/kjudge/card.h has its limits. */
typedef struct {
    const char *arch;
    const char *device, *architecture; /* of a real one */
    const char *compiler;
} emulated_card;

static const emulated_card cards[] = {
    {"sm_80", "cuda:0", "sm_80", "nvcc"},
    {"sm_90", "cuda:0", "sm_90", "nvcc"},
    {"maca", "maca:0", "xcore1000", "cucc"},
};

static const emulated_card *find_card(const char *arch)
{
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        if (text_equal(cards[i].arch, arch))
            return &cards[i];
    }
    return NULL;
}

static bool vendor_toolchain(const emulated_card *card, toolchain *tools, errmsg *error)
{
    /* No driver will run what it builds, so no toolkit is too new. */
    card_facts facts = {.version = "999"};
    snprintf(facts.architecture, sizeof facts.architecture, "%s", card->architecture);
    return device_kind_of(card->device, error)->toolchain(&facts, false, tools, error);
}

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

static toolchain emulator_toolchain(const char *arch)
{
    toolchain tools = {.view.root = ROOT_COMPILER};
    text_list_add(&tools.view.paths, "%s/emu", file_home());
    text_list_add_words(&tools.command, "/bin/sh");
    text_list_add(&tools.command, "%s/emu/compile", file_home());
    text_list_add(&tools.command, "%s", arch);
    text_list_add(&tools.command, "%s", cuda_toolkit() ? cuda_toolkit() : "");
    if (cuda_toolkit())
        text_list_add(&tools.view.paths, "%s", cuda_toolkit());
    return tools;
}

/* A sandbox's limits hold only while it is polled. */
static void watch_both(sandbox *vendor, sandbox *own, const confinement *rules)
{
    int64_t deadline_ns = confinement_deadline(rules, rules->limits.compile_s);
    for (;;) {
        sandbox_state of_vendor = sandbox_poll(vendor, deadline_ns);
        if (sandbox_poll(own, deadline_ns) != SANDBOX_ALIVE && of_vendor != SANDBOX_ALIVE)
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

static bool pass_on_refusal(const attempt *vendor, const char *compiler, const recipe_order *order,
                            outcome *result)
{
    give_up(vendor, order, result);
    return emu_gap_is_library_call(result->message.text) &&
           REJECT(result, VERDICT_COMPILED,
                  "%s compiles the source, but the emulator has no vendor's library, and a "
                  "kernel for a card is not linked with one either: %.600s",
                  compiler, result->message.text);
}

static bool explain_failure(const attempt *own, const char *compiler, bool has_vouched,
                            const recipe_order *order, outcome *result)
{
    give_up(own, order, result);
    if (own->result.verdict != VERDICT_COMPILE_ERROR)
        return false;
    const char *error = own->result.message.text;
    errmsg construct;
    bool may_be_gap = emu_gap_find(error, &construct);
    if (has_vouched)
        return REJECT(result, VERDICT_COMPILED,
                      "%s accepts the source, but the emulator cannot build %.200s: %.600s",
                      compiler, construct.text, error);
    if (may_be_gap)
        return REJECT(result, VERDICT_JUDGE_ERROR,
                      "the emulator cannot build %.200s, and %s, which could tell whether it is "
                      "valid CUDA, is missing from this host: %.600s",
                      construct.text, compiler, error);
    return false;
}

static bool add_runner(const char *compiler, bool has_vouched, program *built, errmsg *error)
{
    built->is_emulated = true;
    text_list_add_words(&built->command, "./runner");
    text_list_add(&built->command, "%s%s", compiler,
                  has_vouched ? " accepts the source"
                              : ", which could check the source, is missing from this host");
    return recipe_add_own_file("emu/runner", built, error) &&
           recipe_add_own_file("emu/runtime.so", built, error);
}

bool recipe_emu(const recipe_order *order, program *built, outcome *result)
{
    const emulated_card *card = find_card(order->arch);
    if (!card)
        return REJECT(result, VERDICT_COMPILE_ERROR,
                      "%s does not run CUDA: choose another --arch, or another language",
                      order->arch);
    if (!order->sources)
        return add_runner(card->compiler, false, built, &result->message);
    CLEANUP(attempt_free) attempt vendor = {.result = OUTCOME_UNDECIDED};
    CLEANUP(attempt_free)
    attempt own = {emulator_toolchain(card->arch), .result = OUTCOME_UNDECIDED};
    if (!attempt_start(&own, order))
        return give_up(&own, order, result);
    if (vendor_toolchain(card, &vendor.tools, &vendor.result.message) &&
        attempt_start(&vendor, order))
        watch_both(vendor.box, own.box, order->rules);

    bool has_vouched = attempt_finish(&vendor);
    if (!has_vouched && vendor.result.verdict != VERDICT_JUDGE_ERROR)
        return pass_on_refusal(&vendor, card->compiler, order, result);
    if (has_vouched && order->compiler)
        buffer_printf(order->compiler, "%s", card->compiler);
    if (has_vouched)
        buffer_append(order->log, vendor.log.data, vendor.log.size);
    else
        text_list_add(order->notes, "%s has not checked the source: %s", card->compiler,
                      vendor.result.message.text);

    if (!attempt_finish(&own))
        return explain_failure(&own, card->compiler, has_vouched, order, result);
    sources_add(&built->files, RUNNER_KERNEL_FILE, own.library.data, own.library.size);
    return add_runner(card->compiler, has_vouched, built, &result->message);
}

static bool has_package(const program *built, const char *name)
{
    for (size_t i = 0; i < built->packages.count; i++) {
        if (text_equal(built->packages.items[i], name))
            return true;
    }
    return false;
}

/* The same choices as in emulator/python/kjudge_emu/triton_compilers.py and tilelang_compilers.py.
 */
bool recipe_emu_python(const recipe_order *order, program *built, errmsg *error)
{
    if (order->trusted)
        return true;
    const language *source = order->language;
    const python_library *library = source->python;
    built->is_emulated = library->front_end || dialect_holds_cuda(order->sources);
    if (!built->is_emulated ||
        (source->target_of && text_equal(source->target_of(order->sources), "host")))
        return true;
    const char *compiler = NULL, *missing;
    if (library->front_end && text_equal(order->arch, "ascend")) {
        if (!library->has_ascend_triton)
            return FAIL(error, "emu cannot stand for ascend in %s, whose fork is another dialect",
                        source->name);
        missing = "Huawei's Triton, which deploy/install-deps --ascend installs,";
        compiler = has_package(built, "ascendnpuir") ? "triton-ascend" : NULL;
    } else if (!text_starts_with(order->arch, "sm_")) {
        missing = "the vendor's compiler";
    } else {
        missing = "nvcc";
        compiler = library->own_compiler ?: cuda_toolkit() ? "nvcc" : NULL;
    }
    if (!compiler)
        text_list_add(order->notes, "%s is not here, so only %s has checked the kernels", missing,
                      library->front_end ?: "GCC");
    else if (order->compiler)
        buffer_printf(order->compiler, "%s", compiler);
    return true;
}
