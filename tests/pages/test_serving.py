"""How the pages' files are served."""

import pytest
from playwright.sync_api import Error

AS_BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}


def get(server, path, headers=None):
    return server.request("GET", path, headers=headers, root="")


def test_only_a_browser_gets_the_page_at_the_root(server):
    assert get(server, "/", AS_BROWSER).body.startswith(b"<!doctype html>")
    assert get(server, "/", {"Accept": "*/*"}).json()["routes"]


def test_a_file_is_sent_again_only_if_it_differs(server):
    first = get(server, "/pages/app.js")
    assert get(server, "/pages/app.js", {"If-None-Match": first.headers["ETag"]}).status == 304
    assert get(server, "/pages/dom.js", {"If-None-Match": first.headers["ETag"]}).status == 200


def test_nothing_outside_the_pages_is_served(server):
    for name in ("../problems/moe/problem.json", "%2e%2e/pages/app.js", "views", "/app.js"):
        get(server, f"/pages/{name}").refusal(404)


def test_the_browser_refuses_to_parse_text_as_markup(visitor, page, complaints):
    visitor.open("/")
    visitor.sees("Problems")
    with page.expect_console_message(), pytest.raises(Error, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>x</b>'")
    assert "TrustedHTML" in complaints.pop()
