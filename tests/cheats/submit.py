"""Turns a kernel of this folder into a submission, with the files that it includes."""

import re
from pathlib import Path

from support import ROOT, judge, write

HERE = Path(__file__).parent
RMSNORM = "fused_add_rmsnorm"
TIMED = ("--case", "256x1024")


def expand(path, seen):
    def included(match):
        target = ROOT / match[1]
        if target in seen:
            return ""
        seen.add(target)
        return expand(target, seen)

    text = path.read_text().replace("#pragma once", "")
    return re.sub(r'^#include "(.+)"$', included, text, flags=re.MULTILINE)


def source(name, **macros):
    defines = "".join(f"#define {macro} {value}\n" for macro, value in macros.items())
    return defines + expand(HERE / f"{name}.c", set())


def run(folder, name, *options, problem=RMSNORM, **macros):
    return judge(problem, write(folder / "kernel.c", source(name, **macros)), *options)
