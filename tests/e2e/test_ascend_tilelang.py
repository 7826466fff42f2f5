"""The starters for tilelang-ascend, on a stand-in for it."""

import runpy
import sys

import pytest
import torch
from ascend.tilelang_ascend import language, tilelang
from support import ROOT, kjudge


def starter_of(problem):
    return ROOT / "kernels" / problem / "starters/ascend/starter_tilelang.py"


@pytest.fixture
def load(monkeypatch):
    monkeypatch.setitem(sys.modules, "tilelang", tilelang)
    monkeypatch.setitem(sys.modules, "tilelang.language", language)
    torch.manual_seed(0)
    return lambda problem: runpy.run_path(str(starter_of(problem)))["run_kernel"]


@pytest.mark.parametrize(("B", "H"), [(1, 1), (5, 3037), (2, 8192)])
def test_fused_add_rmsnorm(load, B, H):
    x, residual, y, residual_out = torch.randn(4, B, H).half()
    weight = torch.randn(H).half()
    load("fused_add_rmsnorm")(x, residual, weight, y, residual_out, B, H, 0.5)
    total = x.float() + residual.float()
    torch.testing.assert_close(residual_out, total.half())
    torch.testing.assert_close(y, torch.rms_norm(total, (H,), weight.float(), 0.5).half())


@pytest.mark.parametrize(("M", "N", "K"), [(1, 1, 1), (130, 257, 300)])
def test_matmul(load, M, N, K):
    a, b, c = (torch.rand(shape).half() for shape in ((M, K), (K, N), (M, N)))
    load("matmul")(a, b, c, M, N, K)
    torch.testing.assert_close(c, (a.float() @ b.float()).half())


def test_init_writes_them_on_an_ascend_host(standin, tmp_path):
    kjudge("init", "matmul", "--lang", "tilelang", cwd=tmp_path, env=standin("ascend"))
    assert (tmp_path / "matmul.py").read_bytes() == starter_of("matmul").read_bytes()
    kjudge("init", "matmul", "general.py", "--lang", "tilelang", cwd=tmp_path, env=standin("cuda"))
    general = ROOT / "kernels/matmul/starters/starter_tilelang.py"
    assert (tmp_path / "general.py").read_bytes() == general.read_bytes()
