"""The starters for tilelang-ascend, on a stand-in for it."""

import ast
import json
import sys

import pytest
import torch
from ascend.python import tilelang
from kjudge_runner import rules, sources
from support import PROBLEMS, ROOT, judge, kjudge
from test_references import Instance

RMSNORM = "fused_add_rmsnorm"


def starter_of(problem):
    return ROOT / "kernels" / problem / "starters/ascend/starter_tilelang.py"


@pytest.fixture
def on_the_stand_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "tilelang", tilelang)
    monkeypatch.setitem(sys.modules, "tilelang.language", tilelang.language)


@pytest.mark.usefixtures("on_the_stand_in")
@pytest.mark.parametrize(
    ("problem", "values"),
    [
        (RMSNORM, {"B": 1, "H": 1}),
        (RMSNORM, {"B": 5, "H": 3037}),
        (RMSNORM, {"B": 2, "H": 8192}),
        ("matmul", {"M": 1, "N": 1, "K": 1}),
        ("matmul", {"M": 130, "N": 257, "K": 300}),
        ("moe", {"E": 3, "H": 256, "I": 128, "N": 384, "P": 512}),
        ("mla", {"batch": 2, "kv_ctx": 4096}),
        ("nsa", {"B": 2, "seq_len": 48, "H": 2, "HQ": 32, "D": 32, "S": 2, "block_size": 16}),
    ],
)
def test_a_starter_is_right(problem, values):
    case = Instance(problem, values)
    outputs = case.run_python(starter_of(problem))
    tolerance = {key: case.problem["tolerance"][key] for key in ("atol", "rtol")}
    for name, expected in case.formula().items():
        torch.testing.assert_close(outputs[name].double(), expected, **tolerance)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_starter_keeps_the_strict_rules(problem):
    tree = ast.parse(starter_of(problem).read_text())
    rules.check_strict(sources.Source("kernel.py", tree), "run_kernel")


def test_init_writes_one_that_is_accepted_on_an_ascend_host(standin, tmp_path):
    environment = standin("ascend") | {"PYTHONPATH": str(ROOT / "tests/standin/ascend/python")}
    kjudge("init", "moe", "--lang", "tilelang", cwd=tmp_path, env=environment)
    assert (tmp_path / "moe.py").read_bytes() == starter_of("moe").read_bytes()
    report = judge("moe", tmp_path / "moe.py", "--suite", "tiny", "--mode", "test", env=environment)
    assert (report["verdict"], report["device"]) == ("accepted", "ascend:0"), report["message"]


def test_any_other_host_gets_the_general_one_and_a_description_has_both(standin, tmp_path):
    kjudge("init", "matmul", "--lang", "tilelang", cwd=tmp_path, env=standin("cuda"))
    general = (ROOT / "kernels/matmul/starters/starter_tilelang.py").read_text()
    assert (tmp_path / "matmul.py").read_text() == general
    described = json.loads(kjudge("problems", "matmul", "--json").stdout)["starters"]["tilelang"]
    assert described["source"] == general
    assert described["devices"]["ascend"]["source"] == starter_of("matmul").read_text()
