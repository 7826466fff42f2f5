/* Times the judge's own work, for the benchmarks, and prints medians in seconds as JSON.
 *
 *   work PROBLEM CASE REPEATS   a case of the suite `full`: its first call, in new memory and in
 *                               memory that is made already, and one more call
 *   work REPEATS                a sandbox from start to clean-up, and bare bubblewrap */
#include <sodium.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/parallel.h"
#include "judged/device/cores.h"
#include "judged/measure/check.h"
#include "scoring/statistics.h"

enum { MAX_REPEATS = 1000 };

static outcome result;

static void require(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "work: %s\n", result.message.text);
    exit(1);
}

static double seconds_since(int64_t start_ns)
{
    return (double)(clock_now_ns() - start_ns) / 1e9;
}

/* As they do whenever a sandbox runs, so that the next step pays for waking them. */
static void let_threads_sleep(void)
{
    parallel_rest();
    for (int64_t until_ns = clock_after_s(100e-6); clock_now_ns() < until_ns;)
        clock_relax();
}

/* All of a call but the kernel's part, which a copy of `answer` plays off the clock. The first use
 * of that fills it in. */
static double one_call(tensor_set *memory, bool in_full, char **answer)
{
    instance *subject = memory->subject;
    int64_t start_ns = clock_now_ns();
    instance_draw(subject);
    tensors_reset_outputs(memory, &memory->outputs);
    double drawing_s = seconds_since(start_ns);
    if (!*answer) {
        instance_reference(subject, NULL, 0);
        *answer = memory_alloc(memory->expected.size, 1);
        memcpy(*answer, memory->expected.start, memory->expected.size);
    }
    for (int i = 0; i < subject->problem->argument_count; i++) {
        size_t at = memory->offsets[i];
        if (subject->arguments[i].spec->role == ROLE_OUTPUT)
            memcpy(memory->outputs.start + at, *answer + at, subject->arguments[i].bytes);
    }
    let_threads_sleep();
    kj_random secret = random_stream(subject->key);
    start_ns = clock_now_ns();
    require(check_outputs(memory, &memory->outputs, in_full, &secret, &result));
    double checking_s = seconds_since(start_ns);
    let_threads_sleep();
    return drawing_s + checking_s;
}

static double first_call(tensor_set *memory, instance *subject, char **answer)
{
    subject->draws = 0;
    int64_t start_ns = clock_now_ns();
    require(tensors_open(memory, subject, false, &result.message));
    double opening_s = seconds_since(start_ns);
    return opening_s + one_call(memory, true, answer);
}

static void time_case(const char *problem_name, const char *case_name, size_t repeats)
{
    errmsg *error = &result.message;
    CLEANUP(problem_free_at) problem *target = problem_open(problem_name, error);
    require(target);
    const problem_suite *suite = problem_find_suite(target, "full", error);
    AUTO_FREE char *path = text_format("%s/built/%s/reference.so", file_home(), target->name);
    const kj_plugin *plugin = instance_load_plugin(path, error);
    require(suite && plugin);
    const problem_case *spec = suite->cases;
    while (spec < suite->cases + suite->case_count - 1 && !text_equal(spec->name, case_name))
        spec++;
    instance subject;
    require(instance_plan(&subject, target, spec, plugin, 0, error));
    cores_pin_judge();
    AUTO_FREE char *first_answer = NULL, *second_answer = NULL;
    static double cold[MAX_REPEATS], first[MAX_REPEATS], again[MAX_REPEATS];
    for (size_t i = 0; i < repeats; i++) {
        CLEANUP(tensors_close) tensor_set memory = {0};
        cold[i] = first_call(&memory, &subject, &first_answer);
        first[i] = first_call(&memory, &subject, &first_answer);
        again[i] = one_call(&memory, false, &second_answer);
    }
    printf("{\"case\": \"%s\", \"cold\": %g, \"first\": %g, \"again\": %g}\n", spec->name,
           statistics_summarise(cold, repeats).median, statistics_summarise(first, repeats).median,
           statistics_summarise(again, repeats).median);
}

static void time_sandboxes(size_t repeats)
{
    static double ours[MAX_REPEATS], bare[MAX_REPEATS];
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add_words(&command, "bwrap --unshare-all --ro-bind / / /bin/true");
    for (size_t i = 0; i < repeats; i++) {
        int64_t start_ns = clock_now_ns();
        require(sandbox_probe(&result.message));
        ours[i] = seconds_since(start_ns);
        start_ns = clock_now_ns();
        pid_t child;
        int status = 1;
        require(posix_spawnp(&child, "bwrap", NULL, NULL, command.items, environ) == 0 &&
                waitpid(child, &status, 0) == child && status == 0);
        bare[i] = seconds_since(start_ns);
    }
    printf("{\"ours\": %g, \"bare\": %g}\n", statistics_summarise(ours, repeats).median,
           statistics_summarise(bare, repeats).median);
}

int main(int argc, char **argv)
{
    size_t repeats = strtoul(argv[argc - 1], NULL, 10);
    errmsg_set(&result.message, "usage: work [PROBLEM CASE] REPEATS");
    require((argc == 2 || argc == 4) && repeats > 0 && repeats <= MAX_REPEATS &&
            sodium_init() >= 0);
    if (argc == 4)
        time_case(argv[1], argv[2], repeats);
    else
        time_sandboxes(repeats);
    return 0;
}
