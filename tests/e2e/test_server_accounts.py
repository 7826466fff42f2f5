"""Users, tokens and invitations."""

import urllib.parse

import pytest
from course import Course, moment
from server import read_reply


@pytest.fixture
def course(tmp_path):
    with Course(tmp_path, registration="invitation") as running:
        yield running


def works(course, token):
    return course.get("/me", token).status == 200


def test_tokens_are_added_revoked_and_rotated(course):
    name = "a/b 张?"
    first, path = course.token(name), f"/users/{urllib.parse.quote(name, safe='')}/tokens"
    second = course.send("POST", path, first, label="laptop").json(201)
    listed = course.get(path, first).json()["tokens"]
    assert [(each["label"], each["current"]) for each in listed] == [
        (None, True),
        ("laptop", False),
    ]
    course.request("DELETE", f"/users/other/tokens/{second['id']}", course.token("other")).refusal(
        404
    )
    assert course.request("DELETE", f"{path}/{second['id']}", first).status == 204
    assert (works(course, first), works(course, second["token"])) == (True, False)
    third = course.send("POST", path, first, rotate=True).json(201)["token"]
    assert (works(course, first), works(course, third)) == (False, True)


def test_the_admins_rotated_token_reaches_its_file_and_outlasts_a_restart(course):
    old = course.admin
    new = course.organise("POST", "/users/admin/tokens", 201, rotate=True)["token"]
    course.restart()
    assert (course.admin, works(course, old)) == (new, False)


def test_roles_change_and_a_disabled_user_is_shut_out_but_never_the_admin(course):
    token = course.token("ada")
    course.organise("PATCH", "/users/ADA", role="organiser", full_name="Ada", email="a@example.org")
    course.send("PATCH", "/users/admin", token, role="contestant").refusal(409)
    course.send("PATCH", "/users/admin", token, disabled=True).refusal(409)
    changed = course.organise("PATCH", "/users/ada", disabled=True, email=None)
    assert (changed["role"], changed["full_name"], changed["email"]) == ("organiser", "Ada", None)
    assert "disabled" in course.get("/users", token).refusal(401)
    course.send("POST", "/users", token, name="mole", role="organiser").refusal(403)
    course.organise("PATCH", "/users/ada", disabled=False)
    assert [each["name"] for each in course.get("/users?search=DA", token).json()["users"]] == [
        "ada"
    ]


def test_an_invitation_admits_as_many_as_it_says_into_its_team(course):
    def register(name, **fields):
        return course.send("POST", "/users", None, name=name, **fields)

    code = course.organise("POST", "/invitations", 201, uses=1, team="red")["code"]
    expired = course.organise("POST", "/invitations", 201, expires_at=moment(-1))["code"]
    withdrawn = course.organise("POST", "/invitations", 201)
    course.request("DELETE", f"/invitations/{withdrawn['id']}", course.admin)
    for wrong in (None, "", "guess", expired, withdrawn["code"]):
        register("ada", invitation=wrong).refusal(403)
    register("ada", invitation=code, role="organiser").refusal(403)
    register("admin", invitation=code).refusal(409)
    shown = course.get("/me", register("ada", invitation=code).json(201)["token"]).json()
    assert (shown["role"], shown["team"]) == ("contestant", "red")
    register("bo", invitation=code).refusal(403)


def test_a_request_that_arrives_slowly_holds_up_nobody_and_loses_revoked_rights(course):
    token = course.organise("POST", "/users", 201, name="helper", role="organiser")["token"]
    sheet = b"name\nlate\n"
    with course.connect() as slow, course.connect() as huge:
        for connection, size in ((slow, len(sheet)), (huge, 5 << 20)):
            connection.sendall(
                f"POST /api/v1/roster HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {token}\r\n"
                f"Content-Length: {size}\r\n\r\n".encode()
                + sheet[:3]
            )
        assert "over the limit" in read_reply(huge).refusal(413)
        course.organise("PATCH", "/users/helper", role="contestant")
        slow.sendall(sheet[3:])
        read_reply(slow).refusal(403)
    course.get("/users/late", course.admin).refusal(404)
