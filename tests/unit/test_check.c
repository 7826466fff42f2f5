/* A plug-in's outputs against a kernel's, and the types that they may have. */
#include "tests/unit/unit.h"

#include "judged/measure/check.h"
#include "scoring/compare_outputs.h"

enum { X, SUMS, TOTAL, ROWS = 1000, COLUMNS = 4, PITCH = 6 };

static errmsg error;
static problem *owner;
static instance subject;
static tensor_set memory;
static outcome result;
static int64_t rows_asked;

static void compute(const int8_t *x, int32_t *sums, int16_t *total, int64_t row)
{
    sums[row] = 0;
    for (int column = 0; column < COLUMNS; column++)
        sums[row] += x[row * PITCH + column];
    total[row] = (int16_t)(total[row] + sums[row]);
}

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    rows_asked = row_count;
    for (int64_t i = 0; i < row_count; i++)
        compute(kj_tensor(call, "x"), kj_tensor(call, "sums"), kj_tensor(call, "total"), rows[i]);
}

/* So many FLOPs that the check is sampled. */
static int open_case(void **state __attribute__((unused)))
{
    static const kj_plugin plugin = {.version = KJ_PLUGIN_VERSION, .reference = reference};
    owner = memory_require(problem_from_json(
        parse_quoted(
            "{'format': 1, 'name': 'p', 'title': '', 'rows': 1000, 'flops': 1e12, 'bytes': 1,"
            "'arguments': [{'name': 'x', 'type': 'int8', 'shape': [1000, 4], 'strides': [6, 1],"
            "               'draw': {'uniform': [-128, 127]}},"
            "{'name': 'sums', 'type': 'int32', 'shape': [1000], 'output': true},"
            "{'name': 'total', 'type': 'int16', 'shape': [1000], 'output': true, 'tolerance': 2,"
            " 'draw': {'uniform': [100, 999]}}],"
            "'tolerance': {'atol': 9, 'rtol': 0}, 'suites': {'s': {'cases': [{'name': 'a'}]}}}"),
        &error));
    assert_true(instance_plan(&subject, owner, owner->suites->cases, &plugin, 1, &error));
    assert_true(tensors_open(&memory, &subject, false, &error));
    return 0;
}

static int close_case(void **state __attribute__((unused)))
{
    tensors_close(&memory);
    problem_free(owner);
    return 0;
}

static void *output(int argument)
{
    return memory.outputs.start + memory.offsets[argument];
}

static void call_kernel(int64_t skipped_row)
{
    instance_draw(&subject);
    tensors_reset_outputs(&memory, &memory.outputs);
    int32_t unused[ROWS];
    for (int64_t row = 0; row < ROWS; row++)
        compute(subject.arguments[X].data, row == skipped_row ? unused : output(SUMS),
                output(TOTAL), row);
}

static bool passes(bool in_full)
{
    kj_random secret = seeded(subject.draws);
    result = OUTCOME_UNDECIDED;
    return check_outputs(&memory, &memory.outputs, in_full, &secret, &result);
}

TEST(a_right_kernel_passes_with_strided_and_in_place_arguments)
{
    assert_int_equal(subject.arguments[X].bytes, (ROWS - 1) * PITCH + COLUMNS);
    for (int call = 0; call < 3; call++) {
        call_kernel(-1);
        assert_true(passes(false));
        assert_in_range(rows_asked, 64, 65);
        assert_true(passes(true));
        assert_int_equal(rows_asked, ROWS);
    }
}

TEST(a_sampled_check_finds_every_integer_that_was_never_written)
{
    for (int64_t row = ROWS - 1; row >= 0; row -= 37) {
        call_kernel(row);
        assert_false(passes(false));
        assert_int_equal(result.verdict, VERDICT_WRONG_ANSWER);
        assert_contains(result.message.text, "it was never written");
    }
}

TEST(a_sampled_check_always_has_the_last_row)
{
    for (int call = 0; call < 20; call++) {
        call_kernel(-1);
        ((int16_t *)output(TOTAL))[ROWS - 1] += 3;
        assert_false(passes(false));
    }
}

TEST(only_an_integer_outputs_own_tolerance_allows_steps)
{
    call_kernel(-1);
    ((int16_t *)output(TOTAL))[5] -= 2;
    assert_true(passes(true));
    ((int32_t *)output(SUMS))[5] += 1;
    assert_false(passes(true));
}

TEST(a_wrong_output_is_counted_for_the_report)
{
    call_kernel(-1);
    int16_t *total = output(TOTAL);
    double relative = fmax(3.0 / abs(total[7]), 40.0 / abs(total[900]));
    total[7] += 3;
    total[900] -= 40;
    assert_false(passes(true));
    assert_string_equal(subject.mismatch.output, "total");
    assert_int_equal(subject.mismatch.count, 2);
    assert_int_equal(subject.mismatch.total, ROWS);
    assert_near(subject.mismatch.max_abs_error, 40, 0);
    assert_near(subject.mismatch.max_rel_error, relative, 1e-12);
}

TEST(a_write_outside_an_output_is_measured_in_elements)
{
    call_kernel(-1);
    ((int16_t *)output(TOTAL))[ROWS + 2] ^= -1;
    assert_false(passes(true));
    assert_string_equal(result.message.text, "the kernel wrote 3 elements past the end of total");
}

static bool is_within(float got, float expected, double rtol, bool is_rounded)
{
    uint16_t halves[2];
    dtype_from_floats(DTYPE_FP16, (float[]){got, expected}, halves, 2);
    comparison pair = {DTYPE_FP16, &halves[0], &halves[1], {0, rtol, false}, is_rounded};
    return compare_count_failures(&pair, 0, 1) == 0;
}

TEST(the_rounding_of_the_expected_value_is_not_held_against_a_kernel)
{
    const float step = 0x1p-10F;
    assert_false(is_within(1.9F + 2 * step, 1.9F, 1e-3, false));
    assert_true(is_within(1.9F + 2 * step, 1.9F, 1e-3, true));
    assert_false(is_within(1.9F + 3 * step, 1.9F, 1e-3, true));
    /* No tolerance still means equal, even where the steps change in length. */
    assert_false(is_within(1 + step, 1, 0, true));
    assert_false(is_within(2 - step, 2, 0, true));
    assert_false(is_within(2, 2 - step, 0, true));
}

TEST(fp64_is_compared_in_its_own_precision)
{
    const double got[] = {1 + 1e-12, 1e300, NAN}, expected[] = {1, 1e300, NAN};
    comparison pair = {DTYPE_FP64, got, expected, {0, 1e-13, false}, true};
    assert_int_equal(compare_count_failures(&pair, 0, 3), 2);
    pair.allowed.rtol = 1e-11;
    assert_int_equal(compare_count_failures(&pair, 0, 2), 0);
}

TEST(every_float_of_one_byte_round_trips_and_ties_go_to_even)
{
    for (dtype type = 0; type < dtype_count(); type++) {
        const dtype_info *info = dtype_of(type);
        for (int bits = 0; info->is_float && info->size == 1 && bits < 255; bits++) {
            uint8_t pair[] = {(uint8_t)bits, (uint8_t)(bits + 1)}, back;
            float values[2];
            dtype_to_floats(type, pair, values, 2);
            if (!isfinite(values[0]))
                continue;
            dtype_from_floats(type, values, &back, 1);
            assert_int_equal(back, bits);
            assert_true(fabsf(values[0]) <= info->highest);
            if (fabsf(values[0]) == info->highest)
                continue;
            dtype_from_floats(type, &(float){(values[0] + values[1]) / 2}, &back, 1);
            assert_int_equal(back, bits + bits % 2);
        }
    }
}

TEST(an_unwritten_float_is_nan_and_no_bool)
{
    for (dtype type = 0; type < dtype_count(); type++) {
        uint64_t element;
        dtype_fill(type, &element, dtype_of(type)->unwritten_bits, 1);
        double value = dtype_value_at(type, &element, 0);
        assert_int_equal(isnan(value) != 0, dtype_of(type)->is_float);
        assert_true(type != DTYPE_BOOL || value > 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_kernel_passes_with_strided_and_in_place_arguments),
        cmocka_unit_test(a_sampled_check_finds_every_integer_that_was_never_written),
        cmocka_unit_test(a_sampled_check_always_has_the_last_row),
        cmocka_unit_test(only_an_integer_outputs_own_tolerance_allows_steps),
        cmocka_unit_test(a_wrong_output_is_counted_for_the_report),
        cmocka_unit_test(a_write_outside_an_output_is_measured_in_elements),
        cmocka_unit_test(the_rounding_of_the_expected_value_is_not_held_against_a_kernel),
        cmocka_unit_test(fp64_is_compared_in_its_own_precision),
        cmocka_unit_test(every_float_of_one_byte_round_trips_and_ties_go_to_even),
        cmocka_unit_test(an_unwritten_float_is_nan_and_no_bool),
    };
    return cmocka_run_group_tests(tests, open_case, close_case);
}
