#include <stdio.h>

#include "common/file.h"
#include "store/queue.h"
#include "store/rejudging/rejudges.h"
#include "store/results.h"
#include "store/sql.h"
#include "store/submissions.h"
#include "store/users.h"
#include "tests/unit/unit.h"

static char *folder;
static store *db;
static errmsg error;
static bool confirming;

static const board_key first_board = {"moe", "v1", "small", "Some CPU", "outside/1"};

static int set_up(void **state)
{
    (void)state;
    confirming = false;
    folder = text_format("%s/kjudge-store-XXXXXX", P_tmpdir);
    return mkdtemp(folder) && (db = store_open(folder, &error)) ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    store_close(TAKE(db));
    file_remove_tree(folder);
    free(folder);
    return 0;
}

static void reopen(void)
{
    store_close(db);
    db = store_open(folder, &error);
}

static int64_t add_user(const char *name)
{
    int64_t id;
    assert_true(users_add(db, name, USER_FROM_ORGANISER, &id, &error));
    return id;
}

static bool try_submit(int64_t user, const char *device, size_t size, int64_t *id)
{
    AUTO_FREE char *bytes = memory_alloc(size, 1);
    CLEANUP(sources_free) source_list sources = {0};
    sources_add(&sources, "kernel.c", bytes, size);
    submission_draft draft = {.user_id = user,
                              .problem = "moe",
                              .device = device,
                              .language = "c",
                              .mode = "ranked",
                              .sources = sources};
    return submissions_add(db, &draft, id, &error);
}

static int64_t submit(int64_t user, const char *device)
{
    int64_t id;
    assert_true(try_submit(user, device, 10, &id));
    return id;
}

static queued_job claim(const char *device)
{
    queued_job job;
    AUTO_FREE char *pool = text_format("[\"%s\"]", device);
    assert_true(queue_claim(db, device, pool, &job, &error));
    return job;
}

static job_result scored(double score)
{
    return (job_result){.verdict = VERDICT_ACCEPTED,
                        .worth = {score, score - 1, score + 1, score},
                        .board = &first_board,
                        .report = "{}",
                        .full_report = "{}"};
}

static result_fate finish(queued_job job, job_result result)
{
    result_fate fate;
    assert_true(results_add(db, job.id, &result, confirming, &fate, &error));
    return fate;
}

static void judge(int64_t user, job_result result)
{
    submit(user, "cpu");
    finish(claim("cpu"), result);
}

static void assert_board(const board_key *key, const char *expected)
{
    board found;
    CLEANUP(buffer_free) buffer text = {0};
    assert_true(boards_find(db, key, &found, &error));
    CLEANUP(page_free) store_page page = {.limit = 100};
    assert_true(
        boards_list_entries(db, (board_view){.id = found.id}, false, &page, &(int64_t){0}, &error));
    for (const cJSON *each = page.items ? page.items->child : NULL; each; each = each->next)
        buffer_printf(&text, "%s:%g#%s ", json_get_text(each, "user"),
                      json_get_number(each, "score"), json_get_text(each, "submission"));
    assert_string_equal(buffer_text(&text), expected);
}

static void assert_state(int64_t id, submission_status status, int64_t position)
{
    CLEANUP(submission_free) submission found = {0};
    assert_true(submissions_find(db, id, &found, &error));
    assert_int_equal(found.id, id);
    assert_int_equal(found.status, status);
    queue_place place = {0};
    AUTO_FREE char *pool = text_format("[\"%s\"]", found.device);
    assert_true(status != SUBMISSION_QUEUED || queue_locate(db, id, pool, &place, &error));
    assert_int_equal(place.position, position);
}

TEST(commits_are_synced_to_a_write_ahead_log)
{
    assert_int_equal(sql_run(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", NULL), 1);
    assert_int_equal(sql_run(db, "PRAGMA synchronous", NULL), 2);
}

TEST(a_folder_in_use_is_refused)
{
    assert_null(store_open(folder, &error));
    assert_contains(error.text, "another kjudge server");
}

TEST(a_newer_schema_is_refused)
{
    sql_script(db, "PRAGMA user_version = 1000");
    reopen();
    assert_null(db);
    assert_contains(error.text, "a newer kjudge");
}

TEST(another_programs_database_is_refused)
{
    sql_script(db, "PRAGMA application_id = 0");
    reopen();
    assert_null(db);
    assert_contains(error.text, "not a kjudge database");
}

TEST(names_that_read_alike_are_one_name)
{
    assert_int_not_equal(add_user("Zo\u00EB Li"), 0);
    const char *alike[] = {"zo\u00EB li", "Zoe\u0308 Li", "\uFF3Ao\u00EB\u3000Li", "Zo\u00EB  Li",
                           "Zo\u00EB\u200B Li \u200B"};
    for (size_t i = 0; i < COUNT_OF(alike); i++)
        assert_int_equal(add_user(alike[i]), 0);
    assert_int_not_equal(add_user("Zoe Li"), 0);
}

TEST(each_device_takes_its_jobs_in_order)
{
    int64_t ada = add_user("ada");
    int64_t first = submit(ada, "cpu"), other = submit(ada, "cuda:0"), second = submit(ada, "cpu");
    assert_state(other, SUBMISSION_QUEUED, 1);
    assert_state(second, SUBMISSION_QUEUED, 2);
    assert_int_equal(claim("cpu").submission_id, first);
    assert_state(first, SUBMISSION_RUNNING, 0);
    assert_state(second, SUBMISSION_QUEUED, 1);
    assert_int_equal(claim("cpu").submission_id, second);
    assert_int_equal(claim("cpu").id, 0);
}

TEST(a_crash_counts_as_an_attempt_and_a_release_does_not)
{
    int64_t id = submit(add_user("ada"), "cpu");
    assert_true(queue_release(db, claim("cpu").id, &error));
    assert_int_equal(claim("cpu").attempts, 1);
    reopen();
    assert_true(queue_recover(db, &error));
    assert_state(id, SUBMISSION_QUEUED, 1);
    assert_int_equal(claim("cpu").attempts, 2);
}

TEST(a_job_is_recorded_once)
{
    int64_t id = submit(add_user("ada"), "cpu");
    queued_job job = claim("cpu");
    finish(job, scored(40));
    finish(job, scored(90));
    assert_state(id, SUBMISSION_DONE, 0);
    assert_board(&first_board, "ada:40#1 ");
}

TEST(a_board_has_each_users_best)
{
    int64_t ada = add_user("ada"), bo = add_user("bo");
    judge(ada, scored(9));
    judge(bo, scored(50));
    judge(ada, scored(70));
    judge(ada, scored(60));
    assert_board(&first_board, "ada:70#3 bo:50#2 ");
}

TEST(equal_scores_go_to_the_earlier_submission_whichever_ends_first)
{
    int64_t ada = add_user("ada"), bo = add_user("bo");
    submit(bo, "cpu");
    queued_job slow = claim("cpu");
    judge(ada, scored(50));
    judge(bo, scored(50));
    finish(slow, scored(50));
    assert_board(&first_board, "bo:50#1 ada:50#2 ");
}

TEST(held_and_unranked_results_stay_off_the_board)
{
    int64_t ada = add_user("ada");
    job_result held = scored(140), unranked = scored(NAN);
    held.held = true;
    unranked.board = NULL;
    judge(ada, held);
    judge(ada, unranked);
    assert_board(&first_board, "");
    judge(ada, scored(30));
    assert_board(&first_board, "ada:30#3 ");
}

TEST(boards_of_other_problems_suites_models_or_clocks_never_mix)
{
    board_key keys[] = {first_board, first_board, first_board, first_board, first_board};
    keys[1].problem = keys[2].suite = keys[3].device_model = keys[4].timing_method = "other";
    int64_t ada = add_user("ada");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        job_result result = scored((double)i);
        result.board = &keys[i];
        judge(ada, result);
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        AUTO_FREE char *expected = text_format("ada:%zu#%zu ", i, i + 1);
        assert_board(&keys[i], expected);
    }
}

TEST(an_entry_gives_way_only_to_a_result_that_is_proven_faster)
{
    int64_t ada = add_user("ada");
    const double scores[] = {50, 50.5, 51, 53};
    const char *const entries[] = {"ada:50#1 ", "ada:50#1 ", "ada:50#1 ", "ada:53#4 "};
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        job_result result = scored(scores[i]);
        result.worth.proven = scores[i] - 1;
        judge(ada, result);
        assert_board(&first_board, entries[i]);
    }
}

static void assert_order(const char *expected)
{
    CLEANUP(buffer_free) buffer order = {0};
    for (queued_job job; (job = claim("cpu")).id; finish(job, scored(1)))
        buffer_printf(&order, "%d ", (int)job.submission_id);
    assert_string_equal(buffer_text(&order), expected);
}

TEST(users_take_turns)
{
    int64_t ada = add_user("ada"), bo = add_user("bo"), cy = add_user("cy");
    const int64_t senders[] = {ada, ada, ada, bo, bo, cy};
    for (size_t i = 0; i < COUNT_OF(senders); i++)
        submit(senders[i], "cpu");
    assert_state(6, SUBMISSION_QUEUED, 3);
    assert_order("1 4 6 2 5 3 ");

    /* What a user had judged before the queue emptied does not count against them. */
    submit(ada, "cpu");
    submit(cy, "cpu");
    assert_order("7 8 ");
}

TEST(users_who_resubmit_at_once_do_not_starve_one_who_queued_ahead)
{
    int64_t patient = add_user("patient"), eager[] = {add_user("ada"), add_user("bo")};
    submit(patient, "cpu");
    int64_t second = submit(patient, "cpu");
    submit(eager[0], "cpu");
    submit(eager[1], "cpu");
    finish(claim("cpu"), scored(1));
    for (int i = 0; i < 2; i++) {
        finish(claim("cpu"), scored(1));
        submit(eager[i], "cpu");
    }
    assert_int_equal(claim("cpu").submission_id, second);
}

TEST(cancelling_gives_back_the_turn)
{
    int64_t ada = add_user("ada"), bo = add_user("bo");
    const int64_t senders[] = {bo, bo, bo, ada, ada, ada};
    for (size_t i = 0; i < COUNT_OF(senders); i++)
        submit(senders[i], "cpu");
    assert_true(results_cancel(db, 4, "{}", &error) && results_cancel(db, 5, "{}", &error));
    submit(ada, "cpu");
    assert_order("1 6 2 7 3 ");
}

TEST(a_rejudge_waits_for_every_submission_and_changes_nothing_until_applied)
{
    int64_t ada = add_user("ada"), id, count;
    judge(ada, scored(70));
    rejudge_filter filter = {.user_id = ada, .as_json = "{}"};
    assert_true(rejudges_add(db, &filter, NULL, &id, &count, &error));
    assert_state(1, SUBMISSION_DONE, 0);
    judge(add_user("bo"), scored(60));
    assert_int_equal(finish(claim("cpu"), scored(50)), RESULT_KEPT);
    assert_board(&first_board, "ada:70#1 bo:60#2 ");
    assert_true(rejudges_apply(db, id, &error));
    assert_board(&first_board, "bo:60#2 ada:50#1 ");
    assert_int_equal(sql_run(db, "SELECT count(*) FROM results", NULL), 3);
}

TEST(a_new_leader_stands_by_its_second_measurement)
{
    confirming = true;
    int64_t ada = add_user("ada"), bo = add_user("bo");
    judge(ada, scored(60));
    int64_t lucky = submit(bo, "cpu");
    submit(ada, "cpu");
    assert_int_equal(finish(claim("cpu"), scored(90)), RESULT_UNCONFIRMED);
    assert_state(lucky, SUBMISSION_RUNNING, 0);
    assert_board(&first_board, "ada:60#1 ");

    assert_int_equal(finish(claim("cpu"), scored(55)), RESULT_STANDS);
    assert_int_equal(finish(claim("cpu"), scored(60)), RESULT_STANDS);
    assert_board(&first_board, "ada:60#1 bo:55#2 ");
}

TEST(a_first_measurement_stands_if_the_judge_fails_at_the_second)
{
    confirming = true;
    judge(add_user("ada"), scored(60));
    judge(add_user("bo"), scored(90));
    job_result failed = scored(NAN);
    failed.verdict = VERDICT_JUDGE_ERROR;
    failed.board = NULL;
    finish(claim("cpu"), failed);
    assert_board(&first_board, "bo:90#2 ada:60#1 ");
}

/* Seeded. Whatever happens, the table that boards read stays what its definition says. */
TEST(scores_follow_every_change_to_results)
{
    int64_t users[] = {add_user("ada"), add_user("bo")}, id, count;
    unsigned seed = 7;
    store_begin(db);
    for (int64_t sent = 0, step = 0; step < 400; step++) {
        int choice = sent ? rand_r(&seed) % 5 : 0;
        int64_t some = sent ? 1 + rand_r(&seed) % sent : 0;
        bool either = rand_r(&seed) % 2;
        job_result result = scored(rand_r(&seed) % 100);
        result.held = rand_r(&seed) % 4 == 0;
        result.conditions = rand_r(&seed) % 8 ? NULL : "same";
        rejudge_filter filter = {.submission_id = some, .as_json = "{}"};
        if (choice <= 1)
            sent = submit(users[either], "cpu");
        assert_true(choice != 1 || results_share(db, sent, "same", &error));
        assert_true(choice != 2 || results_set_held(db, some, either, &error));
        assert_true(choice != 3 || submissions_disqualify(db, some, either ? "why" : NULL, &error));
        assert_true(choice != 4 || rejudges_add(db, &filter, NULL, &id, &count, &error));
        finish(claim("cpu"), result);
        assert_true(choice != 4 || rejudges_apply(db, id, &error));
        assert_int_equal(sql_run(db,
                                 "SELECT (SELECT count(*) FROM (SELECT * FROM scores EXCEPT"
                                 "  SELECT * FROM eligible)) + (SELECT count(*) FROM"
                                 "  (SELECT * FROM eligible EXCEPT SELECT * FROM scores))",
                                 NULL),
                         0);
    }
    assert_true(store_end(db, true, &error));
    assert_true(sql_run(db, "SELECT count(*) FROM scores", NULL) > 20);
    assert_true(sql_run(db, "SELECT count(same_as) FROM submissions", NULL) > 20);
}

TEST(a_full_disk_stores_no_part_of_a_submission)
{
    int64_t ada = add_user("ada"), id;
    sql_script(db, "PRAGMA max_page_count = 1"); /* raised to the present size */
    assert_false(try_submit(ada, "cpu", 1 << 20, &id));
    assert_contains(error.text, "disk is full");
    assert_int_equal(sql_run(db, "SELECT count(*) FROM submissions", NULL), 0);

    sql_script(db, "PRAGMA max_page_count = 100000");
    assert_true(try_submit(ada, "cpu", 1 << 20, &id));
    assert_int_equal(claim("cpu").submission_id, id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(commits_are_synced_to_a_write_ahead_log, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_folder_in_use_is_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_newer_schema_is_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(another_programs_database_is_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(names_that_read_alike_are_one_name, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_device_takes_its_jobs_in_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_crash_counts_as_an_attempt_and_a_release_does_not, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_job_is_recorded_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_board_has_each_users_best, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            equal_scores_go_to_the_earlier_submission_whichever_ends_first, set_up, tear_down),
        cmocka_unit_test_setup_teardown(held_and_unranked_results_stay_off_the_board, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(boards_of_other_problems_suites_models_or_clocks_never_mix,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_entry_gives_way_only_to_a_result_that_is_proven_faster,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(users_take_turns, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            users_who_resubmit_at_once_do_not_starve_one_who_queued_ahead, set_up, tear_down),
        cmocka_unit_test_setup_teardown(cancelling_gives_back_the_turn, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_rejudge_waits_for_every_submission_and_changes_nothing_until_applied, set_up,
            tear_down),
        cmocka_unit_test_setup_teardown(a_new_leader_stands_by_its_second_measurement, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_first_measurement_stands_if_the_judge_fails_at_the_second,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(scores_follow_every_change_to_results, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_full_disk_stores_no_part_of_a_submission, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
