"""POST /api/v1/batch."""

import contextlib
import http.client
import json

import pytest
from batches import HANGS, QUICK, RMSNORM, WRONG, right, verdicts
from course import Course, moment, scripted, scripted_device
from server import Server
from support import ROOT, write


@contextlib.contextmanager
def stream(server, token, candidates, key=None):
    headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=300)
    with contextlib.closing(connection):
        connection.request("POST", "/api/v1/batch", json.dumps({"candidates": candidates}), headers)
        reply = connection.getresponse()
        assert reply.status == 200, reply.read()
        yield (json.loads(line) for line in reply if line.strip())


def post(*arguments):
    with stream(*arguments) as results:
        return {result["id"]: result for result in results}


def candidate(*runs, **fields):
    return {"problem": RMSNORM, "source": scripted(*runs).decode(), **fields}


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path) as running:
        yield running


def test_results_stream_and_a_repeat_judges_nothing_twice_even_after_a_restart(course):
    token = course.token("ada")
    sent = [candidate("compile_error", id="早"), candidate({"score": 70, "gate": "gate"})]
    with stream(course, token, sent, "key") as results:
        first = next(results)
    assert (first["id"], first["report"]["verdict"]) == ("早", "compile_error")
    course.restart()
    with stream(course, token, sent, "key") as results:
        assert next(results) == first
        course.open_gate()
        assert [(each["id"], each["report"]["score"]) for each in results] == [(2, 70)]
    assert course.runs(sent[0]["source"].encode()) == 1
    assert course.row_count("submissions") == 2

    other = json.dumps({"candidates": [sent[0], candidate(1), candidate(2)]})
    with course.storing_nothing():
        reply = course.request("POST", "/batch", token, other, {"Idempotency-Key": "key"})
        assert "candidate 2 differs" in reply.refusal(422)


def test_a_candidate_is_on_no_board_and_in_no_contest(course):
    course.add_contest(pass_points=5, partial_credit=True)
    sent = [candidate(90), candidate({"score": 90, "held": True}), candidate("compiled")]
    results = post(course, course.token("ada"), sent)
    assert course.show(course.admin, results[1]["submission"])["in_batch"]
    assert course.ranking() == course.standings() == []
    assert not any(row["unsettled"] for row in course.ask("/contests/lab/grades")["grades"])

    # Nor does its result stand for a submission of the same bytes.
    source = sent[0]["source"].encode()
    course.judge(course.token("ada"), source)
    assert (course.runs(source), course.ranking()) == (2, [("ada", 90)])


def test_each_mistake_gets_its_own_result_and_tells_no_secret(course):
    course.add_contest(secret=True, starts_at=moment(600), problems=[{"problem": "moe"}])
    suites = json.loads((ROOT / "problems" / RMSNORM / "problem.json").read_text())["suites"]
    hidden = suites[suites["small"]]["hidden"][0]["name"]
    mistakes = {
        "unknown problem": {"problem": "moe"},
        "matmul": {"problem": "matmull"},
        "only an organiser": {"problem": {"path": "a.py", "files": {"a.py": "pass"}}},
        "no public case": {"case": hidden},
        "there are:": {"case": "absent"},
        "either": {"files": {"a.c": WRONG}},
        "no-sandbox": {"no-sandbox": True},
        "config": {"config": "settings.json"},
        "profile": {"mode": "profile"},
        "tpu": {"device": "tpu"},
    }
    sent = [candidate(50, id=words, **fields) for words, fields in mistakes.items()]
    sent += [candidate(id="empty", source=""), candidate(id="json", source='{"a": 1}')]
    token = course.token("ada")
    with course.storing_nothing():
        results = post(course, token, sent)
    for number, words in enumerate(mistakes, 1):
        assert results[words]["bad_line"] == number
        assert words in results[words]["report"]["message"]
    assert hidden not in results["there are:"]["report"]["message"]
    assert "moe" not in results["matmul"]["report"]["message"]
    assert [verdicts(results)[name] for name in ("empty", "json")] == ["compile_error"] * 2


@pytest.mark.parametrize(
    ("candidates", "status", "words"),
    [
        ([], 400, "candidates"),
        ([1], 400, "candidates[0]"),
        ([{}] * 1001, 400, "1000"),
        ([{"id": "x" * 1025}], 400, "1024 bytes"),
        ([{"set": [0] * 100000}], 413, "values"),
        ([{"source": "x" * (16 << 20)}], 413, "limit"),
    ],
)
def test_a_body_past_a_limit_is_refused(course, candidates, status, words):
    assert words in course.send("POST", "/batch", course.admin, candidates=candidates).refusal(
        status
    )


def test_those_past_a_quota_are_told_when_to_come_back(tmp_path):
    with Course(tmp_path, quotas={"queued": 2}) as course:
        results = post(course, course.token("ada"), [candidate(50) for _ in range(3)])
    assert verdicts(results) == {1: "accepted", 2: "accepted", 3: "judge_error"}
    assert results[3]["retry_after_s"] == 10


def test_impossible_sizes_cost_their_sender_and_take_no_node_out_of_service(tmp_path):
    devices = [scripted_device(tmp_path, label) for label in "ab"]
    with Course(tmp_path, devices=devices, quotas={"per_hour": 1}) as course:
        sent = candidate("judge_error", set={"B": 3})
        assert "submission" in post(course, course.token("ada"), [sent])[1]
        assert course.runs(sent["source"].encode()) == 1
        assert all(each["in_service"] for each in course.ask("/devices")["devices"])
        assert post(course, course.token("ada"), [sent])[1]["retry_after_s"]


def test_a_revoked_token_gets_no_more_results(course):
    sent = [candidate(50), candidate({"score": 70, "gate": "gate"})]
    with stream(course, course.token("ada"), sent) as results:
        assert next(results)["id"] == 1
        course.organise("POST", "/users/ada/tokens", 201, rotate=True)
        course.open_gate()
        assert list(results) == []


def test_options_reach_the_job_and_a_timeout_only_shortens_the_limits(tmp_path):
    sent = {
        "set": {"source": right(), "set": {"B": 3}, "seed": 7},
        "files": {"files": {"k.c": '#include "a/b.h"', "a/b.h": WRONG}, "keep_going": True},
        "late": {"source": HANGS, "timeout": 1000},
    }
    with Server(tmp_path, {"limits": {"call_s": 1}}) as server:
        results = post(server, server.new_user(), [QUICK | {"id": k} | v for k, v in sent.items()])
    assert verdicts(results) == {"set": "accepted", "files": "wrong_answer", "late": "time_limit"}
    chosen = results["set"]["report"]
    assert (chosen["seed"], chosen["cases"][0]["values"]["B"]) == ("7", 3)
    assert len(results["files"]["report"]["cases"]) > 1
    assert "limit of 1 s" in results["late"]["report"]["message"]


def test_a_problem_that_travels_stays_inside_its_own_files(course):
    write(course.data / "sent/private.py", "the server's own")
    climbs = "files:\n  - {name: a.py, source: ../../../private.py}"
    plugin = ROOT / "problems" / RMSNORM / "problem.json"
    problems = {
        "'..'": {"path": "a.py", "files": {"../a.py": "pass"}},
        "none of its files": {"path": "../../../settings.json", "files": {"a.py": "pass"}},
        "not a Python file below": {"path": "t", "files": {"t/task.yml": climbs}},
        "a.py is not a problem": {"path": "a.py", "files": {"a.py": "pass"}},
        "outside the sandbox": {
            "path": "p",
            "files": {
                "p/problem.json": plugin.read_text(),
                "p/reference.c": "int a;",
                "p/statement.md": "a",
                "p/baseline.c": "int a;",
            },
        },
    }
    results = post(course, course.admin, [candidate(id=k, problem=v) for k, v in problems.items()])
    for words in problems:
        assert words in results[words]["report"]["message"]
    assert [path.name for path in (course.data / "sent").iterdir()] == ["private.py"]
