#include "tests/unit/unit.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/parallel.h"
#include "common/process.h"
#include "common/sources.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define REPLACED "\xEF\xBF\xBD"

static errmsg error;

TEST(json_that_could_be_misread_is_refused_with_its_place)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *message;
    } table[] = {
        {BYTES(""), "no JSON at line 1, column 1"},
        {BYTES("{}\r\n {}"), "more text after the value at line 2, column 2"},
        {BYTES("[1,\n2,]"), "invalid JSON at line 2, column 3"},
        {BYTES("[\"\xD6\xD0\"]"), "not UTF-8 at line 1, column 3"},
        {BYTES("{\0}\0"), "a NUL character at line 1, column 2"},
        {BYTES("[\"a\\u0000b\"]"), "a NUL character at line 1, column 4"},
        {BYTES("[\"a\\\\\\u0000b\"]"), "a NUL character at line 1, column 6"},
        {BYTES("[\"team\\users\"]"), "four hexadecimal digits at line 1, column 7"},
        {BYTES("[\"\\u12"), "four hexadecimal digits at line 1, column 3"},
        {BYTES("[\"\u4E2D\u6587\" 1]"), "invalid JSON at line 1, column 7"},
        {BYTES("\xEF\xBB\xBF[1 2]"), "invalid JSON at line 1, column 4"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        assert_null(json_parse(table[i].bytes, table[i].size, &error));
        assert_contains(error.text, table[i].message);
    }
}

TEST(json_from_a_windows_editor_reads_like_any_other)
{
    AUTO_JSON cJSON *document = json_parse(
        BYTES("\xEF\xBB\xBF{\r\n\t\"a\": \"\\\\u0000\\\\users \\u00e9\\uD83D\\ude00\"\r\n}\r\n"),
        &error);
    assert_string_equal(json_get_text(document, "a"), "\\u0000\\users \u00E9\U0001F600");
    assert_null(json_get(document, "A"));
}

TEST(deeply_nested_json_is_refused)
{
    static char brackets[1 << 20];
    memset(brackets, '[', sizeof brackets);
    assert_null(json_parse(brackets, sizeof brackets, &error));
}

TEST(a_json_reader_keeps_the_first_mistake)
{
    AUTO_JSON cJSON *document = parse_quoted("{'a': [{'b': 1}, {'b': 1e18}, {'b': 'x'}]}");
    json_at root = json_root(document, &error), list = json_field(root, "a");
    int visited = 0;
    JSON_EACH (item, i, list) {
        json_integer(json_field(item, "b"), 0, INT64_MAX);
        visited++;
    }
    assert_string_equal(json_string(json_field(root, "absent")), "");
    assert_int_equal(visited, 2);
    assert_true(text_starts_with(error.text, "a[1].b: expected a whole number"));
}

TEST(what_json_cannot_hold_is_written_as_null_or_replaced)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();
    json_add_number(object, "a", NAN);
    json_add_number(object, "b", -INFINITY);
    json_add_text(object, "c", NULL);
    json_add_text(object, "d", "\"\xFF\n");
    AUTO_FREE char *text = json_print(object);
    assert_string_equal(text, "{\"a\":null,\"b\":null,\"c\":null,\"d\":\"\\\"" REPLACED "\\n\"}");
}

TEST(printable_text_keeps_words_and_loses_what_could_steer_a_terminal)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *shown;
    } table[] = {
        {BYTES("\u4E2D\t\u00B5s\r\n\U0001F600"), "\u4E2D\t\u00B5s\n\U0001F600"},
        {BYTES("\033[2J"), REPLACED "[2J"},
        {BYTES("\xC2\x9B;\x7F;\b"), REPLACED ";" REPLACED ";" REPLACED},
        {BYTES("a\0z"), "a" REPLACED "z"},
        {BYTES("\xFFz\xE4\xB8"), REPLACED "z" REPLACED},
        {NULL, 0, ""},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        AUTO_FREE char *shown = text_printable(table[i].bytes, table[i].size);
        assert_string_equal(shown, table[i].shown);
    }
}

TEST(any_bytes_become_text_that_json_accepts_and_that_stays_as_it_is)
{
    random_key key = random_key_from_seed(1);
    for (size_t run = 0; run < 3000; run++) {
        char bytes[40];
        random_bytes(&key, run, bytes, sizeof bytes);
        AUTO_FREE char *once = text_printable(bytes, run % sizeof bytes);
        AUTO_FREE char *twice = text_printable(once, strlen(once));
        assert_string_equal(once, twice);
        AUTO_JSON cJSON *string = cJSON_CreateString(once);
        AUTO_FREE char *text = json_print(string);
        AUTO_JSON cJSON *parsed = json_parse(text, strlen(text), &error);
        assert_non_null(parsed);
        assert_string_equal(parsed->valuestring, once);
    }
}

TEST(a_shell_reads_back_the_words_that_were_quoted_for_it)
{
    static const char alphabet[] = "ab0-./ \t\n'\"\\$`!*?[]{}()<>|&;#~=%\xE4\xB8";
    kj_random stream = seeded(2);
    CLEANUP(buffer_free) buffer command = {0}, expected = {0}, echoed = {0};
    buffer_printf(&command, "printf '%%s\\0'");
    for (int i = 0; i < 2000; i++) {
        char word[6] = {0};
        for (int j = 0; j < i % 6; j++)
            word[j] = alphabet[random_below(&stream, sizeof alphabet - 1)];
        buffer_add_shell_word(&command, word);
        buffer_append(&expected, word, strlen(word) + 1);
    }
    FILE *shell = popen(command.data, "r"); /* NOLINT(cert-env33-c): the shell is the oracle */
    assert_true(file_read_fd(fileno(shell), "the shell", 1 << 20, &echoed, &error));
    assert_int_equal(pclose(shell), 0);
    assert_int_equal(echoed.size, expected.size);
    assert_memory_equal(echoed.data, expected.data, expected.size);
}

/* The names are separated by '|', and each file has the same content. */
static bool check(const char *names, const char *bytes, size_t size)
{
    CLEANUP(sources_free) source_list list = {0};
    AUTO_FREE char *copy = text_copy(names);
    for (char *rest = copy, *name; (name = strsep(&rest, "|"));)
        sources_add(&list, name, bytes, size);
    return sources_check(&list, 3, 12, &error);
}

TEST(a_file_name_that_could_escape_or_mislead_is_refused_with_the_reason)
{
    static const char *const table[][2] = {
        {"/k.c", "absolute"},
        {".//k.c", "absolute"},
        {"../k.c", "'..'"},
        {"a/../../k.c", "'..'"},
        {"a\\k.c", "backslash"},
        {"", "empty"},
        {"a//k.c", "empty"},
        {"a/", "empty"},
        {"-ok.c", "starts with '-'"},
        {"@k.c", "starts with '@'"},
        {"a/.k.c", "starts with '.'"},
        {"k\n.c", "control character"},
        {"k\r.c", "control character"},
        {"\xD6\xD0.c", "not UTF-8"},
        {"k.c|./k.c", "two files are named k.c"},
        {"a|a/k.c", "a file and a folder"},
        {"a/k.c|a", "a file and a folder"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        assert_false(check(table[i][0], BYTES("x")));
        assert_contains(error.text, table[i][1]);
    }
    assert_true(check("\u5185\u6838 (1).c|a/k-2.h|ab", BYTES("x")));
}

TEST(sources_pass_at_each_limit_and_fail_past_it)
{
    assert_true(check("a|b|c", BYTES("1234")));
    assert_false(check("a|b|c|d", BYTES("1")));
    assert_contains(error.text, "more than 3 files");
    assert_false(check("a", BYTES("1234567890123")));
    assert_false(check("a|b", BYTES("1234567")));
    assert_contains(error.text, "limit of 12 bytes");
    AUTO_FREE char *name = text_format("%0256d", 0);
    assert_true(check(name + 1, BYTES("x")));
    assert_false(check(name, BYTES("x")));
    assert_contains(error.text, "limit of 255 bytes");
}

TEST(a_source_is_any_text_that_is_not_blank)
{
    assert_true(check("k.c", BYTES("//\xD6\xD0\r\n")));
    assert_false(check("k.c", BYTES("\xEF\xBB\xBF \r\n")));
    assert_string_equal(error.text, "k.c is empty");
    assert_false(check("k.c", BYTES("\xFF\xFEi\0")));
    assert_contains(error.text, "k.c is binary or UTF-16");
    assert_false(sources_check(&(source_list){0}, 3, 12, &error));
}

static int ask(const char *program, const char *script, buffer *answer)
{
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add(&command, "%s", program);
    text_list_add(&command, "-c");
    text_list_add(&command, "%s", script);
    return process_ask(&command, 100, answer, &error);
}

TEST(a_program_gives_its_output_and_status_unless_it_is_missing_or_endless)
{
    CLEANUP(buffer_free) buffer answer = {0};
    assert_int_equal(ask("sh", "cat; echo said; echo dropped >&2; exit 3", &answer), 3 << 8);
    assert_string_equal(answer.data, "said\n");
    assert_int_equal(ask("/no/such", "", &answer), -1);
    assert_contains(error.text, "cannot start /no/such: No such file");
    assert_int_equal(ask("sh", "yes", &answer), -1);
    assert_contains(error.text, "over the limit");
}

enum { MAX_ITEMS = 300 };

typedef struct {
    int64_t count, grain;
    atomic_int misshapen;
    int visits[MAX_ITEMS];
} loop;

static void visit(void *context, int64_t begin, int64_t end)
{
    loop *self = context;
    if (begin % self->grain || end <= begin || end - begin > self->grain || end > self->count)
        self->misshapen++;
    for (int64_t i = begin; i < end && i < MAX_ITEMS; i++)
        self->visits[i]++;
}

TEST(a_parallel_loop_visits_each_item_once_before_it_returns)
{
    kj_random stream = seeded(3);
    for (int run = 0; run < 3000; run++) {
        /* A plug-in that divides a budget by a long row asks for a grain of 0. */
        int64_t grain = random_below(&stream, 40);
        loop self = {.count = random_below(&stream, MAX_ITEMS), .grain = grain ? grain : 1};
        if (run % 3 == 0)
            parallel_rest();
        parallel_for(self.count, grain, visit, &self);
        assert_int_equal(self.misshapen, 0);
        for (int i = 0; i < MAX_ITEMS; i++)
            assert_int_equal(self.visits[i], i < self.count);
    }
}

static void meet(void *context, int64_t begin, int64_t end)
{
    atomic_int *arrivals = context;
    *arrivals += (int)(end - begin);
    for (int64_t until_ns = clock_after_s(30); *arrivals < 2; sched_yield())
        if (clock_now_ns() > until_ns)
            abort();
}

TEST(a_parallel_loop_wakes_a_thread_that_rests)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) < 0 || CPU_COUNT(&cores) < 2)
        SKIP("this host has one core");
    for (int run = 0; run < 20; run++) {
        atomic_int arrivals = 0;
        parallel_for(2, 1, meet, &arrivals);
        assert_int_equal(arrivals, 2);
        parallel_rest();
        usleep(2000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_that_could_be_misread_is_refused_with_its_place),
        cmocka_unit_test(json_from_a_windows_editor_reads_like_any_other),
        cmocka_unit_test(deeply_nested_json_is_refused),
        cmocka_unit_test(a_json_reader_keeps_the_first_mistake),
        cmocka_unit_test(what_json_cannot_hold_is_written_as_null_or_replaced),
        cmocka_unit_test(printable_text_keeps_words_and_loses_what_could_steer_a_terminal),
        cmocka_unit_test(any_bytes_become_text_that_json_accepts_and_that_stays_as_it_is),
        cmocka_unit_test(a_shell_reads_back_the_words_that_were_quoted_for_it),
        cmocka_unit_test(a_file_name_that_could_escape_or_mislead_is_refused_with_the_reason),
        cmocka_unit_test(sources_pass_at_each_limit_and_fail_past_it),
        cmocka_unit_test(a_source_is_any_text_that_is_not_blank),
        cmocka_unit_test(a_program_gives_its_output_and_status_unless_it_is_missing_or_endless),
        cmocka_unit_test(a_parallel_loop_visits_each_item_once_before_it_returns),
        cmocka_unit_test(a_parallel_loop_wakes_a_thread_that_rests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
