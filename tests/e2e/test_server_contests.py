"""Contests, boards and rejudges, with scripted scores."""

import csv
import io
import json
import tarfile

import pytest
from course import Course, just_after, moment, scripted, scripted_device
from server import RMSNORM, Server, starter_with, wait_for


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path) as running:
        yield running


def test_standings_weigh_each_users_best_and_ties_go_to_who_finished_first(course):
    course.add_contest(
        problems=[{"problem": RMSNORM, "weight": 0.1}, {"problem": "moe", "weight": 0.2}]
    )
    course.enter("ada", 20)
    course.enter("bo", 70)
    course.enter("bo", 10, problem="moe")
    course.enter("ada", 30)
    course.enter("ada", 30, problem="moe")
    course.enter("ada", 5, problem="moe")
    course.enter("cy", 50)
    course.enter("cy", 99, problem="mla")
    course.report(course.admin, course.submit(course.admin, scripted(99)))
    rows = course.get("/contests/lab/standings").json()["standings"]
    assert [(row["rank"], row["name"], row["total"], row["tied"]) for row in rows] == [
        (1, "bo", 9, False),
        (2, "ada", 9, True),
        (3, "cy", 5, False),
    ]
    assert [cell and cell["score"] for cell in rows[2]["scores"]] == [50, None]
    assert course.get("/contests/lab/standings?user=ada").json()["standings"] == [rows[1]]


def test_the_time_of_submission_decides_and_an_extension_is_for_one_user(course):
    early = course.enter("ada", 99)
    course.block()
    in_time = course.submit(course.token("ada"), scripted(60))
    end = just_after(course.show(course.admin, in_time)["submitted_at"])
    course.add_contest(starts_at=just_after(early["submitted_at"]), ends_at=end)
    course.open_gate()
    course.enter("ada", 80)
    course.enter("bo", 70)
    assert course.show(course.admin, in_time)["started_at"] > course.ask("/contests/lab")["ends_at"]
    assert course.standings() == [("ada", 60)]

    later = course.organise("PUT", "/contests/lab/extensions/bo", ends_at=moment(60))["ends_at"]
    assert course.standings() == [("bo", 70), ("ada", 60)]
    for name, extended in (("bo", True), ("ada", False)):
        shown = course.get("/contests/lab", course.token(name)).json()
        assert shown["your_ends_at"] == (later if extended else shown["ends_at"])
    assert course.request("DELETE", "/contests/lab/extensions/bo", course.admin).status == 204
    assert course.standings() == [("ada", 60)]


def test_times_are_read_with_their_zone_and_a_wrong_contest_is_refused(course):
    made = course.add_contest(
        starts_at="2030-01-01T07:00:00.25+08:00", ends_at="2030-01-01t00:00:00-05:30"
    )
    assert (made["starts_at"], made["ends_at"], made["state"]) == (
        "2029-12-31T23:00:00.250Z",
        "2030-01-01T05:30:00.000Z",
        "upcoming",
    )
    for change, cause in [
        ({"ends_at": "2030-03-01T10:00:00"}, "with its zone"),
        ({"ends_at": "2030-02-30T10:00:00Z"}, "expected a time"),
        ({"ends_at": "2029-01-01T10:00:00Z"}, "after the start"),
        ({"freeze_at": "2031-01-01T10:00:00Z"}, "between the start and the end"),
        ({"problems": [{"problem": "none"}]}, "problems[0].problem"),
        ({"problems": [{"problem": "moe", "device": "cuda:7"}]}, "problems[0].device"),
        ({"problems": [{"problem": "moe"}, {"problem": "moe"}]}, "given twice"),
    ]:
        assert cause in course.send("PATCH", "/contests/lab", course.admin, **change).refusal(400)
    assert course.ask("/contests/LAB") == made


def test_a_problem_is_listed_once_for_each_pool(tmp_path):
    models = {"a": "One CPU", "b": "One CPU", "c": "Other CPU"}
    devices = [scripted_device(tmp_path, label, model) for label, model in models.items()]

    def on(*labels):
        return [{"problem": RMSNORM, "device": label} for label in labels]

    with Course(tmp_path, devices=devices) as course:
        course.add_contest(problems=on("b", "c"))
        refused = course.send("PATCH", "/contests/lab", course.admin, problems=on("a", "b"))
        assert "on b is given twice" in refused.refusal(400)
        course.enter("ada", 70, device="a")
        assert course.standings() == [("ada", 70)]


def test_a_team_has_its_members_best_on_each_problem(course):
    course.add_contest(by_team=True, problems=[{"problem": RMSNORM}, {"problem": "moe"}])
    own = course.enter("ada", 60)
    course.enter("bo", 40)
    course.enter("bo", 30, problem="moe")
    course.enter("red", 70)
    course.organise("PATCH", "/users/ada", team="Red")
    course.organise("PATCH", "/users/bo", team="RED")
    assert course.standings() == [("Red", 90), ("red", 70)]
    assert course.ask("/teams")["teams"] == [{"name": "Red", "members": ["ada", "bo"]}]
    course.get(f"/submissions/{own['id']}/files/kernel.c", course.token("bo")).refusal(403)
    grades = course.ask("/contests/lab/grades")["grades"]
    assert [(each["name"], each["total"]) for each in grades] == [
        ("ada", 90),
        ("bo", 90),
        ("red", 70),
    ]


def test_a_secret_contests_problems_are_unknown_until_it_starts(course):
    course.add_contest(secret=True, starts_at=moment(600), problems=[{"problem": "moe"}])
    token = course.token("ada")
    for path in ("/problems", "/problems/none", "/contests", "/contests/lab/standings"):
        assert b"moe" not in course.get(path, token).body
        assert b"moe" in course.get(path, course.admin).body
    for path in ("", "/leaderboard", "/history", "/boards"):
        course.get(f"/problems/moe{path}", token).refusal(404)
    with pytest.raises(AssertionError, match="400"):
        course.submit(token, scripted(50), problem="moe")
    course.organise("PATCH", "/contests/lab", starts_at=moment(-1))
    assert course.enter("ada", 50, problem="moe")["score"] == 50


def test_partial_credit_counts_a_failed_case_as_zero_and_only_in_its_contest(course):
    failing = {"score": 60, "cases": {"1x4096": "wrong_answer", "odd": "runtime_error"}}
    assert course.enter("ada", failing)["partial_score"] is None
    course.add_contest(partial_credit=True)
    course.add_contest("strict")
    entered = course.enter("ada", failing)
    assert (entered["verdict"], entered["score"], entered["partial_score"]) == (
        "wrong_answer",
        None,
        20,
    )
    course.enter("bo", {"score": 90, "cases": {"odd": "rule_violation"}})
    course.enter("cy", {"score": 90, "cases": {"256x1024": "wrong_answer"}})
    assert course.standings() == [("ada", 20)]
    assert course.standings("strict") == course.ranking() == []


def test_a_real_job_goes_on_after_a_failed_case_for_partial_credit(tmp_path):
    contest = {"name": "lab", "starts_at": moment(-60), "ends_at": moment(3600)}
    contest |= {"partial_credit": True, "problems": [{"problem": RMSNORM, "device": "cpu"}]}
    with Server(tmp_path) as server:
        server.request("POST", "/contests", server.admin, json.dumps(contest)).json(201)
        report = server.judge(server.new_user(), starter_with("if (B == 32 && H == 4096) return;"))
        [row] = server.get("/contests/lab/standings").json()["standings"]
    failed = [case["name"] for case in report["cases"] if case["verdict"] != "accepted"]
    [timed] = [case["score"] for case in report["cases"] if case["score"] is not None]
    assert (report["verdict"], failed) == ("wrong_answer", ["32x4096"])
    assert row["total"] == pytest.approx(timed / 2, abs=0.0051)


def test_neighbours_whose_intervals_overlap_are_tied(course):
    for name, score, spread in [("ada", 70, 1), ("bo", 68.5, 1), ("cy", 66, 1)]:
        course.enter(name, {"score": score, "spread": spread})
    entries = course.get(f"/problems/{RMSNORM}/leaderboard?cases=true").json()["entries"]
    assert [(each["score_ci"], each["tied"]) for each in entries] == [
        ([69, 71], False),
        ([67.5, 69.5], True),
        ([65, 67], False),
    ]
    assert [case["score"] for case in entries[0]["cases"] if case.get("score")] == [70]
    assert len(entries[0]["cases"]) == 5
    [second] = course.get(f"/problems/{RMSNORM}/leaderboard?limit=1&cursor=1").json()["entries"]
    assert (second["rank"], second["tied"]) == (2, True)
    alone = course.get(f"/problems/{RMSNORM}/leaderboard?user=bo").json()
    assert (alone["entries"], alone["total"]) == ([second], 3)
    assert course.ranking("?user=nobody") == []


def test_history_has_each_submission_that_raised_the_best(course):
    for name, score in [("ada", 50), ("bo", 40), ("bo", 45), ("ada", 50), ("bo", 70)]:
        course.enter(name, score)
    for query, scores in [("", [50, 70]), ("?user=bo", [40, 45, 70]), ("?user=nobody", [])]:
        points = course.get(f"/problems/{RMSNORM}/history{query}").json()["points"]
        assert [point["score"] for point in points] == scores


def test_a_board_is_not_sent_again_until_it_changes(course):
    path = f"/problems/{RMSNORM}/leaderboard"
    known = {"If-None-Match": course.get(path).headers["ETag"]}
    assert course.request("GET", path, headers=known).status == 304
    course.enter("ada", 50)
    assert len(course.request("GET", path, headers=known).json()["entries"]) == 1


def test_the_clock_alone_starts_a_secret_contest_and_its_freeze(course):
    start = moment(1)
    course.add_contest(secret=True, starts_at=start, freeze_at=start)
    shown = wait_for(
        lambda: (page := course.get("/contests/lab/standings").json())["problems"] and page
    )
    assert shown["frozen_at"] == course.ask("/contests/lab")["freeze_at"]


def test_identical_bytes_share_a_result_and_count_from_their_own_time(course):
    source, token = scripted(50, 90), course.token("ada")
    course.block()
    first, queued_twin = course.submit(token, source), course.submit(token, source)
    course.open_gate()
    report = course.report(token, queued_twin)
    course.add_contest(starts_at=moment())
    again = course.show(token, course.submit(token, source))
    assert (again["status"], again["same_as"], again["report"]) == ("done", first, report)
    assert course.runs(source) == 1
    assert course.standings() == course.ranking() == [("ada", 50)]

    course.organise("PATCH", f"/submissions/{again['id']}", disqualified="copied")
    assert course.show(token, course.submit(token, source))["disqualified"] == "copied"
    assert course.standings() == course.ranking() == []
    assert course.judge(course.token("bo"), source)["score"] == 90


@pytest.mark.parametrize("change", [{"limits": {"call_s": 20}}, {}], ids=["limits", "time limit"])
def test_a_result_is_not_shared_once_it_may_differ(course, change):
    source = scripted("memory_limit" if change else "time_limit", 50)
    assert course.judge(course.token("ada"), source)["score"] is None
    course.settings |= change
    course.restart()
    assert course.judge(course.token("ada"), source)["score"] == 50


def test_a_new_leader_is_measured_again_and_both_results_are_kept(course):
    course.enter("ada", 60)
    lucky = course.enter("bo", 90, 55)
    assert course.ranking() == [("ada", 60), ("bo", 55)]
    results = course.ask(f"/submissions/{lucky['id']}/results")["results"]
    assert [(each["cause"], each["score"], each["stands"]) for each in results] == [
        ("submission", 90, False),
        ("remeasure", 55, True),
    ]


def test_a_held_result_waits_for_release(course):
    course.add_contest()
    held = course.enter("ada", {"score": 95, "held": True})
    course.enter("ada", 40)
    assert [each["id"] for each in course.ask("/submissions?held=true")["submissions"]] == [
        held["id"]
    ]
    assert course.ranking() == course.standings() == [("ada", 40)]
    assert not course.organise("PATCH", f"/submissions/{held['id']}", held=False)["held"]
    assert course.ranking() == course.standings() == [("ada", 95)]
    assert course.ask("/submissions?held=true")["submissions"] == []


def test_disqualifying_needs_a_reason_which_the_user_sees_and_can_be_undone(course):
    course.add_contest()
    course.enter("ada", 40)
    path = "/submissions/" + course.enter("ada", 70)["id"]
    course.send("PATCH", path, course.admin, disqualified="").refusal(400)
    course.organise("PATCH", path, disqualified="hard-coded shapes")
    assert course.get(path, course.token("ada")).json()["disqualified"] == "hard-coded shapes"
    assert course.ranking() == course.standings() == [("ada", 40)]
    course.organise("PATCH", "/users/ada", disqualified="plagiarism")
    assert course.ranking() == course.standings() == []
    [grade] = course.ask("/contests/lab/grades")["grades"]
    assert (grade["total"], grade["disqualified"]) == (0, "plagiarism")
    for each in (path, "/users/ada"):
        course.organise("PATCH", each, disqualified=None)
    assert course.ranking() == [("ada", 70)]
    latest = course.ask("/audit?limit=4")["entries"][-1]
    assert (latest["user"], latest["target"], latest["detail"]) == (
        "admin",
        "/api/v1/users/ada",
        {"disqualified": "plagiarism"},
    )


def test_a_rejudge_is_previewed_then_applied(course):
    source = scripted(70, "wrong_answer")
    for _ in range(2):
        course.judge(course.token("ada"), source)
    course.enter("bo", 60, 65)
    course.enter("cy", 50, "judge_error")
    course.enter("cy", 10, problem="moe")
    before = course.ranking()
    path = course.rejudge(problem=RMSNORM, reason="a new compiler")
    shown = course.ask(path)
    assert [shown[key] for key in ("total", "done", "verdicts_changed", "failed")] == [3, 3, 1, 1]
    changes = course.ask(f"{path}/changes")["changes"]
    assert [
        (each["user"], each["before"]["score"], each["after"]["verdict"]) for each in changes
    ] == [
        ("ada", 70, "wrong_answer"),
        ("bo", 60, "accepted"),
        ("cy", 50, "judge_error"),
    ]
    assert course.ranking() == before
    assert course.organise("POST", f"{path}/apply")["status"] == "applied"
    assert course.ranking() == [("bo", 65), ("cy", 50)]
    assert [each["score"] for each in course.ask("/submissions/2/results")["results"]] == [70, None]
    course.request("POST", f"{path}/discard", course.admin).refusal(409)


def test_a_discarded_rejudge_stops_and_changes_nothing(course):
    entered = course.enter("ada", 70, {"gate": "never"})
    course.send("POST", "/rejudges", course.admin, device="other").refusal(409)
    course.send("POST", "/rejudges", course.admin, reason="all").refusal(400)
    path = "/rejudges/" + course.organise("POST", "/rejudges", 201, device="node")["id"]
    wait_for(lambda: course.ask("/queue")["jobs"][0]["status"] == "running")
    assert course.show(course.admin, entered["id"]) == entered
    course.request("POST", f"{path}/apply", course.admin).refusal(409)
    assert course.organise("POST", f"{path}/discard")["status"] == "discarded"
    course.enter("bo", 60)
    assert course.ranking() == [("ada", 70), ("bo", 60)]


def test_an_extension_granted_afterwards_brings_partial_credit(course):
    course.add_contest(partial_credit=True, ends_at=moment(-60))
    course.enter("ada", {"score": 60, "cases": {"odd": "wrong_answer"}})
    assert course.standings() == []
    course.organise("PUT", "/contests/lab/extensions/ada", ends_at=moment(60))
    assert course.standings() == [("ada", 30)]


def test_an_organisers_release_or_hold_outlasts_a_rejudge(course):
    released = course.enter("ada", {"score": 95, "held": True}, {"score": 94, "held": True})
    held = course.enter("bo", 60)
    course.enter("cy", 50, {"score": 99, "held": True})
    course.enter("di", {"score": 98, "held": True}, "judge_error")
    course.organise("PATCH", f"/submissions/{released['id']}", held=False)
    course.organise("PATCH", f"/submissions/{held['id']}", held=True)
    path = course.rejudge(problem=RMSNORM)
    preview = course.ask(f"{path}/changes")["changes"]
    assert [(each["user"], each["before"]["held"], each["after"]["held"]) for each in preview] == [
        ("ada", False, False),
        ("bo", True, True),
        ("cy", False, True),
        ("di", True, True),
    ]
    course.organise("POST", f"{path}/apply")
    assert course.ranking() == [("ada", 94)]
    assert course.ask(f"{path}/changes")["changes"] == preview


def test_a_time_limit_with_partial_credit_is_not_shared_with_identical_bytes(course):
    course.add_contest(partial_credit=True)
    source = scripted({"score": 60, "cases": {"odd": "time_limit"}}, 60)
    for total in (30, 60):
        course.judge(course.token("ada"), source)
        assert course.standings() == [("ada", total)]


def test_grades_count_the_submissions_that_may_yet_change_them(course):
    course.add_contest()
    course.enter("moved", 50)
    course.settings["devices"] = [scripted_device(course.folder, model="Newer CPU")]
    course.restart()
    course.enter("settled", 50)
    course.enter("settled", "wrong_answer")
    course.enter("settled", "judge_error", mode="test")
    course.enter("settled", "judge_error", problem="moe")
    course.enter("held", {"score": 95, "held": True})
    course.enter("failed", "judge_error")
    course.block("waiting")
    last = course.show(course.admin, course.submit(course.token("waiting"), scripted(50)))
    course.organise("PATCH", "/contests/lab", ends_at=just_after(last["submitted_at"]))
    course.submit(course.token("late"), scripted(50))
    expected = {"moved": 1, "settled": 0, "held": 1, "failed": 1, "waiting": 2, "late": 0}
    grades = course.ask("/contests/lab/grades")["grades"]
    assert {each["name"]: each["unsettled"] for each in grades} == expected
    sheet = course.get("/contests/lab/grades?format=csv", course.admin).body.decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(sheet))
    assert {row["name"]: int(row["unsettled"]) for row in rows} == expected


def test_grades_and_sources_export_whatever_users_are_called(course):
    names = ["=1+1", '张 "三", 甲', "../up", "@cmd", "absent"]
    course.add_contest(freeze_at=moment(-60))
    for score, name in enumerate(names[:-1], 50):
        course.enter(name, score)
    worse = course.enter(names[0], 10)
    course.token("absent")
    sheet = course.get("/contests/lab/grades?format=csv", course.admin).body
    assert sheet.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(sheet.decode("utf-8-sig"))))
    assert [
        (row["name"], row["rank"], row["total"], row[f"{RMSNORM} on node"]) for row in rows
    ] == [
        ("'=1+1", "4", "50", "50"),
        (names[1], "3", "51", "51"),
        ("../up", "2", "52", "52"),
        ("'@cmd", "1", "53", "53"),
        ("absent", "", "0", ""),
    ]
    assert [each["name"] for each in course.ask("/contests/lab/grades")["grades"]] == names

    def exported(query):
        body = course.get(f"/sources{query}", course.admin).body
        with tarfile.open(fileobj=io.BytesIO(body), encoding="utf-8") as archive:
            return {each.name: archive.extractfile(each).read() for each in archive}

    folders = ["=1+1", "张 %22三%22, 甲", "%2E.%2Fup", "@cmd"]
    counted = [f"{name}/{RMSNORM}/{number}/kernel.c" for number, name in enumerate(folders, 1)]
    assert list(exported("?contest=lab")) == counted
    sent = course.get(f"/submissions/{worse['id']}/files/kernel.c", course.admin).body
    assert list(exported("?user=%3D1%2B1").values())[1:] == [sent]
    assert exported("?problem=moe") == {}
