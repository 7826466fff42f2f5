"""Runs the built kjudge as a user would."""

import atexit
import contextlib
import functools
import itertools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KJUDGE_BUILD", ROOT / "build")).resolve()
KJUDGE = BUILD / "bin" / "kjudge"
PROBLEMS = sorted(path.parent.name for path in (ROOT / "problems").glob("*/problem.json"))

EXIT_STATUS = {"accepted": 0, "judge_error": 3, "compiled": 4}

# Wherever a test's own settings are silent. conftest.py fills it in, so the benchmarks have none.
LIMITS = {}


def with_limits(settings):
    return settings | {"limits": LIMITS | settings.get("limits", {})}


@functools.cache
def limits_file():
    """Any user can read it, and it lasts, since a report's replay command names it."""
    with tempfile.NamedTemporaryFile("w", suffix=".json", delete=False) as settings:
        json.dump(with_limits({}), settings)
    os.chmod(settings.name, 0o644)
    atexit.register(os.unlink, settings.name)
    return settings.name


def kjudge(*arguments, program=KJUDGE, timeout=900, **options):
    words = [program, *map(str, arguments)]
    is_timed = words[1:2] == ["run"] and ("--mode", "test") not in itertools.pairwise(words)
    if LIMITS and is_timed and "--config" not in words:
        words[2:2] = ["--config", limits_file()]
    return subprocess.run(words, capture_output=True, text=True, timeout=timeout, **options)


def judge(problem, *arguments, **options):
    """The report of `kjudge run`, once its exit status is seen to match the verdict."""
    done = kjudge("run", problem, *arguments, "--json", **options)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == EXIT_STATUS.get(report["verdict"], 1), done.stderr
    return report


def slow_calibration(report):
    """A job's `baselines` for the cases of that report. No host seems busy beside them."""
    return [
        {key: case[key] for key in ("name", "flops", "bytes")} | {"baseline_us": 1e8}
        for case in report["cases"]
    ]


def starter(problem):
    return ROOT / "kernels" / problem / "starters" / "starter.c"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def copy_problem(problem, folder, **fields):
    """A copy of a shipped problem at `folder`, with some fields of problem.json replaced."""
    shutil.copytree(BUILD / "lib/kjudge/problems" / problem, folder)
    data = json.loads((folder / "problem.json").read_text())
    write(folder / "problem.json", json.dumps(data | fields))
    return folder


def settings_file(folder, **settings):
    return write(folder / "settings.json", json.dumps(with_limits(settings)))


def zeros_kernel(problem):
    """Sets every element of every output to zero."""
    described = json.loads(kjudge("problems", problem, "--json").stdout)
    body = "".join(
        f"memset({a['name']}, 0, sizeof *{a['name']} * ({') * ('.join(a['shape'])}));\n"
        for a in described["arguments"]
        if a["role"] == "output"
    )
    head = "#include <stdint.h>\n#include <string.h>\ntypedef _Float16 f16;\n"
    return f"{head}{described['signature'].rstrip(';')}\n{{\n{body}}}\n"


@contextlib.contextmanager
def with_programs(**scripts):
    """An environment in which these scripts come first on PATH."""
    # Not under pytest's folder, which the user nobody cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        for name, script in scripts.items():
            write(Path(folder) / name, script).chmod(0o755)
        yield os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def altered_bubblewrap(mounts):
    """An environment in which every sandbox gets these mounts too."""
    script = f"""#!/bin/bash
        for argument; do
            [[ $argument == --remount-ro ]] && options+=({mounts})
            options+=("$argument")
        done
        exec {shutil.which("bwrap")} "${{options[@]}}"
    """
    return with_programs(bwrap=script)
