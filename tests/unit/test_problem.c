#include "tests/unit/unit.h"

#include "problems/instance.h"
#include "problems/signature.h"

static const char sample[] =
    "{'format': 1, 'name': 'scale', 'title': 'Scale', 'arguments': ["
    "{'name': 'x', 'type': 'fp16', 'shape': ['M', 'N'], 'draw': {'normal': [0, 'spread']}},"
    "{'name': 'k', 'type': 'int32', 'shape': ['M'], 'draw': {'uniform': [0, 'N - 1']}},"
    "{'name': 'y', 'type': 'fp32', 'shape': ['M', 'N + 1'], 'output': true},"
    "{'name': 'M', 'type': 'int64'}, {'name': 'spread', 'type': 'fp32'}],"
    "'rows': 'M', 'flops': 'M * N', 'bytes': '6 * M * N',"
    "'values': {'spread': 1, 'N': 8}, 'tolerance': {'atol': 0.5, 'rtol': 0.25}, 'warmups': 3,"
    "'scoring': [{'device': 'H100', 'curve': [[15, 0], [3.5, 120], [4.5, 100]], 'evict': false}],"
    "'suites': {'full': 'small', 'small': {'values': {'N': 16}, 'calls': 20, 'cases': ["
    "{'name': 'plain', 'values': {'M': 4}},"
    "{'name': 'own', 'values': {'M': 2, 'N': 5}, 'calls': 0,"
    " 'tolerance': {'atol': 2, 'rtol': 0, 'rule': 'either'}}],"
    "'hidden': [{'name': 'odd', 'values': {'M': [1, 7], 'N': {'min': 1, 'max': 10, 'step': 2}}}]},"
    "'tiny': {'cases': [{'name': 'one', 'values': {'M': 1}}]}}}";

static errmsg error;

/* The sample with its first `before` replaced by `after`. */
static problem *load_changed(const char *before, const char *after)
{
    const char *at = strstr(sample, before);
    assert_non_null(at);
    AUTO_FREE char *text =
        text_format("%.*s%s%s", (int)(at - sample), sample, after, at + strlen(before));
    cJSON *document = parse_quoted(text);
    return problem_from_json(document, &error);
}

static problem *load(void)
{
    return memory_require(load_changed("", ""));
}

static const problem_case *case_of(const problem *self, const char *suite, size_t index)
{
    return &problem_find_suite(self, suite, &error)->cases[index];
}

static void assert_mistakes(const char *const (*table)[3], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CLEANUP(problem_free_at) problem *loaded = load_changed(table[i][0], table[i][1]);
        if (loaded)
            fail_msg("%s was accepted", table[i][1]);
        if (!text_starts_with(error.text, table[i][2]))
            fail_msg("'%s' does not start with '%s'", error.text, table[i][2]);
    }
}

TEST(a_mistake_at_the_top_is_reported_with_its_path)
{
    static const char *const table[][3] = {
        {"'format': 1,", "", "format: missing"},
        {"'format': 1", "'format': 2, 'novel': 1", "format: this kjudge reads format 1"},
        {"'scale'", "'my problem'", "name: a name is"},
        {"'Scale'", "7", "title: expected a string"},
        {"'title'", "'Title'", "Title: unknown field; the fields here are: format name title"},
        {"'rows': 'M'", "'rows': 'M', 'rows': 1", "rows: given twice"},
        {"'rows': 'M',", "", "rows: missing; expected a number or an expression"},
        {"'rows': 'M'", "'rows': 0", "rows: '0' is 0, not a whole number of at least 1"},
        {"'M * N'", "'M * K'", "flops: 'K' has no value, in case plain"},
        {"'M * N'", "-1", "flops: it is negative"},
        {"'6 * M * N'", "[]", "bytes: expected a number or an expression"},
        {"'6 * M * N'", "0", "bytes: it is not positive"},
        {"'atol': 0.5", "'atol': '1e-3'", "tolerance.atol: expected a number from 0"},
        {", 'rtol': 0.25", "", "tolerance.rtol: missing"},
        {"'warmups': 3", "'warmups': 2.5", "warmups: expected a whole number"},
        {"'spread': 1", "'spread': 1, 'x': 2", "values.x: a tensor has this name"},
        {"'spread': 1", "'spread': 1, '2b': 2", "values.2b: a name is"},
        {"'device': 'H100', ", "", "scoring[0].device: missing"},
        {"[3.5, 120]", "[15, 120]", "scoring[0].curve[1]: the time 15 is given twice"},
        {"[3.5, 120]", "[0, 120]", "scoring[0].curve[1][0]: expected a number"},
        {"[3.5, 120]", "[3.5]", "scoring[0].curve[1]: has 1 items; expected 2"},
        {"'evict': false", "'evict': 'no'", "scoring[0].evict: expected true or false"},
    };
    assert_mistakes(table, COUNT_OF(table));
}

#define PYTHON(section) "'rows'", "'python': " section ", 'rows'"

TEST(a_mistake_in_the_python_section_is_reported_with_its_path)
{
    static const char *const table[][3] = {
        {PYTHON("[]"), "python: expected an object"},
        {PYTHON("{'rules': 'lax'}"), "python.rules: expected one of: strict open"},
        {PYTHON("{'allowed': ['cumsum']}"), "python.allowed[0]: expected a name like torch."},
        {PYTHON("{'allowed': [7]}"), "python.allowed[0]: expected a string"},
        {PYTHON("{'rules': 'open', 'allowed': ['torch.a']}"), "python.allowed: the open rules"},
        {PYTHON("{'forbidden': ['softmax']}"), "python.forbidden: only the open rules"},
        {PYTHON("{'arguments': ['y', 'z']}"), "python.arguments[1]: the problem has no argument z"},
        {PYTHON("{'arguments': ['y', 'y']}"), "python.arguments[1]: y is given twice"},
        {PYTHON("{'arguments': ['x']}"), "python.arguments: the output y is missing"},
        {PYTHON("{'entry': {'name': 'a b', 'arguments': ['x']}}"), "python.entry.name: expected"},
        {PYTHON("{'entry': {'name': 'f'}}"), "python.entry.arguments: missing"},
        {PYTHON("{'entry': {'name': 'f', 'arguments': ['y']}}"), "python.entry.arguments: y is an"},
    };
    assert_mistakes(table, COUNT_OF(table));
}

TEST(a_mistake_in_an_argument_is_reported_with_its_path)
{
    static const char *const table[][3] = {
        {"'fp16'", "'float16'", "arguments[0].type: expected one of: fp16 bf16 fp32 int32 int64"},
        {"'name': 'k'", "'name': 'x'", "arguments[1].name: x is given twice"},
        {"['M', 'N']", "'M'", "arguments[0].shape: expected an array"},
        {"['M', 'N']", "['M', 'N'], 'strides': [1]", "arguments[0].strides: has 1 item"},
        {"['M', 'N']", "['M', 'N'], 'strides': [1, -1]", "arguments[0].strides[1]: '-1' is -1"},
        {"'draw'", "'tolerance': 1, 'draw'", "arguments[0].tolerance: only an output has"},
        {"['M', 'N']", "[1, 1, 1, 1, 1, 1, 1, 1, 1]", "arguments[0].shape: has 9 items"},
        {"['M', 'N']", "['M', null]", "arguments[0].shape[1]: expected a number or an"},
        {"['M', 'N']", "['M', 'N -']", "arguments[0].shape[1]: expected a number or a name"},
        {"['M', 'N']", "['M', 'N - 16']", "arguments[0].shape[1]: 'N - 16' is 0, not a whole"},
        {"['M', 'N']", "['4000001 / 2']", "arguments[0].shape[0]: '4000001 / 2' is 2000000.5,"},
        {"['M', 'N + 1']", "[7]", "arguments[2].shape: 7 elements do not divide into 4 rows"},
        {"'output': true", "'output': false", "arguments: none is an output"},
        {"'output': true", "'output': 1", "arguments[2].output: expected true or false"},
        {"'output': true", "'output': true, 'strides': [1, 1]", "arguments[2].strides: an output"},
        {"'draw'", "'arrives_zeroed': true, 'draw'", "arguments[0].arrives_zeroed: only an"},
        {"{'normal': [0, 'spread']}", "{}", "arguments[0].draw: expected either uniform or"},
        {"[0, 'spread']", "[0, 1, 2]", "arguments[0].draw.normal: has 3 items"},
        {"[0, 'spread']", "[0, -1]", "arguments[0].draw: the deviation is negative"},
        {"[0, 'spread']", "[0, 20000]", "arguments[0].draw: the range does not fit in fp16"},
        {"'normal': [0, 'spread']", "'uniform': [-1e5, 0]", "arguments[0].draw: the range does"},
        {"'uniform'", "'normal'", "arguments[1].draw.normal: integers are drawn with uniform"},
        {"[0, 'N - 1']", "[2, 1]", "arguments[1].draw: the low end is above the high end"},
        {"[0, 'N - 1']", "[0, 2147483648]", "arguments[1].draw: the range does not fit in int32"},
        {"[0, 'N - 1']", "[0.5, 3]", "arguments[1].draw: integers need whole numbers"},
        {"[0, 'N - 1']", "[0, 3], 'at_least': 1.5", "arguments[1].draw: integers need whole"},
        {"'int64'", "'int32'", "arguments[3].type: a scalar is int64, fp32, fp64 or bool"},
        {"'int64'", "'int64', 'output': true", "arguments[3].output: unknown field"},
        {"'name': 'M'", "'name': 'K'", "arguments[3]: 'K' has no value"},
    };
    assert_mistakes(table, COUNT_OF(table));
}

TEST(a_mistake_in_a_suite_is_reported_with_its_path)
{
    static const char *const table[][3] = {
        {"'full': 'small'", "'full': 'full'", "suites.full: expected an object, or the name"},
        {"'full': 'small'", "'full': 'large'", "suites.full: expected an object, or the name"},
        {"[{'name': 'one', 'values': {'M': 1}}]", "[]", "suites.tiny.cases: has 0 items"},
        {"'calls': 20", "'calls': 9", "suites.small.calls: a timed case needs at least 10"},
        {"'own'", "'plain'", "suites.small.cases[1].name: plain is given twice"},
        {"'odd'", "'plain'", "suites.small.hidden[0].name: plain is given twice"},
        {"'own'", "'a b'", "suites.small.cases[1].name: a case's name is"},
        {"'either'", "'or'", "suites.small.cases[1].tolerance.rule: expected one of: sum either"},
        {"'tolerance': {'atol': 0.5, 'rtol': 0.25},", "", "suites.small.cases[0].tolerance: miss"},
        {"'M': 4", "'M': '4'", "suites.small.cases[0].values.M: expected a number"},
        {"'M': 4", "'M': [4, 8]", "suites.small.cases[0].values.M: only a hidden case"},
        {"'M': 4", "'M': 4, 'M': 5", "suites.small.cases[0].values.M: given twice"},
        {"'M': 1}", "'m': 1}", "rows: 'M' has no value, in case one (suites.tiny.cases[0])"},
        {"[1, 7]", "[]", "suites.small.hidden[0].values.M: has 0 items"},
        {"'max': 10", "'max': 0", "suites.small.hidden[0].values.N.max: expected a whole number"},
        {"'step': 2", "'step': 0", "suites.small.hidden[0].values.N.step: expected a whole"},
    };
    assert_mistakes(table, COUNT_OF(table));
}

TEST(a_shape_cannot_overflow)
{
    static const char *const table[][3] = {
        {"['M', 'N']", "[4294967296, 4294967296]", "arguments[0].shape: 3.68935e+19 bytes is over"},
        {"['M', 'N']", "[9e15, 9e15, 9e15, 9e15, 9e15, 9e15, 9e15, 9e15]", "arguments[0].shape: 8"},
        {"['M', 'N']", "['4294967296 * 4294967296']", "arguments[0].shape[0]: 1.84467e+19 is too"},
        {"['M', 'N']", "[1e999]", "arguments[0].shape[0]: the number is too large"},
        {"['M', 'N']", "[-4, -4]", "arguments[0].shape[0]: '-4' is -4, not a whole"},
        {"'M': 4", "'M': 1e19", "suites.small.cases[0].values.M: expected a number from"},
    };
    assert_mistakes(table, COUNT_OF(table));
}

TEST(a_case_has_the_shapes_and_work_of_its_values)
{
    CLEANUP(problem_free_at) problem *self = load();
    instance planned;
    assert_true(instance_plan(&planned, self, case_of(self, "small", 0), NULL, 0, &error));
    assert_memory_equal(planned.arguments[2].shape, ((int64_t[]){4, 17}), 2 * sizeof(int64_t));
    assert_int_equal(planned.tensor_bytes, 4 * 16 * 2 + 4 * 4 + 4 * 17 * 4);
    assert_int_equal(planned.rows, 4);
    assert_true(planned.flops == 64 && planned.bytes == 384 && planned.arguments[3].number == 4);
    AUTO_FREE char *signature = signature_in_c(self);
    assert_string_equal(
        signature,
        "void run_kernel(const f16 *x, const int32_t *k, float *y, int64_t M, float spread);");
}

TEST(the_innermost_setting_wins_and_values_merge_by_name)
{
    CLEANUP(problem_free_at) problem *self = load();
    static const struct {
        const char *suite;
        size_t index;
        int columns, calls;
        tolerance allowed;
    } table[] = {{"small", 0, 16, 20, {0.5, 0.25, false}},
                 {"small", 1, 5, 0, {2, 0, true}},
                 {"full", 0, 16, 20, {0.5, 0.25, false}},
                 {"tiny", 0, 8, 0, {0.5, 0.25, false}}};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const problem_case *spec = case_of(self, table[i].suite, table[i].index);
        instance planned;
        assert_true(instance_plan(&planned, self, spec, NULL, 0, &error));
        assert_int_equal(planned.arguments[0].shape[1], table[i].columns);
        assert_near(planned.arguments[4].number, 1, 0);
        assert_int_equal(spec->calls, table[i].calls);
        assert_int_equal(spec->warmups, 3);
        assert_near(spec->tolerance.atol, table[i].allowed.atol, 0);
        assert_near(spec->tolerance.rtol, table[i].allowed.rtol, 0);
        assert_int_equal(spec->tolerance.either, table[i].allowed.either);
    }
}

TEST(a_hidden_case_is_untimed_and_draws_every_value_of_its_ranges_and_no_other)
{
    CLEANUP(problem_free_at) problem *self = load();
    const problem_case *spec = case_of(self, "small", 2);
    assert_true(spec->hidden && spec->calls == 0);
    uint64_t rows = 0, columns = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        instance planned;
        assert_true(instance_plan(&planned, self, spec, NULL, seed, &error));
        rows |= UINT64_C(1) << planned.arguments[0].shape[0];
        columns |= UINT64_C(1) << planned.arguments[0].shape[1];
    }
    assert_int_equal(rows, 1 << 1 | 1 << 7);
    assert_int_equal(columns, 1 << 1 | 1 << 3 | 1 << 5 | 1 << 7 | 1 << 9);
}

TEST(a_description_says_only_how_many_cases_are_hidden)
{
    CLEANUP(problem_free_at) problem *self = load();
    AUTO_JSON cJSON *description = problem_describe(self, true);
    AUTO_FREE char *text = json_print(description);
    assert_contains(text, "\"hidden_cases\":1");
    assert_contains(text, "plain");
    assert_null(strstr(text, "odd"));
}

TEST(a_curve_is_sorted_and_applies_only_to_its_device)
{
    CLEANUP(problem_free_at) problem *self = load();
    const problem_scoring *rule = problem_scoring_for(self, "NVIDIA H100 SXM");
    assert_true(rule->point_count == 3 && !rule->evict);
    assert_memory_equal(rule->times_us, ((double[]){3.5, 4.5, 15}), 3 * sizeof(double));
    assert_memory_equal(rule->scores, ((double[]){120, 100, 0}), 3 * sizeof(double));
    rule = problem_scoring_for(self, "NVIDIA H200");
    assert_true(rule->point_count == 0 && rule->evict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_at_the_top_is_reported_with_its_path),
        cmocka_unit_test(a_mistake_in_the_python_section_is_reported_with_its_path),
        cmocka_unit_test(a_mistake_in_an_argument_is_reported_with_its_path),
        cmocka_unit_test(a_mistake_in_a_suite_is_reported_with_its_path),
        cmocka_unit_test(a_shape_cannot_overflow),
        cmocka_unit_test(a_case_has_the_shapes_and_work_of_its_values),
        cmocka_unit_test(the_innermost_setting_wins_and_values_merge_by_name),
        cmocka_unit_test(a_hidden_case_is_untimed_and_draws_every_value_of_its_ranges_and_no_other),
        cmocka_unit_test(a_description_says_only_how_many_cases_are_hidden),
        cmocka_unit_test(a_curve_is_sorted_and_applies_only_to_its_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
