#include "tests/unit/unit.h"

#include <sodium.h>
#include <uv.h>

#include "judged/measure/prefetch.h"

enum { DRAWN, GENERATED, OUTPUT, CASES = 4 };

static errmsg error;
static problem *owner;
static instance cases[CASES];
static tensor_set memory;

static size_t host_bytes;

/* In place of libuv's: a host on which the stage alone takes memory. */
uint64_t uv_get_free_memory(void)
{
    return host_bytes - memory.inputs.filled - memory.expected.filled - memory.outputs.filled -
           memory.trusted_outputs.filled;
}

static void leave_alone(const kj_call *call)
{
    (void)call;
}

static int plan(void **state __attribute__((unused)))
{
    static const kj_plugin plugin = {.version = KJ_PLUGIN_VERSION, .generate = leave_alone};
    host_bytes = 1 << 30;
    owner = memory_require(problem_from_json(
        parse_quoted(
            "{'format': 1, 'name': 'p', 'title': '', 'rows': 1, 'flops': 1, 'bytes': 1,"
            "'arguments': [{'name': 'a', 'type': 'fp32', 'shape': ['N'], 'draw': {'uniform': [1, "
            "2]}},"
            "{'name': 'b', 'type': 'fp32', 'shape': ['N']},"
            "{'name': 'y', 'type': 'fp32', 'shape': ['N'], 'output': true}],"
            "'tolerance': {'atol': 0, 'rtol': 0}, 'suites': {'s': {'cases': ["
            "{'name': 'warmed', 'values': {'N': 3000}, 'warmups': 1, 'calls': 10},"
            "{'name': 'unwarmed', 'values': {'N': 900001}, 'warmups': 0, 'calls': 10},"
            "{'name': 'short', 'values': {'N': 5}}, {'name': 'vast', 'values': {'N': 4e12}}]}}}"),
        &error));
    for (int i = 0; i < CASES; i++)
        assert_true(
            instance_plan(&cases[i], owner, &owner->suites[0].cases[i], &plugin, 1, &error));
    return 0;
}

static int clean_up(void **state __attribute__((unused)))
{
    tensors_close(&memory);
    problem_free(owner);
    return 0;
}

static bool is_zero(const instance *subject, int argument)
{
    return sodium_is_zero(subject->arguments[argument].data, subject->arguments[argument].bytes);
}

static void visit_all_but_the_vast_one(void)
{
    for (int i = 0; i < 2 * (CASES - 1); i++) {
        instance *subject = &cases[i % (CASES - 1)];
        assert_true(tensors_open(&memory, subject, i % 2, &error));
        assert_true(is_zero(subject, GENERATED) && is_zero(subject, OUTPUT));
        memset(memory.inputs.start, 1, memory.inputs.size);
        memset(memory.expected.start, 1, memory.expected.size);
    }
}

TEST(expected_cases_share_their_pages_and_the_plug_in_still_gets_zeros)
{
    tensors_expect(&memory, cases, CASES - 1);
    assert_true(tensors_open(&memory, &cases[0], false, &error));
    assert_int_equal(memory.inputs.filled, memory.inputs.size);
    char *mark = memory.outputs.start + memory.outputs.room - 1;
    *mark = 7;
    visit_all_but_the_vast_one();
    assert_int_equal(memory.outputs.start[memory.outputs.room - 1], 7);
}

TEST(a_case_beyond_the_host_is_refused_unallocated_and_does_not_stop_the_others)
{
    tensors_expect(&memory, cases, CASES);
    assert_false(tensors_open(&memory, &cases[CASES - 1], false, &error));
    assert_contains(error.text, "GB of memory, and this host has");
    assert_null(memory.inputs.start);
    visit_all_but_the_vast_one();
}

TEST(on_a_small_host_a_case_needs_only_its_own_memory)
{
    instance *wide = &cases[1], tall = *wide;
    size_t tensor = wide->arguments[OUTPUT].bytes;
    /* Four tensors with the expected output, against three; the larger areas of both are five. */
    tall.arguments[DRAWN].bytes = 3 * tensor;
    tall.arguments[GENERATED].bytes = tall.arguments[OUTPUT].bytes = sizeof(float);
    tensors_expect(&memory, (instance[]){*wide, tall}, 2);
    host_bytes = 4 * tensor + tensor / 2;
    for (int i = 0; i < 2; i++) {
        assert_true(tensors_open(&memory, wide, false, &error));
        assert_true(tensors_open(&memory, &tall, false, &error));
    }
    assert_false(tensors_open(&memory, wide, true, &error));
    assert_contains(error.text, "GB of memory, and this host has");
    assert_null(memory.inputs.start);
}

static void start_ahead(instance *first, bool is_timed)
{
    prefetch ahead = {.memory = &memory, .first = first, .is_timed = is_timed};
    prefetch_begin(&ahead);
    prefetch_await(&ahead);
    assert_true(tensors_open(&memory, first, is_timed, &error));
}

TEST(a_head_start_changes_no_calls_inputs)
{
    CLEANUP(tensors_close) tensor_set own = {0};
    instance twin = cases[0];
    assert_true(tensors_open(&own, &twin, true, &error));
    start_ahead(&cases[0], true);
    assert_false(is_zero(&cases[0], DRAWN));
    for (int call = 0; call < 3; call++) {
        instance_draw(&cases[0]);
        instance_draw(&twin);
        assert_memory_equal(memory.inputs.start, own.inputs.start, own.inputs.size);
    }
}

TEST(a_call_that_counts_is_never_drawn_ahead)
{
    start_ahead(&cases[1], true);
    assert_true(is_zero(&cases[1], DRAWN));
}

TEST(a_cancelled_head_start_leaves_its_work_undone_and_later_loops_whole)
{
    prefetch ahead = {.memory = &memory, .first = &cases[1], .is_cancelled = true};
    prefetch_begin(&ahead);
    prefetch_cancel(&ahead);
    assert_true(is_zero(&cases[1], DRAWN));
    instance again = cases[1];
    again.is_drawn_ahead = false;
    instance_draw(&again);
    const float *drawn = again.arguments[DRAWN].data;
    for (size_t i = 0; i < again.arguments[DRAWN].count; i++)
        assert_true(drawn[i] >= 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            expected_cases_share_their_pages_and_the_plug_in_still_gets_zeros, plan, clean_up),
        cmocka_unit_test_setup_teardown(
            a_case_beyond_the_host_is_refused_unallocated_and_does_not_stop_the_others, plan,
            clean_up),
        cmocka_unit_test_setup_teardown(on_a_small_host_a_case_needs_only_its_own_memory, plan,
                                        clean_up),
        cmocka_unit_test_setup_teardown(a_head_start_changes_no_calls_inputs, plan, clean_up),
        cmocka_unit_test_setup_teardown(a_call_that_counts_is_never_drawn_ahead, plan, clean_up),
        cmocka_unit_test_setup_teardown(
            a_cancelled_head_start_leaves_its_work_undone_and_later_loops_whole, plan, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
