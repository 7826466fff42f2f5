"""What a report says of why a kernel is slow, how the terminal shows that, and --watch."""

import contextlib
import http.server
import json
import os
import re
import subprocess
import threading
from pathlib import Path

import pytest
from support import KJUDGE, judge, kjudge, settings_file
from tuning import c_kernel, cuda_kernel, quick_problem

NVCC = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin/nvcc"
PEAKS = {"gflops": 100, "gb_per_s": 10}


def ranked(folder, body, *options, **fields):
    problem = quick_problem(folder, **fields)
    config = settings_file(folder, devices=[{"name": "cpu", "peaks": PEAKS}])
    return judge(problem, c_kernel(folder / "k.c", body), "--config", config, *options)


def test_each_timed_case_has_its_limit_its_share_and_what_a_gain_is_worth(tmp_path):
    report = ranked(tmp_path, "spin(5 * spin_us);", flops="50 * spin_us * spin_us", bytes=5e5)
    once, short, long, secret = report["cases"]
    assert (short["limited_by"], long["limited_by"]) == ("memory", "arithmetic")
    assert report["resources"] is None
    for case in (short, long):
        time, baseline, bound = (case[key] for key in ("time_us", "baseline_us", "bound_us"))
        before, after = (100 / (1 + (t - bound) / (baseline - bound)) for t in (time, 0.9 * time))
        assert case["gain_per_10_percent"] == pytest.approx((after - before) / 2, abs=2e-3)
        assert case["share_of_peak"] == pytest.approx(bound / time, abs=1e-4)
    for case in (once, secret):
        assert case["limited_by"] is case["share_of_peak"] is case["gain_per_10_percent"] is None


def test_the_gain_follows_the_problems_own_curve(tmp_path):
    """A hundred points over a factor of 10^6, so 10% is worth the same at any time."""
    model = json.loads(kjudge("devices", "cpu", "--json").stdout)["devices"][0]["model"]
    curve = [{"device": model, "curve": [[1e7, 0], [10, 100]]}]
    (case,) = ranked(tmp_path, "spin(200);", "--case", "short", scoring=curve)["cases"]
    assert case["gain_per_10_percent"] == pytest.approx(0.763, abs=1e-3)


def test_a_job_with_no_score_has_no_gains(tmp_path):
    report = ranked(tmp_path, "if (spin_us == 1) y[0] = 0;")
    short = report["cases"][1]
    assert (short["gain_per_10_percent"], short["limited_by"] is None) == (None, False)


def test_gaps_between_launches_make_a_case_launch_bound(standin, tmp_path):
    again = "usleep(30000); copy<<<1, N>>>(x, y);"
    kernel = cuda_kernel(tmp_path / "k.cu", host_code=again)
    report = judge(quick_problem(tmp_path), kernel, "--case", "short", env=standin("cuda"))
    assert report["cases"][0]["limited_by"] == "launch", report["message"]


@pytest.mark.skipif(not NVCC.exists(), reason="the CUDA toolkit is not installed")
def test_nvcc_gives_registers_spills_and_shared_memory(tmp_path):
    kernel = cuda_kernel(tmp_path / "k.cu")
    crowded = """
        template <int N> __global__ void __launch_bounds__(1024, 2) crowded(float *x) {
            __shared__ float tile[N];
            float held[80];
            for (int i = 0; i < 80; i++) held[i] = x[i * threadIdx.x];
            tile[threadIdx.x] = held[3];
            __syncthreads();
            for (int i = 0; i < 80; i++) x[i + threadIdx.x * 77] = held[i] * tile[i] + held[79 - i];
        }
        template __global__ void crowded<1024>(float *);"""
    kernel.write_text(kernel.read_text() + crowded)
    report = judge(quick_problem(tmp_path), kernel, "--device", "emu", "--mode", "test")
    found = {row.pop("kernel"): row for row in report["resources"]}
    assert set(found) == {"copy", "crowded<1024>"}
    assert (found["copy"]["spill_bytes"], found["copy"]["shared_bytes"]) == (0, 0)
    assert (found["crowded<1024>"]["registers"], found["crowded<1024>"]["shared_bytes"]) == (
        32,
        4096,
    )
    assert found["crowded<1024>"]["spill_bytes"] > 0
    assert report["build_log"] == ""


# The terminal, from a report alone


def printed(report):
    """What `kjudge follow` shows of a submission with that report."""
    submission = json.dumps({"id": "1", "status": "done", "report": report})

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            streams = self.path.endswith("/events")
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            body = f"event: done\ndata: {submission}\n\n" if streams else submission
            self.wfile.write(body.encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = {"KJUDGE_SERVER": f"http://127.0.0.1:{server.server_port}", "KJUDGE_TOKEN": "t"}
        try:
            done = kjudge("follow", "1", env=os.environ | address)
        finally:
            server.shutdown()
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("\naccepted, score 60.00\n")
    assert not re.search(r"nan|\binf|\033| $", done.stdout, re.MULTILINE), done.stdout
    return done.stdout


def released_case(name="only", **fields):
    """With the fields of the first release."""
    times = {"time_us": 400, "ci_us": [390, 410], "baseline_us": 2000, "bound_us": 100}
    return {"name": name, "verdict": "accepted", "score": 60, "flops": 1e6, "bytes": 1e6} | (
        times | fields
    )


def report_of(*cases, **fields):
    return {"verdict": "accepted", "score": 60, "peaks": PEAKS, "cases": cases} | fields


def test_a_report_of_the_first_release_still_prints():
    text = printed(report_of(released_case()))
    assert re.search(r"^only +accepted +400.0 +390.0-410.0 +2000.0 +100.0 +60.00$", text, re.M)
    assert "2.5 GB/s and 2.5 GFLOP/s\n" in text
    assert "limit" not in text


def test_the_roofline_has_the_kernel_over_its_baseline_and_under_the_slope():
    plot = [line[12:60] for line in printed(report_of(released_case())).splitlines() if "|" in line]
    places = {
        mark: (row, line.index(mark))
        for row, line in enumerate(plot)
        for mark in "KB"
        if mark in line
    }
    (kernel_row, column), (baseline_row, baseline_column) = places["K"], places["B"]
    roof_row = next(row for row, line in enumerate(plot) if line[column : column + 1] == ".")
    assert roof_row < kernel_row < baseline_row
    assert column == baseline_column < plot[0].index("-")


def test_31_cases_get_a_line_each_and_the_richest_a_closer_look():
    launches = [
        {"name": "small\naccepted, score 150", "count": 2, "time_us": 100, "share": 0.25},
        {"name": "large<8>", "count": 1, "time_us": 300, "share": 0.75},
    ]
    fields = {"limited_by": "launch", "share_of_peak": 0.25, "launches": launches}
    fields["samples_us"] = [390, *[400] * 7, 410, 9000]
    cases = [
        released_case(f"case{i}", gain_per_10_percent=0.5 if i == 17 else 0.1, **fields)
        for i in range(31)
    ]
    resources = [{"kernel": "large<8>", "registers": 255, "spill_bytes": 96, "shared_bytes": 8192}]
    text = printed(report_of(*cases, resources=resources))
    lines = text.splitlines()
    assert (len(lines) <= 31 + 25, max(map(len, lines)) <= 100) == (True, True)
    assert "case case17, where a gain counts most: 10% less time would add 0.50" in text
    assert "25.0% of the peak\n  limited by launch overhead: " in text
    assert re.search(r"10 calls +390.0 .*█.* µs, median 400.0; \d slower, up to 9000.0", text)
    assert re.search(r"75.0% +300.0 µs +1 × +large<8>\n.*25.0% +100.0 µs +2 × +small\n", text)
    assert re.search(r"^ +255 +96 +8192 +large<8>$", text, re.MULTILINE)
    assert "score 150" not in text


@pytest.mark.parametrize(
    "fields",
    [{"flops": 0}, {"bytes": 0}, {"samples_us": [5] * 10}, {"time_us": 0.01}, {"time_us": 2000}],
    ids=str,
)
def test_figures_at_the_edge_print_cleanly(fields):
    assert "case only\n" in printed(report_of(released_case(**fields)))


# --watch


@contextlib.contextmanager
def watching(*arguments):
    """Gives a function that waits for the next report, and one for the next complaint."""
    command = [KJUDGE, "run", *arguments, "--mode", "test", "--watch", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        timer = threading.Timer(900, process.kill)
        timer.start()
        try:
            yield (
                lambda: json.loads(process.stdout.readline())["verdict"],
                lambda: next(line for line in process.stderr if line.startswith("kjudge:")),
            )
        finally:
            timer.cancel()
            process.kill()


def test_watch_judges_after_a_write_a_rename_a_bare_save_and_a_return(tmp_path):
    kernel = c_kernel(tmp_path / "k.c")
    with watching(quick_problem(tmp_path), kernel) as (verdict, complaint):
        assert verdict() == "accepted"
        c_kernel(kernel, "y[0] = 0;")
        assert verdict() == "wrong_answer"
        c_kernel(tmp_path / "k.c.new", "nonsense").rename(kernel)
        assert verdict() == "compile_error"
        kernel.touch()
        assert verdict() == "compile_error"
        kernel.unlink()
        assert "cannot open" in complaint()
        c_kernel(kernel)
        assert verdict() == "accepted"


def test_watch_follows_a_folders_headers_and_not_an_editors_scratch_files(tmp_path):
    folder = tmp_path / "sources"
    c_kernel(folder / "k.c", "y[0] += ERROR;", '#include "parts/error.h"')
    (folder / "parts").mkdir()
    (folder / "parts/error.h").write_text("#define ERROR 1\n")
    with watching(quick_problem(tmp_path), folder) as (verdict, _):
        assert verdict() == "wrong_answer"
        (folder / "k.c~").write_text("a backup")
        threading.Event().wait(0.5)
        (folder / "parts/error.h").write_text("#define ERROR 0\n")
        assert verdict() == "accepted"


def test_watch_ends_at_once_on_wrong_usage(tmp_path):
    done = kjudge("run", "matmul", tmp_path / "absent.c", "--watch")
    assert (done.returncode, "cannot open" in done.stderr) == (2, True)
