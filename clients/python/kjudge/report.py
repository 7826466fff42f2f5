"""What the judge found."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


class JudgeError(Exception):
    """The judge could not be reached, or gave no verdict. The candidate is not to blame."""


@dataclass(frozen=True)
class Report:
    """A report of docs/report.md. `report["cases"]` reads any of its `fields`."""

    verdict: str
    message: str
    speedup: float | None  # None unless it was accepted and timed
    score: float | None
    own_kernels: int | None
    library_operators: list[str] | None
    fields: dict[str, Any] = field(repr=False)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Report":
        return cls(
            fields["verdict"],
            fields.get("message") or "",
            fields.get("speedup"),
            fields.get("score"),
            fields.get("own_kernels"),
            fields.get("library_operators"),
            fields,
        )

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    @property
    def accepted(self) -> bool:
        return self.verdict == "accepted"

    @property
    def judge_failed(self) -> bool:
        """Whether the report says nothing about the candidate."""
        return self.verdict in ("judge_error", "cancelled")


def fast_p(reports: Iterable[Report], p: float = 1) -> float:
    """The share of candidates that are correct and over p times as fast as the baseline. fast_0
    needs no time. The judge's failures are left out."""
    judged = [report for report in reports if not report.judge_failed]
    if not judged:
        raise ValueError("no candidate was judged")
    return sum(r.accepted and (p == 0 or (r.speedup or 0) > p) for r in judged) / len(judged)
