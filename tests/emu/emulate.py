"""Runs CUDA sources on the emulator."""

import fnmatch
import os
import shutil
from pathlib import Path

import pytest
from support import BUILD, ROOT, judge, write

PROGRAMS = Path(__file__).parent / "programs"
PROBE = BUILD / "lib/kjudge/probe"
RMSNORM = "fused_add_rmsnorm"
STARTER = ROOT / "kernels" / RMSNORM / "starters" / "starter.cu"
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")

needs_nvcc = pytest.mark.skipif(not NVCC, reason="the CUDA toolkit is not installed")


def emulate(problem, *arguments, nvcc=False):
    """nvcc takes seconds, so it is hidden unless a test is about it."""
    environment = os.environ if nvcc else os.environ | {"CUDA_HOME": "/nonexistent"}
    return judge(problem, *arguments, "--device", "emu", env=environment)


def probe(*arguments, **options):
    """The problem is to copy 16 floats from x to y."""
    return emulate(PROBE, *arguments, "--suite", "small", "--mode", "test", **options)


def snippet(folder, kernel, *arguments, host="k<<<2, 64>>>(x, y);", head="", **options):
    """`head` is line 1 of k.cu, `kernel` line 3 and `host` line 5."""
    source = (
        f"{head}\n"
        "__global__ void k(const float *x, float *y) { int t = threadIdx.x, b = blockIdx.x;\n"
        f"{kernel}\n"
        '} extern "C" void run_kernel(const float *x, float *y) {\n'
        f"{host}\n}}\n"
    )
    return probe(write(folder / "k.cu", source), *arguments, **options)


def assert_says(report, verdict, pattern):
    assert report["verdict"] == verdict, report["message"]
    assert fnmatch.fnmatchcase(report["message"], f"*{pattern}*"), report["message"]
