"""Campus sign-in through a reverse proxy's header."""

import contextlib
import http.client
import json
import ssl

import pytest
from course import Course
from proxy import SECRET, campus_before, sign_in_settings
from server import Reply
from support import kjudge, write

JSON = {"Content-Type": "application/json"}
FROM_PROXY = JSON | {"X-Kjudge-Secret": SECRET}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campus")
    with (
        Course(folder, registration="open", sign_in=sign_in_settings(folder)) as course,
        campus_before(course, folder) as running,
    ):
        for name in ("ada", "bo"):
            course.token(name)
        yield running


def through(site, method, path="/api/v1/sign-in", headers=None):
    trust = ssl.create_default_context(cafile=site.certificate)
    with contextlib.closing(
        http.client.HTTPSConnection("127.0.0.1", site.ports[1], context=trust)
    ) as connection:
        connection.request(method, path, "{}" if method == "POST" else None, headers or {})
        return Reply(connection.getresponse())


def directly(judge, name, headers=FROM_PROXY):
    return judge.request("POST", "/sign-in", None, "{}", headers | {"X-Remote-User": name})


def test_whom_the_proxy_names_gets_a_token_whatever_the_client_claims(site):
    claims = JSON | {"X-Remote-User": "bo", "X-Kjudge-Secret": "x", "X-Auth-Request-User": "bo"}
    assert through(site, "POST", headers=claims).headers["Location"].startswith("/oauth2/start")
    token = through(site, "POST", headers=claims | {"Cookie": "campus=ada"}).json(201)["token"]
    assert site.judge.get("/me", token).json()["name"] == "ada"


def test_a_forged_header_gets_nothing_even_from_the_proxys_own_host(site):
    with site.judge.storing_nothing():
        for secret in ("", "5", SECRET[:-1] + "6", SECRET + "5"):
            directly(site.judge, "ada", JSON | {"X-Kjudge-Secret": secret}).refusal(403)
        directly(site.judge, "ada", JSON).refusal(403)
        # These reach the judge without passing through the proxy's sign-in, or not at all.
        for path in (
            "/api/v1/sign-in/",
            "/api/v1//sign-in",
            "/api/v1/sign%2Din",
            "/api/v1/Sign-in",
        ):
            assert through(site, "POST", path, JSON | {"X-Remote-User": "ada"}).status in (303, 404)


def test_the_header_counts_on_no_other_route(site):
    for (method, path), operation in site.judge.operations().items():
        if operation["x-access"] in ("user", "owner", "staff", "organiser"):
            headers = FROM_PROXY | {"X-Remote-User": "ada"}
            site.judge.request(method, path, None, None, headers, root="").refusal(401)


def test_another_site_cannot_use_a_signed_in_browser(site):
    browser = {"Cookie": "campus=ada"}
    with site.judge.storing_nothing():
        for headers in (
            {"Content-Type": "text/plain"},
            {"Content-Type": "application/x-www-form-urlencoded"},
            {},
            JSON | {"Sec-Fetch-Site": "cross-site"},
            JSON | {"Sec-Fetch-Site": "same-site"},
        ):
            through(site, "POST", headers=browser | headers).refusal(403)
        assert through(site, "GET", headers=browser).headers["Location"] == "../../#/sign-in"
    preflight = through(site, "OPTIONS", headers=browser | {"Origin": "https://other.example"})
    assert "Access-Control-Allow-Origin" not in preflight.headers


def test_the_proxy_opens_only_accounts_that_an_organiser_has_vouched_for(site):
    judge = site.judge
    judge.post_user(None, "squatted").json(201)
    judge.token("gone")
    judge.organise("PATCH", "/users/gone", disabled=True)
    with judge.storing_nothing():
        for name in ("admin", "ADMIN", "squatted", "gone", "unknown", "", b"\xff", "x" * 65):
            directly(judge, name).refusal(403)


def test_a_rosters_login_signs_in_as_its_student(site):
    roster = 'Student,ID,SIS User ID,SIS Login ID,Section\n"Lee, Cy",7,20231007,clee,A\n'
    (created,) = site.judge.request("POST", "/roster", site.judge.admin, roster).json()["created"]
    assert directly(site.judge, "clee").json(201)["name"] == created["name"]


def test_signing_in_again_and_again_keeps_the_newest_browsers_and_other_tokens(site):
    tokens = [directly(site.judge, "bo").json(201)["token"] for _ in range(12)]
    statuses = [site.judge.get("/me", token).status for token in (site.judge.token("bo"), *tokens)]
    assert statuses == [200, 401, 401] + [200] * 10


def test_it_is_off_until_it_is_set_up_and_adds_users_only_if_told_to(tmp_path):
    with Course(tmp_path) as course:
        course.token("ada")
        assert not course.ask("/health")["campus_sign_in"]
        assert "no campus sign-in" in directly(course, "ada").refusal(403)
        course.settings["sign_in"] = sign_in_settings(tmp_path, add_users=True)
        course.restart()
        token = directly(course, "new").json(201)["token"]
        assert course.get("/me", token).json()["role"] == "contestant"


@pytest.mark.parametrize(
    ("text", "mode", "cause"), [(SECRET, 0o644, "every user"), ("short", 0o600, "32")]
)
def test_a_secret_that_is_readable_or_short_is_refused(tmp_path, text, mode, cause):
    settings = write(
        tmp_path / "settings.json", json.dumps({"sign_in": sign_in_settings(tmp_path)})
    )
    write(tmp_path / "proxy.secret", text).chmod(mode)
    done = kjudge(
        "serve", "--config", settings, "--data", tmp_path / "data", "--listen", "127.0.0.1:0"
    )
    assert done.returncode == 2
    assert cause in done.stderr
