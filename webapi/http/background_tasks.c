#include "webapi/http/background_tasks.h"

enum { RETRY_S = 5 };

struct background_queue {
    uv_loop_t *loop;
    uv_work_t request;
    const background_steps *steps; /* NULL while idle */
    void *data;
    exchange *call; /* NULL if the server stopped first */
    bool succeeded;
    errmsg error;
};

background_queue *background_start(uv_loop_t *loop)
{
    background_queue *self = memory_alloc(1, sizeof *self);
    self->loop = loop;
    self->request.data = self;
    return self;
}

static void on_thread(uv_work_t *request)
{
    background_queue *self = request->data;
    self->succeeded = self->steps->work(self->data, &self->error);
}

static void on_done(uv_work_t *request, int status)
{
    (void)status;
    background_queue *self = request->data;
    exchange *call = self->call;
    if (call) {
        self->steps->finish(call, self->data, self->succeeded ? NULL : &self->error);
        call->postponed = false;
        exchange_resume(call);
    }
    TAKE(self->steps)->release(self->data);
    if (!call)
        free(self);
}

void background_run(background_queue *self, exchange *call, const background_steps *steps,
                    void *data)
{
    if (self->steps) {
        steps->release(data);
        reply_error(call, 429, "another backup, restore or export is under way");
        return reply_add_retry(call, RETRY_S);
    }
    self->steps = steps;
    self->data = data;
    self->call = call;
    call->postponed = true;
    MHD_suspend_connection(call->connection);
    uv_queue_work(self->loop, &self->request, on_thread, on_done);
}

void background_stop(background_queue *self)
{
    if (self->steps)
        exchange_resume(TAKE(self->call));
    else
        free(self);
}
