"""A problem's own fault is a judge_error of one line, with its file and line."""

import re

import pytest
from in_pytorch import HERE, NORMAL, QUICK, N, accepted, output, problem, tensor
from server import Server
from support import judge, settings_file

ARGUMENTS = [output("A", draw=NORMAL), tensor("B", draw=NORMAL), N]
KERNEL = HERE / "add/kernel.c"


def with_second_line(folder, line):
    return problem(folder, ARGUMENTS, f"def run_kernel(A, B, N):\n    {line}\n    A += B\n")


def fault(folder, *options):
    report = judge(folder, KERNEL, *QUICK, *options)
    assert report["verdict"] == "judge_error"
    return report["message"]


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("raise ValueError('one\\ntwo')", "ValueError: one two"),
        ("def", "SyntaxError: .+"),
        ("import absent", "the problem needs the package absent, which the judge's Python lacks"),
        ("while True: print(A[0].item())", "OSError: the problem printed more than 1 MB"),
        ("import os; os.abort()", "the problem's code .*SIGABRT.*"),
    ],
)
def test_a_fault_is_one_line_that_names_its_place(line, pattern, tmp_path):
    assert re.fullmatch(f"reference.py:2: {pattern}", fault(with_second_line(tmp_path / "p", line)))


def test_a_reference_that_hangs_says_where(tmp_path):
    folder = with_second_line(tmp_path / "p", "import time; time.sleep(999)")
    message = fault(folder, "--config", settings_file(tmp_path, limits={"job_s": 15}))
    assert message == "reference.py:2: the problem's code was still running at the limit of 15 s"


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("def run_kernel(A, B, N):\n    A = B\n", "left 1000 of the 1000 elements of A unwritten"),
        (
            "def run_kernel(A, B, N):\n    A.copy_(B)\ndef check(a, b):\n    return False, 'no'\n",
            "check must reject with assert",
        ),
    ],
)
def test_a_slip_that_would_pass_or_fail_every_kernel_is_named(reference, words, tmp_path):
    assert words in fault(problem(tmp_path / "p", [output("A"), *ARGUMENTS[1:]], reference))


def test_a_faulty_problem_harms_no_other_and_what_one_prints_reaches_nobody(tmp_path):
    broken = with_second_line(tmp_path / "broken", "import os; os._exit(7)")
    talks = with_second_line(tmp_path / "talks", "import os; print('a' * 9); os.write(1, b'a' * 9)")
    with Server(tmp_path, {"problems": [str(broken), str(talks)]}) as server:
        token = server.new_user()
        report = server.judge(token, KERNEL.read_bytes(), problem="broken")
        assert (report["verdict"], "status 7" in report["message"]) == ("judge_error", True)
        report = accepted(server.judge(token, KERNEL.read_bytes(), problem="talks"))
        assert "a" * 9 not in str(report)
