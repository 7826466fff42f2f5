#include "judged/doctor/cards.h"

#include <string.h>

#include "common/file.h"
#include "judged/build/language.h"
#include "judged/device/lock.h"
#include "judged/doctor/probes.h"
#include "judged/measure/self_check.h"

static bool passes_self_check(const device *host, checklist *found)
{
    confinement rules = {.limits = settings_default_limits()};
    errmsg said;
    errmsg_set(&said, "%s, %s", host->model, host->card->architecture);
    CLEANUP(lock_release) device_lock lock;
    bool holds = lock_take(&lock, host, false, &said) && self_check_run(host, 0, &rules, &said);
    AUTO_FREE char *name = text_format("%s works in the sandbox", host->name);
    checklist_add(found,
                  (checklist_item){
                      .status = checklist_passes_if(holds),
                      .name = name,
                      .detail = said.text,
                      .remedy = "if 'kjudge devices --check --no-sandbox' passes, the sandbox "
                                "lacks a file that the driver needs; otherwise see to the driver"});
    return holds;
}

/* A host need not take every language, so one that it lacks is only a warning. */
static bool accepts_starter(const device *host, const language *own, const problem *sample,
                            checklist *found)
{
    errmsg said;
    bool holds = probe_starter_passes(sample, own, host, NULL, &said);
    AUTO_FREE char *name = text_format("%s accepts a right kernel in %s", host->name, own->name);
    checklist_add(found,
                  (checklist_item){.status = holds ? CHECKLIST_OK : CHECKLIST_WARNING,
                                   .name = name,
                                   .detail = said.text,
                                   .remedy = "kernels in that language cannot be judged there"});
    return holds;
}

static const char only_test_mode[] = "until that is fixed, only test mode works there";

/* For a card that has no timer to spin on: this proves the driver's records and the baseline. */
static void examine_ranking(const device *host, const language *own, const problem *sample,
                            checklist *found)
{
    errmsg said;
    bool holds = probe_starter_passes(sample, own, host, "256x1024", &said);
    AUTO_FREE char *name = text_format("%s ranks a kernel", host->name);
    checklist_add(found, (checklist_item){.status = holds ? CHECKLIST_OK : CHECKLIST_WARNING,
                                          .name = name,
                                          .detail = said.text,
                                          .remedy = only_test_mode});
}

/* This also proves the PyTorch baseline and the peaks. */
static void examine_clock(const device *host, const problem *probe, checklist *found)
{
    job_request request = probe_request(host);
    request.mode = "ranked";
    request.suite = "device_clock";
    AUTO_FREE char *path = text_format("%s/%s", probe->folder, host->kind->spin_file);
    AUTO_FREE char *name = text_format("%s times a known spin", host->name);
    CLEANUP(report_free) job_report report = {0};
    errmsg said;
    if (probe_file_gets(VERDICT_ACCEPTED, probe, request, path, &report, &said))
        probe_spins(&report, found);
    else
        checklist_add(found, (checklist_item){.status = CHECKLIST_WARNING,
                                              .name = name,
                                              .detail = said.text,
                                              .remedy = only_test_mode});
}

static bool is_first_of_its_model(size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (text_equal(device_at(i)->model, device_at(index)->model))
            return false;
    }
    return true;
}

/* Its jobs would otherwise go to the emulator with no word of why. A login node may have a driver
 * and no card, so this is only a warning. */
static void examine_driver(const device_kind *kind, checklist *found)
{
    const device *cards;
    errmsg why;
    if (!kind->selector || device_list(kind, &cards, &why) > 0 || strstr(why.text, CARD_NO_DRIVER))
        return;
    AUTO_FREE char *name = text_format("the %s driver shows a card", kind->name);
    checklist_add(found, (checklist_item){.status = CHECKLIST_WARNING,
                                          .name = name,
                                          .detail = why.text,
                                          .remedy = "no job can use a card of that kind here"});
}

static void examine_language(const device *host, const language *own, const problem *sample,
                             const problem *probe, checklist *found)
{
    /* Python is optional where nothing is scored. */
    bool is_python = own->python;
    if (!language_runs_on(own, host->kind) || !language_starter(own, sample, host->kind) ||
        (is_python && !host->card))
        return;
    if (!accepts_starter(host, own, sample, found) || is_python || !host->card)
        return;
    if (host->kind->spin_file)
        examine_clock(host, probe, found);
    else
        examine_ranking(host, own, sample, found);
}

void doctor_examine_cards(const problem *probe, checklist *found)
{
    for (size_t i = 0; device_kind_at(i); i++)
        examine_driver(device_kind_at(i), found);
    /* Its failure to load has been reported with the other problems'. */
    CLEANUP(problem_free_at) problem *sample = problem_open("fused_add_rmsnorm", &(errmsg){0});
    for (size_t i = 0; device_at(i); i++) {
        const device *host = device_at(i);
        if (host == device_cpu() || (host->card && !passes_self_check(host, found)) ||
            !is_first_of_its_model(i))
            continue;
        for (size_t j = 0; sample && language_at(j); j++)
            examine_language(host, language_at(j), sample, probe, found);
    }
}
