"""The home page with hundreds of problems, and another judge's statement."""

import foreign
import pytest
from course import Course
from playwright.sync_api import expect
from support import PROBLEMS


@pytest.fixture
def server(tmp_path):
    for number in range(500):
        foreign.kernelbench(tmp_path / "set", f"{number}_{'Conv' if number % 100 else 'Pool'}")
    foreign.xpuoj(tmp_path / "set")
    with Course(tmp_path, problems=["set"]) as running:
        yield running


def test_hundreds_of_problems_take_a_few_requests_and_can_be_searched(visitor, server):
    server.enter("ada", 71.5)
    asked = []
    visitor.page.on("request", lambda request: asked.append(request.url))
    visitor.open("/")
    rows = visitor.main.locator("tbody tr")
    expect(rows.filter(has_text="ada")).to_contain_text("71.5")
    visitor.press(f"Show all {501 + len(PROBLEMS)}")
    expect(rows).to_have_count(501 + len(PROBLEMS))
    assert sum("/api/" in url for url in asked) <= 6
    assert not any("katex" in url for url in asked)

    visitor.main.get_by_label("Search problems").fill("POOL level2")
    expect(rows).to_have_count(5)
    visitor.page.reload()
    expect(rows).to_have_count(5)

    visitor.main.get_by_label("Search problems").fill("前缀")
    visitor.follow("行前缀和")
    expect(visitor.main.locator(".katex-html .mop").first).to_contain_text("∑")
    assert visitor.page.evaluate("document.fonts.load('1em KaTeX_Main').then((f) => f.length)") == 1
    visitor.follow("Cases")
    visitor.sees("each report lists them")
