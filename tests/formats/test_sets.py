"""Recognising other judges' problems, and whole sets of them. None of this runs Python."""

import json
import re

import foreign
import pytest
from course import Course
from support import PROBLEMS, copy_problem, kjudge, write

NAMES = {
    "xpuoj_7": "xpuoj",
    "level2_12_Linear_Gate": "kernelbench",
    "split_halves_v1": "definition",
    "practice_affine": "gpumode",
    "scaled_sum": "tensara",
}


def describe(path, **options):
    done = kjudge("problems", path, "--json", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_a_set_lists_every_format_at_any_depth(tmp_path):
    paths = foreign.one_of_each(tmp_path / "set/nested")
    write(tmp_path / "set/notes.py", "class Model(object): pass\n")
    write(tmp_path / "set/package.json", "{}")
    listed = describe("set", cwd=tmp_path)["problems"]
    assert {row["name"]: row["format"] for row in listed} == NAMES
    assert {tmp_path / row["path"] for row in listed} == set(paths)
    assert re.search(r"scaled_sum +Scaled Sum ", kjudge("problems", tmp_path).stdout)


def test_a_set_is_in_numerical_order(tmp_path):
    for number in (10, 9, 100):
        foreign.kernelbench(tmp_path, f"{number}_Op")
    names = [row["name"] for row in describe(tmp_path)["problems"]]
    assert names == ["level2_9_Op", "level2_10_Op", "level2_100_Op"]


def test_long_names_that_begin_alike_stay_apart(tmp_path):
    for end in "ab":
        foreign.kernelbench(tmp_path, "1_" + "conv_" * 20 + end)
    first, second = (row["name"] for row in describe(tmp_path)["problems"])
    assert first != second
    assert len(first) == len(second) == 64


def test_each_format_has_a_statement_and_the_starters_that_it_ships(tmp_path):
    xpuoj, bench, sol, gpumode, tensara = map(describe, foreign.one_of_each(tmp_path))
    assert xpuoj["title"] == "行前缀和"
    assert "<h2>接口约定 (cuda)</h2>" in xpuoj["statement_html"]
    assert "sectionTitle" not in xpuoj["statement"]
    assert xpuoj["starters"]["cuda"]["source"].endswith("int64_t N)\n{\n}\n")
    assert "class Model(nn.Module)" in bench["statement"]
    assert "super(ModelNew, self)" in bench["starters"]["pytorch"]["source"]
    assert "<td>a | b</td>" in sol["statement_html"]
    assert "<code>[rows, width]</code>" in sol["statement_html"]
    assert "<code>x @ w * gain</code>" in gpumode["statement_html"]
    assert "custom_kernel" in gpumode["starters"]["pytorch"]["source"]
    assert '"name": "alpha"' in tensara["statement"]


def test_a_checkout_on_windows_is_the_same_problem(tmp_path):
    paths = foreign.one_of_each(tmp_path)
    clean = list(map(describe, paths))
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        write(file, "\ufeff" + file.read_text().replace("\n", "\r\n"))
    assert list(map(describe, paths)) == clean


def test_the_version_follows_the_code_and_the_cases_but_not_the_prose(tmp_path):
    task, definition = foreign.gpumode(tmp_path), foreign.flashinfer(tmp_path)

    def changes(problem, file, old, new):
        before = describe(problem)["version"]
        assert old in file.read_text()
        write(file, file.read_text().replace(old, new))
        return describe(problem)["version"] != before

    assert not changes(task, task / "task.yml", "row sums", "sums")
    assert changes(task, task / "task.yml", '"size": 16', '"size": 17')
    assert changes(task, task.parent / "utils.py", "1e-4", "1e-3")
    assert not changes(definition, definition, "The sum", "A sum")
    assert changes(definition, tmp_path / "workloads/split/halves.jsonl", '"rows": 3', '"rows": 4')


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("config:", "config: [", "task.yml: line 1"),
        ("../utils.py", "../../../outside.py", "outside.py is not a Python file below"),
        ('"name": "task.py"', '"name": "../task.py"', "../task.py"),
        ("files:", "loop: &a [*a]\nfiles:", "nested too deeply"),
    ],
)
def test_a_broken_problem_is_named_and_the_rest_of_its_set_listed(tmp_path, old, new, complaint):
    write(tmp_path / "outside.py", "private")
    task = foreign.gpumode(tmp_path / "set") / "task.yml"
    write(task, task.read_text().replace(old, new))
    foreign.tensara(tmp_path)
    done = kjudge("problems", tmp_path)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["scaled_sum"]


def test_a_file_that_is_no_problem_is_refused(tmp_path):
    done = kjudge("problems", write(tmp_path / "kernel.py", "def run_kernel(): pass"))
    assert (done.returncode, "is not a problem" in done.stderr) == (2, True)


def test_a_server_offers_a_set_and_lets_a_users_name_win(tmp_path):
    foreign.one_of_each(tmp_path / "set")
    foreign.flashinfer(tmp_path / "set/namesake")
    write(tmp_path / "set/broken/task.yml", "[")
    copy_problem("matmul", tmp_path / "set/own", title="Our own")
    with Course(tmp_path, problems=["set"]) as course:
        titles = {row["name"]: row["title"] for row in course.ask("/problems")["problems"]}
    assert set(titles) == {*PROBLEMS, *NAMES}
    assert titles["matmul"] == "Our own"
    with Course(tmp_path, problems=["set"], shipped_problems=False) as course:
        assert {row["name"] for row in course.ask("/problems")["problems"]} == {"matmul", *NAMES}


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("$a_1 * b_2 * c$", '<span class="math">a_1 * b_2 * c</span>'),
        ("$ x<y $", '<span class="math"> x&lt;y </span>'),
        ("$$\na \\\\\n- b\n$$", '<span class="math display">\na \\\\\n- b\n</span>'),
        ("| n |\n|---|\n| $|x|$ |", '<td><span class="math">|x|</span></td>'),
        ("$5 and $6", "<p>$5 and $6</p>"),
        ("\\$a$ b", "<p>$a$ b</p>"),
        ("`$a$` $b$", '<code>$a$</code> <span class="math">b</span>'),
        ("```\n$a$\n```\n$b$", '$a$\n</code></pre>\n<p><span class="math">b'),
        ("    $a$\n\n$b$", '$a$\n</code></pre>\n<p><span class="math">b'),
        ("$</span><script>$", "&lt;/span&gt;&lt;script&gt;</span>"),
    ],
)
def test_a_formula_reaches_the_page_as_it_was_written(tmp_path, markdown, html):
    folder = foreign.tensara(tmp_path)
    write(folder / "problem.md", markdown)
    assert html in describe(folder)["statement_html"]
