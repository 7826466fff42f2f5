"""What a verdict costs when a model writes the candidates. Every source is new to the judge."""

import ctypes
import json
import os
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from figure import Figure, in_turns, seconds
from speed import import_torch, ratio
from support import KJUDGE, ROOT, settings_file, write

RMSNORM = "fused_add_rmsnorm"
STARTERS = ROOT / "kernels" / RMSNORM / "starters"
CORES = len(os.sched_getaffinity(0))
# Below 1 for a quick look, whose figures do not count.
SCALE = float(os.environ.get("KJUDGE_BENCH_SCALE", 1))

RELU = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x)

batch_size, dim = 16, 256

def get_inputs():
    return [torch.randn(batch_size, dim)]

def get_init_inputs():
    return []
"""
PYTORCH = """
import torch

class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x.clamp(min=0)
"""
INLINE = '''
import time, torch
from torch.utils.cpp_extension import load_inline

source = """
__global__ void relu_UNIQUE(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = fmaxf(x[i], 0.0f);
}
torch::Tensor relu(torch::Tensor x) {
    auto y = torch::empty_like(x);
    int n = x.numel();
    relu_UNIQUE<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), n);
    return y;
}
"""
start = time.perf_counter()
extension = load_inline("relu", "torch::Tensor relu(torch::Tensor x);", source, functions=["relu"])
print(time.perf_counter() - start)

class ModelNew(torch.nn.Module):
    def forward(self, x):
        return extension.relu(x)
'''

Line = dict[str, Any]


def unseen(text: str) -> str:
    """Triton's cache goes by a kernel's own text, but no sandbox has another's cache."""
    return f"{text}\n{'#' if 'import ' in text else '//'} {uuid.uuid4().hex}\n"


def lines_of(problem: str | Path, text: str, count: int) -> list[Line]:
    return [
        {"id": "accepted", "problem": str(problem), "source": unseen(text)}
        for _ in range(max(2, round(count * SCALE)))
    ]


def verdicts(folder: Path, lines: list[Line], *options: str | Path) -> Iterator[None]:
    """Yields at each result of a batch. A line's id is the verdict that it must get."""
    jobs = write(folder / "jobs.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    command = [KJUDGE, "batch", jobs, "--mode", "test", "--no-resume", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        for _, result in zip(lines, map(json.loads, process.stdout), strict=True):
            assert result["report"]["verdict"] == result["id"], result
            yield


def seconds_each(folder: Path, lines: list[Line], *options: str | Path) -> float:
    """With its share of the batch's start."""
    start = time.perf_counter()
    count = len(list(verdicts(folder, lines, *options)))
    return (time.perf_counter() - start) / count


def batch(folder: Path) -> Iterator[Figure]:
    """A test-mode verdict in a batch: of 100 for PyTorch and C, and of 20 for the others. C's
    figure is the median of five batches."""
    ours = seconds_each(folder, lines_of(write(folder / "relu.py", RELU), PYTORCH, 100))
    (peer,) = in_turns(3, import_torch)
    yield ratio("PyTorch", ours, peer, "import torch", 0.15)

    for language in "triton", "tilelang":
        starter = STARTERS / f"starter_{language}.py"
        ours = seconds_each(folder, lines_of(RMSNORM, starter.read_text(), 20))
        peer = min(seconds(KJUDGE, "run", RMSNORM, starter, "--mode", "test") for _ in range(2))
        yield ratio(language, ours, peer, "kjudge run", 0.5)

    def compile_c(source: str) -> None:
        flags = ["-O3", "-march=native", "-fopenmp", "-fPIC", "-shared", "-pipe", "-xc", "-"]
        output = folder / f"{uuid.uuid4().hex}.so"
        subprocess.run(["gcc", *flags, "-o", output, "-lm"], input=source.encode(), check=True)

    def in_c(text: str) -> tuple[float, float]:
        lines = lines_of(RMSNORM, text, 100)
        ours, start = seconds_each(folder, lines, "--suite", "tiny"), time.perf_counter()
        with ThreadPoolExecutor(CORES) as threads:
            list(threads.map(compile_c, (line["source"] for line in lines)))
        return ours, (time.perf_counter() - start) / len(lines)

    for name, path in ("example", "examples/fused.c"), ("starter", "starters/starter.c"):
        pairs = [in_c((STARTERS.parent / path).read_text()) for _ in range(5)]
        ours, peer = sorted(pairs, key=lambda pair: pair[0] / pair[1])[2]
        yield ratio(f"C, the {name}", ours, peer, f"GCC on {CORES} cores", 1.2)


def inline(folder: Path) -> Iterator[Figure]:
    """A new load_inline source gets its verdict in a tenth of PyTorch's own build of it."""
    problem = write(folder / "relu.py", RELU)

    def new_source() -> Path:
        write(folder / "kernel.py", INLINE.replace("UNIQUE", uuid.uuid4().hex))
        return folder / "kernel.py"

    (ours,) = in_turns(3, lambda: seconds(KJUDGE, "run", problem, new_source(), "--mode", "test"))
    variables = {"TORCH_EXTENSIONS_DIR": str(folder), "TORCH_CUDA_ARCH_LIST": "9.0"}
    peer = subprocess.check_output([sys.executable, new_source()], env=os.environ | variables)
    yield ratio("kjudge run, whole", ours, float(peer), "load_inline() alone", 0.1)


def lasting_mb(pid: int) -> float:
    """Of the descendants outside the sandboxes: the batch, its job processes and fork servers."""
    total_kb = 0
    for child in (Path(f"/proc/{pid}/task/{pid}/children").read_text()).split():
        with suppress(OSError, IndexError):
            status = Path(f"/proc/{child}/status").read_text()
            if not status.startswith("Name:\tbwrap"):
                total_kb += int(status.partition("RssAnon:")[2].split()[0])
                total_kb += round(lasting_mb(int(child)) * 1024)
    return total_kb / 1024


def endurance(folder: Path) -> Iterator[Figure]:
    """2,000 candidates, a third in PyTorch and the rest in C. A tenth hang, crash or hog memory."""
    call_s, memory_mb = 2, 512
    settings = settings_file(folder, limits={"call_s": call_s, "memory_mb": memory_mb})
    relu, c = write(folder / "relu.py", RELU), (STARTERS / "starter.c").read_text()
    faults = {
        "time_limit": ("for (;;);", "any(iter(int, 1))"),
        "runtime_error": ("__builtin_trap();", "__import__('ctypes').string_at(0)"),
        "memory_limit": (
            "for (int i = 0; i < 1 << 18; i++) *(volatile char *)__builtin_malloc(4096) = 1;"
            "for (;;);",
            "[b'x' * (1 << 30), any(iter(int, 1))]",
        ),
    }

    def line(number: int, verdict: str) -> Line:
        in_c, in_python = faults.get(verdict, ("", "x.clamp(min=0)"))
        python = PYTORCH.replace("x.clamp(min=0)", in_python)
        text = f"void run_kernel(void) {{ {in_c} }}" if in_c else c
        fields = {"problem": RMSNORM, "suite": "tiny", "source": unseen(text)}
        if number % 3 == 0:
            fields = {"problem": str(relu), "source": unseen(python)}
        # A hog must reach the limit on memory first. Python's first call has the compiler's limit.
        timeout = {"memory_limit": 60, "time_limit": call_s}.get(verdict)
        return fields | {"id": verdict} | ({"timeout": timeout} if timeout else {})

    count = max(100, round(2000 * SCALE))
    wanted = [list(faults)[n // 30 % 3] if n % 10 == 9 else "accepted" for n in range(count)]
    tenth = count // 10
    honest, start = [line(n, "accepted") for n in range(tenth)], time.perf_counter()
    times = [time.perf_counter() - start for _ in verdicts(folder, honest, "--config", settings)]
    # The first half pays for the batch's start, which must not be multiplied.
    each_s = (times[-1] - times[tenth // 2 - 1]) / (tenth - tenth // 2)
    honest_s = times[-1] + each_s * (count - tenth)
    fill_s = seconds(sys.executable, "-IS", "-c", f"b'x' * ({memory_mb} << 20)")

    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1)
    lines, start = [line(*each) for each in enumerate(wanted)], time.perf_counter()
    sizes = [lasting_mb(os.getpid()) for _ in verdicts(folder, lines, "--config", settings)]
    ours = time.perf_counter() - start
    ctypes.CDLL(None).prctl(set_child_subreaper, 0)

    early, late = (statistics.median(sizes[n * tenth : (n + 1) * tenth]) for n in (1, 9))
    text = f"{early:.1f} MB in the second tenth of {count}, and {late:.1f} MB in the last"
    yield Figure("memory", text, late <= early + 2)
    limits_s = wanted.count("time_limit") * call_s + wanted.count("memory_limit") * fill_s
    yield ratio("time", ours, honest_s + limits_s, "honest ones plus the limits", 1)
