"""Runs the emulator's test kernels on the card and on emu, and compares the verdicts."""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from hardware.node import Json, Node
from hardware.summary import Finding

PROGRAMS = Path(__file__).resolve().parents[2] / "tests" / "emu" / "programs"


def conclude(on_emu: Json, on_card: Json, is_race: bool = False) -> Finding:
    """A card may get the right answer from a kernel with a race, which the emulator never does."""
    emu, card = on_emu["verdict"], on_card["verdict"]
    if emu == card and emu in ("accepted", "wrong_answer", "runtime_error"):
        return Finding("ok", f"{emu} on both")
    detail = f"{emu} on emu, and {card} on the card: {on_card['message'] or on_emu['message']}"
    is_luck = is_race and (emu, card) == ("wrong_answer", "accepted")
    return Finding("warning" if is_luck else "failed", detail)


def judge_on_both(node: Node, problem: object, source: Path, *options: str) -> tuple[Json, Json]:
    options = (*options, "--mode", "test")
    arch = "sm_80" if node.device["architecture"].startswith("sm_8") else "sm_90"
    command = (node.kjudge, "run", problem, source, *options, "--json", *node.sandbox_options)
    on_emu = node.ask(f"emu-{source.name}", *command, "--device", "emu", "--arch", arch)
    return on_emu, node.judge(problem, source, *options)


def try_program(node: Node, program: Path) -> Finding:
    folder = node.folder / "emulator" / program.stem
    folder.mkdir(parents=True, exist_ok=True)
    for file in (program, *PROGRAMS.glob("*.cuh")):
        shutil.copyfile(file, folder / file.name)
    return conclude(*judge_on_both(node, node.home / "probe", folder, "--suite", "small"))


def try_change(node: Node, table: Json, change: Json) -> Finding:
    example = (node.home / "problems" / table["problem"] / table["file"]).read_text("utf-8")
    source = node.folder / "emulator" / f"{change['name']}.cu"
    source.parent.mkdir(exist_ok=True)
    source.write_text(example.replace(change["before"], change["after"]), "utf-8")
    options = ("--suite", "tiny", "--case", table["case"])
    on_emu, on_card = judge_on_both(node, table["problem"], source, *options)
    return conclude(on_emu, on_card, change.get("is_race", False))


def comparisons(node: Node) -> Iterator[tuple[str, Callable[[], Finding]]]:
    if node.kind != "cuda":
        yield "all", lambda: Finding("skipped", "they are written for NVIDIA's cards")
        return
    for program in sorted(PROGRAMS.glob("*.cu")):
        yield program.name, partial(try_program, node, program)
    table = json.loads((PROGRAMS / "changes.json").read_text("utf-8"))
    for change in table["changes"]:
        yield change["name"], partial(try_change, node, table, change)
