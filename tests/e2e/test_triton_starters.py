"""The Triton starters meet NVIDIA's compiler at their full sizes, and Huawei's."""

import runpy
import sys
from pathlib import Path

import pytest
import torch
import triton
from support import PROBLEMS, ROOT, judge, write
from test_references import TYPES, cases, describe, evaluate
from triton.backends.compiler import GPUTarget

SMALLEST_SHARED_BYTES = 99 << 10  # for a block, from sm_80 on
ASCEND_PACKAGES = Path(sys.prefix, "lib", "triton-ascend")
TOO_WIDE = """
import triton, triton.language as tl
@triton.jit
def kernel(x, y, n):
    i = tl.arange(0, 1 << 17)
    row = tl.load(x + i, i < n).to(tl.float32)
    tl.store(y + i, row / tl.sum(row), i < n)
def fused_add_rmsnorm(x, residual, weight, eps):
    kernel[(1,)](x, x.clone(), x.numel())
"""


class Sm90:
    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0


def arguments_without_memory(problem):
    described, values = describe(problem), cases(problem, "full")[0]["values"]
    known = dict(values)
    for argument in described["arguments"]:
        if "shape" in argument:
            shape = [int(evaluate(size, values)) for size in argument["shape"]]
            tensor = torch.empty(shape, dtype=TYPES[argument["type"]], device="meta")
            known[argument["name"]] = tensor
    names = [argument["name"] for argument in described["arguments"]]
    return [known[name] for name in described.get("python", {}).get("arguments", names)]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_starter_compiles_for_sm_90_and_fits_a_small_card(problem, monkeypatch, tmp_path):
    compiled, run = [], triton.JITFunction.run

    def compile_only(*given, **named):
        compiled.append(run(*given, **named | {"warmup": True}))

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(triton.runtime.driver, "_active", Sm90())
    monkeypatch.setattr(triton.JITFunction, "run", compile_only)
    starter = runpy.run_path(str(ROOT / "kernels" / problem / "starters" / "starter_triton.py"))
    starter["run_kernel"](*arguments_without_memory(problem))
    assert compiled
    for kernel in compiled:
        assert ".target sm_90" in kernel.asm["ptx"]
        assert kernel.asm["cubin"]
        assert kernel.metadata.shared <= SMALLEST_SHARED_BYTES


@pytest.mark.skipif(not ASCEND_PACKAGES.exists(), reason="Huawei's Triton is not installed")
class TestHuaweisCompiler:
    @pytest.mark.parametrize("problem", PROBLEMS)
    def test_it_compiles_a_starter_which_then_runs(self, problem):
        starter = ROOT / "kernels" / problem / "starters" / "starter_triton.py"
        report = judge(problem, starter, "--arch", "ascend", "--mode", "test")
        assert report["verdict"] == "accepted", report["message"]
        assert report["compiler"] == "triton-ascend"

    def test_it_refuses_a_block_that_overflows_the_unified_buffer(self, tmp_path):
        source = write(tmp_path / "k.py", TOO_WIDE)
        report = judge("fused_add_rmsnorm", source, "--arch", "ascend", "--mode", "test")
        assert (report["verdict"], report["compiler"]) == ("compile_error", None)
        assert "ub overflow" in report["message"]
