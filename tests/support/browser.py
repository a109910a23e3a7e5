"""Fixtures for tests marked `browser`, which drive the Chromium on PATH (or in $CHROMIUM) against a live server."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from playwright.sync_api import sync_playwright

from apps.accounts.credentials import create_sign_in_link

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


def pytest_collection_modifyitems(items):
    browser_tests = [item for item in items if item.get_closest_marker("browser")]
    if browser_tests:
        # Playwright keeps an event loop running in the test's thread, which Django takes for async code.
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    for item in browser_tests:
        item.add_marker(pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"))


@pytest.fixture
def driver():
    """Playwright, for one test only. While its event loop runs, Django gives the thread another connection, and a
    later test that forks would hand the first one to its child."""
    with sync_playwright() as playwright:
        yield playwright
        connection.close()


@pytest.fixture
def visit(transactional_db, live_server, driver):
    """`visit(user, path)` is a signed-in page. The test fails if the console shows a script or policy error."""
    browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])
    errors = []

    def note(message):
        # Chromium also logs every answer of 400 and above, which some tests ask for.
        if message.type == "error" and "status" not in message.text.lower():
            errors.append(message.text)

    def open_page(user, path="/", **options):
        page = browser.new_context(base_url=live_server.url, **options).new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", note)
        page.request.get(create_sign_in_link(user, live_server.url), max_redirects=0)
        page.goto(path)
        return page

    yield open_page
    browser.close()
    assert errors == []


def assert_accessible(page):
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
