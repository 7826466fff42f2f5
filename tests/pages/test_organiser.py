"""The organiser's pages, and every view on a phone."""

import re

import pytest
from course import Course, scripted
from playwright.sync_api import expect
from server import RMSNORM

LONG_NAME = "W" * 64


@pytest.fixture
def server(tmp_path):
    """With scripted jobs, of which submission 1 has scored."""
    with Course(tmp_path, confirm_leaders=False) as course:
        course.enter(LONG_NAME, 60, "wrong_answer")
        yield course


def test_a_held_result_leaves_the_board_until_it_is_released(server, visitor):
    visitor.sign_in(server.admin, "/submissions/1")
    visitor.press("Hold")
    visitor.sees("off the board")
    assert server.board()["entries"] == []
    visitor.open("/admin/held")
    visitor.sees("Read its source")
    visitor.press("Release")
    visitor.sees("No result is held")
    assert len(server.board()["entries"]) == 1


def test_a_device_is_stopped_and_its_queue_cancelled(server, visitor, page):
    node = page.get_by_role("row", name="node")
    visitor.sign_in(server.admin, "/admin/devices")
    node.get_by_role("button").click()
    visitor.answer("Take out of service", Reason="a new fan")
    expect(node).to_contain_text("a new fan")
    visitor.follow("Queue")
    visitor.sees("The queue is empty")
    waiting = server.submit(server.new_user(), scripted(50))
    visitor.press("Cancel")
    visitor.answer(f"Cancel submission #{waiting}")
    assert server.report(server.admin, waiting)["verdict"] == "cancelled"
    visitor.follow("Devices")
    visitor.press("Put back in service")
    expect(node).to_contain_text("In service")


def test_a_user_is_added_and_then_shut_out(server, visitor, page):
    visitor.sign_in(server.admin, "/admin/users")
    visitor.press("Add a user")
    visitor.answer("Add a user", Name="newcomer", Team="red")
    token = page.get_by_role("dialog").locator("code").inner_text()
    assert server.get("/me", token).json()["team"] == "red"
    page.keyboard.press("Escape")
    page.get_by_role("row", name="newcomer").get_by_role("button", name="Edit").click()
    page.get_by_label("Cannot sign in").check()
    visitor.answer("Save changes")
    assert server.get("/me", token).status in (401, 403)


def test_a_rejudge_is_previewed_and_then_applied(server, visitor, page):
    visitor.sign_in(server.admin, "/admin/rejudges")
    page.get_by_label("User").fill(LONG_NAME)
    visitor.press("Rejudge")
    visitor.sees("Ready to apply")
    expect(page.locator("tr.marked")).to_contain_text("Accepted 60.00Wrong answer−60.00")
    assert server.ranking() == [(LONG_NAME, 60)]
    visitor.press("Apply")
    visitor.answer("Apply")
    visitor.sees("Applied")
    assert server.ranking() == []


def test_a_rejudges_preview_marks_a_result_that_will_be_held(server, visitor, page):
    entered = server.enter("ada", 50, {"score": 99, "held": True})
    visitor.sign_in(server.admin, "/admin" + server.rejudge(submission=entered["id"]))
    expect(page.locator("tr.marked")).to_contain_text("Accepted 50.00Accepted 99.00 Held+49.00")


def test_a_contestant_is_told_that_a_page_is_the_organisers(server, visitor):
    visitor.sign_in(server.new_user(), "/admin/users")
    visitor.sees("This page is for organisers")


def test_every_view_opens_from_its_link_and_fits_a_phone(server, visitor, page):
    rejudge = server.rejudge(submission="1")
    server.add_contest()
    page.set_viewport_size({"width": 390, "height": 800})
    visitor.sign_in(server.admin)
    addresses = [
        *("/contests", "/contests/lab", "/account", "/submissions", "/"),
        *(f"/problems/{RMSNORM}{tab}" for tab in ("", "/cases", "/submit", "/board")),
        *(f"/submissions/1{tab}" for tab in ("", "/source", "/diff/1")),
        *(f"/admin/{tab}" for tab in ("devices", "queue", "users", "held", "rejudges", "audit")),
        *("/admin/overview", "/admin/contests/lab", "/admin/contests/lab/similar"),
        f"/admin/users/{LONG_NAME}",
        f"/admin{rejudge}",
    ]
    for address in addresses:
        expect(page.locator("main:not([aria-busy]) h1")).to_be_visible()
        page.evaluate("document.querySelector('main').replaceChildren()")
        visitor.open(address)
        expect(page.locator("main h1")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        assert not re.search(r"NaN|undefined|\[object", visitor.main.inner_text()), address
