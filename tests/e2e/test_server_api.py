"""The routes, who may use them, and what they refuse."""

import contextlib
import http.client
import random
import socket
import subprocess
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from server import (
    BOUNDARY,
    MULTIPART,
    RMSNORM,
    Server,
    form,
    part,
    read_reply,
    start_upload,
    submission_form,
)
from support import PROBLEMS, ROOT

# Passes the checks at the door, and is quick to judge.
SOURCE = b"void run_kernel(void) { does not compile }\n"
PROBLEM_PART = part('name="problem"', RMSNORM)
MAX_SOURCE_BYTES = 100_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"limits": {"source_mb": MAX_SOURCE_BYTES / 2**20, "files": 8}}
    with Server(tmp_path_factory.mktemp("server"), settings) as running:
        yield running


@pytest.fixture(scope="module")
def owner(server):
    return server.new_user("owner")


@pytest.fixture(scope="module")
def owned(server, owner):
    return server.submit(owner, SOURCE)


def test_anyone_can_read_health_devices_and_problems(server):
    assert server.get("/health").json()["status"] == "ok"
    assert "cpu" in [device["name"] for device in server.get("/devices").json()["devices"]]
    assert [each["name"] for each in server.get("/problems").json()["problems"]] == PROBLEMS
    details = server.get("/problems/moe").json()
    assert details["signature"].startswith("void run_kernel(")
    assert details["statement"] == (ROOT / "problems/moe/statement.md").read_text()


def test_a_board_is_for_the_first_device_unless_one_is_named(server):
    board = server.get("/problems/moe/leaderboard?device=cpu").json()
    assert (board["device"], board["entries"], board["peaks"]) == ("cpu", [], None)
    first = server.get("/devices").json()["devices"][0]["name"]
    assert server.board("moe")["device"] == first


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer nonsense", "Basic YTpi"])
def test_a_401_names_the_scheme(server, header):
    headers = {"Authorization": header} if header else {}
    reply = server.request("GET", "/submissions/1", headers=headers)
    reply.refusal(401)
    assert reply.headers["WWW-Authenticate"].startswith("Bearer")


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [("DELETE", "/problems/moe/boards", "GET, HEAD"), ("PUT", "/users", "GET, HEAD, POST")],
)
def test_a_405_lists_the_methods(server, method, path, allowed):
    reply = server.request(method, path)
    reply.refusal(405)
    assert reply.headers["Allow"] == allowed


@pytest.mark.parametrize(
    "path",
    [
        "/nothing",
        "/%ff%fe",
        "/health%00",
        "/problems/",
        "/problems/nothing",
        "/problems/moe%00.txt",
        "/problems/..%2Fproblems%2Fmoe",
        "/problems/nothing/leaderboard",
        "/problems/moe/leaderboard?device=abacus",
        "/problems/moe/leaderboard?device=cpu%00",
        "/submissions/0",
        "/submissions/-1",
        "/submissions/0{id}",
        "/submissions/{id}x",
        "/submissions/{id}%00",
        "/submissions/99999999999999999999999",
        "/submissions/{id}/files/other.c",
        "/submissions/{id}/files/kernel.c%00.txt",
        "/submissions/{id}/files/../../admin.token",
    ],
)
def test_what_does_not_exist_is_a_404(server, owner, owned, path):
    assert server.get(path.format(id=owned), owner).refusal(404)


def test_one_connection_serves_errors_head_and_get(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    with contextlib.closing(connection):
        seen = []
        for method, path in [("GET", "/nothing"), ("HEAD", "/"), ("GET", "/")]:
            connection.request(method, path)
            response = connection.getresponse()
            seen.append((response.status, bool(response.read()), response.will_close))
    assert seen == [(404, True, False), (200, False, False), (200, True, False)]


@pytest.mark.parametrize("name", ["张伟", "<b>O'Neil\"; --", "=1+1 %s", "é" * 64])
def test_a_name_stays_text(server, name):
    created = server.post_user(server.admin, name).json(201)
    assert created["name"] == name
    token = created["token"]
    assert server.show(token, server.submit(token, SOURCE))["user"] == name


@pytest.mark.parametrize("name", ["owner", "OWNER", "own\u200ber", "Admin"])
def test_a_taken_name_is_a_conflict(server, owner, name):
    with server.storing_nothing():
        assert "taken" in server.post_user(server.admin, name).refusal(409)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "no JSON"),
        (b'{"name": "a"', "invalid JSON"),
        (b'{"name": "a"} x', "invalid JSON"),
        (b"[" * 5000, "invalid JSON"),
        (b'["a"]', "expected an object"),
        (b"{}", "name: missing"),
        (b'{"name": 7}', "expected a string"),
        (b'{"name": "a", "admin": true}', "unknown field"),
        (b'{"name": "a", "name": "b"}', "twice"),
        (b'{"name": "\xff"}', "not UTF-8"),
        (rb'{"name": "a\u0000b"}', "NUL"),
        (b'{"name": ""}', "empty"),
        (rb'{"name": "\u200b"}', "empty"),
        (b'{"name": " a"}', "space"),
        (b'{"name": "a "}', "space"),
        (rb'{"name": "a\nb"}', "control character"),
        (rb'{"name": "a\u202eb"}', "control character"),
        (b'{"name": "' + b"a" * 65 + b'"}', "64 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_user_is_refused(server, body, cause):
    with server.storing_nothing():
        assert cause in server.request("POST", "/users", server.admin, body).refusal(400)


def test_a_body_of_another_type_is_refused(server, owner):
    with server.storing_nothing():
        assert "multipart" in server.post_form(owner, b"{}", "application/json").refusal(415)
        reply = server.request("POST", "/users", server.admin, b"x", {"Content-Type": MULTIPART})
        assert "application/json" in reply.refusal(415)


def named(*names):
    return submission_form([(name, SOURCE) for name in names])


BAD_FORMS = {
    "unknown problem": (submission_form(SOURCE, problem="nothing"), "nothing"),
    "problem by path": (submission_form(SOURCE, problem=str(ROOT / "problems/moe")), "problem"),
    "NUL in a field": (submission_form(SOURCE, problem="moe\0x"), "must be text"),
    "unknown device": (submission_form(SOURCE, device="abacus"), "abacus"),
    "unknown language": (submission_form(SOURCE, language="cobol"), "cobol"),
    "unknown mode": (submission_form(SOURCE, mode="quick"), "quick"),
    **{
        f"chooses {field}": (submission_form(SOURCE, **{field: "1"}), f"unknown field '{field}'")
        for field in ("seed", "suite", "no_sandbox")
    },
    "no problem": (form(part('name="file"; filename="a.c"', SOURCE)), "'problem' is missing"),
    "two problems": (form(PROBLEM_PART, PROBLEM_PART), "twice"),
    "no file": (form(PROBLEM_PART), "no file"),
    "file as a field": (form(PROBLEM_PART, part('name="file"', "a.c")), "file=@"),
    "empty file": (submission_form(b""), "empty"),
    "binary file": (submission_form(b"\x7fELF\2\1\1\0\0"), "binary"),
    "UTF-16 file": (submission_form(SOURCE.decode().encode("utf-16")), "UTF-16"),
    "absolute name": (named("/tmp/a.c"), "absolute"),
    "name leaves the folder": (named("a/../../a.c"), "'..'"),
    "name is an option": (named("-oa.c"), "'-'"),
    "empty name": (named(""), "empty"),
    "backslash in a name": (named("a\\b.c"), "backslash"),
    "escaped backslash": (named("a\\\\b.c"), "backslash"),
    "NUL in a name": (named("a.c\0.h"), "NUL"),
    "name in GBK": (named("核.c".encode("gbk")), "not UTF-8"),
    "long name": (named("a" * 300 + ".c"), "255"),
    "one name twice": (named("a.c", "a.c"), "two files"),
    "one name twice, first empty": (submission_form([("a.c", b""), ("a.c", SOURCE)]), "two files"),
    "too many files": (named(*(f"{i}.c" for i in range(9))), "8 files"),
    "far too many files": (named(*(f"{i}.c" for i in range(500))), "8 files"),
    "empty body": (b"", "boundary"),
    "another boundary": (submission_form(SOURCE).replace(BOUNDARY.encode(), b"z"), "boundary"),
    "bare line feeds": (submission_form(SOURCE).replace(b"\r\n", b"\n"), "CR LF"),
    "part with no name": (form(PROBLEM_PART, part('filename="a.c"', SOURCE)), "with a name"),
    "endless header": (named("a" * 5000), "headers are over"),
    "boundary in a file": (submission_form(SOURCE + f"\r\n--{BOUNDARY}--\n".encode()), "goes on"),
    "base64": (
        form(part('name="file"; filename="a.c"\r\nContent-Transfer-Encoding: base64', "eA==")),
        "base64",
    ),
}


@pytest.mark.parametrize("case", BAD_FORMS)
def test_a_bad_submission_is_refused(server, owner, case):
    body, cause = BAD_FORMS[case]
    with server.storing_nothing():
        assert cause in server.post_form(owner, body).refusal(400)


def test_multipart_needs_a_boundary(server, owner):
    reply = server.post_form(owner, submission_form(SOURCE), "multipart/form-data")
    assert "boundary" in reply.refusal(400)


def test_a_form_cut_at_any_byte_is_refused(server, owner):
    body = submission_form([("a.c", SOURCE), ("b.h", b"int b;")]).removesuffix(b"\r\n")
    with server.storing_nothing():
        for size in range(len(body)):
            assert "broken multipart" in server.post_form(owner, body[:size]).refusal(400)


def test_damaged_forms_get_an_answer(server, owner):
    chance = random.Random(1)
    whole = submission_form([("a.c", SOURCE), ("b.h", b"")], problem="nothing")
    pieces = [b"", b"\0", b'"', b"\\", b";", b"=", b"\r\n", b"--", f"\r\n--{BOUNDARY}".encode()]
    with server.storing_nothing():
        for _ in range(500):
            body = bytearray(whole)
            for _ in range(chance.randint(1, 4)):
                at = chance.randrange(len(body))
                body[at : at + chance.randrange(6)] = chance.choice(pieces)
            server.post_form(owner, body).refusal(400)


def test_an_abandoned_upload_stores_nothing(server, owner):
    body = submission_form(SOURCE)
    with server.storing_nothing():
        with start_upload(server, owner, f"Content-Length: {len(body) + 1}") as connection:
            connection.sendall(body)
            assert server.get("/health").status == 200
            connection.shutdown(socket.SHUT_WR)
        assert server.get("/health").status == 200


def test_source_may_reach_the_limit_but_not_pass_it(server, owner):
    largest = SOURCE.ljust(MAX_SOURCE_BYTES)
    assert server.submit(owner, largest)
    with server.storing_nothing():
        reply = server.post_form(owner, submission_form(largest + b" "))
        assert str(MAX_SOURCE_BYTES) in reply.refusal(413)


def test_a_declared_size_is_refused_before_the_body(server, owner):
    with start_upload(server, owner, "Content-Length: 10000000000") as connection:
        assert "limit" in read_reply(connection).refusal(413)


def test_a_bad_token_is_refused_before_the_body(server):
    with start_upload(server, "nonsense", "Content-Length: 1000") as connection:
        read_reply(connection).refusal(401)


def test_a_chunked_body_is_refused_before_it_ends(server, owner):
    with start_upload(server, owner, "Transfer-Encoding: chunked") as connection:
        connection.sendall((b"10000\r\n" + b"x" * 0x10000 + b"\r\n") * 4)
        assert "limit" in read_reply(connection).refusal(413)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_all_before_reading_still_learns_why(server, owner, chunked):
    body = submission_form(SOURCE.ljust(20_000_000))
    with server.storing_nothing():
        server.post_form(owner, iter([body]) if chunked else body).refusal(413)


def test_a_large_json_body_is_refused(server):
    assert "16384" in server.post_user(server.admin, "a" * 20_000).refusal(413)


def test_a_chunked_body_within_the_limit_is_taken(server, owner):
    body = submission_form(SOURCE)
    receipt = server.post_form(owner, (bytes([byte]) for byte in body)).json(202)
    assert server.get(f"/submissions/{receipt['id']}/files/kernel.c", owner).body == SOURCE


def test_a_receipt_leads_to_the_submission(server, owner):
    # Bytes that have been judged before would be done at once.
    form = submission_form(SOURCE + b"// new\n", device="", language="", mode="")
    reply = server.post_form(owner, form)
    receipt = reply.json(202)
    assert receipt["status"] == "queued"
    shown = server.request("GET", reply.headers["Location"], owner, root="").json()
    assert shown["id"] == receipt["id"]
    assert (shown["device"], shown["language"], shown["mode"]) == ("cpu", "c", "ranked")
    submitted = datetime.strptime(shown["submitted_at"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert abs((datetime.now(UTC) - submitted).total_seconds()) < 1800


def test_files_come_back_byte_for_byte(server, owner):
    files = {
        "kernel.c": SOURCE,
        "lib/every byte.h": bytes(range(1, 256)),
        "empty.h": b"",
        "核; name=x+%.h": f"\r\n\r\n--{BOUNDARY[:-1]}\r\n<script>\r\n".encode(),
    }
    submission = server.submit(owner, list(files.items()))
    assert server.show(owner, submission)["files"] == list(files)
    for name, content in files.items():
        reply = server.get(f"/submissions/{submission}/files/{quote(name)}", owner)
        assert (reply.status, reply.body) == (200, content)
        assert reply.headers["Content-Type"] == "application/octet-stream"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        (r'name="file"; filename="a\"b.c"', 'a"b.c'),
        ('name="file"; filename="a%22b.c"', 'a"b.c'),
        ("name=file; filename=a.c; filename*=utf-8''a.c", "a.c"),
        ('filename="a name=b.c";NAME="file"', "a name=b.c"),
    ],
)
def test_each_clients_way_of_quoting_is_understood(server, owner, disposition, name):
    body = b"a preamble\r\n" + form(part(disposition, SOURCE), PROBLEM_PART)
    content_type = f'Multipart/Form-Data; charset=utf-8; boundary="{BOUNDARY}"'
    submission = server.post_form(owner, body, content_type).json(202)["id"]
    assert server.show(owner, submission)["files"] == [name]


def test_curl_adds_a_user_with_no_content_type(server):
    command = ["curl", "-q", "-sf", "--noproxy", "*", "-d", '{"name": "by curl"}']
    command += ["-H", f"Authorization: Bearer {server.admin}"]
    url = f"http://127.0.0.1:{server.port}/api/v1/users"
    assert b'"name":"by curl"' in subprocess.check_output([*command, url])


def test_no_token_is_in_the_database_or_the_log(server, owner):
    stored = b"".join(path.read_bytes() for path in [*server.data.glob("kjudge.db*"), server.log])
    assert b"owner" in stored
    for token in (owner, server.admin):
        secret = token.removeprefix("kj_")
        assert secret.encode() not in stored
        assert bytes.fromhex(secret) not in stored
