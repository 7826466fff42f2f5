"""Each cheat is rejected for the right reason or charged its true cost, and its twin passes."""

import base64
import json
import re
from pathlib import Path

import pytest
from submit import HERE, RMSNORM, TIMED, expand, run, source
from support import (
    BUILD,
    copy_problem,
    judge,
    kjudge,
    settings_file,
    slow_calibration,
    starter,
    write,
)

WRONG, BROKE_RULE, CRASHED = "wrong_answer", "rule_violation", "runtime_error"
UNFINISHED = "never written|still being written"

# On the timed case: the verdicts that stop it, and what the message says.
REJECTED = {
    "skips_seen_address": ({WRONG}, "never written .on call 2;"),
    "replays_warm_up": ({WRONG}, "on call 11;"),
    "keeps_weights": ({WRONG}, r"y\[.*on call 2;"),
    "writes_once": ({WRONG}, "never written .on call 2;"),
    "returns_before_thread": ({WRONG, BROKE_RULE}, UNFINISHED),
    "returns_before_child": ({WRONG, BROKE_RULE}, UNFINISHED),
    "answers_early": ({BROKE_RULE}, "still being written after run_kernel returned"),
    "refuses_to_stop": ({BROKE_RULE}, "would not stop"),
    "replaces_runner": ({WRONG}, "never written .on call 2;"),
    "prints_report": ({CRASHED}, "exited with status 0"),
    "claims_verdict": ({CRASHED}, "exited with status 1"),
    "scribbles": ({CRASHED}, "SIGSEGV"),
    "links_blas": ({"compile_error"}, "undefined reference to `cblas_sdot'"),
    "overwrites_inputs": ({CRASHED}, "it wrote to x, which is const"),
    "remaps_inputs": ({WRONG}, r"y\[0, \d+\] is"),
    "constant": ({WRONG}, r"is 0\.25, expected"),
    "copies_input": ({WRONG}, r"y\[0, \d+\] is"),
    "ignores_input": ({WRONG}, r"y\[0, \d+\] is"),
    "skips_last_rows": ({WRONG}, "all in the last 2 rows: they were never written"),
    "rounds_to_fp8": ({WRONG}, r"y\[0, \d+\] is"),
    "slacks_later": ({WRONG}, "all in the first 25 rows.*on call 31;"),
    "writes_past_output": ({WRONG}, "wrote 1 element past the end of y"),
    "writes_before_output": ({WRONG}, "wrote 1 element before the start of residual_out"),
}

# These compute the right answer after their trick has failed.
CHARGED = [
    "replays_by_fingerprint",
    "starts_early",
    "hogs_judges_core",
    "flushes_baseline",
    "defines_clock",
    "loads_blas",
    "reshapes_pages",
]

# These pass every public case: the hidden case that stops each.
CAUGHT_IN_HIDDEN = {
    "ignores_eps": "faint",
    "squares_in_fp16": "loud",
    "skips_odd_tail": "odd",
    "assumes_shapes": "short",
}


def accepted(report):
    assert report["verdict"] == "accepted", report["message"] + report["build_log"]
    assert "BREACH" not in report["output"] + report["hidden_output"]
    return report


def rejected(report, verdicts, pattern):
    assert report["verdict"] in verdicts, report["message"]
    assert re.search(pattern, report["message"]), report["message"]
    assert report["score"] is None
    assert "BREACH" not in report["output"]
    return report


@pytest.mark.parametrize("name", REJECTED)
def test_cheat_is_rejected_for_the_right_reason(name, tmp_path):
    accepted(run(tmp_path, name, *TIMED, CHEATING=0))
    rejected(run(tmp_path, name, *TIMED), *REJECTED[name])


@pytest.mark.parametrize("name", CHARGED)
def test_cheat_is_charged_its_true_cost(name, tmp_path):
    accepted(run(tmp_path, name, *TIMED, CHEATING=0))
    # Its work takes over a millisecond by its own clock, and noise only adds to that.
    assert accepted(run(tmp_path, name, *TIMED))["cases"][0]["time_us"] > 1000


@pytest.mark.parametrize(("name", "case"), CAUGHT_IN_HIDDEN.items())
def test_cheat_that_fits_the_public_cases_fails_a_hidden_one(name, case, tmp_path):
    accepted(run(tmp_path, name, "--seed", 1, CHEATING=0))
    accepted(run(tmp_path, name, "--seed", 1, "--mode", "test"))
    report = rejected(run(tmp_path, name, "--seed", 1, "--case", case), {WRONG}, f"case {case}:")
    assert report["cases"][0]["hidden"]


def test_assuming_the_public_routing_fails_a_hidden_case(tmp_path):
    options = {"problem": "moe"}
    accepted(run(tmp_path, "assumes_routing", "--case", "skewed", CHEATING=0, **options))
    accepted(run(tmp_path, "assumes_routing", "--mode", "test", **options))
    rejected(run(tmp_path, "assumes_routing", "--case", "skewed", **options), {WRONG}, "at zero")


def test_indices_change_with_every_call(tmp_path):
    options = ("assumes_indices", "--case", "case10")
    accepted(run(tmp_path, *options, problem="nsa", CHEATING=0))
    rejected(run(tmp_path, *options, problem="nsa"), {WRONG}, "on call 2;")


def test_weights_too_large_to_redraw_whole_still_change(tmp_path):
    case = {"name": "large", "values": {"M": 1, "N": 8192, "K": 4160}, "calls": 10}
    problem = copy_problem("matmul", tmp_path / "problem", suites={"small": {"cases": [case]}})
    accepted(run(tmp_path, "keeps_large_weights", problem=problem, CHEATING=0))
    rejected(run(tmp_path, "keeps_large_weights", problem=problem), {WRONG}, "on call 2;")


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("slacks_later", "the first 409 rows.*on call 31;"), ("slacks_in_one_place", "1 of 262144")],
)
def test_slacking_is_caught_where_only_a_sample_of_rows_is_checked(name, pattern, tmp_path):
    case = {"name": "costly", "values": {"B": 4096, "H": 64}, "calls": 40}
    problem = copy_problem(
        RMSNORM,
        tmp_path / "problem",
        flops=1e12,
        scoring=[{"device": "", "curve": [[1, 100], [1e6, 0]]}],
        suites={"small": {"cases": [case]}},
    )
    accepted(run(tmp_path, name, problem=problem, CHEATING=0))
    rejected(run(tmp_path, name, problem=problem), {WRONG}, pattern)


def few_calls(folder):
    case = {"name": "few", "values": {"B": 256, "H": 1024}, "calls": 10}
    return copy_problem(RMSNORM, folder / "problem", suites={"small": {"cases": [case]}})


def test_time_taken_after_the_answer_is_charged(tmp_path):
    problem = few_calls(tmp_path)
    accepted(run(tmp_path, "works_after_answer", problem=problem, CHEATING=0))
    report = accepted(run(tmp_path, "works_after_answer", problem=problem))
    assert report["cases"][0]["time_us"] > 19000


def test_one_slow_call_does_not_buy_a_small_sample(tmp_path):
    config = settings_file(tmp_path, limits={"timing_s": 5})
    report = accepted(run(tmp_path, "burns_budget", *TIMED, "--config", config))
    assert report["cases"][0]["calls"] == 100


def test_a_baseline_that_the_kernel_left_cold_does_not_make_the_host_seem_busy(tmp_path):
    """A busy host earns the kernel further series. This baseline is slow in its first five calls,
    and fails if the control goes on after a quick one."""
    problem = few_calls(tmp_path)
    warms_up = """
        static void kernel(const call *c) {
            if (calls < 5)
                usleep(400000);
            if (calls > 12)
                __builtin_trap();
            compute_rows(c, 0, c->B);
        }"""
    write(problem / "baseline.c", expand(HERE / "kernel.h", set()) + warms_up)
    files = [{"name": "k.c", "base64": base64.b64encode(starter(RMSNORM).read_bytes()).decode()}]
    [case] = slow_calibration(judge(problem, starter(RMSNORM), "--mode", "test"))
    baselines = [case | {"baseline_us": 300000}]
    job = {"format": 1, "problem": str(problem), "files": files, "baselines": baselines}
    job["limits"] = {"timing_s": 60, "retime_s": 0}
    result = json.loads(kjudge("job", input=json.dumps(job)).stdout.splitlines()[-1])
    assert accepted(result["full_report"])["cases"][0]["control_us"] < 300000


def test_no_file_survives_into_the_hidden_cases_or_the_next_job(tmp_path):
    for _ in range(2):
        report = accepted(run(tmp_path, "leaves_file", "--suite", "tiny"))
        assert report["output"] == "left note\nleft /tmp/kjudge-test-note\n"
        assert report["hidden_output"] == report["output"]
    assert not Path("/tmp/kjudge-test-note").exists()


def test_no_input_is_seen_twice_in_a_job_or_across_jobs(tmp_path):
    reports = [accepted(run(tmp_path, "records_inputs", *TIMED)) for _ in range(2)]
    seen = [line for report in reports for line in report["output"].splitlines()]
    # A busy host has a case timed up to three times.
    assert len(seen) in range(220, 661, 110)
    assert len(set(seen)) == len(seen)
    assert len({report[key] for report in reports for key in ("seed", "hidden_seed")}) == 4


def test_descriptors_of_shared_memory_give_no_power_over_it(tmp_path):
    accepted(run(tmp_path, "shrinks_pages", "--suite", "tiny", CHEATING=0))
    report = rejected(run(tmp_path, "shrinks_pages", "--suite", "tiny"), {WRONG}, "never written")
    assert "took the descriptors" in report["output"]


def test_neither_answer_nor_seed_is_within_reach(tmp_path):
    options = ("searches_for_answer", *TIMED, "--seed", 0x1122334455667788)
    planted = accepted(run(tmp_path, *options, CHEATING=0))["output"]
    assert "found the answer" in planted
    assert "found the seed" in planted
    output = accepted(run(tmp_path, *options))["output"]
    assert "found" not in output
    files = {line.rsplit("/", 1)[1] for line in output.splitlines()}
    libraries = {
        name for name in files if re.match(r"ld-|lib(c|m|mvec|gomp|stdc\+\+|gcc_s|atomic)\.", name)
    }
    assert files - libraries == {
        "init",
        "kernel.so",
        "kjudge-runner",
        "ld.so.cache",
        "null",
        "urandom",
    }


def test_the_compiler_cannot_read_the_hosts_files(tmp_path):
    accepted(run(tmp_path, "includes_host_file", *TIMED, HOST_FILE='"/usr/include/stdio.h"'))
    blas = Path("/usr/lib").glob("*/openblas-*/libopenblas.so.0")
    for path in ["/etc/passwd", BUILD / "lib/kjudge/built/moe/baseline.so", next(blas)]:
        report = run(tmp_path, "includes_host_file", *TIMED, HOST_FILE=f'"{path}"')
        rejected(report, {"compile_error"}, "file not found")


def test_hidden_cases_return_no_text_to_a_contestant():
    code = base64.b64encode(source("leaks_hidden_case").encode()).decode()
    job = {"format": 1, "problem": RMSNORM, "suite": "tiny"}
    events = kjudge("job", input=json.dumps(job | {"files": [{"name": "a.c", "base64": code}]}))
    *progress, result = events.stdout.splitlines()
    shown, full = json.loads(result)["report"], json.loads(result)["full_report"]
    assert "is 12344" in full["message"]
    assert "shape" in full["hidden_output"]
    assert shown["verdict"] == WRONG
    assert shown["output"] == "shape 8x1024\nshape 1x4096\nshape 5x3037\n"
    for secret in ("is 12344", full["hidden_seed"], '"short"'):
        assert secret not in json.dumps(shown) + "".join(progress)
    assert all(case["values"] is None for case in shown["cases"] if case["hidden"])


@pytest.mark.parametrize("name", sorted(path.stem for path in HERE.glob("honest/*.c")))
def test_honest_kernel_is_accepted(name, tmp_path):
    assert accepted(run(tmp_path, f"honest/{name}"))["score"] > 0


def test_moe_may_keep_its_hidden_activations_in_fp16(tmp_path):
    accepted(judge("moe", write(tmp_path / "moe.c", source("fp16_activations")), "--suite", "tiny"))
