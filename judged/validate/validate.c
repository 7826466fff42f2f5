#include "judged/validate/validate.h"

#include <inttypes.h>
#include <math.h>

#include "common/clock.h"
#include "common/file.h"
#include "judged/build/interpreter.h"
#include "judged/build/language.h"
#include "judged/build/problem_code.h"
#include "judged/device/lock.h"
#include "judged/doctor/probes.h"
#include "judged/validate/mutants.h"
#include "judged/validate/python.h"
#include "problems/sizes.h"

enum { HIDDEN_DRAWS = 50 };

typedef struct {
    const problem *target;
    const kj_plugin *plugin;
    const char *sizes;
    uint64_t seed;
    checklist *found;
} audit;

typedef struct {
    double margin;
    const char *case_name;
} extreme;

static bool require(const audit *self, const char *name, bool holds, const errmsg *error,
                    const char *remedy)
{
    checklist_add(self->found, (checklist_item){checklist_passes_if(holds), name,
                                                holds ? "" : error->text, remedy, false, 0});
    return holds;
}

static bool hidden_cases_can_be_drawn(const audit *self, errmsg *error)
{
    for (size_t s = 0; s < self->target->suite_count; s++) {
        const problem_suite *suite = &self->target->suites[s];
        for (size_t i = 0; i < suite->case_count * HIDDEN_DRAWS; i++) {
            instance subject;
            if (!instance_plan(&subject, self->target, &suite->cases[i / HIDDEN_DRAWS],
                               self->plugin, self->seed + i, error))
                return FAIL(error, "%s of suite %s", error->text, suite->name);
        }
    }
    return true;
}

/* A kernel can cheat on one shape alone, so every timed case must catch a mutant by itself. In a
 * suite with no timed case, one that does is enough. */
static bool try_mutants(const audit *self, const problem_suite *suite, extreme *deciding,
                        errmsg *error)
{
    bool any_timed = false;
    for (size_t i = 0; i < suite->case_count; i++)
        any_timed |= suite->cases[i].calls > 0;
    for (size_t i = 0; i < suite->case_count; i++) {
        const problem_case *spec = &suite->cases[i];
        instance subject;
        double margins[MUTANT_COUNT];
        if (!instance_plan(&subject, self->target, spec, self->plugin, self->seed, error) ||
            !mutants_try(&subject, margins, error))
            return FAIL(error, "case %s: %s", spec->name, error->text);
        for (int m = 0; m < MUTANT_COUNT && (spec->calls > 0 || !any_timed); m++) {
            bool decides =
                any_timed ? margins[m] < deciding[m].margin : margins[m] > deciding[m].margin;
            if (!isnan(margins[m]) && (!deciding[m].case_name || decides))
                deciding[m] = (extreme){margins[m], spec->name};
        }
    }
    return true;
}

static void add_margin(const audit *self, const char *name, bool holds, extreme at,
                       const char *remedy)
{
    AUTO_FREE char *detail = text_format("error/tolerance %.*f in case %s", at.margin < 100 ? 2 : 0,
                                         at.margin, at.case_name);
    checklist_add(self->found, (checklist_item){checklist_passes_if(holds), name, detail, remedy,
                                                true, at.margin});
}

static void report_mutants(const audit *self, const extreme *deciding)
{
    static const char *const claims[] = {
        [MUTANT_ZEROS] = "zeros fail",
        [MUTANT_CONSTANT] = "a constant fails",
        [MUTANT_STALE] = "a stale output fails",
        [MUTANT_SCALED] = "an output scaled by 1.05 fails",
        [MUTANT_NO_TAIL] = "a missing tail fails",
        [MUTANT_FP8] = "inputs rounded to fp8 fail",
    };
    for (int m = 0; m < MUTANT_COUNT; m++) {
        if (!deciding[m].case_name)
            continue;
        AUTO_FREE char *claim =
            m < MUTANT_STALE_INPUT
                ? text_copy(claims[m])
                : text_format("%s affects the output",
                              self->target->arguments[m - MUTANT_STALE_INPUT].name);
        add_margin(self, claim, deciding[m].margin > 1, deciding[m],
                   "draw inputs at scales that make the output vary by far more than atol, or "
                   "tighten the tolerance");
    }
}

static void report_bound(const audit *self, const job_report *report)
{
    const case_report *closest = NULL;
    for (size_t i = 0; i < report->case_count; i++) {
        const case_report *entry = &report->cases[i];
        if (entry->timed && (!closest || entry->bound_us / entry->times.baseline_us >
                                             closest->bound_us / closest->times.baseline_us))
            closest = entry;
    }
    AUTO_FREE char *detail =
        closest ? text_format("%.1f µs against %.1f µs in case %s", closest->bound_us,
                              closest->times.baseline_us, closest->spec->name)
                : text_format("suite %s has no timed case", report->suite);
    bool below = closest && closest->bound_us < closest->times.baseline_us;
    checklist_add(self->found,
                  (checklist_item){
                      .status = checklist_passes_if(below),
                      .name = "the bound is below the baseline",
                      .detail = detail,
                      .remedy = closest ? "flops and bytes must count only what no kernel can avoid"
                                        : "give at least one public case \"calls\""});
}

/* A NULL `path` is the baseline. */
static void try_kernel(const audit *self, const char *claim, const char *path)
{
    const device *host = device_cpu();
    AUTO_FREE char *seed = text_format("%" PRIu64, self->seed);
    AUTO_FREE char *baseline =
        text_format("%s/%s", self->target->folder, host->kind->baseline_file);
    CLEANUP(request_free)
    job_request request = {.seed = seed,
                           .sizes = self->sizes,
                           .limits = settings_default_limits(),
                           .of_baseline = !path,
                           .measures_error = true};
    /* A starter's time is of no interest, and the least count of calls gives the baseline's. */
    request.limits.timing_s = request.limits.retime_s = 0;
    CLEANUP(buffer_free) buffer content = {0};
    errmsg error;
    job_plan plan;
    bool is_reference = !path && problem_is_python(self->target);
    path = path ? path : baseline;
    bool readable =
        is_reference || file_read(path, (size_t)request.limits.source_bytes, &content, &error);
    if (is_reference)
        buffer_printf(&content, "/* The job runs the baseline in place of this. */");
    sources_add(&request.sources, basename(path), content.data, content.size);
    if (!readable || !plan_job(&request, self->target, &plan, &error)) {
        require(self, claim, false, &error, "add it, or correct it");
        return;
    }
    CLEANUP(report_free) job_report report;
    job_run(&request, self->target, &plan, NULL, &report);
    extreme worst = {-1, NULL};
    for (size_t i = 0; i < report.case_count; i++) {
        if (report.cases[i].worst_error > worst.margin)
            worst = (extreme){report.cases[i].worst_error, report.cases[i].spec->name};
    }
    /* The job also fails when the bound is too high, which is another claim. */
    bool passed = report.case_count >= plan.suite->case_count &&
                  report.cases[report.case_count - 1].verdict == VERDICT_ACCEPTED;
    if (passed && !self->plugin)
        require(self, claim, true, &error, NULL);
    else if (passed)
        add_margin(self, claim, true, worst, NULL);
    else
        require(self, claim, false, &report.result.message,
                "correct it or the reference; if both are right, the tolerance is too tight");
    if (passed && request.of_baseline)
        report_bound(self, &report);
}

/* On `emu`, so that an author needs no card to learn that it is wrong. */
static void try_torch_baseline(const audit *self)
{
    static const char claim[] = PROBLEM_TORCH_BASELINE " passes";
    AUTO_FREE char *path = text_format("%s/" PROBLEM_TORCH_BASELINE, self->target->folder);
    errmsg said;
    if (!file_exists(path))
        return;
    CLEANUP(program_free) program unused = {0};
    if (!interpreter_prepare(NULL, "torch", &unused, &said)) {
        checklist_add(self->found, (checklist_item){CHECKLIST_WARNING, claim, "it was not tried",
                                                    said.text, false, 0});
        return;
    }
    job_request request = probe_request(device_find("emu", &said));
    request.of_baseline = true;
    request.language = "triton";
    request.suite = problem_find_suite(self->target, "tiny", &said) ? "tiny" : "small";
    CLEANUP(report_free) job_report report = {0};
    bool passed = probe_file_gets(VERDICT_ACCEPTED, self->target, request, path, &report, &said);
    require(self, claim, passed, &said, "correct it: accelerators cannot score without it");
}

static void try_starters(const audit *self)
{
    AUTO_FREE char *folder = text_format("%s/starters", self->target->folder);
    CLEANUP(text_list_free) text_list names = {0};
    errmsg none;
    file_list(folder, &names, &none);
    size_t tried = 0;
    for (size_t i = 0; i < names.count; i++) {
        const language *own = language_of_file(names.items[i]);
        if (!own || !own->compiler)
            continue;
        AUTO_FREE char *path = text_format("%s/%s", folder, names.items[i]);
        AUTO_FREE char *claim = text_format("%s passes", names.items[i]);
        try_kernel(self, claim, path);
        tried++;
    }
    if (tried == 0 && self->plugin)
        checklist_add(self->found,
                      (checklist_item){.status = CHECKLIST_WARNING,
                                       .name = "a starter passes",
                                       .detail = "there is none",
                                       .remedy = "write starters/starter.c for 'kjudge init'"});
}

static bool validate_reference(audit *self, const problem_suite *suite)
{
    errmsg error;
    /* This work would disturb a timed job. */
    CLEANUP(lock_release) device_lock lock;
    bool locked = lock_take(&lock, device_cpu(), false, &error);
    confinement rules = {.limits = settings_default_limits()};
    rules.deadline_ns = clock_after_s(rules.limits.job_s);
    self->plugin = locked ? problem_code_plugin(self->target, &rules, &error) : NULL;
    extreme deciding[MUTANT_COUNT] = {0};
    if (!require(self, "the reference builds", self->plugin, &error, "correct reference.c"))
        return false;
    AUTO_FREE problem_case *resized = sizes_apply(self->sizes, suite, &error);
    suite = &(problem_suite){suite->name, resized, suite->case_count};
    if (!require(self, "every case can be drawn",
                 resized && hidden_cases_can_be_drawn(self, &error), &error,
                 "correct problem.json") ||
        !require(self, "the reference is finite and repeatable",
                 try_mutants(self, suite, deciding, &error), &error,
                 "correct reference.c, or the scales of the inputs"))
        return false;
    report_mutants(self, deciding);
    return true;
}

static bool validate_reference_in_python(const audit *self, const problem_suite *suite)
{
    errmsg error;
    return require(self, "every case can be drawn", hidden_cases_can_be_drawn(self, &error), &error,
                   "correct problem.json") &&
           validate_python(self->target, suite, self->sizes, self->found);
}

void validate_problem(const problem *target, const problem_suite *suite, const char *sizes,
                      uint64_t seed, checklist *found)
{
    /* Another judge's problem has no baseline or starter of its own to try. */
    if (target->format) {
        validate_python(target, suite, sizes, found);
        return;
    }
    audit self = {.target = target, .sizes = sizes, .seed = seed, .found = found};
    if (target->has_python_reference ? !validate_reference_in_python(&self, suite)
                                     : !validate_reference(&self, suite))
        return;
    try_kernel(&self, "the baseline passes", NULL);
    try_torch_baseline(&self);
    try_starters(&self);
}
