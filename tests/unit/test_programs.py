"""Runs each test of the cmocka programs beside this file as a test of its own."""

import functools
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import BUILD

TESTS = [
    (source.stem, name)
    for source in sorted(Path(__file__).parent.glob("test_*.c"))
    for name in re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", source.read_text())
    if name != "name"
]


@functools.cache
def run_program(program):
    return subprocess.run(
        [BUILD / "tests" / "unit" / program],
        env=os.environ | {"CMOCKA_MESSAGE_OUTPUT": "TAP"},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )


@pytest.mark.parametrize(("program", "name"), TESTS)
def test_c(program, name):
    done = run_program(program)
    if skipped := re.search(rf"^skipped {name}: (.*)", done.stdout, re.MULTILINE):
        pytest.skip(skipped[1])
    assert re.search(rf"^ok \d+ - {name}$", done.stdout, re.MULTILINE), done.stdout + done.stderr


@pytest.mark.parametrize("program", sorted({program for program, _ in TESTS}))
def test_c_program_ends_cleanly(program):
    """A sanitizer reports leaks only at exit."""
    done = run_program(program)
    assert done.returncode == 0, done.stdout + done.stderr
