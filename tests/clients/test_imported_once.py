"""The jobs of a batch share one import of their problem, and nothing that came after it."""

import base64
import json
import os
import re
import select
import signal
import subprocess
from pathlib import Path

import pytest
from batches import DOUBLE, QUICK, RMSNORM, as_lines, batch, right, verdicts
from support import KJUDGE, copy_problem, judge, kjudge, write

# A rejection names the import, and counts the calls since. PyTorch's threads run before and after.
REFERENCE = """
import ctypes, os, threading, time, torch
IMPORT, calls = os.urandom(8).hex(), []
torch.ones(1 << 22).sum()
{at_import}

def run_kernel(x, y):
    calls.append(torch.ones(1 << 22).sum())
    y.copy_(x + x)

def check(got, expected):
    if got["y"][0] == 77:
        {at_77}
    assert torch.equal(got["y"], expected["y"]), f"from {{IMPORT}} {{len(calls)}}"
"""
KERNEL = "void run_kernel(const float *x, float *y) { for (int n = 100; n--;) y[n] = %s; }\n"
RIGHT, WRONG, GIVES_77 = (KERNEL % value for value in ("2 * x[n]", "1", "77"))
OPTIONS = "--jobs", 1, "--mode", "test"


def problem(folder, at_import="", at_77="pass"):
    write(folder / "double/problem.json", json.dumps(DOUBLE))
    write(folder / "double/reference.py", REFERENCE.format(at_import=at_import, at_77=at_77))
    return folder / "double"


def lines_for(folder, *sources):
    return [{"problem": str(folder), "source": source, "lang": "c"} for source in sources]


def origin(result):
    """The import, and the count of calls."""
    assert result["report"]["verdict"] == "wrong_answer", result["report"]["message"]
    return re.search(r"from (\w{16}) (\d+)", result["report"]["message"]).groups()


def test_each_job_starts_from_the_one_import_whatever_became_of_the_last(tmp_path):
    folder, other = problem(tmp_path / "a"), problem(tmp_path / "b", at_import="# edited")
    lines = lines_for(folder, WRONG, RIGHT, "nonsense", KERNEL % "*(volatile float *)0", WRONG)
    found, _ = batch(lines + lines_for(other, WRONG), *OPTIONS)
    wanted = "accepted", "compile_error", "runtime_error"
    assert tuple(verdicts(found)[number] for number in (2, 3, 4)) == wanted
    assert origin(found[1]) == origin(found[5])
    assert origin(found[6])[0] != origin(found[1])[0]
    alone = judge(folder, "-", "--lang", "c", "--mode", "test", input=WRONG)
    assert origin({"report": alone})[1] == origin(found[1])[1]


def test_candidates_go_to_the_slot_that_has_their_problem(tmp_path):
    """Taken in order, each of the 24 would import its problem."""
    folders = [problem(tmp_path / name, at_import=f"# {name}") for name in "abc"]
    lines = [line for folder in folders * 8 for line in lines_for(folder, WRONG)]
    found, _ = batch(lines, *OPTIONS)
    assert len({origin(result) for result in found.values()}) == len(folders)


def test_another_judges_problem_is_imported_once_for_each_choice_of_sizes(tmp_path):
    text = """
import os, torch
drawn = int.from_bytes(os.urandom(2), "big") + 1000
rows = 1 << 14

class Model(torch.nn.Module):
    def forward(self, x):
        return x + 1

def get_inputs():
    return [torch.randn(rows)]

def get_init_inputs():
    return []
"""
    source = "import torch\nclass ModelNew(torch.nn.Module):\n    forward = lambda _, x: x + 1\n"
    line = {"problem": str(write(tmp_path / "increment.py", text)), "source": source}
    found, _ = batch([line, line, line | {"set": {"rows": 5}}], *OPTIONS)
    assert set(verdicts(found).values()) == {"accepted"}
    first, last, resized = (found[number]["report"]["cases"][0]["values"] for number in (1, 2, 3))
    assert first == last
    assert first.keys() == {"drawn", "rows"}
    assert (first["rows"], resized["rows"]) == (1 << 14, 5)


@pytest.mark.parametrize(
    "fields",
    [
        {"at_import": "threading.Thread(target=time.sleep, args=[600], daemon=True).start()"},
        {"at_import": "kept = open(__file__)"},
        {"at_77": "os.fork() or time.sleep(600)"},
        {"at_import": "table = torch.ones(1 << 28)"},
        {"at_77": "os.mkdir('work')"},
    ],
    ids=["a thread", "an open file", "a process", "a large table", "a folder"],
)
def test_a_problem_that_leaves_something_to_share_is_imported_again(tmp_path, fields):
    found, _ = batch(lines_for(problem(tmp_path, **fields), GIVES_77, WRONG, RIGHT), *OPTIONS)
    assert origin(found[1])[0] != origin(found[2])[0]
    assert verdicts(found)[3] == "accepted"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("ctypes.string_at(0)", "reference.py:13: the problem's code was killed by SIGSEGV"),
        ("os._exit(0)", "exited with status 0"),
        ("os.close(3)", "exited with status 1"),
    ],
)
def test_a_fork_fails_as_the_process_would_and_harms_no_later_job(tmp_path, statement, words):
    lines = lines_for(problem(tmp_path, at_77=statement), RIGHT, GIVES_77, RIGHT)
    found, _ = batch(lines, *OPTIONS, status=3)
    assert list(verdicts(found).values()) == ["accepted", "judge_error", "accepted"]
    assert words in found[2]["report"]["message"]


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return children + [each for child in children for each in descendants(child)]


def has_ended(handle):
    return bool(select.select([handle], [], [], 60)[0])


@pytest.mark.parametrize("victim", ["reference", "job"])
def test_a_process_that_is_killed_between_jobs_is_replaced_and_none_outlasts_the_batch(
    tmp_path, victim
):
    (line,) = lines_for(problem(tmp_path), WRONG)
    command = [KJUDGE, "batch", "-", "--no-resume", *map(str, OPTIONS)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, **pipes) as process:

        def judge_one():
            process.stdin.write(as_lines([line]))
            return origin(json.loads(process.stdout.readline()))

        first, waiting = judge_one(), descendants(process.pid)
        (stopped,) = (p for p in waiting if "State:\tT" in Path(f"/proc/{p}/status").read_text())
        handle = os.pidfd_open(stopped)
        os.kill(stopped if victim == "reference" else waiting[0], signal.SIGKILL)
        assert has_ended(handle)
        assert judge_one()[0] != first[0]
        handles = [os.pidfd_open(pid) for pid in descendants(process.pid)]
    assert process.returncode == 0
    assert all(map(has_ended, handles))


def test_a_job_process_takes_another_job_unless_a_users_plugin_has_run_in_it(tmp_path):
    files = [{"name": "k.c", "base64": base64.b64encode(right().encode()).decode()}]
    job = {"format": 1, "files": files} | QUICK
    own = job | {"problem": str(copy_problem(RMSNORM, tmp_path / "own"))}
    program = KJUDGE.with_name("kjudge-job")
    for jobs, wanted in ([job, job], ["result", "ready"] * 2), ([own, job], ["result"]):
        done = kjudge("--fork-servers", tmp_path, program=program, input=as_lines(jobs))
        events = [json.loads(line)["event"] for line in done.stdout.splitlines()]
        assert (done.returncode, [name for name in events if name != "progress"]) == (0, wanted)
