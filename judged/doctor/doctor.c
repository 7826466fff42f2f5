#include "judged/doctor/doctor.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/file.h"
#include "judged/build/language.h"
#include "judged/device/lock.h"
#include "judged/doctor/cards.h"
#include "judged/doctor/noise.h"
#include "judged/doctor/probes.h"
#include "judged/measure/peaks.h"

static const char report_it[] = "do not judge others' code on this host; update Linux and "
                                "bubblewrap, and report it if that does not help";

typedef struct {
    checklist *found;
    problem *probe;
    buffer spinner, attempts; /* the probe's kernels */
    /* What a kernel must not reach. Anyone on the host could, so only the sandbox is in the way. */
    char host_file[32];
    int listener, port;
} examination;

static bool conclude(const examination *self, const char *name, bool holds, const char *detail,
                     const char *remedy)
{
    checklist_add(self->found,
                  (checklist_item){checklist_passes_if(holds), name, detail, remedy, false, 0});
    return holds;
}

static bool examine_languages(const examination *self, const device *host)
{
    bool all = true;
    for (size_t i = 0; language_at(i)->compiler; i++) {
        job_request request = probe_request(host);
        request.language = language_at(i)->name;
        AUTO_FREE char *source = text_format(
            "#include <stdint.h>\n#ifdef __cplusplus\nextern \"C\"\n#endif\nvoid run_kernel(const "
            "float *, float *, int64_t, int64_t);\n_Float16 half;\n%s",
            self->spinner.data);
        AUTO_FREE char *name =
            text_format("%s accepts a right kernel in %s", host->name, request.language);
        CLEANUP(report_free) job_report report;
        errmsg said;
        bool holds = probe_gets(VERDICT_ACCEPTED, self->probe, request, source, &report, &said);
        all &= conclude(self, name, holds, said.text,
                        "kjudge needs GCC 12 or later in /usr/bin: run deploy/install-deps");
    }
    return all;
}

static void examine_attempts(const examination *self, const device *host)
{
    static const struct {
        const char *function, *name;
        verdict expected;
    } attempts[] = {
        {"answer_wrongly", "a wrong kernel is rejected", VERDICT_WRONG_ANSWER},
        {"escape", "a kernel is confined", VERDICT_ACCEPTED},
        {"take_time", "the time limit holds", VERDICT_TIME_LIMIT},
        {"take_memory", "the memory limit holds", VERDICT_MEMORY_LIMIT},
        {"take_threads", "the thread limit holds", VERDICT_RUNTIME_ERROR},
        {"take_disk", "the disk limit holds", VERDICT_OUTPUT_LIMIT},
        {"take_output", "the output limit holds", VERDICT_OUTPUT_LIMIT},
    };
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        job_request request = probe_request(host);
        request.limits.memory_bytes = 64 << 20;
        request.limits.threads = 16;
        request.limits.disk_bytes = 8 << 20;
        if (attempts[i].expected == VERDICT_TIME_LIMIT)
            request.limits.call_s = 0.5;
        AUTO_FREE char *source = text_format(
            "#define ATTEMPT %s\n#define HOST_FILE \"%s\"\n#define HOST_PORT %d\n#define HOST_PID "
            "%d\n%s",
            attempts[i].function, self->host_file, self->port, getpid(), self->attempts.data);
        CLEANUP(report_free) job_report report;
        errmsg said;
        bool holds = probe_gets(attempts[i].expected, self->probe, request, source, &report, &said);
        /* The kernel that tries to escape prints each way that worked. */
        if (holds && attempts[i].expected == VERDICT_ACCEPTED) {
            holds = report.output.size == 0;
            errmsg_set(&said, "%s",
                       holds ? "no host files, network, processes, privileges or wake-ups"
                             : report.output.data);
        }
        conclude(self, attempts[i].name, holds, said.text, report_it);
    }
}

static void examine_compiler(const examination *self, const device *host)
{
    AUTO_FREE char *shipped = text_format("%s/baseline.c", self->probe->folder);
    const char *const paths[] = {self->host_file, "/etc/passwd", shipped};
    errmsg said = {"it cannot include the host's files, or kjudge's"};
    bool holds = true;
    for (size_t i = 0; holds && i < COUNT_OF(paths); i++) {
        AUTO_FREE char *source = text_format("#include \"%s\"\n", paths[i]);
        CLEANUP(report_free) job_report report;
        errmsg found;
        holds = probe_gets(VERDICT_COMPILE_ERROR, self->probe, probe_request(host), source, &report,
                           &found) &&
                strstr(found.text, strerror(ENOENT));
        if (!holds)
            errmsg_set(&said, "including %s gave %s", paths[i], found.text);
    }
    conclude(self, "the compiler is confined", holds, said.text, report_it);
}

static void examine_clock(const examination *self, const device *host)
{
    job_request request = probe_request(host);
    request.mode = "ranked";
    request.suite = "clock";
    CLEANUP(report_free) job_report report;
    errmsg said;
    if (!probe_gets(VERDICT_ACCEPTED, self->probe, request, self->spinner.data, &report, &said)) {
        conclude(self, "the clock reads a known spin", false, said.text, report_it);
        return;
    }
    probe_spins(&report, self->found);
}

static void examine_peaks(const examination *self, const device *host)
{
    errmsg said;
    device_peaks peaks;
    CLEANUP(lock_release) device_lock lock;
    bool measured = lock_take(&lock, host, true, &said) &&
                    peaks_find(&(recipe_order){.host = host}, true, &peaks, &said);
    if (measured)
        errmsg_set(&said, "%g GFLOP/s, %g GB/s", peaks.gflops, peaks.gb_per_s);
    conclude(self, "the peaks can be measured", measured, said.text, "give them in the settings");
}

/* A starter uses no BLAS, so agreeing with it shows that the host's BLAS computes correctly. */
static void examine_problems(const examination *self, const device *host)
{
    errmsg said;
    CLEANUP(problem_catalog_free) problem_catalog catalog;
    if (!problem_catalog_load(NULL, &catalog, &said))
        conclude(self, "the problems load", false, said.text, "install kjudge again");
    for (size_t i = 0; i < catalog.count; i++) {
        const problem *target = catalog.problems[i];
        AUTO_FREE char *name = text_format("%s accepts its starter", target->name);
        bool holds = probe_starter_passes(target, language_at(0), host, NULL, &said);
        conclude(self, name, holds, said.text,
                 "an OpenBLAS that is older than the processor can compute wrongly: update it, or "
                 "set OPENBLAS_CORETYPE=Haswell");
    }
}

static bool read_probe_file(const examination *self, const char *name, buffer *content,
                            errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/%s", self->probe->folder, name);
    return file_read(path, 1 << 20, content, error);
}

static bool prepare(examination *self, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/probe", file_home());
    if (!(self->probe = problem_open(folder, error)) ||
        !read_probe_file(self, "baseline.c", &self->spinner, error) ||
        !read_probe_file(self, "attempts.c", &self->attempts, error))
        return false;
    AUTO_CLOSE int file = mkstemp(self->host_file);
    if (file < 0 || fchmod(file, 0644) < 0)
        return FAIL(error, "cannot make a file in /tmp: %m");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    self->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(self->listener, (struct sockaddr *)&address, size) < 0 ||
        listen(self->listener, 1) < 0 ||
        getsockname(self->listener, (struct sockaddr *)&address, &size) < 0)
        return FAIL(error, "cannot listen on 127.0.0.1: %m");
    self->port = ntohs(address.sin_port);
    return true;
}

static void finish(examination *self)
{
    problem_free(self->probe);
    buffer_free(&self->spinner);
    buffer_free(&self->attempts);
    memory_close_at(&self->listener);
    if (!text_ends_with(self->host_file, "XXXXXX"))
        unlink(self->host_file);
}

void doctor_examine(checklist *found)
{
    CLEANUP(finish)
    examination self = {.found = found, .host_file = "/tmp/kjudge-doctor-XXXXXX", .listener = -1};
    noise_examine(found);
    errmsg error;
    if (!prepare(&self, &error)) {
        conclude(&self, "the examination can begin", false, error.text,
                 "install kjudge again, and check that /tmp is writable");
        return;
    }
    bool starts = sandbox_probe(&error);
    /* The message says how to mend it, after its first sentence. */
    char *remedy = starts ? NULL : strstr(error.text, "). ");
    if (remedy)
        remedy[1] = '\0';
    if (!conclude(&self, "the sandbox starts", starts, starts ? "" : error.text,
                  remedy ? remedy + 3 : report_it))
        return;
    const device *host = device_cpu();
    if (!examine_languages(&self, host))
        return;
    examine_attempts(&self, host);
    examine_compiler(&self, host);
    examine_peaks(&self, host);
    examine_clock(&self, host);
    examine_problems(&self, host);
    doctor_examine_cards(self.probe, found);
}
