"""The command line, and the loop that keeps each check's failure to itself."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hardware.main_job import PROBLEMS
from hardware.node import Failure, Json, Node
from hardware.steps import STEPS, Step
from hardware.summary import Check, Finding, Summary

ROOT = Path(__file__).resolve().parents[2]
EXIT_FAILED, EXIT_USAGE, EXIT_NO_DEVICE = 1, 2, 3
MOST_JOBS_AT_ONCE = 4  # each holds a PyTorch, and up to 2 GB of the card

LIST_VERSIONS = """
import importlib.metadata as m, platform
names = {"torch", "torch_npu", "torch-npu", "triton", "tilelang"}
found = sorted(f"{d.name} {d.version}" for d in m.distributions() if d.name in names)
print(platform.python_version(), *found, sep=", ")
"""


def find_kjudge() -> str | None:
    """In a bundle, in a source tree's build, or on PATH."""
    folders = [str(ROOT / "bin"), str(ROOT / "build" / "bin"), os.environ.get("PATH", "")]
    return shutil.which("kjudge", path=os.pathsep.join(folders))


def parse(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="hardware-suite", description="Tries kjudge on a real accelerator."
    )
    add = parser.add_argument
    add("--device", help="such as cuda:1; by default, the first accelerator")
    add("--no-sandbox", action="store_true", help="for a node that forbids namespaces")
    add("--out", type=Path, default=Path("hardware-results"), help="the folder for the summary")
    add("--only", action="append", choices=STEPS, help="run this step; may be repeated")
    add("--minutes", type=float, default=20, help="the time for all steps (20)")
    add(
        "--kernel",
        action="append",
        default=[],
        metavar="PROBLEM=PATH",
        help="send this one over HTTP",
    )
    add("--suite", default="full", help="of the jobs that are sent over HTTP (full)")
    add("--kjudge", default=find_kjudge(), help="the program to try")
    options = parser.parse_args(words)
    if not options.minutes > 0:
        parser.error("--minutes must be above 0")
    options.kernel = {p: Path(file) for p, _, file in (k.partition("=") for k in options.kernel)}
    if any(p not in PROBLEMS or not file.exists() for p, file in options.kernel.items()):
        parser.error("--kernel takes a shipped problem and a file or folder, as in moe=solution.py")
    if not (found := shutil.which(options.kjudge or "kjudge")):
        parser.error("kjudge was not found: name it with --kjudge")
    options.kjudge = Path(found).resolve()
    return options


def find_device(kjudge: Path, name: str | None) -> Json:
    command = [str(kjudge), "devices", "--json", *(["--", name] if name else [])]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120)
    if done.returncode != 0:
        raise Failure(done.stderr.strip().removeprefix("kjudge: "))
    cards: list[Json] = [d for d in json.loads(done.stdout)["devices"] if d["clock"] == "device"]
    if not cards:
        missing = f"{name} is no accelerator" if name else "this node has no accelerator"
        raise Failure(f"{missing}; 'kjudge devices cuda:0' says why a card is not found")
    return cards[0]


def describe_host(node: Node) -> dict[str, str]:
    facts = {
        "date": time.strftime("%Y-%m-%d"),
        "device": f"{node.device['name']}, {node.device['model']}, {node.device['architecture']}",
        "timing method": node.device["timing_method"],
        "sandbox": "yes" if node.sandboxed else "no",
        "system": f"{platform.platform()}, {len(os.sched_getaffinity(0))} cores",
    }
    card_facts = "--query-gpu=name,driver_version,clocks.max.sm,power.limit"
    commands: dict[str, list[object]] = {
        "kjudge": [node.kjudge, "--version"],
        "python": [node.python, "-c", LIST_VERSIONS],
        "nvidia-smi": ["nvidia-smi", card_facts, "--format=csv,noheader"],
        "nvcc": ["nvcc", "--version"],
    }
    for name, command in commands.items():
        node.deadline = time.monotonic() + 10
        with suppress(OSError, Failure):  # the steps say what a missing tool costs
            lines = node.run(name, *command)[1].splitlines()
            facts[name] = "; ".join(lines[-1:] if name == "nvcc" else dict.fromkeys(lines))
    return facts


def attempt(check: Check) -> Finding:
    try:
        return check.run()
    except Failure as failure:
        return Finding("failed", str(failure))
    except Exception as error:  # a report of an unforeseen form must not end the suite
        return Finding("failed", f"{type(error).__name__}: {error}")


def run_step(node: Node, name: str, step: Step, summary: Summary) -> None:
    """A check that times something runs as it is listed, while the step keeps up what it needs."""
    sharing: list[Check] = []
    try:
        for check in step.checks(node):
            if check.shares_device:
                sharing.append(check)
            else:
                summary.add(name, check.name, attempt(check))
    except Exception as error:
        summary.add(name, "its list of checks", Finding("failed", repr(error)))
    with ThreadPoolExecutor(min(MOST_JOBS_AT_ONCE, len(os.sched_getaffinity(0)))) as pool:
        for check, found in zip(sharing, pool.map(attempt, sharing), strict=True):
            summary.add(name, check.name, found)


def run_steps(node: Node, steps: dict[str, Step], end: float, summary: Summary) -> None:
    seconds = end - time.monotonic()
    reserved = sum(step.reserve for step in steps.values())
    for name, step in steps.items():
        began = time.monotonic()
        reserved -= step.reserve
        node.deadline = end - seconds * reserved
        run_step(node, name, step, summary)
        summary.seconds[name] = round(time.monotonic() - began, 1)
    summary.finished = True
    summary.save()


def main(words: list[str] | None = None) -> int:
    options = parse(words)
    end = time.monotonic() + 60 * options.minutes
    # So that the judge and its peers use one PyTorch.
    python = os.environ["KJUDGE_PYTHON"] = os.environ.get("KJUDGE_PYTHON") or sys.executable
    try:
        device = find_device(options.kjudge, options.device)
        node = Node(options.kjudge, python, device, not options.no_sandbox, options.out.resolve())
    except (Failure, OSError, subprocess.TimeoutExpired) as error:
        print(f"hardware-suite: {error}", file=sys.stderr)
        return EXIT_USAGE if isinstance(error, OSError) else EXIT_NO_DEVICE

    node.suite, node.own_kernels = options.suite, options.kernel
    summary = Summary(node.folder)
    summary.host = describe_host(node)
    print(summary.host["device"], flush=True)
    steps = {name: step for name, step in STEPS.items() if name in (options.only or STEPS)}
    run_steps(node, steps, end, summary)
    print(f"\n{summary.conclusion()}; see {options.out / 'summary.md'}")
    return 0 if summary.passed else EXIT_FAILED
