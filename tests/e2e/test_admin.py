"""`kjudge admin`, as an organiser would use it through a course."""

import csv
import json
import re
import stat
import tarfile

import pytest
from hosts import kernel
from server import RMSNORM, Server, wait_for
from support import ROOT, write
from terminal_user import TerminalUser

# Peaks this high keep the bound under the baseline on any host.
SETTINGS = {
    "registration": "invitation",
    "limits": {"timing_s": 0},
    "confirm_leaders": False,
    "devices": [{"name": "cpu", "peaks": {"gflops": 50_000, "gb_per_s": 9000}}],
}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, SETTINGS) as running:
        yield running


@pytest.fixture
def organiser(server, tmp_path):
    return TerminalUser.of(server, tmp_path / "organiser", server.admin)


@pytest.fixture
def admin(organiser):
    return lambda *words: organiser.sees("admin", *words)


def rows(table):
    titles, *lines = (re.split(r"  +", line.strip()) for line in table.splitlines())
    return [dict(zip(titles, line, strict=True)) for line in lines]


def test_every_route_for_organisers_alone_has_a_command():
    table = (ROOT / "cli/remote/actions.c").read_text()
    used = set(re.findall(r'\b(GET|POST|PUT|PATCH|DELETE)\("([^"?]+)', table))
    access = {
        (method.upper(), re.sub(r"{\w+}", "{}", path.removeprefix("/api/v1"))): operation[
            "x-access"
        ]
        for path, methods in json.loads((ROOT / "webapi/openapi.json").read_text())["paths"].items()
        for method, operation in methods.items()
        if method != "parameters"
    }
    assert used <= access.keys()
    assert {route for route, who in access.items() if who == "organiser"} - used <= {
        ("GET", "/metrics"),  # for Prometheus
        ("GET", "/rejudges/{}/changes"),  # part of a rejudge's preview
    }


def test_users_teams_and_tokens(server, organiser, admin):
    token = admin("users", "add", "ada", "--team", "red", "--full-name", "李雷").strip()
    admin("users", "add", "bo", "--full-name", "Bobby", "--email", "b@example.org")
    assert rows(admin("teams")) == [{"name": "red", "members": "ada"}]
    _, _, ada, bo = admin("users").splitlines()
    # Two characters that are each two places wide.
    assert ada.index("-") + 2 == bo.index("b@example.org")

    admin("users", "set", "ada", "--team", "", "--role", "organiser")
    assert re.search(r"^role +organiser$", admin("users", "show", "ada"), re.MULTILINE)
    assert admin("teams") == ""
    assert "nothing to change" in organiser.is_refused("admin", "users", "set", "ada")
    assert "yes or no" in organiser.is_refused("admin", "users", "set", "ada", "--disabled", "1")

    second = admin("tokens", "issue", "ada", "--label", "laptop").strip()
    [listed] = [row for row in rows(admin("tokens", "ada")) if row["label"] == "laptop"]
    admin("tokens", "revoke", "ada", listed["id"])
    assert [server.get("/me", each).status for each in (token, second)] == [200, 401]
    admin("users", "set", "ada", "--disabled", "yes")
    assert server.get("/me", token).status != 200
    assert rows(admin("audit", "--limit", "1"))[0]["detail"] == "disabled=yes"


def test_an_invitation_lets_one_user_register(server, admin, tmp_path):
    code = admin("invitations", "add", "--uses", "1", "--team", "red").strip()
    ada, url = TerminalUser(tmp_path / "ada"), f"http://127.0.0.1:{server.port}"
    ada.sees("login", url, "--register", "ada", "--invitation", code)
    assert ada.json("whoami")["team"] == "red"
    ada.is_refused("login", "--register", "bo", "--invitation", code)

    code = admin("invitations", "add", "--expires", "2099-01-01 00:00").strip()
    [listed] = [row for row in rows(admin("invitations")) if row["code"] == code]
    admin("invitations", "remove", listed["id"])
    ada.is_refused("login", "--register", "bo", "--invitation", code)


def test_a_roster_in_gbk_gives_tokens_and_its_users_are_listed_across_pages(
    server, organiser, admin
):
    lines = "".join(f"s{number},学生{number},x\r\n" for number in range(600))
    roster = write(organiser.home / "class.csv", f"name,full_name,shoe\r\n{lines}".encode("gbk"))
    assert "UTF-8" in organiser.is_refused("admin", "roster", roster, "--output", "tokens.csv")
    assert [path.name for path in organiser.home.iterdir()] == ["class.csv"]
    gbk = ("roster", roster, "--encoding", "GBK")
    assert "600 new, 0 updated; ignored columns: shoe" in admin(*gbk, "--dry-run")
    assert "exists already" in organiser.is_refused("admin", *gbk, "--output", roster)
    assert len(organiser.json("admin", "users")["users"]) == 1

    admin(*gbk, "--output", "tokens.csv")
    saved = organiser.home / "tokens.csv"
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    *_, last = csv.DictReader(saved.read_text("utf-8-sig").splitlines())
    assert server.get("/me", last["token"]).json()["full_name"] == "学生599"
    assert [row["name"] for row in rows(admin("users"))[1:]] == [f"s{n}" for n in range(600)]
    cut = organiser.run("admin", "users", "--limit", "550")
    assert (len(rows(cut.stdout)), "there are more" in cut.stderr) == (550, True)


def test_times_are_typed_and_shown_in_the_local_zone(organiser, admin):
    organiser.environment["TZ"] = "CST-8"
    add = ("contests", "add", "lab", "--problems", "moe=2.5, mla@cpu", "--start", "now", "--end")
    for wrong in ("2099-02-30 10:00", "2099-01-31", "tomorrow"):
        assert "is not a time" in organiser.is_refused("admin", *add, wrong)
    assert "2099-01-31 23:59:00 CST" in admin(*add, "2099-01-31 23:59")
    admin("contests", "set", "lab", "--freeze", "2099-01-31T12:00:00+01:00", "--by-team", "yes")
    contest = organiser.json("contests", "show", "lab")
    assert contest["ends_at"].startswith("2099-01-31T15:59:00")
    assert contest["freeze_at"].startswith("2099-01-31T11:00:00")
    assert [(each["problem"], each["weight"]) for each in contest["problems"]] == [
        ("moe", 2.5),
        ("mla", 1),
    ]

    admin("users", "add", "ada")
    admin("extensions", "set", "lab", "ada", "2099-02-02 23:59")
    assert rows(admin("extensions", "lab")) == [
        {"user": "ada", "ends at": "2099-02-02 23:59:00 CST"}
    ]
    admin("extensions", "remove", "lab", "ada")
    assert admin("extensions", "lab") == ""
    assert rows(organiser.sees("contests"))[0]["state"] == "running"
    admin("contests", "remove", "lab")
    assert admin("contests") == ""


def test_a_contest_from_submission_to_grades(server, organiser, admin, tmp_path):
    ada = TerminalUser.of(server, tmp_path / "ada", admin("users", "add", "ada").strip())
    times = ("--start", "2020-01-01 00:00", "--freeze", "2020-01-02 00:00")
    admin("contests", "add", "lab", *times, "--end", "2099-01-01 00:00", "--problems", RMSNORM)
    source = write(ada.home / "k.c", kernel())
    score = f"{ada.json('submit', RMSNORM, source)['score']:.2f}"

    def board(user=ada, *options):
        return rows(user.sees("board", RMSNORM, *options).split("\n\n")[1] or "none")

    assert "frozen" in ada.sees("board", RMSNORM)
    assert board() == []
    [entry] = board(organiser, "--live", "--cases")
    assert (entry["user"], entry["score"]) == ("ada", score)
    assert float(entry["256x1024 µs"]) > 0
    admin("contests", "thaw", "lab")
    assert rows(ada.sees("standings", "lab").split("\n\n")[1])[0]["total"] == score

    submission = entry["submission"]
    admin("hold", submission)
    assert (board(), rows(admin("held"))[0]["id"]) == ([], submission)
    admin("release", submission)
    admin("disqualify", submission, "copied")
    assert board() == []
    assert "disqualified: copied" in ada.run("follow", submission).stderr
    admin("reinstate", submission)
    admin("users", "disqualify", "ada", "not enrolled")
    assert board() == []
    admin("users", "reinstate", "ada")
    assert [len(board(ada, "--user", name)) for name in ("ada", "admin")] == [1, 0]

    [grade] = csv.DictReader(admin("grades", "lab").removeprefix("\ufeff").splitlines())
    assert (grade["name"], float(grade["total"])) == ("ada", pytest.approx(float(score), abs=0.01))
    assert organiser.json("admin", "grades", "lab")["grades"][0]["name"] == "ada"
    admin("sources", "all.tar.gz", "--contest", "lab")
    with tarfile.open(organiser.home / "all.tar.gz") as archive:
        assert archive.extractfile(f"ada/{RMSNORM}/{submission}/k.c").read() == source.read_bytes()


def test_a_rejudge_is_previewed_and_changes_nothing_until_it_is_applied(server, organiser, admin):
    server.settings = {"limits": {"call_s": 0.1}, "devices": [{"name": "cpu", "suite": "tiny"}]}
    server.restart()
    slow = kernel("static int calls; if (!calls++) sleep(3);")
    submission = server.submit(server.admin, slow, mode="test")
    assert server.report(server.admin, submission)["verdict"] == "time_limit"
    del server.settings["limits"]
    server.restart()
    organiser.environment["KJUDGE_SERVER"] = f"http://127.0.0.1:{server.port}"

    discarded = organiser.json("admin", "rejudge", "--verdict", "time_limit")["id"]
    admin("rejudge", "discard", discarded)
    table, advice = admin("rejudge", "--submission", submission).split("\n\n")
    assert [(row["was"], row["becomes"]) for row in rows(table)] == [("time_limit", "accepted")]
    assert rows(organiser.sees("submissions"))[0]["verdict"] == "time_limit"
    admin(*re.search(r"'kjudge admin (rejudge apply \w+)'", advice)[1].split())
    assert rows(organiser.sees("submissions"))[0]["verdict"] == "accepted"
    assert [row["status"] for row in rows(admin("rejudge", "list"))] == ["applied", "discarded"]
    assert [row["stands"] for row in rows(admin("results", submission))] == ["no", "no", "yes"]


def test_a_paused_device_lets_its_queue_wait(server, admin):
    admin("devices", "pause", "cpu", "--reason", "new fan")
    submission = server.submit(server.admin, kernel(), mode="test")
    [device] = rows(admin("devices"))
    assert (device["in service"], device["reason"], device["queued"]) == ("no", "new fan", "1")
    assert [(row["submission"], row["status"]) for row in rows(admin("queue"))] == [
        (submission, "queued")
    ]
    admin("devices", "resume", "cpu")
    wait_for(lambda: admin("queue") == "")


def test_a_backup_restores_what_was_there(organiser, admin):
    admin("users", "add", "before")
    admin("backup", "saved.db")
    admin("users", "add", "after")
    organiser.is_refused("admin", "restore", write(organiser.home / "junk.db", b"junk" * 1000))
    assert "is not a file" in organiser.is_refused("admin", "restore", ".")
    admin("restore", "saved.db")
    assert [row["name"] for row in rows(admin("users"))] == ["admin", "before"]
