"""Verdicts and boards, through the API."""

import json
import re

import pytest
from server import Server, starter, starter_with
from support import PROBLEMS, zeros_kernel


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


def entries_of(server, user, problem="fused_add_rmsnorm"):
    return [entry for entry in server.board(problem)["entries"] if entry["user"] == user]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_starter_is_accepted_and_ranked(server, problem):
    token = server.new_user(f"{problem} starter")
    submission = server.submit(token, starter(problem), problem=problem)
    report = server.report(token, submission)
    assert report["verdict"] == "accepted", report["message"]
    [entry] = entries_of(server, f"{problem} starter", problem)
    assert (entry["score"], entry["submission"]) == (report["score"], submission)

    shown = server.show(token, submission)
    assert (shown["status"], shown["position"], shown["progress"]) == ("done", None, None)
    assert shown["submitted_at"] <= shown["started_at"] <= shown["finished_at"]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_all_zeros_is_a_wrong_answer_and_is_not_ranked(server, problem):
    token = server.new_user(f"{problem} zeros")
    report = server.judge(token, zeros_kernel(problem).encode(), problem=problem)
    assert (report["verdict"], report["score"]) == ("wrong_answer", None), report["message"]
    assert entries_of(server, f"{problem} zeros", problem) == []


def test_test_mode_is_not_ranked(server):
    report = server.judge(server.new_user("tester"), starter(), mode="test")
    assert (report["verdict"], report["mode"], report["score"]) == ("accepted", "test", None)
    assert entries_of(server, "tester") == []


def test_a_board_lists_each_users_best_in_order(server):
    slow = starter_with("usleep(3000);")
    sent = [("ada", slow), ("bo", slow), ("ada", starter()), ("ada", slow)]
    tokens = {name: server.new_user(name) for name in ("ada", "bo")}
    ids = [server.submit(tokens[name], source) for name, source in sent]
    scores = {each: server.report(server.admin, each)["score"] for each in ids}

    entries = server.board()["entries"]
    assert [entry["rank"] for entry in entries] == list(range(1, len(entries) + 1))
    assert entries == sorted(entries, key=lambda entry: -entry["score"])
    for name in tokens:
        own = [each for each, (sender, _) in zip(ids, sent, strict=True) if sender == name]
        assert [entry["submission"] for entry in entries_of(server, name)] == [
            max(own, key=scores.get)
        ]


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbf" + starter(),
        starter().replace(b"\n", b"\r\n"),
        "// 均方根归一化\n".encode("gbk") + starter(),
    ],
    ids=["BOM", "CRLF", "GBK"],
)
def test_a_source_as_editors_save_it_is_accepted_and_comes_back_unchanged(server, source):
    token = server.new_user()
    submission = server.submit(token, source, mode="test")
    assert server.report(token, submission)["verdict"] == "accepted"
    assert server.get(f"/submissions/{submission}/files/kernel.c", token).body == source


def test_a_submission_may_have_several_files(server):
    files = [("lib/body.h", starter()), ("main.c", b'#include "lib/body.h"\n')]
    report = server.judge(server.new_user(), files, mode="test")
    assert report["verdict"] == "accepted", report["message"]


def test_a_compilers_message_that_is_not_utf8_arrives_as_json(server):
    report = server.judge(server.new_user(), "#error 错误 oops\n".encode("gbk") + starter())
    assert report["verdict"] == "compile_error"
    assert "oops" in report["build_log"]


def test_only_the_organiser_sees_inside_a_hidden_case(server):
    token = server.new_user()
    # Only a hidden case has rows this short.
    source = starter_with('if (H < 8) { printf("%s=%d", "H", (int)H); fflush(stdout); return; }')
    submission = server.submit(token, source)
    own, full = server.report(token, submission), server.report(server.admin, submission)
    assert own["verdict"] == full["verdict"] == "wrong_answer"
    assert [case["hidden"] for case in own["cases"] if case["verdict"] == "wrong_answer"] == [True]

    key = re.search(r"--seed (\d+)", full["replay"])[1]
    for secret in (key, r"H=\d", r"y\[\d+, \d+\]"):
        assert re.search(secret, json.dumps(full))
        assert not re.search(secret, json.dumps(own))
