#include "webapi/http/background_tasks.h"

enum { RETRY_S = 5 };

struct errand_desk {
    uv_loop_t *loop;
    uv_work_t request;
    const errand_steps *steps; /* NULL while idle */
    void *data;
    exchange *call; /* NULL if the server stopped first */
    bool succeeded;
    errmsg error;
};

errand_desk *errands_start(uv_loop_t *loop)
{
    errand_desk *self = memory_alloc(1, sizeof *self);
    self->loop = loop;
    self->request.data = self;
    return self;
}

static void on_thread(uv_work_t *request)
{
    errand_desk *self = request->data;
    self->succeeded = self->steps->work(self->data, &self->error);
}

static void on_done(uv_work_t *request, int status)
{
    (void)status;
    errand_desk *self = request->data;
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

void errands_run(errand_desk *self, exchange *call, const errand_steps *steps, void *data)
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

void errands_stop(errand_desk *self)
{
    if (self->steps)
        exchange_resume(TAKE(self->call));
    else
        free(self);
}
