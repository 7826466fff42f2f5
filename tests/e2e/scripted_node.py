"""Plays kjudge, and the Python that has PyTorch, for the tests of the hardware suite.

Everything succeeds, but for what script.json, beside the link that was run, says: it maps part of a
command line to "hang", "crash", or fields that replace the answer's."""

import json
import sys
import time
from pathlib import Path

CARD = {
    "name": "cuda:1",
    "model": "Scripted card",
    "clock": "device",
    "languages": ["cuda", "triton", "tilelang"],
    "timing_method": "scripted",
    "architecture": "sm_90",
}


def report(words):
    names = [words[words.index("--case") + 1]] if "--case" in words else ["2us", "10us", "100us"]
    spins = [int(name[:-2]) if name.endswith("us") else 10 for name in names]
    figures = {"baseline_us": 40, "bound_us": 1, "score": 80}
    cases = [
        {"name": name, "time_us": spin + 0.5, "values": {"spin_us": spin}, **figures}
        for name, spin in zip(names, spins, strict=True)
    ]
    return {"verdict": "accepted", "message": "", "held": False, "notes": [], "cases": cases}


def usual_answer(words):
    if words[0] == "run":
        return report(words)
    if words[0].endswith("peers.py"):
        return {"profiler_us": json.loads(words[1])["values"]["spin_us"] + 0.2, "do_bench_us": 15}
    return {"devices": [CARD], "checks": [], "arguments": []}


def main():
    folder, words = Path(sys.argv[0]).parent, sys.argv[1:]
    with (folder / "commands").open("a") as commands:
        print(json.dumps(words), file=commands)
    answer = usual_answer(words)
    for part, change in json.loads((folder / "script.json").read_text()).items():
        if part not in " ".join(words):
            continue
        if change == "hang":
            time.sleep(60)
        if change == "crash":
            sys.exit("it fell over")
        answer = answer | change if isinstance(change, dict) else change
    print(answer if isinstance(answer, str) else json.dumps(answer))


if __name__ == "__main__":
    main()
