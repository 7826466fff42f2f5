#include "judged/device/cores.h"

#include <errno.h>
#include <string.h>
#include <uv.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/parallel.h"

/* The other hardware threads of a core, from a list such as "0,64" or "0-1". */
static void remove_siblings(int core, cpu_set_t *cores)
{
    AUTO_FREE char *path =
        text_format("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", core);
    CLEANUP(buffer_free) buffer list = {0};
    errmsg unknown;
    if (!file_read(path, 4096, &list, &unknown))
        return;
    char *at = list.data;
    do {
        long first = strtol(at, &at, 10), last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        for (long sibling = first; sibling <= last; sibling++)
            CPU_CLR(sibling, cores);
    } while (*at++ == ',');
}

const core_plan *cores_plan(void)
{
    static core_plan plan;
    if (plan.device_count)
        return &plan;
    sched_getaffinity(0, sizeof plan.all, &plan.all);
    int first = 0;
    while (first < CPU_SETSIZE - 1 && !CPU_ISSET(first, &plan.all))
        first++;
    CPU_SET(first, &plan.judge);
    CPU_XOR(&plan.device, &plan.all, &plan.judge);
    /* The judge spins, which would slow a kernel's thread on the same physical core. */
    cpu_set_t apart = plan.device;
    remove_siblings(first, &apart);
    if (CPU_COUNT(&apart) > 0)
        plan.device = apart;
    plan.shared = CPU_COUNT(&plan.device) == 0;
    if (plan.shared)
        plan.device = plan.judge;
    plan.device_count = CPU_COUNT(&plan.device);
    return &plan;
}

const char *cores_model(void)
{
    static char *model;
    if (model)
        return model;
    const core_plan *plan = cores_plan();
    uv_cpu_info_t *cpus = NULL;
    int count = 0;
    uv_cpu_info(&cpus, &count);
    const char *name = count > 0 ? cpus[0].model : "unknown";
    int length = (int)strlen(name);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    model = text_format("%.*s, %d %s", length, name, plan->device_count,
                        plan->shared              ? "shared core"
                        : plan->device_count == 1 ? "core"
                                                  : "cores");
    uv_free_cpu_info(cpus, count);
    return model;
}

void cores_pin_judge(void)
{
    const core_plan *plan = cores_plan();
    parallel_start();
    sched_setaffinity(0, sizeof plan->judge, &plan->judge);
}

void cores_unpin_judge(void)
{
    sched_setaffinity(0, sizeof(cpu_set_t), &cores_plan()->all);
}

bool cores_start_thread(int index, void *(*body)(void *), void *context, pthread_t *thread)
{
    cpu_set_t own;
    CPU_ZERO(&own);
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &cores_plan()->device) && index-- == 0)
            CPU_SET(core, &own);
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof own, &own);
    int status = pthread_create(thread, &attributes, body, context);
    pthread_attr_destroy(&attributes);
    errno = status;
    return status == 0;
}
