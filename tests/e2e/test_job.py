"""`kjudge job`: one request on stdin, and a line of JSON for each event on stdout."""

import base64
import json
import subprocess

import pytest
from support import KJUDGE, kjudge, slow_calibration, starter, with_limits

RMSNORM = "fused_add_rmsnorm"
SOURCE = starter(RMSNORM).read_text()
BODY = "#pragma omp parallel for"


def request(source=SOURCE, name="k.c", **fields):
    files = [{"name": name, "base64": base64.b64encode(source.encode()).decode()}]
    fields = {"format": 1, "problem": RMSNORM, "suite": "tiny", "files": files} | fields
    return json.dumps(with_limits(fields))


def job(text):
    """The exit status, the progress events and the result."""
    done = kjudge("job", input=text)
    *progress, result = map(json.loads, done.stdout.splitlines())
    assert {event["event"] for event in progress} <= {"progress"}
    assert result["event"] == "result"
    return done.returncode, progress, result


def test_progress_follows_the_stages_and_the_result_comes_last():
    peaks = {"gflops": 1e5, "gb_per_s": 1e4}
    timed = {"suite": "small", "only_case": "256x1024", "peaks": peaks}
    baselines = slow_calibration(job(request(**timed, mode="test"))[2]["report"])
    status, progress, result = job(request(**timed, baselines=baselines))
    stages = [event["stage"] for event in progress if event["stage"] != "waiting"]
    assert list(dict.fromkeys(stages)) == ["building", "measuring", "checking", "timing"]
    timing = [event for event in progress if event["stage"] == "timing"]
    assert {(event["case"], event["total"]) for event in timing} == {("256x1024", 110)}
    assert [event["done"] for event in timing] == sorted({event["done"] for event in timing})
    report = result["report"]
    assert (status, report["verdict"], report["peaks"]) == (0, "accepted", peaks)
    assert report["score"] == result["full_report"]["score"] > 0


def test_only_the_full_report_has_anything_of_a_hidden_case():
    fail_when_short = 'if (H < 8) { dprintf(1, "H is %d", (int)H); return; }'
    source = "#include <stdio.h>\n" + SOURCE.replace(BODY, fail_when_short)
    status, progress, result = job(request(source))
    report, full = result["report"], result["full_report"]
    assert (status, report["verdict"], full["verdict"]) == (1, "wrong_answer", "wrong_answer")

    failed = full["cases"][-1]
    assert failed["hidden"]
    assert full["message"].startswith(f"case {failed['name']}: y[0, 0] is NaN")
    assert full["hidden_output"] == f"H is {failed['values']['H']}"
    assert full["replay"].endswith(f"--case {failed['name']} --seed {full['hidden_seed']}")
    assert full["hidden_seed"] != full["seed"] == report["seed"]

    public = json.dumps([progress, report])
    names = [f'"{case["name"]}"' for case in full["cases"] if case["hidden"]]
    for secret in (full["hidden_seed"], "H is", "y[", *names):
        assert secret not in public
    assert "withheld" in report["message"]
    assert report["replay"] is None
    hidden = [case for case in report["cases"] if case["hidden"]]
    assert len(hidden) == len(names)
    for case in hidden:
        known = {key for key, value in case.items() if value is not None}
        assert known == {"name", "hidden", "verdict"}


def test_a_job_for_another_version_of_the_problem_is_refused():
    version = json.loads(kjudge("problems", RMSNORM, "--json").stdout)["version"]
    assert job(request(problem_version=version))[0] == 0
    status, progress, result = job(request(problem_version="0" * 16))
    assert (status, progress, result["report"]["verdict"]) == (3, [], "judge_error")
    assert "0" * 16 in result["report"]["message"]
    assert version in result["report"]["message"]


BROKEN = {
    "nothing": ("", 2, "no JSON"),
    "cut short": (request()[:-9], 2, "invalid JSON at line 1"),
    "two jobs": (request() + request(), 2, "more text after the value"),
    "a later format": (request(format=2), 2, "needs a newer kjudge"),
    "no sandbox": (request(no_sandbox=True), 2, "no_sandbox: unknown field"),
    "unknown problem": (request(problem="absent"), 3, "unknown problem 'absent'"),
    "escaping name": (request(name="../k.c"), 3, "has '..' in it"),
    "over a limit": (request(limits={"source_mb": 0.001}), 3, "over the limit of 1048 bytes"),
}


@pytest.mark.parametrize(("text", "expected", "message"), BROKEN.values(), ids=BROKEN)
def test_a_broken_job_still_gets_a_result_and_is_never_the_contestants_fault(
    text, expected, message
):
    status, progress, result = job(text)
    assert (status, progress, result["report"]["verdict"]) == (expected, [], "judge_error")
    assert message in result["report"]["message"]


def test_a_job_ends_when_its_reader_leaves():
    source = "#include <unistd.h>\n" + SOURCE.replace(BODY, "pause();")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([KJUDGE, "job"], text=True, **pipes) as process:
        try:
            process.stdin.write(request(source, mode="test", limits={"call_s": 600}))
            process.stdin.close()
            # The last event before the call, so no later write is what ends the job.
            assert any(json.loads(line).get("stage") == "checking" for line in process.stdout)
            process.stdout.close()
            assert process.wait(timeout=60) == 3
        finally:
            process.kill()


def test_a_job_with_a_heartbeat_says_it_is_alive_and_ends_with_its_input():
    source = "#include <unistd.h>\n" + SOURCE.replace(BODY, "pause();")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([KJUDGE, "job", "--heartbeat", "0.1"], text=True, **pipes) as process:
        try:
            assert json.loads(process.stdout.readline()) == {"event": "alive"}
            print(request(source, mode="test", limits={"call_s": 600}), file=process.stdin)
            process.stdin.flush()
            assert any(json.loads(line).get("stage") == "checking" for line in process.stdout)
            assert json.loads(process.stdout.readline()) == {"event": "alive"}
            process.stdin.close()
            assert process.wait(timeout=60) == 3
        finally:
            process.kill()
