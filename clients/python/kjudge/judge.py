"""The same calls for this host and for a server."""

import os
import re
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .local import Fields, Local
from .paths import Problem, Source, for_host, for_server
from .remote import Remote
from .report import JudgeError, Report

Candidate = tuple[Problem, Source] | tuple[Problem, Source, Mapping[str, Any]]

# JSON for the judge holds neither, and a model may write anything.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def _as_option(value: Any) -> Any:
    """A table's row has a None for each size that only other rows set."""
    if isinstance(value, Mapping):
        return {name: each for name, each in value.items() if each is not None}
    return os.path.abspath(value) if isinstance(value, Path) else value


class Judge:
    """Grades on this host or, given a URL, on a server. Any number of threads may share one.

    `token` defaults to $KJUDGE_TOKEN. The rest is for this host: `jobs` and `config` are those of
    `kjudge batch`, and `program` defaults to $KJUDGE_PROGRAM, or else kjudge on PATH."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        jobs: int | None = None,
        config: str | os.PathLike[str] | None = None,
        program: str | os.PathLike[str] | None = None,
    ) -> None:
        self._url, self._token = url, token or os.environ.get("KJUDGE_TOKEN", "")
        if url and not (url.startswith(("http://", "https://")) and self._token):
            raise ValueError("a server needs an http:// or https:// URL, and a token")
        self._jobs = jobs
        self._config = os.path.abspath(config) if config else None
        self._program = os.fspath(program) if program else None
        self._lock, self._pid = threading.Lock(), os.getpid()
        self._backend: Local | Remote | None = None
        self._is_closed = False

    def _leave_parents(self) -> None:
        """A fork has the parent's pipes, but not the thread that reads them."""
        if self._pid != os.getpid():
            self._lock, self._backend, self._pid = threading.Lock(), None, os.getpid()

    def _open(self) -> Local | Remote:
        self._leave_parents()
        with self._lock:
            if self._is_closed:
                raise JudgeError("this Judge is closed")
            if self._backend and self._backend.has_ended:
                self._backend.close()
                self._backend = None
            if not self._backend:
                self._backend = (
                    Remote(self._url, self._token)
                    if self._url
                    else Local(self._program, self._jobs, self._config)
                )
            return self._backend

    def _describe(self, candidate: Candidate, options: Mapping[str, Any]) -> Fields:
        problem, source = candidate[:2]
        if isinstance(source, str):
            source = _NOT_TEXT.sub("\ufffd", source)
        own = candidate[2] if len(candidate) == 3 else {}
        fields = {
            name.replace("_", "-"): _as_option(value)
            for name, value in (*options.items(), *own.items())
            if value is not None and name != "id"
        }
        if "seed" in fields:
            fields["seed"] = str(fields["seed"])
        return fields | (for_server if self._url else for_host)(problem, source)

    def grade(self, problem: Problem, source: Source, **options: Any) -> Report:
        """`problem` is a name or a path. `source` is the text, or a Path of a file or a folder.
        The options are those of `kjudge run`: mode="test", require_kernel=True, set={"N": 8}."""
        return self.grade_many([(problem, source)], **options)[0]

    def grade_many(self, candidates: Iterable[Candidate], **options: Any) -> list[Report]:
        """Grades them side by side, and returns the reports in their order. Each is (problem,
        source) or (problem, source, options)."""
        described = [self._describe(candidate, options) for candidate in candidates]
        return [Report.from_json(fields) for fields in self._open().grade(described)]

    def close(self) -> None:
        """Ends what still runs on this host."""
        self._leave_parents()
        with self._lock:
            backend, self._backend, self._is_closed = self._backend, None, True
        if backend:
            backend.close()

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
