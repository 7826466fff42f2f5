"""Boards and standings, with scripted scores."""

import pytest
from course import Course, just_after, scripted_device
from playwright.sync_api import expect
from server import RMSNORM

BOARD = f"/problems/{RMSNORM}/board"


@pytest.fixture
def server(tmp_path):
    devices = [scripted_device(tmp_path), scripted_device(tmp_path, "other", "Other CPU")]
    with Course(tmp_path, devices=devices, confirm_leaders=False) as course:
        yield course


def expect_rows(page, *starts):
    expect(page.locator("table").last.locator("tbody tr")).to_have_count(len(starts))
    expect(page.locator("table").last.locator("tbody tr")).to_contain_text(starts)


def test_a_board_has_times_and_ties_for_each_device(server, visitor, page):
    for name, score in (("a", 75), ("b", 74.9), ("c", 50)):
        server.enter(name, score, device="node")
    server.enter("c", 80, device="other")
    visitor.open(BOARD)
    expect_rows(page, "1a75.0074.9–75.1200.0", "≈2b74.90", "3c50.0049.9–50.1400.0")
    visitor.follow("other")
    expect_rows(page, "1c80.00")
    page.reload()
    visitor.sees("Other CPU")


def test_a_result_says_where_its_author_stands(server, visitor, page):
    server.enter("a", 75, device="node")
    better, worse = (server.enter("b", score, device="node")["id"] for score in (60, 50))
    visitor.sign_in(server.token("b"), f"/submissions/{worse}")
    visitor.sees(f"The best so far is 60.00: #{better} · Rank 2 of 2")
    visitor.open("/submissions")
    for submission in (worse, better):
        page.get_by_label(f"#{submission}").check()
    visitor.press("Diff the two ticked")
    expect(page.get_by_role("row", name="256x1024 300.0 400.0 +33%")).to_be_visible()


def test_frozen_standings_open_to_the_organiser_and_then_to_all(server, visitor, page):
    early = server.enter("a", 60, device="node")
    problems = [{"problem": RMSNORM, "weight": 2}, {"problem": "moe"}]
    server.add_contest(problems=problems, freeze_at=just_after(early["submitted_at"]))
    server.enter("b", 70, device="node")
    visitor.sign_in(server.admin, "/contests/lab")
    visitor.sees("Frozen")
    expect_rows(page, "1a120.0060.00–")
    visitor.follow("See past the freeze")
    expect_rows(page, "1b140.0070.00–", "2a120.00")
    visitor.follow("See what contestants see")
    visitor.sees("Frozen")
    visitor.press("End the freeze")
    visitor.answer("End the freeze")
    expect_rows(page, "1b140.00", "2a120.00")
    visitor.follow("Grades and extensions")
    with page.expect_download() as saved:
        visitor.press("Download grades")
    assert "140" in saved.value.path().read_text()
