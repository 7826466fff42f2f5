"""The main job: kernels sent over HTTP are ranked on the card, soon, steadily and back to back."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from hardware.node import Failure, Json, Node
from hardware.server import Job, Look, Server, serving
from hardware.summary import Check, Finding, Status

RMSNORM = "fused_add_rmsnorm"
PROBLEMS = (RMSNORM, "moe", "mla", "matmul", "nsa")
# By kind of card and problem. The rest get the Triton starter.
KERNELS = {
    ("cuda", RMSNORM): "examples/in_registers.cu",
    ("cuda", "moe"): "examples/tensor_cores.cu",
    ("maca", RMSNORM): "starters/starter.cu",
    ("ascend", RMSNORM): "starters/starter.asc",
}
LONGEST_JOB_S = {"moe": 20, "mla": 20}
BEYOND_COMPILER_S = 5  # for fused_add_rmsnorm
QUEUED_JOBS = 10
MOST_DEVIATION = 0.5
MOST_IDLE_S = 0.25  # a few looks, for the moments between one job and the next
THROUGH_THE_HOST = "through the host"  # in a note, only on a kind of card that can share
ON_CARD = {"measuring", "checking", "timing"}


def kernel_for(node: Node, problem: str) -> Path:
    file = KERNELS.get((node.kind, problem), "starters/starter_triton.py")
    return node.own_kernels.get(problem) or node.home / "problems" / problem / file


def ranked(job: Job) -> Json:
    if job.report["verdict"] != "accepted":
        raise Failure(f"{job.report['verdict']}: {job.report['message']}")
    if job.report["held"]:
        raise Failure(f"held off the board: {'; '.join(job.report['notes'])}")
    return job.report


def require_tensors_on_card(report: Json) -> None:
    """A job falls back on copies by itself, and a small one would still be in time."""
    for note in report["notes"]:
        if THROUGH_THE_HOST in note:
            raise Failure(note)


def judge_alone(server: Server, problem: str) -> tuple[Job, float]:
    """The job, and the seconds that it spent building."""
    job = server.submit(problem, kernel_for(server.node, problem))
    looks = server.finish([job])
    ranked(job)
    return job, sum(b[0] - a[0] for a, b in pairwise(looks) if "building" in a[1])


def reaches_board(server: Server, problem: str) -> Finding:
    """A board's first job also calibrates it, so a time limit is held against a second."""
    first, _ = judge_alone(server, problem)
    if not server.ask(f"/problems/{problem}/leaderboard")["entries"]:
        raise Failure("accepted, but not on its board")
    require_tensors_on_card(first.report)
    detail = f"score {first.report['score']} in {first.seconds:.1f} s"
    figures = {"score": first.report["score"], "first_s": first.seconds}
    if problem != RMSNORM and problem not in LONGEST_JOB_S:
        return Finding("ok", detail, figures)
    again, building_s = judge_alone(server, problem)
    require_tensors_on_card(again.report)
    limit_s = LONGEST_JOB_S.get(problem, building_s + BEYOND_COMPILER_S)
    return Finding(
        "ok" if again.seconds < limit_s else "failed",
        f"{detail}, then in {again.seconds:.1f} s against a limit of {limit_s:.1f}",
        figures | {"seconds": again.seconds, "building_s": building_s, "limit_s": limit_s},
    )


def idle_behind_compiler_s(looks: list[Look]) -> float:
    """From the first job's turn on the card: the time with a job building and none on the card."""
    start = next((i for i, (_, stages) in enumerate(looks) if ON_CARD & set(stages)), None)
    if start is None:
        raise Failure("no job was seen on the card")
    return sum(
        until - at
        for (at, stages), (until, _) in pairwise(looks[start:])
        if "building" in stages and not ON_CARD & set(stages)
    )


def with_server(node: Node, checks: Callable[[Server], Iterator[Check]]) -> Iterator[Check]:
    if not node.sandboxed:
        yield Check("all", lambda: Finding("skipped", "a server needs the sandbox"))
        return
    with serving(node) as server:
        yield from checks(server)


def board_checks(server: Server) -> Iterator[Check]:
    for problem in PROBLEMS:
        name = f"{problem} {kernel_for(server.node, problem).name}"
        yield Check(name, partial(reaches_board, server, problem))


def queue_checks(server: Server) -> Iterator[Check]:
    jobs: list[Job] = []
    looks: list[Look] = []

    def deviation() -> Finding:
        judge_alone(server, RMSNORM)  # calibrates the board
        began = time.monotonic()
        jobs.extend(
            server.submit(RMSNORM, kernel_for(server.node, RMSNORM)) for _ in range(QUEUED_JOBS)
        )
        looks.extend(server.finish(jobs))
        scores = [ranked(job)["score"] for job in jobs]
        mean, spread = statistics.fmean(scores), statistics.stdev(scores)
        figures = {"mean": mean, "deviation": spread, "seconds": time.monotonic() - began}
        detail = "{mean:.2f} ± {deviation:.2f}, in {seconds:.0f} s".format(**figures)
        return Finding("ok" if spread < MOST_DEVIATION else "failed", detail, figures)

    def idleness() -> Finding:
        idle_s = idle_behind_compiler_s(looks)
        status: Status = "ok" if idle_s <= MOST_IDLE_S else "failed"
        return Finding(status, f"idle for {idle_s:.2f} s while a job built", {"idle_s": idle_s})

    yield Check(f"a score's deviation over {QUEUED_JOBS} jobs", deviation)
    yield Check("the card waits for no compiler", idleness)


def boards(node: Node) -> Iterator[Check]:
    return with_server(node, board_checks)


def queue(node: Node) -> Iterator[Check]:
    return with_server(node, queue_checks)
