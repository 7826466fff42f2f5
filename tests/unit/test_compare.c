#include "tests/unit/unit.h"

#include "scoring/compare_outputs.h"

/* More than two of the pieces that the comparison works in, and no multiple of a vector. */
enum { COUNT = 2501 };

static const dtype float_types[] = {DTYPE_FP16, DTYPE_BF16, DTYPE_FP32};

static float got_values[COUNT], expected_values[COUNT];
static int64_t got[COUNT], expected[COUNT];

static comparison pack(dtype type, tolerance allowed)
{
    dtype_from_floats(type, got_values, got, COUNT);
    dtype_from_floats(type, expected_values, expected, COUNT);
    return (comparison){type, got, expected, allowed, false};
}

static void start_equal(void)
{
    for (int i = 0; i < COUNT; i++)
        got_values[i] = expected_values[i] = (float)(1 + i % 50);
}

/* The rule as the statements give it. */
static double plain_ratio(const comparison *pair, size_t index)
{
    double out = dtype_value_at(pair->type, pair->got, index);
    double ref = dtype_value_at(pair->type, pair->expected, index);
    if (!isfinite(out) || !isfinite(ref))
        return out == ref ? 0 : INFINITY;
    double error = fabs(out - ref), atol = pair->allowed.atol, rtol = pair->allowed.rtol;
    if (error == 0)
        return 0;
    return pair->allowed.either ? fmin(error / atol, error / fabs(ref) / rtol)
                                : error / (atol + rtol * fabs(ref));
}

static float special(kj_random *stream)
{
    static const float values[] = {NAN, INFINITY, -INFINITY, 0, -0.0F};
    return values[random_below(stream, COUNT_OF(values))];
}

static comparison draw_near_the_limit(kj_random *stream, dtype type, bool with_specials)
{
    tolerance allowed = {exp(between(stream, -8, -2)), exp(between(stream, -7, -2)),
                         random_below(stream, 2)};
    for (int i = 0; i < COUNT; i++) {
        double ref = between(stream, -1, 1) * exp(between(stream, -6, 6));
        double error = between(stream, -2, 2) * (allowed.atol + allowed.rtol * fabs(ref));
        bool odd = with_specials && random_below(stream, 10) == 0;
        expected_values[i] = odd && random_below(stream, 2) ? special(stream) : (float)ref;
        got_values[i] = odd && random_below(stream, 2) ? special(stream) : (float)(ref + error);
    }
    comparison pair = pack(type, allowed);
    /* Within fp32's rounding of the limit, either answer is right. */
    size_t size = dtype_of(type)->size;
    for (size_t i = 0; i < COUNT; i++) {
        if (fabs(plain_ratio(&pair, i) - 1) < 1e-5)
            memcpy((char *)got + i * size, (char *)expected + i * size, size);
    }
    return pair;
}

TEST(counts_places_and_ratios_agree_with_the_rule_in_double_precision)
{
    kj_random stream = seeded(1);
    for (int run = 0; run < 300; run++) {
        comparison pair = draw_near_the_limit(&stream, float_types[run % 3], run % 2);
        size_t first = (size_t)random_below(&stream, 200);
        size_t count = 100 + (size_t)random_below(&stream, COUNT - 300);
        size_t failed = 0, nans = 0, first_failed = 0, last_failed = 0;
        double worst = 0;
        for (size_t i = first; i < first + count; i++) {
            double ratio = plain_ratio(&pair, i);
            worst = fmax(worst, ratio);
            nans += isnan(got_values[i]) != 0;
            if (ratio > 1) {
                first_failed = failed++ ? first_failed : i;
                last_failed = i;
            }
        }
        assert_in_range(failed, 1, count - 1);
        assert_int_equal(compare_count_failures(&pair, first, count), failed);
        assert_int_equal(compare_count_suspects(&pair, first, count), nans);
        double ratio = compare_worst_ratio(&pair, first, count);
        assert_true(ratio == worst || fabs(ratio / worst - 1) < 1e-5);

        mismatch found = {.columns = 41};
        size_t cut = (size_t)random_below(&stream, (int64_t)count);
        size_t located = compare_locate(&pair, first, cut, &found);
        assert_int_equal(located + compare_locate(&pair, first + cut, count - cut, &found), failed);
        assert_int_equal(found.failed, failed);
        assert_int_equal(found.checked, count);
        assert_int_equal(found.first, first_failed);
        assert_int_equal(found.last, last_failed);
    }
}

static bool passes(dtype type, float out, float ref, tolerance allowed)
{
    got_values[0] = out;
    expected_values[0] = ref;
    comparison pair = pack(type, allowed);
    bool passed = compare_count_failures(&pair, 0, 1) == 0;
    assert_int_equal(compare_worst_ratio(&pair, 0, 1) <= 1, passed);
    return passed;
}

TEST(the_limit_itself_passes_under_both_rules)
{
    const tolerance sum = {0.25, 0.125, false}, either = {0.25, 0.125, true};
    for (size_t t = 0; t < COUNT_OF(float_types); t++) {
        dtype type = float_types[t];
        assert_true(passes(type, 4.75F, 4, sum) && passes(type, -3.25F, -4, sum));
        assert_false(passes(type, 4.78125F, 4, sum) || passes(type, -3.21875F, -4, sum));
        assert_true(passes(type, 4.5F, 4, either) && passes(type, 1.25F, 1, either));
        assert_false(passes(type, 4.53125F, 4, either) || passes(type, 1.28125F, 1, either));
    }
}

TEST(nan_never_passes_and_an_infinity_needs_the_same_one)
{
    const tolerance rules[] = {{0, 0, false}, {1e9, 1, false}, {1e9, 1, true}, {1e9, 0, true}};
    for (size_t i = 0; i < COUNT_OF(float_types) * COUNT_OF(rules); i++) {
        dtype type = float_types[i / COUNT_OF(rules)];
        tolerance allowed = rules[i % COUNT_OF(rules)];
        const float values[] = {NAN, INFINITY, -INFINITY, 65280};
        for (int out = 0; out < 4; out++) {
            for (int ref = 0; ref < 4; ref++)
                assert_int_equal(passes(type, values[out], values[ref], allowed),
                                 out == ref && out > 0);
        }
        assert_true(passes(type, -0.0F, 0, allowed));
    }
}

TEST(integers_must_be_equal_even_where_floats_cannot_tell_them_apart)
{
    const int32_t narrow[][2] = {{5, INT32_MAX}, {5, INT32_MAX - 1}};
    const int64_t wide[][2] = {{5, INT64_MAX}, {5, INT64_MAX - 1}};
    const comparison pairs[] = {{DTYPE_INT32, narrow[0], narrow[1], {0, 0, false}, false},
                                {DTYPE_INT64, wide[0], wide[1], {0, 0, false}, false}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_int_equal(compare_count_failures(&pairs[i], 0, 1), 0);
        assert_int_equal(compare_count_failures(&pairs[i], 0, 2), 1);
        assert_true(compare_worst_ratio(&pairs[i], 0, 1) == 0);
        assert_true(compare_worst_ratio(&pairs[i], 0, 2) > 1);
    }
}

TEST(one_wrong_element_is_found_wherever_it_is)
{
    start_equal();
    for (dtype type = DTYPE_FP16; type <= DTYPE_INT64; type++) {
        comparison pair = pack(type, (tolerance){1e-3, 1e-3, false});
        size_t size = dtype_of(type)->size;
        for (size_t wrong = 0; wrong < COUNT; wrong += wrong % 1024 < 9 ? 1 : 7) {
            memset((char *)got + wrong * size, 0, size);
            assert_int_equal(compare_count_failures(&pair, 0, COUNT), 1);
            assert_int_equal(compare_count_failures(&pair, 0, wrong), 0);
            assert_int_equal(compare_count_failures(&pair, wrong + 1, COUNT - wrong - 1), 0);
            memcpy(got, expected, sizeof got);
        }
    }
}

TEST(failures_are_told_apart_as_unwritten_nan_or_zero_and_placed_in_columns)
{
    for (dtype type = DTYPE_FP16; type <= DTYPE_INT64; type++) {
        const dtype_info *info = dtype_of(type);
        start_equal();
        got_values[130] = got_values[2010] = 0;
        got_values[1020] = info->is_float ? NAN : 1000;
        comparison pair = pack(type, (tolerance){1e-3, 1e-3, false});
        dtype_fill(type, (char *)got + 1540 * info->size, info->unwritten_bits, 3);
        mismatch found = {.columns = 100};
        assert_int_equal(compare_locate(&pair, 0, COUNT, &found), 6);
        assert_int_equal(found.unwritten, 3);
        assert_int_equal(found.nans, info->is_float);
        assert_int_equal(found.zeros, 2);
        assert_int_equal(found.first_column, 10);
        assert_int_equal(found.last_column, 42);
        assert_int_equal(compare_count_suspects(&pair, 0, COUNT), info->is_float ? 4 : 3);
    }
}

TEST(a_scaled_output_is_recognised_and_noise_is_not)
{
    kj_random stream = seeded(2);
    for (int noisy = 0; noisy < 2; noisy++) {
        start_equal();
        for (int i = 0; i < COUNT; i++)
            got_values[i] *= noisy ? (float)between(&stream, 1.02, 1.5) : 1.05F;
        comparison pair = pack(DTYPE_FP16, (tolerance){1e-3, 1e-3, false});
        mismatch found = {.columns = COUNT};
        assert_int_equal(compare_locate(&pair, 0, COUNT, &found), COUNT);
        assert_true(noisy ? found.scaled < COUNT / 4 : found.scaled == COUNT);
        assert_true(noisy || fabs(found.scale - 1.05) < 1e-3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_places_and_ratios_agree_with_the_rule_in_double_precision),
        cmocka_unit_test(the_limit_itself_passes_under_both_rules),
        cmocka_unit_test(nan_never_passes_and_an_infinity_needs_the_same_one),
        cmocka_unit_test(integers_must_be_equal_even_where_floats_cannot_tell_them_apart),
        cmocka_unit_test(one_wrong_element_is_found_wherever_it_is),
        cmocka_unit_test(failures_are_told_apart_as_unwritten_nan_or_zero_and_placed_in_columns),
        cmocka_unit_test(a_scaled_output_is_recognised_and_noise_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
