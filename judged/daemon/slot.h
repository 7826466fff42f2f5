/* A place for one job at a time on a node. It tells a node's failure from a job's own. */
#pragma once

#include "judged/daemon/node.h"
#include "judged/job/plan.h"

typedef enum {
    SLOT_IDLE,
    SLOT_BUSY,
    /* The rest say how a job ended, and last until slot_clear(). */
    SLOT_RESULT,    /* `result` has it */
    SLOT_FAILED,    /* the judge crashed on this host; `failure` says how */
    SLOT_OVERDUE,   /* it was killed at its deadline; `failure` says so */
    SLOT_PUT_BACK,  /* it never started, or its node was lost: queue it again, at no cost to it */
    SLOT_LOST,      /* a second node was lost under it: do not run it again; `failure` says so */
    SLOT_CANCELLED, /* by slot_cancel() */
} slot_state;

typedef struct job_slot job_slot;

/* Neither may start or cancel a job: they should only wake whatever does. */
typedef struct {
    void (*on_change)(void *context); /* a job has ended, or a device entered or left service */
    void (*on_progress)(void *context, const job_slot *slot);
    void *context;
} slot_listener;

/* What a server's slots share. Its owner frees `forgiven`. */
typedef struct {
    slot_listener listener;
    const node *nodes;
    size_t node_count;
    int64_t *forgiven; /* submissions that have lost one node */
    size_t forgiven_count;
} slot_group;

/* Made by the pool set. Read the first six; the rest is private. */
struct job_slot {
    node *node;
    slot_state state;
    cJSON *progress; /* the latest {"stage", "case", "done", "total"}, or NULL */
    cJSON *result;   /* with a "report" and a "full_report" */
    errmsg failure;  /* fit for the contestant to read */
    /* Its caller chose sizes or a case that only a job can check, so a judge_error is no sign of a
     * broken node. */
    bool may_be_impossible;

    slot_group *group;
    int64_t submission_id;
    /* A batch's jobs on this host share the second, one after another. */
    job_child single, resident;
    job_child *child; /* whichever has the job; NULL without one */
    bool has_used_process;
    uv_timer_t watch, deadline;
    uv_timer_t idle; /* runs while the resident waits for a job */
    double job_s;
    bool started, cancelled, overdue;
    int quiet_beats;
};

/* Whether it is idle, and its node in service. */
bool slot_is_ready(const job_slot *self);

/* For an idle slot, which is then busy. The listener's `on_change` follows each step. */
void slot_start(job_slot *self, int64_t submission_id, const job_request *request);

/* Ends the job, on its node or in its launcher's queue. The slot stays busy until that is done.
 * Does nothing unless it is busy. */
void slot_cancel(job_slot *self);

/* Makes a slot whose job has ended idle. */
void slot_clear(job_slot *self);

/* For the pool set. */
void slot_init(job_slot *self, slot_group *group, node *place, uv_loop_t *loop);
void slot_stop(job_slot *self);
