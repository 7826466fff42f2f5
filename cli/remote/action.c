#include "cli/remote/action.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/output/table.h"
#include "common/file.h"
#include "problems/packed.h"

enum { MAX_PARAMETERS = 24, OPTION_WIDTH = 13 };

#define EACH_PARAMETER(each, of)                                                                   \
    for (const parameter *(each) = (of)->parameters; (each) && (each)->synopsis; (each)++)

static bool is_option(const parameter *self)
{
    return *self->synopsis == '-';
}

/* What the command line said */

typedef struct {
    const char *values[MAX_PARAMETERS]; /* NULL for an option not given */
    const char *limit;
    bool as_json;
} arguments;

static bool is_only_a_file(const action *self)
{
    return self->raw && !*self->raw;
}

static arguments read_arguments(const action *self, int argc, char **argv)
{
    arguments given = {0};
    bool switches[MAX_PARAMETERS] = {0};
    CLEANUP(text_list_free) text_list names = {0};
    cli_option options[MAX_PARAMETERS + 3] = {0}, *next = options;
    int operands = 0;
    EACH_PARAMETER (each, self) {
        ptrdiff_t i = each - self->parameters;
        operands += !is_option(each);
        if (!is_option(each))
            continue;
        text_list_add(&names, "%.*s", (int)strcspn(each->synopsis + 2, " "), each->synopsis + 2);
        const char *name = names.items[names.count - 1];
        *next++ = each->kind == AS_SWITCH ? (cli_option){name, NULL, &switches[i]}
                                          : (cli_option){name, &given.values[i], NULL};
    }
    if (self->list)
        *next++ = (cli_option){"limit", &given.limit, NULL};
    if (!is_only_a_file(self))
        *next++ = (cli_option){"json", NULL, &given.as_json};
    int operand = cli_parse(argc, argv, options, operands, operands);
    EACH_PARAMETER (each, self) {
        ptrdiff_t i = each - self->parameters;
        if (!is_option(each))
            given.values[i] = argv[operand++];
        else if (switches[i])
            given.values[i] = "true";
    }
    return given;
}

/* Values, each NULL if the text is not one */

static cJSON *read_number(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return *text && !*end && isfinite(number) ? cJSON_CreateNumber(number) : NULL;
}

static cJSON *read_time(const char *text)
{
    static const char *const local_forms[] = {"%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S",
                                              "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"};
    if (!*text)
        return cJSON_CreateNull();
    struct tm parts = {.tm_isdst = -1};
    const char *rest = NULL;
    time_t moment = time(NULL);
    if (!text_equal(text, "now")) {
        for (size_t i = 0; i < COUNT_OF(local_forms) && (!rest || *rest); i++)
            rest = strptime(text, local_forms[i], &parts);
        /* With a zone, it is the server's to read. */
        if (!rest || *rest)
            return rest ? cJSON_CreateString(text) : NULL;
        /* mktime would make 30 February a day in March. */
        struct tm typed = parts;
        moment = mktime(&parts);
        if (parts.tm_mday != typed.tm_mday || parts.tm_hour != typed.tm_hour)
            return NULL;
    }
    char universal[32];
    strftime(universal, sizeof universal, "%FT%TZ", gmtime_r(&moment, &parts));
    return cJSON_CreateString(universal);
}

static cJSON *read_problems(const char *text)
{
    AUTO_JSON cJSON *list = cJSON_CreateArray();
    AUTO_FREE char *copy = text_copy(text);
    for (char *rest = copy, *weight; (weight = strsep(&rest, ", "));) {
        if (!*weight)
            continue;
        char *device_name = strsep(&weight, "=");
        cJSON *item = cJSON_CreateObject();
        cJSON_AddItemToArray(list, item);
        json_add_text(item, "problem", strsep(&device_name, "@"));
        if (device_name)
            json_add_text(item, "device", device_name);
        if (weight && !cJSON_AddItemToObject(item, "weight", read_number(weight)))
            return NULL;
    }
    return TAKE(list);
}

static cJSON *read_value(parameter_kind kind, const char *text, const char **expected)
{
    switch (kind) {
    case AS_TEXT_OR_NULL:
        return *text ? cJSON_CreateString(text) : cJSON_CreateNull();
    case AS_NUMBER:
        *expected = "a number";
        return read_number(text);
    case AS_YES_NO:
        *expected = "yes or no";
        return text_among(text, "yes no") ? cJSON_CreateBool(*text == 'y') : NULL;
    case AS_TIME:
        *expected = "a time, such as '2030-01-31 23:59' here, 2030-01-31T23:59:00+08:00 or now";
        return read_time(text);
    case AS_PROBLEMS:
        *expected = "a list of PROBLEM[@DEVICE][=WEIGHT], with commas";
        return read_problems(text);
    case AS_SWITCH:
        return cJSON_CreateTrue();
    default:
        return cJSON_CreateString(text);
    }
}

/* The request */

typedef struct {
    char *path;
    buffer query;
    cJSON *body; /* NULL where values go in the query */
    FILE *upload;
    const char *upload_type, *output;
} call;

static void call_free(call *self)
{
    free(self->path);
    buffer_free(&self->query);
    cJSON_Delete(self->body);
    if (self->upload)
        fclose(self->upload);
}

static void add_to_query(call *self, const char *text)
{
    if (text && *text)
        buffer_printf(&self->query, "%c%s", self->query.size ? '&' : '?', text);
}

static bool open_upload(call *self, const char *path, client *server)
{
    struct stat status;
    if (!(self->upload = fopen(path, "rbe")) || fstat(fileno(self->upload), &status) < 0)
        return client_refuse(server, "cannot open %s: %m", path);
    return S_ISREG(status.st_mode) || client_refuse(server, "%s is not a file", path);
}

static bool pack_upload(call *self, const char *path, client *server)
{
    /* A folder comes before a shipped problem of the same name. */
    AUTO_FREE char *own = text_format("%s%s", *path != '/' && file_exists(path) ? "./" : "", path);
    errmsg why;
    CLEANUP(problem_free_at) problem *target = problem_open(own, &why);
    if (!target)
        return client_refuse(server, "%s", why.text);
    AUTO_JSON cJSON *packed = packed_whole(target, &why);
    if (!packed)
        return client_refuse(server,
                             "%s, so it cannot be uploaded; copy it to the server, and list it "
                             "under \"problems\" in the settings",
                             why.text);
    AUTO_FREE char *text = json_print(packed);
    int fd = file_in_memory(text, strlen(text), &server->error);
    self->upload_type = "application/json";
    return fd >= 0 && (self->upload = memory_require(fdopen(fd, "rb")));
}

static bool add_parameter(call *self, const parameter *wanted, const char *text, client *server)
{
    if (wanted->kind == AS_PATH) {
        AUTO_FREE char *pattern = self->path;
        self->path = client_path(pattern, text);
        return *text || client_refuse(server, "%s is empty", wanted->synopsis);
    }
    if (wanted->kind == AS_UPLOAD) {
        self->upload_type = wanted->field;
        return open_upload(self, text, server);
    }
    if (wanted->kind == AS_PROBLEM)
        return pack_upload(self, text, server);
    if (wanted->kind == AS_OUTPUT) {
        self->output = text;
        return true;
    }
    if (!self->body) {
        add_to_query(self, wanted->field);
        buffer_printf(&self->query, "=");
        http_escape(&self->query, text);
        return true;
    }
    const char *expected = "";
    return cJSON_AddItemToObject(self->body, wanted->field,
                                 read_value(wanted->kind, text, &expected)) ||
           client_refuse(server, "%s: '%.100s' is not %s", wanted->synopsis, text, expected);
}

static bool prepare(const action *self, const arguments *given, call *prepared, client *server)
{
    prepared->path = text_format("%.*s", (int)strcspn(self->path, "?"), self->path);
    buffer_printf(&prepared->query, "%s", strchrnul(self->path, '?'));
    if (self->fixed)
        prepared->body = memory_require(cJSON_Parse(self->fixed));
    EACH_PARAMETER (each, self) {
        const char *text = given->values[each - self->parameters];
        if (text && !add_parameter(prepared, each, text, server))
            return false;
    }
    if (!given->as_json && !strstr(buffer_text(&prepared->query), "format="))
        add_to_query(prepared, self->raw);
    else if (given->as_json && prepared->output && !self->raw)
        return client_refuse(server, "give --json or --output, not both");
    return !text_equal(self->method, "PATCH") || cJSON_GetArraySize(prepared->body) > 0 ||
           client_refuse(server, "nothing to change; see 'kjudge %s --help'", self->name);
}

static bool read_limit(const char *text, size_t *limit, client *server)
{
    if (!text)
        return true;
    *limit = strtoul(text, NULL, 10);
    return (*text && !text[strspn(text, "0123456789")]) ||
           client_refuse(server, "--limit takes a whole number");
}

static void show(const action *self, const cJSON *answer)
{
    if (self->show)
        self->show(answer);
    else if (self->list)
        table_print_list(json_get(answer, self->list), self->columns);
    else if (self->columns)
        table_print_record(answer, self->columns);
    fflush(stdout);
    if (self->list && json_get_text(answer, "next"))
        fputs("(there are more; --limit 0 shows all)\n", stderr);
}

/* The answer holds tokens that are shown only once. So the file is tried before the request, and
 * if it still cannot be saved, they are printed. */
static bool call_and_save(const action *self, const char *path, const http_request *request,
                          const char *output, client *server)
{
    if (file_exists(output))
        return client_refuse(server, "%s exists already, and is left as it is", output);
    if (!file_replace(output, "\n", 1, 0600, &server->error))
        return false;
    unlink(output);
    AUTO_JSON cJSON *answer = client_call(server, path, request);
    if (!answer)
        return false;
    CLEANUP(buffer_free) buffer file = {0};
    self->to_file(answer, &file);
    bool saved = file_replace(output, file.data, file.size, 0600, &server->error);
    (saved ? self->show_saved : self->show)(answer);
    return saved ||
           FAIL(&server->error, "%s. The change is made, and what the file would hold is above",
                server->error.text);
}

static bool perform(const action *self, const arguments *given, client *server)
{
    CLEANUP(call_free) call prepared = {0};
    size_t limit = self->default_limit;
    if (!prepare(self, given, &prepared, server) || !read_limit(given->limit, &limit, server))
        return false;
    AUTO_FREE char *path = text_format("%s%s", prepared.path, buffer_text(&prepared.query));
    AUTO_FREE char *body = prepared.body ? json_print(prepared.body) : NULL;
    http_request request = {.method = self->method,
                            .json = body,
                            .upload = prepared.upload,
                            .upload_type = prepared.upload_type,
                            .silence_s = self->silence_s};
    if (prepared.output && self->to_file)
        return call_and_save(self, path, &request, prepared.output, server);
    if (prepared.output || (self->raw && !given->as_json))
        return client_download(server, path, request, prepared.output);

    AUTO_JSON cJSON *answer = self->list ? client_list(server, path, self->list, limit)
                                         : client_call(server, path, &request);
    if (answer && self->then) {
        AUTO_JSON cJSON *first = answer;
        answer = self->then(server, first);
    }
    if (answer && given->as_json)
        cli_print_json(answer);
    else if (answer)
        show(self, answer);
    return answer;
}

static int run_action(int argc, char **argv)
{
    const action *self = actions;
    while (!text_equal(self->name, argv[0]))
        self++;
    if (!self->method) {
        cli_parse(argc, argv, (const cli_option[]){{0}}, 0, 0);
        usage_print_help(usage_find(self->name), stderr);
        return EXIT_USAGE;
    }
    arguments given = read_arguments(self, argc, argv);
    AUTO_CLIENT client server;
    return client_open(&server, NULL) && perform(self, &given, &server) ? 0 : client_fail(&server);
}

/* As a command */

static void add_option_line(buffer *lines, int width, const char *synopsis, const char *help)
{
    buffer_printf(lines, "  %-*s  %s\n", width, synopsis, help);
}

static command describe(const action *self)
{
    int width = OPTION_WIDTH;
    EACH_PARAMETER (each, self)
        width = (int)fmax(width, (double)strlen(each->synopsis));
    buffer operands = {0}, options = {0};
    EACH_PARAMETER (each, self) {
        if (is_option(each))
            add_option_line(&options, width, each->synopsis, each->help);
        else
            buffer_printf(&operands, "%s%s", operands.size ? " " : "", each->synopsis);
    }
    AUTO_FREE char *limit = self->default_limit ? text_format("at most N (default: %zu; 0 for all)",
                                                              self->default_limit)
                                                : text_copy("at most N (default: all)");
    if (self->list)
        add_option_line(&options, width, "--limit N", limit);
    if (self->method && !is_only_a_file(self))
        add_option_line(&options, width, "--json", "print JSON");
    return (command){self->name, run_action, buffer_text(&operands), self->summary,
                     buffer_text(&options)};
}

void action_add_commands(void)
{
    for (size_t i = 0; i < action_count; i++) {
        command described = describe(&actions[i]);
        usage_add(&described, 1);
    }
}
