"""A reward function for verl: custom_reward_function.path=pkg://kjudge.reward, or this file."""

import atexit
import functools
import os
import re
import threading
from collections.abc import Mapping
from typing import Any

# Not relative, since verl may load this file by its path.
from kjudge import Judge, JudgeError

CORRECT = 0.3
MOST_SPEEDUP = 10.0

_FENCE = re.compile(r"[ \t]*```")
_ENTRIES = ("ModelNew", "run_kernel", "custom_kernel")
_starting = threading.Lock()


@functools.cache
def _judge() -> Judge:
    judge = Judge(os.environ.get("KJUDGE_SERVER") or None)
    atexit.register(judge.close)
    return judge


def extract_source(response: str) -> str:
    """After any reasoning, the last fenced block that names an entry point; or the last block; or
    all of the text."""
    answer = response.rpartition("</think>")[2]
    parts: list[list[str]] = [[]]
    for line in answer.splitlines(keepends=True):
        if _FENCE.match(line):
            parts.append([])
        else:
            parts[-1].append(line)
    blocks = ["".join(part) for part in parts[1::2]] or [answer]
    return ([block for block in blocks if any(name in block for name in _ENTRIES)] or blocks)[-1]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any] | None = None,
    **ignored: object,
) -> float:
    """0 unless the response is correct and runs a kernel of its own; then 0.3 plus its speedup, up
    to 10. `ground_truth` names the problem, and extra_info["kjudge"] may hold options.

    A failure of the judge is tried once more and then raised, so it never becomes a reward."""
    given = (extra_info or {}).get("kjudge") or {}
    options = {"require_kernel": True} | {k: v for k, v in given.items() if v is not None}
    with _starting:
        judge = _judge()
    source = extract_source(solution_str)
    report = judge.grade(ground_truth, source, **options)
    if report.judge_failed:
        report = judge.grade(ground_truth, source, **options)
    if report.judge_failed:
        raise JudgeError(report.message)
    if not report.accepted:
        return 0.0
    # A held time is one that the judge does not believe.
    speedup = 0.0 if report.fields.get("held") else report.speedup or 0.0
    return CORRECT + min(speedup, MOST_SPEEDUP)
