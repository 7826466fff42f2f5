"""Triton on emu gets the verdict that a card would give."""

from pathlib import Path

import pytest
from trial import trial

KERNELS = Path(__file__).parent / "kernels"
DOUBLED = [2, 4, 6, 8]

TEMPLATE = """\
import torch, triton
import triton.language as tl
TWO = 2.0
{decorator}
@triton.jit
def kernel(x, y, n, SIZE: tl.constexpr):
    i = tl.arange(0, SIZE)
    {body}
def run_kernel(x, y, n):
    {launch}
"""
DOUBLE = "tl.store(y + i, 2 * tl.load(x + i, i < n), i < n)"
# Four stages of it need 256 KB, where two need 128.
PRODUCT = """tile = i[:, None] * SIZE + i[None, :]
    sums = tl.zeros((SIZE, SIZE), tl.float32)
    for k in range(n - 4):
        sums += tl.dot(tl.load(x + k * 16 + tile), tl.load(y + k * 16 + tile))
    tl.store(y + i, 2 * tl.load(x + i, i < n) + tl.sum(sums, 0), i < n)"""


def run(folder, body=DOUBLE, launch="kernel[(1,)](x, y, n, 4)", decorator="", **options):
    source = TEMPLATE.format(body=body, launch=launch, decorator=decorator)
    return trial(folder, source, "triton", **{"rules": "open"} | options)


def tuned(*configs):
    listed = ", ".join(f"triton.Config({{'SIZE': {n}}}, num_warps={w})" for n, w in configs)
    return {"decorator": f"@triton.autotune([{listed}], [])", "launch": "kernel[(1,)](x, y, n)"}


def test_each_kind_of_operation_agrees_with_pytorch(tmp_path):
    source = (KERNELS / "triton_operations.py").read_text()
    result = trial(tmp_path, source, "triton", rules="open")
    assert result.verdict == "ran", result.message


REFUSED = {
    "global": ({"body": "tl.store(y, TWO)"}, "k.py:8: NameError"),
    "break": ({"body": "for k in range(n): break"}, "k.py:8: unsupported AST node type: Break"),
    "retyped": ({"body": "for k in range(n): i = i * 0.5"}, "Loop-carried variable i"),
    "warps": ({"launch": "kernel[(1,)](x, y, n, 4, num_warps=6)"}, "power of 2"),
    "threads": ({"launch": "kernel[(1,)](x, y, n, 4, num_warps=64)"}, "Hardware limit: 1024"),
    "waves": (
        {"launch": "kernel[(1,)](x, y, n, 4, num_warps=32)", "arch": "maca"},
        "Required: 2048",
    ),
    "shared": (
        {"body": PRODUCT, "launch": "kernel[(1,)](x, y, n, 64, num_stages=7)", "arch": "sm_80"},
        "shared memory, Required: 196608, Hardware limit: 166912",
    ),
    "fp8": ({"body": "tl.store(y, tl.load(x).to(tl.float8e4nv))", "arch": "sm_80"}, "fp8e4nv"),
    "second-launch": ({"launch": "for size in 4, 6: kernel[(1,)](x, y, n, size)"}, "power of 2"),
    "later-configuration": (tuned((4, 1), (6, 1)), "power of 2"),
}


@pytest.mark.parametrize(("options", "words"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_compile_or_fit_is_refused(tmp_path, options, words):
    result = run(tmp_path, **options)
    assert result.verdict == "compile_error", result.message
    assert words in result.message.splitlines()[0]


FAULTS = {
    "load": ({"body": "tl.store(y + i, tl.load(x + i + 1))"}, "8: a load reads element 4 of x,"),
    "before": ({"body": "tl.store(y + i - 1, 0)"}, "8: a store writes element -1 of y,"),
    "atomic": ({"body": "tl.atomic_add(y + n, 1)"}, "8: an atomic updates element 4 of y,"),
    "into-another": (
        {"body": "tl.store(x + (y.to(tl.int64) - x.to(tl.int64)) // 4, 0)"},
        "8: a store writes element",
    ),
    "scratch-and-caught": (
        {"launch": "try: kernel[(1,)](x, torch.empty_like(y[0]), n, 4)\n    except: pass"},
        "8: a store writes element 2 of y, which has 2 elements",
    ),
    "grid": ({"launch": "kernel[(1, 65536)](x, y, n, 4)"}, "10: the grid has 65536 blocks along y"),
    "host-view": ({"launch": "kernel[(1,)](x, torch.empty(8)[4:], n, 4)"}, "10: y is in the host"),
    "host-copy": ({"launch": "kernel[(1,)](x.cpu(), y, n, 4)"}, "10: x is in the host's memory"),
    "host": ({"launch": "kernel[(1,)](x, torch.empty(4), n, 4)"}, "10: y is in the host's memory"),
}


@pytest.mark.parametrize(("options", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_a_runtime_error_with_its_line(tmp_path, options, words):
    result = run(tmp_path, **options)
    assert result.verdict == "runtime_error", result.message
    assert result.message.startswith(f"k.py:{words}")


def test_an_autotuner_passes_over_a_configuration_that_does_not_fit(tmp_path):
    result = run(tmp_path, **tuned((2, 64), (4, 4), (2, 4)))
    assert result.y == DOUBLED, result.message


def test_neither_the_order_of_programs_nor_fresh_memory_can_be_relied_on(tmp_path):
    body = "tl.store(y + i, tl.load(y + i) + tl.load(x + i))"
    assert run(tmp_path / "a", body, "kernel[(2,)](x, y, n, 4)").y == [1, 2, 3, 4]
    launch = "z = torch.empty_like(y); kernel[(1,)](x, z, n, 4); y.copy_(z.isnan())"
    assert run(tmp_path / "b", body, launch).y == [1, 1, 1, 1]


def test_a_program_that_waits_for_a_later_one_is_compiled_and_not_run(tmp_path):
    body = "tl.atomic_add(y, 1)\n    while tl.atomic_add(y, 0) < 2: pass"
    result = run(tmp_path, body, "kernel[(2,)](x, y, n, 4)")
    assert result.verdict == "compiled"
    assert result.message.endswith("waits for one that runs beside it (k.py:9)")


def test_the_host_code_that_surrounds_a_kernel_on_a_card_runs(tmp_path):
    launch = """assert x.get_device() == 0 and f"{x.device}" == "cuda:0"
    torch.rand(2, device="cuda", generator=torch.Generator("cuda"))
    z, side = torch.empty(2, 2).pin_memory().view(4).cuda().view(2, 2), torch.cuda.Stream()
    call = torch.compile(mode="reduce-overhead")(lambda: kernel[(1,)](x.cpu().cuda(), z, n, 4))
    with torch.cuda.stream(side):
        triton.testing.do_bench(call)
    torch.cuda.default_stream().wait_event(side.record_event(torch.cuda.Event()))
    y.copy_(torch.empty(8)[4:].view(2, 2).to(x.device).view(2, 2).copy_(z))"""
    result = run(tmp_path, launch=launch)
    assert result.y == DOUBLED, result.message


def test_a_cuda_graph_is_compiled_and_not_run(tmp_path):
    result = run(tmp_path, launch="torch.cuda.CUDAGraph()")
    assert (result.verdict, result.message[-9:]) == ("compiled", "CUDAGraph")


def test_a_submission_cannot_raise_compiled_for_itself(tmp_path):
    launch = "from kjudge_runner.failure import Failure; raise Failure('compiled', 'it does')"
    assert run(tmp_path, launch=launch).verdict == "runtime_error"


def test_a_file_for_ascend_finds_its_card(tmp_path):
    launch = """import torch_npu
    assert torch.npu.is_available() and x.is_npu and x.device.type == "npu"
    cores = triton.runtime.driver.active.utils.get_device_properties(0)["num_vectorcore"]
    z = torch.empty(2, 2, device=torch.device("npu:0"))
    kernel[(cores,)](x, z, n, 4, multibuffer=True)
    torch_npu.npu.synchronize()
    y.copy_(z)"""
    result = run(tmp_path, launch=launch, arch="ascend")
    assert result.y == DOUBLED, result.message
