"""Contests that are limited to a class, and what its teaching assistants may do."""

import io
import tarfile

import pytest
from course import Course, moment, scripted
from server import RMSNORM
from terminal_user import TerminalUser


@pytest.fixture
def course(tmp_path):
    """Sections A and B, each with a student, an assistant and a contest on the same problem."""
    with Course(tmp_path, confirm_leaders=False) as running:
        for section, student in (("A", "ada"), ("B", "bo")):
            running.enrol(section, student)
            running.enrol(section, f"ta-{section}", assistant=True)
            running.add_contest(f"lab-{section}", **{"class": section})
        yield running


def listed(course, name, path, key, field):
    token = name and course.token(name)
    return [each[field] for each in course.get(path, token).json()[key]]


def test_only_a_classs_students_are_in_its_contest_and_only_its_members_see_it(course):
    for name in ("ada", "bo", "ta-A", "stranger"):
        course.enter(name, 60)
    assert [row["name"] for row in course.ask("/contests/lab-A/grades")["grades"]] == ["ada"]
    # A member asks first, so that the others would get the cached reply.
    assert listed(course, "ada", "/contests/lab-A/standings", "standings", "total") == [60]
    for token in (None, course.token("bo"), course.token("stranger")):
        course.get("/contests/lab-A/standings", token).refusal(404)
    for name, contests in {None: [], "ada": ["lab-A"], "ta-B": ["lab-B"]}.items():
        assert listed(course, name, "/contests", "contests", "name") == contests

    course.enrol("a", "bo")
    assert listed(course, "bo", "/contests/lab-A/standings", "standings", "total") == [60, 60]
    assert course.request("DELETE", "/classes/A/members/bo", course.admin).status == 204
    course.get("/contests/lab-A/standings", course.token("bo")).refusal(404)


def test_a_later_section_hides_the_problem_only_from_those_who_have_not_begun(course):
    course.organise("PATCH", "/contests/lab-B", starts_at=moment(600), secret=True)
    for name, status in {"ada": 200, "ta-B": 200, "bo": 404, "stranger": 404}.items():
        for path in (f"/problems/{RMSNORM}", f"/problems/{RMSNORM}/leaderboard"):
            assert course.get(path, course.token(name)).status == status, (name, path)


def test_an_assistant_reads_and_rejudges_only_the_work_for_their_own_contests(course):
    assistant = course.token("ta-A")
    own = course.enter("ada", 50, 70)["id"]
    others = [course.enter("bo", 50, 70)["id"], course.enter("ada", 50, problem="moe")["id"]]
    assert listed(course, "ta-A", "/submissions", "submissions", "id") == [own]
    assert listed(course, "ta-A", "/submissions?user=bo", "submissions", "id") == []
    for other in others:
        course.get(f"/submissions/{other}/files/kernel.c", assistant).refusal(403)
        course.send("POST", "/rejudges", assistant, submission=other).refusal(403)
        course.send("POST", "/rejudges", assistant, submission=other, contest="lab-A").refusal(409)
    course.send("POST", "/rejudges", assistant, problem=RMSNORM).refusal(403)
    course.get("/sources", assistant).refusal(403)
    archive = course.get("/sources?contest=lab-A", assistant).body
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        assert files.getnames() == [f"ada/{RMSNORM}/{own}/kernel.c"]

    user = TerminalUser.of(course, course.folder / "home", assistant)
    rejudge = user.json("admin", "rejudge", "--contest", "lab-A")
    assert [change["submission"] for change in rejudge["changes"]] == [own]
    assert listed(course, "ta-B", "/rejudges", "rejudges", "id") == []
    user.sees("admin", "rejudge", "apply", rejudge["id"])
    assert [course.show(course.admin, each)["score"] for each in (own, others[0])] == [70, 50]
    entry = course.ask("/audit")["entries"][0]
    assert (entry["user"], entry["action"]) == ("ta-A", "apply_rejudge")


def test_an_assistant_is_not_shown_hidden_cases(course):
    run = {"score": 50, "report": {"message": "the contestant's report"}}
    submission = course.submit(course.token("ada"), scripted(run))
    assert course.report(course.token("ta-A"), submission)["message"] == "the contestant's report"


def test_classes_are_set_up_from_the_command_line(course):
    organiser = TerminalUser.of(course, course.folder / "home", course.admin)
    assert "no class 'C'" in organiser.is_refused(
        "admin", "contests", "set", "lab-A", "--class", "C"
    )
    organiser.sees("admin", "classes", "add", "计算机 1/2班", "bo", "--assistant")
    assert organiser.json("admin", "classes")["classes"][-1] == {
        "name": "计算机 1/2班",
        "students": 0,
        "assistants": ["bo"],
    }
    later = moment(7200)
    assert "not a student" in organiser.is_refused(
        "admin", "extensions", "set", "lab-A", "bo", later
    )
    organiser.sees("admin", "contests", "set", "lab-A", "--class", "")
    organiser.sees("admin", "extensions", "set", "lab-A", "bo", later)


def test_a_roster_fills_a_class_and_its_sections_and_leaves_assistants_as_they_are(course):
    course.enrol("cs", "ta-A", assistant=True)
    rows = {"ada": "Q and A 1", "bo": "Q and A 11", "cy": "Q and A 1 and Q and A 11", "ta-A": ""}
    roster = "username,section\n" + "".join(f"{name},{cell}\n" for name, cell in rows.items())
    course.request("POST", "/roster?class=cs", course.admin, roster).json()
    classes = course.ask("/classes")["classes"][2:]
    assert [(each["name"], each["students"], each["assistants"]) for each in classes] == [
        ("cs", 3, ["ta-A"]),
        ("cs/Q and A 1", 2, []),
        ("cs/Q and A 11", 2, []),
    ]
