"""Late work, and points for passing."""

import datetime

import pytest
import support
from course import Course, moment, scripted
from server import RMSNORM
from terminal_user import TerminalUser

DAY_S = 86400


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path, confirm_leaders=False) as running:
        running.add_contest(starts_at=moment(-30 * DAY_S))
        yield running


def before(submission, seconds):
    time = datetime.datetime.fromisoformat(submission["submitted_at"])
    return (time - datetime.timedelta(seconds=seconds)).isoformat()


def grades(course, field="total"):
    return {row["name"]: row[field] for row in course.ask("/contests/lab/grades")["grades"]}


def test_each_day_or_part_of_one_costs_the_penalty(course):
    sent = course.enter("ada", 80)
    for late_s, penalty, total in [
        (-0.001, 10, 80),
        (0, 10, 72),
        (DAY_S, 10, 72),
        (DAY_S + 0.001, 10, 64),
        (9 * DAY_S - 1, 10, 8),
        (9 * DAY_S + 1, 10, 0),
        (20 * DAY_S, 10, 0),
        (2.5 * DAY_S, 30, 8),
        (3.5 * DAY_S, 30, 0),
        (1, 100, 0),
        (1, 0, 0),
        (1, 1e-9, 80),
    ]:
        course.organise(
            "PATCH", "/contests/lab", ends_at=before(sent, late_s), late_penalty=penalty
        )
        assert grades(course) == {"ada": total}, (late_s, penalty)


def test_lateness_runs_from_the_extension_and_ends_at_the_last_date(course):
    sent = course.enter("ada", 80)
    course.enter("bo", 80)
    course.organise("PATCH", "/contests/lab", ends_at=before(sent, 3.5 * DAY_S), late_penalty=10)
    course.organise("PUT", "/contests/lab/extensions/ada", ends_at=before(sent, 60))
    assert grades(course) == {"ada": 72, "bo": 48}
    course.organise("PATCH", "/contests/lab", late_until=before(sent, 30))
    assert grades(course) == {"ada": 0, "bo": 0}
    course.organise("PUT", "/contests/lab/extensions/ada", ends_at=moment(60))
    assert grades(course) == {"ada": 80, "bo": 0}
    course.organise("PATCH", "/contests/lab", late_until=moment(60), late_penalty=0)
    assert grades(course) == {"ada": 80, "bo": 80}
    early = course.send("PATCH", "/contests/lab", course.admin, late_until=moment(-9 * DAY_S))
    assert "before the end" in early.refusal(400)


def test_a_late_submission_counts_only_if_it_is_better_after_its_penalty(course):
    course.enter("ada", 75)
    late = course.enter("ada", 80)
    course.organise("PATCH", "/contests/lab", ends_at=late["submitted_at"], late_penalty=10)
    assert grades(course) == {"ada": 75}
    course.enter("ada", 90)
    cell = course.ask("/contests/lab/standings")["standings"][0]["scores"][0]
    assert (cell["score"], cell["penalty"]) == (81, 10)


def test_a_student_is_told_the_penalty_before_the_submission_is_sent(course):
    organiser = TerminalUser.of(course, course.folder / "organiser", course.admin)
    rules = ("--end", moment(-1.5 * DAY_S), "--late-penalty", "10", "--late-until", moment(DAY_S))
    organiser.sees("admin", "contests", "set", "lab", *rules)
    student = TerminalUser.of(course, course.folder / "student", course.token("ada"))
    assert student.json("contests", "show", "lab")["your_penalty"] == 20
    (student.home / "k.c").write_bytes(scripted(50))
    told = student.run("submit", RMSNORM, "k.c").stderr.splitlines()
    assert "late for lab, where it loses 20%" in told[0]
    assert grades(course) == {"ada": 40}


def test_points_for_passing_are_added_to_an_accepted_score_alone(course):
    course.organise("PATCH", "/contests/lab", pass_points=60, partial_credit=True)
    cases = course.enter("ada", 20)["report"]["cases"]
    failing = {"score": 70, "cases": {cases[-1]["name"]: "wrong_answer"}}
    partial = course.enter("bo", failing)["partial_score"]
    course.enter("ada", failing)
    assert 20 < partial < 80
    assert grades(course) == {"ada": 80, "bo": partial}


def test_a_contest_on_emu_gives_points_for_passing_by_default(tmp_path):
    devices = [{"name": "cpu", "suite": "tiny"}, {"name": "emu"}]
    source = (support.ROOT / f"kernels/{RMSNORM}/starters/starter.cu").read_bytes()
    with Course(tmp_path, devices=devices) as course:
        course.add_contest()
        passed = course.submit(course.token("ada"), [("k.cu", source)])
        assert course.report(course.admin, passed)["verdict"] == "accepted"
        course.judge(course.token("bo"), [("k.cu", b"not CUDA")])
        # It was set on cpu, the first device.
        assert grades(course, "unsettled") == {"ada": 1, "bo": 0}

        course.organise("PATCH", "/contests/lab", problems=[{"problem": RMSNORM, "device": "emu"}])
        assert grades(course) == {"ada": 100, "bo": 0}
        assert grades(course, "unsettled") == {"ada": 0, "bo": 0}
        course.organise(
            "PATCH", "/contests/lab", pass_points=50, ends_at=moment(-1800), late_penalty=10
        )
        assert [total for _, total in course.standings()] == [45]
        course.organise("PATCH", f"/submissions/{passed}", disqualified="copied")
        assert course.standings() == []
