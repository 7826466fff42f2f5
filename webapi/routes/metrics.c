#include "webapi/routes/metrics.h"

#include <inttypes.h>

#include "config.h"
#include "store/queue.h"
#include "store/totals.h"
#include "webapi/http/streams.h"
#include "webapi/routes/routes.h"

enum { CLASSES = 6 };

static const char *const route_names[] = {
#define X(method, path, name, access, kind) #name,
    ROUTES(X)
#undef X
        "none",
};

struct request_counts {
    uint64_t replies[COUNT_OF(route_names)][CLASSES]; /* by the status's first digit */
    int64_t busy_ns[COUNT_OF(route_names)];
};

request_counts *metrics_new(void)
{
    return memory_alloc(1, sizeof(request_counts));
}

void metrics_count(request_counts *self, const exchange *call, int64_t busy_ns)
{
    size_t i = 0;
    while (!text_equal(route_names[i], call->route ? call->route->name : "none"))
        i++;
    self->replies[i][call->status / 100 % CLASSES]++;
    self->busy_ns[i] += busy_ns;
}

static void add_heading(buffer *text, const char *name, const char *help)
{
    buffer_printf(text, "# HELP kjudge_%s %s\n# TYPE kjudge_%s %s\n", name, help, name,
                  text_ends_with(name, "_total") ? "counter" : "gauge");
}

static void add_value(buffer *text, const char *name, const char *help, double value)
{
    add_heading(text, name, help);
    buffer_printf(text, "kjudge_%s %.15g\n", name, value);
}

/* A label's value is escaped as a JSON string is, since ours have no control characters. */
static void add_labelled(buffer *text, const char *name, const char *label, const char *value,
                         double number)
{
    AUTO_JSON cJSON *string = cJSON_CreateString(value);
    AUTO_FREE char *quoted = json_print(string);
    buffer_printf(text, "kjudge_%s{%s=%s} %.15g\n", name, label, quoted, number);
}

static void add_requests(buffer *text, const request_counts *counts)
{
    add_heading(text, "http_requests_total", "Replies, by route and class of status.");
    for (size_t i = 0; i < COUNT_OF(route_names); i++) {
        for (int digit = 0; digit < CLASSES; digit++) {
            if (counts->replies[i][digit])
                buffer_printf(
                    text, "kjudge_http_requests_total{route=\"%s\",code=\"%dxx\"} %" PRIu64 "\n",
                    route_names[i], digit, counts->replies[i][digit]);
        }
    }
    add_heading(text, "http_busy_seconds_total", "Time spent making replies, by route.");
    for (size_t i = 0; i < COUNT_OF(route_names); i++) {
        if (counts->busy_ns[i])
            add_labelled(text, "http_busy_seconds_total", "route", route_names[i],
                         (double)counts->busy_ns[i] / 1e9);
    }
}

static bool add_devices(buffer *text, const webapi_config *config, errmsg *error)
{
    static const char *const gauges[][3] = {
        {"device_slots", "slots", "Jobs that the device can run at once."},
        {"device_in_service", "in_service", "1 while the device takes jobs."},
        {"jobs_running", "running", "Jobs that are running, by device."},
        {"jobs_queued", "queued", "Jobs that wait, by device."},
    };
    AUTO_JSON cJSON *devices = config->judge.devices(config->judge.context);
    for (cJSON *each = devices->child; each; each = each->next) {
        int64_t queued;
        if (!queue_count_waiting(config->db, json_get_text(each, "name"), &queued, error))
            return false;
        json_add_number(each, "queued", (double)queued);
    }
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        add_heading(text, gauges[i][0], gauges[i][2]);
        for (const cJSON *each = devices->child; each; each = each->next) {
            const cJSON *value = json_get(each, gauges[i][1]);
            add_labelled(text, gauges[i][0], "device", json_get_text(each, "name"),
                         cJSON_IsNumber(value) ? value->valuedouble : cJSON_IsTrue(value));
        }
    }
    return true;
}

void route_show_metrics(exchange *call)
{
    const webapi_config *config = call->config;
    CLEANUP(buffer_free) buffer text = {0};
    errmsg error;
    store_totals totals;
    if (!totals_read(config->db, &totals, &error) || !add_devices(&text, config, &error))
        return reply_failure(call, &error);

    add_heading(&text, "build_info", "The server's version.");
    add_labelled(&text, "build_info", "version", PACKAGE_VERSION, 1);
    add_value(&text, "users", "Accounts.", (double)totals.users);
    add_value(&text, "submissions_total", "Submissions ever taken.", (double)totals.submissions);
    add_value(&text, "submissions_held", "Those that wait for release.", (double)totals.held);
    add_value(&text, "queue_longest_wait_seconds", "Age of the oldest queued submission.",
              totals.longest_wait_s);
    add_value(&text, "database_bytes", "Size of the database.", (double)totals.database_bytes);
    add_value(&text, "http_connections", "Open connections.", call->commons->connections);
    add_value(&text, "event_streams", "Open event streams.",
              (double)streams_count(call->commons->streams));
    add_heading(&text, "jobs_total", "Jobs that have ended, retried ones included, by verdict.");
    AUTO_JSON cJSON *verdicts = config->judge.verdicts(config->judge.context);
    for (const cJSON *each = verdicts->child; each; each = each->next)
        add_labelled(&text, "jobs_total", "verdict", each->string, each->valuedouble);
    add_requests(&text, call->commons->counts);
    reply_bytes(call, 200, "text/plain; version=0.0.4; charset=utf-8", text.data, text.size);
}
