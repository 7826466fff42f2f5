"""deploy/nginx.conf, in a real nginx with a certificate of its own."""

import http.client
import ssl

import pytest
from hosts import kernel
from proxy import nginx_before
from server import RMSNORM, Server
from support import write
from terminal_user import TerminalUser

SETTINGS = {"devices": [{"name": "cpu", "suite": "tiny"}], "limits": {"call_s": 600}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    with Server(folder, SETTINGS) as judge, nginx_before(judge, folder) as running:
        yield running


@pytest.fixture
def organiser(site, tmp_path):
    user = TerminalUser(tmp_path)
    user.sees("login", site.url, "--ca-file", site.certificate, input=site.judge.admin)
    return user


def test_a_certificate_that_is_not_trusted_is_refused(site, tmp_path):
    message = TerminalUser(tmp_path).is_refused("login", site.url, input="token", status=3)
    assert "--ca-file" in message


def test_plain_http_is_sent_to_tls_and_the_client_does_not_follow(site, tmp_path):
    connection = http.client.HTTPConnection("127.0.0.1", site.ports[0])
    connection.request("GET", "/a?b")
    assert connection.getresponse().headers["Location"] == "https://judge.example/a?b"
    connection.close()
    user = TerminalUser(tmp_path, KJUDGE_SERVER=f"http://127.0.0.1:{site.ports[0]}")
    assert "a redirect" in user.is_refused("board", RMSNORM, status=3)


def test_the_largest_submission_passes_and_its_file_comes_back(organiser):
    source = write(organiser.home / "a b%41.c", kernel().ljust(4 << 20))
    assert organiser.json("submit", RMSNORM, source, "--mode", "test")["verdict"] == "accepted"
    submission = organiser.json("submissions")["submissions"][0]["id"]
    assert organiser.sees("source", submission, source.name) == source.read_text()


def test_events_arrive_while_the_job_runs(site, organiser):
    submission = site.judge.submit(site.judge.admin, kernel("pause();"), mode="test")
    trust = ssl.create_default_context(cafile=site.certificate)
    connection = http.client.HTTPSConnection("127.0.0.1", site.ports[1], context=trust, timeout=300)
    token = {"Authorization": f"Bearer {site.judge.admin}"}
    connection.request("GET", f"/api/v1/submissions/{submission}/events", headers=token)
    with connection.getresponse() as stream:
        assert "max-age" in stream.headers["Strict-Transport-Security"]
        assert any(b'"stage":"checking"' in line for line in stream)
        organiser.sees("cancel", submission)
        assert b"event: done" in stream.read()
    connection.close()


def test_a_backup_larger_than_any_submission_is_restored(site, organiser):
    for _ in range(3):
        source = write(organiser.home / "k.c", kernel().ljust(4 << 20))
        organiser.sees("submit", RMSNORM, source, "--mode", "test")
    organiser.sees("admin", "backup", "saved.db")
    assert (organiser.home / "saved.db").stat().st_size > 8 << 20
    assert organiser.json("admin", "restore", "saved.db")["submissions"] >= 3
