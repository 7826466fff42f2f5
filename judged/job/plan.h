/* Checks a request against its problem and this host, and fills in what it leaves open. */
#pragma once

#include "judged/build/language.h"
#include "judged/job/context.h"

/* A failure is the asker's mistake, and says how to correct it. */
bool plan_job(const job_request *request, const problem *target, job_plan *plan, errmsg *error);

/* Only as far as the language and the device, whose settings may then complete the request. */
bool plan_device(const job_request *request, job_plan *plan, errmsg *error);
