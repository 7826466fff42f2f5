"""The search for copied solutions, in a class and in one ten times as large."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import solutions
from course import Course
from figure import Figure


def search(folder: Path, size: int) -> tuple[float, int, bool]:
    """Seconds, peak KB of the server and the detector together, and whether the copies led."""
    folder.mkdir()
    sources, planted = solutions.a_class(size, copies=size // 30)
    course = Course(folder)
    with course:
        course.add_contest()
        course.organise("PATCH", "/devices/node", in_service=False, reason="withdrawn")
        for user, source in sources.items():
            course.submit(course.token(user), source.encode())
    # GNU time notes the detector's peak at each of its runs.
    peaks = folder / "peaks"
    shim = folder / "sim_c++"
    shim.write_text(f'#!/bin/sh\nexec /usr/bin/time -a -o {peaks} -f %M /usr/bin/sim_c++ "$@"\n')
    shim.chmod(0o755)
    course.wrapper = ["env", f"PATH={folder}:{os.environ['PATH']}"]
    with course:
        start = time.perf_counter()
        pairs = course.ask("/contests/lab/similar")["pairs"]
        elapsed = time.perf_counter() - start
        status = Path(f"/proc/{course.process.pid}/status").read_text()
    own_kb = int(status.partition("VmHWM:")[2].split()[0])
    leaders = {frozenset(pair["users"]) for pair in pairs[: len(planted)]}
    return elapsed, own_kb + max(map(int, peaks.read_text().split())), leaders == planted


def copies(folder: Path) -> Iterator[Figure]:
    """Planted copies lead among 300 in a minute; 3,000 take at most 15 times the memory."""
    seconds, small_kb, found = search(folder / "small", 300)
    text = f"{seconds:.1f} s, {small_kb / 1024:.0f} MB; planted pairs first: {found}"
    yield Figure("300 solutions", text, found and seconds <= 60)
    seconds, large_kb, found = search(folder / "large", 3000)
    text = f"{seconds:.1f} s, {large_kb / small_kb:.1f} × the memory; planted pairs first: {found}"
    yield Figure("3,000 solutions", text, found and large_kb <= 15 * small_kb)
