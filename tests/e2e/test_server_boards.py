"""One calibration for a board, luck, reuse of results, and edits to a running server."""

import contextlib
import ctypes
import json
import os
import signal

import pytest
from course import Course, moment, scripted, scripted_device
from proxy import sign_in_settings
from scripted_judge import time_for
from server import RMSNORM, Server, starter, starter_with, wait_for
from support import copy_problem, kjudge, write


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path) as running:
        yield running


@pytest.fixture
def own(tmp_path):
    return copy_problem(RMSNORM, tmp_path / "own", name="own")


def against(baseline_us, time_us):
    """A run whose job measured this baseline, and scored its kernel against that."""
    score = round(100 / (1 + (time_us - 100) / (baseline_us - 100)), 2)
    return {"score": score, "time_us": time_us, "baseline_us": baseline_us}


def test_the_faster_kernel_ranks_higher_whatever_baseline_its_job_met(course):
    course.enter("first", 50)
    lifted = course.enter("slow", against(4000, 700))
    course.enter("quick", against(250, 200))
    assert course.ranking() == [("quick", 75), ("first", 50), ("slow", 33.33)]
    [case] = [each for each in lifted["report"]["cases"] if each.get("time_us")]
    assert (lifted["report"]["score"], case["score"], case["baseline_us"]) == (33.33, 33.33, 400)


def test_a_result_replaces_a_users_best_only_if_it_is_clearly_faster(course):
    course.add_contest()
    best_us = time_for(80)
    for share in (1, 0.995, 1.03, 0.991):
        course.enter("ada", against(400, best_us * share))
    # A wide interval asks for 2%.
    course.enter("ada", {"score": 80.6, "spread": 5})
    assert course.ranking() == course.standings() == [("ada", 80)]
    assert len(course.get(f"/problems/{RMSNORM}/history").json()["points"]) == 1
    course.enter("ada", against(400, best_us * 0.95))
    assert course.ranking() == course.standings() == [("ada", 81.91)]


def test_a_result_from_before_a_contest_keeps_none_out_of_it(course):
    course.enter("ada", 80)
    course.add_contest(starts_at=moment())
    course.enter("ada", 80.1)
    assert (course.ranking(), course.standings()) == ([("ada", 80)], [("ada", 80.1)])


def recalibrate(course, measured, *options):
    write(course.folder / "calibration.json", json.dumps(measured))
    environment = {"KJUDGE_TOKEN": course.admin, "HOME": str(course.folder)}
    environment["KJUDGE_SERVER"] = f"http://127.0.0.1:{course.port}"
    return kjudge("admin", "recalibrate", RMSNORM, *options, env=environment)


def test_recalibrating_previews_and_rescores_and_runs_no_submission(course):
    assert "no scored result" in recalibrate(course, {}).stderr
    course.add_contest(partial_credit=True)
    source = scripted(50)
    course.judge(course.token("ada"), source)
    course.enter("bo", {"score": 50, "cases": {"odd": "wrong_answer"}})
    measured = against(250, 250) | {"peaks": {"gflops": 100, "gb_per_s": 40}}

    preview = json.loads(recalibrate(course, measured, "--preview", "--json").stdout)
    changes = [(each["before"]["score"], each["after"]["score"]) for each in preview["changes"]]
    assert changes == [(50, 36.36), (25, 18.18)]
    course.enter("cy", 40)
    assert course.standings() == [("ada", 50), ("cy", 40), ("bo", 25)]
    course.organise("POST", f"/rejudges/{preview['id']}/apply")
    course.enter("di", 40)
    assert course.standings() == [("ada", 36.36), ("cy", 28.57), ("di", 28.57), ("bo", 18.18)]
    assert course.board()["peaks"] == course.report(course.token("ada"), 1)["peaks"]
    assert (course.board()["peaks"], course.runs(source)) == (measured["peaks"], 1)

    failed = recalibrate(course, {"verdict": "judge_error", "message": "the peaks are too low"})
    assert (failed.returncode, "the peaks are too low" in failed.stderr) == (3, True)
    elsewhere = recalibrate(course, measured | {"model": "Another CPU"})
    assert (elsewhere.returncode, "another model" in elsewhere.stderr) == (3, True)
    assert recalibrate(course, {"score": 50}).returncode == 0
    assert course.standings() == [("ada", 50), ("cy", 40), ("di", 40), ("bo", 25)]


def reload(server, answer="reloaded", text=None):
    before = server.log.read_text().count(answer)
    server.settings_file.write_text(text or json.dumps(server.settings))
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: server.log.read_text().count(answer) > before or server.process.poll())


def test_one_command_corrects_a_real_boards_peaks(tmp_path):
    wrong, right = {"gflops": 50_000, "gb_per_s": 9000}, {"gflops": 70_000, "gb_per_s": 800}
    settings = {"devices": [{"name": "cpu", "peaks": wrong}], "limits": {"timing_s": 0}}
    with Server(tmp_path, settings) as server:
        before = server.judge(server.admin, starter())
        settings["devices"][0]["peaks"] = right
        reload(server)
        server.folder = tmp_path
        assert recalibrate(server, {}).returncode == 0
        after = server.report(server.admin, 1)
        assert server.board()["peaks"] == after["peaks"] == right
        assert server.board()["entries"][0]["score"] == after["score"] != before["score"]
        later = server.judge(server.admin, starter_with("usleep(200);"))
    old, new, other = (report["cases"][1] for report in (before, after, later))
    assert (new["time_us"], new["baseline_us"]) == (old["time_us"], other["baseline_us"])


@pytest.mark.parametrize(
    "first",
    [
        {"score": 99, "held": True},
        {"score": 30, "busy": True},
        {"verdict": "compile_error", "message": "the compiler took longer than the limit"},
        {"score": 60, "cases": {"1x4096": "wrong_answer", "odd": "time_limit"}},
    ],
    ids=["held", "busy host", "compiler's time-out", "a later case's time-out"],
)
def test_identical_bytes_are_judged_again_after_a_result_that_may_not_recur(course, first):
    course.add_contest(partial_credit=True)
    source = scripted(first, 50)
    course.judge(course.token("ada"), source)
    assert course.judge(course.token("ada"), source)["score"] == 50


def test_identical_bytes_are_judged_again_once_the_rules_have_changed(tmp_path, own):
    with Course(tmp_path, problems=[str(own)]) as course:
        source = scripted(50, "rule_violation")
        course.judge(course.token("ada"), source, problem="own")
        description = json.loads((own / "problem.json").read_text())
        description["python"]["forbidden"].append("*rsqrt*")
        write(own / "problem.json", json.dumps(description))
        assert course.judge(course.token("ada"), source, problem="own")["score"] is None


def test_an_edit_stops_no_job_and_moves_no_grade_until_a_rejudge(tmp_path, own):
    with Course(tmp_path, problems=[str(own)]) as course:
        course.add_contest(problems=[{"problem": "own"}])
        old = course.enter("ada", 60, 61, problem="own")["report"]["problem_version"]
        gated = scripted({"score": 50, "gate": "gate"})
        running = course.submit(course.token("bo"), gated, problem="own")
        wait_for(lambda: (course.show(course.admin, running)["progress"] or {}).get("total"))
        reference = own / "reference.c"
        reference.write_bytes(b"/* a comment */\n" + reference.read_bytes().replace(b"\n", b"\r\n"))
        later = course.submit(course.token("cy"), scripted(40), problem="own")
        course.open_gate()
        assert course.report(course.admin, running)["problem_version"] == old
        assert course.report(course.admin, later)["problem_version"] != old

        course.restart()
        assert course.standings() == [("ada", 60), ("bo", 50), ("cy", 40)]
        assert len(course.board("own")["entries"]) == 3

        def unsettled():
            return [each["unsettled"] for each in course.ask("/contests/lab/grades")["grades"]]

        assert unsettled() == [1, 1, 0]
        course.organise("POST", course.rejudge(problem="own") + "/apply")
        assert (course.standings()[0], unsettled()) == (("ada", 61), [0, 0, 0])


def test_a_real_job_follows_an_edit_without_a_restart(tmp_path, own):
    with Server(tmp_path, {"problems": [str(own)]}) as server:
        with (own / "reference.c").open("a") as reference:
            reference.write("/* a comment */\r\n")
        report = server.judge(server.admin, starter(), problem="own", mode="test")
    assert report["verdict"] == "accepted", report["message"]


def test_new_hardware_or_a_new_timing_method_leaves_a_contest_counting(course):
    course.add_contest()
    course.enter("ada", {"score": 70, "timing_method": "outside-1"}, 71)
    course.enter("bo", 60, 61)
    assert course.ranking() == [("ada", 70), ("bo", 60)]
    assert [each["unsettled"] for each in course.ask("/contests/lab/grades")["grades"]] == [1, 0]
    course.settings["devices"] = [scripted_device(course.folder, model="Newer CPU")]
    course.restart()
    course.enter("cy", 50)
    assert course.standings() == [("ada", 70), ("bo", 60), ("cy", 50)]
    [_, old] = course.get(f"/problems/{RMSNORM}/boards").json()["boards"]
    assert (course.ranking(), len(course.ranking(f"?board={old['id']}"))) == ([("cy", 50)], 2)
    course.organise("POST", course.rejudge(problem=RMSNORM) + "/apply")
    assert course.standings() == course.ranking() == [("ada", 71), ("bo", 61), ("cy", 50)]


def test_sighup_reloads_the_settings_and_problems_unless_they_are_wrong(course, own):
    running = course.block()
    course.settings |= {"problems": [str(own)], "registration": "open"}
    reload(course)
    reload(course, "keeping", "{")
    course.get("/problems/own").json()
    course.post_user(None, "stranger").json(201)
    course.open_gate()
    assert course.report(course.admin, running)["verdict"] == "compile_error"


def test_sighup_turns_campus_sign_in_on_and_off(course):
    course.settings["sign_in"] = sign_in_settings(course.folder)
    reload(course)
    assert course.ask("/health")["campus_sign_in"]
    del course.settings["sign_in"]
    reload(course)
    assert not course.ask("/health")["campus_sign_in"]


def test_a_running_job_is_scored_though_its_problem_is_removed(tmp_path, own):
    with Course(tmp_path, problems=[str(own)]) as course:
        gated = scripted({"score": 50, "gate": "gate"})
        running = course.submit(course.token("bo"), gated, problem="own")
        wait_for(lambda: (course.show(course.admin, running)["progress"] or {}).get("total"))
        reload(course, text=json.dumps(course.settings | {"problems": []}))
        course.open_gate()
        course.report(course.admin, running)
        reload(course)
        assert [each["score"] for each in course.board("own")["entries"]] == [50]


def test_partial_credit_that_is_switched_on_later_unsettles_what_it_would_change(course):
    def grades():
        rows = course.ask("/contests/lab/grades")["grades"]
        return [(each["total"], each["unsettled"]) for each in rows]

    course.add_contest()
    course.enter("ada", {"score": 50, "cases": {"odd": "wrong_answer"}})
    course.enter("bo", "compile_error")
    assert grades() == [(0, 0), (0, 0)]
    course.organise("PATCH", "/contests/lab", partial_credit=True)
    assert grades() == [(0, 1), (0, 0)]
    course.organise("POST", course.rejudge(problem=RMSNORM) + "/apply")
    assert grades() == [(25, 0), (0, 0)]


def test_crashes_give_no_job_a_judge_error_but_put_it_last(course):
    suspect = course.block()
    other = course.submit(course.token("ada"), scripted(50))
    for _ in range(5):
        wait_for(lambda: course.show(course.admin, suspect)["status"] == "running")
        course.restart(signal.SIGKILL)
    assert course.report(course.admin, other)["score"] == 50
    course.open_gate()
    assert course.report(course.admin, suspect)["verdict"] == "compile_error"


def test_a_job_that_hangs_ends_at_its_deadline_but_one_that_waits_does_not(tmp_path):
    devices = [scripted_device(tmp_path, slots=2)]
    with Course(tmp_path, devices=devices, limits={"job_s": 1}) as course:
        waits = scripted({"score": 50, "stage": "waiting", "gate": "gate"})
        waiting, hangs = course.submit(course.token("ada"), waits), scripted({"gate": "never"})
        wait_for(lambda: (course.show(course.admin, waiting)["progress"] or {}).get("total"))
        report = course.judge(course.token("bo"), hangs)
        assert (report["verdict"], course.runs(hangs)) == ("judge_error", 1)
        assert "limit of 1 s" in report["message"]
        course.open_gate()
        assert course.report(course.admin, waiting)["score"] == 50
        assert course.enter("bo", 40)["score"] == 40


@contextlib.contextmanager
def kept_from_ending(pid):
    """Like one that is stuck in a driver: a parent hears of no end until the tracer has."""
    seize = 0x4206
    assert ctypes.CDLL(None).ptrace(seize, pid, None, None) == 0
    try:
        yield
    finally:
        os.kill(pid, signal.SIGKILL)
        while os.WIFSTOPPED(os.waitpid(pid, 0)[1]):
            pass


def test_a_job_that_cannot_be_killed_does_not_keep_its_slot(course):
    stuck = course.block()
    with kept_from_ending(course.running_job(stuck)):
        course.request("POST", f"/submissions/{stuck}/cancel", course.admin).json()
        assert course.enter("bo", 40)["score"] == 40
    assert "does not die" in course.log.read_text()
