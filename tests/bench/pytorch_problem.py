"""What a job on a problem in PyTorch costs, beside the same work in one process."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from figure import Figure, in_turns, seconds
from support import KJUDGE, write

ROWS, COLUMNS = 4096, 4096
WARMUPS, CALLS = 3, 20

REFERENCE = """
import torch

def run_kernel(gate, up, out, M, N):
    torch.mul(torch.nn.functional.silu(gate), up, out=out)
"""
KERNEL = """
import torch

def run_kernel(gate, up, out, M, N):
    torch.sigmoid(gate, out=out).mul_(gate).mul_(up)
"""
# A job calls the baseline at least twice, as a control.
PLAIN = f"""
import sys, torch, kernel, reference

M, N = int(sys.argv[1]), {COLUMNS}
for call in range({WARMUPS + CALLS}):
    gate, up = torch.randn(M, N), torch.randn(M, N)
    got, expected = torch.full((M, N), torch.nan), torch.full((M, N), torch.nan)
    kernel.run_kernel(gate, up, got, M, N)
    reference.run_kernel(gate, up, expected, M, N)
    assert torch.allclose(got, expected, rtol=1e-4, atol=1e-4)
    if call < 2:
        reference.run_kernel(gate, up, expected, M, N)
"""


def write_problem(folder: Path) -> None:
    form = {"type": "fp32", "shape": ["M", "N"]}
    arguments: list[dict[str, object]] = [
        {"name": name, "draw": {"normal": [0, 1]}, **form} for name in ("gate", "up")
    ]
    arguments += [{"name": "out", "output": True, **form}]
    arguments += [{"name": name, "type": "int64"} for name in "MN"]
    case = {"name": "only", "values": {"M": 1, "N": COLUMNS}, "warmups": WARMUPS, "calls": CALLS}
    data = {"format": 1, "name": "swiglu", "arguments": arguments}
    write(folder / "problem.json", json.dumps(data | {"suites": {"small": {"cases": [case]}}}))
    for name, text in (("reference", REFERENCE), ("kernel", KERNEL), ("plain", PLAIN)):
        write(folder / f"{name}.py", text)


def family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(int(child))


def resident_mb(pid: int) -> float:
    """With its descendants. The judge maps all that they share, so the largest share counts."""
    private_kb = shared_kb = 0
    for member in family(pid):
        with suppress(OSError, KeyError):
            lines = Path(f"/proc/{member}/status").read_text().splitlines()
            status = dict(line.split()[:2] for line in lines if line.startswith("Rss"))
            private_kb += int(status["RssAnon:"])
            shared_kb = max(shared_kb, int(status["RssShmem:"]))
    return (private_kb + shared_kb) / 1024


def peak_mb(*command: str | Path) -> float:
    most = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, resident_mb(process.pid))
            time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return most


def pytorch(folder: Path) -> Iterator[Figure]:
    """A ranked job takes at most 1.5 times a plain script, and 3 times its tensors' memory."""
    write_problem(folder)

    def job(rows: int) -> tuple[str | Path, ...]:
        return KJUDGE, "run", folder, folder / "kernel.py", "--device", "cpu", "--set", f"M={rows}"

    # The larger job also calibrates, as a host does once.
    beyond_mb = peak_mb(*job(ROWS)) - peak_mb(*job(1))
    tensors_mb = 3 * 4 * ROWS * COLUMNS / 2**20
    text = f"{beyond_mb / tensors_mb:.2f} × its {tensors_mb:.0f} MB of tensors, beyond a tiny job's"
    yield Figure("a ranked job's peak memory", text, beyond_mb <= 3 * tensors_mb)
    ours, plain = in_turns(
        1,
        lambda: seconds(*job(ROWS)),
        lambda: seconds(sys.executable, folder / "plain.py", str(ROWS)),
    )
    text = f"{ours / plain:.2f} × a plain script ({ours:.1f} s against {plain:.1f} s)"
    yield Figure("a ranked job's time", text, ours <= 1.5 * plain)
