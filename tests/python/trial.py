"""Loads and calls a Python submission as the runner does, without a job around it.

The runner changes torch for good, so each trial is a process of its own, forked from one that has
imported the libraries already."""

import multiprocessing
import os
import textwrap
from dataclasses import dataclass, field

from kjudge_runner.failure import Failure
from kjudge_runner.order import Entry, Order
from support import BUILD, write

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["torch", "numpy", "tilelang"])

ENTRIES = [Entry("run_kernel", ["x", "y", "n"], False), Entry("double", ["x"], True)]


@dataclass
class Result:
    verdict: str = "ran"
    message: str = ""
    y: list = field(default_factory=list)
    own_kernels: int = 0
    operators: list = field(default_factory=list)


def _stand_in_for_the_judge(pipe):
    from kjudge_runner import to_judge

    def fail(failure):
        pipe.send(Result(failure.verdict, failure.message))
        os._exit(1)

    to_judge.fail, to_judge.hint = fail, print


def _run(order, cases, nvcc, cuda_home, pipe):
    import torch
    from kjudge_emu import dialects
    from kjudge_runner import launches, operators
    from kjudge_runner.kernel import Kernel

    _stand_in_for_the_judge(pipe)
    if cuda_home:
        os.environ["CUDA_HOME"] = str(cuda_home)
        os.environ["TMPDIR"] = os.environ["TORCH_EXTENSIONS_DIR"] = str(order.folder.parent)
        from kjudge_emu import emulated_extension

        emulated_extension.EMULATOR = BUILD / "lib/kjudge/emu"
    os.environ["TRITON_CACHE_DIR"] = os.environ["TILELANG_CACHE_DIR"] = f"{order.folder}.cache"
    dialect = dialects.prepare(order)
    if not nvcc:
        # As after a first call, to save seconds.
        dialect.after_call()
    kernel = Kernel(order, dialect)
    try:
        kernel.load()
        for x in (torch.ones(1, 2), torch.tensor([[1.0, 2.0], [3.0, 4.0]]))[-cases:]:
            y = torch.zeros_like(x)
            kernel.bind({"x": x, "y": y, "n": x.numel()})
            before = launches.total()
            used = operators.used_by(kernel.call)
            kernel.collect()
            kernel.unbind()
        pipe.send(Result("ran", "", y.flatten().tolist(), launches.total() - before, used))
    except Failure as failure:
        pipe.send(Result(failure.verdict, failure.message))


def trial(
    folder,
    files,
    language="torch",
    device="emu",
    rules="strict",
    allowed=(),
    arch="sm_90",
    cases=1,
    nvcc=True,
    cuda_home=None,
    compile_s=600,
):
    """`files` is one file's text, or a dict of them. x is [[1, 2], [3, 4]] and n is 4. With
    two cases, a smaller one comes first. `cuda_home` is for load_inline."""
    folder = folder / "submission"
    for name, text in (files if isinstance(files, dict) else {"k.py": files}).items():
        write(folder / name, textwrap.dedent(text).lstrip("\n") if isinstance(text, str) else text)
    order = Order(language, device, rules, list(allowed), ["*rms_norm*", "*rmsnorm*"],
                  ["x", "y", "n"], ["y"], ENTRIES, folder, arch, compile_s)  # fmt: skip
    ours, theirs = FORKS.Pipe()
    process = FORKS.Process(target=_run, args=(order, cases, nvcc, cuda_home, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    finally:
        process.kill()
        process.join()


def body(*lines):
    """A file whose first statement in run_kernel is on line 3."""
    return "import torch\ndef run_kernel(x, y, n):\n" + "".join(f"    {line}\n" for line in lines)
