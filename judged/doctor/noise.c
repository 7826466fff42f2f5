#include "judged/doctor/noise.h"

#include <math.h>
#include <string.h>
#include <uv.h>

#include "common/clock.h"
#include "common/file.h"
#include "judged/device/cores.h"

static void warn_if(checklist *found, bool noisy, const char *name, const char *detail,
                    const char *remedy)
{
    checklist_add(found, (checklist_item){.status = noisy ? CHECKLIST_WARNING : CHECKLIST_OK,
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
static void examine_load(checklist *found)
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

static void examine_frequency(checklist *found)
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

enum { LOOPS = 500, ADDITIONS = 50000 };

/* Independent additions fill the core's issue slots, so they slow as soon as it is shared. */
static void *time_loops(void *samples_ns)
{
    for (int loop = 0; loop < LOOPS; loop++) {
        uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
        int64_t began_ns = clock_now_ns();
        for (int i = 0; i < ADDITIONS; i++) {
            a++, b++, c++, d++, e++, f++;
            __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
        }
        ((double *)samples_ns)[loop] = (double)(clock_now_ns() - began_ns);
        uv_sleep(1);
    }
    return NULL;
}

/* On a virtual machine another guest may have the core's other hardware thread, which no count of
 * load inside this one shows. */
static void examine_speed(checklist *found)
{
    double samples_ns[LOOPS];
    pthread_t thread;
    if (!cores_start_thread(0, time_loops, samples_ns, &thread))
        return;
    pthread_join(thread, NULL);
    double best_ns = INFINITY, slow = 0;
    for (int i = 0; i < LOOPS; i++)
        best_ns = fmin(best_ns, samples_ns[i]);
    for (int i = 0; i < LOOPS; i++)
        slow += samples_ns[i] > 1.2 * best_ns;
    AUTO_FREE char *detail =
        text_format("%.0f%% of runs of a fixed loop were over 20%% slower than "
                    "the best",
                    100 * slow / LOOPS);
    warn_if(found, slow > LOOPS / 10.0, "the core's speed is steady", detail,
            "scores will vary by a few points: judge on a host whose cores no other guest shares");
}

void noise_examine(checklist *found)
{
    warn_if(found, cores_plan()->shared, "the judge has a core of its own", cores_model(),
            "the clock is coarse: give kjudge at least two cores");
    examine_load(found);
    examine_frequency(found);
    examine_speed(found);
}
