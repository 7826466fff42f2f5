"""Grading on this host, through one `kjudge batch` that all threads share."""

import contextlib
import itertools
import json
import os
import subprocess
import tempfile
import threading
from concurrent.futures import Future
from typing import Any

from .report import JudgeError

Fields = dict[str, Any]


class Local:
    def __init__(self, program: str | None, jobs: int | None, config: str | None) -> None:
        program = program or os.environ.get("KJUDGE_PROGRAM") or "kjudge"
        command = [program, "batch", "-", "--no-resume"]
        command += ["--jobs", str(jobs)] if jobs else []
        command += ["--config", config] if config else []
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
            )
        except OSError as error:
            self._errors.close()
            raise JudgeError(
                f"cannot run {program} ({error.strerror}): put it on PATH, or set KJUDGE_PROGRAM"
            ) from None
        # A write may block until results are read, so the reader never takes the writers' lock.
        self._writing, self._state = threading.Lock(), threading.Lock()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[Fields]] = {}
        self._ending = ""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def has_ended(self) -> bool:
        return bool(self._ending)

    def _read(self) -> None:
        assert self._process.stdout
        try:
            for line in self._process.stdout:
                result = json.loads(line)
                with self._state:
                    waiting = self._waiting.pop(result["id"])
                waiting.set_result(result["report"])
        except (ValueError, KeyError):
            self._process.terminate()
        self._process.stdout.close()
        status = self._process.wait()
        self._errors.seek(0)
        words = self._errors.read()[-1000:].decode(errors="replace").strip()
        self._errors.close()
        with self._state:
            self._ending = f"kjudge batch ended with status {status}: {words}"
            for waiting in self._waiting.values():
                waiting.set_exception(JudgeError(self._ending))

    def _send(self, candidate: Fields) -> Future[Fields]:
        assert self._process.stdin
        line = json.dumps(candidate).encode() + b"\n"
        result: Future[Fields] = Future()
        with self._writing:
            with self._state:
                if self._ending:
                    raise JudgeError(self._ending)
                # A result's id is its line's number, even if the line cannot be read.
                self._waiting[next(self._numbers)] = result
            # If it has ended, the reader says why.
            with contextlib.suppress(OSError, ValueError):
                self._process.stdin.write(line)
                self._process.stdin.flush()
        return result

    def grade(self, candidates: list[Fields]) -> list[Fields]:
        return [result.result() for result in [self._send(each) for each in candidates]]

    def close(self) -> None:
        assert self._process.stdin
        self._process.terminate()
        self._reader.join()
        with self._writing, contextlib.suppress(OSError):
            self._process.stdin.close()
