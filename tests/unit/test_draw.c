/* Expected moments are those of the textbook distributions, to five standard errors. */
#include "tests/unit/unit.h"

#include <sodium.h>

#include "problems/draw.h"
#include "problems/instance.h"

enum { COUNT = 300007 };

static const dtype float_types[] = {DTYPE_FP16, DTYPE_BF16, DTYPE_FP32};

static int64_t data[COUNT + 1];
static double values[COUNT];

static void draw(dtype type, draw_kind kind, double first, double second, double at_least)
{
    draw_target input = {type, kind, {first, second}, at_least, data, COUNT};
    random_key key = random_key_from_seed(type);
    dtype_fill(type, data, dtype_of(type)->unwritten_bits, COUNT + 1);
    draw_whole(&input, &key);
    assert_int_equal(dtype_bits_at(type, data, COUNT), dtype_of(type)->unwritten_bits);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = dtype_value_at(type, data, i);
}

static double moment(double centre, int power)
{
    double sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += pow(values[i] - centre, power);
    return sum / COUNT;
}

static void assert_share(double low, double high, double expected)
{
    double inside = 0;
    for (int i = 0; i < COUNT; i++)
        inside += values[i] >= low && values[i] <= high;
    assert_near(inside / COUNT, expected, 5 * sqrt(expected * (1 - expected) / COUNT));
}

TEST(uniform_floats_fill_their_range_evenly)
{
    for (size_t t = 0; t < COUNT_OF(float_types); t++) {
        draw(float_types[t], DRAW_UNIFORM, -1, 3, -INFINITY);
        assert_share(-1, 3, 1);
        assert_share(-1, 0, 0.25);
        assert_near(moment(0, 1), 1, 5 * sqrt(4.0 / 3 / COUNT));
        assert_near(moment(1, 2), 4.0 / 3, 5 * sqrt((16.0 / 5 - 16.0 / 9) / COUNT));
    }
}

TEST(a_large_input_is_looked_up_to_the_same_bits_as_a_small_one_is_computed)
{
    static uint16_t large[4 * COUNT];
    for (dtype type = DTYPE_FP16; type <= DTYPE_BF16; type++) {
        draw(type, DRAW_NORMAL, 0.5, 2, -1);
        draw_target input = {type, DRAW_NORMAL, {0.5, 2}, -1, large, COUNT_OF(large)};
        random_key key = random_key_from_seed(type);
        draw_whole(&input, &key);
        assert_memory_equal(large, data, COUNT * sizeof *large);
    }
}

TEST(a_large_inputs_rows_are_looked_up_to_the_same_bits_as_a_small_ones_are_computed)
{
    enum { WIDTH = 5003, FEW = DRAW_ONE_ROW_IN * WIDTH };
    static uint16_t small[FEW], large[4 * FEW];
    draw_target input = {DTYPE_FP16, DRAW_NORMAL, {0.5, 2}, -1, small, FEW};
    random_key key = random_key_from_seed(1);
    draw_some_rows(&input, WIDTH, &key);
    input.count *= 4;
    input.data = large;
    draw_some_rows(&input, WIDTH, &key);
    assert_false(sodium_is_zero((const uint8_t *)small, sizeof small));
    assert_memory_equal(large, small, sizeof small);
}

TEST(normal_floats_have_the_moments_and_tails_of_the_bell_curve)
{
    for (size_t t = 0; t < COUNT_OF(float_types); t++) {
        draw(float_types[t], DRAW_NORMAL, 0.5, 2, -INFINITY);
        assert_near(moment(0, 1), 0.5, 5 * 2 * sqrt(1.0 / COUNT));
        assert_near(moment(0.5, 2), 4, 5 * 4 * sqrt(2.0 / COUNT));
        assert_near(moment(0.5, 3), 0, 5 * 8 * sqrt(15.0 / COUNT));
        assert_near(moment(0.5, 4), 48, 5 * 16 * sqrt(96.0 / COUNT));
        assert_share(-1.5, 2.5, 0.682689);
        assert_share(-5.5, 6.5, 0.997300);
        assert_share(0.5 - 2 * DRAW_MAX_DEVIATIONS, 0.5 + 2 * DRAW_MAX_DEVIATIONS, 1);
    }
}

TEST(integers_are_uniform_with_both_ends_included)
{
    for (dtype type = DTYPE_INT32; type <= DTYPE_INT64; type++) {
        draw(type, DRAW_UNIFORM, -2, 2, -INFINITY);
        assert_share(-2, 2, 1);
        for (int value = -2; value <= 2; value++)
            assert_share(value, value, 0.2);
        double top = type == DTYPE_INT32 ? 0x1p31 : 0x1p52;
        draw(type, DRAW_UNIFORM, -top, top - 1, -INFINITY);
        assert_share(-top, top - 1, 1);
        assert_share(top / 2, top, 0.25);
    }
}

TEST(at_least_raises_what_is_below_it)
{
    for (dtype type = DTYPE_FP16; type <= DTYPE_INT64; type++) {
        draw(type, DRAW_UNIFORM, -4, 4, 0);
        assert_share(0, 4, 1);
        assert_share(0, 0, dtype_of(type)->is_float ? 0.5 : 5.0 / 9);
    }
}

TEST(no_part_of_an_input_predicts_another)
{
    draw(DTYPE_FP32, DRAW_NORMAL, 0, 1, -INFINITY);
    for (int lag = 1; lag < COUNT / 2; lag *= 2) {
        double sum = 0;
        for (int i = lag; i < COUNT; i++)
            sum += values[i] * values[i - lag];
        assert_near(sum / (COUNT - lag), 0, 5 / sqrt(COUNT - lag));
    }
}

TEST(a_stream_is_chacha20)
{
    /* The first block for a key and a nonce of zeros: RFC 8439, appendix A.1. */
    uint8_t bytes[8];
    random_bytes(&(random_key){0}, 0, bytes, sizeof bytes);
    assert_memory_equal(bytes, "\x76\xb8\xe0\xad\xa0\xf1\x3d\x90", sizeof bytes);
}

TEST(a_stream_of_any_length_is_libsodiums)
{
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx512f"))
#endif
        SKIP("without AVX-512 the stream is libsodium's own");
    enum { MOST = 40 * 1024 };
    static uint8_t ours[MOST + 4], theirs[MOST + 4];
    kj_random stream = seeded(8);
    for (int run = 0; run < 400; run++) {
        random_key key = random_key_from_seed(run);
        uint64_t number = random_word(&stream);
        size_t size = (size_t)random_below(&stream, MOST), start = run % 3;
        size -= run % 2 ? size % 1024 : 0;
        random_bytes(&key, number, ours + start, size);
        crypto_stream_chacha20(theirs + start, size, (const uint8_t *)&number, key.bytes);
        assert_memory_equal(ours, theirs, sizeof ours);
    }
}

typedef struct {
    problem *owner;
    instance subject;
} pair_of_inputs;

/* The inputs are `a`, of that shape, and `b`, which is drawn alike and has 64 elements. */
static void open_inputs(pair_of_inputs *self, const char *shape, uint64_t seed)
{
    static const kj_plugin plugin = {.version = KJ_PLUGIN_VERSION};
    AUTO_FREE char *text = text_format(
        "{'format': 1, 'name': 'p', 'title': '', 'rows': 1, 'flops': 1, 'bytes': 1, 'arguments': ["
        "{'name': 'a', 'type': 'fp32', 'shape': [%s], 'draw': {'uniform': [1, 2]}},"
        "{'name': 'b', 'type': 'fp32', 'shape': [64], 'draw': {'uniform': [1, 2]}},"
        "{'name': 'y', 'type': 'fp32', 'shape': [1], 'output': true}],"
        "'tolerance': {'atol': 0, 'rtol': 0}, 'suites': {'s': {'cases': [{'name': 'c'}]}}}",
        shape);
    errmsg error;
    self->owner = memory_require(problem_from_json(parse_quoted(text), &error));
    assert_true(instance_plan(&self->subject, self->owner, self->owner->suites[0].cases, &plugin,
                              seed, &error));
    for (int i = 0; i < 2; i++)
        self->subject.arguments[i].data = self->subject.arguments[i].drawn =
            memory_alloc(self->subject.arguments[i].bytes, 1);
}

static void close_inputs(pair_of_inputs *self)
{
    free(self->subject.arguments[0].data);
    free(self->subject.arguments[1].data);
    problem_free(self->owner);
}

static size_t count_equal(const float *a, const float *b, size_t count)
{
    size_t equal = 0;
    for (size_t i = 0; i < count; i++)
        equal += a[i] == b[i];
    return equal;
}

TEST(a_seed_repeats_its_run_of_inputs_and_nothing_else_repeats)
{
    enum { SIZE = 200000 };
    static float previous[SIZE];
    CLEANUP(close_inputs) pair_of_inputs one, twin, other;
    open_inputs(&one, "200000", 1);
    open_inputs(&twin, "200000", 1);
    open_inputs(&other, "200000", 1 + (UINT64_C(1) << 63));
    const float *a = one.subject.arguments[0].data;
    for (int call = 0; call < 3; call++) {
        instance_draw(&one.subject);
        instance_draw(&twin.subject);
        instance_draw(&other.subject);
        assert_int_equal(count_equal(a, twin.subject.arguments[0].data, SIZE), SIZE);
        assert_in_range(count_equal(a, other.subject.arguments[0].data, SIZE), 0, 3);
        assert_in_range(count_equal(a, previous, SIZE), 0, 3);
        assert_int_equal(count_equal(a, one.subject.arguments[1].data, 64), 0);
        memcpy(previous, a, sizeof previous);
    }
}

/* No drawn value is zero, so clearing the input shows what the next call draws. */
static const float *draw_over_zeros(instance *subject)
{
    memset(subject->arguments[0].data, 0, subject->arguments[0].bytes);
    instance_draw(subject);
    return subject->arguments[0].data;
}

static size_t count_drawn(const float *elements, size_t count)
{
    size_t drawn = 0;
    for (size_t i = 0; i < count; i++)
        drawn += elements[i] != 0;
    return drawn;
}

TEST(an_input_of_64_mb_is_redrawn_whole)
{
    CLEANUP(close_inputs) pair_of_inputs self;
    open_inputs(&self, "4096, 4096", 1);
    instance_draw(&self.subject);
    assert_int_equal(count_drawn(draw_over_zeros(&self.subject), 1 << 24), 1 << 24);
}

TEST(a_larger_input_gets_one_unforeseeable_row_in_every_64)
{
    /* The last run has 30 rows. */
    enum { ROWS = 2 * 1679, WIDTH = 5003, RUNS = (ROWS + 63) / 64 };
    CLEANUP(close_inputs) pair_of_inputs self;
    open_inputs(&self, "2, 1679, 5003", 1);
    assert_int_equal(count_drawn(draw_over_zeros(&self.subject), ROWS * WIDTH), ROWS * WIDTH);
    size_t chosen[2][RUNS] = {0}, repeats = 0;
    uint64_t places = 0;
    for (int call = 0; call < 2; call++) {
        const float *a = draw_over_zeros(&self.subject);
        size_t runs = 0;
        for (size_t row = 0; row < ROWS; row++) {
            size_t drawn = count_drawn(a + row * WIDTH, WIDTH);
            if (drawn == 0)
                continue;
            assert_int_equal(drawn, WIDTH);
            assert_int_equal(row / 64, runs);
            chosen[call][runs++] = row;
            places |= UINT64_C(1) << row % 64;
        }
        assert_int_equal(runs, RUNS);
    }
    for (size_t run = 0; run < RUNS; run++)
        repeats += chosen[0][run] == chosen[1][run];
    assert_in_range(repeats, 0, 6);
    assert_in_range(__builtin_popcountll(places), 40, 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_floats_fill_their_range_evenly),
        cmocka_unit_test(a_large_input_is_looked_up_to_the_same_bits_as_a_small_one_is_computed),
        cmocka_unit_test(
            a_large_inputs_rows_are_looked_up_to_the_same_bits_as_a_small_ones_are_computed),
        cmocka_unit_test(normal_floats_have_the_moments_and_tails_of_the_bell_curve),
        cmocka_unit_test(integers_are_uniform_with_both_ends_included),
        cmocka_unit_test(at_least_raises_what_is_below_it),
        cmocka_unit_test(no_part_of_an_input_predicts_another),
        cmocka_unit_test(a_stream_is_chacha20),
        cmocka_unit_test(a_stream_of_any_length_is_libsodiums),
        cmocka_unit_test(a_seed_repeats_its_run_of_inputs_and_nothing_else_repeats),
        cmocka_unit_test(an_input_of_64_mb_is_redrawn_whole),
        cmocka_unit_test(a_larger_input_gets_one_unforeseeable_row_in_every_64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
