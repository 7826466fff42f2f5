"""What others can learn of a user, and what is left of one who is erased."""

import collections
import os
import pty
import re

import pytest
from course import Course, scripted
from server import RMSNORM, wait_for
from terminal_user import TerminalUser

BOARD = f"/problems/{RMSNORM}/leaderboard"
RANKINGS = (BOARD, f"/problems/{RMSNORM}/history", "/contests/lab/standings")


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path, registration="open") as running:
        running.add_contest()
        yield running


@pytest.mark.parametrize(
    ("name", "how"),
    [("ash7", "roster"), ("20231001", "organiser"), ("s20231001", "self"), ("ash@a.test", "self")],
)
def test_others_see_only_a_display_name(course, name, how):
    if how == "roster":
        sheet = f"username,name\n{name},Ada Ash\n"
        made = course.request("POST", "/roster", course.admin, sheet).json()["created"][0]
    else:
        made = course.post_user(course.admin if how == "organiser" else None, name).json(201)
    own = course.tokens[name] = made["token"]
    course.enter(name, 61.25)
    for path in RANKINGS:
        assert name.encode() in course.get(path, course.admin).body
        assert b"61.25" in course.get(f"{path}?user={name}", own).body
        for other in (None, course.token("rival")):
            shown = course.get(path, other).body
            assert (b"61.25" in shown, name.encode() in shown, b"Ash" in shown) == (
                True,
                False,
                False,
            )
            assert b"61.25" not in course.get(f"{path}?user={name}", other).body


def test_a_user_chooses_a_display_name_that_nobody_else_has(course, tmp_path):
    course.enter("20231001", 61)
    student = TerminalUser.of(course, tmp_path / "home", course.token("20231001"))
    assert course.ranking()[0][0].startswith("user-")
    assert "is taken" in student.is_refused("nickname", "ADMIN")
    student.sees("nickname", "张三")
    assert course.standings() == course.ranking("?user=%E5%BC%A0%E4%B8%89") == [("张三", 61)]


def test_a_renamed_user_keeps_their_tokens_and_results(course, tmp_path):
    organiser = TerminalUser.of(course, tmp_path / "home", course.admin)
    course.enter("ada", 61)
    course.token("bo")
    assert "is taken" in organiser.is_refused("admin", "users", "rename", "ada", "Bo")
    assert "keeps its name" in organiser.is_refused("admin", "users", "rename", "admin", "root")
    organiser.sees("admin", "users", "rename", "ada", "cy")
    assert course.get("/me", course.token("ada")).json()["name"] == "cy"
    assert course.standings() == [("cy", 61)]
    entry = course.ask("/audit")["entries"][0]
    assert (entry["target"], entry["detail"]) == ("/api/v1/users/ada", {"name": "cy"})


def test_an_erased_user_leaves_no_bytes_and_takes_nothing_of_others(course, tmp_path):
    details = {"full_name": "Ada Quillfeather", "email": "quillfeather@a.test"}
    course.tokens["ada"] = course.organise("POST", "/users", 201, name="ada", **details)["token"]
    common, private = scripted(40), scripted(61) + b"// quillfeather's trick\n"
    for source in (common, private, private):
        course.judge(course.token("ada"), source)
    kept = course.submit(course.token("bo"), common)
    course.report(course.admin, kept)
    course.rejudge(user="ada")
    course.block("ada", "never")

    organiser = TerminalUser.of(course, tmp_path / "home", course.admin)
    organiser.is_refused("admin", "users", "erase", "admin")
    assert organiser.json("admin", "users", "erase", "ada") == {"name": "ada", "submissions": 4}
    course.get("/me", course.token("ada")).refusal(401)
    assert course.standings() == course.ranking() == [("bo", 40)]
    assert course.get(f"/submissions/{kept}/files/kernel.c", course.admin).body == common
    entry = course.ask("/audit")["entries"][0]
    assert (entry["action"], entry["target"]) == ("erase_user", "/api/v1/users/ada")
    for path in course.data.glob("kjudge.db*"):
        assert b"uillfeather" not in path.read_bytes(), path
    assert course.enter("bo", 50)["score"] == 50
    assert wait_for(lambda: not course.ask("/queue")["jobs"])


def test_a_source_reaches_a_terminal_as_text_and_a_file_as_it_is(course, tmp_path):
    source = scripted(1) + "// \033]0;title\007 \u009b2J\n".encode()
    words = ("source", course.submit(course.token("ada"), source), "kernel.c")
    organiser = TerminalUser.of(course, tmp_path / "home", course.admin)
    assert organiser.sees(*words).encode() == source
    near_end, far_end = pty.openpty()
    with organiser.start(*words, stdout=far_end) as process:
        assert process.wait() == 0
    shown = os.read(near_end, 4096).decode()
    os.close(near_end)
    os.close(far_end)
    assert "title" in shown
    assert not set(shown) & set("\033\007\u009b")


def test_no_route_tells_another_user_a_students_number(course):
    sheet = "student id,name,email\n20231001,Ada Ash,ash@a.test\n"
    made = course.request("POST", "/roster", course.admin, sheet).json()["created"][0]
    course.tokens["20231001"] = made["token"]
    operands = {"problem": RMSNORM, "contest": "lab", "id": course.enter("20231001", 61)["id"]}
    for method, path in course.operations():
        address = path.format_map(collections.defaultdict(lambda: "rival", operands))
        for token in (None, course.token("rival")) if method == "GET" else ():
            shown = course.request("GET", address, token, root="").body
            assert not re.search(b"20231001|Ada Ash|ash@a", shown), path
