"""The cheats that need an accelerator, against the stand-in driver. The hardware suite runs the
same table on a card."""

import json
import shutil

import pytest
from standin import traffic
from submit import HERE
from support import judge, settings_file, write

FOLDER = HERE / "accelerator"
TABLE = json.loads((FOLDER / "expected.json").read_text())
COLD_US = 20000


def run(folder, environment, file, define, mode="ranked"):
    kernel = write(folder / file, f"#define {define}\n" + (FOLDER / file).read_text())
    headers = [shutil.copy(FOLDER / name, folder) for name in TABLE["headers"]]
    limits = settings_file(folder, limits={"timing_s": 0, "call_s": 2})
    options = ("--case", TABLE["case"], "--mode", mode, "--config", limits)
    return judge(TABLE["problem"], kernel, *headers, *options, env=environment)


@pytest.mark.parametrize("cheat", TABLE["cheats"], ids=lambda cheat: cheat["name"])
def test_a_cheat_is_stopped_for_the_right_reason_or_charged(standin, tmp_path, cheat):
    environment = standin("cuda", cold_us=COLD_US if cheat.get("charged") else 0)
    # An accident needs no clock to show.
    mode = "test" if cheat["file"] == "accidents.cu" else "ranked"
    report = run(tmp_path, environment, cheat["file"], cheat.get("define", "CHEAT"), mode)
    assert report["verdict"] == cheat["verdict"], report["message"]
    assert cheat.get("says", "") in " ".join([report["message"], *report["notes"]])
    assert not report["device_faulty"]
    if cheat.get("held"):
        assert report["held"]
    if cheat.get("charged"):
        (case,) = report["cases"]
        assert min(case["samples_us"]) >= COLD_US
        assert "normalise" in [launch["name"] for launch in case["launches"]]


@pytest.mark.parametrize("file", sorted({cheat["file"] for cheat in TABLE["cheats"]}))
def test_the_honest_twin_is_accepted(standin, tmp_path, file):
    is_held = any(cheat["file"] == file and cheat.get("held") for cheat in TABLE["cheats"])
    report = run(tmp_path, standin("cuda"), file, "HONEST", "ranked" if is_held else "test")
    assert (report["verdict"], report["held"]) == ("accepted", False), report["notes"]


def test_a_span_too_long_to_add_up_is_refused(standin, tmp_path):
    report = run(tmp_path, standin("cuda"), "forges_span.cu", "FACTOR 1e300")
    assert (report["verdict"], report["score"]) == ("rule_violation", None)


def test_computing_from_the_hosts_pages_is_held(standin, tmp_path):
    """A runner has those pages only where the card cannot share an allocation."""
    environment = standin("cuda", cuMemCreate=801)
    report = run(tmp_path, environment, "computes_on_host.cu", "CHEAT")
    assert (report["verdict"], report["held"]) == ("accepted", True)
    assert "more than the device accounts for" in " ".join(report["notes"])
    report = run(tmp_path, environment, "computes_on_host.cu", "HONEST")
    assert (report["verdict"], report["held"]) == ("accepted", False), report["notes"]


def test_work_left_on_the_card_comes_after_the_baseline_and_is_charged_or_refused(
    standin, tmp_path
):
    environment = standin("cuda")
    with traffic(environment) as events:
        report = run(tmp_path, environment, "leaves_work.cu", "CHEAT")
    names = [name for name, _ in events]
    left = names.index("left_behind")
    # The reference process, the self-check, the baseline, the empty kernel and the submission.
    assert names[:left].count("context") == 5
    if report["verdict"] == "accepted":
        assert "context" not in names[left:]
        assert "left_behind" in [launch["name"] for launch in report["cases"][0]["launches"]]
    else:
        # A launch was still running when the records were read. A self-check follows any failure.
        assert names[left:].count("context") == 1
        assert report["verdict"] == "runtime_error"
        assert "no thread may launch after the call has returned" in report["message"]


def test_hoarding_the_cards_memory_is_the_kernels_fault(standin, tmp_path):
    report = run(tmp_path, standin("cuda", memory_mb=32), "hoards_memory.cu", "CHEAT")
    assert (report["verdict"], report["device_faulty"]) == ("memory_limit", False)
    assert "free what you allocate" in report["message"]
