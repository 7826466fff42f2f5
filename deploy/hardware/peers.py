"""Times one kernel as people do without a judge, and prints both times as JSON.

A program of its own, so that a fault on the card ends nothing else. Its argument is JSON: the
`source`, the `card`'s number, the problem's `arguments`, and the case's `values`.
"""

import ctypes
import json
import os
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

CALLS = 50
FLUSH_BYTES = 256 << 20  # as do_bench has it
TENSOR_TYPES = {"fp16": torch.float16, "fp32": torch.float32}

Call = Callable[[], object]
Argument = torch.Tensor | int | float


def draw(argument: dict[str, Any], values: dict[str, float], device: str) -> Argument:
    """For problems whose sizes are plain names, and whose inputs have no structure."""
    if argument["role"] == "scalar":
        value = values[argument["name"]]
        return int(value) if argument["type"] == "int64" else float(value)
    shape = [int(values[size]) for size in argument["shape"]]
    return torch.empty(shape, dtype=TENSOR_TYPES[argument["type"]], device=device).uniform_(-1, 1)


def bind_library(library: Path, arguments: list[Argument]) -> Call:
    def converted(argument: Argument) -> object:
        if isinstance(argument, torch.Tensor):
            return ctypes.c_void_p(argument.data_ptr())
        return ctypes.c_int64(argument) if isinstance(argument, int) else ctypes.c_float(argument)

    entry, words = ctypes.CDLL(str(library)).run_kernel, [converted(each) for each in arguments]
    entry.restype = None
    return lambda: entry(*words)


def build_cuda(source: Path, capability: tuple[int, int], library: Path) -> Path:
    """Its launches go to the default stream, which is PyTorch's too."""
    toolkit = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    nvcc = f"{toolkit}/bin/nvcc" if toolkit else shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    number = "{}{}".format(*capability)
    flags = f"-O3 -gencode=arch=compute_{number},code=sm_{number} -shared -Xcompiler -fPIC"
    subprocess.run([nvcc, *flags.split(), source, "-o", library], check=True, stdout=sys.stderr)
    return library


def profile(steps: list[Call], device_type: str) -> dict[str, list[float]]:
    """The microseconds of each activity on that type of device, by name."""
    with torch.profiler.profile() as profiler:  # every kind of activity that this build has
        for step in steps * CALLS:
            step()
    times = defaultdict(list)
    for event in profiler.events():
        if event.device_type.name == device_type:
            times[event.name].append(event.time_range.elapsed_us())
    return times


def profiled_us(call: Call, flush: Call, wait: Call, device_type: str) -> float:
    """The mean time of the call's one launch, from a cold cache and an idle card."""
    of_flush = profile([flush, wait], device_type)
    of_both = profile([flush, wait, call, wait], device_type)
    own = [times for name, times in of_both.items() if name not in of_flush]
    if not own:
        sys.exit("torch.profiler recorded no launch: is another profiler running, or CUPTI barred?")
    most_frequent = max(own, key=len)
    return statistics.fmean(most_frequent)


def measure(order: dict[str, Any], scratch: Path) -> dict[str, float]:
    from triton.testing import do_bench

    torch.cuda.set_device(order["card"])
    arguments = [draw(argument, order["values"], "cuda") for argument in order["arguments"]]
    source = Path(order["source"])
    if source.suffix == ".cu":
        library = build_cuda(source, torch.cuda.get_device_capability(), scratch / "kernel.so")
        call = bind_library(library, arguments)
    else:
        entry = runpy.run_path(str(source))["run_kernel"]
        call = lambda: entry(*arguments)  # noqa: E731

    do_bench_us = 1000 * do_bench(call, return_mode="mean")
    cache = torch.empty(FLUSH_BYTES, dtype=torch.int8, device="cuda")
    # The sum leaves the cache clean, as the judge does.
    profiler_us = profiled_us(
        call, lambda: cache.zero_().view(torch.float32).sum(), torch.cuda.synchronize, "CUDA"
    )
    return {"do_bench_us": do_bench_us, "profiler_us": profiler_us}


if __name__ == "__main__":
    # Libraries may print to stdout, which is for the answer alone.
    with os.fdopen(os.dup(1), "w") as answer, tempfile.TemporaryDirectory() as folder:
        os.dup2(2, 1)
        os.environ["TRITON_CACHE_DIR"] = folder  # a compute node's home may be read-only
        json.dump(measure(json.loads(sys.argv[1]), Path(folder)), answer)
