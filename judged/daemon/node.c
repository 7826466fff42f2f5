#include "judged/daemon/node.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/digest.h"
#include "common/file.h"
#include "common/log.h"

enum { FIRST_WAIT_S = 1, LONGEST_WAIT_S = 300, MOST_DOUBLINGS = 12 };

/* How many times longer than a job a check may wait: it keeps no contestant waiting. */
enum { CHECK_PATIENCE = 5 };

/* What it is */

const char *node_suite(const node *self)
{
    return self->choices->suite ? self->choices->suite : self->device.kind->default_suite;
}

const char *node_timing_method(const node *self)
{
    return device_timing_method(&self->device, self->choices->timing);
}

bool node_matches(const node *self, const node *other)
{
    return self == other || (self->device.kind == other->device.kind &&
                             text_equal(self->device.model, other->device.model) &&
                             text_equal(node_suite(self), node_suite(other)) &&
                             text_equal(node_timing_method(self), node_timing_method(other)));
}

/* NULL unless the object describes this device. */
static const char *model_in(const node *self, const cJSON *description)
{
    return text_equal(json_get_text(description, "name"), self->device.name)
               ? json_get_text(description, "model")
               : NULL;
}

static void set_model(node *self, const char *model)
{
    free(self->learnt_model);
    self->device.model = self->learnt_model = model ? text_copy(model) : NULL;
}

/* A board is named by its device's model, so a launched one's is kept: after a restart the boards
 * must not wait for a node that is down, or for Slurm's queue. */
static char *memo_path(const node *self, errmsg *error)
{
    const device_settings *choices = self->choices;
    CLEANUP(buffer_free) buffer way = {0};
    buffer_add_shell_words(&way, &choices->launcher);
    buffer_add_shell_word(&way, choices->name);
    AUTO_FREE char *folder = file_cache_folder(error);
    return folder ? text_format("%s/device-%s.json", folder, digest_of(way.data, way.size).hex)
                  : NULL;
}

static void recall_model(node *self)
{
    errmsg ignored;
    AUTO_FREE char *path = memo_path(self, &ignored);
    AUTO_JSON cJSON *description = path ? json_parse_file(path, &ignored) : NULL;
    set_model(self, model_in(self, description));
}

static void learn_model(node *self, const cJSON *description)
{
    if (text_equal(self->device.model, model_in(self, description)))
        return;
    set_model(self, model_in(self, description));
    errmsg error;
    AUTO_FREE char *path = memo_path(self, &error), *text = json_print(description);
    if (!path || !file_replace(path, text, strlen(text), 0600, &error))
        log_error("%s: %s", self->choices->label, error.text);
}

/* Checking */

static void on_check_overdue(uv_timer_t *timer)
{
    node *self = timer->data;
    self->timeouts++;
    child_kill(&self->check, "did not answer in time");
}

static void start_check(uv_timer_t *timer)
{
    node *self = timer->data;
    const char *const arguments[] = {"devices", self->choices->name, "--json", "--check", NULL};
    child_start(&self->check, timer->loop, self->choices, arguments, NULL);
    /* Ever longer, or a cluster with a longer queue would never be used. */
    double patience_s =
        ldexp(CHECK_PATIENCE * self->choices->wait_s, (int)fmin(self->timeouts, MOST_DOUBLINGS));
    uv_timer_start(timer, on_check_overdue, (uint64_t)(patience_s * 1e3), 0);
}

static void schedule_check(node *self)
{
    double wait_s =
        fmin(ldexp(FIRST_WAIT_S, (int)fmin(self->setbacks++, MOST_DOUBLINGS)), LONGEST_WAIT_S);
    log_error("%s is out of service, and will be checked in %g s: %s", self->choices->label, wait_s,
              self->fault.text);
    uv_timer_start(&self->timer, start_check, (uint64_t)(wait_s * 1e3), 0);
}

static void on_answer(void *context, cJSON *answer)
{
    node *self = context;
    cJSON_Delete(self->answer);
    self->answer = answer;
}

static void note_failed_check(node *self)
{
    const char *said = self->check.last_words.text;
    errmsg_set(&self->fault, "'kjudge devices %s --check' %s%s%s%s", self->choices->name,
               self->check.ending.text, self->check.succeeded ? " and did not describe it" : "",
               *said ? ": " : "", said);
    schedule_check(self);
}

static void on_check_ended(void *context)
{
    node *self = context;
    AUTO_JSON cJSON *answer = TAKE(self->answer);
    if (self->stopping)
        return;
    uv_timer_stop(&self->timer);
    self->is_new = false;
    const cJSON *description = cJSON_GetArrayItem(json_get(answer, "devices"), 0);
    if (self->check.succeeded && model_in(self, description)) {
        if (node_is_launched(self))
            learn_model(self, description);
        self->fault.text[0] = '\0';
        self->timeouts = 0;
        log_info("%s has passed its check: %s", self->choices->label, self->device.model);
    } else {
        note_failed_check(self);
    }
    self->on_change(self->context);
}

/* In and out of service */

void node_suspend(node *self, const char *format, ...)
{
    errmsg why;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.text, sizeof why.text, format, arguments);
    va_end(arguments);
    if (self->stopping || errmsg_is_set(&self->fault))
        return log_error("%s: %s", self->choices->label, why.text);
    self->fault = why;
    schedule_check(self);
}

void node_reset_backoff(node *self)
{
    self->setbacks = 0;
}

void node_set_in_service(node *self, bool in_service, const char *reason)
{
    self->withdrawal.text[0] = '\0';
    if (!in_service)
        errmsg_set(&self->withdrawal, "%.900s",
                   reason && *reason ? reason : "an organiser took it out of service");
    else if (errmsg_is_set(&self->fault) && !child_is_running(&self->check))
        uv_timer_start(&self->timer, start_check, 0, 0);
    self->on_change(self->context);
}

bool node_prepare(node *self, errmsg *error)
{
    if (node_is_launched(self)) {
        if (!device_assume(self->choices->name, NULL, &self->device, error))
            return false;
        recall_model(self);
        return true;
    }
    const device *own = device_find(self->choices->name, error);
    if (own)
        self->device = *own;
    return own;
}

void node_start(node *self, uv_loop_t *loop)
{
    self->check = (job_child){.on_object = on_answer, .on_end = on_check_ended, .context = self};
    uv_timer_init(loop, &self->timer);
    self->timer.data = self;
    if (!node_is_launched(self))
        return;
    self->is_new = true;
    errmsg_set(&self->fault, "its first check has not answered yet");
    uv_timer_start(&self->timer, start_check, 0, 0);
}

void node_stop(node *self)
{
    self->stopping = true;
    uv_close((uv_handle_t *)&self->timer, NULL);
    child_kill(&self->check, "was cancelled");
}

void node_free(node *self)
{
    free(self->learnt_model);
}
