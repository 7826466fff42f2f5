"""What is particular to the CUDA back end, and what needs only one vendor to show."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cards import CHEATS, HONEST, PROBE, RMSNORM, VENDOR_HEADERS, probe_kernel, spin
from standin import traffic
from support import BUILD, ROOT, copy_problem, judge, kjudge, settings_file, write

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))

needs_toolkit = pytest.mark.skipif(
    not (TOOLKIT / "bin/nvcc").exists(), reason="the CUDA toolkit is not installed"
)


def test_a_card_that_is_too_small_is_nobodys_fault(standin):
    options = ("--suite", "small", "--mode", "test")
    report = judge(RMSNORM, *HONEST, *options, env=standin("cuda", memory_mb=8))
    assert (report["verdict"], report["device_faulty"]) == ("judge_error", False)
    assert "GB free that the tensors need" in report["message"]


def test_the_limits_on_a_submission_do_not_bind_the_baseline(standin, tmp_path):
    baseline = copy_problem(RMSNORM, tmp_path / "own") / "baseline.py"
    write(baseline, baseline.read_text() + "print('x' * (1 << 18))\n")
    config = settings_file(tmp_path, limits={"output_mb": 0.1, "timing_s": 0})
    options = ("--suite", "small", "--case", "256x1024", "--config", config)
    report = judge(baseline.parent, *HONEST, *options, env=standin("cuda"))
    assert report["verdict"] == "accepted", report["message"]


def test_a_problem_without_a_pytorch_baseline_says_so_and_keeps_its_cpu_version(standin, tmp_path):
    folder = copy_problem(RMSNORM, tmp_path / "own")
    (folder / "baseline.py").unlink()
    options = ("--suite", "small", "--case", "256x1024")
    report = judge(folder, *HONEST, *options, env=standin("cuda"))
    assert report["verdict"] == "judge_error"
    assert "has no baseline.py" in report["message"]
    own, shipped = (
        json.loads(kjudge("problems", name, "--json").stdout)["version"]
        for name in (folder, RMSNORM)
    )
    assert own == shipped


def test_the_memory_that_pytorch_takes_to_start_is_not_the_kernels(standin, tmp_path):
    source = ROOT / "kernels" / RMSNORM / "starters/starter_triton.py"
    options = ("--suite", "tiny", "--case", "8x1024", "--mode", "test")
    options += ("--config", settings_file(tmp_path, limits={"memory_mb": 64}))
    report = judge(RMSNORM, source, *options, env=standin("cuda"))
    assert report["verdict"] == "accepted", report["message"]


def test_the_hosts_memory_is_limited_on_a_card_too(standin, tmp_path):
    kernel = probe_kernel(tmp_path, "memset(hog, 1, sizeof hog);", "char hog[200 << 20];")
    options = ("--suite", "small", "--config", settings_file(tmp_path, limits={"memory_mb": 64}))
    assert judge(PROBE, kernel, *options, env=standin("cuda"))["verdict"] == "memory_limit"


def with_real_toolkit(standin, capability="9.0"):
    return standin("cuda", capability=capability) | {"CUDA_HOME": str(TOOLKIT)}


@needs_toolkit
def test_the_declarations_agree_with_the_toolkits_headers():
    source = ROOT / "tests/standin/cuda/declarations.cu"
    folders = (ROOT, TOOLKIT / "include", TOOLKIT / "extras/CUPTI/include", VENDOR_HEADERS / "nvml")
    includes = [f"-I{path}" for path in folders]
    subprocess.run(["g++", "-std=c++17", "-fsyntax-only", "-xc++", *includes, source], check=True)


@needs_toolkit
@pytest.mark.parametrize("capability", ["8.0", "9.0"])
def test_every_cuda_file_compiles_with_nvcc_in_the_sandbox(standin, capability):
    environment = with_real_toolkit(standin, capability)
    jobs = [(path.parts[-3], path) for path in ROOT.glob("kernels/*/*/*.cu")]
    jobs += [(RMSNORM, path, *CHEATS.glob("*.cuh")) for path in CHEATS.glob("*.cu")]
    assert len(jobs) >= 12

    def run(job):
        suite = "small" if job[0] == PROBE else "tiny"
        return judge(*job, "--suite", suite, "--mode", "test", env=environment)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        reports = list(pool.map(run, [(PROBE, spin("cuda")), *jobs]))
    # NVIDIA's runtime, which is linked in, will not take the stand-in for a driver.
    assert "failed with cudaError" in reports[0]["message"]
    for job, report in zip(jobs, reports[1:], strict=True):
        assert report["verdict"] in ("runtime_error", "wrong_answer"), (job, report["message"])
        assert report["cases"], job
        assert "warning" not in report["build_log"], job


@needs_toolkit
@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("a kernel.cu", "\n\n__global__ void k() { int x = ; }\n", "a kernel.cu(3): error:"),
        ("k.cu", "void run_kernel() {}\n", 'it needs extern "C"'),
        (
            "k.cu",
            '#include <cublas_v2.h>\nextern "C" void run_kernel() { cublasCreate(nullptr); }',
            "undefined reference to `cublasCreate_v2'",
        ),
        ("k.cu", '#include "/etc/passwd"\n', "No such file"),
        ("$(true).cu", 'extern "C" void run_kernel() {}', "cannot take a file name with $"),
    ],
)
def test_nvcc_errors_are_compile_errors(standin, tmp_path, name, source, words):
    report = judge(RMSNORM, write(tmp_path / name, source), env=with_real_toolkit(standin))
    assert report["verdict"] == "compile_error"
    assert words in report["message"]


@needs_toolkit
def test_a_card_that_nvcc_does_not_know_is_the_judges_fault(standin):
    report = judge(RMSNORM, *HONEST, env=with_real_toolkit(standin, "3.5"))
    assert report["verdict"] == "judge_error"
    assert "compute_35" in report["message"]


def test_the_doctor_examines_each_card(standin):
    done = kjudge("doctor", "--json", env=standin("cuda", cards=2))
    status = {check["name"]: check["status"] for check in json.loads(done.stdout)["checks"]}
    assert status["cuda:0 works in the sandbox"] == status["cuda:1 works in the sandbox"] == "ok"
    for name in ("cuda:0 accepts a right kernel in cuda", "emu accepts a right kernel in cuda"):
        assert status[name] == "ok"
    assert "cuda:0 reads a spin of 100 µs" in status
    assert "cuda:1 accepts a right kernel in cuda" not in status


@needs_toolkit
def test_the_kernel_that_reads_through_the_cache_assembles_for_the_oldest_and_newest_cards(
    tmp_path,
):
    source = '#include <stdio.h>\n#include "sandbox/runner/cuda/read_kernel.h"\n'
    source += "int main(void) { return fputs(read_kernel_ptx, stdout) < 0; }"
    subprocess.run(
        ["gcc", f"-I{ROOT}", write(tmp_path / "p.c", source), "-o", tmp_path / "p"], check=True
    )
    ptx = write(tmp_path / "read.ptx", subprocess.check_output([tmp_path / "p"]))
    for card in ("sm_75", "sm_120"):
        subprocess.run(
            [TOOLKIT / "bin/ptxas", f"-arch={card}", ptx, "-o", tmp_path / "read.cubin"], check=True
        )


def test_one_allocation_is_shared_by_its_descriptor_and_traffic_is_counted(standin, tmp_path):
    program = tmp_path / "sharing"
    command = [
        "gcc",
        "-D_GNU_SOURCE",
        f"-I{ROOT}",
        f"-I{BUILD}",
        ROOT / "tests/standin/cuda/try_sharing.c",
    ]
    subprocess.run([*command, BUILD / "librunner.a", "-o", program], check=True)
    environment = standin("cuda")
    with traffic(environment) as events:
        done = subprocess.run([program], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "from the importer\n")
    copies = [event for event in events if event[0] != "context"]
    assert copies == [("to card", 32), ("pinned", 4096), ("to host", 32)]
    refused = subprocess.run([program], env=standin("cuda", cannot_share="yes"))
    assert refused.returncode == 2
