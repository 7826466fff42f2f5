"""How long a verdict on a CUDA file takes with no card."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure, in_turns, seconds
from support import KJUDGE, ROOT, write

RMSNORM = "fused_add_rmsnorm"
UNUSED = "#include <cublas_v2.h>\n#include <curand_kernel.h>\n"
USES_CUB = """#include <cub/block/block_reduce.cuh>
__global__ void total(float *x) { *x = cub::BlockReduce<float, 64>().Sum(x[threadIdx.x]); }
"""


def against_nvcc(kernel: Path, nvcc: str, folder: Path, head: str = "", note: str = "") -> Figure:
    def fresh() -> Path:
        """No cache has seen these bytes."""
        text = f"{head}{kernel.read_text()}// {time.time_ns()}\n"
        path: Path = write(folder / kernel.name, text)
        return path

    run = (KJUDGE, "run", kernel.parts[-3], "--device", "emu", "--mode", "test")
    build = (nvcc, "-O3", "-arch=sm_90", "-shared", "-Xcompiler", "-fPIC", "-o", folder / "k.so")
    timers = [lambda: seconds(*run, fresh()), lambda: seconds(*build, fresh())]
    if not note:
        timers.append(lambda: seconds("env", "CUDA_HOME=/nonexistent", *run, fresh()))
    both, peer, *alone = in_turns(1 if note else 3, *timers)
    return Figure(
        f"test run of {kernel.name}{note}",
        f"{both / peer:.2f} × nvcc ({both:.2f} s against {peer:.2f} s)"
        + "".join(f"; {each / peer:.2f} × on a host without it" for each in alone),
        both <= 2 * peer,
    )


def emulator(folder: Path) -> Iterator[Figure]:
    """A CUDA kernel in test mode takes at most twice what nvcc alone takes on the file."""
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not nvcc:
        yield Figure("emulator", "skipped: the CUDA toolkit is not installed")
        return
    for kernel in sorted((ROOT / "kernels" / RMSNORM).glob("*/*.cu")):
        yield against_nvcc(kernel, nvcc, folder)
    starter = ROOT / "kernels" / RMSNORM / "starters/starter.cu"
    yield against_nvcc(starter, nvcc, folder, UNUSED, " with unused headers")
    yield against_nvcc(starter, nvcc, folder, USES_CUB, " with CUB")
    yield against_nvcc(
        ROOT / "kernels/matmul/examples/inline_ptx.cu", nvcc, folder, note=", matmul"
    )
