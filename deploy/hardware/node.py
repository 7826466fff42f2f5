"""Runs kjudge and other programs on the node under test, each within the time that is left."""

import json
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# So that one hang leaves time for the rest of its step.
LONGEST_COMMAND_S = 120
# Most jobs here only have to be accepted, so their timing is cut short.
SETTINGS = {"limits": {"timing_s": 3}}


class Failure(Exception):
    """One check has failed, and the message says why."""


class NoTime(Failure):
    pass


@dataclass
class Node:
    kjudge: Path
    python: str
    device: Json  # as `kjudge devices` describes it
    sandboxed: bool
    folder: Path
    suite: str = "full"  # of the jobs that are sent over HTTP
    own_kernels: dict[str, Path] = field(default_factory=dict)  # to send, by problem
    deadline: float = float("inf")  # of the present step, by time.monotonic
    reports: dict[tuple[str, ...], Json | Failure] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (self.folder / "logs").mkdir(parents=True, exist_ok=True)
        (self.folder / "settings.json").write_text(json.dumps(SETTINGS))

    @property
    def home(self) -> Path:
        return self.kjudge.parent.parent / "lib" / "kjudge"

    @property
    def kind(self) -> str:
        return str(self.device["name"]).partition(":")[0]

    @property
    def sandbox_options(self) -> list[str]:
        return [] if self.sandboxed else ["--no-sandbox"]

    def run(self, label: str, *command: object) -> tuple[int, str, str]:
        """The exit status, stdout and stderr, which are also kept under logs/."""
        seconds = min(LONGEST_COMMAND_S, self.deadline - time.monotonic())
        if seconds <= 0:
            raise NoTime("not run, since its step had no time left: raise --minutes")
        words = [str(word) for word in command]
        stem = tempfile.mkdtemp(prefix=f"{label}-", dir=self.folder / "logs")
        line, out, err = (Path(stem, name) for name in ("command", "stdout", "stderr"))
        line.write_text(shlex.join(words) + "\n")
        with out.open("wb") as stdout, err.open("wb") as stderr:
            child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        try:
            status = child.wait(seconds)
        except subprocess.TimeoutExpired:
            raise Failure(f"stopped after {seconds:.0f} s; see {stem}") from None
        finally:
            child.kill()  # with no wait: a process that hangs inside a driver may never end
        return status, out.read_text(errors="replace"), err.read_text(errors="replace")

    def ask(self, label: str, *command: object) -> Json:
        """The JSON that a command prints, whatever its exit status."""
        status, out, err = self.run(label, *command)
        try:
            answer: Json = json.loads(out)
        except ValueError:
            last_line = err.strip().rpartition("\n")[2]
            raise Failure(f"exit status {status}: {last_line}") from None
        return answer

    def judge(self, problem: object, source: Path, *options: object) -> Json:
        """The report of `kjudge run` on the device. Steps that ask for the same job share it."""
        job = tuple(str(word) for word in (problem, source, *options))
        if job not in self.reports:
            try:
                self.reports[job] = self.ask(
                    f"{Path(job[0]).name}-{source.name}",
                    *(self.kjudge, "run", *job, "--json", "--device", self.device["name"]),
                    *("--config", self.folder / "settings.json", *self.sandbox_options),
                )
            except NoTime:
                raise  # a later step may have some
            except Failure as failure:
                self.reports[job] = failure  # a hang is waited for once
        report = self.reports[job]
        if isinstance(report, Failure):
            raise report
        return report

    def accepted(self, problem: object, source: Path, *options: object) -> Json:
        report = self.judge(problem, source, *options)
        if report["verdict"] != "accepted":
            raise Failure(f"{report['verdict']}: {report['message']}")
        return report
