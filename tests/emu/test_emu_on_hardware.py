"""The hardware suite's comparison of a card with the emulator."""

import pytest
from hardware import emulator
from hardware.node import Node
from support import KJUDGE


@pytest.mark.parametrize(
    ("on_emu", "on_card", "is_race", "status"),
    [
        ("accepted", "accepted", False, "ok"),
        ("accepted", "wrong_answer", True, "failed"),
        ("wrong_answer", "accepted", False, "failed"),
        ("wrong_answer", "accepted", True, "warning"),
        ("compile_error", "compile_error", False, "failed"),
    ],
)
def test_verdicts_must_agree(on_emu, on_card, is_race, status):
    reports = ({"verdict": verdict, "message": ""} for verdict in (on_emu, on_card))
    assert emulator.conclude(*reports, is_race).status == status


def test_its_commands_run_with_emu_in_the_cards_place(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", "/nonexistent")
    node = Node(KJUDGE, "", {"name": "emu", "architecture": "sm_86"}, True, tmp_path)
    monkeypatch.setattr(Node, "kind", "cuda")
    checks = dict(emulator.comparisons(node))
    assert checks["ptx.cu"]().detail == "accepted on both"
    assert checks["two fragment registers swapped"]().detail == "wrong_answer on both"
