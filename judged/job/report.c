#include "judged/job/report.h"

#include <inttypes.h>
#include <math.h>

#include "common/base64.h"
#include "scoring/score.h"

/* Of each log, so that reports stay small enough to store and send by the thousand. */
enum { SHOWN_BYTES = 64 << 10 };

static void add_log(cJSON *object, const char *key, const buffer *log)
{
    size_t shown = log->size < SHOWN_BYTES ? log->size : SHOWN_BYTES;
    AUTO_FREE char *start = text_printable(log->data, shown);
    AUTO_FREE char *text = shown < log->size
                               ? text_format("%s\n[%zu more bytes]\n", start, log->size - shown)
                               : TAKE(start);
    cJSON_AddStringToObject(object, key, text);
}

static double to_ns(double microseconds)
{
    return round(microseconds * 1e3) / 1e3;
}

static double speedup_of(const case_report *entry)
{
    return entry->times.baseline_us / entry->times.kernel_us;
}

/* The geometric mean over the timed cases; NaN without a score. */
static double mean_speedup(const job_report *self)
{
    double logarithms = 0, count = 0;
    for (size_t i = 0; i < self->case_count; i++) {
        logarithms += self->cases[i].timed ? log(speedup_of(&self->cases[i])) : 0;
        count += self->cases[i].timed;
    }
    return isnan(self->score) ? NAN : round(exp(logarithms / count) * 1e4) / 1e4;
}

static void add_times(cJSON *object, const case_report *entry)
{
    const case_reading *times = &entry->times;
    const struct {
        const char *key;
        double value;
    } fields[] = {
        {"time_us", to_ns(times->kernel_us)},   {"baseline_us", to_ns(times->baseline_us)},
        {"bound_us", to_ns(entry->bound_us)},   {"score", score_round(entry->score)},
        {"mean_us", to_ns(times->kernel.mean)}, {"median_us", to_ns(times->kernel.median)},
        {"floor_us", to_ns(times->floor_us)},   {"calls", times->calls},
        {"control_us", times->control_us},      {"speedup", round(speedup_of(entry) * 1e4) / 1e4},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_add_number(object, fields[i].key, entry->timed ? fields[i].value : NAN);
    const double interval[] = {to_ns(times->interval_us[0]), to_ns(times->interval_us[1])};
    cJSON_AddItemToObject(object, "ci_us",
                          entry->timed ? cJSON_CreateDoubleArray(interval, 2) : cJSON_CreateNull());
}

static void add_analysis(cJSON *object, const case_report *entry)
{
    double share = bottleneck_share_of_peak(entry->times.kernel_us, entry->bound_us);
    json_add_text(object, "limited_by", entry->timed ? bottleneck_name(entry->limited_by) : NULL);
    json_add_number(object, "share_of_peak", entry->timed ? round(share * 1e4) / 1e4 : NAN);
    json_add_number(object, "gain_per_10_percent",
                    entry->timed ? round(entry->gain * 1e3) / 1e3 : NAN);
}

static cJSON *samples_to_json(const case_reading *times)
{
    cJSON *samples = cJSON_CreateArray();
    for (int i = 0; i < times->calls; i++)
        cJSON_AddItemToArray(samples, cJSON_CreateNumber(to_ns(times->samples_us[i])));
    return samples;
}

/* For one call. The shares are of their sum, which overlap makes more than the span. */
static cJSON *launches_to_json(const case_reading *times)
{
    const runner_launch *first = times->launches.launches;
    const runner_launch *end = first + times->launches.launch_count;
    double sum_us = 0;
    for (const runner_launch *each = first; each < end; each++)
        sum_us += each->time_us;
    cJSON *list = cJSON_CreateArray();
    for (const runner_launch *each = first; each < end; each++) {
        cJSON *object = cJSON_CreateObject();
        json_add_text(object, "name", each->name);
        json_add_number(object, "count", round(100.0 * each->count / times->calls) / 100);
        json_add_number(object, "time_us", to_ns(each->time_us / times->calls));
        json_add_number(object, "share", round(1e4 * each->time_us / sum_us) / 1e4);
        cJSON_AddItemToArray(list, object);
    }
    return list;
}

static void add_calls(cJSON *object, const case_report *entry)
{
    const case_reading *times = &entry->times;
    cJSON_AddItemToObject(object, "samples_us",
                          entry->timed ? samples_to_json(times) : cJSON_CreateNull());
    cJSON_AddItemToObject(object, "launches",
                          entry->timed && times->launches.launch_count ? launches_to_json(times)
                                                                       : cJSON_CreateNull());
}

static cJSON *mismatch_to_json(const instance_mismatch *found)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "output", found->output);
    json_add_number(object, "count", (double)found->count);
    json_add_number(object, "total", (double)found->total);
    json_add_number(object, "max_abs_error", found->max_abs_error);
    json_add_number(object, "max_rel_error", found->max_rel_error);
    return object;
}

static cJSON *case_to_json(const case_report *entry, int hidden_number, bool in_full)
{
    bool shown = in_full || !entry->spec->hidden;
    AUTO_FREE char *alias = text_format("hidden-%d", hidden_number);
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", shown ? entry->spec->name : alias);
    cJSON_AddBoolToObject(object, "hidden", entry->spec->hidden);
    json_add_text(object, "verdict", verdict_name(entry->verdict));
    cJSON_AddItemToObject(object, "mismatch",
                          shown && entry->mismatch.total ? mismatch_to_json(&entry->mismatch)
                                                         : cJSON_CreateNull());
    add_times(object, entry);
    add_analysis(object, entry);
    add_calls(object, entry);
    json_add_number(object, "flops", shown ? entry->flops : NAN);
    json_add_number(object, "bytes", shown ? entry->bytes : NAN);
    cJSON *values = shown ? cJSON_CreateObject() : cJSON_CreateNull();
    for (int i = 0; shown && i < entry->values.count; i++)
        json_add_number(values, entry->values.names[i], entry->values.numbers[i]);
    cJSON_AddItemToObject(object, "values", values);
    return object;
}

/* Repeats the first failed case on the same inputs. NULL if none failed, or if that case is
 * hidden and the report is not in full. */
static char *replay_command(const job_report *self, bool in_full)
{
    const char *subject = self->replay_subject;
    size_t passed = 0;
    while (passed < self->case_count && self->cases[passed].verdict == VERDICT_ACCEPTED)
        passed++;
    if (passed == self->case_count || (self->cases[passed].spec->hidden && !in_full))
        return NULL;
    const case_report *failed = &self->cases[passed];
    buffer command = {0};
    buffer_printf(&command, "kjudge run %s", subject ? subject : self->problem);
    for (size_t i = 0; !subject && i < self->sources->count; i++)
        buffer_add_shell_word(&command, self->sources->files[i].name);
    if (self->sizes) {
        buffer_printf(&command, " --set");
        buffer_add_shell_word(&command, self->sizes);
    }
    if (self->as_published)
        buffer_printf(&command, " --as-published");
    if (self->requires_kernel)
        buffer_printf(&command, " --require-kernel");
    if (self->arch)
        buffer_printf(&command, " --arch %s", self->arch);
    buffer_printf(&command, " --lang %s --device %s --mode %s --suite %s --case %s --seed %" PRIu64,
                  self->language, self->device, self->mode, self->suite, failed->spec->name,
                  failed->spec->hidden ? self->hidden_seed : self->seed);
    return command.data;
}

static cJSON *profile_to_json(const profile_report *profile)
{
    if (!profile->tool)
        return cJSON_CreateNull();
    const buffer *raw = &profile->raw;
    AUTO_FREE char *encoded = base64_encode(buffer_text(raw), raw->size);
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "tool", profile->tool);
    add_log(object, "summary", &profile->summary);
    json_add_text(object, "file_name", profile->file_name);
    json_add_text(object, "raw_base64", raw->size ? encoded : NULL);
    return object;
}

/* As text, because JSON numbers lose the digits of large integers. */
static void add_seed(cJSON *object, const char *key, bool known, uint64_t seed)
{
    AUTO_FREE char *digits = known ? text_format("%" PRIu64, seed) : NULL;
    json_add_text(object, key, digits);
}

cJSON *report_to_json(const job_report *self, bool in_full)
{
    bool withheld = self->failed_in_hidden && !in_full;
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "verdict", verdict_name(self->result.verdict));
    json_add_number(object, "score", self->score);
    json_add_number(object, "speedup", mean_speedup(self));
    json_add_text(object, "message",
                  withheld ? "a hidden case failed, and its details are withheld. For a shipped "
                             "problem, 'kjudge run' draws cases of the same kinds and shows what "
                             "goes wrong"
                           : self->result.message.text);
    json_add_text(object, "problem", self->problem);
    json_add_text(object, "language", self->language);
    json_add_text(object, "device", self->device);
    json_add_text(object, "clock", self->clock);
    json_add_text(object, "mode", self->mode);
    cJSON *cases = cJSON_AddArrayToObject(object, "cases");
    int hidden = 0;
    for (size_t i = 0; i < self->case_count; i++) {
        hidden += self->cases[i].spec->hidden;
        cJSON_AddItemToArray(cases, case_to_json(&self->cases[i], hidden, in_full));
    }

    json_add_text(object, "problem_version", self->problem_version);
    json_add_text(object, "suite", self->suite);
    json_add_text(object, "device_model", self->device_model);
    json_add_text(object, "arch", self->arch);
    /* Python's compilers are named before they run. */
    json_add_text(object, "compiler",
                  self->result.verdict == VERDICT_COMPILE_ERROR ? NULL : self->compiler.data);
    json_add_text(object, "timing_method", self->timing_method);
    cJSON_AddItemToObject(object, "peaks",
                          self->peaks.gflops > 0 ? settings_peaks_json(self->peaks)
                                                 : cJSON_CreateNull());
    cJSON_AddBoolToObject(object, "held", self->held);
    cJSON_AddBoolToObject(object, "host_was_busy", self->host_was_busy);
    cJSON_AddBoolToObject(object, "device_faulty", self->device_faulty);
    cJSON_AddBoolToObject(object, "sandboxed", self->sandboxed);
    add_seed(object, "seed", self->has_seeds, self->seed);
    AUTO_FREE char *replay = withheld ? NULL : replay_command(self, in_full);
    json_add_text(object, "replay", replay);
    cJSON *notes = cJSON_AddArrayToObject(object, "notes");
    for (size_t i = 0; i < self->notes.count; i++)
        cJSON_AddItemToArray(notes, cJSON_CreateString(self->notes.items[i]));
    const text_list *operators = &self->usage.operators;
    json_add_number(object, "own_kernels",
                    self->usage.is_known ? self->usage.own_kernels : (double)NAN);
    cJSON *names = self->usage.is_known ? cJSON_CreateArray() : cJSON_CreateNull();
    for (size_t i = 0; i < operators->count; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(operators->items[i]));
    cJSON_AddItemToObject(object, "library_operators", names);
    cJSON_AddItemToObject(object, "resources", resources_to_json(&self->resources));
    cJSON_AddItemToObject(object, "profile", profile_to_json(&self->profile));
    add_log(object, "build_log", &self->build_log);
    add_log(object, "output", &self->output);
    if (in_full) {
        add_seed(object, "hidden_seed", self->has_seeds, self->hidden_seed);
        add_log(object, "hidden_output", &self->hidden_output);
    }
    return object;
}

void report_free(job_report *self)
{
    for (size_t i = 0; i < self->case_count; i++)
        free(self->cases[i].times.samples_us);
    free(self->cases);
    reply_free_facts(&self->facts);
    buffer_free(&self->compiler);
    buffer_free(&self->build_log);
    buffer_free(&self->output);
    buffer_free(&self->hidden_output);
    resources_free(&self->resources);
    free(self->profile.file_name);
    buffer_free(&self->profile.summary);
    buffer_free(&self->profile.raw);
    text_list_free(&self->usage.operators);
    text_list_free(&self->notes);
}
