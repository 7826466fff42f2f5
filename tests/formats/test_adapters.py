"""The adapters, called as the reference process calls them."""

import importlib
import json

import foreign
import pytest
import torch
from support import ROOT, write


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "problems/reference")
    source = importlib.import_module("kjudge_reference.problem").Source

    def open_problem(adapter, path, **sizes):
        module = importlib.import_module(f"kjudge_reference.formats.{adapter}")
        return module.load(source(path, path.parent, torch.device("cpu"), sizes))

    return open_problem


def gpumode_files(root, **fields):
    """As the loader hands them over."""
    folder = foreign.gpumode(root)
    write(folder / "utils.py", (folder.parent / "utils.py").read_text())
    cases = {"tests": [{"size": 3, "positive": True, "seed": 1}]}
    return write(folder / "task.json", json.dumps(cases | fields))


def test_the_secret_seed_replaces_a_fixed_one(load, tmp_path):
    for problem in (
        load("gpumode", gpumode_files(tmp_path)),
        load("tensara", foreign.tensara(tmp_path) / "def.py"),
    ):
        case = problem.cases("small")[0]
        first, other, again = (
            next(iter(problem.generate(case, seed).values.values())) for seed in (1, 2, 1)
        )
        assert torch.equal(first, again)
        assert not torch.equal(first, other)


def test_a_seed_that_is_also_a_mean_keeps_its_published_value(load, tmp_path):
    path = gpumode_files(tmp_path)
    code = path.with_name("reference.py")
    write(code, code.read_text().replace("x.abs()", "x + seed").replace("d(seed)", "d(seed=seed)"))
    write(code, code.read_text().replace("generator.manual", "generator = torch.manual"))
    problem = load("gpumode", path)
    first, other = (
        problem.generate(problem.cases("small")[0], seed).values["data[0]"] for seed in (2**30, 7)
    )
    assert first.abs().max() < 8
    assert not torch.equal(first, other)


def test_tensara_takes_a_size_by_its_key_whatever_the_sample_calls_it(load, tmp_path):
    path = foreign.tensara(tmp_path) / "def.py"
    write(path, path.read_text().replace('"length": 7', '"length": SEVEN') + "SEVEN = 7\n")
    for sizes in {"length": 9}, {"n": 9}:
        assert [case.values for case in load("tensara", path, **sizes).cases("small")] == [{"n": 9}]
    assert [case.name for case in load("tensara", path).cases("tiny")] == ["sample"]


def test_sizes_that_fit_are_found_for_each_format_that_names_its_cases(load, tmp_path):
    path = foreign.tensara(tmp_path) / "def.py"
    write(path, path.read_text().replace("100)", "1 << 40)").replace("32)", "1 << 30)"))
    gpumode = gpumode_files(tmp_path, tests=[{"size": 1 << 20, "positive": True, "seed": 1}])
    fit = importlib.import_module("kjudge_reference.formats.fit")
    for problem, size in (load("tensara", path), "n"), (load("gpumode", gpumode), "size"):
        subject = type(problem), problem._source, "small"
        needs = fit.estimate(*subject, problem.cases("small"))
        with pytest.raises(Exception, match=rf"it fits with --set {size}=\d+$"):
            fit.require(*subject, needs, 1 << 30)


def test_set_reaches_derived_constants_and_names_those_that_a_problem_lacks(load, tmp_path):
    path = foreign.kernelbench(tmp_path)
    assert load("kernelbench", path, features=5).cases("small")[0].values["shape_1"] == 5
    values = load("kernelbench", path, shape=6, shape_0=2).cases("small")[0].values
    assert (values["shape_0"], values["shape_1"]) == (2, 6)
    with pytest.raises(Exception, match="no size 'M', 'N'; it has batch_size, features, width"):
        load("kernelbench", path, M=1, width=2, N=3)


def test_without_roles_an_xpuoj_output_is_what_the_baseline_writes(load, tmp_path):
    problem = load("xpuoj", foreign.xpuoj(tmp_path, roles="") / "testcase_config.py")
    case = problem.cases("small")[0]
    problem.prepare(case, 0)
    given = problem.generate(case, 0)
    assert (list(given.values), given.outputs) == (["x", "y", "alpha", "N"], ["y"])


def test_a_problem_that_cannot_be_judged_says_why(load, tmp_path):
    def first_call(**fields):
        problem = load("definition", foreign.sol(tmp_path, **fields) / "definition.json")
        problem.generate(problem.cases("small")[0], 0)

    blob = {"x": {"type": "safetensors", "path": "blob/x.safetensors", "tensor_key": "x"}}
    with pytest.raises(Exception, match=r"x is in blob/x\.safetensors, which the checkout lacks"):
        first_call(workloads=[foreign.workload(2, inputs=blob)])
    with pytest.raises(Exception, match="samples at random"):
        first_call(op_type="sampling")
    with pytest.raises(Exception, match="several GPUs"):
        load("gpumode", gpumode_files(tmp_path, multi_gpu=True))
