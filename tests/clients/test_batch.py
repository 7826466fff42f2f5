"""kjudge batch, and the options of `run` that came with it."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from batches import HANGS, QUICK, RMSNORM, WRONG, as_lines, batch, right, verdicts
from support import KJUDGE, judge, kjudge, settings_file, starter, write

TINY = ("--mode", "test", "--suite", "tiny")


def test_run_takes_a_source_on_stdin_a_timeout_and_keeps_going():
    assert judge(RMSNORM, "-", *TINY, input=right())["verdict"] == "accepted"
    late = judge(RMSNORM, "-", *TINY, "--timeout", "5", input=HANGS)
    assert (late["verdict"], late["language"]) == ("time_limit", "c")
    assert "limit of 5 s" in late["message"]
    assert f"{RMSNORM} - --timeout 5" in late["replay"]
    assert len(judge(RMSNORM, "-", *TINY, input=WRONG)["cases"]) == 1
    assert len(judge(RMSNORM, "-", *TINY, "--keep-going", input=WRONG)["cases"]) > 1
    for wrong in ("--timeout", "soon"), ("--timeout", "0"), ("--watch",):
        assert kjudge("run", RMSNORM, "-", *wrong, input=WRONG).returncode == 2


def test_a_batch_and_separate_runs_agree(tmp_path):
    sources = {
        "accepted": right(),
        "wrong_answer": WRONG,
        "compile_error": "void run_kernel(void) { oops }",
        "runtime_error": "void run_kernel(void) { *(volatile int *)0 = 1; }",
    }
    files = {name: write(tmp_path / f"{name}.c", text) for name, text in sources.items()}
    lines = [QUICK | {"id": name, "files": [str(path)], "seed": 7} for name, path in files.items()]
    results, summary = batch(lines)
    for name, path in files.items():
        alone = judge(RMSNORM, path, *TINY, "--seed", "7")
        assert alone["verdict"] == name
        assert {key: results[name]["report"][key] for key in alone} == alone
    assert "fast_0 0.250  (of 4)" in summary


def test_a_line_takes_each_option_of_run(tmp_path):
    page, limits = tmp_path / "page.html", {"limits": {"source_mb": 0.001}}
    wrong = {"problem": RMSNORM, "source": WRONG}
    results, _ = batch(
        [
            wrong | {"id": "going", "keep_going": True, "html": str(page), "json": True},
            wrong | {"id": "set", "set": {"B": 3}, "lang": "cpp", "source": 'extern "C" ' + WRONG},
            wrong | {"id": "bare", "no-sandbox": True, "seed": str(2**64 - 1)},
            wrong
            | {"id": "big", "config": str(settings_file(tmp_path, **limits))}
            | {"source": right()},
        ],
        *TINY,
    )
    reports = {name: result["report"] for name, result in results.items()}
    assert len(reports["going"]["cases"]) > 1
    assert "wrong_answer" in page.read_text()
    assert (reports["set"]["cases"][0]["values"]["B"], reports["set"]["language"]) == (3, "cpp")
    assert (reports["bare"]["sandboxed"], reports["bare"]["seed"]) == (False, str(2**64 - 1))
    assert reports["going"]["sandboxed"]
    assert reports["big"]["verdict"] == "compile_error"


def test_a_bad_line_gets_its_own_result_and_is_not_in_fast_p():
    good = QUICK | {"source": right()}
    bad = {
        "{oops": "not JSON",
        "[1]": "an object",
        json.dumps(good | {"problem": "matmull"}): "matmul",
        json.dumps(good | {"colour": 1}): "colour",
        json.dumps(good | {"files": ["a.c"]}): "either",
        json.dumps(QUICK | {"files": ["absent.c"]}): "absent.c",
        json.dumps(good | {"timeout": -1}): "timeout",
        json.dumps(good | {"device": "tpu"}): "tpu",
        json.dumps(good | {"case": "absent"}): "absent",
    }
    first = "\ufeff" + json.dumps(good | {"id": "good"}) + "\r"
    results, summary = batch([first, " ", *bad, good | {"id": "empty", "source": ""}], status=2)
    for number, words in enumerate(bad.values(), 3):
        assert results[number]["bad_line"] == number
        assert results[number]["report"]["verdict"] == "judge_error"
        assert words in results[number]["report"]["message"]
    assert verdicts(results)["good"] == "accepted"
    assert verdicts(results)["empty"] == "compile_error"
    assert "fast_0 0.500  (of 2)" in summary


def test_a_source_that_makes_no_sense_is_the_candidates_failure():
    sources = ['{"answer": 1}', "{oops", "Use {x}."]
    lines = [{"problem": RMSNORM, "source": text} for text in sources]
    results, _ = batch(lines, "--device", "emu", "--mode", "test")
    assert set(verdicts(results).values()) == {"compile_error"}
    assert "reads as c, which emu does not run" in results[3]["report"]["message"]


def start(*arguments, **options):
    return subprocess.Popen([KJUDGE, "batch", *map(str, arguments)], text=True, **options)


def test_results_stream_while_stdin_is_open_and_a_terminal_shows_progress():
    terminal, its_end = pty.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with start("-", **pipes, stderr=its_end, env=os.environ | {"TERM": "xterm"}) as running:
        for name in "ab":
            running.stdin.write(as_lines([QUICK | {"id": name, "source": WRONG}]))
            running.stdin.flush()
            assert json.loads(running.stdout.readline())["id"] == name
    assert b"1 judged, 0 accepted, 1 running" in os.read(terminal, 1 << 16)
    os.close(terminal)
    os.close(its_end)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_batch_resumes_without_judging_anything_twice(tmp_path, number):
    edited, last = write(tmp_path / "edited.c", WRONG), write(tmp_path / "last.c", HANGS)
    files = {"kept": starter(RMSNORM), "edited": edited, "last": last}
    lines = as_lines(QUICK | {"id": name, "files": [str(path)]} for name, path in files.items())
    jobs = write(tmp_path / "jobs.jsonl", lines)
    with start(jobs, "--jobs", 1, stdout=subprocess.PIPE) as running:
        before = [running.stdout.readline() for _ in range(2)]
        running.send_signal(number)
    assert running.returncode == -number
    write(edited, right())
    write(last, WRONG)

    # The seed is new for each job. One run appends to its output, and one starts it again.
    output = write(tmp_path / "out.jsonl", before[0] if number == signal.SIGKILL else "")
    with output.open("a") as stream:
        assert start(jobs, "--jobs", 1, stdout=stream).wait() == 0
    after = output.read_text().splitlines(keepends=True)
    assert after[0] == before[0]
    assert [json.loads(line)["report"]["verdict"] for line in after[1:]] == [
        "accepted",
        "wrong_answer",
    ]
    assert before[0] not in kjudge("batch", jobs).stdout


def test_jobs_spread_over_launchers_and_a_dead_one_fails_only_its_own(tmp_path):
    launcher = write(
        tmp_path / "launch.py",
        "import os, sys\nopen(sys.argv[1], 'a').write(sys.argv[3] + '\\n')\n"
        "os.execv(sys.argv[2], sys.argv[2:])",
    )
    devices = [
        {"name": "cpu", "label": name, "launcher": [sys.executable, str(launcher), f"{name}.log"]}
        for name in "ab"
    ]
    dead = {"name": "emu", "launcher": "false"}
    config = settings_file(tmp_path, devices=[*devices, dead])
    lines = [QUICK | {"source": WRONG + "//" * i} for i in range(12)]
    lines.append(QUICK | {"id": "lost", "source": "__global__ void k() {}"})
    results, summary = batch(lines, "--config", config, status=3, cwd=tmp_path)
    assert "ended with status 1" in results.pop("lost")["report"]["message"]
    assert set(verdicts(results).values()) == {"wrong_answer"}
    assert {result["report"]["device_label"] for result in results.values()} == {"a", "b"}
    assert sum(Path(tmp_path, f"{n}.log").read_text().count("job") for n in "ab") == 12
    assert "(of 12)" in summary
