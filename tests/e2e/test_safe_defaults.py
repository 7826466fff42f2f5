"""With no option set: a restore, a lost database, a flood and a future contest do no harm."""

import contextlib
import os
import resource
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from course import Course, moment, scripted, scripted_device
from server import RMSNORM, Server, starter_with, submission_form, wait_for
from support import KJUDGE, copy_problem, kjudge, settings_file


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path, registration="invitation") as running:
        yield running


def restore(course, backup):
    course.request("POST", "/restore", course.admin, backup).json()


@pytest.mark.parametrize("detour", [False, True], ids=["directly", "after an older backup"])
def test_a_restore_brings_back_no_right_that_was_taken_away(course, detour):
    for name in ("leaked", "demoted", "erased", "honest"):
        course.token(name)
    oldest = course.get("/backup", course.admin).body
    course.token("disabled")
    course.token("newcomer")
    for name in ("disabled", "demoted"):
        course.organise("PATCH", f"/users/{name}", role="organiser")
    course.enter("erased", 50)
    course.organise("PUT", "/classes/gpu/members/honest", assistant=True)
    invitation = course.organise("POST", "/invitations", 201)
    backup = course.get("/backup", course.admin).body

    course.organise("POST", "/users/leaked/tokens", 201, rotate=True)
    course.organise("PATCH", "/users/disabled", disabled=True)
    course.organise("PATCH", "/users/demoted", role="contestant")
    course.request("DELETE", "/users/erased", course.admin).json()
    course.request("DELETE", f"/invitations/{invitation['id']}", course.admin)
    course.request("DELETE", "/classes/gpu/members/honest", course.admin)
    if detour:
        restore(course, oldest)
    restore(course, backup)

    works = {
        name for name, token in course.tokens.items() if course.get("/me", token).status == 200
    }
    assert works == {"demoted", "honest", "newcomer"}
    course.get("/backup", course.token("demoted")).refusal(403)
    course.get("/classes", course.token("honest")).refusal(403)
    course.send("POST", "/users", None, name="late", invitation=invitation["code"]).refusal(403)
    assert course.ask("/submissions")["submissions"] == []


def zero_a_page_of_results(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        [page] = database.execute(
            "SELECT rootpage FROM sqlite_schema WHERE name = 'results'"
        ).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))


LOSSES = {
    "missing": ("missing", os.unlink),
    "empty": ("empty", lambda path: os.truncate(path, 0)),
    "cut short": ("damaged", lambda path: os.truncate(path, 8192)),
    "overwritten": ("damaged", lambda path: path.write_bytes(b"x" * 8192)),
    "one page": ("damaged", zero_a_page_of_results),
}


@pytest.mark.parametrize(("state", "harm"), LOSSES.values(), ids=LOSSES)
def test_a_lost_database_stops_the_server_and_the_advice_restores_it(course, state, harm):
    course.enter("ada", 50)
    backup = course.get("/backup", course.admin).body
    course.stop()
    harm(course.data / "kjudge.db")
    before = {path: path.read_bytes() for path in course.data.iterdir() if path.is_file()}
    options = ("--data", course.data, "--listen", "127.0.0.1:0", "--config", course.settings_file)
    refused = kjudge("serve", *options, timeout=60)
    assert refused.returncode == 3
    assert f"the database is {state}. To restore a backup, move" in refused.stderr
    assert {path: path.read_bytes() for path in before} == before

    course.data.rename(course.folder / "aside")
    course.start()
    restore(course, backup)
    assert course.ranking() == [("ada", 50)]


def test_health_fails_while_writes_do(course):
    def limit_files(size):
        resource.prlimit(course.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files(4096)
    course.post_user(course.admin, "ada").refusal(500)
    assert course.get("/health").json(503)["faults"] == ["the database cannot be written"]
    limit_files(resource.RLIM_INFINITY)
    assert course.get("/health").json()["status"] == "ok"


def test_health_names_a_faulty_device_but_not_one_that_is_new_or_paused(tmp_path):
    def health():
        reply = server.get("/health")
        found = reply.json(reply.status)
        return reply.status, found["status"], found["faults"]

    broken = {"name": "cpu", "label": "broken", "launcher": ["false"]}
    queueing = {"name": "cpu", "label": "queueing", "launcher": ["sh", "-c", "sleep 600"]}
    faults = ["the device broken is stuck or faulty"]
    with Server(tmp_path, {"devices": [broken, queueing]}) as server:
        wait_for(lambda: "out of service" in server.log.read_text())
        assert health() == (200, "degraded", faults)
        server.settings["devices"] = [broken]
        server.restart()
        wait_for(lambda: "--check" in str(server.get("/devices", server.admin).body))
        assert health() == (503, "failing", faults)
        headers = {"Content-Type": "application/json"}
        paused = '{"in_service": false}'
        server.request("PATCH", "/devices/broken", server.admin, paused, headers).json()
        assert health() == (200, "ok", [])


def test_health_names_a_removed_device_that_jobs_wait_for(course):
    course.block()
    course.settings["devices"] = [scripted_device(course.folder, "renamed")]
    course.restart()
    health = course.get("/health").json()
    assert health["status"] == "degraded"
    assert health["faults"] == ["jobs wait for the device node, which the settings lack"]


@pytest.mark.parametrize("exposed", ["data", "problem"])
def test_what_every_compiler_could_read_is_not_served(tmp_path, exposed):
    copy_problem(RMSNORM, tmp_path / "shown" / "own", name="own")
    (tmp_path / "link").symlink_to("/usr/include")
    data = tmp_path / ("link/data" if exposed == "data" else "data")
    config = settings_file(tmp_path, problems=["link/own" if exposed == "problem" else "shown/own"])
    script = 'mount --bind "$0" /usr/include && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path / "shown"]
    command += [KJUDGE, "serve", "--data", data, "--listen", "127.0.0.1:0", "--config", config]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (refused.returncode, "submissions could read" in refused.stderr) == (2, True)


def large_submission(header):
    return submission_form([("kernel.c", scripted(50)), ("table.h", header.ljust(3_900_000))])


def test_the_same_file_is_stored_once_and_new_ones_meet_a_quota(course):
    def database_mb():
        text = course.request("GET", "/metrics", course.admin, root="").body.decode()
        return float(text.partition("\nkjudge_database_bytes ")[2].split()[0]) / 2**20

    course.block()
    for name in ("ada", "bo") * 3:
        course.post_form(course.token(name), large_submission(b"// the same")).json(202)
    assert database_mb() < 5
    replies = [
        course.post_form(course.token("cy"), large_submission(b"// %d" % n)) for n in range(20)
    ]
    assert [reply.status for reply in replies] == [202] * 18 + [429] * 2
    assert "in MB, is 64" in replies[-1].refusal(429)
    assert 86_000 < int(replies[-1].headers["Retry-After"]) <= 86_401
    course.submit(course.token("ada"), scripted(50))


def test_one_user_cannot_fill_the_queue_unless_the_quota_is_lifted(course):
    course.block()
    for _ in range(100):
        course.submit(course.token("ada"), scripted({"gate": "never"}))
    course.post_form(course.token("ada"), submission_form(scripted(50))).refusal(429)
    course.settings["quotas"] = {"queued": None}
    course.restart()
    course.submit(course.token("ada"), scripted(50))


def test_a_future_contests_problems_are_secret_unless_a_running_one_has_them(course):
    course.add_contest("now", problems=[{"problem": "mla"}])
    course.add_contest(starts_at=moment(600), problems=[{"problem": "moe"}, {"problem": "mla"}])
    token = course.token("ada")
    assert [course.get(f"/problems/{name}", token).status for name in ("moe", "mla")] == [404, 200]


def descendants(pid):
    with contextlib.suppress(FileNotFoundError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from descendants(child)
            yield int(child)


def test_a_stop_that_signals_every_process_of_the_service_records_no_result(tmp_path):
    with Server(tmp_path) as server:
        running = server.submit(server.admin, starter_with("sleep(5);"), mode="test")
        wait_for(lambda: (server.show(server.admin, running)["progress"] or {}).get("case"))
        for pid in [server.process.pid, *descendants(server.process.pid)]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        assert server.process.wait() == 0
        assert server.row_count("results") == 0
