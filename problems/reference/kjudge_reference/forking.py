"""Gives each job of a batch its own fork of a process that has imported the problem, so that what
the problem's code changes in one job is gone in the next."""

import contextlib
import ctypes
import gc
import os
import select
import signal
import time
from collections.abc import Callable
from pathlib import Path

_OMP_PAUSE_HARD = 2
_THREADS_END_WITHIN_S = 0.1
_MAX_KEPT_KB = 1 << 20


def _status(field: str) -> int:
    return int(Path("/proc/self/status").read_bytes().split(f"\n{field}:".encode())[1].split()[0])


def _has_one_thread() -> bool:
    """A thread that has been joined may take a moment more to end."""
    until = time.monotonic() + _THREADS_END_WITHIN_S
    while _status("Threads") > 1 and time.monotonic() < until:
        time.sleep(0.001)
    return _status("Threads") == 1


def is_possible(last_own_fd: int) -> bool:
    """Threads and a card's driver do not survive a fork. Forks would share an open file or a shared
    mapping, and between jobs the memory belongs to others."""
    # The import may have started PyTorch's threads. An OpenMP before 5.0 cannot end them.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).omp_pause_resource_all(_OMP_PAUSE_HARD)
    others = [fd for fd in os.listdir("/proc/self/fd") if int(fd) > last_own_fd]
    return (
        not any(os.path.lexists(f"/proc/self/fd/{fd}") for fd in others)
        and b" rw-s " not in Path("/proc/self/maps").read_bytes()
        and _status("VmRSS") < _MAX_KEPT_KB
        and _has_one_thread()
    )


def _end_alike(status: int) -> None:
    """The judge sees only how this process ends."""
    if os.WIFSIGNALED(status):
        with contextlib.suppress(OSError):  # SIGKILL has no handler
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


def run_next_job(channel_fd: int, serve_job: Callable[[], None]) -> None:
    """Waits for the job's first request. Returns only if `serve_job` does."""
    gc.freeze()
    select.select([channel_fd], [], [])
    from_fork, to_parent = os.pipe()
    if (fork := os.fork()) == 0:
        serve_job()
        os.write(to_parent, b".")
        os._exit(0)
    _, status = os.waitpid(fork, 0)
    if not select.select([from_fork], [], [], 0)[0]:
        _end_alike(status)
    os.close(from_fork)
    os.close(to_parent)
