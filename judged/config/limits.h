/* A job's limits and a device's peaks, as the settings and a job's request both give them. */
#pragma once

#include "common/json.h"

typedef struct {
    double files;
    double source_bytes;
    double compile_s;
    double compile_memory_bytes;
    double call_s;
    double job_s;
    double timing_s;     /* past this, a case gets fewer timed calls */
    double retime_s;     /* within this, a busy host's cases are timed again */
    double memory_bytes; /* on top of twice the tensors' bytes */
    double threads;      /* on top of two for each core */
    double disk_bytes;
    double output_bytes;
    double emu_call_s;
} job_limits;

/* Zero where not known. */
typedef struct {
    double gflops;
    double gb_per_s;
} device_peaks;

job_limits settings_default_limits(void);

/* Both change only what the object names, and nothing if it is absent. */
void settings_read_limits(json_at at, job_limits *limits);
void settings_read_peaks(json_at at, device_peaks *peaks);

cJSON *settings_limits_json(const job_limits *limits);
cJSON *settings_peaks_json(device_peaks peaks);
