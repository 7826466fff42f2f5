/* The host's own cores. */
#include "judged/device/cores.h"
#include "judged/device/cpu_peaks.h"
#include "judged/device/kind.h"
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

static const profiler perf = {.name = "perf",
                              .program = "perf",
                              .remedy =
                                  "install linux-perf on Debian, or linux-tools-generic on Ubuntu",
                              .script = perf_script,
                              .raw_suffix = "perf.tar.gz",
                              .sampling_s = 1.5};

static size_t find(const device_kind *kind, const device **found, errmsg *why_none)
{
    (void)why_none;
    static device only;
    only = (device){
        .name = kind->name, .kind = kind, .model = cores_model(), .cores = &cores_plan()->device};
    *found = &only;
    return 1;
}

const device_kind kind_cpu = {.name = "cpu",
                              .clock = CLOCK_KIND_OUTSIDE,
                              .default_suite = "small",
                              .baseline_file = "baseline.c",
                              .targets = "host",
                              .find = find,
                              .profiler = &perf,
                              .measure_peaks = cpu_peaks_measure};
