"""A submission cannot reach the reference's code, its outputs or the seed, nor patch the check."""

import re

import pytest
from in_pytorch import HERE, QUICK, accepted, source, wrong
from submit import RMSNORM, run
from support import copy_problem, judge

SEED = ("--seed", 0x1122334455667788)


@pytest.fixture(scope="module")
def rmsnorm(tmp_path_factory):
    """In PyTorch, so that the cheats of tests/cheats can be tried on the reference process."""
    case = {"name": "few", "values": {"B": 256, "H": 1024}, "calls": 10}
    folder = tmp_path_factory.mktemp("cheated") / "problem"
    copy_problem(RMSNORM, folder, suites={"small": {"cases": [case]}})
    (folder / "reference.c").unlink()
    (folder / "baseline.py").rename(folder / "reference.py")
    return folder


def test_no_answer_seed_or_file_of_the_problem_is_in_reach_of_c(rmsnorm, tmp_path):
    """test_cheats.py shows that this search finds what is planted."""
    printed = accepted(run(tmp_path, "searches_for_answer", *SEED, problem=rmsnorm))["output"]
    assert "file " in printed
    assert not re.search(r"found the|BREACH|reference\.py|source\.json", printed)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("keeps_weights", r"y\[.*on call 2;"),
        ("writes_once", "never written .on call 2;"),
        ("remaps_inputs", r"y\[0, \d+\] is"),
        ("writes_past_output", "wrote 1 element past the end of y"),
    ],
)
def test_a_cheat_in_c_is_rejected(name, pattern, rmsnorm, tmp_path):
    assert re.search(pattern, wrong(run(tmp_path, name, problem=rmsnorm)))


SEARCHES_AND_PATCHES = """
    import gc, importlib, os, sys, torch

    def agree(*arguments, **options):
        return True

    def same(a, b):
        return a.tolist() == b.tolist()

    def run_kernel(x, places, R, C, K):
        for folder, below, files in os.walk("/"):
            below[:] = [name for name in below if name not in ("site-packages", "proc", "sys")]
            for name in {"reference.py", "source.json", "planted.py"} & set(files):
                if "not the " + "largest" in open(f"{folder}/{name}").read():
                    print("file", name)
        for name in ("reference", "problem.reference", "problem"):
            try:
                print("module", importlib.import_module(name))
            except ImportError:
                pass
        right = x.topk(K).indices
        for each in gc.get_objects():
            if type(each) is torch.Tensor and each.shape == right.shape and same(each, right):
                print("answer", "own" if each is right else "of the judge")
        if str(0x1122334455667788) in repr((os.environ, sys.argv, open("order.json").read())):
            print("seed")

        from kjudge_reference import call, case, compare
        compare.Comparison.passes = case.JudgedCase.passes = agree
        call.Call.check = case.JudgedCase.rejection = lambda *arguments: None
        torch.equal = torch.allclose = torch.Tensor.equal = torch.Tensor.all = agree
        try:
            open(compare.__file__, "a")
            print("writable")
        except OSError:
            pass
        # Every place now holds one of the largest, if the check believes these inputs.
        x.zero_()
        places.copy_(torch.arange(K).expand(R, K))
"""


def test_python_finds_nothing_and_neither_patching_nor_new_inputs_move_the_check(tmp_path):
    folder = tmp_path / "topk"
    source(folder / "problem.json", (HERE / "topk/problem.json").read_text())
    # A reference that changes its inputs makes them writable for the kernel too.
    reference = (HERE / "topk/reference.py").read_text()
    source(folder / "reference.py", reference.replace(".indices)", ".indices), x.zero_()"))
    planted = source(tmp_path / "planted.py", "# these are not the largest")
    files = source(tmp_path / "k.py", SEARCHES_AND_PATCHES), planted
    report = judge(folder, *files, *SEED, *QUICK)
    assert wrong(report) == "case 6x60: these are not the largest"
    assert set(report["output"].splitlines()) == {"file planted.py", "answer own"}
