/* Job requests and the settings that they carry. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "common/file.h"
#include "judged/job/request.h"

static errmsg error;

TEST(a_request_survives_the_trip_through_json_but_for_no_sandbox)
{
    CLEANUP(request_free)
    job_request sent = {.problem = "/srv/\u9898 \"1\"",
                        .problem_version = "0123456789abcdef",
                        .language = "cpp",
                        .device = "cpu",
                        .mode = "test",
                        .suite = "tiny",
                        .only_case = "1x4096",
                        .seed = "18446744073709551615",
                        .no_sandbox = true,
                        .limits = {3, 1500001, 0.1, 1e9, 2.5, 77, 0, 6, 1e12, 9, 1e7, 4321, 33},
                        .peaks = {83.25, 0},
                        .peaks_model = "Some CPU, 1 core"};
    char bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(255 - i);
    static const size_t sizes[] = {0, 1, 2, 3, 256};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sources_add(&sent.sources, (char[]){(char)('a' + i), '\0'}, bytes, sizes[i]);

    AUTO_JSON cJSON *written = request_to_json(&sent);
    AUTO_FREE char *text = json_print(written);
    assert_contains(text, "{\"name\":\"d\",\"base64\":\"//79\"}");
    AUTO_JSON cJSON *document = json_parse(text, strlen(text), &error);
    CLEANUP(request_free) job_request got = {0};
    assert_true(request_from_json(document, &got, &error));

    const char *const texts[][2] = {
        {got.problem, sent.problem},
        {got.problem_version, sent.problem_version},
        {got.language, sent.language},
        {got.device, sent.device},
        {got.mode, sent.mode},
        {got.suite, sent.suite},
        {got.only_case, sent.only_case},
        {got.seed, sent.seed},
        {got.peaks_model, sent.peaks_model},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(texts[i][0], texts[i][1]);
    assert_false(got.no_sandbox);
    assert_memory_equal(&got.peaks, &sent.peaks, sizeof got.peaks);
    double got_limits[sizeof got.limits / sizeof(double)], sent_limits[COUNT_OF(got_limits)];
    memcpy(got_limits, &got.limits, sizeof got_limits);
    memcpy(sent_limits, &sent.limits, sizeof sent_limits);
    for (size_t i = 0; i < COUNT_OF(got_limits); i++)
        assert_near(got_limits[i], sent_limits[i], 1e-12 * sent_limits[i]);
    assert_int_equal(got.sources.count, COUNT_OF(sizes));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_string_equal(got.sources.files[i].name, sent.sources.files[i].name);
        assert_int_equal(got.sources.files[i].size, sizes[i]);
        assert_memory_equal(got.sources.files[i].bytes, bytes, sizes[i]);
    }
}

TEST(a_mistake_in_a_request_is_reported_with_its_path)
{
#define START "{'format': 1, 'problem': 'moe', "
    static const char *const table[][2] = {
        {"[]", "expected an object"},
        {"{'format': 2, 'novel': 1}", "format: this kjudge reads format 1"},
        {"{'format': 1}", "problem: missing"},
        {START "'no_sandbox': true}", "no_sandbox: unknown field"},
        {START "'seed': 7}", "seed: expected a string"},
        {START "'limits': {'call_s': 0}}", "limits.call_s: expected a number from 0.1"},
        {START "'files': []}", "files: has 0 items"},
        {START "'files': [{'base64': ''}]}", "files[0].name: missing"},
        {START "'files': [{'name': 'k.c', 'base64': 'int x;'}]}", "files[0].base64: not base64"},
        {START "'files': [{'name': 'k.c', 'base64': 'QUJD!'}]}", "files[0].base64: not base64"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        AUTO_JSON cJSON *document = parse_quoted(table[i][0]);
        CLEANUP(request_free) job_request request = {0};
        assert_false(request_from_json(document, &request, &error));
        assert_contains(error.text, table[i][1]);
    }
}

/* From a file in the folder of temporary files. */
static bool load(const char *quoted, settings *loaded)
{
    AUTO_JSON cJSON *document = parse_quoted(quoted);
    AUTO_FREE char *text = json_print(document);
    char path[] = P_tmpdir "/kjudge-settings-XXXXXX";
    AUTO_CLOSE int fd = mkstemp(path);
    assert_true(file_write_fd(fd, text, strlen(text)));
    bool valid = settings_load(path, device_check_name, loaded, &error);
    unlink(path);
    return valid;
}

TEST(the_defaults_are_the_published_ones)
{
    CLEANUP(settings_free) settings loaded;
    assert_true(settings_load(NULL, device_check_name, &loaded, &error));
    job_limits limits = loaded.limits;
    assert_true(limits.files == 64 && limits.source_bytes == 4 << 20);
    assert_true(limits.compile_s == 120 && limits.call_s == 10 && limits.job_s == 30 * 60);
    assert_true(limits.memory_bytes == 4294967296.0 && limits.output_bytes == 1 << 20);
    assert_string_equal(loaded.server.registration, "closed");
    device_list_in_settings(&loaded);
    assert_non_null(settings_for_device(&loaded, "cpu"));
}

TEST(settings_change_only_what_they_name_and_find_folders_from_their_own)
{
    CLEANUP(settings_free) settings loaded;
    assert_true(load("{'registration': 'open', 'limits': {'source_mb': 0.5}, 'problems': ['.'],"
                     "'devices': [{'name': 'cpu', 'suite': 'tiny', 'peaks': {'gb_per_s': 30}}]}",
                     &loaded));
    assert_string_equal(loaded.server.registration, "open");
    assert_true(loaded.limits.source_bytes == 512 << 10 && loaded.limits.files == 64);
    AUTO_FREE char *own_folder = realpath(P_tmpdir, NULL);
    assert_string_equal(loaded.problem_folders.items[0], own_folder);
    const device_settings *cpu = settings_for_device(&loaded, "cpu");
    assert_string_equal(cpu->suite, "tiny");
    assert_true(cpu->peaks.gb_per_s == 30 && cpu->peaks.gflops == 0);
}

TEST(a_mistake_in_the_settings_is_reported_with_its_path)
{
    static const char *const table[][2] = {
        {"{'limit': {}}", "limit: unknown field"},
        {"{'limits': {'call': 1}}", "limits.call: unknown field"},
        {"{'limits': {'call_s': '10'}}", "limits.call_s: expected a number"},
        {"{'limits': {'call_s': 1, 'call_s': 2}}", "limits.call_s: given twice"},
        {"{'limits': {'memory_mb': -1}}", "limits.memory_mb: expected a number from 16"},
        {"{'limits': {'files': 1.5}}", "limits.files: expected a whole number"},
        {"{'registration': true}", "registration: expected one of: closed open"},
        {"{'problems': '.'}", "problems: expected an array"},
        {"{'problems': ['.', 'kjudge-absent']}", "problems[1]: cannot find"},
        {"{'devices': []}", "devices: has 0 items"},
        {"{'devices': ['cpu']}", "devices[0]: expected an object"},
        {"{'devices': [{'name': 'gpu'}]}", "devices[0].name: unknown device 'gpu'"},
        {"{'devices': [{'name': 'cpu'}, {'name': 'cpu'}]}", "devices[1].name: cpu is given twice"},
        {"{'devices': [{'name': 'cpu', 'peaks': {'gflops': 0}}]}", "devices[0].peaks.gflops: exp"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        CLEANUP(settings_free) settings loaded;
        assert_false(load(table[i][0], &loaded));
        assert_contains(error.text, "kjudge-settings-");
        assert_contains(error.text, table[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_survives_the_trip_through_json_but_for_no_sandbox),
        cmocka_unit_test(a_mistake_in_a_request_is_reported_with_its_path),
        cmocka_unit_test(the_defaults_are_the_published_ones),
        cmocka_unit_test(settings_change_only_what_they_name_and_find_folders_from_their_own),
        cmocka_unit_test(a_mistake_in_the_settings_is_reported_with_its_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
