"""A timed job keeps its tensors on a card that can share an allocation."""

import json
import shutil

import pytest
from cards import CHEATS, HONEST, PROBE, RMSNORM, few_calls, probe_kernel
from standin import traffic
from support import ROOT, judge, write

CALLS = 10


def bytes_between_launches(events, kernel):
    """What crossed to or from the host from each launch of the kernel to the next."""
    sums = []
    for name, size in events:
        if name == kernel:
            sums.append(0)
        elif sums and name in ("to card", "to host"):
            sums[-1] += size
    assert len(sums) > CALLS
    return sums[:-1]


def timed_copy(tmp_path, name, **changes):
    """A shipped problem whose tiny case is timed."""
    folder = shutil.copytree(ROOT / "problems" / name, tmp_path / f"own_{name}")
    shutil.copytree(ROOT / "kernels" / name, folder, dirs_exist_ok=True)
    document = json.loads((folder / "problem.json").read_text()) | {"name": folder.name}
    case = document["suites"]["tiny"]["cases"][0] | {"warmups": 1, "calls": CALLS} | changes
    document["suites"] = {"tiny": {"cases": [case]}}
    write(folder / "problem.json", json.dumps(document))
    return folder


def run(standin, tmp_path, problem, *arguments, **settings):
    environment = standin("cuda", **settings)
    with traffic(environment) as events:
        report = judge(problem, *arguments, *few_calls(tmp_path), env=environment)
    return report, events


RMSNORM_CASE = ("--suite", "small", "--case", "256x1024")
RMSNORM_BYTES = 2 * (4 * 256 * 1024 + 1024)


def test_under_a_hundredth_of_the_bytes_cross_in_a_call(standin, tmp_path):
    report, events = run(standin, tmp_path, RMSNORM, *HONEST, *RMSNORM_CASE)
    assert (report["verdict"], report["held"]) == ("accepted", False), report["message"]
    assert max(bytes_between_launches(events, "normalise")) < RMSNORM_BYTES / 100


@pytest.mark.parametrize(
    "fault", [{"cuMemCreate": 801}, {"cuMemImportFromShareableHandle": 304}], ids=str
)
def test_a_card_that_cannot_share_gets_them_through_pinned_memory(standin, tmp_path, fault):
    report, events = run(standin, tmp_path, RMSNORM, *HONEST, *RMSNORM_CASE, **fault)
    assert report["verdict"] == "accepted", report["message"]
    assert any("through the host" in note for note in report["notes"])
    assert min(bytes_between_launches(events, "normalise")) > RMSNORM_BYTES
    assert sum(size for name, size in events if name == "pinned") > RMSNORM_BYTES


@pytest.mark.parametrize(
    ("vendor", "settings", "areas"),
    [("ascend", {}, 2), ("ascend", {"pins_only_writable": 1}, 1), ("maca", {}, 1)],
)
def test_other_makers_pin_what_their_drivers_will(standin, tmp_path, vendor, settings, areas):
    environment = standin(vendor, **settings)
    options = ("--suite", "device_clock", "--case", "2us", *few_calls(tmp_path, vendor))
    with traffic(environment, vendor) as events:
        report = judge(PROBE, probe_kernel(tmp_path, "", vendor=vendor), *options, env=environment)
    assert report["verdict"] == "accepted", report["message"]
    names = [name for name, _ in events]
    before_the_kernel = names[: names.index("copy")]
    last_pin = max(i for i, name in enumerate(before_the_kernel) if name == "pinned")
    assert names[last_pin - 2 : last_pin + 1].count("pinned") == areas


def test_one_wrong_element_in_a_late_call_is_found_and_named(standin, tmp_path):
    source = """#include "kernel.cuh"
        __global__ void spoil(half *y) { y[77 * 1024 + 5] = __float2half(999); }
        extern "C" void run_kernel(PARAMETERS) {
            static int calls;
            normalise<<<blocks_for(B), THREADS>>>(ARGUMENTS, 1);
            if (++calls == 9)
                spoil<<<1, 1>>>(y);
        }"""
    files = write(tmp_path / "kernel.cu", source), shutil.copy(CHEATS / "kernel.cuh", tmp_path)
    report, _ = run(standin, tmp_path, RMSNORM, *files, *RMSNORM_CASE)
    assert report["verdict"] == "wrong_answer"
    assert "y[77, 5] is 999" in report["message"]
    assert "on call 9" in report["message"]


def test_a_wrong_baseline_does_not_become_the_reference(standin, tmp_path):
    folder = timed_copy(tmp_path, RMSNORM)
    baseline = folder / "baseline.py"
    write(baseline, baseline.read_text().replace("* weight.float()", "* 2"))
    report, _ = run(standin, tmp_path, folder, *HONEST)
    assert report["verdict"] == "judge_error"
    assert "the baseline is wrong" in report["message"]


MOE = """#include <cuda_fp16.h>
    #include <cstdint>
    #include <vector>
    __global__ void experts(const half *x, const half *gate, const half *up, const half *down,
            const float *routing, const int *sizes, const int *offsets, const int *starts,
            half *out, int64_t E, int64_t H, int64_t I) {
        auto dot = [](auto *a, const half *b, int64_t n) {
            float sum = 0;
            for (int64_t i = 0; i < n; i++) sum += (float)a[i] * (float)b[i];
            return sum;
        };
        std::vector<float> hidden(I);
        for (int e = 0; e < E; e++)
            for (int row = starts[e]; row < starts[e + 1]; row++) {
                // Padding is not skipped, so its outputs are zero only if its tokens are.
                int token = row - starts[e];
                float weight = token < sizes[e] ? routing[offsets[e] + token] : 1;
                for (int i = 0; i < I; i++) {
                    float g = dot(x + row * H, gate + (e * I + i) * H, H);
                    hidden[i] = g / (1 + expf(-g)) * dot(x + row * H, up + (e * I + i) * H, H);
                }
                for (int h = 0; h < H; h++)
                    out[row * H + h] = weight * dot(hidden.data(), down + (e * H + h) * I, I);
            }
    }
    extern "C" void run_kernel(const half *x, const half *gate, const half *up, const half *down,
            const float *routing, const int *sizes, const int *offsets, const int *starts,
            const int *, half *out, int64_t E, int64_t H, int64_t I, int64_t, int64_t) {
        experts<<<1, 1>>>(x, gate, up, down, routing, sizes, offsets, starts, out, E, H, I);
    }"""
TOKEN_BYTES = 2 * 512 * 128


@pytest.mark.parametrize("has_adjust", [True, False])
def test_inputs_that_the_plugin_adjusts_reach_the_kernel_so(standin, tmp_path, has_adjust):
    folder = timed_copy(tmp_path, "moe")
    if not has_adjust:
        baseline = folder / "baseline.py"
        write(baseline, baseline.read_text().partition("def adjust")[0])
    report, events = run(standin, tmp_path, folder, write(tmp_path / "moe.cu", MOE))
    assert report["verdict"] == "accepted", report["message"]
    crossed = max(bytes_between_launches(events, "experts"))
    # Without `adjust` the tokens are drawn on the host, and the weights still on the card.
    assert crossed - (0 if has_adjust else TOKEN_BYTES) in range(1, 5 * TOKEN_BYTES // 100)


def test_a_problem_in_pytorch_stays_on_the_card_too(standin, tmp_path):
    size = 1 << 18
    document = {
        "format": 1,
        "name": "double",
        "title": "Double",
        "arguments": [
            {"name": "x", "type": "fp32", "shape": ["N"], "draw": {"normal": [0, 1]}},
            {"name": "y", "type": "fp32", "shape": ["N"], "output": True},
            {"name": "N", "type": "int64"},
        ],
        "suites": {
            "full": {"cases": [{"name": "a", "values": {"N": size}, "warmups": 1, "calls": CALLS}]}
        },
    }
    write(tmp_path / "double/problem.json", json.dumps(document))
    write(tmp_path / "double/reference.py", "def run_kernel(x, y, N):\n    y.copy_(2 * x)\n")
    source = """#include <cuda_runtime.h>
        #include <cstdint>
        __global__ void twice(const float *x, float *y, int64_t N) { while (N--) y[N] = 2 * x[N]; }
        extern "C" void run_kernel(const float *x, float *y, int64_t N) {
            twice<<<1, 1>>>(x, y, N);
        }"""
    report, events = run(standin, tmp_path, tmp_path / "double", write(tmp_path / "k.cu", source))
    assert report["verdict"] == "accepted", report["message"]
    assert max(bytes_between_launches(events, "twice")) < 8 * size / 100
