#include "judged/peaks.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "common/clock.h"
#include "common/file.h"
#include "judged/bursts.h"
#include "judged/cores.h"
#include "judged/evict.h"

enum { KINDS = 4, REPEATS = 25, BURSTS = KINDS * REPEATS };

typedef struct {
    atomic_int arrivals;
    atomic_int size; /* 0 until every thread has been started */
} crew;

typedef struct {
    crew *crew;
    pthread_t thread;
    int64_t began_ns[BURSTS], ended_ns[BURSTS];
    double work[BURSTS];
} member;

static void meet(crew *all, int *meetings)
{
    all->arrivals++;
    ++*meetings;
    while (all->size == 0 || all->arrivals < all->size * *meetings)
        clock_relax();
}

static void *run_bursts(void *context)
{
    member *self = context;
    const burst_set *bursts = bursts_for_this_cpu();
    const size_t floats = 3 * (size_t)BURST_FLOATS;
    AUTO_FREE float *arrays = memory_require(aligned_alloc(64, floats * sizeof(float)));
    for (size_t i = 0; i < floats; i++)
        arrays[i] = 0.5F;
    for (int i = 0, meetings = 0; i < BURSTS; i++) {
        int kind = i % KINDS;
        /* As cold as a kernel's tensors are. */
        if (kind > 0)
            evict_range(arrays, floats * sizeof(float));
        meet(self->crew, &meetings);
        self->began_ns[i] = clock_now_ns();
        self->work[i] = (kind == 0 ? bursts->multiply_add : bursts->memory[kind - 1])(
            arrays, arrays + BURST_FLOATS, arrays + 2 * (size_t)BURST_FLOATS);
        self->ended_ns[i] = clock_now_ns();
        meet(self->crew, &meetings);
    }
    return NULL;
}

/* Of all cores together, in 10^9 a second. */
static double burst_rate(const member *members, int count, int index)
{
    int64_t began_ns = INT64_MAX, ended_ns = 0;
    double work = 0;
    for (int i = 0; i < count; i++) {
        began_ns = members[i].began_ns[index] < began_ns ? members[i].began_ns[index] : began_ns;
        ended_ns = members[i].ended_ns[index] > ended_ns ? members[i].ended_ns[index] : ended_ns;
        work += members[i].work[index];
    }
    return round(10 * work / (double)(ended_ns - began_ns)) / 10;
}

static bool raise_by_measuring(device_peaks *peaks, errmsg *error)
{
    int wanted = cores_plan()->device_count, count = 0;
    AUTO_FREE member *members = memory_alloc((size_t)wanted, sizeof *members);
    crew all = {0};
    for (; count < wanted; count++) {
        members[count].crew = &all;
        if (!cores_start_thread(count, run_bursts, &members[count], &members[count].thread)) {
            errmsg_set(error, "cannot start a thread to measure the peaks: %m");
            break;
        }
    }
    all.size = count;
    for (int i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    for (int i = 0; count == wanted && i < BURSTS; i++) {
        double *peak = i % KINDS == 0 ? &peaks->gflops : &peaks->gb_per_s;
        *peak = fmax(*peak, burst_rate(members, count, i));
    }
    return count == wanted;
}

bool peaks_of_cpu(bool afresh, device_peaks *peaks, errmsg *error)
{
    /* The cache only saves time: without it, each job measures. */
    errmsg ignored;
    AUTO_FREE char *folder = file_cache_folder(&ignored);
    AUTO_FREE char *path = folder ? text_format("%s/peaks.json", folder) : NULL;
    AUTO_JSON cJSON *by_model = path ? json_parse_file(path, &ignored) : NULL;
    *peaks = (device_peaks){0};
    settings_read_peaks(json_field(json_root(by_model, &ignored), cores_model()), peaks);
    if (!afresh && !errmsg_is_set(&ignored) && peaks->gflops > 0 && peaks->gb_per_s > 0)
        return true;
    if (!raise_by_measuring(peaks, error))
        return false;

    if (!cJSON_IsObject(by_model)) {
        cJSON_Delete(by_model);
        by_model = cJSON_CreateObject();
    }
    cJSON_DeleteItemFromObjectCaseSensitive(by_model, cores_model());
    cJSON_AddItemToObject(by_model, cores_model(), settings_peaks_json(*peaks));
    AUTO_FREE char *text = json_print(by_model);
    if (path)
        file_replace(path, text, strlen(text), 0644, &ignored);
    return true;
}
