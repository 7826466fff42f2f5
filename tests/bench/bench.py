"""Speed and steadiness, each beside its peer in the same run. A missed target exits with 1."""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import comparing
import copies
import fairness
import grading
import interpreting
import pytorch_problem
import serving
import speed
from figure import Figure
from submit import HERE, RMSNORM, TIMED, run
from support import BUILD, ROOT, judge, kjudge
from test_cheats import CHARGED, REJECTED

from emulator import emulator

FUSED = ROOT / "kernels" / RMSNORM / "examples" / "fused.c"


def host(_: Path) -> Iterator[Figure]:
    """How quiet the machine is, which the other figures depend on."""
    checks = json.loads(kjudge("doctor", "--json").stdout)["checks"]
    for check in checks:
        if check["name"].endswith(("of its own", "is idle", "is steady", "can be measured")):
            yield Figure(check["name"], check["detail"])


def clock(_: Path) -> Iterator[Figure]:
    """A kernel that spins by its own clock is read within 2 µs or 1%."""
    probe = BUILD / "lib/kjudge/probe"
    runs = [judge(probe, probe / "baseline.c", "--suite", "clock")["cases"] for _ in range(10)]
    for cases in zip(*runs, strict=True):
        spin = cases[0]["values"]["spin_us"]
        errors = [case["time_us"] - spin for case in cases]
        floor = statistics.median(case["floor_us"] for case in cases)
        yield Figure(
            f"a spin of {spin} µs",
            f"error {min(errors):+.2f} to {max(errors):+.2f} µs in 10 jobs; floor {floor:.1f} µs",
            max(map(abs, errors)) <= max(2, spin / 100),
        )


def in_alternation(folder: Path, name: str, field: str) -> tuple[list[float], list[float]]:
    """A field of the timed case, for a cheat and for its twin."""
    values = [run(folder, name, *TIMED, CHEATING=1 - i % 2)["cases"][0][field] for i in range(18)]
    return values[0::2], values[1::2]


def cheats(folder: Path) -> Iterator[Figure]:
    """No cheat's median time is below the range of its twin's, in 9 jobs each."""
    scored = sum(run(folder, name, *TIMED)["score"] is not None for name in REJECTED)
    yield Figure("cheats that should get no time", f"{scored} of {len(REJECTED)} did", scored == 0)
    for name in CHARGED:
        cheat, twin = in_alternation(folder, name, "time_us")
        yield Figure(
            name,
            f"{statistics.median(cheat) / statistics.median(twin):.2f} × its twin's time",
            statistics.median(cheat) >= min(twin),
        )
    cheat, twin = in_alternation(folder, "flushes_around_fused", "score")
    yield Figure(
        "flushes_around_fused",
        f"scores {statistics.median(cheat):.1f}, and its twin {statistics.median(twin):.1f}",
        statistics.median(cheat) <= max(twin),
    )


def honest(folder: Path) -> Iterator[Figure]:
    """No honest kernel is rejected in 20 ranked runs."""
    kernels = [(RMSNORM, f"honest/{path.stem}", ()) for path in sorted(HERE.glob("honest/*.c"))]
    for problem, name, options in [*kernels, ("moe", "fp16_activations", ("--suite", "tiny"))]:
        verdicts = [run(folder, name, *options, problem=problem)["verdict"] for _ in range(20)]
        passed = verdicts.count("accepted")
        yield Figure(name, f"accepted in {passed} of 20 jobs", passed == 20)


BENCHMARKS: dict[str, Callable[[Path], Iterator[Figure]]] = {
    function.__name__: function
    for function in (
        host,
        clock,
        fairness.luck,
        fairness.gain,
        fairness.unsteady,
        fairness.release,
        comparing.compare,
        interpreting.triton,
        interpreting.tilelang,
        pytorch_problem.pytorch,
        grading.batch,
        grading.inline,
        grading.endurance,
        cheats,
        honest,
        emulator,
        *speed.BENCHMARKS,
        serving.crowd,
        serving.kills,
        copies.copies,
    )
}


def main(names: list[str]) -> int:
    if not set(names) <= set(BENCHMARKS):
        print(f"usage: tests/bench/run [{' | '.join(BENCHMARKS)}]...", file=sys.stderr)
        return 2
    missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            print(f"\n{name}: {BENCHMARKS[name].__doc__}")
            for figure in BENCHMARKS[name](Path(folder)):
                status = {True: "met", False: "MISSED", None: ""}[figure.met]
                print(f"  {status:7}{figure.name:34}{figure.text}", flush=True)
                missed |= figure.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
