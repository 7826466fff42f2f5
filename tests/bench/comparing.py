"""How often `kjudge compare` is right."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from support import ROOT, kjudge, write

RMSNORM = "fused_add_rmsnorm"
FUSED = ROOT / "kernels" / RMSNORM / "examples" / "fused.c"
RUNS, NEEDED = 20, 18

# The kernel, and then a wait for that share of what it took.
STRETCHED = """
#undef run_kernel
#include <time.h>
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}
void run_kernel(void *x, void *r, void *w, void *y, void *out, int64_t B, int64_t H, float eps)
{
    double began = now();
    inner(x, r, w, y, out, B, H, eps);
    for (double until = began + (now() - began) * STRETCH; now() < until;) {
    }
}
"""


def stretched_source(factor: float | str) -> str:
    return f"#define STRETCH {factor}\n#define run_kernel inner\n{FUSED.read_text()}{STRETCHED}"


def stretched(folder: Path, factor: float) -> Path:
    return Path(write(folder / f"stretched_{factor}.c", stretched_source(factor)))


def compare(folder: Path) -> Iterator[Figure]:
    """In 18 of 20 runs, a file does not differ from itself, and a 5% slowdown is found."""
    for name, first, second, expected in (
        ("a file and itself", FUSED, FUSED, "no difference measured"),
        ("5% slower", stretched(folder, 1), stretched(folder, 1.05), "slower"),
    ):
        command = ("compare", RMSNORM, first, second, "--case", "256x1024", "--json")
        found = [json.loads(kjudge(*command).stdout) for _ in range(RUNS)]
        right = sum(run["result"] == expected for run in found)
        ratio = statistics.median(run["ratio"] for run in found)
        margin = statistics.median((run["ci"][1] - run["ci"][0]) / 2 for run in found)
        text = f"'{expected}' in {right} of {RUNS} runs; typically {ratio:.3f} ± {margin:.3f}"
        yield Figure(name, text, right >= NEEDED)
