"""Makes the pictures in docs/images/ from the sample data: `python -m tests.screenshots`."""

import os
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.desk import Desk

IMAGES = Path(__file__).parents[1] / "docs" / "images"
VIEWPORT = {"width": 1440, "height": 860}
SHOWN_SESSION = "Pay part of an order with a gift card"
SHOWN_AGENT = "test-runner"
SHORTEN_PATHS = """data => document.querySelectorAll(`code[title^="${data}"]`).forEach(
    code => code.textContent = code.title.slice(data.length + 1))"""


def addresses(api):
    sessions = api.get("/sessions").json()["items"]
    session = next(each["id"] for each in sessions if each["title"] == SHOWN_SESSION)
    agent = next(each["id"] for each in api.get("/agents").json()["items"] if each["name"] == SHOWN_AGENT)
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    return {
        "overview": "/overview/",
        "findings": "/findings/",
        "sessions": "/",
        "transcript": f"/sessions/{session}/",
        "trace": f"/sessions/{session}/trace/",
        "usage": f"/usage/?day={yesterday}",
        "config-diff": f"/agents/{agent}/?restore=1",
        "effect": f"/configs/{agent}/effect/",
    }


def photograph(desk, server, scratch):
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or chromium
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking", "--disable-lcd-text"]
        )
        page = browser.new_context(base_url=server.url, viewport=VIEWPORT, timezone_id="UTC").new_page()
        page.goto(desk.run("user", "link", "admin").stdout.strip())
        for name, address in addresses(desk.client(server)).items():
            assert page.goto(address).ok, address
            expect(page.get_by_text("See its effect")).to_have_count(0)
            page.evaluate(SHORTEN_PATHS, str(desk.data))
            assert scratch.name[:8] not in page.inner_text("body"), f"{address} shows a path of this machine"
            page.evaluate("document.fonts.ready")
            page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")
            print(f"docs/images/{name}.png")


def main():
    with tempfile.TemporaryDirectory(prefix="scratch-") as folder:
        scratch = Path(folder).resolve()
        desk = Desk(scratch, TZ="UTC")
        try:
            desk.run("samples", "load")
            photograph(desk, desk.serve("--no-discover"), scratch)
        finally:
            desk.stop()


if __name__ == "__main__":
    main()
