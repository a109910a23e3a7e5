import io
import json
import re
import zipfile

import pytest
from markdown_it import MarkdownIt

from apps.exports.downloads import ExportFormat
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.browser import assert_accessible
from tests.support.exports import exported
from tests.support.stores import import_store

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
MARKUP = '```\n# Heading\n<script>alert(1)</script> <!-- steps --> ![x](https://example.com/x.png)\n````"'
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


@pytest.fixture
def session(db, tmp_path):
    image = {"type": "image", "source": {"media_type": "image/png", "data": PIXEL}}
    transcript = Transcript(tmp_path / "store").prompt('Zoë\'s "cart" <b>/../ *now*')
    transcript.prompt([{"type": "text", "text": MARKUP}, image]).reply(MARKUP).reply("**Bold**\n\n```py\nleft_open")
    transcript.call(
        "Bash", {"command": f"echo {SECRET}"}, "\n".join([MARKUP, SECRET, *["line"] * 15_000, "The end"]), failed=True
    )
    transcript.call("Edit", {"file_path": "/home/dev/shop/cart.py", "old_string": "price", "new_string": "total"})
    return import_store(tmp_path / "store").sessions.get()


@pytest.mark.parametrize("export_format", ExportFormat)
def test_an_export_is_whole_and_masked(api, session, export_format):
    text = exported(api, session, export_format)

    assert "The end" in text
    assert "left_open" in text
    assert SECRET not in text


def test_the_file_is_named_after_the_session_in_plain_words(api, session):
    response = api.call("GET", f"/sessions/{session.pk}/export", format="markdown")

    assert response["Content-Disposition"] == f"attachment; filename*=utf-8''zo%C3%AB-s-cart-b-now-{session.pk}.md"


def test_nothing_that_was_said_becomes_structure_in_markdown(api, session):
    markup = MarkdownIt().render(exported(api, session, "markdown"))

    headings = [heading.partition(" · ~")[0] for heading in re.findall(r"<h\d>(.*)</h\d>", markup)]
    assert headings == [
        "Zoë's &quot;cart&quot; &lt;b&gt;/../ *now*",
        *("Prompt", "Prompt", "Reply", "Reply", "Call · Bash · failed", "Call · Edit"),
    ]
    assert "<img" not in markup
    assert markup == MarkdownIt("commonmark", {"html": False}).render(exported(api, session, "markdown"))
    assert "<strong>Bold</strong>" in markup
    assert "-price\n+total" in markup


def test_json_holds_what_the_api_shows_and_the_requests_behind_it(api, session):
    document = json.loads(exported(api, session, "json"))

    assert document["session"]["tokens"] == session.tokens
    assert [step["key"] for step in document["steps"]] == [step.key for step in session.steps]
    assert document["steps"][1]["images"] == [f"data:image/png;base64,{PIXEL}"]
    assert sum(request["output_tokens"] for request in document["requests"]) == session.output_tokens


def test_json_holds_every_checkpoint_with_its_state(api, sample):
    session = import_store(sample("tinyagents/typical")).sessions.latest("checkpoint_count")

    checkpoints = json.loads(exported(api, session, "json"))["checkpoints"]

    assert len(checkpoints) == session.checkpoint_count > 0
    assert isinstance(checkpoints[-1]["state"], dict)


def test_a_long_session_is_sent_before_it_has_all_been_read(api, tmp_path, django_assert_max_num_queries):
    transcript = Transcript(tmp_path)
    for number in range(200):
        transcript.reply(f"{number} " * 1000)
    session = import_store(tmp_path).sessions.get()
    chunks = api.call("GET", f"/sessions/{session.pk}/export", format="markdown").streaming_content

    with django_assert_max_num_queries(8):  # The outcome, and the first steps.
        assert b"199 199" not in next(chunks)
    with django_assert_max_num_queries(4):
        assert b"199 199" in b"".join(chunks)


def test_times_are_in_the_viewers_zone(signed_in, session):
    signed_in.cookies["tracedesk_zone"] = "Asia/Kolkata"

    response = signed_in.get(f"/api/v1/sessions/{session.pk}/export")

    assert b"1 Sep 2026, 14:30 IST" in b"".join(response.streaming_content)


def test_an_unknown_format_or_no_tick_is_refused(api, signed_in, session):
    assert api.call("GET", f"/sessions/{session.pk}/export", format="pdf").status_code == 422
    for ticks in ([], ["x"], [10**30]):
        assert signed_in.post("/sessions/export/", {"format": "json", "session": ticks}).status_code == 422


def test_a_private_session_cannot_be_exported_by_someone_else(admin, viewer, client, tmp_path):
    Transcript(tmp_path).prompt("Private")
    session = import_store(tmp_path, owner=admin, visibility="private").sessions.get()
    client.force_login(viewer)

    assert Api(viewer).call("GET", f"/sessions/{session.pk}/export").status_code == 404
    assert client.post("/sessions/export/", {"format": "json", "session": session.pk}).status_code == 404


@pytest.mark.browser
def test_the_html_file_from_the_menu_needs_nothing_else(visit, admin, session, tmp_path):
    page = visit(admin, session.get_absolute_url())
    page.locator("summary", has_text="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="HTML").click()
    download.value.save_as(file := tmp_path / "session.html")
    page.goto("about:blank")  # An open transcript keeps asking for new steps.
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    page.goto(file.as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    assert page.locator("script, a[href^='/'], [hx-get]").count() == 0
    assert page.locator(".step").count() == session.step_count
    assert page.locator("img").evaluate("image => image.naturalWidth") == 1
    assert_accessible(page)


@pytest.mark.browser
def test_ticked_sessions_come_as_a_zip_with_a_file_each(visit, admin, tmp_path):
    for name in ("one", "two", "three"):
        Transcript(tmp_path / "store", name).prompt("Same title").reply(f"Reply {name}")
    import_store(tmp_path / "store")
    page = visit(admin)
    for number in (0, 1):
        page.locator("input[name=session]").nth(number).check()

    page.locator("#bulk summary", has_text="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON").click()

    archive = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))
    assert len({json.loads(archive.read(name))["session"]["id"] for name in archive.namelist()}) == 2


@pytest.mark.parametrize("reply", ["[x](javascript:alert(1))", "<i>x</i>", "> " * 40 + "<i>x</i>"])
def test_a_reply_that_a_viewer_would_act_on_is_fenced(api, store, reply):
    Transcript(store, "s1").prompt("Go").reply(reply)
    session = import_store(store).sessions.get()

    assert f"```text\n{reply}\n```" in exported(api, session, "markdown")
