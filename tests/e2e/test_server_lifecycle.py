"""Starting, stopping and crashing."""

import contextlib
import os
import shutil
import signal
import sqlite3
import stat

import pytest
from server import RMSNORM, Server, is_alive, starter, starter_with, wait_for
from support import ROOT, kjudge

# Stays running for long enough to be interrupted.
SLOW = starter_with("static int calls; if (!calls++) sleep(2);")


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as running:
        yield running


def refused_start(data, *options):
    ended = kjudge("serve", "--data", data, "--listen", "127.0.0.1:0", *options)
    assert ended.stdout == ""
    return ended.returncode, ended.stderr


def test_the_data_is_private(server):
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in server.data.iterdir()}
    assert {"admin.token", "kjudge.db"} <= modes.keys()
    assert set(modes.values()) == {0o600}
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700


def test_tokens_survive_a_restart(server):
    admin, user = server.admin, server.new_user()
    server.restart(signal.SIGINT)
    assert server.admin == admin
    server.get("/submissions/1", user).refusal(404)


def test_deleting_the_organisers_token_replaces_it(server):
    old, user = server.admin, server.new_user()
    (server.data / "admin.token").unlink()
    server.restart()
    server.post_user(old, "ada").refusal(401)
    server.post_user(server.admin, "ada").json(201)
    server.get("/submissions/1", user).refusal(404)


def test_open_registration_makes_contestants(tmp_path):
    with Server(tmp_path, {"registration": "open"}) as server:
        token = server.post_user(None, "ada").json(201)["token"]
        server.post_user(None, "admin").refusal(409)
        server.get(f"/submissions/{server.submit(server.admin, SLOW)}", token).refusal(403)


def test_a_second_server_on_the_folder_is_refused(server):
    status, message = refused_start(server.data)
    assert status == 3
    assert "another kjudge server" in message
    assert server.new_user()


def test_a_taken_port_is_named(server, tmp_path):
    status, message = refused_start(tmp_path / "other", "--listen", f"127.0.0.1:{server.port}")
    assert status == 3
    assert f"port {server.port} of 127.0.0.1 is taken" in message


@pytest.mark.parametrize("address", ["8080", ":0", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:0x"])
def test_a_malformed_address_is_wrong_usage(tmp_path, address):
    status, message = refused_start(tmp_path / "data", "--listen", address)
    assert status == 2
    assert "HOST:PORT" in message
    assert not (tmp_path / "data").exists()


def test_a_newer_database_is_refused_and_left_alone(server):
    server.stop()
    path = server.data / "kjudge.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 1000")
    before = path.read_bytes()
    status, message = refused_start(server.data)
    assert status == 3
    assert "newer kjudge" in message
    assert path.read_bytes() == before


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_an_interrupted_job_dies_and_runs_again(server, how):
    token = server.new_user()
    running, waiting = server.submit(token, SLOW), server.submit(token, starter(), mode="test")
    job = server.running_job(running)
    assert server.show(token, running)["status"] == "running"
    shown = server.show(token, waiting)
    assert (shown["status"], shown["position"], shown["report"]) == ("queued", 1, None)

    server.stop(how)
    wait_for(lambda: not is_alive(job))
    server.start()
    assert server.row_count("results") == 0
    assert [server.report(token, each)["verdict"] for each in (running, waiting)] == [
        "accepted"
    ] * 2
    assert server.row_count("results") == 2
    assert [entry["submission"] for entry in server.board()["entries"]] == [running]


def test_a_job_that_crashes_three_times_is_a_judge_error_and_the_queue_moves_on(server):
    token = server.new_user()
    doomed, following = server.submit(token, SLOW), server.submit(token, starter(), mode="test")
    for tries in (1, 2, 3):
        os.kill(server.running_job(doomed), signal.SIGKILL)
        wait_for(lambda tries=tries: server.log.read_text().count("signal 9") == tries)
    report = server.report(token, doomed)
    assert "signal 9" in report.pop("message")
    assert report == {
        "verdict": "judge_error",
        "score": None,
        "problem": RMSNORM,
        "language": "c",
        "device": "cpu",
        "clock": "outside",
        "mode": "ranked",
        "cases": [],
    }
    assert server.report(token, following)["verdict"] == "accepted"


def test_a_result_waits_for_a_database_that_refuses_it(server):
    submission = server.submit(server.admin, SLOW, mode="test")
    server.running_job(submission)
    with contextlib.closing(sqlite3.connect(server.data / "kjudge.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        assert "locked" in server.post_user(server.admin, "ada").refusal(500)
        wait_for(lambda: "trying again" in server.log.read_text())
    assert server.report(server.admin, submission)["verdict"] == "accepted"


def test_a_board_keeps_its_peaks_and_another_suite_starts_a_new_one(tmp_path):
    first, second = {"gflops": 50_000, "gb_per_s": 9000}, {"gflops": 70_000, "gb_per_s": 8000}
    with Server(tmp_path, {"devices": [{"name": "cpu", "peaks": first}]}) as server:
        assert server.judge(server.admin, starter())["peaks"] == first

        server.settings = {"devices": [{"name": "cpu", "peaks": second}]}
        server.restart()
        assert server.judge(server.new_user(), starter())["peaks"] == first
        assert (server.board()["peaks"], len(server.board()["entries"])) == (first, 2)

        server.settings["devices"][0]["suite"] = "full"
        server.restart()
        assert server.board()["entries"] == []
        assert server.judge(server.admin, starter())["peaks"] == second
        assert (server.board()["peaks"], len(server.board()["entries"])) == (second, 1)


@pytest.fixture
def own_problem(tmp_path):
    """A copy of the rmsnorm problem, named "own"."""
    folder = tmp_path / "own"
    shutil.copytree(ROOT / "problems" / RMSNORM, folder)
    shutil.copytree(ROOT / "kernels" / RMSNORM, folder, dirs_exist_ok=True)
    description = folder / "problem.json"
    description.write_text(description.read_text().replace(f'"{RMSNORM}"', '"own"'))
    return folder


def test_a_held_result_is_scored_but_stays_off_the_board(tmp_path, own_problem):
    # The bound is 70 ms, under a baseline of 100 ms and far above any real kernel.
    (own_problem / "baseline.c").write_bytes(starter_with("usleep(100000);"))
    settings = {
        "problems": [str(own_problem)],
        "limits": {"timing_s": 0},
        "devices": [{"name": "cpu", "peaks": {"gflops": 100, "gb_per_s": 0.03}}],
    }
    with Server(tmp_path, settings) as server:
        report = server.judge(server.admin, starter(), problem="own")
        assert (report["verdict"], report["held"]) == ("accepted", True), report["message"]
        assert report["score"] > 100
        assert server.board("own")["entries"] == []


def test_an_organisers_problem_is_served_by_name_until_it_is_removed(tmp_path, own_problem):
    with Server(tmp_path, {"problems": [str(own_problem)]}) as server:
        assert server.judge(server.admin, starter(), problem="own")["verdict"] == "accepted"
        assert len(server.board("own")["entries"]) == 1

        stranded = server.submit(server.admin, SLOW, problem="own")
        server.settings = {}
        server.restart()
        report = server.report(server.admin, stranded)
        assert report["verdict"] == "judge_error"
        assert "own" in report["message"]


def test_an_authors_new_problem_is_served_and_ranked(tmp_path):
    assert kjudge("problem", "new", tmp_path / "gate").returncode == 0
    source = (tmp_path / "gate/starters/starter.c").read_bytes()
    # Peaks this high keep the bound under the baseline on any host.
    device = {"name": "cpu", "peaks": {"gflops": 50_000, "gb_per_s": 9000}}
    with Server(tmp_path, {"problems": ["gate"], "devices": [device]}) as server:
        assert "gate" in [each["name"] for each in server.get("/problems").json()["problems"]]
        report = server.judge(server.new_user("ada"), source, problem="gate")
        assert report["verdict"] == "accepted", report["message"]
        [entry] = server.board("gate")["entries"]
        assert (entry["user"], entry["score"]) == ("ada", report["score"])
