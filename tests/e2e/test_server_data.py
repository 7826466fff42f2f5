"""Nothing is lost: crashes, a full disk, backups, and a released version's database."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest
from course import Course, scripted, scripted_device
from crashes import survive
from server import RMSNORM, submission_form, wait_for

RELEASED = Path(__file__).with_name("schema-1")


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path) as running:
        yield running


def test_kills_lose_no_acknowledged_submission_record_none_twice_and_give_no_judge_error(tmp_path):
    acknowledged, lost, twice, errors, real_jobs_killed = survive(tmp_path, rounds=8)
    assert acknowledged > 8
    assert real_jobs_killed > 0
    assert (lost, twice, errors) == (0, 0, 0)


def test_a_full_disk_is_named_and_the_server_recovers(tmp_path):
    course = Course(tmp_path)
    course.data.mkdir()
    script = 'mount -t tmpfs -o size=8m small "$0" && exec "$@"'
    course.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, course.data]
    with course:
        token, running = course.token("ada"), course.block()
        with (
            contextlib.suppress(OSError),
            (course.seen_data() / "ballast").open("wb", 0) as ballast,
        ):
            for _ in range(2048):
                ballast.write(bytes(4096))

        health = course.get("/health").json(503)
        assert (health["status"], health["faults"]) == ("failing", ["the disk is full"])
        assert "disk is full" in course.post_form(token, submission_form(scripted(50))).refusal(500)
        assert "disk is full" in course.post_user(course.admin, "bo").refusal(500)
        assert "disk is full" in course.get("/backup", course.admin).refusal(500)
        course.open_gate()
        wait_for(lambda: "disk is full; trying again" in course.log.read_text())
        assert course.ranking() == []

        (course.seen_data() / "ballast").unlink()
        assert course.report(course.admin, running)["verdict"] == "compile_error"
        assert course.enter("bo", 50)["id"] == "2"
        assert course.get("/health").json()["status"] == "ok"


def restore(course, backup):
    return course.request("POST", "/restore", course.admin, backup)


def test_a_backup_taken_while_a_job_runs_restores_on_another_server(course, tmp_path):
    course.add_contest()
    course.enter("ada", 50)
    running = course.block()
    backup = course.get("/backup", course.admin).body
    assert wait_for(lambda: not list((course.data / "scratch").iterdir()))

    (tmp_path / "other").mkdir()
    with Course(tmp_path / "other") as other:
        for score in (60, 70):
            other.enter("bo", score)
        last = other.block("bo", "never")
        assert other.ranking() == [("bo", 70)]
        restored = restore(other, backup).json()
        assert (restored["users"], restored["submissions"]) == (3, 2)
        assert other.ranking() == other.standings() == [("ada", 50)]
        other.get("/me", other.token("bo")).refusal(401)
        other.open_gate()
        assert other.report(course.token("blocker"), running)["verdict"] == "compile_error"
        assert int(other.submit(course.token("ada"), scripted(40))) > int(last)

        admin = other.admin
        other.restart()
        assert other.admin == admin
        assert other.ask("/audit")["entries"][0]["action"] == "restore_backup"
        restore(other, (other.data / restored["previous"]).read_bytes()).json()
        assert other.ranking() == [("bo", 70)]


def test_what_is_not_a_whole_backup_restores_nothing(course, tmp_path):
    course.enter("ada", 50)
    backup = course.get("/backup", course.admin).body
    with contextlib.closing(sqlite3.connect(tmp_path / "alien.db")) as alien:
        alien.execute("CREATE TABLE users (name)")
    for wrong, cause in [
        (b"", "empty"),
        (b"name\nada\n" * 100, "not a database"),
        (backup[: len(backup) // 2], "malformed"),
        (backup[:-8192] + bytes(8192), "malformed|damaged"),
        (backup[:60] + (1000).to_bytes(4) + backup[64:], "newer kjudge"),
        ((tmp_path / "alien.db").read_bytes(), "not a kjudge database"),
    ]:
        message = restore(course, wrong).refusal(400)
        assert any(word in message for word in cause.split("|")), message
    assert course.ranking() == [("ada", 50)]
    assert wait_for(lambda: not list((course.data / "scratch").iterdir()))


def rows_of(path, columns=None):
    """Each table's rows, in these columns or else all of its own."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        columns = columns or {
            table: [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            for table in ("users", "tokens", "files", "boards", "results")
        }
        return columns, {
            table: database.execute(f"SELECT {','.join(names)} FROM {table} ORDER BY id").fetchall()
            for table, names in columns.items()
        }


def has_all_of(new, old):
    if isinstance(old, dict):
        return all(key in new and has_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_all_of, new, old))
    return new == old


@pytest.mark.parametrize("how", ["opened", "restored"])
def test_the_released_versions_database_is_whole(tmp_path, how):
    said = json.loads((RELEASED / "replies.json").read_text())
    course = Course(tmp_path, devices=[scripted_device(tmp_path, "cpu")])
    course.data.mkdir()
    path = course.data / ("kjudge.db" if how == "opened" else "old.db")
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript((RELEASED / "dump.sql").read_text())
    if how == "opened":
        (course.data / "admin.token").write_text(said["tokens"]["admin"] + "\n")
    columns, before = rows_of(path)

    with course:
        if how == "restored":
            restore(course, path.read_bytes()).json()
        else:
            [copy] = course.data.glob("before-upgrade-*.db")
            assert f"from schema 1 to 3; the old one is kept as {copy}" in course.log.read_text()
            assert (rows_of(copy), copy.stat().st_mode & 0o777) == ((columns, before), 0o600)
        ada, admin = said["tokens"]["ada"], said["tokens"]["admin"]
        assert has_all_of([course.show(ada, "1"), course.show(admin, "2")], said["submissions"])
        # 550 µs against a baseline of 400, at the peaks that the stored board has.
        assert [course.report(admin, each)["score"] for each in "34"] == [42.1, 42.1]
        assert course.get("/submissions/4/files/kernel.c", ada).body.endswith(b"\r\n// \xbe\xf9\n")

        for each in "34":
            course.organise("PATCH", f"/submissions/{each}", disqualified="after the upgrade")
        # These two describe the running kjudge.
        del said["board"]["problem_version"], said["board"]["timing_method"]
        assert has_all_of(course.board(RMSNORM), said["board"])
        assert course.submit(said["tokens"]["张/三"], scripted(1)) == "5"
    _, after = rows_of(course.data / "kjudge.db", columns)
    # A board takes the timing method of its latest result.
    after["boards"] = [
        tuple("outside-1" if cell == "outside-2" else cell for cell in row)
        for row in after["boards"]
    ]
    assert {table: after[table][: len(rows)] for table, rows in before.items()} == before


def test_a_token_revoked_before_the_upgrade_stays_revoked_after_a_restore(tmp_path):
    tokens = json.loads((RELEASED / "replies.json").read_text())["tokens"]
    course = Course(tmp_path, devices=[scripted_device(tmp_path, "cpu")])
    course.data.mkdir()
    revocation = "DELETE FROM tokens WHERE user_id = (SELECT id FROM users WHERE name = 'ada');"
    for path, change in ((tmp_path / "old.db", ""), (course.data / "kjudge.db", revocation)):
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript((RELEASED / "dump.sql").read_text() + change)
    with course:
        restore(course, (tmp_path / "old.db").read_bytes()).json()
        assert [course.get("/me", tokens[name]).status for name in ("ada", "张/三")] == [401, 200]
