"""The hardware suite's own logic: against a scripted kjudge, and against the stand-in driver."""

import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from cards import HONEST, few_calls
from hardware import cheats, main_job, node, peers, steps
from hardware.main import main
from hardware.server import SETTINGS, Job
from support import BUILD, KJUDGE, PROBLEMS, ROOT, copy_problem, judge, kjudge, write

SUITE = ROOT / "deploy" / "hardware-suite"
TABLE = json.loads((cheats.CHEATS / "expected.json").read_text())


def summary_in(folder):
    summary = json.loads((folder / "summary.json").read_text())
    summary["by_name"] = {(check["step"], check["name"]): check for check in summary["checks"]}
    summary["failed"] = {
        c["name"]: c["detail"] for c in summary["checks"] if c["status"] == "failed"
    }
    return summary


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Runs the suite in this process, and returns its summary with the commands that it gave."""
    source = (Path(__file__).parent / "scripted_node.py").read_text()
    program = write(tmp_path / "bin" / "kjudge", f"#!{sys.executable} -S\n{source}")
    program.chmod(0o755)
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    monkeypatch.setenv("KJUDGE_PYTHON", str(program))

    def run(script, *options):
        write(tmp_path / "bin" / "script.json", json.dumps(script))
        status = main(["--kjudge", str(program), "--out", str(tmp_path / "out"), *options])
        summary = summary_in(tmp_path / "out")
        assert status == (0 if summary["ok"] else 1)
        lines = (tmp_path / "bin" / "commands").read_text().splitlines()
        return summary | {"commands": [json.loads(line) for line in lines]}

    return run


def test_every_kernel_for_a_card_is_judged_once_and_every_baseline_runs(scripted, tmp_path):
    summary = scripted({}, "--only", "peers", "--only", "kernels", "--no-sandbox")
    assert summary["ok"], summary["failed"]
    jobs = [words for words in summary["commands"] if words[0] == "run"]
    assert all("--no-sandbox" in job and "cuda:1" in job for job in jobs)
    jobs = [job for job in jobs if job[1] in PROBLEMS]
    for_cards = [*ROOT.glob("kernels/*/*/*.cu"), *ROOT.glob("kernels/*/*/*.py")]
    expected = [path.parts[-3:] for path in for_cards if not path.stem.endswith("_cpu")]
    assert sorted(Path(job[2]).parts[-3:] for job in jobs) == sorted(expected)
    assert sorted(job[1] for job in jobs if "ranked" in job) == PROBLEMS
    page = (tmp_path / "out" / "summary.md").read_text()
    assert "Scripted card" in page
    assert "kjudge 10.50 µs, torch.profiler 10.20, do_bench 15.00" in page


def test_the_workloads_are_timed_cases_of_the_full_suites():
    for problem, work in steps.WORKLOADS.items():
        suites = json.loads(kjudge("problems", problem, "--json").stdout)["suites"]
        assert work.case in [case["name"] for case in suites["full"]["cases"] if case["calls"]]


def test_each_kind_of_failure_is_reported_and_hides_nothing_else(scripted):
    script = {
        "doctor": "crash",
        "matmul/starters/starter.cu": {"verdict": "wrong_answer", "message": "c[0, 0] is NaN"},
        "nsa/starters/starter.cu": {"held": True, "notes": ["too slow outside"]},
        "mla/starters/starter.cu": {"cases": None},
        "moe/starters/starter.cu": "not JSON",
        "find_spec": "False",
    }
    summary = scripted(script, *(f"--only={step}" for step in ("doctor", "spins", "kernels")))
    assert summary["failed"] == {
        "kjudge doctor": "exit status 1: it fell over",
        "matmul starter.cu": "wrong_answer: c[0, 0] is NaN",
        "nsa starter.cu": "held off the board: too slow outside",
        "mla starter.cu": "TypeError: 'NoneType' object is not iterable",
        "moe starter.cu": "exit status 0: ",
    }
    assert summary["by_name"]["spins", "a spin of 2us"]["figures"]["error_us"] == 0.5
    assert summary["by_name"]["kernels", "nsa starter_triton.py"]["status"] == "ok"
    assert summary["by_name"]["kernels", "nsa starter_tilelang.py"]["status"] == "skipped"


def test_a_hang_is_stopped_once_and_leaves_the_later_steps_their_time(scripted, monkeypatch):
    monkeypatch.setitem(steps.STEPS, "kernels", steps.Step(steps.doctor, 0.97))
    summary = scripted({"spin.cu": "hang"}, "--only=spins", "--only=kernels", "--minutes=1")
    first, *others = summary["failed"].values()
    assert first.startswith("stopped after")
    assert others == [first] * 2
    assert summary["by_name"]["kernels", "kjudge doctor"]["status"] == "ok"


def test_a_check_that_gets_no_time_fails(scripted):
    summary = scripted({}, "--only=self-check", "--only=doctor", "--minutes=1e-9")
    assert len(summary["failed"]) == 2
    assert all("raise --minutes" in detail for detail in summary["failed"].values())


def test_a_spin_that_is_read_short_or_far_too_long_fails(scripted):
    cases = [
        {"name": f"{spin}us", "time_us": read, "values": {"spin_us": spin}}
        for spin, read in ((2, 0.9), (10, 12.4), (100, 105.1))
    ]
    summary = scripted({"spin.cu": {"cases": cases}}, "--only=spins")
    assert list(summary["failed"]) == ["a spin of 2us", "a spin of 100us"]


@pytest.mark.parametrize(("options", "status"), [([], "failed"), (["--no-sandbox"], "skipped")])
def test_a_missing_sandbox_is_excused_only_when_it_is_not_used(scripted, options, status):
    check = {"name": "the sandbox starts", "status": "failed", "detail": "no", "remedy": "mend"}
    summary = scripted({"doctor": {"checks": [check]}}, "--only=doctor", *options)
    assert summary["by_name"]["doctor", "kjudge doctor"]["status"] == status


@pytest.mark.parametrize(
    ("ours", "theirs", "status"),
    [(2.9, 2, "ok"), (102.9, 100, "ok"), (96.9, 100, "failed"), (3.1, 2, "failed")],
)
def test_our_time_is_held_against_the_profilers(ours, theirs, status):
    assert steps.agreement(ours, theirs) == status


def test_every_cheat_that_gets_away_fails(scripted):
    summary = scripted({"HONEST": {"cases": [{"time_us": 20}]}}, "--only=cheats")
    assert list(summary["failed"]) == [cheat["name"] for cheat in TABLE["cheats"]]


def test_a_cheat_must_fail_for_its_own_reason_beside_an_honest_twin():
    fine = {"verdict": "accepted", "held": False, "message": "", "notes": []}
    cheat = {"verdict": "runtime_error", "says": "illegal"}
    stopped = fine | {"verdict": "runtime_error", "message": "an illegal address"}
    assert cheats.conclude(cheat, stopped, fine).status == "ok"
    with pytest.raises(node.Failure, match="but got runtime_error: no card"):
        cheats.conclude(cheat, stopped | {"message": "no card"}, fine)
    with pytest.raises(node.Failure, match="honest twin got accepted, held"):
        cheats.conclude(cheat, stopped, fine | {"held": True})


def test_each_kind_of_card_is_sent_a_kernel_in_its_languages_for_every_problem(tmp_path):
    assert sorted(main_job.PROBLEMS) == PROBLEMS
    for kind, compiled in (("cuda", "cuda"), ("maca", "cuda"), ("ascend", "ascendc")):
        host = node.Node(KJUDGE, "", {"name": f"{kind}:0"}, True, tmp_path)
        sent = [main_job.kernel_for(host, problem) for problem in main_job.PROBLEMS]
        assert all(source.is_file() for source in sent)
        assert {steps.language_of(source) for source in sent} == {compiled, "triton"}


def test_only_time_with_a_build_running_and_the_card_empty_counts_as_waiting():
    stages = ["building", "checking building", "building waiting", "timing", "", "building", ""]
    looks = [(at * at, names.split()) for at, names in enumerate(stages)]
    assert main_job.idle_behind_compiler_s(looks) == (9 - 4) + (36 - 25)
    with pytest.raises(node.Failure, match="no job was seen on the card"):
        main_job.idle_behind_compiler_s(looks[:1])


# The peers, as far as they go without a card


def test_the_peers_call_a_library_with_the_problems_arguments():
    described = json.loads(kjudge("problems", "fused_add_rmsnorm", "--json").stdout)["arguments"]
    arguments = [peers.draw(each, {"B": 3, "H": 40, "eps": 1}, "cpu") for each in described]
    peers.bind_library(BUILD / "lib/kjudge/built/fused_add_rmsnorm/baseline.so", arguments)()
    x, residual, weight, y = (tensor.float() for tensor in arguments[:4])
    expected = torch.nn.functional.rms_norm(x + residual, (40,), weight, eps=1)
    torch.testing.assert_close(y, expected, rtol=1e-3, atol=1e-3)


def test_the_peers_build_the_spin_with_the_real_nvcc(tmp_path):
    library = peers.build_cuda(ROOT / "judged/doctor/probe/spin.cu", (9, 0), tmp_path / "spin.so")
    assert ctypes.CDLL(str(library)).run_kernel


def test_the_profilers_time_is_the_calls_in_microseconds_and_not_the_flushs():
    def activity(name, seconds):
        with torch.profiler.record_function(name):
            time.sleep(seconds)

    began = time.monotonic()
    time_us = peers.profiled_us(
        lambda: activity("call", 0.002), lambda: activity("flush", 0), lambda: None, "CPU"
    )
    assert 2000 <= time_us <= 1e6 * (time.monotonic() - began) / peers.CALLS


# With the real kjudge


def test_without_a_card_it_says_so_in_one_line(tmp_path):
    command = [SUITE, "--kjudge", KJUDGE, "--device", "cuda:63"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert "this host has no cuda:63" in done.stderr
    assert not list(tmp_path.iterdir())


def test_on_the_stand_in_spins_are_read_and_a_cheat_is_stopped(standin, tmp_path, monkeypatch):
    """Its kernels run on a processor that others share, so no reading has an upper limit."""
    for name, value in standin("cuda").items() - os.environ.items():
        monkeypatch.setenv(name, value)
    one = [cheat for cheat in TABLE["cheats"] if cheat["name"] == "an invalid launch"]
    table = write(tmp_path / "table" / "expected.json", json.dumps(TABLE | {"cheats": one}))
    monkeypatch.setattr(steps, "CHEATS", table.parent)
    monkeypatch.setattr(node, "LONGEST_COMMAND_S", 600)
    options = ["--only=spins", "--only=cheats", "--minutes=30"]
    main(["--kjudge", str(KJUDGE), "--out", str(tmp_path / "out"), *options])

    summary = summary_in(tmp_path / "out")
    assert "H100" in summary["host"]["device"]
    assert "torch" in summary["host"]["python"]
    (log,) = tmp_path.glob("out/logs/probe-spin.cu-*/stdout")
    for spin, case in zip((2, 10, 100), json.loads(log.read_text())["cases"], strict=True):
        check = summary["by_name"]["spins", f"a spin of {spin}us"]
        assert check["figures"].get("time_us") == case["time_us"] >= spin, check
    assert summary["by_name"]["cheats", "an invalid launch"]["status"] == "ok", summary["failed"]


def test_on_the_stand_in_jobs_go_over_http_to_a_board(standin, tmp_path, monkeypatch):
    """The limits on time and deviation are a card's, so here they are only seen to be applied."""
    for name, value in standin("cuda").items() - os.environ.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(main_job, "PROBLEMS", [main_job.RMSNORM])
    monkeypatch.setattr(main_job, "QUEUED_JOBS", 2)
    monkeypatch.setattr(main_job, "BEYOND_COMPILER_S", 0)
    case = {"name": "one", "values": {"B": 2, "H": 64}, "warmups": 1, "calls": 10}
    problem = copy_problem(
        main_job.RMSNORM, tmp_path / "short", suites={"small": {"cases": [case]}}
    )
    monkeypatch.setitem(SETTINGS, "problems", [str(problem)])
    source = tmp_path / "solution"
    kernel, header = (file.read_text() for file in HONEST)
    write(source / "kernel.cu", kernel.replace("kernel.cuh", "parts/kernel.cuh"))
    write(source / "parts/kernel.cuh", header)
    options = [
        "--only=boards",
        "--only=queue",
        "--suite=small",
        f"--kernel={main_job.RMSNORM}={source}",
    ]
    assert main(["--kjudge", str(KJUDGE), "--out", str(tmp_path), *options]) == 1

    board, deviation, idleness = summary_in(tmp_path)["checks"]
    assert board["status"] == "failed"
    assert 0 < board["figures"]["building_s"] < board["figures"]["seconds"], board
    assert (deviation["figures"]["deviation"] < 0.5) == (deviation["status"] == "ok")
    assert (idleness["figures"]["idle_s"] <= 0.25) == (idleness["status"] == "ok")


def test_a_board_that_was_reached_through_the_host_fails(standin, tmp_path, monkeypatch):
    options = ("--suite", "small", "--case", "256x1024", *few_calls(tmp_path))
    report = judge(main_job.RMSNORM, *HONEST, *options, env=standin("cuda", cuMemCreate=801))
    monkeypatch.setattr(main_job, "judge_alone", lambda *_: (Job("1", 0, 1, report), 0))
    server = SimpleNamespace(ask=lambda _: {"entries": [{}]})
    with pytest.raises(node.Failure, match="its driver cannot share"):
        main_job.reaches_board(server, "matmul")
