"""Debian's Chromium, in which any error in the console fails the test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from server import Server
from visitor import Visitor

PATIENCE_MS = 180_000


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "run deploy/install-deps --tests"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # Neither the pages nor the browser itself may find another host.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        chromium = playwright.chromium.launch(executable_path=program, args=[only_loopback])
        yield chromium
        chromium.close()


@pytest.fixture
def complaints():
    """What the console has shown. A test that provokes an error takes it out."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(browser, complaints):
    def on_console(message):
        if message.type in ("error", "warning"):
            complaints.append(message.text)

    # A test's nginx has a certificate that it signed itself.
    context = browser.new_context(
        ignore_https_errors=True, locale="en-GB", viewport={"width": 1280, "height": 800}
    )
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.on("console", on_console)
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("dialog", lambda dialog: (complaints.append("a script ran"), dialog.dismiss()))
    yield page
    context.close()


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, {"registration": "open", "confirm_leaders": False}) as running:
        yield running


@pytest.fixture
def visitor(server, page):
    """Leaves before the server stops, which the page would otherwise report."""
    yield Visitor(page, server)
    page.close()
