"""How long a verdict takes, and how much memory, from the smallest case to the largest."""

import itertools
import json
import math
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figure import Figure, in_turns, seconds
from server import Server
from support import BUILD, KJUDGE, ROOT, copy_problem, judge, kjudge, settings_file, starter, write

RMSNORM = "fused_add_rmsnorm"
LEAST_SCORES = {RMSNORM: 90, "mla": 70, "nsa": 70, "moe": 60, "matmul": 60}
LARGEST = {"moe": "e64_h7168_i2048", "mla": "32x65536"}
ITEM_BYTES = {"fp16": 2, "fp32": 4, "int32": 4}

stamps = itertools.count(time.time_ns())


def example(problem: str) -> Path:
    return next((ROOT / "kernels" / problem / "examples").glob("*.c"))


def unseen(folder: Path, kernel: Path) -> Path:
    """A copy that no cache has met."""
    path: Path = write(folder / kernel.name, f"{kernel.read_text()}\n// {next(stamps)}\n")
    return path


def import_torch() -> float:
    return seconds(sys.executable, "-c", "import torch")


def ratio(name: str, ours: float, peer: float, peer_name: str, most: float) -> Figure:
    text = f"{ours / peer:.2f} × {peer_name} ({ours:.3g} s against {peer:.3g} s)"
    return Figure(name, text, ours <= most * peer)


def work(*arguments: object) -> Any:
    command = [str(part) for part in (BUILD / "tests/bench/work", *arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def verdict(folder: Path) -> Iterator[Figure]:
    """Whole runs of files that must be compiled, and the judge's own share of one."""
    flags = ("-O3", "-march=native", "-fopenmp", "-fPIC", "-shared", "-pipe")
    plain, tuned, test, compiler, cached, peer = in_turns(
        7,
        lambda: seconds(KJUDGE, "run", RMSNORM, unseen(folder, starter(RMSNORM))),
        lambda: seconds(KJUDGE, "run", RMSNORM, unseen(folder, example(RMSNORM))),
        lambda: seconds(KJUDGE, "run", RMSNORM, unseen(folder, example(RMSNORM)), "--mode", "test"),
        lambda: seconds("gcc", *flags, example(RMSNORM), "-o", folder / "kernel.so", "-lm"),
        lambda: seconds(KJUDGE, "run", RMSNORM, example(RMSNORM), "--mode", "test"),
        import_torch,
    )
    yield ratio("ranked run of the starter", plain, peer, "import torch", 0.75)
    yield ratio("ranked run of the example", tuned, peer, "import torch", 0.75)
    yield ratio("test run, less the compiler", test - compiler, peer, "import torch", 0.15)
    yield ratio("test run of a file seen before", cached, peer, "import torch", 0.15)


def sandbox(_: Path) -> Iterator[Figure]:
    """From start to clean-up, with `true` inside."""
    times = work(200)
    yield ratio("a sandbox", times["ours"], times["bare"], "bare bubblewrap", 2)


def http(folder: Path) -> Iterator[Figure]:
    """From sending a file to an idle server until its verdict is stored."""
    with Server(folder) as server:
        user = server.new_user()
        # A result that takes first place is measured twice, so something else holds that.
        server.judge(server.new_user(), example(RMSNORM).read_bytes())

        def over_http() -> float:
            source = unseen(folder, starter(RMSNORM)).read_bytes()
            start = time.perf_counter()
            submission = server.submit(user, source)
            assert b"accepted" in server.get(f"/submissions/{submission}/events", user).body
            return time.perf_counter() - start

        ours, peer = in_turns(
            15, over_http, lambda: seconds(KJUDGE, "run", RMSNORM, unseen(folder, starter(RMSNORM)))
        )
    yield ratio("a ranked submission", ours, peer, "kjudge run", 1.1)


def shapes_of(problem: str, case: dict[str, Any]) -> Iterator[tuple[dict[str, Any], list[int]]]:
    """Each argument of problem.json with its shape, which for a scalar is empty."""
    for argument in json.loads((ROOT / "problems" / problem / "problem.json").read_text())[
        "arguments"
    ]:
        sizes = argument.get("shape", [])
        yield argument, [int(eval(str(size), {}, case["values"])) for size in sizes]


def full_cases(problem: str) -> list[dict[str, Any]]:
    return list(json.loads(kjudge("problems", problem, "--json").stdout)["suites"]["full"]["cases"])


def in_pytorch(problem: str, case: dict[str, Any], repeats: int) -> float:
    """Draws the inputs, computes the formula and compares, in the quickest plain way: fp16 drawn
    in place into tensors that are made already, and the problem's own PyTorch baseline."""
    import torch

    formula = runpy.run_path(str(ROOT / "kernels" / problem / "baseline.py"))["run_kernel"]
    values, arguments = case["values"], list(shapes_of(problem, case))
    types = {"fp16": torch.float16, "fp32": torch.float32, "int32": torch.int32}

    kept = {
        argument["name"]: torch.zeros(shape, dtype=types[argument["type"]])
        for argument, shape in arguments
        if shape
    }

    def structured(name: str, shape: list[int]) -> torch.Tensor:
        if name == "block_indices":
            blocks = torch.arange(shape[1]).view(-1, 1, 1) // values["block_size"] + 1
            return torch.rand(shape).mul(blocks).int()
        sizes = torch.tensor([128, 96, 160, 128, 192, 112, 144, 176] * (values["E"] // 8))
        if name == "group_padded_offsets":
            sizes = (sizes + 127) // 128 * 128
        return torch.cat([sizes[:1] * 0, sizes.cumsum(0)]) if "offsets" in name else sizes

    def make(argument: dict[str, Any], shape: list[int]) -> Any:
        if not shape:
            return values[argument["name"]]
        tensor = kept[argument["name"]]
        if argument.get("output"):
            return tensor.zero_()
        if "draw" not in argument:
            return structured(argument["name"], shape)
        kind, parameters = next(iter(argument["draw"].items()))
        first, second = (eval(str(each), {"sqrt": math.sqrt}, values) for each in parameters)
        return (tensor.normal_ if kind == "normal" else tensor.uniform_)(first, second)

    def once() -> float:
        start = time.perf_counter()
        made = [make(*each) for each in arguments]
        formula(*made[: formula.__code__.co_argcount])
        for (argument, _), tensor in zip(arguments, made, strict=True):
            if argument.get("output"):
                assert torch.allclose(tensor.float(), tensor.float(), rtol=1e-2, atol=1e-2)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def against_pytorch(problem: str, repeats: int, rounds: int) -> Iterator[Figure]:
    case = full_cases(problem)[0]
    rows = [
        (work(problem, case["name"], repeats), in_pytorch(problem, case, repeats))
        for _ in range(rounds)
    ]
    peer = statistics.median(theirs for _, theirs in rows)
    for key, name in (("first", f"{problem} {case['name']}"), ("cold", "  with making its memory")):
        ours = statistics.median(own[key] for own, _ in rows)
        text = f"{peer / ours:.1f} × as fast as PyTorch ({ours:.3g} s against {peer:.3g} s)"
        yield Figure(name, text, peer >= 3 * ours if key == "first" else None)


def references(_: Path) -> Iterator[Figure]:
    """Generating, computing the reference and comparing, on each problem's first full case."""
    for each in ((RMSNORM, 200, 7), ("moe", 1, 3), ("mla", 50, 7), ("nsa", 200, 7)):
        yield from against_pytorch(*each)


def descendants(pid: int) -> list[int]:
    lists = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [pid, *(each for child in " ".join(lists).split() for each in descendants(int(child)))]


def proportional_bytes(pid: int) -> int:
    """Of a process and all below it, with shared pages counted once; 0 if one has just ended."""
    try:
        rollups = [Path(f"/proc/{each}/smaps_rollup").read_text() for each in descendants(pid)]
    except OSError:
        return 0
    return sum(1024 * int(text.partition("\nPss:")[2].split()[0]) for text in rollups if text)


def peak_bytes(every_s: float, *arguments: object) -> int:
    """Of a test-mode run, which must be accepted."""
    command = [str(part) for part in (KJUDGE, "run", *arguments, "--mode", "test")]
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, proportional_bytes(process.pid))
            time.sleep(every_s)
    assert process.returncode == 0, command
    return peak


def largest(folder: Path) -> Iterator[Figure]:
    """The largest cases on cpu: the memory of a test run, and the work of one more call."""
    limits = settings_file(folder, limits={"call_s": 60})
    for problem, name in LARGEST.items():
        (case,) = (each for each in full_cases(problem) if each["name"] == name)
        tensors = sum(
            math.prod(shape) * ITEM_BYTES[argument["type"]]
            for argument, shape in shapes_of(problem, case)
            if shape
        )
        start = time.perf_counter()
        options = ("--suite", "full", "--case", name, "--config", limits)
        peak = peak_bytes(0.2, problem, example(problem), *options)
        took = time.perf_counter() - start
        text = f"{peak / tensors:.2f} × the tensors' {tensors / 1e9:.1f} GB, in {took:.0f} s"
        yield Figure(f"memory of {problem} {name}", text, peak <= 1.3 * tensors)
    times = work("moe", LARGEST["moe"], 2)
    yield ratio("one more call of that moe", times["again"], times["cold"], "the first", 0.05)


def scaling(folder: Path) -> Iterator[Figure]:
    """Ten times the rows of fused_add_rmsnorm, in test mode and already built."""
    cases = [{"name": f"rows{rows}", "values": {"B": rows, "H": 4096}} for rows in (4000, 40000)]
    problem = copy_problem(RMSNORM, folder / "tall", suites={"small": {"cases": cases}})
    few, many = ((problem, example(RMSNORM), "--case", str(case["name"])) for case in cases)
    short, long = in_turns(
        5,
        lambda: seconds(KJUDGE, "run", *few, "--mode", "test"),
        lambda: seconds(KJUDGE, "run", *many, "--mode", "test"),
    )
    yield ratio("time", long, short, "that of a tenth", 11)
    small, large = (max(peak_bytes(0, *run) for _ in range(3)) for run in (few, many))
    text = f"{large / small:.2f} × that of a tenth ({large / 1e6:.0f} MB against {small / 1e6:.0f})"
    yield Figure("memory", text, large <= 11 * small)


def scores(folder: Path) -> Iterator[Figure]:
    """What each starter gets in one job, and each C example in the median of five."""
    for problem, least in LEAST_SCORES.items():
        yield Figure(f"{problem}/starter.c", f"{judge(problem, starter(problem))['score']:.0f}")
        five = [judge(problem, example(problem))["score"] for _ in range(5)]
        median = statistics.median(five)
        text = f"{median:.0f}, from {min(five):.0f} to {max(five):.0f}"
        yield Figure(f"{problem}/{example(problem).name}", text, median >= least)


BENCHMARKS = (verdict, sandbox, http, references, largest, scaling, scores)
