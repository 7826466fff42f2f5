/* What an organiser may set, in one JSON file. docs/settings.md defines the fields. */
#pragma once

#include "common/json.h"
#include "common/text.h"
#include "judged/config/server_settings.h"

typedef struct {
    double files;
    double source_bytes;
    double compile_s;
    double compile_memory_bytes;
    double call_s;
    double job_s;
    double timing_s;     /* past this, a case gets fewer timed calls */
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

typedef struct {
    char *name;            /* on its own host */
    char *label;           /* what a server calls it; no two are the same */
    char *suite;           /* NULL for the device's default */
    char *timing, *python; /* as in a job's request */
    device_peaks peaks;
    int slots;

    text_list launcher; /* the words before kjudge's own; none for a device of this host */
    char *program;      /* kjudge on the other host; NULL for the same path as here */
    double silence_s;   /* after which a node that has a job is taken for lost */
    double wait_s;      /* in the launcher's queue, after which another device may have the job */
} device_settings;

typedef struct {
    job_limits limits;
    server_settings server;
    text_list problem_folders; /* absolute */
    device_settings *devices;  /* none where the file lists none */
    size_t device_count;
} settings;

/* The defaults, changed by the file at `path` unless that is NULL. Free it even after a failure. */
bool settings_load(const char *path, settings *self, errmsg *error);
void settings_free(settings *self);

/* Where they list no device, lists every one of this host. */
void settings_list_own_devices(settings *self);

/* Whether any device has no launcher. */
bool settings_judge_here(const settings *self);

/* The first of that name, one without a launcher before any with; or NULL. */
const device_settings *settings_for_device(const settings *self, const char *name);

job_limits settings_default_limits(void);

/* Both change only what the object names, and nothing if it is absent. */
void settings_read_limits(json_at at, job_limits *limits);
void settings_read_peaks(json_at at, device_peaks *peaks);

cJSON *settings_limits_json(const job_limits *limits);
cJSON *settings_peaks_json(device_peaks peaks);
