"""Writes problems whose reference is in PyTorch."""

import json
import textwrap
from pathlib import Path

from support import write

HERE = Path(__file__).parent
QUICK = ("--mode", "test")
NORMAL, POSITIVE = {"normal": [0, 1]}, {"uniform": [0, 1]}
N = {"name": "N", "type": "int64"}


def tensor(name, kind="fp32", shape=("N",), **fields):
    return {"name": name, "type": kind, "shape": shape, **fields}


def output(name, kind="fp32", shape=("N",), **fields):
    return tensor(name, kind, shape, output=True, **fields)


def source(path, text):
    return write(path, textwrap.dedent(text).lstrip("\n"))


def problem(folder, arguments, reference, cases=({"N": 1000},), **fields):
    """`cases` has each one's values. Unless `calls` is given, none is timed."""
    listed = [{"name": f"case{i}", "values": values} for i, values in enumerate(cases)]
    data = {"format": 1, "name": folder.name, "arguments": arguments, "calls": 0}
    data |= {"suites": {"small": {"cases": listed}}} | fields
    write(folder / "problem.json", json.dumps(data))
    source(folder / "reference.py", reference)
    return folder


def accepted(report):
    assert report["verdict"] == "accepted", report["message"] + report["build_log"]
    return report


def wrong(report):
    assert report["verdict"] == "wrong_answer", report["message"] + report["build_log"]
    return report["message"]
