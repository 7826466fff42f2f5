"""What makes the scores of `kjudge run` repeat, and its deadline."""

import base64
import json
import shutil
import subprocess

import pytest
from server import RMSNORM, starter_with
from support import KJUDGE, copy_problem, judge, settings_file, starter, write

PEAKS = {"gflops": 50_000, "gb_per_s": 9000}


def spinning(microseconds):
    """Right answers for small sizes, after a time that load hardly moves."""
    return b"#include <time.h>\n" + starter_with(
        f"""struct timespec start, now;
        clock_gettime(CLOCK_MONOTONIC, &start);
        do clock_gettime(CLOCK_MONOTONIC, &now);
        while ((now.tv_sec - start.tv_sec) * 1e6 + (now.tv_nsec - start.tv_nsec) / 1e3
               < ({microseconds}));"""
    )


def counting(microseconds):
    """The same, where the time may depend on `calls`, which counts from 1."""
    start = b"struct timespec start"
    return spinning(microseconds).replace(start, b"static int calls; calls++; " + start)


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    case = {"name": "row", "values": {"B": 1, "H": 8}, "calls": 20}
    suites = {"small": {"cases": [case]}, "full": "small", "tiny": "small"}
    folder = copy_problem(RMSNORM, tmp_path_factory.mktemp("calibrated") / "own", suites=suites)
    write(folder / "baseline.c", spinning(1000))
    return folder


def run(problem, tmp_path, source, *options):
    config = settings_file(tmp_path, devices=[{"name": "cpu", "peaks": PEAKS}])
    return judge(problem, write(tmp_path / "k.c", source), "--config", config, *options)


def job(problem, source, baseline_us, name="k.c", **limits):
    """The report of a job that a board's calibration comes with, and its count of series."""
    sizes = {"flops": 40, "bytes": 80}
    request = {"format": 1, "problem": str(problem), "peaks": PEAKS, "limits": limits}
    cases = json.loads((problem / "problem.json").read_text())["suites"]["small"]["cases"]
    request["baselines"] = [
        {"name": case["name"], "baseline_us": baseline_us, **sizes} for case in cases
    ]
    request["files"] = [{"name": name, "base64": base64.b64encode(source).decode()}]
    done = subprocess.run(
        [KJUDGE, "job"], input=json.dumps(request), capture_output=True, text=True
    )
    *progress, result = map(json.loads, done.stdout.splitlines())
    series = sum((each["stage"], each["done"]) == ("timing", 0) for each in progress)
    return result["report"], series


def test_runs_share_a_kept_calibration_until_it_is_made_again(problem, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run(problem, tmp_path, spinning(500))
    [kept] = tmp_path.glob("kjudge/calibration-*.json")
    [entry] = json.loads(kept.read_text())

    def baseline_after_keeping(baseline_us, *options):
        kept.write_text(json.dumps([entry | {"baseline_us": baseline_us}]))
        return run(problem, tmp_path, spinning(500), *options)["cases"][0]["baseline_us"]

    assert baseline_after_keeping(800) == 800
    assert baseline_after_keeping(800, "--recalibrate") > 900
    # One from a busy moment gives way to the first quicker reading.
    assert baseline_after_keeping(9e6) == json.loads(kept.read_text())[0]["baseline_us"] < 1e6


def test_a_calibration_goes_on_past_a_spell_of_four_slow_series(problem, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = shutil.copytree(problem, tmp_path / "own")
    write(folder / "baseline.c", counting("calls <= 80 ? 20000 : 1000"))
    config = settings_file(
        tmp_path, devices=[{"name": "cpu", "peaks": PEAKS}], limits={"retime_s": 10}
    )
    report = judge(folder, write(tmp_path / "k.c", spinning(500)), "--config", config)
    assert report["cases"][0]["baseline_us"] < 15000


def test_a_host_slower_than_its_calibration_is_measured_again_but_not_for_ever(problem):
    report, series = job(problem, spinning(500), 700, retime_s=60)
    assert (report["verdict"], report["host_was_busy"]) == ("accepted", True)
    # A thousand series would fit in that time.
    assert 5 <= series < 300
    [case] = report["cases"]
    assert (case["baseline_us"], case["control_us"] > 900) == (700, True)
    expected = 100 / (1 + (case["time_us"] - case["bound_us"]) / (700 - case["bound_us"]))
    assert report["score"] == pytest.approx(expected, abs=0.01)


def test_without_time_for_more_a_busy_host_is_measured_once(problem):
    report, series = job(problem, spinning(500), 700, retime_s=0)
    assert (report["host_was_busy"], series) == (True, 1)


def test_a_series_longer_than_its_share_is_still_repeated_on_a_far_slower_host(problem):
    report, series = job(problem, spinning(500), 700, retime_s=0.001)
    assert (report["host_was_busy"], series) == (True, 3)


def test_a_case_is_timed_again_until_load_that_the_control_misses_has_passed(problem):
    # Each of the first two series has one quick call.
    source = counting("calls <= 40 && calls % 20 != 1 ? 30000 : 500")
    report, series = job(problem, source, 9e6, retime_s=60)
    assert series >= 3
    assert report["cases"][0]["time_us"] < 25000


def test_series_that_never_agree_end_when_time_is_up_and_say_so(problem):
    # One quick call in each, and the others ever slower.
    report, series = job(problem, counting("calls % 20 == 1 ? 100 : 50 * calls"), 9e6, retime_s=6)
    assert (report["verdict"], report["host_was_busy"], series > 1) == ("accepted", True, True)


@pytest.mark.parametrize(
    ("each_call", "limit"),
    [
        (b'printf("%1024d", 0);', {"output_mb": 0.03}),
        (
            b"static char *volatile lost; memset(lost = malloc(1 << 21), 1, 1 << 21);",
            {"memory_mb": 64},
        ),
    ],
    ids=["prints", "leaks"],
)
def test_a_limit_that_one_series_keeps_is_kept_in_many(problem, each_call, limit):
    source = b"#include <stdlib.h>\n#include <string.h>\n" + spinning(500)
    source = source.replace(b"struct timespec", each_call + b"struct timespec")
    report, series = job(problem, source, 700, retime_s=8, **limit)
    assert (report["verdict"], series > 1) == ("accepted", True), report["message"]


def test_what_a_kernel_takes_while_loading_counts_against_its_repeats(problem):
    loads = b"""#include <stdlib.h>
        #include <string.h>
        static char *volatile lost;
        __attribute__((constructor)) static void load(void)
        { memset(lost = malloc(180 << 20), 1, 180 << 20); }
"""
    # A series leaks a tenth of the limit.
    leaks = b"memset(lost = malloc(5 << 18), 1, 5 << 18); struct timespec"
    source = loads + spinning(500).replace(b"struct timespec", leaks)
    report, series = job(problem, source, 700, retime_s=8, memory_mb=256)
    assert (report["verdict"], series > 1) == ("accepted", True), report["message"]


def test_a_limit_that_all_cases_keep_is_kept_when_each_is_repeated(problem, tmp_path):
    cases = [{"name": f"row{n}", "values": {"B": 1, "H": 8}, "calls": 20} for n in range(16)]
    suites = {"small": {"cases": cases}, "full": "small", "tiny": "small"}
    folder = copy_problem(RMSNORM, tmp_path / "own", suites=suites)
    shutil.copy(problem / "baseline.c", folder)
    # A series prints 4% of the limit.
    source = spinning(500).replace(b"struct timespec", b'printf("%2000d", 0); struct timespec')
    report, series = job(folder, source, 700, retime_s=0.001)
    assert (report["verdict"], series) == ("accepted", 3 * 16), report["message"]


def test_what_a_kernel_allocates_once_does_not_cost_a_runner_for_each_series(problem):
    # Only a runner that has served a series before is quick.
    keeps = b"static char *volatile kept; if (!kept) memset(kept = malloc(1 << 25), 1, 1 << 25);"
    source = b"#include <stdlib.h>\n#include <string.h>\n"
    source += counting("calls <= 20 ? 30000 : 500").replace(b"calls++;", b"calls++; " + keeps)
    report, series = job(problem, source, 700, retime_s=0.001, memory_mb=256)
    assert (series, report["cases"][0]["time_us"] < 25000) == (3, True)


def test_a_wrong_answer_in_a_later_series_is_reported_in_full(problem):
    wrong = b"inner(calls > 30 ? residual : x, residual,"
    source = counting(500).replace(b"inner(x, residual,", wrong)
    report, series = job(problem, source, 700, retime_s=60)
    assert (report["verdict"], series) == ("wrong_answer", 2)
    assert report["cases"][0]["mismatch"]["count"] > 0


def test_a_python_kernel_that_prints_is_timed_again_in_a_new_runner(problem):
    source = b"""import torch
def fused_add_rmsnorm(x, residual, weight, eps):
    print(" " * 1024, flush=True)
    total = x.float() + residual.float()
    scale = torch.rsqrt(total.pow(2).mean(-1, keepdim=True) + eps)
    return (total * scale * weight.float()).half(), total.half()
"""
    report, series = job(problem, source, 700, "k.py", retime_s=15, output_mb=0.03)
    assert (report["verdict"], series > 1) == ("accepted", True), report["message"]


def test_a_host_faster_than_its_calibration_is_named(problem):
    report, _ = job(problem, spinning(500), 9e6, retime_s=0)
    assert report["cases"][0]["baseline_us"] == 9e6
    assert any("recalibrate" in note for note in report["notes"])


def test_a_time_is_that_of_the_undisturbed_calls(problem, tmp_path):
    [case] = run(problem, tmp_path, counting("calls % 3 ? 20000 : 500"))["cases"]
    assert case["time_us"] == sorted(case["samples_us"])[1] < case["median_us"] / 2


def test_a_reference_that_hangs_ends_at_the_deadline(tmp_path, monkeypatch):
    folder = copy_problem(RMSNORM, tmp_path / "own")
    hangs = """#include <stdlib.h>
        #include <unistd.h>
        #include "problems/plugin.h"
        static void reference(const kj_call *call, const int64_t *rows, int64_t count)
        { while (getenv("HANG")) pause(); }
        const kj_plugin kjudge_plugin = {.version = KJ_PLUGIN_VERSION, .reference = reference};"""
    write(folder / "reference.c", hangs)
    words = (folder, starter(RMSNORM), "--mode", "test", "--suite", "tiny")
    judge(*words)  # so that building takes none of the five seconds
    monkeypatch.setenv("HANG", "1")
    report = judge(*words, "--config", settings_file(tmp_path, limits={"job_s": 5}))
    assert report["verdict"] == "judge_error"
    assert "hung past the limit of 5 s" in report["message"]


def test_a_reference_that_crashes_is_a_judge_error(tmp_path):
    folder = copy_problem(RMSNORM, tmp_path / "own")
    with (folder / "reference.c").open("a") as reference:
        reference.write("__attribute__((constructor)) static void slip(void) { __builtin_trap(); }")
    report = judge(folder, starter(RMSNORM), "--mode", "test")
    assert (report["verdict"], "signal" in report["message"]) == ("judge_error", True)
