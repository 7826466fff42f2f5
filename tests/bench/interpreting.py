"""How long a verdict on Triton or TileLang takes with no card."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from figure import Figure, in_turns, seconds
from support import KJUDGE, ROOT, judge, write

# Calls a file once on each case to compile it for sm_90, and once to interpret it. Triton must be
# imported anew for the second, hence the fork. Both problems' inputs are plain random numbers.
DIRECT = """
import json, os, runpy, sys, torch
problem, cases = json.load(open(sys.argv[2])), json.loads(sys.argv[3])
if os.fork():
    assert os.wait()[1] == 0
    os.environ["TRITON_INTERPRET"] = "1"
else:
    import triton
    class Card:
        get_current_target = lambda self: triton.backends.compiler.GPUTarget("cuda", 90, 32)
        get_current_device = get_current_stream = lambda *_: 0
    triton.runtime.driver.set_active(Card())
    run = triton.JITFunction.run
    triton.JITFunction.run = lambda *given, **named: run(*given, **named | {"warmup": True})
run_kernel = runpy.run_path(sys.argv[1])["run_kernel"]
for values in cases:
    run_kernel(*(
        torch.randn([values[size] for size in a["shape"]]).half() if "shape" in a
        else values[a["name"]]
        for a in problem["arguments"]
    ))
os._exit(0)
"""


def directly(*arguments: str | Path) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return seconds("env", f"TRITON_CACHE_DIR={cache}", sys.executable, *arguments)


def triton(folder: Path) -> Iterator[Figure]:
    """A job on emu takes under 1.25 × a script that compiles and interprets the same cases."""
    script = write(folder / "direct.py", DIRECT)
    for problem, mode in [
        ("fused_add_rmsnorm", "test"),
        ("mla", "test"),
    ]:
        kernel = ROOT / "kernels" / problem / "starters/starter_triton.py"
        # The seed fixes the hidden shapes too.
        options = ("--device", "emu", "--mode", mode, "--seed", "1")
        cases = [case["values"] for case in judge(problem, kernel, *options)["cases"]]
        description = ROOT / "problems" / problem / "problem.json"
        ours, peer = in_turns(
            2,
            partial(seconds, KJUDGE, "run", problem, kernel, *options),
            partial(directly, script, kernel, description, json.dumps(cases)),
        )
        yield Figure(
            f"{problem}, {mode}",
            f"{ours / peer:.2f} × the script ({ours:.2f} s against {peer:.2f} s)",
            ours < 1.25 * peer,
        )


def tilelang(_: Path) -> Iterator[Figure]:
    """A TileLang verdict on emu takes half as long as with the kjudge that KJUDGE_RELEASE names."""
    peer = os.environ.get("KJUDGE_RELEASE")
    if not peer:
        yield Figure("not measured", "set KJUDGE_RELEASE to an earlier release's kjudge")
        return
    for problem in "fused_add_rmsnorm", "matmul":
        kernel = ROOT / "kernels" / problem / "starters/starter_tilelang.py"
        run = ("run", problem, kernel, "--device", "emu", "--seed", "1")
        ours, theirs = in_turns(1, partial(seconds, KJUDGE, *run), partial(seconds, peer, *run))
        yield Figure(
            problem,
            f"{ours / theirs:.2f} × the release ({ours:.2f} s against {theirs:.2f} s)",
            ours <= theirs / 2,
        )
