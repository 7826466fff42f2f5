"""The search for copied solutions."""

import os
import re

import pytest
import solutions
import support
from course import Course, scripted
from server import RMSNORM
from terminal_user import TerminalUser

KERNELS = support.ROOT / "kernels"


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path, confirm_leaders=False) as running:
        running.add_contest()
        yield running


def pairs_among(course, sources, file="kernel.c"):
    """They wait in the queue, since it does not matter what they would score."""
    course.organise("PATCH", "/devices/node", in_service=False)
    for user, source in sources.items():
        course.submit(
            course.token(user), [("main.c", b"\n"), (file, source.encode())], language="c"
        )
    return course.ask("/contests/lab/similar")["pairs"]


def test_planted_copies_rank_first_among_300_solutions_from_one_starter(course):
    sources, planted = solutions.a_class(300, copies=10)
    pairs = pairs_among(course, sources)
    assert {frozenset(pair["users"]) for pair in pairs[: len(planted)]} == planted
    similarities = [pair["similarity"] for pair in pairs] + [0]
    assert similarities == sorted(similarities, reverse=True)
    assert similarities[:3] == [1, 1, 1]
    assert similarities[len(planted) - 1] > 0.6 > 0.5 > similarities[len(planted)]


def test_the_starter_is_ignored_however_it_is_laid_out(course):
    starter = solutions.STARTER
    one_line = " ".join(line for line in starter.splitlines() if "#" not in line)
    renamed = re.sub(r"\bresidual\b", "r", starter)
    assert pairs_among(course, {"a": starter, "b": starter, "c": one_line, "d": renamed}) == []


def test_a_real_kernel_is_found_in_its_copy_and_the_shared_lines_are_given(course):
    fused = (KERNELS / RMSNORM / "examples/fused.c").read_text()
    sources = {"ada": fused, "bo": "\n" * 1000 + re.sub(r"\b(row|sum|x)\b", r"\1_2", fused)}
    for other in ("matmul/examples/blocked.c", f"{RMSNORM}/baseline.c"):
        sources[other.partition("/")[0]] = (KERNELS / other).read_text()
    (pair,) = pairs_among(course, sources)
    assert (pair["problem"], pair["users"], pair["similarity"]) == (RMSNORM, ["ada", "bo"], 1)
    organiser = TerminalUser.of(course, course.folder / "home", course.admin)
    assert organiser.json("admin", "similar", "lab") == {"pairs": [pair]}
    assert "ada, bo" in organiser.sees("admin", "similar", "lab")
    original, copy = (lines["kernel.c"] for lines in pair["lines"])
    assert copy == [[first + 1000, last + 1000] for first, last in original]
    assert sum(last + 1 - first for first, last in original) > fused.count("\n") / 2


def test_pythons_comments_hide_nothing_and_cuda_in_a_string_is_compared(course):
    tiles = (KERNELS / "matmul/examples/blocked_tilelang_cpu.py").read_text()
    cuda = (KERNELS / RMSNORM / "examples/in_registers.cu").read_text()
    sources = {
        "ada": tiles,
        "bo": tiles.replace(":\n", ':  # it\'s mine\n    """I wrote\nthis."""\n'),
        "cy": f'source = r"""{cuda}"""\n',
        "di": f"code = (\n'''{cuda.replace('row', 'line')}''')\n",
        "ed": f'"""{cuda}"""\n',
    }
    found = pairs_among(course, sources, "kernel.py")
    assert sorted(pair["users"] for pair in found) == [["ada", "bo"], ["cy", "di"]]
    assert all(pair["similarity"] > 0.95 for pair in found)


def test_the_submission_that_counts_is_compared_and_team_mates_are_no_pair(course):
    for user in ("ada", "bo"):
        course.judge(course.token(user), scripted(70) + solutions.grown(1).encode())
    course.judge(course.token("bo"), scripted(20) + solutions.grown(2).encode())
    assert [pair["submissions"] for pair in pairs_among(course, {})] == [["1", "2"]]
    course.submit(course.token("bo"), solutions.grown(1).encode())
    course.organise("PATCH", "/contests/lab", by_team=True)
    assert len(pairs_among(course, {})) == 1
    for user in ("ada", "bo"):
        course.organise("PATCH", f"/users/{user}", team="red")
    assert pairs_among(course, {}) == []


def test_odd_and_repetitive_files_are_compared_like_any_other(course):
    odd = ['"', "/* never closed", "'\\", "a" * 100000, "é\x01\x7f#`$@", "a + " * 200000]
    hidden = [solutions.grown(1) + odd[-1], "b = c * d[e];" * 3000 + solutions.grown(1)]
    sources = {f"u{i}": text for i, text in enumerate([*odd, *hidden])}
    assert pairs_among(course, sources)[0]["users"] == ["u6", "u7"]
    assert os.listdir(course.data / "scratch") == []
