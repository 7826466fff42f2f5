"""With no option set: a restore, a lost database, a flood and a future contest do no harm."""

import contextlib
import os
import resource
import signal
import sqlite3
from pathlib import Path

import pytest
from course import Course, moment, scripted
from server import Server, starter_with, submission_form, wait_for
from support import kjudge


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
