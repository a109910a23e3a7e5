"""Fixtures for tests marked `browser`, which drive the Chromium on PATH (or in $CHROMIUM) against a live server."""

import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from playwright.sync_api import sync_playwright

from apps.accounts.credentials import create_sign_in_link

# The first is the same engine without Chromium's own windows, which cost more than most tests do.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)
# No page here lives long enough to repay the optimising compilers.
ARGUMENTS = ["--disable-background-networking", "--disable-gpu", "--js-flags=--no-opt --no-maglev"]

AXE = Axe().axe_script
VIOLATIONS = Path(__file__).with_name("violations.js").read_text()


def _turn_of(item):
    """The long ones begin the browser tests, so that no worker ends alone with one."""
    has_browser = "chromium" in item.fixturenames
    return has_browser, has_browser and not item.get_closest_marker("long")


def pytest_collection_modifyitems(items):
    """Browser tests come last. While Playwright's event loop runs, Django gives the thread another connection, and
    a later test that forks would hand the first one to its child."""
    items.sort(key=_turn_of)
    browser_tests = [item for item in items if item.get_closest_marker("browser")]
    if browser_tests:
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Django takes that event loop for async code.
    for item in browser_tests:
        item.add_marker(pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"))


@pytest.fixture(scope="session")
def chromium(django_db_setup):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=ARGUMENTS)
        connection.close()


@pytest.fixture
def visit(transactional_db, live_server, chromium):
    """`visit(user, path)` is a signed-in page. The test fails on any error or warning in its console."""
    errors = []

    def note(message):
        # Chromium also logs every answer of 400 and above, which some tests ask for, though never of a static file.
        is_missing_file = message.text.startswith("Failed to load") and "/static/" in message.location["url"]
        is_asked_for = "status" in message.text.lower() and not is_missing_file
        if message.type in ("error", "warning") and not is_asked_for:
            errors.append(f"{message.text} at {message.location['url']}")

    def open_page(user, path="/", **options):
        page = chromium.new_context(base_url=live_server.url, **options).new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", note)
        page.request.get(create_sign_in_link(user, live_server.url), max_redirects=0)
        page.goto(path)
        return page

    yield open_page
    for context in chromium.contexts:
        context.close()
    assert errors == []


def violations(page):
    """What axe finds on the open page."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE}\n}}")
        page.add_init_script(AXE)  # For the pages that follow, which then need not be sent it and compile it.
    return page.evaluate(VIOLATIONS)


def assert_accessible(page):
    assert violations(page) == []
