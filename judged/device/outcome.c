#include "judged/device/outcome.h"

#include "common/clock.h"
#include "judged/device/cores.h"

confinement confinement_for_trusted(const confinement *rules)
{
    confinement roomy = *rules;
    roomy.limits = settings_default_limits();
    roomy.limits.job_s = rules->limits.job_s; /* which the deadline still stands for */
    return roomy;
}

sandbox_limits confinement_limits(const confinement *rules, double memory_bytes)
{
    return (sandbox_limits){
        .memory_bytes = (size_t)memory_bytes,
        .threads = (size_t)rules->limits.threads + 2 * (size_t)cores_plan()->device_count,
        .disk_bytes = (size_t)rules->limits.disk_bytes,
        .output_bytes = (size_t)rules->limits.output_bytes,
    };
}

int64_t confinement_deadline(const confinement *rules, double seconds)
{
    int64_t own_ns = clock_after_s(seconds);
    return own_ns < rules->deadline_ns ? own_ns : rules->deadline_ns;
}

bool confinement_in_time(const confinement *rules, outcome *result)
{
    return clock_now_ns() < rules->deadline_ns ||
           REJECT(result, VERDICT_TIME_LIMIT, "the job took longer than the limit of %g s",
                  rules->limits.job_s);
}
