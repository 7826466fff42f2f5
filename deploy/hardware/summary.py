"""What the checks found: printed as it comes, and saved each time, in case the run is cut short."""

import json
import textwrap
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

Status = Literal["ok", "warning", "skipped", "failed"]
STATUSES: tuple[Status, ...] = ("ok", "warning", "skipped", "failed")


@dataclass
class Finding:
    status: Status
    detail: str
    figures: dict[str, float] = field(default_factory=dict)


@dataclass
class Check:
    name: str
    run: Callable[[], Finding]
    shares_device: bool = False  # it times nothing, so it may run beside others of its kind


def brief(text: str) -> str:
    """A message may hold a compiler's whole output. summary.json keeps it."""
    return textwrap.shorten(text, 300, placeholder=" ...")


def cell(text: str) -> str:
    return brief(text).replace("|", "\\|")


class Summary:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.host: dict[str, str] = {}
        self.findings: list[tuple[str, str, Finding]] = []
        self.seconds: dict[str, float] = {}  # of each step that has ended
        self.finished = False

    def add(self, step: str, name: str, found: Finding) -> None:
        self.findings.append((step, name, found))
        print(f"{found.status:8} {step:8} {name:44} {brief(found.detail)}", flush=True)
        self.save()

    def count(self, status: Status) -> int:
        return sum(found.status == status for _, _, found in self.findings)

    @property
    def passed(self) -> bool:
        return self.finished and self.count("failed") == 0

    def conclusion(self) -> str:
        word = "passed" if self.passed else "failed" if self.finished else "unfinished"
        counts = ", ".join(f"{self.count(status)} {status}" for status in STATUSES)
        return f"{word} in {sum(self.seconds.values()):.0f} s: {counts}"

    def save(self) -> None:
        checks = [{"step": s, "name": name, **asdict(found)} for s, name, found in self.findings]
        document = {"ok": self.passed, "host": self.host, "seconds": self.seconds, "checks": checks}
        (self.folder / "summary.json").write_text(json.dumps(document, indent=2) + "\n")

        lines = ["# Hardware suite", "", self.conclusion(), ""]
        lines += [f"- {name}: {cell(fact)}" for name, fact in self.host.items()]
        lines += ["", "| step | check | status | |", "|---|---|---|---|"]
        for step, name, found in self.findings:
            lines.append(f"| {step} | {cell(name)} | {found.status} | {cell(found.detail)} |")
        (self.folder / "summary.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
