#include "tests/unit/unit.h"

#include "common/text.h"
#include "problems/expression.h"

static const expression_scope scope = {{"B", "BH", "seq_len2", "min"}, {3, 4096, 0.25, -7}, 4};
static errmsg error;

static double value_of(const char *text)
{
    double value;
    if (!expression_evaluate(text, &scope, &value, &error))
        fail_msg("%s: %s", text, error.text);
    return value;
}

static const char *mistake_in(const char *text)
{
    double value;
    if (expression_evaluate(text, &scope, &value, &error))
        fail_msg("%s gave %g", text, value);
    return error.text;
}

typedef enum { SUM, PRODUCT, ATOM } binding;

typedef struct {
    kj_random stream;
    buffer text;
    bool overflowed;
} tree;

static void emit(tree *self, const char *token)
{
    buffer_printf(&self->text, "%s%s", token, random_below(&self->stream, 3) ? "" : " ");
}

static double grow(tree *self, int depth, binding needed);

static double grow_leaf(tree *self)
{
    static const struct {
        const char *text;
        double value;
    } leaves[] = {{"0", 0},     {"1", 1}, {"2", 2},     {"128", 128},       {"0.5", 0.5},
                  {"1e6", 1e6}, {"B", 3}, {"BH", 4096}, {"seq_len2", 0.25}, {"min", -7}};
    int64_t chosen = random_below(&self->stream, COUNT_OF(leaves));
    emit(self, leaves[chosen].text);
    return leaves[chosen].value;
}

/* With only the brackets that precedence and left association need. */
static double grow_operator(tree *self, int depth, binding needed)
{
    int64_t kind = random_below(&self->stream, 4);
    binding own = kind < 2 ? SUM : PRODUCT;
    emit(self, own < needed ? "(" : "");
    double left = grow(self, depth, own);
    emit(self, (const char *[]){"+", "-", "*", "/"}[kind]);
    double right = grow(self, depth, own + 1);
    emit(self, own < needed ? ")" : "");
    return (double[]){left + right, left - right, left * right, left / right}[kind];
}

static double grow_call(tree *self, int depth)
{
    int64_t kind = random_below(&self->stream, 5);
    emit(self, (const char *[]){"sqrt(", "ceil(", "floor (", "min(", "max("}[kind]);
    double a = grow(self, depth, SUM), b = 0;
    if (kind >= 3) {
        emit(self, ",");
        b = grow(self, depth, SUM);
    }
    emit(self, ")");
    return (double[]){sqrt(a), ceil(a), floor(a), a < b ? a : b, a < b ? b : a}[kind];
}

/* Writes a random expression and returns its value. */
static double grow(tree *self, int depth, binding needed)
{
    int64_t kind = depth == 0 ? 0 : random_below(&self->stream, 8);
    if (kind == 1)
        emit(self, "-");
    double value = kind == 0   ? grow_leaf(self)
                   : kind == 1 ? -grow(self, depth - 1, ATOM)
                   : kind < 4  ? grow_call(self, depth - 1)
                               : grow_operator(self, depth - 1, needed);
    self->overflowed |= !(fabs(value) < 9007199254740992.0);
    return value;
}

TEST(a_random_tree_has_the_value_that_c_gives_it_or_is_refused_for_its_range)
{
    int refused = 0;
    for (uint64_t seed = 0; seed < 5000; seed++) {
        tree grown = {.stream = seeded(seed)};
        double expected = grow(&grown, 1 + (int)(seed % 5), SUM);
        if (grown.overflowed)
            assert_true(strstr(mistake_in(grown.text.data), "finite") ||
                        strstr(error.text, "too large"));
        else
            assert_near(value_of(grown.text.data), expected, 0);
        refused += grown.overflowed;
        buffer_free(&grown.text);
    }
    assert_in_range(refused, 250, 2500);
}

TEST(arithmetic_is_that_of_school)
{
    assert_near(value_of("2 + 3 * 4"), 14, 0);
    assert_near(value_of("10 - 4 - 3"), 3, 0);
    assert_near(value_of("64 / 4 / 2"), 8, 0);
    assert_near(value_of("7 / 2"), 3.5, 0);
    assert_near(value_of("\t128 * ceil(129 / 128) "), 256, 0);
    assert_near(value_of("2 - -B"), 5, 0);
}

TEST(whole_numbers_are_exact_up_to_the_limit_and_no_step_may_pass_it)
{
    assert_near(value_of("9007199254740990 + 1"), 9007199254740991.0, 0);
    assert_contains(mistake_in("9007199254740991 + 1"), "too large");
    assert_contains(mistake_in("0 - 9007199254740991 - 1"), "too large");
    assert_contains(mistake_in("4294967296 * 4294967296 / 4294967296"), "too large");
    assert_contains(mistake_in("min(1, 1e300)"), "too large");
    assert_contains(mistake_in("1e999"), "not a finite number");
    assert_contains(mistake_in("min(1, 0 / 0)"), "not a finite number");
    assert_contains(mistake_in("max(1, sqrt(-1))"), "not a finite number");
}

TEST(a_mistake_says_what_was_expected_and_where)
{
    static const char *const table[][2] = {
        {"", "expected a number or a name at the end"},
        {"B *", "expected a number or a name at the end"},
        {"B ** 2", "expected a number or a name at '* 2'"},
        {"B // 2", "expected a number or a name at '/ 2'"},
        {"B ^ 2", "expected an operator at '^ 2'"},
        {"2B", "expected an operator at 'B'"},
        {"1,024", "expected an operator at ',024'"},
        {"(B", "expected ')' at the end"},
        {"B)", "expected an operator at ')'"},
        {"min(B)", "expected ',' at ')'"},
        {"sqrt(B, 2)", "expected ')' at ', 2)'"},
        {"log(B)", "unknown function 'log'"},
        {"b", "'b' has no value"},
        {"seq_len", "'seq_len' has no value"},
        {"inf", "'inf' has no value"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_string_equal(mistake_in(table[i][0]), table[i][1]);
}

TEST(no_length_of_input_exhausts_the_stack)
{
    static const char *const table[] = {"(", "sqrt(", "-", "1+", "(1)*"};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        CLEANUP(buffer_free) buffer text = {0};
        for (int repeat = 0; repeat < 200000; repeat++)
            buffer_append(&text, table[i], strlen(table[i]));
        buffer_append(&text, "1", 1);
        if (i < 2)
            assert_contains(mistake_in(text.data), "levels of brackets");
        else
            assert_near(value_of(text.data), i == 3 ? 200001 : 1, 0);
    }
}

TEST(a_name_is_a_c_identifier)
{
    assert_true(expression_is_name("_kv_ctx2"));
    static const char *const others[] = {"", "2x", "a-b", "a b", "../a", "\u00E9"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(expression_is_name(others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_random_tree_has_the_value_that_c_gives_it_or_is_refused_for_its_range),
        cmocka_unit_test(arithmetic_is_that_of_school),
        cmocka_unit_test(whole_numbers_are_exact_up_to_the_limit_and_no_step_may_pass_it),
        cmocka_unit_test(a_mistake_says_what_was_expected_and_where),
        cmocka_unit_test(no_length_of_input_exhausts_the_stack),
        cmocka_unit_test(a_name_is_a_c_identifier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
