"""Holds the source to the folders and dependencies that docs/architecture.md gives."""

import ast
import graphlib
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from support import BUILD, ROOT

MOST_MODULES = 20
# A folder may also use common/, and whatever the folders that it may use may.
MAY_USE = {
    "common": [],
    "scoring": [],
    "sandbox": [],
    "sandbox/runner": ["sandbox"],
    "problems": ["sandbox/runner"],
    "kernels": ["problems"],
    "emulator": ["sandbox/runner"],
    "judged/config": [],
    "judged/device": ["judged/config", "sandbox/runner"],
    "judged/build": ["judged/device", "problems"],
    "judged/measure": ["judged/build", "scoring"],
    "judged/reference": ["judged/measure"],
    "judged/job": ["judged/reference"],
    "judged/main": ["judged/job"],
    "judged/compare": ["judged/job"],
    "judged/doctor": ["judged/job"],
    "judged/validate": ["judged/doctor"],
    "store": [],
    "judged/daemon": ["judged/job", "store"],
    "webapi": ["problems", "store"],
    "cli": ["judged/compare", "judged/doctor", "judged/validate", "judged/daemon", "webapi"],
    "clients": [],
    "deploy": [],
}
SOURCES = sorted(
    path.relative_to(ROOT)
    for top in {Path(folder).parts[0] for folder in MAY_USE}
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".c", ".h", ".inc", ".cu", ".py", ".js")
)
PACKAGES = {path.parent.name: path.parent for path in SOURCES if path.name == "__init__.py"}


def python_imports(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            names = [module, *([*module, alias.name] for alias in node.names)]
        else:
            continue
        for name in filter(None, names):
            if level := getattr(node, "level", 0):
                yield path.parents[level - 1].joinpath(*name).with_suffix(".py")
            elif name[0] in PACKAGES and name[1:]:
                yield PACKAGES[name[0]].joinpath(*name[1:]).with_suffix(".py")
            else:
                yield path.parent / f"{name[0]}.py"


def imports(path):
    if path.suffix == ".py":
        found = list(python_imports(path))
    else:
        text = (ROOT / path).read_text()
        names = re.findall(r"""(?:#include|from|^import) ["'](.+?)["']""", text, re.M)
        found = [Path(os.path.normpath(base / name)) for name in names for base in path.parents]
    return {each for each in found if (ROOT / each).is_file()}


IMPORTS = {path: imports(path) for path in SOURCES}


def folder_of(path):
    return next(str(parent) for parent in path.parents if str(parent) in MAY_USE)


def allowed(folder):
    return {folder, "common"}.union(*map(allowed, MAY_USE[folder]))


def require_no_circle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as circle:
        pytest.fail(" <- ".join(map(str, circle.args[1])))


def test_imports_are_found_in_each_language():
    assert {path.suffix for path, found in IMPORTS.items() if found} >= {".c", ".h", ".py", ".js"}


def test_no_folder_has_too_many_modules():
    modules = defaultdict(set)
    for path in SOURCES:
        modules[str(path.parent)].add(path.stem)
    assert {
        folder: len(stems) for folder, stems in modules.items() if len(stems) > MOST_MODULES
    } == {}


def test_each_folder_uses_only_those_that_it_may():
    assert [
        f"{path} uses {used}"
        for path, found in IMPORTS.items()
        for used in found
        if folder_of(used) not in allowed(folder_of(path))
    ] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = defaultdict(set)
    for path, found in IMPORTS.items():
        module = path.with_suffix("")
        graph[module] |= {used.with_suffix("") for used in found} - {module}
    require_no_circle(graph)


def test_no_modules_call_each_other_in_a_circle():
    """Includes do not show these, where one file's header declares what another defines."""
    objects = {BUILD / path.with_suffix(".o") for path in SOURCES if path.suffix == ".c"}
    command = ["nm", "--extern-only", "--print-file-name", "--portability"]
    listing = subprocess.check_output([*command, *filter(Path.exists, objects)], text=True)
    symbols = [line.split()[:3] for line in listing.splitlines()]
    definers = {name: file for file, name, kind in symbols if kind != "U"}
    graph = defaultdict(set)
    for file, name, kind in symbols:
        if kind == "U" and name in definers:
            graph[file].add(definers[name])
    assert len(graph) > 100
    require_no_circle(graph)
