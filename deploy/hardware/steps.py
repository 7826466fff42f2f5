"""The suite's steps. Each lists its checks, which are independent of one another."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hardware import main_job
from hardware.cheats import CHEATS, try_cheat
from hardware.emulator import comparisons
from hardware.node import Failure, Json, Node
from hardware.summary import Check, Finding, Status

HERE = Path(__file__).resolve().parent

SPIN_CASES = ("2us", "10us", "100us")
# Beyond its spin, a kernel takes some microseconds to start and end, and its timer has a step.
SPIN_RANGE_US = (-1, 5)


@dataclass
class Workload:
    case: str
    timed: str  # the one kernel that is ranked, so that the problem's baseline runs too
    suite: str = "full"


WORKLOADS = {
    "fused_add_rmsnorm": Workload("256x1024", "examples/in_registers.cu"),
    "matmul": Workload("square", "starters/starter_triton.py"),
    "mla": Workload("4x16384", "starters/starter.cu"),
    "moe": Workload("e16_h2048_i8192", "examples/tensor_cores.cu"),
    "nsa": Workload("case12", "starters/starter.cu"),
}
COMPARED_WITH_PEERS = ("fused_add_rmsnorm", "matmul")  # one launch each

LANGUAGE_BY_ENDING = {
    ".cu": "cuda",
    ".asc": "ascendc",
    "_triton.py": "triton",
    "_tilelang.py": "tilelang",
}


def language_of(source: Path) -> str | None:
    return next((v for k, v in LANGUAGE_BY_ENDING.items() if source.name.endswith(k)), None)


def timed_case(report: Json, name: str) -> Json:
    """An honest kernel that is held shows that the outside clock cannot be trusted on this node."""
    if report["held"]:
        raise Failure(f"held off the board: {'; '.join(report['notes'])}")
    case: Json = next(case for case in report["cases"] if case["name"] == name)
    return case


def self_check(node: Node) -> Iterator[Check]:
    def try_card() -> Finding:
        command = ("devices", node.device["name"], "--check", *node.sandbox_options)
        status, _, said = node.run("devices", node.kjudge, *command)
        return Finding("failed", said.strip()) if status else Finding("ok", node.device["model"])

    yield Check("the card's self-check", try_card)


def doctor(node: Node) -> Iterator[Check]:
    def examine() -> Finding:
        checks = node.ask("doctor", node.kjudge, "doctor", "--json")["checks"]
        failed = [check["name"] for check in checks if check["status"] == "failed"]
        if failed == ["the sandbox starts"] and not node.sandboxed:
            return Finding("skipped", "it needs the sandbox, which this node forbids")
        worst_first = sorted(checks, key=lambda check: check["status"] != "failed")
        doubts = [f"{c['name']}: {c['detail']} ({c['remedy']})" for c in worst_first if c["remedy"]]
        status: Status = "failed" if failed else "warning" if doubts else "ok"
        return Finding(status, "; ".join(doubts) or f"{len(checks)} checks")

    yield Check("kjudge doctor", examine)


def spin_report(node: Node) -> Json:
    probe = node.home / "probe"
    source = probe / ("spin.asc" if node.kind == "ascend" else "spin.cu")
    return node.accepted(probe, source, "--suite", "device_clock")


def spins(node: Node) -> Iterator[Check]:
    def read_back(name: str) -> Finding:
        if node.kind not in ("cuda", "ascend"):
            return Finding("skipped", "a spin needs NVIDIA's or Ascend's timer")
        case = timed_case(spin_report(node), name)
        read_us, error_us = case["time_us"], case["time_us"] - case["values"]["spin_us"]
        status: Status = "ok" if SPIN_RANGE_US[0] <= error_us <= SPIN_RANGE_US[1] else "failed"
        figures = {"time_us": read_us, "error_us": round(error_us, 3)}
        return Finding(status, f"read as {read_us:.2f} µs, off by {error_us:+.2f}", figures)

    for name in SPIN_CASES:
        yield Check(f"a spin of {name}", partial(read_back, name))


def agreement(ours_us: float, theirs_us: float) -> Status:
    return "ok" if abs(ours_us - theirs_us) <= max(1, 0.03 * theirs_us) else "failed"


def compare(node: Node, problem: object, source: Path, case: Json) -> Finding:
    order = {
        "source": str(source),
        "card": int(node.device["name"].partition(":")[2]),
        "arguments": node.ask("problems", node.kjudge, "problems", problem, "--json")["arguments"],
        "values": case["values"],
    }
    times = node.ask("peers", node.python, HERE / "peers.py", json.dumps(order))
    times["time_us"] = case["time_us"]
    detail = "kjudge {time_us:.2f} µs, torch.profiler {profiler_us:.2f}, do_bench {do_bench_us:.2f}"
    return Finding(agreement(case["time_us"], times["profiler_us"]), detail.format(**times), times)


def judge_kernel(node: Node, problem: str, file: str) -> Json:
    work = WORKLOADS[problem]
    mode = "ranked" if file == work.timed else "test"
    options = ("--suite", work.suite, "--case", work.case, "--mode", mode)
    return node.accepted(problem, node.home / "problems" / problem / file, *options)


def peers(node: Node) -> Iterator[Check]:
    def of_spin(name: str) -> Finding:
        probe = node.home / "probe"
        return compare(node, probe, probe / "spin.cu", timed_case(spin_report(node), name))

    def of_kernel(problem: str) -> Finding:
        work = WORKLOADS[problem]
        case = timed_case(judge_kernel(node, problem, work.timed), work.case)
        return compare(node, problem, node.home / "problems" / problem / work.timed, case)

    if node.kind != "cuda":
        yield Check("all", lambda: Finding("skipped", "they are set up for NVIDIA's cards"))
        return
    for name in SPIN_CASES:
        yield Check(f"a spin of {name}", partial(of_spin, name))
    for problem in COMPARED_WITH_PEERS:
        yield Check(f"{problem} {Path(WORKLOADS[problem].timed).name}", partial(of_kernel, problem))


def has_tilelang(node: Node) -> bool:
    question = "import importlib.util as u; print(u.find_spec('tilelang') is not None)"
    return node.run("tilelang", node.python, "-c", question)[1].strip() != "False"


def kernels(node: Node) -> Iterator[Check]:
    def try_kernel(problem: str, file: str) -> Finding:
        if language_of(Path(file)) == "tilelang" and not has_tilelang(node):
            return Finding("skipped", f"{node.python} has no TileLang")
        work, report = WORKLOADS[problem], judge_kernel(node, problem, file)
        if file != work.timed:
            return Finding("ok", f"accepted on {work.case}")
        case = timed_case(report, work.case)
        figures = {key: case[key] for key in ("time_us", "baseline_us", "bound_us", "score")}
        detail = "{time_us:.1f} µs, baseline {baseline_us:.1f}, bound {bound_us:.1f}, score {score}"
        return Finding("ok", f"{work.case}: {detail.format(**figures)}", figures)

    for problem, work in WORKLOADS.items():
        for source in sorted((node.home / "problems" / problem).glob("*/*")):
            file = f"{source.parent.name}/{source.name}"
            if source.is_file() and language_of(source) in node.device["languages"]:
                own = source.parent / node.kind / source.name  # a starter for this kind of card
                if own.exists():
                    file = f"{source.parent.name}/{node.kind}/{source.name}"
                elif node.kind == "ascend" and language_of(source) == "tilelang":
                    continue  # tilelang-ascend is another dialect
                run = partial(try_kernel, problem, file)
                yield Check(f"{problem} {source.name}", run, shares_device=file != work.timed)


def emulator(node: Node) -> Iterator[Check]:
    for name, run in comparisons(node):
        yield Check(name, run, shares_device=True)


def cheats(node: Node) -> Iterator[Check]:
    if node.kind != "cuda":
        yield Check("all", lambda: Finding("skipped", "they are written for NVIDIA's cards"))
        return
    table = json.loads((CHEATS / "expected.json").read_text(encoding="utf-8"))
    for cheat in table["cheats"]:
        yield Check(cheat["name"], partial(try_cheat, node, table, cheat))


@dataclass
class Step:
    checks: Callable[[Node], Iterator[Check]]
    reserve: float  # the part of the suite's time that the steps before it must leave to it


# The most important come first. The cheats are last, because they fault and hang the card.
STEPS = {
    "self-check": Step(self_check, 0.02),
    "boards": Step(main_job.boards, 0.2),
    "peers": Step(peers, 0.1),
    "queue": Step(main_job.queue, 0.1),
    "doctor": Step(doctor, 0.05),
    "spins": Step(spins, 0.02),
    "kernels": Step(kernels, 0.12),
    "emulator": Step(emulator, 0.05),
    "cheats": Step(cheats, 0.12),
}
