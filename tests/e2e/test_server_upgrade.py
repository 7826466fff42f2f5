"""A course that was run on the last release, with a contest still open."""

import contextlib
import hashlib
import json
import sqlite3
from pathlib import Path

import pytest
from course import Course, scripted_device
from server import RMSNORM, starter_with
from test_server_boards import recalibrate

RELEASED = Path(__file__).with_name("schema-2")
SAID = json.loads((RELEASED / "replies.json").read_text())

# These describe the running kjudge.
MAY_CHANGE = {"problem_version", "timing_method"}


def differences(new, old, path=""):
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - MAY_CHANGE:
            yield from differences(new.get(key, "absent"), old[key], f"{path}.{key}")
    elif isinstance(old, list) and len(new) == len(old):
        for index, pair in enumerate(zip(new, old, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif new != old:
        yield path, new, old


def upgraded(folder, cpu):
    course = Course(folder, devices=[cpu, scripted_device(folder)], limits={"timing_s": 0})
    course.tokens = dict(SAID["tokens"])
    course.data.mkdir()
    with contextlib.closing(sqlite3.connect(course.data / "kjudge.db")) as database:
        database.executescript((RELEASED / "dump.sql").read_text())
    return course


@pytest.fixture
def course(tmp_path):
    with upgraded(tmp_path, scripted_device(tmp_path, "cpu", SAID["model"])) as running:
        yield running


def test_it_opens_with_the_same_users_sources_scores_standings_and_grades(course):
    now = {path: course.ask(path) for path in SAID["replies"]}
    assert list(differences(now, SAID["replies"])) == []
    for submission, digest in SAID["sources"].items():
        source = course.get(f"/submissions/{submission}/files/kernel.c", course.admin).body
        assert hashlib.sha256(source).hexdigest() == digest


def totals(course, contest):
    grades = course.ask(f"/contests/{contest}/grades")["grades"]
    return {each["name"]: each["total"] for each in grades}


def test_new_submissions_count_and_a_rejudge_brings_back_what_was_left_out(course):
    before, ended = totals(course, "open"), totals(course, "over")
    course.enter("di", 20, problem="moe", device="node")
    assert (totals(course, "open"), totals(course, "over")) == (before | {"di": 40}, ended)
    assert len(course.ask("/problems/moe/leaderboard?device=node")["entries"]) == 4
    course.organise("POST", course.rejudge(user="di") + "/apply")
    assert (totals(course, "open")["di"], totals(course, "over")["di"]) == (80, 40)


def test_a_real_submission_counts_on_whatever_host_this_is(tmp_path):
    with upgraded(tmp_path, {"name": "cpu"}) as course:
        before = totals(course, "open")
        report = course.judge(course.token("di"), starter_with(""), device="cpu")
        assert totals(course, "open") == before | {"di": report["score"]}


def test_a_grade_from_the_earlier_timing_is_unsettled_beside_a_new_one_until_recalibrated(course):
    def unsettled():
        grades = course.ask("/contests/open/grades")["grades"]
        return {each["name"]: each["unsettled"] for each in grades}

    before = unsettled()
    course.enter("di", 10, device="cpu")
    assert before["bo"] == 0 < unsettled()["bo"]
    assert recalibrate(course, {"score": 50}).returncode == 0
    assert unsettled() == before


def test_recalibrating_puts_old_results_on_one_baseline_and_todays_time(course):
    entry = course.report(
        course.admin, course.ask("/submissions?device=cpu")["submissions"][-1]["id"]
    )
    old = entry["cases"][1]
    sizes = {"flops": old["flops"], "bytes": old["bytes"]}
    assert recalibrate(course, {"score": 50, "sizes": sizes}).returncode == 0
    best = course.ask(f"/problems/{RMSNORM}/leaderboard?device=cpu&cases=true")["entries"]
    assert [each["cases"][1]["baseline_us"] for each in best] == [400, 400]
    assert best[0]["cases"][1]["time_us"] == sorted(old["samples_us"])[2]
