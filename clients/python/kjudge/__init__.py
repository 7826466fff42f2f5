"""Grades kernels with kjudge, on this host or on a server.

with Judge() as judge:
    report = judge.grade("level1/19_ReLU.py", source, mode="test")
"""

from .judge import Judge
from .report import JudgeError, Report, fast_p

__all__ = ["Judge", "JudgeError", "Report", "fast_p"]
