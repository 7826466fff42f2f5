/* Expected values come from the formats' definitions, worked out in double precision. */
#include "tests/unit/unit.h"

#include "common/half.h"

enum { ALL = 1 << 16, SIGN = 0x8000 };

typedef struct {
    int fraction_bits, bias;
    uint16_t infinity;
    void (*widen)(const uint16_t *, float *, size_t);
    void (*narrow)(const float *, uint16_t *, size_t);
} format;

static void widen_portably(const uint16_t *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = f16_to_float(from[i]);
}

static void narrow_portably(const float *from, uint16_t *to, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = f16_from_float(from[i]);
}

static const format formats[] = {
    {10, 15, 0x7C00, f16_to_floats, f16_from_floats},
    {10, 15, 0x7C00, widen_portably, narrow_portably},
    {7, 127, 0x7F80, bf16_to_floats, bf16_from_floats},
};

static uint16_t halves[ALL], other_halves[ALL];
static float floats[ALL];

/* Infinity's bits give the power of two above the largest number, as rounding needs. */
static double magnitude_of(const format *f, int bits)
{
    int exponent = bits >> f->fraction_bits, fraction = bits % (1 << f->fraction_bits);
    return exponent == 0
               ? ldexp(fraction, 1 - f->bias - f->fraction_bits)
               : ldexp((1 << f->fraction_bits) + fraction, exponent - f->bias - f->fraction_bits);
}

static uint16_t nearest(const format *f, float value)
{
    double size = fabs((double)value);
    int low = 0, high = f->infinity;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(magnitude_of(f, middle) <= size ? &low : &high) = middle;
    }
    double tie = (magnitude_of(f, low) + magnitude_of(f, high)) / 2;
    int chosen = size < tie || (size == tie && low % 2 == 0) ? low : high;
    return (uint16_t)(chosen | (signbit(value) ? SIGN : 0));
}

static bool is_nan(const format *f, uint16_t bits)
{
    return (bits & ~SIGN) > f->infinity;
}

static void widen_every_value(const format *f)
{
    for (int i = 0; i < ALL; i++)
        halves[i] = (uint16_t)i;
    f->widen(halves, floats, ALL);
}

static void fill_with_any_bits(uint64_t seed)
{
    random_key key = random_key_from_seed(seed);
    random_bytes(&key, 0, floats, sizeof floats);
}

TEST(every_value_widens_exactly)
{
    for (const format *f = formats; f < formats + COUNT_OF(formats); f++) {
        widen_every_value(f);
        for (int i = 0; i < ALL; i++) {
            int bits = i & ~SIGN;
            assert_int_equal(signbit(floats[i]) != 0, i >= SIGN);
            if (bits > f->infinity)
                assert_true(isnan(floats[i]));
            else
                assert_true(fabsf(floats[i]) ==
                            (bits == f->infinity ? INFINITY : magnitude_of(f, bits)));
        }
    }
}

TEST(every_value_narrows_back_to_itself)
{
    for (const format *f = formats; f < formats + COUNT_OF(formats); f++) {
        widen_every_value(f);
        f->narrow(floats, other_halves, ALL);
        for (int i = 0; i < ALL; i++)
            assert_true(is_nan(f, halves[i]) ? is_nan(f, other_halves[i]) : other_halves[i] == i);
    }
}

TEST(every_tie_goes_to_even_and_the_floats_beside_it_to_the_nearer)
{
    for (const format *f = formats; f < formats + COUNT_OF(formats); f++) {
        for (int low = 0; low < f->infinity; low++) {
            float tie = (float)((magnitude_of(f, low) + magnitude_of(f, low + 1)) / 2);
            float under = nextafterf(tie, 0), over = nextafterf(tie, INFINITY);
            /* Eight, so that the vector path takes them. */
            const float values[8] = {under, tie, over, 0, -under, -tie, -over, -0.0F};
            const int expected[4] = {low, low + low % 2, low + 1, 0};
            f->narrow(values, halves, 8);
            for (int i = 0; i < 8; i++)
                assert_int_equal(halves[i], expected[i % 4] | (i < 4 ? 0 : SIGN));
        }
    }
}

TEST(any_float_narrows_to_the_nearest_value)
{
    fill_with_any_bits(1);
    for (const format *f = formats; f < formats + COUNT_OF(formats); f++) {
        f->narrow(floats, halves, ALL);
        for (int i = 0; i < ALL; i++)
            assert_true(isnan(floats[i]) ? is_nan(f, halves[i])
                                         : halves[i] == nearest(f, floats[i]));
    }
}

TEST(the_landmarks_of_fp16_have_their_known_bits)
{
    static const struct {
        float value;
        uint16_t bits;
    } table[] = {{1, 0x3C00},        {-2, 0xC000},       {1 / 3.0F, 0x3555}, {65504, 0x7BFF},
                 {65519, 0x7BFF},    {65520, 0x7C00},    {-1e30F, 0xFC00},   {INFINITY, 0x7C00},
                 {0x1p-14F, 0x0400}, {0x1p-24F, 0x0001}, {0x1p-25F, 0x0000}, {-1e-40F, 0x8000}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_int_equal(f16_from_float(table[i].value), table[i].bits);
}

TEST(a_nan_stays_a_nan_whichever_bits_it_has)
{
    const uint32_t bits[8] = {0x7F800001, 0xFF800001, 0x7F801000, 0x7F808000,
                              0x7FC00000, 0x7FFFFFFF, 0xFFFFFFFF, 0x7FBFFFFF};
    memcpy(floats, bits, sizeof bits);
    for (const format *f = formats; f < formats + COUNT_OF(formats); f++) {
        f->narrow(floats, halves, 8);
        for (int i = 0; i < 8; i++)
            assert_true(is_nan(f, halves[i]));
    }
}

TEST(the_portable_path_gives_the_bits_of_the_vector_path)
{
    for (uint64_t seed = 2; seed < 18; seed++) {
        fill_with_any_bits(seed);
        f16_from_floats(floats, halves, ALL);
        narrow_portably(floats, other_halves, ALL);
        assert_memory_equal(halves, other_halves, sizeof halves);
    }
}

TEST(any_start_and_length_is_converted_and_nothing_beside_it)
{
    enum { ROOM = 96, FIRST = 0x3C00, UNTOUCHED = 7 };
    for (const format *f = formats; f < formats + COUNT_OF(formats); f++) {
        for (int start = 0; start < 17; start++) {
            for (int count = 0; count < 70; count++) {
                for (int i = 0; i < ROOM; i++) {
                    halves[i] = (uint16_t)(FIRST + i);
                    floats[i] = other_halves[i] = UNTOUCHED;
                }
                f->widen(halves + start, floats + start, (size_t)count);
                f->narrow(floats + start, other_halves + start, (size_t)count);
                for (int i = 0; i < ROOM; i++) {
                    bool inside = i >= start && i < start + count;
                    assert_near(floats[i], inside ? magnitude_of(f, FIRST + i) : UNTOUCHED, 0);
                    assert_int_equal(other_halves[i], inside ? FIRST + i : UNTOUCHED);
                }
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_widens_exactly),
        cmocka_unit_test(every_value_narrows_back_to_itself),
        cmocka_unit_test(every_tie_goes_to_even_and_the_floats_beside_it_to_the_nearer),
        cmocka_unit_test(any_float_narrows_to_the_nearest_value),
        cmocka_unit_test(the_landmarks_of_fp16_have_their_known_bits),
        cmocka_unit_test(a_nan_stays_a_nan_whichever_bits_it_has),
        cmocka_unit_test(the_portable_path_gives_the_bits_of_the_vector_path),
        cmocka_unit_test(any_start_and_length_is_converted_and_nothing_beside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
