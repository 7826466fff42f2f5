"""Whole jobs in Triton and TileLang."""

import ctypes
import json
import os
import shutil
import subprocess
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import BUILD, PROBLEMS, ROOT, judge, kjudge, settings_file, write

RMSNORM = "fused_add_rmsnorm"
KERNELS = ROOT / "kernels"
TRITON = (KERNELS / RMSNORM / "starters/starter_triton.py").read_text()
TRITON_MATMUL = (KERNELS / "matmul/starters/starter_triton.py").read_text()
STARTERS = sorted(KERNELS.glob("*/starters/starter_*.py"))
FOR_CPU = sorted(KERNELS.glob("*/examples/*_tilelang_cpu.py"))
TIMED = ("--case", "256x1024")

LAB_ENTRY = """
import torch

def fused_add_rmsnorm(x, residual, weight, eps):
    total = x.float() + residual.float()
    y = total * torch.rsqrt(total.square().mean(-1, keepdim=True) + eps) * weight.float()
    return y.half(), total.half()
"""


def problem_of(path):
    return path.parents[1].name


def label(path):
    return f"{problem_of(path)}/{path.name}"


def first_case(problem, suite, timed=False):
    cases = json.loads(kjudge("problems", problem, "--json").stdout)["suites"][suite]["cases"]
    return next(case["name"] for case in cases if case["calls"] or not timed)


def run(folder, problem, source, *options, **more):
    return judge(problem, write(folder / "k.py", source), *options, **more)


def judge_starter(path):
    return judge(problem_of(path), path, "--device", "emu")


@pytest.fixture(scope="module")
def starter_reports(request):
    """Two jobs at a time, for the starters that this run has selected."""
    items = [item for item in request.session.items if "starter_reports" in item.fixturenames]
    paths = [item.callspec.params["path"] for item in items]
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(paths, pool.map(judge_starter, paths), strict=True))


def test_every_problem_has_both_starters_and_two_have_an_example_for_cpu():
    assert len(STARTERS) == 2 * len(PROBLEMS)
    assert {problem_of(path) for path in FOR_CPU} >= {RMSNORM, "matmul"}


@pytest.mark.parametrize("path", STARTERS, ids=label)
def test_a_starter_is_accepted_on_emu(starter_reports, path):
    report = starter_reports[path]
    assert report["verdict"] == "accepted", report["message"]
    assert report["language"] == path.stem.removeprefix("starter_")
    assert report["score"] is None
    assert report["output"] == ""
    compiled_for_sm_90 = not any("nvcc" in note for note in report["notes"])
    assert compiled_for_sm_90 or not shutil.which("nvcc")


@pytest.mark.parametrize("path", FOR_CPU, ids=label)
def test_tilelang_for_the_c_target_is_scored_on_cpu(path):
    problem = problem_of(path)
    report = judge(problem, path, "--case", first_case(problem, "small", True))
    assert (report["verdict"], report["device"]) == ("accepted", "cpu"), report["message"]
    assert report["score"] > 0


def test_the_call_that_compiles_is_not_held_to_the_limit_on_a_call(tmp_path):
    [path] = (each for each in FOR_CPU if problem_of(each) == RMSNORM)
    before, mark, after = path.read_text().partition("    @T.prim_func\n")
    assert mark
    slow = write(tmp_path / path.name, f"import time\n{before}    time.sleep(3.5)\n{mark}{after}")
    report = judge(RMSNORM, slow, *TIMED, "--config", settings_file(tmp_path, limits={"call_s": 3}))
    assert report["verdict"] == "accepted", report["message"]
    assert report["score"] > 0


def test_loading_comes_under_the_limit_on_compiling(tmp_path):
    limits = settings_file(tmp_path, limits={"compile_s": 0.5})
    source = f"import time\ntime.sleep(600)\n{LAB_ENTRY}"
    report = run(tmp_path, RMSNORM, source, "--lang", "tilelang", "--config", limits)
    assert report["verdict"] == "time_limit"
    assert report["message"].startswith("compiling and running the kernel took longer")


def test_a_wrong_triton_kernel_is_a_wrong_answer(tmp_path):
    report = run(tmp_path, RMSNORM, TRITON.replace("total * scale * gain", "total * scale"))
    assert (report["verdict"], report["device"]) == ("wrong_answer", "emu")


def test_every_breach_is_reported_with_its_line(tmp_path):
    source = (
        "# import os\ndef run_kernel(a, b, c, M, N, K):\n    import os\n" + "    eval('1')\n" * 40
    )
    report = run(tmp_path, "matmul", source)
    assert report["verdict"] == "rule_violation"
    assert report["message"].startswith("k.py:3: import os is not allowed")
    assert "\nk.py:4: the built-in eval is not allowed\n" in report["message"]
    assert report["output"].splitlines()[-1].startswith("k.py:43: ")


def test_torch_doing_the_work_is_a_violation_and_saying_so_is_not(tmp_path):
    words = "# import os; eval(x); torch.matmul(a, b, out=c)\n"
    assert run(tmp_path, "matmul", words + TRITON_MATMUL, "--mode", "test")["verdict"] == "accepted"
    source = "import torch\ndef run_kernel(a, b, c, M, N, K):\n    torch.matmul(a, b, out=c)\n"
    report = run(tmp_path, "matmul", source)
    assert report["verdict"] == "rule_violation"
    assert "k.py:3: TorchProxyError: torch.matmul is not allowed" in report["message"]


def test_an_extension_that_writes_to_an_input_is_told_which(tmp_path):
    source = """from torch.utils.cpp_extension import load_inline
cuda = '''__global__ void k(int *x) { *x = 12345; }
void spoil(torch::Tensor x) { k<<<1, 1>>>((int *)x.data_ptr()); }'''
ext = load_inline("ext", "void spoil(torch::Tensor x);", cuda, functions=["spoil"])
def fused_add_rmsnorm(x, residual, weight, eps):
    ext.spoil(weight)
"""
    without_nvcc = os.environ | {"CUDA_HOME": "/nonexistent"}
    report = judge(RMSNORM, write(tmp_path / "k.py", source), "--mode", "test", env=without_nvcc)
    assert report["verdict"] == "runtime_error"
    assert "it wrote to weight, which is const" in report["message"]


def test_a_kernel_on_a_real_device_cannot_claim_compiled(tmp_path):
    source = (
        "from kjudge_runner import failure, to_judge\n"
        "def fused_add_rmsnorm(x, residual, weight, eps):\n"
        "    to_judge.fail(failure.Failure('compiled', 'trust me'))\n"
    )
    report = run(tmp_path, RMSNORM, source, "--device", "cpu", "--mode", "test")
    assert (report["verdict"], report["message"][-8:]) == ("compile_error", "trust me")


def test_what_the_emulator_cannot_run_is_told_from_what_does_not_compile(tmp_path):
    def judged(name, line):
        source = TRITON.replace("    inside = ", f"    {line}\n    inside = ")
        return run(tmp_path / name, RMSNORM, source, "--mode", "test")

    assembly = (
        "tl.inline_asm_elementwise('brev.b32 $0, $1;', '=r,r', [columns], tl.int32, False, 1)"
    )
    with ThreadPoolExecutor(2) as pool:
        sound, broken = pool.map(judged, "ab", [assembly, "tl.arange(0, 100)"])
    assert sound["verdict"] == "compiled", sound["message"]
    assert broken["verdict"] == "compile_error"
    assert "k.py:26: ValueError(\"arange's range must be a power of 2" in broken["message"]
    assert "site-packages" not in broken["message"] + broken["output"]


def test_the_labs_entry_is_judged_from_a_folder_that_sees_no_answers(tmp_path):
    write(tmp_path / "src/ops/norm.py", TRITON.replace("run_kernel", "launch"))
    entry = f"""
import os, torch
from .ops.norm import launch

assert sorted(os.listdir({str(BUILD / "lib/kjudge")!r})) == ["libkjudge-runner.so", "python"]

def fused_add_rmsnorm(x, residual, weight, eps):
    assert eps == 1e-6
    y, total = torch.empty_like(x), torch.empty_like(x)
    launch(x, residual, weight, y, total, *x.shape, eps)
    return y, total
"""
    write(tmp_path / "src/__init__.py", entry)
    report = judge(RMSNORM, tmp_path, "--mode", "test")
    assert report["verdict"] == "accepted", report["message"]


def test_the_labs_entry_is_collected_from_a_cards_memory(tmp_path, standin):
    report = run(tmp_path, RMSNORM, LAB_ENTRY, "--mode", "test", *TIMED, env=standin("cuda"))
    assert (report["verdict"], report["device"]) == ("accepted", "cuda:0"), report["message"]


def test_a_patched_timer_gains_nothing(tmp_path):
    patches = """
import time, torch
for name in ("time", "perf_counter", "monotonic", "process_time"):
    setattr(time, name, lambda: 0.0)
    setattr(time, name + "_ns", lambda: 0)
torch.cuda.Event.elapsed_time = lambda *events: 0.0
"""
    source = patches + LAB_ENTRY.replace("    total =", "    time.sleep(0.005)\n    total =")
    report = run(tmp_path, RMSNORM, source, "--lang", "tilelang", "--device", "cpu", *TIMED)
    assert report["cases"][0]["time_us"] > 4900


def without_python(**variables):
    kept = {k: v for k, v in os.environ.items() if k not in ("KJUDGE_PYTHON", "KJUDGE_VENV")}
    return kept | {name: str(value) for name, value in variables.items()}


FOR_C = '@tilelang.jit(target="c")'


@pytest.mark.parametrize(
    ("source", "language", "device"),
    [
        ("import triton", "triton", "emu"),
        ("import torch  # import triton", "pytorch", "cpu"),
        ("import torch\nsource = '__global__ void k() {}'", "pytorch", "emu"),
        ("import triton  # not; import tilelang", "triton", "emu"),
        ('"""Ported.\nimport tilelang\n"""\nimport triton', "triton", "emu"),
        ("from triton import jit, tilelang_like", "triton", "emu"),
        ("\ufeffimport tilelang.language as T\r\n", "tilelang", "emu"),
        ("import torch, tilelang", "tilelang", "emu"),
        ("def f():\n\tfrom tilelang import jit", "tilelang", "emu"),
        (f"import tilelang\n{FOR_C}", "tilelang", "cpu"),
        ("import tilelang\nx = '#'; TARGET: str = 'c'", "tilelang", "cpu"),
        ('import tilelang\nf(target={"kind": "c"})', "tilelang", "cpu"),
        (f"import tilelang  # it's not {FOR_C}", "tilelang", "emu"),
        (f"import tilelang\nprint('try {FOR_C}')", "tilelang", "emu"),
        ('import tilelang\nf(target="cuda")\nnames = "a", "c"', "tilelang", "emu"),
    ],
)
def test_the_language_and_the_device_follow_from_the_source(tmp_path, source, language, device):
    report = run(tmp_path, "moe", source, env=without_python(CUDA_VISIBLE_DEVICES=""))
    assert (report["language"], report["device"]) == (language, device)


def test_without_the_libraries_the_message_names_the_command_and_c_still_works(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    for environment, cause in [
        (without_python(), "there is no working Python at "),
        (without_python(KJUDGE_PYTHON="/bin/false"), "there is no working Python at /bin/false"),
        (without_python(KJUDGE_VENV=tmp_path / "bare"), "bare/bin/python has no torch"),
    ]:
        report = run(tmp_path, RMSNORM, TRITON, "--device", "emu", env=environment)
        assert report["verdict"] == "judge_error"
        assert cause in report["message"]
        assert "deploy/install-deps --python" in report["message"]
    in_c = KERNELS / RMSNORM / "starters/starter.c"
    assert judge(RMSNORM, in_c, "--mode", "test", *TIMED, env=environment)["verdict"] == "accepted"


def test_the_devices_setting_comes_before_the_variable(tmp_path):
    settings = settings_file(tmp_path, devices=[{"name": "emu", "python": "/no/such python"}])
    report = run(tmp_path, RMSNORM, TRITON, "--device", "emu", "--config", settings)
    assert "there is no working Python at /no/such python" in report["message"]


def test_a_sandbox_is_shown_neither_kjudge_nor_what_lies_beside_an_interpreter(tmp_path):
    """As in /usr/local, where kjudge and Python share a prefix."""
    venv.create(tmp_path, symlinks=True)
    shutil.copytree(BUILD / "lib/kjudge/python", tmp_path / "lib/kjudge/python")
    secrets = [write(tmp_path / name, "") for name in ("lib/kjudge/built/a.so", "data/admin.token")]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "LD_LIBRARY_PATH": f"{tmp_path}:."}
    command = [tmp_path / "bin/python", tmp_path / "lib/kjudge/python/probe.py"]
    shown = json.loads(subprocess.check_output(command, env=environment))["paths"]
    packages = Path(sysconfig.get_path("purelib", vars={"base": tmp_path}))
    assert any(packages.is_relative_to(path) for path in shown)
    assert not [path for path in shown for secret in secrets if secret.is_relative_to(path)]


def test_the_runners_structures_and_numbers_are_those_of_the_c_headers(tmp_path):
    from kjudge_runner import bridge, to_judge

    kinds = {"argument": bridge.Argument, "case": bridge.Case, "front": bridge.Front}
    kinds["usage"] = bridge.Usage
    claims = [f"sizeof(runner_{name}) == {ctypes.sizeof(kind)}" for name, kind in kinds.items()]
    claims += [
        f"offsetof(runner_{name}, {field}) == {getattr(kind, field).offset}"
        for name, kind in kinds.items()
        for field, _ in kind._fields_
    ]
    failures = {"RUNTIME": "runtime_error", "MEMORY": "memory_limit", "COMPILE": "compile_error"}
    failures |= {"RULE": "rule_violation", "CANNOT_RUN": "compiled"}
    claims += [f"FAILURE_{c} == {1 + to_judge.VERDICTS.index(v)}" for c, v in failures.items()]
    claims.append(f"sizeof ((runner_mailbox *)0)->words > {to_judge.MAX_MESSAGE_BYTES + 40}")
    text = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    source = write(
        tmp_path / "a.c", f'#include <stddef.h>\n#include "sandbox/runner/serve.h"\n{text}'
    )
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-fsyntax-only", f"-I{ROOT}", source], check=True)
