#include "judged/build/profiler.h"

#include <libgen.h>

#include "common/file.h"
#include "sandbox/runner/protocol.h"

/* Samples outside the runner's marks are of loading, compiling and exiting, and idle OpenMP threads
 * would spin between calls. The library is packed at its path in the sandbox, for `perf report
 * --symfs`.
 */
static const char perf_script[] =
    "OMP_WAIT_POLICY=passive \"$0\" record --freq=10000 --clockid=monotonic --no-buildid \\\n"
    "    --no-bpf-event --output=perf.data -- \"$@\" || exit\n"
    "during=$(cat " RUNNER_MARK_FILE ")\n"
    "report() {\n"
    "    title=$1 && shift\n"
    "    \"$0\" report --input=perf.data --stdio --quiet --percent-limit=1 --time=\"$during\" \\\n"
    "        \"$@\" | sed -e 's/[ -]*$//' -e '/^$/d' | sed -e \"1i $title\" -e 15q\n"
    "}\n"
    "exec >" PROFILER_SUMMARY_FILE "\n"
    "report 'share of the samples, by function:' --sort=dso,symbol\n"
    "library=" RUNNER_KERNEL_FILE "\n"
    "[ ! -e $library ] || report 'by source line:' --sort=srcline --dsos=$library\n"
    "tar -czf " PROFILER_RAW_FILE " --ignore-failed-read perf.data -C / \"${PWD#/}/$library\"\n";

/* It would otherwise lock the card's clocks, and leave them so for the next job if it were killed.
 */
static const char ncu_script[] =
    "\"$0\" --set full --clock-control none --target-processes all --profile-from-start off "
    "--launch-count 32 --force-overwrite --export profile.ncu-rep \"$@\" &&\n"
    "\"$0\" --import profile.ncu-rep --page details >" PROFILER_SUMMARY_FILE " &&\n"
    "mv profile.ncu-rep " PROFILER_RAW_FILE "\n";

/* It refuses a folder that others can write. With several launches, each has a folder of its own
 * and the tables' names gain a time. */
static const char msprof_script[] =
    "mkdir -m 700 profile &&\n"
    "\"$0\" op --launch-count=32 --output=\"$PWD/profile\" \"$@\" &&\n"
    "find profile -name 'OpBasicInfo*.csv' -o -name 'PipeUtilization*.csv' | sort |\n"
    "    while read -r table; do echo \"${table#profile/*/}:\" && head -n 5 \"$table\"; done "
    ">" PROFILER_SUMMARY_FILE " &&\n"
    "tar -czf " PROFILER_RAW_FILE " profile\n";

/* It runs from its own folder and writes there, so it gets one of links. A second pass would start
 * the runner again. The report may appear only after it has returned. */
static const char mcprofiler_script[] =
    "work=$PWD\n"
    "cp -Rs \"${0%/*}\" .tool && cd .tool &&\n"
    "./mcProfiler perf_exec --cmdline \"$*\" --cwd \"$work\" --casename kjudge --per-kernel "
    "--single-pass --output \"$work/profile\" && cd \"$work\" || exit\n"
    "until [ -n \"$(find profile -name report.txt.json)\" ]; do sleep 1; done\n"
    "find profile -name '*.txt' | sort |\n"
    "    while read -r text; do echo \"${text##*/}:\" && cat \"$text\"; done "
    ">" PROFILER_SUMMARY_FILE " &&\n"
    "tar -czf " PROFILER_RAW_FILE " profile\n";

static const profiler profilers[] = {
    {"cpu", "perf", "perf", NULL, NULL, NULL,
     "install linux-perf on Debian, or linux-tools-generic on Ubuntu", perf_script, "perf.tar.gz"},
    {"cuda", "ncu", "ncu", "CUDA_HOME", "nsight-compute*",
     "{usr/local/cuda/nsight-compute*,opt/nvidia/nsight-compute/*}",
     "install Nsight Compute, and put it on PATH", ncu_script, "ncu-rep"},
    {"ascend", "msprof op", "msprof", "ASCEND_HOME_PATH", ".",
     "usr/local/Ascend/ascend-toolkit/latest",
     "install the CANN toolkit, and source its set_env.sh", msprof_script, "msprof.tar.gz"},
    {"maca", "mcProfiler", "mcProfiler", "MACA_PATH", "restricted/Tools/mcProfiler/mcProfiler*",
     "opt/mcProfiler*", "install it from MetaX, and put its folder on PATH", mcprofiler_script,
     "mcprofiler.tar.gz"},
};

const profiler *profiler_for(const device_kind *kind, errmsg *error)
{
    for (size_t i = 0; i < COUNT_OF(profilers); i++) {
        if (text_equal(profilers[i].device_kind, kind->name))
            return &profilers[i];
    }
    errmsg_set(error, "%s has no profiler: profile mode needs the device that is to be scored",
               kind->name);
    return NULL;
}

static void list_folders(const profiler *self, text_list *folders)
{
    CLEANUP(text_list_free) text_list found = {0};
    const char *named = self->variable ? getenv(self->variable) : NULL;
    if (named && *named)
        file_match(named, self->below_variable, &found);
    if (self->below_root)
        file_match("/", self->below_root, &found);
    for (size_t i = 0; i < found.count; i++) {
        AUTO_FREE char *real = realpath(found.items[i], NULL);
        if (real)
            text_list_add(folders, "%s", real);
    }
}

static char *find_program(const profiler *self, const text_list *folders)
{
    char *path = file_find_program(self->program);
    AUTO_FREE char *pattern = text_format("{.,bin}/%s", self->program);
    for (size_t i = 0; !path && i < folders->count; i++) {
        CLEANUP(text_list_free) text_list found = {0};
        file_match(folders->items[i], pattern, &found);
        path = found.count ? realpath(found.items[0], NULL) : NULL;
    }
    return path;
}

bool profiler_prepare(const profiler *self, program *built, errmsg *error)
{
    CLEANUP(sandbox_view_free) sandbox_view view = {.root = ROOT_COMPILER, .has_profiler = true};
    list_folders(self, &view.paths);
    AUTO_FREE char *path = find_program(self, &view.paths);
    if (!path)
        return FAIL(error, "profile mode needs %s, which this host lacks: %s", self->program,
                    self->remedy);
    text_list_add_words(&built->wrapper, "/bin/sh -c");
    text_list_add(&built->wrapper, "%s", self->script);
    text_list_add(&built->wrapper, "%s", path);
    text_list_add(&view.paths, "%s", dirname(path));
    sandbox_view_merge(&built->view, &view);
    return true;
}
