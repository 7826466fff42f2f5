"""Right CUDA is accepted on a host with no card."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from emulate import NVCC, PROGRAMS, RMSNORM, STARTER, emulate, needs_nvcc, probe, snippet
from server import Server
from support import BUILD, ROOT, kjudge, write

SHIPPED = sorted(ROOT.glob("kernels/*/*/*.cu"))


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parts[-3]}/{path.name}")
def test_every_starter_and_example_is_accepted_on_hidden_cases_too(path):
    report = emulate(path.parts[-3], path)
    assert (report["verdict"], report["score"]) == ("accepted", None), report["message"]
    assert any(case["hidden"] for case in report["cases"])
    assert "warning" not in json.dumps(report)


def test_with_no_card_a_cu_file_goes_to_emu_and_the_output_says_so():
    done = kjudge("run", RMSNORM, STARTER, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert done.returncode == 0, done.stdout
    assert "in cuda on emu" in done.stdout
    assert "so it went to emu" in done.stdout


def test_a_server_judges_it_and_keeps_it_off_the_boards(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("CUDA_HOME", "/nonexistent")
    source = (ROOT / "kernels/moe/examples/tensor_cores.cu").read_bytes()
    with Server(tmp_path) as server:
        report = server.judge(server.new_user(), [("moe.cu", source)], problem="moe")
        assert report["verdict"] == "accepted", report["message"]
        assert (report["device"], report["clock"], report["score"]) == ("emu", "none", None)
        assert server.board("moe")["entries"] == []
        assert not server.get("/problems/moe/leaderboard?device=emu").json().get("entries")


@pytest.mark.parametrize("name", sorted(path.name for path in PROGRAMS.glob("*.cu")))
def test_a_program_that_checks_itself_passes(name):
    """nvcc, where it is installed, shows that the program is real CUDA."""
    if name == "libraries.cu" and not NVCC:
        pytest.skip("CUB and libcu++ come with the CUDA toolkit, which is not installed")
    report = probe(PROGRAMS / name, PROGRAMS / "check.cuh", nvcc=True)
    assert report["verdict"] == "accepted", report["message"]
    assert ("hello from block 0" in json.dumps(report)) == (name == "language.cu")
    assert "between them" not in json.dumps(report)


def test_sources_in_folders_and_as_windows_saves_them_work_and_keep_their_lines(tmp_path):
    def save(name, text):
        write(tmp_path / "my kernel" / name, text.replace("\n", "\r\n").encode("gbk"))

    save("parts/copy.cuh", "// 复制\n__device__ inline float at(const float *x) {\n return x[0]; }")
    save(
        "parts/copy.cu",
        '#include "copy.cuh"\n'
        "__global__ void k(const float *x, float *y) { y[threadIdx.x] = at(x + threadIdx.x); }\n"
        "void copy(const float *x, float *y, int n) { k<<<1, \\\n n>>>(x, y); }",
    )
    for threads, expected in (16, ""), (17, "parts/copy.cuh:3 reads 4 bytes at element 16 of x"):
        write(
            tmp_path / "my kernel/main.cu",
            "\ufeffvoid copy(const float *, float *, int);\r\n"
            f'extern "C" void run_kernel(const float *x, float *y) {{ copy(x, y, {threads}); }}',
        )
        report = probe(tmp_path / "my kernel")
        assert report["verdict"] == ("runtime_error" if expected else "accepted"), report["message"]
        assert expected in report["message"]


def test_the_order_of_threads_follows_the_seed(tmp_path):
    def order(seed):
        kernel = 'if (t % 16 == 0) printf("%d ", b * 64 + t); if (t < 16) y[t] = x[t];'
        report = snippet(tmp_path, kernel, "--seed", seed, host="k<<<4, 64>>>(x, y);")
        return [int(word) for word in report["output"].split()]

    first, again, other = order(1), order(1), order(2)
    assert first == again != other
    assert sorted(first) == sorted(other) == list(range(0, 256, 16))


@needs_nvcc
def test_half_bfloat16_and_fp8_give_the_same_bits_as_nvidias_headers(tmp_path):
    def digests(*flags):
        source, program = Path(__file__).parent / "float16.cc", tmp_path / "program"
        command = ["g++", "-O1", "-w", "-fno-strict-aliasing", source, *flags, "-o", program]
        subprocess.run(command, check=True)
        return subprocess.check_output([program], cwd=emulator, text=True).splitlines()

    emulator = BUILD / "lib/kjudge/emu"
    toolkit = Path(os.environ.get("CUDA_HOME") or Path(NVCC).resolve().parent.parent)
    ours = digests(f"-I{emulator}/include", emulator / "runtime.so")
    assert len(ours) > 60
    assert ours == digests(f"-I{toolkit}/include")
