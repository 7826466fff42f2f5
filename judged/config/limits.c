#include "judged/config/limits.h"

#include <stddef.h>

#include "common/text.h"

#define MB 0x1p20

static const struct {
    const char *name;
    size_t offset;
    double unit, standard, min, max;
    bool whole;
} limit_fields[] = {
    {"files", offsetof(job_limits, files), 1, 64, 1, 512, true},
    {"source_mb", offsetof(job_limits, source_bytes), MB, 4, 0.001, 64, false},
    {"compile_s", offsetof(job_limits, compile_s), 1, 120, 0.1, 86400, false},
    {"compile_memory_mb", offsetof(job_limits, compile_memory_bytes), MB, 4096, 16, 1e7, false},
    {"call_s", offsetof(job_limits, call_s), 1, 10, 0.1, 86400, false},
    {"emu_call_s", offsetof(job_limits, emu_call_s), 1, 120, 0.1, 86400, false},
    {"job_s", offsetof(job_limits, job_s), 1, 1800, 1, 604800, false},
    {"timing_s", offsetof(job_limits, timing_s), 1, 20, 0, 86400, false},
    {"retime_s", offsetof(job_limits, retime_s), 1, 10, 0, 86400, false},
    {"memory_mb", offsetof(job_limits, memory_bytes), MB, 4096, 16, 1e7, false},
    {"threads", offsetof(job_limits, threads), 1, 128, 8, 65536, true},
    {"disk_mb", offsetof(job_limits, disk_bytes), MB, 256, 8, 1e6, false},
    {"output_mb", offsetof(job_limits, output_bytes), MB, 1, 0.001, 64, false},
};

static double *limit_at(job_limits *limits, size_t field)
{
    return (double *)((char *)limits + limit_fields[field].offset);
}

job_limits settings_default_limits(void)
{
    job_limits limits = {0};
    for (size_t i = 0; i < COUNT_OF(limit_fields); i++)
        *limit_at(&limits, i) = limit_fields[i].standard * limit_fields[i].unit;
    return limits;
}

void settings_read_limits(json_at at, job_limits *limits)
{
    if (!json_present(at))
        return;
    CLEANUP(buffer_free) buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(limit_fields); i++)
        buffer_printf(&names, "%s%s", i ? " " : "", limit_fields[i].name);
    json_object(at, names.data, COUNT_OF(limit_fields));
    for (size_t i = 0; i < COUNT_OF(limit_fields); i++) {
        json_at field = json_field(at, limit_fields[i].name);
        if (!json_present(field))
            continue;
        double min = limit_fields[i].min, max = limit_fields[i].max;
        if (limit_fields[i].whole)
            json_integer(field, (int64_t)min, (int64_t)max);
        *limit_at(limits, i) = json_number(field, min, max) * limit_fields[i].unit;
    }
}

cJSON *settings_limits_json(const job_limits *limits)
{
    job_limits copy = *limits;
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(limit_fields); i++)
        json_add_number(object, limit_fields[i].name, *limit_at(&copy, i) / limit_fields[i].unit);
    return object;
}

void settings_read_peaks(json_at at, device_peaks *peaks)
{
    if (!json_present(at))
        return;
    json_object(at, "gflops gb_per_s", 2);
    if (json_present(json_field(at, "gflops")))
        peaks->gflops = json_number(json_field(at, "gflops"), 1e-3, 1e9);
    if (json_present(json_field(at, "gb_per_s")))
        peaks->gb_per_s = json_number(json_field(at, "gb_per_s"), 1e-3, 1e9);
}

cJSON *settings_peaks_json(device_peaks peaks)
{
    cJSON *object = cJSON_CreateObject();
    if (peaks.gflops > 0)
        json_add_number(object, "gflops", peaks.gflops);
    if (peaks.gb_per_s > 0)
        json_add_number(object, "gb_per_s", peaks.gb_per_s);
    return object;
}
