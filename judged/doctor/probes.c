#include "judged/doctor/probes.h"

#include <math.h>
#include <string.h>

#include "common/file.h"
#include "judged/build/language.h"

job_request probe_request(const device *host)
{
    return (job_request){.device = host->name,
                         .mode = "test",
                         .builds_afresh = true,
                         .limits = settings_default_limits()};
}

static bool gets(verdict expected, const problem *target, job_request *request, job_report *report,
                 errmsg *said)
{
    job_plan plan;
    if (plan_job(request, target, &plan, said))
        job_run(request, target, &plan, NULL, report);
    else
        job_refuse(request, said, report);
    request_free(request);
    report->sources = NULL;
    const char *message = report->result.message.text;
    errmsg_set(said, "%s%s%s", verdict_name(report->result.verdict), *message ? ": " : "", message);
    return report->result.verdict == expected;
}

bool probe_gets(verdict expected, const problem *target, job_request request, const char *source,
                job_report *report, errmsg *said)
{
    sources_add(&request.sources, "kernel.c", source, strlen(source));
    return gets(expected, target, &request, report, said);
}

bool probe_file_gets(verdict expected, const problem *target, job_request request, const char *path,
                     job_report *report, errmsg *said)
{
    CLEANUP(buffer_free) buffer source = {0};
    if (!file_read(path, (size_t)request.limits.source_bytes, &source, said))
        return false;
    sources_add(&request.sources, basename(path), source.data, source.size);
    return gets(expected, target, &request, report, said);
}

bool probe_starter_passes(const problem *target, const language *own, const device *host,
                          const char *timed_case, errmsg *said)
{
    const source_file *starter = language_starter(own, target, host->kind);
    if (!starter)
        return FAIL(said, "the problem has no starter");
    job_request request = probe_request(host);
    request.language = own->name;
    request.suite = timed_case ? "small" : "tiny";
    request.mode = timed_case ? "ranked" : "test";
    request.only_case = timed_case;
    request.limits.timing_s = request.limits.retime_s = 0;
    sources_add(&request.sources, basename(starter->name), starter->bytes, starter->size);
    CLEANUP(report_free) job_report report = {0};
    return gets(VERDICT_ACCEPTED, target, &request, &report, said);
}

void probe_spins(const job_report *report, checklist *found)
{
    bool is_outside = text_equal(report->clock, "outside");
    for (size_t i = 0; i < report->case_count; i++) {
        const case_report *entry = &report->cases[i];
        double spin_us, read_us = entry->times.kernel_us;
        expression_evaluate("spin_us", &entry->values, &spin_us, &(errmsg){0});
        AUTO_FREE char *name = text_format("%s reads a spin of %g µs",
                                           is_outside ? "the clock" : report->device, spin_us);
        AUTO_FREE char *detail = is_outside ? text_format("%.1f µs, after a floor of %.1f µs",
                                                          read_us, entry->times.floor_us)
                                            : text_format("%.1f µs", read_us);
        /* Noise makes a reading long. One that is far too short means a false score. */
        checklist_status status = fabs(read_us - spin_us) <= fmax(2, spin_us / 100) ? CHECKLIST_OK
                                  : read_us > spin_us / 2 ? CHECKLIST_WARNING
                                                          : CHECKLIST_FAILED;
        checklist_add(found, (checklist_item){status, name, detail,
                                              "that is off by more than 2 µs and 1%: stop other "
                                              "programs, or judge on a host of its own",
                                              false, 0});
    }
}
