"""Triton and TileLang where there is no card."""

import math
import shutil

import pytest
from trial import trial

DOUBLED = [2, 4, 6, 8]

TRITON = """\
import torch
import triton
import triton.language as tl

# 计算
@triton.autotune([triton.Config({"BLOCK": 4}), triton.Config({"BLOCK": 8})], key=["n"])
@triton.jit
def add_twice(x, y, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.atomic_add(y + i, 2 * tl.load(x + i, i < n), i < n)

def run_kernel(x, y, n):
    assert x.is_cuda
    scratch = torch.zeros(2, 2, device="cuda").to("cuda:0").cuda()
    add_twice[lambda meta: (1,)](x, scratch, n)
    y.copy_(scratch)
"""


@pytest.mark.parametrize(
    "saved",
    [
        TRITON.encode(),
        TRITON.encode("utf-8-sig"),
        TRITON.replace("\n", "\r\n").encode("gbk"),
        f"# coding: gbk\n{TRITON}".encode("gbk"),
    ],
    ids=["plain", "bom", "gbk-crlf", "gbk-declared"],
)
def test_an_autotuned_triton_file_for_a_card_runs_once_however_it_was_saved(tmp_path, saved):
    result = trial(tmp_path, {"triton.py": saved}, "triton")
    assert result.y == DOUBLED, result.message


def test_a_rule_broken_in_a_callback_of_triton_is_still_a_violation(tmp_path):
    result = trial(tmp_path, TRITON.replace("(1,)", "(x.sum(),)"), "triton")
    assert result.verdict == "rule_violation"
    assert result.message.startswith("k.py:15: TorchProxyError: Tensor.sum")


def test_libdevice_functions_run(tmp_path):
    source = TRITON.replace(
        "2 * tl.load(x + i, i < n)", "f.rsqrt(1 / tl.load(x + i)) * f.tanh(tl.load(x + i))"
    )
    result = trial(
        tmp_path, f"from triton.language.extra import libdevice as f\n{source}", "triton"
    )
    assert result.y == pytest.approx([math.sqrt(x) * math.tanh(x) for x in (1, 2, 3, 4)], 1e-5)


def test_an_error_of_tritons_compiler_names_the_line_of_the_file(tmp_path):
    source = TRITON.replace("tl.arange(0, BLOCK)", "tl.arange(0, SIZE)")
    result = trial(tmp_path, source, "triton")
    assert result.verdict == "compile_error"
    assert result.message.startswith("k.py:9: NameError('SIZE is not defined')")


TILELANG = """\
import tilelang
import tilelang.language as T

@tilelang.autotune(configs=[{"step": 0}, {"step": 1}, {"step": 2}])
@tilelang.jit(out_idx=[1], target=TARGET)
def make(rows, step=1):
    assert step > 0

    @T.prim_func
    def main(x: T.Tensor[(rows, 2), T.float32], y: T.Tensor((rows, 2), T.float32)):
        with T.Kernel(rows, threads=32) as row:
            for i in T.Parallel(2):
                y[row, i] = 2 * step * x[row, i]

    return main

def run_kernel(x, y, n):
    y.copy_(make(2)(x))
"""
FOR_C, FOR_CUDA = (TILELANG.replace("TARGET", target) for target in ('"c"', '"cuda"'))


def test_autotuned_tilelang_for_the_c_target_runs_its_first_sound_configuration(tmp_path):
    result = trial(tmp_path, FOR_C, "tilelang", "cpu")
    assert result.y == DOUBLED, result.message


@pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA toolkit is not installed")
def test_nvccs_refusal_is_a_compile_error_that_leads_with_its_reason(tmp_path):
    source = FOR_CUDA.replace("2 * step", "T.call_extern('float32', '__no_such', 1)")
    result = trial(tmp_path, source, "tilelang")
    assert result.verdict == "compile_error"
    assert 'identifier "__no_such" is undefined' in result.message.splitlines()[0]


@pytest.mark.parametrize(
    ("before", "after", "verdict", "start"),
    [
        ("x[row, i]", "z[row, i]", "compile_error", "k.py:13: NameError"),
        ("make(2)(x)", "make(2)(x, y)", "runtime_error", "k.py:18: ValueError"),
    ],
)
def test_tilelang_failing_to_build_is_told_from_failing_to_launch(
    tmp_path, before, after, verdict, start
):
    result = trial(tmp_path, FOR_C.replace(before, after), "tilelang", "cpu")
    assert result.verdict == verdict
    assert result.message.startswith(start)
    assert "site-packages" not in result.message


def test_an_import_that_only_a_fork_has_says_so(tmp_path):
    result = trial(tmp_path, f"from tilelang import maca\n{FOR_CUDA}", "tilelang")
    assert result.verdict == "compile_error"
    assert "only MetaX's fork of TileLang has tilelang.maca" in result.message.splitlines()[0]
