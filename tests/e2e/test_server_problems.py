"""Organisers upload problems, and contestants work on them on their own hosts.

tests/pages/test_term.py runs a fetched problem.
"""

import base64
import json
import shutil

import foreign
import pytest
from course import Course, moment, packed
from support import ROOT, copy_problem, write
from terminal_user import TerminalUser

KERNEL = ROOT / "tests/reference/add/kernel.c"


@pytest.fixture
def course(tmp_path):
    plugin = copy_problem("matmul", tmp_path / "product", name="product")
    with Course(tmp_path, problems=[str(plugin)]) as running:
        running.teacher = TerminalUser.of(running, tmp_path / "teacher", running.admin)
        running.student = TerminalUser.of(running, tmp_path / "student", running.token("ada"))
        yield running


def lab(course, **fields):
    folder = course.teacher.home / "lab"
    shutil.copytree(KERNEL.parent, folder, dirs_exist_ok=True)
    data = json.loads((folder / "problem.json").read_text())
    data["suites"]["small"]["hidden"] = [{"name": "secret", "values": {"N": 31337}}]
    data["suites"]["full"] = "small"
    write(folder / "problem.json", json.dumps(data | fields))
    write(folder / "baseline.c", KERNEL.read_bytes() + b"/* 31337, caf\xe9 */\r\n")
    return "lab"


def names(user):
    return [each["name"] for each in user.json("problems")["problems"]]


def test_a_student_gets_the_statement_and_starter_but_no_hidden_case_or_baseline(course):
    receipt = course.teacher.json("admin", "problems", "add", lab(course), "--open")
    assert receipt["version"] == course.teacher.json("problems", "./lab")["version"]
    assert "add" in names(course.student)
    assert course.student.sees("problems", "add").startswith("# A += B")
    course.student.sees("init", "add")
    assert "float *A" in (course.student.home / "add.c").read_text()
    (copy,) = course.student.home.glob(".cache/**/*.kjudge")
    assert list(json.loads(copy.read_text())["code"]) == ["reference.py"]
    assert "31337" not in copy.read_text()
    assert course.student.json("problems", "add")["suites"]["full"]["hidden_cases"] == 1


def test_fetched_code_never_runs_outside_a_sandbox(course):
    course.teacher.sees("admin", "problems", "add", lab(course), "--open")
    assert "never runs" in course.student.is_refused("run", "add", KERNEL, "--no-sandbox")
    assert "submit product FILE --mode test" in course.student.is_refused("run", "product", KERNEL)
    assert course.ask("/problems/product/files")["code"] == {}
    course.student.sees("init", "product")
    plugin = course.folder / "product"
    assert "outside the sandbox" in course.teacher.is_refused("admin", "problems", "add", plugin)


def test_an_upload_is_replaced_only_on_request_and_outlasts_a_restart(course):
    add = ("admin", "problems", "add")
    first = course.teacher.json(*add, lab(course))
    assert "--replace" in course.teacher.is_refused(*add, lab(course, flops="N"))
    second = course.teacher.json(*add, "lab", "--replace")
    assert second["version"] != second["replaced_version"] == first["version"]
    refusal = course.teacher.is_refused(*add, lab(course, name="product"), "--replace")
    assert "change it there" in refusal

    settings = course.settings_file.read_text()
    course.settings_file.write_text("{")
    assert "nothing was changed" in course.teacher.is_refused(*add, lab(course), "--replace")
    course.settings_file.write_text(settings)
    course.restart()
    assert course.ask("/problems/add")["version"] == second["version"]


def test_an_upload_is_secret_until_a_contest_has_it(course):
    add = ("admin", "problems", "add", lab(course))
    assert "once a contest opens it" in course.teacher.sees(*add)
    course.teacher.sees(*add, "--replace")
    assert "add" in names(course.teacher)
    assert "add" not in names(course.student)
    course.get("/problems/add/files", course.token("ada")).refusal(404)
    course.add_contest(problems=[{"problem": "add"}])
    assert "add" in names(course.student)


def test_a_backup_brings_its_uploads_to_another_server(course, tmp_path):
    first = course.teacher.json("admin", "problems", "add", lab(course))
    course.teacher.sees("admin", "backup", tmp_path / "course.db")
    (tmp_path / "other").mkdir()
    with Course(tmp_path / "other") as other:
        other.send("POST", "/problems", other.admin, **packed("later")).json(201)
        teacher = TerminalUser.of(other, tmp_path / "other/teacher", other.admin)
        teacher.sees("admin", "restore", tmp_path / "course.db")
        for _ in range(2):
            assert other.ask("/problems/add")["version"] == first["version"]
            other.get("/problems/add").refusal(404)
            other.get("/problems/later", other.admin).refusal(404)
            other.restart()


def test_an_upload_may_take_a_shipped_name_until_it_is_removed(course):
    course.teacher.sees("admin", "problems", "add", lab(course, name="moe"), "--replace")
    course.student.sees("init", "moe", "own.c")
    assert "not uploaded" in course.teacher.is_refused("admin", "problems", "remove", "product")
    course.add_contest(problems=[{"problem": "moe"}])
    assert "contest lab" in course.teacher.is_refused("admin", "problems", "remove", "moe")
    course.teacher.sees("admin", "contests", "remove", "lab")
    course.teacher.sees("admin", "problems", "remove", "moe")
    course.student.sees("init", "moe", "shipped.c")
    assert "float *A" in (course.student.home / "own.c").read_text()
    assert "float *A" not in (course.student.home / "shipped.c").read_text()


def test_a_secret_problem_is_not_fetched_and_a_lost_server_leaves_the_last_copy(course):
    course.teacher.sees("admin", "problems", "add", lab(course))
    course.add_contest(starts_at=moment(600), problems=[{"problem": "add"}])
    assert "add" not in names(course.student)
    assert "unknown problem 'add'" in course.student.is_refused("init", "add")
    course.organise("PATCH", "/contests/lab", starts_at=moment(-1))
    course.student.sees("init", "add")
    course.stop()
    for problem in ("add", "matmul"):
        done = course.student.run("init", problem, f"{problem}-offline.c")
        assert (done.returncode, "cannot reach" in done.stderr) == (0, True)


def test_other_judges_problems_travel_whole(course):
    for path in foreign.one_of_each(course.folder / "sets"):
        original = course.teacher.json("problems", path)
        course.teacher.sees("admin", "problems", "add", path, "--open")
        assert course.student.json("problems", original["name"]) == original
        copy = write(
            course.folder / "copy.kjudge",
            course.get(f"/problems/{original['name']}/files", course.token("ada")).body,
        )
        assert course.student.json("problems", copy) == original


def test_an_upload_that_is_not_a_sandboxed_problem_is_refused(course):
    text = base64.b64encode(b"int x;").decode()
    for fields, cause in (
        ({"code": {"reference.c": text}}, "no reference.py"),
        ({"code": {}}, "no code"),
        ({"code": {"reference.py": text, "../x.h": text}}, "'..'"),
        ({"code": {"reference.py": "*"}}, "base64"),
        ({"adapter": "os"}, "newer kjudge"),
        ({"adapter": "tensara", "problem": {"name": "../x", "title": "x"}}, "name"),
    ):
        reply = course.send("POST", "/problems", course.admin, **packed("x", **fields))
        assert cause in reply.refusal(400)
    assert not (course.data / "problems").exists()
