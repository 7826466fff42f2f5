#include "judged/noise.h"

#include <string.h>
#include <uv.h>

#include "common/file.h"
#include "judged/cores.h"

static void warn_if(findings *found, bool noisy, const char *name, const char *detail,
                    const char *remedy)
{
    findings_add(found, (finding){.status = noisy ? FINDING_WARNING : FINDING_OK,
                                  .name = name,
                                  .detail = detail,
                                  .remedy = remedy});
}

static double busy_milliseconds(void)
{
    uv_cpu_info_t *cpus = NULL;
    int count = 0;
    double busy = 0;
    uv_cpu_info(&cpus, &count);
    for (int i = 0; i < count; i++)
        busy += (double)(cpus[i].cpu_times.user + cpus[i].cpu_times.nice + cpus[i].cpu_times.sys);
    uv_free_cpu_info(cpus, count);
    return busy;
}

/* On any core: the others share memory bandwidth with ours. */
static void examine_load(findings *found)
{
    enum { WATCH_MS = 300 };
    double before = busy_milliseconds();
    uv_sleep(WATCH_MS);
    double cores = (busy_milliseconds() - before) / WATCH_MS;
    AUTO_FREE char *detail = text_format("other programs keep %.1f cores busy", cores);
    warn_if(found, cores > 0.2, "the host is idle", detail,
            "times will vary: stop them, or judge on a host of its own");
}

/* Empty if the host has no such setting. The caller frees it. */
static char *read_setting(const char *name)
{
    AUTO_FREE char *path = text_format("/sys/devices/system/cpu/%s", name);
    CLEANUP(buffer_free) buffer content = {0};
    errmsg absent;
    file_read(path, 4096, &content, &absent);
    return text_format("%.*s", (int)strcspn(buffer_text(&content), "\n"), buffer_text(&content));
}

static void examine_frequency(findings *found)
{
    int core = 0;
    while (!CPU_ISSET(core, &cores_plan()->device))
        core++;
    AUTO_FREE char *name = text_format("cpu%d/cpufreq/scaling_governor", core);
    AUTO_FREE char *governor = read_setting(name);
    AUTO_FREE char *boost = read_setting("cpufreq/boost");
    AUTO_FREE char *no_turbo = read_setting("intel_pstate/no_turbo");
    bool boosts = text_equal(boost, "1") || text_equal(no_turbo, "0");
    AUTO_FREE char *detail =
        *governor
            ? text_format("the governor is %s, and boost is %s", governor, boosts ? "on" : "off")
            : text_copy("the host shows no frequency control, as on a virtual machine");
    warn_if(found, *governor && (boosts || !text_equal(governor, "performance")),
            "the frequency is steady", detail,
            "times will vary: run 'cpupower frequency-set -g performance', and turn boost off");
}

void noise_examine(findings *found)
{
    warn_if(found, cores_plan()->shared, "the judge has a core of its own", cores_model(),
            "the clock is coarse: give kjudge at least two cores");
    examine_load(found);
    examine_frequency(found);
}
