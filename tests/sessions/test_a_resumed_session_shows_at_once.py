from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.formats.claude_code.writer import Transcript

NOTE_PAUSES = """
const wait = window.setTimeout;
window.pauses = [];
window.setTimeout = (then, ms) => (then.name === "takeTurn" && pauses.push(ms), wait(then, ms));
"""


@pytest.mark.browser
def test_a_long_quiet_transcript_asks_for_news_twice_a_second(visit, admin, imported, tmp_path):
    chat = Transcript(tmp_path, start=datetime(2025, 1, 1, tzinfo=UTC)).prompt("Go").reply("Done")
    page = visit(admin, imported().get_absolute_url())
    page.add_init_script(NOTE_PAUSES)
    page.reload()
    page.wait_for_function("() => pauses.length > 1")

    assert page.evaluate("pauses[1]") <= 500
    chat.reply("Back again")
    imported()
    expect(page.get_by_text("Back again")).to_be_visible()
