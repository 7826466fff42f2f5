"""Tests that are driven by the list of routes, so that a new route cannot be missed."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest
from course import Course, just_after, moment, packed, scripted
from server import MULTIPART, RMSNORM, submission_form

PROFILE = {"profile": {"file_name": "perf.data", "raw_base64": "AAEC"}}


def furnish(course):
    """Gives every list an item, and returns the id of a submission of the owner's."""
    course.enrol("cs", "owner")
    course.enrol("cs", "assistant", assistant=True)
    course.enrol("art", "outsider", assistant=True)
    course.add_contest()
    course.enter("owner", 61)
    profiled = course.enter("owner", {"report": PROFILE}, mode="profile")["id"]
    course.organise("PATCH", "/users/owner", team="red")
    course.organise("PUT", "/contests/lab/extensions/owner", ends_at=moment(7200))
    course.organise("POST", "/invitations", 201)
    course.rejudge(submission=profiled, contest="lab")
    return profiled


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path, profiling=True) as running:
        yield running


def fill(path, submission, **others):
    names = {"problem": RMSNORM, "device": "node", "contest": "lab", "user": "owner"}
    names |= {
        "class": "cs",
        "name": "kernel.c",
        "id": submission if "/submissions/" in path else "1",
    }
    return path.format(**(names | others)) + others.get("query", "")


def test_the_description_has_exactly_the_servers_routes(course):
    served = course.request("GET", "/", root="").json()["routes"]
    described = {" ".join(key) for key in course.operations()} | {"GET /", "GET /pages/{file}"}
    assert {route.replace("...}", "}") for route in served} == described


def prepare(course, operation, submission):
    """The operands that differ and the body, of a request that would succeed."""

    def new_token():
        return course.organise("POST", "/users/owner/tokens", 201)["id"]

    def new_rejudge():
        return course.rejudge(submission=submission, contest="lab").rpartition("/")[2]

    def new_extension():
        course.organise("PUT", "/contests/lab/extensions/owner", ends_at=moment(7200))
        return "owner"

    def new_problem():
        return course.send("POST", "/problems", course.admin, **packed(f"p{fresh}")).json(201)[
            "name"
        ]

    fresh = os.urandom(4).hex()
    times = {"starts_at": moment(), "ends_at": moment(60)}
    operands = {
        "erase_user": lambda: {"user": course.organise("POST", "/users", 201, name=fresh)["name"]},
        "revoke_token": lambda: {"id": new_token()},
        "revoke_invitation": lambda: {"id": course.organise("POST", "/invitations", 201)["id"]},
        "cancel_submission": lambda: {
            "id": course.submit(course.token("owner"), scripted({"gate": "never"}), problem="moe")
        },
        "remove_problem": lambda: {"problem": new_problem()},
        "remove_contest": lambda: {"contest": course.add_contest(fresh)["name"]},
        "remove_member": lambda: {"user": course.enrol("cs", fresh)["user"]},
        "export_sources": lambda: {"query": "?contest=lab"},
        "remove_extension": lambda: {"user": new_extension()},
        "apply_rejudge": lambda: {"id": new_rejudge()},
        "discard_rejudge": lambda: {"id": new_rejudge()},
    }
    bodies = {
        "change_device": lambda: {"in_service": True},
        "add_problem": lambda: packed(f"p{fresh}"),
        "add_user": lambda: {"name": fresh},
        "import_roster": lambda: f"name\n{fresh}\n".encode(),
        "add_submission": lambda: submission_form(scripted("compile_error")),
        "judge_batch": lambda: {
            "candidates": [{"problem": "moe", "source": scripted("compile_error").decode()}]
        },
        "add_contest": lambda: {"name": fresh, **times, "problems": [{"problem": "moe"}]},
        "set_extension": lambda: {"ends_at": moment(7200)},
        "add_rejudge": lambda: {"submission": submission},
        "restore_backup": lambda: course.get("/backup", course.admin).body,
    }
    name = operation["operationId"]
    body = bodies.get(name, dict)() if "requestBody" in operation else None
    return operands.get(name, dict)(), json.dumps(body) if isinstance(body, dict) else body


# Said here a second time, so that opening a route takes two edits. Any other is for organisers.
OPEN = """begin_sign_in show_health show_openapi list_devices list_problems show_problem
    show_board show_history list_boards list_leaders list_contests show_contest show_standings"""
FOR_USERS = "show_me change_me fetch_problem list_submissions add_submission judge_batch"
FOR_OWNERS = """show_user list_tokens add_token revoke_token show_submission cancel_submission
    follow_submission show_file show_profile"""
FOR_STAFF = """find_similar list_classes list_members export_grades list_extensions set_extension
    remove_extension export_sources list_rejudges add_rejudge show_rejudge list_changes
    apply_rejudge discard_rejudge"""
ALSO_FOR_ASSISTANTS = "show_user show_submission follow_submission show_file show_profile"
# To those outside a class, its contest and its rejudges do not exist.
OF_THE_CLASS = """show_contest show_standings export_grades list_extensions set_extension
    remove_extension export_sources show_rejudge list_changes apply_rejudge discard_rejudge
    find_similar"""


def refusals_of(name, access):
    """The status for each caller who is refused. The outsider assists in another class."""
    strangers, students = ["nobody", "forger"], ["other", "classmate"]
    refused = dict.fromkeys(strangers, 401)
    if name in OPEN.split():
        assert access == "anyone"
        outside = [*strangers, "other", "outsider"]
        return dict.fromkeys(outside, 404) if name in OF_THE_CLASS.split() else {}
    if name == "sign_in":
        assert access == "proxy"
        return dict.fromkeys(
            [*strangers, *students, "outsider", "assistant", "owner", "admin"], 403
        )
    if name in FOR_USERS.split():
        assert access == "user"
        return refused
    if name in FOR_OWNERS.split():
        assert access == "owner"
        assistants = [] if name in ALSO_FOR_ASSISTANTS.split() else ["assistant"]
        return refused | dict.fromkeys([*students, "outsider", *assistants], 403)
    refused |= dict.fromkeys([*students, "owner"], 403)
    if name in FOR_STAFF.split():
        assert access == "staff"
        if name not in ("list_classes", "list_rejudges"):
            refused["outsider"] = 404 if name in OF_THE_CLASS.split() else 403
        return refused
    assert access in ("organiser", "registrar"), name
    return refused | dict.fromkeys(["outsider", "assistant"], 403)


def test_every_route_admits_whom_it_should_and_replies_as_described(course):
    submission = furnish(course)
    components = course.get("/openapi.json").json()["components"]
    course.enrol("cs", "classmate")
    course.organise("PATCH", "/contests/lab", **{"class": "cs"})
    callers = {"nobody": None, "forger": course.token("owner") + "0"}
    for user in ("other", "classmate", "outsider", "assistant", "owner"):
        callers[user] = course.token(user)
    callers["admin"] = course.admin
    for (method, path), operation in course.operations().items():
        name = operation["operationId"]
        refusals, prepared = refusals_of(name, operation["x-access"]), None
        success, described = next(iter(operation["responses"].items()))
        kind = next(iter(operation.get("requestBody", {}).get("content", [""])))
        headers = {"Content-Type": MULTIPART if "multipart" in kind else kind}

        for caller, token in callers.items():
            prepared = prepared or prepare(course, operation, submission)
            operands, body = prepared
            reply = course.request(
                method, fill(path, submission, **operands), token, body, headers, ""
            )
            assert reply.status == refusals.get(caller, int(success)), (name, caller, reply.body)
            if caller in refusals:
                reply.refusal(refusals[caller])
                continue
            prepared = None
            if reply.body:
                media = reply.headers["Content-Type"].partition(";")[0]
                schema = described["content"][media]["schema"] | {"components": components}
                if media == "application/json":
                    jsonschema_rs.validate(schema, json.loads(reply.body), validate_formats=True)
                if media == "application/x-ndjson":
                    jsonschema_rs.validate(schema, json.loads(reply.body))

    recorded = {entry["action"] for entry in course.ask("/audit?limit=1000")["entries"]}
    assert recorded >= {
        operation["operationId"]
        for (method, _), operation in course.operations().items()
        if method != "GET" or operation["operationId"].startswith("export")
    } - {"add_submission", "judge_batch", "sign_in"}


def test_every_list_comes_in_pages(course):
    submission = furnish(course)
    for score, name in enumerate(["ada", "bo"], 70):
        course.enter(name, score)
        course.organise("PATCH", f"/users/{name}", team=name)
        course.organise("PUT", f"/contests/lab/extensions/{name}", ends_at=moment(7200))
    course.add_contest("other")
    course.organise("POST", "/invitations", 201)
    course.organise("POST", "/users/owner/tokens", 201)
    course.settings["devices"] = [
        course.settings["devices"][0] | {"label": label, "suite": "full"}
        for label in ("node", "twin")
    ]
    course.restart()
    course.rejudge(user="owner")
    for name in ("ada", "bo"):
        course.enter(name, 50 + len(name))
    for _ in range(2):
        course.block()

    for (_, path), operation in course.operations().items():
        if "limit" not in json.dumps(operation.get("parameters", [])):
            continue
        address = fill(path, submission, **({"id": "2"} if "rejudges" in path else {}))
        whole = course.request("GET", address, course.admin, root="").json()
        key = list(whole)[-2]
        items, cursor = [], "0"
        while cursor:
            page = course.request(
                "GET", f"{address}?limit=1&cursor={cursor}", course.admin, root=""
            )
            items += page.json()[key]
            cursor = page.json()["next"]
            assert len(page.json()[key]) == 1, path
        assert items == whole[key], path
        assert len(items) > 1 or path.endswith("/history"), path


def everything_shown(course, token, submission):
    """What each route that only reads tells the caller, with each of its parameters in turn."""
    values = ["true", "1", "2", "rival", "node", "lab", RMSNORM, "done", "accepted"]
    shown = {}
    for (method, path), operation in course.operations().items():
        names = [
            each["name"] for each in operation.get("parameters", []) if each.get("in") == "query"
        ]
        queries = ["", *(f"?{name}={value}" for name in names for value in values)]
        for operands in ({}, {"user": "rival"}, {"contest": "side"}, {"problem": "moe"}):
            for query in queries if method == "GET" else []:
                address = fill(path, submission, **operands) + query
                if address not in shown:
                    reply = course.request("GET", address, token, root="")
                    body = re.sub(rb'"time":"[^"]*"', b"", reply.body)
                    shown[address] = (reply.status, reply.headers["ETag"], body)
    return shown


def test_a_freeze_leaks_through_no_route(course):
    course.token("rival")
    own = course.enter("owner", 61)
    both = [{"problem": RMSNORM}, {"problem": "moe"}]
    course.add_contest(freeze_at=just_after(own["submitted_at"]), problems=both)
    course.add_contest("side", problems=both)
    callers = (None, course.token("owner"))
    before = [everything_shown(course, token, own["id"]) for token in callers]

    hidden = course.enter("rival", 93.25)
    course.enter("rival", 88, problem="moe")
    assert [everything_shown(course, token, own["id"]) for token in callers] == before
    for token in callers:
        told = everything_shown(course, token, hidden["id"])
        assert [address for address, reply in told.items() if b"93.25" in reply[2]] == []

    # Being measured again must not tell a user whether somebody has passed them unseen.
    source = scripted(70)
    course.report(course.admin, course.submit(course.token("owner"), source))
    assert course.runs(source) == 2

    live = course.ask("/contests/lab/standings?live=true")["standings"]
    assert [row["name"] for row in live] == ["rival", "owner"]
    assert course.standings() == course.ranking() == [("owner", 61)]
    course.organise("PATCH", "/contests/lab", thawed=True)
    assert course.ranking() == [("rival", 93.25), ("owner", 70)]


def fuzz(course, folder, names, *options):
    lines = [f'"path.{key}" = "{value}"' for key, value in names.items()]
    (folder / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"http://127.0.0.1:{course.port}/api/v1/openapi.json",
        f"--url=http://127.0.0.1:{course.port}",
        f"--header=Authorization: Bearer {course.admin}",
        "--checks=not_a_server_error,response_schema_conformance,content_type_conformance",
        "--seed=1",
        "--request-timeout=120",
        "--generation-database=none",
        "--suppress-health-check=all",
        *options,
    ]
    environment = os.environ | {"NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr


def test_schemathesis_finds_no_server_error(course, tmp_path):
    """KJUDGE_FUZZ may hold other options, for a longer run."""
    names = {"problem": RMSNORM, "device": "node", "contest": "lab", "id": furnish(course)}
    names["class"] = "cs"
    options = os.environ.get("KJUDGE_FUZZ", "--phases=fuzzing --max-examples=6").split()
    # The user is always named, or the fuzzer would revoke its own token. The first run names the
    # other things too, so as to get past 404.
    fuzz(course, tmp_path, names | {"user": "owner"}, "--exclude-method=DELETE", *options)
    fuzz(course, tmp_path, {"user": "owner"}, *options)
    metrics = course.request("GET", "/metrics", course.admin, root="").body.decode()
    assert 'code="5xx"' not in metrics
    reached = set(re.findall(r'http_requests_total{route="(\w+)"', metrics))
    assert reached >= {each["operationId"] for each in course.operations().values()}
