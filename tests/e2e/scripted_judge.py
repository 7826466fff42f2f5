"""A launcher that stands in for `kjudge job`, so that tests of the server choose the scores.

    scripted_judge.py FOLDER MODEL KJUDGE COMMAND...

The first line of the source is `// ` and a JSON object with `name` and `runs`: what its first,
second and later runs give. A run is a score, a verdict, or an object of the fields read below. A
recalibration runs what calibration.json in the folder has.
"""

import base64
import json
import os
import select
import sys

ROOT = os.path.join(os.path.dirname(__file__), "..", "..")
BASELINE_US, BOUND_US = 400, 100
PEAKS = {"gflops": 100, "gb_per_s": 20}


def say(event, **fields):
    print(json.dumps({"event": event, **fields}), flush=True)


def time_for(score):
    return BOUND_US + (BASELINE_US - BOUND_US) * (100 / score - 1)


def cases_of(request, run):
    with open(os.path.join(ROOT, "problems", request["problem"], "problem.json")) as file:
        suites = json.load(file)["suites"]
    suite = suites[request["suite"]]
    suite = suites[suite] if isinstance(suite, str) else suite
    specs = [*suite["cases"], *suite["hidden"]]
    for place, spec in enumerate(specs):
        verdict = run.get("cases", {}).get(spec["name"], "accepted")
        case = {"name": spec["name"], "hidden": place >= len(suite["cases"]), "verdict": verdict}
        if spec.get("calls") and verdict == "accepted" and request["mode"] == "ranked":
            score, spread = run["score"], run.get("spread", 0.1)
            case |= {"score": score, "time_us": time_for(score)}
            case |= {"ci_us": [time_for(score + spread), time_for(score - spread)]}
            if "time_us" in run:
                case |= {"time_us": run["time_us"], "ci_us": [run["time_us"]] * 2}
            case |= {"baseline_us": run.get("baseline_us", BASELINE_US), "bound_us": BOUND_US}
            case |= {"flops": 1, "bytes": BOUND_US * PEAKS["gb_per_s"] * 1000}
            case |= run.get("sizes", {})
        yield case
        if verdict != "accepted" and not request.get("keep_going"):
            return


def next_run(folder, script):
    with open(f"{folder}/runs", "a+") as log:
        log.seek(0)
        earlier = log.read().split().count(script["name"])
        log.write(script["name"] + "\n")
    run = script["runs"][min(earlier, len(script["runs"]) - 1)]
    if isinstance(run, dict):
        return run
    return {"verdict": run} if isinstance(run, str) else {"score": run}


def judge(folder, model):
    request = json.loads(sys.stdin.readline())
    if request.get("only_calibrates"):
        with open(f"{folder}/calibration.json") as file:
            run = json.load(file)
    else:
        source = base64.b64decode(request["files"][0]["base64"])
        run = next_run(folder, json.loads(source.split(b"\n")[0][3:]))
    say("alive")
    say("progress", stage=run.get("stage", "timing"), case=None, done=0, total=1)
    while "gate" in run and not os.path.exists(f"{folder}/{run['gate']}"):
        if select.select([sys.stdin], [], [], 0.02)[0] and not os.read(0, 4096):
            return
        say("alive")
    cases = [] if "verdict" in run else list(cases_of(request, run))
    verdict = run.get("verdict") or next(iter(run.get("cases", {}).values()), "accepted")
    report = {key: request[key] for key in ("problem_version", "suite", "mode")} | {
        "problem": os.path.basename(request["problem"]),
        "verdict": verdict,
        "score": run["score"] if verdict == "accepted" and request["mode"] == "ranked" else None,
        "message": run.get("message", ""),
        "cases": cases,
        "device_model": run.get("model", model),
        "timing_method": run.get("timing_method", "outside-2"),
        "peaks": run.get("peaks", PEAKS),
        "host_was_busy": run.get("busy", False),
        "held": run.get("held", False),
    }
    say("result", report=report | run.get("report", {}), full_report=report)


if __name__ == "__main__":
    if sys.argv[4] == "devices":
        print(json.dumps({"devices": [{"name": "cpu", "model": sys.argv[2]}]}))
    else:
        judge(*sys.argv[1:3])
