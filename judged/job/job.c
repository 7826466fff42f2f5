#include "judged/job/job.h"

#include <assert.h>
#include <math.h>

#include "judged/build/prototype.h"

void job_run(const job_request *request, const problem *target, const job_plan *plan,
             job_listener *listener, job_report *report)
{
    job_context job = context_begin(request, target, plan, listener, report);
    bool passed = plan->mode->run(&job);
    /* No step accepts, and a job that failed has no score. */
    assert(report->result.verdict != VERDICT_ACCEPTED && (passed || isnan(report->score)));
    if (passed)
        report->result = (outcome){.verdict = VERDICT_ACCEPTED};
    verdict found = report->result.verdict;
    if ((found == VERDICT_RUNTIME_ERROR || found == VERDICT_WRONG_ANSWER) &&
        !plan->language->python)
        prototype_explain(target, &request->sources, &report->result.message);
}

void job_refuse(const job_request *request, const errmsg *why, job_report *report)
{
    *report = (job_report){.result = {VERDICT_JUDGE_ERROR, *why},
                           .score = NAN,
                           .problem = request->problem ? basename(request->problem) : NULL,
                           .language = request->language,
                           .device = request->device,
                           .mode = request->mode,
                           .sandboxed = !request->no_sandbox};
}
